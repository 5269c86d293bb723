package pitext

import (
	"slices"
	"strings"
	"sync"

	"github.com/pihost/pihost/abi/spec"
)

// Verb is what a statement does: a call of the ABI, as Verb(spec.USMFree), or one of those below.
type Verb uint16

// The verbs that stand for what a guest does by itself.
const (
	Buffer Verb = 1<<8 + iota // name = buffer(size, at): ordinary guest memory, zeroed
	Define                    // name = data(data): bytes that are written once and used by name
	Write                     // write(ptr, data)
	Expect                    // expect(ptr, data)
	Read                      // read(ptr, size): print the bytes
)

// Call returns the call of the ABI that v is, if it is one.
func (v Verb) Call() (spec.CallID, bool) { return spec.CallID(v), v < Buffer }

func (v Verb) String() string { return v.signature().name }

// Params lists what may be written in v's parentheses or, for an output, after its arrow.
func (v Verb) Params() []Param { return v.signature().params }

// Param returns the named parameter, or nil.
func (v Verb) Param(name string) *Param {
	params := v.Params()
	for i := range params {
		if params[i].Name == name {
			return &params[i]
		}
	}
	return nil
}

// Named returns the output that a statement's names stand for, or nil.
func (v Verb) Named() *Param { return v.signature().named }

// Lookup finds a verb by name.
func Lookup(name string) (Verb, bool) {
	v, ok := verbs().byName[name]
	return v, ok
}

// Param is a parameter as the text form sees it.
type Param struct {
	spec.Param
	// Index is its place among the call's wasm arguments, or -1.
	Index int
	Shape Shape
	// Many says that it is a [List] of such values, or null.
	Many bool
	// Required says that it must be written. Otherwise it has a Default or, where
	// that is nil, is an output or follows from the others, as a list's length does.
	Required bool
	Default  Value
}

// Shape is the kind of [Value] that a parameter takes.
type Shape uint8

// The shapes.
const (
	IsNumber    Shape = iota // a Number
	IsHandle                 // a Ref, or a raw Number
	IsPointer                // a Ref, or a raw Number
	IsData                   // Data, or null
	IsKernelArg              // a Ref, Data or Local
)

// KernelArgs is the extra parameter of a launch that sets the kernel's arguments first.
const KernelArgs = "args"

type signature struct {
	name   string
	params []Param
	named  *Param
}

type verbTable struct {
	all    [Read + 1]*signature
	byName map[string]Verb
}

func (v Verb) signature() *signature { return verbs().all[v] }

// Types that the ABI's description does not export.
var (
	sizeType    = &spec.Type{C: "pi_size", Size: 8}
	pointerType = &spec.Type{Class: spec.Address, C: "pi_usm_ptr", Size: 8}
	bytesType   = &spec.Type{Class: spec.Byte, C: "void", Size: 1}
)

var verbs = sync.OnceValue(func() *verbTable {
	t := &verbTable{byName: map[string]Verb{}}
	add := func(v Verb, name string, params ...Param) {
		s := &signature{name: name, params: params}
		if i := slices.IndexFunc(params, canBeNamed); i >= 0 {
			s.named = &params[i]
		}
		t.all[v], t.byName[name] = s, v
	}
	for id := range spec.Calls {
		// What is quiet is the SDKs' plumbing, which the interpreter does for the file.
		if call := &spec.Calls[id]; !call.Quiet {
			add(Verb(id), call.Name, callParams(call)...)
		}
	}
	own := func(name string, t *spec.Type, required bool) Param {
		return Param{Name: name, Type: t, Index: -1, Shape: shapeOf(t), Required: required}
	}
	ptr, data, size := own("ptr", pointerType, true), own("data", bytesType, true), own("size", sizeType, true)
	add(Buffer, "buffer", size, own("at", &spec.Type{Class: spec.Address, Size: 4}, false))
	add(Define, "data", data)
	add(Write, "write", ptr, data)
	add(Expect, "expect", ptr, data)
	add(Read, "read", ptr, size)
	return t
})

func canBeNamed(p Param) bool {
	return p.Mode == spec.Out && (p.Shape == IsHandle || p.Shape == IsPointer || p.Name == "value")
}

func shapeOf(t *spec.Type) Shape {
	switch {
	case t.Class == spec.Object, t.C == "pi_ext_sync_point":
		return IsHandle
	case t.Class == spec.Address && t.Size == 8:
		return IsPointer
	case t.Class == spec.Byte, t.Class == spec.Text, t.Class == spec.Record, t.C == "pi_device_binary", t.C == "const unsigned char *":
		return IsData
	}
	return IsNumber
}

func callParams(call *spec.Call) (params []Param) {
	for i, raw := range call.Params {
		if strings.HasPrefix(raw.Name, "storage") {
			continue
		}
		p := Param{Param: raw, Index: i, Shape: shapeOf(raw.Type), Many: raw.Terminated || raw.Count != "" && raw.Type.Class != spec.Byte}
		counts := slices.ContainsFunc(call.Params, func(list spec.Param) bool { return list.Count == raw.Name })
		switch {
		case raw.Mode == spec.Out, counts, raw.Name == "lengths":
		case raw.Name == "size" && call.Name == spec.KernelSetArgPointer.String():
			p.Default = Number(8)
		case raw.Name == raw.Type.Noun && IsSetUp(raw.Name):
			p.Default = Ref{Name: raw.Name}
		case raw.Name == "devices":
			p.Default = List{Ref{Name: "device"}}
		case raw.Name == "value" && raw.Optional:
			p.Required = true
		case raw.Optional, raw.Check != "", raw.Type.Class == spec.Boolean, raw.Type.Class == spec.Address && p.Shape == IsNumber,
			slices.Contains([]string{"flags", "alignment", "offset", "num_metadata", "headers", "targets"}, raw.Name):
			p.Default = Number(0)
		default:
			p.Required = true
		}
		params = append(params, p)
		if raw.Name == "local_size" {
			params = append(params, Param{Name: KernelArgs, Type: bytesType, Index: -1, Shape: IsKernelArg, Many: true})
		}
	}
	return params
}

// Output returns an output of s. The value of a query takes the type of its key's answer.
func (s *Statement) Output(name string) *Param {
	p := s.Verb.Param(name)
	if p == nil || p.Mode != spec.Out {
		return nil
	}
	if key, ok := s.Arg("key").(Number); ok && name == "value" {
		if answer := answers()[answerKey{s.Verb.Param("key").Type.Enum, int64(key)}]; answer != nil {
			typed := *p
			typed.Type, typed.Shape, typed.Many = answer.Type, answer.Shape, answer.Many
			return &typed
		}
	}
	return p
}

type answerKey struct {
	keys *spec.Enum
	key  int64
}

// answers has the type of each info key's answer, unless that is plain bytes.
var answers = sync.OnceValue(func() map[answerKey]*Param {
	types := map[string]*spec.Type{
		"pi_uint32": {Size: 4}, "pi_uint64": sizeType, "pi_size": sizeType, "pi_usm_ptr": pointerType,
		"pi_bool": {Class: spec.Boolean, Size: 4}, "char": {Class: spec.Text, Size: 1},
	}
	for _, t := range spec.Handles {
		types[t.C] = t
	}
	for _, e := range spec.Enums {
		types[e.Type.C] = &e.Type
	}
	all := map[answerKey]*Param{}
	for _, e := range spec.Enums {
		for _, key := range e.Values {
			name, _, _ := strings.Cut(key.Doc, ":")
			name, _, many := strings.Cut(name, "[")
			if t := types[name]; t != nil {
				all[answerKey{e, key.Number}] = &Param{Type: t, Shape: shapeOf(t), Many: many && t.Class != spec.Text}
			}
		}
	}
	return all
})
