package plugins

import (
	"encoding/binary"

	"github.com/pihost/pihost/abi"
)

// Verbatim is a backend over a runtime that takes PI's calls much as they are,
// and that alone knows its kernels' parameters. It sets [Description.Verbatim].
//
// Its launches have a [Launch] in [Command.Data], and no grid. Of
// [KernelInfo.Params] only the length counts, which may be too short.
//
// With [Options.Raw] its commands and allocations are unchecked. Sizes may be
// zero, alignments anything, and addresses null or outside every allocation.
// Only a range of guest memory is still known to be one.
type Verbatim interface {
	// CheckArgument is asked when an argument first gets a kind and a size.
	CheckArgument(kernel ObjectID, argument Argument) error
	// Supports2D says which two-dimensional commands a context can run.
	Supports2D(context ObjectID) (Support2D, error)
	// Await says that the guest can do nothing until these commands end. The
	// backend may wait for them inside its runtime, if that puts its thread to work.
	Await(Look)
	// FreeAddress frees, with [Options.Raw], what is not the start of an allocation.
	FreeAddress(context ObjectID, address abi.USMPtr) error
}

// Support2D answers [Verbatim.Supports2D].
type Support2D struct{ Fill, Copy bool }

// Launch is a launch as the guest wrote it.
type Launch struct {
	// Dimensions is 1 to 3. The sizes beyond it mean nothing.
	Dimensions            uint32
	Offset, Global, Local [3]uint64
	// HasOffset and HasLocal are false where the guest passed null.
	HasOffset, HasLocal bool
	// Arguments are those that have been set.
	Arguments []Argument
}

// ArgumentKind is the way in which the guest set an argument.
type ArgumentKind uint32

// The kinds of argument.
const (
	ByValue ArgumentKind = iota + 1
	Pointer
	LocalMemory
)

// Argument is one of a kernel's.
type Argument struct {
	Index uint32
	Kind  ArgumentKind
	// Number is the address of a Pointer, or the size of LocalMemory.
	Number uint64
	// Bytes is what is passed ByValue.
	Bytes []byte
}

// The flags in the first word of an encoded launch, above its dimensions.
const (
	hasOffset = 1 << (32 + iota)
	hasLocal
)

// AppendTo adds the launch to data, in the form that Decode takes.
func (l *Launch) AppendTo(data []byte) []byte {
	put, head := binary.LittleEndian.AppendUint64, uint64(l.Dimensions)
	if l.HasOffset {
		head |= hasOffset
	}
	if l.HasLocal {
		head |= hasLocal
	}
	data = put(data, head)
	for i := range l.Dimensions {
		data = put(put(put(data, l.Offset[i]), l.Global[i]), l.Local[i])
	}
	for _, a := range l.Arguments {
		if a.Kind == ByValue {
			a.Number = uint64(len(a.Bytes))
		}
		data = append(put(put(data, uint64(a.Kind)<<32|uint64(a.Index)), a.Number), a.Bytes...)
	}
	return data
}

// Decode reads a command's Data, which the arguments then point into. It reuses l's storage.
func (l *Launch) Decode(data []byte) {
	next := func() uint64 {
		word := binary.LittleEndian.Uint64(data)
		data = data[8:]
		return word
	}
	head := next()
	*l = Launch{Dimensions: uint32(head), HasOffset: head&hasOffset != 0, HasLocal: head&hasLocal != 0, Arguments: l.Arguments[:0]}
	for i := range l.Dimensions {
		l.Offset[i], l.Global[i], l.Local[i] = next(), next(), next()
	}
	for len(data) > 0 {
		word := next()
		a := Argument{Index: uint32(word), Kind: ArgumentKind(word >> 32), Number: next()}
		if a.Kind == ByValue {
			a.Bytes, data, a.Number = data[:a.Number], data[a.Number:], 0
		}
		l.Arguments = append(l.Arguments, a)
	}
}
