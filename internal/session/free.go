package session

import (
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

func (s *Session) usmFree(c *context, ptr abi.USMPtr) error {
	if s.raw(c.backend) {
		if passed, err := s.rawFree(c, ptr); passed {
			return err
		}
	}
	if ptr == 0 {
		return nil
	}
	region, a, err := s.locate(c, "ptr", ptr, 1)
	switch {
	case err != nil:
		return err
	case a == nil:
		return abi.Errorf(abi.ErrInvalidValue, "%#x is ordinary guest memory, not a USM allocation", ptr)
	case region != a.address:
		return abi.Errorf(abi.ErrInvalidValue, "%#x is %d bytes into %v, not its start", ptr, region-a.address, a)
	}
	if e := a.lastUse; e != nil && e.serial == a.lastUseSerial && s.config.Options.Check && !s.seenToEnd(e) {
		s.warn(plugins.Finding{
			Kind:    "free-before-wait",
			Message: fmt.Sprintf("a %s allocation is freed with no wait for the %v that uses it; pihost keeps it until then, but a native runtime need not", kindNames[a.kind], e.caller.Call),
			Calls:   []plugins.Party{{Role: "freed by", Origin: s.caller.Origin()}, {Role: "used by", Origin: e.origin()}},
		})
	}
	a.freed, a.freedBy, a.freedAt, a.lastUse = true, s.caller, s.serial, nil
	if c.backend.Steps {
		a.kept, s.unannounced = true, append(s.unannounced, a)
		s.announceFrees()
	}
	c.retiring = append(c.retiring, a)
	s.retire(c)
	return nil
}

// announceFrees tells checking backends of frees, but not ahead of commands enqueued before them.
func (s *Session) announceFrees() {
	if s.held == 0 {
		for _, a := range s.unannounced {
			a.announce()
		}
		s.unannounced = nil
	}
}

func (a *allocation) announce() {
	if a.id != 0 && !a.announced {
		a.announced = true
		wire.Freed.Send(a.context.backend.Client, wire.Freeing{Allocation: a.id, Origin: a.freedBy.Origin()})
	}
}

// retire gives up the freed allocations of c that no earlier command can still use.
func (s *Session) retire(c *context) {
	for len(c.retiring) > 0 && (c.unfinished.oldest == nil || c.unfinished.oldest.owner.serial > c.retiring[0].freedAt) {
		a := c.retiring[0]
		if c.retiring[0] = nil; len(c.retiring) == 1 {
			c.retiring = c.retiring[:0] // keeps the storage
		} else {
			c.retiring = c.retiring[1:]
		}
		c.backend.allocations.remove(uint64(a.address), a.size)
		if a.mirrored {
			if err := s.config.Views.Remove(a.view); err != nil {
				panic(&verdict.End{Verdict: verdict.NotRun, Message: fmt.Sprintf("cannot stop paging %v: %v", a, err)})
			}
		}
		if a.kind != abi.MemDevice {
			s.views.remove(uint64(a.view), a.viewSize)
			s.setReturned(append(s.returned, a.storage))
		}
		if a.id != 0 {
			a.announce()
			c.backend.releaseMemory(a.id)
		} else if a.block != nil {
			a.block.slab.heap.give(a.block)
		}
		if leave(a.slabs); a.id == 0 && !a.kept {
			s.spareAllocations.put(a)
		}
		c.drop()
	}
}

// awaitRetirement waits until no backend has a command that keeps a freed
// allocation, and reports whether there was any.
func (s *Session) awaitRetirement() (waited bool) {
	keepsMemory := func(e *event) bool {
		return e != nil && len(e.context.retiring) > 0 && e.serial <= e.context.retiring[len(e.context.retiring)-1].freedAt
	}
	for _, b := range s.backends {
		for slices.ContainsFunc(b.inFlight[:], keepsMemory) {
			waited = true
			s.makeRoom(b)
			s.sendReady()
		}
	}
	return waited
}

// relieve gives back all that b holds for no live allocation, and reports whether there was any.
func (s *Session) relieve(b *backend) bool {
	found := s.awaitRetirement() || b.idleDevice.bytes > 0 || b.idleHost.bytes > 0
	b.idleDevice.trim(0)
	b.idleHost.trim(0)
	return found
}

func (s *Session) usmReclaim(wait bool, out *abi.GuestPtr) error {
	if len(s.returned) == 0 && wait {
		s.awaitRetirement()
	}
	*out = 0
	if last := len(s.returned) - 1; last >= 0 {
		*out = s.returned[last]
		s.setReturned(s.returned[:last])
	}
	return nil
}

func (s *Session) usmWatchReclaim(flag abi.GuestPtr) error {
	word, err := guestList[uint32](s, "flag", uint32(flag), 1)
	if err == nil {
		set(s.reclaimFlag, 1) // a guest may hold two SDKs, and the other must go on asking
		s.reclaimFlag = &word[0]
		s.setReturned(s.returned)
	}
	return err
}

func (s *Session) setReturned(storage []abi.GuestPtr) {
	s.returned = storage
	set(s.reclaimFlag, uint32(len(storage)))
}
