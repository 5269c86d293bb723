package sim_test

import (
	_ "embed"
	"encoding/binary"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

//go:embed testdata/kernels.ptx
var kernels []byte

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulate(name string) *sim.Driver { return sim.New(must(profile.Load(name)), sim.Config{}) }

// rig is a context of any driver with a stream, the test kernels and a pinned page.
type rig struct {
	driver.Driver
	ctx    driver.Context
	stream driver.Stream
	module driver.Module
	page   []byte
	pinned driver.Ptr
}

func newRig(t *testing.T, drv driver.Driver, device driver.Device) *rig {
	r := &rig{Driver: drv, ctx: must(drv.DevicePrimaryCtxRetain(device))}
	r.stream = must(r.StreamCreate(r.ctx, 0))
	var log string
	var err error
	if r.module, log, err = r.ModuleLoad(r.ctx, [][]byte{kernels}, driver.JITOptions{}); err != nil {
		t.Fatal(err, log)
	}
	if r.page, r.pinned, err = r.MemHostAlloc(r.ctx, 4096); err != nil {
		t.Fatal(err)
	}
	clear(r.page)
	return r
}

// submit makes one call, on the rig's stream unless the op has its own.
func (r *rig) submit(op driver.Op, params ...byte) error {
	if op.Stream == 0 {
		op.Stream = r.stream
	}
	op.ParamSize = uint32(len(params))
	_, err := r.Submit(r.ctx, &driver.Batch{Ops: []driver.Op{op}, Params: params})
	return err
}

// run is submit, and a wait for the stream.
func (r *rig) run(op driver.Op, params ...byte) error {
	if err := r.submit(op, params...); err != nil {
		return err
	}
	return r.StreamSynchronize(r.ctx, r.stream)
}

// launch is one thread of a kernel.
func (r *rig) launch(kernel string) driver.Op {
	one := [3]uint32{1, 1, 1}
	return driver.Op{Kind: driver.OpLaunch, Function: must(r.ModuleGetFunction(r.ctx, r.module, kernel)), Grid: one, Block: one}
}

func pointer(p driver.Ptr) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(p)) }

func addParams(word driver.Ptr, amount uint32) []byte {
	return binary.LittleEndian.AppendUint32(pointer(word), amount)
}

// read copies memory through the pinned page, and gives nil if it cannot.
func (r *rig) read(from driver.Ptr, size uint64) []byte {
	// The real driver takes an address that it does not know for the host's, and crashes on it.
	if errorOf(r.PointerIsManaged(r.ctx, from)) != nil || r.run(driver.Op{Kind: driver.OpMemcpy, Dst: r.pinned, Src: from, Width: size}) != nil {
		return nil
	}
	return r.page[:size]
}

// sharedPages maps memory as a guest's is.
func sharedPages(t *testing.T, size int) []byte {
	fd := must(unix.MemfdCreate("pages", unix.MFD_CLOEXEC))
	defer unix.Close(fd)
	if err := unix.Ftruncate(fd, int64(size)); err != nil {
		t.Fatal(err)
	}
	pages := must(unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	return pages
}
