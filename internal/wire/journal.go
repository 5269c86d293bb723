package wire

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/ring"
	"github.com/pihost/pihost/plugins"
)

// Journal is the runner's note of what a backend owes it. The supervisor reads
// it for itself, since a runner stuck in guest code answers nothing.
type Journal struct {
	// request is the call that awaits a reply.
	request  entry
	commands [Window]entry
	_        [128]byte
	// Pulse changes whenever the backend reads the ring or looks at its device. It is the backend's to write.
	Pulse uint32
}

const journalSize = int(unsafe.Sizeof(Journal{}))

// entry holds a call's number above its CallID. Zero is none.
type entry uint64

// Caller is the guest's call behind a command or request.
type Caller struct {
	Call   spec.CallID
	Number uint64
	Site   plugins.SiteID
}

// AtExit stands for the call in progress once the guest has exited.
const AtExit = ^spec.CallID(0)

// Origin is the caller in the kit's terms.
func (c Caller) Origin() plugins.Origin {
	if c.Call == AtExit {
		return plugins.Origin{Call: "exit", Number: c.Number}
	}
	return plugins.Origin{Call: c.Call.String(), Number: c.Number, Site: c.Site}
}

func (c Caller) entry() entry { return entry(c.Number<<8 | uint64(c.Call)) }

func (e entry) caller() Caller { return Caller{Call: spec.CallID(e), Number: uint64(e >> 8)} }

// JournalOf finds the journal in a link's memory.
func JournalOf(link []byte) *Journal {
	return (*Journal)(unsafe.Pointer(&link[ring.Size:Size][0]))
}

// Outstanding lists the calls that the backend had not finished, oldest first.
func (j *Journal) Outstanding() []Caller {
	var callers []Caller
	for _, entries := range [][]entry{{j.request}, j.commands[:]} {
		for _, e := range entries {
			if e != 0 {
				callers = append(callers, e.caller())
			}
		}
	}
	slices.SortFunc(callers, func(a, b Caller) int { return cmp.Compare(a.Number, b.Number) })
	return slices.Compact(callers)
}
