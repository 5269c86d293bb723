package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/scaffold"
	"github.com/pihost/pihost/internal/sdk"
)

func init() { commands = append(commands, newNewCommand) }

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new " + strings.Join(scaffold.Languages, "|") + " DIR",
		Short: "Start a guest, with a kernel",
		Long: `Write a working guest into a new or empty folder: its source, its kernel as CUDA C
and as PTX, and a copy of the SDK. It builds with no network.`,
		Example: "  pihost new go hello\n  pihost run hello",
		Args:    cobra.ExactArgs(2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return scaffold.Languages, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[1]
			if err := scaffold.Create(sdk.Language(strings.ToLower(args[0])), dir); err != nil {
				return err
			}
			if strings.HasPrefix(dir, "-") {
				dir = "./" + dir
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "Run it with:", plain.Command([]string{"pihost", "run", dir}))
			return err
		},
	}
}
