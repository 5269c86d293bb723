package ring

import (
	"sync/atomic"
	"unsafe"
)

// publish stores a position after all earlier stores. On x86 a plain store does
// that, where an atomic one would also stall until the polling peer had given up
// the cache line. A later load may pass this store, which sleep allows for.
func publish(position *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(position)) = value }

// relax leaves the core to its other hardware thread for a moment. The peer may be running there.
func relax()

// claim starts to fetch four cache lines for writing. It never faults.
//
//go:noescape
func claim(line *byte)
