package mirror

// Unmapping a chunk costs nothing more if the guest leaves it alone, but a
// fault and the mapping of each page if it comes back. So a chunk that it has
// come back for in turn after turn gets a lease: it stays mapped, and is loaded
// straight after each completion. A turn ends when the views are refreshed.
//
// Write protection too costs a fault for each page. So a chunk that the guest
// also writes in each turn is left open: it stays dirty, is stored whether or not it
// has changed, and is compared with its twin while commands are pending.
//
// All of this decides only how bytes move, never which the guest sees.

const (
	// longestLease bounds the loads that are wasted once the guest loses interest,
	// to about the cost of mapping the pages again.
	longestLease = 16
	// mostCommands is how many a turn may have before their comparisons cost more than protection.
	mostCommands = 3
)

// lease says how long a chunk may stay mapped. Reads do not show, so only its
// end can tell whether the guest still wants the chunk. A write renews it.
type lease struct {
	// last is the last turn that it covers, and length how many follow a use.
	last, length uint64
}

// leases has one for each chunk.
type leases struct {
	// turn starts above 1, so that the zero lease has long run out.
	turn uint64
	// commands counts those of this turn, and commandsBefore those of the last.
	commands, commandsBefore int
	chunks                   []lease
	open                     bitmap
}

func newLeases() *leases { return &leases{turn: 2, chunks: make([]lease, chunkCount)} }

func (l *leases) endTurn() { l.turn, l.commands, l.commandsBefore = l.turn+1, 0, l.commands }

// noteUse takes in that a chunk is resident, and whether the guest is known to have written to it.
func (l *leases) noteUse(chunk uint64, written bool) {
	c := &l.chunks[chunk]
	switch {
	case l.turn == c.last+1:
		c.length = min(max(2*c.length, 1), longestLease)
	case l.turn > c.last:
		c.length = 0
	case !written:
		return
	}
	c.last = l.turn + c.length
}

// stays reports whether a chunk may still be mapped in the next turn.
func (l *leases) stays(chunk uint64) bool { return l.chunks[chunk].last > l.turn }

func (l *leases) fewCommands() bool { return max(l.commands, l.commandsBefore) <= mostCommands }

func (l *leases) end(s span) {
	clear(l.chunks[s.first:s.end])
	l.open.remove(s)
}
