// Code generated from abi/spec by go generate ./abi. DO NOT EDIT.
// Include pi.h, which completes this file.
#ifndef PIHOST_PI_ABI_H
#define PIHOST_PI_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t pi_int32;
typedef uint32_t pi_uint32;
typedef uint64_t pi_uint64;
typedef uint32_t pi_bool;
typedef uint64_t pi_size;
typedef uint64_t pi_usm_ptr;
typedef uint32_t pi_ext_sync_point;
typedef int32_t pi_context_properties;
typedef uint64_t pi_usm_mem_properties;
enum { PI_FALSE, PI_TRUE };

typedef uint32_t pi_platform;
typedef uint32_t pi_device;
typedef uint32_t pi_context;
typedef uint32_t pi_queue;
typedef uint32_t pi_program;
typedef uint32_t pi_kernel;
typedef uint32_t pi_event;
typedef uint32_t pi_ext_command_buffer;

// pi_result is what every call returns.
typedef int32_t pi_result;
enum {
  PI_SUCCESS = 0,
  PI_ERROR_DEVICE_NOT_FOUND = -1,
  PI_ERROR_DEVICE_NOT_AVAILABLE = -2,
  PI_ERROR_COMPILER_NOT_AVAILABLE = -3,
  PI_ERROR_MEM_OBJECT_ALLOCATION_FAILURE = -4,
  PI_ERROR_OUT_OF_RESOURCES = -5,
  PI_ERROR_OUT_OF_HOST_MEMORY = -6,
  PI_ERROR_PROFILING_INFO_NOT_AVAILABLE = -7,
  PI_ERROR_MEM_COPY_OVERLAP = -8,
  PI_ERROR_BUILD_PROGRAM_FAILURE = -11,
  PI_ERROR_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14,
  PI_ERROR_COMPILE_PROGRAM_FAILURE = -15,
  PI_ERROR_LINK_PROGRAM_FAILURE = -17,
  PI_ERROR_INVALID_VALUE = -30,
  PI_ERROR_INVALID_DEVICE_TYPE = -31,
  PI_ERROR_INVALID_PLATFORM = -32,
  PI_ERROR_INVALID_DEVICE = -33,
  PI_ERROR_INVALID_CONTEXT = -34,
  PI_ERROR_INVALID_QUEUE_PROPERTIES = -35,
  PI_ERROR_INVALID_QUEUE = -36,
  PI_ERROR_INVALID_HOST_PTR = -37,
  PI_ERROR_INVALID_MEM_OBJECT = -38,
  PI_ERROR_INVALID_BINARY = -42,
  PI_ERROR_INVALID_BUILD_OPTIONS = -43,
  PI_ERROR_INVALID_PROGRAM = -44,
  PI_ERROR_INVALID_PROGRAM_EXECUTABLE = -45,
  PI_ERROR_INVALID_KERNEL_NAME = -46,
  PI_ERROR_INVALID_KERNEL = -48,
  PI_ERROR_INVALID_ARG_INDEX = -49,
  PI_ERROR_INVALID_ARG_VALUE = -50,
  PI_ERROR_INVALID_ARG_SIZE = -51,
  PI_ERROR_INVALID_KERNEL_ARGS = -52,
  PI_ERROR_INVALID_WORK_DIMENSION = -53,
  PI_ERROR_INVALID_WORK_GROUP_SIZE = -54,
  PI_ERROR_INVALID_WORK_ITEM_SIZE = -55,
  PI_ERROR_INVALID_GLOBAL_OFFSET = -56,
  PI_ERROR_INVALID_EVENT_WAIT_LIST = -57,
  PI_ERROR_INVALID_EVENT = -58,
  PI_ERROR_INVALID_OPERATION = -59,
  PI_ERROR_INVALID_BUFFER_SIZE = -61,
  PI_ERROR_INVALID_GLOBAL_WORK_SIZE = -63,
  PI_ERROR_INVALID_PROPERTY = -64,
  PI_ERROR_PLUGIN_SPECIFIC_ERROR = -996,
  PI_ERROR_COMMAND_EXECUTION_FAILURE = -997,
  PI_ERROR_FUNCTION_ADDRESS_IS_NOT_AVAILABLE = -998,
  PI_ERROR_UNKNOWN = -999,
  PI_ERROR_UNINITIALIZED = -1102,
  PI_ERROR_INVALID_COMMAND_BUFFER_KHR = -1138,
  PI_ERROR_INVALID_SYNC_POINT_WAIT_LIST_KHR = -1139,
  PI_ERROR_INCOMPATIBLE_COMMAND_QUEUE_KHR = -1140,
};

// pi_platform_info is a key of piPlatformGetInfo.
typedef uint32_t pi_platform_info;
enum {
  PI_PLATFORM_INFO_PROFILE = 0x900, // char[]
  PI_PLATFORM_INFO_VERSION = 0x901, // char[]
  PI_PLATFORM_INFO_NAME = 0x902, // char[]
  PI_PLATFORM_INFO_VENDOR = 0x903, // char[]
  PI_PLATFORM_INFO_EXTENSIONS = 0x904, // char[]
  PI_EXT_PLATFORM_INFO_BACKEND = 0x21000, // pi_platform_backend
};

// pi_platform_backend is the native API behind a platform.
typedef uint32_t pi_platform_backend;
enum {
  PI_EXT_PLATFORM_BACKEND_UNKNOWN = 0,
  PI_EXT_PLATFORM_BACKEND_LEVEL_ZERO = 1,
  PI_EXT_PLATFORM_BACKEND_OPENCL = 2,
  PI_EXT_PLATFORM_BACKEND_CUDA = 3,
  PI_EXT_PLATFORM_BACKEND_HIP = 4,
  PI_EXT_PLATFORM_BACKEND_ESIMD = 5,
  PI_EXT_PLATFORM_BACKEND_NATIVE_CPU = 6,
};

// pi_device_type is a kind of device, or a set of kinds.
typedef uint64_t pi_device_type;
enum {
  PI_DEVICE_TYPE_DEFAULT = 1,
  PI_DEVICE_TYPE_CPU = 2,
  PI_DEVICE_TYPE_GPU = 4,
  PI_DEVICE_TYPE_ACC = 8,
  PI_DEVICE_TYPE_CUSTOM = 16,
};
#define PI_DEVICE_TYPE_ALL ((pi_device_type)0xFFFFFFFF)

// pi_device_info is a key of piDeviceGetInfo.
typedef uint32_t pi_device_info;
enum {
  PI_DEVICE_INFO_TYPE = 0x1000, // pi_device_type
  PI_DEVICE_INFO_VENDOR_ID = 0x1001, // pi_uint32
  PI_DEVICE_INFO_MAX_COMPUTE_UNITS = 0x1002, // pi_uint32
  PI_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS = 0x1003, // pi_uint32
  PI_DEVICE_INFO_MAX_WORK_GROUP_SIZE = 0x1004, // pi_size
  PI_DEVICE_INFO_MAX_WORK_ITEM_SIZES = 0x1005, // pi_size[3]
  PI_DEVICE_INFO_MAX_MEM_ALLOC_SIZE = 0x1010, // pi_uint64
  PI_DEVICE_INFO_MAX_PARAMETER_SIZE = 0x1017, // pi_size
  PI_DEVICE_INFO_MEM_BASE_ADDR_ALIGN = 0x1019, // pi_uint32: in bits
  PI_DEVICE_INFO_GLOBAL_MEM_SIZE = 0x101F, // pi_uint64
  PI_DEVICE_INFO_LOCAL_MEM_SIZE = 0x1023, // pi_uint64
  PI_DEVICE_INFO_PROFILING_TIMER_RESOLUTION = 0x1025, // pi_size: in nanoseconds
  PI_DEVICE_INFO_AVAILABLE = 0x1027, // pi_bool
  PI_DEVICE_INFO_QUEUE_PROPERTIES = 0x102A, // pi_queue_properties
  PI_DEVICE_INFO_NAME = 0x102B, // char[]
  PI_DEVICE_INFO_VENDOR = 0x102C, // char[]
  PI_DEVICE_INFO_DRIVER_VERSION = 0x102D, // char[]
  PI_DEVICE_INFO_VERSION = 0x102F, // char[]
  PI_DEVICE_INFO_EXTENSIONS = 0x1030, // char[]
  PI_DEVICE_INFO_PLATFORM = 0x1031, // pi_platform
  PI_DEVICE_INFO_HOST_UNIFIED_MEMORY = 0x1035, // pi_bool
  PI_DEVICE_INFO_REFERENCE_COUNT = 0x1047, // pi_uint32
  PI_DEVICE_INFO_UUID = 0x106A, // unsigned char[16]
  PI_DEVICE_INFO_USM_HOST_SUPPORT = 0x4190, // pi_usm_capabilities: what works through pihost
  PI_DEVICE_INFO_USM_DEVICE_SUPPORT = 0x4191, // pi_usm_capabilities
  PI_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT = 0x4192, // pi_usm_capabilities
  PI_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT = 0x4193, // pi_usm_capabilities
  PI_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT = 0x4194, // pi_usm_capabilities: always 0, since a kernel cannot take guest memory
  PI_DEVICE_INFO_PCI_ADDRESS = 0x10020, // char[]
  PI_EXT_INTEL_DEVICE_INFO_FREE_MEMORY = 0x10029, // pi_uint64
  PI_DEVICE_INFO_ATOMIC_64 = 0x10110, // pi_bool
  PI_DEVICE_INFO_BACKEND_VERSION = 0x10113, // char[]
  PI_EXT_ONEAPI_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT = 0x2011A, // pi_bool
  PIHOST_DEVICE_INFO_NATIVE_USM_HOST_SUPPORT = 0x70000, // pi_usm_capabilities: what the device could do natively
  PIHOST_DEVICE_INFO_NATIVE_USM_DEVICE_SUPPORT = 0x70001, // pi_usm_capabilities
  PIHOST_DEVICE_INFO_NATIVE_USM_SINGLE_SHARED_SUPPORT = 0x70002, // pi_usm_capabilities
  PIHOST_DEVICE_INFO_NATIVE_USM_CROSS_SHARED_SUPPORT = 0x70003, // pi_usm_capabilities
  PIHOST_DEVICE_INFO_NATIVE_USM_SYSTEM_SHARED_SUPPORT = 0x70004, // pi_usm_capabilities
  PIHOST_DEVICE_INFO_ASPECTS = 0x70005, // pihost_aspects: what works through pihost
  PIHOST_DEVICE_INFO_NATIVE_ASPECTS = 0x70006, // pihost_aspects: what the device reports natively
  PIHOST_DEVICE_INFO_TABLE_ASPECTS = 0x70007, // pihost_aspects: what the compile-time table claims for its architecture
  PIHOST_DEVICE_INFO_ARCHITECTURE = 0x70008, // char[]: such as nvidia_gpu_sm_90
  PIHOST_DEVICE_INFO_IMAGE_TARGETS = 0x70009, // char[]: the images that it runs, separated by spaces
  PIHOST_DEVICE_INFO_SIMULATED = 0x7000A, // pi_bool: whether results come from a simulation
};

// pi_usm_capabilities is what a device can do with one kind of memory.
typedef uint64_t pi_usm_capabilities;
enum {
  PI_USM_ACCESS = 1,
  PI_USM_ATOMIC_ACCESS = 2,
  PI_USM_CONCURRENT_ACCESS = 4,
  PI_USM_CONCURRENT_ATOMIC_ACCESS = 8,
};

// pihost_aspects is a set of SYCL's USM aspects.
typedef uint64_t pihost_aspects;
enum {
  PIHOST_ASPECT_USM_DEVICE_ALLOCATIONS = 1,
  PIHOST_ASPECT_USM_HOST_ALLOCATIONS = 2,
  PIHOST_ASPECT_USM_SHARED_ALLOCATIONS = 4,
  PIHOST_ASPECT_USM_SYSTEM_ALLOCATIONS = 8,
  PIHOST_ASPECT_USM_ATOMIC_HOST_ALLOCATIONS = 16,
  PIHOST_ASPECT_USM_ATOMIC_SHARED_ALLOCATIONS = 32,
};

// pi_peer_attr is a key of piextPeerAccessGetInfo.
typedef uint32_t pi_peer_attr;
enum {
  PI_PEER_ACCESS_SUPPORTED = 0, // pi_uint32
  PI_PEER_ATOMICS_SUPPORTED = 1, // pi_uint32
};

// pi_context_info is a key of piContextGetInfo.
typedef uint32_t pi_context_info;
enum {
  PI_CONTEXT_INFO_REFERENCE_COUNT = 0x1080, // pi_uint32
  PI_CONTEXT_INFO_DEVICES = 0x1081, // pi_device[]
  PI_CONTEXT_INFO_NUM_DEVICES = 0x1083, // pi_uint32
  PI_CONTEXT_INFO_PLATFORM = 0x1084, // pi_platform
  PI_EXT_ONEAPI_CONTEXT_INFO_USM_FILL2D_SUPPORT = 0x30000, // pi_bool
  PI_EXT_ONEAPI_CONTEXT_INFO_USM_MEMSET2D_SUPPORT = 0x30001, // pi_bool
  PI_EXT_ONEAPI_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT = 0x30002, // pi_bool
};

// pi_queue_properties is the properties of a queue.
typedef uint64_t pi_queue_properties;
enum {
  PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1,
  PI_QUEUE_FLAG_PROFILING_ENABLE = 2,
  PI_QUEUE_FLAG_ON_DEVICE = 4,
  PI_QUEUE_FLAG_ON_DEVICE_DEFAULT = 8,
  PI_EXT_ONEAPI_QUEUE_FLAG_DISCARD_EVENTS = 16,
  PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_LOW = 32,
  PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_HIGH = 64,
  PI_EXT_QUEUE_FLAG_SUBMISSION_NO_IMMEDIATE = 128,
  PI_EXT_QUEUE_FLAG_SUBMISSION_IMMEDIATE = 256,
};

// pi_queue_property_key is a key in the property list of piextQueueCreate.
typedef int32_t pi_queue_property_key;
enum {
  PI_QUEUE_FLAGS = -1,
  PI_QUEUE_COMPUTE_INDEX = -2,
};

// pi_queue_info is a key of piQueueGetInfo.
typedef uint32_t pi_queue_info;
enum {
  PI_QUEUE_INFO_CONTEXT = 0x1090, // pi_context
  PI_QUEUE_INFO_DEVICE = 0x1091, // pi_device
  PI_QUEUE_INFO_REFERENCE_COUNT = 0x1092, // pi_uint32
  PI_QUEUE_INFO_PROPERTIES = 0x1093, // pi_queue_properties
  PI_QUEUE_INFO_SIZE = 0x1094, // pi_uint32: 0, since no queue lives on a device
  PI_QUEUE_INFO_DEVICE_DEFAULT = 0x1095, // pi_queue: null, likewise
  PI_EXT_ONEAPI_QUEUE_INFO_EMPTY = 0x2096, // pi_bool
};

// pi_program_info is a key of piProgramGetInfo.
typedef uint32_t pi_program_info;
enum {
  PI_PROGRAM_INFO_REFERENCE_COUNT = 0x1160, // pi_uint32
  PI_PROGRAM_INFO_CONTEXT = 0x1161, // pi_context
  PI_PROGRAM_INFO_NUM_DEVICES = 0x1162, // pi_uint32
  PI_PROGRAM_INFO_DEVICES = 0x1163, // pi_device[]
  PI_PROGRAM_INFO_BINARY_SIZES = 0x1165, // pi_size[]: one for each device
  PI_PROGRAM_INFO_NUM_KERNELS = 0x1167, // pi_size
  PI_PROGRAM_INFO_KERNEL_NAMES = 0x1168, // char[]: separated by semicolons
};

// pi_program_build_info is a key of piProgramGetBuildInfo.
typedef uint32_t pi_program_build_info;
enum {
  PI_PROGRAM_BUILD_INFO_STATUS = 0x1181, // pi_program_build_status
  PI_PROGRAM_BUILD_INFO_OPTIONS = 0x1182, // char[]
  PI_PROGRAM_BUILD_INFO_LOG = 0x1183, // char[]
};

// pi_program_build_status is how a program's last build went.
typedef int32_t pi_program_build_status;
enum {
  PI_PROGRAM_BUILD_STATUS_SUCCESS = 0,
  PI_PROGRAM_BUILD_STATUS_NONE = -1,
  PI_PROGRAM_BUILD_STATUS_ERROR = -2,
  PI_PROGRAM_BUILD_STATUS_IN_PROGRESS = -3,
};

// pi_kernel_info is a key of piKernelGetInfo.
typedef uint32_t pi_kernel_info;
enum {
  PI_KERNEL_INFO_FUNCTION_NAME = 0x1190, // char[]
  PI_KERNEL_INFO_NUM_ARGS = 0x1191, // pi_uint32
  PI_KERNEL_INFO_REFERENCE_COUNT = 0x1192, // pi_uint32
  PI_KERNEL_INFO_CONTEXT = 0x1193, // pi_context
  PI_KERNEL_INFO_PROGRAM = 0x1194, // pi_program
  PI_KERNEL_INFO_ATTRIBUTES = 0x1195, // char[]
};

// pi_kernel_group_info is a key of piKernelGetGroupInfo.
typedef uint32_t pi_kernel_group_info;
enum {
  PI_KERNEL_GROUP_INFO_WORK_GROUP_SIZE = 0x11B0, // pi_size
  PI_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE = 0x11B1, // pi_size[3]
  PI_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE = 0x11B2, // pi_uint64
  PI_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x11B3, // pi_size
  PI_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE = 0x11B4, // pi_uint64
  PI_KERNEL_GROUP_INFO_GLOBAL_WORK_SIZE = 0x11B5, // pi_size[3]
  PI_KERNEL_GROUP_INFO_NUM_REGS = 0x10112, // pi_uint32
};

// pi_kernel_exec_info is a key of piKernelSetExecInfo.
typedef uint32_t pi_kernel_exec_info;
enum {
  PI_USM_INDIRECT_ACCESS = 0,
  PI_USM_PTRS = 0x4203,
};

// pi_event_info is a key of piEventGetInfo.
typedef uint32_t pi_event_info;
enum {
  PI_EVENT_INFO_COMMAND_QUEUE = 0x11D0, // pi_queue: null for a user event
  PI_EVENT_INFO_COMMAND_TYPE = 0x11D1, // pi_command_type
  PI_EVENT_INFO_REFERENCE_COUNT = 0x11D2, // pi_uint32
  PI_EVENT_INFO_COMMAND_EXECUTION_STATUS = 0x11D3, // pi_event_status
  PI_EVENT_INFO_CONTEXT = 0x11D4, // pi_context
};

// pi_event_status is how far a command has come; a negative status is the pi_result that it failed with.
typedef int32_t pi_event_status;
enum {
  PI_EVENT_COMPLETE = 0,
  PI_EVENT_RUNNING = 1,
  PI_EVENT_SUBMITTED = 2,
  PI_EVENT_QUEUED = 3,
};

// pi_command_type is the kind of command behind an event.
typedef uint32_t pi_command_type;
enum {
  PI_COMMAND_TYPE_NDRANGE_KERNEL = 0x11F0,
  PI_COMMAND_TYPE_MEM_BUFFER_READ = 0x11F3,
  PI_COMMAND_TYPE_MEM_BUFFER_WRITE = 0x11F4,
  PI_COMMAND_TYPE_MEM_BUFFER_COPY = 0x11F5,
  PI_COMMAND_TYPE_MARKER = 0x11FE,
  PI_COMMAND_TYPE_MEM_BUFFER_COPY_RECT = 0x1203,
  PI_COMMAND_TYPE_USER = 0x1204,
  PI_COMMAND_TYPE_BARRIER = 0x1205,
  PI_COMMAND_TYPE_MIGRATE_MEM_OBJECTS = 0x1206,
  PI_COMMAND_TYPE_MEM_BUFFER_FILL = 0x1207,
  PI_COMMAND_TYPE_SVM_FREE = 0x1209,
  PI_COMMAND_TYPE_SVM_MEMCPY = 0x120A,
  PI_COMMAND_TYPE_SVM_MEMFILL = 0x120B,
  PI_COMMAND_TYPE_EXT_COMMAND_BUFFER = 0x12A8,
  PI_COMMAND_TYPE_DEVICE_GLOBAL_VARIABLE_READ = 0x418E,
  PI_COMMAND_TYPE_DEVICE_GLOBAL_VARIABLE_WRITE = 0x418F,
};

// pi_profiling_info is a key of piEventGetProfilingInfo.
typedef uint32_t pi_profiling_info;
enum {
  PI_PROFILING_INFO_COMMAND_QUEUED = 0x1280, // pi_uint64: nanoseconds on the device's clock
  PI_PROFILING_INFO_COMMAND_SUBMIT = 0x1281, // pi_uint64: the same as QUEUED
  PI_PROFILING_INFO_COMMAND_START = 0x1282, // pi_uint64
  PI_PROFILING_INFO_COMMAND_END = 0x1283, // pi_uint64
};

// pi_usm_type is the kind of memory behind a pointer.
typedef uint32_t pi_usm_type;
enum {
  PI_MEM_TYPE_UNKNOWN = 0x4196,
  PI_MEM_TYPE_HOST = 0x4197,
  PI_MEM_TYPE_DEVICE = 0x4198,
  PI_MEM_TYPE_SHARED = 0x4199,
};

// pi_mem_alloc_info is a key of piextUSMGetMemAllocInfo.
typedef uint32_t pi_mem_alloc_info;
enum {
  PI_MEM_ALLOC_TYPE = 0x419A, // pi_usm_type
  PI_MEM_ALLOC_BASE_PTR = 0x419B, // pi_usm_ptr
  PI_MEM_ALLOC_SIZE = 0x419C, // pi_size
  PI_MEM_ALLOC_DEVICE = 0x419D, // pi_device: null for host memory
};

// pi_usm_mem_property_key is a key in the property list of an allocation.
typedef uint64_t pi_usm_mem_property_key;
enum {
  PI_MEM_ALLOC_FLAGS = 0x4195,
  PI_MEM_USM_ALLOC_BUFFER_LOCATION = 0x419E,
};

// pi_usm_mem_flags is the value of PI_MEM_ALLOC_FLAGS.
typedef uint64_t pi_usm_mem_flags;
enum {
  PI_MEM_ALLOC_WRTITE_COMBINED = 1,
  PI_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE = 2,
  PI_MEM_ALLOC_INITIAL_PLACEMENT_HOST = 4,
  PI_MEM_ALLOC_DEVICE_READ_ONLY = 8,
};

// pi_usm_migration_flags is the flags of a prefetch, which must be 0.
typedef uint64_t pi_usm_migration_flags;
enum {
  PI_USM_MIGRATION_TBD0 = 1,
};

// pi_mem_advice is advice on how shared memory will be used.
typedef uint32_t pi_mem_advice;
enum {
  PI_MEM_ADVICE_RESET = 0,
  PI_MEM_ADVICE_CUDA_SET_READ_MOSTLY = 1,
  PI_MEM_ADVICE_CUDA_UNSET_READ_MOSTLY = 2,
  PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION = 4,
  PI_MEM_ADVICE_CUDA_UNSET_PREFERRED_LOCATION = 8,
  PI_MEM_ADVICE_CUDA_SET_ACCESSED_BY = 16,
  PI_MEM_ADVICE_CUDA_UNSET_ACCESSED_BY = 32,
  PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION_HOST = 64,
  PI_MEM_ADVICE_CUDA_UNSET_PREFERRED_LOCATION_HOST = 128,
  PI_MEM_ADVICE_CUDA_SET_ACCESSED_BY_HOST = 256,
  PI_MEM_ADVICE_CUDA_UNSET_ACCESSED_BY_HOST = 0x200,
  PI_MEM_ADVICE_HIP_SET_COARSE_GRAINED = 0x400,
  PI_MEM_ADVICE_HIP_UNSET_COARSE_GRAINED = 0x800,
};

typedef void (*pi_context_notify)(const char *message, const void *detail, pi_size detail_size, void *user_data);
typedef void (*pi_program_notify)(pi_program program, void *user_data);
typedef void (*pi_event_notify)(pi_event event, pi_int32 status, void *user_data);

typedef struct {
  pi_event event;
  pi_int32 status;
  pi_event_notify notify;
  void *user_data;
} pihost_callback;

typedef struct {
  pi_uint32 stype;
  const void *pNext;
  pi_queue_properties *properties;
} pi_ext_command_buffer_desc;

// The host reads only DeviceTargetSpec, such as "nvptx64".
typedef struct pi_device_binary_struct {
  uint16_t Version;
  uint8_t Kind;
  uint8_t Format;
  const char *DeviceTargetSpec;
  const char *CompileOptions;
  const char *LinkOptions;
  const char *ManifestStart;
  const char *ManifestEnd;
  const unsigned char *BinaryStart;
  const unsigned char *BinaryEnd;
} pi_device_binary_struct, *pi_device_binary;

#define PIHOST_IMPORT(name) __attribute__((import_module("pihost_pi_v1"), import_name(#name)))

// Runs the callbacks that are due, and resumes the call, for as long as result is a ticket.
static inline pi_result pihost_settle(pi_result result);

// piPlatformsGet lists the platforms.
PIHOST_IMPORT(piPlatformsGet)
pi_result piPlatformsGet(pi_uint32 num_entries, pi_platform *platforms, pi_uint32 *num_platforms);

// piPlatformGetInfo describes a platform.
PIHOST_IMPORT(piPlatformGetInfo)
pi_result piPlatformGetInfo(pi_platform platform, pi_platform_info key, pi_size size, void *value, pi_size *size_ret);

// piDevicesGet lists a platform's devices of the given types. Finding none is an error unless num_devices is asked for.
PIHOST_IMPORT(piDevicesGet)
pi_result piDevicesGet(pi_platform platform, pi_device_type device_type, pi_uint32 num_entries, pi_device *devices, pi_uint32 *num_devices);

// piDeviceGetInfo describes a device.
PIHOST_IMPORT(piDeviceGetInfo)
pi_result piDeviceGetInfo(pi_device device, pi_device_info key, pi_size size, void *value, pi_size *size_ret);

// piDeviceRetain does nothing: a device lives as long as the run.
PIHOST_IMPORT(piDeviceRetain)
pi_result piDeviceRetain(pi_device device);

// piDeviceRelease does nothing: a device lives as long as the run.
PIHOST_IMPORT(piDeviceRelease)
pi_result piDeviceRelease(pi_device device);

// piextDeviceSelectBinary picks the first image whose target the device runs.
PIHOST_IMPORT(piextDeviceSelectBinary)
pi_result piextDeviceSelectBinary(pi_device device, const pi_device_binary *binaries, pi_uint32 num_binaries, pi_uint32 *index);

// pihostDeviceSelect picks the best device of the given types, preferring one that runs an image for one of the targets.
PIHOST_IMPORT(pihostDeviceSelect)
pi_result pihostDeviceSelect(pi_device_type device_type, pi_uint32 num_targets, const char *const *targets, pi_device *device);

// piGetDeviceAndHostTimer reads the device's clock and the host's, in nanoseconds.
PIHOST_IMPORT(piGetDeviceAndHostTimer)
pi_result piGetDeviceAndHostTimer(pi_device device, pi_uint64 *device_time, pi_uint64 *host_time);

// piextEnablePeerAccess lets kernels on device reach peer's device memory.
PIHOST_IMPORT(piextEnablePeerAccess)
pi_result piextEnablePeerAccess(pi_device device, pi_device peer);

// piextDisablePeerAccess undoes piextEnablePeerAccess.
PIHOST_IMPORT(piextDisablePeerAccess)
pi_result piextDisablePeerAccess(pi_device device, pi_device peer);

// piextPeerAccessGetInfo says what device can do with peer's memory.
PIHOST_IMPORT(piextPeerAccessGetInfo)
pi_result piextPeerAccessGetInfo(pi_device device, pi_device peer, pi_peer_attr key, pi_size size, void *value, pi_size *size_ret);

// piContextCreate makes a context over devices of one platform. notify is never called.
PIHOST_IMPORT(piContextCreate)
pi_result piContextCreate(const pi_context_properties *properties, pi_uint32 num_devices, const pi_device *devices, pi_context_notify notify, void *user_data, pi_context *context);

// piContextGetInfo describes a context.
PIHOST_IMPORT(piContextGetInfo)
pi_result piContextGetInfo(pi_context context, pi_context_info key, pi_size size, void *value, pi_size *size_ret);

// piContextRetain adds a reference.
PIHOST_IMPORT(piContextRetain)
pi_result piContextRetain(pi_context context);

// piContextRelease drops a reference.
PIHOST_IMPORT(piContextRelease)
pi_result piContextRelease(pi_context context);

// piQueueCreate makes a queue.
PIHOST_IMPORT(piQueueCreate)
pi_result piQueueCreate(pi_context context, pi_device device, pi_queue_properties flags, pi_queue *queue);

// piextQueueCreate makes a queue from a property list.
PIHOST_IMPORT(piextQueueCreate)
pi_result piextQueueCreate(pi_context context, pi_device device, const pi_queue_properties *properties, pi_queue *queue);

// piQueueGetInfo describes a queue.
PIHOST_IMPORT(piQueueGetInfo)
pi_result pihost_raw_piQueueGetInfo(pi_queue queue, pi_queue_info key, pi_size size, void *value, pi_size *size_ret);
static inline pi_result piQueueGetInfo(pi_queue queue, pi_queue_info key, pi_size size, void *value, pi_size *size_ret) {
  return pihost_settle(pihost_raw_piQueueGetInfo(queue, key, size, value, size_ret));
}

// piQueueFinish waits for every command of the queue.
PIHOST_IMPORT(piQueueFinish)
pi_result pihost_raw_piQueueFinish(pi_queue queue);
static inline pi_result piQueueFinish(pi_queue queue) {
  return pihost_settle(pihost_raw_piQueueFinish(queue));
}

// piQueueFlush does nothing: no command needs a flush to start.
PIHOST_IMPORT(piQueueFlush)
pi_result piQueueFlush(pi_queue queue);

// piQueueRetain adds a reference.
PIHOST_IMPORT(piQueueRetain)
pi_result piQueueRetain(pi_queue queue);

// piQueueRelease drops a reference. Dropping the last one waits for the commands that the backend has.
PIHOST_IMPORT(piQueueRelease)
pi_result piQueueRelease(pi_queue queue);

// piEnqueueKernelLaunch runs a kernel with the arguments that it holds now. With no local_size, pihost chooses one that divides global_size.
PIHOST_IMPORT(piEnqueueKernelLaunch)
pi_result piEnqueueKernelLaunch(pi_queue queue, pi_kernel kernel, pi_uint32 work_dim, const pi_size *global_offset, const pi_size *global_size, const pi_size *local_size, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piEnqueueEventsWait makes an event that completes after the wait list, or after all earlier commands of the queue if the list is empty.
PIHOST_IMPORT(piEnqueueEventsWait)
pi_result piEnqueueEventsWait(pi_queue queue, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piEnqueueEventsWaitWithBarrier is piEnqueueEventsWait that also holds back all later commands of the queue.
PIHOST_IMPORT(piEnqueueEventsWaitWithBarrier)
pi_result piEnqueueEventsWaitWithBarrier(pi_queue queue, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piEnqueueTimestampRecordingExp makes a marker with profiling times, on any queue.
PIHOST_IMPORT(piEnqueueTimestampRecordingExp)
pi_result pihost_raw_piEnqueueTimestampRecordingExp(pi_queue queue, pi_bool blocking, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);
static inline pi_result piEnqueueTimestampRecordingExp(pi_queue queue, pi_bool blocking, pi_uint32 num_events, const pi_event *wait_list, pi_event *event) {
  return pihost_settle(pihost_raw_piEnqueueTimestampRecordingExp(queue, blocking, num_events, wait_list, event));
}

// piProgramCreate makes a program from an intermediate language, for every device of the context. The bytes are copied.
PIHOST_IMPORT(piProgramCreate)
pi_result piProgramCreate(pi_context context, const void *il, pi_size length, pi_program *program);

// piProgramCreateWithBinary makes a program from one image for each device. The bytes are copied, and metadata is ignored.
PIHOST_IMPORT(piProgramCreateWithBinary)
pi_result piProgramCreateWithBinary(pi_context context, pi_uint32 num_devices, const pi_device *devices, const pi_size *lengths, const unsigned char *const *binaries, pi_size num_metadata, void *metadata, pi_int32 *statuses, pi_program *program);

// piProgramBuild compiles and links a program. notify must be null.
PIHOST_IMPORT(piProgramBuild)
pi_result piProgramBuild(pi_program program, pi_uint32 num_devices, const pi_device *devices, const char *options, pi_program_notify notify, void *user_data);

// piProgramCompile readies a program for piProgramLink, where its errors appear. There must be no headers, and notify must be null.
PIHOST_IMPORT(piProgramCompile)
pi_result piProgramCompile(pi_program program, pi_uint32 num_devices, const pi_device *devices, const char *options, pi_uint32 num_headers, const pi_program *headers, void *header_names, pi_program_notify notify, void *user_data);

// piProgramLink links compiled programs into a new, built one. notify must be null.
PIHOST_IMPORT(piProgramLink)
pi_result piProgramLink(pi_context context, pi_uint32 num_devices, const pi_device *devices, const char *options, pi_uint32 num_inputs, const pi_program *inputs, pi_program_notify notify, void *user_data, pi_program *program);

// piProgramGetInfo describes a program.
PIHOST_IMPORT(piProgramGetInfo)
pi_result piProgramGetInfo(pi_program program, pi_program_info key, pi_size size, void *value, pi_size *size_ret);

// piProgramGetBuildInfo describes a program's last build.
PIHOST_IMPORT(piProgramGetBuildInfo)
pi_result piProgramGetBuildInfo(pi_program program, pi_device device, pi_program_build_info key, pi_size size, void *value, pi_size *size_ret);

// piProgramRetain adds a reference.
PIHOST_IMPORT(piProgramRetain)
pi_result piProgramRetain(pi_program program);

// piProgramRelease drops a reference.
PIHOST_IMPORT(piProgramRelease)
pi_result piProgramRelease(pi_program program);

// piextEnqueueDeviceGlobalVariableWrite copies into a program's global variable.
PIHOST_IMPORT(piextEnqueueDeviceGlobalVariableWrite)
pi_result pihost_raw_piextEnqueueDeviceGlobalVariableWrite(pi_queue queue, pi_program program, const char *name, pi_bool blocking, pi_size size, pi_size offset, pi_usm_ptr src, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);
static inline pi_result piextEnqueueDeviceGlobalVariableWrite(pi_queue queue, pi_program program, const char *name, pi_bool blocking, pi_size size, pi_size offset, pi_usm_ptr src, pi_uint32 num_events, const pi_event *wait_list, pi_event *event) {
  return pihost_settle(pihost_raw_piextEnqueueDeviceGlobalVariableWrite(queue, program, name, blocking, size, offset, src, num_events, wait_list, event));
}

// piextEnqueueDeviceGlobalVariableRead copies out of a program's global variable.
PIHOST_IMPORT(piextEnqueueDeviceGlobalVariableRead)
pi_result pihost_raw_piextEnqueueDeviceGlobalVariableRead(pi_queue queue, pi_program program, const char *name, pi_bool blocking, pi_size size, pi_size offset, pi_usm_ptr dst, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);
static inline pi_result piextEnqueueDeviceGlobalVariableRead(pi_queue queue, pi_program program, const char *name, pi_bool blocking, pi_size size, pi_size offset, pi_usm_ptr dst, pi_uint32 num_events, const pi_event *wait_list, pi_event *event) {
  return pihost_settle(pihost_raw_piextEnqueueDeviceGlobalVariableRead(queue, program, name, blocking, size, offset, dst, num_events, wait_list, event));
}

// piKernelCreate finds a kernel in a built program.
PIHOST_IMPORT(piKernelCreate)
pi_result piKernelCreate(pi_program program, const char *name, pi_kernel *kernel);

// piKernelSetArg copies a by-value argument. A null value asks for size bytes of local memory, and the kernel gets their offset.
PIHOST_IMPORT(piKernelSetArg)
pi_result piKernelSetArg(pi_kernel kernel, pi_uint32 index, pi_size size, const void *value);

// piextKernelSetArgPointer sets an argument to the USM pointer that value points at.
PIHOST_IMPORT(piextKernelSetArgPointer)
pi_result piextKernelSetArgPointer(pi_kernel kernel, pi_uint32 index, pi_size size, const pi_usm_ptr *value);

// piKernelSetExecInfo checks its key and has no other effect: every kernel may follow stored pointers.
PIHOST_IMPORT(piKernelSetExecInfo)
pi_result piKernelSetExecInfo(pi_kernel kernel, pi_kernel_exec_info key, pi_size size, const void *value);

// piKernelGetInfo describes a kernel.
PIHOST_IMPORT(piKernelGetInfo)
pi_result piKernelGetInfo(pi_kernel kernel, pi_kernel_info key, pi_size size, void *value, pi_size *size_ret);

// piKernelGetGroupInfo gives a kernel's limits on one device.
PIHOST_IMPORT(piKernelGetGroupInfo)
pi_result piKernelGetGroupInfo(pi_kernel kernel, pi_device device, pi_kernel_group_info key, pi_size size, void *value, pi_size *size_ret);

// piKernelRetain adds a reference.
PIHOST_IMPORT(piKernelRetain)
pi_result piKernelRetain(pi_kernel kernel);

// piKernelRelease drops a reference.
PIHOST_IMPORT(piKernelRelease)
pi_result piKernelRelease(pi_kernel kernel);

// piEventCreate makes an event that is already complete.
PIHOST_IMPORT(piEventCreate)
pi_result piEventCreate(pi_context context, pi_event *event);

// pihostUserEventCreate makes a pending event. Commands that wait for it are held until piEventSetStatus.
PIHOST_IMPORT(pihostUserEventCreate)
pi_result pihostUserEventCreate(pi_context context, pi_event *event);

// piEventSetStatus completes a user event, or fails it with a negative status.
PIHOST_IMPORT(piEventSetStatus)
pi_result pihost_raw_piEventSetStatus(pi_event event, pi_event_status status);
static inline pi_result piEventSetStatus(pi_event event, pi_event_status status) {
  return pihost_settle(pihost_raw_piEventSetStatus(event, status));
}

// piEventsWait waits for events, which may be of several contexts.
PIHOST_IMPORT(piEventsWait)
pi_result pihost_raw_piEventsWait(pi_uint32 num_events, const pi_event *events);
static inline pi_result piEventsWait(pi_uint32 num_events, const pi_event *events) {
  return pihost_settle(pihost_raw_piEventsWait(num_events, events));
}

// piEventGetInfo describes an event. Polling its status is enough to make it complete.
PIHOST_IMPORT(piEventGetInfo)
pi_result pihost_raw_piEventGetInfo(pi_event event, pi_event_info key, pi_size size, void *value, pi_size *size_ret);
static inline pi_result piEventGetInfo(pi_event event, pi_event_info key, pi_size size, void *value, pi_size *size_ret) {
  return pihost_settle(pihost_raw_piEventGetInfo(event, key, size, value, size_ret));
}

// piEventGetProfilingInfo waits for the event and gives one of its times.
PIHOST_IMPORT(piEventGetProfilingInfo)
pi_result pihost_raw_piEventGetProfilingInfo(pi_event event, pi_profiling_info key, pi_size size, void *value, pi_size *size_ret);
static inline pi_result piEventGetProfilingInfo(pi_event event, pi_profiling_info key, pi_size size, void *value, pi_size *size_ret) {
  return pihost_settle(pihost_raw_piEventGetProfilingInfo(event, key, size, value, size_ret));
}

// piEventSetCallback has notify called once, inside a later waiting call, when the event has reached the status or failed.
PIHOST_IMPORT(piEventSetCallback)
pi_result piEventSetCallback(pi_event event, pi_event_status status, pi_event_notify notify, void *user_data);

// piEventRetain adds a reference.
PIHOST_IMPORT(piEventRetain)
pi_result piEventRetain(pi_event event);

// piEventRelease drops a reference.
PIHOST_IMPORT(piEventRelease)
pi_result piEventRelease(pi_event event);

// piextUSMHostAlloc allocates host memory in storage from the guest's allocator.
PIHOST_IMPORT(piextUSMHostAlloc)
pi_result pihost_raw_piextUSMHostAlloc(pi_usm_ptr *result, pi_context context, const pi_usm_mem_properties *properties, pi_size size, pi_uint32 alignment, void *storage, pi_size storage_size);

// piextUSMSharedAlloc allocates shared memory, whose view lies in storage from the guest's allocator.
PIHOST_IMPORT(piextUSMSharedAlloc)
pi_result pihost_raw_piextUSMSharedAlloc(pi_usm_ptr *result, pi_context context, pi_device device, const pi_usm_mem_properties *properties, pi_size size, pi_uint32 alignment, void *storage, pi_size storage_size);

// piextUSMDeviceAlloc allocates device memory.
PIHOST_IMPORT(piextUSMDeviceAlloc)
pi_result piextUSMDeviceAlloc(pi_usm_ptr *result, pi_context context, pi_device device, const pi_usm_mem_properties *properties, pi_size size, pi_uint32 alignment);

// piextUSMPitchedAlloc allocates device memory for height rows of at least width bytes.
PIHOST_IMPORT(piextUSMPitchedAlloc)
pi_result piextUSMPitchedAlloc(pi_usm_ptr *result, pi_size *pitch, pi_context context, pi_device device, const pi_usm_mem_properties *properties, pi_size width, pi_size height, pi_uint32 element_size);

// piextUSMFree returns at once. The memory is reused only after the commands enqueued before it.
PIHOST_IMPORT(piextUSMFree)
pi_result pihost_raw_piextUSMFree(pi_context context, pi_usm_ptr ptr);

// piextUSMGetMemAllocInfo describes the allocation that holds ptr.
PIHOST_IMPORT(piextUSMGetMemAllocInfo)
pi_result piextUSMGetMemAllocInfo(pi_context context, pi_usm_ptr ptr, pi_mem_alloc_info key, pi_size size, void *value, pi_size *size_ret);

// piextUSMImport readies a range of guest memory for repeated copies.
PIHOST_IMPORT(piextUSMImport)
pi_result piextUSMImport(pi_usm_ptr ptr, pi_size size, pi_context context);

// piextUSMRelease undoes piextUSMImport.
PIHOST_IMPORT(piextUSMRelease)
pi_result piextUSMRelease(pi_usm_ptr ptr, pi_context context);

// piextUSMEnqueueMemcpy copies between USM or guest memory. The ranges must not overlap.
PIHOST_IMPORT(piextUSMEnqueueMemcpy)
pi_result pihost_raw_piextUSMEnqueueMemcpy(pi_queue queue, pi_bool blocking, pi_usm_ptr dst, pi_usm_ptr src, pi_size size, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);
static inline pi_result piextUSMEnqueueMemcpy(pi_queue queue, pi_bool blocking, pi_usm_ptr dst, pi_usm_ptr src, pi_size size, pi_uint32 num_events, const pi_event *wait_list, pi_event *event) {
  return pihost_settle(pihost_raw_piextUSMEnqueueMemcpy(queue, blocking, dst, src, size, num_events, wait_list, event));
}

// piextUSMEnqueueMemset sets bytes to the low byte of value.
PIHOST_IMPORT(piextUSMEnqueueMemset)
pi_result piextUSMEnqueueMemset(pi_queue queue, pi_usm_ptr ptr, pi_int32 value, pi_size size, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piextUSMEnqueueFill repeats a pattern, whose size must divide size.
PIHOST_IMPORT(piextUSMEnqueueFill)
pi_result piextUSMEnqueueFill(pi_queue queue, pi_usm_ptr ptr, const void *pattern, pi_size pattern_size, pi_size size, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piextUSMEnqueueMemcpy2D copies height rows of width bytes.
PIHOST_IMPORT(piextUSMEnqueueMemcpy2D)
pi_result pihost_raw_piextUSMEnqueueMemcpy2D(pi_queue queue, pi_bool blocking, pi_usm_ptr dst, pi_size dst_pitch, pi_usm_ptr src, pi_size src_pitch, pi_size width, pi_size height, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);
static inline pi_result piextUSMEnqueueMemcpy2D(pi_queue queue, pi_bool blocking, pi_usm_ptr dst, pi_size dst_pitch, pi_usm_ptr src, pi_size src_pitch, pi_size width, pi_size height, pi_uint32 num_events, const pi_event *wait_list, pi_event *event) {
  return pihost_settle(pihost_raw_piextUSMEnqueueMemcpy2D(queue, blocking, dst, dst_pitch, src, src_pitch, width, height, num_events, wait_list, event));
}

// piextUSMEnqueueMemset2D sets height rows of width bytes.
PIHOST_IMPORT(piextUSMEnqueueMemset2D)
pi_result piextUSMEnqueueMemset2D(pi_queue queue, pi_usm_ptr ptr, pi_size pitch, pi_int32 value, pi_size width, pi_size height, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piextUSMEnqueueFill2D repeats a pattern through height rows of width bytes, carrying on from row to row.
PIHOST_IMPORT(piextUSMEnqueueFill2D)
pi_result piextUSMEnqueueFill2D(pi_queue queue, pi_usm_ptr ptr, pi_size pitch, pi_size pattern_size, const void *pattern, pi_size width, pi_size height, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piextUSMEnqueuePrefetch hints that the queue's device will soon use a range.
PIHOST_IMPORT(piextUSMEnqueuePrefetch)
pi_result piextUSMEnqueuePrefetch(pi_queue queue, pi_usm_ptr ptr, pi_size size, pi_usm_migration_flags flags, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piextUSMEnqueueMemAdvise hints how a range will be used. Advice 0 resets earlier advice.
PIHOST_IMPORT(piextUSMEnqueueMemAdvise)
pi_result piextUSMEnqueueMemAdvise(pi_queue queue, pi_usm_ptr ptr, pi_size size, pi_mem_advice advice, pi_event *event);

// piextCommandBufferCreate starts a recording of commands.
PIHOST_IMPORT(piextCommandBufferCreate)
pi_result piextCommandBufferCreate(pi_context context, pi_device device, const pi_ext_command_buffer_desc *desc, pi_ext_command_buffer *command_buffer);

// piextCommandBufferRetain adds a reference.
PIHOST_IMPORT(piextCommandBufferRetain)
pi_result piextCommandBufferRetain(pi_ext_command_buffer command_buffer);

// piextCommandBufferRelease drops a reference.
PIHOST_IMPORT(piextCommandBufferRelease)
pi_result piextCommandBufferRelease(pi_ext_command_buffer command_buffer);

// piextCommandBufferNDRangeKernel records a launch with the arguments that the kernel holds now.
PIHOST_IMPORT(piextCommandBufferNDRangeKernel)
pi_result piextCommandBufferNDRangeKernel(pi_ext_command_buffer command_buffer, pi_kernel kernel, pi_uint32 work_dim, const pi_size *global_offset, const pi_size *global_size, const pi_size *local_size, pi_uint32 num_points, const pi_ext_sync_point *sync_points, pi_ext_sync_point *sync_point);

// piextCommandBufferMemcpyUSM records a copy.
PIHOST_IMPORT(piextCommandBufferMemcpyUSM)
pi_result piextCommandBufferMemcpyUSM(pi_ext_command_buffer command_buffer, pi_usm_ptr dst, pi_usm_ptr src, pi_size size, pi_uint32 num_points, const pi_ext_sync_point *sync_points, pi_ext_sync_point *sync_point);

// piextCommandBufferFillUSM records a fill.
PIHOST_IMPORT(piextCommandBufferFillUSM)
pi_result piextCommandBufferFillUSM(pi_ext_command_buffer command_buffer, pi_usm_ptr ptr, const void *pattern, pi_size pattern_size, pi_size size, pi_uint32 num_points, const pi_ext_sync_point *sync_points, pi_ext_sync_point *sync_point);

// piextCommandBufferPrefetchUSM records a prefetch.
PIHOST_IMPORT(piextCommandBufferPrefetchUSM)
pi_result piextCommandBufferPrefetchUSM(pi_ext_command_buffer command_buffer, pi_usm_ptr ptr, pi_size size, pi_usm_migration_flags flags, pi_uint32 num_points, const pi_ext_sync_point *sync_points, pi_ext_sync_point *sync_point);

// piextCommandBufferAdviseUSM records advice.
PIHOST_IMPORT(piextCommandBufferAdviseUSM)
pi_result piextCommandBufferAdviseUSM(pi_ext_command_buffer command_buffer, pi_usm_ptr ptr, pi_size size, pi_mem_advice advice, pi_uint32 num_points, const pi_ext_sync_point *sync_points, pi_ext_sync_point *sync_point);

// piextCommandBufferFinalize ends the recording.
PIHOST_IMPORT(piextCommandBufferFinalize)
pi_result piextCommandBufferFinalize(pi_ext_command_buffer command_buffer);

// piextEnqueueCommandBuffer runs a finalized buffer that is not running already.
PIHOST_IMPORT(piextEnqueueCommandBuffer)
pi_result piextEnqueueCommandBuffer(pi_ext_command_buffer command_buffer, pi_queue queue, pi_uint32 num_events, const pi_event *wait_list, pi_event *event);

// piPluginGetLastError copies the message of the last failed call, cut to fit and ended by NUL, and returns that call's result.
PIHOST_IMPORT(piPluginGetLastError)
pi_result pihost_raw_piPluginGetLastError(char *message, pi_size size);

// pihostUSMStorageSize says how much storage a host or shared allocation needs: 0 if it is bound to fail.
PIHOST_IMPORT(pihostUSMStorageSize)
pi_result pihostUSMStorageSize(pi_size size, pi_uint32 alignment, pi_size *storage_size);

// pihostUSMReclaim hands back the storage of one freed allocation, or null. With wait, it waits for one that is still retiring.
PIHOST_IMPORT(pihostUSMReclaim)
pi_result pihostUSMReclaim(pi_bool wait, void **storage);

// pihostUSMWatchReclaim names a lasting 32-bit word, which the host keeps at 0 only while pihostUSMReclaim has nothing ready. A word that was named before is left at 1.
PIHOST_IMPORT(pihostUSMWatchReclaim)
pi_result pihostUSMWatchReclaim(void *flag);

// pihostUSMGetView gives the guest pointer for host or shared memory, and null for anything else.
PIHOST_IMPORT(pihostUSMGetView)
pi_result pihostUSMGetView(pi_context context, pi_usm_ptr ptr, void **view);

// pihostUSMFromView is the inverse of pihostUSMGetView.
PIHOST_IMPORT(pihostUSMFromView)
pi_result pihostUSMFromView(pi_context context, void *view, pi_usm_ptr *result);

// pihostTakeCallback takes the next callback that is due. Its notify is null if there is none. Its event stays valid until pihostResumeWait.
PIHOST_IMPORT(pihostTakeCallback)
pi_result pihostTakeCallback(pihost_callback *callback);

// pihostResumeWait goes on with a call that returned a positive ticket so that the SDK could run callbacks. It may return a ticket again.
PIHOST_IMPORT(pihostResumeWait)
pi_result pihostResumeWait(pi_int32 ticket);

#ifdef __cplusplus
}
#endif
#endif
