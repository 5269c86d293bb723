package ptx_test

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pihost/pihost/internal/ptx"
)

func TestEveryThreadOfThreeDimensionsRunsOnce(t *testing.T) {
	s := body(`mov.u32 r0, %ctaid.z; mad.lo.u32 r0, r0, %nctaid.y, %ctaid.y; mad.lo.u32 r0, r0, %nctaid.x, bid;
		mad.lo.u32 r0, r0, %ntid.z, %tid.z; mad.lo.u32 r0, r0, %ntid.y, %tid.y; mad.lo.u32 r0, r0, %ntid.x, tid;
		mad.wide.u32 d0, r0, 4, in; ld.u32 r1, [d0]; add.u32 r1, r1, 1; st.u32 [d0], r1;`)
	inBothModes(t, func(t *testing.T, check bool) {
		p := s.prepare(t, check)
		for _, block := range []ptx.Dim3{{X: 5, Y: 3, Z: 7}, {X: 1, Y: 1, Z: 1}, {X: 2, Y: 64, Z: 8}} {
			p.Grid, p.Block = ptx.Dim3{X: 9, Y: 5, Z: 4}, block
			counts := make([]uint32, p.Grid.Count()*block.Count())
			p.in.Bytes = view[byte](counts)
			if _, err := p.run(); err != nil || slices.Min(counts) != 1 || slices.Max(counts) != 1 {
				t.Errorf("block %v: %v, counts from %d to %d", block, err, slices.Min(counts), slices.Max(counts))
			}
		}
	})
}

func TestBlocksWaitForEachOther(t *testing.T) {
	s := snippet{blocks: 200, body: `setp.ne.u32 p, tid, 0; @p bra b; red.release.gpu.add.u32 [in], 1;
		a: ld.acquire.gpu.u32 r0, [in]; setp.lt.u32 p, r0, 200; @p bra a; b: bar.sync 0; red.add.u32 [in+4], 1;`}
	inBothModes(t, func(t *testing.T, check bool) {
		p := s.prepare(t, check)
		if _, err := p.run(); err != nil || view[uint32](p.in.Bytes)[1] != 200*64 {
			t.Error(err, view[uint32](p.in.Bytes)[:2])
		}
	})
}

func TestSpinOnHostFlag(t *testing.T) {
	s := body("a: ld.volatile.u32 r0, [in+8]; // here\nsetp.eq.u32 p, r0, 0; @p bra a; ld.u32 r1, [out]; add.u32 r0, r0, r1; st.u32 [mine+4], r0;")
	inBothModes(t, func(t *testing.T, check bool) {
		p, stop := s.prepare(t, check), errors.New("stop")
		p.Poll = func(waiting bool) error { return map[bool]error{true: stop}[waiting] }
		result, err := p.run()
		if !errors.Is(err, stop) || result.Wait == nil || result.Wait.Address != p.in.Base+8 || result.Wait.Line != s.lineOf("here") {
			t.Errorf("got %v at %v", err, result.Wait)
		}
		p.Poll = func(waiting bool) error {
			if waiting {
				p.out.Written.Mark(0, 4)
				atomic.StoreUint32(&view[uint32](p.in.Bytes)[2], 9)
			}
			return nil
		}
		if _, err := p.run(); err != nil || view[uint32](p.out.Bytes)[64] != 9 {
			t.Error(err)
		}
	})
}

// Without optimisation, a flag that is not volatile is still loaded each time round.
func TestSpinWithPlainLoads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	s := snippet{blocks: 100, threads: 1, body: "setp.ne.u32 p, bid, 90; mov.u32 r0, 0; @p bra b;\na: ld.u32 r0, [in+8]; // here\n" +
		"setp.eq.u32 p, r0, 0; @p bra a; ret; b: add.u32 r0, r0, 1; setp.lt.u32 p, r0, 100; @p bra b;"}
	inBothModes(t, func(t *testing.T, check bool) {
		p, stop, polls := s.prepare(t, check), errors.New("stop"), 0
		p.Poll = func(waiting bool) error { polls++; return map[bool]error{true: stop}[waiting || polls > 1000] }
		if result, err := p.run(); !errors.Is(err, stop) || result.Wait == nil || result.Wait.Block.X != 90 || result.Wait.Line != s.lineOf("here") {
			t.Errorf("got %v at %v", err, result.Wait)
		}
	})
}

func TestSpinWithLongPauses(t *testing.T) {
	for _, load := range []string{"ld", "ld.volatile"} {
		s := snippet{threads: 1, body: "a: mov.u32 r1, 0; b: add.u32 r1, r1, 1; setp.lt.u32 p, r1, 2048; @p bra b;" + load + ".u32 r0, [in]; setp.eq.u32 p, r0, 0; @p bra a;"}
		inBothModes(t, func(t *testing.T, check bool) {
			p, polls := s.prepare(t, check), 0
			p.Poll = func(bool) error {
				polls++
				p.in.Bytes[0] = byte(polls / 200)
				return nil
			}
			if _, err := p.run(); err != nil {
				t.Errorf("%s: %v", load, err)
			}
		})
	}
}

func TestPollEndsAnEndlessLaunch(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	inBothModes(t, func(t *testing.T, check bool) {
		p, stop, calls := snippet{blocks: 1000, body: "a: add.u64 d0, d0, 1; bra a;"}.prepare(t, check), errors.New("stop"), 0
		p.Poll = func(bool) error { calls++; return map[bool]error{true: stop}[calls == 5] }
		if _, err := p.run(); !errors.Is(err, stop) || calls != 5 {
			t.Error(err, calls)
		}
	})
}

func TestClockIsSimulated(t *testing.T) {
	s := snippet{threads: 1, body: "mov.u64 d0, %clock64; a: mov.u64 d1, %globaltimer; sub.u64 d2, d1, d0; setp.lt.u64 p, d2, 1000000000; @p bra a; st.u64 [in], d1;"}
	var ends []uint64
	for range 2 {
		p := s.prepare(t, false)
		p.Clock = 5e9
		result, err := p.run()
		if ends = append(ends, view[uint64](p.in.Bytes)[0]); err != nil || ends[0] < 6e9 || ends[0] > 5e9+result.Nanos {
			t.Fatal(err, ends, result.Nanos)
		}
	}
	if ends[0] != ends[1] {
		t.Error(ends)
	}
}

func TestRegionBeyondFourGiB(t *testing.T) {
	const size = 5 << 30
	storage, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
	if err != nil {
		t.Skip("cannot reserve 5 GiB:", err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(storage) })
	inBothModes(t, func(t *testing.T, check bool) {
		p := body("add.u64 d0, mine, 0x13fffff00; st.global.u32 [d0], tid; ld.global.u32 r0, [d0]; add.u32 r0, r0, 1; st.u32 [mine], r0;").prepare(t, check)
		p.out.Bytes = storage
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := p.run()
		if runtime.ReadMemStats(&after); err != nil || storage[size-4] != 63 || storage[252] != 64 || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Error(err, storage[size-4], after.TotalAlloc-before.TotalAlloc)
		}
	})
}

func TestLaunchesRunAtOnce(t *testing.T) {
	p := snippet{blocks: 300, body: "red.global.add.u32 [in], 1;"}.prepare(t, false)
	var launches sync.WaitGroup
	for range 4 {
		launches.Go(func() {
			if _, err := p.run(); err != nil {
				t.Error(err)
			}
		})
	}
	if launches.Wait(); view[uint32](p.in.Bytes)[0] != 4*300*64 {
		t.Error(view[uint32](p.in.Bytes)[0])
	}
}

func TestPartialAsyncCopy(t *testing.T) {
	p := snippet{threads: 1, body: `.shared .align 16 .b8 s[16]; st.v2.u64 [in+496], {-1, -1};
		cp.async.cg.shared.global [s], [in+496], 16, 9; cp.async.wait_all; ld.shared.v2.u64 {d0, d1}, [s]; st.v2.u64 [out], {d0, d1};`}.prepare(t, true)
	if _, err := p.run(); err != nil || !slices.Equal(view[uint64](p.out.Bytes)[:2], []uint64{1<<64 - 1, 0xff}) {
		t.Errorf("%v, %x", err, p.out.Bytes[:16])
	}
}

// nvcc's 128-bit division adds the flag that a subtraction left. ptxas makes both from one adder.
func TestSubtractionSetsTheCarryUnlessItBorrows(t *testing.T) {
	p := snippet{threads: 1, body: `sub.cc.u32 r0, 5, 3; addc.u32 r0, 10, 0; sub.cc.u32 r1, 3, 5; addc.u32 r1, 10, 0;
		add.cc.u32 r2, -1, 1; subc.u32 r2, 10, 0; add.cc.u32 r3, 1, 1; subc.u32 r3, 10, 0; st.v4.u32 [in], {r0, r1, r2, r3};`}.prepare(t, false)
	if _, err := p.run(); err != nil || !slices.Equal(view[uint32](p.in.Bytes)[:4], []uint32{11, 10, 10, 9}) {
		t.Error(err, view[uint32](p.in.Bytes)[:4])
	}
}

func TestOnlyRepeatedPollsAreWaiting(t *testing.T) {
	const size = 1 << 16
	for next, waits := range map[string]bool{"add.u32 r0, r0, 4;": false, "add.u32 r0, r0, 4; rem.u32 r0, r0, 4000;": true} {
		s := snippet{threads: 1, body: "mov.u32 r0, 0; a: mad.wide.u32 d0, r0, 1, in; ld.volatile.u32 r1, [d0];" + next + "setp.lt.u32 p, r0, 65536; @p bra a;"}
		inBothModes(t, func(t *testing.T, check bool) {
			p, stop := s.prepare(t, check), errors.New("stop")
			p.in.Bytes = make([]byte, size)
			p.Poll = func(waiting bool) error { return map[bool]error{true: stop}[waiting] }
			if _, err := p.run(); (err != nil) != waits || waits && !errors.Is(err, stop) {
				t.Errorf("%s: %v", next, err)
			}
		})
	}
}
