package exporter

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/ptx"
)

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
