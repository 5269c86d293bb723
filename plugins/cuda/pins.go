package cuda

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// granule is the unit in which guest memory is pinned.
	granule = 1 << 20
	// defaultPinLimit stands in for a plugins.Options.PinnedLimit of zero.
	defaultPinLimit = 2 << 30
)

// pin is one registration of guest memory.
type pin struct {
	start, end uint64
	address    driver.Ptr
	device     *device
	// holds counts the allocations that lie in it.
	holds int
	// lastUse is the latest command that copied to or from it.
	lastUse plugins.CommandID
}

// pins is the guest memory that the driver knows. A copy from pageable memory
// would block, and read its source too early, so every copy pins first.
type pins struct {
	guest []byte
	// byGranule is made at the first use.
	byGranule []*pin
	// byAddress is sorted by device address.
	byAddress []*pin
	// size is the bytes pinned.
	size, limit uint64
}

// over yields the pins of a pinned range in order.
func (p *pins) over(start, size uint64) iter.Seq[*pin] {
	return func(yield func(*pin) bool) {
		for at := start; at < start+size; {
			next := p.byGranule[at/granule]
			if !yield(next) {
				return
			}
			at = next.end
		}
	}
}

// find gives the pin that holds a device address, or nil and the place for one.
func (p *pins) find(address driver.Ptr) (*pin, int) {
	i, found := slices.BinarySearchFunc(p.byAddress, address, func(candidate *pin, address driver.Ptr) int {
		if address >= candidate.address+driver.Ptr(candidate.end-candidate.start) {
			return -1
		}
		return cmp.Compare(max(candidate.address, address), address)
	})
	if !found {
		return nil, i
	}
	return p.byAddress[i], i
}

// reach is how far one driver copy can go from an address: it cannot leave a registration.
func (p *pins) reach(address driver.Ptr) uint64 {
	if found, _ := p.find(address); found != nil {
		return found.end - found.start - uint64(address-found.address)
	}
	return math.MaxUint64
}

// pin registers what is missing of a range of guest memory, and gives its device
// address. The user is the command that will run later, if there is one. Only
// that can be refused for want of room.
func (b *Backend) pin(d *device, start, size uint64, user plugins.CommandID) (driver.Ptr, error) {
	p := &b.pins
	if p.byGranule == nil {
		p.byGranule = make([]*pin, (len(p.guest)+granule-1)/granule)
	}
	var address driver.Ptr
	scattered := false
	for at := start; at < start+size; {
		next := p.byGranule[at/granule]
		if next == nil {
			var err error
			if next, err = b.register(d, at, start, start+size, user); err != nil {
				return 0, err
			}
		}
		next.lastUse = max(next.lastUse, user)
		first := next.address + driver.Ptr(start-next.start)
		scattered = scattered || address != 0 && address != first
		address, at = first, next.end
	}
	if scattered {
		return 0, errScattered
	}
	return address, nil
}

// register pins the gap that begins at an offset within the range from start to end.
func (b *Backend) register(d *device, at, start, end uint64, user plugins.CommandID) (*pin, error) {
	p := &b.pins
	fresh := &pin{start: at / granule * granule, device: d}
	for fresh.end = fresh.start; fresh.end < end && p.byGranule[fresh.end/granule] == nil; {
		fresh.end += granule
	}
	outside := func(old *pin) bool { return old.end <= start || old.start >= end }
	if size := fresh.end - fresh.start; p.size+size > p.limit {
		b.unpin((p.limit-min(p.limit, size))/2, outside)
		if p.size+size > p.limit && user != 0 {
			return nil, errNoRoomToPin
		}
	}
	pages := p.guest[fresh.start:fresh.end]
	var err error
	if fresh.address, err = b.driver.MemHostRegister(d.ctx, pages); err != nil && !isSticky(err) {
		b.unpin(0, outside)
		fresh.address, err = b.driver.MemHostRegister(d.ctx, pages)
	}
	if err != nil {
		return nil, err
	}
	for i := fresh.start / granule; i < fresh.end/granule; i++ {
		p.byGranule[i] = fresh
	}
	_, place := p.find(fresh.address)
	p.byAddress = slices.Insert(p.byAddress, place, fresh)
	p.size += fresh.end - fresh.start
	return fresh, nil
}

var (
	errNoRoomToPin = errors.New("no more guest memory may be pinned")
	errScattered   = errors.New("the driver maps this range of guest memory at unrelated addresses")
)

// unpin drops unused pins that pass the filter, the least recently used first,
// until at most keep bytes are pinned.
func (b *Backend) unpin(keep uint64, filter func(*pin) bool) {
	p := &b.pins
	oldest := b.oldestPlaced()
	byUse := slices.SortedFunc(slices.Values(p.byAddress), func(x, y *pin) int { return cmp.Compare(x.lastUse, y.lastUse) })
	for _, old := range byUse {
		if p.size <= keep || old.holds > 0 || old.lastUse >= oldest || !filter(old) {
			continue
		}
		if b.driver.MemHostUnregister(old.device.ctx, p.guest[old.start:old.end]) != nil {
			continue
		}
		clear(p.byGranule[old.start/granule : old.end/granule])
		_, place := p.find(old.address)
		p.byAddress = slices.Delete(p.byAddress, place, place+1)
		p.size -= old.end - old.start
	}
}

// oldestPlaced is the lowest ID of the unfinished commands on streams or on their way to one.
func (b *Backend) oldestPlaced() plugins.CommandID {
	oldest := cmp.Or(b.placing, math.MaxUint64)
	for _, s := range b.active {
		for seq := s.done + 1; seq <= s.placed; seq++ {
			if cmd := s.at(seq).cmd; cmd != nil {
				oldest = min(oldest, cmd.ID)
			}
		}
	}
	return oldest
}

// resolve gives the device addresses of a copy's ends.
func (b *Backend) resolve(d *device, cmd *plugins.Command) (dst, src driver.Ptr, err error) {
	extent := func(r plugins.Region) uint64 { return (cmd.Height-1)*r.Pitch + cmd.Width }
	dst, src = driver.Ptr(cmd.Dst.Address), driver.Ptr(cmd.Src.Address)
	if cmd.Dst.InGuest() {
		if dst, err = b.pin(d, uint64(dst), extent(cmd.Dst), cmd.ID); err != nil || !cmd.Src.InGuest() {
			return dst, src, err
		}
		// The command is on no stream yet, so only a hold keeps its first end pinned.
		b.pins.hold(uint64(cmd.Dst.Address), extent(cmd.Dst), 1)
		defer b.pins.hold(uint64(cmd.Dst.Address), extent(cmd.Dst), -1)
	}
	if cmd.Src.InGuest() {
		src, err = b.pin(d, uint64(src), extent(cmd.Src), cmd.ID)
	}
	return dst, src, err
}

// hold adds to the holds on a pinned range.
func (p *pins) hold(start, size uint64, change int) {
	for held := range p.over(start, size) {
		held.holds += change
	}
}
