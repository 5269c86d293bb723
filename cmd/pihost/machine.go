package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/tomlfile"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// cacheVariable names the cache's folder, or turns it off.
const cacheVariable = "PIHOST_CACHE"

// machineFlags choose the backends, and the devices that a guest sees on them.
type machineFlags struct {
	backends, reverted                         []string
	profile, device, aspects, shared, logLevel string
	raw                                        bool
}

func (m *machineFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&m.backends, "backend", nil, "backend `NAME` or path, with @sha256:HEX to pin it and ,KEY=VALUE for its settings; repeat for several (default: the GPUs, or the mock if there is no driver)")
	flags.StringVar(&m.profile, "profile", "", "`NAME` or file of the machine that the mock imitates; implies the mock (default "+profile.Default+")")
	flags.StringVar(&m.device, "device", "", "show the guest only these devices: a `SELECTOR` such as cuda:0, as in ONEAPI_DEVICE_SELECTOR")
	flags.StringArrayVar(&m.reverted, "revert", nil, "take the named `FIX` out; implies --sync")
	flags.StringVar(&m.aspects, "aspects", "", "`FILE` that replaces the table of compile-time aspects")
	flags.StringVar(&m.shared, "shared", "", "`MODE` of shared memory: plain (the default on hardware) or managed (the default on the mock)")
	flags.BoolVar(&m.raw, "raw", false, "let bad arguments reach the ur backend's adapter, and return its own answers; implies --sync")
	flags.StringVar(&m.logLevel, "log-level", "off", "`LEVEL` of the backends' logs: off, error, warn, info, debug or trace")

	complete := func(flag string, orFile cobra.ShellCompDirective, choices ...string) {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, orFile))
	}
	complete("backend", cobra.ShellCompDirectiveDefault, host.CUDA, host.Mock, "ur")
	complete("profile", cobra.ShellCompDirectiveDefault, profile.Names()...)
	complete("revert", cobra.ShellCompDirectiveNoFileComp, fix.Names()...)
	complete("shared", cobra.ShellCompDirectiveNoFileComp, string(plugins.SharedPlain), string(plugins.SharedManaged))
}

// config returns a configuration whose findings and logs go to stderr.
func (m *machineFlags) config(stderr io.Writer) (config host.Config, err error) {
	config = host.Config{
		Backends: m.backends,
		Options:  plugins.Options{Shared: plugins.SharedMode(m.shared), Reverted: m.reverted, Raw: m.raw},
		Filters:  host.Filters{Device: m.device, OneAPIDeviceSelector: os.Getenv("ONEAPI_DEVICE_SELECTOR"), SYCLDeviceFilter: os.Getenv("SYCL_DEVICE_FILTER")},
		CacheDir: os.Getenv(cacheVariable),
		Report:   func(f plugins.Finding) { sayFinding(stderr, f) },
	}
	switch {
	case len(m.backends) == 0 && m.profile != "":
		config.Backends = []string{host.Mock}
	case len(m.backends) == 0:
		config.Backends, config.Fallback = []string{host.CUDA}, host.Mock
	case m.profile != "" && !slices.Contains(m.backends, host.Mock):
		return config, errors.New("--profile is for the mock, which --backend leaves out")
	}
	if m.profile != "" {
		if config.Profile, err = profile.Read(m.profile); err != nil {
			return config, err
		}
	}
	if m.aspects != "" {
		if config.AspectTable, err = tomlfile.Read(m.aspects); err != nil {
			return config, err
		}
	}
	switch level := hclog.LevelFromString(m.logLevel); level {
	case hclog.NoLevel:
		return config, fmt.Errorf("--log-level is %q, not off, error, warn, info, debug or trace", m.logLevel)
	case hclog.Off:
	default:
		config.Logger = hclog.New(&hclog.LoggerOptions{Name: "pihost", Level: level, Output: plainWriter{stderr}})
	}
	return config, nil
}
