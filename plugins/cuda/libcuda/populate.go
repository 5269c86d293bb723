package libcuda

import (
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/pihost/pihost/internal/spread"
)

// headStart is how much is mapped before the driver begins. That leaves time to
// make the threads for the rest, which cannot be done while it pins.
const headStart = 32 << 20

// populate maps pages that only another process has touched so far, ahead of
// the driver, which would fault them in on one core. Call wait after the driver.
func populate(pages []byte) (wait func()) {
	head := min(len(pages), headStart)
	touch(pages[:head])
	var rest sync.WaitGroup
	if head < len(pages) {
		rest.Go(func() { touch(pages[head:]) })
	}
	return rest.Wait
}

// touch reads each page. MADV_POPULATE_READ would make the cores fight over the
// lock of the whole address space, where a fault takes only its mapping's.
func touch(pages []byte) {
	pageSize := os.Getpagesize()
	spread.Over(len(pages), func(from, to int) {
		for at := from; at < to; at += pageSize {
			atomic.LoadUint32((*uint32)(unsafe.Pointer(&pages[at])))
		}
	})
}
