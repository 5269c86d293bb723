// The part of Unified Runtime's interface that the backend uses. With the
// build tag urheader it comes from a checkout's ur_api.h. Otherwise it is what
// the releases in identify.go have in common.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef PIHOST_UR_HEADER
#include "ur_api.h"
#else

#define HANDLE(name) typedef struct ur_##name##_handle_t_ *ur_##name##_handle_t;
HANDLE(loader_config) HANDLE(adapter) HANDLE(platform) HANDLE(device) HANDLE(context)
HANDLE(queue) HANDLE(program) HANDLE(kernel) HANDLE(event) HANDLE(usm_pool)

typedef uint32_t ur_result_t, ur_structure_type_t, ur_device_init_flags_t, ur_device_type_t, ur_queue_flags_t,
    ur_usm_advice_flags_t, ur_usm_migration_flags_t, ur_platform_info_t, ur_device_info_t, ur_context_info_t,
    ur_program_info_t, ur_program_build_info_t, ur_kernel_info_t, ur_kernel_group_info_t, ur_kernel_exec_info_t,
    ur_event_info_t, ur_profiling_info_t, ur_exp_peer_info_t;

// Only null is ever passed for these.
typedef void ur_context_properties_t, ur_program_properties_t, ur_kernel_exec_info_properties_t,
    ur_kernel_arg_value_properties_t, ur_kernel_arg_local_properties_t, ur_kernel_arg_pointer_properties_t;

typedef struct {
  ur_structure_type_t stype;
  void *pNext;
  ur_queue_flags_t flags;
} ur_queue_properties_t;

typedef struct {
  ur_structure_type_t stype;
  const void *pNext;
  ur_usm_advice_flags_t hints;
  uint32_t align;
} ur_usm_desc_t;

enum {
  UR_STRUCTURE_TYPE_USM_DESC = 7, UR_STRUCTURE_TYPE_QUEUE_PROPERTIES = 14,
  UR_PLATFORM_INFO_NAME = 1, UR_PLATFORM_INFO_VENDOR_NAME = 2, UR_PLATFORM_INFO_VERSION = 3,
  UR_PLATFORM_INFO_EXTENSIONS = 4, UR_PLATFORM_INFO_PROFILE = 5, UR_PLATFORM_INFO_BACKEND = 6,
  UR_DEVICE_TYPE_ALL = 2, UR_DEVICE_TYPE_GPU = 3, UR_DEVICE_TYPE_CPU = 4,
  UR_DEVICE_INFO_TYPE = 0, UR_DEVICE_INFO_VENDOR_ID = 1, UR_DEVICE_INFO_MAX_COMPUTE_UNITS = 3,
  UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES = 5, UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE = 6,
  UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE = 28, UR_DEVICE_INFO_MAX_PARAMETER_SIZE = 41, UR_DEVICE_INFO_GLOBAL_MEM_SIZE = 46,
  UR_DEVICE_INFO_GLOBAL_MEM_FREE = 47, UR_DEVICE_INFO_LOCAL_MEM_SIZE = 51, UR_DEVICE_INFO_HOST_UNIFIED_MEMORY = 53,
  UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION = 54, UR_DEVICE_INFO_IL_VERSION = 65, UR_DEVICE_INFO_NAME = 66,
  UR_DEVICE_INFO_VENDOR = 67, UR_DEVICE_INFO_DRIVER_VERSION = 68, UR_DEVICE_INFO_VERSION = 70,
  UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION = 71, UR_DEVICE_INFO_EXTENSIONS = 72,
  UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL = 82, UR_DEVICE_INFO_USM_HOST_SUPPORT = 83,
  UR_DEVICE_INFO_USM_DEVICE_SUPPORT = 84, UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT = 85,
  UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT = 86, UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT = 87, UR_DEVICE_INFO_UUID = 88,
  UR_DEVICE_INFO_PCI_ADDRESS = 89, UR_DEVICE_INFO_ATOMIC_64 = 99, UR_DEVICE_INFO_MAX_WORK_GROUPS_3D = 108,
  UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP = 0x2018,
  UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT = 3, UR_CONTEXT_INFO_USM_FILL2D_SUPPORT = 4,
  UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1, UR_QUEUE_FLAG_PROFILING_ENABLE = 2,
  UR_QUEUE_FLAG_PRIORITY_LOW = 32, UR_QUEUE_FLAG_PRIORITY_HIGH = 64,
  UR_QUEUE_FLAG_SUBMISSION_BATCHED = 128, UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE = 0x100,
  UR_PROGRAM_INFO_KERNEL_NAMES = 8, UR_PROGRAM_BUILD_INFO_LOG = 2,
  UR_KERNEL_INFO_NUM_ARGS = 1, UR_KERNEL_INFO_NUM_REGS = 6, UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS = 0,
  UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE = 1, UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE = 2,
  UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE = 3, UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE = 5,
  UR_EVENT_INFO_COMMAND_EXECUTION_STATUS = 3, UR_EVENT_STATUS_COMPLETE = 0, UR_EVENT_STATUS_ERROR = 4,
  UR_PROFILING_INFO_COMMAND_QUEUED = 0, UR_PROFILING_INFO_COMMAND_START = 2, UR_PROFILING_INFO_COMMAND_END = 3,
  UR_USM_ADVICE_FLAG_DEFAULT = 1, UR_USM_ADVICE_FLAG_SET_READ_MOSTLY = 2, UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY = 4,
  UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION = 8, UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION = 16,
  UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_DEVICE = 0x200, UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_DEVICE = 0x400,
  UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_HOST = 0x800, UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_HOST = 0x1000,
  UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST = 0x2000, UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST = 0x4000,
  UR_USM_ADVICE_FLAG_SET_NON_COHERENT_MEMORY = 0x8000, UR_USM_ADVICE_FLAG_CLEAR_NON_COHERENT_MEMORY = 0x10000,
};
#endif

// X(name, parameters, arguments). The loader must give the same names: see identify.go.
#define INFO size_t propSize, void *pPropValue, size_t *pPropSizeRet
#define INFO_ propSize, pPropValue, pPropSizeRet
#define WAIT uint32_t numEventsInWaitList, const ur_event_handle_t *phEventWaitList, ur_event_handle_t *phEvent
#define WAIT_ numEventsInWaitList, phEventWaitList, phEvent
#define ALLOC const ur_usm_desc_t *pUSMDesc, ur_usm_pool_handle_t pool, size_t size, void **ppMem
#define ALLOC_ pUSMDesc, pool, size, ppMem
#define PLATFORMS uint32_t NumEntries, ur_platform_handle_t *phPlatforms, uint32_t *pNumPlatforms
#define PLATFORMS_ NumEntries, phPlatforms, pNumPlatforms
#define RANGE QUEUE, KERNEL, uint32_t workDim, const size_t *pGlobalWorkOffset, const size_t *pGlobalWorkSize, const size_t *pLocalWorkSize
#define RANGE_ hQueue, hKernel, workDim, pGlobalWorkOffset, pGlobalWorkSize, pLocalWorkSize
#define PEERS ur_device_handle_t commandDevice, ur_device_handle_t peerDevice
#define DEVICE ur_device_handle_t hDevice
#define CONTEXT ur_context_handle_t hContext
#define QUEUE ur_queue_handle_t hQueue
#define PROGRAM ur_program_handle_t hProgram
#define KERNEL ur_kernel_handle_t hKernel
#define EVENT ur_event_handle_t hEvent

#define CALLS(X) \
  X(urLoaderInit, (ur_device_init_flags_t device_flags, ur_loader_config_handle_t hLoaderConfig), (device_flags, hLoaderConfig)) \
  X(urAdapterGet, (uint32_t NumEntries, ur_adapter_handle_t *phAdapters, uint32_t *pNumAdapters), (NumEntries, phAdapters, pNumAdapters)) \
  X(urAdapterGetLastError, (ur_adapter_handle_t hAdapter, const char **ppMessage, int32_t *pError), (hAdapter, ppMessage, pError)) \
  X(urPlatformGetInfo, (ur_platform_handle_t hPlatform, ur_platform_info_t propName, INFO), (hPlatform, propName, INFO_)) \
  X(urDeviceGet, (ur_platform_handle_t hPlatform, ur_device_type_t DeviceType, uint32_t NumEntries, ur_device_handle_t *phDevices, uint32_t *pNumDevices), \
    (hPlatform, DeviceType, NumEntries, phDevices, pNumDevices)) \
  X(urDeviceGetInfo, (DEVICE, ur_device_info_t propName, INFO), (hDevice, propName, INFO_)) \
  X(urDeviceGetGlobalTimestamps, (DEVICE, uint64_t *pDeviceTimestamp, uint64_t *pHostTimestamp), (hDevice, pDeviceTimestamp, pHostTimestamp)) \
  X(urUsmP2PEnablePeerAccessExp, (PEERS), (commandDevice, peerDevice)) \
  X(urUsmP2PDisablePeerAccessExp, (PEERS), (commandDevice, peerDevice)) \
  X(urUsmP2PPeerAccessGetInfoExp, (PEERS, ur_exp_peer_info_t propName, INFO), (commandDevice, peerDevice, propName, INFO_)) \
  X(urContextCreate, (uint32_t DeviceCount, const ur_device_handle_t *phDevices, const ur_context_properties_t *pProperties, ur_context_handle_t *phContext), \
    (DeviceCount, phDevices, pProperties, phContext)) \
  X(urContextGetInfo, (CONTEXT, ur_context_info_t propName, INFO), (hContext, propName, INFO_)) \
  X(urContextRelease, (CONTEXT), (hContext)) \
  X(urQueueCreate, (CONTEXT, DEVICE, const ur_queue_properties_t *pProperties, ur_queue_handle_t *phQueue), (hContext, hDevice, pProperties, phQueue)) \
  X(urQueueFlush, (QUEUE), (hQueue)) \
  X(urQueueFinish, (QUEUE), (hQueue)) \
  X(urQueueRelease, (QUEUE), (hQueue)) \
  X(urUSMHostAlloc, (CONTEXT, ALLOC), (hContext, ALLOC_)) \
  X(urUSMDeviceAlloc, (CONTEXT, DEVICE, ALLOC), (hContext, hDevice, ALLOC_)) \
  X(urUSMSharedAlloc, (CONTEXT, DEVICE, ALLOC), (hContext, hDevice, ALLOC_)) \
  X(urUSMFree, (CONTEXT, void *pMem), (hContext, pMem)) \
  X(urProgramCreateWithIL, (CONTEXT, const void *pIL, size_t length, const ur_program_properties_t *pProperties, ur_program_handle_t *phProgram), \
    (hContext, pIL, length, pProperties, phProgram)) \
  X(urProgramCreateWithBinary, (CONTEXT, uint32_t numDevices, ur_device_handle_t *phDevices, size_t *pLengths, const uint8_t **ppBinaries, \
    const ur_program_properties_t *pProperties, ur_program_handle_t *phProgram), (hContext, numDevices, phDevices, pLengths, ppBinaries, pProperties, phProgram)) \
  X(urProgramBuild, (CONTEXT, PROGRAM, const char *pOptions), (hContext, hProgram, pOptions)) \
  X(urProgramCompile, (CONTEXT, PROGRAM, const char *pOptions), (hContext, hProgram, pOptions)) \
  X(urProgramLink, (CONTEXT, uint32_t count, const ur_program_handle_t *phPrograms, const char *pOptions, ur_program_handle_t *phProgram), \
    (hContext, count, phPrograms, pOptions, phProgram)) \
  X(urProgramGetInfo, (PROGRAM, ur_program_info_t propName, INFO), (hProgram, propName, INFO_)) \
  X(urProgramGetBuildInfo, (PROGRAM, DEVICE, ur_program_build_info_t propName, INFO), (hProgram, hDevice, propName, INFO_)) \
  X(urProgramGetGlobalVariablePointer, (DEVICE, PROGRAM, const char *pGlobalVariableName, size_t *pGlobalVariableSizeRet, void **ppGlobalVariablePointerRet), \
    (hDevice, hProgram, pGlobalVariableName, pGlobalVariableSizeRet, ppGlobalVariablePointerRet)) \
  X(urProgramRelease, (PROGRAM), (hProgram)) \
  X(urKernelCreate, (PROGRAM, const char *pKernelName, ur_kernel_handle_t *phKernel), (hProgram, pKernelName, phKernel)) \
  X(urKernelGetInfo, (KERNEL, ur_kernel_info_t propName, INFO), (hKernel, propName, INFO_)) \
  X(urKernelGetGroupInfo, (KERNEL, DEVICE, ur_kernel_group_info_t propName, INFO), (hKernel, hDevice, propName, INFO_)) \
  X(urKernelSetExecInfo, (KERNEL, ur_kernel_exec_info_t propName, size_t propSize, const ur_kernel_exec_info_properties_t *pProperties, const void *pPropValue), \
    (hKernel, propName, propSize, pProperties, pPropValue)) \
  X(urKernelSetArgValue, (KERNEL, uint32_t argIndex, size_t argSize, const ur_kernel_arg_value_properties_t *pProperties, const void *pArgValue), \
    (hKernel, argIndex, argSize, pProperties, pArgValue)) \
  X(urKernelSetArgLocal, (KERNEL, uint32_t argIndex, size_t argSize, const ur_kernel_arg_local_properties_t *pProperties), (hKernel, argIndex, argSize, pProperties)) \
  X(urKernelSetArgPointer, (KERNEL, uint32_t argIndex, const ur_kernel_arg_pointer_properties_t *pProperties, const void *pArgValue), \
    (hKernel, argIndex, pProperties, pArgValue)) \
  X(urKernelRelease, (KERNEL), (hKernel)) \
  X(urEventGetInfo, (EVENT, ur_event_info_t propName, INFO), (hEvent, propName, INFO_)) \
  X(urEventGetProfilingInfo, (EVENT, ur_profiling_info_t propName, INFO), (hEvent, propName, INFO_)) \
  X(urEventWait, (uint32_t numEvents, const ur_event_handle_t *phEventWaitList), (numEvents, phEventWaitList)) \
  X(urEventRelease, (EVENT), (hEvent)) \
  X(urEnqueueEventsWait, (QUEUE, WAIT), (hQueue, WAIT_)) \
  X(urEnqueueEventsWaitWithBarrier, (QUEUE, WAIT), (hQueue, WAIT_)) \
  X(urEnqueueTimestampRecordingExp, (QUEUE, bool blocking, WAIT), (hQueue, blocking, WAIT_)) \
  X(urEnqueueUSMMemcpy, (QUEUE, bool blocking, void *pDst, const void *pSrc, size_t size, WAIT), (hQueue, blocking, pDst, pSrc, size, WAIT_)) \
  X(urEnqueueUSMMemcpy2D, (QUEUE, bool blocking, void *pDst, size_t dstPitch, const void *pSrc, size_t srcPitch, size_t width, size_t height, WAIT), \
    (hQueue, blocking, pDst, dstPitch, pSrc, srcPitch, width, height, WAIT_)) \
  X(urEnqueueUSMFill, (QUEUE, void *pMem, size_t patternSize, const void *pPattern, size_t size, WAIT), (hQueue, pMem, patternSize, pPattern, size, WAIT_)) \
  X(urEnqueueUSMFill2D, (QUEUE, void *pMem, size_t pitch, size_t patternSize, const void *pPattern, size_t width, size_t height, WAIT), \
    (hQueue, pMem, pitch, patternSize, pPattern, width, height, WAIT_)) \
  X(urEnqueueUSMPrefetch, (QUEUE, const void *pMem, size_t size, ur_usm_migration_flags_t flags, WAIT), (hQueue, pMem, size, flags, WAIT_)) \
  X(urEnqueueUSMAdvise, (QUEUE, const void *pMem, size_t size, ur_usm_advice_flags_t advice, ur_event_handle_t *phEvent), (hQueue, pMem, size, advice, phEvent))

// These two changed after 2025.2. Each form is Y(own name, UR's name, parameters, arguments).
#define CHANGED_CALLS(Y) \
  Y(platformsOfList, urPlatformGet, (ur_adapter_handle_t *phAdapters, uint32_t NumAdapters, PLATFORMS), (phAdapters, NumAdapters, PLATFORMS_)) \
  Y(platformsOfOne, urPlatformGet, (ur_adapter_handle_t hAdapter, PLATFORMS), (hAdapter, PLATFORMS_)) \
  Y(plainLaunch, urEnqueueKernelLaunch, (RANGE, WAIT), (RANGE_, WAIT_)) \
  Y(launchWithProperties, urEnqueueKernelLaunch, (RANGE, uint32_t numPropsInLaunchPropList, const struct ur_kernel_launch_property_t *launchPropList, WAIT), \
    (RANGE_, numPropsInLaunchPropList, launchPropList, WAIT_))

struct ur_kernel_launch_property_t;
