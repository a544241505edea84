/* Where the vendors' libraries are, and the names of their functions. */
#include "vendors.h"
#include "library.h"

/* An active environment is a choice of the user's, so it comes before the system. */
#define PIP_PACKAGE "/lib/python3*/site-packages/_rocm_sdk_core"
static const Place rocm[] = {
    {"ROCM_PATH", ""},          {"VIRTUAL_ENV", PIP_PACKAGE}, {"CONDA_PREFIX", PIP_PACKAGE},
    {"CONDA_PREFIX", ""},       {.is_system = true},          {NULL, "/opt/rocm"},
    {NULL, "/opt/rocm/core-*"}, {NULL, "/opt/rocm-*"}};
static const Place cuda[] = {
    {"CUDA_PATH", ""},
    {"CUDA_HOME", ""},
    {"VIRTUAL_ENV", "/lib/python3*/site-packages/nvidia/{cu13,cuda_nvrtc}"},
    {.is_system = true},
    {NULL, "/usr/local/cuda"}};
static const Place system_only[] = {{.is_system = true}};

#define IMPORT(field, ...)                   \
  {                                          \
    offsetof(Driver, field), { __VA_ARGS__ } \
  }
#define ALIKE(field, name, version) IMPORT(field, "hip" name, "cu" name version)

static const Import driver_imports[] = {
    ALIKE(init, "Init", ""),
    IMPORT(version, "hipRuntimeGetVersion", "cuDriverGetVersion"),
    IMPORT(error_name, NULL, "cuGetErrorName"),
    IMPORT(hip_error_name, "hipGetErrorName"),
    IMPORT(hip_error_text, "hipGetErrorString"),
    ALIKE(device_get, "DeviceGet", ""),
    ALIKE(device_name, "DeviceGetName", ""),
    IMPORT(device_attribute, NULL, "cuDeviceGetAttribute"),
    IMPORT(device_properties, "hipGetDevicePropertiesR0000"),
    IMPORT(context_retain, NULL, "cuDevicePrimaryCtxRetain"),
    IMPORT(current_context, NULL, "cuCtxGetCurrent"),
    IMPORT(context_push, NULL, "cuCtxPushCurrent_v2"),
    IMPORT(context_pop, NULL, "cuCtxPopCurrent_v2"),
    IMPORT(current_device, "hipGetDevice", "cuCtxGetDevice"),
    IMPORT(device_set, "hipSetDevice"),
    IMPORT(synchronize, "hipDeviceSynchronize", "cuCtxSynchronize"),
    ALIKE(memory_info, "MemGetInfo", "_v2"),
    IMPORT(alloc, "hipMalloc", "cuMemAlloc_v2"),
    IMPORT(free, "hipFree", "cuMemFree_v2"),
    ALIKE(upload, "MemcpyHtoDAsync", "_v2"),
    ALIKE(download, "MemcpyDtoHAsync", "_v2"),
    ALIKE(copy, "MemcpyDtoDAsync", "_v2"),
    ALIKE(module_load, "ModuleLoadData", ""),
    ALIKE(module_unload, "ModuleUnload", ""),
    ALIKE(module_function, "ModuleGetFunction", ""),
    IMPORT(function_set, NULL, "cuFuncSetAttribute"),
    IMPORT(launch, "hipModuleLaunchKernel", "cuLaunchKernel"),
    IMPORT(launch_with, NULL, "cuLaunchKernelEx"),
    IMPORT(encode_tiled, NULL, "cuTensorMapEncodeTiled"),
    IMPORT(encode_im2col, NULL, "cuTensorMapEncodeIm2col"),
    IMPORT(stream_create, "hipStreamCreateWithFlags", "cuStreamCreate"),
    ALIKE(stream_destroy, "StreamDestroy", "_v2"),
    ALIKE(stream_wait, "StreamSynchronize", ""),
    ALIKE(stream_follow, "StreamWaitEvent", ""),
    ALIKE(capture_info, "StreamGetCaptureInfo_v2", ""),
    ALIKE(capture_mode_exchange, "ThreadExchangeStreamCaptureMode", ""),
    ALIKE(capture_begin, "StreamBeginCapture", "_v2"),
    ALIKE(capture_end, "StreamEndCapture", ""),
    ALIKE(graph_instantiate, "GraphInstantiateWithFlags", ""),
    ALIKE(graph_launch, "GraphLaunch", ""),
    ALIKE(graph_destroy, "GraphDestroy", ""),
    ALIKE(executable_destroy, "GraphExecDestroy", ""),
    IMPORT(event_create, "hipEventCreateWithFlags", "cuEventCreate"),
    ALIKE(event_record, "EventRecord", ""),
    ALIKE(event_wait, "EventSynchronize", ""),
    IMPORT(event_elapsed, "hipEventElapsedTime", "cuEventElapsedTime_v2 cuEventElapsedTime"),
    ALIKE(event_destroy, "EventDestroy", "_v2"),
};

#define RTC(field, amd, nvidia)                            \
  {                                                        \
    offsetof(Rtc, field), { "hiprtc" amd, "nvrtc" nvidia } \
  }

static const Import rtc_imports[] = {
    RTC(version, "Version", "Version"),
    RTC(create, "CreateProgram", "CreateProgram"),
    RTC(compile, "CompileProgram", "CompileProgram"),
    RTC(log_size, "GetProgramLogSize", "GetProgramLogSize"),
    RTC(log, "GetProgramLog", "GetProgramLog"),
    RTC(code_size, "GetCodeSize", "GetCUBINSize"),
    RTC(code, "GetCode", "GetCUBIN"),
    RTC(error_text, "GetErrorString", "GetErrorString"),
};

static const Import comgr_imports[] = {
    {offsetof(Comgr, architecture_count), {"amd_comgr_get_isa_count"}},
    {offsetof(Comgr, architecture_name), {"amd_comgr_get_isa_name"}},
};

#define ALL(array) array, COUNT_OF(array)

const Library hip_library = {
    {"libamdhip64.so.7", "libamdhip64.so.6"}, ALL(driver_imports), ALL(rocm)};
const Library hiprtc_library = {{"libhiprtc.so.7", "libhiprtc.so.6"}, ALL(rtc_imports), ALL(rocm)};
const Library comgr_library = {{"libamd_comgr.so.3", "libamd_comgr.so.2"}, ALL(comgr_imports)};
const Library cuda_library = {
    {"libcuda.so.1"}, ALL(driver_imports), ALL(system_only), .nvidia = true};
const Library nvrtc_library = {
    {"libnvrtc.so.13", "libnvrtc.so.12"}, ALL(rtc_imports), ALL(cuda), .nvidia = true};
