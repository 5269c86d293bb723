package cuda

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const modelSize = 24 << 10

// area is bytes of one of a scenario's buffers.
type area struct {
	buffer     int
	start, end uint64
}

func (x area) overlaps(y area) bool {
	return x.buffer == y.buffer && x.start < y.end && y.start < x.end
}

// step is a command with what the model knows of it.
type step struct {
	*plugins.Command
	read, written area
	// parents are the steps that it follows directly, and ancestors has a bit for each that it follows.
	parents   []*step
	ancestors big.Int
	index     int
}

// scenario is a random program with no races, and a model that runs it in the order of its IDs.
type scenario struct {
	*rig
	random  *rand.Rand
	buffers []buffer
	model   [][]byte
	// The last queue is out of order.
	queues []plugins.ObjectID
	steps  []*step
}

func newScenario(r *rig, seed uint64) *scenario {
	s := &scenario{rig: r, random: rand.New(rand.NewPCG(seed, 0))}
	s.queues = []plugins.ObjectID{r.queue(0), r.queue(0), r.queue(abi.QueuePriorityHigh), r.queue(abi.QueueOutOfOrderExecModeEnable)}
	// Guest memory comes last, since only copies can use it.
	for _, kind := range []abi.MemType{abi.MemDevice, abi.MemDevice, abi.MemHost, abi.MemUnknown} {
		// Views straddle two registrations.
		r.nextView = alignUp(r.nextView, granule) + granule - modelSize/2
		must(r.pin(r.devices[0], r.nextView, 1, 0))
		b, initial := r.allocate(kind, modelSize), r.allocate(abi.MemUnknown, modelSize)
		s.model = append(s.model, s.bytes(modelSize))
		copy(initial.view, s.model[len(s.buffers)])
		r.run(r.copy(s.queues[0], b.at(0, modelSize), initial.at(0, modelSize), modelSize, 1))
		s.buffers = append(s.buffers, b)
	}
	return s
}

func (s *scenario) bytes(size uint64) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(s.random.Uint32())
	}
	return data
}

func pick[T any](s *scenario, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// area picks bytes of one of the first buffers, away from another area.
func (s *scenario) area(buffers int, size, alignment uint64, avoid area) area {
	for {
		start := s.random.Uint64N(modelSize-size+1) / alignment * alignment
		if found := (area{s.random.IntN(buffers), start, start + size}); !found.overlaps(avoid) {
			return found
		}
	}
}

func (s *scenario) address(x area) abi.USMPtr { return s.buffers[x.buffer].at(x.start, 0).Address }

func (s *scenario) newLaunch(q plugins.ObjectID, loops bool) *step {
	n, arg := 1+s.random.Uint32N(150), s.random.Uint32()
	next := &step{written: s.area(3, 4*uint64(n), 4, area{})}
	out := s.model[next.written.buffer][next.written.start:]
	word := func(data []byte, i uint32) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	if !loops {
		next.Command = s.launch(q, "step", (n+63)/64, 64, s.address(next.written), n, arg)
		for i := range n {
			binary.LittleEndian.PutUint32(out[4*i:], word(out, i)*3+arg)
		}
		return next
	}
	next.read = s.area(3, 4*uint64(n), 4, next.written)
	next.Command = s.launch(q, pick(s, "mix", "mix_far", "mix_far"), 3, 32, s.address(next.written), s.address(next.read), n, arg)
	in := s.model[next.read.buffer][next.read.start:]
	for i := range n {
		binary.LittleEndian.PutUint32(out[4*i:], word(in, i)*5+word(in, n-1-i)+arg)
	}
	return next
}

// newTransfer makes a copy or a fill. A plain one is small and has one row.
func (s *scenario) newTransfer(q plugins.ObjectID, plain bool) *step {
	alignment := pick[uint64](s, 1, 2, 4, 16)
	width, height := alignment*(1+s.random.Uint64N(24)), uint64(1)
	pattern := s.bytes(pick[uint64](s, 1, 2, 4, 8))
	if !plain {
		if s.random.IntN(2) == 0 {
			height = 1 + s.random.Uint64N(20)
		} else {
			width += s.random.Uint64N(9000) / alignment * alignment
		}
		pattern = s.bytes(pick(s, 1, 4, 32, 1+s.random.Uint64N(33), 1+s.random.Uint64N(5000)))
	}
	dstPitch, srcPitch := width+pick[uint64](s, 0, 0, 3, 16), width+pick[uint64](s, 0, 0, 5, 32)
	next := &step{}
	if s.random.IntN(2) == 0 {
		next.written = s.area(3, (height-1)*dstPitch+width, alignment, area{})
		next.Command = s.fill(q, s.buffers[next.written.buffer].at(next.written.start, dstPitch), pattern, width, height)
		for i := range width * height {
			s.model[next.written.buffer][next.written.start+i/width*dstPitch+i%width] = pattern[i%uint64(len(pattern))]
		}
		return next
	}
	next.written = s.area(4, (height-1)*dstPitch+width, alignment, area{})
	next.read = s.area(4, (height-1)*srcPitch+width, alignment, next.written)
	dst, src := next.written, next.read
	next.Command = s.copy(q, s.buffers[dst.buffer].at(dst.start, dstPitch), s.buffers[src.buffer].at(src.start, srcPitch), width, height)
	for row := range height {
		copy(s.model[dst.buffer][dst.start+row*dstPitch:][:width], s.model[src.buffer][src.start+row*srcPitch:])
	}
	return next
}

// add orders a step by its queue's rules, and waits only for the conflicts that those leave.
func (s *scenario) add(next *step) {
	follow := func(earlier *step) {
		next.parents = append(next.parents, earlier)
		next.ancestors.Or(&next.ancestors, &earlier.ancestors).SetBit(&next.ancestors, earlier.index, 1)
	}
	await := func(earlier *step) {
		follow(earlier)
		next.Wait, earlier.Watched = append(next.Wait, earlier.ID), true
	}
	next.index, next.Watched, next.Timed = len(s.steps), s.random.IntN(2) == 0, s.random.IntN(100) == 0
	if len(s.steps) > 0 && s.random.IntN(30) == 0 {
		await(pick(s, s.steps[max(0, len(s.steps)-50):]...))
	}
	inOrder := next.Queue != s.queues[len(s.queues)-1]
	for _, earlier := range slices.Backward(s.steps) {
		if earlier.Queue == next.Queue && next.ancestors.Bit(earlier.index) == 0 && (inOrder || next.Joins || earlier.Op == plugins.OpBarrier) {
			follow(earlier)
		}
	}
	for _, earlier := range slices.Backward(s.steps) {
		conflicts := next.written.overlaps(earlier.written) || next.written.overlaps(earlier.read) || next.read.overlaps(earlier.written)
		if conflicts && next.ancestors.Bit(earlier.index) == 0 {
			await(earlier)
		}
	}
	s.steps = append(s.steps, next)
}

// burst adds commands of one style, as programs do.
func (s *scenario) burst() {
	style, q, hops := s.random.IntN(6), pick(s, s.queues...), s.random.IntN(3) == 0
	for range pick(s, 3, 16, 40, 150) {
		if hops {
			q = pick(s, s.queues...)
		}
		kind := style
		if style >= 4 {
			kind = s.random.IntN(style + 1)
		}
		switch kind {
		case 0, 1:
			s.add(s.newLaunch(q, kind == 1))
		case 2, 3:
			s.add(s.newTransfer(q, true))
		case 4:
			s.add(s.newTransfer(q, false))
		default:
			s.add(&step{Command: s.number(&plugins.Command{Op: pick(s, plugins.OpMarker, plugins.OpBarrier), Joins: s.random.IntN(2) == 0, Queue: q})})
		}
	}
}

// checkCompletion holds the backend to its order, and to writes that show by the time of completion.
func (s *scenario) checkCompletion(cmd *plugins.Command) {
	done := s.steps[slices.IndexFunc(s.steps, func(x *step) bool { return x.Command == cmd })]
	for _, parent := range done.parents {
		if s.pending[parent.ID] != nil {
			s.Errorf("command %d completed before %d", cmd.ID, parent.ID)
		}
	}
	if times := cmd.Times; cmd.Timed && (times.Queued == 0 || times.Queued > times.Start || times.Start > times.End) {
		s.Errorf("command %d has the times %+v", cmd.ID, times)
	}
	at := done.written
	view := s.buffers[at.buffer].view
	final := !slices.ContainsFunc(s.steps[done.index+1:], func(later *step) bool { return later.written.overlaps(at) })
	if view != nil && final && !bytes.Equal(view[at.start:at.end], s.model[at.buffer][at.start:at.end]) {
		s.Errorf("command %d completed before its writes showed", cmd.ID)
	}
}

func (s *scenario) round() {
	s.steps = nil
	for range 8 {
		s.burst()
	}
	var commands []*plugins.Command
	for _, next := range s.steps {
		commands = append(commands, next.Command)
	}
	s.completed = s.checkCompletion
	for rest := commands; len(rest) > 0; {
		count := min(len(rest), pick(s, 1, 5, 16, 64, 300))
		s.enqueue(rest[:count]...)
		rest = rest[count:]
		if s.random.IntN(2) == 0 {
			s.Poll()
		}
	}
	s.check(s.wait(commands...))
	s.completed = nil
	for i, b := range s.buffers {
		for at := range plugins.Changes(s.read(b).view, s.model[i]) {
			s.Fatalf("buffer %d (%v) differs from the model at byte %d", i, b.Kind, at)
		}
	}
}

func TestRandomGraphsMatchTheModel(t *testing.T) {
	defer func(usual int) { graphCost = usual }(graphCost)
	graphCost = 1 // or few random shapes would come often enough
	onBoth(t, func(t *testing.T, machine string) {
		rounds := 4
		if machine == gpu {
			rounds = 30
		}
		for seed := range uint64(4) {
			sync := seed == 0
			t.Run(fmt.Sprintf("seed=%d,sync=%t", seed, sync), func(t *testing.T) {
				s := newScenario(newRig(t, machine, plugins.Options{Sync: sync}), seed)
				for range rounds {
					s.round()
				}
				if graphs := s.spy.calls[driver.OpGraphLaunch]; (graphs == 0) != sync {
					t.Errorf("%d graphs were launched", graphs)
				}
				if len(s.active) != 0 || len(s.stalled) != 0 {
					t.Errorf("%d streams and %d queues are left busy", len(s.active), len(s.stalled))
				}
			})
		}
	})
}
