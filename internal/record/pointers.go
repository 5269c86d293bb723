package record

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/pihost/pihost/internal/pitext"
)

// storedAt is a pointer within some bytes.
type storedAt struct {
	at, offset uint64
	target     *allocation
}

// encode returns data for raw, with names in place of its pointers, of each of which it tells found.
func (r *Recorder) encode(raw []byte, found func(target *allocation, at uint64)) (data pitext.Data) {
	done := uint64(0)
	flush := func(end uint64) {
		for chunk := range slices.Chunk(raw[done:end], maxBlob) {
			data = append(data, r.plainData(chunk)...)
		}
	}
	for _, p := range r.findPointers(raw) {
		found(p.target, p.at)
		if flush(p.at); done < p.at || len(data) == 0 {
			data = append(data, pitext.Piece{Form: pitext.Pointer})
		}
		last := &data[len(data)-1]
		last.Pointers = append(last.Pointers, pitext.Ref{Name: p.target.name, Offset: int64(p.offset)})
		done = p.at + 8
	}
	flush(uint64(len(raw)))
	return data
}

// plainData is for bytes with no pointer. A few before many zeros are quicker to write, and to read, as they are.
func (r *Recorder) plainData(raw []byte) pitext.Data {
	const head = leastBlob - 1
	if len(raw) <= leastBlob || raw[head] != 0 || !bytes.Equal(raw[head:len(raw)-1], raw[head+1:]) {
		return r.blob(raw, "data", pitext.Pack)
	}
	used := (len(bytes.TrimRight(raw[:head], "\x00")) + 3) &^ 3
	if used == 0 {
		return zeros(uint64(len(raw)))
	}
	return append(pitext.Data{pitext.Numbers(raw[:used])}, zeros(uint64(len(raw)-used))...)
}

func zeros(count uint64) pitext.Data {
	return pitext.Data{{Form: pitext.U8, Bytes: []byte{0}, Repeat: count}}
}

// findPointers lists the aligned words that point into an allocation.
//
// An address has a small upper half, so two 32-bit numbers can spell one by
// chance: 8191 and 8192 do. Such numbers give themselves away, since many more of
// them come close to that half than hit it. The start of an allocation is always believed.
func (m *memories) findPointers(raw []byte) (pointers []storedAt) {
	var hits map[uint32]int
	for at := 0; at+8 <= len(raw); at += 8 {
		word := binary.LittleEndian.Uint64(raw[at:])
		if word-m.lowest > m.highest-m.lowest {
			continue
		}
		if a, offset := m.pointee(word); a != nil {
			if pointers = append(pointers, storedAt{uint64(at), offset, a}); offset != 0 {
				if hits == nil {
					hits = map[uint32]int{}
				}
				hits[uint32(word>>32)]++
			}
		}
	}
	if hits == nil {
		return pointers
	}
	for half := range hits {
		hits[half] -= m.nearMisses(raw, half)
	}
	return slices.DeleteFunc(pointers, func(p storedAt) bool {
		return p.offset != 0 && hits[binary.LittleEndian.Uint32(raw[p.at+4:])] < 0
	})
}

func (m *memories) nearMisses(raw []byte, half uint32) (misses int) {
	const near = 256
	for ; len(raw) >= 8; raw = raw[8:] {
		if upper := binary.LittleEndian.Uint32(raw[4:]); upper-half+near <= 2*near && upper != half {
			if a, _ := m.pointee(binary.LittleEndian.Uint64(raw)); a == nil {
				misses++
			}
		}
	}
	return misses
}
