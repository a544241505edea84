/* All that we declare of ROCm's and CUDA's interfaces, so that building needs neither.
 * test/runtime/vendor_headers.py compares it with their headers. */
#pragma once

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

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
/* These are HIP's too. */
enum { CAPTURE_THREAD_LOCAL = 1, CAPTURE_RELAXED = 2, STREAM_NON_BLOCKING = 1, EVENT_UNTIMED = 2 };

/* The first hipDeviceProp_t, which every later runtime still fills under the name ending R0000. */
typedef struct HipProperties {
  alignas(8) char before[336];
  int processors;
  char between[56], architecture[256], after[1024];
} HipProperties;

/* CUlaunchAttribute and CUlaunchConfig. */
typedef struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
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
  int (*version)(int *version);
  int (*error_name)(int error, const char **name);
  const char *(*hip_error_name)(int error);
  const char *(*hip_error_text)(int error);
  int (*device_get)(int *device, int ordinal);
  int (*device_name)(char *name, int length, int device);
  int (*device_attribute)(int *value, int attribute, int device);
  int (*device_properties)(HipProperties *properties, int device);
  int (*context_retain)(void **context, int device);
  int (*current_context)(void **context);
  int (*context_push)(void *context);
  int (*context_pop)(void **context);
  int (*current_device)(int *device);
  int (*device_set)(int device);
  int (*synchronize)(void);
  int (*memory_info)(size_t *free, size_t *total);
  int (*alloc)(char **address, size_t bytes);
  int (*free)(char *address);
  int (*upload)(char *to, const void *from, size_t bytes, void *stream);
  int (*download)(void *to, const char *from, size_t bytes, void *stream);
  int (*copy)(char *to, const char *from, size_t bytes, void *stream);
  int (*module_load)(void **module, const void *image);
  int (*module_unload)(void *module);
  int (*module_function)(void **kernel, void *module, const char *name);
  int (*function_set)(void *kernel, int attribute, int value);
  int (*launch)(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                void **arguments, void **extra);
  int (*launch_with)(const LaunchConfig *config, void *kernel, void **arguments, void **extra);
  int (*encode_im2col)(void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                       const uint64_t *strides, const int *lower, const int *upper,
                       uint32_t channels, uint32_t pixels, const uint32_t *steps, int interleave,
                       int swizzle, int promotion, int fill);
  int (*encode_tiled)(void *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                      const uint64_t *byte_strides, const uint32_t *box, const uint32_t *steps,
                      int interleave, int swizzle, int promotion, int fill);
  int (*stream_create)(void **stream, unsigned flags);
  int (*stream_destroy)(void *stream);
  int (*stream_wait)(void *stream);
  int (*stream_follow)(void *stream, void *event, unsigned flags);
  int (*capture_info)(void *stream, int *status, uint64_t *capture, void **graph,
                      const void **nodes, size_t *node_count);
  int (*capture_mode_exchange)(int *mode);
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

/* hiprtc and NVRTC have the same interface. */
typedef struct Rtc {
  int (*version)(int *major, int *minor);
  int (*create)(void **program, const char *source, const char *name, int header_count,
                const char *const *headers, const char *const *header_names);
  int (*compile)(void *program, int flag_count, const char *const *flags);
  int (*log_size)(void *program, size_t *bytes);
  int (*log)(void *program, char *log);
  int (*code_size)(void *program, size_t *bytes);
  int (*code)(void *program, char *code);
  const char *(*error_text)(int error);
} Rtc;

/* The library with which hiprtc compiles. */
typedef struct Comgr {
  int (*architecture_count)(size_t *count);
  int (*architecture_name)(size_t index, const char **name);
} Comgr;
