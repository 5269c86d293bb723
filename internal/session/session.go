// Package session serves one guest's calls. Handles, reference counts, the
// allocation table and every argument check live here, once for all backends.
//
// A session is used from one goroutine. Slices and pointers that a handler gets
// alias guest memory, which a kernel may be changing, so a value is read once
// and then checked.
package session

import (
	"errors"
	"fmt"
	"io"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Config is all that a session needs.
type Config struct {
	// Memory is all that the guest may come to have: see [Session.Grow].
	Memory   []byte
	Views    *mirror.Views
	Backends []Backend
	Options  plugins.Options
	Filters  selection.Filters
	// Aspects loads the table, which few guests ask about.
	Aspects func() (aspects.Table, error)
	Faults  []inject.Fault
	Limits  limits.Limits
	Meter   *limits.Meter
	// Budget may be nil.
	Budget Budget
	// Port, unless nil, may swap a program's image for one that a device with these targets runs.
	Port func(image []byte, targets []string) []byte
	// Trace gets a line for each call, if it is not nil.
	Trace io.Writer
	// Report gets findings and warnings.
	Report func(plugins.Finding)
}

// Backend is a started backend.
type Backend struct {
	Description plugins.Description
	// Steps says that it is a [plugins.Stepper].
	Steps bool
	Link  []byte
}

// Session is the state of one guest.
type Session struct {
	config    Config
	memory    []byte
	backends  []*backend
	listed    []selection.Platform
	platforms []*platform
	handles   handleTable
	objects   plugins.ObjectID

	// caller is the call in progress, and badArgument the first fault in its arguments.
	caller      wire.Caller
	badArgument error
	lastError   abi.Error
	callCounts  map[spec.CallID]uint64
	warned      map[string]bool

	commands
	waits
	allocations
	observers
}

// backend is a backend process with the commands that it has.
type backend struct {
	*wire.Client
	Backend
	index int

	inFlight [wire.Window]*event
	pending  int
	// failures counts those that it has reported, and acknowledged those of them that the guest knows of.
	failures, acknowledged uint32

	allocations spans[*allocation]
	charges     map[plugins.ObjectID]charge
	idleDevice  idleSlabs
	idleHost    idleSlabs
}

// New starts a session. The guest has no memory until Grow.
func New(config Config) (*Session, error) {
	s := &Session{config: config, warned: map[string]bool{}, callCounts: map[spec.CallID]uint64{}}
	descriptions := make([]plugins.Description, len(config.Backends))
	for i, b := range config.Backends {
		descriptions[i] = b.Description
		s.backends = append(s.backends, &backend{
			Client: wire.NewClient(b.Link, &s.caller), Backend: b, index: i, charges: map[plugins.ObjectID]charge{},
			idleDevice: idleSlabs{limit: idleDeviceLimit}, idleHost: idleSlabs{limit: idleHostLimit},
		})
	}
	listed, warnings, err := selection.List(descriptions, config.Filters, config.Options.Reverted)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		s.warn(plugins.Finding{Kind: "selection", Message: warning})
	}
	s.warnOfCheckedBackends()
	s.addPlatforms(listed)
	s.handles.limit = int(config.Limits.Handles)
	s.setQuotas()
	return s, nil
}

// Grow says how much memory the guest now has.
// Past the limit it ends the run, as [Session.Call] does.
func (s *Session) Grow(size uint64) {
	if limit := s.config.Limits.GuestMemory; limits.Bytes(size) > limit {
		what := fmt.Sprintf("the guest's memory, at %v,", limits.Bytes(size))
		panic(&verdict.End{Verdict: verdict.Trapped, Message: limits.Past(what, limit, limits.GuestMemoryFlag)})
	}
	s.memory, s.config.Meter.GuestMemory = s.config.Memory[:size:size], limits.Bytes(size)
}

// Call serves one call, whose arguments are wasm values. If that ends the
// run, it panics with a value that [Ending] understands.
func (s *Session) Call(call spec.CallID, site plugins.SiteID, args []uint64) abi.Result {
	quiet := spec.Calls[call].Quiet
	if !quiet {
		s.config.Meter.Calls++
	}
	s.caller = wire.Caller{Call: call, Number: s.config.Meter.Calls, Site: site}
	s.badArgument = nil
	if s.observing != nil {
		return s.observed(call, args)
	}
	if s.config.Trace != nil && !quiet {
		return s.traced(call, args)
	}
	return s.serve(call, args)
}

func (s *Session) serve(call spec.CallID, args []uint64) abi.Result {
	if len(s.config.Faults) > 0 {
		s.injectFaults(call, args)
	}
	err := handlers[call](s, args)
	if err == nil {
		return abi.Success
	}
	if r, ok := err.(plainResult); ok { //nolint:errorlint // never wrapped
		return abi.Result(r)
	}
	s.lastError = abi.Error{Code: abi.CodeOf(err), Message: fmt.Sprintf("%v: %v", s.caller.Call, err)}
	return s.lastError.Code
}

// plainResult is a result that leaves the last error as it is.
type plainResult abi.Result

func (r plainResult) Error() string { return abi.Result(r).String() }

func (s *Session) pluginGetLastError(message []byte) error {
	if len(message) > 0 {
		message[copy(message[:len(message)-1], s.lastError.Message)] = 0
	}
	return plainResult(s.lastError.Code)
}

// Ending returns the end of the run if err, which a panic of the session's has
// become, is one.
func Ending(err error) (*verdict.End, bool) {
	if broken, ok := errors.AsType[*wire.Broken](err); ok {
		return &verdict.End{Verdict: verdict.BackendDied, Message: "the backend was stopped: " + broken.Error()}, true
	}
	return errors.AsType[*verdict.End](err)
}

// report passes a finding on, and ends the run unless it is a warning.
func (s *Session) report(f plugins.Finding) {
	s.config.Report(f)
	if !f.Warning {
		panic(&verdict.End{Verdict: verdict.Faulted, Message: f.Kind + ": " + f.Message})
	}
}

// warn reports a warning, once for each message.
func (s *Session) warn(f plugins.Finding) {
	if f.Warning = true; !s.warned[f.Message] {
		s.warned[f.Message] = true
		s.report(f)
	}
}

// distrust ends the run over an answer that no backend may give.
func distrust(format string, args ...any) {
	panic(&wire.Broken{Cause: fmt.Errorf(format, args...)})
}

func (s *Session) newObjectID() plugins.ObjectID {
	s.objects++
	return s.objects
}
