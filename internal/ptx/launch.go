package ptx

import (
	"errors"
	"fmt"
	"io"
)

// Dim3 is a size or an index in three dimensions.
type Dim3 struct {
	X uint32
	Y uint32
	Z uint32
}

// Count is the product of the dimensions.
func (d Dim3) Count() uint64 { return uint64(d.X) * uint64(d.Y) * uint64(d.Z) }

func (d Dim3) String() string { return fmt.Sprintf("(%d,%d,%d)", d.X, d.Y, d.Z) }

// index is the nth position of a box of size d, with X varying fastest.
func (d Dim3) index(n uint64) Dim3 {
	if n < uint64(d.X) {
		return Dim3{X: uint32(n)}
	}
	row := n / uint64(d.X)
	return Dim3{uint32(n % uint64(d.X)), uint32(row % uint64(d.Y)), uint32(row / uint64(d.Y))}
}

// Region is one allocation. A kernel may touch exactly its bytes and not one more.
type Region struct {
	// Base is the device address of Bytes[0], below 2^62.
	Base uint64
	// Bytes is the storage. For atomics, its host address must equal Base modulo 8. Another
	// process may write it while a kernel runs.
	Bytes []byte
	// Written says which bytes hold a value; nil means all. A checked launch reads and updates it.
	Written *Shadow
	// Owner is the caller's own, and comes back in each [Footprint].
	Owner any
}

// Memory is the device's address space.
type Memory interface {
	// Resolve finds the region that holds an address. A launch may call it from several goroutines
	// at once, and keeps each answer until it ends.
	Resolve(address uint64) (Region, bool)
}

// Launch describes one run of a kernel.
type Launch struct {
	Grid, Block   Dim3
	DynamicShared int    // bytes behind .extern .shared
	Params        []byte // laid out as KernelInfo.Params says; at least ParamBytes long
	Memory        Memory
	Stdout        io.Writer // takes one Write for each printf; nil discards them

	// Clock is the device's time in nanoseconds when the launch starts. %clock, %clock64 and
	// %globaltimer count on from it by the work done, never by real time.
	Clock uint64
	// Multiprocessors is what %nsmid reads. Zero means 132.
	Multiprocessors int
	// GridWorkspace makes the launch cooperative. It is the address of 8 zeroed bytes of device
	// memory, through which cooperative groups synchronise the grid.
	GridWorkspace uint64

	// Check turns on the checks that hardware does not make, and fills Result.Footprints and
	// Result.Warnings. Memory, printf order and the first fault are then the same on every run.
	Check bool

	// Poll, if set, is called now and then during a long launch, by one goroutine at a time.
	// waiting is true when threads are spinning on global memory, which only something outside the
	// launch may be able to change. An error ends the launch, and Run returns it.
	// A checked launch calls Poll(true) on Run's goroutine with no other running, and the caller
	// may use the regions' shadows meanwhile.
	Poll func(waiting bool) error
}

// ErrLaunch is wrapped by the error for a launch whose shape or parameters the kernel cannot take.
var ErrLaunch = errors.New("invalid launch")

// Result is what a launch did. After a fault it covers the work done until then.
type Result struct {
	// Nanos is how long the launch took on the simulated clock.
	Nanos uint64
	// Footprints has one entry for each region touched, in order of address. Only with Check.
	Footprints []Footprint
	// Warnings holds an UnwrittenCopy for each PTX line that made one. Only with Check.
	Warnings []*Fault
	// Wait is set if an error from Poll(true) ended the launch. It is a Deadlock that names a
	// spinning thread, and the address if it reads that with an atomic or volatile access.
	Wait *Fault
}

// Footprint is exactly the bytes of one region that a launch touched. Each list is sorted, and no
// two of its ranges overlap or adjoin.
type Footprint struct {
	Region      Region
	Reads       []Range // plain loads
	Writes      []Range // plain stores
	Atomics     []Range // atom and red, and volatile, relaxed or release stores
	AtomicReads []Range // volatile, relaxed or acquire loads
}

// Range is the bytes from Start up to End, as offsets into a region.
type Range struct {
	Start, End uint64
	Example    *Site // one access that touched the range; nil if none was kept
}

// Site is one thread at one instruction.
type Site struct {
	Block  Dim3
	Thread Dim3
	Position
}

func (s Site) String() string {
	return fmt.Sprintf("thread %s of block %s at %s", s.Thread, s.Block, s.Position)
}
