package session

import (
	"math"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/limits"
)

// object is what all things with a handle share.
type object struct {
	backend *backend
	handle  uint32
	// refs are the guest's own references.
	refs uint32
	// lent counts the callbacks that are running with this handle, which keep it valid.
	lent uint32
}

func (o *object) base() *object { return o }

// handled is a pointer to something with a handle.
type handled interface {
	base() *object
	// class is safe to call on a nil pointer.
	class() class
}

// class is a type of handle, with the code for a bad one.
type class struct {
	noun    string
	invalid abi.Result
}

func (*platform) class() class      { return class{"a platform", abi.ErrInvalidPlatform} }
func (*device) class() class        { return class{"a device", abi.ErrInvalidDevice} }
func (*context) class() class       { return class{"a context", abi.ErrInvalidContext} }
func (*queue) class() class         { return class{"a queue", abi.ErrInvalidQueue} }
func (*program) class() class       { return class{"a program", abi.ErrInvalidProgram} }
func (*kernel) class() class        { return class{"a kernel", abi.ErrInvalidKernel} }
func (*event) class() class         { return class{"an event", abi.ErrInvalidEvent} }
func (*commandBuffer) class() class { return class{"a command buffer", abi.ErrInvalidCommandBufferKHR} }

// handleTable gives out rising numbers, so that none is ever valid twice. A
// handle's slot is its low bits, and numbers whose slot is taken are skipped.
type handleTable struct {
	slots []handleSlot
	last  uint32
	// live is at most limit.
	live, limit int
}

type handleSlot struct {
	handle uint32
	// object is handled, but asserting the type of an empty interface costs less.
	object any
	base   *object
}

func (t *handleTable) slot(handle uint32) *handleSlot { return &t.slots[int(handle)&(len(t.slots)-1)] }

func (t *handleTable) find(handle uint32) handled {
	if len(t.slots) == 0 {
		return nil
	}
	if slot := t.slot(handle); slot.handle == handle && slot.object != nil {
		return slot.object.(handled)
	}
	return nil
}

// room fails if add would pass the limit, or could run out of numbers.
func (t *handleTable) room() error {
	if t.live >= t.limit {
		return abi.Errorf(abi.ErrOutOfResources, "%s", limits.Past("one more live handle", t.limit, limits.HandlesFlag))
	}
	if uint64(t.last)+uint64(t.live) >= math.MaxUint32 {
		return abi.Errorf(abi.ErrOutOfResources, "the run has used all 2^32 handles")
	}
	return nil
}

// add gives o a handle and one reference. The caller has checked room.
func (t *handleTable) add(o handled, b *backend) uint32 {
	base := o.base()
	if 2*t.live >= len(t.slots) {
		old := t.slots
		t.slots = make([]handleSlot, max(64, 2*len(old)))
		for _, slot := range old {
			if slot.object != nil {
				*t.slot(slot.handle) = slot
			}
		}
	}
	for t.last++; t.slot(t.last).object != nil; {
		t.last++
	}
	*t.slot(t.last) = handleSlot{t.last, o, base}
	*base = object{backend: b, handle: t.last, refs: 1}
	t.live++
	return t.last
}

func (t *handleTable) remove(o *object) {
	*t.slot(o.handle) = handleSlot{}
	t.live--
}

// resolve finds the object behind a handle. what names the argument.
func resolve[T handled](s *Session, what string, handle uint32) (T, error) {
	if len(s.handles.slots) > 0 {
		slot := s.handles.slot(handle)
		if object, ok := slot.object.(T); ok && slot.handle == handle && slot.base.refs|slot.base.lent > 0 {
			return object, nil
		}
	}
	found := s.handles.find(handle)
	_, ok := found.(T)
	var none T
	want := none.class()
	switch {
	case handle == 0:
		return none, abi.Errorf(want.invalid, "%s is null", what)
	case found != nil && !ok:
		return none, abi.Errorf(want.invalid, "%s is handle %d, which is %s and not %s", what, handle, found.class().noun, want.noun)
	case handle <= s.handles.last:
		return none, abi.Errorf(want.invalid, "%s is handle %d, which has been released", what, handle)
	default:
		return none, abi.Errorf(want.invalid, "%s is %d, which was never a handle", what, handle)
	}
}

func (o *object) retain() error {
	if o.refs == math.MaxUint32 {
		return abi.Errorf(abi.ErrOutOfResources, "handle %d has too many references", o.handle)
	}
	o.refs++
	return nil
}

// release drops one of the guest's references, and calls end after the last.
func (s *Session) release(o *object, end func()) error {
	if o.refs--; o.refs == 0 {
		s.handles.remove(o)
		end()
	}
	return nil
}

// lifetime keeps something in a backend for as long as anything needs it.
type lifetime struct {
	holds int
	end   func()
}

func (l *lifetime) hold() { l.holds++ }

func (l *lifetime) drop() {
	if l.holds--; l.holds == 0 {
		l.end()
	}
}
