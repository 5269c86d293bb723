package record

import "cmp"

// span is a range of bytes.
type span struct{ start, end uint64 }

func (s span) empty() bool  { return s.start >= s.end }
func (s span) size() uint64 { return s.end - s.start }

func (s span) clip(to span) span { return span{max(s.start, to.start), min(s.end, to.end)} }

func (s span) hull(other span) span {
	if s.empty() {
		return other
	}
	return span{min(s.start, other.start), max(s.end, other.end)}
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }
