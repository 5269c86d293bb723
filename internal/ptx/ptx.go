// Package ptx compiles PTX and runs it on the CPU, as the GPU behind the mock backend.
//
// [Compile] parses and links sources into a [Program]. [Program.Load] places its variables in the
// caller's device memory and gives a [Module], whose kernels [Kernel.Run] executes.
package ptx

import "fmt"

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
	Source   string `json:"ptx_source,omitempty"` // the Name of the PTX source
	Line     int    `json:"ptx_line,omitempty"`   // from 1; 0 if unknown
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	FileLine int    `json:"line,omitempty"`
}

func (p Position) String() string {
	text := p.Source
	if text == "" {
		text = "PTX"
	}
	if p.Line > 0 {
		text += fmt.Sprintf(" line %d", p.Line)
	}
	if p.File != "" {
		text += fmt.Sprintf(" (%s:%d)", p.File, p.FileLine)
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
