package ptx

import (
	"math/rand/v2"
	"testing"

	"github.com/pihost/pihost/internal/ptx/fp"
)

// The recorded answers hold too few halves to reach every tie.
func TestFusedHalvesAgreeWithTheGeneralRounding(t *testing.T) {
	random, f := rand.New(rand.NewPCG(5, 6)), fp.Half
	for range 1 << 20 {
		a, b, c := random.Uint64N(1<<16), random.Uint64N(1<<16)&^(1<<random.IntN(10)-1), random.Uint64N(1<<16)
		want := f.FMA(f.Value(a), f.Value(b), f.Value(c), fp.NearestEven)
		if got := halves().fused(uint16(a), uint16(b), uint16(c)); uint64(got) != want {
			t.Fatalf("%#x * %#x + %#x gives %#x, want %#x", a, b, c, got, want)
		}
	}
}

func TestAnyTiny(t *testing.T) {
	for bits, want := range map[uint32]bool{0: false, 1 << 31: false, 1: true, 1<<31 | 1<<22: true, 1 << 23: true, 1<<23 + 1: false, 1<<32 - 1: false} {
		for lane := range warpSize {
			var singles [warpSize]uint32
			singles[lane] = bits
			if anyTiny(&singles, allLanes) != want || anyTiny(&singles, 1<<lane) != want || anyTiny(&singles, ^(1<<lane)) {
				t.Errorf("%#x in lane %d: want %v", bits, lane, want)
			}
		}
	}
}
