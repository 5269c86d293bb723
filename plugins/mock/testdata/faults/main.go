//go:build wasip1

// Faults is a guest with one fault for each name that it takes as its argument.
// With "mended" after the name, it leaves the fault out.
package main

import (
	_ "embed"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

//go:embed kernels.ptx
var ptx []byte

var (
	session *pi.Session
	queue   pi.Queue // out of order
	mended  = len(os.Args) > 2
	// owned is closed at the end, so that nothing leaks.
	owned []interface{ Close() error }
)

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func own[T interface{ Close() error }](object T, err error) T {
	owned = append(owned, must(object, err))
	return object
}

func alloc(kind abi.MemType, words int) pi.Slice[uint32] {
	return own(pi.Alloc[uint32](session.Context, session.Device, kind, words))
}

// launch runs one group. Events among the arguments are its wait list.
func launch(name string, items int, args ...any) pi.Event {
	var after []pi.Event
	var values []any
	for _, arg := range args {
		if events, ok := arg.([]pi.Event); ok {
			after = events
		} else {
			values = append(values, arg)
		}
	}
	kernel := own(session.Program.Kernel(name))
	check(kernel.SetArgs(values...))
	return own(queue.Launch(kernel, pi.Range{Global: []int{items}, Local: []int{items}}, after...))
}

func either[T any](faulty, right T) T {
	if mended {
		return right
	}
	return faulty
}

func waitIfMended(event pi.Event) {
	if mended {
		check(event.Wait())
	}
}

var programs = map[string]func(){
	"out-of-bounds": func() {
		launch("store", either(17, 16), alloc(abi.MemDevice, 16), uint32(1))
	},
	"illegal-address": func() {
		launch("store", 1, either(0, alloc(abi.MemDevice, 1).Ptr()), uint32(1))
	},
	"misaligned": func() {
		launch("store", 1, alloc(abi.MemDevice, 16).Ptr()+either[abi.USMPtr](2, 4), uint32(1))
	},
	"use-after-free": func() {
		link, out := alloc(abi.MemShared, 2), alloc(abi.MemHost, 1)
		value := must(pi.Alloc[uint32](session.Context, session.Device, abi.MemShared, 1))
		*pi.ViewAt[abi.USMPtr](session.Context, link.Ptr()) = value.Ptr()
		if mended {
			owned = append(owned, value)
		} else {
			check(value.Close())
		}
		launch("follow", 1, link, out)
	},
	"unwritten": func() {
		memory := alloc(abi.MemDevice, 64)
		filled := own(pi.Fill(queue, memory.Slice(0, either(32, 64)), 1))
		check(pi.Read(queue, make([]uint32, 64), memory, filled))
	},
	"race": func() {
		memory := alloc(abi.MemDevice, 16)
		filled := own(pi.Fill(queue, memory, 7))
		launch("branch", 16, memory, alloc(abi.MemHost, 16), either(nil, []pi.Event{filled}))
	},
	"guest-write": func() {
		source := make([]uint32, 64)
		waitIfMended(own(pi.Copy(queue, alloc(abi.MemDevice, 64), pi.Guest(source))))
		source[10] = 1
	},
	"managed-access": func() {
		other := alloc(abi.MemShared, 16)
		waitIfMended(launch("store", 16, alloc(abi.MemDevice, 16), uint32(1)))
		other.View()[0]++
	},
	"shared-race": func() {
		launch("swap", 64, alloc(abi.MemDevice, 64), either[uint32](0, 1))
	},
	"divergent-barrier": func() {
		launch("two_barriers", either(64, 1), alloc(abi.MemDevice, 64))
	},
	"deadlock": func() {
		mailbox := alloc(abi.MemHost, 2)
		clear(mailbox.View())
		relayed := launch("relay", 1, mailbox, alloc(abi.MemHost, 1))
		atomic.StoreUint32(&mailbox.View()[0], either[uint32](0, 1))
		check(relayed.Wait())
	},
	"stale": func() {
		memory := alloc(abi.MemShared, 1)
		memory.View()[0] = 0
		waitIfMended(launch("store", 1, memory, uint32(1)))
		fmt.Println(memory.View()[0])
	},
	"spin": func() {
		counter := alloc(abi.MemShared, 1)
		counter.View()[0] = 0
		for round := range uint32(10) {
			launch("count", 1, counter)
			for atomic.LoadUint32(&counter.View()[0]) == round {
			}
		}
	},
	"callback": func() {
		mailbox := alloc(abi.MemHost, 2)
		clear(mailbox.View())
		filled := own(pi.Fill(queue, alloc(abi.MemDevice, 1), 0))
		check(filled.OnComplete(func(error) { atomic.StoreUint32(&mailbox.View()[0], 1) }))
		check(launch("relay", 1, mailbox, alloc(abi.MemHost, 1)).Wait())
	},
	"times": func() {
		memory := alloc(abi.MemShared, 64)
		for i := range 8 {
			stamp := own(queue.Timestamp(launch("store", 8, memory.Slice(8*i, 64), uint32(1))))
			defer func() { fmt.Println(memory.At(8*i), must(stamp.Time(abi.ProfilingInfoCommandEnd))) }()
		}
		check(queue.Finish())
	},
}

func main() {
	session = must(pi.Open(abi.QueueOutOfOrderExecModeEnable, pi.PTX(ptx)))
	queue = session.Queue
	programs[os.Args[1]]()
	check(queue.Finish())
	for _, object := range owned {
		check(object.Close())
	}
	check(session.Close())
}
