package record

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/tidwall/btree/v2"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/shm"
)

// memories is the recorder's state for the memory that both the guest and commands use.
type memories struct {
	// allocations is keyed by address, and keeps a freed one until its place is taken.
	allocations     btree.Map[uint64, *allocation]
	lowest, highest uint64
	// recent is the last that pointee found.
	recent *allocation
	// views has the live ones by their guest address.
	views btree.Map[uint64, *allocation]
	// fresh are the views that have not been written out yet. Of the rest,
	// unwatched must be compared at each call, and escaped have had a pointer to them stored.
	fresh, unwatched, escaped, mirrored []*region
	// stored has the places at which pointers have been written.
	stored *btree.Table[storedPointer]

	// buffers are ranges of ordinary memory. They may overlap, so they share one twin.
	buffers    map[span]*region
	bufferTwin []byte
	// active has the buffers with commands that the guest has not seen end, and targets those being written, by block.
	active  []*region
	targets map[uint64][]*region

	// launches may write any escaped view.
	launches                   pending
	launchFinished, launchSeen bool
	// changed lists the regions that noteResults must visit, and postponed those that it could not afford.
	changed, postponed                []*region
	credit, fetchCredit, bufferCredit int64
	// pagedViews counts the live ones.
	pagedViews int

	// mustOutwait is for the call in progress, and outwaitLaunches says that some escaped view always needs it.
	mustOutwait, outwaitLaunches bool
	outwaited                    int
	patience                     time.Duration
	// atRest is a serial up to which no command is running: each has ended, or is held back.
	atRest uint64
}

type allocation struct {
	name          string
	address, size uint64
	view          *region
}

// region is a view or a buffer.
type region struct {
	name string
	// at is its guest address.
	at uint64
	// twin is what a replay has there, as far as the recorder has looked.
	twin []byte

	isView, escaped, watched, mirrored, paged, freed bool
	// users counts a buffer's commands that the guest has not seen end.
	users   int
	writers pending
	// target covers what the unfinished writers may write, and stale what the finished ones may have.
	target, stale span
	// results are the parts that commands have changed, and that no line expects yet.
	results []span
	// isCaptured says that a view is no longer fresh, and isPostponed that its twin is out of date for want of credit.
	isCaptured, isPostponed bool
	// isContested says that the guest has written to it while a command might, and isDoubted that the user has been told.
	isContested, isDoubted bool
	// isFetching says that more results are on their way to the same expect lines.
	isFetching bool
	// These say that it is in the lists changed, postponed and active.
	isChanged, isQueued, isActive bool
}

func (g *region) whole() span { return span{0, uint64(len(g.twin))} }

// storedPointer is a pointer in a twin.
type storedPointer struct {
	value, at uint64
	region    *region
}

func (m *memories) open() (err error) {
	m.lowest, m.highest, m.credit = math.MaxUint64, math.MaxUint64, firstCredit
	m.patience, m.fetchCredit, m.bufferCredit = mostPatience, firstFetchCredit, firstCredit
	m.buffers, m.targets = map[span]*region{}, map[uint64][]*region{}
	m.stored = btree.NewTableOptions(btree.TableOptions[storedPointer]{Compare: func(a, b storedPointer) int {
		return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.at, b.at))
	}})
	if m.bufferTwin, err = unix.Mmap(-1, 0, shm.GuestSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE); err != nil {
		return fmt.Errorf("reserving memory for the recording: %w", err)
	}
	return nil
}

// below returns the entry with the highest key that is not above the given one.
func below(tree *btree.Map[uint64, *allocation], key uint64) *allocation {
	_, found, _ := tree.SeekPrev(key + 1)
	return found
}

// pointee returns the allocation that a USM address lies in or just after.
func (m *memories) pointee(address uint64) (*allocation, uint64) {
	if address < m.lowest {
		return nil, 0
	}
	if a := m.recent; a != nil && address-a.address < a.size {
		return a, address - a.address
	}
	if a := below(&m.allocations, address); a != nil && address-a.address <= a.size {
		m.recent = a
		return a, address - a.address
	}
	return nil, 0
}

// allocationAt is for a call's argument, which may be a view's address, or lie a little outside its allocation.
func (m *memories) allocationAt(address uint64) (*allocation, uint64) {
	const near = 4096
	if address >= uint64(abi.FirstUSMPtr) {
		if a := below(&m.allocations, address); a != nil && address-a.address <= a.size+near {
			return a, address - a.address
		}
		if a := below(&m.allocations, address+near); a != nil && a.address > address {
			return a, address - a.address
		}
	} else if a := below(&m.views, address); a != nil && address-a.view.at < a.size {
		return a, address - a.view.at
	}
	return nil, 0
}

func (m *memories) overlapsView(at, size uint64) bool {
	a := below(&m.views, at+max(size, 1)-1)
	return a != nil && a.view.at+a.size > at
}

func (m *memories) escape(a *allocation) {
	if a.view != nil && !a.view.escaped {
		a.view.escaped = true
		m.escaped = append(m.escaped, a.view)
		m.outwaitLaunches = m.outwaitLaunches || a.view.isContested || !a.view.watched && !a.view.mirrored
	}
}

// maxWatched keeps the runner well under the kernel's limit on mappings, and bounds the padding.
const maxWatched = 4096

func pageUp(n uint64) uint64 {
	page := uint64(os.Getpagesize())
	return (n + page - 1) / page * page
}

// giveOwnPages changes a call so that the view being made shares no page with
// anything else. A written page then means that the guest wrote to that view.
func (r *Recorder) giveOwnPages(c *call, args []uint64) {
	if c.id != spec.USMStorageSize && c.id != spec.USMHostAlloc && c.id != spec.USMSharedAlloc || r.config.Watcher == nil {
		return
	}
	size, alignment, page := c.arg("size"), c.arg("alignment"), pageUp(1)
	switch {
	case alignment&(alignment-1) != 0, size >= shm.GuestSize:
	case c.id == spec.USMStorageSize && r.views.Len() < maxWatched:
		args[c.Param("size")], args[c.Param("alignment")] = pageUp(size), max(alignment, page)
	case c.id != spec.USMStorageSize && c.arg("storage_size") >= pageUp(size)+page:
		args[c.Param("alignment")] = max(alignment, page)
	}
}

func (r *Recorder) allocated(c *call, name string) {
	a := &allocation{name: name, address: r.load(c.arg("result"), 8), size: c.arg("size")}
	if at := c.arg("pitch"); at != 0 {
		a.size = r.load(at, 8) * c.arg("height")
	}
	for old := below(&r.allocations, a.address+a.size-1); old != nil && old.address+old.size > a.address; {
		r.allocations.Delete(old.address)
		old = below(&r.allocations, old.address)
	}
	r.recent = a
	if r.allocations.Set(a.address, a); r.lowest == math.MaxUint64 {
		r.highest = 0
	}
	r.lowest, r.highest = min(r.lowest, a.address), max(r.highest, a.address+a.size)
	if view, mirrored := r.config.Guest.ViewOf(abi.USMPtr(a.address)); view != 0 && c.arg("storage") != 0 {
		g := &region{name: name, at: uint64(view), twin: make([]byte, a.size), isView: true, mirrored: mirrored}
		ownsPages := g.at == pageUp(g.at) && pageUp(g.at+a.size) <= c.arg("storage")+c.arg("storage_size")
		g.watched = ownsPages && !mirrored && r.config.Watcher != nil && r.views.Len() < maxWatched
		a.view, r.fresh = g, append(r.fresh, g)
		r.views.Set(g.at, a)
		if g.paged = r.config.Views.IsPaged(view); g.paged {
			r.pagedViews++
		} else {
			r.credit += 2 * int64(a.size)
		}
	}
	r.renamePointers(a)
}

// renamePointers writes again the stored pointers into a place that a new
// allocation has taken. The guest can point them at it without changing a bit.
func (r *Recorder) renamePointers(a *allocation) {
	for p := range r.stored.Drain(storedPointer{value: a.address}, storedPointer{value: a.address + a.size}).All() {
		if word := (span{p.at - p.region.at, p.at - p.region.at + 8}); !p.region.freed && r.holds(p.region, word, p.value) {
			r.state(pitext.Write, p.region, word, "")
		}
	}
}

func (r *Recorder) free(address uint64) {
	a, _ := r.allocationAt(address)
	if a == nil || a.view == nil {
		return
	}
	g := a.view
	if g.watched && g.isCaptured {
		r.config.Watcher.forget(g.pages())
	}
	if g.paged {
		r.pagedViews--
	}
	r.views.Delete(g.at)
	a.view, g.freed, g.twin = nil, true, nil
}

func (g *region) pages() span { return span{g.at, pageUp(g.at + uint64(len(g.twin)))} }

func dropFreed(regions []*region) []*region {
	return slices.DeleteFunc(regions, func(g *region) bool { return g.freed })
}
