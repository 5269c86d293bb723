package record

import (
	"bytes"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/pitext"
)

func (r *Recorder) live(g *region) []byte { return r.config.Guest.Memory()[g.at:][:len(g.twin)] }

// populated yields the parts that have pages. The rest is zero, and reading it would give it pages.
func (r *Recorder) populated(g *region, part span) func(func(span) bool) {
	const worthAsking = 1 << 20
	return func(yield func(span) bool) {
		for file := int(r.config.MemoryFile.Fd()); part.size() >= worthAsking; {
			start, err := unix.Seek(file, int64(g.at+part.start), unix.SEEK_DATA)
			if errors.Is(err, unix.ENXIO) || err == nil && uint64(start) >= g.at+part.end {
				return
			}
			end, holeErr := unix.Seek(file, start, unix.SEEK_HOLE)
			if err != nil || holeErr != nil {
				break
			}
			found := span{uint64(start) - g.at, uint64(end) - g.at}.clip(part)
			if part.start = found.end; !yield(found) {
				return
			}
		}
		if !part.empty() {
			yield(part)
		}
	}
}

// gap is how many unchanged bytes cost less than another line.
func (g *region) gap() uint64 { return min(max(g.whole().end/1024, 64), 4096) }

// update brings a part of a twin up to date, and returns the runs that changed: whole 32-bit words or, with no gap, exact bytes.
func (r *Recorder) update(g *region, part span, gap uint64) []span {
	return r.updateFrom(r.config.Guest.Memory(), g, part, gap)
}

func (r *Recorder) updateFrom(memory []byte, g *region, part span, gap uint64) (runs []span) {
	// Most bytes are as they were, so a stretch is compared before its blocks, and a block before its words.
	const stretch, block = 16 << 10, 256
	word := min(max(gap, 1), 4)
	live, twin := memory[g.at:], g.twin
	differs := func(s span) bool { return !bytes.Equal(live[s.start:s.end], twin[s.start:s.end]) }
	if part.empty() || part.size() <= stretch && !differs(part) {
		return nil
	}
	note := func(run span) {
		copy(twin[run.start:run.end], live[run.start:])
		if last := len(runs) - 1; last >= 0 && run.start <= runs[last].end+gap {
			runs[last].end = run.end
		} else {
			runs = append(runs, run)
		}
	}
	for filled := range r.populated(g, part) {
		for at := filled.start / block * block; at < filled.end; at += block {
			if at%stretch == 0 && !differs(span{at, at + stretch}.clip(filled)) {
				at += stretch - block
				continue
			}
			rest := span{at, at + block}.clip(filled)
			if !differs(rest) {
				continue
			}
			if last := len(runs) - 1; gap >= block && last >= 0 && runs[last].end == rest.start {
				note(rest) // in a long run, a few words more do not matter
				continue
			}
			for at := rest.start / word * word; at < rest.end; at += word {
				if one := (span{at, at + word}).clip(rest); differs(one) {
					note(one)
				}
			}
		}
	}
	return runs
}

// state adds a line that writes or expects a part of a twin.
func (r *Recorder) state(verb pitext.Verb, g *region, part span, comment string) {
	// A pointer must be whole, and aligned within the data, to be found.
	isPointer := func(at uint64) bool {
		if at+8 > g.whole().end {
			return false
		}
		a, _ := r.pointee(pitext.Word(g.twin[at : at+8]))
		return a != nil
	}
	if isPointer(part.start &^ 7) {
		part.start &^= 7
	}
	if part.end%8 != 0 && isPointer(part.end&^7) {
		part.end = part.end&^7 + 8
	}
	aligned := min((part.start+7)&^7, part.end)
	data := r.encode(g.twin[aligned:part.end], func(target *allocation, offset uint64) {
		r.escape(target)
		at := aligned + offset
		r.stored.Set(storedPointer{pitext.Word(g.twin[at : at+8]), g.at + at, g})
	})
	if head := g.twin[part.start:aligned]; len(data) == 1 && data[0].Form == pitext.U32 && data[0].Repeat == 0 && len(head) == 4 {
		data[0].Bytes = g.twin[part.start:part.end]
	} else if len(head) > 0 {
		data = append(pitext.Data{pitext.Numbers(head)}, data...)
	}
	r.emit(access(verb, g, part.start, data, comment))
}

func access(verb pitext.Verb, g *region, offset uint64, data pitext.Data, comment string) pitext.Statement {
	ptr := pitext.Ref{Name: g.name, Offset: int64(offset)}
	return pitext.Statement{Verb: verb, Args: []pitext.Arg{{Name: "ptr", Value: ptr}, {Name: "data", Value: data}}, Comment: comment}
}
