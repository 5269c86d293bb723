//go:build wasip1

// Eventgraph orders commands on an out-of-order queue by events alone:
//
//	start ─┬─ fill a ─ square a ─┬─ multiply ─ copy back ─ callback
//	       └─ copy b ─ square b ─┘
package main

import (
	_ "embed"
	"fmt"
	"log"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

//go:embed kernel.ptx
var ptx []byte

const n = 1024

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	s := must(pi.Open(abi.QueueOutOfOrderExecModeEnable, pi.PTX(ptx)))
	defer s.Close()
	kernel := must(s.Program.Kernel("multiply"))
	defer kernel.Close()
	memory := must(pi.Alloc[int32](s.Context, s.Device, abi.MemDevice, 2*n))
	defer memory.Close()
	a, b := memory.Slice(0, n), memory.Slice(n, 2*n)

	multiply := func(product, factor pi.Slice[int32], after ...pi.Event) pi.Event {
		check(kernel.SetArgs(product, factor, product))
		return must(s.Queue.Launch(kernel, pi.Items(n), after...))
	}
	indices, got := make([]int32, n), make([]int32, n)
	for i := range indices {
		indices[i] = int32(i)
	}

	start := must(s.Context.NewUserEvent())
	filled := must(pi.Fill(s.Queue, a, 3, start))
	copied := must(pi.Copy(s.Queue, b, pi.Guest(indices), start))
	squaredA := multiply(a, a, filled)
	squaredB := multiply(b, b, copied)
	multiplied := multiply(a, b, squaredA, squaredB)
	back := must(pi.Copy(s.Queue, pi.Guest(got), a, multiplied))
	for _, event := range []pi.Event{start, filled, copied, squaredA, squaredB, multiplied, back} {
		defer event.Close()
	}
	check(back.OnComplete(func(err error) {
		check(err)
		fmt.Printf("the graph ran: the last product is %d\n", got[n-1])
	}))

	// Nothing has run so far.
	check(start.Complete())
	check(back.Wait())
	for i, value := range got {
		if want := int32(9 * i * i); value != want {
			log.Fatalf("product[%d] is %d, want %d", i, value, want)
		}
	}
}
