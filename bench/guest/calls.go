//go:build wasip1

package main

import (
	"log"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

func launchStep(q pi.Queue, k pi.Kernel, at abi.USMPtr, items, arg uint32, after pi.Event) (pi.Event, error) {
	check(k.SetPointer(0, at))
	check(pi.SetArg(k, 1, items))
	check(pi.SetArg(k, 2, arg))
	return q.Launch(k, pi.Range{Global: []int{wholeGroups(items)}, Local: []int{job.Group}}, optional(&[1]pi.Event{after})...)
}

func isComplete(event pi.Event) bool {
	status := must(event.Status())
	if status < 0 {
		log.Fatal("a command failed with ", abi.Result(status))
	}
	return status == abi.EventComplete
}

func (w *worker) launchStream(q pi.Queue, b buffer, arg uint32) {
	name, stride := "step", uint32(0)
	switch w.Mode {
	case "loop":
		name = "loop"
	case "spread":
		stride = 4 * w.Size
	case "bare":
		q = q.WithoutEvents()
	}
	k := w.kernel(name)
	if name == "loop" {
		check(pi.SetArg(k, 3, w.Param))
	}
	var last pi.Event
	plain := slices.Contains([]string{"plain", "loop", "spread", "bare"}, w.Mode)
	w.startRound()
	for i := range w.Count {
		if plain { // spares the loop the comparisons of strings
			w.hold(launchStep(q, k, b.ptr()+abi.USMPtr(stride*i), w.Size, arg+i, 0))
			continue
		}
		switch w.Mode {
		case "barrier":
			w.hold(q.Barrier())
		case "prefetch":
			w.hold(pi.Prefetch(q, b.bytes))
		case "advise":
			w.hold(pi.Advise(q, b.bytes, abi.AdviceSetPreferredLocation))
		}
		done := w.hold(launchStep(q, k, b.ptr(), w.Size, arg+i, last))
		switch w.Mode {
		case "chain":
			last = done
		case "wait":
			check(done.Wait())
		case "poll":
			for !isComplete(done) {
				continue
			}
		case "profile":
			if i%16 == 15 {
				checkTimes(done)
			}
		}
	}
	w.endRound(q)
	closeAll(k)
}

func checkTimes(event pi.Event) {
	start, end := must(event.Time(abi.ProfilingInfoCommandStart)), must(event.Time(abi.ProfilingInfoCommandEnd))
	if end < start || end-start > 10*time.Second {
		log.Fatal("a launch was timed at ", end-start)
	}
}

func (w *worker) launchMixed(q pi.Queue, b buffer, arg uint32) {
	kernels := []pi.Kernel{w.kernel("step"), w.kernel("step_back"), w.kernel("step_by")}
	w.startRound()
	for i := range w.Count {
		which, bands, factor := job.Mix(arg + i)
		if which == 2 {
			check(pi.SetArg(kernels[which], 3, factor))
		}
		w.hold(launchStep(q, kernels[which], b.ptr(), w.Size*bands, arg+i, 0))
	}
	w.endRound(q)
	closeAll(kernels...)
}

func (w *worker) launchAnew(q pi.Queue, b buffer, arg uint32) {
	w.startRound()
	for i := range w.Count {
		target, program := q, w.Program
		switch w.Mode {
		case "new-queue":
			target = w.newQueue(0)
		case "new-program":
			program = must(w.Context.Build(w.image))
		}
		k := must(program.Kernel("step"))
		must(launchStep(target.WithoutEvents(), k, b.ptr(), w.Size, arg+i, 0))
		check(target.Finish())
		closeAll(k)
		switch w.Mode {
		case "new-queue":
			closeAll(target)
		case "new-program":
			closeAll(program)
		}
	}
	w.endRound(q)
}

func (w *worker) launch() {
	flags, bands, runRound := abi.QueueFlags(0), uint32(1), w.launchStream
	switch {
	case w.Mode == "mixed":
		bands, runRound = 4, w.launchMixed
	case w.Mode == "spread":
		flags, bands = abi.QueueOutOfOrderExecModeEnable, w.Count
	case w.Mode == "chain", w.Mode == "barrier":
		flags = abi.QueueOutOfOrderExecModeEnable
	case w.Mode == "profile":
		flags = abi.QueueProfilingEnable
	case strings.HasPrefix(w.Mode, "new-"):
		runRound = w.launchAnew
	}
	q, b := w.newQueue(flags), w.newBuffer(w.To, 4*w.Size*bands, 0)
	for round := range w.Rounds {
		runRound(q, b, 1+round*w.Count)
	}
	w.absorb(b)
	closeAll(b)
	closeAll(q)
}

func (w *worker) replay() {
	q, b, k := w.newQueue(0), w.newBuffer(job.Device, 4*w.Size, 0), w.kernel("step")
	recording := must(w.Context.NewCommandBuffer(w.Device))
	items := pi.Range{Global: []int{wholeGroups(w.Size)}, Local: []int{job.Group}}
	var last []abi.SyncPoint
	for i := range w.Param {
		last = []abi.SyncPoint{must(recording.Launch(bind(k, pointers{b.ptr()}, w.Size, 1+i), items, last...))}
	}
	check(recording.Finalize())
	for range w.Rounds {
		w.startRound()
		for range w.Count {
			check(w.hold(q.Run(recording)).Wait())
		}
		w.endRound(q)
	}
	w.absorb(b)
	closeAll(recording)
	closeAll(k)
	closeAll(b)
	closeAll(q)
}

// blockingCopy is pi.Read or pi.Write with an event, as the other workers ask for.
func blockingCopy(q pi.Queue, to, from pi.Slice[byte]) (event pi.Event, err error) {
	err = pi.Check(raw.USMEnqueueMemcpy(q.Handle, abi.True, to.Ptr(), from.Ptr(), uint64(to.Len()), 0, nil, (*abi.Event)(&event)))
	return event, err
}

// fill is pi.Fill for a pattern whose size is known only at run time.
func fill(q pi.Queue, at abi.USMPtr, size uint32, pattern []byte) (event pi.Event, err error) {
	if len(pattern) == 1 {
		err = pi.Check(raw.USMEnqueueMemset(q.Handle, at, int32(pattern[0]), uint64(size), 0, nil, (*abi.Event)(&event)))
	} else {
		err = pi.Check(raw.USMEnqueueFill(q.Handle, at, &pattern[0], uint64(len(pattern)), uint64(size), 0, nil, (*abi.Event)(&event)))
	}
	return event, err
}

func (w *worker) copy() {
	size := w.Count * w.Size
	sourceSize := size + job.CopyShift*w.Rounds
	q, from, to := w.newQueue(0), w.newBuffer(w.From, sourceSize, 1), w.newBuffer(w.To, size, 2)
	rows, blocking := w.Mode == "rows", w.Mode == "blocking"
	for round := range w.Rounds {
		w.startRound()
		for at := uint32(0); at < size; at += w.Size {
			dst, src := to.part(at, w.Size), from.part(job.CopyShift*round+at, w.Size)
			switch {
			case rows:
				width, height, pitch := int(w.Param-job.RowGap), int(w.Size/w.Param), int(w.Param)
				w.hold(pi.Copy2D(q, dst.Grid(width, height, pitch), src.Grid(width, height, pitch)))
			case blocking:
				w.hold(blockingCopy(q, dst, src))
			default:
				w.hold(pi.Copy(q, dst, src))
			}
		}
		w.endRound(q)
		w.absorbRound(round, to)
	}
	closeAll(from, to)
	closeAll(q)
}

func (w *worker) fill() {
	places, data := w.Places(), job.Data(0)
	data = data[:cap(data)] // two periods, so that a pattern can start anywhere in the first
	q, b := w.newQueue(0), w.newBuffer(w.To, places*w.Size, 0)
	for round := range w.Rounds {
		w.startRound()
		for i := range w.Count {
			w.hold(fill(q, b.ptr()+abi.USMPtr(i%places*w.Size), w.Size, data[4*((1+round+i)%job.Period):][:w.Param]))
		}
		w.endRound(q)
		w.absorbRound(round, b)
	}
	closeAll(b)
	closeAll(q)
}

func (w *worker) alloc() {
	var live [job.LiveAllocs]buffer
	for i := range live {
		live[i] = w.allocate(w.To, w.Size)
	}
	for round := range w.Rounds {
		w.startRound()
		for i := range w.Count {
			place, size := w.Allocation(round*w.Count + i)
			check(live[place].bytes.Close())
			live[place].bytes = must(pi.Alloc[byte](w.Context, w.Device, memTypes[w.To], int(size)))
		}
		w.endRound(w.Queue)
	}
	for i, b := range live {
		w.reset(b, uint32(i))
	}
	for _, b := range live {
		w.absorb(b)
	}
	closeAll(live[:]...)
}

func (w *worker) query() {
	b := w.newBuffer(job.Device, w.Size, 0)
	filled := must(fill(w.Queue, b.ptr(), w.Size, job.Data(0)[:1]))
	check(filled.Wait())
	for range w.Rounds {
		w.startRound()
		for i := range w.Count {
			var answer uint64
			switch w.Mode {
			case "pointer":
				inside := b.ptr() + abi.USMPtr(i%w.Size)
				answer = uint64(inside - must(pi.Info[abi.USMPtr](w.Context.Allocation(inside), abi.AllocInfoBasePtr)))
			case "event":
				if isComplete(filled) {
					answer = 1
				}
			default:
				answer = must(pi.Info[uint64](w.Device, abi.DeviceInfoMaxWorkGroupSize))
			}
			w.digest.Word(answer)
		}
		w.endRound(w.Queue)
	}
	closeAll(filled)
	closeAll(b)
}

func (w *worker) global() {
	b := w.newBuffer(job.Heap, w.Size, 0)
	for round := range w.Rounds {
		w.startRound()
		for i := range w.Count {
			w.hold(pi.WriteGlobal(w.Queue, w.Program, "mailbox", 0, pi.Guest(job.Data(1 + round + i)[:w.Size])))
			check(w.hold(pi.ReadGlobal(w.Queue, b.part(0, w.Size), w.Program, "mailbox", 0)).Wait())
			w.digest.Word(uint64(b.words()[0]))
		}
		w.endRound(w.Queue)
		w.absorb(b)
	}
}

func (w *worker) share() {
	b, k := w.newBuffer(job.Shared, 4*w.Size, 0), w.kernel("step")
	words := b.words()
	for range w.Rounds {
		w.startRound()
		for i := range w.Count {
			for at := uint32(0); at < w.Size; at += w.Param {
				words[at] ^= 1 + i
			}
			check(w.hold(launchStep(w.Queue, k, b.ptr(), w.Size, 1+i, 0)).Wait())
			for at := uint32(0); at < w.Size; at += w.Param {
				w.digest.Word(uint64(words[at]))
			}
		}
		w.endRound(w.Queue)
	}
	w.absorb(b)
	closeAll(k)
	closeAll(b)
}
