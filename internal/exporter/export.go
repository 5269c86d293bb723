// Package exporter turns a .pi program into a standalone one: C on the CUDA
// driver API, or SYCL C++. It keeps the order between commands, and adds none
// that could hide a race, short of the limit on streams and the wait before a free.
package exporter

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
)

// Language is what a program is exported to.
type Language string

// The languages.
const (
	CUDA Language = "cuda"
	SYCL Language = "sycl"
)

// Options are the choices of `pihost run` that change what reaches the driver.
type Options struct {
	// PlainShared makes shared allocations of pinned memory in C, not of managed memory.
	PlainShared bool
	// Reverted names the fixes whose guards the C leaves out.
	Reverted []string
}

// Note is something that the exported program does not keep, or that its reader must supply.
type Note struct {
	Line int
	Text string
}

// dialect writes the statements that differ between the languages.
type dialect interface {
	// runtime is the support code, in sections.
	runtime() string
	createQueue(*queue)
	allocate(m *memory, alignment uint64)
	free(ptr string, kind memoryKind)
	build(*program)
	createKernel(*kernel)
	submit(*command)
	// wait returns once the event is complete, and poll once a query has said so.
	wait(*event)
	poll(e *event, until bool)
	finish(*queue)
	// attempt writes calls whose errors are kept for must_have_failed, and are not fatal.
	attempt(calls func())
}

// exporter follows the program's objects from line to line.
type exporter struct {
	source
	dialect dialect
	options Options
	notes   []Note
	// statement is the one being exported, and line its own or that of the one that implies it.
	statement *pitext.Statement
	line      int

	// objects has what each name stands for. That of a call that fails is nil.
	objects map[string]any
	scope   pitext.Scope
	regions map[*pitext.Statement]*memory
	// ordinal is the number of the one device, once it is known.
	ordinal  *device
	contexts int
	// unfinished has every queue that is so, and perhaps some that no longer are.
	unfinished []*queue
	// everHeld are the commands that have waited for a user event, in order, and held counts those that still do.
	everHeld []*command
	held     int
	// unrolled counts the commands that command buffers have become.
	unrolled int
}

// Export returns the source for a program whose files are embedded. An error is a [*pitext.Error].
func Export(p *pitext.Program, language Language, options Options) (text []byte, notes []Note, err error) {
	e := &exporter{options: options, objects: map[string]any{}, regions: bufferRegions(p)}
	if e.dialect = (&cuda{exporter: e}); language == SYCL {
		e.dialect = sycl{e}
	}
	for _, option := range p.Options {
		if option.Name == "inject" {
			e.note("the injected fault %s is left out", option.Value)
		}
	}
	for i := range p.Statements {
		s := &p.Statements[i]
		e.line = s.Line
		if why := catch(func() { e.export(s) }); why != "" {
			return nil, nil, &pitext.Error{Line: e.line, Column: 1, Message: fmt.Sprintf("%v cannot be exported to %s: %s", s.Verb, language, why)}
		}
	}
	for _, c := range e.everHeld {
		if c.pending {
			e.line = c.line
			e.note("left out: it waits for a user event that is never set")
		}
	}
	e.comment("The end: a failure that nothing has waited for shows here.")
	e.finishAll()
	if e.ordinal == nil {
		e.ordinal = new(device)
	}
	return e.assemble(e.dialect.runtime(), int(*e.ordinal), e.notes), e.notes, nil
}

// refusal is the panic for a statement that has no counterpart.
type refusal string

const noCall refusal = "it makes no call here"

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

func catch(work func()) (why refusal) {
	defer func() {
		if p := recover(); p != nil {
			var refused bool
			if why, refused = p.(refusal); !refused {
				panic(p)
			}
		}
	}()
	work()
	return ""
}

func (e *exporter) note(format string, args ...any) {
	e.notes = append(e.notes, Note{e.line, fmt.Sprintf(format, args...)})
}

func (e *exporter) export(s *pitext.Statement) {
	for name := range s.Uses() {
		if _, defined := e.objects[name]; !defined {
			for _, implied := range pitext.Implied(name) {
				e.export(&implied)
			}
		}
	}
	e.statement = s
	for _, name := range s.Names {
		e.objects[name] = nil
	}
	if s.Line != 0 {
		e.caption = fmt.Sprintf("line %d: %s", e.line, plain.Abridged(s.String(), longestComment))
	}
	if s.Result == abi.Success && !s.AnyResult {
		e.lower(s)
	} else {
		e.lowerFailing(s)
	}
	e.caption = ""
}

// lowerFailing exports a call that may or must fail. The driver has other
// codes than PI, so any error will do. A failed call changes nothing, so one
// with no counterpart can be left out.
func (e *exporter) lowerFailing(s *pitext.Statement) {
	start, indent, before := e.body.Len(), e.indent, 0
	why := catch(func() {
		e.dialect.attempt(func() {
			if before = e.body.Len(); s.Result == abi.ErrInvalidContext {
				refuse("all contexts become one")
			}
			if e.lower(s); e.body.Len() == before {
				panic(noCall)
			}
		})
	})
	if why != "" {
		e.body.Truncate(start)
		e.indent = indent
	}
	switch {
	case s.AnyResult && why != "" && why != noCall:
		e.note("left out, as if it had failed: %s", why)
	case s.AnyResult:
	case why != "":
		e.note("%v should give %s, which is not checked: %s", s.Verb, pitext.ResultName(s.Result), why)
	default:
		e.printf("must_have_failed(%d, %s);", e.line, quote([]byte(pitext.ResultName(s.Result))))
	}
}

// fails reports whether the statement's call must fail, and so must change nothing.
func (e *exporter) fails() bool { return e.statement.Result != abi.Success && !e.statement.AnyResult }

func (e *exporter) define(object any) {
	if names := e.statement.Names; len(names) > 0 && !e.fails() {
		e.objects[names[0]] = object
	}
}

// identifier names what the statement makes. The prefix keeps the file's names apart from the language's.
func (e *exporter) identifier(prefix string) string {
	switch names := e.statement.Names; {
	case len(names) == 0 || names[0] == pitext.Blank:
		return e.fresh(prefix)
	case names[0] == pitext.StockProgram:
		return "stock_program"
	default:
		return prefix + "_" + names[0]
	}
}

// object returns what a handle stands for.
func object[T any](e *exporter, v pitext.Value) T {
	ref, named := v.(pitext.Ref)
	if !named {
		refuse("a null or raw handle has no counterpart")
	}
	found, ok := e.objects[ref.Name].(T)
	if !ok {
		refuse("%s comes from a query, or from a call that fails", ref.Name)
	}
	return found
}

func (e *exporter) number(name string) uint64 { return numberOf(e.statement, name) }

func numberOf(s *pitext.Statement, name string) uint64 {
	n, _ := s.Get(name).(pitext.Number)
	return uint64(n)
}

// list returns a list, cut to the length that the line states for it.
func (e *exporter) list(name string) pitext.List {
	items, _ := e.statement.Get(name).(pitext.List)
	if stated, ok := e.statement.Arg(e.statement.Verb.Param(name).Count).(pitext.Number); ok && items != nil {
		if uint64(stated) > uint64(len(items)) {
			refuse("%s is shorter than its stated length", name)
		}
		return items[:stated]
	}
	return items
}
