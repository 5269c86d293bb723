package ptx

import "fmt"

// FaultKind says what a kernel did wrong.
type FaultKind string

// Faults that end any launch.
const (
	IllegalAddress     FaultKind = "illegal address" // outside every region, or out of bounds in another space
	Misaligned         FaultKind = "misaligned address"
	Trap               FaultKind = "trap"
	Assert             FaultKind = "failed assertion"
	StackOverflow      FaultKind = "stack overflow"
	IllegalInstruction FaultKind = "illegal instruction" // such as a bad call target or barrier number
	Deadlock           FaultKind = "deadlock"            // the threads of a block can never go on
)

// Faults that only a checked launch finds.
const (
	SharedRace       FaultKind = "shared-memory race"
	DivergentBarrier FaultKind = "divergent barrier"
	UnwrittenUse     FaultKind = "use of unwritten memory"
	UnwrittenCopy    FaultKind = "copy of unwritten memory" // only ever a warning: it may be padding
)

// Space is a PTX state space.
type Space string

// The spaces that a fault can name. Constant memory counts as global.
const (
	GlobalSpace Space = "global"
	SharedSpace Space = "shared"
	LocalSpace  Space = "local"
	ParamSpace  Space = "param"
)

// Access is a way to touch memory.
type Access string

// The kinds of access.
const (
	Read   Access = "read"
	Write  Access = "write"
	Atomic Access = "atomic"
)

// Fault is the error for a kernel that went wrong.
type Fault struct {
	Kind   FaultKind
	Kernel string
	Site

	// The access at fault, if there is one; otherwise Size is 0. For unwritten memory it is the
	// load, and Site is the use. A global Address is a device address, any other an offset.
	Space   Space
	Access  Access
	Address uint64
	Size    int

	// Other is the second party: the earlier access of a race, the load of unwritten memory, or a
	// thread that took another way at a barrier.
	Other  *Site
	Detail string
}

func (f *Fault) Error() string {
	text := fmt.Sprintf("%s in kernel %s, %s", f.Kind, f.Kernel, f.Site)
	if f.Size > 0 {
		text += fmt.Sprintf(": %d-byte %s of %s address %#x", f.Size, f.Access, f.Space, f.Address)
	}
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	if f.Other != nil {
		text += fmt.Sprintf(" (%s)", f.Other)
	}
	return text
}
