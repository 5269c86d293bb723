//go:build wasip1

package main

import (
	"fmt"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

var sink uint64 //nolint:unused // it keeps the timed loads from being dropped

// timings prints, as a value and a unit on each line, the best time of some
// loops that launch a tiny kernel, wait, and then use the allocation.
func timings(size int) {
	*delay = 0
	shared := allocate[uint64](abi.MemShared, size/8)
	view, ordinary := shared.View(), make([]uint64, size/8)
	clear(view)
	sum := func(words []uint64) {
		var total uint64
		for _, word := range words {
			total += word
		}
		sink = total
	}
	update := func(words []uint64) {
		for i := range words {
			words[i]++
		}
	}
	measure := func(name string, on pi.Slice[uint64], rounds int, use func()) {
		best := time.Hour
		for range 5 {
			start := time.Now()
			for range rounds {
				launchAdd(queue, on.Ptr(), 1, 1)
				finish()
				use()
			}
			best = min(best, time.Since(start)/time.Duration(rounds))
		}
		fmt.Println(best.Seconds()*1e6, "µs/"+name)
	}
	measure("device", allocate[uint64](abi.MemDevice, 1), 1000, func() {})
	measure("untouched", shared, 1000, func() {})
	measure("read-one", shared, 200, func() { sink = view[0] })
	measure("write-one", shared, 200, func() { view[0]++ })
	measure("sum", shared, 1, func() { sum(view) })
	measure("update", shared, 1, func() { update(view) })
	// The guest and a kernel take turns on all of a smaller allocation, touching a word of each page.
	turns := allocate[uint64](abi.MemShared, 12_000_000/8)
	words := turns.View()
	read := func() {
		for i := 0; i < len(words); i += 512 {
			sink += words[i]
		}
	}
	measure("turns-read-12MB", turns, 50, read)
	measure("turns-update-12MB", turns, 50, func() {
		read()
		for i := 0; i < len(words); i += 512 {
			words[i] ^= 1
		}
	})
	measure("turns-copy-12MB", turns, 50, func() {
		must(pi.Read(queue, ordinary[:len(words)], turns))
		must(pi.Write(queue, turns, ordinary[:len(words)]))
	})
	measure("sum-ordinary", shared, 1, func() { sum(ordinary) })
	measure("update-ordinary", shared, 1, func() { update(ordinary) })
	measure("copy-ordinary", shared, 1, func() { must(pi.Read(queue, ordinary, shared)) })
}
