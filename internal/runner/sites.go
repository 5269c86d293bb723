package runner

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/plugins"
)

const (
	siteDepth = 12
	maxSites  = 1 << 16
	// shownFrames is how much of a stack a finding has.
	shownFrames = 4
)

// sites numbers the guest's stacks at its calls.
type sites struct {
	// current is that of the call about to be served.
	current plugins.SiteID
	ids     map[[siteDepth]experimental.ProgramCounter]plugins.SiteID
	stacks  [][]frame
	source  *sourceMap
}

type frame struct {
	function api.FunctionDefinition
	// offset is in the module's code section.
	offset uint64
}

func newSites(sections []api.CustomSection) *sites {
	return &sites{ids: map[[siteDepth]experimental.ProgramCounter]plugins.SiteID{}, source: &sourceMap{sections: sections}}
}

// NewFunctionListener listens only to the calls that a finding can name.
func (s *sites) NewFunctionListener(function api.FunctionDefinition) experimental.FunctionListener {
	call, _ := spec.Lookup(function.ExportNames()[0])
	c := &spec.Calls[call]
	makesEvent := slices.ContainsFunc(c.Params, func(p spec.Param) bool { return p.Mode == spec.Out && p.Name == "event" })
	if makesEvent || call == spec.EventsWait || call == spec.QueueFinish || call == spec.USMFree || strings.HasSuffix(c.Name, "Alloc") {
		return experimental.FunctionListenerFunc(s.note)
	}
	return nil
}

func (s *sites) note(_ context.Context, _ api.Module, _ api.FunctionDefinition, _ []uint64, stack experimental.StackIterator) {
	var key [siteDepth]experimental.ProgramCounter
	var functions [siteDepth]api.FunctionDefinition
	depth := 0
	for stack.Next(); depth < siteDepth && stack.Next(); depth++ { // the first frame is the import itself
		key[depth], functions[depth] = stack.ProgramCounter(), stack.Function().Definition()
	}
	if s.current = s.ids[key]; s.current != 0 || len(s.stacks) == maxSites {
		return
	}
	frames := make([]frame, depth)
	for i := range frames {
		frames[i] = frame{functions[i], stack.Function().SourceOffsetForPC(key[i])}
	}
	s.stacks = append(s.stacks, frames)
	s.current = plugins.SiteID(len(s.stacks))
	s.ids[key] = s.current
}

// stack returns the guest's own frames at a site, which a backend may have made up.
func (s *sites) stack(site plugins.SiteID) (frames []plugins.Frame) {
	if site == 0 || int(site) > len(s.stacks) {
		return nil
	}
	for _, f := range s.stacks[site-1] {
		name := readable(f.function.Name())
		switch name {
		case "":
			name = strings.TrimPrefix(f.function.DebugName(), ".")
		case "__original_main", "__main_argc_argv": // clang's names for it on wasm
			name = "main"
		}
		frames = append(frames, s.source.frames(name, f.offset)...)
	}
	frames = slices.DeleteFunc(frames, isPlumbing)
	return frames[:min(len(frames), shownFrames)]
}

// isPlumbing reports a frame of an SDK or of a language's start-up code.
func isPlumbing(f plugins.Frame) bool {
	prefixes := []string{"github.com_pihost_pihost_guests_go_", "runtime.", "wasm_pc_f_loop", "_rt0_", "_start", "__main_void", "__rust_", "std::rt::"}
	file := path.Base(f.File)
	return file == "pi.h" || file == "pi_abi.h" || inRustLibrary(f.File) ||
		slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(f.Function, p) })
}
