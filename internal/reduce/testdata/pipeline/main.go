//go:build wasip1

// Pipeline has a bug to triage. Each round copies a batch in, doubles it and copies it
// out, on four lanes at once. In one late round the copy out does not wait for the kernel.
package main

import (
	_ "embed"
	"log"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

//go:embed kernel.ptx
var ptx []byte

const items, lanes, rounds, badRound = 1024, 4, 1260, 1255

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	s := must(pi.Open(abi.QueueOutOfOrderExecModeEnable, pi.PTX(ptx)))
	twice := must(s.Program.Kernel("twice"))
	var host, device [lanes]pi.Slice[uint32]
	for lane := range lanes {
		host[lane] = must(pi.Alloc[uint32](s.Context, s.Device, abi.MemHost, items))
		device[lane] = must(pi.Alloc[uint32](s.Context, s.Device, abi.MemDevice, items))
	}
	var last [lanes]pi.Event
	for round := range rounds {
		lane := round % lanes
		if round >= lanes {
			check(last[lane].Wait())
			check(last[lane].Close())
		}
		host[lane].View()[round%items] = uint32(round)
		in := must(pi.Copy(s.Queue, device[lane], host[lane]))
		check(twice.SetArgs(device[lane]))
		doubled := must(s.Queue.Launch(twice, pi.Items(items), in))
		ready := doubled
		if round == badRound {
			ready = in
		}
		last[lane] = must(pi.Copy(s.Queue, host[lane], device[lane], ready))
		check(in.Close())
		check(doubled.Close())
	}
	check(s.Queue.Finish())
}
