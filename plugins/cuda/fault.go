package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// maxSuspectsNamed bounds the length of a message.
const maxSuspectsNamed = 8

// suspect is a command that may have caused a fault.
type suspect struct {
	position
	cmd *plugins.Command
}

// loseDevices fails every unfinished command after an error that only a new
// process recovers from. One gets the driver's error, and the rest -14.
func (b *Backend) loseDevices(cause error) {
	b.readWords()
	suspects := b.suspects(cause)
	blame := coded(cause)
	b.lost = abi.Errorf(abi.ErrExecStatusErrorForEventsInWaitList, "the device is lost after an earlier fault: %v", cause)
	if len(suspects) > 1 {
		blame = fmt.Errorf("%w; the fault is in one of %s (--sync can tell which)", blame, nameSuspects(suspects))
	}
	if len(suspects) > 0 {
		// The host hears of the cause before its effects.
		first := suspects[0]
		first.stream.at(first.seq).cmd = nil
		b.host.Complete(first.cmd, blame)
	}
	for _, s := range b.active {
		for s.done < s.placed {
			b.pop(s, b.lost)
		}
		s.sent = s.placed
	}
}

// suspects lists, oldest first, the commands that may have been running.
func (b *Backend) suspects(cause error) []suspect {
	var known plugins.CommandID
	if failure, ok := errors.AsType[*driver.Error](cause); ok {
		known = plugins.CommandID(failure.Command)
	}
	var running, waiting []suspect
	for _, s := range b.active {
		started := true
		for seq := s.done + 1; seq <= s.placed; seq++ {
			e := s.at(seq)
			started = started && seq <= s.sent && !slices.ContainsFunc(e.after, position.markPending)
			found := suspect{position{s, seq}, e.cmd}
			switch {
			case e.cmd == nil:
			case e.cmd.ID == known && !b.chaining:
				b.retire(s, seq-1)
				for _, earlier := range e.after {
					b.retire(earlier.stream, earlier.seq)
				}
				return []suspect{found}
			case started && !e.idle():
				running = append(running, found)
			default:
				waiting = append(waiting, found)
			}
			started = started && !e.marked
		}
	}
	byID := func(x, y suspect) int { return cmp.Compare(x.cmd.ID, y.cmd.ID) }
	if len(running) == 0 && len(waiting) > 0 {
		return []suspect{slices.MinFunc(waiting, byID)}
	}
	// The host has checked the ranges of everything but kernels.
	if isLaunch := func(x suspect) bool { return x.cmd.Op == plugins.OpLaunch }; slices.ContainsFunc(running, isLaunch) {
		running = slices.DeleteFunc(running, func(x suspect) bool { return !isLaunch(x) })
	}
	slices.SortFunc(running, byID)
	return running
}

// markPending reports whether a command is certain not to have ended, since its mark has not come.
func (p position) markPending() bool { return p.pending() && p.stream.at(p.seq).marked }

func nameSuspects(suspects []suspect) string {
	var names []string
	for _, x := range suspects[:min(len(suspects), maxSuspectsNamed)] {
		name := x.cmd.Origin.String()
		if f := x.stream.at(x.seq).function; f != nil {
			name = "kernel " + f.name + " in " + name
		}
		names = append(names, name)
	}
	if more := len(suspects) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more up to %s", more, suspects[len(suspects)-1].cmd.Origin))
	}
	return fmt.Sprintf("these %d commands: %s", len(suspects), strings.Join(names, ", "))
}
