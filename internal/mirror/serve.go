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
	"github.com/pihost/pihost/internal/uffd"
	"github.com/pihost/pihost/plugins"
)

// A long reach is loaded in pieces that grow between these numbers of chunks,
// so that the guest works on one while the next arrives.
const (
	firstPiece   = (1 << 20) / chunkSize
	largestPiece = (4 << 20) / chunkSize
)

var (
	pageSize = uint64(os.Getpagesize())
	// protectsOnInstall is replaced by tests that imitate an older kernel.
	protectsOnInstall = uffd.FD.ProtectsOnInstall
)

// Serve resolves the runner's page faults until ctx ends, and then returns nil.
// After an error the guest is stuck, so the caller must end the run.
//
// The table and memory are the files that the runner gave to [NewViews]. Load
// must return soon after ctx ends. Its arguments come from the runner: the
// view lies in guest memory, and nothing else about them has been checked.
func Serve(ctx context.Context, faults, table, memory *os.File, load func(backend int, t plugins.Transfer) error) error {
	tableMapping, err := mapSealed(table, TableSize)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Munmap(tableMapping) }()
	mapping, err := mapSealed(memory, MemorySize)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Munmap(mapping) }()

	h := &handler{table: tableIn(tableMapping), guest: mapping[:guestSize], twin: mapping[guestSize:], load: load}
	err = h.serve(ctx, faults)
	if ctx.Err() != nil || errors.Is(err, unix.ESRCH) { // ESRCH: the runner has gone
		return nil
	}
	return fmt.Errorf("paging shared memory: %w", err)
}

// handler is the supervisor's half. It trusts nothing in the table.
type handler struct {
	fd          uffd.FD
	table       *table
	guest, twin []byte
	load        func(int, plugins.Transfer) error
	base        uint64
	// tracksWrites is false on a kernel that cannot map a page write-protected.
	// Every chunk that the guest touches is then dirty.
	tracksWrites bool
}

func (h *handler) serve(ctx context.Context, faults *os.File) error {
	// A descriptor that is non-blocking from the start is one that Go's poller takes.
	fd, err := unix.FcntlInt(faults.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), faults.Name())
	defer file.Close()
	if err != nil {
		return err
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Now()) })()

	h.fd, h.base = uffd.FD(fd), h.table.base.Load()
	h.tracksWrites = protectsOnInstall(h.fd, h.base+guestSize)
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
			if !h.fd.Waiting() {
				return nil
			}
			time.Sleep(50 * time.Microsecond)
			continue
		}
		// Reading under the lock means that the guest is still in this fault, and
		// that the runner has revoked nothing since it began.
		fault, ok, err := h.fd.Next()
		if ok {
			err = h.resolve(fault)
		}
		h.table.unlock()
		if !ok || err != nil {
			return err
		}
		// Waking last keeps the guest from running into the lock.
		if err := h.fd.Wake(h.base, guestSize); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (h *handler) resolve(fault uffd.Message) error {
	offset := fault.Address - h.base
	backend, whole, ok := h.allocationAt(offset)
	if !ok || !fault.IsFault() {
		return fmt.Errorf("the runner faulted at %#x, outside every paged allocation", fault.Address)
	}
	t, chunk := h.table, offset/chunkSize
	write := fault.IsWrite() || !h.tracksWrites
	if t.absent(chunk) {
		return h.fetch(backend, whole, chunk, write)
	}
	if write && t.clean(chunk) {
		p := passAt(chunk, chunksOfAll(whole), t.dirty.has)
		s := p.steps(0, p.reach(t.dirty.has, t.clean))
		h.markDirty(s)
		if err := h.fd.Unprotect(h.base+s.start(), s.size()); err != nil {
			return err
		}
	}
	if fault.IsProtected() {
		return nil
	}
	// Either this fault was reported twice, or the kernel reclaimed the page.
	return h.install(offset&^(pageSize-1), pageSize, t.dirty.has(chunk))
}

// fetch loads and maps an absent chunk, and those that the guest is likely to want next.
func (h *handler) fetch(backend int, whole plugins.Transfer, chunk uint64, write bool) error {
	t := h.table
	used := t.resident.has
	if write {
		used = t.dirty.has
	}
	p := passAt(chunk, chunksOfAll(whole), used)
	reach := p.reach(used, t.absent)
	writable := reach
	if !write {
		// A read that follows writes is likely an update, and pages mapped
		// write-protected would each fault again in the kernel. The last chunk
		// stays clean, so that the guess lasts only while the guest bears it out.
		writable = min(p.reach(t.dirty.has, t.absent), reach) - 1
	}

	for done := uint64(0); done < reach; {
		end := min(done+min(max(done, firstPiece), largestPiece), reach)
		piece := p.steps(done, end)
		if err := h.load(backend, part(whole, piece.start(), piece.size())); err != nil {
			return err
		}
		split := min(max(writable, done), end)
		dirty, clean := p.steps(done, split), p.steps(split, end)
		t.resident.add(piece)
		t.anyResident.Store(true)
		t.anyLoaded.Store(true)
		if split > done {
			h.markDirty(dirty)
		}
		if err := errors.Join(h.install(dirty.start(), dirty.size(), true), h.install(clean.start(), clean.size(), false)); err != nil {
			return err
		}
		// From here the guest runs, but the flags send the runner to the lock.
		if done = end; done < reach {
			if err := h.fd.Wake(h.base+piece.start(), piece.size()); err != nil {
				return err
			}
		}
	}
	return nil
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
	ok = whole.Size <= guestSize-view && chunk < chunksOfAll(whole).end
	return int(r.backend.Load() & math.MaxInt32), whole, ok
}

func (h *handler) markDirty(s span) {
	if h.table.inUse.Load() || h.table.followed.Load() {
		copy(s.of(h.twin), s.of(h.guest))
	}
	h.table.dirty.add(s)
	h.table.anyDirty.Store(true)
}

// install maps a range of guest memory into the runner.
func (h *handler) install(start, size uint64, writable bool) error {
	for end, filled := start+size, false; start < end; {
		n, err := h.fd.Install(h.base+start, end-start, writable)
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
