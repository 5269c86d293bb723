package session

import (
	"math"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// preferredGroupSize is how large a group pihost chooses when it is free to.
const preferredGroupSize = 256

func (s *Session) enqueueKernelLaunch(q *queue, k *kernel, offset, global, local []uint64, waits []*event, out *abi.Event) error {
	w, err := s.launchWork(q.context, q.device, k, offset, global, local)
	if err != nil {
		return err
	}
	return s.enqueue(q, w, waits, out)
}

// padded copies one to three sizes out of guest memory.
func padded(sizes []uint64, rest uint64) [3]uint64 {
	all := [3]uint64{rest, rest, rest}
	copy(all[:], sizes)
	return all
}

func (s *Session) launchWork(c *context, d *device, k *kernel, offsetList, globalList, localList []uint64) (*work, error) {
	if k.program.context != c {
		return nil, c.owns(k, k.program.context)
	}
	code, err := k.codeFor(d)
	if err != nil {
		return nil, err
	}
	if k.backend.verbatim() {
		return s.verbatimLaunch(code, k, offsetList, globalList, localList)
	}
	offset, global := padded(offsetList, 0), padded(globalList, 1)
	if slices.Contains(global[:], 0) {
		return s.newWork(plugins.OpMarker, abi.CommandNDRangeKernel), nil
	}
	if err := k.checkArguments(code); err != nil {
		return nil, err
	}
	w := s.newWork(plugins.OpLaunch, abi.CommandNDRangeKernel)
	local := padded(localList, 1)
	if localList == nil {
		for i, size := range code.chooseGroup(global) {
			local[i] = uint64(size)
		}
	}
	if err := code.fit(k, global, local, &w.Command); err != nil {
		return nil, err
	}
	if offset != [3]uint64{} {
		if err := code.checkOffset(k, offset, global); err != nil {
			return nil, err
		}
		w.Offset = [3]uint32{uint32(offset[0]), uint32(offset[1]), uint32(offset[2])}
	}
	w.Kernel, w.LocalBytes, w.Data = code.id, uint32(k.localBytes), k.data
	w.code, w.touches, w.kernelName = &code.lifetime, k.pointees, k.name
	return w, nil
}

func (k *kernel) checkArguments(code *kernelCode) error {
	d := code.device
	if k.unset > 0 {
		missing := slices.IndexFunc(k.args, func(a argument) bool { return !a.set })
		return abi.Errorf(abi.ErrInvalidKernelArgs, "argument %d of %v has not been set", missing, k)
	}
	if total := k.localBytes + uint64(code.LocalBytes); total > d.info.LocalMemory {
		return abi.Errorf(abi.ErrOutOfResources, "%v needs %d bytes of local memory, and %v has %d", k, total, d, d.info.LocalMemory)
	}
	return nil
}

// fit checks the shape of a launch, and sets the command's grid and group.
func (code *kernelCode) fit(k *kernel, global, local [3]uint64, m *plugins.Command) error {
	d := code.device
	for i := range global {
		if local[i] == 0 || local[i] > uint64(d.info.MaxGroup[i]) {
			return abi.Errorf(abi.ErrInvalidWorkGroupSize, "local_size[%d] is %d, not 1 to %d", i, local[i], d.info.MaxGroup[i])
		}
		groups := global[i] / local[i]
		if groups*local[i] != global[i] {
			return abi.Errorf(abi.ErrInvalidWorkGroupSize, "a group size of %d does not divide global_size[%d], which is %d", local[i], i, global[i])
		}
		if groups > uint64(d.info.MaxGrid[i]) {
			return abi.Errorf(abi.ErrInvalidGlobalWorkSize, "global_size[%d] makes %d groups of %d, and %v allows %d", i, groups, local[i], d, d.info.MaxGrid[i])
		}
		m.Grid[i], m.Group[i] = uint32(groups), uint32(local[i])
	}
	switch size := local[0] * local[1] * local[2]; {
	case code.RequiredGroup != [3]uint32{} && code.RequiredGroup != m.Group:
		return abi.Errorf(abi.ErrInvalidWorkGroupSize, "%v requires groups of %v, not %v", k, code.RequiredGroup, m.Group)
	case size > uint64(d.info.MaxGroupSize):
		return abi.Errorf(abi.ErrInvalidWorkGroupSize, "a group of %d items is over the limit of %d on %v", size, d.info.MaxGroupSize, d)
	case size > uint64(code.MaxGroupSize):
		return abi.Errorf(abi.ErrOutOfResources, "a group of %d items is over the %d that the registers and launch bounds of %v allow", size, code.MaxGroupSize, k)
	}
	return nil
}

func (code *kernelCode) checkOffset(k *kernel, offset, global [3]uint64) error {
	if !code.TakesOffset {
		return abi.Errorf(abi.ErrInvalidGlobalOffset, "%v cannot take a global offset: its program has no %s_with_offset", k, k.name)
	}
	for i := range offset {
		if offset[i] > math.MaxUint32 || offset[i] > math.MaxUint64-global[i] {
			return abi.Errorf(abi.ErrInvalidGlobalOffset, "global_offset[%d] is %d, which does not fit in 32 bits", i, offset[i])
		}
	}
	return nil
}

// chooseGroup returns a group that divides global and, if any can, keeps the grid within its limits.
func (code *kernelCode) chooseGroup(global [3]uint64) [3]uint32 {
	if code.RequiredGroup != [3]uint32{} {
		return code.RequiredGroup
	}
	if code.lastChoice.global == global {
		return code.lastChoice.group
	}
	info := code.device.info
	most := min(code.MaxGroupSize, info.MaxGroupSize)
	divides := func(i int, size uint32) bool { return global[i]%uint64(size) == 0 }

	// First the least that the grid's limits demand, then as much more as is preferred.
	group := [3]uint32{1, 1, 1}
	for i := range group {
		for size := uint32(1); size <= min(info.MaxGroup[i], most); size++ {
			if divides(i, size) && global[i]/uint64(size) <= uint64(info.MaxGrid[i]) {
				group[i] = size
				break
			}
		}
	}
	for i := range group {
		others := uint64(group[(i+1)%3]) * uint64(group[(i+2)%3])
		for size := min(uint32(uint64(min(most, preferredGroupSize))/others), info.MaxGroup[i]); size > group[i]; size-- {
			if divides(i, size) {
				group[i] = size
			}
		}
	}
	code.lastChoice.global, code.lastChoice.group = global, group
	return group
}
