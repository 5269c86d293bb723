package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

type args = map[string]pitext.Value

// converters import the calls that a log says enough about. Each returns why it could not, if so.
var converters = map[spec.CallID]func(*importer, pitext.Verb) string{
	spec.ContextCreate: (*importer).createContext, spec.KernelCreate: (*importer).createKernel,
	spec.QueueCreate: (*importer).createQueue, spec.QueueCreateWithProperties: (*importer).createQueue,
	spec.QueueFinish: (*importer).onQueue, spec.QueueFlush: (*importer).onQueue,
	spec.QueueRetain: (*importer).count, spec.QueueRelease: (*importer).count, spec.EventRetain: (*importer).count, spec.EventRelease: (*importer).count,
	spec.USMHostAlloc: (*importer).allocate, spec.USMDeviceAlloc: (*importer).allocate, spec.USMSharedAlloc: (*importer).allocate, spec.USMFree: (*importer).free,
	spec.USMEnqueueMemcpy: (*importer).transfer, spec.USMEnqueueMemset: (*importer).transfer, spec.USMEnqueueFill: (*importer).transfer,
	spec.USMEnqueueMemcpy2D: (*importer).transfer, spec.USMEnqueueMemset2D: (*importer).transfer, spec.USMEnqueueFill2D: (*importer).transfer,
	spec.USMEnqueuePrefetch: (*importer).transfer, spec.USMEnqueueMemAdvise: (*importer).transfer,
	spec.EnqueueEventsWait: (*importer).transfer, spec.EnqueueEventsWaitWithBarrier: (*importer).transfer, spec.EnqueueTimestampRecordingExp: (*importer).transfer,
	spec.EnqueueKernelLaunch: (*importer).launch, spec.EventsWait: (*importer).wait, spec.EventGetInfo: (*importer).poll,
}

// object is a queue or an event.
type object struct {
	name, context string
	// references is 0 once it is released, and for one from before the log's start, whose count is unknown.
	references int
}

// createContext makes nothing yet: SYCL makes contexts that it never uses, and the first in use is the implied one.
func (m *importer) createContext(pitext.Verb) string {
	m.sawStart = true
	delete(m.contexts, m.c.out)
	return "a context is made at its first use"
}

func (m *importer) context(handle uint64) string {
	if device := m.address("device"); device != 0 && device != m.device {
		if m.device != 0 {
			m.guess("the log has several devices, and all are taken as one")
		}
		m.device = device
	}
	if m.contexts[handle] == "" {
		if m.contexts[handle] = m.newName("context"); !pitext.IsImplied(m.contexts[handle]) {
			m.add(m.contexts[handle], pitext.Statement{Verb: pitext.Verb(spec.ContextCreate)})
		}
	}
	return m.contexts[handle]
}

const inOrderGuess = "so it is taken as in order, which is legal for either kind"

func (m *importer) createQueue(verb pitext.Verb) string {
	q := &object{context: m.context(m.address("context")), name: m.newName("queue"), references: 1}
	var flags abi.QueueFlags
	switch text := m.c.arg("flags").text; {
	case verb == pitext.Verb(spec.QueueCreateWithProperties):
		m.guess("the log does not show a queue's properties, " + inOrderGuess)
	case m.c.isPI:
		flags = abi.QueueFlags(m.number("flags"))
	default:
		flags = abi.QueueFlags(m.flags(text, "UR_QUEUE_FLAG_", pitext.Verb(spec.QueueCreate).Param("flags")))
	}
	m.addCall(q.name, m.statement(pitext.Verb(spec.QueueCreate), args{"context": pitext.Ref{Name: q.context}, "flags": pitext.Number(flags)}), "")
	m.queues[m.c.out] = q
	return ""
}

// urFlagNames turns UR's names for flags into PI's.
var urFlagNames = strings.NewReplacer("CLEAR_", "UNSET_", "_BY_DEVICE", "_BY", "SUBMISSION_BATCHED", "SUBMISSION_NO_IMMEDIATE")

func (m *importer) flags(text, prefix string, p *pitext.Param) (flags uint64) {
	for name := range strings.SplitSeq(text, "|") {
		name = strings.TrimPrefix(name, prefix)
		if flag, found := p.Type.Enum.Find(urFlagNames.Replace(name)); found {
			flags |= uint64(flag.Number)
		} else if name != "" && name != "0" && name != "DEFAULT" {
			m.guess(fmt.Sprintf("the flag %.60s has no counterpart, and is dropped", name))
		}
	}
	return flags
}

func (m *importer) queue() *object {
	handle := m.address("queue")
	if m.queues[handle] == nil {
		// In a log of 2020, which shows no outputs, it is the one made last.
		if m.queues[handle] = m.queues[0]; m.queues[0] != nil {
			m.guess("the log does not show what a call gives, so a new queue's handle is taken from its first use")
			delete(m.queues, 0)
			return m.queues[handle]
		}
		m.guess("the log does not show where a queue was made, " + inOrderGuess)
		m.queues[handle] = &object{name: m.newName("queue"), context: "context"}
		m.add(m.queues[handle].name, pitext.Statement{Verb: pitext.Verb(spec.QueueCreate), Comment: "guessed"})
	}
	return m.queues[handle]
}

func (m *importer) onQueue(verb pitext.Verb) string {
	m.addCall("", m.statement(verb, args{"queue": pitext.Ref{Name: m.queue().name}}), "")
	return ""
}

// count imports a retain or a release.
func (m *importer) count(verb pitext.Verb) string {
	noun := verb.Params()[0].Name
	o := m.events[m.address(noun)]
	if noun == "queue" {
		o = m.queues[m.address(noun)]
	}
	if o == nil || o.references == 0 {
		return "the log does not show where its " + noun + " was made"
	}
	if o.references++; strings.HasSuffix(verb.String(), "Release") {
		o.references -= 2
	}
	m.addCall("", m.statement(verb, args{noun: pitext.Ref{Name: o.name}}), "")
	return ""
}

// maxGuessedEvents bounds the search for the events that a PI log does not show.
const maxGuessedEvents = 256

// waitList returns the events of a list that the program has.
func (m *importer) waitList(name string) (list pitext.List) {
	count := m.number("num_events")
	shown := m.c.arg(name).items
	shown = shown[:min(uint64(len(shown)), count)]
	for _, item := range shown {
		if e := m.events[address(item)]; e != nil && e.references > 0 {
			list = append(list, pitext.Ref{Name: e.name})
		} else {
			m.guess("the log does not show where an event was made, so it is taken as complete")
		}
	}
	missing := count - uint64(len(shown))
	if missing > 0 {
		m.guess("the log does not show all of a wait list, so the rest is taken to be the latest events that are still held")
	}
	for i := len(m.recent) - 1; i >= max(0, len(m.recent)-maxGuessedEvents) && missing > 0; i-- {
		if e := m.recent[i]; e.references > 0 && (len(list) == 0 || list[0] != pitext.Ref{Name: e.name}) {
			list, missing = append(list, pitext.Ref{Name: e.name}), missing-1
		}
	}
	return list
}

func (m *importer) command(verb pitext.Verb, remark string) { m.commandWith(verb, args{}, remark) }

func (m *importer) commandWith(verb pitext.Verb, given args, remark string) {
	given["queue"], given["wait_list"] = pitext.Ref{Name: m.queue().name}, m.waitList("wait_list")
	name := ""
	if m.c.out != 0 && !m.c.failed() {
		name = m.newName("e")
		m.events[m.c.out] = &object{name: name, references: 1}
		for len(m.recent) > 0 && m.recent[len(m.recent)-1].references == 0 {
			m.recent = m.recent[:len(m.recent)-1]
		}
		m.recent = append(m.recent, m.events[m.c.out])
	}
	m.addCall(name, m.statement(verb, given), remark)
}

// transfer imports a copy, a fill, a hint or a marker.
func (m *importer) transfer(verb pitext.Verb) string {
	given := args{}
	for _, name := range []string{"dst", "src", "ptr"} {
		if verb.Param(name) == nil {
			continue
		}
		extent := m.number("size")
		if rows := m.number("height"); verb.Param("height") != nil && rows > 0 {
			extent = (rows-1)*cmp.Or(m.number(name+"_pitch"), m.number("pitch")) + m.number("width")
		}
		isFill := name == "ptr" && (verb.Param("value") != nil || verb.Param("pattern") != nil)
		given[name] = m.pointer(name, extent, isFill || name == "ptr" && !m.sawStart)
	}
	switch {
	case verb.Param("pattern") != nil:
		size := m.number("pattern_size")
		if size == 0 || size > pitext.MaxDataSize {
			return "the log does not show a usable size of its pattern"
		}
		m.guess("the log does not show a fill's pattern, so each byte is 1")
		given["pattern"] = pitext.Data{{Form: pitext.U8, Bytes: []byte{1}, Repeat: size}}
	case verb.Param("value") != nil:
		given["value"] = pitext.Number(uint8(m.number("value")))
	case verb.Param("advice") != nil:
		given["advice"] = pitext.Number(m.advice(verb.Param("advice")))
	}
	m.commandWith(verb, given, "")
	return ""
}

// advice reads any of the numberings that advice has had.
func (m *importer) advice(p *pitext.Param) uint64 {
	const firstNamed, lastNamed, lastRaw = 101, 110, 6
	switch n := uint64(uint32(m.number("advice"))); {
	case !m.c.isPI:
		return m.flags(m.c.arg("advice").text, "UR_USM_ADVICE_FLAG_", p)
	case n >= firstNamed && n <= lastNamed:
		m.guess("advice from 101 to 110 is taken in PI's numbering of 2022")
		return 1 << (n - firstNamed)
	case n > 2 && n <= lastRaw:
		m.guess("advice from 3 to 6 is taken as bits, though in 2021 it was CUDA's own number")
		fallthrough
	default:
		return n
	}
}

func (m *importer) createKernel(pitext.Verb) string {
	m.kernels[m.c.out] = fmt.Sprintf("%.200s", m.c.arg("name").first())
	return "a log holds no code, so only the kernel's name is kept"
}

func (m *importer) launch(verb pitext.Verb) string {
	remark := "for " + cmp.Or(m.kernels[m.address("kernel")], "a kernel")
	if m.launched = true; m.queue().context != "context" {
		m.guess("a launch in a later context is a marker, since the stock kernels belong to the first")
		m.command(pitext.Verb(spec.EnqueueEventsWait), remark)
		return ""
	}
	m.guess("the log holds no kernel, so count_items stands in for each, and touches none of the program's memory")
	const counter = "counter"
	if m.counts[counter]++; m.counts[counter] == 1 {
		m.add(counter, m.statement(pitext.Verb(spec.USMHostAlloc), args{"size": pitext.Number(4), "alignment": nil}))
	}
	dims := min(max(m.number("work_dim"), 1), 3)
	sizes := func(name string) (list pitext.List) {
		size, shown := parseNumber(m.c.arg(name).first())
		switch {
		case !shown && name == "local_size":
			if m.address(name) != 0 {
				m.guess("the log does not show a launch's local size, so pihost chooses one")
			}
			return nil
		case !shown:
			m.guess("the log does not show a launch's size, so it has one item")
			size = 1
		case dims > 1:
			m.guess("the log shows only a launch's first dimension, so the others are 1")
		}
		return append(pitext.List{pitext.Number(size)}, slices.Repeat(pitext.List{pitext.Number(1)}, int(dims-1))...)
	}
	m.commandWith(verb, args{
		"kernel": pitext.Ref{Name: "count_items"}, pitext.KernelArgs: pitext.List{pitext.Ref{Name: counter}},
		"global_size": sizes("global_size"), "local_size": sizes("local_size"),
	}, remark)
	return ""
}

func (m *importer) wait(verb pitext.Verb) string {
	if events := m.waitList("events"); len(events) > 0 {
		m.addCall("", m.statement(verb, args{"events": events}), "")
		return ""
	}
	if len(m.queues) == 0 || !m.c.isPI || len(m.events) > 0 {
		return "the log does not show where its events were made"
	}
	m.guess("the log shows no event being made, so a wait is for all of the first queue")
	m.addCall("", pitext.Statement{Verb: pitext.Verb(spec.QueueFinish)}, "for "+m.c.logged)
	return ""
}

// poll keeps the query that finds an event complete, since that orders what follows.
func (m *importer) poll(verb pitext.Verb) string {
	e := m.events[m.address("event")]
	if e == nil || e.references == 0 || m.c.arg("value").first() != "UR_EVENT_STATUS_COMPLETE" {
		return "a query"
	}
	s := m.statement(verb, args{"event": pitext.Ref{Name: e.name}, "key": pitext.Number(abi.EventInfoCommandExecutionStatus), "size": nil})
	s.Until, s.Outputs = true, []pitext.Arg{{Name: "value", Value: pitext.Number(abi.EventComplete)}}
	m.c.result = "SUCCESS" // it gave an answer
	m.addCall("", s, "")
	return ""
}
