// Package limits holds the bounds on what a run may use, and the count of what it did.
package limits

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// Limits is host.Limits, which describes the fields.
type Limits struct {
	GuestMemory, HostMemory, DeviceMemory, PinnedMemory Bytes
	ModuleSize, ProgramSize, Output, Log                Bytes
	Handles, WaitList                                   uint32
	Silence                                             time.Duration
}

// The flags that set the limits, which messages name.
const (
	GuestMemoryFlag  = "max-guest-memory"
	HostMemoryFlag   = "max-host-memory"
	DeviceMemoryFlag = "max-device-memory"
	PinnedMemoryFlag = "max-pinned-memory"
	ModuleSizeFlag   = "max-module-size"
	ProgramSizeFlag  = "max-program-size"
	OutputFlag       = "max-output"
	LogFlag          = "max-log"
	HandlesFlag      = "max-handles"
	WaitListFlag     = "max-wait-list"
	SilenceFlag      = "max-silence"
)

// DefaultOutput is the limit on output to writers that are not files.
const DefaultOutput Bytes = 1 << 30

// WithDefaults fills in all but DeviceMemory and Output, whose defaults depend on the run.
func (l Limits) WithDefaults() Limits {
	var system unix.Sysinfo_t
	_ = unix.Sysinfo(&system) // fails only for a bad pointer
	memory := Bytes(system.Totalram) * Bytes(system.Unit)
	l.GuestMemory = cmp.Or(l.GuestMemory, 4<<30)
	l.HostMemory = cmp.Or(l.HostMemory, memory/2)
	l.PinnedMemory = cmp.Or(l.PinnedMemory, memory/4)
	l.ModuleSize = cmp.Or(l.ModuleSize, 256<<20)
	// A larger program would not fit one message to the backend.
	l.ProgramSize = min(cmp.Or(l.ProgramSize, 256<<20), 1000<<20)
	l.Log = cmp.Or(l.Log, 16<<20)
	l.Handles = cmp.Or(l.Handles, 1<<22)
	l.WaitList = min(cmp.Or(l.WaitList, 1<<20), 1<<26)
	l.Silence = cmp.Or(l.Silence, time.Minute)
	return l
}

// Past says that what is over a limit, and how to raise it.
func Past(what string, limit any, flag string) string {
	return fmt.Sprintf("%s is over the limit of %v (--%s)", what, limit, flag)
}

// Bytes is a size. As a flag it reads forms such as 512MiB and 2GB.
type Bytes uint64

func (b Bytes) String() string {
	if b == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(b))
}

// Set implements a flag's value.
func (b *Bytes) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 {
		return fmt.Errorf("%q is not a size above zero, such as 512MiB", text)
	}
	*b = Bytes(size)
	return nil
}

// Type implements a flag's value.
func (*Bytes) Type() string { return "SIZE" }
