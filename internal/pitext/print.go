package pitext

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/plain"
)

// Format prints the program, so that [Parse] gives it back.
func (p *Program) Format() []byte {
	text := strconv.AppendInt([]byte("pi "), Version, 10)
	text = append(text, '\n')
	for _, option := range p.Options {
		w := printer{out: append(text, "option "+option.Name+" "...)}
		if value := option.Value; value == "" || !isLetter(value[0]) && !isDigit(value[0]) || strings.ContainsFunc(value, endsOption) {
			w.text([]byte(value))
		} else {
			w.add(value)
		}
		text = w.endLine()
	}
	for i := range p.Statements {
		text = p.Statements[i].Append(text)
	}
	return text
}

// Append prints the statement's line, and the blocks of text that follow it.
func (s *Statement) Append(dst []byte) []byte {
	w := printer{out: dst}
	w.statement(s)
	return w.endLine()
}

// String is the statement's line alone.
func (s *Statement) String() string {
	var w printer
	w.statement(s)
	return string(w.out)
}

// FormatValue prints a value on one line, as it would stand for the parameter.
func FormatValue(p *Param, v Value) string {
	w := printer{oneLine: true}
	w.value(p, v)
	return string(w.out)
}

// String prints the data on one line.
func (d Data) String() string { return FormatValue(nil, d) }

func (r Ref) String() string { return FormatValue(pointerParam, r) }

// ResultName is a result as a file has it.
func ResultName(r abi.Result) string {
	return string(AppendNumber(nil, &spec.Results.Type, uint64(r)))
}

// Comment returns text as lines of comment.
func Comment(text string) (lines []byte) {
	for _, line := range plain.Lines(text) {
		lines = append(lines, strings.TrimSpace("# "+line)+"\n"...)
	}
	return lines
}

type printer struct {
	out, blocks []byte
	oneLine     bool
}

func (w *printer) add(text string) { w.out = append(w.out, text...) }

func (w *printer) comma(i int) {
	if i > 0 {
		w.add(", ")
	}
}

func (w *printer) endLine() []byte { return append(append(w.out, '\n'), w.blocks...) }

func (w *printer) statement(s *Statement) {
	for i, name := range s.Names {
		w.comma(i)
		w.add(name)
	}
	if len(s.Names) > 0 {
		w.add(" = ")
	}
	w.add(s.Verb.String())
	w.add("(")
	for i, arg := range s.Args {
		p := s.Verb.Param(arg.Name)
		if w.comma(i); !s.Verb.Unnamed(p) {
			w.add(arg.Name)
			w.add("=")
		}
		if p.Mode == spec.Out {
			w.add("null")
		} else {
			w.value(p, arg.Value)
		}
	}
	w.add(")")
	w.outcome(s)
	if s.Comment != "" {
		w.add("  # " + plain.Line(s.Comment))
	}
}

// Unnamed reports whether p is plain enough to be printed without its name:
// it is all that a call needs, or a part of one of the format's own statements.
func (v Verb) Unnamed(p *Param) bool {
	if !p.Required || v >= Buffer {
		return p.Required
	}
	params := v.Params()
	for i := range params {
		if params[i].Required && params[i].Name != p.Name {
			return false
		}
	}
	return p.Shape != IsNumber && !IsSetUp(p.Type.Noun)
}

func (w *printer) outcome(s *Statement) {
	stated := 1
	switch {
	case s.Until:
		w.add(" until ")
		stated = 0
	case s.AnyResult:
		w.add(" -> any")
	case s.Result != abi.Success:
		w.add(" -> " + ResultName(s.Result))
	case len(s.Outputs) > 0:
		w.add(" -> ")
		stated = 0
	}
	for i, output := range s.Outputs {
		w.comma(stated + i)
		w.add(output.Name + "=")
		w.value(s.Output(output.Name), output.Value)
	}
}

func (w *printer) value(p *Param, v Value) {
	switch v := v.(type) {
	case Number:
		if v == 0 && (p.Many || p.Shape != IsNumber) {
			w.add("null")
		} else {
			w.out = AppendNumber(w.out, p.Type, uint64(v))
		}
	case Ref:
		w.out = v.Append(w.out)
	case List:
		w.add("[")
		for i, item := range v {
			w.comma(i)
			if n, ok := item.(Number); ok {
				w.out = AppendNumber(w.out, p.Type, uint64(n))
			} else {
				w.value(p, item)
			}
		}
		w.add("]")
	case Local:
		w.add("local(" + strconv.FormatUint(uint64(v), 10) + ")")
	case Data:
		if len(v) == 0 {
			w.add(`""`)
		}
		for i := range v {
			if i > 0 {
				w.add(" ")
			}
			w.piece(&v[i])
		}
	}
}

// Append prints the name and its offset.
func (r Ref) Append(dst []byte) []byte {
	if r.Name == "" {
		return AppendNumber(dst, pointerType, uint64(r.Offset))
	}
	if dst = append(dst, r.Name...); r.Offset > 0 {
		dst = append(dst, '+')
	} else if r.Offset == 0 {
		return dst
	}
	return strconv.AppendInt(dst, r.Offset, 10)
}

// AppendNumber prints a value of the given type, by name if it has one.
func AppendNumber(dst []byte, t *spec.Type, value uint64) []byte {
	value = normal(t, value)
	switch {
	case t.Class == spec.Boolean && value <= 1:
		return strconv.AppendBool(dst, value == 1)
	case t.Enum != nil:
		return appendConstant(dst, t.Enum, value)
	case t.Signed:
		return strconv.AppendInt(dst, int64(value), 10)
	case value == 0 && (t.Class == spec.Address || t.Class == spec.Object):
		return append(dst, "null"...)
	case t.Class == spec.Address, value >= 1<<31:
		return strconv.AppendUint(append(dst, "0x"...), value, 16)
	}
	return strconv.AppendUint(dst, value, 10)
}

func appendConstant(dst []byte, e *spec.Enum, value uint64) []byte {
	for _, member := range e.Values {
		if uint64(member.Number) == value {
			return append(dst, member.Short...)
		}
	}
	if e.Type.C == "pi_event_status" && int64(value) < 0 {
		return appendConstant(dst, spec.Results, value)
	}
	for _, member := range e.Values {
		if bits := uint64(member.Number); e.Flags && bits != 0 && value&bits == bits {
			return appendConstant(append(append(dst, member.Short...), '|'), e, value&^bits)
		}
	}
	return AppendNumber(dst, &spec.Type{Size: e.Type.Size, Signed: e.Type.Signed}, value)
}

func (w *printer) piece(p *Piece) {
	switch p.Form {
	case Text:
		w.text(p.Bytes)
	case Named:
		w.add(p.Name)
	case File:
		w.add("file(" + strconv.Quote(p.Name) + ")")
	case Zlib:
		w.add("zlib(" + strconv.FormatUint(p.Size, 10) + `, "`)
		w.out = base64.StdEncoding.AppendEncode(w.out, p.Bytes)
		w.add(`")`)
	case Pointer:
		w.add("ptr(")
		for i, pointer := range p.Pointers {
			w.comma(i)
			w.out = pointer.Append(w.out)
		}
		w.add(")")
	default:
		if start := len(w.out); p.Form == Hex || !w.elements(p.Form, p.Bytes) {
			w.out = append(hex.AppendEncode(append(w.out[:start], "hex("...), p.Bytes), ')')
		}
	}
	if p.Repeat > 1 {
		w.out = strconv.AppendUint(append(w.out, '*'), p.Repeat, 10)
	}
}

// elements reports false for bytes that the form cannot spell exactly.
func (w *printer) elements(form Form, raw []byte) bool {
	t := spec.Type{Size: form.Width(), Signed: form >= I8}
	w.add(formNames[form])
	w.add("(")
	for i := 0; i+t.Size <= len(raw); i += t.Size {
		w.comma(i)
		value := Word(raw[i : i+t.Size])
		if form < F32 {
			w.out = AppendNumber(w.out, &t, value)
			continue
		}
		number, usual := math.Float64frombits(value), value == quietNaN
		if form == F32 {
			number, usual = float64(math.Float32frombits(uint32(value))), value == 0x7FC0<<16
		}
		if math.IsNaN(number) && !usual {
			return false
		}
		w.out = strconv.AppendFloat(w.out, number, 'g', -1, 8*t.Size)
	}
	w.add(")")
	return len(raw)%t.Size == 0
}

// Word reads a little-endian number of up to eight bytes.
func Word(raw []byte) uint64 {
	switch len(raw) {
	case 4:
		return uint64(binary.LittleEndian.Uint32(raw))
	case 8:
		return binary.LittleEndian.Uint64(raw)
	}
	var wide [8]byte
	copy(wide[:], raw)
	return binary.LittleEndian.Uint64(wide[:])
}

// IsLines reports whether text is several whole lines that print as themselves.
func IsLines(text []byte) bool {
	unprintable := func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' && r != '\t' }
	return bytes.Count(text, []byte("\n")) > 1 && text[len(text)-1] == '\n' && !bytes.ContainsFunc(text, unprintable)
}

func (w *printer) text(text []byte) {
	const mark = "END"
	fits := !w.oneLine && IsLines(text)
	for line := range bytes.Lines(text) {
		// A fence would end the Markdown that the file is pasted into.
		if line = bytes.TrimSpace(line); !fits || string(line) == mark || bytes.HasPrefix(line, []byte("```")) {
			w.out = strconv.AppendQuote(w.out, string(text))
			return
		}
	}
	if !fits {
		w.add(`""`)
		return
	}
	w.add("<<" + mark)
	w.blocks = append(append(w.blocks, text...), mark+"\n"...)
}
