package check

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/plural"
	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
)

// The kinds of finding, which docs/mock.md lists.
const (
	kindOutOfBounds      = "out-of-bounds"
	kindUseAfterFree     = "use-after-free"
	kindIllegalAddress   = "illegal-address"
	kindMisaligned       = "misaligned"
	kindUnwritten        = "unwritten"
	kindRace             = "race"
	kindGuestWrite       = "guest-write"
	kindManagedAccess    = "managed-access"
	kindSharedRace       = "shared-race"
	kindDivergentBarrier = "divergent-barrier"
	kindDeadlock         = "deadlock"
)

func (c *command) String() string {
	if c.kernel != "" {
		return fmt.Sprintf("kernel %s of %s", c.kernel, c.origin)
	}
	return c.origin.String()
}

var (
	verbs = map[ptx.Access]string{ptx.Read: "reads", ptx.Write: "writes", ptx.Atomic: "atomically updates"}
	roles = map[ptx.Access]string{ptx.Read: "read by", ptx.Write: "written by", ptx.Atomic: "updated by"}
)

func byteCount(n uint64) string { return plural.Count(n, "byte") }

// report builds a finding.
type report struct{ plugins.Finding }

func newReport(kind, format string, args ...any) *report {
	return &report{plugins.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)}}
}

func (r *report) call(role string, origin plugins.Origin) *report {
	if origin.Call != "" {
		r.Calls = append(r.Calls, plugins.Party{Role: role, Origin: origin})
	}
	return r
}

func (r *report) thread(c *command, site *ptx.Site) *report {
	if site != nil && r.Thread == nil {
		r.Thread = &plugins.Thread{
			Kernel: c.kernel, PTXLine: site.Line, File: site.Origin.File, Line: site.Origin.Line,
			Group: [3]uint32{site.Block.X, site.Block.Y, site.Block.Z},
			Item:  [3]uint32{site.Thread.X, site.Thread.Y, site.Thread.Z},
		}
		if site.Caller.File != "" {
			r.Message += fmt.Sprintf("; the kernel got there from %s", site.Caller)
		}
	}
	return r
}

// bytes adds a part of an allocation.
func (r *report) bytes(a *allocation, s span) *report {
	r.Memory = &plugins.MemorySpan{Allocation: a.name, Base: abi.USMPtr(a.base), Size: a.size, Offset: int64(s.start), Length: s.size()}
	return r.call("allocated by", a.origin).call("freed by", a.freedBy)
}

func raceFinding(a *allocation, bytes span, first, second use) plugins.Finding {
	if first.by.id > second.by.id {
		first, second = second, first
	}
	remedy := fmt.Sprintf("event %d is missing from its wait list", first.by.origin.Event)
	if first.by.origin.Event == 0 {
		remedy = fmt.Sprintf("call %d must ask for an event for it to wait for", first.by.origin.Number)
	}
	return newReport(kindRace, "%s %s %s that %s %s, with no order between them: %s",
		second.by, verbs[second.access], byteCount(bytes.size()), first.by, verbs[first.access], remedy).
		call(roles[second.access], second.by.origin).call(roles[first.access], first.by.origin).
		thread(second.by, second.site).thread(first.by, first.site).bytes(a, bytes).Finding
}

// fromGuest undoes [allocation.inGuest].
func (a *allocation) fromGuest(s span) span { return span{s.start - a.view, s.end - a.view} }

func guestWriteFinding(c *command, t touch, changed span) plugins.Finding {
	return newReport(kindGuestWrite, "the guest changed memory that %s %s, before it waited for that command", c, verbs[t.access]).
		call(roles[t.access], c.origin).thread(c, t.site).bytes(t.allocation, t.allocation.fromGuest(changed)).Finding
}

func managedFinding(c *command, a *allocation, changed span) plugins.Finding {
	return newReport(kindManagedAccess, "the guest changed managed memory before it waited for %s, on a device without concurrent managed access", c).
		call("launched by", c.origin).bytes(a, a.fromGuest(changed)).Finding
}

func copyOutFinding(c *command, a *allocation, gap span, total uint64, padding bool) plugins.Finding {
	r := newReport(kindUnwritten, "%s copies out %s of device memory that nothing wrote", c, byteCount(total))
	if padding {
		r.Message += ", which may be padding"
	}
	return r.call("copied by", c.origin).bytes(a, gap).Finding
}

func kernelCopyOutFinding(c *command, a *allocation, stored *ptx.Fault) plugins.Finding {
	return newReport(kindUnwritten, "%s copies out a %s that nothing wrote (loaded at %s)", c, a.name, stored.Other.Position).
		call("launched by", c.origin).site(c, stored, a).Finding
}

// heldUp adds the first commands that wait, one for the other, behind one that never ends.
func (r *report) heldUp(c *command) *report {
	for shown := 0; shown < 8 && len(c.task.followers) > 0; shown++ {
		c = c.task.followers[0]
		r.call("which holds up", c.origin)
	}
	return r
}

func (k *Checker) endlessWaitFinding(c *command, spin *ptx.Fault) plugins.Finding {
	r := newReport(kindDeadlock, "a wait can never end: %s spins on memory that neither the waiting guest nor another command will change", c)
	return r.call("launched by", c.origin).heldUp(c).site(c, spin, k.faultedAllocation(spin)).Finding
}

// site adds the thread and the bytes of a fault.
func (r *report) site(c *command, fault *ptx.Fault, a *allocation) *report {
	if fault != nil {
		r.thread(c, &fault.Site)
	}
	if a != nil {
		r.bytes(a, a.faulted(fault))
	}
	return r
}

// faultedAllocation returns the allocation in or near which a fault lies, or nil.
func (k *Checker) faultedAllocation(fault *ptx.Fault) *allocation {
	if fault == nil || fault.Size == 0 || fault.Space != ptx.GlobalSpace {
		return nil
	}
	return k.locate(fault.Address)
}

// faultFinding describes a kernel's fault, unless it is one that the program means or that hardware reports as well as any check could.
func (k *Checker) faultFinding(c *command, fault *ptx.Fault) (plugins.Finding, bool) {
	a := k.faultedAllocation(fault)
	access := fmt.Sprintf("%s %s %s", c, verbs[fault.Access], byteCount(uint64(fault.Size)))
	where := fmt.Sprintf("at %s address %#x", fault.Space, fault.Address)
	var r *report
	switch fault.Kind {
	case ptx.IllegalAddress:
		r = illegalAddressReport(c, fault, a, access, where)
	case ptx.Misaligned:
		r = newReport(kindMisaligned, "%s %s, which is misaligned", access, where)
	case ptx.UnwrittenUse:
		r = newReport(kindUnwritten, "%s uses a value from %s memory", c, fault.Space)
	case ptx.UnwrittenCopy:
		r = newReport(kindUnwritten, "%s loads from %s memory", c, fault.Space)
	case ptx.SharedRace:
		r = newReport(kindSharedRace, "%s %s", access, where)
	case ptx.DivergentBarrier:
		r = newReport(kindDivergentBarrier, "a block of %s diverges at a barrier", c)
	case ptx.Deadlock:
		r = newReport(kindDeadlock, "%s can never end", c)
	default:
		return plugins.Finding{}, false
	}
	// The executor knows less than the checker about an address that it could not resolve.
	if fault.Detail != "" && (fault.Kind != ptx.IllegalAddress || fault.Space != ptx.GlobalSpace) {
		r.Message += ": " + fault.Detail
	}
	if fault.Kind == ptx.UnwrittenUse || fault.Kind == ptx.UnwrittenCopy {
		r.Message += fmt.Sprintf(" (loaded at %s)", fault.Other.Position)
	} else if fault.Other != nil {
		r.Message += fmt.Sprintf(" (the other: %s)", fault.Other)
	}
	if r.call("launched by", c.origin); fault.Kind == ptx.Deadlock {
		r.heldUp(c)
	}
	return r.site(c, fault, a).Finding, true
}

func illegalAddressReport(c *command, fault *ptx.Fault, a *allocation, access, where string) *report {
	switch {
	case fault.Space != ptx.GlobalSpace:
		return newReport(kindOutOfBounds, "%s %s, out of bounds", access, where)
	case a == nil:
		return newReport(kindIllegalAddress, "%s %s, which is in no allocation", access, where)
	case !a.usableBy(c):
		return newReport(kindUseAfterFree, "%s of a %s that was freed", access, a.name)
	case fault.Address < a.base || fault.Address+uint64(fault.Size) > a.base+a.size:
		return newReport(kindOutOfBounds, "%s at offset %d of a %s of %s", access, int64(fault.Address-a.base), a.name, byteCount(a.size))
	default:
		return newReport(kindIllegalAddress, "%s of a %s on another device, without peer access", access, a.name)
	}
}
