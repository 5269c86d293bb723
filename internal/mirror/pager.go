package mirror

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/uffd"
)

// pager is the runner's userfaultfd. It stays open for good: closing the last
// copy would let the guest read stale pages.
type pager struct {
	handOver func(*os.File) error
	// file is nil until the first try, and after it if the system refused.
	file          *os.File
	fd            uffd.FD
	tried, handed bool
}

func (p *pager) available() bool {
	if !p.tried {
		p.tried = true
		if file, err := openUserfault(); err == nil {
			p.file, p.fd = file, uffd.FD(file.Fd())
		}
	}
	return p.file != nil
}

func openUserfault() (*os.File, error) {
	return uffd.Open(uffd.MissingShmem | uffd.MinorShmem | uffd.ProtectShmem)
}

// CheckPaging says why this system cannot page views, if it cannot.
func CheckPaging() error {
	file, err := openUserfault()
	if err != nil {
		return err
	}
	return file.Close()
}

// RefusePaging makes the views behave as where the system refuses userfaultfd. Call it before any other method.
func (v *Views) RefusePaging() { v.pager.tried = true }

func (v *Views) base() uint64 { return uint64(uintptr(unsafe.Pointer(&v.guest[0]))) }

// lock waits for the handler, which is at most finishing the guest's last fault.
// The runner must not touch a paged view until it unlocks.
func (v *Views) lock() {
	for !v.table.tryLock() {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 10_000}, nil) // waking early does no harm
	}
}

// awaitHandler lets the handler finish. After that only this thread can set it going,
// by a fault. The lock is not kept, since even a resident page faults if the kernel has reclaimed it.
func (v *Views) awaitHandler() {
	v.lock()
	v.table.unlock()
}

// startPaging stores what a fresh allocation holds and makes all its chunks absent.
func (v *Views) startPaging(a *allocation) error {
	if !v.pager.handed {
		v.table.base.Store(v.base())
		if err := v.pager.handOver(v.pager.file); err != nil {
			return fmt.Errorf("handing page faults to the supervisor: %w", err)
		}
		v.pager.handed = true
	}
	if v.follower != nil {
		v.follower.Written(uint64(a.View), a.Size)
	}
	chunks := a.chunks()
	for rest := chunks; rest.first < rest.end; {
		run, err := v.nextTouched(rest)
		if err != nil {
			return err
		}
		if err := v.clearUntouched(a, span{rest.first, run.first}); err != nil {
			return err
		}
		if run.first < run.end {
			if err := a.mirror.Store(a.partIn(run), nil); err != nil {
				return err
			}
		}
		rest.first = run.end
	}
	if err := v.register(a); err != nil {
		return err
	}
	return v.revoke(chunks)
}

func (v *Views) register(a *allocation) error {
	v.lock()
	defer v.table.unlock()
	chunks := a.chunks()
	// Leaving out any kind of fault lets stale pages in silently.
	if err := v.pager.fd.Register(v.base()+chunks.start(), chunks.size(), uffd.TrapMissing|uffd.TrapMinor|uffd.TrapProtected); err != nil {
		return err
	}
	for chunk := chunks.first; chunk < chunks.end; chunk++ {
		v.table.owner[chunk].Store(uint32(chunks.first))
	}
	r := &v.table.records[chunks.first]
	r.backend.Store(uint32(a.backend))
	r.allocation.Store(uint64(a.Allocation))
	r.address.Store(uint64(a.Address))
	r.size.Store(a.Size)
	return nil
}

// nextTouched returns the first run of chunks in s that have any page in the
// file, or an empty one at its end. The guest has never touched the others.
// Unlike mincore, seeking counts pages in swap; and SEEK_HOLE is not used
// because it would walk on through the rest of the guest's heap.
func (v *Views) nextTouched(s span) (span, error) {
	run := span{s.first, s.first}
	for run.end < s.end {
		offset, err := unix.Seek(int(v.file.Fd()), int64(run.end*chunkSize), unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			offset = MemorySize
		} else if err != nil {
			return span{}, os.NewSyscallError("finding the pages in use", err)
		}
		chunk := min(uint64(offset)/chunkSize, s.end)
		if run.first == run.end {
			run.first = chunk
		} else if chunk != run.end {
			break
		}
		run.end = min(chunk+1, s.end)
	}
	return run, nil
}

func (v *Views) stopPaging(a *allocation) error {
	v.lock()
	defer v.table.unlock()
	chunks := a.chunks()
	v.table.records[chunks.first].size.Store(0)
	v.table.resident.remove(chunks)
	v.table.dirty.remove(chunks)
	v.told.remove(chunks)
	v.leases.end(chunks)
	return v.pager.fd.Unregister(v.base()+chunks.start(), chunks.size())
}
