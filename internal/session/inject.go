package session

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

func (s *Session) injectFaults(call spec.CallID, args []uint64) {
	s.callCounts[call]++
	for _, fault := range s.config.Faults {
		if fault.Call != call || fault.Nth != s.callCounts[call] {
			continue
		}
		switch fault.Action {
		case inject.Fail:
			// As a bad argument it leaves the outputs as any failed call does.
			s.badArgument = abi.Errorf(fault.Code, "injected failure")
		case inject.Stall:
			wire.Stall.Send(s.backendOf(call, args).Client, uint64(fault.Duration))
		case inject.Abort:
			_, _ = wire.Abort.Call(s.backendOf(call, args).Client, fmt.Sprintf("injected abort in %v", call))
		}
	}
}

// backendOf returns the backend of a call's first valid handle, or else the first of the run.
func (s *Session) backendOf(call spec.CallID, args []uint64) *backend {
	for i, p := range spec.Calls[call].Params {
		if p.Mode == spec.ByValue && p.Type.Class == spec.Object {
			if object := s.handles.find(uint32(args[i])); object != nil {
				return object.base().backend
			}
		}
	}
	return s.backends[0]
}

// warnOfUnusedFaults keeps a run that never met its fault from passing for one that survived it.
func (s *Session) warnOfUnusedFaults() {
	for _, fault := range s.config.Faults {
		if made := s.callCounts[fault.Call]; made < fault.Nth {
			s.warn(plugins.Finding{Kind: "inject", Message: fmt.Sprintf("nothing was injected at call %d of %v: the guest made %d", fault.Nth, fault.Call, made)})
		}
	}
}
