package session

import (
	"fmt"
	"math/bits"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// leastAlignment is what CUDA gives every allocation, and kernels rely on.
const leastAlignment = 256

// allocations is the session's state for memory.
type allocations struct {
	// views has the host and shared allocations by their place in guest memory.
	views spans[*allocation]
	// returned is storage that the SDK has yet to take back.
	returned []abi.GuestPtr
	// reclaimFlag, unless nil, is the guest's word that shows whether there is any.
	reclaimFlag *uint32
	// unannounced are freed allocations of which a stepping backend must hear after the held commands.
	unannounced []*allocation
	// moving lists the mirrored allocations that advice wants moved.
	moving []*allocation

	deviceQuota, pinnedQuota quota
	spareAllocations         spares[allocation]
}

type allocation struct {
	context *context
	device  *device // nil for host memory
	kind    abi.MemType
	address abi.USMPtr
	size    uint64
	caller  wire.Caller

	// storage is the guest's block, in which the view takes viewSize bytes.
	storage, view abi.GuestPtr
	viewSize      uint64

	// It is either the backend's own, with an id, or carved from slabs.
	id    plugins.ObjectID
	slabs []*slab
	// fewSlabs is the storage of slabs for all but large host allocations.
	fewSlabs [2]*slab
	block    *block

	mirrored bool
	// wantsMirror is where advice would have a mirrored allocation be.
	wantsMirror bool

	// lastUse is the latest command known to use it, unless that event has been reused for another serial.
	lastUse       *event
	lastUseSerial uint64
	// kept says that something may point at it after it has retired.
	kept bool
	// announced says that the backend has been told of the free.
	freed, announced bool
	freedBy          wire.Caller
	// freedAt is the serial of the last command before the free.
	freedAt uint64
}

var kindNames = map[abi.MemType]string{abi.MemHost: "host", abi.MemDevice: "device", abi.MemShared: "shared"}

func (a *allocation) String() string {
	return fmt.Sprintf("the %s allocation at %#x (%d bytes)", kindNames[a.kind], a.address, a.size)
}

func alignUp(n, alignment uint64) uint64 { return (n + alignment - 1) &^ (alignment - 1) }

func (s *Session) newAllocation(c *context, d *device, kind abi.MemType, size uint64, storage abi.GuestPtr) *allocation {
	a := s.spareAllocations.get()
	*a = allocation{context: c, device: d, kind: kind, size: size, storage: storage, caller: s.caller}
	return a
}

func (s *Session) usmHostAlloc(out *abi.USMPtr, c *context, properties []property[uint64], size uint64, alignment uint32, storage abi.GuestPtr, storageSize uint64) error {
	return s.allocate(out, s.newAllocation(c, nil, abi.MemHost, size, storage), properties, alignment, storageSize)
}

func (s *Session) usmSharedAlloc(out *abi.USMPtr, c *context, d *device, properties []property[uint64], size uint64, alignment uint32, storage abi.GuestPtr, storageSize uint64) error {
	return s.allocate(out, s.newAllocation(c, d, abi.MemShared, size, storage), properties, alignment, storageSize)
}

func (s *Session) usmDeviceAlloc(out *abi.USMPtr, c *context, d *device, properties []property[uint64], size uint64, alignment uint32) error {
	return s.allocate(out, s.newAllocation(c, d, abi.MemDevice, size, 0), properties, alignment, 0)
}

func (s *Session) usmPitchedAlloc(out *abi.USMPtr, pitchOut *uint64, c *context, d *device, properties []property[uint64], width, height uint64, elementSize uint32) error {
	const rowAlignment = 512 // as cuMemAllocPitch gives
	switch {
	case height == 0 || elementSize == 0:
		return abi.Errorf(abi.ErrInvalidValue, "height is %d and element_size %d, and neither may be 0", height, elementSize)
	case elementSize > 4 && elementSize != 8 && elementSize != 16:
		return abi.Errorf(abi.ErrInvalidValue, "element_size is %d, not at most 4, or 8 or 16", elementSize)
	}
	pitch := alignUp(width, rowAlignment)
	overflow, size := bits.Mul64(pitch, height)
	if overflow != 0 || pitch < width {
		return abi.Errorf(abi.ErrInvalidBufferSize, "%d rows of %d bytes overflow a size", height, width)
	}
	err := s.usmDeviceAlloc(out, c, d, properties, size, rowAlignment)
	if err == nil {
		*pitchOut = pitch
	}
	return err
}

func (a *allocation) home() *device {
	if a.device == nil {
		return a.context.devices[0]
	}
	return a.device
}

func (a *allocation) check(properties []property[uint64], alignment uint32) error {
	d := a.home()
	if err := a.context.has(d); err != nil {
		return err
	}
	const knownFlags = abi.AllocWriteCombined | abi.AllocInitialPlacementDevice | abi.AllocInitialPlacementHost | abi.AllocDeviceReadOnly
	for _, p := range properties {
		switch key := abi.AllocProperty(p.key); {
		case key == abi.AllocPropertyBufferLocation:
		case key != abi.AllocPropertyFlags || a.kind == abi.MemDevice:
			return abi.Errorf(abi.ErrInvalidValue, "%v is not a property of a %s allocation", key, kindNames[a.kind])
		case abi.AllocFlags(p.value)&^knownFlags != 0:
			return abi.Errorf(abi.ErrInvalidValue, "%v is not an allocation flag", abi.AllocFlags(p.value)&^knownFlags)
		}
	}
	support := [...]abi.USMCapabilities{d.info.USM.Host, d.info.USM.Device, d.info.USM.SingleShared}[a.kind-abi.MemHost]
	switch {
	case alignment&(alignment-1) != 0:
		return abi.Errorf(abi.ErrInvalidValue, "alignment is %d, which is neither 0 nor a power of two", alignment)
	case a.size == 0 || a.size > d.info.MaxAllocation:
		return abi.Errorf(abi.ErrInvalidBufferSize, "size is %d, not 1 to the %d that %v allows", a.size, d.info.MaxAllocation, d)
	case support&abi.USMAccess == 0:
		return abi.Errorf(abi.ErrInvalidOperation, "%v does not support %s allocations", d, kindNames[a.kind])
	}
	return nil
}

func (s *Session) allocate(out *abi.USMPtr, a *allocation, properties []property[uint64], alignment uint32, storageSize uint64) error {
	c, b := a.context, a.context.backend
	if err := a.check(properties, alignment); err != nil {
		if s.raw(b) {
			return s.rawRefusal(a, alignment, err)
		}
		return err
	}
	if len(c.retiring) > 0 {
		s.collect()
	}
	if a.kind != abi.MemDevice {
		if err := s.placeView(a, alignment, storageSize); err != nil {
			return err
		}
	}
	err := s.place(a, max(uint64(alignment), leastAlignment))
	if code := abi.CodeOf(err); (code == abi.ErrOutOfHostMemory || code == abi.ErrOutOfResources) && s.relieve(b) {
		err = s.place(a, max(uint64(alignment), leastAlignment))
	}
	if err != nil {
		return err
	}
	b.allocations.add(uint64(a.address), a.size, a)
	if a.kind != abi.MemDevice {
		s.views.add(uint64(a.view), a.viewSize, a)
	}
	c.hold()
	*out = a.address
	return nil
}

// place gets memory for a, from a pool where the backend allows.
func (s *Session) place(a *allocation, alignment uint64) (err error) {
	c, b := a.context, a.context.backend
	a.slabs = a.fewSlabs[:0]
	switch pools := b.Description.Pools; {
	case a.kind == abi.MemDevice && pools.Device:
		return s.carve(a, alignment)
	case pools.Host && (a.kind == abi.MemHost || a.kind == abi.MemShared && a.size < pools.SharedBelow):
		a.slabs, err = s.pin(a.slabs, c, a.view, a.size)
		a.address = c.pins.base + abi.USMPtr(a.view)
		return err
	}
	request := plugins.Allocation{Kind: a.kind, Size: a.size, Alignment: alignment, View: a.view}
	request.Paged = a.kind != abi.MemDevice && s.config.Views.Paged(a.size)
	placement, err := s.askForMemory(c, a.home(), &request)
	if err != nil {
		return err
	}
	a.id, a.address = request.ID, placement.Address
	if other, taken := b.allocations.overlap(uint64(a.address), a.size); taken {
		distrust("it placed %v over %v", a, other)
	}
	if placement.Mirrored && a.kind != abi.MemDevice {
		if err = s.addMirror(a); err != nil {
			b.releaseMemory(a.id)
		}
	}
	return err
}

func (s *Session) usmGetMemAllocInfo(c *context, ptr abi.USMPtr, key abi.AllocInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	a, _ := s.liveAllocation(c, ptr)
	switch {
	case key < abi.AllocInfoType || key > abi.AllocInfoDevice:
		return unknownKey(key)
	case a == nil && key == abi.AllocInfoType:
		return answer(q, abi.MemUnknown)
	case a == nil:
		return abi.Errorf(abi.ErrInvalidValue, "%#x is in no allocation of %v", ptr, c)
	case key == abi.AllocInfoType:
		return answer(q, a.kind)
	case key == abi.AllocInfoBasePtr:
		return answer(q, a.address)
	case key == abi.AllocInfoSize:
		return answer(q, a.size)
	case a.device == nil:
		return answer(q, abi.Device(0))
	default:
		return answer(q, a.device.handle)
	}
}
