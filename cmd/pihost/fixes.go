package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/internal/fix"
)

func init() { commands = append(commands, newFixesCommand) }

func newFixesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "fixes",
		Short: "List the fixes that --revert can take out",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), fix.All)
			}
			table := newTable(cmd.OutOrStdout())
			fmt.Fprintln(table, "FIX\tREPORT\tINTEL/LLVM\tWHAT IT DOES")
			for _, f := range fix.All {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", f.Name, f.Report, f.Upstream, f.Summary)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
