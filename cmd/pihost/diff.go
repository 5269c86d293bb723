package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/pihost/pihost/host"
)

func init() { commands = append(commands, newDiffCommand) }

type diffFlags struct {
	// machine has what the two sides share.
	machine machineFlags
	sides   []side
	runSettings
	timeout   time.Duration
	dirs, env []string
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
		Long: `Run a guest, as pihost run would, on two backends or profiles, and show the first call
whose result or bytes differ. Each side's run is recorded, and replayed on the other.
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
	f.registerSettings(flags)
	flags.DurationVar(&f.timeout, "timeout", 0, "stop each run after this `TIME` (default: no limit)")
	flags.StringArrayVar(&f.dirs, "dir", nil, "let the guest read the folder `PATH`")
	flags.StringArrayVar(&f.env, "env", nil, "give the guest the variable `KEY=VALUE`")
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(f.sides) != 2:
		return fmt.Errorf("diff takes two sides before the guest, each a --backend or a --profile, and has %d", len(f.sides))
	case f.timeout < 0:
		return fmt.Errorf("--timeout is %v, which is negative", f.timeout)
	}
	module, err := loadGuest(cmd.Context(), args[0], f.limits.WithDefaults().ModuleSize)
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
		f.applySettings(&s.config)
		s.config.Report, s.config.Folder = nil, shared.Folder
		s.config.Args, s.config.Env = append([]string{filepath.Base(args[0])}, args[1:]...), f.env
		for _, dir := range f.dirs {
			// The two runs are at once, so neither may change what the other reads.
			s.config.Dirs = append(s.config.Dirs, host.Dir{Path: strings.TrimSuffix(dir, ":ro"), ReadOnly: true})
		}
	}
	return err
}
