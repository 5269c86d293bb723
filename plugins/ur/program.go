package ur

// #include "shim.h"
import "C"

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

const spirvMagic = "\x03\x02\x23\x07"

type program struct {
	device *device
	handle C.ur_program_handle_t
}

type kernel struct {
	device *device
	handle C.ur_kernel_handle_t
	// held has the arguments that the adapter holds, by index.
	held []plugins.Argument
	// memoryChanges is the backend's count when they were last checked.
	memoryChanges uint64
}

func (b *backend) BuildProgram(request plugins.Program) (info plugins.ProgramInfo, err error) {
	c, d, options := b.contexts[request.Context].handle, b.devices[request.Device], text(request.Options)
	var parts []C.ur_program_handle_t
	defer func() {
		for _, part := range parts {
			C.call_urProgramRelease(part)
		}
	}()
	var p program
	for _, image := range request.Images {
		if p, err = d.load(c, image); err != nil {
			return info, err
		}
		if parts = append(parts, p.handle); len(request.Images) == 1 {
			err = p.logged(C.call_urProgramBuild(c, p.handle, options))
		} else {
			err = p.logged(C.call_urProgramCompile(c, p.handle, text("")))
		}
		if err != nil {
			return info, err
		}
	}
	if len(parts) > 1 {
		var linked C.ur_program_handle_t
		result := C.call_urProgramLink(c, C.uint32_t(len(parts)), &parts[0], options, &linked)
		if p.handle = linked; linked != nil {
			parts = append(parts, linked)
		}
		if err = p.logged(result); err != nil {
			return info, err
		}
	}
	parts = parts[:len(parts)-1]
	b.programs[request.ID] = &p
	names := ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
		return C.call_urProgramGetInfo(p.handle, C.UR_PROGRAM_INFO_KERNEL_NAMES, size, value, needed)
	})
	return plugins.ProgramInfo{Kernels: strings.FieldsFunc(names.text(), func(r rune) bool { return r == ';' }), Log: p.log()}, nil
}

// load takes SPIR-V as an intermediate language, and anything else as the device's own.
func (d *device) load(c C.ur_context_handle_t, image []byte) (program, error) {
	var handle C.ur_program_handle_t
	var result C.ur_result_t
	size := C.size_t(len(image))
	image = append(image, 0) // CUDA reads PTX up to a NUL
	if bytes.HasPrefix(image, []byte(spirvMagic)) {
		result = C.call_urProgramCreateWithIL(c, unsafe.Pointer(&image[0]), size, nil, &handle)
	} else {
		var pinner runtime.Pinner
		defer pinner.Unpin()
		start, target := (*C.uint8_t)(&image[0]), d.handle
		pinner.Pin(start)
		result = C.call_urProgramCreateWithBinary(c, 1, &target, &size, &start, nil, &handle)
	}
	return program{d, handle}, d.check(result)
}

func (p program) log() string {
	if p.handle == nil {
		return ""
	}
	return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
		return C.call_urProgramGetBuildInfo(p.handle, p.device.handle, C.UR_PROGRAM_BUILD_INFO_LOG, size, value, needed)
	}).text()
}

func (p program) logged(result C.ur_result_t) error {
	if err := p.device.check(result); err != nil {
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(p.log()))
	}
	return nil
}

// FindGlobal implements [plugins.GlobalFinder].
func (b *backend) FindGlobal(id plugins.ObjectID, name string) (plugins.Global, error) {
	p := b.programs[id]
	var size C.size_t
	var start unsafe.Pointer
	err := p.device.check(C.call_urProgramGetGlobalVariablePointer(p.device.handle, p.handle, text(name), &size, &start))
	return plugins.Global{Address: abi.USMPtr(uintptr(start)), Size: uint64(size)}, err
}

func (b *backend) CreateKernel(request plugins.Kernel) (plugins.KernelInfo, error) {
	p := b.programs[request.Program]
	var handle C.ur_kernel_handle_t
	if err := p.device.check(C.call_urKernelCreate(p.handle, text(request.Name), &handle)); err != nil {
		return plugins.KernelInfo{}, err
	}
	b.kernels[request.ID] = &kernel{device: p.device, handle: handle}
	// Every kernel may follow stored pointers. An adapter for which that goes without saying may refuse the key.
	indirect := C.bool(true)
	C.call_urKernelSetExecInfo(handle, C.UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS, 1, nil, unsafe.Pointer(&indirect))

	get := func(key C.ur_kernel_info_t) answer {
		return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
			return C.call_urKernelGetInfo(handle, key, size, value, needed)
		})
	}
	getOfGroup := func(key C.ur_kernel_group_info_t) answer {
		return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
			return C.call_urKernelGetGroupInfo(handle, p.device.handle, key, size, value, needed)
		})
	}
	return plugins.KernelInfo{
		Params: make([]plugins.Param, get(C.UR_KERNEL_INFO_NUM_ARGS).small()), TakesOffset: true,
		MaxGroupSize:  getOfGroup(C.UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE).small(),
		RequiredGroup: getOfGroup(C.UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE).sizes(0),
		LocalBytes:    getOfGroup(C.UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE).small(),
		PrivateBytes:  getOfGroup(C.UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE).small(),
		Registers:     get(C.UR_KERNEL_INFO_NUM_REGS).small(),
	}, nil
}

// CheckArgument implements [plugins.Verbatim].
func (b *backend) CheckArgument(id plugins.ObjectID, a plugins.Argument) error {
	return b.kernels[id].set(a)
}

// forgetPointers has them set again if memory has come or gone, since an address may then mean another allocation.
func (k *kernel) forgetPointers(memoryChanges uint64) {
	for i := 0; k.memoryChanges != memoryChanges && i < len(k.held); i++ {
		if k.held[i].Kind == plugins.Pointer {
			k.held[i].Kind = 0
		}
	}
	k.memoryChanges = memoryChanges
}

// set gives the adapter an argument, unless it holds that value already.
func (k *kernel) set(a plugins.Argument) error {
	for len(k.held) <= int(a.Index) {
		k.held = append(k.held, plugins.Argument{})
	}
	held, index := &k.held[a.Index], C.uint32_t(a.Index)
	var result C.ur_result_t
	switch {
	case held.Kind == a.Kind && held.Number == a.Number && bytes.Equal(held.Bytes, a.Bytes):
		return nil
	case a.Kind == plugins.Pointer:
		result = C.shim_set_pointer(k.handle, index, C.uint64_t(a.Number))
	case a.Kind == plugins.LocalMemory:
		result = C.call_urKernelSetArgLocal(k.handle, index, C.size_t(a.Number), nil)
	default:
		result = C.call_urKernelSetArgValue(k.handle, index, C.size_t(len(a.Bytes)), nil, unsafe.Pointer(unsafe.SliceData(a.Bytes)))
	}
	if held.Kind = 0; result == 0 {
		a.Bytes = append(held.Bytes[:0], a.Bytes...)
		*held = a
	}
	return k.device.check(result)
}
