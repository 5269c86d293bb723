package ptx

import "slices"

// dropInvariantCopies makes each register that only ever copies a literal, a special register or
// a kernel parameter another name for that row. The copy is left with no work, for layOut to drop.
func dropInvariantCopies(code []instr, registers int) []instr {
	writes, alias := make([]int32, registers), make([]operand, registers)
	for i := range code {
		for _, dst := range code[i].dst[:code[i].dsts] {
			writes[dst.number()]++
		}
	}
	rename := func(o *operand, _ bool) {
		if o.bank() == frameBank && alias[o.number()].bank() != frameBank {
			*o = alias[o.number()]
		}
	}
	for i := range code {
		in := &code[i]
		if !in.isCopy || writes[in.dst[0].number()] != 1 {
			continue
		}
		if rename(&in.src[0], false); in.src[0].bank() != frameBank {
			alias[in.dst[0].number()], *in = in.src[0], instr{}
		}
	}
	for i := range code {
		code[i].visit(rename)
	}
	return code
}

// fuseProducts turns a product whose only use is a sum just after it into one instr. Most
// addresses are made so.
func fuseProducts(code []instr, registers int) []instr {
	mentions, isTarget := make([]int32, registers), make([]bool, len(code))
	for i := range code {
		code[i].visitTargets(func(target *int32) { isTarget[*target] = true })
		code[i].visit(func(o *operand, _ bool) {
			if o.bank() == frameBank {
				mentions[o.number()]++
			}
		})
	}
	for i := 1; i < len(code); i++ {
		product, sum := &code[i-1], &code[i]
		if product.fused == nil || !sum.isSum || isTarget[i] || product.guarded || mentions[product.dst[0].number()] != 2 {
			continue
		}
		if n := slices.Index(sum.src[:2], product.dst[0]); n >= 0 {
			sum.run, sum.src, sum.srcs = product.fused, [len(sum.src)]operand{product.src[0], product.src[1], sum.src[1-n]}, 3
			*product = instr{}
		}
	}
	return code
}
