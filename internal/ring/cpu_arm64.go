package ring

import "sync/atomic"

// publish stores a position after all earlier stores.
func publish(position *atomic.Uint64, value uint64) { position.Store(value) }

// relax leaves the core to its other hardware thread for a moment. The peer may be running there.
func relax()

// claim starts to fetch four cache lines for writing. It never faults.
//
//go:noescape
func claim(line *byte)
