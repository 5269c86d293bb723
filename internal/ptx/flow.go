package ptx

import "slices"

// basicBlock is a stretch of code that is entered at its start and left at its end.
type basicBlock struct {
	start, end   int32
	next, before []*basicBlock
	rank         int // in reverse postorder, from 1; 0 if unreachable
	seen         bool
	header       *basicBlock // of the innermost loop around it
	outermost    *basicBlock // a shortcut up the chain of headers
	members      []*basicBlock
	placed       int32
}

func (in *instr) endsBlock() bool {
	return in.control == branch || in.control == branchList || in.control == leave || in.control == exit
}

func (in *instr) fallsThrough() bool { return in.guarded || !in.endsBlock() }

// mayRepeat reports whether the instr can make code run more than once.
func (in *instr) mayRepeat() bool {
	return in.control == call || in.control == branchList || in.control == branch && in.target <= in.pc
}

// visitTargets calls f for each place that the instr may branch to.
func (in *instr) visitTargets(f func(target *int32)) {
	switch in.control {
	case branch:
		f(&in.target)
	case branchList:
		for i := range in.extra.targets {
			f(&in.extra.targets[i])
		}
	}
}

// splitBlocks gives the block that starts at each index, or nil.
func splitBlocks(code []instr) []*basicBlock {
	startsAt := make([]*basicBlock, len(code)+1)
	mark := func(index *int32) {
		if startsAt[*index] == nil {
			startsAt[*index] = &basicBlock{start: *index}
		}
	}
	mark(new(int32))
	for i := range code {
		if code[i].visitTargets(mark); code[i].endsBlock() {
			mark(new(int32(i + 1)))
		}
	}
	current := startsAt[0]
	for i := range code {
		following := startsAt[i+1]
		if following == nil {
			continue
		}
		current.end = following.start
		code[i].visitTargets(func(target *int32) { current.next = append(current.next, startsAt[*target]) })
		if code[i].fallsThrough() {
			current.next = append(current.next, following)
		}
		// The search puts last what it takes first, so this keeps the order of the source.
		slices.SortFunc(current.next, func(a, b *basicBlock) int { return int(b.start - a.start) })
		current = following
	}
	return startsAt
}

func reversePostorder(entry *basicBlock) []*basicBlock {
	var order []*basicBlock
	entry.seen = true
	for path := []*basicBlock{entry}; len(path) > 0; {
		b := path[len(path)-1]
		if len(b.next) == 0 {
			order, path = append(order, b), path[:len(path)-1]
			continue
		}
		next := b.next[0]
		b.next, next.before = b.next[1:], append(next.before, b)
		if !next.seen {
			next.seen, path = true, append(path, next)
		}
	}
	slices.Reverse(order)
	for i, b := range order {
		b.rank = i + 1
	}
	return order
}

// outermostLoop is the header of the widest loop found so far around b, or b.
func (b *basicBlock) outermostLoop() *basicBlock {
	top := b
	for top.outermost != nil {
		top = top.outermost
	}
	for b != top {
		b, b.outermost = b.outermost, top
	}
	return top
}

// findLoops sets each block's header, inner loops first.
func findLoops(order []*basicBlock) {
	var work []*basicBlock
	for _, header := range slices.Backward(order) {
		for work = append(work, header.before...); len(work) > 0; {
			b := work[len(work)-1].outermostLoop()
			if work = work[:len(work)-1]; b.rank > header.rank {
				b.header, b.outermost = header, header
				work = append(work, b.before...)
			}
		}
	}
}

// layOut orders the code so that each block follows all that lead to it and each loop is in one
// piece. A warp always runs its lanes with the lowest index first, so that lanes that part then
// meet again at the first place where they can.
func layOut(code []instr) []instr {
	startsAt := splitBlocks(code)
	order := reversePostorder(startsAt[0])
	findLoops(order)
	var stack, placed []*basicBlock
	for _, b := range slices.Backward(order) {
		if b.header == nil {
			stack = append(stack, b)
		} else {
			b.header.members = append(b.header.members, b)
		}
	}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack, placed = append(stack[:len(stack)-1], b.members...), append(placed, b)
	}

	out := make([]instr, 0, len(code))
	for i, b := range placed {
		b.placed = int32(len(out))
		for _, in := range code[b.start:b.end] {
			if in.run != nil || in.control != proceed {
				out = append(out, in)
			}
		}
		following := int32(-1)
		if i+1 < len(placed) {
			following = placed[i+1].start
		}
		switch last := &code[b.end-1]; {
		case last.control == branch && last.target == following && !last.guarded:
			out = out[:len(out)-1]
		case !last.fallsThrough() || b.end == following:
		case last.control == branch && last.target == following:
			out[len(out)-1].target, out[len(out)-1].flip = b.end, ^last.flip
		default:
			out = append(out, instr{control: branch, target: b.end, site: last.site})
		}
	}
	for i := range out {
		out[i].pc = int32(i)
		out[i].visitTargets(func(target *int32) { *target = startsAt[*target].placed })
	}
	return out
}
