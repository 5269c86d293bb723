package session

import (
	"math/bits"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// maxPattern bounds a fill pattern, which travels with its command.
const maxPattern = 1 << 20

// locate checks a range of size bytes, which is not empty, for use in c. It
// returns the address that a backend knows it by, and its allocation, which is
// nil for ordinary guest memory.
func (s *Session) locate(c *context, name string, ptr abi.USMPtr, size uint64) (abi.USMPtr, *allocation, error) {
	a, offset := s.allocationAt(c.backend, ptr)
	if a == nil && ptr < abi.FirstUSMPtr {
		if _, err := guestList[byte](s, name, uint32(ptr), size); err != nil {
			return 0, nil, err
		}
		if a, straddles := s.views.overlap(uint64(ptr), size); straddles {
			return 0, nil, abi.Errorf(abi.ErrInvalidBufferSize, "%s (%d bytes at %#x) runs from ordinary guest memory into the view of %v", name, size, ptr, a)
		}
		return ptr, nil, nil
	}
	for i := 0; a == nil && i < len(s.backends); i++ {
		a, offset = s.allocationAt(s.backends[i], ptr)
	}
	switch {
	case a == nil:
		return 0, nil, abi.Errorf(abi.ErrInvalidValue, "%s is %#x, which is in no allocation", name, ptr)
	case a.freed:
		return 0, nil, abi.Errorf(abi.ErrInvalidValue, "%s is in %v, which %v has freed", name, a, a.freedBy.Origin())
	case a.context != c:
		return 0, nil, c.owns(a, a.context)
	case offset >= a.size || size > a.size-offset:
		return 0, nil, abi.Errorf(abi.ErrInvalidBufferSize, "%s covers %d bytes from offset %d, which runs past the end of %v", name, size, offset, a)
	}
	return a.address + abi.USMPtr(offset), a, nil
}

// rows is a region as the guest names it.
type rows struct {
	name  string
	ptr   abi.USMPtr
	pitch uint64
}

// region checks height rows of width bytes, neither of which is zero.
func (s *Session) region(c *context, r rows, width, height uint64) (plugins.Region, *allocation, error) {
	if r.pitch < width {
		return plugins.Region{}, nil, abi.Errorf(abi.ErrInvalidBufferSize, "the pitch of %s is %d, which is below the width of %d", r.name, r.pitch, width)
	}
	overflow, lastRow := bits.Mul64(r.pitch, height-1)
	size, carry := bits.Add64(lastRow, width, 0)
	if overflow|carry != 0 {
		return plugins.Region{}, nil, abi.Errorf(abi.ErrInvalidBufferSize, "%d rows of %s, %d bytes apart, overflow a size", height, r.name, r.pitch)
	}
	address, a, err := s.locate(c, r.name, r.ptr, size)
	region := plugins.Region{Address: address, Pitch: r.pitch, Kind: abi.MemUnknown}
	if a != nil {
		region.Kind = a.kind
	}
	return region, a, err
}

// overlaps reports whether two regions of the same shape share a byte.
func overlaps(a, b plugins.Region, width, height uint64) bool {
	if a.Address > b.Address {
		a, b = b, a
	}
	// Each row of b can meet only the row of a that starts at or before it, and the next.
	for row, at := uint64(0), uint64(b.Address-a.Address); row < height && at < (height-1)*a.Pitch+width; row, at = row+1, at+b.Pitch {
		column := at % a.Pitch
		if column < width || column+width > a.Pitch && at/a.Pitch+1 < height {
			return true
		}
		if a.Pitch == b.Pitch {
			break // every row lies as the first does
		}
	}
	return false
}

func (s *Session) copyWork(c *context, kind abi.CommandType, dst, src rows, width, height uint64) (*work, error) {
	if s.raw(c.backend) {
		return s.rawWork(c, plugins.OpCopy, kind, dst, src, nil, width, height)
	}
	if width == 0 || height == 0 {
		return s.newWork(plugins.OpMarker, kind), nil
	}
	to, written, dstErr := s.region(c, dst, width, height)
	from, read, srcErr := s.region(c, src, width, height)
	if dstErr != nil || srcErr != nil {
		return nil, first(dstErr, srcErr)
	}
	if written == read && overlaps(to, from, width, height) {
		return nil, abi.Errorf(abi.ErrMemCopyOverlap, "dst (%#x) and src (%#x) overlap", dst.ptr, src.ptr)
	}
	w := s.newWork(plugins.OpCopy, kind)
	w.Dst, w.Src, w.Width, w.Height = to, from, width, height
	w.touch(written, read)
	return w, nil
}

func (s *Session) memcpyWork(c *context, dst, src abi.USMPtr, size uint64) (*work, error) {
	return s.copyWork(c, abi.CommandMemBufferCopy, rows{"dst", dst, size}, rows{"src", src, size}, size, 1)
}

func (s *Session) usmEnqueueMemcpy(q *queue, blocking bool, dst, src abi.USMPtr, size uint64, waits []*event, out *abi.Event) error {
	w, err := s.memcpyWork(q.context, dst, src, size)
	if err != nil {
		return err
	}
	return s.enqueueBlocking(q, w, blocking, waits, out)
}

func (s *Session) usmEnqueueMemcpy2D(q *queue, blocking bool, dst abi.USMPtr, dstPitch uint64, src abi.USMPtr, srcPitch, width, height uint64, waits []*event, out *abi.Event) error {
	w, err := s.copyWork(q.context, abi.CommandMemBufferCopyRect, rows{"dst", dst, dstPitch}, rows{"src", src, srcPitch}, width, height)
	if err != nil {
		return err
	}
	return s.enqueueBlocking(q, w, blocking, waits, out)
}

func (s *Session) fillWork(c *context, ptr abi.USMPtr, pitch uint64, pattern []byte, width, height uint64) (*work, error) {
	if s.raw(c.backend) {
		return s.rawWork(c, plugins.OpFill, abi.CommandMemBufferFill, rows{"ptr", ptr, pitch}, rows{}, pattern, width, height)
	}
	if width == 0 || height == 0 {
		return s.newWork(plugins.OpMarker, abi.CommandMemBufferFill), nil
	}
	to, written, err := s.region(c, rows{"ptr", ptr, pitch}, width, height)
	switch size := uint64(len(pattern)); {
	case err != nil:
		return nil, err
	case written == nil:
		return nil, abi.Errorf(abi.ErrInvalidValue, "ptr is %#x, which is ordinary guest memory: only a copy can take that", ptr)
	case size == 0 || size > maxPattern:
		return nil, abi.Errorf(abi.ErrInvalidBufferSize, "pattern_size is %d, not 1 to %d", size, maxPattern)
	case width*height%size != 0:
		return nil, abi.Errorf(abi.ErrInvalidBufferSize, "a pattern of %d bytes does not divide the %d to fill", size, width*height)
	}
	w := s.newWork(plugins.OpFill, abi.CommandMemBufferFill)
	w.Dst, w.Width, w.Height, w.Data = to, width, height, pattern
	w.touch(written, nil)
	return w, nil
}

func (s *Session) enqueueFill(q *queue, ptr abi.USMPtr, pitch uint64, pattern []byte, width, height uint64, waits []*event, out *abi.Event) error {
	w, err := s.fillWork(q.context, ptr, pitch, pattern, width, height)
	if err != nil {
		return err
	}
	return s.enqueue(q, w, waits, out)
}

func (s *Session) usmEnqueueFill(q *queue, ptr abi.USMPtr, pattern []byte, size uint64, waits []*event, out *abi.Event) error {
	return s.enqueueFill(q, ptr, size, pattern, size, 1, waits, out)
}

func (s *Session) usmEnqueueFill2D(q *queue, ptr abi.USMPtr, pitch uint64, pattern []byte, width, height uint64, waits []*event, out *abi.Event) error {
	if size := len(pattern); size&(size-1) != 0 && width != 0 && height != 0 && !s.raw(q.backend) {
		return abi.Errorf(abi.ErrInvalidBufferSize, "pattern_size is %d, which is not a power of two", size)
	}
	return s.enqueueFill(q, ptr, pitch, pattern, width, height, waits, out)
}

func (s *Session) usmEnqueueMemset(q *queue, ptr abi.USMPtr, value int32, size uint64, waits []*event, out *abi.Event) error {
	return s.usmEnqueueMemset2D(q, ptr, size, value, size, 1, waits, out)
}

func (s *Session) usmEnqueueMemset2D(q *queue, ptr abi.USMPtr, pitch uint64, value int32, width, height uint64, waits []*event, out *abi.Event) error {
	s.memsetByte[0] = byte(value)
	return s.enqueueFill(q, ptr, pitch, s.memsetByte[:], width, height, waits, out)
}

func (s *Session) enqueueDeviceGlobalVariableWrite(q *queue, p *program, name string, blocking bool, size, offset uint64, src abi.USMPtr, waits []*event, out *abi.Event) error {
	w, err := s.globalWork(q, p, name, offset, rows{"src", src, size}, abi.CommandDeviceGlobalVariableWrite)
	if err != nil {
		return err
	}
	return s.enqueueBlocking(q, w, blocking, waits, out)
}

func (s *Session) enqueueDeviceGlobalVariableRead(q *queue, p *program, name string, blocking bool, size, offset uint64, dst abi.USMPtr, waits []*event, out *abi.Event) error {
	w, err := s.globalWork(q, p, name, offset, rows{"dst", dst, size}, abi.CommandDeviceGlobalVariableRead)
	if err != nil {
		return err
	}
	w.Dst, w.Src = w.Src, w.Dst
	return s.enqueueBlocking(q, w, blocking, waits, out)
}

// globalWork is a copy of one row from other into a program's variable.
func (s *Session) globalWork(q *queue, p *program, name string, offset uint64, other rows, kind abi.CommandType) (*work, error) {
	t, err := p.target(q.device)
	if err := first(q.context.owns("the program", p.context), err); err != nil {
		return nil, err
	}
	if t.build == nil {
		return nil, abi.Errorf(abi.ErrInvalidProgramExecutable, "program %d has not been built for %v", p.handle, q.device)
	}
	global, known := t.build.globals[name]
	if !known {
		if global, err = wire.FindGlobal.Call(q.backend.Client, wire.GlobalName{Program: t.build.id, Name: name}); err != nil {
			return nil, err
		}
		t.build.globals[name] = global
	}
	size := other.pitch
	if offset > global.Size || size > global.Size-offset {
		return nil, abi.Errorf(abi.ErrInvalidValue, "%d bytes from offset %d run past the end of %q, which has %d", size, offset, name, global.Size)
	}
	if size == 0 {
		return s.newWork(plugins.OpMarker, kind), nil
	}
	region, a, err := s.region(q.context, other, size, 1)
	if err != nil {
		return nil, err
	}
	w := s.newWork(plugins.OpCopy, kind)
	w.Dst = plugins.Region{Address: global.Address + abi.USMPtr(offset), Pitch: size, Kind: abi.MemDevice}
	w.Src, w.Width, w.Height, w.code = region, size, 1, &t.build.lifetime
	w.touch(a, nil)
	return w, nil
}
