// Package record writes a guest's calls as a .pi file, with the bytes that it
// gave to commands and those that it got back.
//
// A call's line is in the log before the call starts, and is put right once
// the call has returned, so the log is a valid program at every instant.
package record

import (
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/plugins"
)

// Config is all that a recorder needs.
type Config struct {
	Guest observe.Guest
	Log   *observe.Log
	// MemoryFile lies behind the guest's memory.
	MemoryFile *os.File
	// Views keeps the mirrored views, and tells of the paged ones.
	Views *mirror.Views
	// Watcher, unless nil, finds the pages that the guest has written.
	Watcher *Watcher
	// Steps says that commands run only during the guest's calls.
	Steps bool
	// Note, unless nil, gives the comment for the line of a call made at a site.
	Note func(plugins.SiteID) string
}

// Recorder is an [observe.Observer].
type Recorder struct {
	config Config
	names
	memories
	graph

	call  call
	plans [math.MaxUint8 + 1]*plan
	// line is the call in progress as the log has it, if it has it.
	line, scratch []byte
	// suspended has the calls that returned a ticket, by that.
	suspended map[abi.Result]*call
	// ended says that the wait of the call in progress is over, and concluded that its line is in the log.
	ended, concluded bool
	// closing says that the guest has ended.
	closing bool
	// note is the comment of the latest call.
	note string
}

// call is one of the guest's calls.
type call struct {
	*plan
	args      []uint64
	statement pitext.Statement
	// spelt says that its line was written with no statement.
	spelt bool
	// written says that the line of a suspended call is in the log, and event names the one that it will give.
	written bool
	event   handleName
	// unreadable says that an argument lies outside the guest's memory, which the text form cannot say.
	unreadable bool
}

func (c *call) arg(name string) uint64 {
	if i := c.Param(name); i >= 0 {
		return c.args[i]
	}
	return 0
}

// New returns a recorder for a session that has not yet had a call.
func New(config Config) (*Recorder, error) {
	r := &Recorder{config: config, suspended: map[abi.Result]*call{}}
	r.names = names{counts: map[string]int{}, points: map[[2]uint32]pitext.Value{}, blobs: map[digest]string{}}
	r.graph = graph{first: 1, queues: map[plugins.ObjectID]*queueOrder{}}
	r.call.plan = r.planFor(spec.QueueFinish) // for a guest that ends with no call
	config.Views.Follow(r)
	return r, r.open()
}

// emit adds a statement, ahead of the call in progress.
func (r *Recorder) emit(s pitext.Statement) {
	r.scratch = s.Append(r.scratch[:0])
	r.add(r.scratch)
}

func (r *Recorder) add(text []byte) {
	r.config.Log.Add(text)
	if len(r.line) > 0 {
		r.config.Log.Propose(r.line)
	}
}

// settled reports whether a call neither starts a command nor lets one run, so that memory need not be looked at.
func (c *call) settled() bool { return c.inert || c.id == spec.USMReclaim && c.args[0] == 0 }

func (c *call) makesEvent() bool { return c.eventAt >= 0 && c.args[c.eventAt] != 0 }

// Before implements [observe.Observer].
func (r *Recorder) Before(id spec.CallID, site plugins.SiteID, args []uint64) {
	if r.config.Log.Full() {
		return
	}
	c := &r.call
	c.plan, c.args, c.spelt, r.ended, r.concluded = r.planFor(id), c.args[:0], false, false, false
	for i, mask := range c.masks {
		c.args = append(c.args, args[i]&mask)
	}
	if !c.settled() {
		r.captureWrites(c)
	}
	r.giveOwnPages(c, args)
	if c.Quiet {
		return
	}
	if r.config.Note != nil {
		r.note = r.config.Note(site)
	}
	if r.line, c.spelt = r.spell(r.line, c); c.spelt {
		r.config.Log.Propose(r.line)
		return
	}
	r.line = r.line[:0]
	if r.describe(c, false); !c.unreadable {
		r.line = c.statement.Append(r.line)
		r.config.Log.Propose(r.line)
	}
}

// After implements [observe.Observer].
func (r *Recorder) After(result abi.Result) {
	if r.config.Log.Full() {
		return
	}
	c := &r.call
	proposed := len(r.line) > 0
	r.line = r.line[:0]
	switch {
	case c.spelt && result == abi.Success:
		r.config.Log.Keep()
		if c.makesEvent() {
			r.setHandle(uint32(r.load(c.args[c.eventAt], 4)), r.newHandleName(eventKind))
		}
	case c.id == spec.ResumeWait:
		r.resumed(abi.Result(c.args[0]), result)
	case c.id == spec.TakeCallback && result == abi.Success:
		r.tookCallback(c)
	case c.Quiet:
	case result == abi.Success && proposed && isRoutine(c):
		r.config.Log.Keep()
		r.succeeded(c)
	case result > 0:
		r.config.Log.Propose(nil)
		if c.spelt {
			r.describe(c, false)
		}
		r.suspend(c, result)
	default:
		r.config.Log.Propose(nil)
		r.conclude(c, result)
	}
	if r.concluded = true; !c.settled() {
		r.outwait()
		r.noteResults()
		if r.config.Watcher.worthDiscounting() && !r.answersInView(c) {
			r.config.Watcher.discountFaults()
		}
	}
}

// answersInView reports whether the host may have put a call's outputs in a view. A resumed wait gives those of an earlier call.
func (r *Recorder) answersInView(c *call) bool {
	for i := range c.Params {
		if p := &c.Params[i]; p.Mode == spec.Out && r.overlapsView(c.args[i], max(c.arg(p.Count), 1)*uint64(p.Type.Size)) {
			return true
		}
	}
	return c.id == spec.ResumeWait
}

// Close notes what the guest left in memory, as it ends or traps.
func (r *Recorder) Close() {
	if len(r.line) == 0 && !r.config.Log.Full() {
		r.closing = true
		r.captureWrites(&call{plan: r.planFor(spec.QueueFinish)})
		r.credit = unlimited
		r.noteResults()
	}
}

// isRoutine reports whether the line of a call that succeeds could be written in advance.
func isRoutine(c *call) bool {
	named := c.statement.Verb.Named()
	return named == nil || named.Count == ""
}

// conclude writes the line of a call whose result is known.
func (r *Recorder) conclude(c *call, result abi.Result) {
	s := &c.statement
	if result != abi.Success {
		// A failure may rest on what is otherwise left out.
		r.describe(c, true)
		s.Result = result
	} else if !isRoutine(c) && !r.noteAnswer(c) {
		return
	}
	if c.unreadable {
		r.config.Log.Add(pitext.Comment(fmt.Sprintf("left out: %v gave %s, with an argument that cannot be written here", c.id, pitext.ResultName(result))))
		return
	}
	if r.emit(*s); result == abi.Success {
		r.succeeded(c)
	}
}

// succeeded takes in what a call has made or freed. Its line is in the log.
func (r *Recorder) succeeded(c *call) {
	switch named := c.statement.Verb.Named(); {
	case c.id == spec.USMFree:
		r.free(c.arg("ptr"))
	case c.id == spec.EventSetCallback:
		// The guest may release the event, and a replay has to ask after it.
		r.emit(eventCall(spec.EventRetain, c.statement.Arg("event"), "for its callback"))
	case named != nil && named.Count == "" && len(c.statement.Names) > 0:
		r.bind(c, named)
	}
}

func eventCall(id spec.CallID, event pitext.Value, comment string) pitext.Statement {
	return pitext.Statement{Verb: pitext.Verb(id), Args: []pitext.Arg{{Name: "event", Value: event}}, Comment: comment}
}

// suspend handles a call that stops for the guest's callbacks, whose own calls
// come next. Its line goes where its effect is: a wait's at its end, and any other's here.
func (r *Recorder) suspend(c *call, ticket abi.Result) {
	kept := *c
	kept.args, kept.statement.Args, kept.statement.Names = slices.Clone(c.args), slices.Clone(c.statement.Args), slices.Clone(c.statement.Names)
	s := &kept.statement
	switch {
	case c.arg("blocking") != 0:
		kept.event = r.newHandleName(eventKind)
		s.Names = []string{kept.event.String()}
		event := pitext.Ref{Name: s.Names[0]}
		r.emit(s.With("blocking", nil))
		*s = pitext.Statement{Verb: pitext.Verb(spec.EventsWait), Args: []pitext.Arg{{Name: "events", Value: pitext.List{event}}}, Comment: s.Comment}
	case c.id == spec.EventSetStatus, c.id == spec.EventGetInfo, c.id == spec.QueueGetInfo:
		r.conclude(c, abi.Success)
		return
	}
	r.suspended[ticket] = &kept
	r.resumed(ticket, ticket)
}

func (r *Recorder) resumed(ticket, result abi.Result) {
	c := r.suspended[ticket]
	if c == nil {
		return
	}
	delete(r.suspended, ticket)
	if !c.written && (result <= 0 || r.ended) {
		// With a ticket, the result is not known until the callbacks have run.
		c.statement.Result, c.statement.AnyResult, c.written = min(result, 0), result > 0, true
		r.emit(c.statement)
	}
	if result > 0 {
		r.suspended[result] = c
	} else if out := c.arg("event"); result == abi.Success && c.arg("blocking") != 0 && out != 0 {
		r.setHandle(uint32(r.load(out, 4)), c.event)
	}
}

// tookCallback makes a replay learn what a callback tells the guest.
func (r *Recorder) tookCallback(c *call) {
	const statusOffset, notifyOffset = 4, 8
	at := c.args[0]
	status := int32(r.load(at+statusOffset, 4))
	if r.load(at+notifyOffset, 4) == 0 || status > 0 {
		return
	}
	s := eventCall(spec.EventGetInfo, r.handle(eventKind, r.load(at, 4)), "its callback runs")
	s.Args = append(s.Args, pitext.Arg{Name: "key", Value: pitext.Number(abi.EventInfoCommandExecutionStatus)})
	s.Outputs, s.Until = []pitext.Arg{{Name: "value", Value: pitext.Number(status)}}, true
	r.emit(s)
}

// bytes returns a range of the guest's memory, unless it has none such.
func (r *Recorder) bytes(at, size uint64) ([]byte, bool) {
	memory := r.config.Guest.Memory()
	if end := uint64(len(memory)); at > end || size > end-at {
		return nil, false
	}
	return memory[at : at+size], true
}

func (r *Recorder) load(at uint64, width int) uint64 {
	word, _ := r.bytes(at, uint64(width))
	return pitext.Word(word)
}
