//go:build wasip1

package pi

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Check turns the result of a call in package raw into an error. If the result
// is a ticket, it runs the callbacks that are due and resumes the call, whose
// outputs must therefore be on the heap: a callback can move the stack.
func Check(result abi.Result) error {
	if result == abi.Success {
		return nil
	}
	return settle(result)
}

// waiting holds the outputs of a call that may return a ticket. Unlike a stack
// it never moves, and it needs no lock: goroutines on wasm switch only at calls.
var waiting struct {
	event       abi.Event
	value, size uint64
}

func settle(result abi.Result) error {
	for result > 0 {
		ours := waiting // the callbacks make calls of their own
		runCallbacks()
		waiting = ours
		result = raw.ResumeWait(int32(result))
	}
	if result == abi.Success {
		return nil
	}
	var message [4096]byte
	_ = raw.PluginGetLastError(&message[0], uint64(len(message)))
	return &abi.Error{Code: result, Message: goString(message[:])}
}

// first points at a list as the host wants it: null if it is empty.
func first[To, From any](list []From) *To {
	data := unsafe.Pointer(unsafe.SliceData(list))
	if len(list) == 0 { // written so as to need no jump, which is slow in Go's wasm
		data = nil
	}
	return (*To)(data)
}

func bytesOf[T any](value *T) *byte { return (*byte)(unsafe.Pointer(value)) }

func sizeOf[T any]() uint64 { return uint64(unsafe.Sizeof(*(*T)(nil))) }

// addressOf is meaningful only for memory that is on the heap and kept alive.
func addressOf(p unsafe.Pointer) abi.GuestPtr { return abi.GuestPtr(uintptr(p)) }

// pointerList is a list of guest pointers, with the memory that they point at.
// Keep it alive for as long as the host may follow them.
type pointerList struct {
	addresses []abi.GuestPtr
	targets   [][]byte
}

func (l *pointerList) add(data []byte) abi.GuestPtr {
	address := addressOf(unsafe.Pointer(unsafe.SliceData(data)))
	l.targets = append(l.targets, data) // which also keeps data off the stack
	l.addresses = append(l.addresses, address)
	return address
}

func (l *pointerList) first() *abi.GuestPtr { return first[abi.GuestPtr](l.addresses) }

func cString(what, text string) ([]byte, error) {
	if strings.Contains(text, "\x00") {
		return nil, abi.Errorf(abi.ErrInvalidValue, "pi: the %s %q holds a NUL", what, text)
	}
	return append([]byte(text), 0), nil
}

func goString(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return string(text)
}

// list asks how many items there are, then for the items.
func list[T, Raw any](get func(room uint32, items *Raw, count *uint32) abi.Result) ([]T, error) {
	var count uint32
	if err := Check(get(0, nil, &count)); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	return items, Check(get(count, first[Raw](items), nil))
}
