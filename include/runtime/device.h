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

/* A device that works in host memory has none of the members before `load`. All but `destroy` need
 * the device to have been entered. What they queue goes to the device's `stream`. */
typedef struct DeviceOps {
  /* Makes the GPU current on this thread, until `leave` brings back what was. */
  bool (*enter)(Device *);
  void (*leave)(Device *);
  size_t (*free_bytes)(Device *);
  bool (*alloc)(Device *, size_t bytes, char **address);
  void (*release)(Device *, char *address);
  /* These two wait for the stream. */
  bool (*upload)(Device *, char *to, const void *from, size_t bytes);
  bool (*download)(Device *, void *to, const char *from, size_t bytes);
  /* These do not. `from` may be on the host, in memory that is not pinned, and is then read at
   * once. */
  bool (*copy)(Device *, char *to, const char *from, size_t bytes, bool from_host);
  /* Gives a number for the graph that the stream is being captured into, or else 0. */
  bool (*find_capture)(Device *, uint64_t *capture);
  /* Work that is queued after `follow` waits for all that came before the last `mark`, on whichever
   * stream. A capture can neither wait for work outside it nor be waited for, so it has its own. */
  bool (*mark)(Device *, uint64_t capture);
  bool (*follow)(Device *, uint64_t capture);
  bool (*load)(Device *, const KernelImage *, Kernel **);
  bool (*encode)(Device *, const TensorMap *, void *encoded);
  /* Runs launches in order, and waits for them and for any replays. */
  bool (*run)(Device *, const Launch *, size_t count);
  /* Runs nothing, and cannot fail: a launch that is wrong is reported when it is replayed. */
  Recording (*record)(Device *, const Launch *, size_t count);
  /* Does not wait. */
  bool (*replay)(Device *, const Recording *);
  /* Gives the seconds that each of several replays took, after warming up. */
  bool (*time)(Device *, const Recording *, double *seconds, size_t *runs);
  void (*discard)(Device *, Recording *); /* Once its replays have ended or been marked. */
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
  int ordinal;         /* Among the visible GPUs. */
  void *stream;        /* At first its own. Any other of its GPU may take that one's place. */
  /* What the hip device waits for. ROCm answers a fault in a kernel by aborting the process. */
  _Atomic(const Launch *) running;
};

enum { CURRENT_GPU = -1 }; /* This thread's, or else the first. */

/* These report nothing. Where there is no such device they give NULL, and say `why`. */
Device *hip_open(Diag *diag, Arena *arena, int ordinal, const char **why);
Device *cuda_open(Diag *diag, Arena *arena, int ordinal, const char **why);
Device *cpu_open(Diag *diag, Arena *arena, int ordinal, const char **why);

/* Otherwise it works in the host's. */
static inline bool device_has_memory(const Device *device) { return device->ops->alloc; }

static inline bool device_enter(Device *device) {
  return !device->ops->enter || device->ops->enter(device);
}
static inline void device_leave(Device *device) {
  if (device->ops->leave)
    device->ops->leave(device);
}

/* For an AMD GPU that no target suits, says so and lists the targets. Otherwise NULL. */
const char *device_unsupported(const Device *device);

/* The architecture for which to compile kernels that were lowered for `target`, or NULL if the
 * device cannot run them. */
const char *device_architecture(const Device *device, const Target *target);
