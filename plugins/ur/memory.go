package ur

// #include "shim.h"
import "C"

import (
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

type allocation struct {
	context *context
	device  *device
	// start can be followed only in host and shared memory.
	start unsafe.Pointer
	size  uint64
}

func (a *allocation) address() abi.USMPtr { return abi.USMPtr(uintptr(a.start)) }

func (b *backend) Allocate(request plugins.Allocation) (plugins.Placement, error) {
	c, d, size := b.contexts[request.Context], b.devices[request.Device], C.size_t(request.Size)
	desc := C.ur_usm_desc_t{stype: C.UR_STRUCTURE_TYPE_USM_DESC, align: C.uint32_t(request.Alignment)}
	var start unsafe.Pointer
	var result C.ur_result_t
	switch request.Kind {
	case abi.MemHost:
		result = C.call_urUSMHostAlloc(c.handle, &desc, nil, size, &start)
	case abi.MemShared:
		result = C.call_urUSMSharedAlloc(c.handle, d.handle, &desc, nil, size, &start)
	default:
		result = C.call_urUSMDeviceAlloc(c.handle, d.handle, &desc, nil, size, &start)
	}
	if err := c.check(result); err != nil {
		return plugins.Placement{}, err
	}
	if start == nil {
		return plugins.Placement{}, abi.Errorf(abi.ErrOutOfResources, "%s succeeded, and gave null", C.GoString(C.shim_last_call()))
	}
	a := &allocation{context: c, device: d, start: start, size: request.Size}
	b.allocations[request.ID] = a
	b.memoryChanges++
	return plugins.Placement{Address: a.address(), Mirrored: request.Kind != abi.MemDevice}, nil
}

func (b *backend) free(c *context, address abi.USMPtr) error {
	b.memoryChanges++
	return c.check(C.shim_free(c.handle, C.uint64_t(address)))
}

// FreeAddress implements [plugins.Verbatim].
func (b *backend) FreeAddress(context plugins.ObjectID, address abi.USMPtr) error {
	return b.free(b.contexts[context], address)
}

// sides returns the adapter's bytes of a transfer, and the guest's. They are
// reached as a native program would, so the adapter sees no command for a mirror.
func (b *backend) sides(t plugins.Transfer) (own, view []byte) {
	a := b.allocations[t.Allocation]
	return unsafe.Slice((*byte)(a.start), a.size)[t.Address-a.address():][:t.Size], b.host.GuestMemory()[t.View:][:t.Size]
}

// Load implements [plugins.Mirror].
func (b *backend) Load(t plugins.Transfer) error {
	own, view := b.sides(t)
	copy(view, own)
	return nil
}

// Store implements [plugins.Mirror].
func (b *backend) Store(t plugins.Transfer, twin []byte) error {
	own, view := b.sides(t)
	if twin == nil {
		copy(own, view)
		return nil
	}
	for start, end := range plugins.Changes(view, twin) {
		copy(own[start:end], view[start:end])
	}
	return nil
}
