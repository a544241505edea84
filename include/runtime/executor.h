/* Runs a lowered function: its frame becomes a list of launches, which can be replayed. */
#pragma once

#include "runtime/memory.h"

typedef struct Executable {
  const Frame *frame;
  Device *device;
  OpList launches;    /* The op of each of the frame's invocations. */
  Launch *unbound;    /* For each, all but its arguments. */
  size_t table_bytes; /* Of all its launches' tables. */
} Executable;

/* Where one run's buffers are. */
typedef struct Placement {
  Arena *arena;       /* For the launches' arguments. */
  char *const *roots; /* The address of each, as kernels see it. */
  char *tables;       /* Likewise, and a multiple of TENSOR_MAP_BYTES. */
  char *table_image;  /* On the host: what must be there before the launches run. */
} Placement;

/* Checks that a lowered module is one that we can read, and finds its target. NULL after errors. */
const Target *lowered_target(Module *m);
/* Checks that the function holds only ops of the host program. */
bool lowered_verify(Module *m, const Op *function);

/* Compiles and loads the kernels that this frame launches, in the frame's arena. Frames that share
 * the map `loaded`, which lives in the device's arena, share their kernels. */
bool executable_load(Executable *executable, const Frame *frame, Device *device,
                     const Target *target, Map *loaded);

/* For a launch whose last `words` arguments are a table. A multiple of TENSOR_MAP_BYTES. */
size_t launch_table_bytes(const Op *launch, int words);

/* Fills in one launch for each of the executable's, and the image of their tables. */
bool executable_place(const Executable *executable, Placement placement, Launch *launches);
/* The same on this memory and in its arena, with the tables sent to the device. */
bool executable_bind(const Executable *executable, Memory *memory, Launch *launches);

/* Runs those launches, as the frame's junctions direct, and waits for them. */
bool executable_run(const Executable *executable, char *const *roots, const Launch *launches);
