package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/outfile"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/plugins"
)

func init() { commands = append(commands, newDevicesCommand) }

type devicesFlags struct {
	machineFlags
	asJSON, explain bool
	images          []string
	saveProfile     string
}

func newDevicesCommand() *cobra.Command {
	var f devicesFlags
	cmd := &cobra.Command{
		Use:   "devices [flags]",
		Short: "List the devices that a guest would see, with their USM aspects",
		Example: `  pihost devices
  pihost devices --profile rtx2080-opencl-twin --explain
  pihost devices --save-profile mine.toml`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print JSON, scores included")
	flags.BoolVar(&f.explain, "explain", false, "show how the selectors score each device")
	flags.StringSliceVar(&f.images, "image", []string{"nvptx64"}, "score for a guest that holds an image for `TARGET`; repeat for several")
	flags.StringVar(&f.saveProfile, "save-profile", "", "write a profile to `FILE`, with which the mock imitates this machine")
	return cmd
}

func (f *devicesFlags) run(cmd *cobra.Command, _ []string) error {
	config, err := f.config(os.Stderr)
	if err != nil {
		return err
	}
	config.CaptureProfile = f.saveProfile != ""
	backends, err := host.Describe(cmd.Context(), config)
	if err != nil {
		return err
	}
	table, err := aspects.LoadTable(config.AspectTable, config.Reverted)
	if err != nil {
		return err
	}
	platforms, warnings, err := selection.List(backends, config.Filters, config.Reverted)
	if err != nil {
		return err
	}
	entries := f.entries(backends, platforms, table)
	for _, warning := range warnings {
		say(os.Stderr, plain.Lines("warning: "+warning))
	}
	if total := countDevices(backends); total == 0 {
		say(os.Stderr, []string{"there are no devices"})
	} else if total > len(entries) {
		say(os.Stderr, []string{fmt.Sprintf("the filter hides %d of %d devices; --device '*:*' shows all", total-len(entries), total)})
	}
	if config.CaptureProfile {
		if err := saveProfile(f.saveProfile, backends); err != nil {
			return err
		}
	}
	if f.asJSON {
		return writeJSON(cmd.OutOrStdout(), entries)
	}
	return printDevices(cmd.OutOrStdout(), entries, f.explain || cmd.Flags().Changed("image"))
}

func countDevices(backends []plugins.Description) (count int) {
	for _, backend := range backends {
		for _, platform := range backend.Platforms {
			count += len(platform.Devices)
		}
	}
	return count
}

func saveProfile(path string, backends []plugins.Description) error {
	able := slices.DeleteFunc(slices.Clone(backends), func(d plugins.Description) bool { return d.Profile == "" })
	switch len(able) {
	case 0:
		return errors.New("--save-profile: no backend here can describe its machine as a profile")
	case 1:
		return outfile.Write(path, []byte(able[0].Profile))
	}
	return errors.New("--save-profile: several backends have a profile; choose one with --backend")
}

// deviceEntry is one device, as --json gives it.
type deviceEntry struct {
	// Selector picks this device alone.
	Selector        string   `json:"selector"`
	Backend         string   `json:"backend"`
	Type            string   `json:"type"`
	Simulated       bool     `json:"simulated"`
	Platform        string   `json:"platform"`
	PlatformVersion string   `json:"platformVersion"`
	Name            string   `json:"name"`
	Vendor          string   `json:"vendor"`
	Version         string   `json:"version"`
	Driver          string   `json:"driver"`
	Architecture    string   `json:"architecture"`
	Images          []string `json:"images"`
	Memory          uint64   `json:"memory"`
	ComputeUnits    uint32   `json:"computeUnits"`
	// Scores are the default selector's, and that of the one for the device's type.
	Scores  []scoreEntry  `json:"scores"`
	Aspects []aspectEntry `json:"aspects"`
}

type scoreEntry struct {
	Selector string          `json:"selector"`
	Total    int             `json:"total"`
	Terms    selection.Score `json:"terms"`
	Picked   bool            `json:"picked"`
}

type aspectEntry struct {
	Name   string `json:"name"`
	Pihost bool   `json:"pihost"`
	Native bool   `json:"native"`
	// Table is nil for an architecture that the table does not list.
	Table *bool `json:"table"`
	// Disagree says that the table is wrong about the device.
	Disagree bool `json:"disagree"`
}

func (f *devicesFlags) entries(backends []plugins.Description, platforms []selection.Platform, table aspects.Table) []deviceEntry {
	entries := []deviceEntry{}
	for p, platform := range platforms {
		for d, device := range platform.Devices {
			score := func(selector string, types abi.DeviceType) scoreEntry {
				terms := selection.Rate(platform, device, types, f.images, f.reverted)
				bestPlatform, bestDevice, _ := selection.Choose(platforms, types, f.images, f.reverted)
				return scoreEntry{selector, terms.Total(), terms, bestPlatform == p && bestDevice == d}
			}
			info, api := device.Info, selection.BackendName(platform.Info.Backend)
			kind := selection.KindName(info.Type)
			entries = append(entries, deviceEntry{
				Selector: fmt.Sprintf("%s:%d", api, device.Number), Backend: api, Type: kind, Simulated: backends[platform.Backend].Simulated,
				Platform: platform.Info.Name, PlatformVersion: platform.Info.Version,
				Name: info.Name, Vendor: info.Vendor, Version: info.Version, Driver: info.DriverVersion,
				Architecture: info.Architecture, Images: info.Targets, Memory: info.GlobalMemory, ComputeUnits: info.ComputeUnits,
				Scores:  []scoreEntry{score("default", abi.DeviceTypeAll), score(kind, info.Type&^abi.DeviceTypeDefault)},
				Aspects: aspectEntries(info, table),
			})
		}
	}
	return entries
}

func aspectEntries(device *plugins.Device, table aspects.Table) []aspectEntry {
	var entries []aspectEntry
	for _, aspect := range aspects.All {
		entry := aspectEntry{Name: aspects.Name(aspect), Pihost: aspects.Of(device.USM)&aspect != 0, Native: aspects.Of(device.NativeUSM)&aspect != 0}
		if table.Lists(device.Architecture) {
			claimed := table.Claims(device.Architecture)&aspect != 0
			entry.Table, entry.Disagree = &claimed, claimed != entry.Native
		}
		entries = append(entries, entry)
	}
	return entries
}
