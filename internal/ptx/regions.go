package ptx

import "github.com/tidwall/btree/v2"

func (r *Region) holds(address uint64) bool { return address-r.Base < uint64(len(r.Bytes)) }

// regions is those that a worker has found. Most kernels use only a few, for which a list is best.
type regions struct {
	few  []*Region
	rest btree.Map[uint64, *Region] // by base
}

const fewRegions = 8

func (known *regions) find(address uint64) *Region {
	for _, r := range known.few {
		if r.holds(address) {
			return r
		}
	}
	if _, r, found := known.rest.SeekPrev(address + 1); found && r.holds(address) {
		return r
	}
	return nil
}

func (known *regions) add(r *Region) {
	if len(known.few) < fewRegions {
		known.few = append(known.few, r)
	} else {
		known.rest.Set(r.Base, r)
	}
}

func (known *regions) clear() {
	clear(known.few)
	known.few = known.few[:0]
	known.rest.Clear()
}

// regionAt finds the region that holds an address, asking the caller's Memory once for each.
func (k *worker) regionAt(address uint64) *Region {
	if r := k.regions.find(address); r != nil || k.launch.Memory == nil || address >= firstWindow {
		return r
	}
	found, ok := k.launch.Memory.Resolve(address)
	if !ok || !found.holds(address) {
		return nil
	}
	if len(k.spareRegions) == 0 {
		k.spareRegions = make([]Region, 4)
	}
	r := &k.spareRegions[0]
	*r, k.spareRegions = found, k.spareRegions[1:]
	k.regions.add(r)
	return r
}
