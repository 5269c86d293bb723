package mirror

import (
	"bytes"

	"github.com/pihost/pihost/plugins"
)

// compareBlock is how finely changes are located.
const compareBlock = 4 << 10

// storeChanges stores what differs between a part of an allocation and its twin.
func (v *Views) storeChanges(a *allocation, t plugins.Transfer) error {
	view, twin := bytesOf(v.guest, t), bytesOf(v.twin, t)
	for at := uint64(0); at < t.Size; {
		// Changes less than a chunk apart go together, which is cheaper than asking twice.
		var first, end uint64
		for ; at < t.Size && (end == 0 || at < end+chunkSize); at += compareBlock {
			if stop := min(at+compareBlock, t.Size); !bytes.Equal(view[at:stop], twin[at:stop]) {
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

// reload brings a compared allocation up to date, keeping what the guest wrote.
func (v *Views) reload(a *allocation) error {
	if err := v.storeChanges(a, a.Transfer); err != nil {
		return err
	}
	// Even what a failed load leaves must not be taken for the guest's writes.
	defer v.copyToTwin(a.Transfer)
	return a.mirror.Load(a.Transfer)
}

func (v *Views) copyToTwin(t plugins.Transfer) { copy(bytesOf(v.twin, t), bytesOf(v.guest, t)) }
