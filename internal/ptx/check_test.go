package ptx_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/pihost/pihost/internal/ptx"
)

// sharing declares s, 64 shared words, with the thread's own at r6 and its neighbour's at r7.
func sharing(neighbour int, text string) snippet {
	return body(fmt.Sprintf(".shared .b32 s[64], flag; mov.u32 r5, s; mad.lo.u32 r6, tid, 4, r5; xor.b32 r7, tid, %d; mad.lo.u32 r7, r7, 4, r5;\n%s", neighbour, text))
}

func TestFindings(t *testing.T) {
	const load = "ld.global.u32 r0, [mine]; // there\n"
	for _, c := range []faultCase{
		{"a byte past a shared variable", ptx.IllegalAddress, 0, "past the 5 bytes", body(".shared .b8 a[5], b[5]; st.shared.u8 [b], 1; ld.shared.u8 r0, [a+5]; // here")},
		{"a byte before a shared variable", ptx.IllegalAddress, 0, "shared", body(".shared .b8 a[5], b[5]; st.shared.u8 [a], 1; ld.shared.u8 r0, [b-1]; // here")},
		{"a byte past dynamic shared memory", ptx.IllegalAddress, 0, "past the 100 bytes", snippet{top: ".extern .shared .b8 dyn[];", body: "ld.shared.u8 r0, [dyn+99]; ld.shared.u8 r0, [dyn+100]; // here"}},
		{"a byte past a local variable", ptx.IllegalAddress, 5, "local", body(".local .b8 a[5], b[5]; mov.u32 r0, a; add.u32 r0, r0, tid; st.local.u8 [r0], 1; // here")},
		{"a byte past a caller's local", ptx.IllegalAddress, 0, "past the 3 bytes", snippet{
			top: ".func f(.reg .b64 a) { st.u8 [a+2], 1;\nst.u8 [a+3], 1; } // here", body: ".local .b8 l[3]; cvta.local.u64 d0, l; call f, (d0);"}},
		{"a byte past an alloca", ptx.IllegalAddress, 0, "past the 9 bytes", body("alloca.u64 d0, 9; st.local.u8 [d0+8], 1;\nst.local.u8 [d0+9], 1; // here")},
		{"into the next parameter", ptx.IllegalAddress, 0, "param", body("mov.u64 d0, in_param; ld.param.v2.u64 {d1, d2}, [d0]; // here")},

		{"read after write across warps", ptx.SharedRace, 32, "read it", sharing(32, "st.shared.u32 [r6], tid; // here\nld.shared.u32 r0, [r7]; // there")},
		{"read after write in a warp", ptx.SharedRace, 0, "wrote it", sharing(1, "st.shared.u32 [r6], tid; // there\nld.shared.u32 r0, [r7]; // here")},
		{"write after read", ptx.SharedRace, 32, "read it", sharing(1, "st.shared.u32 [r6], 0; bar.sync 0; ld.shared.u32 r0, [r7]; // there\nst.shared.u32 [r6], 1; // here")},
		{"write after every thread read", ptx.SharedRace, 63, "read it", sharing(1, "ld.shared.u32 r0, [s]; // there\nsetp.eq.u32 p, tid, 63; @p st.shared.u32 [s], 1; // here")},
		{"two writes", ptx.SharedRace, 1, "wrote it", sharing(1, "st.shared.u32 [s], tid; // here")},
		{"a byte against a word", ptx.SharedRace, 0, "1-byte", sharing(1, "st.shared.u32 [r6], tid; // there\nld.shared.u8 r0, [r7+3]; // here")},
		{"an atomic against its initialiser", ptx.SharedRace, 1, "atomic", sharing(1, "setp.eq.u32 p, tid, 0; @p st.shared.u32 [s], 0; // there\nred.shared.add.u32 [s], 1; // here")},
		{"a warp barrier between warps", ptx.SharedRace, 32, "", sharing(32, "st.shared.u32 [r6], tid; // here\nbar.warp.sync -1; ld.shared.u32 r0, [r7];")},
		{"a barrier of the wrong half", ptx.SharedRace, 0, "", sharing(16,
			"and.b32 r1, tid, 16; shl.b32 r1, 0xffff, r1; st.shared.u32 [r6], tid; bar.warp.sync r1; ld.shared.u32 r0, [r7]; // here")},

		{"a barrier in each arm", ptx.DivergentBarrier, 0, "different barrier", body("setp.lt.u32 p, tid, 8; @p bra a; bar.sync 0; // there\nret; a: bar.sync 0; // here")},
		{"a barrier in each warp's arm", ptx.DivergentBarrier, 32, "different barrier", body("setp.lt.u32 p, tid, 32; @p bra a; bar.sync 0; // here\nret; a: bar.sync 0; // there")},
		{"one barrier by two calls", ptx.DivergentBarrier, 32, "other calls", snippet{top: ".func f() { bar.sync 0; } // here", body: "setp.lt.u32 p, tid, 32; @p call f; @!p call f;"}},
		{"round a barrier", ptx.DivergentBarrier, 0, "went past", body("setp.ge.u32 p, tid, 16; @p bra a; bar.sync 0; // here\na: st.global.u32 [mine], 1; // there")},
		{"a ragged loop", ptx.DivergentBarrier, 32, "went past", body("mov.u32 r0, tid; a: bar.sync 0; // here\nadd.u32 r0, r0, 64; setp.lt.u32 p, r0, 100; @p bra a; st.global.u32 [mine], 1;")},
		{"not in its own mask", ptx.DivergentBarrier, 4, "own member mask", body("shfl.sync.idx.b32 r0, tid, 0, 31, 15; // here")},

		{"unwritten, computed with", ptx.UnwrittenUse, 0, "4-byte read of global address 0x2000000000", body(load + "add.u32 r0, r0, 1; st.global.u32 [in], r0; // here")},
		{"unwritten, branched on", ptx.UnwrittenUse, 0, "branch", body(load + "setp.eq.u32 p, r0, 1; @p ret; // here")},
		{"unwritten, as an address", ptx.UnwrittenUse, 0, "address", body(load + "mad.wide.u32 d0, r0, 4, in; ld.u32 r1, [d0]; // here")},
		{"unwritten, added to atomically", ptx.UnwrittenUse, 0, "atomic", body("red.global.add.u32 [out], 1; // here")},
		{"an unwritten lock", ptx.UnwrittenUse, 0, "atomic", body("atom.cas.b32 r0, [mine], 0, 1; // here")},
		{"a counter with one byte cleared", ptx.UnwrittenUse, 0, "3-byte", body("st.u8 [mine], 0; red.add.u32 [mine], 1; // here")},
		{"one unwritten byte", ptx.UnwrittenUse, 0, "1-byte read of global address 0x2000000002",
			body("st.u16 [mine], 1; st.u8 [mine+3], 1;" + load + "shr.u32 r0, r0, 16; and.b32 r0, r0, 0xff; setp.eq.u32 p, r0, 0; @p ret; // here")},
		{"unwritten, through shared memory", ptx.UnwrittenUse, 32, "computed", sharing(33,
			load+"st.shared.u32 [r6], r0; bar.sync 0; ld.shared.u32 r1, [r7]; mul.f32 r1, r1, 2.0; st.u32 [in], r1; // here")},
		{"unwritten, through a call and a shuffle", ptx.UnwrittenUse, 0, "computed", snippet{top: ".func (.reg .b32 y) f(.reg .b32 x) { add.u32 y, x, 1; }",
			body: load + "call (r1), f, (r0); shfl.sync.bfly.b32 r2, r1, 1, 31, -1; st.u32 [in], r2; // here"}},
	} {
		c.test(t, true)
	}
}

func TestRightProgramsGiveNoFinding(t *testing.T) {
	for name, s := range map[string]snippet{
		"a barrier":             sharing(33, "st.shared.u32 [r6], tid; bar.sync 0; ld.shared.u32 r0, [r7];"),
		"a warp barrier":        sharing(1, "st.shared.u32 [r6], tid; bar.warp.sync -1; ld.shared.u32 r0, [r7];"),
		"half-warp barriers":    sharing(1, "and.b32 r1, tid, 16; shl.b32 r1, 0xffff, r1; st.shared.u32 [r6], tid; bar.warp.sync r1; ld.shared.u32 r0, [r7];"),
		"volatile":              sharing(1, "st.volatile.shared.u32 [r6], tid; ld.volatile.shared.u32 r0, [r7];"),
		"one flag set by all":   sharing(1, "st.shared.u32 [flag], 1; bar.sync 0; ld.shared.u32 r0, [flag];"),
		"neighbouring bytes":    sharing(1, "add.u32 r0, r5, tid; st.shared.u8 [r0], tid;"),
		"an early return":       body("st.global.u32 [mine], 0; setp.ge.u32 p, tid, 16; @p ret; bar.sync 0; st.global.u32 [mine], 1;"),
		"unaligned barriers":    body("setp.lt.u32 p, tid, 8; @p bra a; barrier.sync 0; ret; a: barrier.sync 0;"),
		"an unused load":        body("ld.u32 r0, [mine]; mul.lo.u32 r0, r0, 3;"),
		"a load selected away":  body("ld.u32 r0, [mine]; add.u32 r0, r0, 1; setp.eq.u32 p, tid, 99; selp.b32 r0, r0, 5, p; st.u32 [mine], r0;"),
		"padding masked off":    body("st.u8 [mine], 1; ld.u32 r0, [mine]; and.b32 r1, r0, 0xff; cvt.s32.s8 r2, r0; mov.b32 {h, _}, r1; add.u32 r0, r1, r2; st.u32 [mine], r0;"),
		"reading its own store": body("st.u32 [mine], 1; bar.sync 0; ld.u32 r0, [out+12]; add.u32 r0, r0, 1; st.u32 [mine+256], r0;"),
		"an atomic on one byte": body(`st.u8 [mine], 1; ld.relaxed.gpu.u32 r0, [mine];
			a: add.u32 r1, r0, 1; atom.cas.b32 r2, [mine], r0, r1; setp.ne.u32 p, r2, r0; mov.u32 r0, r2; @p bra a;`),
		"exchange": body("atom.exch.b32 r0, [mine], 1; red.add.u32 [mine], 1;"),
	} {
		if result, err := s.prepare(t, true).run(); err != nil || len(result.Warnings) > 0 {
			t.Errorf("%s: %v, warnings %v", name, err, result.Warnings)
		}
	}
}

func TestCopiedPaddingIsOneWarning(t *testing.T) {
	s := body("st.u8 [mine], 1; ld.u32 r0, [mine]; // there\nmov.b64 d0, {r0, tid}; cvt.u32.u64 r1, d0; st.u32 [mine+256], r1; // here")
	result, err := s.prepare(t, true).run()
	if err != nil || len(result.Warnings) != 1 {
		t.Fatalf("%v, warnings %v", err, result.Warnings)
	}
	if w := result.Warnings[0]; w.Kind != ptx.UnwrittenCopy || w.Line != s.lineOf("here") || w.Other.Line != s.lineOf("there") || w.Size != 3 {
		t.Error(w)
	}
}

func bounds(ranges []ptx.Range) (all [][2]uint64) {
	for _, r := range ranges {
		all = append(all, [2]uint64{r.Start, r.End})
	}
	return all
}

func unwritten(s *ptx.Shadow, size uint64) (all [][2]uint64) {
	for start, end := range s.Unwritten(0, size) {
		all = append(all, [2]uint64{start, end})
	}
	return all
}

// stretches lists where a test's own record of bytes holds a value.
func stretches(bytes []bool, value bool) (all [][2]uint64) {
	for i, b := range bytes {
		if n := len(all); b == value && n > 0 && all[n-1][1] == uint64(i) {
			all[n-1][1]++
		} else if b == value {
			all = append(all, [2]uint64{uint64(i), uint64(i) + 1})
		}
	}
	return all
}

func TestFootprintKinds(t *testing.T) {
	s := body("ld.u8 r0, [in+3]; red.add.u32 [in+8], 1; st.volatile.u32 [in+12], 1; ld.acquire.gpu.u64 d0, [in+32];\nst.u32 [mine+4], 1; // here")
	result, err := s.prepare(t, true).run()
	if err != nil || len(result.Footprints) != 2 {
		t.Fatal(err, result.Footprints)
	}
	in, out := result.Footprints[0], result.Footprints[1]
	got := fmt.Sprint(bounds(in.Reads), bounds(in.Writes), bounds(in.Atomics), bounds(in.AtomicReads), bounds(out.Writes), unwritten(out.Region.Written, 512))
	if want := "[[3 4]] [] [[8 16]] [[32 40]] [[4 260]] [[0 4] [260 512]]"; got != want || out.Writes[0].Example.Line != s.lineOf("here") {
		t.Errorf("got %s at %v, want %s", got, out.Writes[0].Example, want)
	}
}

// scatter stores each thread's number, as 16 bits, at the place that its word of in names.
var scatter = body(`mad.lo.u32 r0, bid, 64, tid; mad.wide.u32 d0, r0, 4, in; ld.global.u32 r1, [d0];
	mad.wide.u32 d1, r1, 2, out; st.global.u16 [d1], r0;`)

func runScatter(t *testing.T, places []uint32, size int) (ptx.Result, *ptx.Region, error) {
	p := scatter.prepare(t, true)
	p.Grid, p.in.Bytes, p.out.Bytes = line(len(places)/64), view[byte](places), view[byte](make([]uint16, size/2))
	result, err := p.run()
	return result, p.out, err
}

func TestFootprintsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, threads := range []int{64, 640, 64000} {
		size := 5 * threads / 2 * 2
		places, touched := make([]uint32, threads), make([]bool, size)
		for i, place := range random.Perm(size / 2)[:threads] {
			places[i], touched[2*place], touched[2*place+1] = uint32(place), true, true
		}
		slices.Sort(places[:threads/2])
		result, out, err := runScatter(t, places, size)
		if err != nil || !slices.Equal(bounds(result.Footprints[1].Writes), stretches(touched, true)) ||
			!slices.Equal(unwritten(out.Written, uint64(size)), stretches(touched, false)) {
			t.Errorf("%d threads: %v, or the wrong bytes", threads, err)
		}
		for _, r := range result.Footprints[1].Writes {
			if e := r.Example; e != nil && uint64(2*places[e.Block.X*64+e.Thread.X])-r.Start >= r.End-r.Start {
				t.Fatalf("%v did not touch %d to %d", e, r.Start, r.End)
			}
		}
	}
}

func TestCheckedLaunchesRunAsIfInOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const threads = 1 << 17
	build, _ := debug.ReadBuildInfo()
	raceDetector := slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	for _, flaw := range []string{"none", "faults", "blocks race"} {
		if flaw == "blocks race" && raceDetector {
			continue // the kernel's race is then a real one
		}
		places := make([]uint32, threads)
		for i := range places {
			if places[i] = uint32(i); flaw == "blocks race" {
				places[i] %= 999
			} else if flaw == "faults" && i > 70000 && i%777 == 0 {
				places[i] = threads
			}
		}
		outcome := func(cores int) []any {
			runtime.GOMAXPROCS(cores)
			result, out, err := runScatter(t, places, 2*threads)
			if _, faulted := errors.AsType[*ptx.Fault](err); faulted != (flaw == "faults") {
				t.Fatalf("%s: %v", flaw, err)
			}
			return []any{err, out.Bytes, result.Nanos, unwritten(out.Written, 2*threads), result.Footprints[0].Reads, result.Footprints[1].Writes}
		}
		for want, run := outcome(1), 0; run < 3; run++ {
			if !reflect.DeepEqual(outcome(4), want) {
				t.Errorf("%s: four cores give another outcome than one", flaw)
			}
		}
	}
}

func TestShadowAgreesWithPlainFlags(t *testing.T) {
	const size = 40000
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		var shadows [2]ptx.Shadow
		flags := [2][]bool{make([]bool, size), make([]bool, size)}
		for step := range 30 {
			length := random.IntN(1 << random.IntN(15))
			to, at, from := step%2, random.IntN(size-length), random.IntN(size-length)
			copies := step%3 == 0
			if copies {
				shadows[to].Copy(uint64(at), &shadows[1-to], uint64(from), uint64(length))
			} else {
				shadows[to].Mark(uint64(at), uint64(length))
			}
			for i := range length {
				flags[to][at+i] = !copies || flags[1-to][from+i]
			}
		}
		if got, want := unwritten(&shadows[0], size), stretches(flags[0], false); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
