package main

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/plain"
)

// printDevices writes the lines of sycl-ls, and then the scores and the aspects.
func printDevices(w io.Writer, devices []deviceEntry, explain bool) error {
	table := newTable(w)
	for _, d := range devices {
		line := fmt.Sprintf("[%s:%s][%s] %s, %s %s [%s]", d.Backend, d.Type, d.Selector, d.Platform, d.Name, d.Version, d.Driver)
		if d.Simulated {
			line += " (simulated)"
		}
		fmt.Fprintln(table, plain.Line(line))
	}
	if explain {
		printScores(table, devices)
	}
	printAspects(table, devices)
	return table.Flush()
}

func printScores(table io.Writer, devices []deviceEntry) {
	for _, d := range devices {
		fmt.Fprintf(table, "\n%s runs images for: %s\n", d.Selector, plain.Line(strings.Join(d.Images, ", ")))
		for _, score := range d.Scores {
			var terms []string
			for _, term := range score.Terms {
				terms = append(terms, fmt.Sprintf("%d (%s)", term.Points, plain.Line(term.Reason)))
			}
			sum := strings.Join(terms, " + ")
			if score.Picked {
				sum += ": picked"
			}
			fmt.Fprintf(table, "  %s selector\tscore %d = %s\n", score.Selector, score.Total, sum)
		}
	}
}

// printAspects gives like devices one table between them.
func printAspects(table io.Writer, devices []deviceEntry) {
	for rest := slices.Clone(devices); len(rest) > 0; {
		first := rest[0]
		var names []string
		rest = slices.DeleteFunc(rest, func(d deviceEntry) bool {
			alike := d.Architecture == first.Architecture && reflect.DeepEqual(d.Aspects, first.Aspects)
			if alike {
				names = append(names, d.Selector)
			}
			return alike
		})
		heading := strings.Join(names, ", ")
		if first.Architecture != "" {
			heading += " (" + plain.Line(first.Architecture) + ")"
		}
		fmt.Fprintf(table, "\nAspects of %s\n  \tpihost\tnative\ttable\n", heading)
		for _, a := range first.Aspects {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", a.Name, yesOrNo(a.Pihost), yesOrNo(a.Native), a.tableCell())
		}
	}
}

func (a aspectEntry) tableCell() string {
	switch {
	case a.Table == nil:
		return "-"
	case a.Disagree && a.Native:
		return "no   ! the table omits what the device has"
	case a.Disagree:
		return "yes  ! the table claims what the device lacks"
	}
	return yesOrNo(*a.Table)
}

func yesOrNo(has bool) string {
	if has {
		return "yes"
	}
	return "no"
}
