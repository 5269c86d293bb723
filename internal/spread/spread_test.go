package spread

import (
	"bytes"
	"runtime"
	"testing"
)

func TestEachByteIsVisitedOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 16} {
		runtime.GOMAXPROCS(cores)
		for _, size := range []int{0, 1, Piece, Piece + 1, 11*Piece - 1} {
			visits := make([]byte, size)
			Over(size, func(from, to int) {
				for i := from; i < to; i++ {
					visits[i]++
				}
			})
			if once := bytes.Count(visits, []byte{1}); once != size {
				t.Errorf("with %d cores, %d of %d bytes were visited once", cores, once, size)
			}
		}
	}
}
