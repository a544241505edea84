/* The steps from text to a lowered function on a device. gpuir.h takes them in one call. gpu-run
 * takes them one by one, since it draws inputs and keeps references for the interpreter between. */
#pragma once

#include "passes/pass.h"
#include "runtime/device.h"

typedef struct Request {
  const char *entry, *device, *target; /* The first and the last may be NULL. */
  bool allow_tf32;
  const char *dashes; /* What messages put before the name of an option. */
} Request;

/* program.c */

/* NULL after errors. */
Module *program_parse(const Arena *like, Diag *diag, Source source);
/* Leaves NULL where neither the module nor the request names a target. */
bool program_find_target(Module *m, Request request, const Target **target);
/* Finds the entry function, drops what it does not reach, and checks the rest. NULL after errors.
 */
Op *program_find_entry(Module *m, Request request);
Step *program_pipeline(Module *m, const Target *target);
Op *function_named(Module *m, const char *name);
/* The name in its `loc(...)`, or NULL. */
const char *argument_name(const Op *function, size_t index);

/* devices.c */

typedef struct DeviceKind {
  const char *name;
  Device *(*open)(Diag *, Arena *, int ordinal, const char **why);
  bool nvidia;
} DeviceKind;

/* In the order that `auto` tries them. Ends with a NULL name. */
extern const DeviceKind device_kinds[];

typedef struct Choice {
  const Target *target; /* What the device must run. If NULL, it becomes the device's own. */
  bool quiet;           /* There is no warning of a GPU that no target suits. */
  Device *device;
  const char *passed_over; /* A line for each device that `auto` tried first, or NULL. */
} Choice;

/* The device lives in the module's arena, and is for the caller to destroy. */
bool device_choose(Module *m, Request request, Choice *choice);
