package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

// say writes one of pihost's own messages, whose lines are already plain.
func say(w io.Writer, lines []string) {
	fmt.Fprintln(w, "pihost:", strings.Join(lines, "\n  "))
}

// sayText is say for text that may hold anything.
func sayText(text string) { say(os.Stderr, plainLines(text)) }

func plainLines(text string) []string { return plain.Lines(strings.ReplaceAll(text, "\t", "  ")) }

func sayFinding(w io.Writer, f plugins.Finding) {
	lines := f.Lines()
	switch {
	case f.Kind == host.FallbackNotice:
		lines[0] = "results are simulated: " + f.Message
	case f.Warning:
		lines[0] = "warning: " + f.Message
	}
	for i := range lines {
		lines[i] = plain.Line(lines[i])
	}
	say(w, lines)
}

// plainWriter keeps a log's lines, which may hold a guest's text, from acting on the terminal.
type plainWriter struct{ io.Writer }

func (w plainWriter) Write(p []byte) (int, error) {
	_, err := fmt.Fprintln(w.Writer, strings.Join(plain.Lines(strings.TrimSuffix(string(p), "\n")), "\n"))
	return len(p), err
}
