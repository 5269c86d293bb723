package spec

// Enums lists every enumeration.
var Enums = []*Enum{
	Results, platformInfo, platformBackend, deviceType, deviceInfo, usmCapabilities, aspects, peerInfo,
	contextInfo, queueFlags, queueProperties, queueInfo,
	programInfo, buildInfo, buildStatus, kernelInfo, groupInfo, execInfo,
	eventInfo, eventStatus, commandType, profilingInfo,
	usmType, allocInfo, allocProperties, allocFlags, migrationFlags, advice,
}

var platformBackend = enum("pi_platform_backend", "Backend", u32, "PI_EXT_PLATFORM_BACKEND_", "the native API behind a platform",
	v("UNKNOWN", 0), v("LEVEL_ZERO", 1), v("OPENCL", 2), v("CUDA", 3), v("HIP", 4), v("ESIMD", 5), v("NATIVE_CPU", 6),
)

var deviceType = flags("pi_device_type", "DeviceType", u64, "PI_DEVICE_TYPE_", "a kind of device, or a set of kinds",
	v("DEFAULT", 1), v("CPU", 2), v("GPU", 4), v("ACC", 8), v("CUSTOM", 16), v("ALL", 0xFFFFFFFF),
)

var usmCapabilities = flags("pi_usm_capabilities", "USMCapabilities", u64, "PI_USM_", "what a device can do with one kind of memory",
	v("ACCESS", 1), v("ATOMIC_ACCESS", 2), v("CONCURRENT_ACCESS", 4), v("CONCURRENT_ATOMIC_ACCESS", 8),
)

var aspects = flags("pihost_aspects", "Aspects", u64, "PIHOST_ASPECT_", "a set of SYCL's USM aspects",
	v("USM_DEVICE_ALLOCATIONS", 1), v("USM_HOST_ALLOCATIONS", 2), v("USM_SHARED_ALLOCATIONS", 4),
	v("USM_SYSTEM_ALLOCATIONS", 8), v("USM_ATOMIC_HOST_ALLOCATIONS", 16), v("USM_ATOMIC_SHARED_ALLOCATIONS", 32),
)

const oneAPIQueueFlag = "PI_EXT_ONEAPI_QUEUE_FLAG_"

var queueFlags = flags("pi_queue_properties", "QueueFlags", u64, "PI_QUEUE_FLAG_", "the properties of a queue",
	v("OUT_OF_ORDER_EXEC_MODE_ENABLE", 1), v("PROFILING_ENABLE", 2), v("ON_DEVICE", 4), v("ON_DEVICE_DEFAULT", 8),
	v("DISCARD_EVENTS", 16).under(oneAPIQueueFlag),
	v("PRIORITY_LOW", 32).under(oneAPIQueueFlag),
	v("PRIORITY_HIGH", 64).under(oneAPIQueueFlag),
	v("SUBMISSION_NO_IMMEDIATE", 128).under("PI_EXT_QUEUE_FLAG_"),
	v("SUBMISSION_IMMEDIATE", 256).under("PI_EXT_QUEUE_FLAG_"),
)

var queueProperties = enum("pi_queue_property_key", "QueueProperty", i32, "PI_QUEUE_", "a key in the property list of piextQueueCreate",
	v("FLAGS", -1), v("COMPUTE_INDEX", -2),
)

var buildStatus = enum("pi_program_build_status", "BuildStatus", i32, "PI_PROGRAM_BUILD_STATUS_", "how a program's last build went",
	v("SUCCESS", 0), v("NONE", -1), v("ERROR", -2), v("IN_PROGRESS", -3),
)

var execInfo = enum("pi_kernel_exec_info", "ExecInfo", u32, "PI_", "a key of piKernelSetExecInfo",
	v("USM_INDIRECT_ACCESS", 0), v("USM_PTRS", 0x4203),
)

var eventStatus = enum("pi_event_status", "EventStatus", i32, "PI_EVENT_", "how far a command has come; a negative status is the pi_result that it failed with",
	v("COMPLETE", 0), v("RUNNING", 1), v("SUBMITTED", 2), v("QUEUED", 3),
)

var commandType = enum("pi_command_type", "CommandType", u32, "PI_COMMAND_TYPE_", "the kind of command behind an event",
	v("NDRANGE_KERNEL", 0x11F0), v("MEM_BUFFER_READ", 0x11F3), v("MEM_BUFFER_WRITE", 0x11F4), v("MEM_BUFFER_COPY", 0x11F5),
	v("MARKER", 0x11FE), v("MEM_BUFFER_COPY_RECT", 0x1203), v("USER", 0x1204), v("BARRIER", 0x1205),
	v("MIGRATE_MEM_OBJECTS", 0x1206), v("MEM_BUFFER_FILL", 0x1207),
	v("SVM_FREE", 0x1209), v("SVM_MEMCPY", 0x120A), v("SVM_MEMFILL", 0x120B), v("EXT_COMMAND_BUFFER", 0x12A8),
	v("DEVICE_GLOBAL_VARIABLE_READ", 0x418E), v("DEVICE_GLOBAL_VARIABLE_WRITE", 0x418F),
)

var usmType = enum("pi_usm_type", "MemType", u32, "PI_MEM_TYPE_", "the kind of memory behind a pointer",
	v("UNKNOWN", 0x4196), v("HOST", 0x4197), v("DEVICE", 0x4198), v("SHARED", 0x4199),
)

var allocProperties = enum("pi_usm_mem_property_key", "AllocProperty", u64, "PI_MEM_ALLOC_", "a key in the property list of an allocation",
	v("FLAGS", 0x4195), v("BUFFER_LOCATION", 0x419E).under("PI_MEM_USM_ALLOC_"),
)

var allocFlags = flags("pi_usm_mem_flags", "AllocFlags", u64, "PI_MEM_ALLOC_", "the value of PI_MEM_ALLOC_FLAGS",
	// PI's header misspells this name, and programs written against it do too.
	Value{Name: "PI_MEM_ALLOC_WRTITE_COMBINED", Short: "WRITE_COMBINED", Number: 1},
	v("INITIAL_PLACEMENT_DEVICE", 2), v("INITIAL_PLACEMENT_HOST", 4), v("DEVICE_READ_ONLY", 8),
)

var migrationFlags = flags("pi_usm_migration_flags", "MigrationFlags", u64, "PI_USM_MIGRATION_", "the flags of a prefetch, which must be 0",
	v("TBD0", 1),
)

var advice = flags("pi_mem_advice", "Advice", u32, "PI_MEM_ADVICE_CUDA_", "advice on how shared memory will be used",
	v("RESET", 0).under("PI_MEM_ADVICE_"),
	v("SET_READ_MOSTLY", 1), v("UNSET_READ_MOSTLY", 2),
	v("SET_PREFERRED_LOCATION", 4), v("UNSET_PREFERRED_LOCATION", 8),
	v("SET_ACCESSED_BY", 16), v("UNSET_ACCESSED_BY", 32),
	v("SET_PREFERRED_LOCATION_HOST", 64), v("UNSET_PREFERRED_LOCATION_HOST", 128),
	v("SET_ACCESSED_BY_HOST", 256), v("UNSET_ACCESSED_BY_HOST", 512),
	v("SET_COARSE_GRAINED", 0x400).under("PI_MEM_ADVICE_HIP_"),
	v("UNSET_COARSE_GRAINED", 0x800).under("PI_MEM_ADVICE_HIP_"),
)
