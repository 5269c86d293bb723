package main

import (
	"github.com/spf13/pflag"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/limits"
)

// runSettings are the flags that say how a guest runs, on whichever machine.
type runSettings struct {
	sync, check, unconfined bool
	seed                    uint64
	inject                  []string
	limits                  host.Limits
}

func (s *runSettings) registerSettings(flags *pflag.FlagSet) {
	flags.BoolVar(&s.sync, "sync", false, "no batching: each call waits for the driver's answer, and returns it")
	flags.BoolVar(&s.check, "check", true, "look for faults in the program; --check=false turns that off")
	flags.Uint64Var(&s.seed, "seed", 0, "`N` chooses among the legal orders of commands on the mock")
	flags.StringArrayVar(&s.inject, "inject", nil, "`SPEC` of a fault, ACTION@CALL[:N], where ACTION is abort, oom, error=CODE or stall=TIME")
	flags.BoolVar(&s.unconfined, "unconfined", false, "leave the guest's processes your rights, for a guest that you trust on a kernel that cannot confine")
	registerLimits(flags, &s.limits)
}

func (s *runSettings) applySettings(config *host.Config) {
	config.Sync, config.Check, config.Seed, config.Inject = s.sync, s.check, s.seed, s.inject
	config.Limits, config.Unconfined = s.limits, s.unconfined
}

func registerLimits(flags *pflag.FlagSet, l *host.Limits) {
	flags.Var(&l.GuestMemory, limits.GuestMemoryFlag, "limit on the guest's linear memory (default 4GiB)")
	flags.Var(&l.HostMemory, limits.HostMemoryFlag, "limit on the other memory of the run's processes (default: half of the machine's)")
	flags.Var(&l.DeviceMemory, limits.DeviceMemoryFlag, "limit on device memory (default: 15/16 of the devices')")
	flags.Var(&l.PinnedMemory, limits.PinnedMemoryFlag, "limit on pinned memory (default: a quarter of the machine's)")
	flags.Var(&l.ModuleSize, limits.ModuleSizeFlag, "limit on the guest's file (default 256MiB)")
	flags.Var(&l.ProgramSize, limits.ProgramSizeFlag, "limit on one program's images (default 256MiB)")
	flags.Var(&l.Output, limits.OutputFlag, "limit on the guest's stdout and stderr together (default: none)")
	flags.Var(&l.Log, limits.LogFlag, "limit on warnings and the backends' logs (default 16MiB)")
	flags.Uint32Var(&l.Handles, limits.HandlesFlag, 0, "limit of `N` live handles (default 4194304)")
	flags.Uint32Var(&l.WaitList, limits.WaitListFlag, 0, "limit of `N` entries in a wait list (default 1048576)")
	flags.DurationVar(&l.Silence, limits.SilenceFlag, 0, "`TIME` for which a backend may owe an answer and do nothing (default 1m)")
}
