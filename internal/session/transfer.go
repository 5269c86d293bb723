package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// maxPattern bounds a fill pattern, which travels with its command.
const maxPattern = 1 << 20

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
