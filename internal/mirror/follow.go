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

// TellLoads tells the follower of the chunks that the guest has brought in since last time.
func (v *Views) TellLoads() {
	if !v.table.anyLoaded.Load() {
		return
	}
	v.awaitHandler()
	v.table.anyLoaded.Store(false)
	for a, piece := range v.pieces(&v.table.resident) {
		for untold := range v.told.runs(piece, false) {
			for run, dirty := range groups(untold, v.table.dirty.has) {
				memory := v.guest
				if dirty {
					memory = v.twin
				}
				v.follower.Loaded(memory, run.start(), a.partIn(run).Size)
			}
			v.told.add(untold)
		}
	}
}

// TellWrites tells the follower of the loads, and then of the chunks that have yet to be stored.
func (v *Views) TellWrites() {
	if v.TellLoads(); !v.table.anyDirty.Load() {
		return
	}
	v.awaitHandler()
	for a, piece := range v.pieces(&v.table.dirty) {
		v.follower.Written(piece.start(), a.partIn(piece).Size)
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
		a := v.ownerOf(run.first)
		if a == nil || a.state != paged || run.end > a.chunks().end {
			return errors.New("the view is not paged")
		}
		t := a.partIn(run)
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
		t := a.partIn(piece)
		t.View = abi.GuestPtr(run.start())
		if err := a.mirror.Store(t, nil); err != nil {
			return err
		}
	}
	return nil
}
