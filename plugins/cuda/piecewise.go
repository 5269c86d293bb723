package cuda

import (
	"errors"
	"iter"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// pieces yields the offset and size of parts of a range of guest memory, each
// small enough to pin within the limit.
func (p *pins) pieces(start, size uint64) iter.Seq2[uint64, uint64] {
	step := max(granule, p.limit/4/granule*granule)
	return func(yield func(offset, size uint64) bool) {
		for at := uint64(0); at < size; {
			part := min(size-at, step-(start+at)%granule)
			if !yield(at, part) {
				return
			}
			at += part
		}
	}
}

// copyNow makes a copy with an end in guest memory, pinning a piece at a time, and waits for it.
func (b *Backend) copyNow(d *device, dst, src abi.USMPtr, size uint64) error {
	guest := uint64(min(dst, src))
	if max(dst, src) < abi.FirstUSMPtr {
		copy(b.pins.guest[dst:][:size], b.pins.guest[src:])
		return nil
	}
	for at, part := range b.pins.pieces(guest, size) {
		if _, err := b.pin(d, guest+at, part, 0); err != nil && !errors.Is(err, errScattered) {
			return err
		}
		for pinned := range b.pins.over(guest+at, part) {
			first := max(pinned.start, guest+at)
			to, from := pinned.address+driver.Ptr(first-pinned.start), driver.Ptr(max(dst, src))+driver.Ptr(first-guest)
			if src < dst {
				to, from = from, to
			}
			b.encodeRow(&b.side, to, from, min(pinned.end, guest+at+part)-first)
		}
		if err := d.runAside(&b.side); err != nil {
			return err
		}
	}
	return nil
}

// runUnpinned runs a copy whose ends cannot be pinned whole. All that it depends on has ended.
func (b *Backend) runUnpinned(d *device, cmd *plugins.Command) error {
	var q firstError
	now := func() (time uint64) {
		if cmd.Timed {
			var err error
			time, _, err = b.readClock(d)
			q.note(err)
		}
		return time
	}
	b.placing = 0 // its pieces may be unpinned as it goes
	b.host.Begin(cmd)
	start := now()
	for row := uint64(0); row < cmd.Height && cmd.Op == plugins.OpCopy && q.err == nil; row++ {
		q.note(b.copyNow(d, cmd.Dst.Address+abi.USMPtr(row*cmd.Dst.Pitch), cmd.Src.Address+abi.USMPtr(row*cmd.Src.Pitch), cmd.Width))
	}
	cmd.Times = plugins.Times{Queued: start, Start: start, End: max(start, now())}
	return coded(q.err)
}
