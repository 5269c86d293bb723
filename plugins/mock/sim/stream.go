package sim

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// smallTransfer is the most bytes that take less time to move than to hand to another goroutine.
const smallTransfer = 256 << 10

// stream runs work in order. It has a goroutine only while it is busy.
type stream struct {
	owner *context
	busy  atomic.Bool

	mu      sync.Mutex
	backlog []work
	idle    chan struct{} // closed when the goroutine ends
}

// quick reports whether work is sure to end soon.
func (w *work) quick() bool {
	switch w.kind {
	case driver.OpLaunch:
		return w.launch.short()
	case driver.OpWaitEvent:
		return w.mark.passed()
	default:
		return w.width*w.height <= smallTransfer
	}
}

func (d *Driver) enqueue(s *stream, w *work) {
	if !s.busy.Load() && (d.config.Inline || w.quick()) {
		d.run(s.owner, w)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog = append(s.backlog, *w)
	if !s.busy.Swap(true) {
		s.idle = make(chan struct{})
		d.busyStreams.Add(1)
		d.unstarted.Add(1)
		go d.drain(s)
	}
}

// MakeWay lets the work that was just submitted start. It is for a caller that is about
// to spin, since another thread takes longer to steal a goroutine than a small kernel takes.
func (d *Driver) MakeWay() {
	if d.unstarted.Load() > 0 {
		runtime.Gosched()
	}
}

func (d *Driver) drain(s *stream) {
	d.unstarted.Add(-1)
	var taken []work
	for {
		s.mu.Lock()
		taken, s.backlog = s.backlog, taken[:0]
		if len(taken) == 0 {
			d.busyStreams.Add(-1)
			s.busy.Store(false)
			close(s.idle)
			s.mu.Unlock()
			return
		}
		s.mu.Unlock()
		for i := range taken {
			d.run(s.owner, &taken[i])
		}
		clear(taken)
	}
}

// run does one piece of work. In a ruined context nothing more happens.
func (d *Driver) run(c *context, w *work) {
	if c.fault.Load() != nil {
		return
	}
	switch w.kind {
	case driver.OpLaunch:
		d.runKernel(c, w.launch)
	case driver.OpMemcpy, driver.OpMemcpy2D:
		for row := range w.height {
			copy(w.dst[row*w.dstPitch:][:w.width], w.src[row*w.srcPitch:])
		}
	case driver.OpWriteValue:
		(*atomic.Uint32)(unsafe.Pointer(&w.dst[0])).Store(w.value)
	case driver.OpWaitEvent:
		w.mark.wait()
	case driver.OpEventRecord:
		w.mark.time = d.Now()
		close(w.mark.reached)
	default:
		for row := range w.height {
			memset(w.dst[row*w.dstPitch:][:w.width], w.value)
		}
	}
}

func memset(bytes []byte, value uint32) {
	if value == 0 {
		clear(bytes)
		return
	}
	var seed [32]byte
	for i := 0; i < len(seed); i += 8 {
		binary.LittleEndian.PutUint64(seed[i:], uint64(value)<<32|uint64(value))
	}
	const cached = 16 << 10 // copying from farther back would miss the cache
	for done := copy(bytes, seed[:]); done < len(bytes); {
		done += copy(bytes[done:], bytes[:min(done, cached)])
	}
}

// StreamCreate implements [driver.Streams].
func (d *Driver) StreamCreate(ctx driver.Context, _ int) (driver.Stream, error) {
	c, err := d.enter("cuStreamCreateWithPriority", ctx)
	if err != nil {
		return 0, err
	}
	return d.streams.add(&stream{owner: c}), nil
}

// StreamQuery implements [driver.Streams].
func (d *Driver) StreamQuery(ctx driver.Context, handle driver.Stream) (bool, error) {
	const call = "cuStreamQuery"
	s, err := lookUp(d, call, ctx, d.streams, handle)
	if err != nil {
		return false, err
	}
	done := !s.busy.Load()
	err = s.owner.sticky(call)
	return done && err == nil, err
}

// StreamSynchronize implements [driver.Streams].
func (d *Driver) StreamSynchronize(ctx driver.Context, handle driver.Stream) error {
	const call = "cuStreamSynchronize"
	s, err := lookUp(d, call, ctx, d.streams, handle)
	if err != nil {
		return err
	}
	if s.busy.Load() {
		<-s.idle
	}
	return s.owner.sticky(call)
}
