// Package replay runs a .pi file. It stands where a guest and its SDK would:
// it lays each call's arguments out in guest memory, and makes the call.
package replay

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

// The kinds of finding for a line that does not go as written.
const (
	WrongResult = "wrong-result"
	WrongOutput = "wrong-output"
	WrongBytes  = "wrong-bytes"
	// BadAccess is a write, expect or read outside the memory that it names.
	BadAccess = "bad-access"
)

// Host serves calls as it does for a guest.
type Host interface {
	Call(call spec.CallID, site plugins.SiteID, args []uint64) abi.Result
	// Grow says how much of its memory the file now uses.
	Grow(size uint64)
}

// File is a .pi file that is ready to run.
type File struct {
	name       string
	statements []pitext.Statement
}

// Load parses a file, and reads those that it refers to from folder.
func Load(name string, text []byte, folder string) (*File, error) {
	program, err := pitext.Parse(text)
	if err == nil {
		err = program.Embed(folder)
	}
	if mistake, ok := errors.AsType[*pitext.Error](err); ok {
		mistake.File = name
		return nil, mistake
	}
	return &File{name: name, statements: program.Statements}, err
}

// Stack returns the line that a site stands for, which a backend may have made up.
func (f *File) Stack(site plugins.SiteID) []plugins.Frame {
	if site == 0 || int(site) > len(f.statements) {
		return nil
	}
	s := &f.statements[site-1]
	return []plugins.Frame{{Function: plain.Abridged(s.String(), shown), File: f.name, Line: s.Line}}
}

// Note says where a site is, for a recording of the run.
func (f *File) Note(site plugins.SiteID) string {
	return "line " + strconv.Itoa(f.statements[site-1].Line)
}

// shown is how much of a statement or a value a message has.
const shown = 200

// Run makes the file's calls, and returns the finding for the first line that
// does not go as written, if any does. An error means that the file cannot be run.
func (f *File) Run(host Host, memory []byte, print func(line string)) (failed *plugins.Finding, err error) {
	names := 0
	for i := range f.statements {
		names += len(f.statements[i].Names)
	}
	m := &machine{host: host, print: print, names: make(map[string]*binding, names), copyQueues: map[[2]uint64]uint64{}}
	m.scope.Address = m.address
	m.heap = newHeap(memory, host.Grow, f.statements)
	for i := range f.statements {
		s := &f.statements[i]
		m.site = plugins.SiteID(i + 1)
		err := m.execute(s)
		if mismatch, ok := errors.AsType[*failure](err); ok {
			origin := plugins.Origin{Call: s.Verb.String(), Number: m.calls, Site: m.site}
			role := "in"
			if _, isCall := s.Verb.Call(); !isCall {
				role, origin.Call = "after", m.lastCall.String()
			}
			return &plugins.Finding{
				Kind: mismatch.kind, Message: fmt.Sprintf("%s:%d: %v", f.name, s.Line, err),
				Calls: []plugins.Party{{Role: role, Origin: origin}},
			}, nil
		}
		if err != nil {
			return nil, &pitext.Error{File: f.name, Line: s.Line, Column: 1, Message: err.Error()}
		}
	}
	return nil, nil
}

// failure is a line that did not go as written.
type failure struct{ kind, message string }

func (f *failure) Error() string { return f.message }

func fail(kind, format string, args ...any) error {
	return &failure{kind, fmt.Sprintf(format, args...)}
}

// machine is the state of one run.
type machine struct {
	host  Host
	print func(string)
	heap  *heap
	scope pitext.Scope
	names map[string]*binding
	// copyQueues has a queue for each context and device whose memory a line has read or written.
	copyQueues map[[2]uint64]uint64

	site     plugins.SiteID
	calls    uint64
	lastCall spec.CallID
	frame    frame
}

// binding is what a name stands for. The name from a call that failed is null.
type binding struct {
	value uint64
	// The rest is for memory. Device memory has no view.
	size, view      uint64
	context, device uint64
}

func (m *machine) address(ref pitext.Ref) uint64 {
	return m.names[ref.Name].value + uint64(ref.Offset)
}

func (m *machine) execute(s *pitext.Statement) error {
	for name := range s.Uses() {
		if m.names[name] != nil {
			continue
		}
		for _, implied := range pitext.Implied(name) {
			if err := m.execute(&implied); err != nil {
				return fmt.Errorf("in the implied set-up, %w", err)
			}
		}
	}
	defer m.heap.endStatement()
	switch s.Verb {
	case pitext.Define:
		m.names[s.Names[0]] = &binding{}
		m.scope.Define(s)
		return nil
	case pitext.Buffer:
		return m.buffer(s)
	case pitext.Write, pitext.Expect, pitext.Read:
		return m.access(s)
	}
	if err := m.setKernelArgs(s); err != nil {
		return err
	}
	return m.call(s)
}

// setKernelArgs makes the calls that a launch's args stand for.
func (m *machine) setKernelArgs(launch *pitext.Statement) error {
	args, _ := launch.Arg(pitext.KernelArgs).(pitext.List)
	for i := range args {
		set := launch.SetArg(i)
		if err := m.call(&set); err != nil {
			return fmt.Errorf("for argument %d, %w", i, err)
		}
	}
	return nil
}

// invoke makes one call, and sees it through as an SDK does. A file has no code, so callbacks are only taken.
func (m *machine) invoke(call spec.CallID, args ...uint64) abi.Result {
	if !spec.Calls[call].Quiet {
		m.calls++
		m.lastCall = call
	}
	result := m.host.Call(call, m.site, args)
	for result > 0 {
		const notifyOffset = 8
		for m.host.Call(spec.TakeCallback, 0, []uint64{m.heap.answer}) == abi.Success && m.heap.load(m.heap.answer+notifyOffset, 4) != 0 {
			continue
		}
		result = m.host.Call(spec.ResumeWait, 0, []uint64{uint64(result)})
	}
	return result
}

// ask makes a call whose last parameter is an output of the given width, and returns that.
func (m *machine) ask(width int, call spec.CallID, args ...uint64) (uint64, abi.Result) {
	m.heap.store(m.heap.answer, width, 0)
	result := m.invoke(call, append(args, m.heap.answer)...)
	return m.heap.load(m.heap.answer, width), result
}
