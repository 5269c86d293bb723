package wire

import (
	"fmt"

	"github.com/pihost/pihost/internal/ring"
	"github.com/pihost/pihost/plugins"
)

// Client is the runner's end of a link. It only gathers what the backend
// reports, so that no state changes under a caller's feet.
//
// A backend that dies leaves its client waiting: the supervisor ends the
// runner. One that breaks the protocol makes the client panic with [*Broken].
type Client struct {
	framer
	journal *Journal
	// Caller is the guest's call in progress.
	Caller *Caller

	// Completions and Findings are in the order of their arrival. Their reader empties them.
	Completions []Completion
	Findings    []plugins.Finding
	// onReply decodes the reply that is awaited, if one is.
	onReply func(*codec)
	// unreported counts the commands that the backend owes, which bounds Completions.
	unreported uint32
	lastID     plugins.CommandID
}

// Completion reports Count commands with consecutive IDs. With an error or
// times there is only one.
type Completion struct {
	First plugins.CommandID
	Count uint32
	Err   error
	Times plugins.Times
}

// Broken says how a backend broke the protocol.
type Broken struct{ Cause error }

func (b *Broken) Error() string { return fmt.Sprintf("it broke the protocol: %v", b.Cause) }

// maxFindings bounds what one backend can pile up between two reads.
const maxFindings = 1000

// NewClient returns the runner's end of link.
func NewClient(link []byte, caller *Caller) *Client {
	expecting, _ := ring.Paces()
	return &Client{
		framer:  framer{end: ring.Open(link, ring.Client), limit: maxToRunner, pace: expecting},
		journal: JournalOf(link), Caller: caller,
	}
}

func must(err error) {
	if err != nil {
		panic(&Broken{err})
	}
}

// Submit sends a command, whose slot must be free. With more, it waits for the next message or pause.
func (c *Client) Submit(m *Command, more bool) {
	c.journal.commands[m.ID%Window] = m.Caller.entry()
	c.unreported++
	c.lastID = m.ID
	encoder, start := c.begin(kindCommand)
	command(encoder, m)
	if c.seal(start); !more {
		must(c.flush(c.gather))
	}
}

// LastID is that of the latest command submitted, or zero.
func (c *Client) LastID() plugins.CommandID { return c.lastID }

// Unwatch says that nothing can wait for a command by itself any more. It rides
// with the next message, since it is only an opportunity.
func (c *Client) Unwatch(id plugins.CommandID) {
	encoder, start := c.begin(kindUnwatch)
	field(encoder, &id)
	c.seal(start)
}

// Send sends a request that has no answer.
func (n Notice[In]) Send(c *Client, request In) {
	encoder, start := c.begin(n.kind)
	n.in(encoder, &request)
	c.seal(start)
	must(c.flush(c.gather))
}

// Call sends a request and waits for its answer.
func (m Method[In, Out]) Call(c *Client, request In) (answer Out, err error) {
	c.journal.request = c.Caller.entry()
	c.onReply = func(decoder *codec) {
		if outcome(decoder, &err); err == nil {
			m.out(decoder, &answer)
		}
	}
	Notice[In]{m.kind, m.in}.Send(c, request)
	c.Await(c.lastID)
	wait := c.NewWait()
	for c.Gather(); c.onReply != nil; c.Gather() {
		c.Pause(&wait)
	}
	c.journal.request = 0
	return answer, err
}

// NewWait starts a wait for something that the backend owes.
func (c *Client) NewWait() ring.Wait { return ring.Wait{Pace: c.pace} }

// Await tells the backend that the guest wants news of the commands up to id.
func (c *Client) Await(id plugins.CommandID) { c.end.Await(uint64(id)) }

// Pause waits a little, or until the backend sends something.
func (c *Client) Pause(w *ring.Wait) {
	if c.encoder.at > 0 {
		must(c.flush(c.gather))
		return
	}
	c.end.Pause(w)
}

// Gather takes in what the backend has sent, and reports whether anything awaits reading.
func (c *Client) Gather() bool {
	if c.end.Readable() {
		must(c.gather())
	}
	return len(c.Completions) > 0 || len(c.Findings) > 0
}

func (c *Client) gather() error {
	if err := c.fill(); err != nil {
		return err
	}
	for {
		k, decoder, err := c.next()
		if err != nil || decoder == nil {
			return err
		}
		if err := c.decode(k, decoder); err != nil {
			return err
		}
		if err := decoder.finished(); err != nil {
			return err
		}
	}
}

func (c *Client) decode(k kind, decoder *codec) error {
	switch k {
	case kindReply:
		if c.onReply == nil {
			return fmt.Errorf("%w: a reply to nothing", errMalformed)
		}
		c.onReply(decoder)
		c.onReply = nil
	case kindFinding:
		var f plugins.Finding
		if finding(decoder, &f); len(c.Findings) < maxFindings {
			c.Findings = append(c.Findings, f)
		} else if last := &c.Findings[maxFindings-1]; last.Warning {
			*last = f // a fault must get through
		}
	case kindCompleted, kindFailed, kindTimes:
		return c.decodeCompletion(k, decoder)
	default:
		return errMalformed
	}
	return nil
}

func (c *Client) decodeCompletion(k kind, decoder *codec) error {
	c.Completions = append(c.Completions, Completion{Count: 1})
	done := &c.Completions[len(c.Completions)-1]
	field(decoder, &done.First)
	switch k {
	case kindCompleted:
		field(decoder, &done.Count)
	case kindFailed:
		outcome(decoder, &done.Err)
	default:
		field(decoder, &done.Times)
	}
	if done.Count == 0 || done.Count > c.unreported {
		return fmt.Errorf("it completed %d commands of %d pending", done.Count, c.unreported)
	}
	c.unreported -= done.Count
	for i := range plugins.CommandID(done.Count) {
		c.journal.commands[(done.First+i)%Window] = 0
	}
	return nil
}
