package ring

import (
	"math"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The values of published.sleep, which is also the futex that its owner sleeps
// on. A waker changes the very word, so a wake-up cannot be lost.
const (
	awake = iota
	asleepForData
	asleepForRoom // or for data
)

// Pace says how long a waiter stays on its processor before it sleeps.
type Pace struct {
	// It stays for Busy, and yields to other processes after each Spin.
	Spin, Busy time.Duration
}

// Paces returns this machine's pace for an answer that is on its way, and for
// work that may never come. Waking a sleeper costs tens of microseconds, so
// with cores to spare the first is as patient as a native driver's spin.
func Paces() (expecting, idle Pace) {
	switch cores := runtime.NumCPU(); {
	case cores == 1:
		return Pace{0, 20 * time.Microsecond}, Pace{0, 20 * time.Microsecond}
	case cores < 4:
		return Pace{10 * time.Microsecond, 100 * time.Microsecond}, Pace{3 * time.Microsecond, 100 * time.Microsecond}
	default:
		return Pace{50 * time.Microsecond, 20 * time.Millisecond}, Pace{50 * time.Microsecond, 2 * time.Millisecond}
	}
}

// Wait is one spell of waiting. Call Pause between looks at what you wait for.
type Wait struct {
	Pace Pace
	// ForRoom also ends a sleep when the peer reads.
	ForRoom bool
	// Polling is for things that wake nobody, such as a GPU's writes. Sleeps
	// are then a small share of the time already spent.
	Polling bool

	start, yielded time.Duration
}

const (
	pollingShare = 64
	longestPoll  = 5 * time.Millisecond
)

// A yield to a busy process loses a whole time slice, where a sleeper would be
// woken ahead of it. So after two slow yields close together an end only sleeps,
// for long enough that trying again costs little. One alone may be a collection.
const (
	slowYield      = 500 * time.Microsecond
	closeYields    = 16
	crowdedFactor  = 50
	longestCrowded = 250 * time.Millisecond
	crowdedSpin    = 2 * time.Microsecond
)

// epoch makes times plain monotonic readings, which are the cheapest.
var epoch = time.Now()

// Pause spins, yields or sleeps once, by how long the wait has lasted.
func (e *End) Pause(w *Wait) {
	now := time.Since(epoch)
	if w.start == 0 {
		w.start, w.yielded = now, now
	}
	pace := w.Pace
	if now < e.crowdedUntil {
		pace = Pace{Spin: min(pace.Spin, crowdedSpin)}
	}
	switch waited := now - w.start; {
	case waited < pace.Spin, waited < pace.Busy && now-w.yielded < pace.Spin:
		relax()
	case waited < pace.Busy:
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		w.yielded = time.Since(epoch)
		e.noteYield(now, w.yielded-now)
	case w.Polling:
		e.sleep(w.ForRoom, min(waited/pollingShare, longestPoll))
	default:
		// The peer may have read our state just before we set it, with its own
		// store still on its way. That has long landed when the first sleep ends.
		e.sleep(w.ForRoom, longestPoll, forever)
	}
}

func (e *End) noteYield(at, lost time.Duration) {
	if lost <= slowYield {
		e.waryYields = max(e.waryYields-1, 0)
		return
	}
	if e.waryYields > 0 {
		e.crowdedUntil = at + min(crowdedFactor*lost, longestCrowded)
	}
	e.waryYields = closeYields
}

const (
	futexWait = 0
	futexWake = 1
)

const forever = time.Duration(math.MaxInt64)

// sleep waits for each of the timeouts in turn, until there is reason to look again.
func (e *End) sleep(forRoom bool, timeouts ...time.Duration) {
	state := uint32(asleepForData)
	if forRoom {
		state = asleepForRoom
	}
	e.own.sleep.Store(state)
	for _, timeout := range timeouts {
		if e.woken.Swap(false) || e.Readable() || forRoom && e.peer.read.Load() != e.peerRead {
			break
		}
		limit := unix.NsecToTimespec(int64(timeout))
		_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&e.own.sleep)), futexWait, uintptr(state), uintptr(unsafe.Pointer(&limit)), 0, 0)
		if errno != unix.ETIMEDOUT {
			break
		}
	}
	e.own.sleep.Store(awake)
}

// Wake ends this end's current or next sleep, from another goroutine.
func (e *End) Wake() {
	e.woken.Store(true)
	if e.own.sleep.Load() != awake {
		wake(&e.own.sleep)
	}
}

func wake(word *atomic.Uint32) {
	word.Store(awake)
	_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1, 0, 0, 0)
}
