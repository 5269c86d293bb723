package mirror

import (
	"bytes"

	"github.com/pihost/pihost/internal/spread"
	"github.com/pihost/pihost/plugins"
)

// compareBlock is how finely changes are located.
const compareBlock = 4 << 10

// storeChanges stores what differs between a part of an allocation and its twin.
func (v *Views) storeChanges(a *allocation, t plugins.Transfer) error {
	view, twin := bytesOf(v.guest, t), bytesOf(v.twin, t)
	same := samePieces(view, twin)
	for at := uint64(0); at < t.Size; {
		// Changes less than a chunk apart go together, which is cheaper than asking twice.
		var first, end uint64
		for ; at < t.Size && (end == 0 || at < end+chunkSize); at += compareBlock {
			if stop := min(at+compareBlock, t.Size); (same == nil || !same[at/spread.Piece]) && !bytes.Equal(view[at:stop], twin[at:stop]) {
				if end == 0 {
					first = at
				}
				end = stop
			}
		}
		if end == 0 {
			break
		}
		changed := part(t, uint64(t.View)+first, end-first)
		if err := v.store(a, changed); err != nil {
			return err
		}
		v.copyToTwin(changed)
	}
	return nil
}

// samePieces says which pieces of a large view match its twin. It is nil for a small one.
func samePieces(view, twin []byte) []bool {
	if len(view) <= spread.Piece {
		return nil
	}
	same := make([]bool, len(view)/spread.Piece+1)
	spread.Over(len(view), func(from, to int) { same[from/spread.Piece] = bytes.Equal(view[from:to], twin[from:to]) })
	return same
}

// reload brings a compared allocation up to date, keeping what the guest wrote.
func (v *Views) reload(a *allocation) error {
	if err := v.storeChanges(a, a.Transfer); err != nil {
		return err
	}
	// Even what a failed load leaves must not be taken for the guest's writes.
	defer v.copyToTwin(a.Transfer)
	return a.mirror.Load(a.Transfer)
}

func (v *Views) copyToTwin(t plugins.Transfer) {
	view, twin := bytesOf(v.guest, t), bytesOf(v.twin, t)
	if len(view) <= spread.Piece {
		copy(twin, view)
		return
	}
	spread.Over(len(view), func(from, to int) { copy(twin[from:to], view[from:to]) })
}
