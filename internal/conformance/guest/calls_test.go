//go:build wasip1

package guest

// One right use of every call in the ABI, and from it every bad use that its
// description implies: each handle, pointer and list is spoilt in turn.

import (
	"encoding/binary"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

// outsideGuest is an address that a guest has only if it takes all 4 GiB.
const outsideGuest = 1<<32 - 1<<12

// use is a function of package raw with arguments that work. An argument is a
// number, a handle, a string, a slice, or nil or output for a pointer.
type use struct {
	function any
	args     []any
}

func with(function any, args ...any) use { return use{function, args} }

// output stands for a buffer that the call writes.
type output struct{}

var out output

// marker fills outputs, to show what a call wrote.
const marker = 0xEE

// invocation is a use with its arguments as the wasm call has them.
type invocation struct {
	call     *spec.Call
	function reflect.Value
	numbers  []uint64
	buffers  map[int][]byte
}

// memory keeps alive what tests pass to the host by number.
var memory [][]byte

func addressOf(data []byte) uint64 {
	memory = append(memory, data)
	return uint64(pi.Guest(data).Ptr())
}

func prepare(call *spec.Call, u use) invocation {
	if len(u.args) != len(call.Params) {
		t.Fatalf("the use has %d arguments, want %d", len(u.args), len(call.Params))
	}
	v := invocation{call, reflect.ValueOf(u.function), make([]uint64, len(u.args)), map[int][]byte{}}
	for i, arg := range u.args {
		switch value := reflect.ValueOf(arg); {
		case arg == nil:
		case value.CanInt():
			v.numbers[i] = uint64(value.Int())
		case value.CanUint():
			v.numbers[i] = value.Uint()
		case value.Kind() == reflect.String:
			v.numbers[i] = addressOf(append([]byte(value.String()), 0))
		case value.Kind() == reflect.Slice:
			v.numbers[i] = addressOf(must(binary.Append(make([]byte, 0, 64), binary.LittleEndian, arg)))
		default:
			v.buffers[i] = repeat[byte](64, marker)
			v.numbers[i] = addressOf(v.buffers[i])
		}
	}
	return v
}

func (v invocation) run(numbers []uint64) error {
	args := make([]reflect.Value, len(numbers))
	for i, number := range numbers {
		if kind := v.function.Type().In(i); kind.Kind() == reflect.Pointer {
			args[i] = reflect.NewAt(kind.Elem(), unsafe.Add(nil, number))
		} else {
			args[i] = reflect.ValueOf(number).Convert(kind)
		}
	}
	return pi.Check(abi.Result(v.function.Call(args)[0].Int()))
}

// spoil replaces one argument, and wants a refusal that names the call and the
// parameter and that writes nothing.
func (v invocation) spoil(how string, index int, number uint64, want abi.Result, culprit string) {
	sub(v.call.Params[index].Name+"-"+how, func() {
		numbers := slices.Clone(v.numbers)
		numbers[index] = number
		refused(v.run(numbers), want, v.call.Name, culprit)
		for i, buffer := range v.buffers {
			expected := repeat[byte](len(buffer), marker)
			if param := v.call.Params[i]; param.Cleared && i != index {
				clear(expected[:param.Type.Size])
			}
			equal(buffer, expected)
			copy(buffer, repeat[byte](len(buffer), marker))
		}
	})
}

var badHandleCodes = map[string]abi.Result{
	"platform": abi.ErrInvalidPlatform, "device": abi.ErrInvalidDevice, "context": abi.ErrInvalidContext,
	"queue": abi.ErrInvalidQueue, "program": abi.ErrInvalidProgram, "kernel": abi.ErrInvalidKernel,
	"event": abi.ErrInvalidEvent, "command buffer": abi.ErrInvalidCommandBufferKHR,
}

func released[T interface{ Close() error }](object T, err error) T {
	check(err)
	check(object.Close())
	return object
}

// staleHandles has a released handle of each type that can be released.
func staleHandles() map[string]uint32 {
	return map[string]uint32{
		"context":        uint32(released(pi.NewContext(device))),
		"queue":          uint32(released(context.NewQueue(device, 0)).Handle),
		"program":        uint32(released(context.NewProgram(tinyPTX))),
		"kernel":         uint32(released(program.Kernel("iota"))),
		"event":          uint32(released(context.NewEvent())),
		"command buffer": uint32(released(context.NewCommandBuffer(device)).Handle),
	}
}

func (v invocation) spoilHandle(index int, stale map[string]uint32) {
	param := v.call.Params[index]
	bad := map[string]uint32{"null": 0, "made-up": 0xDEADBEEF, "wrong-type": uint32(context)}
	if param.Type.Noun == "context" {
		bad["wrong-type"] = uint32(program)
	}
	if handle, ok := stale[param.Type.Noun]; ok {
		bad["stale"] = handle
	}
	want := badHandleCodes[param.Type.Noun]
	if param.Name == "wait_list" {
		want = abi.ErrInvalidEventWaitList
	}
	for how, handle := range bad {
		number := uint64(handle)
		if param.Mode == spec.In {
			number = addressOf(binary.LittleEndian.AppendUint32(nil, handle))
		}
		v.spoil(how, index, number, want, param.Name)
	}
}

func (v invocation) spoilPointer(index int) {
	param := v.call.Params[index]
	want, isList := map[string]abi.Result{"wait_list": abi.ErrInvalidEventWaitList, "sync_points": abi.ErrInvalidSyncPointWaitListKHR}[param.Name]
	if isList {
		v.spoil("zero", v.call.Param(param.Count), 0, want, param.Name)
	} else {
		want = abi.ErrInvalidValue
	}
	v.spoil("outside", index, outsideGuest, want, param.Name)
	if !param.Optional {
		v.spoil("null", index, 0, want, param.Name)
	}
	if param.Count != "" && param.Count != "work_dim" && !v.countIsShared(param.Count) {
		v.spoil("too-long", v.call.Param(param.Count), 1<<32-1, want, param.Name)
	}
}

func (v invocation) countIsShared(count string) bool {
	return len(slices.DeleteFunc(slices.Clone(v.call.Params), func(p spec.Param) bool { return p.Count != count })) > 1
}

// dispose releases what a call made.
func (v invocation) dispose() {
	for i, buffer := range v.buffers {
		param, handle := v.call.Params[i], binary.LittleEndian.Uint32(buffer)
		holds(!slices.Equal(buffer, repeat[byte](len(buffer), marker)), "%s was not written", param.Name)
		switch param.Type.Noun {
		case "context":
			check(pi.Context(handle).Close())
		case "queue":
			check(pi.Queue{Handle: abi.Queue(handle)}.Close())
		case "program":
			check(pi.Program(handle).Close())
		case "kernel":
			check(pi.Kernel(handle).Close())
		case "event":
			check(pi.Event(handle).Close())
		case "command buffer":
			check(pi.Check(raw.CommandBufferRelease(abi.CommandBuffer(handle))))
		}
		if param.Name == "result" && v.call.Name != "pihostUSMFromView" {
			check(pi.Check(raw.USMFree(abi.Context(context), abi.USMPtr(binary.LittleEndian.Uint64(buffer)))))
		}
	}
}

func tryCall(call *spec.Call, u use, stale map[string]uint32) {
	v := prepare(call, u)
	for i, param := range call.Params {
		if param.Type.Class == spec.Object && param.Mode != spec.Out && v.numbers[i] != 0 {
			v.spoilHandle(i, stale)
		}
		if (param.Mode != spec.ByValue || param.Type.Class == spec.Text) && (v.numbers[i] != 0 || param.Count == "") {
			v.spoilPointer(i)
		}
	}
	check(v.run(v.numbers))
	v.dispose()
}

func TestEveryCall(test *testing.T) {
	begin(test)
	all, stale := uses(), staleHandles()
	for i := range spec.Calls {
		call := &spec.Calls[i]
		if slices.Contains(testedApart, call.Name) {
			continue
		}
		sub(call.Name, func() {
			if all[call.Name] == nil {
				t.Fatal("the call has no test")
			}
			tryCall(call, all[call.Name](), stale)
			check(staging.Finish())
		})
	}
}

// testedApart are the calls that need two devices, or that never simply succeed.
var testedApart = []string{"piextEnablePeerAccess", "piextDisablePeerAccess", "piextPeerAccessGetInfo", "piPluginGetLastError", "pihostResumeWait"}

func TestAloneTwoGPUsEveryPeerCall(test *testing.T) {
	begin(test)
	_, devices, _ := twoGPUs()
	tryCall(&spec.Calls[spec.EnablePeerAccess], with(raw.EnablePeerAccess, devices[1], devices[0]), nil)
	tryCall(&spec.Calls[spec.DisablePeerAccess], with(raw.DisablePeerAccess, devices[1], devices[0]), nil)
	tryCall(&spec.Calls[spec.PeerAccessGetInfo], with(raw.PeerAccessGetInfo, devices[1], devices[0], abi.PeerInfoAccessSupported, 64, out, out), nil)
}

func TestLastError(test *testing.T) {
	begin(test)
	is(raw.QueueFlush(0), abi.ErrInvalidQueue)
	is(raw.QueueFlush(staging.Handle), abi.Success)
	buffer := repeat[byte](8, marker)
	for range 2 {
		is(raw.PluginGetLastError(&buffer[0], 6), abi.ErrInvalidQueue)
		is(string(buffer), "piQue\x00\xEE\xEE")
	}
	is(raw.PluginGetLastError((*byte)(unsafe.Add(nil, outsideGuest)), 8), abi.ErrInvalidValue)
}

func TestResumeWithNoTicket(test *testing.T) {
	begin(test)
	for _, ticket := range []int32{-1, 0, 1, 1 << 30} {
		refused(pi.Check(raw.ResumeWait(ticket)), abi.ErrInvalidValue, "pihostResumeWait", "ticket")
	}
}
