package driver

// Attribute is a CUdevice_attribute.
type Attribute int32

// The values of Attribute that pihost uses.
const (
	AttrMaxThreadsPerBlock                     Attribute = 1
	AttrMaxBlockDimX                           Attribute = 2
	AttrMaxBlockDimY                           Attribute = 3
	AttrMaxBlockDimZ                           Attribute = 4
	AttrMaxGridDimX                            Attribute = 5
	AttrMaxGridDimY                            Attribute = 6
	AttrMaxGridDimZ                            Attribute = 7
	AttrMaxSharedMemoryPerBlock                Attribute = 8
	AttrWarpSize                               Attribute = 10
	AttrMaxPitch                               Attribute = 11
	AttrMultiprocessorCount                    Attribute = 16
	AttrIntegrated                             Attribute = 18
	AttrPCIBusID                               Attribute = 33
	AttrPCIDeviceID                            Attribute = 34
	AttrUnifiedAddressing                      Attribute = 41
	AttrPCIDomainID                            Attribute = 50
	AttrComputeCapabilityMajor                 Attribute = 75
	AttrComputeCapabilityMinor                 Attribute = 76
	AttrManagedMemory                          Attribute = 83
	AttrHostNativeAtomicSupported              Attribute = 86
	AttrPageableMemoryAccess                   Attribute = 88
	AttrConcurrentManagedAccess                Attribute = 89
	AttrCanUseHostPointerForRegisteredMem      Attribute = 91
	AttrMaxSharedMemoryPerBlockOptin           Attribute = 97
	AttrHostRegisterSupported                  Attribute = 99
	AttrPageableMemoryAccessUsesHostPageTables Attribute = 100
	AttrDirectManagedMemAccessFromHost         Attribute = 101
	AttrVirtualMemoryManagementSupported       Attribute = 102
)

// P2PAttribute is a CUdevice_P2PAttribute.
type P2PAttribute int32

// The values of P2PAttribute that pihost uses.
const (
	P2PAccessSupported       P2PAttribute = 2
	P2PNativeAtomicSupported P2PAttribute = 3
)

// FuncAttribute is a CUfunction_attribute.
type FuncAttribute int32

// The values of FuncAttribute that pihost uses.
const (
	FuncMaxThreadsPerBlock        FuncAttribute = 0
	FuncSharedSizeBytes           FuncAttribute = 1
	FuncLocalSizeBytes            FuncAttribute = 3
	FuncNumRegs                   FuncAttribute = 4
	FuncMaxDynamicSharedSizeBytes FuncAttribute = 8
)

// Advice is a CUmem_advise.
type Advice int32

// The values of Advice that pihost uses.
const (
	AdviseSetReadMostly          Advice = 1
	AdviseUnsetReadMostly        Advice = 2
	AdviseSetPreferredLocation   Advice = 3
	AdviseUnsetPreferredLocation Advice = 4
	AdviseSetAccessedBy          Advice = 5
	AdviseUnsetAccessedBy        Advice = 6
)
