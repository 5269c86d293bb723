// Code generated from abi/spec by go generate ./abi. DO NOT EDIT.

package abi

// Platform is a pi_platform: the handle of a platform. Zero is null.
type Platform uint32

// Device is a pi_device: the handle of a device. Zero is null.
type Device uint32

// Context is a pi_context: the handle of a context. Zero is null.
type Context uint32

// Queue is a pi_queue: the handle of a queue. Zero is null.
type Queue uint32

// Program is a pi_program: the handle of a program. Zero is null.
type Program uint32

// Kernel is a pi_kernel: the handle of a kernel. Zero is null.
type Kernel uint32

// Event is a pi_event: the handle of a event. Zero is null.
type Event uint32

// CommandBuffer is a pi_ext_command_buffer: the handle of a command buffer. Zero is null.
type CommandBuffer uint32

// Result (pi_result) is what every call returns.
type Result int32

// The values of Result.
const (
	Success                               Result = 0
	ErrDeviceNotFound                     Result = -1
	ErrDeviceNotAvailable                 Result = -2
	ErrCompilerNotAvailable               Result = -3
	ErrMemObjectAllocationFailure         Result = -4
	ErrOutOfResources                     Result = -5
	ErrOutOfHostMemory                    Result = -6
	ErrProfilingInfoNotAvailable          Result = -7
	ErrMemCopyOverlap                     Result = -8
	ErrBuildProgramFailure                Result = -11
	ErrExecStatusErrorForEventsInWaitList Result = -14
	ErrCompileProgramFailure              Result = -15
	ErrLinkProgramFailure                 Result = -17
	ErrInvalidValue                       Result = -30
	ErrInvalidDeviceType                  Result = -31
	ErrInvalidPlatform                    Result = -32
	ErrInvalidDevice                      Result = -33
	ErrInvalidContext                     Result = -34
	ErrInvalidQueueProperties             Result = -35
	ErrInvalidQueue                       Result = -36
	ErrInvalidHostPtr                     Result = -37
	ErrInvalidMemObject                   Result = -38
	ErrInvalidBinary                      Result = -42
	ErrInvalidBuildOptions                Result = -43
	ErrInvalidProgram                     Result = -44
	ErrInvalidProgramExecutable           Result = -45
	ErrInvalidKernelName                  Result = -46
	ErrInvalidKernel                      Result = -48
	ErrInvalidArgIndex                    Result = -49
	ErrInvalidArgValue                    Result = -50
	ErrInvalidArgSize                     Result = -51
	ErrInvalidKernelArgs                  Result = -52
	ErrInvalidWorkDimension               Result = -53
	ErrInvalidWorkGroupSize               Result = -54
	ErrInvalidWorkItemSize                Result = -55
	ErrInvalidGlobalOffset                Result = -56
	ErrInvalidEventWaitList               Result = -57
	ErrInvalidEvent                       Result = -58
	ErrInvalidOperation                   Result = -59
	ErrInvalidBufferSize                  Result = -61
	ErrInvalidGlobalWorkSize              Result = -63
	ErrInvalidProperty                    Result = -64
	ErrPluginSpecificError                Result = -996
	ErrCommandExecutionFailure            Result = -997
	ErrFunctionAddressIsNotAvailable      Result = -998
	ErrUnknown                            Result = -999
	ErrUninitialized                      Result = -1102
	ErrInvalidCommandBufferKHR            Result = -1138
	ErrInvalidSyncPointWaitListKHR        Result = -1139
	ErrIncompatibleCommandQueueKHR        Result = -1140
)

var namesOfResult = []member{
	{0, "PI_SUCCESS"},
	{-1, "PI_ERROR_DEVICE_NOT_FOUND"},
	{-2, "PI_ERROR_DEVICE_NOT_AVAILABLE"},
	{-3, "PI_ERROR_COMPILER_NOT_AVAILABLE"},
	{-4, "PI_ERROR_MEM_OBJECT_ALLOCATION_FAILURE"},
	{-5, "PI_ERROR_OUT_OF_RESOURCES"},
	{-6, "PI_ERROR_OUT_OF_HOST_MEMORY"},
	{-7, "PI_ERROR_PROFILING_INFO_NOT_AVAILABLE"},
	{-8, "PI_ERROR_MEM_COPY_OVERLAP"},
	{-11, "PI_ERROR_BUILD_PROGRAM_FAILURE"},
	{-14, "PI_ERROR_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"},
	{-15, "PI_ERROR_COMPILE_PROGRAM_FAILURE"},
	{-17, "PI_ERROR_LINK_PROGRAM_FAILURE"},
	{-30, "PI_ERROR_INVALID_VALUE"},
	{-31, "PI_ERROR_INVALID_DEVICE_TYPE"},
	{-32, "PI_ERROR_INVALID_PLATFORM"},
	{-33, "PI_ERROR_INVALID_DEVICE"},
	{-34, "PI_ERROR_INVALID_CONTEXT"},
	{-35, "PI_ERROR_INVALID_QUEUE_PROPERTIES"},
	{-36, "PI_ERROR_INVALID_QUEUE"},
	{-37, "PI_ERROR_INVALID_HOST_PTR"},
	{-38, "PI_ERROR_INVALID_MEM_OBJECT"},
	{-42, "PI_ERROR_INVALID_BINARY"},
	{-43, "PI_ERROR_INVALID_BUILD_OPTIONS"},
	{-44, "PI_ERROR_INVALID_PROGRAM"},
	{-45, "PI_ERROR_INVALID_PROGRAM_EXECUTABLE"},
	{-46, "PI_ERROR_INVALID_KERNEL_NAME"},
	{-48, "PI_ERROR_INVALID_KERNEL"},
	{-49, "PI_ERROR_INVALID_ARG_INDEX"},
	{-50, "PI_ERROR_INVALID_ARG_VALUE"},
	{-51, "PI_ERROR_INVALID_ARG_SIZE"},
	{-52, "PI_ERROR_INVALID_KERNEL_ARGS"},
	{-53, "PI_ERROR_INVALID_WORK_DIMENSION"},
	{-54, "PI_ERROR_INVALID_WORK_GROUP_SIZE"},
	{-55, "PI_ERROR_INVALID_WORK_ITEM_SIZE"},
	{-56, "PI_ERROR_INVALID_GLOBAL_OFFSET"},
	{-57, "PI_ERROR_INVALID_EVENT_WAIT_LIST"},
	{-58, "PI_ERROR_INVALID_EVENT"},
	{-59, "PI_ERROR_INVALID_OPERATION"},
	{-61, "PI_ERROR_INVALID_BUFFER_SIZE"},
	{-63, "PI_ERROR_INVALID_GLOBAL_WORK_SIZE"},
	{-64, "PI_ERROR_INVALID_PROPERTY"},
	{-996, "PI_ERROR_PLUGIN_SPECIFIC_ERROR"},
	{-997, "PI_ERROR_COMMAND_EXECUTION_FAILURE"},
	{-998, "PI_ERROR_FUNCTION_ADDRESS_IS_NOT_AVAILABLE"},
	{-999, "PI_ERROR_UNKNOWN"},
	{-1102, "PI_ERROR_UNINITIALIZED"},
	{-1138, "PI_ERROR_INVALID_COMMAND_BUFFER_KHR"},
	{-1139, "PI_ERROR_INVALID_SYNC_POINT_WAIT_LIST_KHR"},
	{-1140, "PI_ERROR_INCOMPATIBLE_COMMAND_QUEUE_KHR"},
}

func (r Result) String() string { return enumString(int64(r), namesOfResult) }

// PlatformInfo (pi_platform_info) is a key of piPlatformGetInfo.
type PlatformInfo uint32

// The values of PlatformInfo.
const (
	PlatformInfoProfile    PlatformInfo = 0x900   // char[]
	PlatformInfoVersion    PlatformInfo = 0x901   // char[]
	PlatformInfoName       PlatformInfo = 0x902   // char[]
	PlatformInfoVendor     PlatformInfo = 0x903   // char[]
	PlatformInfoExtensions PlatformInfo = 0x904   // char[]
	PlatformInfoBackend    PlatformInfo = 0x21000 // pi_platform_backend
)

var namesOfPlatformInfo = []member{
	{0x900, "PI_PLATFORM_INFO_PROFILE"},
	{0x901, "PI_PLATFORM_INFO_VERSION"},
	{0x902, "PI_PLATFORM_INFO_NAME"},
	{0x903, "PI_PLATFORM_INFO_VENDOR"},
	{0x904, "PI_PLATFORM_INFO_EXTENSIONS"},
	{0x21000, "PI_EXT_PLATFORM_INFO_BACKEND"},
}

func (p PlatformInfo) String() string { return enumString(int64(p), namesOfPlatformInfo) }

// Backend (pi_platform_backend) is the native API behind a platform.
type Backend uint32

// The values of Backend.
const (
	BackendUnknown   Backend = 0
	BackendLevelZero Backend = 1
	BackendOpenCL    Backend = 2
	BackendCUDA      Backend = 3
	BackendHIP       Backend = 4
	BackendESIMD     Backend = 5
	BackendNativeCPU Backend = 6
)

var namesOfBackend = []member{
	{0, "PI_EXT_PLATFORM_BACKEND_UNKNOWN"},
	{1, "PI_EXT_PLATFORM_BACKEND_LEVEL_ZERO"},
	{2, "PI_EXT_PLATFORM_BACKEND_OPENCL"},
	{3, "PI_EXT_PLATFORM_BACKEND_CUDA"},
	{4, "PI_EXT_PLATFORM_BACKEND_HIP"},
	{5, "PI_EXT_PLATFORM_BACKEND_ESIMD"},
	{6, "PI_EXT_PLATFORM_BACKEND_NATIVE_CPU"},
}

func (b Backend) String() string { return enumString(int64(b), namesOfBackend) }

// DeviceType (pi_device_type) is a kind of device, or a set of kinds.
type DeviceType uint64

// The values of DeviceType.
const (
	DeviceTypeDefault DeviceType = 1
	DeviceTypeCPU     DeviceType = 2
	DeviceTypeGPU     DeviceType = 4
	DeviceTypeAcc     DeviceType = 8
	DeviceTypeCustom  DeviceType = 16
	DeviceTypeAll     DeviceType = 0xFFFFFFFF
)

var namesOfDeviceType = []member{
	{1, "PI_DEVICE_TYPE_DEFAULT"},
	{2, "PI_DEVICE_TYPE_CPU"},
	{4, "PI_DEVICE_TYPE_GPU"},
	{8, "PI_DEVICE_TYPE_ACC"},
	{16, "PI_DEVICE_TYPE_CUSTOM"},
	{0xFFFFFFFF, "PI_DEVICE_TYPE_ALL"},
}

func (d DeviceType) String() string { return flagsString(int64(d), namesOfDeviceType) }

// DeviceInfo (pi_device_info) is a key of piDeviceGetInfo.
type DeviceInfo uint32

// The values of DeviceInfo.
const (
	DeviceInfoType                         DeviceInfo = 0x1000  // pi_device_type
	DeviceInfoVendorID                     DeviceInfo = 0x1001  // pi_uint32
	DeviceInfoMaxComputeUnits              DeviceInfo = 0x1002  // pi_uint32
	DeviceInfoMaxWorkItemDimensions        DeviceInfo = 0x1003  // pi_uint32
	DeviceInfoMaxWorkGroupSize             DeviceInfo = 0x1004  // pi_size
	DeviceInfoMaxWorkItemSizes             DeviceInfo = 0x1005  // pi_size[3]
	DeviceInfoMaxMemAllocSize              DeviceInfo = 0x1010  // pi_uint64
	DeviceInfoMaxParameterSize             DeviceInfo = 0x1017  // pi_size
	DeviceInfoMemBaseAddrAlign             DeviceInfo = 0x1019  // pi_uint32: in bits
	DeviceInfoGlobalMemSize                DeviceInfo = 0x101F  // pi_uint64
	DeviceInfoLocalMemSize                 DeviceInfo = 0x1023  // pi_uint64
	DeviceInfoProfilingTimerResolution     DeviceInfo = 0x1025  // pi_size: in nanoseconds
	DeviceInfoAvailable                    DeviceInfo = 0x1027  // pi_bool
	DeviceInfoQueueProperties              DeviceInfo = 0x102A  // pi_queue_properties
	DeviceInfoName                         DeviceInfo = 0x102B  // char[]
	DeviceInfoVendor                       DeviceInfo = 0x102C  // char[]
	DeviceInfoDriverVersion                DeviceInfo = 0x102D  // char[]
	DeviceInfoVersion                      DeviceInfo = 0x102F  // char[]
	DeviceInfoExtensions                   DeviceInfo = 0x1030  // char[]
	DeviceInfoPlatform                     DeviceInfo = 0x1031  // pi_platform
	DeviceInfoHostUnifiedMemory            DeviceInfo = 0x1035  // pi_bool
	DeviceInfoReferenceCount               DeviceInfo = 0x1047  // pi_uint32
	DeviceInfoUUID                         DeviceInfo = 0x106A  // unsigned char[16]
	DeviceInfoUSMHostSupport               DeviceInfo = 0x4190  // pi_usm_capabilities: what works through pihost
	DeviceInfoUSMDeviceSupport             DeviceInfo = 0x4191  // pi_usm_capabilities
	DeviceInfoUSMSingleSharedSupport       DeviceInfo = 0x4192  // pi_usm_capabilities
	DeviceInfoUSMCrossSharedSupport        DeviceInfo = 0x4193  // pi_usm_capabilities
	DeviceInfoUSMSystemSharedSupport       DeviceInfo = 0x4194  // pi_usm_capabilities: always 0, since a kernel cannot take guest memory
	DeviceInfoPCIAddress                   DeviceInfo = 0x10020 // char[]
	DeviceInfoFreeMemory                   DeviceInfo = 0x10029 // pi_uint64
	DeviceInfoAtomic64                     DeviceInfo = 0x10110 // pi_bool
	DeviceInfoBackendVersion               DeviceInfo = 0x10113 // char[]
	DeviceInfoTimestampRecordingSupport    DeviceInfo = 0x2011A // pi_bool
	DeviceInfoNativeUSMHostSupport         DeviceInfo = 0x70000 // pi_usm_capabilities: what the device could do natively
	DeviceInfoNativeUSMDeviceSupport       DeviceInfo = 0x70001 // pi_usm_capabilities
	DeviceInfoNativeUSMSingleSharedSupport DeviceInfo = 0x70002 // pi_usm_capabilities
	DeviceInfoNativeUSMCrossSharedSupport  DeviceInfo = 0x70003 // pi_usm_capabilities
	DeviceInfoNativeUSMSystemSharedSupport DeviceInfo = 0x70004 // pi_usm_capabilities
	DeviceInfoAspects                      DeviceInfo = 0x70005 // pihost_aspects: what works through pihost
	DeviceInfoNativeAspects                DeviceInfo = 0x70006 // pihost_aspects: what the device reports natively
	DeviceInfoTableAspects                 DeviceInfo = 0x70007 // pihost_aspects: what the compile-time table claims for its architecture
	DeviceInfoArchitecture                 DeviceInfo = 0x70008 // char[]: such as nvidia_gpu_sm_90
	DeviceInfoImageTargets                 DeviceInfo = 0x70009 // char[]: the images that it runs, separated by spaces
	DeviceInfoSimulated                    DeviceInfo = 0x7000A // pi_bool: whether results come from a simulation
)

var namesOfDeviceInfo = []member{
	{0x1000, "PI_DEVICE_INFO_TYPE"},
	{0x1001, "PI_DEVICE_INFO_VENDOR_ID"},
	{0x1002, "PI_DEVICE_INFO_MAX_COMPUTE_UNITS"},
	{0x1003, "PI_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS"},
	{0x1004, "PI_DEVICE_INFO_MAX_WORK_GROUP_SIZE"},
	{0x1005, "PI_DEVICE_INFO_MAX_WORK_ITEM_SIZES"},
	{0x1010, "PI_DEVICE_INFO_MAX_MEM_ALLOC_SIZE"},
	{0x1017, "PI_DEVICE_INFO_MAX_PARAMETER_SIZE"},
	{0x1019, "PI_DEVICE_INFO_MEM_BASE_ADDR_ALIGN"},
	{0x101F, "PI_DEVICE_INFO_GLOBAL_MEM_SIZE"},
	{0x1023, "PI_DEVICE_INFO_LOCAL_MEM_SIZE"},
	{0x1025, "PI_DEVICE_INFO_PROFILING_TIMER_RESOLUTION"},
	{0x1027, "PI_DEVICE_INFO_AVAILABLE"},
	{0x102A, "PI_DEVICE_INFO_QUEUE_PROPERTIES"},
	{0x102B, "PI_DEVICE_INFO_NAME"},
	{0x102C, "PI_DEVICE_INFO_VENDOR"},
	{0x102D, "PI_DEVICE_INFO_DRIVER_VERSION"},
	{0x102F, "PI_DEVICE_INFO_VERSION"},
	{0x1030, "PI_DEVICE_INFO_EXTENSIONS"},
	{0x1031, "PI_DEVICE_INFO_PLATFORM"},
	{0x1035, "PI_DEVICE_INFO_HOST_UNIFIED_MEMORY"},
	{0x1047, "PI_DEVICE_INFO_REFERENCE_COUNT"},
	{0x106A, "PI_DEVICE_INFO_UUID"},
	{0x4190, "PI_DEVICE_INFO_USM_HOST_SUPPORT"},
	{0x4191, "PI_DEVICE_INFO_USM_DEVICE_SUPPORT"},
	{0x4192, "PI_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT"},
	{0x4193, "PI_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT"},
	{0x4194, "PI_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT"},
	{0x10020, "PI_DEVICE_INFO_PCI_ADDRESS"},
	{0x10029, "PI_EXT_INTEL_DEVICE_INFO_FREE_MEMORY"},
	{0x10110, "PI_DEVICE_INFO_ATOMIC_64"},
	{0x10113, "PI_DEVICE_INFO_BACKEND_VERSION"},
	{0x2011A, "PI_EXT_ONEAPI_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT"},
	{0x70000, "PIHOST_DEVICE_INFO_NATIVE_USM_HOST_SUPPORT"},
	{0x70001, "PIHOST_DEVICE_INFO_NATIVE_USM_DEVICE_SUPPORT"},
	{0x70002, "PIHOST_DEVICE_INFO_NATIVE_USM_SINGLE_SHARED_SUPPORT"},
	{0x70003, "PIHOST_DEVICE_INFO_NATIVE_USM_CROSS_SHARED_SUPPORT"},
	{0x70004, "PIHOST_DEVICE_INFO_NATIVE_USM_SYSTEM_SHARED_SUPPORT"},
	{0x70005, "PIHOST_DEVICE_INFO_ASPECTS"},
	{0x70006, "PIHOST_DEVICE_INFO_NATIVE_ASPECTS"},
	{0x70007, "PIHOST_DEVICE_INFO_TABLE_ASPECTS"},
	{0x70008, "PIHOST_DEVICE_INFO_ARCHITECTURE"},
	{0x70009, "PIHOST_DEVICE_INFO_IMAGE_TARGETS"},
	{0x7000A, "PIHOST_DEVICE_INFO_SIMULATED"},
}

func (d DeviceInfo) String() string { return enumString(int64(d), namesOfDeviceInfo) }

// USMCapabilities (pi_usm_capabilities) is what a device can do with one kind of memory.
type USMCapabilities uint64

// The values of USMCapabilities.
const (
	USMAccess                 USMCapabilities = 1
	USMAtomicAccess           USMCapabilities = 2
	USMConcurrentAccess       USMCapabilities = 4
	USMConcurrentAtomicAccess USMCapabilities = 8
)

var namesOfUSMCapabilities = []member{
	{1, "PI_USM_ACCESS"},
	{2, "PI_USM_ATOMIC_ACCESS"},
	{4, "PI_USM_CONCURRENT_ACCESS"},
	{8, "PI_USM_CONCURRENT_ATOMIC_ACCESS"},
}

func (u USMCapabilities) String() string { return flagsString(int64(u), namesOfUSMCapabilities) }

// Aspects (pihost_aspects) is a set of SYCL's USM aspects.
type Aspects uint64

// The values of Aspects.
const (
	AspectUSMDeviceAllocations       Aspects = 1
	AspectUSMHostAllocations         Aspects = 2
	AspectUSMSharedAllocations       Aspects = 4
	AspectUSMSystemAllocations       Aspects = 8
	AspectUSMAtomicHostAllocations   Aspects = 16
	AspectUSMAtomicSharedAllocations Aspects = 32
)

var namesOfAspects = []member{
	{1, "PIHOST_ASPECT_USM_DEVICE_ALLOCATIONS"},
	{2, "PIHOST_ASPECT_USM_HOST_ALLOCATIONS"},
	{4, "PIHOST_ASPECT_USM_SHARED_ALLOCATIONS"},
	{8, "PIHOST_ASPECT_USM_SYSTEM_ALLOCATIONS"},
	{16, "PIHOST_ASPECT_USM_ATOMIC_HOST_ALLOCATIONS"},
	{32, "PIHOST_ASPECT_USM_ATOMIC_SHARED_ALLOCATIONS"},
}

func (a Aspects) String() string { return flagsString(int64(a), namesOfAspects) }

// PeerInfo (pi_peer_attr) is a key of piextPeerAccessGetInfo.
type PeerInfo uint32

// The values of PeerInfo.
const (
	PeerInfoAccessSupported  PeerInfo = 0 // pi_uint32
	PeerInfoAtomicsSupported PeerInfo = 1 // pi_uint32
)

var namesOfPeerInfo = []member{
	{0, "PI_PEER_ACCESS_SUPPORTED"},
	{1, "PI_PEER_ATOMICS_SUPPORTED"},
}

func (p PeerInfo) String() string { return enumString(int64(p), namesOfPeerInfo) }

// ContextInfo (pi_context_info) is a key of piContextGetInfo.
type ContextInfo uint32

// The values of ContextInfo.
const (
	ContextInfoReferenceCount     ContextInfo = 0x1080  // pi_uint32
	ContextInfoDevices            ContextInfo = 0x1081  // pi_device[]
	ContextInfoNumDevices         ContextInfo = 0x1083  // pi_uint32
	ContextInfoPlatform           ContextInfo = 0x1084  // pi_platform
	ContextInfoUSMFill2DSupport   ContextInfo = 0x30000 // pi_bool
	ContextInfoUSMMemset2DSupport ContextInfo = 0x30001 // pi_bool
	ContextInfoUSMMemcpy2DSupport ContextInfo = 0x30002 // pi_bool
)

var namesOfContextInfo = []member{
	{0x1080, "PI_CONTEXT_INFO_REFERENCE_COUNT"},
	{0x1081, "PI_CONTEXT_INFO_DEVICES"},
	{0x1083, "PI_CONTEXT_INFO_NUM_DEVICES"},
	{0x1084, "PI_CONTEXT_INFO_PLATFORM"},
	{0x30000, "PI_EXT_ONEAPI_CONTEXT_INFO_USM_FILL2D_SUPPORT"},
	{0x30001, "PI_EXT_ONEAPI_CONTEXT_INFO_USM_MEMSET2D_SUPPORT"},
	{0x30002, "PI_EXT_ONEAPI_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT"},
}

func (c ContextInfo) String() string { return enumString(int64(c), namesOfContextInfo) }

// QueueFlags (pi_queue_properties) is the properties of a queue.
type QueueFlags uint64

// The values of QueueFlags.
const (
	QueueOutOfOrderExecModeEnable QueueFlags = 1
	QueueProfilingEnable          QueueFlags = 2
	QueueOnDevice                 QueueFlags = 4
	QueueOnDeviceDefault          QueueFlags = 8
	QueueDiscardEvents            QueueFlags = 16
	QueuePriorityLow              QueueFlags = 32
	QueuePriorityHigh             QueueFlags = 64
	QueueSubmissionNoImmediate    QueueFlags = 128
	QueueSubmissionImmediate      QueueFlags = 256
)

var namesOfQueueFlags = []member{
	{1, "PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE"},
	{2, "PI_QUEUE_FLAG_PROFILING_ENABLE"},
	{4, "PI_QUEUE_FLAG_ON_DEVICE"},
	{8, "PI_QUEUE_FLAG_ON_DEVICE_DEFAULT"},
	{16, "PI_EXT_ONEAPI_QUEUE_FLAG_DISCARD_EVENTS"},
	{32, "PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_LOW"},
	{64, "PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_HIGH"},
	{128, "PI_EXT_QUEUE_FLAG_SUBMISSION_NO_IMMEDIATE"},
	{256, "PI_EXT_QUEUE_FLAG_SUBMISSION_IMMEDIATE"},
}

func (q QueueFlags) String() string { return flagsString(int64(q), namesOfQueueFlags) }

// QueueProperty (pi_queue_property_key) is a key in the property list of piextQueueCreate.
type QueueProperty int32

// The values of QueueProperty.
const (
	QueuePropertyFlags        QueueProperty = -1
	QueuePropertyComputeIndex QueueProperty = -2
)

var namesOfQueueProperty = []member{
	{-1, "PI_QUEUE_FLAGS"},
	{-2, "PI_QUEUE_COMPUTE_INDEX"},
}

func (q QueueProperty) String() string { return enumString(int64(q), namesOfQueueProperty) }

// QueueInfo (pi_queue_info) is a key of piQueueGetInfo.
type QueueInfo uint32

// The values of QueueInfo.
const (
	QueueInfoContext        QueueInfo = 0x1090 // pi_context
	QueueInfoDevice         QueueInfo = 0x1091 // pi_device
	QueueInfoReferenceCount QueueInfo = 0x1092 // pi_uint32
	QueueInfoProperties     QueueInfo = 0x1093 // pi_queue_properties
	QueueInfoSize           QueueInfo = 0x1094 // pi_uint32: 0, since no queue lives on a device
	QueueInfoDeviceDefault  QueueInfo = 0x1095 // pi_queue: null, likewise
	QueueInfoEmpty          QueueInfo = 0x2096 // pi_bool
)

var namesOfQueueInfo = []member{
	{0x1090, "PI_QUEUE_INFO_CONTEXT"},
	{0x1091, "PI_QUEUE_INFO_DEVICE"},
	{0x1092, "PI_QUEUE_INFO_REFERENCE_COUNT"},
	{0x1093, "PI_QUEUE_INFO_PROPERTIES"},
	{0x1094, "PI_QUEUE_INFO_SIZE"},
	{0x1095, "PI_QUEUE_INFO_DEVICE_DEFAULT"},
	{0x2096, "PI_EXT_ONEAPI_QUEUE_INFO_EMPTY"},
}

func (q QueueInfo) String() string { return enumString(int64(q), namesOfQueueInfo) }

// ProgramInfo (pi_program_info) is a key of piProgramGetInfo.
type ProgramInfo uint32

// The values of ProgramInfo.
const (
	ProgramInfoReferenceCount ProgramInfo = 0x1160 // pi_uint32
	ProgramInfoContext        ProgramInfo = 0x1161 // pi_context
	ProgramInfoNumDevices     ProgramInfo = 0x1162 // pi_uint32
	ProgramInfoDevices        ProgramInfo = 0x1163 // pi_device[]
	ProgramInfoBinarySizes    ProgramInfo = 0x1165 // pi_size[]: one for each device
	ProgramInfoNumKernels     ProgramInfo = 0x1167 // pi_size
	ProgramInfoKernelNames    ProgramInfo = 0x1168 // char[]: separated by semicolons
)

var namesOfProgramInfo = []member{
	{0x1160, "PI_PROGRAM_INFO_REFERENCE_COUNT"},
	{0x1161, "PI_PROGRAM_INFO_CONTEXT"},
	{0x1162, "PI_PROGRAM_INFO_NUM_DEVICES"},
	{0x1163, "PI_PROGRAM_INFO_DEVICES"},
	{0x1165, "PI_PROGRAM_INFO_BINARY_SIZES"},
	{0x1167, "PI_PROGRAM_INFO_NUM_KERNELS"},
	{0x1168, "PI_PROGRAM_INFO_KERNEL_NAMES"},
}

func (p ProgramInfo) String() string { return enumString(int64(p), namesOfProgramInfo) }

// BuildInfo (pi_program_build_info) is a key of piProgramGetBuildInfo.
type BuildInfo uint32

// The values of BuildInfo.
const (
	BuildInfoStatus  BuildInfo = 0x1181 // pi_program_build_status
	BuildInfoOptions BuildInfo = 0x1182 // char[]
	BuildInfoLog     BuildInfo = 0x1183 // char[]
)

var namesOfBuildInfo = []member{
	{0x1181, "PI_PROGRAM_BUILD_INFO_STATUS"},
	{0x1182, "PI_PROGRAM_BUILD_INFO_OPTIONS"},
	{0x1183, "PI_PROGRAM_BUILD_INFO_LOG"},
}

func (b BuildInfo) String() string { return enumString(int64(b), namesOfBuildInfo) }

// BuildStatus (pi_program_build_status) is how a program's last build went.
type BuildStatus int32

// The values of BuildStatus.
const (
	BuildStatusSuccess    BuildStatus = 0
	BuildStatusNone       BuildStatus = -1
	BuildStatusError      BuildStatus = -2
	BuildStatusInProgress BuildStatus = -3
)

var namesOfBuildStatus = []member{
	{0, "PI_PROGRAM_BUILD_STATUS_SUCCESS"},
	{-1, "PI_PROGRAM_BUILD_STATUS_NONE"},
	{-2, "PI_PROGRAM_BUILD_STATUS_ERROR"},
	{-3, "PI_PROGRAM_BUILD_STATUS_IN_PROGRESS"},
}

func (b BuildStatus) String() string { return enumString(int64(b), namesOfBuildStatus) }

// KernelInfo (pi_kernel_info) is a key of piKernelGetInfo.
type KernelInfo uint32

// The values of KernelInfo.
const (
	KernelInfoFunctionName   KernelInfo = 0x1190 // char[]
	KernelInfoNumArgs        KernelInfo = 0x1191 // pi_uint32
	KernelInfoReferenceCount KernelInfo = 0x1192 // pi_uint32
	KernelInfoContext        KernelInfo = 0x1193 // pi_context
	KernelInfoProgram        KernelInfo = 0x1194 // pi_program
	KernelInfoAttributes     KernelInfo = 0x1195 // char[]
)

var namesOfKernelInfo = []member{
	{0x1190, "PI_KERNEL_INFO_FUNCTION_NAME"},
	{0x1191, "PI_KERNEL_INFO_NUM_ARGS"},
	{0x1192, "PI_KERNEL_INFO_REFERENCE_COUNT"},
	{0x1193, "PI_KERNEL_INFO_CONTEXT"},
	{0x1194, "PI_KERNEL_INFO_PROGRAM"},
	{0x1195, "PI_KERNEL_INFO_ATTRIBUTES"},
}

func (k KernelInfo) String() string { return enumString(int64(k), namesOfKernelInfo) }

// GroupInfo (pi_kernel_group_info) is a key of piKernelGetGroupInfo.
type GroupInfo uint32

// The values of GroupInfo.
const (
	GroupInfoWorkGroupSize                  GroupInfo = 0x11B0  // pi_size
	GroupInfoCompileWorkGroupSize           GroupInfo = 0x11B1  // pi_size[3]
	GroupInfoLocalMemSize                   GroupInfo = 0x11B2  // pi_uint64
	GroupInfoPreferredWorkGroupSizeMultiple GroupInfo = 0x11B3  // pi_size
	GroupInfoPrivateMemSize                 GroupInfo = 0x11B4  // pi_uint64
	GroupInfoGlobalWorkSize                 GroupInfo = 0x11B5  // pi_size[3]
	GroupInfoNumRegs                        GroupInfo = 0x10112 // pi_uint32
)

var namesOfGroupInfo = []member{
	{0x11B0, "PI_KERNEL_GROUP_INFO_WORK_GROUP_SIZE"},
	{0x11B1, "PI_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE"},
	{0x11B2, "PI_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE"},
	{0x11B3, "PI_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"},
	{0x11B4, "PI_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE"},
	{0x11B5, "PI_KERNEL_GROUP_INFO_GLOBAL_WORK_SIZE"},
	{0x10112, "PI_KERNEL_GROUP_INFO_NUM_REGS"},
}

func (g GroupInfo) String() string { return enumString(int64(g), namesOfGroupInfo) }

// ExecInfo (pi_kernel_exec_info) is a key of piKernelSetExecInfo.
type ExecInfo uint32

// The values of ExecInfo.
const (
	ExecInfoUSMIndirectAccess ExecInfo = 0
	ExecInfoUSMPtrs           ExecInfo = 0x4203
)

var namesOfExecInfo = []member{
	{0, "PI_USM_INDIRECT_ACCESS"},
	{0x4203, "PI_USM_PTRS"},
}

func (e ExecInfo) String() string { return enumString(int64(e), namesOfExecInfo) }

// EventInfo (pi_event_info) is a key of piEventGetInfo.
type EventInfo uint32

// The values of EventInfo.
const (
	EventInfoCommandQueue           EventInfo = 0x11D0 // pi_queue: null for a user event
	EventInfoCommandType            EventInfo = 0x11D1 // pi_command_type
	EventInfoReferenceCount         EventInfo = 0x11D2 // pi_uint32
	EventInfoCommandExecutionStatus EventInfo = 0x11D3 // pi_event_status
	EventInfoContext                EventInfo = 0x11D4 // pi_context
)

var namesOfEventInfo = []member{
	{0x11D0, "PI_EVENT_INFO_COMMAND_QUEUE"},
	{0x11D1, "PI_EVENT_INFO_COMMAND_TYPE"},
	{0x11D2, "PI_EVENT_INFO_REFERENCE_COUNT"},
	{0x11D3, "PI_EVENT_INFO_COMMAND_EXECUTION_STATUS"},
	{0x11D4, "PI_EVENT_INFO_CONTEXT"},
}

func (e EventInfo) String() string { return enumString(int64(e), namesOfEventInfo) }

// EventStatus (pi_event_status) is how far a command has come; a negative status is the pi_result that it failed with.
type EventStatus int32

// The values of EventStatus.
const (
	EventComplete  EventStatus = 0
	EventRunning   EventStatus = 1
	EventSubmitted EventStatus = 2
	EventQueued    EventStatus = 3
)

var namesOfEventStatus = []member{
	{0, "PI_EVENT_COMPLETE"},
	{1, "PI_EVENT_RUNNING"},
	{2, "PI_EVENT_SUBMITTED"},
	{3, "PI_EVENT_QUEUED"},
}

func (e EventStatus) String() string { return enumString(int64(e), namesOfEventStatus) }

// CommandType (pi_command_type) is the kind of command behind an event.
type CommandType uint32

// The values of CommandType.
const (
	CommandNDRangeKernel             CommandType = 0x11F0
	CommandMemBufferRead             CommandType = 0x11F3
	CommandMemBufferWrite            CommandType = 0x11F4
	CommandMemBufferCopy             CommandType = 0x11F5
	CommandMarker                    CommandType = 0x11FE
	CommandMemBufferCopyRect         CommandType = 0x1203
	CommandUser                      CommandType = 0x1204
	CommandBarrier                   CommandType = 0x1205
	CommandMigrateMemObjects         CommandType = 0x1206
	CommandMemBufferFill             CommandType = 0x1207
	CommandSVMFree                   CommandType = 0x1209
	CommandSVMMemcpy                 CommandType = 0x120A
	CommandSVMMemfill                CommandType = 0x120B
	CommandExtCommandBuffer          CommandType = 0x12A8
	CommandDeviceGlobalVariableRead  CommandType = 0x418E
	CommandDeviceGlobalVariableWrite CommandType = 0x418F
)

var namesOfCommandType = []member{
	{0x11F0, "PI_COMMAND_TYPE_NDRANGE_KERNEL"},
	{0x11F3, "PI_COMMAND_TYPE_MEM_BUFFER_READ"},
	{0x11F4, "PI_COMMAND_TYPE_MEM_BUFFER_WRITE"},
	{0x11F5, "PI_COMMAND_TYPE_MEM_BUFFER_COPY"},
	{0x11FE, "PI_COMMAND_TYPE_MARKER"},
	{0x1203, "PI_COMMAND_TYPE_MEM_BUFFER_COPY_RECT"},
	{0x1204, "PI_COMMAND_TYPE_USER"},
	{0x1205, "PI_COMMAND_TYPE_BARRIER"},
	{0x1206, "PI_COMMAND_TYPE_MIGRATE_MEM_OBJECTS"},
	{0x1207, "PI_COMMAND_TYPE_MEM_BUFFER_FILL"},
	{0x1209, "PI_COMMAND_TYPE_SVM_FREE"},
	{0x120A, "PI_COMMAND_TYPE_SVM_MEMCPY"},
	{0x120B, "PI_COMMAND_TYPE_SVM_MEMFILL"},
	{0x12A8, "PI_COMMAND_TYPE_EXT_COMMAND_BUFFER"},
	{0x418E, "PI_COMMAND_TYPE_DEVICE_GLOBAL_VARIABLE_READ"},
	{0x418F, "PI_COMMAND_TYPE_DEVICE_GLOBAL_VARIABLE_WRITE"},
}

func (c CommandType) String() string { return enumString(int64(c), namesOfCommandType) }

// ProfilingInfo (pi_profiling_info) is a key of piEventGetProfilingInfo.
type ProfilingInfo uint32

// The values of ProfilingInfo.
const (
	ProfilingInfoCommandQueued ProfilingInfo = 0x1280 // pi_uint64: nanoseconds on the device's clock
	ProfilingInfoCommandSubmit ProfilingInfo = 0x1281 // pi_uint64: the same as QUEUED
	ProfilingInfoCommandStart  ProfilingInfo = 0x1282 // pi_uint64
	ProfilingInfoCommandEnd    ProfilingInfo = 0x1283 // pi_uint64
)

var namesOfProfilingInfo = []member{
	{0x1280, "PI_PROFILING_INFO_COMMAND_QUEUED"},
	{0x1281, "PI_PROFILING_INFO_COMMAND_SUBMIT"},
	{0x1282, "PI_PROFILING_INFO_COMMAND_START"},
	{0x1283, "PI_PROFILING_INFO_COMMAND_END"},
}

func (p ProfilingInfo) String() string { return enumString(int64(p), namesOfProfilingInfo) }

// MemType (pi_usm_type) is the kind of memory behind a pointer.
type MemType uint32

// The values of MemType.
const (
	MemUnknown MemType = 0x4196
	MemHost    MemType = 0x4197
	MemDevice  MemType = 0x4198
	MemShared  MemType = 0x4199
)

var namesOfMemType = []member{
	{0x4196, "PI_MEM_TYPE_UNKNOWN"},
	{0x4197, "PI_MEM_TYPE_HOST"},
	{0x4198, "PI_MEM_TYPE_DEVICE"},
	{0x4199, "PI_MEM_TYPE_SHARED"},
}

func (m MemType) String() string { return enumString(int64(m), namesOfMemType) }

// AllocInfo (pi_mem_alloc_info) is a key of piextUSMGetMemAllocInfo.
type AllocInfo uint32

// The values of AllocInfo.
const (
	AllocInfoType    AllocInfo = 0x419A // pi_usm_type
	AllocInfoBasePtr AllocInfo = 0x419B // pi_usm_ptr
	AllocInfoSize    AllocInfo = 0x419C // pi_size
	AllocInfoDevice  AllocInfo = 0x419D // pi_device: null for host memory
)

var namesOfAllocInfo = []member{
	{0x419A, "PI_MEM_ALLOC_TYPE"},
	{0x419B, "PI_MEM_ALLOC_BASE_PTR"},
	{0x419C, "PI_MEM_ALLOC_SIZE"},
	{0x419D, "PI_MEM_ALLOC_DEVICE"},
}

func (a AllocInfo) String() string { return enumString(int64(a), namesOfAllocInfo) }

// AllocProperty (pi_usm_mem_property_key) is a key in the property list of an allocation.
type AllocProperty uint64

// The values of AllocProperty.
const (
	AllocPropertyFlags          AllocProperty = 0x4195
	AllocPropertyBufferLocation AllocProperty = 0x419E
)

var namesOfAllocProperty = []member{
	{0x4195, "PI_MEM_ALLOC_FLAGS"},
	{0x419E, "PI_MEM_USM_ALLOC_BUFFER_LOCATION"},
}

func (a AllocProperty) String() string { return enumString(int64(a), namesOfAllocProperty) }

// AllocFlags (pi_usm_mem_flags) is the value of PI_MEM_ALLOC_FLAGS.
type AllocFlags uint64

// The values of AllocFlags.
const (
	AllocWriteCombined          AllocFlags = 1
	AllocInitialPlacementDevice AllocFlags = 2
	AllocInitialPlacementHost   AllocFlags = 4
	AllocDeviceReadOnly         AllocFlags = 8
)

var namesOfAllocFlags = []member{
	{1, "PI_MEM_ALLOC_WRTITE_COMBINED"},
	{2, "PI_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE"},
	{4, "PI_MEM_ALLOC_INITIAL_PLACEMENT_HOST"},
	{8, "PI_MEM_ALLOC_DEVICE_READ_ONLY"},
}

func (a AllocFlags) String() string { return flagsString(int64(a), namesOfAllocFlags) }

// MigrationFlags (pi_usm_migration_flags) is the flags of a prefetch, which must be 0.
type MigrationFlags uint64

// The values of MigrationFlags.
const (
	MigrationTBD0 MigrationFlags = 1
)

var namesOfMigrationFlags = []member{
	{1, "PI_USM_MIGRATION_TBD0"},
}

func (m MigrationFlags) String() string { return flagsString(int64(m), namesOfMigrationFlags) }

// Advice (pi_mem_advice) is advice on how shared memory will be used.
type Advice uint32

// The values of Advice.
const (
	AdviceReset                      Advice = 0
	AdviceSetReadMostly              Advice = 1
	AdviceUnsetReadMostly            Advice = 2
	AdviceSetPreferredLocation       Advice = 4
	AdviceUnsetPreferredLocation     Advice = 8
	AdviceSetAccessedBy              Advice = 16
	AdviceUnsetAccessedBy            Advice = 32
	AdviceSetPreferredLocationHost   Advice = 64
	AdviceUnsetPreferredLocationHost Advice = 128
	AdviceSetAccessedByHost          Advice = 256
	AdviceUnsetAccessedByHost        Advice = 0x200
	AdviceSetCoarseGrained           Advice = 0x400
	AdviceUnsetCoarseGrained         Advice = 0x800
)

var namesOfAdvice = []member{
	{0, "PI_MEM_ADVICE_RESET"},
	{1, "PI_MEM_ADVICE_CUDA_SET_READ_MOSTLY"},
	{2, "PI_MEM_ADVICE_CUDA_UNSET_READ_MOSTLY"},
	{4, "PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION"},
	{8, "PI_MEM_ADVICE_CUDA_UNSET_PREFERRED_LOCATION"},
	{16, "PI_MEM_ADVICE_CUDA_SET_ACCESSED_BY"},
	{32, "PI_MEM_ADVICE_CUDA_UNSET_ACCESSED_BY"},
	{64, "PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION_HOST"},
	{128, "PI_MEM_ADVICE_CUDA_UNSET_PREFERRED_LOCATION_HOST"},
	{256, "PI_MEM_ADVICE_CUDA_SET_ACCESSED_BY_HOST"},
	{0x200, "PI_MEM_ADVICE_CUDA_UNSET_ACCESSED_BY_HOST"},
	{0x400, "PI_MEM_ADVICE_HIP_SET_COARSE_GRAINED"},
	{0x800, "PI_MEM_ADVICE_HIP_UNSET_COARSE_GRAINED"},
}

func (a Advice) String() string { return flagsString(int64(a), namesOfAdvice) }

// ConstantName names a value of the enumeration with the given C type.
func ConstantName(cType string, value int64) string {
	switch cType {
	case "pi_result":
		return Result(value).String()
	case "pi_platform_info":
		return PlatformInfo(value).String()
	case "pi_platform_backend":
		return Backend(value).String()
	case "pi_device_type":
		return DeviceType(value).String()
	case "pi_device_info":
		return DeviceInfo(value).String()
	case "pi_usm_capabilities":
		return USMCapabilities(value).String()
	case "pihost_aspects":
		return Aspects(value).String()
	case "pi_peer_attr":
		return PeerInfo(value).String()
	case "pi_context_info":
		return ContextInfo(value).String()
	case "pi_queue_properties":
		return QueueFlags(value).String()
	case "pi_queue_property_key":
		return QueueProperty(value).String()
	case "pi_queue_info":
		return QueueInfo(value).String()
	case "pi_program_info":
		return ProgramInfo(value).String()
	case "pi_program_build_info":
		return BuildInfo(value).String()
	case "pi_program_build_status":
		return BuildStatus(value).String()
	case "pi_kernel_info":
		return KernelInfo(value).String()
	case "pi_kernel_group_info":
		return GroupInfo(value).String()
	case "pi_kernel_exec_info":
		return ExecInfo(value).String()
	case "pi_event_info":
		return EventInfo(value).String()
	case "pi_event_status":
		return EventStatus(value).String()
	case "pi_command_type":
		return CommandType(value).String()
	case "pi_profiling_info":
		return ProfilingInfo(value).String()
	case "pi_usm_type":
		return MemType(value).String()
	case "pi_mem_alloc_info":
		return AllocInfo(value).String()
	case "pi_usm_mem_property_key":
		return AllocProperty(value).String()
	case "pi_usm_mem_flags":
		return AllocFlags(value).String()
	case "pi_usm_migration_flags":
		return MigrationFlags(value).String()
	case "pi_mem_advice":
		return Advice(value).String()
	}
	return enumString(value, nil)
}
