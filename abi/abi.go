// Package abi holds the types and numbers of the interface between a guest and
// pihost, which mirrors DPC++'s Plugin Interface (PI). It depends on nothing
// outside the standard library, so guests can import it.
//
// Most of it is generated from package [github.com/pihost/pihost/abi/spec].
package abi

//go:generate go run ./internal/gen ..

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"structs"
)

// Module is the name of the wasm module from which a guest imports the calls.
const Module = "pihost_pi_v1"

// GuestPtr is an address in the guest's linear memory.
type GuestPtr uint32

// USMPtr is a device's own address for unified shared memory. A value below
// [FirstUSMPtr] names guest memory instead, as one end of a copy.
type USMPtr uint64

// FirstUSMPtr is the lowest address of unified shared memory.
const FirstUSMPtr USMPtr = 1 << 32

// Bool is PI's 32-bit boolean.
type Bool uint32

// The values of a Bool. The host takes any value but False for true.
const (
	False Bool = iota
	True
)

// SyncPoint names a command inside a command buffer.
type SyncPoint uint32

// Callback is a call that the SDK owes the guest: see pihostTakeCallback.
type Callback struct {
	_ structs.HostLayout

	Event    Event
	Status   EventStatus
	Notify   GuestPtr
	UserData GuestPtr
}

// CommandBufferDesc is the optional descriptor of piextCommandBufferCreate.
type CommandBufferDesc struct {
	_ structs.HostLayout

	Type       uint32 // must be 0
	Next       GuestPtr
	Properties GuestPtr
}

// DeviceBinaryTargetOffset is where a pi_device_binary_struct holds the
// pointer to its target string, the only field that the host reads.
const DeviceBinaryTargetOffset = 4

// Error makes a Result usable with [errors.Is].
func (r Result) Error() string { return r.String() }

// Error is a result code with the message that explains it.
type Error struct {
	Code    Result
	Message string
}

// Errorf returns an [*Error].
func Errorf(code Result, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// CodeOf returns the result code in err's chain: [Success] for nil, and
// [ErrUnknown] if there is none.
func CodeOf(err error) Result {
	if err == nil {
		return Success
	}
	if code, ok := errors.AsType[Result](err); ok {
		return code
	}
	return ErrUnknown
}

// member is an enumeration's value with its C name.
type member struct {
	number int64
	name   string
}

func enumString(number int64, members []member) string {
	for _, m := range members {
		if m.number == number {
			return m.name
		}
	}
	return strconv.FormatInt(number, 10)
}

func flagsString(bits int64, members []member) string {
	var names []string
	rest := bits
	for _, m := range members {
		if m.number == bits {
			return m.name
		}
		if m.number != 0 && rest&m.number == m.number {
			names = append(names, m.name)
			rest &^= m.number
		}
	}
	if bits == 0 {
		return "0"
	}
	if rest != 0 {
		names = append(names, "0x"+strconv.FormatUint(uint64(rest), 16))
	}
	return strings.Join(names, "|")
}
