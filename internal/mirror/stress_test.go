package mirror_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/mirror"
)

var seeds = flag.Int("seeds", 2, "how many seeds the stress test tries")

// stress plays a guest and its kernels, which never use the same bytes at once,
// and checks every read on either side against a flat model.
type stress struct {
	*rig
	random  *rand.Rand
	slots   [6]*modelled
	kernels []*kernel
}

// slotSize lets a fault reach far enough to be loaded in several pieces.
const slotSize = 48 * chunk

type modelled struct {
	shared
	// want is 0 where nobody has written yet.
	want []byte
}

type stretch struct {
	*modelled
	from, to int
}

// kernel reads a stretch and then writes it, at some time before its end is observed.
type kernel struct {
	stretch
	ran bool
}

func TestStressAgainstModel(t *testing.T) {
	onSystems(t, func(t *testing.T) {
		defer interruptThisThread()()
		for seed := range uint64(*seeds) {
			t.Log("seed", seed)
			s := &stress{rig: newRig(t), random: rand.New(rand.NewPCG(seed, 1))}
			for range 1500 {
				s.step()
			}
			if m := s.take(); m.twins == 0 || m.loads == 0 {
				t.Errorf("the run was too tame: %+v", m)
			}
		}
	}, usual, oneCore, ordinaryUser, oldKernel, refused)
}

// TestTurnsAgainstModel has the guest come back for the same bytes in turn after
// turn, so that chunks get leases and are left open, with all else in between.
func TestTurnsAgainstModel(t *testing.T) {
	onSystems(t, func(t *testing.T) {
		defer interruptThisThread()()
		for seed := range uint64(*seeds) {
			t.Log("seed", seed)
			s := &stress{rig: newPagedRig(t), random: rand.New(rand.NewPCG(seed, 2))}
			var leased, open int
			for range 60 {
				for len(s.kernels) > 0 {
					s.observe(0)
				}
				s.allocateAgain(0)
				habit, _ := s.pick(s.slots[0])
				habit.from, habit.to = max(habit.from-chunk, 0), min(habit.to+chunk, len(habit.want))
				for writes, turns := s.random.IntN(3) > 0, 3+s.random.IntN(12); turns > 0; turns-- {
					s.turn(habit, writes)
					l, o := s.Leased()
					leased, open = leased+l, open+o
				}
			}
			if leased == 0 || open == 0 {
				t.Errorf("the run was too tame: %d chunks leased, %d open", leased, open)
			}
		}
	}, usual, oneCore, oldKernel)
}

// allocateAgain sometimes replaces an allocation, whose leases must not pass to the next.
func (s *stress) allocateAgain(slot int) {
	if m := s.slots[slot]; m != nil {
		if s.random.IntN(4) > 0 {
			return
		}
		must(s, s.Remove(m.View))
	}
	s.allocateIn(slot)
}

// turn has the guest use a stretch, and then some kernels use parts of it while the guest uses others.
func (s *stress) turn(habit stretch, writes bool) {
	part := func() (stretch, bool) {
		from := habit.from + s.random.IntN(habit.to-habit.from)
		at := stretch{habit.modelled, from, min(from+1+s.random.IntN(1<<s.random.IntN(18)), habit.to)}
		return at, s.isFree(at)
	}
	if s.isFree(habit) {
		if s.check("the guest", habit, habit.view); writes {
			s.write(habit, habit.view)
		}
	}
	for launches := 1 + s.random.IntN(1+s.random.IntN(5)); launches > 0; launches-- {
		if at, free := part(); free {
			s.launch()
			s.kernels = append(s.kernels, &kernel{stretch: at})
		}
		switch at, free := part(); s.random.IntN(8) {
		case 0, 1:
			if free {
				s.check("the guest", at, at.view)
				s.write(at, at.view)
			}
		case 2:
			s.reclaim(at)
		case 3:
			if len(s.kernels) > 0 {
				s.run(s.kernels[0])
			}
		}
	}
	// Now and then a completion is observed twice, since the device fails the first time.
	if s.random.IntN(10) == 0 && len(s.kernels) > 0 {
		s.device.broken = habit.Allocation
		_ = s.AfterCompletion(true)
		s.device.broken = 0
	}
	for len(s.kernels) > 0 {
		if s.observe(0); s.random.IntN(4) == 0 {
			return
		}
	}
}

// reclaim does what the kernel does to a page when memory is short.
func (s *stress) reclaim(at stretch) {
	page := os.Getpagesize()
	must(s, unix.Madvise(s.memory[(int(at.View)+at.from)/page*page:][:page], unix.MADV_DONTNEED))
}

// interruptThisThread keeps signalling it, so that faults are abandoned and
// repeated, and the guest runs on while the handler is still at work.
func interruptThisThread() (stop func()) {
	runtime.LockOSThread()
	thread := unix.Gettid()
	var stopped atomic.Bool
	go func() {
		for pause := unix.NsecToTimespec(int64(30 * time.Microsecond)); !stopped.Load(); {
			_ = unix.Tgkill(os.Getpid(), thread, unix.SIGURG)
			_ = unix.Nanosleep(&pause, nil)
		}
	}()
	return func() {
		stopped.Store(true)
		runtime.UnlockOSThread()
	}
}

func (s *stress) step() {
	slot := s.random.IntN(len(s.slots))
	m := s.slots[slot]
	if m == nil {
		s.allocateIn(slot)
		return
	}
	at, free := s.pick(m)
	switch n := s.random.IntN(100); {
	case n < 25 && free:
		s.check("the guest", at, m.view)
	case n < 50 && free:
		s.write(at, m.view)
	case n < 65 && free:
		s.launch()
		s.kernels = append(s.kernels, &kernel{stretch: at})
	case n < 75 && len(s.kernels) > 0:
		s.run(s.kernels[s.random.IntN(len(s.kernels))])
	case n < 91 && len(s.kernels) > 0:
		s.observe(s.random.IntN(len(s.kernels)))
	case n < 94:
		s.reclaim(at)
	case n < 97 && len(s.kernels) == 0:
		s.device.fixed = s.random.IntN(4) == 0
		mirrored := s.random.IntN(3) > 0
		there, err := s.Relocate(m.View, mirrored)
		must(s, err)
		if there != (s.device.inPlace[m.Allocation] != mirrored) {
			s.Fatalf("Relocate(%v) reported %v", mirrored, there)
		}
	case n >= 97 && !slices.ContainsFunc(s.kernels, func(k *kernel) bool { return k.modelled == m }):
		must(s, s.Remove(m.View))
		s.slots[slot] = nil
		fill(m.view[at.from:at.to], s.value()) // it is the guest's own memory again
	}
}

// allocateIn makes allocations that are small, or end inside a chunk, or touch the next one.
func (s *stress) allocateIn(slot int) {
	size := []uint64{1 + s.random.Uint64N(chunk), chunk + s.random.Uint64N(slotSize-chunk), slotSize}[s.random.IntN(3)]
	at := uint64(slot * slotSize)
	if mirror.StorageAlignment(size) == 1 {
		at += s.random.Uint64N(chunk)
	}
	s.slots[slot] = &modelled{s.allocate(at, size), make([]byte, size)}
	fill(s.onDevice(s.slots[slot].shared), s.value())
}

// pick chooses a stretch, and reports whether no kernel has any of it.
func (s *stress) pick(m *modelled) (stretch, bool) {
	from := s.random.IntN(len(m.want))
	if s.random.IntN(2) == 0 { // crowd together around the edges of chunks
		from = min(max(from/chunk*chunk+s.random.IntN(64)-32, 0), len(m.want)-1)
	}
	longest := []int{1, 16, 5000, 8 * chunk}[s.random.IntN(4)]
	at := stretch{m, from, min(from+1+s.random.IntN(longest), len(m.want))}
	return at, s.isFree(at)
}

func (s *stress) isFree(at stretch) bool {
	return !slices.ContainsFunc(s.kernels, func(k *kernel) bool {
		return k.modelled == at.modelled && k.from < at.to && at.from < k.to
	})
}

// value is one of few, so that a write often equals what a stale copy holds.
func (s *stress) value() byte { return byte(1 + s.random.IntN(3)) }

func (s *stress) write(at stretch, memory []byte) {
	fill(at.want[at.from:at.to], s.value())
	copy(memory[at.from:at.to], at.want[at.from:at.to])
}

//go:norace
func (s *stress) check(reader string, at stretch, memory []byte) {
	if bytes.Equal(memory[at.from:at.to], at.want[at.from:at.to]) {
		return
	}
	for i := at.from; i < at.to; i++ {
		if want := at.want[i]; want != 0 && memory[i] != want {
			s.Fatalf("%s read %d, not %d, at byte %d of %+v", reader, memory[i], want, i, at.Transfer)
		}
	}
}

func (s *stress) run(k *kernel) {
	if !k.ran {
		k.ran = true
		s.check("a kernel", k.stretch, s.onDevice(k.shared))
		s.write(k.stretch, s.onDevice(k.shared))
	}
}

func (s *stress) observe(i int) {
	s.run(s.kernels[i])
	s.kernels = slices.Delete(s.kernels, i, i+1)
	must(s, s.AfterCompletion(len(s.kernels) > 0))
}
