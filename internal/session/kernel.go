package session

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// maxParamBytes is above any device's limit. It bounds what a backend can claim.
const maxParamBytes = 64 << 10

type kernel struct {
	object
	name    string
	program *program
	codes   []*kernelCode
	params  []plugins.Param

	// data holds the arguments as the kernel takes them.
	data []byte
	args []argument
	// unset counts the arguments never given.
	unset int
	// pointees has, for each argument, the allocation that it points into, or nil.
	pointees   []*allocation
	localBytes uint64
	// launch holds the arguments instead of data, if the backend is a [plugins.Verbatim].
	launch plugins.Launch
}

type argument struct {
	set, local bool
	localSize  uint32
}

// kernelCode is a kernel on one device.
type kernelCode struct {
	lifetime
	plugins.KernelInfo
	id     plugins.ObjectID
	device *device
	// lastChoice spares a run of launches with no group size the search for one.
	lastChoice struct {
		global [3]uint64
		group  [3]uint32
	}
}

func (k *kernel) String() string { return "kernel " + k.name }

func (k *kernel) codeFor(d *device) (*kernelCode, error) {
	for _, code := range k.codes {
		if code.device == d {
			return code, nil
		}
	}
	return nil, abi.Errorf(abi.ErrInvalidKernel, "%v was not built for %v", k, d)
}

func (k *kernel) unload() {
	for _, code := range k.codes {
		code.drop()
	}
}

// holdCode gives a kernel of a built target, which the caller must drop.
func (s *Session) holdCode(b *backend, t *programTarget, name string) (*kernelCode, error) {
	if code := t.build.codes[name]; code != nil {
		code.hold()
		return code, nil
	}
	id := s.newObjectID()
	info, err := wire.CreateKernel.Call(b.Client, plugins.Kernel{ID: id, Program: t.build.id, Name: name})
	if err != nil {
		return nil, err
	}
	code := &kernelCode{lifetime: child(&t.build.lifetime, b, id), KernelInfo: info, id: id, device: t.device}
	// A verbatim backend keeps arguments in its kernel, so it needs one for each of the guest's.
	if !b.verbatim() {
		code.hold()
		t.build.codes[name] = code
	}
	return code, nil
}

func (s *Session) kernelCreate(p *program, name string, out *abi.Kernel) error {
	targets, err := p.built()
	if err := first(err, s.handles.room()); err != nil {
		return err
	}
	k := &kernel{name: name, program: p}
	for _, t := range targets {
		code, err := s.holdCode(p.backend, t, name)
		if err == nil {
			k.codes = append(k.codes, code)
			if !slices.Equal(code.Params, k.codes[0].Params) {
				err = abi.Errorf(abi.ErrInvalidKernel, "%v has other parameters on %v than on %v", k, t.device, k.codes[0].device)
			}
		}
		if err != nil {
			k.unload()
			return err
		}
	}
	k.params = k.codes[0].Params
	var size uint64
	for _, param := range k.params {
		size = max(size, uint64(param.Offset)+uint64(param.Size))
	}
	if size > maxParamBytes {
		distrust("it says that %v takes %d bytes of arguments", k, size)
	}
	k.data = make([]byte, size)
	k.unset = len(k.params)
	k.args, k.pointees = make([]argument, k.unset), make([]*allocation, k.unset)
	*out = abi.Kernel(s.handles.add(k, p.backend))
	return nil
}

// slot returns the bytes of an argument.
func (k *kernel) slot(index uint32) ([]byte, error) {
	if uint64(index) >= uint64(len(k.params)) {
		return nil, abi.Errorf(abi.ErrInvalidArgIndex, "%v has %d arguments, so none has index %d", k, len(k.params), index)
	}
	return k.data[k.params[index].Offset:][:k.params[index].Size], nil
}

func (k *kernel) wrongSize(index uint32, given any) error {
	return abi.Errorf(abi.ErrInvalidArgSize, "argument %d of %v takes %d bytes, not %v", index, k, k.params[index].Size, given)
}

func (k *kernel) record(index uint32, arg argument, pointee *allocation) {
	old := k.args[index]
	arg.set = true
	if k.args[index], k.pointees[index] = arg, pointee; pointee != nil {
		pointee.kept = true
	}
	if !old.set {
		k.unset--
	}
	if old.local || arg.local {
		k.layOutLocalMemory()
	}
}

// layOutLocalMemory gives each local argument its offset in the group's block.
func (k *kernel) layOutLocalMemory() {
	const widestType = 128
	k.localBytes = 0
	for i, arg := range k.args {
		if !arg.local {
			continue
		}
		// An array's size is a multiple of its elements' alignment.
		size := uint64(arg.localSize)
		k.localBytes = alignUp(k.localBytes, max(1, min(size&-size, widestType)))
		slot, _ := k.slot(uint32(i))
		copy(slot, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), k.localBytes))
		k.localBytes += size
	}
}

func (s *Session) kernelSetArg(k *kernel, index uint32, size uint64, value []byte) error {
	if k.backend.verbatim() {
		return k.keepValue(index, size, value)
	}
	slot, err := k.slot(index)
	switch {
	case err != nil:
		return err
	case value != nil && len(value) != len(slot):
		return k.wrongSize(index, size)
	case value != nil:
		copy(slot, value)
		k.record(index, argument{}, nil)
	case len(slot) != 4 && len(slot) != 8:
		return k.wrongSize(index, "an offset into local memory")
	case size != uint64(uint32(size)):
		return abi.Errorf(abi.ErrOutOfResources, "no device has %d bytes of local memory", size)
	default:
		k.record(index, argument{local: true, localSize: uint32(size)}, nil)
	}
	return nil
}

func (s *Session) kernelSetArgPointer(k *kernel, index uint32, size uint64, value *abi.USMPtr) error {
	ptr := *value
	switch {
	case size != 8:
		return abi.Errorf(abi.ErrInvalidArgSize, "size is %d, and a USM pointer takes 8 bytes", size)
	case ptr != 0 && ptr < abi.FirstUSMPtr:
		return abi.Errorf(abi.ErrInvalidArgValue, "argument %d of %v is the guest address %#x, and a kernel takes only USM pointers", index, k, ptr)
	}
	// A pointer outside every allocation is legal until the kernel follows it.
	pointee, _ := k.backend.allocations.find(uint64(ptr))
	if c := k.program.context; pointee != nil && !pointee.freed && pointee.context != c && !s.raw(k.backend) {
		return c.owns(pointee, pointee.context)
	}
	if k.backend.verbatim() {
		return k.keepArgument(plugins.Argument{Index: index, Kind: plugins.Pointer, Number: uint64(ptr)}, pointee)
	}
	slot, err := k.slot(index)
	switch {
	case err != nil:
		return err
	case len(slot) != 8:
		return k.wrongSize(index, "a USM pointer's 8")
	}
	binary.LittleEndian.PutUint64(slot, uint64(ptr))
	k.record(index, argument{}, pointee)
	return nil
}

func (s *Session) kernelSetExecInfo(_ *kernel, key abi.ExecInfo, value []byte) error {
	switch {
	case key != abi.ExecInfoUSMIndirectAccess && key != abi.ExecInfoUSMPtrs:
		return unknownKey(key)
	case key == abi.ExecInfoUSMIndirectAccess && len(value) != 4, key == abi.ExecInfoUSMPtrs && len(value)%8 != 0:
		return abi.Errorf(abi.ErrInvalidValue, "%d bytes are not a value of %v", len(value), key)
	}
	return nil
}

func (s *Session) kernelGetInfo(k *kernel, key abi.KernelInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	switch key {
	case abi.KernelInfoFunctionName:
		return answerText(q, k.name)
	case abi.KernelInfoNumArgs:
		return answer(q, uint32(len(k.params)))
	case abi.KernelInfoReferenceCount:
		return answer(q, k.refs)
	case abi.KernelInfoContext:
		return answer(q, k.program.context.handle)
	case abi.KernelInfoProgram:
		return answer(q, k.program.handle)
	case abi.KernelInfoAttributes:
		if g := k.codes[0].RequiredGroup; g != [3]uint32{} {
			return answerText(q, fmt.Sprintf("reqd_work_group_size(%d,%d,%d)", g[0], g[1], g[2]))
		}
		return answerText(q, "")
	}
	return unknownKey(key)
}

func (s *Session) kernelGetGroupInfo(k *kernel, d *device, key abi.GroupInfo, value []byte, sizeRet *uint64) error {
	code, err := k.codeFor(d)
	if err != nil {
		return abi.Errorf(abi.ErrInvalidDevice, "%v", err)
	}
	q := query{value, sizeRet}
	switch key {
	case abi.GroupInfoWorkGroupSize:
		return answer(q, uint64(code.MaxGroupSize))
	case abi.GroupInfoCompileWorkGroupSize:
		return answerSizes(q, code.RequiredGroup)
	case abi.GroupInfoLocalMemSize:
		return answer(q, uint64(code.LocalBytes)+k.localBytes)
	case abi.GroupInfoPreferredWorkGroupSizeMultiple:
		return answer(q, uint64(d.info.SubGroupSize))
	case abi.GroupInfoPrivateMemSize:
		return answer(q, uint64(code.PrivateBytes))
	case abi.GroupInfoGlobalWorkSize:
		var most [3]uint64
		for i := range most {
			most[i] = uint64(d.info.MaxGrid[i]) * uint64(d.info.MaxGroup[i])
		}
		return answer(q, most)
	case abi.GroupInfoNumRegs:
		return answer(q, code.Registers)
	}
	return unknownKey(key)
}

func (s *Session) kernelRetain(k *kernel) error  { return k.retain() }
func (s *Session) kernelRelease(k *kernel) error { return s.release(&k.object, k.unload) }
