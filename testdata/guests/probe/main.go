//go:build wasip1

// Probe does one small thing, named by its first argument, so that tests can see how the host takes it.
package main

import (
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
