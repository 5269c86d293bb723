// Command pihost runs sandboxed WebAssembly guests against GPUs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/host"
)

// commands has a constructor for each subcommand, added by the file that defines it.
var commands []func() *cobra.Command

func main() {
	host.Main()
	os.Exit(execute())
}

// exitStatus is the error of a command that has already said all that it has to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func execute() int {
	// Reading a Go guest would otherwise start a collection, just as its processes need the cores.
	debug.SetGCPercent(400)
	root := &cobra.Command{
		Use:           "pihost",
		Short:         "Run sandboxed WebAssembly guests against GPUs",
		Version:       versions(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.SetVersionTemplate("{{.Version}}")
	for _, command := range commands {
		root.AddCommand(withUsageInErrors(command()))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A command may be in a read that heeds no context, so a later signal kills it.
	// Not one that follows at once: timeout(1) sends its signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	verdict, message := failure(ctx, err)
	sayText(message)
	return int(verdict)
}

// withUsageInErrors shows a command's form when it gets too few or too many arguments.
func withUsageInErrors(cmd *cobra.Command) *cobra.Command {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	return cmd
}

// failure explains a command's error. One that follows a signal is only its echo, such as a compiler that was killed.
func failure(ctx context.Context, err error) (host.Verdict, string) {
	if ctx.Err() != nil {
		return host.TimedOut, "stopped: " + context.Cause(ctx).Error()
	}
	return host.NotRun, err.Error()
}
