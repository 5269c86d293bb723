package cuda

import (
	"errors"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// piCodes is how upstream's adapters translate the driver's results. The rest are abi.ErrUnknown.
var piCodes = map[driver.Result]abi.Result{
	driver.ErrInvalidValue:         abi.ErrInvalidValue,
	driver.ErrOutOfMemory:          abi.ErrOutOfHostMemory,
	driver.ErrNotInitialized:       abi.ErrUninitialized,
	driver.ErrNoDevice:             abi.ErrDeviceNotFound,
	driver.ErrInvalidDevice:        abi.ErrInvalidDevice,
	driver.ErrInvalidContext:       abi.ErrInvalidContext,
	driver.ErrNoBinaryForGPU:       abi.ErrInvalidBinary,
	driver.ErrInvalidPTX:           abi.ErrInvalidBinary,
	driver.ErrLaunchOutOfResources: abi.ErrOutOfResources,
	driver.ErrNotPermitted:         abi.ErrInvalidOperation,
	driver.ErrNotSupported:         abi.ErrInvalidOperation,
}

// codedError is a driver's error with the code that the guest gets for it.
type codedError struct {
	error
	code abi.Result
}

func (e codedError) Unwrap() []error { return []error{e.code, e.error} }

// coded adds the PI code to an error from the driver.
func coded(err error) error {
	result, _ := errors.AsType[driver.Result](err)
	if code, known := piCodes[result]; known {
		return codedError{err, code}
	}
	return err
}

func isSticky(err error) bool {
	result, _ := errors.AsType[driver.Result](err)
	return result.Sticky()
}

// firstError lets a series of driver queries share one check.
type firstError struct{ err error }

func (f *firstError) note(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *firstError) number(value int, err error) int {
	f.note(err)
	return value
}
