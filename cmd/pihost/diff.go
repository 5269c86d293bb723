package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

func init() { commands = append(commands, newDiffCommand) }

type diffFlags struct {
	// machine has what the two sides share.
	machine     machineFlags
	sides       []side
	sync, check bool
	seed        uint64
	timeout     time.Duration
	dirs, env   []string
}

// side is one of the two machines.
type side struct {
	name      string
	isProfile bool
	config    host.Config
}

// sideFlag adds a side each time it is given, so that --backend and --profile keep their order.
type sideFlag struct {
	sides     *[]side
	isProfile bool
}

func (f sideFlag) Set(name string) error {
	*f.sides = append(*f.sides, side{name: name, isProfile: f.isProfile})
	return nil
}

func (sideFlag) String() string { return "" }
func (sideFlag) Type() string   { return "string" }

func newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff [flags] GUEST [guest arguments]",
		Short: "Show the first call at which two backends or profiles differ",
		Long: `Run a guest or a .pi file on two backends or profiles, and show the first call whose
result or bytes differ. Each side's run is recorded, and replayed on the other.
Answers that describe the machine, such as its name, are not compared.

The exit status is 0 if they agree, 1 if they differ, and 125 if pihost could not tell.`,
		Example: `  pihost diff --backend cuda --profile h100-linux vectoradd.wasm
  pihost diff --profile h100-linux --profile gtx1660-windows --revert hint-concurrent-access a_prefetch.pi`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	f.machine.register(cmd)
	backend, profile := flags.Lookup("backend"), flags.Lookup("profile")
	backend.Value, backend.Usage, backend.DefValue = sideFlag{&f.sides, false}, "one side is the backend `NAME` or path", ""
	profile.Value, profile.Usage = sideFlag{&f.sides, true}, "one side is the mock, with the profile `NAME` or file"
	flags.BoolVar(&f.sync, "sync", false, "no batching on either side")
	flags.BoolVar(&f.check, "check", true, "look for faults in the program; --check=false turns that off")
	flags.Uint64Var(&f.seed, "seed", 0, "`N` chooses among the legal orders of commands on the mock")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop each run after this `TIME` (default: no limit)")
	flags.StringArrayVar(&f.dirs, "dir", nil, "let the guest read the folder `PATH`")
	flags.StringArrayVar(&f.env, "env", nil, "give the guest the variable `KEY=VALUE`")
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, args []string) error {
	if len(f.sides) != 2 {
		return fmt.Errorf("diff takes two sides, each a --backend or a --profile, and has %d", len(f.sides))
	}
	module, err := readModule(args[0], host.Limits{}.WithDefaults().ModuleSize)
	if err == nil {
		err = f.configure(cmd, args, module)
	}
	if err != nil {
		return err
	}
	var comparisons [2]comparison
	group, ctx := errgroup.WithContext(cmd.Context())
	for i := range comparisons {
		c := &comparisons[i]
		*c = comparison{recordedOn: &f.sides[i], replayedOn: &f.sides[1-i], timeout: f.timeout}
		group.Go(func() error { return c.run(ctx, module) })
	}
	if err := group.Wait(); cmd.Context().Err() != nil {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	return reportDiff(os.Stdout, &comparisons[0], &comparisons[1])
}

func (f *diffFlags) configure(cmd *cobra.Command, args []string, module []byte) error {
	// The file's options are for both sides. Its profile is not.
	f.machine.backends = []string{"neither"}
	shared, err := f.machine.configFor(cmd, args[0], module, os.Stderr)
	for i := 0; i < len(f.sides) && err == nil; i++ {
		s, machine := &f.sides[i], f.machine
		if machine.backends = []string{s.name}; s.isProfile {
			machine.backends, machine.profile = nil, s.name
		}
		s.config, err = machine.config(os.Stderr)
		s.config.Report = nil
		s.config.Sync, s.config.Check, s.config.Seed, s.config.Folder = f.sync, f.check, f.seed, shared.Folder
		s.config.Args, s.config.Env = append([]string{filepath.Base(args[0])}, args[1:]...), f.env
		for _, dir := range f.dirs {
			// The two runs are at once, so neither may change what the other reads.
			s.config.Dirs = append(s.config.Dirs, host.Dir{Path: strings.TrimSuffix(dir, ":ro"), ReadOnly: true})
		}
	}
	return err
}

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

// firstFault is the finding that ended a run, if one did.
func firstFault(r host.Result) *plugins.Finding {
	if i := slices.IndexFunc(r.Findings, func(f plugins.Finding) bool { return !f.Warning }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}

// mismatch is the line of the recording that did not go the same way, if any.
func (c *comparison) mismatch() *plugins.Finding {
	if f := firstFault(c.replay); f != nil && c.replay.ExitCode != 0 && len(f.Calls) == 1 && len(f.Calls[0].Stack) == 1 {
		return f
	}
	return nil
}

func ending(r host.Result) string {
	if f := firstFault(r); f != nil && r.Verdict != host.Exited {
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
	case ending(a.original) != ending(b.original):
		lines = []string{"results and bytes agree as far as both got, but the runs end differently"}
		for _, c := range sides {
			lines = append(lines, "  "+label(c)+" "+ending(c.original))
			details := plain.Lines(c.original.Message)
			if f := firstFault(c.original); f != nil {
				details = f.Lines()
			}
			for _, detail := range details {
				lines = append(lines, "    "+detail)
			}
		}
	case a.original.Verdict != host.TimedOut && (a.replay.Verdict == host.TimedOut || b.replay.Verdict == host.TimedOut):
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
