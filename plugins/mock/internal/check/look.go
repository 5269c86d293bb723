package check

import (
	"slices"
	"time"

	"github.com/pihost/pihost/plugins"
)

// Commands run when the guest looks at them. A guest can also wait for one
// without looking, by reading memory or through a callback, so none is held back for ever.
const (
	// maxPending is how many commands may be held back. Past it, the older half runs.
	maxPending = 1 << 16
	// A command runs unasked once one or two rounds of looks at others have passed it by.
	looksPerRound = 4096
	// All run unasked when the guest makes no call for a while, which shrinks if it keeps doing so.
	longestSilence, shortestSilence = 500 * time.Millisecond, time.Millisecond
	// spinLimit is how long a kernel may spin, with the guest waiting for it and
	// nothing else left to run, before the wait is called endless.
	spinLimit = 2 * time.Second
	// spinSlice is how long parked kernels run in one Poll.
	spinSlice = time.Millisecond
)

// pace follows the guest's calls.
type pace struct {
	targets []*command
	roomAt  int // the pendingCount past which makeRoom acts

	looks uint64
	// overdue is the last command that was submitted before this round of looks.
	overdue plugins.CommandID

	// quietSince is when Poll first found nothing new to have happened, or zero.
	quietSince time.Time
	silence    time.Duration
	// unasked says that the commands which run now do so without the guest's asking.
	unasked bool
	// stuck is what the guest is blocked on, if a parked kernel holds that up.
	stuck []*command
}

// guestRan notes that the guest has had control, and may have written memory.
func (k *Checker) guestRan() {
	k.twin.turn++
	k.twin.last = k.graph.lastID
}

// guestCalled is guestRan for a guest that is in a call.
func (k *Checker) guestCalled() {
	k.guestRan()
	k.quietSince, k.unasked, k.stuck = time.Time{}, false, nil
}

func (k *Checker) makeRoom() {
	if k.pendingCount > k.roomAt {
		k.guestRan()
		k.pending = slices.DeleteFunc(k.pending, hasRun)
		k.run(k.pending[:len(k.pending)/2])
		k.roomAt = max(maxPending, 2*k.pendingCount) // a parked kernel may hold them all up
	}
}

// runOverdue runs the commands that a whole round of looks has passed by.
func (k *Checker) runOverdue() {
	if k.looks++; k.looks%looksPerRound != 0 {
		return
	}
	end := slices.IndexFunc(k.pending, func(c *command) bool { return c.id > k.overdue })
	if end < 0 {
		end = len(k.pending)
	}
	if k.overdue = k.graph.lastID; firstPending(k.pending[:end]) != nil {
		k.unasked = true
		k.run(k.pending[:end])
		k.unasked = false
	}
}

// Step implements [plugins.Stepper].
func (k *Checker) Step(look plugins.Look) {
	k.guestCalled()
	k.runOverdue()
	targets := k.targets[:0]
	for _, id := range look.Commands {
		if c := k.graph.unseen[id]; c != nil {
			targets = append(targets, c)
		}
	}
	named := len(targets)
	if q := k.queues[look.Queue]; q != nil {
		q.unjoined = slices.DeleteFunc(q.unjoined, func(c *command) bool { return !c.remembered() })
		if targets = append(targets, q.unjoined...); q.InOrder() && q.gate != nil {
			targets = append(targets, q.gate)
		}
	}

	if first := firstPending(targets); first != nil {
		k.silence = longestSilence
		if look.Kind == plugins.LookPoll && first.task.patience > 0 {
			first.task.patience--
		} else {
			k.awaited = look.Kind == plugins.LookWait && len(k.early) == 0 && len(k.parked) == 0
			k.run(targets)
		}
	}

	learnt := targets
	if firstPending(targets) != nil {
		// The host waits with Poll, so that it can run the guest's callbacks meanwhile.
		if look.Kind != plugins.LookPoll {
			k.stuck = slices.Clone(targets)
		}
		learnt = slices.DeleteFunc(targets[:named], func(c *command) bool { return !hasRun(c) })
	}
	if look.Kind != plugins.LookRoom {
		k.graph.see(learnt)
	}
	clear(targets)
	k.targets = targets
}

// Poll implements [plugins.Backend]. It goes on with what a look could not finish, or did not ask for.
func (k *Checker) Poll() {
	if k.halted != nil || k.stuck == nil && k.showing == 0 {
		return
	}
	now := time.Now()
	if k.quietSince.IsZero() {
		k.quietSince = now
	}
	if k.stuck == nil && !k.unasked {
		if now.Sub(k.quietSince) < k.silence {
			return
		}
		k.unasked, k.silence = true, max(k.silence/4, shortestSilence)
		k.want(k.pending)
	}
	k.guestRan()
	before := k.pendingCount
	for k.advance(); len(k.parked) > 0 && k.pendingCount == before && k.halted == nil && time.Since(now) < spinSlice; {
		k.advance()
	}
	switch target := firstPending(k.stuck); {
	case target == nil:
		k.stuck = nil
	case k.pendingCount != before:
		k.quietSince = time.Time{}
	case k.halted == nil && now.Sub(k.quietSince) > spinLimit:
		k.reportEndlessWait(target)
	}
}
