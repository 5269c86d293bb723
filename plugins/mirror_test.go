package plugins

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestChangesAreExactlyTheBytesThatDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		twin := make([]byte, 1+random.IntN(2000))
		view := slices.Clone(twin)
		for range random.IntN(6) {
			start := random.IntN(len(view))
			copy(view[start:], bytes.Repeat([]byte{1}, 1+random.IntN(1<<random.IntN(10))))
		}
		marked, previous := slices.Clone(twin), -1
		for start, end := range Changes(view, twin) {
			if start <= previous || end <= start {
				t.Fatalf("the run from %d to %d follows one that ends at %d", start, end, previous)
			}
			copy(marked[start:end], bytes.Repeat([]byte{1}, end-start))
			previous = end
		}
		if !bytes.Equal(marked, view) {
			t.Fatalf("got %v, want %v", marked, view)
		}
	}
}
