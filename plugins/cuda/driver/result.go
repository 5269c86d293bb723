package driver

import "fmt"

// Result is a CUresult.
type Result int32

// The results that pihost can name with no driver.
const (
	Success                        Result = 0
	ErrInvalidValue                Result = 1
	ErrOutOfMemory                 Result = 2
	ErrNotInitialized              Result = 3
	ErrDeinitialized               Result = 4
	ErrStubLibrary                 Result = 34
	ErrNoDevice                    Result = 100
	ErrInvalidDevice               Result = 101
	ErrInvalidImage                Result = 200
	ErrInvalidContext              Result = 201
	ErrNoBinaryForGPU              Result = 209
	ErrECCUncorrectable            Result = 214
	ErrPeerAccessUnsupported       Result = 217
	ErrInvalidPTX                  Result = 218
	ErrJITCompilerNotFound         Result = 221
	ErrUnsupportedPTXVersion       Result = 222
	ErrContained                   Result = 226
	ErrInvalidSource               Result = 300
	ErrOperatingSystem             Result = 304
	ErrInvalidHandle               Result = 400
	ErrNotFound                    Result = 500
	ErrNotReady                    Result = 600
	ErrIllegalAddress              Result = 700
	ErrLaunchOutOfResources        Result = 701
	ErrLaunchTimeout               Result = 702
	ErrPeerAccessAlreadyEnabled    Result = 704
	ErrPeerAccessNotEnabled        Result = 705
	ErrAssert                      Result = 710
	ErrHostMemoryAlreadyRegistered Result = 712
	ErrHostMemoryNotRegistered     Result = 713
	ErrHardwareStackError          Result = 714
	ErrIllegalInstruction          Result = 715
	ErrMisalignedAddress           Result = 716
	ErrInvalidAddressSpace         Result = 717
	ErrInvalidPC                   Result = 718
	ErrLaunchFailed                Result = 719
	ErrTensorMemoryLeak            Result = 721
	ErrNotPermitted                Result = 800
	ErrNotSupported                Result = 801
	ErrSystemNotReady              Result = 802
	ErrSystemDriverMismatch        Result = 803
	ErrMPSClientTerminated         Result = 810
	ErrExternalDevice              Result = 911
	ErrUnknown                     Result = 999
)

var resultNames = map[Result]string{
	Success:                        "CUDA_SUCCESS",
	ErrInvalidValue:                "CUDA_ERROR_INVALID_VALUE",
	ErrOutOfMemory:                 "CUDA_ERROR_OUT_OF_MEMORY",
	ErrNotInitialized:              "CUDA_ERROR_NOT_INITIALIZED",
	ErrDeinitialized:               "CUDA_ERROR_DEINITIALIZED",
	ErrStubLibrary:                 "CUDA_ERROR_STUB_LIBRARY",
	ErrNoDevice:                    "CUDA_ERROR_NO_DEVICE",
	ErrInvalidDevice:               "CUDA_ERROR_INVALID_DEVICE",
	ErrInvalidImage:                "CUDA_ERROR_INVALID_IMAGE",
	ErrInvalidContext:              "CUDA_ERROR_INVALID_CONTEXT",
	ErrNoBinaryForGPU:              "CUDA_ERROR_NO_BINARY_FOR_GPU",
	ErrECCUncorrectable:            "CUDA_ERROR_ECC_UNCORRECTABLE",
	ErrPeerAccessUnsupported:       "CUDA_ERROR_PEER_ACCESS_UNSUPPORTED",
	ErrInvalidPTX:                  "CUDA_ERROR_INVALID_PTX",
	ErrJITCompilerNotFound:         "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
	ErrUnsupportedPTXVersion:       "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
	ErrContained:                   "CUDA_ERROR_CONTAINED",
	ErrInvalidSource:               "CUDA_ERROR_INVALID_SOURCE",
	ErrOperatingSystem:             "CUDA_ERROR_OPERATING_SYSTEM",
	ErrInvalidHandle:               "CUDA_ERROR_INVALID_HANDLE",
	ErrNotFound:                    "CUDA_ERROR_NOT_FOUND",
	ErrNotReady:                    "CUDA_ERROR_NOT_READY",
	ErrIllegalAddress:              "CUDA_ERROR_ILLEGAL_ADDRESS",
	ErrLaunchOutOfResources:        "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
	ErrLaunchTimeout:               "CUDA_ERROR_LAUNCH_TIMEOUT",
	ErrPeerAccessAlreadyEnabled:    "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED",
	ErrPeerAccessNotEnabled:        "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED",
	ErrAssert:                      "CUDA_ERROR_ASSERT",
	ErrHostMemoryAlreadyRegistered: "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
	ErrHostMemoryNotRegistered:     "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED",
	ErrHardwareStackError:          "CUDA_ERROR_HARDWARE_STACK_ERROR",
	ErrIllegalInstruction:          "CUDA_ERROR_ILLEGAL_INSTRUCTION",
	ErrMisalignedAddress:           "CUDA_ERROR_MISALIGNED_ADDRESS",
	ErrInvalidAddressSpace:         "CUDA_ERROR_INVALID_ADDRESS_SPACE",
	ErrInvalidPC:                   "CUDA_ERROR_INVALID_PC",
	ErrLaunchFailed:                "CUDA_ERROR_LAUNCH_FAILED",
	ErrTensorMemoryLeak:            "CUDA_ERROR_TENSOR_MEMORY_LEAK",
	ErrNotPermitted:                "CUDA_ERROR_NOT_PERMITTED",
	ErrNotSupported:                "CUDA_ERROR_NOT_SUPPORTED",
	ErrSystemNotReady:              "CUDA_ERROR_SYSTEM_NOT_READY",
	ErrSystemDriverMismatch:        "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
	ErrMPSClientTerminated:         "CUDA_ERROR_MPS_CLIENT_TERMINATED",
	ErrExternalDevice:              "CUDA_ERROR_EXTERNAL_DEVICE",
	ErrUnknown:                     "CUDA_ERROR_UNKNOWN",
}

// Error gives CUDA's name and the number, as in "CUDA_ERROR_INVALID_DEVICE (101)".
func (r Result) Error() string {
	name, known := resultNames[r]
	if !known {
		name = "CUDA error"
	}
	return fmt.Sprintf("%s (%d)", name, int32(r))
}

// Sticky reports whether the result ruins its context, so that all later work there repeats it.
func (r Result) Sticky() bool {
	switch r {
	case ErrECCUncorrectable, ErrContained, ErrIllegalAddress, ErrLaunchTimeout, ErrAssert,
		ErrHardwareStackError, ErrIllegalInstruction, ErrMisalignedAddress, ErrInvalidAddressSpace,
		ErrInvalidPC, ErrLaunchFailed, ErrTensorMemoryLeak, ErrMPSClientTerminated, ErrExternalDevice:
		return true
	default:
		return false
	}
}

// Error is a driver call that failed.
type Error struct {
	// Call is CUDA's name for it, such as cuMemAlloc.
	Call   string
	Result Result
	// Detail says more than the result does. It may be empty.
	Detail string
	// Command is the [Op.Command] of the op that caused a sticky error, if the
	// driver knows. The real one does not.
	Command uint64
}

func (e *Error) Error() string {
	text := e.Call + ": " + e.Result.Error()
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

// Unwrap returns the result, for [errors.Is].
func (e *Error) Unwrap() error { return e.Result }
