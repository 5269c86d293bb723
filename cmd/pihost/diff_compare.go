package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

// comparison is a run on one side, and the replay of its recording on the other.
type comparison struct {
	recordedOn, replayedOn *side
	timeout                time.Duration
	original, replay       host.Result
}

const recordingName = "recording"

func (c *comparison) run(ctx context.Context, module []byte) (err error) {
	run := func(s *side, module []byte, config host.Config) (host.Result, error) {
		ctx, cancel := ctx, func() {}
		if c.timeout > 0 {
			ctx, cancel = context.WithTimeout(ctx, c.timeout)
		}
		defer cancel()
		result, err := host.Run(ctx, module, config)
		if i := slices.IndexFunc(result.Findings, func(f plugins.Finding) bool { return f.Kind == host.OutputNotice }); i >= 0 {
			err = errors.New(result.Findings[i].Message)
		}
		if err != nil {
			return result, fmt.Errorf("on %s: %w", s.name, err)
		}
		return result, nil
	}
	var recording bytes.Buffer
	first, second := c.recordedOn.config, c.replayedOn.config
	first.Record, second.Args, second.Dirs = &recording, []string{recordingName}, nil
	if c.original, err = run(c.recordedOn, module, first); err == nil {
		second.Limits.ModuleSize = host.Bytes(recording.Len())
		c.replay, err = run(c.replayedOn, recording.Bytes(), second)
	}
	return err
}

// mismatch is the line of the recording that did not go the same way, if any.
func (c *comparison) mismatch() *plugins.Finding {
	if f := c.replay.Fault(); f != nil && c.replay.ExitCode != 0 && len(f.Calls) == 1 && len(f.Calls[0].Stack) == 1 {
		return f
	}
	return nil
}

func ending(r host.Result) string {
	if f := r.Fault(); f != nil && r.Verdict != host.Exited {
		return fmt.Sprintf("ends with status %d, %s", r.Status(), f.Kind)
	}
	return fmt.Sprintf("ends with status %d", r.Status())
}

func reportDiff(w io.Writer, a, b *comparison) error {
	label := func(c *comparison) string {
		if c.original.Simulated {
			return c.recordedOn.name + " (simulated)"
		}
		return c.recordedOn.name
	}
	var lines []string
	sides := [2]*comparison{a, b}
	if first, second := a.mismatch(), b.mismatch(); second != nil && (first == nil || second.Calls[0].Number < first.Calls[0].Number) {
		a, b = b, a
	}
	switch f := a.mismatch(); {
	case f != nil:
		call, line := f.Calls[0], f.Calls[0].Stack[0]
		lines = []string{
			fmt.Sprintf("the first difference is %s %v", call.Role, call.Origin),
			"  " + label(a) + ":", "    " + line.Function,
			"  " + label(b) + ":", "    " + strings.TrimPrefix(f.Message, fmt.Sprintf("%s:%d: ", recordingName, line.Line)),
		}
		if slices.ContainsFunc(a.original.Findings, func(f plugins.Finding) bool { return f.Kind == host.DoubtNotice }) {
			lines = append(lines, "  the recording may be to blame: the guest wrote to a view while a command could")
		}
	case ending(a.original) != ending(b.original):
		lines = []string{"results and bytes agree as far as both got, but the runs end differently"}
		for _, c := range sides {
			lines = append(lines, "  "+label(c)+" "+ending(c.original))
			details := plain.Lines(c.original.Message)
			if f := c.original.Fault(); f != nil {
				details = f.Lines()
			}
			for _, detail := range details {
				lines = append(lines, "    "+detail)
			}
		}
	case a.original.Verdict == host.TimedOut:
		return errors.New("both runs reached the time limit, and agree as far as they got")
	case (a.replay.Verdict == host.TimedOut || b.replay.Verdict == host.TimedOut):
		return errors.New("a replay reached the time limit")
	default:
		fmt.Fprintln(w, plain.Line(fmt.Sprintf("no difference between %s and %s: each %s", label(a), label(b), ending(a.original))))
		return nil
	}
	for _, line := range lines {
		fmt.Fprintln(w, plain.Line(line))
	}
	return exitStatus(1)
}
