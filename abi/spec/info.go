package spec

// pihost's own keys start at 0x70000, clear of PI's and OpenCL's ranges.
const (
	ownDeviceInfo = "PIHOST_DEVICE_INFO_"
	oneAPIContext = "PI_EXT_ONEAPI_CONTEXT_INFO_"
)

var platformInfo = enum("pi_platform_info", "PlatformInfo", u32, "PI_PLATFORM_INFO_", "a key of piPlatformGetInfo",
	key("PROFILE", 0x900, "char[]"),
	key("VERSION", 0x901, "char[]"),
	key("NAME", 0x902, "char[]"),
	key("VENDOR", 0x903, "char[]"),
	key("EXTENSIONS", 0x904, "char[]"),
	key("BACKEND", 0x21000, "pi_platform_backend").under("PI_EXT_PLATFORM_INFO_"),
)

var deviceInfo = enum("pi_device_info", "DeviceInfo", u32, "PI_DEVICE_INFO_", "a key of piDeviceGetInfo",
	key("TYPE", 0x1000, "pi_device_type"),
	key("VENDOR_ID", 0x1001, "pi_uint32"),
	key("MAX_COMPUTE_UNITS", 0x1002, "pi_uint32"),
	key("MAX_WORK_ITEM_DIMENSIONS", 0x1003, "pi_uint32"),
	key("MAX_WORK_GROUP_SIZE", 0x1004, "pi_size"),
	key("MAX_WORK_ITEM_SIZES", 0x1005, "pi_size[3]"),
	key("MAX_MEM_ALLOC_SIZE", 0x1010, "pi_uint64"),
	key("MAX_PARAMETER_SIZE", 0x1017, "pi_size"),
	key("MEM_BASE_ADDR_ALIGN", 0x1019, "pi_uint32: in bits"),
	key("GLOBAL_MEM_SIZE", 0x101F, "pi_uint64"),
	key("LOCAL_MEM_SIZE", 0x1023, "pi_uint64"),
	key("PROFILING_TIMER_RESOLUTION", 0x1025, "pi_size: in nanoseconds"),
	key("AVAILABLE", 0x1027, "pi_bool"),
	key("QUEUE_PROPERTIES", 0x102A, "pi_queue_properties"),
	key("NAME", 0x102B, "char[]"),
	key("VENDOR", 0x102C, "char[]"),
	key("DRIVER_VERSION", 0x102D, "char[]"),
	key("VERSION", 0x102F, "char[]"),
	key("EXTENSIONS", 0x1030, "char[]"),
	key("PLATFORM", 0x1031, "pi_platform"),
	key("HOST_UNIFIED_MEMORY", 0x1035, "pi_bool"),
	key("REFERENCE_COUNT", 0x1047, "pi_uint32"),
	key("UUID", 0x106A, "unsigned char[16]"),
	key("USM_HOST_SUPPORT", 0x4190, "pi_usm_capabilities: what works through pihost"),
	key("USM_DEVICE_SUPPORT", 0x4191, "pi_usm_capabilities"),
	key("USM_SINGLE_SHARED_SUPPORT", 0x4192, "pi_usm_capabilities"),
	key("USM_CROSS_SHARED_SUPPORT", 0x4193, "pi_usm_capabilities"),
	key("USM_SYSTEM_SHARED_SUPPORT", 0x4194, "pi_usm_capabilities: always 0, since a kernel cannot take guest memory"),
	key("PCI_ADDRESS", 0x10020, "char[]"),
	key("FREE_MEMORY", 0x10029, "pi_uint64").under("PI_EXT_INTEL_DEVICE_INFO_"),
	key("ATOMIC_64", 0x10110, "pi_bool"),
	key("BACKEND_VERSION", 0x10113, "char[]"),
	key("TIMESTAMP_RECORDING_SUPPORT", 0x2011A, "pi_bool").under("PI_EXT_ONEAPI_DEVICE_INFO_"),
	key("NATIVE_USM_HOST_SUPPORT", 0x70000, "pi_usm_capabilities: what the device could do natively").under(ownDeviceInfo),
	key("NATIVE_USM_DEVICE_SUPPORT", 0x70001, "pi_usm_capabilities").under(ownDeviceInfo),
	key("NATIVE_USM_SINGLE_SHARED_SUPPORT", 0x70002, "pi_usm_capabilities").under(ownDeviceInfo),
	key("NATIVE_USM_CROSS_SHARED_SUPPORT", 0x70003, "pi_usm_capabilities").under(ownDeviceInfo),
	key("NATIVE_USM_SYSTEM_SHARED_SUPPORT", 0x70004, "pi_usm_capabilities").under(ownDeviceInfo),
	key("ASPECTS", 0x70005, "pihost_aspects: what works through pihost").under(ownDeviceInfo),
	key("NATIVE_ASPECTS", 0x70006, "pihost_aspects: what the device reports natively").under(ownDeviceInfo),
	key("TABLE_ASPECTS", 0x70007, "pihost_aspects: what the compile-time table claims for its architecture").under(ownDeviceInfo),
	key("ARCHITECTURE", 0x70008, "char[]: such as nvidia_gpu_sm_90").under(ownDeviceInfo),
	key("IMAGE_TARGETS", 0x70009, "char[]: the images that it runs, separated by spaces").under(ownDeviceInfo),
	key("SIMULATED", 0x7000A, "pi_bool: whether results come from a simulation").under(ownDeviceInfo),
)

var peerInfo = enum("pi_peer_attr", "PeerInfo", u32, "PI_PEER_", "a key of piextPeerAccessGetInfo",
	key("ACCESS_SUPPORTED", 0, "pi_uint32"),
	key("ATOMICS_SUPPORTED", 1, "pi_uint32"),
)

var contextInfo = enum("pi_context_info", "ContextInfo", u32, "PI_CONTEXT_INFO_", "a key of piContextGetInfo",
	key("REFERENCE_COUNT", 0x1080, "pi_uint32"),
	key("DEVICES", 0x1081, "pi_device[]"),
	key("NUM_DEVICES", 0x1083, "pi_uint32"),
	key("PLATFORM", 0x1084, "pi_platform"),
	key("USM_FILL2D_SUPPORT", 0x30000, "pi_bool").under(oneAPIContext),
	key("USM_MEMSET2D_SUPPORT", 0x30001, "pi_bool").under(oneAPIContext),
	key("USM_MEMCPY2D_SUPPORT", 0x30002, "pi_bool").under(oneAPIContext),
)

var queueInfo = enum("pi_queue_info", "QueueInfo", u32, "PI_QUEUE_INFO_", "a key of piQueueGetInfo",
	key("CONTEXT", 0x1090, "pi_context"),
	key("DEVICE", 0x1091, "pi_device"),
	key("REFERENCE_COUNT", 0x1092, "pi_uint32"),
	key("PROPERTIES", 0x1093, "pi_queue_properties"),
	key("SIZE", 0x1094, "pi_uint32: 0, since no queue lives on a device"),
	key("DEVICE_DEFAULT", 0x1095, "pi_queue: null, likewise"),
	key("EMPTY", 0x2096, "pi_bool").under("PI_EXT_ONEAPI_QUEUE_INFO_"),
)

var programInfo = enum("pi_program_info", "ProgramInfo", u32, "PI_PROGRAM_INFO_", "a key of piProgramGetInfo",
	key("REFERENCE_COUNT", 0x1160, "pi_uint32"),
	key("CONTEXT", 0x1161, "pi_context"),
	key("NUM_DEVICES", 0x1162, "pi_uint32"),
	key("DEVICES", 0x1163, "pi_device[]"),
	key("BINARY_SIZES", 0x1165, "pi_size[]: one for each device"),
	key("NUM_KERNELS", 0x1167, "pi_size"),
	key("KERNEL_NAMES", 0x1168, "char[]: separated by semicolons"),
)

var buildInfo = enum("pi_program_build_info", "BuildInfo", u32, "PI_PROGRAM_BUILD_INFO_", "a key of piProgramGetBuildInfo",
	key("STATUS", 0x1181, "pi_program_build_status"),
	key("OPTIONS", 0x1182, "char[]"),
	key("LOG", 0x1183, "char[]"),
)

var kernelInfo = enum("pi_kernel_info", "KernelInfo", u32, "PI_KERNEL_INFO_", "a key of piKernelGetInfo",
	key("FUNCTION_NAME", 0x1190, "char[]"),
	key("NUM_ARGS", 0x1191, "pi_uint32"),
	key("REFERENCE_COUNT", 0x1192, "pi_uint32"),
	key("CONTEXT", 0x1193, "pi_context"),
	key("PROGRAM", 0x1194, "pi_program"),
	key("ATTRIBUTES", 0x1195, "char[]"),
)

var groupInfo = enum("pi_kernel_group_info", "GroupInfo", u32, "PI_KERNEL_GROUP_INFO_", "a key of piKernelGetGroupInfo",
	key("WORK_GROUP_SIZE", 0x11B0, "pi_size"),
	key("COMPILE_WORK_GROUP_SIZE", 0x11B1, "pi_size[3]"),
	key("LOCAL_MEM_SIZE", 0x11B2, "pi_uint64"),
	key("PREFERRED_WORK_GROUP_SIZE_MULTIPLE", 0x11B3, "pi_size"),
	key("PRIVATE_MEM_SIZE", 0x11B4, "pi_uint64"),
	key("GLOBAL_WORK_SIZE", 0x11B5, "pi_size[3]"),
	key("NUM_REGS", 0x10112, "pi_uint32"),
)

var eventInfo = enum("pi_event_info", "EventInfo", u32, "PI_EVENT_INFO_", "a key of piEventGetInfo",
	key("COMMAND_QUEUE", 0x11D0, "pi_queue: null for a user event"),
	key("COMMAND_TYPE", 0x11D1, "pi_command_type"),
	key("REFERENCE_COUNT", 0x11D2, "pi_uint32"),
	key("COMMAND_EXECUTION_STATUS", 0x11D3, "pi_event_status"),
	key("CONTEXT", 0x11D4, "pi_context"),
)

var profilingInfo = enum("pi_profiling_info", "ProfilingInfo", u32, "PI_PROFILING_INFO_", "a key of piEventGetProfilingInfo",
	key("COMMAND_QUEUED", 0x1280, "pi_uint64: nanoseconds on the device's clock"),
	key("COMMAND_SUBMIT", 0x1281, "pi_uint64: the same as QUEUED"),
	key("COMMAND_START", 0x1282, "pi_uint64"),
	key("COMMAND_END", 0x1283, "pi_uint64"),
)

var allocInfo = enum("pi_mem_alloc_info", "AllocInfo", u32, "PI_MEM_ALLOC_", "a key of piextUSMGetMemAllocInfo",
	key("TYPE", 0x419A, "pi_usm_type"),
	key("BASE_PTR", 0x419B, "pi_usm_ptr"),
	key("SIZE", 0x419C, "pi_size"),
	key("DEVICE", 0x419D, "pi_device: null for host memory"),
)
