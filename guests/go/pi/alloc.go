//go:build wasip1

package pi

import (
	"math/bits"
	"runtime"
	"sync"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// AllocOption changes an allocation.
type AllocOption struct {
	alignment uint32
	flags     abi.AllocFlags
}

// Aligned asks for an address that is a multiple of a power of two.
func Aligned(bytes int) AllocOption { return AllocOption{alignment: narrow(bytes)} }

// WithFlags passes allocation flags.
func WithFlags(flags abi.AllocFlags) AllocOption { return AllocOption{flags: flags} }

// Alloc allocates n elements of abi.MemHost, abi.MemDevice or abi.MemShared
// memory, whose first values are not defined. Host memory ignores the device.
func Alloc[T any](c Context, d Device, kind abi.MemType, n int, options ...AllocOption) (Slice[T], error) {
	if err := plainData[T](); err != nil {
		return Slice[T]{}, err
	}
	if kind == abi.MemDevice && len(options) == 0 { // the commonest case saves a frame, which is dear in wasm
		var ptr abi.USMPtr
		size := byteCount[T](n)
		if err := Check(raw.USMDeviceAlloc(&ptr, abi.Context(c), abi.Device(d), nil, size, 0)); err != nil {
			return Slice[T]{}, err
		}
		return Slice[T]{span{context: c, ptr: ptr, size: size}}, nil
	}
	s, err := c.allocate(d, kind, byteCount[T](n), options)
	return Slice[T]{s}, err
}

func (c Context) allocate(d Device, kind abi.MemType, size uint64, options []AllocOption) (span, error) {
	var alignment uint32
	var properties *uint64
	list := [3]uint64{uint64(abi.AllocPropertyFlags)}
	for _, option := range options {
		alignment = max(alignment, option.alignment)
		if option.flags != 0 {
			list[1] |= uint64(option.flags)
			properties = &list[0]
		}
	}
	s := span{context: c, size: size}
	var err error
	switch kind {
	case abi.MemDevice:
		err = Check(raw.USMDeviceAlloc(&s.ptr, abi.Context(c), abi.Device(d), properties, size, alignment))
	case abi.MemHost, abi.MemShared:
		block, room := storage.lend(size, alignment)
		if kind == abi.MemHost {
			err = Check(raw.USMHostAlloc(&s.ptr, abi.Context(c), properties, size, alignment, block, room))
		} else {
			err = Check(raw.USMSharedAlloc(&s.ptr, abi.Context(c), abi.Device(d), properties, size, alignment, block, room))
		}
		if err != nil {
			storage.refused(block)
		} else {
			s.view = c.view(s.ptr)
		}
	default:
		err = abi.Errorf(abi.ErrInvalidValue, "pi: cannot allocate memory of kind %v", kind)
	}
	if err != nil {
		return span{}, err
	}
	return s, nil
}

// AllocGrid allocates device memory for height rows of width elements, at the pitch that suits the device.
func AllocGrid[T any](c Context, d Device, width, height int) (Grid[T], error) {
	if err := plainData[T](); err != nil {
		return Grid[T]{}, err
	}
	size := sizeOf[T]()
	if bits.OnesCount64(size) != 1 {
		return Grid[T]{}, abi.Errorf(abi.ErrInvalidValue, "pi: a pitch cannot be counted in elements of %d bytes", size)
	}
	var ptr abi.USMPtr
	var pitch uint64
	err := Check(raw.USMPitchedAlloc(&ptr, &pitch, abi.Context(c), abi.Device(d), nil, byteCount[T](width), uint64(height), narrow(int(size))))
	if err != nil {
		return Grid[T]{}, err
	}
	return Slice[T]{span{context: c, ptr: ptr, size: pitch * uint64(height)}}.Grid(width, height, int(pitch/size)), nil
}

// imported holds the Go memory that the host has been promised.
var imported sync.Map

// Import readies Go memory for repeated copies, and keeps it alive until release.
func Import[T any](c Context, values []T) (release func() error, err error) {
	s := Guest(values).span
	defer runtime.KeepAlive(values)
	if err := Check(raw.USMImport(s.ptr, s.size, abi.Context(c))); err != nil {
		return nil, err
	}
	imported.Store(&s, nil)
	return func() error {
		defer imported.Delete(&s)
		return Check(raw.USMRelease(s.ptr, abi.Context(c)))
	}, nil
}
