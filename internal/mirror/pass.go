package mirror

const (
	// A fault that follows n chunks in use takes growth*n, up to maxReach. A
	// fault costs about as much as moving 16 chunks.
	growth   = 4
	maxReach = (32 << 20) / chunkSize
)

// pass guesses which way the guest is moving from a chunk that faulted. It
// reads only the states of the chunks nearby, so any number of passes, in
// either direction, speed up with no history kept.
type pass struct {
	chunk uint64
	// limits is the allocation.
	limits span
	down   bool
}

// passAt heads away from the longer run of used chunks.
func passAt(chunk uint64, limits span, used func(chunk uint64) bool) pass {
	up := pass{chunk: chunk, limits: limits}
	if down := up.reversed(); down.behind(used) > up.behind(used) {
		return down
	}
	return up
}

func (p pass) reversed() pass { return pass{p.chunk, p.limits, !p.down} }

// steps returns the chunks that lie from first up to end steps along. The one that faulted is step 0.
func (p pass) steps(first, end uint64) span {
	if p.down {
		return span{p.chunk + 1 - end, p.chunk + 1 - first}
	}
	return span{p.chunk + first, p.chunk + end}
}

// ahead counts the chunks in a row, after the one that faulted, that are of some kind.
func (p pass) ahead(most uint64, is func(chunk uint64) bool) (n uint64) {
	room := p.limits.end - p.chunk - 1
	if p.down {
		room = p.chunk - p.limits.first
	}
	for n < min(most, room) && is(p.steps(n+1, n+2).first) {
		n++
	}
	return n
}

func (p pass) behind(used func(chunk uint64) bool) uint64 {
	return p.reversed().ahead(maxReach/growth, used)
}

// reach returns how many steps to take, at least one.
func (p pass) reach(used, wanted func(chunk uint64) bool) uint64 {
	return 1 + p.ahead(max(p.behind(used)*growth, 1)-1, wanted)
}
