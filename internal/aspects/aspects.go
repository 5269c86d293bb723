// Package aspects works out SYCL's USM aspects: from a device's capability
// bits, as the runtime does, and from its architecture, as the compiler does.
package aspects

import (
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// All lists the aspects one by one.
var All = []abi.Aspects{
	abi.AspectUSMDeviceAllocations,
	abi.AspectUSMHostAllocations,
	abi.AspectUSMSharedAllocations,
	abi.AspectUSMSystemAllocations,
	abi.AspectUSMAtomicHostAllocations,
	abi.AspectUSMAtomicSharedAllocations,
}

// Of returns the aspects that DPC++'s runtime derives from capability bits.
func Of(usm plugins.USMSupport) abi.Aspects {
	var set abi.Aspects
	add := func(aspect abi.Aspects, bit abi.USMCapabilities) {
		if bit != 0 {
			set |= aspect
		}
	}
	add(abi.AspectUSMDeviceAllocations, usm.Device&abi.USMAccess)
	add(abi.AspectUSMHostAllocations, usm.Host&abi.USMAccess)
	add(abi.AspectUSMSharedAllocations, usm.SingleShared&abi.USMAccess)
	add(abi.AspectUSMSystemAllocations, usm.System&abi.USMAccess)
	add(abi.AspectUSMAtomicHostAllocations, usm.Host&abi.USMConcurrentAtomicAccess)
	add(abi.AspectUSMAtomicSharedAllocations, usm.SingleShared&abi.USMConcurrentAtomicAccess)
	return set
}

// Name is SYCL's name for one aspect, such as usm_host_allocations.
func Name(aspect abi.Aspects) string {
	return strings.ToLower(strings.TrimPrefix(aspect.String(), "PIHOST_ASPECT_"))
}

// Names lists the names of the aspects in a set.
func Names(set abi.Aspects) []string {
	names := []string{}
	for _, aspect := range All {
		if set&aspect != 0 {
			names = append(names, Name(aspect))
		}
	}
	return names
}
