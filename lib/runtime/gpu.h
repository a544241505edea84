/* The hip and cuda devices. HIP's module API mirrors CUDA's driver API, so they share their code.
 */
#pragma once

#include "runtime/device.h"
#include "vendors.h"

typedef struct Gpu {
  Device device;
  Driver driver;
  void *events[2];
  LIST(void *) modules;
  bool lacks_graphs; /* A capture has failed, and that has been reported. */
} Gpu;

extern const DeviceOps gpu_ops;

const char *gpu_error_text(const Gpu *gpu, int error);
