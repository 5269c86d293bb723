package pitext

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/suggest"
)

func (p *parser) value(verb Verb, param *Param) Value {
	_, isCall := verb.Call()
	switch {
	case isCall && (param.Many || param.Shape == IsData) && param.Shape != IsKernelArg && p.takesWord("null"):
		return Number(0)
	case !param.Many:
		return p.element(verb, param)
	case !p.takes("["):
		return List{p.element(verb, param)}
	}
	list := List{}
	p.items("]", func() { list = append(list, p.element(verb, param)) })
	return list
}

func (p *parser) element(verb Verb, param *Param) Value {
	switch param.Shape {
	case IsData:
		return p.data(verb != Define)
	case IsKernelArg:
		return p.kernelArg()
	case IsNumber:
		return Number(p.integer(param.Type))
	}
	ref := p.ref(param)
	if ref.Name == "" {
		return Number(ref.Offset)
	}
	return ref
}

var pointerParam = &Param{Type: pointerType, Shape: IsPointer}

// ref reads a handle or pointer. A raw number comes back as an offset from no name.
func (p *parser) ref(param *Param) Ref {
	if p.takesWord("null") {
		return Ref{}
	}
	if isDigit(p.peek()) {
		return Ref{Offset: int64(p.integer(param.Type))}
	}
	ref := Ref{Name: p.use(nounOf(param))}
	if param.Shape == IsPointer && !p.sees("->") && (p.takes("+") || p.sees("-")) {
		ref.Offset = int64(p.integer(sizeType))
	}
	return ref
}

func (p *parser) kernelArg() Value {
	word, after := p.peekWord()
	switch {
	case string(word) == "local" && after == '(':
		p.word()
		p.need("(")
		size := p.integer(sizeType)
		p.need(")")
		return Local(size)
	case p.takesWord("null"):
		return Data{{Form: Pointer, Pointers: []Ref{{}}}}
	case p.sees("-"):
		return Data{{Form: I32, Bytes: p.appendElement(nil, I32)}}
	case isDigit(p.peek()):
		return Data{{Form: U32, Bytes: p.appendElement(nil, U32)}}
	case len(word) > 0 && after != '(' && p.symbols[string(word)].noun != dataNoun:
		return p.ref(pointerParam)
	}
	return p.data(true)
}

// integer reads a number, or named constants joined by bars.
func (p *parser) integer(t *spec.Type) (value uint64) {
	for more := true; more; more = p.takes("|") {
		if isLetter(p.peek()) {
			value |= p.constant(t)
		} else {
			value |= p.literal(t)
		}
	}
	return normal(t, value)
}

// normal gives each value of a type one spelling in 64 bits.
func normal(t *spec.Type, value uint64) uint64 {
	spare := 64 - 8*t.Size
	if t.Signed {
		return uint64(int64(value<<spare) >> spare)
	}
	return value << spare >> spare
}

var units = [...]string{"KiB", "MiB", "GiB"}

func (p *parser) literal(t *spec.Type) uint64 {
	at := p.next()
	negative := p.takes("-")
	if !isDigit(p.peek()) {
		p.expected("a number")
	}
	digits, base, scale := string(p.word()), 10, uint64(1)
	if p.at < len(p.line) && p.line[p.at] == '.' {
		p.fail(at, "a whole number belongs here: write a fraction as f32(1.5) or f64(1.5)")
	}
	for i, unit := range units {
		if rest, ok := strings.CutSuffix(digits, unit); ok {
			digits, scale = rest, 1<<(10*(i+1))
			break
		}
	}
	if len(digits) > 2 && digits[0] == '0' && digits[1]|0x20 == 'x' {
		digits, base = digits[2:], 16
	}
	value, err := strconv.ParseUint(strings.ReplaceAll(digits, "_", ""), base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		p.fail(at, "%s is not a number: write it as 4096, 0x1000 or 4KiB", quoted(p.line[at:p.at]))
	}
	over, value := bits.Mul64(value, scale)
	width := 8 * t.Size
	if err != nil || over != 0 || bits.Len64(value) > width || negative && value > 1<<(width-1) {
		p.fail(at, "%s does not fit in %d bits", quoted(p.line[at:p.at]), width)
	}
	if negative {
		return -value
	}
	return value
}

func (p *parser) constant(t *spec.Type) uint64 {
	at := p.next()
	word := string(p.word())
	var names []string
	switch {
	case t.Class == spec.Boolean && (word == "true" || word == "PI_TRUE"):
		return 1
	case t.Class == spec.Boolean && (word == "false" || word == "PI_FALSE"), t.Class == spec.Address && word == "null":
		return 0
	case t.Class == spec.Boolean:
		p.fail(at, "expected true or false, and found %s", quoted(word))
	case t.Enum != nil:
		if member, ok := t.Enum.Find(word); ok {
			return uint64(member.Number)
		}
		// An event's status may be the result that it failed with.
		if member, ok := spec.Results.Find(word); ok && t.C == "pi_event_status" {
			return uint64(member.Number)
		}
		for _, member := range t.Enum.Values {
			names = append(names, member.Short, member.Name)
		}
		p.fail(at, "%s is not a %s: %s", quoted(word), t.C, suggest.Closest(word, slices.Values(names), "docs/abi-reference.md lists them"))
	}
	for _, e := range spec.Enums {
		for _, member := range e.Values {
			if names = append(names, member.Name); member.Name == word {
				return uint64(member.Number)
			}
		}
	}
	p.fail(at, "%s is not a number: %s", quoted(word), suggest.Closest(word, slices.Values(names), "write one, or a constant's full name"))
	return 0
}

const dataExample = `data, such as u32(1, 2), hex(00ff) or "text"`

func (p *parser) data(withNames bool) (data Data) {
	at := p.next()
	for len(data) == 0 || isLetter(p.peek()) || p.sees(`"`) || p.sees("<<") {
		piece := p.piece(withNames)
		if p.takes("*") {
			at := p.next()
			if piece.Repeat = p.integer(sizeType); piece.Repeat == 0 {
				p.fail(at, `a piece stands at least once: write "" for no bytes`)
			} else if piece.Repeat == 1 {
				piece.Repeat = 0
			}
		}
		data = append(data, piece)
	}
	if _, err := p.scope.CheckedSize(data); err != nil {
		p.fail(at, "%v", err)
	}
	return data
}

func (p *parser) piece(withNames bool) Piece {
	at := p.next()
	word, after := p.peekWord()
	switch {
	case p.sees(`"`), p.sees("<<"):
		return Piece{Form: Text, Bytes: p.text()}
	case !isLetter(p.peek()):
		p.expected(dataExample)
	case after != '(' && withNames && p.symbols[string(word)].noun == memoryNoun:
		p.fail(at, "%s is a pointer, and data belongs here: write ptr(%.60s) to store the pointer", quoted(word), word)
	case after != '(' && withNames && len(p.scope.named) > 0:
		return Piece{Form: Named, Name: p.use(dataNoun)}
	case after != '(':
		p.expected(dataExample)
	}
	form := slices.Index(formNames[:], string(p.word()))
	if form < 0 {
		p.fail(at, "there is no form of data %s: %s", quoted(word), suggest.Closest(string(word), slices.Values(formNames[:Text]), "write "+dataExample))
	}
	p.need("(")
	piece := Piece{Form: Form(form)}
	switch piece.Form {
	case Pointer:
		p.items(")", func() { piece.Pointers = append(piece.Pointers, p.ref(pointerParam)) })
	case Hex:
		for !p.takes(")") {
			piece.Bytes = p.appendHex(piece.Bytes)
		}
	case File:
		piece.Name = string(p.text())
		p.need(")")
	case Zlib:
		piece.Size = p.integer(sizeType)
		p.need(",")
		piece.Bytes = p.packed(piece.Size)
		p.need(")")
	default:
		p.items(")", func() { piece.Bytes = p.appendElement(piece.Bytes, piece.Form) })
	}
	return piece
}

func (p *parser) appendHex(dst []byte) []byte {
	at := p.next()
	word := p.word()
	if len(word) == 0 {
		p.expected("hexadecimal digits or `)`")
	}
	dst, err := hex.AppendDecode(dst, word)
	if err != nil {
		p.fail(at, "%s is not pairs of hexadecimal digits, as in hex(00ff 1a2b)", quoted(word))
	}
	return dst
}

func (p *parser) packed(size uint64) []byte {
	at := p.next()
	packed, err := base64.StdEncoding.AppendDecode(nil, p.text())
	if err != nil {
		p.fail(at, "this is not base64 (%v): the line may have been cut or changed", err)
	}
	const bestRatio = 1032 // of DEFLATE
	if size > bestRatio*uint64(len(packed)) {
		p.fail(at, "%d bytes of zlib data cannot hold %d: the line may have been cut or changed", len(packed), size)
	}
	return packed
}

func (p *parser) appendElement(dst []byte, form Form) []byte {
	var value uint64
	width := form.Width()
	if form < F32 {
		value = p.integer(&spec.Type{Size: width})
	} else if value = math.Float64bits(p.float(width)); form == F32 {
		value = uint64(math.Float32bits(float32(math.Float64frombits(value))))
	}
	return binary.LittleEndian.AppendUint64(dst, value)[:len(dst)+width]
}

func (p *parser) float(width int) float64 {
	at := p.next()
	for p.at < len(p.line) && (isLetter(p.line[p.at]) || isDigit(p.line[p.at]) || strings.IndexByte("+-.", p.line[p.at]) >= 0) {
		p.at++
	}
	value, err := strconv.ParseFloat(string(p.line[at:p.at]), 8*width)
	if err != nil {
		p.fail(at, "%s is not a %d-bit float: write it as 1.5, -2e-3, inf or nan", quoted(p.line[at:p.at]), 8*width)
	}
	if math.IsNaN(value) {
		return math.Float64frombits(quietNaN)
	}
	return value
}

const quietNaN = 0x7FF8 << 48

// text reads a quoted string, or a block of the lines that follow.
func (s *scanner) text() []byte {
	at := s.next()
	if s.takes("<<") {
		return s.block(at)
	}
	s.need(`"`)
	for ; s.at < len(s.line) && s.line[s.at] != '"'; s.at++ {
		if s.line[s.at] == '\\' {
			s.at++
		}
	}
	if s.at++; s.at > len(s.line) {
		s.fail(at, "the string does not end on its line: add the closing quote, or write <<END for a block of lines")
	}
	text, err := strconv.Unquote(string(s.line[at:s.at]))
	if err != nil {
		s.fail(at, `the string has a bad escape: write \\ for a backslash, or \n, \t, \" or \xFF`)
	}
	return []byte(text)
}

func (s *scanner) block(at int) []byte {
	mark := s.word()
	if len(mark) == 0 {
		s.expected("a word that will end the block, as in <<END")
	}
	text := []byte{}
	for len(s.rest) > 0 {
		line := s.rawLine()
		if bytes.Equal(bytes.TrimSpace(line), mark) {
			return text
		}
		text = append(append(text, line...), '\n')
	}
	s.fail(at, "the block does not end: add a line that holds only %s", quoted(mark))
	return nil
}
