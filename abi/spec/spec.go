// Package spec is the one description of pihost's ABI: every call, enumeration
// and result code. The constants in package abi, the host's dispatch, the
// guest bindings and the reference page are generated from it, and the trace
// reads it at run time.
package spec

import "strings"

// Class says how a value is checked and shown.
type Class uint8

// The classes of value.
const (
	Number   Class = iota // an integer
	Boolean               // pi_bool
	Address               // a USM pointer, or a guest pointer that the host does not follow
	Object                // a handle
	Constant              // a member of an enumeration, or a set of its flags
	Byte                  // one element of an untyped buffer
	Text                  // a guest pointer to a NUL-terminated string
	Record                // a structure
)

// Type is the type of a parameter, or of the elements that it points at.
type Type struct {
	Class  Class
	C, Go  string // its names in the bindings
	Size   int    // in bytes, on wasm32
	Signed bool
	Enum   *Enum  // for a Constant
	Noun   string // for an Object: what messages call it
}

// Mode says how a parameter is passed.
type Mode uint8

// The modes. In and Out are guest pointers to one or more elements.
const (
	ByValue Mode = iota
	In
	Out
)

// Param is one parameter of a call.
type Param struct {
	Name string
	Type *Type
	Mode Mode
	// Count names the parameter that holds the length of a list. A pointer
	// with no Count points at one element, unless it is Terminated.
	Count string
	// Terminated marks a list of key and value pairs that ends with a zero key.
	Terminated bool
	// Optional marks a pointer or string that may be null.
	Optional bool
	// Cleared marks an output that a failed call sets to zero.
	Cleared bool
	// Kept marks a count that means something even when its list is null.
	Kept bool
	// Check names the host function that validates this parameter, where the
	// rule of its type and mode is not enough.
	Check string
}

// Call is one function of the import module. Every call returns a pi_result.
type Call struct {
	Name   string
	Area   string
	Doc    string
	Params []Param
	// Waits marks a call that may return a positive ticket: see pihostResumeWait.
	Waits bool
	// Wrapped marks a call whose import takes other parameters than PI's
	// function of that name, which each SDK provides on top of it.
	Wrapped bool
	// Quiet marks the SDKs' own plumbing, which a trace leaves out.
	Quiet bool
}

// Param returns the position of the named parameter, or -1.
func (c *Call) Param(name string) int {
	for i := range c.Params {
		if c.Params[i].Name == name {
			return i
		}
	}
	return -1
}

// Wide reports whether the parameter is a wasm i64 rather than an i32.
func (p *Param) Wide() bool { return p.Mode == ByValue && p.Type.Size == 8 }

// CallID is a call's index in Calls. It is not part of the ABI.
type CallID uint8

func (id CallID) String() string {
	if int(id) >= len(Calls) {
		return "an unknown call"
	}
	return Calls[id].Name
}

// Lookup finds a call by name.
func Lookup(name string) (CallID, bool) {
	for i := range Calls {
		if Calls[i].Name == name {
			return CallID(i), true
		}
	}
	return 0, false
}

// Enum is an enumeration or a set of flags.
type Enum struct {
	Type   Type
	Doc    string
	Flags  bool
	Values []Value
}

// Value is one member of an enumeration.
type Value struct {
	Name   string // the C name
	Short  string // the name without its prefix
	Number int64
	Doc    string // for an info key, the type of the answer first
}

// Find returns the member with the given C name or short name, in any letter case.
func (e *Enum) Find(name string) (Value, bool) {
	for _, v := range e.Values {
		if strings.EqualFold(name, v.Name) || strings.EqualFold(name, v.Short) {
			return v, true
		}
	}
	return Value{}, false
}
