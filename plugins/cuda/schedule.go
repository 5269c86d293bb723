package cuda

import (
	"errors"
	"slices"

	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// maxStreams is how many streams an out-of-order queue keeps busy.
	maxStreams = 16
	// A command may be put behind so many short ones that it does not depend on.
	// That costs less than ordering two streams, and lets them share a graph.
	shortSlack, longSlack = 256, 4
	// maxShortBytes is the size of the largest copy or fill that is short.
	maxShortBytes = 256 << 10
	// maxShortWork is the most instructions for each multiprocessor in a launch that
	// is short: some microseconds. So many of those in a row count as a long one.
	maxShortWork, maxShortRun = 1 << 19, 16
	// Threads that run more instructions than this outlast a launch, so that
	// independent work gains by running beside them.
	maxSerialSteps = 256
	// A launch with so many items for each multiprocessor outlasts its own call,
	// so a graph would save nothing and still cost its making.
	fillingItems = 8192
	// gatherAfter is how many small transfers make it worth compiling the gather kernel.
	gatherAfter = 256
)

// Submit implements [plugins.Backend].
func (b *Backend) Submit(commands []*plugins.Command) {
	for _, cmd := range commands {
		q := b.queueOf(cmd)
		if len(q.held) == 0 && b.place(q, cmd) {
			continue
		}
		if q.held = append(q.held, cmd); len(q.held) == 1 {
			b.stalled = append(b.stalled, q)
		}
	}
	b.sendDue()
}

// placeHeld places what it can of the commands that had to wait.
func (b *Backend) placeHeld() {
	b.stalled = slices.DeleteFunc(b.stalled, func(q *queue) bool {
		for len(q.held) > 0 && b.place(q, q.held[0]) {
			q.held = q.held[1:]
		}
		return len(q.held) == 0
	})
}

// place puts a command on a stream, or completes it. It reports false if the
// command must be held until the devices have come further.
func (b *Backend) place(q *queue, cmd *plugins.Command) bool {
	if b.lost != nil {
		b.host.Complete(cmd, b.lost)
		return true
	}
	if !b.findNeeds(q, cmd) {
		return false
	}
	if len(b.needs) == 0 && isEmpty(cmd) && !cmd.Timed {
		b.host.Begin(cmd)
		b.host.Complete(cmd, nil)
		return true
	}
	b.placing = cmd.ID
	defer func() { b.placing = 0 }()
	e := entry{cmd: cmd}
	b.prepare(q.device, &e)
	if e.err != nil && (errors.Is(e.err, errNoRoomToPin) || errors.Is(e.err, errScattered)) {
		if len(b.needs) > 0 {
			return false
		}
		b.host.Complete(cmd, b.runUnpinned(q.device, cmd))
		return true
	}
	s, err := b.chooseStream(q, e.long)
	if err != nil {
		b.host.Complete(cmd, coded(err))
		return true
	}
	// Waiting for a queue is waiting for its last command, whatever follows that on the stream.
	s.exposed = s.exposed || s.lastUser != q
	if !b.awaitNeeds(s, &e) {
		return b.lost != nil && b.place(q, cmd)
	}
	if e.err == nil && (cmd.Timed || e.prints()) {
		e.form = alone
		e.bracket, e.err = b.newBracket(q.device, cmd)
	}
	if s.shortWork += e.work; e.long || s.shortWork > maxShortRun*maxShortWork {
		e.long, e.guard = true, s.exposed
		s.exposed, s.shortWork = false, 0
	}
	if e.long || e.overlaps {
		s.placedSlow = s.placed + 1
	}
	*s.push() = e
	s.exposed = s.exposed || cmd.Watched || cmd.Op == plugins.OpBarrier
	s.lastUser, s.device.recent = q, s
	q.note(cmd, position{s, s.placed})
	if !b.batching {
		b.send(s, s.placed)
		b.mark(s)
	}
	return true
}

func isEmpty(cmd *plugins.Command) bool { return cmd.Op <= plugins.OpBarrier }

// prepare finds out how a command can be sent, and whether it may take long.
func (b *Backend) prepare(d *device, e *entry) {
	cmd := e.cmd
	switch cmd.Op {
	case plugins.OpLaunch:
		e.function, e.err = b.functionFor(cmd)
		if b.batching {
			var steps int
			e.work, steps = e.function.work(cmd)
			e.overlaps = steps > maxSerialSteps
		}
		e.long = e.work > maxShortWork
		if b.chaining && d.helpers != nil && !d.filledBy(cmd) {
			e.form = chained
		}
	case plugins.OpCopy, plugins.OpFill:
		e.dst = driver.Ptr(cmd.Dst.Address)
		if cmd.Op == plugins.OpCopy {
			e.dst, e.src, e.err = b.resolve(d, cmd)
		}
		// A row costs a copy engine about as much as this many bytes.
		const minRowCost = 256
		e.long = max(cmd.Width, minRowCost)*cmd.Height > maxShortBytes
		// With several devices, an end may be out of a kernel's reach.
		if b.chaining && b.usedDevices == 1 && fitsGather(e) {
			if d.helpers != nil {
				e.form = gathered
			} else if d.smallTransfers++; d.smallTransfers == gatherAfter {
				b.startChaining(d)
			}
		}
	case plugins.OpPrefetch, plugins.OpAdvise:
		if e.long = b.managed; !b.managed && b.guards(fix.HintManagedOnly) {
			// No memory is managed, so all that can come of it is a warning.
			e.form, e.err = empty, b.encodeHint(d, cmd)
		}
	default:
		e.form = empty
	}
	if e.err != nil {
		e.form = alone
	}
	e.long = e.long || !b.batching
}

func (d *device) filledBy(launch *plugins.Command) bool {
	items := 1.0 // the product may not fit in 64 bits
	for i := range launch.Grid {
		items *= float64(launch.Grid[i]) * float64(launch.Group[i])
	}
	return items >= fillingItems*float64(d.multiprocessors)
}

// chooseStream prefers a stream that already has what the command needs, with
// nothing after that, or only a little short work.
func (b *Backend) chooseStream(q *queue, long bool) (*stream, error) {
	d := q.device
	slack := uint64(shortSlack)
	if long {
		slack = longSlack
	}
	suits := func(s *stream, after uint64) bool {
		return s.device == d && s.priority == q.priority && s.placedSlow <= after && s.placed-after <= slack
	}
	for _, need := range b.needs {
		if suits(need.stream, need.seq) {
			return need.stream, nil
		}
	}
	if s := d.recent; s != nil && s.taker != nil && b.batching && suits(s, s.done) {
		return s, nil
	}
	if !q.inOrder {
		if s := b.reuseStream(q); s != nil {
			return s, nil
		}
	}
	s, err := d.takeStream(q.priority)
	if err == nil {
		s.taker = q
		b.active = append(b.active, s)
	}
	return s, err
}

// reuseStream gives one of a queue's busy streams, in turn, if it may take no more.
func (b *Backend) reuseStream(q *queue) *stream {
	var turn *stream
	count := 0
	for _, s := range b.active {
		if s.taker == q {
			if count == q.turn {
				turn = s
			}
			count++
		}
	}
	if count < maxStreams {
		return nil
	}
	q.turn = (q.turn + 1) % maxStreams
	return turn
}

// awaitNeeds makes s wait for those of b.needs that are on other streams, or reports false.
func (b *Backend) awaitNeeds(s *stream, e *entry) bool {
	b.waits = b.waits[:0]
	for _, need := range b.needs {
		if need.stream == s || need.stream == s.awaited.stream && need.seq <= s.awaited.seq {
			continue
		}
		event, found := b.fenceAfter(need)
		if !found {
			return false
		}
		b.waits, e.after = append(b.waits, event), append(e.after, need)
	}
	if len(b.waits) == 0 {
		return true
	}
	if !b.send(s, s.placed) || s.exposed && !b.guard(s) {
		return false
	}
	for _, event := range b.waits {
		b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpWaitEvent, Event: event, Command: uint64(e.cmd.ID)})
	}
	if !b.submitOrder(s) {
		return false
	}
	e.long, s.exposed, s.sentLong, s.awaited = true, false, s.placed+1, e.after[0]
	return true
}

// fenceAfter gives an event that follows a command with nothing long in between.
// There is none if the command is deep inside a graph.
func (b *Backend) fenceAfter(p position) (driver.Event, bool) {
	s := p.stream
	if !b.send(s, p.seq) {
		return 0, false
	}
	i := len(s.fences)
	for i > 0 && s.fences[i-1].seq >= p.seq {
		i--
	}
	if i == len(s.fences) && (s.sentLong > p.seq || !b.guard(s)) {
		return 0, false
	}
	return s.fences[i].event, s.fences[i].lastLong <= p.seq
}
