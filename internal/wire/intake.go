package wire

import (
	"time"

	"github.com/pihost/pihost/internal/ring"
)

const (
	// streamingFrom is how many commands with no pause and no wait make a stream.
	streamingFrom  = 8
	streamInterval = 4 * time.Microsecond
)

// intake decides when the backend reads the ring. Each look takes from the
// runner the cache lines that it is writing, which stalls it. So a stream of
// commands is read at intervals, and anything else at once.
type intake struct {
	// streak counts the commands since the runner last paused or waited.
	streak int
	looked time.Time
	// awaited is how far the runner had waited at the last look.
	awaited uint64
}

func (in *intake) due(end *ring.End) bool {
	if awaited := end.Awaited(); awaited != in.awaited {
		in.streak, in.awaited = 0, awaited
	}
	if in.streak < streamingFrom {
		return end.Readable()
	}
	if time.Since(in.looked) < streamInterval {
		return false
	}
	if in.looked = time.Now(); !end.Readable() {
		in.streak = 0
	}
	return in.streak > 0
}
