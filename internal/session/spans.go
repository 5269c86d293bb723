package session

import (
	"slices"

	"github.com/tidwall/btree/v2"
)

// youngSpans is how many ranges are quicker to scan than to keep in a tree.
const youngSpans = 32

// spans maps disjoint address ranges to values.
type spans[T any] struct {
	// young has ranges in no order. Most are removed before they would have to enter the tree.
	young []span[T]
	// hints guesses the index in young from the hash of a start, which a free knows.
	hints [256]uint8
	// byEnd is keyed by the end, so that the first entry above an address is the only one that can hold it.
	byEnd btree.Map[uint64, span[T]]
	// recent has the latest hits, which the next commands mostly use again.
	recent [4]span[T]
	next   uint8
}

type span[T any] struct {
	start, size uint64
	value       T
}

func (r *span[T]) holds(address uint64) bool { return address-r.start < r.size }

func (s *spans[T]) add(start, size uint64, value T) {
	if len(s.young) == youngSpans {
		for _, r := range s.young {
			s.byEnd.Set(r.start+r.size, r)
		}
		clear(s.young)
		s.young = s.young[:0]
	}
	*s.hint(start) = uint8(len(s.young))
	s.young = append(s.young, span[T]{start, size, value})
}

func (s *spans[T]) hint(start uint64) *uint8 { return &s.hints[start*0x9E3779B97F4A7C15>>56] }

func (s *spans[T]) remove(start, size uint64) {
	if i, last := s.youngAt(start), len(s.young)-1; i >= 0 {
		*s.hint(s.young[last].start) = uint8(i)
		s.young[i], s.young[last] = s.young[last], span[T]{}
		s.young = s.young[:last]
	} else {
		s.byEnd.Delete(start + size)
	}
	for i := range s.recent {
		if s.recent[i].start == start {
			s.recent[i] = span[T]{}
		}
	}
}

// youngAt returns the index of the young range that holds an address, or -1.
func (s *spans[T]) youngAt(address uint64) int {
	if i := int(*s.hint(address)); i < len(s.young) && s.young[i].holds(address) {
		return i
	}
	// An early exit would be a branch that cannot be predicted.
	found := -1
	for i := range s.young {
		if s.young[i].holds(address) {
			found = i
		}
	}
	return found
}

func (s *spans[T]) find(address uint64) (T, bool) {
	for i := range s.recent {
		if r := &s.recent[i]; r.holds(address) {
			return r.value, true
		}
	}
	if i := s.youngAt(address); i >= 0 {
		s.remember(s.young[i])
		return s.young[i].value, true
	}
	return s.overlapInTree(address, 1)
}

func (s *spans[T]) remember(hit span[T]) {
	s.recent[s.next%uint8(len(s.recent))] = hit
	s.next++
}

// overlap returns a value whose range shares a byte with the given one.
func (s *spans[T]) overlap(start, size uint64) (T, bool) {
	for i := range s.young {
		if r := &s.young[i]; r.holds(start) || r.start-start < size {
			return r.value, true
		}
	}
	return s.overlapInTree(start, size)
}

func (s *spans[T]) overlapInTree(start, size uint64) (value T, found bool) {
	_, above, found := s.byEnd.SeekNext(start)
	if !found || above.start > start && above.start-start >= size {
		return value, false
	}
	s.remember(above)
	return above.value, true
}

// all is in no particular order.
func (s *spans[T]) all() []span[T] { return slices.AppendSeq(slices.Clone(s.young), s.byEnd.Values()) }
