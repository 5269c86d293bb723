package session

import "github.com/tidwall/btree"

// spans maps disjoint address ranges to values.
type spans[T any] struct {
	// byEnd is keyed by the end, so that the first entry above an address is the only one that can hold it.
	byEnd btree.Map[uint64, span[T]]
	// recent has the latest hits, which the next commands mostly use again.
	recent [4]span[T]
	next   uint8
}

type span[T any] struct {
	start, end uint64
	value      T
}

func (s *spans[T]) add(start, size uint64, value T) {
	s.byEnd.Set(start+size, span[T]{start, start + size, value})
}

func (s *spans[T]) remove(start, size uint64) {
	s.byEnd.Delete(start + size)
	for i := range s.recent {
		if s.recent[i].start == start {
			s.recent[i] = span[T]{}
		}
	}
}

func (s *spans[T]) find(address uint64) (T, bool) { return s.overlap(address, 1) }

// overlap returns the lowest value whose range shares a byte with the given one.
func (s *spans[T]) overlap(start, size uint64) (value T, found bool) {
	for i := range s.recent {
		if r := &s.recent[i]; r.start <= start && start < r.end {
			return r.value, true
		}
	}
	if start+1 == 0 {
		return value, false
	}
	s.byEnd.Ascend(start+1, func(_ uint64, above span[T]) bool {
		if found = above.start <= start || above.start-start < size; found {
			value = above.value
			s.recent[s.next%uint8(len(s.recent))] = above
			s.next++
		}
		return false
	})
	return value, found
}
