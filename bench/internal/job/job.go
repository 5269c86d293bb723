// Package job is what the benchmark and its workers agree on.
//
// A worker reads the length of the PTX, a newline and the PTX, and prints its
// device's name. It then answers each [Job] line with a [Digest] of the results
// and the nanoseconds that each round took. It exits at the end of its input.
package job

import (
	"encoding/binary"
	"fmt"
	"sync"
)

// Job is some rounds of one workload. A round is Count operations, run to completion.
//
//	launch    Count launches over Size words in To. Modes: plain; bare (no events); loop (Param
//	          turns); mixed (three kernels, one to four times Size); chain, spread and barrier (on an
//	          out-of-order queue); wait, poll, profile; prefetch, advise; new-kernel, new-queue, new-program
//	replay    a recording of Param launches over Size words, with a wait after each replay
//	copy      Size bytes From To. Modes: plain; blocking; rows (2D, pitch Param)
//	fill      Size bytes in To, with a pattern of Param bytes. Modes: plain; reuse (cycle through 1024 places)
//	alloc     free and allocate in To, with sizes from Size up through Param doublings
//	query     Modes: pointer, event, device
//	global    write Size bytes of a global variable and read them back
//	share     the CPU changes every Param-th of Size shared words, a kernel changes all, and the CPU reads
//	cg        iterations on a grid of Size by Size
//	stencil   steps on a grid of Size by Size
//	pipeline  chunks of Size words
type Job struct {
	Workload, Mode             string
	Rounds, Count, Size, Param uint32
	From, To                   Memory
}

// Memory is a kind of memory.
type Memory uint32

// The kinds of memory. Heap is the program's ordinary memory.
const (
	Device Memory = iota
	Host
	Shared
	Heap
)

// Figures that the C workloads hold too.
const (
	Group        = 256     // work items in a group
	Held         = 64      // commands for which an event is kept
	Period       = 65521   // words after which the data repeats
	Window       = 1 << 20 // bytes at the end of a buffer that are checked after every round
	CopyShift    = 256     // bytes by which a copy's source moves each round
	RowGap       = 23      // bytes of each row that a 2D copy leaves out
	FillPlaces   = 1024
	LiveAllocs   = 16
	MaxDotGroups = 1024
	CheckEvery   = 10 // iterations between reads of the residual
	ChunkStride  = 64 // bytes from one chunk of the pipeline's source to the next
)

// String gives the job's line.
func (j Job) String() string {
	return fmt.Sprint(j.Workload, " ", j.Mode, " ", j.Rounds, j.Count, j.Size, j.Param, uint32(j.From), uint32(j.To))
}

// Parse is the inverse of [Job.String].
func Parse(line string) (j Job, err error) {
	_, err = fmt.Sscan(line, &j.Workload, &j.Mode, &j.Rounds, &j.Count, &j.Size, &j.Param, &j.From, &j.To)
	return j, err
}

// Mix gives the kernel (0 to 2), the multiple of Size and the third kernel's factor for a mixed launch.
func Mix(arg uint32) (kernel, bands, factor uint32) {
	pick := Word(arg)
	return pick >> 4 % 3, pick>>12%4 + 1, pick | 1
}

// Allocation gives the place among the live ones, and the size, of the job's i-th allocation.
func (j Job) Allocation(i uint32) (place, size uint32) {
	pick := Word(i)
	floor := j.Size << (pick >> 4 % j.Param)
	return pick >> 12 % LiveAllocs, (floor + pick%floor) / 8 * 8
}

// Places says how many separate ranges a fill job writes.
func (j Job) Places() uint32 {
	if j.Mode == "reuse" {
		return min(j.Count, FillPlaces)
	}
	return j.Count
}

// Word gives one word of the data. As a float, it lies between 1 and 2.
func Word(index uint32) uint32 { return 0x3f800000 | (index%Period+1)*2654435761>>9 }

var data = sync.OnceValue(func() []byte {
	bytes := make([]byte, 0, 8*Period)
	for i := range uint32(Period) {
		bytes = binary.LittleEndian.AppendUint32(bytes, Word(i))
	}
	return append(bytes, bytes...)
})

// Data gives one period of the data, from a word's index.
func Data(index uint32) []byte { return data()[4*(index%Period):][:4*Period] }

// Generate fills bytes with the data from a word's index.
func Generate(bytes []byte, index uint32) {
	for len(bytes) > 0 {
		bytes = bytes[copy(bytes, Data(index)):]
	}
}

// Padded gives the size of a buffer for size bytes, with a margin that shows overruns.
func Padded(size uint32) uint32 { return (size + 15) / 8 * 8 }

// CheckedFrom gives the offset from which a buffer is absorbed after a round.
func (j Job) CheckedFrom(round, size uint32) uint32 {
	if round+1 == j.Rounds {
		return 0
	}
	return size - min(size, Window)
}

// Digest is a Fletcher checksum over 64-bit words.
type Digest struct{ Sum, SumOfSums uint64 }

// Word absorbs one word.
func (d *Digest) Word(word uint64) {
	d.Sum += word
	d.SumOfSums += d.Sum
}

// Bytes absorbs a whole number of words.
func (d *Digest) Bytes(bytes []byte) {
	sum, sumOfSums := d.Sum, d.SumOfSums
	for ; len(bytes) >= 8; bytes = bytes[8:] {
		sum += binary.LittleEndian.Uint64(bytes)
		sumOfSums += sum
	}
	*d = Digest{sum, sumOfSums}
}

// Simulated ends the name of a device that is not hardware.
const Simulated = " (simulated)"
