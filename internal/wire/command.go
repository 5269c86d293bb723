package wire

import (
	"encoding/json"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// Command is a command as it crosses the ring.
type Command struct {
	plugins.Command
	// Caller stands in for the command's Origin, but for its Event.
	Caller Caller
	// Doomed says that the runner knows a dependency to have failed.
	Doomed bool
	// Acknowledged is how many of the backend's failures the guest has been
	// told of. Those no longer fail the commands behind them in a queue.
	Acknowledged uint32
}

func command(c *codec, m *Command) {
	field(c, &m.ID)
	field(c, &m.Op)
	field(c, &m.Queue)
	list(c, &m.Wait, field)
	flags(c, &m.Joins, &m.Watched, &m.Timed, &m.Doomed)
	field(c, &m.Acknowledged)
	field(c, &m.Caller)
	field(c, &m.Origin.Event)
	switch m.Op {
	case plugins.OpLaunch:
		field(c, &m.Kernel)
		field(c, &m.Grid)
		field(c, &m.Group)
		field(c, &m.Offset)
		field(c, &m.LocalBytes)
		blob(c, &m.Data)
	case plugins.OpCopy:
		target(c, m)
		field(c, &m.Src)
	case plugins.OpFill:
		target(c, m)
		blob(c, &m.Data)
	case plugins.OpPrefetch, plugins.OpAdvise:
		target(c, m)
		field(c, &m.Advice)
	}
}

func target(c *codec, m *Command) {
	field(c, &m.Dst)
	field(c, &m.Width)
	field(c, &m.Height)
}

// maxErrorText keeps a compiler's log well inside a message.
const maxErrorText = 1 << 20

// outcome carries an error as its code and text.
func outcome(c *codec, err *error) {
	code := abi.CodeOf(*err)
	if *err != nil && code >= 0 {
		code = abi.ErrUnknown
	}
	field(c, &code)
	if code == abi.Success {
		return
	}
	var message string
	if !c.decoding {
		message = (*err).Error()
		message = message[:min(len(message), maxErrorText)]
	}
	text(c, &message)
	// A positive result would read as a ticket in the guest.
	if code > 0 {
		code = abi.ErrUnknown
	}
	*err = &abi.Error{Code: code, Message: message}
}

func finding(c *codec, f *plugins.Finding) {
	var encoded []byte
	if !c.decoding {
		encoded, _ = json.Marshal(f) // it holds nothing that JSON cannot
	}
	blob(c, &encoded)
	if c.decoding && json.Unmarshal(encoded, f) != nil {
		c.short = true
	}
	for i := range f.Calls {
		field(c, &f.Calls[i].Site)
	}
}
