package mirror

import (
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/shm"
)

const (
	// guestSize is the most memory that a guest can have, and the distance from
	// each of its bytes to that byte's twin.
	guestSize = shm.GuestSize
	// MemorySize is the size of the file that holds guest memory and its twin.
	MemorySize = shm.GuestFileSize

	// chunkSize is the unit of paging: a multiple of every page size, and small
	// enough that copying one costs less than asking for it.
	chunkSize  = 64 << 10
	chunkCount = guestSize / chunkSize

	// TableSize is the size of the file that the runner shares with the supervisor.
	TableSize = int64(unsafe.Sizeof(table{}))
)

// table is what the runner and the fault handler share. A chunk of a paged
// allocation is in one of three states:
//
//	absent  not mapped in the runner; the backend has the current bytes
//	clean   in resident: mapped write-protected
//	dirty   in resident and dirty: mapped writable
//
// The handler moves chunks down that list, and records a move before the guest
// can see it. The runner moves them up. Both hold the lock to do so.
type table struct {
	// locked is polled, never slept on, so that a dead holder cannot hang the
	// supervisor. It is seldom contended: the guest has only one thread.
	locked atomic.Bool
	// anyResident and anyDirty let the runner skip the lock and the bitmaps.
	anyResident, anyDirty atomic.Bool
	// followed says that there is a [Follower], for which dirty chunks always have
	// twins, and anyLoaded that it has yet to hear of some chunk.
	followed, anyLoaded atomic.Bool
	// inUse says that commands may have run since the views were last known to
	// be current. Dirty chunks have twins when it is set.
	inUse atomic.Bool
	// base is the address of guest memory in the runner.
	base atomic.Uint64

	resident, dirty bitmap
	// owner holds, for each chunk of a paged allocation, its first chunk.
	owner [chunkCount]atomic.Uint32
	// records is indexed by an allocation's first chunk.
	records [chunkCount]record
}

// record is a paged allocation. Its size is zero if there is none.
type record struct {
	backend                   atomic.Uint32
	allocation, address, size atomic.Uint64
}

func tableIn(mapping []byte) *table { return (*table)(unsafe.Pointer(&mapping[0])) }

func (t *table) tryLock() bool { return !t.locked.Swap(true) }
func (t *table) unlock()       { t.locked.Store(false) }

func (t *table) absent(chunk uint64) bool { return !t.resident.has(chunk) }
func (t *table) clean(chunk uint64) bool  { return t.resident.has(chunk) && !t.dirty.has(chunk) }

// mapSealed maps a file that nobody can shrink, which would fault this process.
func mapSealed(file *os.File, size int64) ([]byte, error) {
	seals, err := unix.FcntlInt(file.Fd(), unix.F_GET_SEALS, 0)
	if err != nil || seals&unix.F_SEAL_SHRINK == 0 {
		return nil, fmt.Errorf("%s is not sealed against shrinking", file.Name())
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < size {
		return nil, fmt.Errorf("%s holds %d bytes, not %d", file.Name(), info.Size(), size)
	}
	return shm.Map(file, int(size))
}
