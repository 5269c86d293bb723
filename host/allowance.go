package host

import (
	"io"
	"math"
	"sync/atomic"
)

// allowance is how many bytes may still be written.
type allowance struct {
	left     atomic.Int64
	exceeded func()
}

func (a *allowance) set(limit Bytes, exceeded func()) {
	a.left.Store(int64(min(limit, math.MaxInt64)))
	a.exceeded = exceeded
}

// take returns how many of n bytes fit.
func (a *allowance) take(n int) int {
	left := a.left.Add(-int64(n))
	if left >= 0 {
		return n
	}
	a.exceeded()
	return int(max(0, int64(n)+left))
}

func (a *allowance) overdrawn() bool { return a.left.Load() < 0 }

// limitedWriter drops what is past its allowance.
type limitedWriter struct {
	writer    io.Writer
	allowance *allowance
}

func (w limitedWriter) Write(p []byte) (int, error) {
	_, err := w.writer.Write(p[:w.allowance.take(len(p))])
	return len(p), err
}
