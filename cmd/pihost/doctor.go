package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/internal/doctor"
	"github.com/pihost/pihost/internal/plain"
)

func init() { commands = append(commands, newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	var backends []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [flags]",
		Short: "Say what works on this machine, and why the rest does not",
		Long: `Run a kernel on each backend, and look for confinement, paging and compilers.

The exit status is 1 if a backend is broken: it has a driver and fails, or --backend names it and it cannot run.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			report := doctor.Examine(cmd.Context(), backends)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			if asJSON {
				err = writeJSON(cmd.OutOrStdout(), report)
			} else {
				err = writeChecks(cmd.OutOrStdout(), report)
			}
			if err == nil && !report.Healthy() {
				return exitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&backends, "backend", nil, "try only the backend `NAME` or path; repeat for several")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func writeChecks(w io.Writer, report doctor.Report) error {
	table := newTable(w)
	section := func(heading string, checks []doctor.Check) {
		fmt.Fprintln(table, heading)
		for _, c := range checks {
			fmt.Fprintf(table, "  %s\t%s\t%s\n", plain.Line(c.Name), c.State, strings.Join(plainLines(c.Detail), "\n\t\t"))
		}
	}
	section("Backends", report.Backends)
	section("\nSystem", report.System)
	section("\nCompilers", report.Compilers)
	return table.Flush()
}
