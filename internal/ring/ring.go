// Package ring is a two-way byte stream between two processes, in shared
// memory. Sending costs no system call while the peer is awake.
//
// Neither end trusts the other: each keeps its own positions, reads the
// peer's once, and copies bytes out before anyone parses them.
package ring

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	capacity   = 256 << 10 // of each direction; small enough to stay in cache
	headerSize = 4096
	claimAhead = 1024

	// Size is the shared memory that a ring needs, zeroed and page-aligned.
	Size = headerSize + 2*capacity
)

// ErrCorrupt means that the peer published a position which cannot be.
var ErrCorrupt = errors.New("the ring's positions are corrupt")

// published is what one side writes. Each word has two cache lines to itself,
// since processors fetch lines in pairs.
type published struct {
	written atomic.Uint64
	_       [120]byte
	read    atomic.Uint64
	_       [120]byte
	sleep   atomic.Uint32
	_       [124]byte
	awaited atomic.Uint64
	_       [120]byte
}

// Side tells the two ends apart.
type Side int

// The two sides.
const (
	Client Side = iota
	Server
)

// End is one side's use of a ring. Only Wake may be called concurrently.
type End struct {
	own, peer     *published
	out, in       []byte
	written, read uint64
	// peerRead is a recent value of peer.read, which spares most writes a cache miss.
	peerRead uint64
	// awaited is the highest number that this end has passed to Await.
	awaited uint64
	woken   atomic.Bool
	// crowdedUntil is when to try yielding again.
	crowdedUntil time.Duration
	// waryYields counts down from the last slow yield.
	waryYields int
}

// Open returns one end of the ring in memory, which must be Size bytes.
func Open(memory []byte, side Side) *End {
	headers := (*[2]published)(unsafe.Pointer(&memory[0]))
	data := func(s Side) []byte { return memory[headerSize+int(s)*capacity:][:capacity] }
	return &End{own: &headers[side], peer: &headers[1-side], out: data(side), in: data(1 - side)}
}

// Write sends as much of p as there is room for, and says how much that was.
func (e *End) Write(p []byte) (int, error) {
	if e.written-e.peerRead+uint64(len(p)) > capacity {
		peerRead := e.peer.read.Load()
		if e.written-peerRead > capacity {
			return 0, ErrCorrupt
		}
		e.peerRead = peerRead
		p = p[:min(uint64(len(p)), capacity-(e.written-peerRead))]
	}
	if n := copy(e.out[e.written%capacity:], p); n < len(p) {
		copy(e.out, p[n:])
	}
	e.written += uint64(len(p))
	// The peer's cache still has these lines from the last lap.
	claim(&e.out[(e.written+claimAhead)%capacity])
	e.announce(&e.own.written, e.written)
	return len(p), nil
}

// Await tells a peer that lets work pile up how far this end needs it to come.
// The numbering is the caller's.
func (e *End) Await(number uint64) {
	if number > e.awaited {
		e.awaited = number
		e.announce(&e.own.awaited, number)
	}
}

// Awaited is the highest number that the peer has passed to Await.
func (e *End) Awaited() uint64 { return e.peer.awaited.Load() }

func (e *End) announce(word *atomic.Uint64, value uint64) {
	publish(word, value)
	if e.peer.sleep.Load() != awake {
		wake(&e.peer.sleep)
	}
}

// Readable reports whether Read has anything to give.
func (e *End) Readable() bool { return e.peer.written.Load() != e.read }

// Read appends all that has arrived to buffer.
func (e *End) Read(buffer []byte) ([]byte, error) {
	available := e.peer.written.Load() - e.read
	if available == 0 {
		return buffer, nil
	}
	if available > capacity {
		return buffer, ErrCorrupt
	}
	first := e.in[e.read%capacity:]
	first = first[:min(available, uint64(len(first)))]
	buffer = append(append(buffer, first...), e.in[:available-uint64(len(first))]...)
	e.read += available
	publish(&e.own.read, e.read)
	if e.peer.sleep.Load() == asleepForRoom {
		wake(&e.peer.sleep)
	}
	return buffer, nil
}
