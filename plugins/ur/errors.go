package ur

/*
#include <dlfcn.h>
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"strings"

	"github.com/pihost/pihost/abi"
)

// renamed has the results of UR that PI knows by another name, as upstream's own shim between the two mapped them.
var renamed = map[string]abi.Result{
	"INVALID_ARGUMENT": abi.ErrInvalidValue, "INVALID_NULL_HANDLE": abi.ErrInvalidValue, "INVALID_NULL_POINTER": abi.ErrInvalidValue,
	"INVALID_ENUMERATION": abi.ErrInvalidValue, "UNSUPPORTED_ENUMERATION": abi.ErrInvalidValue,
	"UNSUPPORTED_ALIGNMENT": abi.ErrInvalidValue, "INVALID_GLOBAL_NAME": abi.ErrInvalidValue,
	"INVALID_SIZE": abi.ErrInvalidBufferSize, "UNSUPPORTED_SIZE": abi.ErrInvalidBufferSize, "INVALID_USM_SIZE": abi.ErrInvalidBufferSize,
	"UNSUPPORTED_FEATURE": abi.ErrInvalidOperation, "OUT_OF_DEVICE_MEMORY": abi.ErrOutOfResources, "DEVICE_LOST": abi.ErrDeviceNotAvailable,
	"INVALID_KERNEL_ARGUMENT_INDEX": abi.ErrInvalidArgIndex, "INVALID_KERNEL_ARGUMENT_SIZE": abi.ErrInvalidArgSize,
	"PROGRAM_BUILD_FAILURE": abi.ErrBuildProgramFailure, "PROGRAM_LINK_FAILURE": abi.ErrLinkProgramFailure,
	"INVALID_NATIVE_BINARY": abi.ErrInvalidBinary, "OVERLAPPING_REGIONS": abi.ErrMemCopyOverlap,
	"IN_EVENT_LIST_EXEC_STATUS":      abi.ErrExecStatusErrorForEventsInWaitList,
	"FUNCTION_ADDRESS_NOT_AVAILABLE": abi.ErrFunctionAddressIsNotAvailable, "ADAPTER_SPECIFIC": abi.ErrPluginSpecificError,
}

// codeFor goes by a result's name, since the numbers are each release's own.
func codeFor(name string) abi.Result {
	name = strings.TrimPrefix(name, "UR_RESULT_ERROR_")
	if code, ok := renamed[name]; ok {
		return code
	}
	for code := abi.ErrDeviceNotFound; code >= abi.ErrUninitialized; code-- {
		if strings.TrimPrefix(code.String(), "PI_ERROR_") == name {
			return code
		}
	}
	return abi.ErrUnknown
}

// adapter is one that the loader has loaded.
type adapter struct {
	*library
	handle C.ur_adapter_handle_t
}

// check explains the result of the call just made, in the adapter's own words.
func (a *adapter) check(result C.ur_result_t) error {
	if result == 0 {
		return nil
	}
	call := C.GoString(C.shim_last_call())
	var printed [128]C.char
	name := "an unknown result"
	if printer := C.dlsym(a.library.handle, text("urPrintResult")); printer != nil && C.shim_print_result(printer, result, &printed[0], C.size_t(len(printed))) {
		name = C.GoString(&printed[0])
	}
	code, message := codeFor(name), fmt.Sprintf("%s gave %s (%d)", call, name, result)
	if code == abi.ErrPluginSpecificError && a.handle != nil {
		var said *C.char
		var native C.int32_t
		C.call_urAdapterGetLastError(a.handle, &said, &native)
		if words := C.GoString(said); words != "" || native != 0 {
			message += fmt.Sprintf(": %s (%d)", words, native)
		}
	}
	return &abi.Error{Code: code, Message: message}
}
