package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/internal/importer"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
)

func init() { commands = append(commands, newImportCommand) }

func newImportCommand() *cobra.Command {
	var out conversionOutput
	cmd := &cobra.Command{
		Use:   "import LOG -o OUT.pi",
		Short: "Turn a SYCL_UR_TRACE or SYCL_PI_TRACE log into a .pi file",
		Long: `Turn a SYCL_UR_TRACE=2 or SYCL_PI_TRACE=2 log into a .pi file. LOG may be - for stdin, and may
have CI prefixes, other output, and a missing start or end. A log holds no data and no kernels:
every guess, and every call that is left out, is listed on stderr and at the end of the file.`,
		Example: "  pihost import ci.log -o case.pi",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			log, err := out.readInput(args[0], importer.MaxLogSize)
			if err != nil {
				return err
			}
			imported, err := importer.Import(log)
			if err != nil {
				return fmt.Errorf("%s: %w", inputName(args[0]), err)
			}
			report := imported.Report()
			text := slices.Concat(withHeading(&imported.Program, "Imported from a trace, whose lines the comments name."), []byte("\n"), pitext.Comment(report))
			if err := out.write(text); err != nil {
				return err
			}
			say(os.Stderr, plain.Lines(fmt.Sprintf("imported %s\n%s", statementCount(&imported.Program), report)))
			return nil
		},
	}
	out.register(cmd)
	return cmd
}
