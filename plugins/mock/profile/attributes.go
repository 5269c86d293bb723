package profile

import (
	"math"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// attribute is a key of a device's attributes table. Its name is CUDA's, without CU_DEVICE_ATTRIBUTE_.
type attribute struct {
	name string
	id   driver.Attribute
	// usual is the value where a profile gives none. The simulated driver can honour least to most.
	usual, least, most int
}

func (a attribute) isFlag() bool { return a.least == 0 && a.most == 1 }

var attributes = []attribute{
	{"managed_memory", driver.AttrManagedMemory, 1, 0, 1},
	{"concurrent_managed_access", driver.AttrConcurrentManagedAccess, 1, 0, 1},
	{"pageable_memory_access", driver.AttrPageableMemoryAccess, 0, 0, 1},
	{"pageable_memory_access_uses_host_page_tables", driver.AttrPageableMemoryAccessUsesHostPageTables, 0, 0, 1},
	{"host_native_atomic_supported", driver.AttrHostNativeAtomicSupported, 0, 0, 1},
	{"direct_managed_mem_access_from_host", driver.AttrDirectManagedMemAccessFromHost, 0, 0, 1},
	{"can_use_host_pointer_for_registered_mem", driver.AttrCanUseHostPointerForRegisteredMem, 1, 0, 1},
	{"host_register_supported", driver.AttrHostRegisterSupported, 1, 0, 1},
	{"unified_addressing", driver.AttrUnifiedAddressing, 1, 0, 1},
	{"virtual_memory_management_supported", driver.AttrVirtualMemoryManagementSupported, 1, 0, 1},
	{"integrated", driver.AttrIntegrated, 0, 0, 1},

	{"multiprocessor_count", driver.AttrMultiprocessorCount, 16, 1, 1 << 16},
	{"warp_size", driver.AttrWarpSize, 32, 32, 32},
	{"max_threads_per_block", driver.AttrMaxThreadsPerBlock, 1024, 256, 1024},
	{"max_block_dim_x", driver.AttrMaxBlockDimX, 1024, 256, 1024},
	{"max_block_dim_y", driver.AttrMaxBlockDimY, 1024, 1, 1024},
	{"max_block_dim_z", driver.AttrMaxBlockDimZ, 64, 1, 64},
	{"max_grid_dim_x", driver.AttrMaxGridDimX, math.MaxInt32, 65535, math.MaxInt32},
	{"max_grid_dim_y", driver.AttrMaxGridDimY, 65535, 1, 65535},
	{"max_grid_dim_z", driver.AttrMaxGridDimZ, 65535, 1, 65535},
	{"max_shared_memory_per_block", driver.AttrMaxSharedMemoryPerBlock, 48 << 10, 0, 1 << 20},
	{"max_shared_memory_per_block_optin", driver.AttrMaxSharedMemoryPerBlockOptin, 48 << 10, 0, 1 << 20},
	{"max_pitch", driver.AttrMaxPitch, math.MaxInt32, 1, math.MaxInt32},

	{"pci_domain_id", driver.AttrPCIDomainID, 0, 0, math.MaxInt32},
	{"pci_bus_id", driver.AttrPCIBusID, 1, 0, 255},
	{"pci_device_id", driver.AttrPCIDeviceID, 0, 0, 255},
}
