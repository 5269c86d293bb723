package check

import (
	"cmp"
	"slices"

	"github.com/pihost/pihost/plugins"
)

// The graph answers one question: does one command happen before another? Past
// any of these limits it answers yes, so a limit can hide a race but never
// invent one.
const (
	// rememberedCommands bounds the commands that have run, that the guest has not
	// waited for, and whose edges are kept.
	rememberedCommands = 1 << 16
	// rememberedQueues bounds the other queues that one command knows about.
	rememberedQueues = 64
	// Searches may visit searchAllowance commands for each one submitted, and
	// save up to searchReserve.
	searchAllowance = 64
	searchReserve   = 1 << 22
)

// queue is a PI queue as the graph sees it.
type queue struct {
	plugins.Queue
	// gate is what the next command waits for: the last command of an in-order
	// queue, or the last barrier of an out-of-order one.
	gate *command
	// unjoined holds, for an out-of-order queue, the last join and all since.
	unjoined  []*command
	compactAt int

	unseen        int     // commands in graph.unseen
	cohort        *cohort // of the command forgotten last
	lastForgotten plugins.CommandID
	pending       int // commands that have not run
}

// settled reports whether the guest has seen all of the queue's commands end.
func (q *queue) settled() bool { return q.unseen == 0 && (q.cohort == nil || q.cohort.seenAt != 0) }

// reach says which of one queue's commands come before some command: all up to
// through, and none after latest. On an in-order queue the two are equal.
type reach struct {
	queue           *queue
	through, latest plugins.CommandID
}

// cohort stands in for forgotten commands. They count as seen at the guest's next wait.
type cohort struct{ seenAt plugins.CommandID }

// vertex is a command's place in the graph.
type vertex struct {
	// after holds the commands that it directly waits for, oldest first, until it is pruned.
	after  []*command
	pruned bool
	// own and others are a vector clock over queues that includes the command
	// itself. others is shared between commands and never changed, so it may
	// hold an older entry for this command's queue.
	own    reach
	others []reach
	// floor is the ID up to which the graph has lost track, and assumes order.
	floor plugins.CommandID
	// seenAt is zero until the guest knows that the command has ended. Commands
	// with that ID or a higher one then come after it.
	seenAt  plugins.CommandID
	cohort  *cohort // set once it is forgotten
	visited uint64  // the last search that came here
}

// seen returns seenAt, also for a forgotten command.
func (v *vertex) seen() plugins.CommandID {
	if v.seenAt == 0 && v.cohort != nil {
		return v.cohort.seenAt
	}
	return v.seenAt
}

func (v *vertex) remembered() bool { return v.seenAt == 0 && v.cohort == nil }

func (v *vertex) reachInto(q *queue) reach {
	if v.own.queue == q {
		return v.own
	}
	for _, r := range v.others {
		if r.queue == q {
			return r
		}
	}
	return reach{}
}

// graph is the order that PI promises: wait lists, queue order, barriers, and
// the guest's own waits.
type graph struct {
	unseen        map[plugins.CommandID]*command
	ran           []*command // in the order they ran; the candidates to forget
	cohort        *cohort
	lastID        plugins.CommandID
	lastForgotten plugins.CommandID
	remember      int

	searches     uint64
	searchCredit int
	stack        []*command
	untried      [][]*command
}

func newGraph() graph {
	return graph{unseen: map[plugins.CommandID]*command{}, remember: rememberedCommands, searchCredit: searchReserve}
}

// add puts a newly submitted command in the graph.
func (g *graph) add(c *command, wait []plugins.CommandID, joins bool) {
	q := c.queue
	c.own = reach{queue: q}
	joins = joins || q.InOrder()
	c.waitFor(q.gate)
	if joins && !q.InOrder() {
		for _, earlier := range q.unjoined {
			c.waitFor(earlier)
		}
		if !q.settled() {
			c.floor = max(c.floor, q.lastForgotten)
		}
		q.unjoined = nil
	}
	for _, id := range wait {
		if earlier := g.unseen[id]; earlier != nil {
			c.waitFor(earlier)
		} else if id <= g.lastForgotten {
			c.floor = max(c.floor, id)
		}
	}
	slices.SortFunc(c.after, byID)
	c.own.latest = c.id
	if joins {
		c.own.through = c.id
	}
	if q.InOrder() || c.op == plugins.OpBarrier {
		q.gate = c
	}
	if !q.InOrder() {
		q.keepUnjoined(c)
	}
	q.unseen++
	g.unseen[c.id] = c
	g.lastID = c.id
	g.searchCredit = min(max(g.searchCredit, 0)+searchAllowance, searchReserve)
}

func (q *queue) keepUnjoined(c *command) {
	if len(q.unjoined) >= q.compactAt {
		q.unjoined = slices.DeleteFunc(q.unjoined, func(c *command) bool { return !c.remembered() })
		q.compactAt = 2*len(q.unjoined) + 16
	}
	q.unjoined = append(q.unjoined, c)
}

// waitFor adds an edge, and all that the earlier command knows.
func (c *command) waitFor(earlier *command) {
	if earlier == nil || earlier.seen() != 0 || len(c.after) > 0 && c.after[0] == earlier {
		return
	}
	c.after = append(c.after, earlier)
	c.floor = max(c.floor, earlier.floor)
	if c.others == nil {
		c.others = earlier.others
		if known := earlier.reachInto(c.queue); known.queue != nil {
			c.learn(known)
		}
	} else {
		for _, r := range earlier.others {
			c.learn(r)
		}
	}
	c.learn(earlier.own)
}

func (v *vertex) learn(news reach) {
	known := v.reachInto(news.queue)
	merged := reach{news.queue, max(known.through, news.through), max(known.latest, news.latest)}
	if news.queue == v.own.queue {
		v.own = merged
		return
	}
	if merged == known || news.queue.settled() || merged.latest <= v.floor {
		return
	}
	others := append(make([]reach, 0, len(v.others)+1), merged)
	oldest := 0
	for _, r := range v.others {
		if r.queue != news.queue && !r.queue.settled() {
			if r.latest < others[oldest].latest {
				oldest = len(others)
			}
			others = append(others, r)
		}
	}
	if len(others) > rememberedQueues {
		v.floor = max(v.floor, others[oldest].latest)
		others = slices.Delete(others, oldest, oldest+1)
	}
	v.others = others
}

// ended notes that a command has run, and prunes the oldest such if there are
// too many. With none left to run, no search will reach one that the guest has seen.
func (g *graph) ended(c *command, idle bool) {
	g.ran = append(g.ran, c)
	for len(g.ran) > g.remember || idle && g.ran[0].seenAt != 0 {
		oldest := g.ran[0]
		g.ran[0], g.ran = nil, g.ran[1:]
		oldest.after, oldest.pruned = nil, true
		if oldest.seenAt == 0 {
			g.forget(oldest)
		}
	}
}

func (g *graph) forget(c *command) {
	if g.cohort == nil {
		g.cohort = &cohort{}
	}
	c.cohort, c.queue.cohort = g.cohort, g.cohort
	c.queue.lastForgotten = max(c.queue.lastForgotten, c.id)
	g.lastForgotten = max(g.lastForgotten, c.id)
	g.drop(c)
}

func (g *graph) drop(c *command) {
	delete(g.unseen, c.id)
	c.queue.unseen--
}

// see records that the guest knows these commands to have ended, and so all before them.
func (g *graph) see(commands []*command) {
	if g.cohort != nil {
		g.cohort.seenAt, g.cohort = g.lastID+1, nil
	}
	g.walk(commands, func(c *command) []*command {
		if !c.remembered() {
			return nil
		}
		c.seenAt = g.lastID + 1
		g.drop(c)
		return c.after
	})
}

// walk visits commands, and then those that each visit returns.
func (g *graph) walk(from []*command, visit func(*command) []*command) {
	stack := append(g.stack, from...)
	for len(stack) > 0 {
		last := len(stack) - 1
		c := stack[last]
		stack[last] = nil
		stack = append(stack[:last], visit(c)...)
	}
	g.stack = stack
}

// ordered reports whether first must end before second starts.
func (g *graph) ordered(first, second *command) bool {
	if first.id >= second.id {
		return false
	}
	if seen := first.seen(); seen != 0 && seen <= second.id {
		return true
	}
	// The search tries the commands nearest to first before it so much as lists
	// the others, so a wide wait list costs little for each command that it covers.
	g.searches++
	g.untried = g.untried[:0]
	for c := second; c != nil; c = g.nextUntried() {
		c.visited = g.searches
		known := c.reachInto(first.queue)
		switch {
		case c == first, first.id <= c.floor, first.id <= known.through:
			return true
		case known.latest < first.id:
			// first is not behind this one.
		case c.pruned, g.searchCredit <= 0:
			return true
		default:
			from, _ := slices.BinarySearchFunc(c.after, first, byID)
			g.untried = append(g.untried, c.after[from:])
		}
	}
	return false
}

// nextUntried returns the next command for a search to visit, or nil.
func (g *graph) nextUntried() *command {
	for last := len(g.untried) - 1; last >= 0; last = len(g.untried) - 1 {
		rest := g.untried[last]
		if len(rest) == 0 {
			g.untried = g.untried[:last]
			continue
		}
		g.untried[last] = rest[1:]
		if g.searchCredit--; rest[0].visited != g.searches {
			return rest[0]
		}
	}
	return nil
}

func byID(a, b *command) int { return cmp.Compare(a.id, b.id) }
