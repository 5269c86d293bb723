//go:build wasip1

// Guest plays the scenarios that its arguments name, each on shared allocations
// of several sizes, and exits with an error if a write is lost.
package main

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"flag"
	"log"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

//go:embed kernel.ptx
var ptx []byte

var (
	delay = flag.Uint("delay", 2000, "how many turns a slow kernel idles")
	dir   = flag.String("dir", "", "a folder for files")
	only  = flag.Int("size", 0, "the one size to try")
)

var scenarios = map[string]func(size int){
	"round-trip":       roundTrip,
	"other-allocation": otherAllocation,
	"same-chunk":       sameChunk,
	"stored-pointer":   storedPointer,
	"recycled":         recycled,
	"gated":            gated,
	"polled":           polled,
	"copies":           copies,
	"files":            files,
	"advice":           advice,
	"placement":        placement,
	"timings":          timings,
	"prefetch":         prefetch,
	"no-prefetch":      func(size int) { newTracked(size); finish() },
}

var (
	session     *pi.Session
	queue       pi.Queue // makes no events
	add, follow pi.Kernel
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	session = get(pi.Open(0, pi.PTX(ptx)))
	queue = session.Queue.WithoutEvents()
	add, follow = get(session.Program.Kernel("add")), get(session.Program.Kernel("follow"))
	sizes := []int{1000, 1 << 20, 3<<20 + 3}
	if *only > 0 {
		sizes = []int{*only}
	}
	for _, name := range flag.Args() {
		log.SetPrefix(name + ": ")
		for _, size := range sizes {
			scenarios[name](size)
			for _, s := range live {
				must(s.Close())
			}
			live = nil
		}
	}
	must(add.Close())
	must(follow.Close())
	must(session.Close())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

// live is what the current scenario has allocated.
var live []interface{ Close() error }

func allocate[T any](kind abi.MemType, n int) pi.Slice[T] {
	s := get(pi.Alloc[T](session.Context, session.Device, kind, n))
	live = append(live, s)
	return s
}

// tracked is shared memory with a model of what it should hold.
type tracked struct {
	pi.Slice[byte]
	want []byte
}

func newTracked(size int) tracked {
	t := tracked{allocate[byte](abi.MemShared, size), make([]byte, size)}
	clear(t.View())
	return t
}

func (t tracked) set(i int, value byte) { t.View()[i], t.want[i] = value, value }

// increment launches a slow kernel that adds one to every step-th byte.
func (t tracked) increment(q pi.Queue, step int, after ...pi.Event) pi.Event {
	for i := 0; i < len(t.want); i += step {
		t.want[i]++
	}
	return launchAdd(q, t.Ptr(), len(t.want), step, after...)
}

func launchAdd(q pi.Queue, at abi.USMPtr, n, step int, after ...pi.Event) pi.Event {
	must(add.SetArgs(at, uint32(n), uint32(step), uint32(1), uint32(*delay)))
	return get(q.Launch(add, pi.Items(1), after...))
}

// step reaches every page, and leaves room between the bytes that it does.
const step = 997

func (t tracked) compare(where string, got []byte) {
	if bytes.Equal(got, t.want) {
		return
	}
	for i, want := range t.want {
		if got[i] != want {
			log.Fatalf("byte %d of %d is %d %s, want %d", i, len(got), got[i], where, want)
		}
	}
}

// check compares both the view and the device's bytes with the model.
func (t tracked) check() {
	t.compare("in the view", t.View())
	got := make([]byte, len(t.want))
	must(pi.Read(queue, got, t.Slice))
	t.compare("on the device", got)
}

func finish() { must(queue.Finish()) }

func roundTrip(size int) {
	t := newTracked(size)
	for round := range 3 {
		t.set(size-1, byte(round+10))
		t.set(0, t.View()[0]*2)
		t.increment(queue, step)
		finish()
		t.check()
	}
}

func otherAllocation(size int) {
	busy, other := newTracked(size), newTracked(size)
	for round := range 3 {
		busy.increment(queue, step)
		other.set(0, byte(round+10))
		other.set(size/2, byte(round+20))
		if round == 1 {
			other.increment(queue, step)
		}
		finish()
		other.check()
		busy.check()
	}
}

// sameChunk writes the bytes next to a running kernel's, before and after one of two ends.
func sameChunk(size int) {
	t := newTracked(size)
	writeBetween := func(offset int) {
		for i := offset; i < size; i += step {
			t.set(i, t.want[i]+7)
		}
	}
	for range 2 {
		first := t.increment(session.Queue, step)
		writeBetween(1)
		t.increment(queue, step)
		writeBetween(2)
		must(first.Wait())
		must(first.Close())
		writeBetween(step - 1)
		finish()
		t.check()
	}
}

func storedPointer(size int) {
	a, b := newTracked(size), newTracked(size)
	list := allocate[abi.USMPtr](abi.MemDevice, 3)
	must(pi.Write(queue, list, []abi.USMPtr{a.At(size - 1), b.At(size / 2), 0}))
	must(follow.SetArgs(list.Ptr()))
	for round := range byte(3) {
		a.set(size-1, round+10)
		b.set(size/2, round+20)
		get(queue.Launch(follow, pi.Items(1)))
		a.want[size-1]++
		b.want[size/2]++
		finish()
		a.check()
		b.check()
	}
}

// recycled writes the zeros that the storage already holds, over device memory that holds others.
func recycled(size int) {
	for range 3 {
		t := newTracked(size)
		t.check()
		get(pi.Memset(queue, t.Slice, 0xEE))
		finish()
		must(t.Close())
		live = nil
	}
}

// gated writes a kernel's input after enqueuing it, while a user event holds it back.
func gated(size int) {
	t := newTracked(size)
	t.check()
	gate := get(session.Context.NewUserEvent())
	launchAdd(queue, t.At(size-1), 1, 1, gate)
	t.set(size-1, 41)
	must(gate.Complete())
	must(gate.Close())
	t.want[size-1]++
	finish()
	t.check()
}

// polled learns of completion from a status query, and from a callback.
func polled(size int) {
	t := newTracked(size)
	t.check()
	done := t.increment(session.Queue, step)
	for get(done.Status()) != abi.EventComplete {
	}
	t.compare("after polling", t.View())
	must(done.Close())

	done = t.increment(session.Queue, step)
	called := false
	must(done.OnComplete(func(err error) {
		must(err)
		t.compare("in a callback", t.View())
		called = true
	}))
	must(done.Wait())
	must(done.Close())
	if !called {
		log.Fatal("the callback did not run")
	}
}

// copies names views as ordinary guest memory.
func copies(size int) {
	from, to := newTracked(size), newTracked(size)
	device := allocate[byte](abi.MemDevice, size)
	from.set(1, 9)
	from.increment(queue, step)
	get(pi.Copy(queue, device, pi.Guest(from.View())))
	must(pi.Read(queue, to.View(), device))
	copy(to.want, from.want)
	to.check()
}

// files reads and writes a file straight from a view.
func files(size int) {
	name := filepath.Join(*dir, "file")
	t := newTracked(size)
	t.increment(queue, step)
	finish()
	must(os.WriteFile(name, t.View(), 0o600))
	t.compare("in the file", get(os.ReadFile(name)))

	get(rand.Read(t.want))
	must(os.WriteFile(name, t.want, 0o600))
	file := get(os.Open(name))
	defer file.Close()
	other := newTracked(size)
	other.increment(queue, step) // the reads happen while a kernel runs
	get(file.Read(t.View()[:size/2]))
	get(file.ReadAt(t.View()[size/2:], int64(size/2)))
	t.increment(queue, step)
	finish()
	t.check()
	other.check()
}

// advice moves an allocation there and back, with writes from both sides outstanding.
func advice(size int) {
	t := newTracked(size)
	for i, advice := range []abi.Advice{
		abi.AdviceSetPreferredLocationHost, abi.AdviceSetPreferredLocation,
		abi.AdviceSetPreferredLocationHost, abi.AdviceReset,
	} {
		t.increment(queue, step)
		t.set(1, byte(i+10))
		get(pi.Advise(queue, t.Slice, advice))
		t.increment(queue, step)
		finish()
		t.set(2, byte(i+20))
		t.check()
	}
}

// placement sees where an allocation lies: only in place does a kernel's write
// show before the guest has asked for a completion.
func placement(size int) {
	t := newTracked(size)
	signal := allocate[atomic.Uint32](abi.MemHost, 1)
	expect := func(when string, inPlace bool) {
		finish()
		signal.View()[0].Store(0)
		t.check()
		before := t.View()[0]
		t.increment(queue, size)
		launchAdd(queue, signal.Ptr(), 1, 1)
		for signal.View()[0].Load() == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		if got := t.View()[0] != before; got != inPlace {
			log.Fatalf("%s, in place is %v", when, got)
		}
		finish()
	}
	expect("at first", false)
	get(pi.Advise(queue, t.Slice, abi.AdviceSetPreferredLocationHost))
	expect("with the host preferred", true)
	get(pi.Advise(queue, t.Slice, abi.AdviceSetPreferredLocation))
	expect("with the device preferred", false)
	t.check()
}

// prefetch issues no other command, so whatever is stored is its doing.
func prefetch(size int) {
	get(pi.Prefetch(queue, newTracked(size).Slice))
	finish()
}
