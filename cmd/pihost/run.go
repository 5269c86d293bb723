package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/plugins"
)

func init() { commands = append(commands, newRunCommand) }

type runFlags struct {
	machineFlags
	runSettings
	trace                    bool
	timeout                  time.Duration
	dirs, env                []string
	report, record, timeline outputFlag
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
	f.registerSettings(flags)
	flags.BoolVar(&f.trace, "trace", false, "print each call, with its arguments and result")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop the run after this `TIME`, such as 30s (default: no limit)")
	flags.StringArrayVar(&f.dirs, "dir", nil, "give the guest the folder `PATH`, or PATH:ro to read only")
	flags.StringArrayVar(&f.env, "env", nil, "give the guest the variable `KEY=VALUE`")
	flags.StringVar(&f.report.path, "report", "", "write the verdict, usage and findings to `FILE` as JSON")
	flags.StringVar(&f.record.path, "record", "", "write the run to `FILE` in the text form, which replays with no guest")
	flags.StringVar(&f.timeline.path, "timeline", "", "write the queues, commands and dependencies to `FILE`, for Perfetto")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	report, err := f.report.writer()
	if err != nil {
		return err
	}
	result, refusal := f.execute(cmd, args)
	if refusal != nil { // the report must say so, rather than stay an earlier run's
		result.Verdict, result.Message = failure(cmd.Context(), refusal)
	}
	// A fault has been reported in full as it was found.
	if result.Verdict != host.Exited && result.Verdict != host.Faulted {
		sayText(result.Message)
	}
	if report != nil {
		err = writeReport(report, result)
	}
	if err := errors.Join(err, f.record.save(), f.timeline.save(), f.report.save()); err != nil {
		sayText(err.Error())
		return exitStatus(host.NotRun)
	}
	return exitStatus(result.Status())
}

func (f *runFlags) execute(cmd *cobra.Command, args []string) (host.Result, error) {
	if f.timeout < 0 {
		return host.Result{}, fmt.Errorf("--timeout is %v, which is negative", f.timeout)
	}
	module, err := loadGuest(cmd.Context(), args[0], f.limits.WithDefaults().ModuleSize)
	if err != nil {
		return host.Result{}, err
	}
	config, err := f.configForRun(cmd, args, module)
	if err != nil {
		return host.Result{}, err
	}
	ctx := cmd.Context()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	return host.Run(ctx, module, config)
}

func (f *runFlags) configForRun(cmd *cobra.Command, args []string, module []byte) (host.Config, error) {
	config, err := f.configFor(cmd, args[0], module, os.Stderr)
	if err == nil {
		config.Record, err = f.record.writer()
	}
	if err == nil {
		config.Timeline, err = f.timeline.writer()
	}
	f.applySettings(&config)
	config.Args, config.Env = append([]string{filepath.Base(args[0])}, args[1:]...), f.env
	config.Stdin, config.Stdout, config.Stderr = os.Stdin, os.Stdout, os.Stderr
	if f.trace {
		config.Trace = os.Stderr
	}
	for _, dir := range f.dirs {
		path, readOnly := strings.CutSuffix(dir, ":ro")
		config.Dirs = append(config.Dirs, host.Dir{Path: path, ReadOnly: readOnly})
	}
	return config, err
}

func writeReport(w io.Writer, result host.Result) error {
	return writeJSON(w, struct {
		Verdict   string            `json:"verdict"`
		Status    int               `json:"status"`
		Message   string            `json:"message,omitempty"`
		Simulated bool              `json:"simulated"`
		Usage     host.Usage        `json:"usage"`
		Findings  []plugins.Finding `json:"findings"`
	}{result.Verdict.String(), result.Status(), result.Message, result.Simulated, result.Usage, append([]plugins.Finding{}, result.Findings...)})
}
