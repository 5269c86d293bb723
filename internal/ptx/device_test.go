package ptx_test

import (
	"encoding/binary"
	"os"
	"testing"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx"
)

// device is a test's device memory.
type device struct{ regions []ptx.Region }

func (d *device) Resolve(address uint64) (ptx.Region, bool) {
	for _, r := range d.regions {
		if address-r.Base < uint64(len(r.Bytes)) {
			return r, true
		}
	}
	return ptx.Region{}, false
}

// add makes a region of some storage. The result is good until the next call.
func (d *device) add(storage []byte) *ptx.Region {
	d.regions = append(d.regions, ptx.Region{Base: uint64(len(d.regions)+1) << 36, Bytes: storage})
	return &d.regions[len(d.regions)-1]
}

func (d *device) alloc(size int) *ptx.Region {
	return d.add(view[byte](make([]uint64, size/8+1))[:size])
}

func (d *device) load(tb testing.TB, sources ...string) *ptx.Module {
	tb.Helper()
	program, err := compile(sources...)
	if err != nil {
		tb.Fatal(err)
	}
	module, err := program.Load(func(g ptx.Global) (ptx.Region, error) { return *d.alloc(int(g.Size)), nil })
	if err != nil {
		tb.Fatal(err)
	}
	return module
}

func compile(texts ...string) (*ptx.Program, error) {
	var sources []ptx.Source
	for _, text := range texts {
		sources = append(sources, ptx.Source{Text: []byte(text)})
	}
	return ptx.Compile(ptx.Options{}, sources...)
}

func kernelOf(tb testing.TB, module *ptx.Module, name string) *ptx.Kernel {
	tb.Helper()
	kernel, ok := module.Kernel(name)
	if !ok {
		tb.Fatalf("no kernel %s", name)
	}
	return kernel
}

func view[To, From any](s []From) []To {
	var to To
	var from From
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

func pack(values ...uint64) (params []byte) {
	for _, value := range values {
		params = binary.LittleEndian.AppendUint64(params, value)
	}
	return params
}

func line(x int) ptx.Dim3 { return ptx.Dim3{X: uint32(x), Y: 1, Z: 1} }

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// inBothModes runs a test without the checks, then with them.
func inBothModes(t *testing.T, test func(t *testing.T, check bool)) {
	t.Run("unchecked", func(t *testing.T) { test(t, false) })
	t.Run("checked", func(t *testing.T) { test(t, true) })
}
