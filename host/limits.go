package host

import (
	"time"

	"github.com/pihost/pihost/internal/limits"
)

// Limits bound a run. A zero field has its default, which is above any real use.
type Limits struct {
	// GuestMemory is the guest's linear memory: by default all 4 GiB that wasm allows.
	GuestMemory Bytes
	// HostMemory is the private memory of the run's processes together, which
	// includes the mock's device memory: by default half of the machine's.
	HostMemory Bytes
	// DeviceMemory counts slabs, which come in units of 2 MiB: by default
	// fifteen sixteenths of what the devices have.
	DeviceMemory Bytes
	// PinnedMemory is guest memory locked for devices: by default a quarter of the machine's.
	PinnedMemory Bytes
	// ModuleSize is the guest's file, and ProgramSize one program's images: 256 MiB each by default.
	// ProgramSize is at most 1000 MiB.
	ModuleSize, ProgramSize Bytes
	// Output is the guest's stdout and stderr together. By default it is 1 GiB
	// for writers that are not files, and files have no limit.
	Output Bytes
	// Log is the warnings and what the backends log: 16 MiB by default.
	Log Bytes
	// Handles are those alive at once: 4,194,304 by default.
	Handles uint32
	// WaitList is the entries of one list: 1,048,576 by default, and at most 67,108,864.
	WaitList uint32
	// Silence is how long a backend that owes an answer may neither work nor
	// look at its device: a minute by default.
	Silence time.Duration
}

// WithDefaults fills in all but DeviceMemory and Output, whose defaults depend on the run.
func (l Limits) WithDefaults() Limits { return Limits(limits.Limits(l).WithDefaults()) }

// Bytes is a size, as a uint64. It prints as "512 MiB", and a pointer to one is a [flag.Value].
type Bytes = limits.Bytes
