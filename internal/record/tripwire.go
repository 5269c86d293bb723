package record

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// tripwire shows, with no system call, whether a thread has had a page fault in
// user mode: the kernel adds a record to a ring for each. Nothing reads the records.
type tripwire struct {
	head atomic.Pointer[uint64]
	last uint64
}

// lay can take 10 ms, so it is meant to run beside the thread's work.
// Until it is done, and where the system refuses, the wire is always tripped.
func (t *tripwire) lay(thread int) {
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Size: unix.PERF_ATTR_SIZE_VER0, Config: unix.PERF_COUNT_SW_PAGE_FAULTS,
		Sample: 1, Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
	fd, err := unix.PerfEventOpen(&attr, thread, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return
	}
	defer unix.Close(fd) // the mapping keeps the event
	// A ring that is mapped read-only is overwritten, and never fills.
	ring, err := unix.Mmap(fd, 0, 2*os.Getpagesize(), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return
	}
	t.head.Store(&(*unix.PerfEventMmapPage)(unsafe.Pointer(&ring[0])).Data_head)
}

// tripped reports whether there may have been a fault since it was last called.
func (t *tripwire) tripped() bool {
	head := t.head.Load()
	if head == nil {
		return true
	}
	before := t.last
	t.last = atomic.LoadUint64(head)
	return t.last != before || t.last == 0 // one that has never moved has not shown that it works
}
