package record

import (
	"strconv"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// A launch takes about as long as building a statement does. So the calls that
// a loop makes are spelt straight from their arguments, as long as nothing about them is unusual.

// plan says how to spell one call, if it can be done this way.
type plan struct {
	usable bool
	// opening is the call's name and parenthesis.
	opening string
	steps   []step
	// event is the place of the event that it makes, or -1.
	event int
}

// step is one argument.
type step struct {
	*pitext.Param
	label string
	// count is the place of a list's length.
	count int
	kind  kind
	// implied says that the first handle of its kind can be left out, and optional that a zero can.
	implied, optional bool
}

func planFor(id spec.CallID) *plan {
	verb, call := pitext.Verb(id), &spec.Calls[id]
	p := &plan{usable: id != spec.EventSetCallback && id != spec.USMFree, opening: call.Name + "(", event: -1}
	params := verb.Params()
	for i := range params {
		param := &params[i]
		s := step{Param: param, count: call.Param(param.Count), kind: kindOf(param.Type.Noun)}
		_, s.implied = param.Default.(pitext.Ref)
		s.optional = param.Default == pitext.Number(0)
		if !verb.Unnamed(param) {
			s.label = param.Name + "="
		}
		switch {
		case param.Mode == spec.Out && param.Name == "event":
			p.event = param.Index
		case param.Mode == spec.Out, param.Terminated, param.Name == "devices",
			param.Shape == pitext.IsData && param.Type.Class != spec.Byte, param.Shape == pitext.IsHandle && param.Type.Class != spec.Object:
			p.usable = false
		case param.Required || param.Default != nil:
			p.steps = append(p.steps, s)
		}
	}
	return p
}

// spell appends the line of a call, or reports false.
func (r *Recorder) spell(line []byte, c *call) (_ []byte, ok bool) {
	if r.plans[c.id] == nil {
		r.plans[c.id] = planFor(c.id)
	}
	p := r.plans[c.id]
	if !p.usable {
		return line, false
	}
	if p.event >= 0 && c.args[p.event] != 0 {
		line = append(handleName{eventKind, r.made[eventKind] + 1}.append(line), " = "...)
	}
	line = append(line, p.opening...)
	bare := len(line)
	for i := range p.steps {
		s := &p.steps[i]
		arg := c.args[s.Index]
		if s.optional && arg == 0 || s.implied && r.nameOf(arg) == (handleName{s.kind, 1}) || s.Default == pitext.Number(8) && arg == 8 {
			continue
		}
		if len(line) > bare {
			line = append(line, ", "...)
		}
		if line = append(line, s.label...); s.Mode == spec.ByValue {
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
