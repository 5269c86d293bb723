package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/reduce"
	"github.com/pihost/pihost/plugins/mock/profile"
)

func init() { commands = append(commands, newReduceCommand) }

// rechecks is how many more times the result must fail.
const rechecks = 3

// shownOutput is how much is shown of what a command prints when it rejects the original.
const shownOutput = 2000

type reduceFlags struct {
	machineFlags
	runSettings
	out     conversionOutput
	timeout time.Duration
	jobs    int
}

func newReduceCommand() *cobra.Command {
	var f reduceFlags
	cmd := &cobra.Command{
		Use:   "reduce [flags] IN.pi -o OUT.pi [-- COMMAND...]",
		Short: "Shrink a .pi file while it fails in the same way",
		Long: `Drop calls, dependencies and data, and shrink sizes, while the same failure remains:
the same kind at the same calls. The flags that make it fail become options of the result.

A COMMAND after -- is the test instead. It gets a candidate's path in place of the word {},
or else at its end, and exits with 0 if the failure is still there.

The exit status is 0 for a result that failed again when it was rechecked, 1 for one that
did not every time, and 124 after Ctrl-C, which writes the best so far.`,
		Example: `  pihost reduce run.pi -o case.pi
  pihost reduce --backend cuda -j 1 run.pi -o case.pi
  pihost reduce run.pi -o case.pi -- sh -c 'pihost run "$0" 2>&1 | grep -q "never released"'`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.register(cmd)
	f.out.register(cmd)
	flags := cmd.Flags()
	f.registerSettings(flags)
	flags.Lookup(limits.ModuleSizeFlag).Usage = "limit on a candidate's file (default 1GiB)"
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "stop each run after this `TIME`")
	flags.IntVarP(&f.jobs, "jobs", "j", min(runtime.GOMAXPROCS(0), 8), "try `N` candidates at once")
	return cmd
}

func (f *reduceFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 1 && cmd.ArgsLenAtDash() != 1:
		return errors.New("reduce takes one file: put -- before a command")
	case f.jobs < 1 || f.timeout <= 0:
		return errors.New("--jobs and --timeout must be above 0")
	}
	text, program, err := f.out.readProgram(args[0])
	if err != nil {
		return err
	}
	ctx, config := cmd.Context(), reduce.Config{Jobs: f.jobs}
	original, what := statementCount(program), "fails its test"
	if program.Options, err = f.options(cmd.Flags(), program.Options); err != nil {
		return err
	}
	if len(args) > 1 {
		command := reduce.Command{Words: args[1:], Timeout: f.timeout}
		var said bytes.Buffer
		if err := command.Run(ctx, program, &said); err != nil {
			return fmt.Errorf("the command must exit with 0 for %s as it is, and gave: %w\n%s", args[0], err, plain.Abridged(said.String(), shownOutput))
		}
		config.Test = command.Test
	} else {
		failure, err := f.findFailure(cmd, args[0], text, program)
		if err != nil {
			return err
		}
		program, config.Test, config.Culprits, what = failure.Program, failure.Test, failure.Lines, "fails with "+failure.Kind()
	}
	best := reduceAloud(ctx, program, config)
	if len(f.backends) > 0 && len(args) == 1 {
		what += " on " + strings.Join(f.backends, " and ")
	}
	if err := f.out.write(withHeading(best, fmt.Sprintf("Reduced from %s. It %s.", original, what))); err != nil {
		return err
	}
	return recheck(ctx, best, config.Test, fmt.Sprintf("reduced %s to %d", original, len(best.Statements)))
}

// options returns the file's options with the user's flags in their place, so that the result fails with no flags.
func (f *reduceFlags) options(flags *pflag.FlagSet, options []pitext.Option) ([]pitext.Option, error) {
	for _, name := range pitext.OptionNames {
		flag := flags.Lookup(name)
		if !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		} else if name == "profile" && f.profile != "" && !slices.Contains(profile.Names(), strings.ToLower(f.profile)) {
			text, err := profile.Read(f.profile)
			if err != nil {
				return nil, err
			}
			values[0] = string(text)
		}
		options = slices.DeleteFunc(options, func(o pitext.Option) bool { return o.Name == name })
		for _, value := range values {
			if value == "" {
				continue
			}
			value, err := pitext.CheckOption(name, value)
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", name, err)
			}
			options = append(options, pitext.Option{Name: name, Value: value})
		}
	}
	return options, nil
}

func (f *reduceFlags) findFailure(cmd *cobra.Command, path string, text []byte, program *pitext.Program) (*reduce.Failure, error) {
	config, err := f.configFor(cmd, path, text, os.Stderr)
	if err != nil {
		return nil, err
	}
	f.applySettings(&config)
	config.Limits.ModuleSize = cmp.Or(config.Limits.ModuleSize, pitext.MaxFileSize)
	failure, err := reduce.Find(cmd.Context(), program, config, f.timeout)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	lines := []string{"the failure is " + failure.Kind()}
	if failure.Simulated {
		lines[0] += " (simulated)"
	}
	for _, s := range failure.Program.Statements {
		if slices.Contains(failure.Lines, s.Line) {
			lines = append(lines, fmt.Sprintf("line %d: %.160s", s.Line, &s))
		}
	}
	say(os.Stderr, plain.Lines(strings.TrimSpace(strings.Join(append(lines, failure.Remark), "\n"))))
	return failure, nil
}

// reduceAloud says each second how far the reduction has got.
func reduceAloud(ctx context.Context, program *pitext.Program, config reduce.Config) *pitext.Program {
	var tried, left atomic.Int64
	left.Store(int64(len(program.Statements)))
	test := config.Test
	config.Test = func(ctx context.Context, candidate *pitext.Program) bool {
		tried.Add(1)
		return test(ctx, candidate)
	}
	config.Progress = func(best *pitext.Program) { left.Store(int64(len(best.Statements))) }
	done := make(chan *pitext.Program)
	go func() { done <- reduce.Reduce(ctx, program, config) }()
	for start, tick := time.Now(), time.Tick(time.Second); ; {
		select {
		case best := <-done:
			return best
		case <-tick:
			say(os.Stderr, []string{fmt.Sprintf("%v: %d statements left, %d candidates tried", time.Since(start).Round(time.Second), left.Load(), tried.Load())})
		}
	}
}

func recheck(ctx context.Context, best *pitext.Program, test reduce.Test, summary string) error {
	failed := 0
	for range rechecks {
		if ctx.Err() == nil && test(ctx, best) {
			failed++
		}
	}
	if ctx.Err() != nil {
		say(os.Stderr, []string{"interrupted: " + summary + " so far, which is written and not rechecked"})
		return exitStatus(host.TimedOut)
	}
	say(os.Stderr, []string{fmt.Sprintf("%s; the result failed in the same way in %d of %d more runs", summary, failed, rechecks)})
	if failed < rechecks {
		return exitStatus(1)
	}
	return nil
}
