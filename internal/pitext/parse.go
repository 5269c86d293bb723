package pitext

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/suggest"
)

// Parse reads a .pi file, and checks its names and types. An error is an [*Error].
func Parse(text []byte) (_ *Program, err error) {
	defer catch(&err)
	p := &parser{}
	if len(text) > MaxFileSize {
		p.fail(0, "the file is over the limit of %d GiB", MaxFileSize>>30)
	}
	p.rest = plain.Decode(text)
	// Growing these would take a third of the time. The second bound keeps a file of blank lines from costing much.
	const shortStatement = 24
	lines := min(bytes.Count(p.rest, []byte("\n"))+1, len(p.rest)/shortStatement)
	program := &Program{Statements: make([]Statement, 0, lines)}
	p.symbols = make(map[string]symbol, min(lines, bytes.Count(p.rest, []byte(" = "))))
	var more bool
	for program.Options, more = p.header(); more; more = p.nextLine() {
		program.Statements = append(program.Statements, p.statement())
	}
	return program, nil
}

type parser struct {
	scanner
	symbols map[string]symbol
	scope   Scope
	// values has the current statement's arguments, in the order of its parameters.
	values []Value
}

// symbol is what a name stands for.
type symbol struct {
	name, noun string
	line       int
	implied    bool
}

// The nouns of what is not a handle.
const (
	memoryNoun = "pointer"
	dataNoun   = "data value"
)

func nounOf(p *Param) string {
	switch {
	case p.Shape == IsPointer:
		return memoryNoun
	case p.Shape != IsHandle:
		return ""
	case p.Type.Noun == "":
		return "sync point"
	}
	return p.Type.Noun
}

func article(noun string) string {
	if noun == "event" {
		return "an " + noun
	}
	return "a " + noun
}

func (p *parser) statement() Statement {
	s := Statement{Line: p.number}
	start := p.next()
	places := p.names(&s)
	at := p.next()
	word := p.word()
	verb, known := verbs().byName[string(word)]
	switch {
	case len(word) == 0:
		p.expected("a call")
	case string(word) == "option", string(word) == "pi":
		p.fail(at, "the version and the options come once, before the first statement: move this line up or remove it")
	case isDigit(word[0]) && len(s.Names) > 0:
		p.fail(at, "a name cannot stand for a number: write the number where it is used")
	case !known && p.peek() != '(' && !p.atEnd():
		p.fail(at, "this is not a statement: write `name = call(...)` or `call(...)`, or start a comment with #")
	case !known:
		p.fail(at, "there is no call %s: %s", quoted(word), suggest.Closest(string(word), maps.Keys(verbs().byName), "docs/abi-reference.md lists them"))
	}
	s.Verb = verb
	p.need("(")
	p.arguments(&s)
	if _, isCall := verb.Call(); isCall {
		p.outcome(&s)
	}
	s.Comment = p.finishLine()
	p.define(&s, start, places)
	return s
}

// names reads what stands left of the equals sign, and returns where each name is.
func (p *parser) names(s *Statement) (places []int) {
	if _, after := p.peekWord(); after != '=' && after != ',' {
		return nil
	}
	for more := true; more; more = p.takes(",") {
		if places = append(places, p.next()); !isLetter(p.peek()) {
			p.expected("a name, which starts with a letter")
		}
		s.Names = append(s.Names, string(p.word()))
	}
	p.need("=")
	return places
}

var reserved = []string{"null", "true", "false", "pi", "option"}

func (p *parser) define(s *Statement, start int, places []int) {
	noun, many := "", false
	switch named := s.Verb.Named(); {
	case s.Verb == Buffer:
		noun = memoryNoun
	case s.Verb == Define:
		noun = dataNoun
	case named != nil && len(s.Names) > 0:
		named = s.Output(named.Name)
		noun, many = nounOf(named), named.Many
	}
	switch {
	case len(s.Names) == 0 && noun != "":
		p.fail(start, "this needs a name, as in `x = %v(...)`", s.Verb)
	case len(s.Names) > 0 && noun == "":
		p.fail(start, "this %v gives no handle or pointer to name: remove `%.60s =`", s.Verb, s.Names[0])
	case len(s.Names) > 1 && !many:
		p.fail(places[1], "%v gives one %s: remove the other names", s.Verb, noun)
	}
	for i, name := range s.Names {
		switch earlier, taken := p.symbols[name]; {
		case name == Blank:
			continue
		case slices.Contains(reserved, name):
			p.fail(places[i], "%s is a word of the format: choose another name", quoted(name))
		case taken && earlier.implied:
			p.fail(places[i], "%s was implied at line %d: move this line above that one, or choose another name", quoted(name), earlier.line)
		case taken:
			p.fail(places[i], "%s is defined already, at line %d: choose another name", quoted(name), earlier.line)
		case IsSetUp(name) && name != noun:
			p.fail(places[i], "%s is kept for the %s that calls take by default, and this is %s: choose another name", quoted(name), name, article(noun))
		}
		p.symbols[name] = symbol{name: name, noun: noun, line: s.Line}
	}
	if s.Verb == Define {
		p.scope.Define(s)
	}
}

// lookUp returns what a name stands for, and notes the first use of an implied one.
func (p *parser) lookUp(name []byte) (symbol, bool) {
	if found, ok := p.symbols[string(name)]; ok || !IsImplied(string(name)) {
		return found, ok
	}
	p.imply(string(name))
	return p.symbols[string(name)], true
}

func (p *parser) imply(name string) {
	if _, ok := p.symbols[name]; ok {
		return
	}
	statements := Implied(name)
	first := &statements[0]
	p.symbols[name] = symbol{name: name, noun: nounOf(first.Output(first.Verb.Named().Name)), line: p.number, implied: true}
	for used := range first.Uses() {
		p.imply(used)
	}
}

// use reads the name of something of the given kind.
func (p *parser) use(noun string) string {
	at := p.next()
	if !isLetter(p.peek()) {
		p.expected("the name of " + article(noun))
	}
	word := p.word()
	found, ok := p.lookUp(word)
	switch name := string(word); {
	case ok:
	case name == "NULL", name == "nullptr":
		p.fail(at, "%s is not defined: write null", quoted(word))
	case name == "true", name == "false":
		p.fail(at, "%s belongs here: give %s its parameter's name, as in blocking=%[2]s", article(noun), name)
	default:
		p.fail(at, "%s is not defined: %s", quoted(word), suggest.Closest(string(word), p.namesOf(noun), "an earlier line must give "+article(noun)+" that name"))
	}
	if found.noun != noun {
		p.fail(at, "%s is %s (line %d), and %s belongs here", quoted(word), article(found.noun), found.line, article(noun))
	}
	return found.name
}

func (p *parser) namesOf(noun string) iter.Seq[string] {
	var names []string
	for name, found := range p.symbols {
		if found.noun == noun && name != StockProgram {
			names = append(names, name)
		}
	}
	if noun == "kernel" {
		names = append(names, StockKernels...)
	} else if IsSetUp(noun) {
		names = append(names, noun)
	}
	return slices.Values(names)
}

func (p *parser) arguments(s *Statement) {
	params := s.Verb.Params()
	p.values = append(p.values[:0], make([]Value, len(params))...)
	written := 0
	p.items(")", func() {
		at := p.next()
		i := p.parameter(s.Verb)
		if p.values[i] != nil {
			p.fail(at, "%s is given twice: remove one", params[i].Name)
		}
		if params[i].Mode != spec.Out {
			p.values[i] = p.value(s.Verb, &params[i])
		} else if p.values[i] = Number(0); !p.takesWord("null") {
			p.fail(at, "%s is an output: name it left of the call, or say what it must be after `->`", params[i].Name)
		}
		written++
	})
	if written > 0 {
		s.Args = make([]Arg, 0, written)
	}
	for i := range params {
		switch param := &params[i]; {
		case p.values[i] != nil:
			s.Args = append(s.Args, Arg{param.Name, p.values[i]})
		case param.Required:
			p.fail(p.at-1, "%s is missing: the call is %s", param.Name, usage(s.Verb))
		case param.Shape == IsHandle:
			uses(param.Default, func(name string) bool { p.imply(name); return true })
		}
	}
}

// parameter finds the parameter that the next argument is for, and takes its name if it has one.
func (p *parser) parameter(verb Verb) int {
	params, at := verb.Params(), p.next()
	word, after := p.peekWord()
	if after == '=' || after == ':' {
		p.word()
		p.need("=")
		for i := range params {
			if params[i].Name == string(word) {
				return i
			}
		}
		p.fail(at, "%v has no parameter %s: %s", verb, quoted(word), suggest.Closest(string(word), paramNames(params), "the call is "+usage(verb)))
	}
	noun := string(word)
	if found, ok := p.symbols[noun]; ok {
		noun = found.noun
	}
	for i := range params {
		if IsSetUp(noun) && params[i].Type.Noun == noun && params[i].Mode != spec.Out && p.values[i] == nil {
			return i
		}
	}
	for i := range params {
		if params[i].Required && p.values[i] == nil {
			return i
		}
	}
	p.fail(at, "this argument needs its parameter's name: the call is %s", usage(verb))
	return 0
}

func paramNames(params []Param) iter.Seq[string] {
	names := make([]string, len(params))
	for i := range params {
		names[i] = params[i].Name
	}
	return slices.Values(names)
}

// usage shows a verb with the parameters that it needs, and then those that it may have.
func usage(verb Verb) string {
	var required, optional []string
	for _, p := range verb.Params() {
		form := "%s"
		if p.Many {
			form = "[%s]"
		}
		if p.Required {
			required = append(required, fmt.Sprintf(form, p.Name))
		} else if p.Default != nil || p.Index < 0 {
			optional = append(optional, p.Name+"="+fmt.Sprintf(form, "..."))
		}
	}
	return fmt.Sprintf("%v(%s)", verb, strings.Join(append(required, optional...), ", "))
}

// outcome reads what a call must return and answer.
func (p *parser) outcome(s *Statement) {
	if s.Until = p.takesWord("until"); !s.Until && !p.takes("->") {
		return
	}
	if _, after := p.peekWord(); after != '=' && !s.Until {
		if s.AnyResult = p.takesWord("any"); !s.AnyResult {
			s.Result = abi.Result(p.integer(&spec.Results.Type))
		}
		if p.takes(","); p.atEnd() || p.sees(";") {
			return
		}
	}
	for more := true; more; more = p.takes(",") {
		at := p.next()
		if _, after := p.peekWord(); after != '=' {
			p.expected("an output and its value, as in `value=1`")
		}
		name := string(p.word())
		output := s.Output(name)
		if output == nil {
			outputs := slices.DeleteFunc(slices.Clone(s.Verb.Params()), func(p Param) bool { return p.Mode != spec.Out })
			p.fail(at, "%v has no output %s: %s", s.Verb, quoted(name), suggest.Closest(name, paramNames(outputs), "docs/abi-reference.md lists them"))
		}
		if s.Arg(name) != nil || s.Expected(name) != nil {
			p.fail(at, "%s is given twice: remove one", name)
		}
		p.need("=")
		s.Outputs = append(s.Outputs, Arg{output.Name, p.value(s.Verb, output)})
	}
}
