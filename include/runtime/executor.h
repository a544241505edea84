/* Runs a lowered function: its frame becomes a list of launches, which can be replayed. */
#pragma once

#include "runtime/memory.h"

typedef struct Executable {
  const Frame *frame;
  Device *device;
  OpList launches; /* The op of each of the frame's invocations. */
  Kernel **kernels;
} Executable;

/* Checks that a lowered module is one that we can read, and finds its target. NULL after errors. */
const Target *lowered_target(Module *m);
/* Checks that the function holds only ops of the host program. */
bool lowered_verify(Module *m, const Op *function);

/* Compiles and loads the kernels that this frame launches. */
bool executable_load(Executable *executable, const Frame *frame, Device *device,
                     const Target *target);

/* Fills in one launch for each of the executable's, on this memory and in its arena. */
bool executable_bind(const Executable *executable, Memory *memory, Launch *launches);

/* Runs those launches, as the frame's junctions direct, and waits for them. */
bool executable_run(const Executable *executable, Memory *memory, const Launch *launches);
