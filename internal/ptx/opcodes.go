package ptx

// loweringFor finds how to lower an opcode; nil if it is not supported.
func loweringFor(opcode string) func(*lowering) {
	switch opcode {
	case "add", "sub":
		return byClass(lowerAdd, lowerFloatArithmetic)
	case "mul", "mad":
		return byClass(lowerMultiply, lowerFloatArithmetic)
	case "div":
		return byClass(lowerDivide, lowerFloatDivide)
	case "abs", "neg":
		return byClass(lowerSign, lowerFloatSign)
	case "min", "max":
		return byClass(lowerMinMax, lowerFloatMinMax)
	case "addc", "subc":
		return lowerAdd
	case "madc":
		return lowerMultiply
	case "rem":
		return lowerDivide
	case "mul24", "mad24":
		return lowerMultiply24
	case "sad":
		return lowerAbsoluteDifference
	case "dp4a", "dp2a":
		return lowerDotProduct
	case "vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl", "vshr", "vset":
		return lowerScalarVideo
	case "vadd2", "vsub2", "vavrg2", "vabsdiff2", "vmin2", "vmax2", "vset2",
		"vadd4", "vsub4", "vavrg4", "vabsdiff4", "vmin4", "vmax4", "vset4":
		return lowerPackedVideo

	case "and", "or", "xor", "not":
		return lowerLogic
	case "cnot":
		return lowerLogicalNot
	case "lop3":
		return lowerLookupLogic
	case "shl", "shr":
		return lowerShift
	case "shf":
		return lowerFunnelShift
	case "popc", "clz", "brev":
		return lowerBitCount
	case "bfind":
		return lowerFindBit
	case "fns":
		return lowerFindNthBit
	case "bfe":
		return lowerExtractField
	case "bfi":
		return lowerInsertField
	case "bmsk":
		return lowerBitMask
	case "szext":
		return lowerExtend
	case "prmt":
		return lowerPermute

	case "fma":
		return lowerFloatArithmetic
	case "rcp", "sqrt", "rsqrt":
		return lowerRoot
	case "sin", "cos", "lg2", "ex2", "tanh":
		return lowerTranscendental
	case "copysign":
		return lowerCopySign
	case "testp":
		return lowerClassify

	case "setp", "set":
		return lowerCompare
	case "selp":
		return lowerSelect
	case "slct":
		return lowerSelectBySign
	case "mov":
		return lowerMove
	case "cvt":
		return lowerConvert

	case "ld", "ldu":
		return lowerLoad
	case "st":
		return lowerStore
	case "atom", "red":
		return lowerAtomic
	case "cvta":
		return lowerConvertAddress
	case "isspacep":
		return lowerIsSpace
	case "membar", "fence":
		return lowerFence
	case "cp":
		return lowerAsyncCopy
	case "mbarrier":
		return lowerMemoryBarrier
	case "prefetch", "prefetchu", "applypriority", "createpolicy", "discard":
		return lowerCacheHint
	case "pmevent", "griddepcontrol":
		return lowerSignal
	case "alloca", "stacksave", "stackrestore":
		return lowerStack

	case "bra":
		return lowerBranch
	case "brx":
		return lowerBranchList
	case "call":
		return lowerCall
	case "ret":
		return lowerReturn
	case "exit":
		return lowerExit
	case "trap", "brkpt":
		return lowerTrap
	case "nanosleep":
		return lowerSleep
	case "bar", "barrier":
		return lowerBarrier
	case "activemask":
		return lowerActiveMask
	case "shfl":
		return lowerShuffle
	case "vote":
		return lowerVote
	case "match":
		return lowerMatch
	case "redux":
		return lowerReduce
	case "elect":
		return lowerElect
	}
	return nil
}

func byClass(integer, float func(*lowering)) func(*lowering) {
	return func(l *lowering) {
		if l.isFloat() {
			float(l)
		} else {
			integer(l)
		}
	}
}
