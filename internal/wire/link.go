// Package wire is the protocol between the runner and a backend: commands,
// requests and their answers, framed on a ring.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pihost/pihost/internal/ring"
)

// Size is the shared memory that one link needs: a ring, then a [Journal].
const Size = ring.Size + journalSize

// Window is the number of slots for commands in flight. A command's slot is
// its ID modulo Window, and the runner skips IDs whose slot is taken.
const Window = 1 << 13

// The largest messages. The runner's own limits keep it below the first.
const (
	maxToBackend = 1 << 30
	maxToRunner  = 16 << 20
)

// kind is a message's first byte.
type kind uint8

const (
	kindCommand kind = iota
	kindUnwatch
	kindReply
	kindCompleted
	kindTimes
	kindFailed
	kindFinding
	// kindMethod plus an index in methods is a request.
	kindMethod
)

const frameHeader = 5 // the payload's length, then the kind

// framer sends and receives messages on a ring.
type framer struct {
	end      *ring.End
	limit    uint32
	pace     ring.Pace
	encoder  codec
	decoder  codec
	received []byte
	parsed   int
}

// begin adds a message to those that the next flush sends. Finish it with seal.
func (f *framer) begin(k kind) (c *codec, start int) {
	c, start = &f.encoder, f.encoder.at
	c.reserve(0)
	var length uint32
	field(c, &length)
	field(c, &k)
	return c, start
}

func (f *framer) seal(start int) {
	if f.encoder.short {
		panic("a message has more fields in a row than the slack holds")
	}
	frame := f.encoder.buffer[start:f.encoder.at]
	binary.NativeEndian.PutUint32(frame, uint32(len(frame)-frameHeader))
}

// flush sends the messages, and calls onData while it waits for room, since
// the peer may be waiting for room too.
func (f *framer) flush(onData func() error) error {
	rest := f.encoder.buffer[:f.encoder.at]
	if f.encoder.at = 0; cap(rest) > maxToRunner {
		f.encoder.buffer = nil
	}
	// Polling keeps a blocked backend's pulse going.
	wait := ring.Wait{Pace: f.pace, ForRoom: true, Polling: true}
	for len(rest) > 0 {
		n, err := f.end.Write(rest)
		if rest = rest[n:]; err == nil && len(rest) > 0 {
			err = onData()
			f.end.Pause(&wait)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fill moves what has arrived into private memory. It invalidates the last message.
func (f *framer) fill() (err error) {
	if f.parsed > 0 {
		f.received = f.received[:copy(f.received, f.received[f.parsed:])]
		f.parsed = 0
	}
	f.received, err = f.end.Read(f.received)
	return err
}

// next returns a decoder for the next whole message that fill has moved, or nil.
func (f *framer) next() (kind, *codec, error) {
	rest := f.received[f.parsed:]
	if len(rest) < frameHeader {
		return 0, nil, nil
	}
	length := binary.NativeEndian.Uint32(rest)
	if length > f.limit {
		return 0, nil, fmt.Errorf("a message of %d bytes is over the limit of %d", length, f.limit)
	}
	if len(rest) < frameHeader+int(length) {
		return 0, nil, nil
	}
	f.parsed += frameHeader + int(length)
	f.decoder = codec{buffer: rest[frameHeader:][:length], decoding: true}
	return kind(rest[4]), &f.decoder, nil
}

var errMalformed = errors.New("a message is malformed")

// finished checks that a message was as long as its fields.
func (c *codec) finished() error {
	if c.short || c.at != len(c.buffer) {
		return errMalformed
	}
	return nil
}
