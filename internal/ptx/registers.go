package ptx

// lifetime is the stretch of code in which a virtual register may hold a value.
type lifetime struct {
	first, last int32
	block       int32 // from 1; the basic block that it never leaves, or -1
	row         operand
	nextStart   int32 // links the registers that start at one instr; the number plus 1
	nextEnd     int32
}

// stretch is the instrs from first to last.
type stretch struct{ first, last int32 }

// surveyCode numbers the basic blocks, and finds the outermost loop around each instr, which is
// the instr alone where there is none.
func surveyCode(code []instr) (blocks []int32, loops []stretch) {
	blocks, loops = make([]int32, len(code)+1), make([]stretch, len(code))
	for i := range code {
		loops[i].last = int32(i)
		code[i].visitTargets(func(target *int32) {
			blocks[*target], blocks[i+1] = 1, 1
			loops[*target].last = max(loops[*target].last, int32(i))
		})
	}
	blocks[0] = 1
	for i := range code {
		blocks[i+1] += blocks[i]
	}
	for i := int32(0); int(i) < len(code); {
		loop := stretch{i, i}
		for ; i <= loop.last; i++ {
			loop.last = max(loop.last, loops[i].last)
		}
		for j := loop.first; j <= loop.last; j++ {
			loops[j] = loop
		}
	}
	return blocks, loops
}

func findLifetimes(code []instr, registers []register) []lifetime {
	blocks, loops := surveyCode(code)
	lives := make([]lifetime, len(registers))
	for i := range code {
		code[i].visit(func(o *operand, written bool) {
			if o.bank() != frameBank {
				return
			}
			life := &lives[o.number()]
			if life.block == 0 {
				life.first, life.block = int32(i), -1
				if written && (!code[i].guarded || registers[o.number()].temporary) {
					life.block = blocks[i]
				}
			}
			if life.last = int32(i); life.block != blocks[i] {
				life.block = -1
			}
		})
	}
	for i := range lives {
		if life := &lives[i]; life.block < 0 { // its value may travel round a loop
			life.first, life.last = loops[life.first].first, loops[life.last].last
		}
	}
	return lives
}

// allocateRegisters lets virtual registers whose lifetimes are apart share a row, which keeps a
// block's registers in the processor's first cache. It gives the frame's size, and an estimate of
// the 32-bit registers that a GPU would need.
func allocateRegisters(code []instr, registers []register) (frameBytes uint32, estimate int) {
	lives := findLifetimes(code, registers)
	starts, ends := make([]int32, len(code)), make([]int32, len(code))
	for i := range lives {
		if life := &lives[i]; life.block != 0 {
			life.nextStart, starts[life.first] = starts[life.first], int32(i+1)
			life.nextEnd, ends[life.last] = ends[life.last], int32(i+1)
		}
	}
	var free [widthPredicate + 1][]operand
	words := [...]int{width8: 1, width16: 1, width32: 1, width64: 2, widthPredicate: 0}
	live := 0
	for i := range code {
		for r := starts[i]; r != 0; r = lives[r-1].nextStart {
			w := registers[r-1].width
			if n := len(free[w]); n > 0 {
				lives[r-1].row, free[w] = free[w][n-1], free[w][:n-1]
			} else {
				lives[r-1].row = rowAt(frameBank, w, frameBytes)
				frameBytes += w.rowBytes()
			}
			live += words[w]
		}
		estimate = max(estimate, live)
		code[i].visit(func(o *operand, _ bool) {
			if o.bank() == frameBank {
				*o = lives[o.number()].row
			}
		})
		for r := ends[i]; r != 0; r = lives[r-1].nextEnd {
			w := registers[r-1].width
			free[w] = append(free[w], lives[r-1].row)
			live -= words[w]
		}
	}
	return frameBytes, min(estimate+4, 255)
}
