package importer

import (
	"fmt"
	"strings"

	"github.com/pihost/pihost/internal/pitext"
)

// Note is a guess or an omission, with the log's lines at which it was made.
type Note struct {
	Text  string
	Lines []int
}

func (n *Note) String() string {
	const shown = 3
	lines := strings.ReplaceAll(strings.Trim(fmt.Sprint(n.Lines[:min(len(n.Lines), shown)]), "[]"), " ", ", ")
	switch more := len(n.Lines) - shown; {
	case more > 0:
		return fmt.Sprintf("%s (lines %s and %d more)", n.Text, lines, more)
	case len(n.Lines) > 1:
		return fmt.Sprintf("%s (lines %s)", n.Text, lines)
	}
	return fmt.Sprintf("%s (line %s)", n.Text, lines)
}

// Imported is a log as a program.
type Imported struct {
	Program          pitext.Program
	Guesses, LeftOut []*Note
}

// Report lists the guesses and the calls that were left out. It holds text from the log.
func (i *Imported) Report() string {
	var text strings.Builder
	list := func(title string, notes []*Note) {
		if len(notes) > 0 {
			text.WriteString("\n" + title)
		}
		for _, note := range notes {
			text.WriteString("\n  " + note.String())
		}
	}
	list("Guessed:", i.Guesses)
	list("Left out:", i.LeftOut)
	return strings.TrimPrefix(text.String(), "\n")
}

func (m *importer) note(list *[]*Note, text string) {
	n := m.notes[text]
	if n == nil {
		n = &Note{Text: text}
		m.notes[text], *list = n, append(*list, n)
	}
	if len(n.Lines) == 0 || n.Lines[len(n.Lines)-1] != m.c.line {
		n.Lines = append(n.Lines, m.c.line)
	}
}

func (m *importer) guess(text string) { m.note(&m.Guesses, text) }

func (m *importer) leaveOut(why string) {
	name := m.c.logged
	if m.c.failed() {
		name += ", which gave " + m.c.shortResult()
	}
	m.note(&m.LeftOut, name+": "+why)
}
