package plugins

import (
	"bytes"
	"iter"

	"github.com/pihost/pihost/abi"
)

// Mirror is a backend that may answer an allocation with [Placement.Mirrored].
// The host then keeps the guest's view and the backend's memory in step.
//
// Load and Store finish before they return, and do not wait for pending
// commands, which may be using other bytes of the same allocation.
type Mirror interface {
	// Load copies from the backend's memory into the view.
	Load(Transfer) error
	// Store copies from the view into the backend's memory. If twin is not nil it
	// holds what the view held before the guest wrote to it, and only the bytes
	// that differ may be written: see [Changes].
	Store(t Transfer, twin []byte) error
}

// Changes yields the start and end of each run of bytes in which a view differs from its twin.
func Changes(view, twin []byte) iter.Seq2[int, int] {
	const block = 256
	return func(yield func(start, end int) bool) {
		for at := 0; at < len(view); {
			for at+block <= len(view) && bytes.Equal(view[at:at+block], twin[at:at+block]) {
				at += block
			}
			for at < len(view) && view[at] == twin[at] {
				at++
			}
			start := at
			for at < len(view) && view[at] != twin[at] {
				at++
			}
			if at > start && !yield(start, at) {
				return
			}
		}
	}
}

// Transfer is a part of a mirrored allocation.
type Transfer struct {
	Allocation ObjectID
	Address    abi.USMPtr
	View       abi.GuestPtr
	Size       uint64
}

// Relocator is a [Mirror] that can follow advice on where a shared allocation should live.
type Relocator interface {
	// Relocate switches an allocation that began mirrored between the guest's
	// pages in place and the backend's own memory, at the same address. No
	// command is pending, and the view holds the current bytes: after a move to
	// the backend's memory, the host stores them. It reports false, having
	// changed nothing, if this allocation cannot move.
	Relocate(allocation ObjectID, mirrored bool) (bool, error)
}
