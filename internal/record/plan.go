package record

import (
	"math"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// plan is what is worked out once for each kind of call.
type plan struct {
	*spec.Call
	id spec.CallID
	// masks clear the bits of each wasm argument that mean nothing.
	masks []uint64
	// inert says that it never starts a command or lets one run.
	enqueues, inert bool
	// eventAt is the place of the event that it makes, or -1.
	eventAt int

	// quick says that [Recorder.spell] can write its line, from its name and parenthesis and its steps.
	quick   bool
	opening string
	steps   []step
}

const separator = ", "

// step is one argument.
type step struct {
	*pitext.Param
	// label starts with the separator.
	label string
	// at is its place among the wasm arguments.
	at      int
	byValue bool
	// count is the place of a list's length.
	count int
	kind  kind
	// implied says that the first handle of its kind can be left out, and optional that byDefault can.
	implied, optional bool
	byDefault         uint64
}

func (r *Recorder) planFor(id spec.CallID) *plan {
	if r.plans[id] == nil {
		r.plans[id] = newPlan(id)
	}
	return r.plans[id]
}

var inertCalls = []spec.CallID{
	spec.KernelSetArg, spec.KernelSetArgPointer, spec.EventRetain, spec.EventRelease,
	spec.USMGetView, spec.USMFromView, spec.USMStorageSize, spec.USMWatchReclaim, spec.PluginGetLastError,
}

func newPlan(id spec.CallID) *plan {
	verb, call := pitext.Verb(id), &spec.Calls[id]
	p := &plan{
		Call: call, id: id, enqueues: strings.Contains(call.Name, "Enqueue"), inert: slices.Contains(inertCalls, id), eventAt: -1,
		quick: id != spec.EventSetCallback && id != spec.USMFree, opening: call.Name + "(",
	}
	for _, param := range call.Params {
		mask := uint64(math.MaxUint32)
		if param.Wide() {
			mask = math.MaxUint64
		}
		p.masks = append(p.masks, mask)
	}
	if call.Quiet {
		return p
	}
	params := verb.Params()
	for i := range params {
		param := &params[i]
		byDefault, optional := param.Default.(pitext.Number)
		s := step{Param: param, label: separator, at: param.Index, byValue: param.Mode == spec.ByValue, count: call.Param(param.Count), kind: kindOf(param.Type.Noun), optional: optional, byDefault: uint64(byDefault)}
		_, s.implied = param.Default.(pitext.Ref)
		if !verb.Unnamed(param) {
			s.label += param.Name + "="
		}
		switch {
		case param.Mode == spec.Out && param.Name == "event":
			p.eventAt = param.Index
		case param.Mode == spec.Out, param.Terminated, param.Name == "devices",
			param.Shape == pitext.IsData && param.Type.Class != spec.Byte, param.Shape == pitext.IsHandle && param.Type.Class != spec.Object:
			p.quick = false
		case param.Required || param.Default != nil:
			p.steps = append(p.steps, s)
		}
	}
	return p
}
