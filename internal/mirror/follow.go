package mirror

import (
	"cmp"
	"errors"

	"github.com/pihost/pihost/abi"
)

// A Follower learns what passes through paged views, and so need not watch them.
// Each range lies in one view, and the only bytes that it may read are those of the range.
type Follower interface {
	// Loaded says that memory, at the range's guest address, has what the backend held there.
	Loaded(memory []byte, at, size uint64)
	// Written says that the guest may have changed a range of a view since it was loaded or allocated.
	Written(at, size uint64)
}

// Follow sets the follower, before the first allocation. No write is stored until
// it has been told, and so paged allocations no longer move in place.
func (v *Views) Follow(f Follower) {
	v.follower = f
	v.table.followed.Store(true)
}

// IsPaged reports whether a view is paged, or will be by the next command.
func (v *Views) IsPaged(view abi.GuestPtr) bool { return v.all[view] != nil && v.all[view].pageable }

// pieces yields a run of paged chunks, an allocation at a time.
func (v *Views) pieces(run span) func(func(*allocation, span) bool) {
	return func(yield func(*allocation, span) bool) {
		for run.first < run.end {
			a := v.all[abi.GuestPtr(v.table.owner[run.first].Load()*chunkSize)]
			piece := span{run.first, min(run.end, a.chunks().end)}
			if run.first = piece.end; !yield(a, piece) {
				return
			}
		}
	}
}

// TellLoads tells the follower of the chunks that the guest has brought in since last time.
func (v *Views) TellLoads() {
	if !v.table.anyLoaded.Load() {
		return
	}
	// Once the handler is done, only this thread can set it going. The lock is not
	// kept, since reading a page that the kernel has reclaimed needs the handler.
	v.lock()
	v.table.anyLoaded.Store(false)
	v.table.unlock()
	for resident := range v.table.resident.runs(allChunks, true) {
		for run := range v.told.runs(resident, false) {
			for clean := range v.table.dirty.runs(run, false) {
				v.tellLoaded(v.guest, clean)
			}
			for dirty := range v.table.dirty.runs(run, true) {
				v.tellLoaded(v.twin, dirty)
			}
			v.told.add(run)
		}
	}
}

func (v *Views) tellLoaded(memory []byte, run span) {
	for a, piece := range v.pieces(run) {
		v.follower.Loaded(memory, piece.start(), part(a.Transfer, piece.start(), piece.size()).Size)
	}
}

// TellWrites tells the follower of the loads, and then of the chunks that have yet to be stored.
func (v *Views) TellWrites() {
	if v.TellLoads(); !v.table.anyDirty.Load() {
		return
	}
	for run := range v.table.dirty.runs(allChunks, true) {
		for a, piece := range v.pieces(run) {
			v.follower.Written(piece.start(), part(a.Transfer, piece.start(), piece.size()).Size)
		}
	}
}

// Flush stores what the guest has written to paged views, ahead of need.
// If it fails, the writes are kept for the next command, which fails with them.
func (v *Views) Flush() error {
	err := v.storeDirty()
	for i := len(v.fresh) - 1; i >= 0; i-- {
		if a := v.fresh[i]; a.pageable {
			err = cmp.Or(err, v.storeFresh(a))
		}
	}
	return err
}

// Peek tells the follower what a range of a paged view holds now. Unlike reading
// the view, it maps nothing, and does not end the run if the device is lost.
func (v *Views) Peek(at, size uint64) error {
	v.TellLoads()
	for run := range v.table.resident.runs(chunksOf(at, size), false) {
		a := v.all[abi.GuestPtr(v.table.owner[run.first].Load()*chunkSize)]
		if a == nil || a.state != paged || run.end > a.chunks().end {
			return errors.New("the view is not paged")
		}
		t := part(a.Transfer, run.start(), run.size())
		if err := a.mirror.Load(t); err != nil {
			return err
		}
		// An absent chunk has no use for its twin.
		if _, err := v.file.ReadAt(bytesOf(v.twin, t), int64(t.View)); err != nil {
			return err
		}
		v.follower.Loaded(v.twin, run.start(), t.Size)
	}
	return nil
}

// StartsZeroed may be implemented by a [plugins.Mirror] whose new memory needs no clearing.
type StartsZeroed interface{ StartsZeroed() bool }

// clearUntouched gives the backend the zeros that a follower has seen in a new
// view. They all come from the start of the run, so that few pages are pinned.
func (v *Views) clearUntouched(a *allocation, run span) error {
	if m, ok := a.mirror.(StartsZeroed); v.follower == nil || ok && m.StartsZeroed() {
		return nil
	}
	for first := run.first; first < run.end; first += largestPiece {
		piece := span{first, min(first+largestPiece, run.end)}
		t := part(a.Transfer, piece.start(), piece.size())
		t.View = abi.GuestPtr(run.start())
		if err := a.mirror.Store(t, nil); err != nil {
			return err
		}
	}
	return nil
}
