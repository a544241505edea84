/* The hip and cuda devices. HIP's module API mirrors CUDA's driver API, so one file drives both. */
#include "library.h"
#include "runtime/device.h"

#include <stdlib.h>

/* CUlaunchAttribute and CUlaunchConfig. */
typedef struct LaunchAttribute {
  int id;
  _Alignas(8) int value[16];
} LaunchAttribute;

typedef struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfig;

/* Each returns 0 or an error. CUDA's device addresses are 64-bit integers, passed as pointers are.
 */
typedef struct Driver {
  int (*init)(unsigned flags);
  int (*error_name)(int error, const char **name);
  const char *(*hip_error_name)(int error);
  int (*device_get)(int *device, int ordinal);
  int (*device_name)(char *name, int length, int device);
  int (*device_attribute)(int *value, int attribute, int device);
  int (*device_properties)(void *properties, int device);
  int (*context_retain)(void **context, int device);
  int (*context_set)(void *context);
  int (*synchronize)(void);
  int (*alloc)(char **address, size_t bytes);
  int (*free)(char *address);
  int (*upload)(char *to, const void *from, size_t bytes);
  int (*download)(void *to, const char *from, size_t bytes);
  int (*module_load)(void **module, const void *image);
  int (*module_unload)(void *module);
  int (*module_function)(Kernel **kernel, void *module, const char *name);
  int (*function_set)(Kernel *kernel, int attribute, int value);
  int (*launch)(Kernel *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                void **arguments, void **extra);
  int (*launch_with)(const LaunchConfig *config, Kernel *kernel, void **arguments, void **extra);
  int (*encode_im2col)(void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                       const uint64_t *strides, const int *lower, const int *upper,
                       uint32_t channels, uint32_t pixels, const uint32_t *steps, int interleave,
                       int swizzle, int promotion, int fill);
  int (*encode_tiled)(void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                      const uint64_t *byte_strides, const uint32_t *box, const uint32_t *steps,
                      int interleave, int swizzle, int promotion, int fill);
  int (*stream_create)(void **stream, unsigned flags);
  int (*stream_destroy)(void *stream);
  int (*capture_begin)(void *stream, int mode);
  int (*capture_end)(void *stream, void **graph);
  int (*graph_instantiate)(void **executable, void *graph, unsigned long long flags);
  int (*graph_launch)(void *executable, void *stream);
  int (*graph_destroy)(void *graph);
  int (*executable_destroy)(void *executable);
  int (*event_create)(void **event, unsigned flags);
  int (*event_record)(void *event, void *stream);
  int (*event_wait)(void *event);
  int (*event_elapsed)(float *milliseconds, void *start, void *end);
  int (*event_destroy)(void *event);
} Driver;

#define IMPORT(field, ...)                   \
  {                                          \
    offsetof(Driver, field), { __VA_ARGS__ } \
  }
#define ALIKE(field, name, version) IMPORT(field, "hip" name, "cu" name version)

static const Import imports[] = {
    ALIKE(init, "Init", ""),
    IMPORT(error_name, NULL, "cuGetErrorName"),
    IMPORT(hip_error_name, "hipGetErrorName"),
    ALIKE(device_get, "DeviceGet", ""),
    ALIKE(device_name, "DeviceGetName", ""),
    IMPORT(device_attribute, NULL, "cuDeviceGetAttribute"),
    IMPORT(device_properties, "hipGetDevicePropertiesR0000 hipGetDeviceProperties"),
    IMPORT(context_retain, NULL, "cuDevicePrimaryCtxRetain"),
    IMPORT(context_set, NULL, "cuCtxSetCurrent"),
    IMPORT(synchronize, "hipDeviceSynchronize", "cuCtxSynchronize"),
    IMPORT(alloc, "hipMalloc", "cuMemAlloc_v2"),
    IMPORT(free, "hipFree", "cuMemFree_v2"),
    ALIKE(upload, "MemcpyHtoD", "_v2"),
    ALIKE(download, "MemcpyDtoH", "_v2"),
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

/* From cuda.h. */
enum { CUDA_PROCESSOR_COUNT = 16, CUDA_CAPABILITY_MAJOR = 75, CUDA_CAPABILITY_MINOR = 76 };
enum { MAX_DYNAMIC_SHARED_BYTES = 8, NON_PORTABLE_CLUSTER_ALLOWED = 14, PORTABLE_CLUSTER = 8 };
enum { MAP_UINT8 = 0, MAP_UINT16 = 1, MAP_UINT32 = 2, MAP_UINT64 = 4, MAP_TFLOAT32 = 11 };
enum { PROGRAMMATIC_STREAM_SERIALIZATION = 6 };
enum {
  INTERLEAVE_NONE = 0,
  SWIZZLE_128B = 3,
  PROMOTION_128B = 2,
  PROMOTION_256B = 3,
  FILL_ZERO = 0
};
enum { CAPTURE_THREAD_LOCAL = 1 }; /* HIP's too. */

/* The first hipDeviceProp_t, which every later runtime still fills under the name ending R0000. */
typedef struct HipProperties {
  _Alignas(8) char before[336];
  int processors;
  char between[56], architecture[256], after[1024];
} HipProperties;

enum { WARM_UPS = 3 };

typedef struct Gpu {
  Device device;
  Driver driver;
  void *stream, *events[2];
  LIST(void *) modules;
} Gpu;

static const char *error_text(const Gpu *gpu, int error) {
  const char *name = NULL;
  if (gpu->driver.hip_error_name)
    name = gpu->driver.hip_error_name(error);
  else
    gpu->driver.error_name(error, &name);
  return format(gpu->device.arena, "%s (%d)", name ? name : "an unknown error", error);
}

static bool check(const Gpu *gpu, int error, Loc loc, const char *action) {
  return !error || diag_error(gpu->device.diag, loc, "the %s device cannot %s: %s",
                              gpu->device.name, action, error_text(gpu, error));
}

static bool gpu_alloc(Device *device, size_t bytes, char **address) {
  Gpu *gpu = (Gpu *)device;
  return check(gpu, gpu->driver.alloc(address, bytes), NOWHERE,
               format(device->arena, "allocate %zu bytes", bytes));
}

static void gpu_release(Device *device, char *address) { ((Gpu *)device)->driver.free(address); }

/* The stream is a blocking one, so its kernels wait for these copies. */
static bool gpu_upload(Device *device, char *to, const void *from, size_t bytes) {
  Gpu *gpu = (Gpu *)device;
  return check(gpu, gpu->driver.upload(to, from, bytes), NOWHERE, "copy from the host");
}

static bool gpu_download(Device *device, void *to, const char *from, size_t bytes) {
  Gpu *gpu = (Gpu *)device;
  return check(gpu, gpu->driver.download(to, from, bytes), NOWHERE, "copy to the host");
}

static bool gpu_load(Device *device, const KernelImage *image, Kernel **kernel) {
  Gpu *gpu = (Gpu *)device;
  const Driver *driver = &gpu->driver;
  void *module;
  int error = driver->module_load(&module, image->code.data);
  if (!error) {
    PUSH(device->arena, gpu->modules, module);
    error = driver->module_function(kernel, module, image->name);
  }
  if (!error && driver->function_set && image->shared_bytes)
    error = driver->function_set(*kernel, MAX_DYNAMIC_SHARED_BYTES, image->shared_bytes);
  if (!error && driver->function_set && image->cluster > PORTABLE_CLUSTER)
    error = driver->function_set(*kernel, NON_PORTABLE_CLUSTER_ALLOWED, 1);
  return check(gpu, error, image->loc, format(device->arena, "load @%s", image->name));
}

static bool gpu_encode(Device *device, const TensorMap *map, void *encoded) {
  Gpu *gpu = (Gpu *)device;
  if (!gpu->driver.encode_tiled)
    return diag_error(device->diag, map->loc, "the hip device has no tensor maps");
  uint64_t sizes[MAX_MAP_RANK], strides[MAX_MAP_RANK + 1] = {0};
  uint32_t box[MAX_MAP_RANK] = {0}, steps[MAX_MAP_RANK];
  for (int i = 0; i < map->rank; i++) {
    sizes[i] = (uint64_t)map->sizes[i];
    strides[i] = (uint64_t)map->strides[i] * (uint64_t)map->element_bytes;
    box[i] = (uint32_t)map->box[i];
    steps[i] = 1;
  }
  int lower[MAX_MAP_RANK], upper[MAX_MAP_RANK];
  for (size_t i = 0; i < map->steps.count; i++) {
    lower[i] = (int)map->lower.at[i];
    upper[i] = (int)map->upper.at[i];
    steps[1 + i] = (uint32_t)map->steps.at[i];
  }
  int type = map->tf32                 ? MAP_TFLOAT32
             : map->element_bytes == 1 ? MAP_UINT8
             : map->element_bytes == 2 ? MAP_UINT16
             : map->element_bytes == 4 ? MAP_UINT32
                                       : MAP_UINT64;
  /* A row that straddles two lines would fetch four. */
  int promotion = strides[1] % 128 ? PROMOTION_128B : PROMOTION_256B;
  uint32_t rank = (uint32_t)map->rank;
  int error =
      map->steps.count
          ? gpu->driver.encode_im2col(encoded, type, rank, map->address, sizes, strides + 1, lower,
                                      upper, box[0], box[1], steps, INTERLEAVE_NONE, SWIZZLE_128B,
                                      promotion, FILL_ZERO)
          : gpu->driver.encode_tiled(encoded, type, rank, map->address, sizes, strides + 1, box,
                                     steps, INTERLEAVE_NONE, SWIZZLE_128B, promotion, FILL_ZERO);
  return check(gpu, error, map->loc, "encode this tensor map");
}

static int start(const Gpu *gpu, const Launch *launch) {
  unsigned grid = (unsigned)launch->grid, block = (unsigned)launch->block;
  unsigned shared_bytes = (unsigned)launch->shared_bytes;
  if (!launch->starts_early || !gpu->driver.launch_with)
    return gpu->driver.launch(launch->kernel, grid, 1, 1, block, 1, 1, shared_bytes, gpu->stream,
                              launch->arguments, NULL);
  LaunchAttribute early = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
  LaunchConfig config = {{grid, 1, 1}, {block, 1, 1}, shared_bytes, gpu->stream, &early, 1};
  return gpu->driver.launch_with(&config, launch->kernel, launch->arguments, NULL);
}

static bool enqueue(Gpu *gpu, const Launch *launches, size_t count) {
  for (const Launch *launch = launches; launch < launches + count; launch++) {
    int error = start(gpu, launch);
    if (error)
      return check(gpu, error, launch->loc, format(gpu->device.arena, "launch @%s", launch->name));
  }
  return true;
}

static bool gpu_run(Device *device, const Launch *launches, size_t count) {
  Gpu *gpu = (Gpu *)device;
  return enqueue(gpu, launches, count) &&
         check(gpu, gpu->driver.synchronize(), count == 1 ? launches->loc : NOWHERE,
               count == 1 ? format(device->arena, "finish @%s", launches->name)
                          : "finish its kernels");
}

static int replay(const Gpu *gpu, void *executable, double *seconds) {
  const Driver *driver = &gpu->driver;
  float milliseconds = 0;
  int error = driver->event_record(gpu->events[0], gpu->stream);
  error = error ? error : driver->graph_launch(executable, gpu->stream);
  error = error ? error : driver->event_record(gpu->events[1], gpu->stream);
  error = error ? error : driver->event_wait(gpu->events[1]);
  error = error ? error : driver->event_elapsed(&milliseconds, gpu->events[0], gpu->events[1]);
  *seconds = 1e-3 * milliseconds;
  return error;
}

static bool gpu_time(Device *device, const Launch *launches, size_t count, double *seconds,
                     size_t *runs) {
  Gpu *gpu = (Gpu *)device;
  const Driver *driver = &gpu->driver;
  void *graph = NULL, *executable = NULL;
  if (!check(gpu, driver->capture_begin(gpu->stream, CAPTURE_THREAD_LOCAL), NOWHERE,
             "capture a graph"))
    return false;
  bool captured = enqueue(gpu, launches, count);
  int error = driver->capture_end(gpu->stream, &graph);
  if (captured && !error)
    error = driver->graph_instantiate(&executable, graph, 0);
  *runs = MAX_TIMED_RUNS;
  for (int i = -WARM_UPS; captured && !error && i < MAX_TIMED_RUNS; i++)
    error = replay(gpu, executable, &seconds[MAX(i, 0)]);
  if (executable)
    driver->executable_destroy(executable);
  if (graph)
    driver->graph_destroy(graph);
  return captured && check(gpu, error, NOWHERE, "replay a graph");
}

static void gpu_destroy(Device *device) {
  Gpu *gpu = (Gpu *)device;
  for (size_t i = 0; i < gpu->modules.count; i++)
    gpu->driver.module_unload(gpu->modules.at[i]);
  for (int i = 0; i < 2; i++)
    gpu->driver.event_destroy(gpu->events[i]);
  gpu->driver.stream_destroy(gpu->stream);
}

static const DeviceOps gpu_ops = {gpu_alloc,  gpu_release, gpu_upload, gpu_download, gpu_load,
                                  gpu_encode, gpu_run,     gpu_time,   gpu_destroy};

static int start_hip(Gpu *gpu, int index) {
  HipProperties properties = {0};
  int error = gpu->driver.device_properties(&properties, index);
  /* Features follow the name: gfx942:sramecc+:xnack-. */
  gpu->device.target = string_copy(gpu->device.arena, properties.architecture,
                                   strcspn(properties.architecture, ":"));
  gpu->device.processors = properties.processors;
  return error;
}

static int start_cuda(Gpu *gpu, int index) {
  const Driver *driver = &gpu->driver;
  int major = 0, minor = 0;
  void *context;
  int error = driver->context_retain(&context, index);
  error = error ? error : driver->context_set(context);
  error = error ? error : driver->device_attribute(&major, CUDA_CAPABILITY_MAJOR, index);
  error = error ? error : driver->device_attribute(&minor, CUDA_CAPABILITY_MINOR, index);
  gpu->device.target =
      format(gpu->device.arena, "sm_%d%d%s", major, minor, major == 9 && minor == 0 ? "a" : "");
  return error ? error
               : driver->device_attribute(&gpu->device.processors, CUDA_PROCESSOR_COUNT, index);
}

static Device *gpu_open(Device device, const Library *library, const char **why) {
  enum { NAME_BYTES = 256 };
  Arena *arena = device.arena;
  bool nvidia = device.toolchain == NVRTC;
  Gpu *gpu = NEW(arena, Gpu, 1);
  gpu->device = device;
  const Driver *driver = &gpu->driver;
  void *handle = library_open(arena, library, why);
  if (!handle ||
      !library_import(arena, handle, imports, COUNT_OF(imports), nvidia, &gpu->driver, why))
    return NULL;
  int index = 0, error = driver->init(0);
  if (error) {
    *why = format(arena, "%sInit gave %s", nvidia ? "cu" : "hip", error_text(gpu, error));
    return NULL;
  }
  char *model = arena_alloc(arena, NAME_BYTES + 1);
  gpu->device.model = model;
  error = driver->device_get(&index, 0);
  error = error ? error : driver->device_name(model, NAME_BYTES, index);
  error = error ? error : (nvidia ? start_cuda : start_hip)(gpu, index);
  error = error ? error : driver->stream_create(&gpu->stream, 0);
  for (int i = 0; !error && i < 2; i++)
    error = driver->event_create(&gpu->events[i], 0);
  if (!error)
    return &gpu->device;
  *why = format(arena, "opening the first GPU gave %s", error_text(gpu, error));
  return NULL;
}

Device *hip_open(Diag *diag, Arena *arena, const char **why) {
  static const Library library = {
      {"libamdhip64.so.7", "libamdhip64.so.6"}, {"ROCM_PATH"}, "/opt/rocm"};
  return gpu_open((Device){&gpu_ops, diag, arena, "hip", .toolchain = HIPRTC}, &library, why);
}

Device *cuda_open(Diag *diag, Arena *arena, const char **why) {
  static const Library library = {{"libcuda.so.1"}};
  return gpu_open((Device){&gpu_ops, diag, arena, "cuda", .toolchain = NVRTC}, &library, why);
}

static long capability(const char *target) { return strtol(target + strlen("sm_"), NULL, 10); }

/* Source for an NVIDIA chip also suits those after it, unless it uses that chip's own features. */
const char *device_architecture(const Device *device, const Target *target) {
  if (target_is_nvidia(target) != (device->toolchain == NVRTC))
    return NULL;
  if (device->toolchain == HOST_CXX || string_is(device->target, target->name))
    return target->name;
  return target->family == AMPERE && capability(target->name) <= capability(device->target)
             ? format(device->arena, "sm_%ld", capability(device->target))
             : NULL;
}
