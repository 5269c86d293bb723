package check

import (
	"iter"
	"slices"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
)

// touch is a command's use of a part of an allocation.
type touch struct {
	allocation *allocation
	span
	access ptx.Access
	site   *ptx.Site
	// listens marks an atomic or volatile load, by which a kernel may wait for a signal.
	listens bool
}

// audit checks a command's touches against other commands and the guest, and
// remembers them. It reports whether all is well.
func (k *Checker) audit(c *command, touches iter.Seq[touch], waited bool) bool {
	signals := k.signalsTo(c, touches)
	ordered := func(earlier *command) bool {
		if earlier.precedes == c.id {
			return true
		}
		found := k.graph.ordered(earlier, c)
		for i := 0; !found && i < len(signals); i++ {
			found = earlier == signals[i] || k.graph.ordered(earlier, signals[i])
		}
		if found {
			earlier.precedes = c.id
		}
		return found
	}
	needed := !k.alone(c) // by later audits
	room := rememberedSegments / 4
	for t := range touches {
		if t.listens {
			continue
		}
		u := use{by: c, access: t.access, site: t.site}
		if other, bytes, found := k.history.race(t.allocation, t.span, u, ordered); found {
			k.halt(raceFinding(t.allocation, bytes, u, other))
			return false
		}
		if needed && room > 0 {
			k.history.record(t.allocation, t.span, u)
			room--
		}
	}
	return k.checkGuest(c, touches, waited)
}

// signalsTo returns the commands whose writes a kernel took in with atomic
// loads. What came before those comes before the kernel too.
func (k *Checker) signalsTo(c *command, touches iter.Seq[touch]) (signals []*command) {
	if c.op != plugins.OpLaunch {
		return nil
	}
	const most = 16
	note := func(u use) {
		if u.by != nil && u.access != ptx.Read && len(signals) < most && !slices.Contains(signals, u.by) && !k.graph.ordered(u.by, c) {
			signals = append(signals, u.by)
		}
	}
	for t := range touches {
		if t.listens {
			for _, seg := range k.history.overlapping(t.allocation, t.span) {
				note(seg.writer)
				for _, sharer := range seg.sharers {
					note(sharer)
				}
			}
		}
	}
	return signals
}
