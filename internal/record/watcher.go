package record

import (
	"math"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/uffd"
)

// Numbers from linux/fs.h, which x/sys does not carry.
const (
	ioctlPagemapScan = 0xC0606610
	scanProtects     = 1 << 0
	pageIsWritten    = 1 << 1
)

// Watcher finds the pages of guest memory that this process has written. The
// kernel notes each first write by itself, with no handler, from Linux 6.7.
// A device or a backend writes through another mapping, so its writes do not count.
type Watcher struct {
	faultFile, pagemap *os.File
	base               uint64
	// all covers the watched pages, of which there are size bytes.
	all  span
	size uint64
	// likely covers those that were last found written.
	likely span
	// faults is the thread's count when the pages were last known to be clean.
	faults    int64
	ring      faultRing
	addresses []uint64
	regions   [256]pageRegion
	found     []span
}

// pageRegion is struct page_region, and scanRequest struct pm_scan_arg.
type pageRegion struct{ start, end, _ uint64 }

type scanRequest struct {
	size, flags, start, end, walkEnd uint64
	regions                          *pageRegion
	room, maxPages                   uint64
	inverted, all, any, returned     uint64
}

// NewWatcher returns nil where the system refuses. Otherwise it locks the
// calling goroutine, which must be the guest's, to its thread.
func NewWatcher(memory []byte) *Watcher {
	faultFile, err := uffd.Open(uffd.ProtectShmem | uffd.ProtectUnpopulated | uffd.ProtectAsync)
	if err != nil {
		return nil
	}
	pagemap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		faultFile.Close()
		return nil
	}
	w := &Watcher{faultFile: faultFile, pagemap: pagemap, base: uint64(uintptr(unsafe.Pointer(&memory[0])))}
	runtime.LockOSThread()
	w.ring.start(unix.Gettid())
	return w
}

func (w *Watcher) fd() uffd.FD { return uffd.FD(w.faultFile.Fd()) }

// watch reports whether it could start to watch some pages.
func (w *Watcher) watch(pages span) bool {
	if w.fd().Register(w.base+pages.start, pages.size(), uffd.TrapProtected) != nil {
		return false
	}
	w.all, w.size = w.all.hull(pages), w.size+pages.size()
	if w.fd().Protect(w.base+pages.start, pages.size()) != nil {
		w.forget(pages)
		return false
	}
	return true
}

func (w *Watcher) forget(pages span) {
	_ = w.fd().Unregister(w.base+pages.start, pages.size()) // pages that stay watched cost only time
	if w.size -= pages.size(); w.size == 0 {
		w.all = span{}
	}
}

// newFaults counts the thread's page faults since it was last asked. Each newly written page costs one.
func (w *Watcher) newFaults() uint64 {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_THREAD, &usage) != nil {
		return math.MaxUint64
	}
	before := w.faults
	w.faults = usage.Minflt + usage.Majflt
	return uint64(w.faults - before)
}

// worthDiscounting reports whether a needless scan would cost more than asking for the count of faults.
func (w *Watcher) worthDiscounting() bool {
	const cheapToScan = 4 << 20
	return w != nil && w.size > cheapToScan && !w.ring.works()
}

// discountFaults passes over the faults since written. None may be on a watched page, whose later writes would then go unseen.
func (w *Watcher) discountFaults() { w.newFaults() }

// written returns the pages written since it was last called. The result is valid until the next call.
// It must be told if a system call may have written some, which the ring does not show.
func (w *Watcher) written(bySystem bool) []span {
	if w.size == 0 {
		return nil
	}
	w.found = w.found[:0]
	var all bool
	if w.addresses, all = w.ring.take(w.addresses[:0]); all && !bySystem {
		w.scanFaulted()
	} else if faults := w.newFaults(); faults > 0 && w.scan(w.likely) < faults {
		// A scan's time follows the range, so the pages of last time came first. They may account for every fault.
		w.scan(w.all)
	}
	if len(w.found) > 0 {
		w.likely = span{}
	}
	for _, pages := range w.found {
		w.likely = w.likely.hull(pages)
	}
	return w.found
}

// scanFaulted scans the pages at the addresses.
func (w *Watcher) scanFaulted() {
	const cheaperThanACall = 1 << 20
	if len(w.addresses) == 0 {
		return
	}
	slices.Sort(w.addresses)
	var run span
	for _, address := range w.addresses {
		at := address - w.base
		if at < w.all.start || at >= w.all.end {
			continue
		}
		end := pageUp(at + 1)
		if end > run.end+cheaperThanACall {
			w.scan(run)
			run = span{}
		}
		run = run.hull(span{end - pageUp(1), end})
	}
	w.scan(run)
}

// scan adds the written pages of a range to found, makes them clean again, and counts them.
func (w *Watcher) scan(pages span) (count uint64) {
	if pages.empty() {
		return 0
	}
	request := scanRequest{
		size: uint64(unsafe.Sizeof(scanRequest{})), flags: scanProtects, start: w.base + pages.start, end: w.base + pages.end,
		regions: &w.regions[0], room: uint64(len(w.regions)), all: pageIsWritten, returned: pageIsWritten,
	}
	for ; request.start < request.end; request.start = request.walkEnd {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, w.pagemap.Fd(), ioctlPagemapScan, uintptr(unsafe.Pointer(&request)))
		if errno != 0 {
			w.found = append(w.found, pages) // any of them may be
			return 0
		}
		for _, region := range w.regions[:n] {
			w.found = append(w.found, span{region.start - w.base, region.end - w.base})
			count += (region.end - region.start) / pageUp(1)
		}
	}
	return count
}
