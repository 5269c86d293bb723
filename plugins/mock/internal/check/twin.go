package check

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"

	"github.com/pihost/pihost/plugins"
)

const (
	pageSize = 4096
	// twinPages bounds the guest memory that is watched at one time.
	twinPages = 512 << 20 / pageSize
)

// twinPage is a copy of one page of guest memory.
type twinPage struct {
	bytes    *[pageSize]byte
	watchers int
	compared uint64 // the twin's turn in which it last was

	// Each stamp is the last command submitted when the guest was found to have
	// changed that byte, counted from base. They are valid if newest is not zero.
	stamps       *[pageSize]uint32
	base, newest plugins.CommandID
}

// twin finds the guest's stores, which the backend cannot see, by comparing
// the pages that pending commands may use with a copy.
type twin struct {
	guest []byte
	pages map[uint64]*twinPage
	spare []*twinPage
	// turn counts the times that the guest has had control. No page is compared twice in one.
	turn uint64
	// last is the last command that the guest had enqueued when it had control.
	last plugins.CommandID
}

// pagesOf yields the number of each page that s touches, with the part of s in it, as offsets.
func pagesOf(s span) iter.Seq2[uint64, span] {
	return func(yield func(uint64, span) bool) {
		for at := s.start; at < s.end; {
			number := at / pageSize
			end := min(s.end, (number+1)*pageSize)
			if !yield(number, span{at - number*pageSize, end - number*pageSize}) {
				return
			}
			at = end
		}
	}
}

func pageCount(s span) int { return int((s.end+pageSize-1)/pageSize - s.start/pageSize) }

func (t *twin) live(number uint64) *[pageSize]byte {
	return (*[pageSize]byte)(t.guest[number*pageSize:])
}

// watch starts to watch s for a command that is being submitted. It returns the part that there is room for.
func (t *twin) watch(s span) span {
	for number := range pagesOf(s) {
		page := t.pages[number]
		if page == nil {
			if len(t.pages) == twinPages {
				return span{s.start, max(s.start, number*pageSize)}
			}
			page = t.newPage(number)
		}
		t.comparePage(number, page)
		page.watchers++
	}
	return s
}

func (t *twin) newPage(number uint64) *twinPage {
	if len(t.spare) == 0 {
		for range 16 {
			t.spare = append(t.spare, &twinPage{bytes: new([pageSize]byte)})
		}
	}
	page := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	*page.bytes = *t.live(number)
	page.compared, page.base, page.newest = t.turn, t.last, 0
	t.pages[number] = page
	return page
}

// unwatch undoes a watch, given what that returned.
func (t *twin) unwatch(s span) {
	for number := range pagesOf(s) {
		page := t.pages[number]
		if page.watchers--; page.watchers == 0 {
			delete(t.pages, number)
			t.spare = append(t.spare, page)
		}
	}
}

// compare brings the stamps of a watched span up to date.
func (t *twin) compare(s span) {
	for number := range pagesOf(s) {
		t.comparePage(number, t.pages[number])
	}
}

func (t *twin) comparePage(number uint64, page *twinPage) {
	if page.compared == t.turn {
		return
	}
	page.compared = t.turn
	live := t.live(number)
	if bytes.Equal(live[:], page.bytes[:]) {
		return
	}
	if page.stamps == nil {
		page.stamps = new([pageSize]uint32)
	} else if page.newest == 0 {
		clear(page.stamps[:])
	}
	page.newest = t.last
	stamp := uint32(min(t.last-page.base, math.MaxUint32))
	for at := 0; at < pageSize; at += 8 {
		now := binary.LittleEndian.Uint64(live[at:])
		differs := now ^ binary.LittleEndian.Uint64(page.bytes[at:])
		binary.LittleEndian.PutUint64(page.bytes[at:], now)
		for i := at; differs != 0; i, differs = i+1, differs>>8 {
			if differs&0xff != 0 {
				page.stamps[i] = stamp
			}
		}
	}
}

// accept takes in bytes that a command wrote, so that they do not pass for the guest's.
func (t *twin) accept(s span) {
	if len(t.pages) == 0 {
		return
	}
	for number, part := range pagesOf(s) {
		if page := t.pages[number]; page != nil {
			copy(page.bytes[part.start:part.end], t.live(number)[part.start:])
			if page.newest != 0 {
				clear(page.stamps[part.start:part.end])
			}
		}
	}
}

// changedSince finds the first stretch in s that the guest changed after it
// enqueued a command. That command must be watching s.
func (t *twin) changedSince(id plugins.CommandID, s span) (span, bool) {
	for number, part := range pagesOf(s) {
		page := t.pages[number]
		if page.newest < id {
			continue
		}
		changed := func(at uint64) bool { return page.base+plugins.CommandID(page.stamps[at]) >= id }
		for start := part.start; start < part.end; start++ {
			if changed(start) {
				end := start + 1
				for end < part.end && changed(end) {
					end++
				}
				return span{number*pageSize + start, number*pageSize + end}, true
			}
		}
	}
	return span{}, false
}
