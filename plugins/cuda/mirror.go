package cuda

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// maxRuns is how many stretches of changed bytes are worth a copy each.
const maxRuns = 16

// Load implements [plugins.Mirror].
func (b *Backend) Load(t plugins.Transfer) error {
	return coded(b.copyNow(b.memory.allocations[t.Allocation].device, abi.USMPtr(t.View), t.Address, t.Size))
}

// Store implements [plugins.Mirror].
func (b *Backend) Store(t plugins.Transfer, twin []byte) error {
	d := b.memory.allocations[t.Allocation].device
	if twin == nil {
		return coded(b.copyNow(d, t.Address, abi.USMPtr(t.View), t.Size))
	}
	for at := uint64(0); at < t.Size; {
		start := uint64(t.View) + at
		size := min(t.Size-at, granule-start%granule)
		view, err := b.pin(d, start, size, 0)
		if err == nil {
			err = b.storeChanges(d, driver.Ptr(t.Address)+driver.Ptr(at), view, b.pins.guest[start:][:size], twin[at:][:size])
		}
		if err != nil {
			return coded(err)
		}
		at += size
	}
	return nil
}

// storeChanges writes to dst the bytes of current, which the device sees at view, that differ from twin.
func (b *Backend) storeChanges(d *device, dst, view driver.Ptr, current, twin []byte) error {
	for start, end := range plugins.Changes(current, twin) {
		if len(b.side.Ops) >= maxRuns && !b.config.CheapCalls {
			b.side.Reset()
			return b.merge(d, dst, view, twin)
		}
		b.encodeRow(&b.side, dst+driver.Ptr(start), view+driver.Ptr(start), uint64(end-start))
	}
	return d.runAside(&b.side)
}

// merge has the device do the comparison.
func (b *Backend) merge(d *device, dst, view driver.Ptr, twin []byte) (err error) {
	m := &b.memory
	if err := d.loadHelpers(); err != nil {
		return err
	}
	if m.staging == nil {
		if m.staging, m.stagingAt, err = b.driver.MemHostAlloc(d.ctx, granule); err != nil {
			return err
		}
	}
	size := uint64(copy(m.staging, twin))
	launchHelper(&b.side, d.helpers.merge, d.blocksFor(size), uint64(dst), uint64(view), uint64(m.stagingAt), size)
	return d.runAside(&b.side)
}

// Relocate implements [plugins.Relocator].
func (b *Backend) Relocate(id plugins.ObjectID, mirrored bool) (bool, error) {
	a := b.memory.allocations[id]
	if a.backing != mappedDevice && a.backing != mappedPages {
		return false, nil
	}
	target := mappedPages
	if mirrored {
		target = mappedDevice
	}
	if a.backing == target {
		return true, nil
	}
	if err := b.free(a); err != nil {
		return false, coded(err)
	}
	err := b.withRoom(func() error { return b.mapAs(a, target) })
	if err == nil {
		a.backing = target
		return true, nil
	}
	b.host.Logger().Debug("a shared allocation stays where it is", "error", err)
	err = b.mapAs(a, a.backing)
	if err == nil && a.backing == mappedDevice {
		err = b.Store(plugins.Transfer{Allocation: id, Address: a.Address, View: a.View, Size: a.Size}, nil)
	}
	if err != nil {
		return false, fmt.Errorf("a shared allocation could neither move nor stay: %w", coded(err))
	}
	return false, nil
}

// mirrorAt gives the allocation at an address, if it is one whose hints the host acts on.
func (b *Backend) mirrorAt(address driver.Ptr) *allocation {
	for _, a := range b.memory.mirrors {
		if uint64(address)-uint64(a.Address) < a.Size {
			return a
		}
	}
	return nil
}
