package pitext

import (
	_ "embed"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

// IsSetUp reports whether name is one of the four handles that a call takes when it is given none.
func IsSetUp(name string) bool {
	return name == "platform" || name == "device" || name == "context" || name == "queue"
}

// IsImplied reports whether a file may use name without defining it.
func IsImplied(name string) bool { return IsSetUp(name) || IsStock(name) }

// IsStock reports whether name is that of a stock kernel.
func IsStock(name string) bool { return slices.Contains(StockKernels, name) }

// StockKernels are the entries of [StockPTX]. Each item i of a launch does this, on 32-bit values:
//
//	add(values, term)                 values[i] += term
//	slow_write(values, value, spins)  loops spins times, then values[i] = value
//	count_items(counter)              *counter += 1, atomically
//	copy_items(dst, src)              dst[i] = src[i]
//	add_list(head, term)              node.value += term, along a list of {next pointer, value}
var StockKernels = []string{"add", "slow_write", "count_items", "copy_items", "add_list"}

// StockPTX is the stock kernels' image for NVIDIA devices.
//
//go:embed stock.ptx
var StockPTX string

//go:embed stock.spv
var stockSPIRV []byte

// PortStock swaps [StockPTX] for the same kernels in SPIR-V, on a device that
// takes only that. So a file, and a recording of it, is the same for every device.
func PortStock(image []byte, targets []string) []byte {
	if slices.Contains(targets, "spir64") && !slices.Contains(targets, "nvptx64") && string(image) == StockPTX {
		return stockSPIRV
	}
	return image
}

// StockProgram is the name of the implied program. No file can spell it.
const StockProgram = "stock.program"

// Implied returns the statements that define a name for a file that uses it
// without doing so. They use other implied names in turn.
func Implied(name string) []Statement {
	define := func(call spec.CallID, args ...Arg) []Statement {
		return []Statement{{Names: []string{name}, Verb: Verb(call), Args: args}}
	}
	switch {
	case name == "device":
		return define(spec.DeviceSelect, Arg{"device_type", Number(abi.DeviceTypeAll)}, Arg{"targets", List{String("nvptx64")}})
	case name == "platform":
		return define(spec.DeviceGetInfo, Arg{"key", Number(abi.DeviceInfoPlatform)})
	case name == "context":
		return define(spec.ContextCreate)
	case name == "queue": // out of order, as SYCL's is
		return define(spec.QueueCreate, Arg{"flags", Number(abi.QueueOutOfOrderExecModeEnable)})
	case name == StockProgram:
		build := Statement{Verb: Verb(spec.ProgramBuild), Args: []Arg{{"program", Ref{Name: name}}}}
		return append(define(spec.ProgramCreateWithBinary, Arg{"binaries", List{String(StockPTX)}}), build)
	case IsStock(name):
		return define(spec.KernelCreate, Arg{"program", Ref{Name: StockProgram}}, Arg{"name", String(name)})
	}
	return nil
}
