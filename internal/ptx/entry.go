package ptx

import "slices"

// entry is a kernel with all that it may call.
type entry struct {
	KernelInfo
	function *function
	reached  []*function
	traits   traits

	shared       []extent // static variables, by address
	sharedAt     map[*symbol]uint64
	dynamicStart uint64
}

func (c *compiler) addEntry(f *function) {
	e := &entry{KernelInfo: f.info, function: f, reached: []*function{f}, sharedAt: map[*symbol]uint64{}}
	f.reachedBy = e
	reach := func(callees []*function) {
		c.linkSteps += len(callees)
		for _, callee := range callees {
			if callee.reachedBy != e {
				callee.reachedBy = e
				e.reached = append(e.reached, callee)
			}
		}
	}
	dynamicAlign := uint64(16)
	for i := 0; i < len(e.reached); i++ {
		next := e.reached[i]
		if reach(next.callees); next.traits&^e.traits&callsIndirectly != 0 {
			reach(c.addressed)
		}
		e.traits |= next.traits
		e.Registers = max(e.Registers, next.info.Registers)
		for _, s := range next.shared {
			if s.isDynamic() {
				dynamicAlign = max(dynamicAlign, s.variable.Align)
			} else {
				e.placeShared(s, s != c.reserved)
			}
		}
		if c.linkSteps += len(next.shared); c.linkSteps > maxLinkSteps {
			f.unit.refuse(TooLarge, f.line, "the kernels reach more than the limit of %d calls and variables in all", maxLinkSteps)
		}
	}
	e.dynamicStart = alignUp(e.dynamicStart, dynamicAlign)
	if !slices.ContainsFunc(f.code, func(in instr) bool { return in.mayRepeat() }) && e.traits&prints == 0 {
		e.MaxSteps = len(f.code)
	}
	if c.byName[f.name] != nil {
		f.unit.refuse(Unresolved, f.line, "two sources define the kernel %.80s", f.name)
	}
	c.entries, c.byName[f.name] = append(c.entries, e), e
}

func (e *entry) placeShared(s *symbol, counts bool) {
	if _, placed := e.sharedAt[s]; placed {
		return
	}
	v := s.variable
	total := uint64(e.SharedBytes)
	if counts {
		total = alignUp(total, v.Align) + v.Size
	}
	if total > maxStaticBytes {
		e.function.unit.refuse(TooLarge, e.function.line, "the kernel %.80s has more than the limit of %d bytes of static shared memory", e.Name, maxStaticBytes)
	}
	at := extent{alignUp(e.dynamicStart, max(v.Align, 16)), v.Size}
	e.SharedBytes, e.dynamicStart = int(total), at.end()+redZone
	e.shared, e.sharedAt[s] = append(e.shared, at), at.start
}
