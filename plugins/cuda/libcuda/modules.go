package libcuda

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// cString gives text with a NUL after it, in Go's memory.
func cString(text string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// ModuleLoad implements [driver.Modules].
func (d *Driver) ModuleLoad(ctx driver.Context, images [][]byte, options driver.JITOptions) (driver.Module, string, error) {
	d.enter(ctx)
	jit := C.shim_jit_new(C.uint(options.MaxRegisters))
	defer C.free(unsafe.Pointer(jit))
	var module C.CUmodule
	var err error
	if len(images) == 1 {
		image := unsafe.Pointer(cString(string(images[0])))
		err = check("cuModuleLoadDataEx", C.call_cuModuleLoadDataEx(&module, image, jit.count, &jit.options[0], &jit.values[0]))
	} else {
		err = link(&module, images, jit)
	}
	log := C.GoString(&jit.errors[0]) + "\n" + C.GoString(&jit.info[0])
	return driver.Module(module), strings.TrimSpace(log), err
}

func link(module *C.CUmodule, images [][]byte, jit *C.shim_jit) error {
	var state C.CUlinkState
	if err := check("cuLinkCreate", C.call_cuLinkCreate_v2(jit.count, &jit.options[0], &jit.values[0], &state)); err != nil {
		return err
	}
	defer C.call_cuLinkDestroy(state)
	for i, image := range images {
		data := append(slices.Clip(image), 0)
		result := C.call_cuLinkAddData_v2(state, inputType(image), unsafe.Pointer(&data[0]), C.size_t(len(data)),
			cString(fmt.Sprintf("image %d", i)), 0, nil, nil)
		if err := check("cuLinkAddData", result); err != nil {
			return err
		}
	}
	var linked unsafe.Pointer
	var size C.size_t
	if err := check("cuLinkComplete", C.call_cuLinkComplete(state, &linked, &size)); err != nil {
		return err
	}
	return check("cuModuleLoadDataEx", C.call_cuModuleLoadDataEx(module, linked, 0, nil, nil))
}

func inputType(image []byte) C.CUjitInputType {
	switch {
	case bytes.HasPrefix(image, []byte(driver.CubinMagic)):
		return C.CU_JIT_INPUT_CUBIN
	case bytes.HasPrefix(image, []byte(driver.FatbinMagic)):
		return C.CU_JIT_INPUT_FATBINARY
	default:
		return C.CU_JIT_INPUT_PTX
	}
}

// ModuleUnload implements [driver.Modules].
func (d *Driver) ModuleUnload(ctx driver.Context, module driver.Module) error {
	d.enter(ctx)
	return check("cuModuleUnload", C.call_cuModuleUnload(C.CUmodule(module)))
}

// ModuleFunctionNames implements [driver.Modules].
func (d *Driver) ModuleFunctionNames(ctx driver.Context, module driver.Module) ([]string, error) {
	d.enter(ctx)
	var count C.uint
	err := check("cuModuleGetFunctionCount", C.call_cuModuleGetFunctionCount(&count, C.CUmodule(module)))
	if err != nil || count == 0 {
		return nil, err
	}
	functions := make([]C.CUfunction, count)
	if err := check("cuModuleEnumerateFunctions", C.call_cuModuleEnumerateFunctions(&functions[0], count, C.CUmodule(module))); err != nil {
		return nil, err
	}
	names := make([]string, count)
	for i, function := range functions {
		var name *C.char
		if err := check("cuFuncGetName", C.call_cuFuncGetName(&name, function)); err != nil {
			return nil, err
		}
		names[i] = C.GoString(name)
	}
	return names, nil
}

// ModuleGetFunction implements [driver.Modules].
func (d *Driver) ModuleGetFunction(ctx driver.Context, module driver.Module, name string) (driver.Function, error) {
	d.enter(ctx)
	var function C.CUfunction
	err := check("cuModuleGetFunction", C.call_cuModuleGetFunction(&function, C.CUmodule(module), cString(name)))
	return driver.Function(function), err
}

// ModuleGetGlobal implements [driver.Modules].
func (d *Driver) ModuleGetGlobal(ctx driver.Context, module driver.Module, name string) (driver.Ptr, uint64, error) {
	d.enter(ctx)
	var ptr C.CUdeviceptr
	var size C.size_t
	err := check("cuModuleGetGlobal", C.call_cuModuleGetGlobal_v2(&ptr, &size, C.CUmodule(module), cString(name)))
	return driver.Ptr(ptr), uint64(size), err
}

// FuncGetParams implements [driver.Modules].
func (d *Driver) FuncGetParams(ctx driver.Context, function driver.Function) ([]driver.Param, error) {
	d.enter(ctx)
	var params []driver.Param
	for {
		var offset, size C.size_t
		err := check("cuFuncGetParamInfo", C.call_cuFuncGetParamInfo(C.CUfunction(function), C.size_t(len(params)), &offset, &size))
		if errors.Is(err, driver.ErrInvalidValue) { // past the last one
			return params, nil
		}
		if err != nil {
			return nil, err
		}
		params = append(params, driver.Param{Offset: uint32(offset), Size: uint32(size)})
	}
}

// FuncGetAttribute implements [driver.Modules].
func (d *Driver) FuncGetAttribute(ctx driver.Context, function driver.Function, attribute driver.FuncAttribute) (int, error) {
	d.enter(ctx)
	var value C.int
	err := check("cuFuncGetAttribute", C.call_cuFuncGetAttribute(&value, C.CUfunction_attribute(attribute), C.CUfunction(function)))
	return int(value), err
}

// FuncSetAttribute implements [driver.Modules].
func (d *Driver) FuncSetAttribute(ctx driver.Context, function driver.Function, attribute driver.FuncAttribute, value int) error {
	d.enter(ctx)
	return check("cuFuncSetAttribute", C.call_cuFuncSetAttribute(C.CUfunction(function), C.CUfunction_attribute(attribute), C.int(value)))
}
