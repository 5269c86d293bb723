package mirror_test

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// caller assembles a guest with 8 MiB of memory, whose export "call" passes
// its arguments on to one WASI function.
func caller(function string, params ...api.ValueType) []byte {
	sized := func(b ...byte) []byte { return append([]byte{byte(len(b))}, b...) }
	section := func(id byte, parts ...[]byte) []byte { // of one item
		return append([]byte{id}, sized(append([]byte{1}, bytes.Join(parts, nil)...)...)...)
	}
	body := []byte{0} // no locals
	for i := range params {
		body = append(body, 0x20, byte(i)) // local.get
	}
	return bytes.Join([][]byte{
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(1, []byte{0x60}, sized(params...), sized(api.ValueTypeI32)),
		section(2, sized([]byte("wasi_snapshot_preview1")...), sized([]byte(function)...), []byte{0, 0}),
		section(3, []byte{0}),
		section(5, []byte{0, 0x80, 1}),
		section(7, sized([]byte("call")...), []byte{0, 1}),
		section(10, sized(append(body, 0x10, 0, 0x0B)...)), // call 0, end
	}, nil)
}

type fixedMemory []byte

func (m fixedMemory) Reallocate(size uint64) []byte { return m[:size] }
func (fixedMemory) Free()                           {}

// callWASI calls a function from a guest whose stdin and stdout are both file.
func (r *rig) callWASI(file *os.File, function string, arguments ...uint64) {
	ctx := experimental.WithMemoryAllocator(r.Context(), experimental.MemoryAllocatorFunc(
		func(_, _ uint64) experimental.LinearMemory { return fixedMemory(r.memory) }))
	runtime := wazero.NewRuntime(ctx)
	defer runtime.Close(ctx)
	_, err := r.InstantiateWASI(ctx, runtime)
	must(r, err)
	params := runtime.Module("wasi_snapshot_preview1").ExportedFunctionDefinitions()[function].ParamTypes()
	config := wazero.NewModuleConfig().WithStdin(file).WithStdout(file).WithRandSource(rand.Reader)
	guest, err := runtime.InstantiateWithConfig(ctx, caller(function, params...), config)
	must(r, err)
	errno, err := guest.ExportedFunction("call").Call(ctx, arguments...)
	if err != nil || errno[0] != 0 {
		r.Fatalf("%s gave errno %v, error %v", function, errno, err)
	}
}

func TestWASIOnViews(t *testing.T) {
	// Two iovecs at address 0 cover all of the view but its first and last byte.
	const at, size, stdin, stdout, resultAt = mib, 2*mib + 100, 0, 1, 16
	onSystems(t, func(t *testing.T) {
		r := newRig(t)
		s := r.allocate(at, size)
		_, err := binary.Encode(r.memory, binary.LittleEndian, []uint32{at + 1, 99, at + 100, size - 101})
		must(t, err)
		file, err := os.Create(filepath.Join(t.TempDir(), "data"))
		must(t, err)
		defer file.Close()
		// runKernel leaves chunks that are absent, clean and dirty.
		runKernel := func() []byte {
			r.launch()
			_, _ = rand.Read(r.onDevice(s))
			r.finish()
			s.view[chunk] = s.view[10*chunk]
			want := bytes.Clone(r.onDevice(s))
			want[chunk] = want[10*chunk]
			return want
		}

		written := runKernel()[1 : size-1]
		r.callWASI(file, "fd_write", stdout, 0, 2, resultAt)
		if got, _ := os.ReadFile(file.Name()); !bytes.Equal(got, written) {
			t.Error("fd_write did not write what the kernel did")
		}

		_, err = file.Seek(0, io.SeekStart)
		must(t, err)
		want := runKernel()
		copy(want[1:], written)
		r.callWASI(file, "fd_read", stdin, 0, 2, resultAt)
		r.launch()
		if !bytes.Equal(r.onDevice(s), want) {
			t.Error("the device lacks what fd_read read")
		}

		want = runKernel()
		r.callWASI(file, "random_get", at, size)
		r.launch()
		if tail := r.onDevice(s)[size-32:]; bytes.Equal(tail, want[size-32:]) || !bytes.Equal(tail, s.view[size-32:]) {
			t.Error("the device lacks what random_get wrote")
		}
	}, usual, ordinaryUser, oldKernel, refused)
}
