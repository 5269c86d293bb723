package mirror

import (
	"bytes"
	"cmp"
	"iter"
	"os"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
)

// sampleSize is how much of an open chunk is compared to guess whether the guest still writes to it.
const sampleSize = 4 << 10

func sampleOf(memory []byte, chunk uint64) []byte { return memory[chunk*chunkSize:][:sampleSize] }

func (v *Views) ownerOf(chunk uint64) *allocation {
	return v.all[abi.GuestPtr(v.table.owner[chunk].Load()*chunkSize)]
}

// pieces yields the runs of paged chunks that are in a set, an allocation at a time.
func (v *Views) pieces(set *bitmap) iter.Seq2[*allocation, span] {
	return func(yield func(*allocation, span) bool) {
		for run := range set.runs(allChunks, true) {
			for run.first < run.end {
				a := v.ownerOf(run.first)
				piece := span{run.first, min(run.end, a.chunks().end)}
				if run.first = piece.end; !yield(a, piece) {
					return
				}
			}
		}
	}
}

// revoke makes chunks absent. It only unmaps them: a backend may have pinned the pages.
func (v *Views) revoke(s span) error {
	v.lock()
	defer v.table.unlock()
	if err := unix.Madvise(s.of(v.guest), unix.MADV_DONTNEED); err != nil {
		return os.NewSyscallError("unmapping a view", err)
	}
	v.table.resident.remove(s)
	v.table.dirty.remove(s)
	v.leases.open.remove(s)
	v.told.remove(s)
	return nil
}

// protect makes dirty chunks clean.
func (v *Views) protect(s span) error {
	v.lock()
	defer v.table.unlock()
	if err := v.pager.fd.Protect(v.base()+s.start(), s.size()); err != nil {
		return err
	}
	v.table.dirty.remove(s)
	v.leases.open.remove(s)
	return nil
}

// storeDirty stores the dirty chunks. Those that fail stay dirty, as do those that are left open.
func (v *Views) storeDirty() (err error) {
	if !v.table.anyDirty.Load() {
		return nil
	}
	if v.follower != nil {
		v.TellWrites()
	}
	v.awaitHandler()
	for a, piece := range v.pieces(&v.table.dirty) {
		if !v.table.inUse.Load() {
			err = cmp.Or(err, v.storeWhole(a, piece))
			continue
		}
		for run, open := range groups(piece, v.leases.open.has) {
			err = cmp.Or(err, v.storeBesideCommands(a, run, open))
		}
	}
	v.table.anyDirty.Store(v.table.dirty.any())
	return err
}

// storeWhole is for when no command is pending.
func (v *Views) storeWhole(a *allocation, s span) error {
	if err := v.store(a, a.partIn(s)); err != nil {
		return err
	}
	l := v.leases
	leaveOpen := func(chunk uint64) bool {
		written := !l.open.has(chunk) || !bytes.Equal(sampleOf(v.guest, chunk), sampleOf(v.twin, chunk))
		l.noteUse(chunk, written)
		// A follower must hear of each write, and so needs the faults.
		return written && l.stays(chunk) && l.fewCommands() && v.follower == nil
	}
	for run, open := range groups(s, leaveOpen) {
		if open {
			l.open.add(run)
			v.copyToTwin(a.partIn(run))
		} else if err := v.close(run); err != nil {
			return err
		}
	}
	return nil
}

func (v *Views) storeBesideCommands(a *allocation, s span, open bool) error {
	if open {
		if err := v.storeChanges(a, a.partIn(s)); err != nil || v.leases.fewCommands() {
			return err
		}
		return v.close(s)
	}
	if err := v.store(a, a.partIn(s)); err != nil {
		return err
	}
	for chunk := s.first; chunk < s.end; chunk++ {
		v.leases.noteUse(chunk, true)
	}
	return v.close(s)
}

// close makes stored chunks clean if they have a lease, and otherwise absent.
func (v *Views) close(s span) error {
	for run, stays := range groups(s, v.leases.stays) {
		if stays && v.protect(run) == nil {
			continue
		}
		if err := v.revoke(run); err != nil {
			return err
		}
	}
	return nil
}

// refreshChunks loads the resident chunks that have a lease, and makes the rest
// absent. It leaves alone those with writes that could not be stored. With
// idleNext, no command is pending and nothing else has failed.
func (v *Views) refreshChunks(idleNext bool) error {
	err := v.storeDirty()
	v.awaitHandler()
	l, stored := v.leases, err == nil
	isReady := func(chunk uint64) bool {
		return !v.table.dirty.has(chunk) || l.open.has(chunk) && (stored || v.matchesTwin(chunk))
	}
	stays := func(chunk uint64) bool {
		l.noteUse(chunk, false)
		return l.stays(chunk)
	}
	var loaded []span
	for a, piece := range v.pieces(&v.table.resident) {
		for part, ready := range groups(piece, isReady) {
			if !ready {
				continue
			}
			for run, stays := range groups(part, stays) {
				// A load that fails is an error only if the guest does come back.
				if stays && a.mirror.Load(a.partIn(run)) == nil {
					loaded = append(loaded, run)
				} else {
					err = cmp.Or(err, v.revoke(run))
				}
			}
		}
	}
	for _, run := range loaded {
		v.noteReloaded(run, idleNext && err == nil)
	}
	v.table.anyResident.Store(v.table.resident.any())
	return err
}

func (v *Views) matchesTwin(chunk uint64) bool {
	t := v.ownerOf(chunk).partIn(span{chunk, chunk + 1})
	return bytes.Equal(bytesOf(v.guest, t), bytesOf(v.twin, t))
}

// noteReloaded keeps what a load has changed from being taken for the guest's
// writes. While no command is pending, an open chunk needs only a sample of its twin.
func (v *Views) noteReloaded(s span, idle bool) {
	v.told.remove(s)
	v.table.anyLoaded.Store(true)
	for run := range v.leases.open.runs(s, true) {
		if !idle {
			copy(run.of(v.twin), run.of(v.guest))
			continue
		}
		for chunk := run.first; chunk < run.end; chunk++ {
			copy(sampleOf(v.twin, chunk), sampleOf(v.guest, chunk))
		}
	}
}

// loadAbsent fills in the pages behind an allocation's absent chunks, without mapping them.
func (v *Views) loadAbsent(a *allocation) error {
	v.awaitHandler()
	for run := range v.table.resident.runs(a.chunks(), false) {
		if err := a.mirror.Load(a.partIn(run)); err != nil {
			return err
		}
	}
	return nil
}
