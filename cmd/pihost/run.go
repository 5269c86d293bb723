package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/outfile"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

func init() { commands = append(commands, newRunCommand) }

type runFlags struct {
	machineFlags
	sync, check, trace bool
	unconfined         bool
	limits             host.Limits
	seed               uint64
	timeout            time.Duration
	dirs, env, inject  []string
	report             string
	record, timeline   outputFlag
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] GUEST [guest arguments]",
		Short: "Run a guest",
		Long: `Run a guest: a .wasm module, a .pi file, or a source, which is built as pihost build would.
Flags come first; stdin, stdout and stderr are the guest's.
It has no files, environment or network unless a flag grants them.

The exit status is the guest's own, or:
  121  the backend died
  122  the guest trapped, or passed a --max limit
  123  a check found a fault in the program
  124  the time limit was reached, or the run was interrupted
  125  pihost could not run it`,
		Example: `  pihost run vectoradd.wasm
  pihost run --profile gtx1660-windows --revert hint-concurrent-access prefetch.wasm`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&f.sync, "sync", false, "no batching: each call waits for the driver's answer, and returns it")
	flags.BoolVar(&f.check, "check", true, "look for faults in the program; --check=false turns that off")
	flags.BoolVar(&f.trace, "trace", false, "print each call, with its arguments and result")
	flags.Uint64Var(&f.seed, "seed", 0, "`N` chooses among the legal orders of commands on the mock")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop the run after this `TIME`, such as 30s (default: no limit)")
	flags.StringArrayVar(&f.dirs, "dir", nil, "give the guest the folder `PATH`, or PATH:ro to read only")
	flags.StringArrayVar(&f.env, "env", nil, "give the guest the variable `KEY=VALUE`")
	flags.StringArrayVar(&f.inject, "inject", nil, "`SPEC` of a fault, ACTION@CALL[:N], where ACTION is abort, oom, error=CODE or stall=TIME")
	flags.StringVar(&f.report, "report", "", "write the verdict, usage and findings to `FILE` as JSON")
	flags.BoolVar(&f.unconfined, "unconfined", false, "leave the guest's processes your rights, for a guest that you trust on a kernel that cannot confine")
	registerLimits(flags, &f.limits)
	flags.StringVar(&f.record.path, "record", "", "write the run to `FILE` in the text form, which replays with no guest")
	flags.StringVar(&f.timeline.path, "timeline", "", "write the queues, commands and dependencies to `FILE`, for Perfetto")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if f.timeout < 0 {
		return fmt.Errorf("--timeout is %v, which is negative", f.timeout)
	}
	module, err := loadGuest(cmd.Context(), args[0], f.limits.WithDefaults().ModuleSize)
	if err != nil {
		return err
	}
	config, err := f.configFor(cmd, args[0], module, os.Stderr)
	if err == nil {
		config.Record, err = f.record.writer()
	}
	if err == nil {
		config.Timeline, err = f.timeline.writer()
	}
	if err != nil {
		return err
	}
	config.Sync, config.Check, config.Seed, config.Inject = f.sync, f.check, f.seed, f.inject
	config.Args, config.Env = append([]string{filepath.Base(args[0])}, args[1:]...), f.env
	config.Limits, config.Unconfined = f.limits, f.unconfined
	config.Stdin, config.Stdout, config.Stderr = os.Stdin, os.Stdout, os.Stderr
	if f.trace {
		config.Trace = os.Stderr
	}
	for _, dir := range f.dirs {
		path, readOnly := strings.CutSuffix(dir, ":ro")
		config.Dirs = append(config.Dirs, host.Dir{Path: path, ReadOnly: readOnly})
	}
	ctx := cmd.Context()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}

	result, _ := host.Run(ctx, module, config) // the result has the error's message
	// A fault has been reported in full as it was found.
	if result.Verdict != host.Exited && result.Verdict != host.Faulted {
		say(os.Stderr, plain.Lines(expandTabs(result.Message)))
	}
	if err := errors.Join(f.record.save(), f.timeline.save()); err != nil {
		return err
	}
	if f.report != "" {
		if err := writeReport(f.report, result); err != nil {
			return err
		}
	}
	return exitStatus(result.Status())
}

func readModule(path string, limit host.Bytes) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// One byte over the limit is enough for Run to refuse it.
	most := int64(min(limit, math.MaxInt64-1)) + 1
	var module bytes.Buffer
	if info, err := file.Stat(); err == nil {
		module = *bytes.NewBuffer(make([]byte, 0, min(info.Size(), most)+bytes.MinRead)) // growing costs milliseconds
	}
	_, err = module.ReadFrom(io.LimitReader(file, most))
	return module.Bytes(), err
}

func writeReport(path string, result host.Result) error {
	text, err := json.MarshalIndent(struct {
		Verdict   string            `json:"verdict"`
		Status    int               `json:"status"`
		Message   string            `json:"message,omitempty"`
		Simulated bool              `json:"simulated"`
		Usage     host.Usage        `json:"usage"`
		Findings  []plugins.Finding `json:"findings"`
	}{result.Verdict.String(), result.Status(), result.Message, result.Simulated, result.Usage, append([]plugins.Finding{}, result.Findings...)}, "", "  ")
	if err != nil {
		return err
	}
	return outfile.Write(path, append(text, '\n'))
}
