package mirror

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

const (
	// A fault next to n chunks that the guest has just used takes windowGrowth*n
	// more, up to maxWindow. A fault costs about as much as moving 16 chunks.
	windowGrowth = 4
	maxWindow    = (8 << 20) / chunkSize
)

var (
	pageSize = uint64(os.Getpagesize())
	// protectsOnInstall is replaced by tests that imitate an older kernel.
	protectsOnInstall = userfault.protectsOnInstall
)

// Serve resolves the runner's page faults until ctx ends, and then returns nil.
// After an error the guest is stuck, so the caller must end the run.
//
// The table and memory are the files that the runner gave to [NewViews]. Load
// must return soon after ctx ends. Its arguments come from the runner: the
// view lies in guest memory, and nothing else about them has been checked.
func Serve(ctx context.Context, uffd, table, memory *os.File, load func(backend int, t plugins.Transfer) error) error {
	tableMapping, err := mapSealed(table, TableSize)
	if err != nil {
		return err
	}
	defer unix.Munmap(tableMapping)
	mapping, err := mapSealed(memory, MemorySize)
	if err != nil {
		return err
	}
	defer unix.Munmap(mapping)

	h := &handler{table: tableIn(tableMapping), guest: mapping[:guestSize], twin: mapping[guestSize:], load: load}
	err = h.serve(ctx, uffd)
	if ctx.Err() != nil || errors.Is(err, unix.ESRCH) { // ESRCH: the runner has gone
		return nil
	}
	return fmt.Errorf("paging shared memory: %w", err)
}

// handler is the supervisor's half. It trusts nothing in the table.
type handler struct {
	uffd        userfault
	table       *table
	guest, twin []byte
	load        func(int, plugins.Transfer) error
	base        uint64
	// tracksWrites is false on a kernel that cannot map a page write-protected.
	// Every chunk that the guest touches is then dirty.
	tracksWrites bool
}

func (h *handler) serve(ctx context.Context, uffd *os.File) error {
	// A descriptor that is non-blocking from the start is one that Go's poller takes.
	fd, err := unix.FcntlInt(uffd.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), uffd.Name())
	defer file.Close()
	if err != nil {
		return err
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Now()) })()

	h.uffd, h.base = userfault(fd), h.table.base.Load()
	h.tracksWrites = protectsOnInstall(h.uffd, h.base+guestSize)
	var failure error
	err = conn.Read(func(uintptr) bool {
		failure = h.drain(ctx)
		return failure != nil
	})
	return errors.Join(failure, err)
}

// drain resolves faults until none is waiting.
func (h *handler) drain(ctx context.Context) error {
	for ctx.Err() == nil {
		if !h.table.tryLock() {
			if !h.uffd.waiting() {
				return nil
			}
			time.Sleep(50 * time.Microsecond)
			continue
		}
		// Reading under the lock means that the guest is still in this fault, and
		// that the runner has revoked nothing since it began.
		fault, ok, err := h.uffd.next()
		if ok {
			err = h.resolve(fault)
		}
		h.table.unlock()
		if !ok || err != nil {
			return err
		}
		// Waking last keeps the guest from running into the lock.
		if err := h.uffd.wake(fault.address&^(pageSize-1), pageSize); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (h *handler) resolve(fault faultMessage) error {
	offset := fault.address - h.base
	backend, whole, ok := h.allocationAt(offset)
	if !ok || fault.event != eventPageFault {
		return fmt.Errorf("the runner faulted at %#x, outside every paged allocation", fault.address)
	}
	t, chunk := h.table, offset/chunkSize
	limits := chunksOf(uint64(whole.View), whole.Size)
	write := fault.flags&faultWrite != 0 || !h.tracksWrites
	absent := func(chunk uint64) bool { return !t.resident.has(chunk) }
	clean := func(chunk uint64) bool { return t.resident.has(chunk) && !t.dirty.has(chunk) }

	if absent(chunk) {
		used := &t.resident
		if write {
			used = &t.dirty
		}
		s := window(chunk, limits, used.has, absent)
		if err := h.load(backend, part(whole, s.start(), s.size())); err != nil {
			return err
		}
		t.resident.add(s)
		t.anyResident.Store(true)
		if write {
			h.markDirty(s)
		}
		return h.install(s.start(), s.size(), write)
	}
	if write && clean(chunk) {
		s := window(chunk, limits, t.dirty.has, clean)
		h.markDirty(s)
		if err := h.uffd.unprotect(h.base+s.start(), s.size()); err != nil {
			return err
		}
	}
	if fault.flags&faultProtected != 0 {
		return nil
	}
	// Either this fault was reported twice, or the kernel reclaimed the page.
	return h.install(offset&^(pageSize-1), pageSize, t.dirty.has(chunk))
}

// allocationAt finds the paged allocation whose chunks hold a byte of guest memory.
func (h *handler) allocationAt(offset uint64) (backend int, whole plugins.Transfer, ok bool) {
	if offset >= guestSize {
		return 0, whole, false
	}
	chunk := offset / chunkSize
	first := uint64(h.table.owner[chunk].Load())
	if first > chunk {
		return 0, whole, false
	}
	r, view := &h.table.records[first], first*chunkSize
	whole = plugins.Transfer{
		Allocation: plugins.ObjectID(r.allocation.Load()),
		Address:    abi.USMPtr(r.address.Load()),
		View:       abi.GuestPtr(view),
		Size:       r.size.Load(),
	}
	ok = whole.Size <= guestSize-view && chunk < chunksOf(view, whole.Size).end
	return int(r.backend.Load() & math.MaxInt32), whole, ok
}

// window chooses the chunks to take along with one that faulted. A run of used
// chunks on one side shows a pass heading the other way, so any number of
// passes, in either direction, speed up with no history kept.
func window(chunk uint64, limits span, used, wanted func(chunk uint64) bool) span {
	below := func(most uint64, is func(uint64) bool) (n uint64) {
		for n < min(most, chunk-limits.first) && is(chunk-1-n) {
			n++
		}
		return n
	}
	above := func(most uint64, is func(uint64) bool) (n uint64) {
		for n < min(most, limits.end-chunk-1) && is(chunk+1+n) {
			n++
		}
		return n
	}
	extra := func(run uint64) uint64 { return max(run*windowGrowth, 1) - 1 }
	return span{
		first: chunk - below(extra(above(maxWindow/windowGrowth, used)), wanted),
		end:   chunk + 1 + above(extra(below(maxWindow/windowGrowth, used)), wanted),
	}
}

func (h *handler) markDirty(s span) {
	if h.table.inUse.Load() {
		copy(s.of(h.twin), s.of(h.guest))
	}
	h.table.dirty.add(s)
	h.table.anyDirty.Store(true)
}

// install maps a range of guest memory into the runner.
func (h *handler) install(start, size uint64, writable bool) error {
	for end, filled := start+size, false; start < end; {
		n, err := h.uffd.install(h.base+start, end-start, writable)
		switch {
		case errors.Is(err, unix.EEXIST):
			n = pageSize
		case errors.Is(err, unix.EFAULT) && !filled:
			// The file has no page where the load wrote nothing, as in the padding.
			filled = true
			if err := unix.Madvise(h.guest[start:end], unix.MADV_POPULATE_READ); err != nil {
				return os.NewSyscallError("allocating pages", err)
			}
		case err != nil:
			return err
		case n == 0:
			return errors.New("the runner's descriptor is not a userfaultfd")
		}
		start += n
	}
	return nil
}
