package mirror

import (
	"fmt"
	"iter"
	"math/bits"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/plugins"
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
// can see it. The runner makes them absent. Both hold the lock to do so.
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
	// be current. It changes only while no chunk is dirty, and dirty chunks have
	// twins when it is set.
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

// span is the chunks from first up to, but not including, end.
type span struct{ first, end uint64 }

// chunksOf returns the chunks that some bytes of guest memory lie in.
func chunksOf(start, size uint64) span {
	return span{start / chunkSize, (start + size + chunkSize - 1) / chunkSize}
}

func chunksOfAll(t plugins.Transfer) span { return chunksOf(uint64(t.View), t.Size) }

func (s span) start() uint64 { return s.first * chunkSize }
func (s span) size() uint64  { return (s.end - s.first) * chunkSize }

// of returns the span's bytes in guest memory, or in its twin.
func (s span) of(memory []byte) []byte { return memory[s.start():][:s.size()] }

// part returns what lies of an allocation in a range of guest memory that starts inside it.
func part(whole plugins.Transfer, start, size uint64) plugins.Transfer {
	offset := start - uint64(whole.View)
	return plugins.Transfer{
		Allocation: whole.Allocation,
		Address:    whole.Address + abi.USMPtr(offset),
		View:       abi.GuestPtr(start),
		Size:       min(size, whole.Size-offset),
	}
}

// bitmap is a set of chunks.
type bitmap [chunkCount / 64]atomic.Uint64

func (b *bitmap) has(chunk uint64) bool { return b[chunk/64].Load()>>(chunk%64)&1 != 0 }

func (b *bitmap) add(s span) {
	for chunk := s.first; chunk < s.end; chunk++ {
		b[chunk/64].Or(1 << (chunk % 64))
	}
}

func (b *bitmap) remove(s span) {
	for run := range b.runs(s, true) {
		for chunk := run.first; chunk < run.end; chunk++ {
			b[chunk/64].And(^(1 << (chunk % 64)))
		}
	}
}

// next returns the first chunk of s that is in the set, or that is out of it; s.end if none is.
func (b *bitmap) next(s span, in bool) uint64 {
	for chunk := s.first; chunk < s.end; chunk = chunk/64*64 + 64 {
		word := b[chunk/64].Load()
		if !in {
			word = ^word
		}
		if word >>= chunk % 64; word != 0 {
			return min(chunk+uint64(bits.TrailingZeros64(word)), s.end)
		}
	}
	return s.end
}

// runs yields the longest runs within s that are in the set, or out of it.
func (b *bitmap) runs(s span, in bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for first := b.next(s, in); first < s.end; {
			end := b.next(span{first + 1, s.end}, !in)
			if !yield(span{first, end}) {
				return
			}
			first = b.next(span{end, s.end}, in)
		}
	}
}
