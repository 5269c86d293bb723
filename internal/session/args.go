package session

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/limits"
)

// The functions here turn a call's wasm values into checked Go values, for
// the generated dispatch. Each leaves its complaint in badArgument.

// Limits on what a guest can make the host read.
const (
	maxText       = 64 << 10
	maxProperties = 64
	maxList       = 1 << 20 // of images, or of a command buffer's commands
)

type need bool

const (
	required need = true
	optional need = false
)

// i32 loads only the half of a wasm value that wazero has stored. A conversion
// would load both, which stalls until every earlier store has landed.
func i32(value *uint64) uint32 { return *(*uint32)(unsafe.Pointer(value)) }

func (s *Session) complain(err error) {
	if s.badArgument == nil {
		s.badArgument = err
	}
}

// guestList returns count elements of guest memory, which must hold no Go pointers.
func guestList[T any](s *Session, name string, address uint32, count uint64) ([]T, error) {
	size := uint64(unsafe.Sizeof(*new(T)))
	switch end := uint64(len(s.memory)); {
	case count == 0:
		return []T{}, nil
	case address == 0:
		return nil, abi.Errorf(abi.ErrInvalidValue, "%s is null", name)
	case count > end || uint64(address)+count*size > end:
		length := fmt.Sprintf("%d bytes", count*size)
		if size > 1 && count > 1 {
			length = fmt.Sprintf("%d elements", count)
		}
		return nil, abi.Errorf(abi.ErrInvalidValue, "%s (%s at %#x) is outside guest memory, which ends at %#x", name, length, address, end)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&s.memory[address])), count), nil
}

// listArg is nil for a null pointer, and empty for another with a count of zero.
func listArg[T any](s *Session, name string, address uint32, count uint64, n need) []T {
	if address == 0 && (n == optional || count == 0) {
		return nil
	}
	list, err := guestList[T](s, name, address, count)
	if err != nil {
		s.complain(err)
	}
	return list
}

func pointerArg[T any](s *Session, name string, address uint32, n need) *T {
	if list := listArg[T](s, name, address, 1, n); list != nil {
		return &list[0]
	}
	return nil
}

func clearedArg[T any](s *Session, name string, address uint32) *T {
	p := pointerArg[T](s, name, address, required)
	if p != nil {
		*p = *new(T)
	}
	return p
}

// set writes an output that the guest may not have asked for.
func set[T any](out *T, value T) {
	if out != nil {
		*out = value
	}
}

func objectArg[T handled](s *Session, name string, handle uint32) T {
	object, err := resolve[T](s, name, handle)
	if err != nil {
		s.complain(err)
	}
	return object
}

func objectsArg[T handled](s *Session, name string, address uint32, count uint64) []T {
	objects, err := appendObjects[T](s, nil, name, address, count)
	if err != nil {
		s.complain(err)
	}
	return objects
}

func appendObjects[T handled](s *Session, objects []T, name string, address uint32, count uint64) ([]T, error) {
	if limit := s.config.Limits.WaitList; count > uint64(limit) {
		return nil, abi.Errorf(abi.ErrInvalidValue, "%s", limits.Past(fmt.Sprintf("%s, with %d entries,", name, count), limit, limits.WaitListFlag))
	}
	handles, err := guestList[uint32](s, name, address, count)
	for i, handle := range handles {
		object, bad := resolve[T](s, "it", handle)
		if bad != nil {
			return nil, fmt.Errorf("entry %d of %s: %w", i, name, bad)
		}
		objects = append(objects, object)
	}
	return objects, err
}

// waitListArg's result is valid until the next call.
func (s *Session) waitListArg(address uint32, count uint64) []*event {
	if count == 0 && address == 0 {
		return nil
	}
	events, err := appendObjects(s, s.waitList[:0], "wait_list", address, count)
	if count == 0 {
		err = fmt.Errorf("wait_list is given, but num_events is 0")
	}
	if err != nil {
		s.complain(abi.Errorf(abi.ErrInvalidEventWaitList, "%v", err))
		return nil
	}
	s.waitList = events
	return events
}

func (s *Session) syncListArg(address uint32, count uint64) []abi.SyncPoint {
	points, err := guestList[abi.SyncPoint](s, "sync_points", address, count)
	if count == 0 && address != 0 || count > maxList {
		err = fmt.Errorf("sync_points is given, and num_points is %d rather than 1 to %d", count, maxList)
	}
	if err != nil {
		s.complain(abi.Errorf(abi.ErrInvalidSyncPointWaitListKHR, "%v", err))
	}
	return points
}

func (s *Session) dimensionsArg(n uint32) {
	if n < 1 || n > 3 {
		s.complain(abi.Errorf(abi.ErrInvalidWorkDimension, "work_dim is %d, not 1, 2 or 3", n))
	}
}

func (s *Session) textArg(name string, address uint32, n need) string {
	if address == 0 && n == optional {
		return ""
	}
	text, err := s.guestText(name, abi.GuestPtr(address))
	if err != nil {
		s.complain(err)
	}
	return text
}

func (s *Session) guestText(name string, address abi.GuestPtr) (string, error) {
	if _, err := guestList[byte](s, name, uint32(address), 1); err != nil {
		return "", err
	}
	rest := s.memory[address:]
	text, _, ended := bytes.Cut(rest[:min(len(rest), maxText+1)], []byte{0})
	if !ended {
		return "", abi.Errorf(abi.ErrInvalidValue, "%s does not end within guest memory and the limit of %d bytes", name, maxText)
	}
	return string(text), nil
}

// property is one entry of a property list.
type property[T any] struct{ key, value T }

func propertiesArg[T int32 | uint64](s *Session, name string, address uint32) (properties []property[T]) {
	if address == 0 {
		return nil
	}
	for n := uint64(1); n <= 2*maxProperties+1; n += 2 {
		list := listArg[T](s, name, address, n, required)
		if list == nil {
			return nil
		}
		if n > 1 {
			properties = append(properties, property[T]{list[n-3], list[n-2]})
		}
		if list[n-1] == 0 {
			return properties
		}
	}
	s.complain(abi.Errorf(abi.ErrInvalidValue, "%s does not end within %d entries", name, maxProperties))
	return nil
}

// first returns the first of several checks' errors.
func first(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
