package ptx

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// With AVX-512, a row is two or four vectors, and a mask of lanes is the processor's own kind of
// mask. The commonest instrs then also have a handler in assembly, which gives the same bits as
// their loop and goes straight on to the next instr.
var hasVectors = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2

const handlerCount = 71

// handlers holds the address of the handler for a branch, then of that for each of vectorLoops.
var handlers [handlerCount]uintptr

func vectorLoops() [handlerCount - 1]runFunc {
	return [...]runFunc{
		addLoops.unsigned[width32], addLoops.unsigned[width64],
		subtractLoops.unsigned[width32], subtractLoops.unsigned[width64],
		multiplyLoops.unsigned[width32], multiplyLoops.unsigned[width64],
		minimumLoops.unsigned[width32], minimumLoops.unsigned[width64],
		maximumLoops.unsigned[width32], maximumLoops.unsigned[width64],
		minimumLoops.signed[width32], minimumLoops.signed[width64],
		maximumLoops.signed[width32], maximumLoops.signed[width64],
		andLoops[width32], andLoops[width64],
		orLoops[width32], orLoops[width64],
		xorLoops[width32], xorLoops[width64],
		shiftLeftLoops.unsigned[width32], shiftLeftLoops.unsigned[width64],
		shiftRightLoops.unsigned[width32], shiftRightLoops.unsigned[width64],
		shiftRightLoops.signed[width32], shiftRightLoops.signed[width64],
		multiplyAddLoops.unsigned[width32], multiplyAddLoops.unsigned[width64],
		wideLoops.unsigned[width32],
		wideLoops.signed[width32],
		wideAddLoops.unsigned[width32],
		wideAddLoops.signed[width32],
		addLoops.float[width32], addLoops.float[width64],
		subtractLoops.float[width32], subtractLoops.float[width64],
		multiplyLoops.float[width32], multiplyLoops.float[width64],
		divideLoops.float[width32], divideLoops.float[width64],
		multiplyAddLoops.float[width32], multiplyAddLoops.float[width64],
		chooseLoops[width32], chooseLoops[width64],
		lessLoops.unsigned[width32], lessLoops.unsigned[width64],
		lessLoops.signed[width32], lessLoops.signed[width64],
		equalLoops.unsigned[width32], equalLoops.unsigned[width64],
		lessLoops.float[width32], lessLoops.float[width64],
		equalLoops.float[width32], equalLoops.float[width64],
		atMostLoops.float[width32], atMostLoops.float[width64],
		zeroExtendLoops[width32][width32], zeroExtendLoops[width64][width64],
		zeroExtendLoops[width32][width64],
		signExtendLoops[width32][width64],
		zeroExtendLoops[width64][width32],
		andLoops[widthPredicate],
		orLoops[widthPredicate],
		xorLoops[widthPredicate],
		toSingleLoops.signed[width32],
		toSingleLoops.unsigned[width32],
		loadWordLoops[width32], loadWordLoops[width64],
		storeWordLoops[width32], storeWordLoops[width64],
	}
}

// identity tells the values of the tables of loops apart, which Go cannot compare.
func identity(run runFunc) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&run)) }

var handlerOf = sync.OnceValue(func() map[unsafe.Pointer]uintptr {
	byLoop := make(map[unsafe.Pointer]uintptr, handlerCount)
	for i, loop := range vectorLoops() {
		byLoop[identity(loop)] = handlers[1+i]
	}
	return byLoop
})

// vectorise gives each instr its handler, if it has one.
func vectorise(code []instr) {
	if !hasVectors {
		return
	}
	byLoop := handlerOf()
	for i := range code {
		if in := &code[i]; in.control == branch {
			in.vector = handlers[0]
		} else if !in.guarded && in.access.space != syntax.Local {
			in.vector = byLoop[identity(in.run)]
		}
	}
}

// runVectors runs the instr at pc, which has a handler, and those that follow. It stops at meet or
// beyond, or at an instr that has no handler or that its handler cannot do.
//
//go:noescape
func runVectors(w *warp, code *instr, pc, meet int32, m mask) (stoppedAt int, done uint64)
