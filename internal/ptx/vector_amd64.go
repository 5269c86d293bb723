package ptx

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// With AVX-512, a row is two or four vectors and a mask of lanes is the processor's own kind of
// mask. These loops give the same bits as those of lanes.go, which serve every other processor.
var hasVectors = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2

func (loops *byWidth) replace(for32, for64 runFunc) { loops[width32], loops[width64] = for32, for64 }

func init() {
	if !hasVectors {
		return
	}
	addLoops.unsigned.replace(add32, add64)
	subtractLoops.unsigned.replace(subtract32, subtract64)
	multiplyLoops.unsigned.replace(multiply32, multiply64)
	minimumLoops.unsigned.replace(minimum32, minimum64)
	maximumLoops.unsigned.replace(maximum32, maximum64)
	minimumLoops.signed.replace(signedMinimum32, signedMinimum64)
	maximumLoops.signed.replace(signedMaximum32, signedMaximum64)
	andLoops.replace(and32, and64)
	orLoops.replace(or32, or64)
	xorLoops.replace(xor32, xor64)
	shiftLeftLoops.unsigned.replace(shiftLeft32, shiftLeft64)
	shiftRightLoops.unsigned.replace(shiftRight32, shiftRight64)
	shiftRightLoops.signed.replace(signedShiftRight32, signedShiftRight64)
	multiplyAddLoops.unsigned.replace(multiplyAdd32, multiplyAdd64)
	wideLoops.unsigned[width32] = wide32
	wideLoops.signed[width32] = signedWide32
	wideAddLoops.unsigned[width32] = wideAdd32
	wideAddLoops.signed[width32] = signedWideAdd32
	addLoops.float.replace(floatAdd32, floatAdd64)
	subtractLoops.float.replace(floatSubtract32, floatSubtract64)
	multiplyLoops.float.replace(floatMultiply32, floatMultiply64)
	divideLoops.float.replace(floatDivide32, floatDivide64)
	multiplyAddLoops.float.replace(fused32, fused64)
	chooseLoops.replace(choose32, choose64)
	lessLoops.unsigned.replace(less32, less64)
	lessLoops.signed.replace(signedLess32, signedLess64)
	equalLoops.unsigned.replace(equal32, equal64)
	lessLoops.float.replace(floatLess32, floatLess64)
	equalLoops.float.replace(floatEqual32, floatEqual64)
	atMostLoops.float.replace(floatAtMost32, floatAtMost64)
	zeroExtendLoops[width32][width32] = copy32
	zeroExtendLoops[width64][width64] = copy64
	zeroExtendLoops[width32][width64] = zeroExtend32
	signExtendLoops[width32][width64] = signExtend32
	zeroExtendLoops[width64][width32] = truncate64
}

// loadNearby loads a word for those lanes of m whose element, as [warp.elementsAround] defines it,
// is in bounds and among the 32 from the first lane's on. It gives the other lanes. The row of
// addresses has 64 bits if wide, and else 32.
//
//go:noescape
func loadNearby(to, addresses unsafe.Pointer, wide bool, data unsafe.Pointer, bias, count uint64, m mask) (rest mask)

// storeInOrder is the like for stores. It takes the lanes whose elements are as far from the first
// lane's as they are from the first lane, and only if those are all of m.
//
//go:noescape
func storeInOrder(from, addresses unsafe.Pointer, wide bool, data unsafe.Pointer, bias, count uint64, m mask) (rest mask)

func add32(w *warp, in *instr, m mask)
func add64(w *warp, in *instr, m mask)
func subtract32(w *warp, in *instr, m mask)
func subtract64(w *warp, in *instr, m mask)
func multiply32(w *warp, in *instr, m mask)
func multiply64(w *warp, in *instr, m mask)
func minimum32(w *warp, in *instr, m mask)
func minimum64(w *warp, in *instr, m mask)
func maximum32(w *warp, in *instr, m mask)
func maximum64(w *warp, in *instr, m mask)
func signedMinimum32(w *warp, in *instr, m mask)
func signedMinimum64(w *warp, in *instr, m mask)
func signedMaximum32(w *warp, in *instr, m mask)
func signedMaximum64(w *warp, in *instr, m mask)
func and32(w *warp, in *instr, m mask)
func and64(w *warp, in *instr, m mask)
func or32(w *warp, in *instr, m mask)
func or64(w *warp, in *instr, m mask)
func xor32(w *warp, in *instr, m mask)
func xor64(w *warp, in *instr, m mask)
func shiftLeft32(w *warp, in *instr, m mask)
func shiftLeft64(w *warp, in *instr, m mask)
func shiftRight32(w *warp, in *instr, m mask)
func shiftRight64(w *warp, in *instr, m mask)
func signedShiftRight32(w *warp, in *instr, m mask)
func signedShiftRight64(w *warp, in *instr, m mask)
func multiplyAdd32(w *warp, in *instr, m mask)
func multiplyAdd64(w *warp, in *instr, m mask)
func wide32(w *warp, in *instr, m mask)
func signedWide32(w *warp, in *instr, m mask)
func wideAdd32(w *warp, in *instr, m mask)
func signedWideAdd32(w *warp, in *instr, m mask)
func floatAdd32(w *warp, in *instr, m mask)
func floatAdd64(w *warp, in *instr, m mask)
func floatSubtract32(w *warp, in *instr, m mask)
func floatSubtract64(w *warp, in *instr, m mask)
func floatMultiply32(w *warp, in *instr, m mask)
func floatMultiply64(w *warp, in *instr, m mask)
func floatDivide32(w *warp, in *instr, m mask)
func floatDivide64(w *warp, in *instr, m mask)
func fused32(w *warp, in *instr, m mask)
func fused64(w *warp, in *instr, m mask)
func choose32(w *warp, in *instr, m mask)
func choose64(w *warp, in *instr, m mask)
func less32(w *warp, in *instr, m mask)
func less64(w *warp, in *instr, m mask)
func signedLess32(w *warp, in *instr, m mask)
func signedLess64(w *warp, in *instr, m mask)
func equal32(w *warp, in *instr, m mask)
func equal64(w *warp, in *instr, m mask)
func floatLess32(w *warp, in *instr, m mask)
func floatLess64(w *warp, in *instr, m mask)
func floatEqual32(w *warp, in *instr, m mask)
func floatEqual64(w *warp, in *instr, m mask)
func floatAtMost32(w *warp, in *instr, m mask)
func floatAtMost64(w *warp, in *instr, m mask)
func copy32(w *warp, in *instr, m mask)
func copy64(w *warp, in *instr, m mask)
func zeroExtend32(w *warp, in *instr, m mask)
func signExtend32(w *warp, in *instr, m mask)
func truncate64(w *warp, in *instr, m mask)
