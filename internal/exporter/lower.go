package exporter

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/ptx"
)

// device is a device's place in its platform's list.
type device int

type program struct {
	name         string
	image        []byte
	built, stock bool
	// limits has the kernels that restrict the size of their groups.
	limits map[string]ptx.KernelInfo
}

type kernel struct {
	name, entry string
	program     *program
	args        map[uint64]argument
	// declared says that the SYCL has a function for the reader to fill in.
	declared bool
}

// argument is a pointer, bytes or an amount of local memory.
type argument struct {
	// pointer and bytes are expressions.
	pointer, bytes string
	size           uint64
}

func (a argument) isLocal() bool { return a.pointer == "" && a.bytes == "" }

func (e *exporter) lower(s *pitext.Statement) {
	call, isCall := s.Verb.Call()
	if !isCall {
		e.lowerAccess(s)
		return
	}
	switch call {
	case spec.DevicesGet, spec.DeviceSelect:
		for i, name := range s.Names {
			e.objects[name] = device(i)
		}
	case spec.ContextCreate:
		if e.contexts++; e.contexts == 2 {
			e.note("all contexts become one")
		}
	case spec.QueueCreate, spec.QueueCreateWithProperties:
		e.createQueue(call)
	case spec.QueueFinish:
		e.finish(object[*queue](e, s.Get("queue")))
	case spec.USMHostAlloc, spec.USMSharedAlloc, spec.USMDeviceAlloc, spec.USMPitchedAlloc:
		e.allocate(call)
	case spec.USMFree:
		e.free()
	case spec.ProgramCreateWithBinary, spec.ProgramBuild, spec.ProgramCompile, spec.ProgramLink, spec.KernelCreate:
		e.lowerProgram(call)
	case spec.CommandBufferCreate, spec.CommandBufferNDRangeKernel, spec.CommandBufferMemcpyUSM, spec.CommandBufferFillUSM,
		spec.CommandBufferPrefetchUSM, spec.CommandBufferAdviseUSM, spec.EnqueueCommandBuffer:
		e.lowerBuffer(call)
	case spec.KernelSetArg, spec.KernelSetArgPointer:
		e.setArg(s)
	case spec.EventCreate, spec.UserEventCreate:
		e.define(&event{user: true, pending: call == spec.UserEventCreate})
	case spec.EventSetStatus:
		e.setStatus()
	case spec.EventsWait:
		for _, done := range e.events("events") {
			e.wait(done)
		}
	case spec.EventGetProfilingInfo, spec.EventGetInfo, spec.QueueGetInfo:
		e.lowerLook(call)
	case spec.PlatformsGet, spec.PlatformGetInfo, spec.DeviceGetInfo, spec.DeviceSelectBinary, spec.GetDeviceAndHostTimer,
		spec.PeerAccessGetInfo, spec.ContextGetInfo, spec.ProgramGetInfo, spec.ProgramGetBuildInfo, spec.KernelGetInfo,
		spec.KernelGetGroupInfo, spec.USMGetMemAllocInfo:
		e.skipQuery()
	case spec.DeviceRetain, spec.DeviceRelease, spec.ContextRetain, spec.ContextRelease, spec.QueueRetain, spec.QueueRelease,
		spec.ProgramRetain, spec.ProgramRelease, spec.KernelRetain, spec.KernelRelease, spec.EventRetain, spec.EventRelease,
		spec.CommandBufferRetain, spec.CommandBufferRelease, spec.CommandBufferFinalize,
		spec.QueueFlush, spec.KernelSetExecInfo, spec.EventSetCallback, spec.USMImport, spec.USMRelease:
		// Objects last to the end, and the rest changes no byte and no order.
	default:
		e.enqueue(call)
	}
}

func (e *exporter) skipQuery() {
	if len(e.statement.Outputs) > 0 {
		e.note("the answer of %v is not checked", e.statement.Verb)
	}
}

// lowerLook keeps the queries through which a program learns that commands are complete.
func (e *exporter) lowerLook(call spec.CallID) {
	s, key := e.statement, e.number("key")
	switch answer := s.Expected("value"); {
	case call == spec.EventGetProfilingInfo && !e.fails():
		e.wait(object[*event](e, s.Get("event")))
		e.skipQuery()
	case call == spec.EventGetInfo && key == uint64(abi.EventInfoCommandExecutionStatus) && answer == pitext.Number(abi.EventComplete):
		if done := object[*event](e, s.Get("event")); done.isReal() {
			e.dialect.poll(done, s.Until)
		}
	case call == spec.QueueGetInfo && key == uint64(abi.QueueInfoEmpty) && answer == pitext.Number(1):
		e.finish(object[*queue](e, s.Get("queue")))
	default:
		e.skipQuery()
	}
}

func (e *exporter) useDevice() {
	// A device from a query, such as a context's, is one that the program has already.
	ref, _ := e.statement.Get("device").(pitext.Ref)
	switch d, listed := e.objects[ref.Name].(device); {
	case !listed:
	case e.ordinal == nil:
		e.ordinal = &d
	case *e.ordinal != d:
		refuse("the program uses more than one device")
	}
}

func (e *exporter) lowerProgram(call spec.CallID) {
	switch s := e.statement; call {
	case spec.ProgramCreateWithBinary:
		images := e.list("binaries")
		if len(images) == 0 {
			refuse("it has no image")
		}
		image := bytes.TrimRight(e.constant(images[0]), "\x00")
		if bytes.IndexByte(image, 0) >= 0 { // not text, so its zeros count
			image = e.constant(images[0])
		}
		e.define(&program{name: e.identifier("program"), image: image, stock: string(image) == pitext.StockPTX})
	case spec.ProgramCompile: // the link does the work
	case spec.ProgramBuild, spec.ProgramLink:
		var p *program
		if call == spec.ProgramBuild {
			p = object[*program](e, s.Get("program"))
		} else if inputs := e.list("inputs"); len(inputs) == 1 {
			p = object[*program](e, inputs[0])
			e.define(p)
		} else {
			refuse("export cannot link several programs")
		}
		if options, given := s.Get("options").(pitext.Data); given && e.scope.Size(options) > 0 {
			e.note("the build options are left out")
		}
		if !p.built {
			e.dialect.build(p)
			p.built = !e.fails()
		}
	default:
		k := &kernel{name: e.identifier("kernel"), entry: e.text("name"), program: object[*program](e, s.Get("program")), args: map[uint64]argument{}}
		if !k.program.built {
			refuse("its program is not built")
		}
		e.dialect.createKernel(k)
		e.define(k)
	}
}

// text returns a string argument.
func (e *exporter) text(name string) string {
	text, _, _ := bytes.Cut(e.constant(e.statement.Get(name)), []byte{0})
	return string(text)
}

// setArg makes no call: a launch gets the arguments that its kernel holds by then.
func (e *exporter) setArg(s *pitext.Statement) {
	k := object[*kernel](e, s.Get("kernel"))
	index, _ := s.Get("index").(pitext.Number)
	size, _ := s.Get("size").(pitext.Number)
	a := argument{size: uint64(size)}
	if data, isData := s.Get("value").(pitext.Data); isData {
		if a.bytes, a.size = e.bytes(data), e.scope.Size(data); s.Arg("size") != nil {
			a.size = min(a.size, uint64(size))
		}
	} else if s.Verb == pitext.Verb(spec.KernelSetArgPointer) {
		a.pointer = e.pointer(s.Get("value"))
	}
	if !e.fails() || s != e.statement {
		k.args[uint64(index)] = a
	}
}

// The work of commands. Pointers and bytes are expressions, and a 1D range has one row.
type (
	copyWork struct {
		dst, src                          string
		dstPitch, srcPitch, width, height uint64
		twoD                              bool
	}
	fillWork struct {
		dst, pattern string
		// patternSize is 0 for a memset of value.
		patternSize, pitch, width, height uint64
		value                             byte
		twoD                              bool
	}
	hintWork struct {
		ptr      string
		kind     memoryKind
		size     uint64
		prefetch bool
		advice   abi.Advice
	}
	launchWork struct {
		kernel *kernel
		args   []argument
		// local and offset may be nil.
		global, local, offset []uint64
	}
	globalWork struct {
		program      *program
		name, ptr    string
		offset, size uint64
		write        bool
	}
)

// work returns what a command does, or nil for one that only keeps order.
func (e *exporter) work(call spec.CallID) any {
	s := e.statement
	pointer := func(name string) string { return e.pointer(s.Get(name)) }
	twoD := s.Verb.Param("height") != nil
	width, height := e.number("size"), uint64(1)
	if twoD {
		width, height = e.number("width"), e.number("height")
	}
	var work any
	switch call {
	case spec.EnqueueEventsWait, spec.EnqueueEventsWaitWithBarrier, spec.EnqueueTimestampRecordingExp:
	case spec.EnqueueKernelLaunch:
		return e.launch()
	case spec.USMEnqueueMemcpy, spec.USMEnqueueMemcpy2D:
		work = copyWork{pointer("dst"), pointer("src"), e.number("dst_pitch"), e.number("src_pitch"), width, height, twoD}
	case spec.USMEnqueueMemset, spec.USMEnqueueMemset2D, spec.USMEnqueueFill, spec.USMEnqueueFill2D:
		fill := fillWork{dst: pointer("ptr"), pitch: e.number("pitch"), width: width, height: height, value: byte(e.number("value")), twoD: twoD}
		if s.Verb.Param("pattern") != nil {
			pattern, _ := s.Get("pattern").(pitext.Data)
			if fill.pattern, fill.patternSize = e.bytes(pattern), e.scope.Size(pattern); s.Arg("pattern_size") != nil {
				fill.patternSize = min(fill.patternSize, e.number("pattern_size"))
			}
			if fill.patternSize == 0 || width*height%fill.patternSize != 0 {
				refuse("its pattern does not divide its size")
			}
		}
		work = fill
	case spec.USMEnqueuePrefetch, spec.USMEnqueueMemAdvise:
		hint := hintWork{ptr: pointer("ptr"), size: width, prefetch: call == spec.USMEnqueuePrefetch, advice: abi.Advice(e.number("advice"))}
		if _, named := s.Get("ptr").(pitext.Ref); named {
			hint.kind = e.memory(s.Get("ptr")).kind
		}
		work = hint
	case spec.EnqueueDeviceGlobalVariableWrite:
		work = globalWork{object[*program](e, s.Get("program")), e.text("name"), pointer("src"), e.number("offset"), width, true}
	case spec.EnqueueDeviceGlobalVariableRead:
		work = globalWork{object[*program](e, s.Get("program")), e.text("name"), pointer("dst"), e.number("offset"), width, false}
	default:
		refuse("export covers one device, and no SPIR-V")
	}
	if width == 0 || height == 0 {
		return nil
	}
	return work
}

func (e *exporter) launch() any {
	s := e.statement
	sizes := func(name string) (numbers []uint64) {
		for _, item := range e.list(name) {
			numbers = append(numbers, uint64(item.(pitext.Number)))
		}
		return numbers
	}
	w := launchWork{kernel: object[*kernel](e, s.Get("kernel")), global: sizes("global_size"), local: sizes("local_size"), offset: sizes("global_offset")}
	for i := range e.list(pitext.KernelArgs) {
		set := s.SetArg(i)
		e.setArg(&set)
	}
	for i := range uint64(len(w.kernel.args)) {
		a, set := w.kernel.args[i]
		if !set {
			refuse("argument %d is not set", i)
		}
		w.args = append(w.args, a)
	}
	if dims := len(w.global); dims < 1 || dims > 3 || w.local != nil && len(w.local) != dims || w.offset != nil && len(w.offset) != dims {
		refuse("its sizes must have the same one to three dimensions")
	}
	if slices.Contains(w.global, 0) {
		return nil
	}
	if slices.Contains(w.local, 0) {
		refuse("its local size is 0")
	}
	if w.offset != nil && slices.Max(w.offset) == 0 {
		w.offset = nil
	}
	if params, stock := w.kernel.stockParams(); stock && !slices.EqualFunc(params, w.args, fits) {
		refuse("the arguments are not those of the stock kernel %s", w.kernel.entry)
	} else if len(w.args) == 0 && e.fails() {
		refuse("no argument is set")
	}
	return w
}

// stockKernel is a kernel of [pitext.StockPTX] in SYCL, where i is the item's number.
type stockKernel struct {
	params []stockParam
	body   string
}

type stockParam struct {
	name    string
	pointer bool
}

var stockKernels = map[string]stockKernel{
	"add": {[]stockParam{{"values", true}, {"term", false}}, "values[%s] += term;"},
	"slow_write": {[]stockParam{{"values", true}, {"value", false}, {"spins", false}},
		"for (volatile uint32_t left = spins; left != 0;) left = left - 1;\nvalues[%s] = value;"},
	"count_items": {[]stockParam{{"counter", true}},
		"sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>{*counter}.fetch_add(1);%.0s"},
	"copy_items": {[]stockParam{{"dst", true}, {"src", true}}, "dst[%[1]s] = src[%[1]s];"},
	"add_list":   {[]stockParam{{"head", true}, {"term", false}}, "for (uint32_t *node = head; node; node = *(uint32_t **)node) node[2] += term;%.0s"},
}

func (k *kernel) stockParams() ([]stockParam, bool) {
	stock, found := stockKernels[k.entry]
	return stock.params, found && k.program.stock
}

func fits(p stockParam, a argument) bool {
	return !a.isLocal() && (p.pointer && a.size == 8 || !p.pointer && a.size == 4)
}

func (a argument) String() string {
	switch {
	case a.pointer != "":
		return "a pointer"
	case a.isLocal():
		return fmt.Sprintf("%d bytes of local memory", a.size)
	}
	return fmt.Sprintf("%d bytes", a.size)
}
