package cuda

//go:generate clang++-19 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_50 -O2 -fno-unroll-loops -S testdata/kernels.cu -o testdata/kernels.ptx

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/cuda/libcuda"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

//go:embed testdata/kernels.ptx
var testPTX []byte

const (
	// gpu stands for the real driver where a profile's name is expected.
	gpu       = "gpu"
	guestSize = 256 << 20
	contextID = 1
)

// rig is a backend with a host that checks what the kit promises of one.
type rig struct {
	testing.TB
	*Backend
	spy      *spy
	guest    []byte
	nextView uint64
	lastID   uint64
	program  plugins.ObjectID
	byName   map[string]plugins.ObjectID

	pending  map[plugins.CommandID]*plugins.Command
	results  map[plugins.CommandID]error
	doomed   map[plugins.CommandID]bool
	awaited  plugins.CommandID
	warnings []string
	// completed, if set, hears of each command that succeeds.
	completed func(*plugins.Command)
}

// spy counts a driver's stream calls, and can refuse them.
type spy struct {
	driver.Driver
	calls  map[driver.OpKind]int
	refuse func(*driver.Op) error
}

func (s *spy) Submit(ctx driver.Context, batch *driver.Batch) (int, error) {
	for i := range batch.Ops {
		if s.refuse != nil {
			if err := s.refuse(&batch.Ops[i]); err != nil {
				_, _ = s.Driver.Submit(ctx, &driver.Batch{Ops: batch.Ops[:i], Params: batch.Params})
				return i, err
			}
		}
		s.calls[batch.Ops[i].Kind]++
	}
	return s.Driver.Submit(ctx, batch)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// onBoth runs a test on the simulated driver and on the real one.
func onBoth(t *testing.T, test func(t *testing.T, machine string)) {
	for _, machine := range []string{profile.Default, gpu} {
		t.Run(machine, func(t *testing.T) { test(t, machine) })
	}
}

// newRig opens a backend whose shared memory is plain unless the options say
// otherwise. The spy hides the simulated driver's Adopter, so it acts as a real one.
func newRig(t testing.TB, machine string, options plugins.Options) *rig {
	return newRigOn(t, options, Config{Simulated: machine != gpu}, func(guest []byte) driver.Driver {
		return &spy{Driver: openDriver(t, machine, guest), calls: map[driver.OpKind]int{}}
	})
}

func openDriver(t testing.TB, machine string, guest []byte) driver.Driver {
	if machine != gpu {
		return sim.New(must(profile.Load(machine)), sim.Config{Guest: guest, Stdout: os.Stdout})
	}
	runtime.LockOSThread()
	drv, err := libcuda.Open()
	if errors.Is(err, plugins.ErrNoDriver) || errors.Is(err, driver.ErrNoDevice) {
		t.Skip("needs a GPU:", err)
	}
	return must(drv, err)
}

func newRigOn(t testing.TB, options plugins.Options, config Config, open func(guest []byte) driver.Driver) *rig {
	r := &rig{
		TB: t, lastID: contextID, nextView: 4096, byName: map[string]plugins.ObjectID{},
		guest:   must(unix.Mmap(-1, 0, guestSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)),
		pending: map[plugins.CommandID]*plugins.Command{}, results: map[plugins.CommandID]error{}, doomed: map[plugins.CommandID]bool{},
	}
	drv := open(r.guest)
	r.spy, _ = drv.(*spy)
	r.Backend = must(New(drv, r, options, config))
	r.check(r.CreateContext(plugins.Context{ID: contextID, Devices: []plugins.DeviceID{0}}))
	t.Cleanup(func() {
		for id := range r.memory.allocations {
			r.Release(id)
		}
	})
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) Begin(cmd *plugins.Command) {
	if slices.ContainsFunc(cmd.Wait, func(id plugins.CommandID) bool { return r.results[id] != nil || r.doomed[id] }) {
		cmd.Op, r.doomed[cmd.ID] = plugins.OpMarker, true
	}
}

func (r *rig) Complete(cmd *plugins.Command, err error) {
	if r.pending[cmd.ID] == nil {
		r.Fatalf("command %d was completed twice", cmd.ID)
	}
	delete(r.pending, cmd.ID)
	switch {
	case err != nil:
		r.results[cmd.ID] = err
	case r.doomed[cmd.ID]:
		r.results[cmd.ID] = abi.ErrExecStatusErrorForEventsInWaitList
	case r.completed != nil:
		r.completed(cmd)
	}
}

func (r *rig) Pending(id plugins.CommandID) *plugins.Command { return r.pending[id] }
func (r *rig) Awaited() plugins.CommandID                    { return r.awaited }
func (r *rig) Warn(message string)                           { r.warnings = append(r.warnings, message) }
func (r *rig) Report(finding plugins.Finding)                { r.Error(finding.Message) }
func (r *rig) GuestMemory() []byte                           { return r.guest }
func (r *rig) Stdout() *os.File                              { return os.Stdout }
func (r *rig) Logger() hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Output: r.Output(), Level: hclog.Debug})
}

func (r *rig) newID() plugins.ObjectID {
	r.lastID++
	return plugins.ObjectID(r.lastID)
}

func (r *rig) queue(flags abi.QueueFlags) plugins.ObjectID {
	id := r.newID()
	r.check(r.CreateQueue(plugins.Queue{ID: id, Context: contextID, Flags: flags}))
	return id
}

// buffer is an allocation, or ordinary guest memory.
type buffer struct {
	plugins.Allocation
	plugins.Placement
	view []byte
}

func (b buffer) at(offset, pitch uint64) plugins.Region {
	return plugins.Region{Address: b.Address + abi.USMPtr(offset), Pitch: pitch, Kind: b.Kind}
}

func (b buffer) word(i int) uint32 { return binary.LittleEndian.Uint32(b.view[4*i:]) }

func (r *rig) allocate(kind abi.MemType, size uint64) buffer {
	r.Helper()
	b := buffer{Allocation: plugins.Allocation{ID: r.newID(), Context: contextID, Kind: kind, Size: size, Alignment: 256, Paged: true}}
	if kind != abi.MemDevice {
		b.View, b.view = abi.GuestPtr(r.nextView), r.guest[r.nextView:][:size]
		r.nextView = alignUp(r.nextView+size, 256)
	}
	if b.Address = abi.USMPtr(b.View); kind != abi.MemUnknown {
		var err error
		b.Placement, err = r.Allocate(b.Allocation)
		r.check(err)
	}
	return b
}

func (r *rig) build(images ...[]byte) (plugins.ProgramInfo, error) {
	r.program = r.newID()
	clear(r.byName)
	return r.BuildProgram(plugins.Program{ID: r.program, Context: contextID, Images: images})
}

func (r *rig) kernel(name string) plugins.ObjectID {
	if r.program == 0 {
		must(r.build(testPTX))
	}
	if r.byName[name] == 0 {
		r.byName[name] = r.newID()
		must(r.CreateKernel(plugins.Kernel{ID: r.byName[name], Program: r.program, Name: name}))
	}
	return r.byName[name]
}

// launch takes arguments of fixed size, wider ones first.
func (r *rig) launch(q plugins.ObjectID, name string, groups, items uint32, args ...any) *plugins.Command {
	cmd := &plugins.Command{Op: plugins.OpLaunch, Queue: q, Kernel: r.kernel(name), Grid: [3]uint32{groups, 1, 1}, Group: [3]uint32{items, 1, 1}}
	for _, arg := range args {
		cmd.Data = must(binary.Append(cmd.Data, binary.LittleEndian, arg))
	}
	return r.number(cmd)
}

func (r *rig) copy(q plugins.ObjectID, dst, src plugins.Region, width, height uint64) *plugins.Command {
	return r.number(&plugins.Command{Op: plugins.OpCopy, Queue: q, Dst: dst, Src: src, Width: width, Height: height})
}

func (r *rig) fill(q plugins.ObjectID, dst plugins.Region, pattern []byte, width, height uint64) *plugins.Command {
	return r.number(&plugins.Command{Op: plugins.OpFill, Queue: q, Dst: dst, Data: pattern, Width: width, Height: height})
}

func (r *rig) number(cmd *plugins.Command) *plugins.Command {
	cmd.ID, cmd.Watched = plugins.CommandID(r.newID()), true
	cmd.Origin = plugins.Origin{Call: "enqueue", Number: uint64(cmd.ID)}
	return cmd
}

func after(cmd *plugins.Command, earlier ...*plugins.Command) *plugins.Command {
	for _, other := range earlier {
		cmd.Wait = append(cmd.Wait, other.ID)
	}
	return cmd
}

func (r *rig) enqueue(commands ...*plugins.Command) {
	for _, cmd := range commands {
		r.pending[cmd.ID] = cmd
	}
	r.Submit(commands)
}

// wait polls until some commands are complete, and gives their errors.
func (r *rig) wait(commands ...*plugins.Command) (err error) {
	r.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for _, cmd := range commands {
		for r.awaited = max(r.awaited, cmd.ID); r.pending[cmd.ID] != nil; {
			if time.Now().After(deadline) {
				r.Fatalf("command %d does not complete", cmd.ID)
			}
			r.Poll()
			if r.config.Simulated {
				runtime.Gosched()
			}
		}
		if failure := r.results[cmd.ID]; failure != nil {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (r *rig) run(commands ...*plugins.Command) {
	r.Helper()
	r.enqueue(commands...)
	r.check(r.wait(commands...))
}

// read fetches a buffer's bytes by a copy.
func (r *rig) read(b buffer) buffer {
	r.Helper()
	out := r.allocate(abi.MemUnknown, b.Size)
	r.run(r.copy(r.queue(0), out.at(0, b.Size), b.at(0, b.Size), b.Size, 1))
	return out
}
