package ptx

import "github.com/pihost/pihost/internal/ptx/syntax"

// byWidth holds an instruction's loop for each width of its sources.
type byWidth [widthPredicate + 1]runFunc

// loopSet holds an instruction's loops. Signed types use the unsigned ones where it has no others.
type loopSet struct{ unsigned, signed, float byWidth }

func (s *loopSet) of(t syntax.Type) runFunc {
	w := widthOf(t)
	switch {
	case t.IsFloat():
		return s.float[w]
	case t.Class == syntax.Signed && s.signed[w] != nil:
		return s.signed[w]
	}
	return s.unsigned[w]
}

// The loops of lanes.go.
var (
	addLoops = loopSet{
		unsigned: byWidth{width8: add[uint8], width16: add[uint16], width32: add[uint32], width64: add[uint64]},
		float:    byWidth{width32: floatAdd[float32], width64: floatAdd[float64]},
	}
	subtractLoops = loopSet{
		unsigned: byWidth{width16: subtract[uint16], width32: subtract[uint32], width64: subtract[uint64]},
		float:    byWidth{width32: floatSubtract[float32], width64: floatSubtract[float64]},
	}
	multiplyLoops = loopSet{
		unsigned: byWidth{width16: multiply[uint16, uint16], width32: multiply[uint32, uint32], width64: multiply[uint64, uint64]},
		float:    byWidth{width32: floatMultiply[float32], width64: floatMultiply[float64]},
	}
	multiplyAddLoops = loopSet{
		unsigned: byWidth{width16: multiplyAdd[uint16, uint16], width32: multiplyAdd[uint32, uint32], width64: multiplyAdd[uint64, uint64]},
		float:    byWidth{width32: fusedSingle, width64: fusedDouble},
	}
	wideLoops = loopSet{
		unsigned: byWidth{width16: multiply[uint32, uint16], width32: multiply[uint64, uint32]},
		signed:   byWidth{width16: multiply[int32, int16], width32: multiply[int64, int32]},
	}
	wideAddLoops = loopSet{
		unsigned: byWidth{width16: multiplyAdd[uint32, uint16], width32: multiplyAdd[uint64, uint32]},
		signed:   byWidth{width16: multiplyAdd[int32, int16], width32: multiplyAdd[int64, int32]},
	}
	divideLoops = loopSet{
		unsigned: byWidth{width16: divide[uint16], width32: divide[uint32], width64: divide[uint64]},
		signed:   byWidth{width16: divide[int16], width32: divide[int32], width64: divide[int64]},
		float:    byWidth{width32: floatDivide[float32], width64: floatDivide[float64]},
	}
	remainderLoops = loopSet{
		unsigned: byWidth{width16: remainder[uint16], width32: remainder[uint32], width64: remainder[uint64]},
		signed:   byWidth{width16: remainder[int16], width32: remainder[int32], width64: remainder[int64]},
	}
	minimumLoops = loopSet{
		unsigned: byWidth{width16: minimum[uint16], width32: minimum[uint32], width64: minimum[uint64]},
		signed:   byWidth{width16: minimum[int16], width32: minimum[int32], width64: minimum[int64]},
		float:    byWidth{width32: floatMinimum[float32], width64: floatMinimum[float64]},
	}
	maximumLoops = loopSet{
		unsigned: byWidth{width16: maximum[uint16], width32: maximum[uint32], width64: maximum[uint64]},
		signed:   byWidth{width16: maximum[int16], width32: maximum[int32], width64: maximum[int64]},
		float:    byWidth{width32: floatMaximum[float32], width64: floatMaximum[float64]},
	}
	highLoops       = loopSet{unsigned: byWidth{width32: multiplyHigh[uint64, uint32]}, signed: byWidth{width32: multiplyHigh[int64, int32]}}
	shiftLeftLoops  = loopSet{unsigned: byWidth{width16: shiftLeft[uint16], width32: shiftLeft[uint32], width64: shiftLeft[uint64]}}
	shiftRightLoops = loopSet{
		unsigned: byWidth{width16: shiftRight[uint16], width32: shiftRight[uint32], width64: shiftRight[uint64]},
		signed:   byWidth{width16: shiftRight[int16], width32: shiftRight[int32], width64: shiftRight[int64]},
	}
	lessLoops = loopSet{
		unsigned: byWidth{width16: isLess[uint16], width32: isLess[uint32], width64: isLess[uint64]},
		signed:   byWidth{width16: isLess[int16], width32: isLess[int32], width64: isLess[int64]},
		float:    byWidth{width32: isLess[float32], width64: isLess[float64]},
	}
	equalLoops = loopSet{
		unsigned: byWidth{width16: isEqual[uint16], width32: isEqual[uint32], width64: isEqual[uint64]},
		float:    byWidth{width32: isEqual[float32], width64: isEqual[float64]},
	}
	atMostLoops = loopSet{float: byWidth{width32: isAtMost[float32], width64: isAtMost[float64]}}
	andLoops    = byWidth{width16: and[uint16], width32: and[uint32], width64: and[uint64], widthPredicate: predicateAnd}
	orLoops     = byWidth{width16: or[uint16], width32: or[uint32], width64: or[uint64], widthPredicate: predicateOr}
	xorLoops    = byWidth{width16: xor[uint16], width32: xor[uint32], width64: xor[uint64], widthPredicate: predicateXor}
	chooseLoops = byWidth{width16: choose[uint16], width32: choose[uint32], width64: choose[uint64]}

	toSingleLoops = loopSet{unsigned: byWidth{width32: convert[float32, uint32]}, signed: byWidth{width32: convert[float32, int32]}}
	toDoubleLoops = loopSet{unsigned: byWidth{width32: convert[float64, uint32]}, signed: byWidth{width32: convert[float64, int32]}}

	// This goes by the type of the result.
	truncateLoops = loopSet{unsigned: byWidth{width32: truncate[uint32]}, signed: byWidth{width32: truncate[int32]}}

	// These go by the width of the address.
	loadWordLoops  = byWidth{width32: loadOne[uint32, uint32], width64: loadOne[uint64, uint32]}
	storeWordLoops = byWidth{width32: storeOne[uint32, uint32], width64: storeOne[uint64, uint32]}

	// These go by the width of the source, and then of the result.
	zeroExtendLoops = [...]byWidth{
		{convert[uint8, uint8], convert[uint16, uint8], convert[uint32, uint8], convert[uint64, uint8]},
		{convert[uint8, uint16], convert[uint16, uint16], convert[uint32, uint16], convert[uint64, uint16]},
		{convert[uint8, uint32], convert[uint16, uint32], convert[uint32, uint32], convert[uint64, uint32]},
		{convert[uint8, uint64], convert[uint16, uint64], convert[uint32, uint64], convert[uint64, uint64]},
		{widthPredicate: predicateCopy},
	}
	signExtendLoops = [...]byWidth{
		{convert[uint8, int8], convert[uint16, int8], convert[uint32, int8], convert[uint64, int8]},
		{convert[uint8, int16], convert[uint16, int16], convert[uint32, int16], convert[uint64, int16]},
		{convert[uint8, int32], convert[uint16, int32], convert[uint32, int32], convert[uint64, int32]},
	}
)

func resizing(to, from width, signed bool) runFunc {
	if signed && to > from {
		return signExtendLoops[from][to]
	}
	return zeroExtendLoops[from][to]
}
