/* The hip and cuda devices. HIP's module API mirrors CUDA's driver API, so they share their code.
 */
#pragma once

#include "runtime/device.h"
#include "vendors.h"

typedef struct Gpu {
  Device device;
  Driver driver;
  int handle;                         /* The driver's name for it. */
  int previous_device, previous_mode; /* What `leave` brings back. */
  void *context, *own_stream;
  void *events[2], *marks[2]; /* For timing; and for `mark`, outside a capture and in one. */
  uint64_t marked_capture;
  LIST(void *) modules;
  bool lacks_graphs; /* A capture has failed, and that has been reported. */
} Gpu;

extern const DeviceOps gpu_ops;

/* gpu_open.c. The first gives the driver's error. */
int gpu_make_current(Gpu *gpu);
void gpu_restore_current(Gpu *gpu);
void gpu_destroy(Device *device);

const char *gpu_error_text(const Gpu *gpu, int error);
