package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/plugins/mock/profile"
)

func init() { commands = append(commands, newProfilesCommand) }

type profileEntry struct {
	Name    string `json:"name"`
	Default bool   `json:"default"`
	Summary string `json:"summary"`
	Source  string `json:"source"`
}

func newProfilesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "profiles [NAME]",
		Short: "List the machines that the mock can imitate, or print one",
		Long: `List the machines that the mock can imitate. With a NAME, print that profile's
file, which says where its values come from, and can be the start of your own.`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: profile.Names(),
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 1 && !asJSON {
				return printProfile(cmd, names[0])
			}
			if len(names) == 0 {
				names = profile.Names()
			}
			return listProfiles(cmd, names, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the source of each profile's values")
	return cmd
}

func printProfile(cmd *cobra.Command, name string) error {
	text, err := profile.Read(name)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

func listProfiles(cmd *cobra.Command, names []string, asJSON bool) error {
	var entries []profileEntry
	for _, name := range names {
		p, err := profile.Load(name)
		if err != nil {
			return err
		}
		entries = append(entries, profileEntry{name, name == profile.Default, p.Summary, strings.Join(strings.Fields(p.Source), " ")})
	}
	if asJSON {
		return writeJSON(cmd.OutOrStdout(), entries)
	}
	table := newTable(cmd.OutOrStdout())
	for _, entry := range entries {
		if entry.Default {
			entry.Summary += " (default)"
		}
		fmt.Fprintf(table, "%s\t%s\n", entry.Name, entry.Summary)
	}
	return table.Flush()
}
