package record

import (
	"strconv"

	"github.com/pihost/pihost/internal/pitext"
)

// A launch takes about as long as building a statement does. So the calls that
// a loop makes are spelt straight from their arguments, as long as nothing about them is unusual.

// spell appends the line of a call, or reports false.
func (r *Recorder) spell(line []byte, c *call) (_ []byte, ok bool) {
	if !c.quick {
		return line, false
	}
	if c.makesEvent() {
		line = append(handleName{eventKind, r.made[eventKind] + 1}.append(line), " = "...)
	}
	line = append(line, c.opening...)
	bare := len(line)
	for i := range c.steps {
		s := &c.steps[i]
		arg := c.args[s.at]
		if s.optional && arg == s.byDefault || s.implied && r.nameOf(arg) == (handleName{s.kind, 1}) {
			continue
		}
		label := s.label
		if len(line) == bare {
			label = label[len(separator):]
		}
		if line = append(line, label...); s.byValue {
			line, ok = r.spellWord(line, s, arg)
		} else {
			line, ok = r.spellPointee(line, s, c)
		}
		if !ok {
			return line, false
		}
	}
	if line = append(line, ')'); r.note != "" {
		line = append(append(line, "  # "...), r.note...)
	}
	return append(line, '\n'), true
}

func (r *Recorder) spellWord(line []byte, s *step, word uint64) (_ []byte, ok bool) {
	switch s.Shape {
	case pitext.IsHandle:
		name := r.nameOf(word)
		return name.append(line), name.kind == s.kind
	case pitext.IsPointer:
		a, offset := r.pointee(word)
		if a == nil {
			return line, false
		}
		return pitext.Ref{Name: a.name, Offset: int64(offset)}.Append(line), true
	}
	return pitext.AppendNumber(line, s.Type, word), true
}

func (r *Recorder) spellPointee(line []byte, s *step, c *call) (_ []byte, ok bool) {
	const most = 64
	at, count, width := c.args[s.Index], uint64(1), s.Type.Size
	if s.count >= 0 {
		count = c.args[s.count]
	}
	raw, inside := r.bytes(at, count*uint64(width))
	switch {
	case !inside, at == 0, count == 0, count > most:
		return line, false
	case s.Shape == pitext.IsData:
		return r.spellData(line, raw)
	case !s.Many:
		return r.spellWord(line, s, pitext.Word(raw))
	}
	line = append(line, '[')
	for ok = true; ok && len(raw) > 0; raw = raw[width:] {
		line, ok = r.spellWord(line, s, pitext.Word(raw[:width]))
		line = append(line, ", "...)
	}
	return append(line[:len(line)-2], ']'), ok
}

func (r *Recorder) spellData(line, raw []byte) (_ []byte, ok bool) {
	if len(raw)%4 != 0 || r.findPointers(raw) != nil {
		return line, false
	}
	for line = append(line, "u32("...); len(raw) > 0; raw = raw[4:] {
		line = append(strconv.AppendUint(line, pitext.Word(raw[:4]), 10), ", "...)
	}
	return append(line[:len(line)-2], ')'), true
}
