package record

import (
	"slices"

	"github.com/pihost/pihost/internal/pitext"
)

// bufferAt returns the buffer for a range of ordinary memory, which it defines if it is new.
func (r *Recorder) bufferAt(at, size uint64) *region {
	key := span{at, at + size}
	if r.buffers[key] == nil {
		name := r.newName("buffer")
		r.buffers[key] = &region{name: name, at: at, twin: r.bufferTwin[at : at+size]}
		r.emit(pitext.Statement{Names: []string{name}, Verb: pitext.Buffer, Args: []pitext.Arg{
			{Name: "size", Value: pitext.Number(size)}, {Name: "at", Value: pitext.Number(at)},
		}})
	}
	return r.buffers[key]
}

// blocks yields the keys under which targets has a buffer.
func (g *region) blocks(yield func(uint64) bool) {
	const blockSize = 4096
	for block := g.at / blockSize; block*blockSize < g.at+uint64(len(g.twin)) && yield(block); block++ {
	}
}

// captureBuffer takes the parts of a buffer that no command is changing, through it or another.
func (r *Recorder) captureBuffer(g *region) {
	done := uint64(0)
	for _, busy := range r.busyParts(g, func(other *region) bool { return !other.stale.empty() || !r.inFlux(other).empty() }) {
		r.capture(g, span{done, busy.start})
		done = max(done, busy.end)
	}
	r.capture(g, span{done, g.whole().end})
}

// busyParts lists, in order, where a buffer overlaps the targets of copies that the test picks.
func (r *Recorder) busyParts(g *region, test func(*region) bool) (parts []span) {
	if len(r.targets) == 0 {
		return nil
	}
	for block := range g.blocks {
		for _, other := range r.targets[block] {
			shared := span{other.at, other.at + other.whole().end}.clip(span{g.at, g.at + g.whole().end})
			if part := (span{shared.start - g.at, shared.end - g.at}); !shared.empty() && test(other) && (len(parts) == 0 || parts[len(parts)-1] != part) {
				parts = append(parts, part)
			}
		}
	}
	slices.SortFunc(parts, byStart)
	return parts
}
