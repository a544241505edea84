/* Stands in for ROCm's driver, libhsa-runtime64, so that the real HIP runtime works with no GPU.
 * It is preloaded. What it leaves out falls to the real driver, which answers that it has not been
 * started. Each dispatch runs the cpu device's build of the source that hiprtc compiled.
 *
 * GPUIR_CACHE      Must be set, because the sources are kept there.
 * STAND_IN_GPUS    Their architectures, with commas between.
 * STAND_IN_HIPRTC  The path of the real hiprtc.
 * STAND_IN_FAULT   What fails: "allocation", "load", or the name of a kernel.
 * STAND_IN_LOG     Set, it has each of our dispatches printed. */
#pragma once

#include "support/text.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>

#define OK HSA_STATUS_SUCCESS
/* For functions that answer a question through `value`. */
#define ANSWER(Type, ...) (memcpy(value, &(__typeof__(Type)){__VA_ARGS__}, sizeof(Type)), OK)
#define DIE(...) (fprintf(stderr, "stand-in: " __VA_ARGS__), fputc('\n', stderr), _Exit(3))

static inline void *object_of(uint64_t handle) { return (void *)(uintptr_t)handle; }

static inline bool fault_is(const char *name) {
  const char *fault = getenv("STAND_IN_FAULT");
  return fault && string_is(fault, name);
}

/* agents.c */
const char *agent_architecture(hsa_agent_t agent);

/* signals.c */
uint64_t timestamp(void);
/* Waits until the value is 0. */
void signal_await(hsa_signal_t signal);
/* Says that work which began at `start` is done. The signal may be null. */
void signal_complete(hsa_signal_t signal, uint64_t start);

/* kernels.c. False is a fault that the queue reports. */
bool dispatch(const hsa_kernel_dispatch_packet_t *packet);

/* hiprtc.c. The file that holds the source of a code object. */
const char *source_path(Arena *arena, const void *code, size_t bytes);
