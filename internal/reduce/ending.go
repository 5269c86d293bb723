package reduce

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/replay"
	"github.com/pihost/pihost/plugins"
)

// ending is what must be equal between two runs that fail in the same way. It is zero for one that passes.
type ending struct {
	kind, detail, lines string
}

type machine struct {
	config  host.Config
	timeout time.Duration
}

var (
	// numbers change with sizes, addresses and the count of calls.
	numbers = regexp.MustCompile(`\b(0x[[:xdigit:]]+|\d+)\b`)
	// origins also differ in whether a call has an event.
	origins = regexp.MustCompile(` \(call \d+(, event \d+)?\)`)
	// firstWrongValue is the place and the value at the start of a message about wrong bytes.
	firstWrongValue = regexp.MustCompile(`^\S+ holds [^,)]*`)
)

// run returns how a program ends, and the original lines of the calls that this names.
func (m machine) run(ctx context.Context, p *pitext.Program) (ending, []int, host.Result) {
	ctx, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	text := (&pitext.Program{Options: p.Options}).Format()
	original, line := make(map[int]int, len(p.Statements)), 1
	for i, counted := 0, 0; i < len(p.Statements); i++ {
		line, counted = line+bytes.Count(text[counted:], []byte("\n")), len(text)
		original[line], text = p.Statements[i].Line, p.Statements[i].Append(text)
	}
	m.config.Args, m.config.Report = []string{"candidate.pi"}, nil
	result, _ := host.Run(ctx, text, m.config) // the result has the error's message
	if result.Status() == 0 {
		return ending{}, nil, result
	}
	finding := result.Fault()
	if finding == nil || result.Verdict != host.Exited && result.Verdict != host.Faulted {
		cause, _, _ := strings.Cut(result.Message, "\n")
		return ending{kind: result.Verdict.String(), detail: numbers.ReplaceAllString(cause, "")}, nil, result
	}
	var lines []int
	for _, call := range finding.Calls {
		if len(call.Stack) > 0 {
			lines = append(lines, original[call.Stack[0].Line])
		}
	}
	// Either call of a race may be the one that runs first.
	slices.Sort(lines)
	lines = slices.Compact(lines)
	return ending{finding.Kind, detailOf(*finding), fmt.Sprint(lines)}, lines, result
}

func detailOf(f plugins.Finding) string {
	_, message, _ := strings.Cut(f.Message, ": ") // after the file and line
	switch {
	case f.Thread != nil && f.Kind != "race":
		return fmt.Sprint(f.Thread.Kernel, f.Thread.PTXLine)
	case f.Kind == replay.WrongBytes:
		return firstWrongValue.FindString(message)
	case f.Kind == replay.WrongOutput:
		return message
	case f.Kind == replay.WrongResult, f.Kind == "failed-command":
		return numbers.ReplaceAllString(origins.ReplaceAllString(message, ""), "")
	}
	return ""
}
