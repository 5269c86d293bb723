package exporter

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/plain"
)

//go:embed runtime/sycl.txt
var syclRuntime string

// sycl writes C++ that leaves order to the runtime's own queues and events.
type sycl struct{ *exporter }

func (s sycl) runtime() string { return syclRuntime }

func (s sycl) attempt(calls func()) { s.block("attempt([&] {", "});", calls) }

// Queues and events are never destroyed: at exit that could come after the runtime's own end.
func (s sycl) createQueue(q *queue) {
	var properties []string
	if q.inOrder {
		properties = append(properties, "sycl::property::queue::in_order{}")
	}
	if q.profiling {
		properties = append(properties, "sycl::property::queue::enable_profiling{}")
	}
	s.declare("sycl::queue *" + q.name)
	s.printf("%s = new_queue({%s});", q.name, strings.Join(properties, ", "))
}

func (s sycl) allocate(m *memory, alignment uint64) {
	if m.kind == guestMemory {
		s.printf("%s = new_buffer(%d);", m.name, m.size)
		return
	}
	kind := map[memoryKind]string{hostMemory: "host", sharedMemory: "shared", deviceMemory: "device"}[m.kind]
	s.printf("%s = new_usm(sycl::usm::alloc::%s, %dULL, %d);", m.name, kind, m.size, alignment)
}

func (s sycl) free(ptr string, _ memoryKind) { s.printf("sycl::free(%s, *side);", ptr) }

func (s sycl) build(*program)       {}
func (s sycl) createKernel(*kernel) {}

func (s sycl) submit(c *command) {
	var after []string
	for _, earlier := range c.after {
		after = append(after, "*"+earlier.name)
	}
	open, closing := c.queue.name+"->submit([&](sycl::handler &h) {", "});"
	if c.event != nil {
		s.declare("sycl::event *" + c.event.name)
		open, closing = c.event.name+" = new sycl::event("+open, "}));"
	}
	s.block(open, closing, func() {
		switch waitList := "std::vector<sycl::event>{" + strings.Join(after, ", ") + "}"; {
		case c.afterAll:
			if !c.barrier && !c.queue.inOrder {
				s.note("SYCL has no marker for a whole queue, so this is a barrier, which later commands follow too")
			}
			s.printf("h.ext_oneapi_barrier();")
		case c.barrier && len(after) > 0:
			s.printf("h.ext_oneapi_barrier(%s);", waitList)
		default:
			if len(after) > 0 {
				s.printf("h.depends_on(%s);", waitList)
			}
			s.work(c.work)
		}
	})
}

func (s sycl) work(work any) {
	switch w := work.(type) {
	case nil:
		s.printf("h.single_task([] {});")
	case copyWork:
		if w.twoD {
			s.printf("h.ext_oneapi_memcpy2d(%s, %d, %s, %d, %d, %d);", w.dst, w.dstPitch, w.src, w.srcPitch, w.width, w.height)
		} else {
			s.printf("h.memcpy(%s, %s, %d);", w.dst, w.src, w.width)
		}
	case fillWork:
		s.fill(w)
	case hintWork:
		if w.prefetch {
			s.printf("h.prefetch(%s, %d);", w.ptr, w.size)
		} else {
			s.printf("h.mem_advise(%s, %d, %#x);", w.ptr, w.size, urAdvice(w.advice))
		}
	case launchWork:
		s.launch(w)
	default:
		refuse("a variable of a PTX program has no counterpart")
	}
}

func (s sycl) fill(w fillWork) {
	element := typeOfSize(w.patternSize)
	switch {
	case w.patternSize == 0 && w.twoD:
		s.printf("h.ext_oneapi_memset2d(%s, %d, %d, %d, %d);", w.dst, w.pitch, w.value, w.width, w.height)
	case w.patternSize == 0:
		s.printf("h.memset(%s, %d, %d);", w.dst, w.value, w.width)
	case !w.twoD:
		s.printf("h.fill(%s, as<%s>(%s), %d);", w.dst, element, w.pattern, w.width/w.patternSize)
	case w.pitch%w.patternSize != 0 || w.width%w.patternSize != 0:
		refuse("its pitch or width is not a whole number of patterns")
	default:
		s.printf("h.ext_oneapi_fill2d(%s, %d, as<%s>(%s), %d, %d);", w.dst, w.pitch/w.patternSize, element, w.pattern, w.width/w.patternSize, w.height)
	}
}

func typeOfSize(size uint64) string {
	if size <= 8 && size&(size-1) == 0 {
		return fmt.Sprintf("uint%d_t", 8*size)
	}
	return fmt.Sprintf("std::array<uint8_t, %d>", size)
}

func (s sycl) launch(w launchWork) {
	if w.offset != nil {
		refuse("SYCL has deprecated the global offset")
	}
	params, stock := w.kernel.stockParams()
	call := []string{"item"}
	for i, a := range w.args {
		name, kind := fmt.Sprintf("arg%d", i), typeOfSize(a.size)
		if stock && params[i].pointer {
			name, kind = params[i].name, "uint32_t *"
		} else if stock {
			name = params[i].name
		} else if a.pointer != "" {
			kind = "void *"
		}
		switch call = append(call, name); {
		case a.isLocal():
			s.printf("sycl::local_accessor<uint8_t> %s(%d, h);", name, a.size)
		case a.pointer != "":
			s.printf("auto %s = (%s)%s;", name, kind, a.pointer)
		default:
			s.printf("auto %s = as<%s>(%s);", name, kind, a.bytes)
		}
	}
	// SYCL's last dimension runs fastest, and PI's first.
	extent := func(sizes []uint64) string {
		sizes = slices.Clone(sizes)
		slices.Reverse(sizes)
		return fmt.Sprintf("sycl::range<%d>(%s)", len(sizes), commas(sizes))
	}
	items, item, index := extent(w.global), "item", "item.get_linear_id()"
	if w.local != nil {
		items, item, index = fmt.Sprintf("sycl::nd_range<%d>(%s, %s)", len(w.global), items, extent(w.local)), "nd_item", "item.get_global_linear_id()"
	}
	s.block(fmt.Sprintf("h.parallel_for(%s, [=]([[maybe_unused]] sycl::%s<%d> item) {", items, item, len(w.global)), "});", func() {
		if stock {
			s.printf(stockKernels[w.kernel.entry].body, index)
			return
		}
		s.printf("%s(%s);", w.kernel.name, strings.Join(call, ", "))
		s.askFor(w)
	})
}

// askFor leaves a function for the reader to write, and a program that does not compile until then.
func (s sycl) askFor(w launchWork) {
	if w.kernel.declared {
		return
	}
	w.kernel.declared = true
	params, described := []string{"class Item"}, []string{"the item"}
	names := []string{"Item item"}
	for i, a := range w.args {
		params, names = append(params, fmt.Sprintf("class T%d", i)), append(names, fmt.Sprintf("T%d arg%[1]d", i))
		described = append(described, a.String())
	}
	need := fmt.Sprintf("write the body of %s, for the PTX kernel %s. It gets %s", w.kernel.name, plain.Abridged(w.kernel.entry, longestComment), strings.Join(described, ", "))
	s.note("%s", need)
	fmt.Fprintf(&s.declarations, "\n%stemplate <%s>\nstatic void %s(%s) {\n#error \"write this kernel in SYCL: PTX cannot be exported\"\n}\n\n",
		comment("To do: "+need+"."), strings.Join(params, ", "), w.kernel.name, strings.Join(names, ", "))
}

func (s sycl) wait(e *event) { s.printf("%s->wait_and_throw();", e.name) }

func (s sycl) poll(e *event, until bool) {
	if until {
		s.printf("while (!is_complete(*%s)) continue;", e.name)
	} else {
		s.printf(`if (!is_complete(*%s)) fail(%d, "the event is not complete");`, e.name, s.line)
	}
}

func (s sycl) finish(q *queue) { s.printf("%s->wait_and_throw();", q.name) }

// urAdvice renumbers advice for Unified Runtime, to which DPC++ passes it. 0 stays, as SYCL's default.
func urAdvice(a abi.Advice) (flags uint32) {
	for bit, flag := range []uint32{2, 4, 8, 16, 0x200, 0x400, 0x2000, 0x4000, 0x800, 0x1000, 0x8000, 0x10000} {
		if a>>bit&1 != 0 {
			flags |= flag
		}
	}
	return flags
}
