package suite

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pihost/pihost/internal/plain"
)

// shownLines is how many of a failure's last lines of output the text report shows.
const shownLines = 40

// WriteText writes the grid, each failure and a summary. With verbose, it
// gives every result in full.
func (r *Report) WriteText(w io.Writer, verbose bool) error {
	var text strings.Builder
	if len(r.Results) > 0 {
		r.writeGrid(&text)
	}
	if len(r.Elsewhere) > 0 {
		fmt.Fprintf(&text, "\nFor other backends or profiles: %s\n", plain.Line(strings.Join(r.Elsewhere, ", ")))
	}
	for i := range r.Results {
		if result := &r.Results[i]; verbose || result.Status.Bad() {
			result.writeDetails(&text, verbose)
		}
	}
	fmt.Fprintf(&text, "\n%s\n", r.summary())
	_, err := io.WriteString(w, text.String())
	return err
}

// writeGrid numbers the columns, since the targets' names side by side would not fit a terminal.
func (r *Report) writeGrid(w *strings.Builder) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	header := ""
	for i, target := range r.Targets {
		fmt.Fprintf(table, "[%d] %s\t%s\t%s\n", i+1, plain.Line(target.Name), target.kind(), plain.Line(target.Device))
		header += fmt.Sprintf("\t[%d]", i+1)
	}
	fmt.Fprintf(table, "\n%s\n", header)
	for rest := r.Results; len(rest) > 0; {
		row := rest[0].test
		fmt.Fprint(table, plain.Line(row.Name))
		for _, target := range r.Targets {
			mark := "-"
			if len(rest) > 0 && rest[0].test == row && rest[0].target == target {
				mark, rest = rest[0].Status.mark(), rest[1:]
			}
			fmt.Fprint(table, "\t", mark)
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // a Builder takes every write
}

func (s Status) mark() string {
	if s.Bad() {
		return strings.ToUpper(string(s))
	}
	return string(s)
}

func (r *Result) writeDetails(w *strings.Builder, verbose bool) {
	heading := fmt.Sprintf("%s %s on %s (%s)", r.Status.mark(), r.Test, r.Target, r.target.kind())
	if r.Reason != "" {
		heading += ": " + r.Reason
	}
	fmt.Fprintf(w, "\n%s\n", plain.Line(heading))
	// The bar keeps a guest's line from passing for one of the report's.
	lines := r.outputLines()
	if !verbose && len(lines) > shownLines {
		fmt.Fprintf(w, "  %d lines left out; -v shows them\n", len(lines)-shownLines)
		lines = lines[len(lines)-shownLines:]
	}
	for _, line := range lines {
		fmt.Fprintf(w, "  | %s\n", line)
	}
	if r.Replay != "" {
		fmt.Fprintf(w, "  replay: %s\n", r.Replay)
	}
}

func (r *Report) summary() string {
	parts := []string{fmt.Sprintf("%d passed", r.Count(Pass))}
	for _, part := range []struct {
		count int
		words string
	}{
		{r.Count(ExpectedFailure), "failed as expected"},
		{r.Count(Fail), "FAILED"},
		{r.Count(UnexpectedPass), "PASSED UNEXPECTEDLY"},
		{r.Count(Error), "COULD NOT RUN"},
		{r.Count(Skip), "skipped"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.words))
		}
	}
	return fmt.Sprintf("%s in %v", strings.Join(parts, ", "), r.Elapsed.Round(time.Millisecond))
}
