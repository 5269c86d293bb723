package exporter

import (
	"bytes"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/ptx"
)

//go:embed runtime/cuda.txt
var cudaRuntime string

// maxStreams is how many streams an out-of-order queue gets, as upstream. Past it, commands share them in turn.
const maxStreams = 128

// cuda writes C on the driver API. Commands with no order between them get streams of their own.
type cuda struct {
	*exporter
	// created are the streams that the program makes before its first line.
	created []string
}

type stream struct {
	name string
	// last is the event of its last command, if that has one, and busy says that the program has not waited for that.
	last *event
	busy bool
}

func (c *cuda) runtime() string {
	var streams strings.Builder
	for _, name := range c.created {
		fmt.Fprintf(&streams, "  CU(cuStreamCreate(&%s, CU_STREAM_NON_BLOCKING));\n", name)
	}
	return strings.Replace(cudaRuntime, "STREAMS\n", streams.String(), 1)
}

func (c *cuda) call(format string, args ...any) { c.printf("CU("+format+");", args...) }

func (c *cuda) attempt(calls func()) {
	c.printf("keep_errors(1);")
	calls()
	c.printf("keep_errors(0);")
}

func (c *cuda) createQueue(*queue) {}

func (c *cuda) isManaged(kind memoryKind) bool { return kind == sharedMemory && !c.options.PlainShared }

func (c *cuda) allocate(m *memory, alignment uint64) {
	const driverAlignment = 256
	if alignment > driverAlignment {
		c.note("the driver aligns to %d bytes, not %d", driverAlignment, alignment)
	}
	switch {
	case alignment&(alignment-1) != 0:
		refuse("the driver takes no alignment")
	case m.kind == guestMemory:
		c.printf("%s = new_buffer(%d);", m.name, m.size)
	case m.kind == deviceMemory:
		c.call("cuMemAlloc(&%s, %dULL)", m.name, m.size)
	case c.isManaged(m.kind):
		c.call("cuMemAllocManaged(&%s, %dULL, CU_MEM_ATTACH_GLOBAL)", m.name, m.size)
	case m.size == 0:
		refuse("the driver allows 0 bytes of host memory")
	default:
		c.printf("%s = new_pinned(%dULL);", m.name, m.size)
	}
}

func (c *cuda) free(ptr string, kind memoryKind) {
	if kind == deviceMemory || c.isManaged(kind) {
		c.call("cuMemFree(%s)", ptr)
	} else {
		c.call("cuMemFreeHost((void *)%s)", ptr)
	}
}

func (c *cuda) build(p *program) {
	image := c.fresh("image")
	c.declare(fmt.Sprintf("const char %s[] __attribute__((aligned(8))) =\n    %s", image, quote(p.image)))
	if p.limits == nil {
		c.declare("CUmodule " + p.name)
		p.limits = groupLimits(p.image)
	}
	c.call("cuModuleLoadData(&%s, %s)", p.name, image)
}

// groupLimits reads .reqntid and .maxntid. For an image that pihost cannot compile, the driver will say what is wrong.
func groupLimits(image []byte) map[string]ptx.KernelInfo {
	limits := map[string]ptx.KernelInfo{}
	if !bytes.Contains(image, []byte(".reqntid")) && !bytes.Contains(image, []byte(".maxntid")) {
		return limits
	}
	if compiled, err := ptx.Compile(ptx.Options{}, ptx.Source{Text: image}); err == nil {
		for _, info := range compiled.Kernels() {
			limits[info.Name] = info
		}
	}
	return limits
}

func (c *cuda) createKernel(k *kernel) {
	c.declare("CUfunction " + k.name)
	c.call("cuModuleGetFunction(&%s, %s, %s)", k.name, k.program.name, quote([]byte(k.entry)))
}

// streamFor picks a stream on which nothing is pending that cmd need not follow.
func (c *cuda) streamFor(cmd *command, after []*event) *stream {
	q := cmd.queue
	i := slices.IndexFunc(q.streams, func(s *stream) bool {
		return q.inOrder || cmd.afterAll || !s.busy || slices.Contains(after, s.last)
	})
	switch {
	case i >= 0:
		return q.streams[i]
	case len(q.streams) == maxStreams:
		if q.turn++; q.turn == 1 {
			c.note("over %d commands could run at once, so from here some share a stream", maxStreams)
		}
		return q.streams[q.turn%maxStreams]
	}
	s := &stream{name: c.fresh("stream")}
	c.declare("CUstream " + s.name)
	q.streams, c.created = append(q.streams, s), append(c.created, s.name)
	return s
}

func (c *cuda) submit(cmd *command) {
	q, after := cmd.queue, cmd.after
	if q.barrier != nil {
		after = append(after, q.barrier)
	}
	s := c.streamFor(cmd, after)
	for _, other := range q.streams {
		if cmd.afterAll && other != s && other.busy {
			c.printf("follow(%s, %s);", s.name, other.name)
		}
	}
	for _, earlier := range after {
		if earlier.stream != s {
			c.call("cuStreamWaitEvent(%s, %s, 0)", s.name, earlier.name)
		}
	}
	switch w := cmd.work.(type) {
	case copyWork:
		if w.twoD {
			c.printf("copy_2d(%s, %d, %s, %d, %d, %d, %s);", w.dst, w.dstPitch, w.src, w.srcPitch, w.width, w.height, s.name)
		} else {
			c.call("cuMemcpyAsync(%s, %s, %d, %s)", w.dst, w.src, w.width, s.name)
		}
	case fillWork:
		c.fill(w, s)
	case hintWork:
		c.hint(w, s)
	case launchWork:
		c.launch(w, s)
	case globalWork:
		dst, src := fmt.Sprintf("find_global(%s, %s) + %d", w.program.name, quote([]byte(w.name)), w.offset), w.ptr
		if !w.write {
			dst, src = src, dst
		}
		c.call("cuMemcpyAsync(%s, %s, %d, %s)", dst, src, w.size, s.name)
	}
	if s.last, s.busy = cmd.event, true; cmd.event != nil {
		cmd.event.stream = s
		c.declare("CUevent " + cmd.event.name)
		c.printf("%s = record(%s);", cmd.event.name, s.name)
	}
	if cmd.barrier {
		q.barrier = cmd.event
	}
}

func (c *cuda) fill(w fillWork, s *stream) {
	switch {
	case w.patternSize > 0:
		c.printf("fill(%s, %d, %d, %d, %s, %d, %s);", w.dst, w.pitch, w.width, w.height, w.pattern, w.patternSize, s.name)
	case w.twoD:
		c.call("cuMemsetD2D8Async(%s, %d, %d, %d, %d, %s)", w.dst, w.pitch, w.value, w.width, w.height, s.name)
	default:
		c.call("cuMemsetD8Async(%s, %d, %d, %s)", w.dst, w.value, w.width, s.name)
	}
}

// advice has the driver's call for each of PI's bits, from the lowest.
var advice = []struct {
	name  string
	onCPU int
}{
	{"SET_READ_MOSTLY", 0}, {"UNSET_READ_MOSTLY", 0},
	{"SET_PREFERRED_LOCATION", 0}, {"UNSET_PREFERRED_LOCATION", 0}, {"SET_ACCESSED_BY", 0}, {"UNSET_ACCESSED_BY", 0},
	{"SET_PREFERRED_LOCATION", 1}, {"UNSET_PREFERRED_LOCATION", 1}, {"SET_ACCESSED_BY", 1}, {"UNSET_ACCESSED_BY", 1},
}

// hint has the guards of the CUDA backend, less those that are reverted.
func (c *cuda) hint(w hintWork, s *stream) {
	kept := func(name string) bool { return !slices.Contains(c.options.Reverted, name) }
	if w.kind == guestMemory || !c.isManaged(w.kind) && kept(fix.HintManagedOnly) {
		c.printf("// The hint is ignored: the memory is not managed.")
		return
	}
	const unsets = abi.AdviceUnsetReadMostly | abi.AdviceUnsetPreferredLocation | abi.AdviceUnsetAccessedBy
	const forDevice = abi.AdviceSetPreferredLocation | abi.AdviceUnsetPreferredLocation | abi.AdviceSetAccessedBy | abi.AdviceUnsetAccessedBy
	guarded := forDevice
	if w.advice == abi.AdviceReset {
		guarded = unsets
	}
	hint := func(isGuarded bool, format string, args ...any) {
		if isGuarded && kept(fix.HintConcurrentAccess) {
			format = "if (has_concurrent_access()) " + format
		}
		c.printf(format, args...)
	}
	switch {
	case w.prefetch:
		hint(true, "prefetch(%s, %d, %s);", w.ptr, w.size, s.name)
	case w.advice == abi.AdviceReset && kept(fix.AdviceReset):
		w.advice = unsets
	case w.advice == abi.AdviceReset:
		hint(true, "advise(%s, %d, (CUmem_advise)0, 0);", w.ptr, w.size)
	}
	for i, a := range advice {
		if bit := abi.Advice(1) << i; w.advice&bit != 0 {
			hint(guarded&bit != 0, "advise(%s, %d, CU_MEM_ADVISE_%s, %d);", w.ptr, w.size, a.name, a.onCPU)
		}
	}
}

func (c *cuda) launch(w launchWork, s *stream) {
	var args []string
	var localBytes uint64
	for _, a := range w.args {
		switch {
		case a.pointer != "":
			args = append(args, "&(Ptr){"+a.pointer+"}")
		case a.isLocal():
			// The kernel gets an offset into one block, aligned as the widest element that could fill it.
			const widestType = 128
			alignment := max(1, min(a.size&-a.size, widestType))
			localBytes = (localBytes + alignment - 1) &^ (alignment - 1)
			args, localBytes = append(args, fmt.Sprintf("&(uint64_t){%d}", localBytes)), localBytes+a.size
		default:
			args = append(args, a.bytes+".at")
		}
	}
	function := w.kernel.name
	if w.offset != nil {
		function = c.fresh("twin")
		c.createKernel(&kernel{name: function, entry: w.kernel.entry + "_with_offset", program: w.kernel.program})
		args = append(args, "(uint32_t[3]){"+commas(w.offset)+"}")
	}
	const usualLocalLimit = 48 << 10
	if localBytes > usualLocalLimit {
		c.call("cuFuncSetAttribute(%s, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, %d)", function, localBytes)
	}
	grid, block := launchShape(w)
	if slices.Max(grid[:]) > math.MaxUint32 || slices.Max(block[:]) > math.MaxUint32 || localBytes > math.MaxInt32 {
		refuse("its sizes do not fit the driver's parameters")
	}
	params := "NULL"
	if len(args) > 0 {
		params = "((void *[]){" + strings.Join(args, ", ") + "})"
	}
	c.call("cuLaunchKernel(%s, %s, %s, %d, %s, %s, NULL)", function, commas(grid[:]), commas(block[:]), localBytes, s.name, params)
}

// launchShape picks a block, if the launch has none, that divides the global size and keeps the grid within CUDA's limits.
func launchShape(w launchWork) (grid, block [3]uint64) {
	extent := func(d ptx.Dim3) []uint64 { return []uint64{uint64(d.X), uint64(max(d.Y, 1)), uint64(max(d.Z, 1))} }
	preferredBlock, limits := uint64(256), w.kernel.program.limits[w.kernel.entry]
	if most := extent(limits.MaxThreads); most[0] != 0 {
		preferredBlock = min(preferredBlock, most[0]*most[1]*most[2])
	}
	if w.local == nil && limits.ReqThreads.X != 0 {
		w.local = extent(limits.ReqThreads)
	}
	maxGrid, maxBlock := [3]uint64{math.MaxInt32, 65535, 65535}, [3]uint64{1024, 1024, 64}
	grid, block = [3]uint64{1, 1, 1}, [3]uint64{1, 1, 1}
	copy(grid[:], w.global)
	if copy(block[:], w.local) == 0 {
		for i := range block {
			for size := maxBlock[i]; size > 0; size-- {
				if grid[i]%size == 0 && grid[i]/size <= maxGrid[i] {
					block[i] = size
				}
			}
		}
		for i := range block {
			for size := block[i]; size <= maxBlock[i] && size*block[(i+1)%3]*block[(i+2)%3] <= preferredBlock; size++ {
				if grid[i]%size == 0 {
					block[i] = size
				}
			}
		}
	}
	for i := range grid {
		if grid[i]%block[i] != 0 {
			refuse("the size of its groups does not divide its global size")
		}
		grid[i] /= block[i]
	}
	return grid, block
}

func commas(numbers []uint64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

func (c *cuda) wait(e *event) {
	c.call("cuEventSynchronize(%s)", e.name)
	e.stream.busy = e.stream.busy && e.stream.last != e
}

func (c *cuda) poll(e *event, until bool) {
	if until {
		c.printf("while (cuEventQuery(%s) == CUDA_ERROR_NOT_READY) continue;", e.name)
	}
	c.call("cuEventQuery(%s)", e.name)
}

func (c *cuda) finish(q *queue) {
	for _, s := range q.streams {
		if s.busy {
			c.call("cuStreamSynchronize(%s)", s.name)
		}
		s.busy = false
	}
	q.barrier = nil
}
