package mirror

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// span is the chunks from first up to, but not including, end.
type span struct{ first, end uint64 }

var allChunks = span{0, chunkCount}

// chunksOf returns the chunks that some bytes of guest memory lie in.
func chunksOf(start, size uint64) span {
	return span{start / chunkSize, (start + size + chunkSize - 1) / chunkSize}
}

func chunksOfAll(t plugins.Transfer) span { return chunksOf(uint64(t.View), t.Size) }

func (s span) start() uint64 { return s.first * chunkSize }
func (s span) size() uint64  { return (s.end - s.first) * chunkSize }

// of returns the span's bytes in guest memory, or in its twin.
func (s span) of(memory []byte) []byte { return memory[s.start():][:s.size()] }

// groups yields the runs of s within which a test gives one answer. It asks once about each chunk, in order.
func groups(s span, test func(chunk uint64) bool) iter.Seq2[span, bool] {
	return func(yield func(span, bool) bool) {
		first, answer := s.first, test(s.first)
		for chunk := first + 1; chunk < s.end; chunk++ {
			if test(chunk) != answer {
				if !yield(span{first, chunk}, answer) {
					return
				}
				first, answer = chunk, !answer
			}
		}
		yield(span{first, s.end}, answer)
	}
}

// part returns what lies of an allocation in a range of guest memory that starts inside it.
func part(whole plugins.Transfer, start, size uint64) plugins.Transfer {
	offset := start - uint64(whole.View)
	return plugins.Transfer{
		Allocation: whole.Allocation,
		Address:    whole.Address + abi.USMPtr(offset),
		View:       abi.GuestPtr(start),
		Size:       min(size, whole.Size-offset),
	}
}

// bitmap is a set of chunks.
type bitmap [chunkCount / 64]atomic.Uint64

func (b *bitmap) has(chunk uint64) bool { return b[chunk/64].Load()>>(chunk%64)&1 != 0 }

func (b *bitmap) add(s span) {
	for chunk := s.first; chunk < s.end; chunk++ {
		b[chunk/64].Or(1 << (chunk % 64))
	}
}

func (b *bitmap) remove(s span) {
	for run := range b.runs(s, true) {
		for chunk := run.first; chunk < run.end; chunk++ {
			b[chunk/64].And(^(1 << (chunk % 64)))
		}
	}
}

func (b *bitmap) any() bool { return b.next(allChunks, true) < chunkCount }

// next returns the first chunk of s that is in the set, or that is out of it; s.end if none is.
func (b *bitmap) next(s span, in bool) uint64 {
	for chunk := s.first; chunk < s.end; chunk = chunk/64*64 + 64 {
		word := b[chunk/64].Load()
		if !in {
			word = ^word
		}
		if word >>= chunk % 64; word != 0 {
			return min(chunk+uint64(bits.TrailingZeros64(word)), s.end)
		}
	}
	return s.end
}

// runs yields the longest runs within s that are in the set, or out of it.
func (b *bitmap) runs(s span, in bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for first := b.next(s, in); first < s.end; {
			end := b.next(span{first + 1, s.end}, !in)
			if !yield(span{first, end}) {
				return
			}
			first = b.next(span{end, s.end}, in)
		}
	}
}
