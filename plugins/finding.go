package plugins

import (
	"fmt"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/plural"
)

// Origin is the guest's call that made a command or an allocation, or freed one.
type Origin struct {
	Call string `json:"call"`
	// Number counts the guest's calls from 1, as a trace does.
	Number uint64 `json:"number"`
	// Event is the handle that the guest got, or zero.
	Event abi.Event `json:"event,omitempty"`
	Site  SiteID    `json:"-"`
}

// SiteID stands for the guest's stack at a call. Zero is unknown.
type SiteID uint32

func (o Origin) String() string {
	if o.Event != 0 {
		return fmt.Sprintf("%s (call %d, event %d)", o.Call, o.Number, o.Event)
	}
	return fmt.Sprintf("%s (call %d)", o.Call, o.Number)
}

// Finding is a fault in the guest program, or a warning about it.
type Finding struct {
	// Kind is a stable name such as "out-of-bounds" or "race".
	Kind string `json:"kind"`
	// Warning lets the run go on.
	Warning bool `json:"warning,omitempty"`
	// Message is one line that makes sense alone.
	Message string `json:"message"`
	// Calls are those involved, the one to blame first.
	Calls  []Party     `json:"calls,omitempty"`
	Memory *MemorySpan `json:"memory,omitempty"`
	Thread *Thread     `json:"thread,omitempty"`
}

// Party is a call with its part in a finding.
type Party struct {
	// Role comes before the call in the text, as in "written by" or "freed by".
	Role string `json:"role"`
	Origin
	// Stack is the guest's, innermost first. The host fills it in from Site.
	Stack []Frame `json:"stack,omitempty"`
}

// Frame is a place in the guest's code.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// MemorySpan is a run of bytes in or near an allocation.
type MemorySpan struct {
	// Allocation describes it, as in "device allocation".
	Allocation string     `json:"allocation"`
	Base       abi.USMPtr `json:"base"`
	Size       uint64     `json:"size"`
	Offset     int64      `json:"offset"`
	Length     uint64     `json:"length"`
}

// Thread is a work item at one instruction of a kernel.
type Thread struct {
	Kernel string    `json:"kernel"`
	Group  [3]uint32 `json:"group"`
	Item   [3]uint32 `json:"item"`
	// PTXLine is in the program's image, and File and Line in its source.
	PTXLine int    `json:"ptxLine,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// Lines is the finding as a report, the message first.
func (f Finding) Lines() []string {
	lines := []string{f.Kind + ": " + f.Message}
	if m := f.Memory; m != nil {
		lines = append(lines, fmt.Sprintf("  %s at offset %d of the %s at %#x (%s)", plural.Count(m.Length, "byte"), m.Offset, m.Allocation, m.Base, plural.Count(m.Size, "byte")))
	}
	if t := f.Thread; t != nil {
		line := fmt.Sprintf("  in kernel %s, group %v, item %v, at PTX line %d", t.Kernel, t.Group, t.Item, t.PTXLine)
		if t.File != "" {
			line += fmt.Sprintf(" (%s:%d)", t.File, t.Line)
		}
		lines = append(lines, line)
	}
	for _, party := range f.Calls {
		lines = append(lines, "  "+strings.TrimSpace(party.Role+" "+party.String()))
		for _, frame := range party.Stack {
			line := "      at " + frame.Function
			if frame.File != "" {
				line += fmt.Sprintf(" (%s:%d)", frame.File, frame.Line)
			}
			lines = append(lines, line)
		}
	}
	return lines
}
