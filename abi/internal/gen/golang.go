package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

const importABI = `import "github.com/pihost/pihost/abi"`

var initialisms = map[string]string{
	"USM": "USM", "CPU": "CPU", "GPU": "GPU", "ID": "ID", "UUID": "UUID", "PCI": "PCI", "CUDA": "CUDA", "HIP": "HIP",
	"SVM": "SVM", "KHR": "KHR", "ESIMD": "ESIMD", "OPENCL": "OpenCL", "NDRANGE": "NDRange", "TBD0": "TBD0",
	"FILL2D": "Fill2D", "MEMSET2D": "Memset2D", "MEMCPY2D": "Memcpy2D",
}

// camel turns SNAKE_CASE or snake_case into CamelCase.
func camel(name string) string {
	words := strings.Split(strings.ToUpper(name), "_")
	for i, word := range words {
		if spelled, ok := initialisms[word]; ok {
			words[i] = spelled
		} else {
			words[i] = word[:1] + strings.ToLower(word[1:])
		}
	}
	return strings.Join(words, "")
}

func unexported(name string) string {
	if rest, ok := strings.CutPrefix(name, "USM"); ok {
		return "usm" + rest
	}
	return strings.ToLower(name[:1]) + name[1:]
}

// goName is a call's name without its prefix.
func goName(c *spec.Call) string {
	if c.Name == "piextQueueCreate" { // only the prefix sets it apart from piQueueCreate
		return "QueueCreateWithProperties"
	}
	return c.Name[strings.IndexFunc(c.Name, func(r rune) bool { return r < 'a' }):]
}

func localType(t *spec.Type) string { return strings.TrimPrefix(t.Go, "abi.") }

func integer(t *spec.Type) string {
	if t.Signed {
		return fmt.Sprintf("int%d", 8*t.Size)
	}
	return fmt.Sprintf("uint%d", 8*t.Size)
}

// literal writes numbers the way PI's header does.
func literal(number int64) string {
	if number > 256 {
		return fmt.Sprintf("0x%X", number)
	}
	return fmt.Sprint(number)
}

// constantPrefixes shortens the constants of types whose own name reads badly in front.
var constantPrefixes = map[string]string{
	"Result": "Err", "USMCapabilities": "USM", "Aspects": "Aspect", "QueueFlags": "Queue", "AllocFlags": "Alloc",
	"MigrationFlags": "Migration", "EventStatus": "Event", "CommandType": "Command", "MemType": "Mem",
}

func constantName(e *spec.Enum, v spec.Value) string {
	if e == spec.Results && v.Number == 0 {
		return "Success"
	}
	prefix, ok := constantPrefixes[localType(&e.Type)]
	if !ok {
		prefix = localType(&e.Type)
	}
	return prefix + camel(v.Short)
}

func goConstants(w *writer) {
	w.line("package abi")
	for _, t := range spec.Handles {
		w.line("\n// %s is a %s: the handle of a %s. Zero is null.", localType(t), t.C, t.Noun)
		w.line("type %s uint32", localType(t))
	}
	for _, e := range spec.Enums {
		name := localType(&e.Type)
		w.line("\n// %s (%s) is %s.\ntype %s %s", name, e.Type.C, e.Doc, name, integer(&e.Type))
		w.line("\n// The values of %s.\nconst (", name)
		for _, v := range e.Values {
			comment := ""
			if v.Doc != "" {
				comment = " // " + v.Doc
			}
			w.line("%s %s = %s%s", constantName(e, v), name, literal(v.Number), comment)
		}
		w.line(")\n\nvar namesOf%s = []member{", name)
		for _, v := range e.Values {
			w.line("{%s, %q},", literal(v.Number), v.Name)
		}
		formatter := "enumString"
		if e.Flags {
			formatter = "flagsString"
		}
		receiver := strings.ToLower(name[:1])
		w.line("}\n\nfunc (%s %s) String() string { return %s(int64(%[1]s), namesOf%[2]s) }", receiver, name, formatter)
	}
	w.line("\n// ConstantName names a value of the enumeration with the given C type.")
	w.line("func ConstantName(cType string, value int64) string {\nswitch cType {")
	for _, e := range spec.Enums {
		w.line("case %q:\nreturn %s(value).String()", e.Type.C, localType(&e.Type))
	}
	w.line("}\nreturn enumString(value, nil)\n}")
}

func callIDs(w *writer) {
	w.line("package spec\n\n// The index of each call in Calls.\nconst (")
	for i := range spec.Calls {
		w.line("%s CallID = %d", goName(&spec.Calls[i]), i)
	}
	w.line(")")
}

func goBindings(w *writer) {
	w.line("//go:build wasip1\n\npackage raw\n\n%s", importABI)
	for i := range spec.Calls {
		c := &spec.Calls[i]
		var params []string
		for _, p := range c.Params {
			goType := p.Type.Go
			if p.Mode != spec.ByValue {
				goType = "*" + goType
			} else if p.Type.Class == spec.Text {
				goType = "*byte"
			}
			params = append(params, unexported(camel(p.Name))+" "+goType)
		}
		w.line("\n// %s (%s) %s", goName(c), c.Name, c.Doc)
		if c.Waits {
			w.line("// A positive result is a ticket for [ResumeWait].")
		}
		w.line("//\n//go:wasmimport %s %s\n//go:noescape", abi.Module, c.Name)
		w.line("func %s(%s) abi.Result", goName(c), strings.Join(params, ", "))
	}
}

// dispatch writes a handler for each call, which turns wasm arguments into checked
// Go values and calls the session's method. A count is left out where its list carries it.
func dispatch(w *writer) {
	w.line("package session\n\nimport (\n\"github.com/pihost/pihost/abi\"\n\"github.com/pihost/pihost/abi/spec\"\n)")
	w.line("\nvar handlers = [...]func(*Session, []uint64) error{")
	for i := range spec.Calls {
		c := &spec.Calls[i]
		w.line("spec.%s: func(s *Session, a []uint64) error {", goName(c))
		var passed []string
		for at, p := range c.Params {
			counts := slices.ContainsFunc(c.Params, func(list spec.Param) bool { return list.Count == p.Name })
			switch {
			case !counts || p.Kept:
				passed = append(passed, unexported(camel(p.Name))+"Arg")
				w.line("%s := %s", passed[len(passed)-1], decode(c, at))
			case p.Check != "":
				w.line("%s", decode(c, at))
			}
		}
		w.line("if s.badArgument != nil {\nreturn s.badArgument\n}")
		w.line("return s.%s(%s)\n},", unexported(goName(c)), strings.Join(passed, ", "))
	}
	w.line("}")
}

// value is the expression that loads one argument.
func value(c *spec.Call, at int) string {
	if c.Params[at].Wide() {
		return fmt.Sprintf("a[%d]", at)
	}
	return fmt.Sprintf("i32(&a[%d])", at)
}

// decode is the expression that checks and converts one argument.
func decode(c *spec.Call, at int) string {
	p := &c.Params[at]
	raw := value(c, at)
	need := "required"
	if p.Optional {
		need = "optional"
	}
	count := ""
	if p.Count != "" {
		index := c.Param(p.Count)
		if count = value(c, index); !c.Params[index].Wide() {
			count = "uint64(" + count + ")"
		}
	}
	object := unexported(localType(p.Type))
	switch {
	case p.Check != "" && count != "":
		return fmt.Sprintf("s.%sArg(%s, %s)", p.Check, raw, count)
	case p.Check != "":
		return fmt.Sprintf("s.%sArg(%s)", p.Check, raw)
	case p.Mode == spec.ByValue && p.Type.Class == spec.Object:
		return fmt.Sprintf("objectArg[*%s](s, %q, %s)", object, p.Name, raw)
	case p.Mode == spec.ByValue && p.Type.Class == spec.Text:
		return fmt.Sprintf("s.textArg(%q, %s, %s)", p.Name, raw, need)
	case p.Mode == spec.ByValue && p.Type.Class == spec.Boolean:
		return raw + " != 0"
	case p.Mode == spec.ByValue && (p.Type.Go == "uint64" || p.Type.Go == "uint32"):
		return raw
	case p.Mode == spec.ByValue:
		return fmt.Sprintf("%s(%s)", p.Type.Go, raw)
	case p.Terminated:
		return fmt.Sprintf("propertiesArg[%s](s, %q, %s)", p.Type.Go, p.Name, raw)
	case p.Cleared:
		return fmt.Sprintf("clearedArg[%s](s, %q, %s)", p.Type.Go, p.Name, raw)
	case p.Mode == spec.In && p.Type.Class == spec.Object:
		return fmt.Sprintf("objectsArg[*%s](s, %q, %s, %s)", object, p.Name, raw, count)
	case count != "":
		return fmt.Sprintf("listArg[%s](s, %q, %s, %s, %s)", p.Type.Go, p.Name, raw, count, need)
	default:
		return fmt.Sprintf("pointerArg[%s](s, %q, %s, %s)", p.Type.Go, p.Name, raw, need)
	}
}
