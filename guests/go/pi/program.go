//go:build wasip1

package pi

import (
	"runtime"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Program is device code in a context.
type Program abi.Program

// Build is [Context.NewProgram] followed by [Program.Build] with no options.
func (c Context) Build(images ...Image) (Program, error) {
	program, err := c.NewProgram(images...)
	if err != nil {
		return 0, err
	}
	if err := program.Build(""); err != nil {
		_ = program.Close() // the build's error is the one to explain
		return 0, err
	}
	return program, nil
}

// NewProgram makes a program that holds, for each device of the context, the
// first image that the device runs.
func (c Context) NewProgram(images ...Image) (Program, error) {
	devices, err := c.Devices()
	if err != nil {
		return 0, err
	}
	binaries := new(pointerList)
	defer runtime.KeepAlive(binaries)
	lengths := make([]uint64, len(devices))
	for i, device := range devices {
		image, err := device.SelectImage(images...)
		if err != nil {
			return 0, err
		}
		binaries.add(image.Code)
		lengths[i] = uint64(len(image.Code))
	}
	var program abi.Program
	err = Check(raw.ProgramCreateWithBinary(abi.Context(c), uint32(len(devices)), first[abi.Device](devices),
		first[uint64](lengths), binaries.first(), 0, 0, nil, &program))
	return Program(program), err
}

// NewProgramFromIL makes a program from an intermediate language that every device of the context takes.
func (c Context) NewProgramFromIL(il []byte) (Program, error) {
	var program abi.Program
	err := Check(raw.ProgramCreate(abi.Context(c), first[byte](il), uint64(len(il)), &program))
	return Program(program), err
}

// Build compiles and links the program for all its devices.
func (p Program) Build(options string) error {
	text, err := cString("options", options)
	if err != nil {
		return err
	}
	return Check(raw.ProgramBuild(abi.Program(p), 0, nil, &text[0], 0, 0))
}

// Compile readies the program for [Context.Link].
func (p Program) Compile(options string) error {
	text, err := cString("options", options)
	if err != nil {
		return err
	}
	return Check(raw.ProgramCompile(abi.Program(p), 0, nil, &text[0], 0, nil, 0, 0, 0))
}

// Link links compiled programs into a new, built one.
func (c Context) Link(options string, inputs ...Program) (Program, error) {
	text, err := cString("options", options)
	if err != nil {
		return 0, err
	}
	var program abi.Program
	err = Check(raw.ProgramLink(abi.Context(c), 0, nil, &text[0], uint32(len(inputs)), first[abi.Program](inputs), 0, 0, &program))
	return Program(program), err
}

// Retain adds a reference, which needs a Close of its own.
func (p Program) Retain() error { return Check(raw.ProgramRetain(abi.Program(p))) }

// Close drops a reference.
func (p Program) Close() error { return Check(raw.ProgramRelease(abi.Program(p))) }

// WriteGlobal enqueues a copy into a program's variable, from its element at index on.
func WriteGlobal[T any](q Queue, p Program, name string, index int, src Slice[T], after ...Event) (Event, error) {
	return copyGlobal(raw.EnqueueDeviceGlobalVariableWrite, q, p, name, byteCount[T](index), src.span, after)
}

// ReadGlobal enqueues a copy out of a program's variable, from its element at index on.
func ReadGlobal[T any](q Queue, dst Slice[T], p Program, name string, index int, after ...Event) (Event, error) {
	return copyGlobal(raw.EnqueueDeviceGlobalVariableRead, q, p, name, byteCount[T](index), dst.span, after)
}

type globalCall func(abi.Queue, abi.Program, *byte, abi.Bool, uint64, uint64, abi.USMPtr, uint32, *abi.Event, *abi.Event) abi.Result

func copyGlobal(call globalCall, q Queue, p Program, name string, offset uint64, other span, after []Event) (Event, error) {
	text, err := cString("variable name", name)
	if err != nil {
		return 0, err
	}
	return q.settleCopy(other, span{},
		call(q.Handle, abi.Program(p), &text[0], abi.False, other.size, offset, other.ptr, uint32(len(after)), first[abi.Event](after), q.wanted(&waiting.event)))
}
