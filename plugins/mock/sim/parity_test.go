package sim_test

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/cuda/libcuda"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

// TestGPUParity makes the same calls on the real driver and on a simulation of
// its machine. It ends by ruining the real context. With -v it prints the real answers.
func TestGPUParity(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	hardware, err := libcuda.Open()
	if errors.Is(err, plugins.ErrNoDriver) || errors.Is(err, driver.ErrNoDevice) {
		t.Skipf("needs a GPU: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	machine := must(profile.Capture(hardware))
	answers := interview(t, hardware)
	t.Logf("the hardware's answers:\n%s", strings.Join(answers, "\n"))
	compareAnswers(t, interview(t, sim.New(must(profile.Parse([]byte(machine))), sim.Config{})), answers)
}

// recorded is what TestGPUParity printed on an H200 with CUDA 13.0.
//
//go:embed testdata/answers.txt
var recorded string

func TestRecordedParity(t *testing.T) {
	compareAnswers(t, interview(t, simulate("h100-linux")), strings.Split(strings.TrimSpace(recorded), "\n"))
}

func compareAnswers(t *testing.T, simulated, hardware []string) {
	if len(simulated) != len(hardware) {
		t.Fatalf("%d simulated answers, and %d from hardware", len(simulated), len(hardware))
	}
	for i := range simulated {
		if simulated[i] != hardware[i] {
			t.Errorf("simulated: %s\nhardware:  %s", simulated[i], hardware[i])
		}
	}
}

// transcript collects a driver's answers.
type transcript struct {
	*rig
	t       *testing.T
	answers []string
}

func (s *transcript) note(question string, answer any) {
	s.t.Logf("%s: %v", question, answer) // at once and in full, in case the driver crashes later
	if err, failed := answer.(error); failed {
		answer, _ = errors.AsType[driver.Result](err)
	} else if answer == nil {
		answer = "ok"
	}
	s.answers = append(s.answers, fmt.Sprintf("%s: %v", question, answer))
}

// either is a call's error, or else its value.
func either[T any](value T, err error) any {
	if err != nil {
		return err
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// interview makes good and bad calls. It never allocates managed memory.
func interview(t *testing.T, drv driver.Driver) []string {
	s := &transcript{rig: newRig(t, drv, 0), t: t}
	device := must(s.MemAlloc(s.ctx, 4096))
	s.askDevices()
	s.askAllocation(device)
	s.askMappings()
	s.askTransfers(device)
	s.askHostMemory(device)
	s.askModules()
	s.askLaunches(device)
	s.askEvents()
	s.askFault(device)
	return s.answers
}

func (s *transcript) askDevices() {
	missing := driver.Device(must(s.DeviceGetCount()))
	s.note("name of a missing device", errorOf(s.DeviceGetName(missing)))
	s.note("attribute of a missing device", errorOf(s.DeviceGetAttribute(driver.AttrWarpSize, missing)))
	s.note("unknown attribute", errorOf(s.DeviceGetAttribute(9999, 0)))
	s.note("context of a missing device", errorOf(s.DevicePrimaryCtxRetain(missing)))
	s.note("peer attribute with itself", either(s.DeviceGetP2PAttribute(driver.P2PAccessSupported, 0, 0)))
	s.note("enable peer access to itself", s.CtxEnablePeerAccess(s.ctx, s.ctx))
	s.note("disable peer access to itself", s.CtxDisablePeerAccess(s.ctx, s.ctx))
}

func (s *transcript) askAllocation(device driver.Ptr) {
	s.note("allocation is aligned", device%256 == 0)
	s.note("allocate 0 bytes", errorOf(s.MemAlloc(s.ctx, 0)))
	s.note("allocate more than the device has", errorOf(s.MemAlloc(s.ctx, 2*must(s.DeviceTotalMem(0)))))
	s.note("free null", s.MemFree(s.ctx, 0))
	s.note("free an interior pointer", s.MemFree(s.ctx, device+256))
	_, spare, err := s.MemHostAlloc(s.ctx, 4096)
	s.note("free pinned memory as device memory", cmp.Or(err, s.MemFree(s.ctx, spare)))
	other := must(s.MemAlloc(s.ctx, 64))
	s.note("free", s.MemFree(s.ctx, other))
	s.note("free again", s.MemFree(s.ctx, other))
	s.note("unknown pointer is managed", either(s.PointerIsManaged(s.ctx, 0x1234_5000)))
	s.askHints("device", device)
	s.askHints("pinned", s.pinned)
}

// askMappings asks for device memory at addresses of the caller's choice.
func (s *transcript) askMappings() {
	const size = 64 << 20
	for _, at := range []driver.Ptr{0x2000_0060_0000, 0x2000_8000_0000, 0x2f00_4000_0000} {
		what := fmt.Sprintf("%d MiB at %#x", size>>20, at)
		err := s.MemMapDevice(s.ctx, at, size)
		if s.note("map "+what, err); err == nil {
			s.note("memset "+what, s.run(driver.Op{Kind: driver.OpMemset8, Dst: at, Width: 4, Value: 3}))
			s.note("read "+what, s.read(at, 4))
			defer func() { s.note("unmap "+what, s.MemUnmapDevice(s.ctx, at, size)) }()
		}
	}
}

func (s *transcript) askHints(kind string, p driver.Ptr) {
	s.note(kind+" memory is managed", either(s.PointerIsManaged(s.ctx, p)))
	s.note("prefetch "+kind+" memory", s.run(driver.Op{Kind: driver.OpPrefetch, Dst: p, Width: 256}))
	for _, advice := range []driver.Advice{0, driver.AdviseSetReadMostly, driver.AdviseSetPreferredLocation, driver.AdviseUnsetAccessedBy} {
		s.note(fmt.Sprintf("advice %d on %s memory", advice, kind), s.MemAdvise(s.ctx, p, 256, advice, 0))
	}
}

func (s *transcript) askTransfers(d driver.Ptr) {
	for _, step := range []struct {
		question string
		op       driver.Op
	}{
		{"memset of bytes", driver.Op{Kind: driver.OpMemset8, Dst: d, Width: 4096, Value: 0x101}},
		{"memset of halves", driver.Op{Kind: driver.OpMemset16, Dst: d + 2, Width: 3, Value: 0x0302}},
		{"memset of words", driver.Op{Kind: driver.OpMemset32, Dst: d + 8, Width: 2, Value: 0x07060504}},
		{"memset of rows", driver.Op{Kind: driver.OpMemset2D, Dst: d + 17, DstPitch: 4, Width: 2, Height: 3, Value: 8}},
		{"copy of rows", driver.Op{Kind: driver.OpMemcpy2D, Dst: d + 32, DstPitch: 5, Src: d + 2, SrcPitch: 6, Width: 3, Height: 2}},
		{"write of a value", driver.Op{Kind: driver.OpWriteValue, Dst: d + 44, Value: 9}},
		{"misaligned memset of halves", driver.Op{Kind: driver.OpMemset16, Dst: d + 1, Width: 1}},
		{"misaligned memset of words", driver.Op{Kind: driver.OpMemset32, Dst: d + 2, Width: 1}},
		{"memset of 0 bytes", driver.Op{Kind: driver.OpMemset8, Dst: d}},
		{"memset past the end", driver.Op{Kind: driver.OpMemset8, Dst: d + 4000, Width: 97}},
		{"memset of unknown memory", driver.Op{Kind: driver.OpMemset8, Dst: 0x1234_5000, Width: 4}},
		{"memset of overlapping rows", driver.Op{Kind: driver.OpMemset2D, Dst: d + 64, DstPitch: 2, Width: 4, Height: 2}},
		{"copy of 0 bytes", driver.Op{Kind: driver.OpMemcpy, Dst: d, Src: s.pinned}},
		{"copy to past the end", driver.Op{Kind: driver.OpMemcpy, Dst: d + 4000, Src: s.pinned, Width: 97}},
		{"copy from past the end", driver.Op{Kind: driver.OpMemcpy, Dst: s.pinned, Src: d + 4000, Width: 97}},
		{"copy of 0 rows", driver.Op{Kind: driver.OpMemcpy2D, Dst: d, DstPitch: 8, Src: s.pinned, SrcPitch: 8, Width: 8}},
		{"copy of overlapping rows", driver.Op{Kind: driver.OpMemcpy2D, Dst: d + 64, DstPitch: 4, Src: s.pinned, SrcPitch: 8, Width: 8, Height: 2}},
		{"copy of rows to the very end", driver.Op{Kind: driver.OpMemcpy2D, Dst: d + 3988, DstPitch: 100, Src: s.pinned, SrcPitch: 8, Width: 8, Height: 2}},
		{"copy of rows past the end", driver.Op{Kind: driver.OpMemcpy2D, Dst: d + 3989, DstPitch: 100, Src: s.pinned, SrcPitch: 8, Width: 8, Height: 2}},
	} {
		s.note(step.question, s.run(step.op))
	}
	s.note("the transfers leave", s.read(d, 48))
}

func (s *transcript) askHostMemory(device driver.Ptr) {
	const part = 64 << 10
	pages := sharedPages(s.t, 3*part)
	first := must(s.MemHostRegister(s.ctx, pages[:part]))
	second := must(s.MemHostRegister(s.ctx, pages[part:2*part]))
	s.note("distance between registrations", second-first)
	s.note("register again", errorOf(s.MemHostRegister(s.ctx, pages[:part])))
	s.note("register with an overlap", errorOf(s.MemHostRegister(s.ctx, pages[part+4096:])))
	s.note("copy from registered memory", s.run(driver.Op{Kind: driver.OpMemcpy, Dst: device + 64, Src: second - 8, Width: 8}))
	s.note("copy across registrations", s.run(driver.Op{Kind: driver.OpMemcpy, Dst: device + 64, Src: second - 8, Width: 16}))
	s.note("copy into unregistered pages", s.run(driver.Op{Kind: driver.OpMemcpy, Dst: second + part - 8, Src: device, Width: 16}))
	s.note("kernel on registered memory", s.run(s.launch("add"), addParams(second, 5)...))
	s.note("the host sees", pages[part])
	s.askHints("registered", first)

	const at = 0x2800_0000_0000
	err := s.MemMapHost(s.ctx, at, pages[part:2*part])
	if s.note("map registered pages again", err); err == nil {
		s.note("the second mapping holds", s.read(at, 4))
		s.note("unmap host pages", s.MemUnmapHost(s.ctx, at, part))
	}

	s.note("unregister other pages", s.MemHostUnregister(s.ctx, pages[2*part:]))
	s.note("unregister from the middle", s.MemHostUnregister(s.ctx, pages[4096:part]))
	s.note("unregister", errors.Join(s.MemHostUnregister(s.ctx, pages[:part]), s.MemHostUnregister(s.ctx, pages[part:2*part])))
	s.note("unregister again", s.MemHostUnregister(s.ctx, pages[:part]))
}

func (s *transcript) askModules() {
	load := func(image []byte) error {
		_, _, err := s.ModuleLoad(s.ctx, [][]byte{image}, driver.JITOptions{})
		return err
	}
	changed := func(from, to string) []byte { return bytes.Replace(kernels, []byte(from), []byte(to), 1) }
	s.note("load text that is not PTX", load([]byte("not a program")))
	s.note("load an unknown instruction", load(changed("atom.global", "atomic.global")))
	s.note("load a later PTX version", load(changed(".version 6.0", ".version 9.9")))
	s.note("load a missing function", load(changed("\tret;", "\tcall absent, ();\n\tret;")))
	s.note("number of kernels", len(must(s.ModuleFunctionNames(s.ctx, s.module))))
	s.note("unknown kernel", errorOf(s.ModuleGetFunction(s.ctx, s.module, "absent")))
	_, _, err := s.ModuleGetGlobal(s.ctx, s.module, "absent")
	s.note("unknown variable", err)
	variable, size, err := s.ModuleGetGlobal(s.ctx, s.module, "answer")
	s.note("size of a variable", either(size, err))
	s.note("a variable holds", s.read(variable, 4))
	s.note("free a variable", s.MemFree(s.ctx, variable+4))

	add := s.launch("add").Function
	s.note("parameters", either(s.FuncGetParams(s.ctx, add)))
	s.note("dynamic shared memory", either(s.FuncGetAttribute(s.ctx, add, driver.FuncMaxDynamicSharedSizeBytes)))
	for _, kernel := range []string{"add", "narrow", "fixed"} {
		s.note("most threads of "+kernel, either(s.FuncGetAttribute(s.ctx, s.launch(kernel).Function, driver.FuncMaxThreadsPerBlock)))
	}
}

func (s *transcript) askLaunches(device driver.Ptr) {
	params := addParams(device+128, 1)
	shaped := func(kernel string, grid, block [3]uint32, shared uint32) error {
		op := s.launch(kernel)
		op.Grid, op.Block, op.SharedBytes = grid, block, shared
		if kernel != "add" {
			return s.run(op)
		}
		return s.run(op, params...)
	}
	one := [3]uint32{1, 1, 1}
	for _, grid := range [][3]uint32{{3, 2, 2}, {0, 1, 1}, {1, 65536, 1}} {
		s.note(fmt.Sprint("grid of ", grid), shaped("add", grid, one, 0))
	}
	for _, block := range [][3]uint32{{1024, 1, 1}, {1, 0, 1}, {2048, 1, 1}, {1, 1, 65}, {64, 32, 1}} {
		s.note(fmt.Sprint("block of ", block), shaped("add", one, block, 0))
	}
	s.note("block past .maxntid", shaped("narrow", one, [3]uint32{65, 1, 1}, 0))
	s.note("block as .reqntid", shaped("fixed", one, [3]uint32{32, 2, 1}, 0))
	s.note("block unlike .reqntid", shaped("fixed", one, [3]uint32{64, 1, 1}, 0))

	add := s.launch("add")
	most := must(s.DeviceGetAttribute(driver.AttrMaxSharedMemoryPerBlockOptin, 0))
	s.note("shared memory past the default", shaped("add", one, one, 48<<10+1))
	s.note("raise the limit too far", s.FuncSetAttribute(s.ctx, add.Function, driver.FuncMaxDynamicSharedSizeBytes, most+1))
	s.note("raise the limit", s.FuncSetAttribute(s.ctx, add.Function, driver.FuncMaxDynamicSharedSizeBytes, most))
	s.note("shared memory at the limit", shaped("add", one, one, uint32(most)))
	s.note("too many bytes of parameters", s.run(add, append(addParams(device+132, 0), 0, 0, 0, 0)...))
	s.note("the launches leave", s.read(device+128, 4))

	add.ParamSize = uint32(len(params))
	graph := must(s.GraphInstantiate(s.ctx, &driver.Batch{Ops: []driver.Op{add, add}, Params: params}))
	s.note("launch a graph", s.submit(driver.Op{Kind: driver.OpGraphLaunch, Graph: graph}))
	add.Kind, add.Graph, add.Value = driver.OpGraphSetNode, graph, 1
	s.note("change a node", s.submit(add, addParams(device+128, 0x10000)...))
	add.Grid[0] = 0
	s.note("give a node an empty grid", s.submit(add, params...))
	s.note("launch the changed graph", s.run(driver.Op{Kind: driver.OpGraphLaunch, Graph: graph}))
	s.note("the graphs leave", s.read(device+128, 4))
	s.note("destroy a graph", s.GraphDestroy(s.ctx, graph))
}

func (s *transcript) askEvents() {
	start, end := must(s.EventCreate(s.ctx, true)), must(s.EventCreate(s.ctx, true))
	untimed := must(s.EventCreate(s.ctx, false))
	s.note("wait for an event never recorded", s.EventSynchronize(s.ctx, start))
	s.note("query it", either(s.EventQuery(s.ctx, start)))
	s.note("hold a stream for it", s.run(driver.Op{Kind: driver.OpWaitEvent, Event: start}))
	s.note("time between events never recorded", errorOf(s.EventElapsedTime(s.ctx, start, end)))
	for _, event := range []driver.Event{start, end, untimed} {
		s.note("record an event", s.run(driver.Op{Kind: driver.OpEventRecord, Event: event}))
	}
	forwards, err := s.EventElapsedTime(s.ctx, start, end)
	s.note("time runs forwards", either(forwards > 0, err))
	backwards, err := s.EventElapsedTime(s.ctx, end, start)
	s.note("time runs backwards", either(backwards < 0, err))
	s.note("time to an event without timing", errorOf(s.EventElapsedTime(s.ctx, start, untimed)))
	s.note("an idle stream is done", either(s.StreamQuery(s.ctx, s.stream)))
}

func (s *transcript) askFault(device driver.Ptr) {
	other := must(s.StreamCreate(s.ctx, 0))
	s.note("misaligned write of a value", s.run(driver.Op{Kind: driver.OpWriteValue, Dst: device + 2}))
	s.note("launch a kernel that faults", s.submit(s.launch("add"), addParams(0x1234_5000, 1)...))
	s.note("wait for it", s.StreamSynchronize(s.ctx, s.stream))
	s.note("then query another stream", either(s.StreamQuery(s.ctx, other)))
	s.note("then memset", s.submit(driver.Op{Kind: driver.OpMemset8, Stream: other, Dst: device, Width: 4}))
	s.note("then allocate", errorOf(s.MemAlloc(s.ctx, 64)))
	s.note("then free", s.MemFree(s.ctx, device))
	s.note("then read an attribute", either(s.DeviceGetAttribute(driver.AttrWarpSize, 0)))
}
