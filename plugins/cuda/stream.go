package cuda

import (
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// stream is a driver stream with its unfinished commands, which it numbers from 1.
// It belongs to no queue: any command may go to any stream that keeps its order.
type stream struct {
	device   *device
	handle   driver.Stream
	priority int
	// word is where the device writes the low bits of a number once the commands
	// up to it have ended. The device sees it at wordAt.
	word   *atomic.Uint32
	wordAt driver.Ptr

	// entries is a ring of the commands after done. Its length is a power of two.
	entries []entry
	// The commands up to done are complete, those up to marked will show in the
	// word, and those up to sent are with the driver: done, marked <= sent <= placed.
	done, marked, sent, placed uint64
	// markAt is when a mark that has been put off is due, as time since the backend opened.
	markAt time.Duration
	// placedSlow is the latest command that independent ones should not be put
	// behind, and sentLong the latest long one that was sent.
	placedSlow, sentLong uint64
	// shortWork adds up the work placed since the last long command.
	shortWork uint64
	// exposed says that someone may wait for a command placed since the last guard.
	exposed bool
	// load counts the launches and other calls that the driver holds.
	load   int
	fences []fence
	// awaited is the latest place on another stream that this one has waited for.
	awaited position
	// needIndex is its place in Backend.needs, if it has one.
	needIndex int

	// taker took the stream when it was idle, and lastUser placed its latest command.
	taker, lastUser *queue
	graphs          map[graphShape]*graph
	// updatesSpent counts the node updates made for each pattern of arguments that has no graph.
	updatesSpent map[uint64]int
}

// position is a command's place. The zero value is one that has ended.
type position struct {
	stream *stream
	seq    uint64
}

func (p position) pending() bool { return p.stream != nil && p.seq > p.stream.done }

// form says how a command can go to the driver.
type form uint8

const (
	alone    form = iota // by calls of its own
	chained              // also as a node of a graph
	gathered             // also as a block of a gather kernel
	empty                // it only keeps order
)

// entry is a command on a stream.
type entry struct {
	// cmd is nil once the driver has refused it.
	cmd      *plugins.Command
	function *function
	dst, src driver.Ptr
	// err is why it cannot be sent.
	err error
	// after has the commands on other streams that it waits for.
	after   []position
	bracket *bracket
	// work is what [function.work] says of a launch.
	work uint64
	load int32
	form form
	// long says that it cannot be proved to end soon after the command before it.
	long bool
	// overlaps says that independent work should run beside it, though it is short.
	overlaps bool
	// guard asks for the stream's progress to be made known before it starts.
	guard bool
	// marked says that the word will show its end.
	marked bool
}

// fence is an event recorded after the command numbered seq.
type fence struct {
	event driver.Event
	seq   uint64
	// lastLong is the latest long command before the event.
	lastLong uint64
}

// idle reports whether the command gives the device nothing to do.
func (e *entry) idle() bool { return e.form == empty || isEmpty(e.cmd) }

func (e *entry) prints() bool { return e.function != nil && e.function.prints }

func (s *stream) at(seq uint64) *entry { return &s.entries[seq&uint64(len(s.entries)-1)] }

// push adds a zero entry.
func (s *stream) push() *entry {
	if s.placed-s.done == uint64(len(s.entries)) {
		grown := make([]entry, max(4, 2*len(s.entries)))
		for seq := s.done + 1; seq <= s.placed; seq++ {
			grown[seq&uint64(len(grown)-1)] = *s.at(seq)
		}
		s.entries = grown
	}
	s.placed++
	return s.at(s.placed)
}

// unmarked counts the latest sent commands, whose end the word will not show.
func (s *stream) unmarked() uint64 { return s.sent - max(s.marked, s.done) }

// reached is the latest command whose end the word shows.
func (s *stream) reached() uint64 {
	return s.done + uint64(max(0, int32(s.word.Load()-uint32(s.done))))
}

// takeStream gives an idle or a new stream.
func (d *device) takeStream(priority int) (*stream, error) {
	for i, s := range slices.Backward(d.idle) {
		if s.priority == priority {
			d.idle = slices.Delete(d.idle, i, i+1)
			return s, nil
		}
	}
	const cacheLine, wordsSize = 64, 4 << 10
	var err error
	if len(d.words) == 0 {
		if d.words, d.wordsAt, err = d.driver.MemHostAlloc(d.ctx, wordsSize); err != nil {
			return nil, err
		}
	}
	s := &stream{device: d, priority: priority, word: (*atomic.Uint32)(unsafe.Pointer(&d.words[0])), wordAt: d.wordsAt,
		graphs: map[graphShape]*graph{}, updatesSpent: map[uint64]int{}}
	if s.handle, err = d.driver.StreamCreate(d.ctx, priority); err != nil {
		return nil, err
	}
	s.word.Store(0)
	d.words, d.wordsAt = d.words[cacheLine:], d.wordsAt+cacheLine
	return s, nil
}

// without removes an item from a list.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
