package ptx

import (
	"slices"
	"unsafe"
)

const (
	maxCallDepth = 4096
	// maxStackBytes bounds a thread's local memory and the registers of its calls together.
	maxStackBytes = maxLocalBytes + 64<<10
)

// frame is one call of a function, by the lanes of a warp that made it together.
type frame struct {
	function  *function
	registers rows
	constants rows
	lanes     mask // those that have not returned
	serial    uint64

	caller        *frame
	callPC        int32
	depth         int
	registerBytes uint64 // of a thread, with its callers'

	localStart, localEnd uint64
	allocated            []extent // by alloca

	path   *callPath // only in a checked launch
	taints map[operand]*[warpSize]taint
}

func (k *worker) newFrame(f *function) frame {
	return frame{function: f, registers: makeRows(f.frameBytes), constants: k.kernel.constants[f]}
}

// begin readies a frame for a call whose local memory may start at an offset.
func (w *warp) begin(f *frame, lanes mask, offset uint64, in *instr) {
	w.serial++
	f.lanes, f.serial, f.allocated = lanes, w.serial, f.allocated[:0]
	f.localStart = alignUp(offset, f.function.localAlign)
	w.growStack(f, f.localStart+f.function.localBytes, in, lanes)
	if w.checks { // what an earlier launch left must not show
		clear(f.registers)
		f.taints = nil
	}
}

func (w *warp) growStack(f *frame, end uint64, in *instr, m mask) {
	if f.localEnd = end; end+f.registerBytes > maxStackBytes || f.depth > maxCallDepth {
		panic(w.fault(StackOverflow, in, m.first(), "%d calls deep, with %d bytes of stack; the limits are %d and %d",
			f.depth, end+f.registerBytes, maxCallDepth, maxStackBytes))
	}
	if end <= w.localStride {
		return
	}
	// An odd number of cache lines apart, the lanes' copies of a variable do not evict each other.
	stride := alignUp(max(end, min(2*w.localStride, maxStackBytes)), cacheLine) | cacheLine
	grown := makeBytes(warpSize * stride)
	for lane := range uint64(warpSize) {
		copy(grown[lane*stride:], w.local[lane*w.localStride:][:w.localStride])
	}
	w.local, w.localStride = grown, stride
}

// makeBytes allocates memory that is aligned for atomics.
func makeBytes(size uint64) []byte {
	return unsafe.Slice((*byte)(make(rows, size/8+1).base()), size)
}

// variableAt finds the local variable at or just below an offset, in this call or a caller.
func (f *frame) variableAt(offset uint64) extent {
	for offset < f.localStart {
		f = f.caller
	}
	if len(f.allocated) > 0 && offset >= f.allocated[0].start {
		return extentAt(f.allocated, offset)
	}
	found := extentAt(f.function.locals, offset-f.localStart)
	found.start += f.localStart
	return found
}

func (w *warp) calleeAt(in *instr, g group, address uint64) *function {
	var callee *function
	functions := w.kernel.module.program.functions
	if index := (address - codeWindow) / codeStride; address%codeStride == 0 && index < uint64(len(functions)) && functions[index].addressed {
		callee = functions[index]
	}
	if problem := in.extra.mismatch(callee); problem != "" {
		panic(w.fault(IllegalInstruction, in, g.lanes.first(), "the call target %#x %s", address, problem))
	}
	return callee
}

func (w *warp) call(in *instr, g group, callee *function) {
	var f *frame
	if spare := w.spareFrames[callee]; len(spare) > 0 {
		f, w.spareFrames[callee] = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		f = new(w.newFrame(callee))
	}
	f.caller, f.callPC, f.depth = g.frame, g.pc, g.frame.depth+1
	f.registerBytes = g.frame.registerBytes + uint64(callee.frameBytes)/warpSize
	if w.begin(f, g.lanes, g.frame.localEnd, in); w.checks {
		f.path = &callPath{g.frame.path, g.frame.function, g.pc}
	}
	for i, arg := range in.extra.args {
		w.copyLocal(g.lanes, f, callee.params[i], g.frame, arg)
	}
	// A call counts as a backward branch, or recursion could keep the turn for ever.
	if first := (group{f, 0, g.lanes}); !w.spend(first) {
		w.schedule(first)
	}
}

func (w *warp) leave(g group) {
	f := g.frame
	back := group{f.caller, f.callPC, g.lanes}
	for i, result := range back.instr().extra.results {
		w.copyLocal(g.lanes, f.caller, result, f, f.function.results[i])
	}
	w.depart(f, g.lanes)
	back.pc++
	w.schedule(back)
}

// depart takes lanes out of a call, and gives the caller's frame.
func (w *warp) depart(f *frame, m mask) *frame {
	if f.lanes &^= m; f.lanes == 0 && f.caller != nil {
		w.spareFrames[f.function] = append(w.spareFrames[f.function], f)
	}
	return f.caller
}

// copyLocal copies a parameter or a result between two frames.
func (w *warp) copyLocal(m mask, toFrame *frame, to extent, fromFrame *frame, from extent) {
	target, origin, size := toFrame.localStart+to.start, fromFrame.localStart+from.start, min(to.size, from.size)
	each(m, func(lane int) {
		own := w.local[uint64(lane)*w.localStride:]
		switch size { // a call of memmove would cost more than the rest of a short function
		case 4:
			*(*[4]byte)(own[target:]) = [4]byte(own[origin:])
		case 8:
			*(*[8]byte)(own[target:]) = [8]byte(own[origin:])
		default:
			copy(own[target:], own[origin:][:size])
		}
	})
	if w.block.tainted {
		w.copyLocalTaint(m, target, origin, size)
	}
}

// callPath is a place in the code, with the calls that led there.
type callPath struct {
	caller   *callPath
	function *function
	pc       int32
}

func (g *group) path() callPath { return callPath{g.frame.path, g.frame.function, g.pc} }

func (p *callPath) equals(q *callPath) bool {
	for p != q && p != nil && q != nil && p.function == q.function && p.pc == q.pc {
		p, q = p.caller, q.caller
	}
	return p == q
}

func (p *callPath) site() int32 { return p.function.code[p.pc].site }

// outermostFirst lists the path's steps from the kernel down.
func (p *callPath) outermostFirst() (steps []*callPath) {
	for ; p != nil; p = p.caller {
		steps = append(steps, p)
	}
	slices.Reverse(steps)
	return steps
}
