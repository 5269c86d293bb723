// Package pitext is the text form of a program, a .pi file: its data model,
// parser and printer. It runs nothing. docs/text-form.md describes the format.
package pitext

import (
	"iter"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

// Version is the version of the format that this package reads and writes.
const Version = 1

// Limits on a file.
const (
	MaxFileSize = 1 << 30 // and, apart from it, all the files that it refers to
	MaxDataSize = 2 << 30 // of one value, once it is expanded
)

// Program is a .pi file. Statements share no state, so any of them can be
// dropped or changed; [Parse] of the printed result says whether it still makes sense.
type Program struct {
	Options    []Option
	Statements []Statement
}

// Statement is one line:
//
//	Names = Verb(Args) -> Result Outputs  # Comment
type Statement struct {
	// Line is where it was read, and is not printed.
	Line int
	// Names are those that it defines. Each is defined once in a file, but for [Blank].
	Names []string
	Verb  Verb
	// Args are those that were written, in the order of [Verb.Params]. The others have their defaults.
	Args []Arg

	// Result is what the call must return, unless AnyResult is set.
	Result    abi.Result
	AnyResult bool
	// Outputs are what the call must answer.
	Outputs []Arg
	// Until repeats the call until it answers so.
	Until bool

	// Comment is the one at the end of the line.
	Comment string
}

// Blank stands among a statement's names for an output that is not kept.
const Blank = "_"

// Arg is the value of one parameter.
type Arg struct {
	Name  string
	Value Value
}

// Value is a [Number], [Ref], [List], [Data] or [Local].
type Value interface{ value() }

// Number is an integer, a boolean, an enumeration's member or a set of flags.
// Negative numbers are extended to 64 bits. For a handle, pointer, list or data, zero is null.
type Number uint64

// Ref is a named handle or sync point, or an address within or near a named allocation or buffer.
type Ref struct {
	Name   string
	Offset int64
}

// List holds values of one type, or a kernel's arguments: each a [Ref], [Data] or [Local].
type List []Value

// Local is a kernel argument that asks for so many bytes of local memory.
type Local uint64

func (Number) value() {}
func (Ref) value()    {}
func (List) value()   {}
func (Data) value()   {}
func (Local) value()  {}

// Arg returns the value written for a parameter, or nil.
func (s *Statement) Arg(name string) Value { return find(s.Args, name) }

// Expected returns the value that an output must have, or nil.
func (s *Statement) Expected(name string) Value { return find(s.Outputs, name) }

func find(args []Arg, name string) Value {
	for i := range args {
		if args[i].Name == name {
			return args[i].Value
		}
	}
	return nil
}

// SetArg returns the call that one of a launch's [KernelArgs] stands for.
func (s *Statement) SetArg(index int) Statement {
	set := Statement{Line: s.Line, Verb: Verb(spec.KernelSetArg)}
	set.Args = append(make([]Arg, 0, 4), Arg{"kernel", s.Arg("kernel")}, Arg{"index", Number(index)})
	value := s.Arg(KernelArgs).(List)[index]
	switch arg := value.(type) {
	case Ref:
		set.Verb = Verb(spec.KernelSetArgPointer)
	case Local:
		set.Args, value = append(set.Args, Arg{"size", Number(arg)}), Number(0)
	}
	set.Args = append(set.Args, Arg{"value", value})
	return set
}

// Get is [Statement.Arg], with the parameter's default in place of nil.
func (s *Statement) Get(name string) Value {
	if v := s.Arg(name); v != nil {
		return v
	}
	if p := s.Verb.Param(name); p != nil {
		return p.Default
	}
	return nil
}

// With returns s with another value for a parameter, or its default if v is nil. It leaves s as it is.
func (s Statement) With(name string, v Value) Statement {
	var args []Arg
	for _, p := range s.Verb.Params() {
		value := s.Arg(p.Name)
		if p.Name == name {
			value = v
		}
		if value != nil {
			args = append(args, Arg{p.Name, value})
		}
	}
	s.Args = args
	return s
}

// Uses yields each name that s needs, the implied ones too, perhaps more than once.
func (s *Statement) Uses() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, p := range s.Verb.Params() {
			if !uses(s.Get(p.Name), yield) {
				return
			}
		}
		for _, output := range s.Outputs {
			if !uses(output.Value, yield) {
				return
			}
		}
	}
}

func uses(v Value, yield func(string) bool) bool {
	switch v := v.(type) {
	case Ref:
		return v.Name == "" || yield(v.Name)
	case List:
		return !slices.ContainsFunc(v, func(item Value) bool { return !uses(item, yield) })
	case Data:
		for _, piece := range v {
			if piece.Form == Named && !yield(piece.Name) {
				return false
			}
			for _, pointer := range piece.Pointers {
				if !uses(pointer, yield) {
					return false
				}
			}
		}
	}
	return true
}
