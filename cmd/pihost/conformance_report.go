package main

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/suite"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/testdata/conformance"
)

type conformanceReport struct {
	backend *plugins.Description
	device  *plugins.Device
	runs    []conformanceRun
}

type conformanceRun struct {
	conformance.Case
	status suite.Status
	// said is what pihost printed of a failure, and saved is where its file is.
	said, saved string
}

func (r *conformanceRun) judge(result suite.Result) {
	r.said = cmp.Or(strings.TrimSpace(result.Output), result.Reason)
	switch passed := result.Status == suite.Pass; {
	case passed && r.Known != nil:
		r.status = suite.UnexpectedPass
	case passed:
		r.status = suite.Pass
	case r.Known != nil && strings.Contains(r.said, r.Known.Says):
		r.status = suite.ExpectedFailure
	default:
		r.status = suite.Fail
	}
}

func (r *conformanceReport) write(w io.Writer) error {
	var text strings.Builder
	kind := "hardware"
	if r.backend.Simulated {
		kind = "simulated"
	}
	fmt.Fprintf(&text, "%s\n\n", plain.Line(fmt.Sprintf("%s on %s (%s)", strings.TrimSpace(r.backend.Name+" "+r.backend.Release), r.device.Name, kind)))
	r.writeAreas(&text)
	var lacks []string
	for _, run := range r.runs {
		switch run.status {
		case suite.Skip:
			lacks = append(lacks, run.Obstacle)
		case suite.ExpectedFailure:
			fmt.Fprintf(&text, "\nxfail %s: %s\n", plain.Line(run.saved), run.Known.Cause)
		case suite.UnexpectedPass:
			fmt.Fprintf(&text, "\nXPASS %s: it is listed as failing because %s\n", plain.Line(run.saved), run.Known.Cause)
		case suite.Fail:
			fmt.Fprintf(&text, "\nFAIL %s\n  | %s\n", plain.Line(run.saved), strings.Join(plain.Lines(run.said), "\n  | "))
		}
	}
	if slices.Sort(lacks); len(lacks) > 0 {
		fmt.Fprintf(&text, "\nThe skipped cases need %s.\n", strings.Join(slices.Compact(lacks), ", "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *conformanceReport) writeAreas(w *strings.Builder) {
	var areas []string
	counts := map[string]map[suite.Status]int{"all": {}}
	for _, run := range r.runs {
		area := path.Dir(run.Name)
		if counts[area] == nil {
			areas, counts[area] = append(areas, area), map[suite.Status]int{}
		}
		counts[area][run.status]++
		counts["all"][run.status]++
	}
	table := newTable(w)
	fmt.Fprintln(table, "area\tpass\txfail\tskip\tFAIL")
	for _, area := range append(areas, "all") {
		n := counts[area]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", area, n[suite.Pass], n[suite.ExpectedFailure], n[suite.Skip], n[suite.Fail]+n[suite.UnexpectedPass])
	}
	_ = table.Flush() // a Builder takes every write
}
