package session

import (
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

type context struct {
	object
	lifetime
	id      plugins.ObjectID
	devices []*device

	unfinished chain[event]
	// retiring holds freed allocations, in order, that commands may still use.
	retiring []*allocation
	// heaps has a place for each device.
	heaps   []*heap
	pins    pins
	imports map[abi.USMPtr][]*slab
}

func (c *context) String() string { return fmt.Sprintf("context %d", c.handle) }

func (c *context) has(d *device) error {
	if !slices.Contains(c.devices, d) {
		return abi.Errorf(abi.ErrInvalidDevice, "%v is not in %v", d, c)
	}
	return nil
}

// owns refuses to use here something that belongs to another context.
func (c *context) owns(what any, owner *context) error {
	if owner != c {
		return abi.Errorf(abi.ErrInvalidContext, "%v belongs to %v, and is used in %v", what, owner, c)
	}
	return nil
}

// child starts the lifetime of a backend object, which holds its parent's.
func child(parent *lifetime, b *backend, id plugins.ObjectID) lifetime {
	parent.hold()
	return lifetime{holds: 1, end: func() {
		wire.Release.Send(b.Client, id)
		parent.drop()
	}}
}

func (s *Session) contextCreate(properties []property[int32], devices []*device, _, _ abi.GuestPtr, out *abi.Context) error {
	if len(devices) == 0 {
		return abi.Errorf(abi.ErrInvalidValue, "num_devices is 0")
	}
	p := devices[0].platform
	for _, property := range properties {
		if property.key != int32(abi.ContextInfoPlatform) {
			return abi.Errorf(abi.ErrInvalidValue, "%#x is not a context property", property.key)
		}
		if uint32(property.value) != p.handle {
			return abi.Errorf(abi.ErrInvalidPlatform, "%v is not of platform %d", devices[0], property.value)
		}
	}
	c := &context{id: s.newObjectID(), heaps: make([]*heap, len(devices)), imports: map[abi.USMPtr][]*slab{}}
	request := plugins.Context{ID: c.id}
	for _, d := range devices {
		if d.platform != p {
			return abi.Errorf(abi.ErrInvalidDevice, "%v and %v are of different platforms", devices[0], d)
		}
		if !slices.Contains(c.devices, d) {
			c.devices = append(c.devices, d)
			request.Devices = append(request.Devices, d.id)
		}
	}
	if err := s.handles.room(); err != nil {
		return err
	}
	if _, err := wire.CreateContext.Call(p.backend.Client, request); err != nil {
		return err
	}
	c.lifetime = lifetime{holds: 1, end: c.destroy}
	*out = abi.Context(s.handles.add(c, p.backend))
	return nil
}

func (c *context) destroy() {
	for _, slabs := range c.imports {
		leave(slabs)
	}
	c.backend.idleDevice.releaseAll(c)
	c.backend.idleHost.releaseAll(c)
	wire.Release.Send(c.backend.Client, c.id)
}

func (s *Session) contextGetInfo(c *context, key abi.ContextInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	switch key {
	case abi.ContextInfoReferenceCount:
		return answer(q, c.refs)
	case abi.ContextInfoDevices:
		return answerHandles(q, c.devices)
	case abi.ContextInfoNumDevices:
		return answer(q, uint32(len(c.devices)))
	case abi.ContextInfoPlatform:
		return answer(q, c.devices[0].platform.handle)
	case abi.ContextInfoUSMFill2DSupport, abi.ContextInfoUSMMemset2DSupport, abi.ContextInfoUSMMemcpy2DSupport:
		supported, err := c.supports2D(key)
		if err != nil {
			return err
		}
		return answerBool(q, supported)
	}
	return unknownKey(key)
}

func (s *Session) contextRetain(c *context) error  { return c.retain() }
func (s *Session) contextRelease(c *context) error { return s.release(&c.object, c.drop) }
