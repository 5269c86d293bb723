package cuda

import (
	"slices"
	"time"
)

// watchInterval is how long streams may stand still before Poll asks the driver why.
const watchInterval = 500 * time.Microsecond

// Poll implements [plugins.Backend].
func (b *Backend) Poll() {
	if !b.readWords() && !b.readFences() {
		b.watch()
	}
	b.placeHeld()
	b.sendDue()
	b.active = slices.DeleteFunc(b.active, func(s *stream) bool {
		if s.done < s.placed {
			return false
		}
		s.taker, s.exposed, s.shortWork = nil, false, 0
		s.device.idle = append(s.device.idle, s)
		return true
	})
	if len(b.active) == 0 && len(b.memory.garbage) > 0 {
		b.collect()
	}
}

// readWords completes the commands whose end the devices have written down.
func (b *Backend) readWords() (progress bool) {
	for _, s := range b.active {
		if reached := s.reached(); reached > s.done {
			b.retire(s, min(reached, s.sent))
			progress, b.watchAt = true, 0
		}
	}
	return progress
}

// readFences asks the driver about commands whose end only an event shows.
func (b *Backend) readFences() (progress bool) {
	for _, s := range b.active {
		if len(s.fences) == 0 || s.at(s.fences[0].seq).marked {
			continue
		}
		ended, err := b.driver.EventQuery(s.device.ctx, s.fences[0].event)
		if err != nil {
			b.loseDevices(err)
			return true
		}
		if ended {
			b.retire(s, s.fences[0].seq)
			progress, b.watchAt = true, 0
		}
	}
	return progress
}

// watch looks for a fault, after which no word is ever written.
func (b *Backend) watch() {
	if !b.config.Simulated {
		now := time.Since(b.opened)
		if b.watchAt == 0 {
			b.watchAt = now + watchInterval
		}
		if now < b.watchAt {
			return
		}
		b.watchAt = now + watchInterval
	}
	for _, d := range b.devices {
		i := slices.IndexFunc(b.active, func(s *stream) bool { return s.device == d && s.done < s.sent })
		if i < 0 {
			continue
		}
		if _, err := b.driver.StreamQuery(d.ctx, b.active[i].handle); err != nil {
			b.loseDevices(err)
			return
		}
	}
	b.readWords()
}

// retire completes a stream's commands up to one that is known to have ended.
func (b *Backend) retire(s *stream, upTo uint64) {
	for s.done < upTo {
		e := s.at(s.done + 1)
		// What it waited for has ended too, though that stream may not have said so yet.
		for _, earlier := range e.after {
			b.retire(earlier.stream, earlier.seq)
		}
		var err error
		if e.bracket != nil && e.cmd != nil {
			err = coded(s.device.readBracket(e))
		}
		b.pop(s, err)
	}
}

// pop completes a stream's first command.
func (b *Backend) pop(s *stream, err error) {
	s.done++
	e := s.at(s.done)
	cmd := e.cmd
	if e.bracket != nil {
		s.device.dropBracket(e.bracket)
	}
	s.load -= int(e.load)
	*e = entry{}
	if len(s.fences) > 0 && s.fences[0].seq <= s.done {
		s.device.fences.put(s.fences[0].event)
		s.fences = s.fences[1:]
	}
	if cmd != nil {
		b.host.Complete(cmd, err)
	}
}
