package exporter

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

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
