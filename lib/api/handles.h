/* What gpuir.h leaves opaque. */
#pragma once

#include "api/function.h"
#include "errors.h"

#include <pthread.h>

struct GpuirModule {
  Source source;
  /* Compiling uses up the IR, so only the first to compile takes it. Others parse again. */
  _Atomic(Module *) parsed;
};

struct GpuirFunction {
  Collector collector;
  pthread_mutex_t lock;
  Module *m;
  Device *device; /* The first. */
  Function function;
};
