// Code generated from abi/spec by go generate ./abi. DO NOT EDIT.

//! The imports as they are, under PI's names. Pass each result to [`check`](crate::check).
#![allow(non_camel_case_types, non_snake_case, missing_docs, rustdoc::broken_intra_doc_links)]

use core::ffi::c_void;

pub type pi_int32 = i32;
pub type pi_uint32 = u32;
pub type pi_uint64 = u64;
pub type pi_bool = u32;
pub type pi_size = u64;
pub type pi_usm_ptr = u64;
pub type pi_ext_sync_point = u32;
pub type pi_context_properties = i32;
pub type pi_usm_mem_properties = u64;
pub type pi_device_binary = *const pi_device_binary_struct;
pub type pi_context_notify = Option<unsafe extern "C" fn(*const u8, *const c_void, pi_size, *mut c_void)>;
pub type pi_program_notify = Option<unsafe extern "C" fn(pi_program, *mut c_void)>;
pub type pi_event_notify = Option<unsafe extern "C" fn(pi_event, pi_int32, *mut c_void)>;

pub const PI_FALSE: pi_bool = 0;
pub const PI_TRUE: pi_bool = 1;

#[repr(C)]
pub struct pihost_callback {
    pub event: pi_event,
    pub status: pi_int32,
    pub notify: pi_event_notify,
    pub user_data: *mut c_void,
}

#[repr(C)]
pub struct pi_ext_command_buffer_desc {
    pub stype: pi_uint32,
    pub pNext: *const c_void,
    pub properties: *mut pi_queue_properties,
}

/// The start of PI's structure. The host reads only the target, such as "nvptx64".
#[repr(C)]
pub struct pi_device_binary_struct {
    pub Version: u16,
    pub Kind: u8,
    pub Format: u8,
    pub DeviceTargetSpec: *const u8,
}

pub type pi_platform = u32;
pub type pi_device = u32;
pub type pi_context = u32;
pub type pi_queue = u32;
pub type pi_program = u32;
pub type pi_kernel = u32;
pub type pi_event = u32;
pub type pi_ext_command_buffer = u32;

/// Is what every call returns.
pub type pi_result = i32;
pub const PI_SUCCESS: pi_result = 0;
pub const PI_ERROR_DEVICE_NOT_FOUND: pi_result = -1;
pub const PI_ERROR_DEVICE_NOT_AVAILABLE: pi_result = -2;
pub const PI_ERROR_COMPILER_NOT_AVAILABLE: pi_result = -3;
pub const PI_ERROR_MEM_OBJECT_ALLOCATION_FAILURE: pi_result = -4;
pub const PI_ERROR_OUT_OF_RESOURCES: pi_result = -5;
pub const PI_ERROR_OUT_OF_HOST_MEMORY: pi_result = -6;
pub const PI_ERROR_PROFILING_INFO_NOT_AVAILABLE: pi_result = -7;
pub const PI_ERROR_MEM_COPY_OVERLAP: pi_result = -8;
pub const PI_ERROR_BUILD_PROGRAM_FAILURE: pi_result = -11;
pub const PI_ERROR_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: pi_result = -14;
pub const PI_ERROR_COMPILE_PROGRAM_FAILURE: pi_result = -15;
pub const PI_ERROR_LINK_PROGRAM_FAILURE: pi_result = -17;
pub const PI_ERROR_INVALID_VALUE: pi_result = -30;
pub const PI_ERROR_INVALID_DEVICE_TYPE: pi_result = -31;
pub const PI_ERROR_INVALID_PLATFORM: pi_result = -32;
pub const PI_ERROR_INVALID_DEVICE: pi_result = -33;
pub const PI_ERROR_INVALID_CONTEXT: pi_result = -34;
pub const PI_ERROR_INVALID_QUEUE_PROPERTIES: pi_result = -35;
pub const PI_ERROR_INVALID_QUEUE: pi_result = -36;
pub const PI_ERROR_INVALID_HOST_PTR: pi_result = -37;
pub const PI_ERROR_INVALID_MEM_OBJECT: pi_result = -38;
pub const PI_ERROR_INVALID_BINARY: pi_result = -42;
pub const PI_ERROR_INVALID_BUILD_OPTIONS: pi_result = -43;
pub const PI_ERROR_INVALID_PROGRAM: pi_result = -44;
pub const PI_ERROR_INVALID_PROGRAM_EXECUTABLE: pi_result = -45;
pub const PI_ERROR_INVALID_KERNEL_NAME: pi_result = -46;
pub const PI_ERROR_INVALID_KERNEL: pi_result = -48;
pub const PI_ERROR_INVALID_ARG_INDEX: pi_result = -49;
pub const PI_ERROR_INVALID_ARG_VALUE: pi_result = -50;
pub const PI_ERROR_INVALID_ARG_SIZE: pi_result = -51;
pub const PI_ERROR_INVALID_KERNEL_ARGS: pi_result = -52;
pub const PI_ERROR_INVALID_WORK_DIMENSION: pi_result = -53;
pub const PI_ERROR_INVALID_WORK_GROUP_SIZE: pi_result = -54;
pub const PI_ERROR_INVALID_WORK_ITEM_SIZE: pi_result = -55;
pub const PI_ERROR_INVALID_GLOBAL_OFFSET: pi_result = -56;
pub const PI_ERROR_INVALID_EVENT_WAIT_LIST: pi_result = -57;
pub const PI_ERROR_INVALID_EVENT: pi_result = -58;
pub const PI_ERROR_INVALID_OPERATION: pi_result = -59;
pub const PI_ERROR_INVALID_BUFFER_SIZE: pi_result = -61;
pub const PI_ERROR_INVALID_GLOBAL_WORK_SIZE: pi_result = -63;
pub const PI_ERROR_INVALID_PROPERTY: pi_result = -64;
pub const PI_ERROR_PLUGIN_SPECIFIC_ERROR: pi_result = -996;
pub const PI_ERROR_COMMAND_EXECUTION_FAILURE: pi_result = -997;
pub const PI_ERROR_FUNCTION_ADDRESS_IS_NOT_AVAILABLE: pi_result = -998;
pub const PI_ERROR_UNKNOWN: pi_result = -999;
pub const PI_ERROR_UNINITIALIZED: pi_result = -1102;
pub const PI_ERROR_INVALID_COMMAND_BUFFER_KHR: pi_result = -1138;
pub const PI_ERROR_INVALID_SYNC_POINT_WAIT_LIST_KHR: pi_result = -1139;
pub const PI_ERROR_INCOMPATIBLE_COMMAND_QUEUE_KHR: pi_result = -1140;

/// Is a key of piPlatformGetInfo.
pub type pi_platform_info = u32;
/// char[]
pub const PI_PLATFORM_INFO_PROFILE: pi_platform_info = 0x900;
/// char[]
pub const PI_PLATFORM_INFO_VERSION: pi_platform_info = 0x901;
/// char[]
pub const PI_PLATFORM_INFO_NAME: pi_platform_info = 0x902;
/// char[]
pub const PI_PLATFORM_INFO_VENDOR: pi_platform_info = 0x903;
/// char[]
pub const PI_PLATFORM_INFO_EXTENSIONS: pi_platform_info = 0x904;
/// pi_platform_backend
pub const PI_EXT_PLATFORM_INFO_BACKEND: pi_platform_info = 0x21000;

/// Is the native API behind a platform.
pub type pi_platform_backend = u32;
pub const PI_EXT_PLATFORM_BACKEND_UNKNOWN: pi_platform_backend = 0;
pub const PI_EXT_PLATFORM_BACKEND_LEVEL_ZERO: pi_platform_backend = 1;
pub const PI_EXT_PLATFORM_BACKEND_OPENCL: pi_platform_backend = 2;
pub const PI_EXT_PLATFORM_BACKEND_CUDA: pi_platform_backend = 3;
pub const PI_EXT_PLATFORM_BACKEND_HIP: pi_platform_backend = 4;
pub const PI_EXT_PLATFORM_BACKEND_ESIMD: pi_platform_backend = 5;
pub const PI_EXT_PLATFORM_BACKEND_NATIVE_CPU: pi_platform_backend = 6;

/// Is a kind of device, or a set of kinds.
pub type pi_device_type = u64;
pub const PI_DEVICE_TYPE_DEFAULT: pi_device_type = 1;
pub const PI_DEVICE_TYPE_CPU: pi_device_type = 2;
pub const PI_DEVICE_TYPE_GPU: pi_device_type = 4;
pub const PI_DEVICE_TYPE_ACC: pi_device_type = 8;
pub const PI_DEVICE_TYPE_CUSTOM: pi_device_type = 16;
pub const PI_DEVICE_TYPE_ALL: pi_device_type = 0xFFFFFFFF;

/// Is a key of piDeviceGetInfo.
pub type pi_device_info = u32;
/// pi_device_type
pub const PI_DEVICE_INFO_TYPE: pi_device_info = 0x1000;
/// pi_uint32
pub const PI_DEVICE_INFO_VENDOR_ID: pi_device_info = 0x1001;
/// pi_uint32
pub const PI_DEVICE_INFO_MAX_COMPUTE_UNITS: pi_device_info = 0x1002;
/// pi_uint32
pub const PI_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS: pi_device_info = 0x1003;
/// pi_size
pub const PI_DEVICE_INFO_MAX_WORK_GROUP_SIZE: pi_device_info = 0x1004;
/// pi_size[3]
pub const PI_DEVICE_INFO_MAX_WORK_ITEM_SIZES: pi_device_info = 0x1005;
/// pi_uint64
pub const PI_DEVICE_INFO_MAX_MEM_ALLOC_SIZE: pi_device_info = 0x1010;
/// pi_size
pub const PI_DEVICE_INFO_MAX_PARAMETER_SIZE: pi_device_info = 0x1017;
/// pi_uint32: in bits
pub const PI_DEVICE_INFO_MEM_BASE_ADDR_ALIGN: pi_device_info = 0x1019;
/// pi_uint64
pub const PI_DEVICE_INFO_GLOBAL_MEM_SIZE: pi_device_info = 0x101F;
/// pi_uint64
pub const PI_DEVICE_INFO_LOCAL_MEM_SIZE: pi_device_info = 0x1023;
/// pi_size: in nanoseconds
pub const PI_DEVICE_INFO_PROFILING_TIMER_RESOLUTION: pi_device_info = 0x1025;
/// pi_bool
pub const PI_DEVICE_INFO_AVAILABLE: pi_device_info = 0x1027;
/// pi_queue_properties
pub const PI_DEVICE_INFO_QUEUE_PROPERTIES: pi_device_info = 0x102A;
/// char[]
pub const PI_DEVICE_INFO_NAME: pi_device_info = 0x102B;
/// char[]
pub const PI_DEVICE_INFO_VENDOR: pi_device_info = 0x102C;
/// char[]
pub const PI_DEVICE_INFO_DRIVER_VERSION: pi_device_info = 0x102D;
/// char[]
pub const PI_DEVICE_INFO_VERSION: pi_device_info = 0x102F;
/// char[]
pub const PI_DEVICE_INFO_EXTENSIONS: pi_device_info = 0x1030;
/// pi_platform
pub const PI_DEVICE_INFO_PLATFORM: pi_device_info = 0x1031;
/// pi_bool
pub const PI_DEVICE_INFO_HOST_UNIFIED_MEMORY: pi_device_info = 0x1035;
/// pi_uint32
pub const PI_DEVICE_INFO_REFERENCE_COUNT: pi_device_info = 0x1047;
/// unsigned char[16]
pub const PI_DEVICE_INFO_UUID: pi_device_info = 0x106A;
/// pi_usm_capabilities: what works through pihost
pub const PI_DEVICE_INFO_USM_HOST_SUPPORT: pi_device_info = 0x4190;
/// pi_usm_capabilities
pub const PI_DEVICE_INFO_USM_DEVICE_SUPPORT: pi_device_info = 0x4191;
/// pi_usm_capabilities
pub const PI_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT: pi_device_info = 0x4192;
/// pi_usm_capabilities
pub const PI_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT: pi_device_info = 0x4193;
/// pi_usm_capabilities: always 0, since a kernel cannot take guest memory
pub const PI_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT: pi_device_info = 0x4194;
/// char[]
pub const PI_DEVICE_INFO_PCI_ADDRESS: pi_device_info = 0x10020;
/// pi_uint64
pub const PI_EXT_INTEL_DEVICE_INFO_FREE_MEMORY: pi_device_info = 0x10029;
/// pi_bool
pub const PI_DEVICE_INFO_ATOMIC_64: pi_device_info = 0x10110;
/// char[]
pub const PI_DEVICE_INFO_BACKEND_VERSION: pi_device_info = 0x10113;
/// pi_bool
pub const PI_EXT_ONEAPI_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT: pi_device_info = 0x2011A;
/// pi_usm_capabilities: what the device could do natively
pub const PIHOST_DEVICE_INFO_NATIVE_USM_HOST_SUPPORT: pi_device_info = 0x70000;
/// pi_usm_capabilities
pub const PIHOST_DEVICE_INFO_NATIVE_USM_DEVICE_SUPPORT: pi_device_info = 0x70001;
/// pi_usm_capabilities
pub const PIHOST_DEVICE_INFO_NATIVE_USM_SINGLE_SHARED_SUPPORT: pi_device_info = 0x70002;
/// pi_usm_capabilities
pub const PIHOST_DEVICE_INFO_NATIVE_USM_CROSS_SHARED_SUPPORT: pi_device_info = 0x70003;
/// pi_usm_capabilities
pub const PIHOST_DEVICE_INFO_NATIVE_USM_SYSTEM_SHARED_SUPPORT: pi_device_info = 0x70004;
/// pihost_aspects: what works through pihost
pub const PIHOST_DEVICE_INFO_ASPECTS: pi_device_info = 0x70005;
/// pihost_aspects: what the device reports natively
pub const PIHOST_DEVICE_INFO_NATIVE_ASPECTS: pi_device_info = 0x70006;
/// pihost_aspects: what the compile-time table claims for its architecture
pub const PIHOST_DEVICE_INFO_TABLE_ASPECTS: pi_device_info = 0x70007;
/// char[]: such as nvidia_gpu_sm_90
pub const PIHOST_DEVICE_INFO_ARCHITECTURE: pi_device_info = 0x70008;
/// char[]: the images that it runs, separated by spaces
pub const PIHOST_DEVICE_INFO_IMAGE_TARGETS: pi_device_info = 0x70009;
/// pi_bool: whether results come from a simulation
pub const PIHOST_DEVICE_INFO_SIMULATED: pi_device_info = 0x7000A;

/// Is what a device can do with one kind of memory.
pub type pi_usm_capabilities = u64;
pub const PI_USM_ACCESS: pi_usm_capabilities = 1;
pub const PI_USM_ATOMIC_ACCESS: pi_usm_capabilities = 2;
pub const PI_USM_CONCURRENT_ACCESS: pi_usm_capabilities = 4;
pub const PI_USM_CONCURRENT_ATOMIC_ACCESS: pi_usm_capabilities = 8;

/// Is a set of SYCL's USM aspects.
pub type pihost_aspects = u64;
pub const PIHOST_ASPECT_USM_DEVICE_ALLOCATIONS: pihost_aspects = 1;
pub const PIHOST_ASPECT_USM_HOST_ALLOCATIONS: pihost_aspects = 2;
pub const PIHOST_ASPECT_USM_SHARED_ALLOCATIONS: pihost_aspects = 4;
pub const PIHOST_ASPECT_USM_SYSTEM_ALLOCATIONS: pihost_aspects = 8;
pub const PIHOST_ASPECT_USM_ATOMIC_HOST_ALLOCATIONS: pihost_aspects = 16;
pub const PIHOST_ASPECT_USM_ATOMIC_SHARED_ALLOCATIONS: pihost_aspects = 32;

/// Is a key of piextPeerAccessGetInfo.
pub type pi_peer_attr = u32;
/// pi_uint32
pub const PI_PEER_ACCESS_SUPPORTED: pi_peer_attr = 0;
/// pi_uint32
pub const PI_PEER_ATOMICS_SUPPORTED: pi_peer_attr = 1;

/// Is a key of piContextGetInfo.
pub type pi_context_info = u32;
/// pi_uint32
pub const PI_CONTEXT_INFO_REFERENCE_COUNT: pi_context_info = 0x1080;
/// pi_device[]
pub const PI_CONTEXT_INFO_DEVICES: pi_context_info = 0x1081;
/// pi_uint32
pub const PI_CONTEXT_INFO_NUM_DEVICES: pi_context_info = 0x1083;
/// pi_platform
pub const PI_CONTEXT_INFO_PLATFORM: pi_context_info = 0x1084;
/// pi_bool
pub const PI_EXT_ONEAPI_CONTEXT_INFO_USM_FILL2D_SUPPORT: pi_context_info = 0x30000;
/// pi_bool
pub const PI_EXT_ONEAPI_CONTEXT_INFO_USM_MEMSET2D_SUPPORT: pi_context_info = 0x30001;
/// pi_bool
pub const PI_EXT_ONEAPI_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT: pi_context_info = 0x30002;

/// Is the properties of a queue.
pub type pi_queue_properties = u64;
pub const PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE: pi_queue_properties = 1;
pub const PI_QUEUE_FLAG_PROFILING_ENABLE: pi_queue_properties = 2;
pub const PI_QUEUE_FLAG_ON_DEVICE: pi_queue_properties = 4;
pub const PI_QUEUE_FLAG_ON_DEVICE_DEFAULT: pi_queue_properties = 8;
pub const PI_EXT_ONEAPI_QUEUE_FLAG_DISCARD_EVENTS: pi_queue_properties = 16;
pub const PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_LOW: pi_queue_properties = 32;
pub const PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_HIGH: pi_queue_properties = 64;
pub const PI_EXT_QUEUE_FLAG_SUBMISSION_NO_IMMEDIATE: pi_queue_properties = 128;
pub const PI_EXT_QUEUE_FLAG_SUBMISSION_IMMEDIATE: pi_queue_properties = 256;

/// Is a key in the property list of piextQueueCreate.
pub type pi_queue_property_key = i32;
pub const PI_QUEUE_FLAGS: pi_queue_property_key = -1;
pub const PI_QUEUE_COMPUTE_INDEX: pi_queue_property_key = -2;

/// Is a key of piQueueGetInfo.
pub type pi_queue_info = u32;
/// pi_context
pub const PI_QUEUE_INFO_CONTEXT: pi_queue_info = 0x1090;
/// pi_device
pub const PI_QUEUE_INFO_DEVICE: pi_queue_info = 0x1091;
/// pi_uint32
pub const PI_QUEUE_INFO_REFERENCE_COUNT: pi_queue_info = 0x1092;
/// pi_queue_properties
pub const PI_QUEUE_INFO_PROPERTIES: pi_queue_info = 0x1093;
/// pi_uint32: 0, since no queue lives on a device
pub const PI_QUEUE_INFO_SIZE: pi_queue_info = 0x1094;
/// pi_queue: null, likewise
pub const PI_QUEUE_INFO_DEVICE_DEFAULT: pi_queue_info = 0x1095;
/// pi_bool
pub const PI_EXT_ONEAPI_QUEUE_INFO_EMPTY: pi_queue_info = 0x2096;

/// Is a key of piProgramGetInfo.
pub type pi_program_info = u32;
/// pi_uint32
pub const PI_PROGRAM_INFO_REFERENCE_COUNT: pi_program_info = 0x1160;
/// pi_context
pub const PI_PROGRAM_INFO_CONTEXT: pi_program_info = 0x1161;
/// pi_uint32
pub const PI_PROGRAM_INFO_NUM_DEVICES: pi_program_info = 0x1162;
/// pi_device[]
pub const PI_PROGRAM_INFO_DEVICES: pi_program_info = 0x1163;
/// pi_size[]: one for each device
pub const PI_PROGRAM_INFO_BINARY_SIZES: pi_program_info = 0x1165;
/// pi_size
pub const PI_PROGRAM_INFO_NUM_KERNELS: pi_program_info = 0x1167;
/// char[]: separated by semicolons
pub const PI_PROGRAM_INFO_KERNEL_NAMES: pi_program_info = 0x1168;

/// Is a key of piProgramGetBuildInfo.
pub type pi_program_build_info = u32;
/// pi_program_build_status
pub const PI_PROGRAM_BUILD_INFO_STATUS: pi_program_build_info = 0x1181;
/// char[]
pub const PI_PROGRAM_BUILD_INFO_OPTIONS: pi_program_build_info = 0x1182;
/// char[]
pub const PI_PROGRAM_BUILD_INFO_LOG: pi_program_build_info = 0x1183;

/// Is how a program's last build went.
pub type pi_program_build_status = i32;
pub const PI_PROGRAM_BUILD_STATUS_SUCCESS: pi_program_build_status = 0;
pub const PI_PROGRAM_BUILD_STATUS_NONE: pi_program_build_status = -1;
pub const PI_PROGRAM_BUILD_STATUS_ERROR: pi_program_build_status = -2;
pub const PI_PROGRAM_BUILD_STATUS_IN_PROGRESS: pi_program_build_status = -3;

/// Is a key of piKernelGetInfo.
pub type pi_kernel_info = u32;
/// char[]
pub const PI_KERNEL_INFO_FUNCTION_NAME: pi_kernel_info = 0x1190;
/// pi_uint32
pub const PI_KERNEL_INFO_NUM_ARGS: pi_kernel_info = 0x1191;
/// pi_uint32
pub const PI_KERNEL_INFO_REFERENCE_COUNT: pi_kernel_info = 0x1192;
/// pi_context
pub const PI_KERNEL_INFO_CONTEXT: pi_kernel_info = 0x1193;
/// pi_program
pub const PI_KERNEL_INFO_PROGRAM: pi_kernel_info = 0x1194;
/// char[]
pub const PI_KERNEL_INFO_ATTRIBUTES: pi_kernel_info = 0x1195;

/// Is a key of piKernelGetGroupInfo.
pub type pi_kernel_group_info = u32;
/// pi_size
pub const PI_KERNEL_GROUP_INFO_WORK_GROUP_SIZE: pi_kernel_group_info = 0x11B0;
/// pi_size[3]
pub const PI_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE: pi_kernel_group_info = 0x11B1;
/// pi_uint64
pub const PI_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE: pi_kernel_group_info = 0x11B2;
/// pi_size
pub const PI_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: pi_kernel_group_info = 0x11B3;
/// pi_uint64
pub const PI_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE: pi_kernel_group_info = 0x11B4;
/// pi_size[3]
pub const PI_KERNEL_GROUP_INFO_GLOBAL_WORK_SIZE: pi_kernel_group_info = 0x11B5;
/// pi_uint32
pub const PI_KERNEL_GROUP_INFO_NUM_REGS: pi_kernel_group_info = 0x10112;

/// Is a key of piKernelSetExecInfo.
pub type pi_kernel_exec_info = u32;
pub const PI_USM_INDIRECT_ACCESS: pi_kernel_exec_info = 0;
pub const PI_USM_PTRS: pi_kernel_exec_info = 0x4203;

/// Is a key of piEventGetInfo.
pub type pi_event_info = u32;
/// pi_queue: null for a user event
pub const PI_EVENT_INFO_COMMAND_QUEUE: pi_event_info = 0x11D0;
/// pi_command_type
pub const PI_EVENT_INFO_COMMAND_TYPE: pi_event_info = 0x11D1;
/// pi_uint32
pub const PI_EVENT_INFO_REFERENCE_COUNT: pi_event_info = 0x11D2;
/// pi_event_status
pub const PI_EVENT_INFO_COMMAND_EXECUTION_STATUS: pi_event_info = 0x11D3;
/// pi_context
pub const PI_EVENT_INFO_CONTEXT: pi_event_info = 0x11D4;

/// Is how far a command has come; a negative status is the pi_result that it failed with.
pub type pi_event_status = i32;
pub const PI_EVENT_COMPLETE: pi_event_status = 0;
pub const PI_EVENT_RUNNING: pi_event_status = 1;
pub const PI_EVENT_SUBMITTED: pi_event_status = 2;
pub const PI_EVENT_QUEUED: pi_event_status = 3;

/// Is the kind of command behind an event.
pub type pi_command_type = u32;
pub const PI_COMMAND_TYPE_NDRANGE_KERNEL: pi_command_type = 0x11F0;
pub const PI_COMMAND_TYPE_MEM_BUFFER_READ: pi_command_type = 0x11F3;
pub const PI_COMMAND_TYPE_MEM_BUFFER_WRITE: pi_command_type = 0x11F4;
pub const PI_COMMAND_TYPE_MEM_BUFFER_COPY: pi_command_type = 0x11F5;
pub const PI_COMMAND_TYPE_MARKER: pi_command_type = 0x11FE;
pub const PI_COMMAND_TYPE_MEM_BUFFER_COPY_RECT: pi_command_type = 0x1203;
pub const PI_COMMAND_TYPE_USER: pi_command_type = 0x1204;
pub const PI_COMMAND_TYPE_BARRIER: pi_command_type = 0x1205;
pub const PI_COMMAND_TYPE_MIGRATE_MEM_OBJECTS: pi_command_type = 0x1206;
pub const PI_COMMAND_TYPE_MEM_BUFFER_FILL: pi_command_type = 0x1207;
pub const PI_COMMAND_TYPE_SVM_FREE: pi_command_type = 0x1209;
pub const PI_COMMAND_TYPE_SVM_MEMCPY: pi_command_type = 0x120A;
pub const PI_COMMAND_TYPE_SVM_MEMFILL: pi_command_type = 0x120B;
pub const PI_COMMAND_TYPE_EXT_COMMAND_BUFFER: pi_command_type = 0x12A8;
pub const PI_COMMAND_TYPE_DEVICE_GLOBAL_VARIABLE_READ: pi_command_type = 0x418E;
pub const PI_COMMAND_TYPE_DEVICE_GLOBAL_VARIABLE_WRITE: pi_command_type = 0x418F;

/// Is a key of piEventGetProfilingInfo.
pub type pi_profiling_info = u32;
/// pi_uint64: nanoseconds on the device's clock
pub const PI_PROFILING_INFO_COMMAND_QUEUED: pi_profiling_info = 0x1280;
/// pi_uint64: the same as QUEUED
pub const PI_PROFILING_INFO_COMMAND_SUBMIT: pi_profiling_info = 0x1281;
/// pi_uint64
pub const PI_PROFILING_INFO_COMMAND_START: pi_profiling_info = 0x1282;
/// pi_uint64
pub const PI_PROFILING_INFO_COMMAND_END: pi_profiling_info = 0x1283;

/// Is the kind of memory behind a pointer.
pub type pi_usm_type = u32;
pub const PI_MEM_TYPE_UNKNOWN: pi_usm_type = 0x4196;
pub const PI_MEM_TYPE_HOST: pi_usm_type = 0x4197;
pub const PI_MEM_TYPE_DEVICE: pi_usm_type = 0x4198;
pub const PI_MEM_TYPE_SHARED: pi_usm_type = 0x4199;

/// Is a key of piextUSMGetMemAllocInfo.
pub type pi_mem_alloc_info = u32;
/// pi_usm_type
pub const PI_MEM_ALLOC_TYPE: pi_mem_alloc_info = 0x419A;
/// pi_usm_ptr
pub const PI_MEM_ALLOC_BASE_PTR: pi_mem_alloc_info = 0x419B;
/// pi_size
pub const PI_MEM_ALLOC_SIZE: pi_mem_alloc_info = 0x419C;
/// pi_device: null for host memory
pub const PI_MEM_ALLOC_DEVICE: pi_mem_alloc_info = 0x419D;

/// Is a key in the property list of an allocation.
pub type pi_usm_mem_property_key = u64;
pub const PI_MEM_ALLOC_FLAGS: pi_usm_mem_property_key = 0x4195;
pub const PI_MEM_USM_ALLOC_BUFFER_LOCATION: pi_usm_mem_property_key = 0x419E;

/// Is the value of PI_MEM_ALLOC_FLAGS.
pub type pi_usm_mem_flags = u64;
pub const PI_MEM_ALLOC_WRTITE_COMBINED: pi_usm_mem_flags = 1;
pub const PI_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE: pi_usm_mem_flags = 2;
pub const PI_MEM_ALLOC_INITIAL_PLACEMENT_HOST: pi_usm_mem_flags = 4;
pub const PI_MEM_ALLOC_DEVICE_READ_ONLY: pi_usm_mem_flags = 8;

/// Is the flags of a prefetch, which must be 0.
pub type pi_usm_migration_flags = u64;
pub const PI_USM_MIGRATION_TBD0: pi_usm_migration_flags = 1;

/// Is advice on how shared memory will be used.
pub type pi_mem_advice = u32;
pub const PI_MEM_ADVICE_RESET: pi_mem_advice = 0;
pub const PI_MEM_ADVICE_CUDA_SET_READ_MOSTLY: pi_mem_advice = 1;
pub const PI_MEM_ADVICE_CUDA_UNSET_READ_MOSTLY: pi_mem_advice = 2;
pub const PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION: pi_mem_advice = 4;
pub const PI_MEM_ADVICE_CUDA_UNSET_PREFERRED_LOCATION: pi_mem_advice = 8;
pub const PI_MEM_ADVICE_CUDA_SET_ACCESSED_BY: pi_mem_advice = 16;
pub const PI_MEM_ADVICE_CUDA_UNSET_ACCESSED_BY: pi_mem_advice = 32;
pub const PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION_HOST: pi_mem_advice = 64;
pub const PI_MEM_ADVICE_CUDA_UNSET_PREFERRED_LOCATION_HOST: pi_mem_advice = 128;
pub const PI_MEM_ADVICE_CUDA_SET_ACCESSED_BY_HOST: pi_mem_advice = 256;
pub const PI_MEM_ADVICE_CUDA_UNSET_ACCESSED_BY_HOST: pi_mem_advice = 0x200;
pub const PI_MEM_ADVICE_HIP_SET_COARSE_GRAINED: pi_mem_advice = 0x400;
pub const PI_MEM_ADVICE_HIP_UNSET_COARSE_GRAINED: pi_mem_advice = 0x800;

#[link(wasm_import_module = "pihost_pi_v1")]
extern "C" {
    /// Lists the platforms.
    pub fn piPlatformsGet(num_entries: pi_uint32, platforms: *mut pi_platform, num_platforms: *mut pi_uint32) -> pi_result;
    /// Describes a platform.
    pub fn piPlatformGetInfo(platform: pi_platform, key: pi_platform_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Lists a platform's devices of the given types. Finding none is an error unless num_devices is asked for.
    pub fn piDevicesGet(platform: pi_platform, device_type: pi_device_type, num_entries: pi_uint32, devices: *mut pi_device, num_devices: *mut pi_uint32) -> pi_result;
    /// Describes a device.
    pub fn piDeviceGetInfo(device: pi_device, key: pi_device_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Does nothing: a device lives as long as the run.
    pub fn piDeviceRetain(device: pi_device) -> pi_result;
    /// Does nothing: a device lives as long as the run.
    pub fn piDeviceRelease(device: pi_device) -> pi_result;
    /// Picks the first image whose target the device runs.
    pub fn piextDeviceSelectBinary(device: pi_device, binaries: *const pi_device_binary, num_binaries: pi_uint32, index: *mut pi_uint32) -> pi_result;
    /// Picks the best device of the given types, preferring one that runs an image for one of the targets.
    pub fn pihostDeviceSelect(device_type: pi_device_type, num_targets: pi_uint32, targets: *const *const u8, device: *mut pi_device) -> pi_result;
    /// Reads the device's clock and the host's, in nanoseconds.
    pub fn piGetDeviceAndHostTimer(device: pi_device, device_time: *mut pi_uint64, host_time: *mut pi_uint64) -> pi_result;
    /// Lets kernels on device reach peer's device memory.
    pub fn piextEnablePeerAccess(device: pi_device, peer: pi_device) -> pi_result;
    /// Undoes piextEnablePeerAccess.
    pub fn piextDisablePeerAccess(device: pi_device, peer: pi_device) -> pi_result;
    /// Says what device can do with peer's memory.
    pub fn piextPeerAccessGetInfo(device: pi_device, peer: pi_device, key: pi_peer_attr, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Makes a context over devices of one platform. notify is never called.
    pub fn piContextCreate(properties: *const pi_context_properties, num_devices: pi_uint32, devices: *const pi_device, notify: pi_context_notify, user_data: *mut c_void, context: *mut pi_context) -> pi_result;
    /// Describes a context.
    pub fn piContextGetInfo(context: pi_context, key: pi_context_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Adds a reference.
    pub fn piContextRetain(context: pi_context) -> pi_result;
    /// Drops a reference.
    pub fn piContextRelease(context: pi_context) -> pi_result;
    /// Makes a queue.
    pub fn piQueueCreate(context: pi_context, device: pi_device, flags: pi_queue_properties, queue: *mut pi_queue) -> pi_result;
    /// Makes a queue from a property list.
    pub fn piextQueueCreate(context: pi_context, device: pi_device, properties: *const pi_queue_properties, queue: *mut pi_queue) -> pi_result;
    /// Describes a queue.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piQueueGetInfo(queue: pi_queue, key: pi_queue_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Waits for every command of the queue.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piQueueFinish(queue: pi_queue) -> pi_result;
    /// Does nothing: no command needs a flush to start.
    pub fn piQueueFlush(queue: pi_queue) -> pi_result;
    /// Adds a reference.
    pub fn piQueueRetain(queue: pi_queue) -> pi_result;
    /// Drops a reference. Dropping the last one waits for the commands that the backend has.
    pub fn piQueueRelease(queue: pi_queue) -> pi_result;
    /// Runs a kernel with the arguments that it holds now. With no local_size, pihost chooses one that divides global_size.
    pub fn piEnqueueKernelLaunch(queue: pi_queue, kernel: pi_kernel, work_dim: pi_uint32, global_offset: *const pi_size, global_size: *const pi_size, local_size: *const pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Makes an event that completes after the wait list, or after all earlier commands of the queue if the list is empty.
    pub fn piEnqueueEventsWait(queue: pi_queue, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Is piEnqueueEventsWait that also holds back all later commands of the queue.
    pub fn piEnqueueEventsWaitWithBarrier(queue: pi_queue, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Makes a marker with profiling times, on any queue.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piEnqueueTimestampRecordingExp(queue: pi_queue, blocking: pi_bool, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Makes a program from an intermediate language, for every device of the context. The bytes are copied.
    pub fn piProgramCreate(context: pi_context, il: *const c_void, length: pi_size, program: *mut pi_program) -> pi_result;
    /// Makes a program from one image for each device. The bytes are copied, and metadata is ignored.
    pub fn piProgramCreateWithBinary(context: pi_context, num_devices: pi_uint32, devices: *const pi_device, lengths: *const pi_size, binaries: *const *const u8, num_metadata: pi_size, metadata: *mut c_void, statuses: *mut pi_int32, program: *mut pi_program) -> pi_result;
    /// Compiles and links a program. notify must be null.
    pub fn piProgramBuild(program: pi_program, num_devices: pi_uint32, devices: *const pi_device, options: *const u8, notify: pi_program_notify, user_data: *mut c_void) -> pi_result;
    /// Readies a program for piProgramLink, where its errors appear. There must be no headers, and notify must be null.
    pub fn piProgramCompile(program: pi_program, num_devices: pi_uint32, devices: *const pi_device, options: *const u8, num_headers: pi_uint32, headers: *const pi_program, header_names: *mut c_void, notify: pi_program_notify, user_data: *mut c_void) -> pi_result;
    /// Links compiled programs into a new, built one. notify must be null.
    pub fn piProgramLink(context: pi_context, num_devices: pi_uint32, devices: *const pi_device, options: *const u8, num_inputs: pi_uint32, inputs: *const pi_program, notify: pi_program_notify, user_data: *mut c_void, program: *mut pi_program) -> pi_result;
    /// Describes a program.
    pub fn piProgramGetInfo(program: pi_program, key: pi_program_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Describes a program's last build.
    pub fn piProgramGetBuildInfo(program: pi_program, device: pi_device, key: pi_program_build_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Adds a reference.
    pub fn piProgramRetain(program: pi_program) -> pi_result;
    /// Drops a reference.
    pub fn piProgramRelease(program: pi_program) -> pi_result;
    /// Copies into a program's global variable.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piextEnqueueDeviceGlobalVariableWrite(queue: pi_queue, program: pi_program, name: *const u8, blocking: pi_bool, size: pi_size, offset: pi_size, src: pi_usm_ptr, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Copies out of a program's global variable.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piextEnqueueDeviceGlobalVariableRead(queue: pi_queue, program: pi_program, name: *const u8, blocking: pi_bool, size: pi_size, offset: pi_size, dst: pi_usm_ptr, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Finds a kernel in a built program.
    pub fn piKernelCreate(program: pi_program, name: *const u8, kernel: *mut pi_kernel) -> pi_result;
    /// Copies a by-value argument. A null value asks for size bytes of local memory, and the kernel gets their offset.
    pub fn piKernelSetArg(kernel: pi_kernel, index: pi_uint32, size: pi_size, value: *const c_void) -> pi_result;
    /// Sets an argument to the USM pointer that value points at.
    pub fn piextKernelSetArgPointer(kernel: pi_kernel, index: pi_uint32, size: pi_size, value: *const pi_usm_ptr) -> pi_result;
    /// Checks its key and has no other effect: every kernel may follow stored pointers.
    pub fn piKernelSetExecInfo(kernel: pi_kernel, key: pi_kernel_exec_info, size: pi_size, value: *const c_void) -> pi_result;
    /// Describes a kernel.
    pub fn piKernelGetInfo(kernel: pi_kernel, key: pi_kernel_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Gives a kernel's limits on one device.
    pub fn piKernelGetGroupInfo(kernel: pi_kernel, device: pi_device, key: pi_kernel_group_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Adds a reference.
    pub fn piKernelRetain(kernel: pi_kernel) -> pi_result;
    /// Drops a reference.
    pub fn piKernelRelease(kernel: pi_kernel) -> pi_result;
    /// Makes an event that is already complete.
    pub fn piEventCreate(context: pi_context, event: *mut pi_event) -> pi_result;
    /// Makes a pending event. Commands that wait for it are held until piEventSetStatus.
    pub fn pihostUserEventCreate(context: pi_context, event: *mut pi_event) -> pi_result;
    /// Completes a user event, or fails it with a negative status.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piEventSetStatus(event: pi_event, status: pi_event_status) -> pi_result;
    /// Waits for events, which may be of several contexts.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piEventsWait(num_events: pi_uint32, events: *const pi_event) -> pi_result;
    /// Describes an event. Polling its status is enough to make it complete.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piEventGetInfo(event: pi_event, key: pi_event_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Waits for the event and gives one of its times.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piEventGetProfilingInfo(event: pi_event, key: pi_profiling_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Has notify called once, inside a later waiting call, when the event has reached the status or failed.
    pub fn piEventSetCallback(event: pi_event, status: pi_event_status, notify: pi_event_notify, user_data: *mut c_void) -> pi_result;
    /// Adds a reference.
    pub fn piEventRetain(event: pi_event) -> pi_result;
    /// Drops a reference.
    pub fn piEventRelease(event: pi_event) -> pi_result;
    /// Allocates host memory in storage from the guest's allocator.
    pub fn piextUSMHostAlloc(result: *mut pi_usm_ptr, context: pi_context, properties: *const pi_usm_mem_properties, size: pi_size, alignment: pi_uint32, storage: *mut c_void, storage_size: pi_size) -> pi_result;
    /// Allocates shared memory, whose view lies in storage from the guest's allocator.
    pub fn piextUSMSharedAlloc(result: *mut pi_usm_ptr, context: pi_context, device: pi_device, properties: *const pi_usm_mem_properties, size: pi_size, alignment: pi_uint32, storage: *mut c_void, storage_size: pi_size) -> pi_result;
    /// Allocates device memory.
    pub fn piextUSMDeviceAlloc(result: *mut pi_usm_ptr, context: pi_context, device: pi_device, properties: *const pi_usm_mem_properties, size: pi_size, alignment: pi_uint32) -> pi_result;
    /// Allocates device memory for height rows of at least width bytes.
    pub fn piextUSMPitchedAlloc(result: *mut pi_usm_ptr, pitch: *mut pi_size, context: pi_context, device: pi_device, properties: *const pi_usm_mem_properties, width: pi_size, height: pi_size, element_size: pi_uint32) -> pi_result;
    /// Returns at once. The memory is reused only after the commands enqueued before it.
    pub fn piextUSMFree(context: pi_context, ptr: pi_usm_ptr) -> pi_result;
    /// Describes the allocation that holds ptr.
    pub fn piextUSMGetMemAllocInfo(context: pi_context, ptr: pi_usm_ptr, key: pi_mem_alloc_info, size: pi_size, value: *mut c_void, size_ret: *mut pi_size) -> pi_result;
    /// Readies a range of guest memory for repeated copies.
    pub fn piextUSMImport(ptr: pi_usm_ptr, size: pi_size, context: pi_context) -> pi_result;
    /// Undoes piextUSMImport.
    pub fn piextUSMRelease(ptr: pi_usm_ptr, context: pi_context) -> pi_result;
    /// Copies between USM or guest memory. The ranges must not overlap.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piextUSMEnqueueMemcpy(queue: pi_queue, blocking: pi_bool, dst: pi_usm_ptr, src: pi_usm_ptr, size: pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Sets bytes to the low byte of value.
    pub fn piextUSMEnqueueMemset(queue: pi_queue, ptr: pi_usm_ptr, value: pi_int32, size: pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Repeats a pattern, whose size must divide size.
    pub fn piextUSMEnqueueFill(queue: pi_queue, ptr: pi_usm_ptr, pattern: *const c_void, pattern_size: pi_size, size: pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Copies height rows of width bytes.
    /// A positive result is a ticket for [`pihostResumeWait`].
    pub fn piextUSMEnqueueMemcpy2D(queue: pi_queue, blocking: pi_bool, dst: pi_usm_ptr, dst_pitch: pi_size, src: pi_usm_ptr, src_pitch: pi_size, width: pi_size, height: pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Sets height rows of width bytes.
    pub fn piextUSMEnqueueMemset2D(queue: pi_queue, ptr: pi_usm_ptr, pitch: pi_size, value: pi_int32, width: pi_size, height: pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Repeats a pattern through height rows of width bytes, carrying on from row to row.
    pub fn piextUSMEnqueueFill2D(queue: pi_queue, ptr: pi_usm_ptr, pitch: pi_size, pattern_size: pi_size, pattern: *const c_void, width: pi_size, height: pi_size, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Hints that the queue's device will soon use a range.
    pub fn piextUSMEnqueuePrefetch(queue: pi_queue, ptr: pi_usm_ptr, size: pi_size, flags: pi_usm_migration_flags, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Hints how a range will be used. Advice 0 resets earlier advice.
    pub fn piextUSMEnqueueMemAdvise(queue: pi_queue, ptr: pi_usm_ptr, size: pi_size, advice: pi_mem_advice, event: *mut pi_event) -> pi_result;
    /// Starts a recording of commands.
    pub fn piextCommandBufferCreate(context: pi_context, device: pi_device, desc: *const pi_ext_command_buffer_desc, command_buffer: *mut pi_ext_command_buffer) -> pi_result;
    /// Adds a reference.
    pub fn piextCommandBufferRetain(command_buffer: pi_ext_command_buffer) -> pi_result;
    /// Drops a reference.
    pub fn piextCommandBufferRelease(command_buffer: pi_ext_command_buffer) -> pi_result;
    /// Records a launch with the arguments that the kernel holds now.
    pub fn piextCommandBufferNDRangeKernel(command_buffer: pi_ext_command_buffer, kernel: pi_kernel, work_dim: pi_uint32, global_offset: *const pi_size, global_size: *const pi_size, local_size: *const pi_size, num_points: pi_uint32, sync_points: *const pi_ext_sync_point, sync_point: *mut pi_ext_sync_point) -> pi_result;
    /// Records a copy.
    pub fn piextCommandBufferMemcpyUSM(command_buffer: pi_ext_command_buffer, dst: pi_usm_ptr, src: pi_usm_ptr, size: pi_size, num_points: pi_uint32, sync_points: *const pi_ext_sync_point, sync_point: *mut pi_ext_sync_point) -> pi_result;
    /// Records a fill.
    pub fn piextCommandBufferFillUSM(command_buffer: pi_ext_command_buffer, ptr: pi_usm_ptr, pattern: *const c_void, pattern_size: pi_size, size: pi_size, num_points: pi_uint32, sync_points: *const pi_ext_sync_point, sync_point: *mut pi_ext_sync_point) -> pi_result;
    /// Records a prefetch.
    pub fn piextCommandBufferPrefetchUSM(command_buffer: pi_ext_command_buffer, ptr: pi_usm_ptr, size: pi_size, flags: pi_usm_migration_flags, num_points: pi_uint32, sync_points: *const pi_ext_sync_point, sync_point: *mut pi_ext_sync_point) -> pi_result;
    /// Records advice.
    pub fn piextCommandBufferAdviseUSM(command_buffer: pi_ext_command_buffer, ptr: pi_usm_ptr, size: pi_size, advice: pi_mem_advice, num_points: pi_uint32, sync_points: *const pi_ext_sync_point, sync_point: *mut pi_ext_sync_point) -> pi_result;
    /// Ends the recording.
    pub fn piextCommandBufferFinalize(command_buffer: pi_ext_command_buffer) -> pi_result;
    /// Runs a finalized buffer that is not running already.
    pub fn piextEnqueueCommandBuffer(command_buffer: pi_ext_command_buffer, queue: pi_queue, num_events: pi_uint32, wait_list: *const pi_event, event: *mut pi_event) -> pi_result;
    /// Copies the message of the last failed call, cut to fit and ended by NUL, and returns that call's result.
    pub fn piPluginGetLastError(message: *mut u8, size: pi_size) -> pi_result;
    /// Says how much storage a host or shared allocation needs: 0 if it is bound to fail.
    pub fn pihostUSMStorageSize(size: pi_size, alignment: pi_uint32, storage_size: *mut pi_size) -> pi_result;
    /// Hands back the storage of one freed allocation, or null. With wait, it waits for one that is still retiring.
    pub fn pihostUSMReclaim(wait: pi_bool, storage: *mut *mut c_void) -> pi_result;
    /// Names a lasting 32-bit word, which the host keeps at 0 only while pihostUSMReclaim has nothing ready. A word that was named before is left at 1.
    pub fn pihostUSMWatchReclaim(flag: *mut c_void) -> pi_result;
    /// Gives the guest pointer for host or shared memory, and null for anything else.
    pub fn pihostUSMGetView(context: pi_context, ptr: pi_usm_ptr, view: *mut *mut c_void) -> pi_result;
    /// Is the inverse of pihostUSMGetView.
    pub fn pihostUSMFromView(context: pi_context, view: *mut c_void, result: *mut pi_usm_ptr) -> pi_result;
    /// Takes the next callback that is due. Its notify is null if there is none. Its event stays valid until pihostResumeWait.
    pub fn pihostTakeCallback(callback: *mut pihost_callback) -> pi_result;
    /// Goes on with a call that returned a positive ticket so that the SDK could run callbacks. It may return a ticket again.
    pub fn pihostResumeWait(ticket: pi_int32) -> pi_result;
}
