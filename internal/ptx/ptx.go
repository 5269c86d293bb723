// Package ptx compiles PTX and runs it on the CPU, as the GPU behind the mock backend.
//
// [Compile] parses and links sources into a [Program]. [Program.Load] places its variables in the
// caller's device memory and gives a [Module], whose kernels [Kernel.Run] executes.
package ptx

import (
	"cmp"
	"fmt"
	"strings"
)

// Source is one PTX text. Anything after a NUL byte is ignored, as the driver ignores it.
type Source struct {
	Name string // used in messages; may be empty
	Text []byte
}

// Options describes the device that a program is compiled for.
type Options struct {
	// Capability is the compute capability as major*10+minor, such as 90. A source with a newer
	// .target is refused. Zero means 90.
	Capability int
}

// CompileErrorKind says why a program was refused.
type CompileErrorKind int

// The driver reports these as INVALID_PTX, except BadVersion, which is UNSUPPORTED_PTX_VERSION.
const (
	Malformed   CompileErrorKind = iota // not valid PTX
	Unsupported                         // an instruction or directive that this package does not run
	BadTarget                           // .target is newer than the device
	BadVersion                          // .version is newer than this package knows
	Unresolved                          // a symbol is defined nowhere, or twice
	TooLarge                            // past a stated limit
)

// CompileError is the error that [Compile] returns.
type CompileError struct {
	Kind    CompileErrorKind
	Source  string // the Name of the source at fault
	Line    int    // from 1; 0 if no one line is at fault
	Message string
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s: %s", Position{Source: e.Source, Line: e.Line}, e.Message)
}

// Position is a place in PTX, and in the program that it was compiled from where .loc says so.
type Position struct {
	Source string // the Name of the PTX source
	Line   int    // from 1; 0 if unknown
	// Origin is the instruction's own line. Caller is the line that it was inlined at or called
	// from, outermost, if that is another one.
	Origin, Caller SourceLine
}

// SourceLine is a line of the program that PTX was compiled from. It is zero if unknown.
type SourceLine struct {
	File string
	Line int
}

func (l SourceLine) String() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

func (p Position) String() string {
	text := cmp.Or(p.Source, "PTX")
	if p.Line > 0 {
		text += fmt.Sprintf(" line %d", p.Line)
	}
	var lines []string
	if p.Origin.File != "" {
		lines = append(lines, p.Origin.String())
	}
	if p.Caller.File != "" {
		lines = append(lines, "from "+p.Caller.String())
	}
	if lines != nil {
		text += " (" + strings.Join(lines, ", ") + ")"
	}
	return text
}

// Global is a .global or .const variable of a loaded module.
type Global struct {
	Name     string
	Size     uint64
	Align    uint64
	Constant bool   // declared .const
	Managed  bool   // declared .attribute(.managed)
	Address  uint64 // its device address; zero in the call to an [Allocator]
}

// Allocator gives a variable zeroed device memory of at least its size and alignment. The caller
// must count those bytes as written, and resolve them in each launch's [Memory].
type Allocator func(Global) (Region, error)

// Param is one parameter of a kernel, as it lies in [Launch.Params].
type Param struct {
	Name                string
	Offset, Size, Align int
}

// KernelInfo is what a kernel declares and needs.
type KernelInfo struct {
	Name        string
	Params      []Param
	ParamBytes  int  // the end of the last parameter
	SharedBytes int  // static shared memory, with that of the functions it may call
	LocalBytes  int  // local memory for each thread, without that of called functions
	Registers   int  // an estimate of 32-bit registers for each thread, at most 255
	MaxThreads  Dim3 // .maxntid, whose product bounds the block; zero if absent
	ReqThreads  Dim3 // .reqntid; zero if absent
	MaxSteps    int  // a bound on the instructions that one thread runs; 0 if it has loops or calls
	Target      int  // .target of its source, as major*10+minor
}
