//go:build wasip1

// Guest is the benchmark's worker in Go, on the SDK. It mirrors bench/c, and both must give the
// digests of package model.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/guests/go/pi"
)

// worker is the state of the job that is running.
type worker struct {
	*pi.Session // its queue is in order, and does the work around a timed round
	image       pi.Image
	window      []byte

	job.Job
	digest     job.Digest
	times      []time.Duration
	roundBegan time.Time
	held       [job.Held]pi.Event
	nextHeld   uint32
}

var workloads = map[string]func(*worker){
	"launch": (*worker).launch, "replay": (*worker).replay, "copy": (*worker).copy, "fill": (*worker).fill,
	"alloc": (*worker).alloc, "query": (*worker).query, "global": (*worker).global, "share": (*worker).share,
	"cg": (*worker).cg, "stencil": (*worker).stencil, "pipeline": (*worker).pipeline,
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func closeAll[T io.Closer](objects ...T) {
	for _, object := range objects {
		check(object.Close())
	}
}

func main() {
	log.SetFlags(0)
	in := bufio.NewReader(os.Stdin)
	var length int
	must(fmt.Fscanln(in, &length))
	ptx := make([]byte, length)
	must(io.ReadFull(in, ptx))

	w := worker{image: pi.PTX(ptx), window: make([]byte, job.Window)}
	w.Session = must(pi.Open(0, w.image))
	name := must(w.Device.Name())
	if must(pi.Info[abi.Bool](w.Device, abi.DeviceInfoSimulated)) == abi.True {
		name += job.Simulated
	}
	fmt.Println(name)
	for lines := bufio.NewScanner(in); lines.Scan(); {
		w.Job, w.digest, w.times = must(job.Parse(lines.Text())), job.Digest{}, nil
		workloads[w.Workload](&w)
		answer := fmt.Sprint(w.digest.Sum, w.digest.SumOfSums)
		for _, t := range w.times {
			answer += fmt.Sprint(" ", t.Nanoseconds())
		}
		fmt.Println(answer)
	}
	check(w.Close())
}

// hold keeps a command's event until job.Held more have been kept.
func (w *worker) hold(event pi.Event, err error) pi.Event {
	check(err)
	place := &w.held[w.nextHeld%job.Held]
	w.nextHeld++
	check(place.Close())
	*place = event
	return event
}

func (w *worker) startRound() { w.roundBegan = time.Now() }

func (w *worker) endRound(q pi.Queue) {
	check(q.Finish())
	for range job.Held {
		w.hold(0, nil)
	}
	w.times = append(w.times, time.Since(w.roundBegan))
}

func (w *worker) newQueue(flags abi.QueueFlags) pi.Queue {
	return must(w.Context.NewQueue(w.Device, flags))
}
func (w *worker) kernel(name string) pi.Kernel { return must(w.Program.Kernel(name)) }

// optional is a wait list of the event, or an empty one for the zero Event.
func optional(event *[1]pi.Event) []pi.Event {
	if event[0] == 0 {
		return nil
	}
	return event[:]
}

func wholeGroups(items uint32) int { return int(items+job.Group-1) / job.Group * job.Group }

func launch(q pi.Queue, k pi.Kernel, items uint32, after pi.Event) (pi.Event, error) {
	return q.Launch(k, pi.Range{Global: []int{wholeGroups(items)}, Local: []int{job.Group}}, optional(&[1]pi.Event{after})...)
}

type pointers = []abi.USMPtr

// bind sets a kernel's arguments, pointers first, and returns it.
func bind(k pi.Kernel, first pointers, words ...uint32) pi.Kernel {
	for i, pointer := range first {
		check(k.SetPointer(i, pointer))
	}
	for i, word := range words {
		check(pi.SetArg(k, len(first)+i, word))
	}
	return k
}
