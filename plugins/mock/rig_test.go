package mock_test

import (
	_ "embed"
	"encoding/binary"
	"os"
	"testing"
	"time"
	"unsafe"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock"
	"github.com/pihost/pihost/plugins/mock/profile"
)

//go:embed testdata/faults/kernels.ptx
var kernels []byte

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig plays the host and its guest to one mock, with a context and the test kernels on the last device.
type rig struct {
	t       testing.TB
	backend plugins.Backend
	stepper plugins.Stepper // nil unless it checks
	guest   []byte

	device           plugins.DeviceID
	context, program plugins.ObjectID
	lastObject       plugins.ObjectID
	lastCall         uint64
	nextView         uint64
	kernels          map[string]kernel

	pending  map[plugins.CommandID]*plugins.Command
	perQueue map[plugins.ObjectID]int
	failures map[plugins.CommandID]error
	findings []plugins.Finding
	// completed, if set, is told of each command that ends.
	completed func(*plugins.Command)
	batch     [1]*plugins.Command
}

type kernel struct {
	id     plugins.ObjectID
	params []plugins.Param
}

var checked = plugins.Options{Check: true}

func on(name string, options plugins.Options) plugins.Options {
	options.Profile = must(profile.Read(name))
	return options
}

func newRig(t testing.TB, options plugins.Options) *rig {
	r := &rig{
		t: t, nextView: 1 << 20, kernels: map[string]kernel{}, perQueue: map[plugins.ObjectID]int{},
		pending: map[plugins.CommandID]*plugins.Command{}, failures: map[plugins.CommandID]error{},
		guest: must(unix.Mmap(-1, 0, 4<<30, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)),
	}
	r.backend = must(mock.New(r, options))
	r.stepper, _ = r.backend.(plugins.Stepper)
	t.Cleanup(func() {
		r.backend.Close()
		r.must(unix.Munmap(r.guest))
	})
	var devices []plugins.DeviceID
	for _, platform := range r.backend.Describe().Platforms {
		devices = devices[:0]
		for range platform.Devices {
			devices = append(devices, r.device)
			r.device++
		}
	}
	r.device--
	r.context = r.newObject()
	r.must(r.backend.CreateContext(plugins.Context{ID: r.context, Devices: devices}))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Begin(*plugins.Command) {}

func (r *rig) Complete(c *plugins.Command, err error) {
	if r.pending[c.ID] != c {
		r.t.Fatalf("command %d ended twice", c.ID)
	}
	delete(r.pending, c.ID)
	r.perQueue[c.Queue]--
	if err != nil {
		r.failures[c.ID] = err
	}
	if r.completed != nil {
		r.completed(c)
	}
}

func (r *rig) Pending(id plugins.CommandID) *plugins.Command { return r.pending[id] }
func (r *rig) Awaited() plugins.CommandID                    { return 0 }
func (r *rig) Warn(string)                                   {}
func (r *rig) Report(finding plugins.Finding)                { r.findings = append(r.findings, finding) }
func (r *rig) GuestMemory() []byte                           { return r.guest }
func (r *rig) Stdout() *os.File                              { return os.Stdout }
func (r *rig) Logger() hclog.Logger                          { return hclog.NewNullLogger() }

func (r *rig) newObject() plugins.ObjectID {
	r.lastObject++
	return r.lastObject
}

// origin makes a call whose number is also its event and its command's ID.
func (r *rig) origin(call string) plugins.Origin {
	r.lastCall++
	return plugins.Origin{Call: call, Number: r.lastCall, Event: abi.Event(r.lastCall)}
}

const inOrder, outOfOrder = abi.QueueFlags(0), abi.QueueOutOfOrderExecModeEnable

func (r *rig) queue(flags abi.QueueFlags) plugins.ObjectID {
	id := r.newObject()
	r.must(r.backend.CreateQueue(plugins.Queue{ID: id, Context: r.context, Device: r.device, Flags: flags}))
	return id
}

// buffer is an allocation or ordinary guest memory, from some offset on.
type buffer struct {
	id plugins.ObjectID
	plugins.Region
	view []byte
}

func (b buffer) at(offset int) buffer {
	b.Address += abi.USMPtr(offset)
	if b.view != nil && offset >= 0 {
		b.view = b.view[offset:]
	}
	return b
}

func (b buffer) words() []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b.view[0])), len(b.view)/4)
}

// tryAlloc gives ordinary guest memory for abi.MemUnknown.
func (r *rig) tryAlloc(kind abi.MemType, size uint64) (buffer, error) {
	b := buffer{id: r.newObject(), Region: plugins.Region{Kind: kind, Address: abi.USMPtr(r.nextView)}}
	request := plugins.Allocation{ID: b.id, Context: r.context, Device: r.device, Kind: kind, Size: size, Alignment: 256, Origin: r.origin("alloc")}
	if kind != abi.MemDevice {
		request.View, b.view = abi.GuestPtr(r.nextView), r.guest[r.nextView:][:size]
		r.nextView += (size + 255) &^ 255
	}
	if kind == abi.MemUnknown {
		return b, nil
	}
	placement, err := r.backend.Allocate(request)
	b.Address = placement.Address
	return b, err
}

func (r *rig) alloc(kind abi.MemType, size uint64) buffer { return must(r.tryAlloc(kind, size)) }

// free tells of the guest's call. The allocation lasts until it is released.
func (r *rig) free(b buffer) { r.backend.(plugins.FreeWatcher).Freed(b.id, r.origin("free")) }

type event = plugins.CommandID

func (r *rig) submit(call string, c *plugins.Command) event {
	c.Origin = r.origin(call)
	c.ID, c.Watched = event(c.Origin.Number), true
	if c.Height == 0 {
		c.Height, c.Dst.Pitch, c.Src.Pitch = 1, c.Width, c.Width
	}
	r.pending[c.ID] = c
	r.perQueue[c.Queue]++
	r.batch[0] = c
	r.backend.Submit(r.batch[:])
	return c.ID
}

func (r *rig) fill(q plugins.ObjectID, dst buffer, size uint64, value byte, after ...event) event {
	return r.submit("fill", &plugins.Command{Op: plugins.OpFill, Queue: q, Dst: dst.Region, Width: size, Data: []byte{value}, Wait: after})
}

func (r *rig) copy(q plugins.ObjectID, dst, src buffer, size uint64, after ...event) event {
	return r.submit("copy", &plugins.Command{Op: plugins.OpCopy, Queue: q, Dst: dst.Region, Src: src.Region, Width: size, Wait: after})
}

func (r *rig) kernel(name string) kernel {
	if r.program == 0 {
		r.program = r.newObject()
		must(r.backend.BuildProgram(plugins.Program{ID: r.program, Context: r.context, Device: r.device, Images: [][]byte{kernels}}))
	}
	if r.kernels[name].id == 0 {
		id := r.newObject()
		r.kernels[name] = kernel{id, must(r.backend.CreateKernel(plugins.Kernel{ID: id, Program: r.program, Name: name})).Params}
	}
	return r.kernels[name]
}

// launch runs a kernel in groups of up to 256 items. Each argument is a buffer, an int, or an event to wait for.
func (r *rig) launch(q plugins.ObjectID, name string, items uint32, args ...any) event {
	k := r.kernel(name)
	group := min(items, 256)
	c := &plugins.Command{Op: plugins.OpLaunch, Queue: q, Kernel: k.id, Grid: [3]uint32{items / group, 1, 1}, Group: [3]uint32{group, 1, 1}}
	for _, arg := range args {
		switch arg := arg.(type) {
		case buffer:
			c.Data = binary.LittleEndian.AppendUint64(c.Data, uint64(arg.Address))
		case int:
			c.Data = binary.LittleEndian.AppendUint32(c.Data, uint32(arg))
		case event:
			c.Wait = append(c.Wait, arg)
		}
	}
	return r.submit("launch", c)
}

func (r *rig) look(look plugins.Look) {
	if r.stepper != nil {
		r.stepper.Step(look)
	}
}

// pollUntil calls Poll, as the host does while commands are pending.
func (r *rig) pollUntil(done func() bool) {
	r.t.Helper()
	for start := time.Now(); !done(); r.backend.Poll() {
		if time.Since(start) > 20*time.Second {
			r.t.Fatalf("%d commands never end", len(r.pending))
		}
	}
}

func (r *rig) wait(e event) {
	r.look(plugins.Look{Commands: []event{e}})
	if r.pending[e] != nil {
		r.pollUntil(func() bool { return r.pending[e] == nil })
		r.look(plugins.Look{Commands: []event{e}})
	}
}

func (r *rig) finish(q plugins.ObjectID) {
	r.look(plugins.Look{Queue: q})
	r.pollUntil(func() bool { return r.perQueue[q] == 0 })
}

// ended is the guest's asking for an event's status.
func (r *rig) ended(e event) bool {
	r.look(plugins.Look{Kind: plugins.LookPoll, Commands: []event{e}})
	return r.pending[e] == nil
}

// exit runs what is left, as the host does when the guest ends.
func (r *rig) exit() {
	for q := plugins.ObjectID(1); q <= r.lastObject; q++ {
		if r.perQueue[q] > 0 {
			r.look(plugins.Look{Kind: plugins.LookRoom, Queue: q})
		}
	}
	r.pollUntil(func() bool { return len(r.pending) == 0 })
}

func (r *rig) mustBeClean() {
	r.t.Helper()
	if r.exit(); len(r.findings) > 0 || len(r.failures) > 0 {
		r.t.Fatalf("findings: %+v\nfailures: %v", r.findings, r.failures)
	}
}

// eachMode runs a right program in every mode of the mock.
func eachMode(t *testing.T, program func(*rig)) {
	for name, options := range map[string]plugins.Options{
		"checked": checked, "checked-plain": {Check: true, Shared: plugins.SharedPlain}, "seeded": {Check: true, Seed: 3},
		"unchecked": {}, "unchecked-plain": {Shared: plugins.SharedPlain}, "unchecked-sync": {Sync: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, options)
			program(r)
			r.mustBeClean()
		})
	}
}

func (r *rig) expect(what string, got, want any) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("%s is %v, want %v", what, got, want)
	}
}
