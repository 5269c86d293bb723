package session

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// The tests here hold the session's data structures against simple models.
// The calls themselves are tested through guests, in package conformance.

func TestOverlapsAgreesWithMarkingBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		width, height := 1+random.Uint64N(6), 1+random.Uint64N(5)
		var regions [2]plugins.Region
		var marks [128]int
		want := false
		for i := range regions {
			r := plugins.Region{Address: abi.USMPtr(random.Uint64N(40)), Pitch: width + random.Uint64N(10)}
			regions[i] = r
			for n := range width * height {
				at := uint64(r.Address) + n/width*r.Pitch + n%width
				marks[at]++
				want = want || marks[at] > 1
			}
		}
		if got := overlaps(regions[0], regions[1], width, height); got != want {
			t.Fatalf("%d rows of %d at %+v: got %v", height, width, regions, got)
		}
	}
}

func TestHandlesAreNeverValidTwice(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var table handleTable
	var live []*event
	seen := map[uint32]bool{}
	for step := range 50_000 {
		if growing := step/5000%2 == 0; len(live) == 0 || random.IntN(4) > 0 == growing {
			e := new(event)
			if handle := table.add(e, nil); handle == 0 || seen[handle] {
				t.Fatalf("handle %d was given again", handle)
			}
			seen[e.handle], live = true, append(live, e)
			continue
		}
		i := random.IntN(len(live))
		e := live[i]
		if table.find(e.handle) != handled(e) {
			t.Fatalf("live handle %d is lost", e.handle)
		}
		table.remove(&e.object)
		live[i], live = live[len(live)-1], live[:len(live)-1]
		if table.find(e.handle) != nil {
			t.Fatalf("released handle %d is found", e.handle)
		}
	}
}

func TestHandlesRunOutRatherThanWrap(t *testing.T) {
	table := handleTable{last: 1<<32 - 100, limit: 1000}
	for previous := table.last; table.room() == nil; {
		handle := table.add(new(event), nil)
		if handle <= previous {
			t.Fatalf("handle %d follows %d", handle, previous)
		}
		previous = handle
	}
	if code := abi.CodeOf(table.room()); code != abi.ErrOutOfResources {
		t.Errorf("got %v", code)
	}
}

func TestSpansAgreeWithAnArray(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var tree spans[span[int]]
	var owners [3000]span[int]
	mostInTree := 0
	for step := 1; step < 50_000; step++ {
		start, size := random.Uint64N(2980), 1+random.Uint64N(20)
		if got, found := tree.find(start); got != owners[start] || found != (got.value != 0) {
			t.Fatalf("at %d: got %v, want %v", start, got, owners[start])
		}
		under := owners[start:][:size]
		got, found := tree.overlap(start, size)
		if !slices.Contains(under, got) || found != slices.ContainsFunc(under, func(s span[int]) bool { return s.value != 0 }) {
			t.Fatalf("%d bytes at %d: got %v of %v", size, start, got, under)
		}
		var changed span[int]
		if found {
			start, size = got.start, got.size
			tree.remove(start, size)
		} else {
			changed = span[int]{start, size, step}
			tree.add(start, size, changed)
		}
		for i := range size {
			owners[start+i] = changed
		}
		mostInTree = max(mostInTree, tree.byEnd.Len())
	}
	if mostInTree < youngSpans {
		t.Errorf("at most %d ranges were in the tree", mostInTree)
	}
}

func TestHeapBlocksNeverOverlapAndMergeAgain(t *testing.T) {
	const start, size = 1<<32 + leastAlignment, largestSlab
	random := rand.New(rand.NewPCG(7, 8))
	var h heap
	whole := &block{address: start, size: size}
	h.addFree(whole)
	var live []*block
	var taken spans[*block]
	var used uint64
	for step := 0; step < 100_000 || len(live) > 0; step++ {
		if step >= 100_000 || len(live) > 0 && random.IntN(2) == 0 {
			i := random.IntN(len(live))
			b := live[i]
			live[i], live, used = live[len(live)-1], live[:len(live)-1], used-b.size
			taken.remove(b.address, b.size)
			h.give(b)
			continue
		}
		want, alignment := alignUp(1+random.Uint64N(1<<random.IntN(21)), leastAlignment), uint64(leastAlignment)<<random.IntN(9)
		b := h.take(want, alignment)
		if b == nil {
			if used < size/2 {
				t.Fatalf("no room for %d bytes with only %d in use", want, used)
			}
			continue
		}
		if _, overlap := taken.overlap(b.address, b.size); overlap || b.size != want || b.address%alignment != 0 || b.address < start || b.address+b.size > start+size {
			t.Fatalf("%d bytes aligned to %d got %d at %#x", want, alignment, b.size, b.address)
		}
		taken.add(b.address, b.size, b)
		live, used = append(live, b), used+b.size
	}
	if h.take(size, leastAlignment) != whole {
		t.Error("the free blocks did not merge into the slab's first")
	}
}

func TestChosenGroupsFitWheneverOneCan(t *testing.T) {
	info := &plugins.Device{MaxGroupSize: 1024, MaxGroup: [3]uint32{1024, 1024, 64}, MaxGrid: [3]uint32{1<<31 - 1, 65535, 65535}}
	code := &kernelCode{device: &device{info: info}, KernelInfo: plugins.KernelInfo{MaxGroupSize: 1024}}
	for global, want := range map[[3]uint64][3]uint32{
		{1 << 20, 1, 1}:       {256, 1, 1},
		{1000, 1, 1}:          {250, 1, 1},
		{1009, 1, 1}:          {1, 1, 1},
		{1, 65536, 1}:         {1, 256, 1},
		{4096, 65536, 65536}:  {64, 2, 2},
		{256, 65535 * 509, 1}: {1, 509, 1},
		{5, 7, 3}:             {5, 7, 3},
	} {
		got := code.chooseGroup(global)
		err := code.fit(new(kernel), global, [3]uint64{uint64(got[0]), uint64(got[1]), uint64(got[2])}, new(plugins.Command))
		if got != want || err != nil {
			t.Errorf("%v: got %v, %v; want %v", global, got, err, want)
		}
	}
}
