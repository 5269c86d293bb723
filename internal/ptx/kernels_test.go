package ptx_test

import (
	"fmt"
	"hash/fnv"
	"strings"
	"testing"

	"github.com/pihost/pihost/internal/ptx"
)

const sampleKernels = "../../testdata/kernels/"

func TestSampleKernels(t *testing.T) {
	inBothModes(t, func(t *testing.T, check bool) {
		const items = 4096
		var d device
		module := d.load(t, readFile(t, sampleKernels+"kernels.ptx"))
		in, random := *d.alloc(4 * items), uint32(1)
		for i := range items {
			random = random*1664525 + 1013904223
			view[uint32](in.Bytes)[i] = random
		}
		for expected := range strings.Lines(readFile(t, sampleKernels+"expected.txt")) {
			name, out := strings.Fields(expected)[0], d.alloc(4*items)
			_, err := kernelOf(t, module, name).Run(&ptx.Launch{
				Grid: line(16), Block: line(256), Params: pack(in.Base, out.Base, items), Memory: &d, Check: check})
			hash := fnv.New32a()
			hash.Write(out.Bytes)
			if got := fmt.Sprintf("%s %08x\n", name, hash.Sum32()); err != nil || got != expected {
				t.Errorf("got %q, %v; want %q", got, err, expected)
			}
		}
	})
}
