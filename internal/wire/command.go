package wire

import (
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
	u64(c, &m.ID)
	u8(c, &m.Op)
	u64(c, &m.Queue)
	list(c, &m.Wait, u64)
	flag(c, &m.Watched)
	flag(c, &m.Timed)
	flag(c, &m.Doomed)
	u32(c, &m.Acknowledged)
	caller(c, &m.Caller)
	u32(c, &m.Origin.Event)
	switch m.Op {
	case plugins.OpLaunch:
		u64(c, &m.Kernel)
		triple(c, &m.Grid)
		triple(c, &m.Group)
		triple(c, &m.Offset)
		u32(c, &m.LocalBytes)
		blob(c, &m.Data)
	case plugins.OpCopy:
		target(c, m)
		region(c, &m.Src)
	case plugins.OpFill:
		target(c, m)
		blob(c, &m.Data)
	case plugins.OpPrefetch, plugins.OpAdvise:
		target(c, m)
		u32(c, &m.Advice)
	}
}

func target(c *codec, m *Command) {
	region(c, &m.Dst)
	u64(c, &m.Width)
	u64(c, &m.Height)
}

func region(c *codec, r *plugins.Region) {
	u64(c, &r.Address)
	u64(c, &r.Pitch)
	u32(c, &r.Kind)
}

func caller(c *codec, m *Caller) {
	u8(c, &m.Call)
	u64(c, &m.Number)
	u32(c, &m.Site)
}

func times(c *codec, t *plugins.Times) {
	u64(c, &t.Queued)
	u64(c, &t.Start)
	u64(c, &t.End)
}

// maxErrorText keeps a compiler's log well inside a message.
const maxErrorText = 1 << 20

// outcome carries an error as its code and text.
func outcome(c *codec, err *error) {
	code := abi.CodeOf(*err)
	if *err != nil && code >= 0 {
		code = abi.ErrUnknown
	}
	u32(c, &code)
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
