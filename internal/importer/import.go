// Package importer turns a pasted SYCL_PI_TRACE or SYCL_UR_TRACE log into a
// .pi program. A log holds no data and no kernels, so the program has the
// log's allocations, commands and order, and a list of what had to be guessed.
package importer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plain"
)

// MaxLogSize is the largest log that Import takes.
const MaxLogSize = 1 << 30

type importer struct {
	Imported
	notes map[string]*Note
	// c is the call at hand.
	c call
	// isPI says which layer the log is of. Its first call decides.
	isPI bool
	// lastFailure is the latest statement whose call failed in the log, or -1.
	lastFailure int
	counts      map[string]int
	// sawStart says that the log has the making of a context, and so of all that follows.
	sawStart bool

	device   uint64
	contexts map[uint64]string
	queues   map[uint64]*object
	events   map[uint64]*object
	// recent are the events that the program may still hold, oldest first.
	recent  []*object
	kernels map[uint64]string
	memory  memoryMap
	// launched says that a stand-in kernel has run.
	launched bool
}

// Import reads a log.
func Import(log []byte) (*Imported, error) {
	if len(log) > MaxLogSize {
		return nil, fmt.Errorf("the log is over the limit of %d GiB: keep only its end", MaxLogSize>>30)
	}
	m := &importer{
		notes: map[string]*Note{}, lastFailure: -1, counts: map[string]int{}, memory: newMemoryMap(),
		contexts: map[uint64]string{}, queues: map[uint64]*object{}, events: map[uint64]*object{}, kernels: map[uint64]string{},
	}
	for c := range calls(string(plain.Decode(log))) {
		if m.c.line == 0 {
			m.isPI = c.isPI
		}
		m.c = c
		if why := m.take(); why != "" {
			m.leaveOut(why)
		}
	}
	switch {
	case m.c.line == 0:
		return nil, errors.New("it has no call of a trace: make one with SYCL_UR_TRACE=2, or with SYCL_PI_TRACE=2 before DPC++ 2025, and keep stdout")
	case len(m.Program.Statements) == 0:
		return nil, fmt.Errorf("it has no allocation, command or wait that can be imported\n%s", m.Report())
	}
	m.Program.Statements = m.memory.complete(m.Program.Statements)
	return &m.Imported, nil
}

func (c *call) failed() bool {
	return c.result != "" && c.result != "0" && !strings.HasSuffix(c.result, "SUCCESS")
}

func (c *call) shortResult() string { return fmt.Sprintf("%.80s", c.result) }

func isCommand(name string) bool { return strings.Contains(name, "Enqueue") }

// take imports the call at hand, or says why not.
func (m *importer) take() (whyNot string) {
	c := &m.c
	id, known := spec.Lookup(c.name)
	convert := converters[id]
	switch {
	case c.isPI != m.isPI:
		return "it belongs to another layer than the log's first call"
	case known && convert != nil && c.damage == "":
		if missing := m.unreadable(pitext.Verb(id)); missing != "" {
			return "the log does not show its " + missing
		}
		return convert(m, pitext.Verb(id))
	case c.damage != "" && (convert != nil && known || c.result == ""):
		return c.damage
	case isCommand(c.name) && c.out != 0:
		m.command(pitext.Verb(spec.EnqueueEventsWait), "for "+c.logged)
		return "it has no counterpart, so a marker keeps its order"
	case isCommand(c.name), strings.Contains(c.name, "Mem") && !strings.Contains(c.name, "Info"):
		return "it has no counterpart"
	case strings.Contains(c.name, "Get"), strings.Contains(c.name, "Select"):
		return "a query"
	case strings.Contains(c.name, "Program"), strings.Contains(c.name, "Kernel"):
		return "a log holds no code and no argument's value"
	}
	return "set-up, clean-up, or a call with no counterpart"
}

// numberParams are those that pass from the log to the program as they are.
var numberParams = []string{"size", "width", "height", "pitch", "dst_pitch", "src_pitch", "alignment", "blocking"}

// unreadable returns an argument that a cut or an edit has spoiled, if there is one.
func (m *importer) unreadable(verb pitext.Verb) string {
	for _, p := range verb.Params() {
		readable := true
		switch text := m.c.arg(p.Name).text; {
		case p.Mode == spec.Out:
		case p.Required && slices.Contains(numberParams, p.Name):
			_, readable = parseNumber(text)
		case p.Shape == pitext.IsPointer, p.Name == "queue":
			readable = address(text) != 0 || text == "nullptr" || text != "" && strings.Trim(text, "0x") == ""
		}
		if !readable {
			return p.Name
		}
	}
	return ""
}

func parseNumber(text string) (uint64, bool) {
	switch {
	case text == "", text == "false":
		return 0, text != ""
	case text == "true":
		return 1, true
	case text[0] == '-':
		n, err := strconv.ParseInt(text, 0, 64)
		return uint64(n), err == nil
	}
	n, err := strconv.ParseUint(text, 0, 64)
	return n, err == nil
}

func (m *importer) number(name string) uint64 {
	n, _ := parseNumber(m.c.arg(name).text)
	return n
}

func (m *importer) address(name string) uint64 { return address(m.c.arg(name).text) }

// newName returns prefix1, prefix2 and so on. The first context and queue are the implied ones.
func (m *importer) newName(prefix string) string {
	if m.counts[prefix]++; m.counts[prefix] == 1 && pitext.IsSetUp(prefix) {
		return prefix
	}
	return prefix + strconv.Itoa(m.counts[prefix])
}

// statement builds a line from args and the call's numbers, with no argument that is the default.
func (m *importer) statement(verb pitext.Verb, args map[string]pitext.Value) pitext.Statement {
	s := pitext.Statement{Verb: verb, Args: make([]pitext.Arg, 0, len(args)+1)}
	for _, p := range verb.Params() {
		v, given := args[p.Name]
		if !given && p.Mode != spec.Out && slices.Contains(numberParams, p.Name) {
			v = pitext.Number(m.number(p.Name))
		}
		if list, isList := v.(pitext.List); isList && len(list) > 0 || !isList && v != nil && v != p.Default {
			s.Args = append(s.Args, pitext.Arg{Name: p.Name, Value: v})
		}
	}
	return s
}

// add appends a line that the log does not have, and returns its index.
func (m *importer) add(name string, s pitext.Statement) int {
	if name != "" {
		s.Names = []string{name}
	}
	// append alone would grow a long list by only a quarter, and so copy it many times.
	if all := m.Program.Statements; len(all) == cap(all) {
		m.Program.Statements = slices.Grow(all, len(all))
	}
	m.Program.Statements = append(m.Program.Statements, s)
	return len(m.Program.Statements) - 1
}

// addCall appends the line for the call at hand. A failure in the log is no expectation,
// since right programs have them too. The last must succeed, so that a run stops there if it recurs.
func (m *importer) addCall(name string, s pitext.Statement, remark string) int {
	s.Comment = strings.TrimSuffix(fmt.Sprintf("line %d, %s", m.c.line, remark), ", ")
	switch {
	case m.c.failed():
		s.Comment += ", gave " + m.c.shortResult()
		if m.lastFailure >= 0 {
			m.Program.Statements[m.lastFailure].AnyResult = true
		}
		m.lastFailure = len(m.Program.Statements)
		m.guess("the last call that failed is the bug, and must succeed; the results of earlier ones do not matter")
	case m.c.result == "":
		s.Comment += ", never returned"
	}
	return m.add(name, s)
}
