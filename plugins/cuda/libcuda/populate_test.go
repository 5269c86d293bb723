package libcuda

import (
	"bytes"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestPopulateReachesEveryPage(t *testing.T) {
	page := os.Getpagesize()
	for _, size := range []int{page, headStart, headStart + 3*page} {
		pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
		if err != nil {
			t.Fatal(err)
		}
		populate(pages)()
		resident := make([]byte, size/page)
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&pages[0])), uintptr(size), uintptr(unsafe.Pointer(&resident[0])))
		if missing := bytes.IndexByte(resident, 0); errno != 0 || missing >= 0 {
			t.Errorf("of %d pages, number %d is missing (errno %d)", len(resident), missing, errno)
		}
		if err := unix.Munmap(pages); err != nil {
			t.Fatal(err)
		}
	}
}
