package ptxscan

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// boundOf reads a body in a kernel whose one parameter is in %n, and whose thread's index is in %i.
func boundOf(t *testing.T, body string) *Bound {
	kernels := map[string]Kernel{}
	Scan([]byte(`.extern .entry other(); .visible .entry k(.param .align 4 .b8 p[8]) .reqntid 4, 2 {
		.reg .b32 %n; .loc 1 2 3
		ld.param.u32 %n, [p+4]; mov.u32 %i, %tid.x; `+body+`} .func f() { L: bra L; }`), kernels)
	if len(kernels) != 1 || kernels["k"].RequiredGroup != [3]uint32{4, 2, 1} {
		t.Fatalf("%q gives %+v", body, kernels)
	}
	return kernels["k"].Bound([]driver.Param{{Size: 8}})
}

func stepsFor(b *Bound, n uint32) (int, bool) {
	return b.Steps([3]uint32{1, 1, 1}, [3]uint32{32, 1, 1}, binary.LittleEndian.AppendUint64(nil, uint64(n)<<32))
}

func TestBounds(t *testing.T) {
	const (
		noBound   = 0
		stride    = "L: add.s32 %i, %i, %ntid.x; setp.lt.u32 %p, %i, %n; @%p bra L;"
		countDown = "L: add.s32 %n, %n, -1; setp.eq.s32 %p, %n, 0; @!%p bra.uni L;"
	)
	for _, c := range []struct {
		name, body string
		n          uint32
		// want leaves out the two instructions before the body.
		want int
	}{
		{"straight", "@%p bra END; add.u32 %r, %r, 1; END: ret;", 0, 3},
		{"comments", "// TOP: call\n/* } bra TOP; */ bra TOP; TOP: .pragma \"call;\"; { ret; }", 0, 2},
		{"one stride", stride, 32, 3},
		{"three strides", stride, 65, 9},
		{"too many strides", stride, 1 << 20, noBound},
		{"count down", countDown, 5, 15},
		{"count down from zero", countDown, 0, noBound},
		{"each thread's own count", "and.b32 %n, %i, 3; add.s32 %n, %n, 1;" + countDown, 0, 14},
		{"halving", "L: shr.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra L;", 128, 24},
		{"an index that wraps", "L: add.s32 %i, %i, 0x80000000; setp.lt.u32 %p, %i, %n; @%p bra L;", 0xffffffff, noBound},
		{"a count from memory", "ld.global.nc.v2.u32 {%a, %n}, [%x];" + countDown, 1, noBound},
		{"a count that some threads load", "setp.eq.u32 %q, %i, 7; @%q ld.shared::cta.u32 %n, [%x];" + countDown, 1, noBound},
		{"a count that no thread loads", "setp.eq.u32 %q, %i, 32; @%q ld.shared::cta.u32 %n, [%x];" + countDown, 1, 5},
		{"a count from a float", "cvt.rzi.u32.f32 %n, %f;" + countDown, 1, noBound},
		{"a spin", "L: ld.volatile.u32 %n, [%x]; setp.eq.u32 %p, %n, 0; @%p bra L;", 1, noBound},
		{"endless", "L: bra L;", 0, noBound},
		{"labels in scopes", "{ L: bra L; } { L: ret; }", 0, noBound},
		{"a call", "call.uni f, ();", 0, noBound},
		{"a sleep", "nanosleep.u32 1000000;", 0, noBound},
	} {
		steps, found := stepsFor(boundOf(t, c.body), c.n)
		if found != (c.want != noBound) || found && steps != c.want+2 {
			t.Errorf("%s has %d steps (%t), want %d", c.name, steps-2, found, c.want)
		}
	}
}

func TestABoundFollowsTheArguments(t *testing.T) {
	b := boundOf(t, "L: add.s32 %n, %n, -1; setp.gt.s32 %p, %n, 0; @%p bra L;")
	for _, n := range []uint32{1, 1 << 30, 1, 2, 1 << 30} {
		if steps, found := stepsFor(b, n); found != (n <= 2) || found && steps != 2+3*int(n) {
			t.Errorf("%d turns have %d steps (%t)", n, steps, found)
		}
	}
}

// Whatever 32-bit values the operands hold within their intervals, the result lies within its own.
func TestIntervalsHoldTheTrueResult(t *testing.T) {
	truths := map[string]func(x, y, z int64) int64{
		"neg": func(x, _, _ int64) int64 { return -x }, "not": func(x, _, _ int64) int64 { return ^x },
		"add": func(x, y, _ int64) int64 { return x + y }, "sub": func(x, y, _ int64) int64 { return x - y },
		"mad.lo": func(x, y, z int64) int64 { return x*y + z },
		"min":    func(x, y, _ int64) int64 { return min(x, y) }, "max": func(x, y, _ int64) int64 { return max(x, y) },
		"and": func(x, y, _ int64) int64 { return x & y }, "or": func(x, y, _ int64) int64 { return x | y },
		"xor": func(x, y, _ int64) int64 { return x ^ y },
		"shl": func(x, y, _ int64) int64 { return x << uint32(y) }, "shr": func(x, y, _ int64) int64 { return x >> uint32(y) },
		"div": func(x, y, _ int64) int64 { return x / max(y, 1) }, "rem": func(x, y, _ int64) int64 { return x % max(y, 1) },
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		k := kind{32, random.IntN(2) == 0}
		var ranges [3]interval
		var values [3]int64
		for i := range ranges {
			lo := []int64{0, 0, 1 << 31, 1 << 32}[random.IntN(4)] + random.Int64N(40) - 10
			width := random.Int64N(1 << []int{0, 3, 31}[random.IntN(3)])
			ranges[i], values[i] = k.wrap(interval{lo, lo + width}), int64(uint32(lo+random.Int64N(width+1)))
			if k.signed {
				values[i] = int64(int32(values[i]))
			}
		}
		for name, truth := range truths {
			want := int64(uint32(truth(values[0], values[1], values[2])))
			if got := kinds["u32"].wrap(operations[name](k, ranges[0], ranges[1], ranges[2])); want < got.lo || want > got.hi {
				t.Fatalf("%s of %v in %v is %d, outside %v", name, values, ranges, want, got)
			}
		}
		x, y := values[0], values[1]
		for name, r := range relations {
			holds := x < y && r&less != 0 || x == y && r&equal != 0 || x > y && r&greater != 0
			result, part := r.test(ranges[0], ranges[1]), r.narrow(ranges[0], ranges[1])
			if holds && (result.hi == 0 || x < part.lo || x > part.hi) || !holds && result.lo == 1 {
				t.Fatalf("%s of %v in %v gives %v and %v", name, values, ranges, result, part)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(".entry k(.param .u32 n) { ld.param.u32 %n, [n]; L: add.s32 %n, %n, -1; setp.gt.s32 %p, %n, 0; @%p bra L; }")
	f.Add(".entry k(.param .u32 n) { L: ; @; @!; , ; mov.u32 ,; bra L; }")
	f.Fuzz(func(t *testing.T, source string) {
		kernels := map[string]Kernel{}
		Scan([]byte(source), kernels)
		for _, k := range kernels {
			if steps, found := stepsFor(k.Bound([]driver.Param{{Size: 8}}), 3); found && steps > MaxSteps {
				t.Errorf("a bound of %d", steps)
			}
		}
	})
}
