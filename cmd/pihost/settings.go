package main

import (
	"github.com/spf13/pflag"

	"github.com/pihost/pihost/host"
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
