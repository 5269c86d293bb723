package ptx

import (
	"iter"
	"math/bits"

	"github.com/tidwall/btree/v2"
)

const (
	pageShift = 12
	pageSize  = 1 << pageShift
)

// pageBits has one bit for each byte of a page.
type pageBits [pageSize / 64]uint64

// wordMask is the part of [start, end) that lies in start's word, and where that part ends.
func wordMask(start, end uint64) (mask, next uint64) {
	next = min(end, start|63+1)
	return ^uint64(0) >> (64 - (next - start)) << (start & 63), next
}

func (p *pageBits) set(start, end uint64) {
	for start < end {
		mask, next := wordMask(start, end)
		p[start>>6] |= mask
		start = next
	}
}

func (p *pageBits) clear(start, end uint64) {
	for start < end {
		mask, next := wordMask(start, end)
		p[start>>6] &^= mask
		start = next
	}
}

func (p *pageBits) add(other *pageBits) {
	for i, word := range other {
		p[i] |= word
	}
}

func (p *pageBits) any(start, end uint64) bool { return p.differs(start, end, 0) }
func (p *pageBits) all(start, end uint64) bool { return !p.differs(start, end, ^uint64(0)) }

func (p *pageBits) differs(start, end, from uint64) bool {
	for start < end {
		mask, next := wordMask(start, end)
		if (p[start>>6]^from)&mask != 0 {
			return true
		}
		start = next
	}
	return false
}

// find is the first offset from start on whose bit equals want, or pageSize.
func (p *pageBits) find(start uint64, want bool) uint64 {
	for ; start < pageSize; start = start | 63 + 1 {
		word := p[start>>6]
		if !want {
			word = ^word
		}
		if word >>= start & 63; word != 0 {
			return start + uint64(bits.TrailingZeros64(word))
		}
	}
	return pageSize
}

func (p *pageBits) runCount() (count int) {
	var before uint64
	for _, word := range p {
		count, before = count+bits.OnesCount64(word&^(word<<1|before>>63)), word
	}
	return count
}

// runs yields each stretch of set bits.
func (p *pageBits) runs() iter.Seq2[uint64, uint64] {
	return func(yield func(start, end uint64) bool) {
		for start := p.find(0, true); start < pageSize; {
			end := p.find(start, false)
			if !yield(start, end) {
				return
			}
			start = p.find(end, true)
		}
	}
}

// Shadow records which bytes of a region something wrote, by offset. The zero value has none
// written. It costs memory only for pages that are partly written. It is not safe for concurrent
// use, and must be left alone while a launch that can reach it runs.
type Shadow struct {
	whole   btree.Map[uint64, uint64] // runs of pages, apart from each other: the first, by their end
	partial map[uint64]*pageBits      // a page in whole may linger here; whole wins
}

// Mark records that size bytes at offset were written.
func (s *Shadow) Mark(offset, size uint64) {
	end := offset + size
	first, last := (offset+pageSize-1)>>pageShift, end>>pageShift
	if first > last {
		s.markPart(offset, end)
		return
	}
	s.markPart(offset, first<<pageShift)
	s.markPart(last<<pageShift, end)
	if first < last {
		s.markWhole(first, last)
	}
}

func (s *Shadow) markPart(start, end uint64) {
	if page := start >> pageShift; start != end {
		s.changePage(page, func(written *pageBits) { written.set(start-page<<pageShift, end-page<<pageShift) })
	}
}

// markBits records the bytes of a page that a launch wrote.
func (s *Shadow) markBits(page uint64, bytes *pageBits) {
	if bytes.all(0, pageSize) {
		s.markWhole(page, page+1)
	} else {
		s.changePage(page, func(written *pageBits) { written.add(bytes) })
	}
}

// changePage lets mark set bits of a page, unless all are set.
func (s *Shadow) changePage(page uint64, mark func(*pageBits)) {
	if s.wholeUntil(page) > page {
		return
	}
	written := s.partial[page]
	if written == nil {
		if s.partial == nil {
			s.partial = map[uint64]*pageBits{}
		}
		written = new(pageBits)
		s.partial[page] = written
	}
	if mark(written); written.find(0, false) == pageSize {
		delete(s.partial, page)
		s.markWhole(page, page+1)
	}
}

// runFrom finds the first run that ends at a page or later. If there is none, end is 0.
func (s *Shadow) runFrom(page uint64) (first, end uint64) {
	end, first, _ = s.whole.Seek(page)
	return first, end
}

// markWhole adds the pages from first up to end, and joins them to the runs that they meet.
func (s *Shadow) markWhole(first, end uint64) {
	for {
		otherFirst, otherEnd := s.runFrom(first)
		if otherEnd == 0 || otherFirst > end {
			break
		}
		if first = min(first, otherFirst); otherEnd >= end {
			end = otherEnd
			break
		}
		s.whole.Delete(otherEnd)
	}
	s.whole.Set(end, first)
}

// wholeUntil is the first page from page on that is not wholly written.
func (s *Shadow) wholeUntil(page uint64) uint64 {
	if first, end := s.runFrom(page + 1); first <= page {
		return max(end, page)
	}
	return page
}

// Unwritten yields, in order, the start and end of each stretch that nothing wrote within size
// bytes at offset.
func (s *Shadow) Unwritten(offset, size uint64) iter.Seq2[uint64, uint64] {
	return func(yield func(start, end uint64) bool) {
		limit := offset + size
		for start := s.find(offset, limit, false); start < limit; {
			end := s.find(start, limit, true)
			if !yield(start, end) {
				return
			}
			start = s.find(end, limit, false)
		}
	}
}

// find is the first offset in [at, limit) whose state equals written, or limit.
func (s *Shadow) find(at, limit uint64, written bool) uint64 {
	for at < limit {
		page := at >> pageShift
		if end := s.wholeUntil(page); end > page {
			if written {
				return at
			}
			at = end << pageShift
		} else if part := s.partial[page]; part != nil {
			found := part.find(at%pageSize, written)
			if at = page<<pageShift + found; found < pageSize {
				break
			}
		} else if written {
			at = (page + 1) << pageShift
		} else {
			break
		}
	}
	return min(at, limit)
}

// unmark records that the bytes from start up to end hold no value any more.
func (s *Shadow) unmark(start, end uint64) {
	for start = s.find(start, end, true); start < end; start = s.find(start, end, true) {
		page := start >> pageShift
		next := min(end, (page+1)<<pageShift)
		kept := s.partial[page]
		if first, last := s.runFrom(page + 1); first <= page && page < last {
			if first < page {
				s.whole.Set(page, first)
			}
			if s.whole.Set(last, page+1); last == page+1 {
				s.whole.Delete(last)
			}
			kept = new(pageBits)
			kept.set(0, pageSize)
		}
		delete(s.partial, page)
		if kept.clear(start%pageSize, next-page<<pageShift); kept.any(0, pageSize) {
			s.markBits(page, kept)
		}
		start = next
	}
}

// Copy records a copy of size bytes from another region: each byte here becomes written or not, as
// it is there. A nil from counts as wholly written.
func (s *Shadow) Copy(offset uint64, from *Shadow, fromOffset, size uint64) {
	var gaps [][2]uint64
	if from != nil {
		for start, end := range from.Unwritten(fromOffset, size) {
			gaps = append(gaps, [2]uint64{start - fromOffset, end - fromOffset})
		}
	}
	at := uint64(0)
	for _, gap := range append(gaps, [2]uint64{size, size}) {
		s.Mark(offset+at, gap[0]-at)
		s.unmark(offset+gap[0], offset+gap[1])
		at = gap[1]
	}
}
