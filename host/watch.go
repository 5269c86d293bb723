package host

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/verdict"
)

// The watch sleeps for as long as memory could not reach its limit, within these bounds.
const (
	shortestWatch, longestWatch = 50 * time.Millisecond, time.Second
	// fastestGrowth is in bytes a millisecond.
	fastestGrowth = 8 << 20
)

// pastLimit counts as a trap: the guest has gone further than it may.
func pastLimit(what string, limit Bytes, flag string) *verdict.End {
	return &verdict.End{Verdict: Trapped, Message: limits.Past(what, limit, flag)}
}

func (r *run) pastOutputLimit() *verdict.End {
	return pastLimit("the guest's output", cmp.Or(r.config.Limits.Output, limits.DefaultOutput), limits.OutputFlag)
}

// watch enforces the limits that no process of the run can be trusted to keep.
func (r *run) watch(ctx context.Context) {
	ticker := time.NewTicker(shortestWatch)
	defer ticker.Stop()
	vitals := make([]vitalSigns, len(r.machine.backends))
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		memory := r.runner.privateMemory()
		if isClosed(r.machine.ready) && r.machine.failure == nil {
			for i, b := range r.machine.backends {
				memory += b.process.privateMemory()
				if r.hangs(i, &vitals[i]) {
					r.end(&backendDeath{b, fmt.Sprintf("hung: it owes an answer, and has done nothing for %v (--%s)", r.config.Limits.Silence, limits.SilenceFlag)})
				}
			}
		}
		limit := r.config.Limits.HostMemory
		if memory > limit {
			r.end(pastLimit(fmt.Sprintf("the memory of the run's processes, at %v,", memory), limit, limits.HostMemoryFlag))
			return
		}
		ticker.Reset(min(max(time.Duration((limit-memory)/fastestGrowth)*time.Millisecond, shortestWatch), longestWatch))
	}
}

// vitalSigns are a backend's, as of the last time that it was seen to be well.
type vitalSigns struct {
	at    time.Time
	pulse uint32
	cpu   time.Duration
	owed  uint64
}

// hangs reports whether a backend has owed the same answer for the longest
// silence, with no pulse and next to no work. A long compile is work.
func (r *run) hangs(index int, last *vitalSigns) bool {
	silence := r.config.Limits.Silence
	if time.Since(last.at) < silence {
		return false
	}
	journal := r.machine.journal(index)
	now := vitalSigns{at: time.Now(), pulse: journal.Pulse, cpu: r.machine.backends[index].process.cpuTime()}
	if owed := journal.Outstanding(); len(owed) > 0 {
		now.owed = owed[0].Number
	}
	hung := now.owed != 0 && now.owed == last.owed && now.pulse == last.pulse && now.cpu-last.cpu <= silence/50
	*last = now
	return hung
}
