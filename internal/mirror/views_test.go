package mirror_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/plugins"
)

// eachSize runs a test on a compared allocation and on one that is paged if it can be.
func eachSize(t *testing.T, test func(r *rig, size uint64)) {
	for name, size := range map[string]uint64{"small": 1000, "large": 3*chunk + 1000} {
		t.Run(name, func(t *testing.T) { test(newRig(t), size) })
	}
}

func (r *rig) fileBytes() int64 {
	info, err := r.memoryFile.Stat()
	must(r, err)
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}

func TestWriteEqualToGarbageArrives(t *testing.T) {
	eachSize(t, func(r *rig, size uint64) {
		s := r.allocate(chunk, size)
		fill(r.onDevice(s), 0xEE)
		s.view[size-1] = 0
		r.launch()
		if got := r.onDevice(s)[size-1]; got != 0 {
			r.Errorf("the device has %#x, want the guest's 0", got)
		}
	})
}

func TestTwinIsUsedOnlyWhileCommandsMayRun(t *testing.T) {
	eachSize(t, func(r *rig, size uint64) {
		s := r.allocate(chunk, size)
		r.launch()
		r.finish()
		s.view[0] = 1
		r.launch()
		if m := r.take(); m.twins != 0 || r.onDevice(s)[0] != 1 {
			r.Errorf("a write while idle moved %+v and left %d", m, r.onDevice(s)[0])
		}
		s.view[1] = 2
		r.onDevice(s)[2] = 3
		r.finish()
		if want := []byte{1, 2, 3}; !bytes.Equal(s.view[:3], want) || !bytes.Equal(r.onDevice(s)[:3], want) {
			r.Errorf("the guest has %v and the device %v, want %v", s.view[:3], r.onDevice(s)[:3], want)
		}
	})
}

func TestFailedStoreLosesNothing(t *testing.T) {
	eachSize(t, func(r *rig, size uint64) {
		bad, good := r.allocate(0, size), r.allocate(mib, size)
		r.device.broken = bad.Allocation
		bad.view[0] = 1
		if err := r.BeforeCommand(); !errors.Is(err, errBroken) {
			r.Fatalf("BeforeCommand returned %v", err)
		}
		r.device.broken = 0
		r.launch()

		bad.view[1], good.view[1] = 2, 2
		r.onDevice(bad)[2], r.onDevice(good)[2] = 3, 3
		r.device.broken = bad.Allocation
		if err := r.AfterCompletion(false); !errors.Is(err, errBroken) {
			r.Fatalf("AfterCompletion returned %v", err)
		}
		if got := good.view[1:3]; !bytes.Equal(got, []byte{2, 3}) {
			r.Errorf("the other allocation holds %v", got)
		}
		r.device.broken = 0
		r.finish()
		if got := bad.view[:3]; !bytes.Equal(got, []byte{1, 2, 3}) {
			r.Errorf("after a second try the view holds %v", got)
		}
	})
}

func TestAddRefusesBadViews(t *testing.T) {
	r := newRig(t)
	r.allocate(0, 8)
	for name, transfer := range map[string]plugins.Transfer{
		"empty":        {View: chunk},
		"misaligned":   {View: chunk + 256, Size: chunk},
		"past the end": {View: mirror.GuestSize - chunk, Size: chunk + 1},
		"added twice":  {Size: 8},
	} {
		if r.Add(backendNumber, r.device, transfer) == nil {
			t.Errorf("a view that is %s was accepted", name)
		}
	}
}

func TestUnusedAllocationNeedsNoSupervisor(t *testing.T) {
	r := newRig(t)
	r.handOver = func(*os.File) error { return errors.New("handed over") }
	s := r.allocate(0, 256*mib)
	s.view[0] = 1
	r.finish()
	must(t, r.Remove(s.View))
	r.launch()
	r.expect("an allocation that no command met", moved{})
}

func TestOnlyTouchedChunksMove(t *testing.T) {
	onSystems(t, func(t *testing.T) {
		r := newPagedRig(t)
		s := r.allocate(mirror.GuestSize-256*mib, 256*mib-100)
		s.view[5*mib], s.view[s.Size-1] = 1, 2
		for range 3 {
			r.launch()
			r.finish()
		}
		r.expect("three launches", moved{stores: 2, stored: 2*chunk - 100})
		if used := r.fileBytes(); used > 8*mib {
			t.Errorf("guest memory takes %d bytes", used)
		}

		for i := range byte(3) {
			r.launch()
			r.onDevice(s)[100*mib] = i + 1
			r.finish()
			if got := s.view[100*mib]; got != i+1 {
				t.Errorf("the guest read %d, want %d", got, i+1)
			}
			if m := r.take(); m.loads != 1 || m.loaded != chunk || m.stores > 0 && r.TracksWrites() {
				t.Errorf("reading one value moved %+v", m)
			}
		}
	}, usual, ordinaryUser)
}

func TestPassesMoveLargePieces(t *testing.T) {
	const size = 32 * mib
	var up []int
	for at := 0; at < size; at += 4096 {
		up = append(up, at)
	}
	down := slices.Clone(up)
	slices.Reverse(down)
	var twoAtOnce []int
	for _, at := range up[:len(up)/2] {
		twoAtOnce = append(twoAtOnce, at, size/2+at)
	}
	r := newPagedRig(t)
	s := r.allocate(0, size)
	for name, order := range map[string][]int{"up": up, "down": down, "two at once": twoAtOnce} {
		r.finish() // a turn in which the guest stays away, so that it earns no lease
		r.launch()
		fill(r.onDevice(s), 1)
		r.finish()
		r.take()
		for _, at := range order {
			s.view[at]++
		}
		r.launch()
		if m := r.take(); m.loads > size/mib || m.loaded != size || m.stores != 1 {
			t.Errorf("the pass %s moved %+v", name, m)
		}
		if got := bytes.Count(r.onDevice(s), []byte{2}); got != len(order) {
			t.Errorf("the pass %s left %d of %d writes", name, got, len(order))
		}
	}
}

func TestAGuestThatKeepsComingBackStopsFaulting(t *testing.T) {
	const size = 4 * mib
	for name, c := range map[string]struct {
		writes bool
		// steady is what one turn moves, and idleTurns how many it takes for nothing to.
		steady    moved
		idleTurns int
	}{
		"reading": {false, moved{loads: 1, loaded: size}, 16},
		"writing": {true, moved{loads: 1, loaded: size, stores: 1, stored: size}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newPagedRig(t)
			if !r.TracksWrites() {
				t.Skip("this kernel does not tell reads from writes")
			}
			s := r.allocate(0, size)
			for turn := range byte(30) {
				r.take()
				r.launch()
				fill(r.onDevice(s), turn)
				r.finish()
				if n := bytes.Count(s.view, []byte{turn}); n != size {
					t.Fatalf("in turn %d the guest has %d of the kernel's bytes", turn, n)
				}
				if c.writes {
					fill(s.view, 0xFF)
				}
			}
			r.expect("a late turn", c.steady)
			for range 1 + c.idleTurns {
				r.launch()
				r.finish()
			}
			r.take()
			r.launch()
			r.finish()
			r.expect("a turn after the guest lost interest", moved{})
		})
	}
}

// An open chunk has only a sample of its twin while the device is idle, which a failure elsewhere puts off.
func TestAFailureElsewhereLosesNoWriteToAnOpenChunk(t *testing.T) {
	r := newPagedRig(t)
	good, bad := r.allocate(0, chunk), r.allocate(mib, chunk)
	const at = chunk - 1
	for turn := range byte(4) {
		good.view[0], good.view[at] = turn, 1
		r.launch()
		r.finish()
	}
	good.view[0] = 9
	r.launch()
	r.onDevice(good)[at], bad.view[0] = 2, 1
	r.device.broken = bad.Allocation
	if err := r.AfterCompletion(false); !errors.Is(err, errBroken) || good.view[at] != 2 {
		t.Fatalf("AfterCompletion returned %v, and the other view has %d", err, good.view[at])
	}
	r.device.broken = 0
	good.view[at] = 1
	r.launch()
	if got := r.onDevice(good)[at]; got != 1 {
		t.Errorf("the device has %d, want the guest's 1", got)
	}
}

func TestReadingOnFromAWriteStoresLittle(t *testing.T) {
	r := newPagedRig(t)
	if !r.TracksWrites() {
		t.Skip("this kernel does not tell reads from writes")
	}
	s := r.allocate(0, 32*mib)
	r.launch()
	r.finish()
	s.view[0] = 1
	if bytes.IndexByte(s.view, 2) >= 0 {
		t.Error("the view holds a byte that nobody wrote")
	}
	r.launch()
	if m := r.take(); m.stored > 4*chunk {
		t.Errorf("one write and a pass of reads moved %+v", m)
	}
}

func TestRemoveGivesBackTheTwin(t *testing.T) {
	onSystems(t, func(t *testing.T) {
		r := newRig(t)
		s := r.allocate(0, 8*mib)
		r.launch()
		fill(s.view, 1)
		before := r.fileBytes()
		must(t, r.Remove(s.View))
		if after := r.fileBytes(); before-after != 8*mib {
			t.Errorf("memory went from %d to %d bytes, want 8 MiB less", before, after)
		}
	}, usual, refused)
}
