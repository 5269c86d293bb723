package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/outfile"
	"github.com/pihost/pihost/internal/suite"
)

func init() { commands = append(commands, newTestCommand) }

type testFlags struct {
	machineFlags
	runSettings
	options         suite.Options
	pattern, junit  string
	asJSON, verbose bool
}

func newTestCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test [flags] [PATH...]",
		Short: "Run tests over a matrix of backends and profiles",
		Long: `Run tests over a matrix of backends and profiles, each in its own processes.
A PATH is a guest (.wasm or .pi), a description (NAME.test.toml), or a folder of them.
With no PATH, run the five founding reports, fixed and reverted.

The exit status is 1 if a test ended otherwise than it expects, and 125 if one could not run.`,
		Example: `  pihost test
  pihost test --backend cuda --junit results.xml tests/
  pihost test --profile h100-linux --seeds 100 race.wasm`,
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("backend").Usage = "test on the backend `NAME` or path; repeat for several (default: the mock)"
	// Here, unlike elsewhere, --profile repeats.
	var repeating pflag.FlagSet
	repeating.StringArrayVar(&f.options.Profiles, "profile", nil, "test on the mock with this profile `NAME` or file; repeat for several (default: all)")
	*flags.Lookup("profile") = pflag.Flag{Name: "profile", Value: repeating.Lookup("profile").Value, Usage: repeating.Lookup("profile").Usage, DefValue: "[]"}

	flags.StringVar(&f.pattern, "run", "", "run only the tests whose names match `REGEXP`")
	f.registerSettings(flags)
	flags.Lookup("seed").Usage = "`N` is the first seed"
	flags.Uint64Var(&f.options.Seeds, "seeds", 1, "run each simulated test with `N` seeds, and report the lowest that fails")
	flags.DurationVar(&f.options.Timeout, "timeout", time.Minute, "`TIME` limit of a test that sets none")
	flags.IntVarP(&f.options.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "`N` runs at a time")
	flags.Var(&f.options.Shard, "shard", "run part I of N; I may count from 0 or from 1")
	flags.StringVar(&f.junit, "junit", "", "write the results to `FILE` as JUnit XML")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON instead of the grid")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print every test's output and replay command")
	return cmd
}

func (f *testFlags) run(cmd *cobra.Command, paths []string) error {
	options, err := f.suiteOptions()
	if err != nil {
		return err
	}
	options.SeedChosen, options.Flags = cmd.Flags().Changed("seed"), flagsToRepeat(cmd.Flags())
	cases, err := f.cases(paths)
	if err != nil {
		return err
	}
	report, err := runWithProgress(cmd, cases, options)
	if err != nil {
		return err
	}
	if f.asJSON {
		err = writeJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.WriteText(cmd.OutOrStdout(), f.verbose)
	}
	if report.Interrupted {
		// In JUnit, a part of a run would pass for the whole.
		return errors.Join(err, errors.New("interrupted: the tests that had not ended count as skipped"))
	}
	if f.junit != "" {
		err = errors.Join(err, outfile.Write(f.junit, report.JUnit()))
	}
	switch {
	case err != nil:
		return err
	case report.Count(suite.Fail)+report.Count(suite.UnexpectedPass) > 0:
		return exitStatus(1)
	case report.Count(suite.Error) > 0:
		return exitStatus(host.NotRun)
	}
	return nil
}

func (f *testFlags) suiteOptions() (suite.Options, error) {
	options := f.options
	switch {
	case options.Timeout <= 0:
		return options, fmt.Errorf("--timeout is %v, and must be above zero", options.Timeout)
	case options.Jobs < 1:
		return options, fmt.Errorf("--jobs is %d, and must be at least 1", options.Jobs)
	case options.Seeds < 1:
		return options, errors.New("--seeds is 0, and must be at least 1")
	}
	for _, spec := range f.inject {
		if _, err := inject.Parse(spec); err != nil {
			return options, err
		}
	}
	if f.junit != "" {
		if err := outfile.Check(f.junit); err != nil {
			return options, err
		}
	}
	config, err := f.config(os.Stderr)
	f.applySettings(&config)
	options.Config, options.Backends = config, f.backends
	return options, err
}

// flagsToRepeat returns those of the given flags that every replay command needs as they are.
func flagsToRepeat(given *pflag.FlagSet) (words []string) {
	var limitFlags pflag.FlagSet
	registerLimits(&limitFlags, new(host.Limits))
	given.Visit(func(flag *pflag.Flag) {
		if size, ok := flag.Value.(*host.Bytes); ok { // whose text is rounded
			words = append(words, fmt.Sprintf("--%s=%d", flag.Name, uint64(*size)))
		} else if flag.Name == "aspects" || flag.Name == "unconfined" || limitFlags.Lookup(flag.Name) != nil {
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return words
}

func (f *testFlags) cases(paths []string) (cases []suite.Case, err error) {
	pattern, err := regexp.Compile(f.pattern)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	if len(paths) == 0 {
		cases, err = suite.Builtin()
	} else {
		cases, err = suite.Load(paths)
	}
	if err != nil {
		return nil, err
	}
	if cases = slices.DeleteFunc(cases, func(c suite.Case) bool { return !pattern.MatchString(c.Name) }); len(cases) == 0 {
		return nil, fmt.Errorf("--run %q matches no test", f.pattern)
	}
	return cases, nil
}

// runWithProgress keeps a line up to date if stderr is a terminal.
func runWithProgress(cmd *cobra.Command, cases []suite.Case, options suite.Options) (*suite.Report, error) {
	if _, err := unix.IoctlGetTermios(unix.Stderr, unix.TCGETS); err == nil {
		const clearLine = "\r\x1b[K"
		options.Progress = func(p suite.Progress) {
			fmt.Fprintf(os.Stderr, "%s%d of %d runs done, %d failed", clearLine, p.Done, p.Total, p.Bad)
		}
		defer fmt.Fprint(os.Stderr, clearLine)
	}
	return suite.Run(cmd.Context(), cases, options)
}
