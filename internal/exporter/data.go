package exporter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/pitext"
)

// MaxLiteralSize is the most data, before any repeats, that a program can spell out.
const MaxLiteralSize = 64 << 20

// longestNumbers is the size past which numbers become a string, which takes no stack and compiles quickly.
const longestNumbers = 256

// constant returns data that is needed now, and so can hold no pointer.
func (e *exporter) constant(v pitext.Value) []byte {
	data, isData := v.(pitext.Data)
	if !isData {
		refuse("a null has no counterpart")
	}
	if e.literalSize += e.scope.Size(data); e.literalSize > MaxLiteralSize {
		refuse("the program's data is over the limit of %d MiB: reduce it first", MaxLiteralSize>>20)
	}
	scope := e.scope
	scope.Address = func(pitext.Ref) uint64 {
		refuse("it has a pointer within text or an image")
		return 0
	}
	raw, err := scope.Bytes(data)
	if err != nil {
		refuse("%v", err)
	}
	return raw
}

// bytes returns an expression of the type Bytes.
func (e *exporter) bytes(data pitext.Data) string {
	if _, err := e.scope.CheckedSize(data); err != nil {
		refuse("%v", err)
	}
	return e.join(data)
}

// join halves the pieces, so that a long run of them nests no deeper than a compiler allows.
func (e *exporter) join(data pitext.Data) string {
	switch half := len(data) / 2; {
	case len(data) == 0:
		return `TEXT("")`
	case half > 0:
		return "join(" + e.join(data[:half]) + ", " + e.join(data[half:]) + ")"
	}
	once := data[0]
	if once.Repeat = 0; data[0].Repeat > 1 {
		return fmt.Sprintf("repeat(%s, %d)", e.piece(once), data[0].Repeat)
	}
	return e.piece(once)
}

func (e *exporter) piece(p pitext.Piece) string {
	var items []string
	width := p.Form.Width()
	switch {
	case p.Form == pitext.Named:
		// It is declared at its first use, since a program's image has none and would stand twice.
		if e.objects[p.Name] == nil {
			body := e.join(e.scope.Named(p.Name))
			fmt.Fprintf(&e.declarations, "static inline Bytes data_%s(void) { return %s; }\n", p.Name, body)
			e.objects[p.Name] = body
		}
		return "data_" + p.Name + "()"
	case p.Form == pitext.Pointer && len(p.Pointers) > 0:
		for _, ref := range p.Pointers {
			items = append(items, "(uint64_t)"+e.pointer(ref))
		}
	case p.Form < pitext.Hex && len(p.Bytes) > 0 && len(p.Bytes) <= longestNumbers:
		// Bits are exact whatever the form, and the line's comment shows the numbers as they were written.
		for raw := range slices.Chunk(e.constant(pitext.Data{p}), width) {
			if n := pitext.Word(raw); n < 1<<24 {
				items = append(items, strconv.FormatUint(n, 10))
			} else {
				items = append(items, fmt.Sprintf("%#x", n))
			}
		}
	default:
		return "TEXT(" + quote(e.constant(pitext.Data{p})) + ")"
	}
	return fmt.Sprintf("OF(uint%d_t, %s)", 8*width, strings.Join(items, ", "))
}
