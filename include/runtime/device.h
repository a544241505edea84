/* What runs kernels. Devices know nothing about ops. */
#pragma once

#include "ir/lowered.h"

typedef struct Device Device;
typedef struct Kernel Kernel;

/* What turns HIP source into code. */
typedef enum Toolchain { HIPRTC, NVRTC, HOST_CXX } Toolchain;

typedef struct KernelImage {
  const char *name;
  Text source, code, log;
  Loc loc;
  int shared_bytes, cluster; /* The most that any launch asks for. */
} KernelImage;

typedef struct Launch {
  Kernel *kernel;
  int64_t grid;
  int block, shared_bytes, argument_count;
  void **arguments; /* The address of each one's value. */
  const char *name;
  Loc loc;
  bool starts_early; /* A device may ignore this. */
} Launch;

/* Innermost dimension first. Strides are in elements. */
typedef struct TensorMap {
  char *address;
  int rank;
  int64_t element_bytes, sizes[MAX_MAP_RANK], strides[MAX_MAP_RANK], box[MAX_MAP_RANK];
  Ints lower, upper, steps; /* With these it is an im2col map, whose box is channels and pixels. */
  bool tf32;
  Loc loc;
} TensorMap;

enum { TENSOR_MAP_BYTES = 128 };

/* Launches that are ready to run many times. */
typedef struct Recording {
  const Launch *launches; /* These and their arguments must last as long as the recording. */
  size_t count;
  void *graph, *executable; /* Without an executable, each replay launches them one by one. */
} Recording;

/* A device that works in host memory has none of the first four. */
typedef struct DeviceOps {
  bool (*alloc)(Device *, size_t bytes, char **address);
  void (*release)(Device *, char *address);
  bool (*upload)(Device *, char *to, const void *from, size_t bytes);
  bool (*download)(Device *, void *to, const char *from, size_t bytes);
  bool (*load)(Device *, const KernelImage *, Kernel **);
  bool (*encode)(Device *, const TensorMap *, void *encoded);
  /* Runs launches in order, and waits for them and for any replays. */
  bool (*run)(Device *, const Launch *, size_t count);
  /* Runs nothing, and cannot fail: a launch that is wrong is reported when it is replayed. */
  Recording (*record)(Device *, const Launch *, size_t count);
  /* Queues a recording on the device's stream or on any other of its GPU, and does not wait. */
  bool (*replay)(Device *, const Recording *, void *stream);
  /* Gives the seconds that each of several replays took, after warming up. */
  bool (*time)(Device *, const Recording *, double *seconds, size_t *runs);
  void (*discard)(Device *, Recording *); /* Once its replays have ended. */
  void (*destroy)(Device *);              /* Also unloads kernels. */
} DeviceOps;

enum { MAX_TIMED_RUNS = 15 };

struct Device {
  const DeviceOps *ops;
  Diag *diag;
  Arena *arena;
  const char *name, *model;
  const char *target; /* The default. */
  Toolchain toolchain;
  int processors;
  const char *runtime; /* A GPU's: the name, version and path of the vendor's library. */
  void *stream;
  /* What the hip device waits for. ROCm answers a fault in a kernel by aborting the process. */
  _Atomic(const Launch *) running;
};

/* These report nothing. Where there is no such device they give NULL, and say `why`. */
Device *hip_open(Diag *diag, Arena *arena, const char **why);
Device *cuda_open(Diag *diag, Arena *arena, const char **why);
Device *cpu_open(Diag *diag, Arena *arena, const char **why);

/* For an AMD GPU that no target suits, says so and lists the targets. Otherwise NULL. */
const char *device_unsupported(const Device *device);

/* The architecture for which to compile kernels that were lowered for `target`, or NULL if the
 * device cannot run them. */
const char *device_architecture(const Device *device, const Target *target);
