//go:build wasip1

package pi

import (
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Describer is an object with info keys of type Key.
type Describer[Key any] interface {
	// Query is the object's raw info call.
	Query(key Key, size uint64, value *byte, sizeRet *uint64) abi.Result
}

// Info returns the answer to an info key, which must have the size of T.
func Info[T, Key any](object Describer[Key], key Key) (T, error) {
	var value T
	if err := plainData[T](); err != nil {
		return value, err
	}
	// Outputs must be on the heap, and most fit where no allocation is needed.
	place := (*T)(unsafe.Pointer(&waiting.value))
	if unsafe.Sizeof(value) > unsafe.Sizeof(waiting.value) {
		place = new(T)
	}
	if err := Check(object.Query(key, sizeOf[T](), bytesOf(place), &waiting.size)); err != nil {
		return value, err
	}
	if size := waiting.size; size != sizeOf[T]() {
		return value, abi.Errorf(abi.ErrInvalidValue, "pi: the answer to %v has %d bytes, but %T has %d", key, size, value, sizeOf[T]())
	}
	return *place, nil
}

// InfoList returns the answer to an info key that is a list of T.
func InfoList[T, Key any](object Describer[Key], key Key) ([]T, error) {
	var size uint64
	if err := plainData[T](); err != nil {
		return nil, err
	}
	if err := Check(object.Query(key, 0, nil, &size)); err != nil || size == 0 {
		return nil, err
	}
	if sizeOf[T]() == 0 || size%sizeOf[T]() != 0 {
		return nil, abi.Errorf(abi.ErrInvalidValue, "pi: the answer to %v has %d bytes, which is no list of %T", key, size, *new(T))
	}
	items := make([]T, size/sizeOf[T]())
	return items, Check(object.Query(key, size, first[byte](items), nil))
}

// InfoString returns the answer to an info key that is text.
func InfoString[Key any](object Describer[Key], key Key) (string, error) {
	text, err := InfoList[byte](object, key)
	return goString(text), err
}

// Query implements [Describer].
func (p Platform) Query(key abi.PlatformInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.PlatformGetInfo(abi.Platform(p), key, size, value, sizeRet)
}

// Query implements [Describer].
func (d Device) Query(key abi.DeviceInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.DeviceGetInfo(abi.Device(d), key, size, value, sizeRet)
}

// Query implements [Describer].
func (l PeerLink) Query(key abi.PeerInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.PeerAccessGetInfo(abi.Device(l.Device), abi.Device(l.Peer), key, size, value, sizeRet)
}

// Query implements [Describer].
func (c Context) Query(key abi.ContextInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.ContextGetInfo(abi.Context(c), key, size, value, sizeRet)
}

// Query implements [Describer].
func (q Queue) Query(key abi.QueueInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.QueueGetInfo(q.Handle, key, size, value, sizeRet)
}

// Query implements [Describer].
func (p Program) Query(key abi.ProgramInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.ProgramGetInfo(abi.Program(p), key, size, value, sizeRet)
}

// Query implements [Describer].
func (k Kernel) Query(key abi.KernelInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.KernelGetInfo(abi.Kernel(k), key, size, value, sizeRet)
}

// Query implements [Describer].
func (e Event) Query(key abi.EventInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.EventGetInfo(abi.Event(e), key, size, value, sizeRet)
}

type queryFunc[Key any] func(key Key, size uint64, value *byte, sizeRet *uint64) abi.Result

func (f queryFunc[Key]) Query(key Key, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return f(key, size, value, sizeRet)
}

// On describes the program's last build for a device.
func (p Program) On(d Device) Describer[abi.BuildInfo] {
	return queryFunc[abi.BuildInfo](func(key abi.BuildInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
		return raw.ProgramGetBuildInfo(abi.Program(p), abi.Device(d), key, size, value, sizeRet)
	})
}

// On describes the kernel's limits on a device.
func (k Kernel) On(d Device) Describer[abi.GroupInfo] {
	return queryFunc[abi.GroupInfo](func(key abi.GroupInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
		return raw.KernelGetGroupInfo(abi.Kernel(k), abi.Device(d), key, size, value, sizeRet)
	})
}

// Allocation describes the allocation that holds ptr.
func (c Context) Allocation(ptr abi.USMPtr) Describer[abi.AllocInfo] {
	return queryFunc[abi.AllocInfo](func(key abi.AllocInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
		return raw.USMGetMemAllocInfo(abi.Context(c), ptr, key, size, value, sizeRet)
	})
}
