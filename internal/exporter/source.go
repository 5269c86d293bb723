package exporter

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/plain"
)

//go:embed runtime/common.txt
var commonRuntime string

// source is the exported program as it is written.
type source struct {
	declarations, body bytes.Buffer
	indent             int
	// caption is the comment for the next line of code, if the statement turns out to have one.
	caption     string
	serial      int
	literalSize uint64
}

func (s *source) printf(format string, args ...any) {
	if s.caption != "" {
		s.comment(s.caption)
	}
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		s.body.WriteString(strings.Repeat("  ", s.indent+1) + line + "\n")
	}
}

// block writes lines between an opening and a closing one.
func (s *source) block(open, closing string, lines func()) {
	s.printf("%s", open)
	s.indent++
	lines()
	s.indent--
	s.printf("%s", closing)
}

func (s *source) comment(text string) {
	s.caption = ""
	s.body.WriteString("\n  " + comment(text))
}

// declare makes a variable global, so that data and held commands can use it anywhere.
func (s *source) declare(variable string) { s.declarations.WriteString("static " + variable + ";\n") }

func (s *source) fresh(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%d", prefix, s.serial)
}

// endsDirective reports whether text[i] could end what LLVM's test runner obeys anywhere in a file, as in RUN: and END.
func endsDirective[T string | []byte](text T, i int) bool {
	return (text[i] == ':' || text[i] == '.') && i > 0 && text[i-1] >= 'A' && text[i-1] <= 'Z'
}

// comment returns text as one line of comment, which can neither swallow the next line nor end early.
func comment(text string) string {
	text = strings.TrimRight(strings.ReplaceAll(plain.Line(text), "??/", "? ? /"), `\ `)
	line := append(make([]byte, 0, len(text)+4), "// "...)
	for i := range len(text) {
		if endsDirective(text, i) {
			line = append(line, ' ')
		}
		line = append(line, text[i])
	}
	return string(append(line, '\n'))
}

// longestComment is how much of a statement or a name a comment has.
const longestComment = 160

// quote returns a string literal, with no trigraph or directive in it, on as many lines as it needs.
func quote(raw []byte) string {
	const longestLine = 110
	text, lineStart := []byte{'"'}, 0
	for i, c := range raw {
		switch {
		case c == '\n':
			text = append(text, `\n`...)
		case c == '\t':
			text = append(text, `\t`...)
		case c == '"', c == '\\', c == '?':
			text = append(text, '\\', c)
		case c < ' ', c > '~', endsDirective(raw, i):
			text = append(text, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			text = append(text, c)
		}
		if (c == '\n' || len(text)-lineStart > longestLine) && i+1 < len(raw) {
			text = append(text, "\"\n    \""...)
			lineStart = len(text)
		}
	}
	return string(append(text, '"'))
}

// assemble puts the program together. A runtime has sections, each after a line
// "@@ NAME". The first two are the head and the end of every program, and the
// others are there if the code, or a section that is there, has their name.
func (s *source) assemble(runtime string, ordinal int, notes []Note) []byte {
	sections := strings.Split(strings.Replace(runtime, "@@ common\n", commonRuntime, 1), "@@ ")[1:]
	names := make([]string, len(sections))
	for i := range sections {
		names[i], sections[i], _ = strings.Cut(sections[i], "\n")
	}
	head, ending := sections[0], sections[1]
	code := [][]byte{s.declarations.Bytes(), []byte("\nstatic void run(void) {"), s.body.Bytes(), []byte("}\n\n" + ending)}
	var support string
	for i, section := range slices.Backward(sections[2:]) {
		use := names[i+2]
		if strings.Contains(support, use) || slices.ContainsFunc(code, func(part []byte) bool { return bytes.Contains(part, []byte(use)) }) {
			support = section + support
		}
	}
	var out bytes.Buffer
	out.WriteString(strings.Replace(head, "ORDINAL", fmt.Sprint(ordinal), 1))
	for _, note := range notes {
		out.WriteString(comment("Note, " + note.String()))
	}
	out.WriteString("\n" + support)
	return bytes.Join(slices.Insert(code, 0, out.Bytes()), nil)
}

func (n Note) String() string {
	if n.Line == 0 {
		return n.Text
	}
	return fmt.Sprintf("line %d: %s", n.Line, n.Text)
}
