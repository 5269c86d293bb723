//go:build wasip1

// Linkedlist builds a list in shared memory, and a kernel follows its pointers.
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

// node has the layout of the kernel's Node: a USM pointer is the device's own address.
type node struct {
	next  abi.USMPtr
	value int64
}

const length = 100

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

	var head abi.USMPtr
	for value := int64(length); value > 0; value-- {
		one, err := pi.Alloc[node](s.Context, s.Device, abi.MemShared, 1)
		if err != nil {
			return err
		}
		defer one.Close()
		one.View()[0] = node{next: head, value: value}
		head = one.Ptr()
	}

	accumulate, err := s.Program.Kernel("accumulate")
	if err != nil {
		return err
	}
	defer accumulate.Close()
	if err := accumulate.SetArgs(head); err != nil {
		return err
	}
	done, err := s.Queue.Launch(accumulate, pi.Items(1))
	if err != nil {
		return err
	}
	defer done.Close()
	if err := done.Wait(); err != nil {
		return err
	}

	var count, last int64
	for n := pi.ViewAt[node](s.Context, head); n != nil; n = pi.ViewAt[node](s.Context, n.next) {
		count++
		if last = n.value; last != count*(count+1)/2 {
			return fmt.Errorf("node %d holds %d, want %d", count, last, count*(count+1)/2)
		}
	}
	if count != length {
		return fmt.Errorf("the list has %d nodes, want %d", count, length)
	}
	fmt.Printf("walked %d nodes: the last holds %d\n", count, last)
	return nil
}
