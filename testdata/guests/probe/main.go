//go:build wasip1

// Probe does one small thing, named by its first argument, so that tests can see how the host takes it.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

var probes = map[string]func(args []string){
	"echo": func(args []string) {
		fmt.Printf("%q %q\n", args, os.Environ())
		must(io.Copy(os.Stderr, os.Stdin))
	},
	"exit":  func(args []string) { os.Exit(must(strconv.Atoi(args[0]))) },
	"read":  func(args []string) { fmt.Printf("%s", must(os.ReadFile(args[0]))) },
	"write": func(args []string) { check(os.WriteFile(args[0], []byte(args[1]), 0o666)) },
	"clock": func([]string) { fmt.Println(time.Now().Unix()) },
	"spin": func([]string) {
		open()
		fmt.Println("spinning")
		for { //nolint:staticcheck // the point of it
		}
	},
	"fill": func(args []string) {
		s, data := open()
		for i := range must(strconv.Atoi(args[0])) {
			check(must(pi.Fill(s.Queue, data, uint32(i))).Close())
		}
		got := make([]uint32, data.Len())
		check(pi.Read(s.Queue, got, data))
		fmt.Println(got[len(got)-1])
		check(data.Close())
	},
	"idle": func([]string) {
		open()
		time.Sleep(time.Hour)
	},
	"touch": func([]string) {
		s := must(pi.Open(0))
		data := must(pi.Alloc[byte](s.Context, s.Device, abi.MemShared, 4<<20))
		check(must(pi.Memset(s.Queue, data, 7)).Wait())
		fmt.Println(data.View()[1<<20])
	},
	// take allocates KIND memory of MIB mebibytes, COUNT times.
	"take": func(args []string) {
		s := must(pi.Open(0))
		kind := map[string]abi.MemType{"host": abi.MemHost, "device": abi.MemDevice}[args[0]]
		for range must(strconv.Atoi(args[2])) {
			data := must(pi.Alloc[byte](s.Context, s.Device, kind, must(strconv.Atoi(args[1]))<<20))
			fresh := make([]byte, min(data.Len(), 1<<20))
			check(pi.Read(s.Queue, fresh, data.Slice(0, len(fresh))))
			if bytes.Contains(fresh, []byte("secret")) {
				log.Fatal("fresh memory holds another run's bytes")
			}
			check(must(pi.Fill(s.Queue, data, 1)).Wait())
			check(pi.Write(s.Queue, data.Slice(0, 6), []byte("secret")))
		}
		fmt.Println("taken")
		must(io.Copy(io.Discard, os.Stdin))
	},
	"events": func([]string) {
		s := must(pi.Open(0))
		var events []pi.Event
		for range 100 {
			events = append(events, must(s.Queue.Marker(events...)))
		}
	},
	"build": func(args []string) {
		s := must(pi.Open(0))
		must(must(s.Context.Build(pi.PTX(must(io.ReadAll(os.Stdin))))).Kernel(args[0]))
	},
	// alternate counts to N, on stdout and stderr in turn.
	"alternate": func(args []string) {
		for i := range must(strconv.Atoi(args[0])) {
			fmt.Fprintln([]*os.File{os.Stdout, os.Stderr}[i%2], i)
		}
	},
	"truncate": func([]string) { check(os.Stdout.Truncate(0)) },
	"flood": func([]string) {
		for {
			fmt.Println("more and more")
		}
	},
	"link": func(args []string) { check(os.Symlink(args[0], args[1])) },
	"abandon": func([]string) {
		s, data := open()
		check(must(pi.Memset(s.Queue, data, 1)).Close())
		check(data.Close())
	},
	"leak": func([]string) {
		s, data := open()
		for range 3 {
			must(pi.Memset(s.Queue, data, 1))
		}
	},
	"deadlock": func([]string) {
		s, data := open()
		gated := must(pi.Memset(s.Queue, data, 1, must(s.Context.NewUserEvent())))
		check(must(s.Queue.Marker(gated)).Wait())
	},
}

func open() (*pi.Session, pi.Slice[uint32]) {
	s := must(pi.Open(0))
	return s, must(pi.Alloc[uint32](s.Context, s.Device, abi.MemDevice, 64))
}

func main() {
	log.SetFlags(0)
	probes[os.Args[1]](os.Args[2:])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
