// Command pihost runs sandboxed WebAssembly guests against GPUs.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/plain"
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
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	say(os.Stderr, plain.Lines(expandTabs(err.Error())))
	return int(host.NotRun)
}

// say writes one of pihost's own messages, whose lines are already plain.
func say(w io.Writer, lines []string) {
	text := "pihost:"
	for i, line := range lines {
		if i == 0 {
			text += " " + line + "\n"
		} else {
			text += "  " + line + "\n"
		}
	}
	fmt.Fprint(w, text)
}
