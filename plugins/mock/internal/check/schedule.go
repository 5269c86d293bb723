package check

import (
	"container/heap"
	"math/rand/v2"
	"slices"

	"github.com/pihost/pihost/plugins"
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
	// awaited says that the guest will have seen whatever runs now before it enqueues more.
	awaited bool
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
	s := schedule{random: rand.New(rand.NewPCG(seed, 0x70_69))}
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

func firstPending(commands []*command) *command {
	for _, c := range commands {
		if !hasRun(c) {
			return c
		}
	}
	return nil
}

// run runs commands as far as they can go.
func (k *Checker) run(commands []*command) {
	k.want(commands)
	k.advance()
	if k.awaited = false; firstPending(commands) != nil && k.halted == nil {
		k.want(k.pending) // one of them may be what a parked kernel waits for
		k.advance()
	}
}
