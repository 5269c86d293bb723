//go:build wasip1

// Vectoradd copies two vectors to the device, adds them there and reads the sum back.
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

const n = 1 << 14

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	s, err := pi.Open(0, pi.PTX(ptx))
	if err != nil {
		return err
	}
	defer s.Close()
	add, err := s.Program.Kernel("add")
	if err != nil {
		return err
	}
	defer add.Close()

	inputs := make([]float32, 2*n)
	for i := range inputs {
		inputs[i] = float32(i) / 4
	}
	memory, err := pi.Alloc[float32](s.Context, s.Device, abi.MemDevice, 3*n)
	if err != nil {
		return err
	}
	defer memory.Close()
	a, b, sum := memory.Slice(0, n), memory.Slice(n, 2*n), memory.Slice(2*n, 3*n)

	// The queue is in order, so its commands need no events.
	q := s.Queue.WithoutEvents()
	if _, err := pi.Copy(q, memory.Slice(0, 2*n), pi.Guest(inputs)); err != nil {
		return err
	}
	if err := add.SetArgs(a, b, sum); err != nil {
		return err
	}
	if _, err := q.Launch(add, pi.Items(n)); err != nil {
		return err
	}
	got := make([]float32, n)
	if err := pi.Read(q, got, sum); err != nil {
		return err
	}

	for i, value := range got {
		if want := inputs[i] + inputs[n+i]; value != want {
			return fmt.Errorf("sum[%d] is %v, want %v", i, value, want)
		}
	}
	fmt.Printf("added %d pairs: the last sum is %v\n", n, got[n-1])
	return nil
}
