/* Stands in for CUDA's driver, HIP's runtime and both their compilers, and logs what it is asked.
 * Device addresses cannot be used on the host. "Compiling" copies the source, and every kernel that
 * has no map or table copies 16 bytes from its first argument to its second. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), 0)
#define ALSO(name, original) extern __typeof__(original)(name) __attribute__((alias(#original)))
#define DEVICE_BIT (UINT64_C(1) << 62)

enum {
  OUT_OF_MEMORY = 2,
  INVALID_CONTEXT = 201,
  ILLEGAL_ADDRESS = 700,
  ARCHITECTURE_OFFSET = 396,
  PROCESSORS_OFFSET = 336
};

static bool capturing, launched;
static int captured, replays, allocations;

/* Tests read these: a letter for each call that they count, and the depth of pushed contexts. */
char calls[4096];
int depth;

static int note(char letter) {
  size_t length = strlen(calls);
  if (!depth)
    return INVALID_CONTEXT;
  if (length + 1 < sizeof calls)
    memcpy(calls + length, (char[]){letter, 0}, 2);
  return 0;
}

static void *on_host(uint64_t address) { return (void *)(uintptr_t)(address ^ DEVICE_BIT); }

int cuInit(unsigned flags) { return 0; }
int cuGetErrorName(int error, const char **name) { return *name = "STAND_IN_ERROR", 0; }
const char *hipGetErrorName(int error) { return "standInError"; }
int cuDriverGetVersion(int *version) { return *version = 13020, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetName(char *name, int length, int device) {
  return snprintf(name, length, "Stand-in") < 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const char *capability = getenv("CAPABILITY");
  *value = attribute == 16 ? 132 : (capability ? capability : "90")[attribute == 76] - '0';
  return 0;
}

int hipGetDevicePropertiesR0000(char *properties, int device) {
  static const char name[] = "gfx942:sramecc+:xnack-";
  memcpy(properties + ARCHITECTURE_OFFSET, name, sizeof name);
  memcpy(properties + PROCESSORS_OFFSET, &(int){304}, sizeof(int));
  return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &replays, 0; }
int cuCtxGetCurrent(void **context) { return *context = depth ? &replays : NULL, 0; }
int cuCtxGetDevice(int *device) { return *device = 0; }
int cuCtxPushCurrent_v2(void *context) { return depth++, !context; }
int cuModuleUnload(void *handle) { return !handle; }
int cuCtxPopCurrent_v2(void **context) { return depth--, 0; }
int cuCtxSynchronize(void) { return 0; }
int cuStreamSynchronize(void *stream) {
  return getenv("FAULT") && launched ? ILLEGAL_ADDRESS : note('S');
}
int cuMemGetInfo_v2(size_t *free, size_t *total) { return *free = *total = 1U << 30, 0; }

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  void *block;
  if (bytes > 1U << 30 || posix_memalign(&block, 256, bytes))
    return OUT_OF_MEMORY;
  *address = (uintptr_t)block | DEVICE_BIT;
  allocations++;
  return note('A');
}

int cuMemFree_v2(uint64_t address) { return free(on_host(address)), note('F'); }
int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t bytes, void *stream) {
  return memcpy(on_host(to), from, bytes), note('U');
}
int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t bytes, void *stream) {
  return memcpy(on_host(to), on_host(from), bytes), note('C');
}
int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t bytes, void *stream) {
  return !memcpy(to, on_host(from), bytes);
}
int cuModuleLoadData(const void **module, const void *image) { return *module = image, 0; }

int cuModuleGetFunction(const char **kernel, void *module, const char *name) {
  *kernel = name;
  return LOG("load %s from %.*s", name, (int)strcspn(module, "\n"), (char *)module);
}

int cuFuncSetAttribute(const char *kernel, int attribute, int value) {
  return LOG("attribute %d of %s is %d", attribute, kernel, value);
}

int cuLaunchKernel(const char *kernel, unsigned grid, unsigned grid_y, unsigned grid_z,
                   unsigned block, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **arguments, void **extra) {
  if (capturing)
    return captured++, 0;
  launched = true;
  if (note('L'))
    return INVALID_CONTEXT;
  if (strcmp(kernel, "mapped") == 0)
    return LOG("launch %s with %s", kernel, (char *)arguments[0]);
  uint64_t from = *(uint64_t *)arguments[0], to = *(uint64_t *)arguments[1];
  if (strcmp(kernel, "tabled") == 0) {
    const uint64_t *words = on_host(to);
    return LOG("launch %s with %d, address %d, %d and at %d %s", kernel, (int)from,
               (int)(words[0] % 256), (int)words[1], (int)(words[2] - to),
               (char *)on_host(words[2]));
  }
  memcpy(on_host(to), on_host(from), 16);
  return LOG("launch %s grid %ux%ux%u block %ux%ux%u shared %u addresses %d %d", kernel, grid,
             grid_y, grid_z, block, block_y, block_z, shared, (int)(from % 256), (int)(to % 256));
}

typedef struct LaunchConfig {
  unsigned grid[3], block[3], shared;
  void *stream;
  const int *attributes;
  unsigned count;
} LaunchConfig;

int cuLaunchKernelEx(const LaunchConfig *c, const char *kernel, void **arguments, void **extra) {
  if (!capturing)
    (void)LOG("%u launch attribute: %d is %d", c->count, c->attributes[0], c->attributes[2]);
  return cuLaunchKernel(kernel, c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1],
                        c->block[2], c->shared, c->stream, arguments, extra);
}

int cuTensorMapEncodeTiled(char *map, int type, uint32_t rank, uint64_t address,
                           const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                           const uint32_t *steps, int interleave, int swizzle, int promotion,
                           int fill) {
  snprintf(map, 128,
           "type %d rank %u at %d sizes %d %d stride %d box %u %u steps %u %u modes %d %d %d %d",
           type, rank, (int)(address % 256), (int)sizes[0], (int)sizes[1], (int)strides[0], box[0],
           box[1], steps[0], steps[1], interleave, swizzle, promotion, fill);
  return (uintptr_t)map % 64 != 0;
}

int cuTensorMapEncodeIm2col(char *map, int type, uint32_t rank, uint64_t address,
                            const uint64_t *sizes, const uint64_t *strides, const int *lower,
                            const int *upper, uint32_t channels, uint32_t pixels,
                            const uint32_t *steps, int interleave, int swizzle, int promotion,
                            int fill) {
  snprintf(map, 128, "im2col rank %u corners %d %d box %u %u steps %u %u %u modes %d %d %d %d",
           rank, lower[0], upper[0], channels, pixels, steps[0], steps[1], steps[2], interleave,
           swizzle, promotion, fill);
  return (uintptr_t)map % 64 != 0;
}

int cuStreamCreate(void **handle, unsigned flags) { return *handle = &replays, 0; }
int cuStreamBeginCapture_v2(void *stream, int mode) {
  return capturing = true, captured = replays = 0;
}
int cuStreamEndCapture(void *stream, void **graph) {
  return capturing = false, *graph = &replays, note('E');
}
int cuStreamGetCaptureInfo_v2(void *stream, int *status, uint64_t *capture, void **graph,
                              const void **nodes, size_t *count) {
  return *status = capturing, *capture = 0, 0;
}
int cuThreadExchangeStreamCaptureMode(int *mode) { return 0; }
int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
  return *executable = graph, getenv("NO_GRAPHS") ? OUT_OF_MEMORY : 0;
}
int cuGraphLaunch(void *executable, void *stream) { return replays++, note('G'); }

int cuGraphExecDestroy(void *executable) {
  return LOG("graph of %d launches, replayed %d times, after %d allocations", captured, replays,
             allocations);
}

/* A launch takes as many microseconds as there have been replays. */
int cuEventElapsedTime(float *milliseconds, void *start, void *end) {
  *milliseconds = 1e-3F * (float)(captured * replays);
  return 0;
}

int cuEventRecord(void *event, void *stream) { return note('R'); }
int cuStreamWaitEvent(void *stream, void *event, unsigned flags) { return note('W'); }
ALSO(cuEventCreate, cuStreamCreate);
ALSO(cuStreamDestroy_v2, cuModuleUnload);
ALSO(cuGraphDestroy, cuModuleUnload);
ALSO(cuEventSynchronize, cuModuleUnload);
ALSO(cuEventDestroy_v2, cuModuleUnload);

ALSO(hipInit, cuInit);
ALSO(hipRuntimeGetVersion, cuDriverGetVersion);
ALSO(hipGetErrorString, hipGetErrorName);
ALSO(hipDeviceGet, cuDeviceGet);
ALSO(hipDeviceGetName, cuDeviceGetName);
ALSO(hipDeviceSynchronize, cuCtxSynchronize);
ALSO(hipMalloc, cuMemAlloc_v2);
ALSO(hipFree, cuMemFree_v2);
ALSO(hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2);
ALSO(hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2);
ALSO(hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2);
ALSO(hipMemGetInfo, cuMemGetInfo_v2);
ALSO(hipStreamSynchronize, cuStreamSynchronize);
ALSO(hipStreamWaitEvent, cuStreamWaitEvent);
ALSO(hipStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2);
ALSO(hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode);
ALSO(hipGetDevice, cuCtxGetDevice);
int hipSetDevice(int device) { return depth = 1, 0; }
ALSO(hipModuleLoadData, cuModuleLoadData);
ALSO(hipModuleUnload, cuModuleUnload);
ALSO(hipModuleGetFunction, cuModuleGetFunction);
ALSO(hipModuleLaunchKernel, cuLaunchKernel);
ALSO(hipStreamCreateWithFlags, cuStreamCreate);
ALSO(hipStreamDestroy, cuModuleUnload);
ALSO(hipStreamBeginCapture, cuStreamBeginCapture_v2);
ALSO(hipStreamEndCapture, cuStreamEndCapture);
ALSO(hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags);
ALSO(hipGraphLaunch, cuGraphLaunch);
ALSO(hipGraphDestroy, cuModuleUnload);
ALSO(hipGraphExecDestroy, cuGraphExecDestroy);
ALSO(hipEventCreateWithFlags, cuStreamCreate);
ALSO(hipEventRecord, cuEventRecord);
ALSO(hipEventSynchronize, cuModuleUnload);
ALSO(hipEventElapsedTime, cuEventElapsedTime);
ALSO(hipEventDestroy, cuModuleUnload);

/* The "code" is the flags. */
static char code[256];

int nvrtcVersion(int *major, int *minor) {
  const char *given = getenv("RTC_MINOR");
  *major = 12;
  *minor = given ? atoi(given) : 8;
  return 0;
}

int nvrtcCreateProgram(const char **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names) {
  return *program = source, 0;
}

int nvrtcCompileProgram(const char *program, int count, const char *const *flags) {
  if (strstr(program, "crash"))
    abort();
  for (int i = 0; i < count; i++)
    snprintf(code + strlen(code), sizeof code - strlen(code), i ? " %s" : "%s", flags[i]);
  return strstr(program, "#error") != NULL;
}

int nvrtcGetCUBINSize(void *program, size_t *bytes) { return *bytes = strlen(code) + 1, 0; }
int nvrtcGetCUBIN(void *program, char *to) { return !memcpy(to, code, strlen(code) + 1); }
const char *nvrtcGetErrorString(int error) { return " gave an error"; }
ALSO(nvrtcGetProgramLogSize, nvrtcGetCUBINSize);
ALSO(nvrtcGetProgramLog, nvrtcGetCUBIN);

ALSO(hiprtcVersion, nvrtcVersion);
ALSO(hiprtcCreateProgram, nvrtcCreateProgram);
ALSO(hiprtcCompileProgram, nvrtcCompileProgram);
ALSO(hiprtcGetCodeSize, nvrtcGetCUBINSize);
ALSO(hiprtcGetCode, nvrtcGetCUBIN);
ALSO(hiprtcGetProgramLogSize, nvrtcGetCUBINSize);
ALSO(hiprtcGetProgramLog, nvrtcGetCUBIN);
ALSO(hiprtcGetErrorString, nvrtcGetErrorString);
