package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pihost/pihost/internal/plural"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Exit lets the guest's commands end, and reports what it left behind. Like
// [Session.Call] it panics if that changes the verdict.
func (s *Session) Exit(code int) {
	s.caller = wire.Caller{Call: wire.AtExit, Number: s.config.Meter.Calls + 1}
	for _, b := range s.backends {
		s.sync(b)
	}
	for !s.idle() {
		for _, b := range s.backends {
			s.hurry(b)
		}
		s.block()
		s.collect()
	}
	s.warnOfUnusedFaults()
	// A guest that gives up says why itself, and rarely tidies.
	succeeded := code == 0
	if e := s.unnoticed; e != nil {
		s.report(plugins.Finding{
			Kind: "failed-command", Warning: !succeeded, Message: fmt.Sprintf("nothing waited for a failure: %v", e.failure()),
			Calls: []plugins.Party{{Role: "enqueued by", Origin: e.origin()}},
		})
	}
	if s.held > 0 && succeeded {
		s.warn(plugins.Finding{Kind: "never-run", Message: plural.Count(s.held, "command") + " never ran, for want of a user event that was never set"})
	}
	if s.config.Options.Check && succeeded {
		s.warnOfLeaks()
	}
}

// warnOfLeaks covers events and allocations, of which a loop can leak any number.
func (s *Session) warnOfLeaks() {
	type source struct{ noun, fate, call string }
	type leak struct {
		source
		count int
		first wire.Caller
	}
	leaks := map[source]*leak{}
	add := func(noun, fate string, caller wire.Caller) {
		key := source{noun, fate, caller.Call.String()}
		if leaks[key] == nil {
			leaks[key] = &leak{source: key, first: caller}
		}
		l := leaks[key]
		if l.count++; caller.Number < l.first.Number {
			l.first = caller
		}
	}
	for _, slot := range s.handles.slots {
		if e, ok := slot.object.(*event); ok && e.refs > 0 {
			add("event", "released", e.caller)
		}
	}
	for _, b := range s.backends {
		for _, span := range b.allocations.all() {
			if !span.value.freed {
				add("allocation", "freed", span.value.caller)
			}
		}
	}
	for _, l := range slices.SortedFunc(maps.Values(leaks), func(a, b *leak) int { return cmp.Compare(a.first.Number, b.first.Number) }) {
		s.warn(plugins.Finding{
			Kind: "leak", Message: fmt.Sprintf("%s from %s never %s", plural.Count(l.count, l.noun), l.call, l.fate),
			Calls: []plugins.Party{{Role: "first made by", Origin: l.first.Origin()}},
		})
	}
}
