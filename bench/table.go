package main

import (
	"fmt"
	"strings"
)

const tableHeader = `| Row | Native | C guest | Go guest | Speed-up: C, Go | Target | Result |
|---|--:|--:|--:|--:|---|---|`

// target is what a guest should reach. The zero value asks for nothing.
type target struct {
	speedup float64 // at least this many times faster than native, or
	time    float64 // at most this many times native's time, or
	ceiling float64 // at most this figure
	cOnly   bool
	// goCeiling is the Go guest's own, beside a target that is for C only.
	goCeiling float64
}

func faster(times float64) target  { return target{speedup: times} }
func within(times float64) target  { return target{time: times} }
func atMost(figure float64) target { return target{ceiling: figure} }

func (t target) forCOnly() target {
	t.cOnly = true
	return t
}

func (t target) forGoAtMost(figure float64) target {
	t.cOnly, t.goCeiling = true, figure
	return t
}

func (t target) text(u unit) (text string) {
	switch {
	case t.speedup > 0:
		text = fmt.Sprintf("%gx", t.speedup)
	case t.time > 0:
		text = fmt.Sprintf("%gx the time", t.time)
	case t.ceiling > 0:
		text = u.format(t.ceiling)
	}
	if t.cOnly {
		text = "C: " + text
	}
	if t.goCeiling > 0 {
		text += ", Go: " + u.format(t.goCeiling)
	}
	return text
}

// judge says whether a guest met the target, and whether there is anything to judge by.
func (t target) judge(s side, baseline, guest cell) (met, judged bool) {
	switch {
	case t.goCeiling > 0 && s == goGuest:
		return guest.figure <= t.goCeiling, guest.taken
	case !guest.taken || t.cOnly && s != cGuest:
		return false, false
	case t.ceiling > 0:
		return guest.figure <= t.ceiling, true
	case t.speedup > 0:
		return baseline.figure >= t.speedup*guest.figure, baseline.taken
	default:
		return guest.figure <= t.time*baseline.figure, baseline.taken && t.time > 0
	}
}

// cell is one side's outcome for a row. The zero value means that it did not run.
type cell struct {
	figure        float64
	taken, failed bool
}

// line gives a row of the table as Markdown.
func (r row) line(cells [sideCount]cell) string {
	columns := []string{r.name}
	var ratios, missed []string
	result, failed := "", false
	for s, c := range cells {
		text := "-"
		if c.taken {
			text = r.method.unit.format(c.figure)
		} else if c.failed {
			text, failed = "failed", true
		}
		columns = append(columns, text)
		if side(s) == native {
			continue
		}
		if c.taken && cells[native].taken && r.method.unit == nanoseconds {
			ratios = append(ratios, threeDigits(cells[native].figure/c.figure))
		} else {
			ratios = append(ratios, "-")
		}
		if met, judged := r.target.judge(side(s), cells[native], c); judged && met {
			result = "met"
		} else if judged {
			missed = append(missed, side(s).String())
		}
	}
	switch {
	case failed:
		result = "FAILED"
	case len(missed) > 0:
		result = "missed: " + strings.Join(missed, ", ")
	}
	speedups := strings.Join(ratios, ", ")
	if speedups == "-, -" {
		speedups = ""
	}
	return "| " + strings.Join(append(columns, speedups, r.target.text(r.method.unit), result), " | ") + " |"
}

func threeDigits(value float64) string {
	switch {
	case value >= 99.95:
		return fmt.Sprintf("%.0f", value)
	case value >= 9.995:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// unit is what a figure counts.
type unit int

const (
	nanoseconds unit = iota
	percentOfCore
	bytesOfMemory
)

func (u unit) format(figure float64) string {
	switch {
	case u == percentOfCore:
		return threeDigits(figure) + "%"
	case u == bytesOfMemory:
		return fmt.Sprintf("%.1f MiB", figure/mib)
	case figure >= 1e6:
		return threeDigits(figure/1e6) + " ms"
	case figure >= 1e3:
		return threeDigits(figure/1e3) + " µs"
	}
	return threeDigits(figure) + " ns"
}
