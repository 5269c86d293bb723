package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/control"
)

func init() { commands = append(commands, newVersionCommand) }

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of pihost, its ABI and its backend protocol",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), versions()) },
	}
}

func versions() string {
	version := "(unknown)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	return fmt.Sprintf("pihost %s, %s %s/%s\nABI %s, backend protocol %d\n",
		version, runtime.Version(), runtime.GOOS, runtime.GOARCH, abi.Module, control.Handshake.ProtocolVersion)
}
