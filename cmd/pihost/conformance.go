package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/outfile"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/internal/suite"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/testdata/conformance"
)

func init() { commands = append(commands, newConformanceCommand) }

type conformanceFlags struct {
	machineFlags
	pattern, failures string
	sync, unconfined  bool
	saveAll           bool
	timeout           time.Duration
	jobs              int
}

func newConformanceCommand() *cobra.Command {
	var f conformanceFlags
	cmd := &cobra.Command{
		Use:   "conformance --backend NAME|PATH",
		Short: "Check that a backend does what the ABI promises",
		Long: `Check that a backend's default device does what the ABI promises, and report by area.
Each case that fails is saved as a .pi file that needs no other.

The exit status is 1 if a case ended otherwise than expected, and 125 if none could run.`,
		Example: `  pihost conformance --backend cuda
  pihost conformance --backend ./pihost-backend-mine --run '^fills/'`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("backend").Usage = "the backend to check: its `NAME` or path, with ,KEY=VALUE for its settings"
	flags.StringVar(&f.pattern, "run", "", "run only the cases whose names, AREA/CASE, match `REGEXP`")
	flags.StringVarP(&f.failures, "output", "o", "conformance-failures", "`FOLDER` for the cases that fail")
	flags.BoolVar(&f.saveAll, "save-all", false, "save the cases that pass too")
	flags.BoolVar(&f.sync, "sync", false, "no batching: each call waits for the driver's answer, and returns it")
	flags.BoolVar(&f.unconfined, "unconfined", false, "leave the backend your rights, to see whether confinement is what fails")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "`TIME` limit of each case")
	flags.IntVarP(&f.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "`N` cases at a time")
	return cmd
}

func (f *conformanceFlags) run(cmd *cobra.Command, _ []string) error {
	options, err := f.suiteOptions()
	if err != nil {
		return err
	}
	report, err := f.plan(cmd, options.Config)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "pihost-conformance")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	var tests []suite.Case
	var runs []*conformanceRun
	for i := range report.runs {
		run := &report.runs[i]
		if run.Obstacle != "" {
			continue
		}
		path, err := run.save(folder)
		if err != nil {
			return err
		}
		loaded, err := suite.Load([]string{path})
		if err != nil {
			return err
		}
		tests, runs = append(tests, loaded...), append(runs, run)
	}
	if len(runs) == 0 {
		return fmt.Errorf("no case can run: %s needs %s", report.runs[0].Name, report.runs[0].Obstacle)
	}
	results, err := runWithProgress(cmd, tests, options)
	if err != nil {
		return err
	}
	if results.Interrupted {
		return errors.New("interrupted")
	}
	for i, run := range runs {
		if run.judge(results.Results[i]); run.status != suite.Pass || f.saveAll {
			if run.saved, err = run.save(f.failures); err != nil {
				return err
			}
		}
	}
	if err := report.write(cmd.OutOrStdout()); err != nil {
		return err
	}
	if slices.ContainsFunc(runs, func(run *conformanceRun) bool { return run.status.Bad() }) {
		return exitStatus(1)
	}
	return nil
}

func (f *conformanceFlags) suiteOptions() (options suite.Options, err error) {
	switch {
	case len(f.backends) > 1 || len(f.backends) == 0 && f.profile == "":
		return options, errors.New("conformance checks one backend: name it with --backend")
	case f.timeout <= 0 || f.jobs < 1:
		return options, errors.New("--timeout and --jobs must be above zero")
	}
	options = suite.Options{Timeout: f.timeout, Jobs: f.jobs, Seeds: 1}
	if options.Config, err = f.config(os.Stderr); err != nil {
		return options, err
	}
	options.Config.Sync, options.Config.Check, options.Config.Unconfined = f.sync, true, f.unconfined
	if options.Backends = options.Config.Backends; options.Backends[0] == host.Mock {
		options.Profiles = []string{cmp.Or(f.profile, profile.Default)}
	}
	return options, nil
}

// plan chooses the cases for the device that a .pi file gets.
func (f *conformanceFlags) plan(cmd *cobra.Command, config host.Config) (*conformanceReport, error) {
	pattern, err := regexp.Compile(f.pattern)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	backends, err := host.Describe(cmd.Context(), config)
	if err != nil {
		return nil, err
	}
	platforms, _, err := selection.List(backends, config.Filters, nil)
	p, d, found := selection.Choose(platforms, abi.DeviceTypeAll, []string{"nvptx64"}, nil)
	if err != nil || !found {
		return nil, cmp.Or(err, errors.New("the backend has no device that the filters allow"))
	}
	device := platforms[p].Devices[d].Info
	report := &conformanceReport{backend: &backends[0], device: device}
	for _, c := range conformance.For(report.backend, platforms[p].Info.Backend, device) {
		if pattern.MatchString(c.Name) {
			report.runs = append(report.runs, conformanceRun{Case: c, status: suite.Skip})
		}
	}
	if len(report.runs) == 0 {
		return nil, fmt.Errorf("--run %q matches no case", f.pattern)
	}
	return report, nil
}

// save writes the case's file beneath a folder.
func (r *conformanceRun) save(folder string) (string, error) {
	path := filepath.Join(folder, r.Name+".pi")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, outfile.Write(path, []byte(r.Text))
}
