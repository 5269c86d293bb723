package record

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// faultRing shows, with no system call, where a thread has had page faults in user mode.
type faultRing struct {
	mapping atomic.Pointer[ringMapping]
	// read is how far the ring has been read. It is zero until the ring has shown that it works.
	read uint64
}

type ringMapping struct {
	// head counts the bytes that the kernel has added to samples.
	head    *uint64
	samples []faultSample
}

// faultSample is a struct perf_event_header and the one field that is asked for.
type faultSample struct {
	kind    uint32
	_, size uint16
	address uint64
}

const sampleSize = uint64(unsafe.Sizeof(faultSample{}))

// start must come before the runner is confined, which refuses perf_event_open from
// then on. That call can take 10 ms, so start returns as it begins. Until it is
// done, and where the system refuses, the ring knows nothing.
func (f *faultRing) start(thread int) {
	begun := make(chan struct{})
	go func() {
		close(begun)
		f.open(thread)
	}()
	<-begun
}

func (f *faultRing) open(thread int) {
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Size: unix.PERF_ATTR_SIZE_VER0, Config: unix.PERF_COUNT_SW_PAGE_FAULTS,
		Sample: 1, Sample_type: unix.PERF_SAMPLE_ADDR, Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
	fd, err := unix.PerfEventOpen(&attr, thread, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return
	}
	defer unix.Close(fd) // the mapping keeps the event
	page, size := pageUp(1), pageUp(64<<10)
	// A ring that is mapped read-only is overwritten, and never fills.
	ring, err := unix.Mmap(fd, 0, int(page+size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return
	}
	f.mapping.Store(&ringMapping{
		head:    &(*unix.PerfEventMmapPage)(unsafe.Pointer(&ring[0])).Data_head,
		samples: unsafe.Slice((*faultSample)(unsafe.Pointer(&ring[page])), size/sampleSize),
	})
}

func (f *faultRing) works() bool { return f.read != 0 }

// take appends the addresses of the faults since it was last called, and reports whether those are all.
func (f *faultRing) take(addresses []uint64) (_ []uint64, all bool) {
	m := f.mapping.Load()
	if m == nil {
		return addresses, false
	}
	from, room := f.read, uint64(len(m.samples))
	// Half the room is left for the faults that reading may cause.
	if f.read = atomic.LoadUint64(m.head); from == 0 || from%sampleSize != 0 || f.read-from > room*sampleSize/2 {
		return addresses, false
	}
	for at := from; at < f.read; at += sampleSize {
		sample := m.samples[at/sampleSize%room]
		if sample.kind != unix.PERF_RECORD_SAMPLE || uint64(sample.size) != sampleSize {
			return addresses, false
		}
		addresses = append(addresses, sample.address)
	}
	return addresses, true
}
