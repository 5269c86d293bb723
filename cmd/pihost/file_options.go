package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// configFor is [machineFlags.config] for the guest at path. If that is a .pi
// file, its options first set those of cmd's flags that the user has not.
func (m *machineFlags) configFor(cmd *cobra.Command, path string, module []byte, stderr io.Writer) (host.Config, error) {
	var ownProfile []byte
	taken, err := takeOptions(cmd.Flags(), path, module, func(value string) (name string, use bool) {
		if !slices.Contains(profile.Names(), value) {
			// Never a path: the file may read nothing outside its folder.
			ownProfile, value = []byte(value), profile.Default
		}
		return value, len(m.backends) == 0 || slices.Contains(m.backends, host.Mock)
	})
	if err != nil {
		return host.Config{}, err
	}
	config, err := m.config(stderr)
	if i := slices.Index(taken, "--profile="+profile.Default); i >= 0 && ownProfile != nil {
		config.Profile, taken[i] = ownProfile, "--profile=(its own)"
	}
	if len(taken) > 0 && err == nil {
		say(stderr, []string{plain.Line(filepath.Base(path) + " asks for " + strings.Join(taken, " "))})
	}
	config.Folder = pitext.FolderOf(path)
	return config, err
}

// takeOptions sets flags from a .pi file's options, and returns them as they would be typed.
func takeOptions(flags *pflag.FlagSet, path string, module []byte, settleProfile func(string) (string, bool)) (taken []string, err error) {
	var options []pitext.Option
	if pitext.Is(module) || len(module) == 0 && filepath.Ext(path) == ".pi" {
		options, err = pitext.ReadOptions(module)
	}
	if mistake, ok := errors.AsType[*pitext.Error](err); ok {
		mistake.File = filepath.Base(path)
		return nil, mistake
	}
	given := map[string]bool{}
	flags.Visit(func(f *pflag.Flag) {
		given[f.Name] = true
		// An empty value, as in --revert=, only overrules the file.
		if list, ok := f.Value.(pflag.SliceValue); ok && slices.Contains(pitext.OptionNames, f.Name) {
			_ = list.Replace(slices.DeleteFunc(list.GetSlice(), func(value string) bool { return value == "" }))
		}
	})
	for _, option := range options {
		use := !given[option.Name] && flags.Lookup(option.Name) != nil
		if option.Name == "profile" && use {
			option.Value, use = settleProfile(option.Value)
		}
		if !use {
			continue
		}
		if err := flags.Set(option.Name, option.Value); err != nil {
			return nil, fmt.Errorf("%s: an option has an %w", path, err)
		}
		taken = append(taken, "--"+option.Name+"="+option.Value)
	}
	return taken, nil
}
