// Package mirror keeps a guest's views of shared memory in step with memory
// that a backend owns.
//
// What the guest wrote is stored before each command, and the views are
// current after each completion that the guest observes. Large allocations are
// paged: the runner ([Views]) unmaps them, and the supervisor ([Serve]) loads
// the chunks that the guest then touches; those that it keeps coming back for
// stay mapped. The rest are compared with a twin.
//
// The fault handler cannot live in the runner, where it would deadlock with a
// garbage collection that is waiting for the faulting thread.
package mirror

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// maxPaged keeps the runner well under the kernel's default limit of 65,530
// mappings, of which a paged allocation takes two.
const maxPaged = 16384

// StorageAlignment returns the multiple to which the start of a view must be
// aligned, and its end padded, for an allocation of this size to be paged.
func StorageAlignment(size uint64) uint64 {
	if size < chunkSize {
		return 1
	}
	return chunkSize
}

// Views is the runner's half. Only the goroutine that runs the guest may use
// it, or touch a view.
type Views struct {
	guest, twin []byte
	file        *os.File
	table       *table
	pager       pager
	leases      *leases

	all map[abi.GuestPtr]*allocation
	// fresh and compared list the allocations in those states, which are the
	// only ones that a command or a completion has to visit.
	fresh, compared list
	// pageable counts the allocations that are paged or will be.
	pageable int

	// systemWrite says that WASI has had the kernel write to guest memory.
	systemWrite bool

	follower Follower
	// told has the resident chunks of which it has heard.
	told bitmap
}

// state says how an allocation is kept in step.
type state uint8

const (
	// fresh means that no command can have used it. The view has the only bytes
	// that matter, and nothing watches it.
	fresh state = iota
	paged
	compared
	// inPlace means that the device uses the view itself, following advice.
	inPlace
)

type allocation struct {
	plugins.Transfer
	backend  int
	mirror   plugins.Mirror
	pageable bool
	state    state
	// index is its place in the list for its state.
	index int
}

func (a *allocation) chunks() span { return chunksOfAll(a.Transfer) }

func (a *allocation) partIn(s span) plugins.Transfer { return part(a.Transfer, s.start(), s.size()) }

// list is a set of allocations whose order is the same on every run.
type list []*allocation

func (l *list) add(a *allocation) {
	a.index = len(*l)
	*l = append(*l, a)
}

func (l *list) remove(a *allocation) {
	items, last := *l, len(*l)-1
	items[a.index] = items[last]
	items[a.index].index = a.index
	items[last] = nil
	*l = items[:last]
}

// NewViews watches memory, which is the runner's mapping of all [MemorySize]
// bytes of file, and the one that the guest runs on. The table is a sealed,
// empty file of [TableSize] bytes. When the first allocation is paged, handOver
// must pass its argument, without closing it, to a supervisor that calls [Serve].
func NewViews(memory []byte, file, table *os.File, handOver func(uffd *os.File) error) (*Views, error) {
	if len(memory) != MemorySize {
		return nil, fmt.Errorf("guest memory and its twin take %d bytes, not %d", MemorySize, len(memory))
	}
	mapping, err := mapSealed(table, TableSize)
	if err != nil {
		return nil, err
	}
	return &Views{
		guest:  memory[:guestSize],
		twin:   memory[guestSize:],
		file:   file,
		table:  tableIn(mapping),
		pager:  pager{handOver: handOver},
		leases: newLeases(),
		all:    map[abi.GuestPtr]*allocation{},
	}, nil
}

// Paged reports whether a mirrored allocation of this size would be paged.
func (v *Views) Paged(size uint64) bool {
	return size >= chunkSize && v.pageable < maxPaged && v.pager.available()
}

// Add starts to mirror a whole allocation, whose storage follows
// [StorageAlignment]. The backend's number is what [Serve] passes to load.
func (v *Views) Add(backend int, m plugins.Mirror, t plugins.Transfer) error {
	if t.Size == 0 || t.Size > guestSize-uint64(t.View) || uint64(t.View)%StorageAlignment(t.Size) != 0 || v.all[t.View] != nil {
		return fmt.Errorf("cannot mirror %d bytes at guest address %#x", t.Size, t.View)
	}
	a := &allocation{Transfer: t, backend: backend, mirror: m, pageable: v.Paged(t.Size)}
	if a.pageable {
		v.pageable++
	}
	v.all[t.View] = a
	v.fresh.add(a)
	return nil
}

// Remove makes a view ordinary memory again, with unspecified contents. Call it
// before the backend releases the allocation. It ignores a view that was not added.
func (v *Views) Remove(view abi.GuestPtr) error {
	a := v.all[view]
	if a == nil {
		return nil
	}
	delete(v.all, view)
	if a.pageable {
		v.pageable--
	}
	return v.forget(a)
}

// forget stops watching an allocation.
func (v *Views) forget(a *allocation) error {
	was := a.state
	a.state = inPlace
	switch was {
	case fresh:
		v.fresh.remove(a)
	case compared:
		v.compared.remove(a)
		return v.dropTwin(a)
	case paged:
		return cmp.Or(v.stopPaging(a), v.dropTwin(a))
	}
	return nil
}

// dropTwin gives back the memory of a twin that has its pages to itself.
func (v *Views) dropTwin(a *allocation) error {
	if StorageAlignment(a.Size) != chunkSize {
		return nil
	}
	return os.NewSyscallError("freeing a twin", unix.Madvise(a.chunks().of(v.twin), unix.MADV_REMOVE))
}

// BeforeCommand stores all that the guest has written. Call it just before any
// command that may touch memory, or a prefetch, goes to a backend. If it fails,
// the command must not go; the writes are kept for the next try.
func (v *Views) BeforeCommand() error {
	v.leases.commands++
	if len(v.fresh)+len(v.compared) > 0 || v.table.anyDirty.Load() {
		if err := v.storeAll(); err != nil {
			return err
		}
	}
	if !v.table.inUse.Load() {
		v.table.inUse.Store(true)
	}
	return nil
}

func (v *Views) storeAll() error {
	if err := v.storeDirty(); err != nil {
		return err
	}
	for _, a := range v.compared {
		if err := v.storeChanges(a, a.Transfer); err != nil {
			return err
		}
	}
	for len(v.fresh) > 0 {
		if err := v.storeFresh(v.fresh[len(v.fresh)-1]); err != nil {
			return err
		}
	}
	return nil
}

// storeFresh stores an allocation for the first time and starts to watch it. It
// uses no twin: the guest may have written the very bytes that were there.
func (v *Views) storeFresh(a *allocation) error {
	if a.pageable {
		if err := v.startPaging(a); err != nil {
			return err
		}
		v.fresh.remove(a)
		a.state = paged
		return nil
	}
	if err := a.mirror.Store(a.Transfer, nil); err != nil {
		return err
	}
	v.copyToTwin(a.Transfer)
	v.fresh.remove(a)
	v.compared.add(a)
	a.state = compared
	return nil
}

// store sends a part of an allocation. While commands may be changing its other
// bytes, only those that differ from the twin are written.
func (v *Views) store(a *allocation, t plugins.Transfer) error {
	if v.table.inUse.Load() {
		return a.mirror.Store(t, bytesOf(v.twin, t))
	}
	return a.mirror.Store(t, nil)
}

func bytesOf(memory []byte, t plugins.Transfer) []byte { return memory[t.View:][:t.Size] }

// AfterCompletion makes the views show what completed commands wrote. Call it
// before the guest learns that any command has ended. Busy says that some were
// still pending; it must be worked out before the call. A view that cannot be
// brought up to date does not hold back the others.
func (v *Views) AfterCompletion(busy bool) error {
	if !v.table.inUse.Load() {
		return nil
	}
	var err error
	for _, a := range v.compared {
		err = cmp.Or(err, v.reload(a))
	}
	if v.table.anyResident.Load() {
		err = cmp.Or(err, v.refreshChunks(err == nil && !busy))
	}
	if v.leases.endTurn(); err == nil && !busy {
		v.table.inUse.Store(false)
	}
	return err
}

// Relocate moves an allocation between the backend's memory and the guest's
// pages in place, and reports whether it now lies where asked. No command of
// any backend may be pending. A view that was not added is in place for good.
func (v *Views) Relocate(view abi.GuestPtr, mirrored bool) (bool, error) {
	a := v.all[view]
	if isMirrored := a != nil && a.state != inPlace; isMirrored == mirrored {
		return true, nil
	}
	if a == nil {
		return false, nil
	}
	if a.pageable && v.follower != nil {
		return true, nil // only the speed differs
	}
	relocator, ok := a.mirror.(plugins.Relocator)
	if !ok {
		return false, nil
	}
	if err := v.AfterCompletion(false); err != nil {
		return false, err
	}
	if a.state == paged {
		if err := v.loadAbsent(a); err != nil {
			return false, err
		}
	}
	if moved, err := relocator.Relocate(a.Allocation, mirrored); !moved || err != nil {
		return false, err
	}
	if !mirrored {
		return true, v.forget(a)
	}
	a.state = fresh
	v.fresh.add(a)
	return true, nil
}
