// Package syntax parses PTX text into a tree. It knows the grammar, and nothing of what an
// instruction means.
package syntax

import "fmt"

// Limits on one source. Below them, time and memory grow with the length of the text.
const (
	MaxBytes       = 32 << 20 // of text
	MaxDepth       = 64       // of nested blocks, initialisers and expressions
	MaxStatements  = 1 << 20  // instructions, labels and declarations
	MaxOperands    = 4 << 20  // operands and addresses in initialisers
	MaxInitialised = 64 << 20 // bytes that initialisers span
	MaxVariable    = 1 << 40  // bytes in one variable
)

// Cause says why a text was refused.
type Cause int

// The causes of an [Error].
const (
	Malformed Cause = iota
	Unsupported
	TooLarge
)

// Error is the error that [Parse] returns.
type Error struct {
	Cause   Cause
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Module is one source.
type Module struct {
	Version, VersionLine int // major*10+minor
	Target, TargetLine   int // major*10+minor
	TargetExact          bool
	Vars                 []*Var
	Funcs                []*Func
	Aliases              []Alias
	Files                map[int]string // by .file
}

// Alias gives a function a second name.
type Alias struct {
	Name, Target string
	Line         int
}

// Linkage says which sources see a name.
type Linkage uint8

// The linkages. Weak covers .common too.
const (
	Private Linkage = iota
	Visible
	Weak
	Extern
)

// Space is a state space.
type Space uint8

// The state spaces. Generic is that of an address that names none.
const (
	Generic Space = iota
	Global
	Const
	Shared
	Local
	Param
	Reg
)

// SpaceNamed finds a state space by its name, without the dot.
func SpaceNamed(name string) (Space, bool) {
	switch name {
	case "global":
		return Global, true
	case "const":
		return Const, true
	case "shared", "shared::cta":
		return Shared, true
	case "local":
		return Local, true
	case "param", "param::entry", "param::func":
		return Param, true
	case "reg":
		return Reg, true
	}
	return Generic, false
}

// Var is a variable, a parameter, a register or a numbered family of registers.
type Var struct {
	Name    string
	Line    int
	Linkage Linkage
	Space   Space
	Type    Type
	Vector  int    // 1, 2 or 4
	Family  int    // the N of name<N>; 0 for a single name
	Size    uint64 // in bytes; 0 for an array of unstated size
	Align   uint64
	Managed bool
	Init    []byte // may be shorter than Size; the rest is zero
	Relocs  []Reloc
}

// Reloc is an address inside an initialiser: Size bytes of (Symbol+Addend)>>Shift go at Offset.
type Reloc struct {
	Offset      uint64
	Size, Shift int
	Symbol      string
	Addend      uint64
}

// Func is a kernel or a function, defined or only declared.
type Func struct {
	Name             string
	Line, EndLine    int
	Linkage          Linkage
	Entry, Defined   bool
	Results, Params  []*Var
	MaxNTID, ReqNTID [3]uint32
	Body             []Statement
}

// StatementKind tells statements apart.
type StatementKind uint8

// The kinds of statement.
const (
	Instruction StatementKind = iota
	Label
	Declaration
	Targets // Name: .branchtargets, with the labels as Operands
	Open
	Close
)

// Place is a line of the program that the PTX was compiled from; 0 if it is unknown.
type Place struct{ File, Line int32 }

// Loc is where a statement came from.
type Loc struct {
	Place
	Outer Place // in the function that it was inlined into; otherwise the same
}

// Statement is one item of a function's body.
type Statement struct {
	Kind         StatementKind
	GuardNegated bool
	Line         int32
	Loc          Loc
	Guard        string
	Name         string // the opcode with its modifiers, or the label
	Operands     []Operand
	Var          *Var
}

// OperandKind tells operands apart.
type OperandKind uint8

// The kinds of operand.
const (
	Name     OperandKind = iota // Name+Value
	Integer                     // Value
	Single                      // Value holds the bits of a float32
	Double                      // Value holds the bits of a float64
	Address                     // [Name+Value]; Name may be empty
	Vector                      // {Items}
	List                        // (Items)
	Pair                        // Items[0]|Items[1]
	Compound                    // [Items], as textures and tensors take
)

// Operand is one operand of an instruction.
type Operand struct {
	Kind    OperandKind
	Negated bool // !Name or -Name
	Name    string
	Value   uint64
	Items   []Operand
}
