package limits

import "unsafe"

// Meter is what a guest has used. The runner keeps it in shared memory, so that
// it is known however the run ends.
type Meter struct {
	Calls    uint64
	Commands uint64
	// The most that it held at once.
	GuestMemory  Bytes
	DeviceMemory Bytes
	PinnedMemory Bytes
}

// MeterSize is the shared memory that a Meter takes.
const MeterSize = int(unsafe.Sizeof(Meter{}))

// MeterIn returns the meter at the start of a mapping.
func MeterIn(memory []byte) *Meter { return (*Meter)(unsafe.Pointer(&memory[:MeterSize][0])) }
