/* Lets a program that JAX compiled call a function. XLA then allocates the results, orders the
 * call on its own stream, and handles donation. */
#pragma once

#include "gpuir/gpuir.h"

#include <stdint.h>

/* The program names a function by number, since it may outlive that function. */
typedef struct Registered {
  GpuirFunction *function;
  int64_t number;
  struct Registered *next;
} Registered;

void xla_register(Registered *entry);
/* Waits for any call that is under way. */
void xla_unregister(const Registered *entry);

/* Each is an XLA_FFI_Handler. */
struct XlaCallFrame;
void *xla_call_on_host(struct XlaCallFrame *frame);
void *xla_call_on_cuda(struct XlaCallFrame *frame);
void *xla_call_on_rocm(struct XlaCallFrame *frame);
