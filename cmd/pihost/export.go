package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/internal/exporter"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

func init() { commands = append(commands, newExportCommand) }

type exportFlags struct {
	out        conversionOutput
	to, shared string
	reverted   []string
}

func newExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export IN.pi --to cuda|sycl -o OUT",
		Short: "Turn a .pi file into a standalone C or SYCL program",
		Long: `Turn a .pi file into a standalone program: C on the CUDA driver API, or SYCL C++.
The program keeps the file's order between commands and checks its expectations.
What it cannot keep, and any kernel that you must supply, is listed on stderr and at its top.`,
		Example: `  pihost export case.pi --to cuda -o case.c
  pihost export --revert hint-concurrent-access a_prefetch.pi --to cuda -o prefetch.c`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.out.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "`LANGUAGE` to write: cuda or sycl")
	flags.StringVar(&f.shared, "shared", string(plugins.SharedManaged), "`MODE` of shared memory in C: managed, or plain for pinned memory")
	flags.StringArrayVar(&f.reverted, "revert", nil, "leave the guard of the named `FIX` out of the C")
	_ = cmd.MarkFlagRequired("to")
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions([]string{string(exporter.CUDA), string(exporter.SYCL)}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *exportFlags) run(cmd *cobra.Command, args []string) error {
	language := exporter.Language(strings.ToLower(f.to))
	if language != exporter.CUDA && language != exporter.SYCL {
		return fmt.Errorf("--to is %q, not cuda or sycl", f.to)
	}
	text, program, err := f.out.readProgram(args[0])
	if err == nil {
		_, err = takeOptions(cmd.Flags(), args[0], text, nil)
	}
	if err != nil {
		return err
	}
	mode, err := pitext.CheckOption("shared", f.shared)
	for i := 0; i < len(f.reverted) && err == nil; i++ {
		f.reverted[i], err = pitext.CheckOption("revert", f.reverted[i])
	}
	if err != nil {
		return err
	}
	source, notes, err := exporter.Export(program, language, exporter.Options{PlainShared: mode == string(plugins.SharedPlain), Reverted: f.reverted})
	if err != nil {
		return inFile(args[0], err)
	}
	for _, note := range notes {
		say(os.Stderr, []string{plain.Line(note.String())})
	}
	return f.out.write(source)
}
