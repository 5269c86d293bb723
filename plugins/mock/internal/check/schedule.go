package check

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pihost/pihost/plugins"
)

const (
	// maxPending is how many commands may be held back. Past it, the older half runs.
	maxPending = 1 << 16

	// A guest that makes no call for a while may be spinning on memory, so the
	// commands then run unasked. The while shrinks for a guest that keeps doing so.
	longestSilence, shortestSilence = 500 * time.Millisecond, time.Millisecond
)

// schedule decides when commands run. Seed 0 runs only what the guest waits
// for, newest first. Other seeds lean the same way, each to its own degree.
type schedule struct {
	random *rand.Rand
	// Of each four commands, shuffled take a random place in the order, and
	// hurried run at the next look even if that does not need them.
	shuffled, hurried int
	// maxPatience bounds the polls that find a command not yet complete.
	maxPatience int

	pending      []*command // by ID; may hold some that have run
	pendingCount int
	showing      int // pending commands that show
	early        []*command
	ready        readyHeap
	parked       []*command // kernels that wait for memory to change
	targets      []*command
	// awaited says that the guest will have seen whatever runs now before it enqueues more.
	awaited bool
	roomAt  int // the pendingCount past which makeRoom acts

	// calls counts the guest's; it stood at quietCalls at quietSince.
	calls, quietCalls uint64
	quietSince        time.Time
	silence           time.Duration
	unasked           bool // commands have run unasked since the guest's last call
}

// turn is a command's state in the schedule.
type turn struct {
	priority uint64
	patience int
	// A wanted command runs once no blockers are left, and then frees its followers.
	wanted, begun bool
	blockers      int
	followers     []*command
	core          *core
}

func newSchedule(seed uint64) schedule {
	s := schedule{random: rand.New(rand.NewPCG(seed, 0x70_69)), silence: longestSilence, roomAt: maxPending}
	if seed != 0 {
		s.shuffled, s.hurried, s.maxPatience = 1+s.random.IntN(4), max(0, s.random.IntN(4)-2), 4
	}
	return s
}

type readyHeap []*command

func (h readyHeap) Len() int           { return len(h) }
func (h readyHeap) Less(i, j int) bool { return h[i].task.priority > h[j].task.priority }
func (h readyHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *readyHeap) Push(c any)        { *h = append(*h, c.(*command)) }
func (h *readyHeap) Pop() any {
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return c
}

func hasRun(c *command) bool { return c.task == nil }

// admit holds a new command back.
func (s *schedule) admit(c *command) {
	const middle = 1 << 63
	c.task.priority, c.task.patience = middle+uint64(c.id), 1
	if s.maxPatience > 0 {
		c.task.patience = s.random.IntN(s.maxPatience)
		if s.random.IntN(4) < s.shuffled {
			c.task.priority = s.random.Uint64()
		}
		if s.random.IntN(4) < s.hurried {
			s.early = append(s.early, c)
		}
	}
	if len(s.pending) > 2*s.pendingCount+64 {
		s.pending = slices.DeleteFunc(s.pending, hasRun)
	}
	s.pending = append(s.pending, c)
	s.pendingCount++
	c.queue.pending++
}

// retire takes a command that has run out of the schedule.
func (s *schedule) retire(c *command) {
	for _, follower := range c.task.followers {
		if follower.task.blockers--; follower.task.blockers == 0 {
			heap.Push(&s.ready, follower)
		}
	}
	if c.task.shows {
		s.showing--
	}
	s.pendingCount--
	c.queue.pending--
	c.task = nil
}

// oldestPending is the lowest ID of a command that has not run yet, submitted or not.
func (k *Checker) oldestPending() plugins.CommandID {
	if i := slices.IndexFunc(k.pending, func(c *command) bool { return !hasRun(c) }); i >= 0 {
		return k.pending[i].id
	}
	return k.graph.lastID + 1
}

// alone reports whether the guest, and every command that has yet to run, waits for this one.
func (s *schedule) alone(c *command) bool {
	return s.awaited && (s.pendingCount == 1 || c.queue.InOrder() && c.queue.pending == s.pendingCount)
}

// want lets commands run, and all that they wait for.
func (k *Checker) want(commands []*command) {
	k.graph.walk(commands, func(c *command) []*command {
		if hasRun(c) || c.task.wanted {
			return nil
		}
		c.task.wanted = true
		for _, earlier := range c.after {
			if !hasRun(earlier) {
				earlier.task.followers = append(earlier.task.followers, c)
				c.task.blockers++
			}
		}
		if c.task.blockers == 0 {
			heap.Push(&k.ready, c)
		}
		return c.after
	})
}

// advance gives each parked kernel a turn, and runs every wanted command that can.
func (k *Checker) advance() {
	k.want(k.early)
	k.early = nil
	parked := k.parked
	k.parked = nil
	for _, c := range parked {
		k.continueKernel(c)
	}
	for k.ready.Len() > 0 && k.halted == nil {
		k.execute(heap.Pop(&k.ready).(*command))
	}
	k.reportSuspect()
}

// guestRan notes that the guest has had control, and may have written memory.
func (k *Checker) guestRan() {
	k.twin.turn++
	k.twin.last = k.graph.lastID
	k.calls++
	k.unasked = false
}

func (k *Checker) makeRoom() {
	if k.pendingCount > k.roomAt {
		k.guestRan()
		k.pending = slices.DeleteFunc(k.pending, hasRun)
		k.want(k.pending[:len(k.pending)/2])
		k.advance()
		k.roomAt = max(maxPending, 2*k.pendingCount) // a parked kernel may hold them all up
	}
}

// Step implements [plugins.Stepper].
func (k *Checker) Step(look plugins.Look) {
	k.guestRan()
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
		switch {
		case look.Kind != plugins.LookPoll:
			k.awaited = look.Kind == plugins.LookWait && len(k.early) == 0 && k.ready.Len() == 0 && len(k.parked) == 0
			k.await(targets)
			k.awaited = false
		case first.task.patience > 0:
			first.task.patience--
		default:
			k.want(targets)
			if k.advance(); len(k.parked) > 0 {
				k.want(k.pending) // one of them may be what a kernel waits for
				k.advance()
			}
		}
	}

	if look.Kind != plugins.LookRoom {
		learnt := targets
		if firstPending(targets) != nil {
			learnt = slices.DeleteFunc(targets[:named], func(c *command) bool { return !hasRun(c) })
		}
		k.graph.see(learnt)
	}
	clear(targets)
	k.targets = targets
}

func firstPending(commands []*command) *command {
	for _, c := range commands {
		if !hasRun(c) {
			return c
		}
	}
	return nil
}

// spinLimit is how long kernels may spin, with nothing else left to run, before a wait is called endless.
const spinLimit = time.Second

// await runs commands to their end while the guest is blocked.
func (k *Checker) await(targets []*command) {
	k.want(targets)
	k.advance()
	k.awaited = false
	var stuckSince time.Time
	for stuckAt := -1; k.halted == nil; k.advance() {
		target := firstPending(targets)
		switch {
		case target == nil:
			return
		case stuckAt != k.pendingCount:
			k.want(k.pending) // one of them may be what a kernel waits for
			stuckAt, stuckSince = k.pendingCount, time.Now()
		case time.Since(stuckSince) > spinLimit:
			k.reportEndlessWait(target)
		}
	}
}

// Poll implements [plugins.Backend]. It is the way out for a guest that waits by reading memory.
func (k *Checker) Poll() {
	if k.showing == 0 || k.halted != nil {
		return
	}
	if k.quietCalls != k.calls {
		k.quietCalls, k.quietSince = k.calls, time.Now()
	}
	if !k.unasked {
		if time.Since(k.quietSince) < k.silence {
			return
		}
		k.unasked, k.silence = true, max(k.silence/4, shortestSilence)
		k.want(k.pending)
	}
	k.twin.turn++
	k.twin.last = k.graph.lastID
	k.advance()
}
