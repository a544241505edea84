/* The contract between the lowering and the runtime. docs/lowered-modules.md describes it. */
#pragma once

#include "ir/ir.h"

enum { FORMAT_VERSION = 1 };
enum { MAX_MAP_RANK = 5 };

/* The operands of hip.launch. */
enum { LAUNCH_GRID, LAUNCH_FLOPS, LAUNCH_ARGUMENTS };

static inline bool module_is_lowered(const Module *m) {
  return op_attr(m->root, "hip.format_version");
}

static inline const Type *type_tensor_map(Module *m) {
  return type_get(m, (Type){TYPE_OPAQUE, .text = "!hip.tensor_map"});
}

/* Appends the kernel's headers that are not in `included` yet, and then its source. */
void kernel_source(Text *text, const Map *symbols, const Op *kernel, Map *included);

typedef enum Family {
  CDNA2, /* MFMA */
  CDNA3,
  RDNA2, /* No matrix instructions. */
  RDNA3, /* WMMA */
  RDNA4,
  AMPERE, /* mma.sync, on every NVIDIA chip since. */
  HOPPER, /* Also TMA and wgmma. */
} Family;

/* An architecture. Counts are those of a typical card, and only guide the cost model. */
typedef struct Target {
  const char *name;
  Family family;
  int wave, processors, shared_bytes;
} Target;

extern const Target targets[]; /* Ends with a NULL name. */

static inline bool target_is_nvidia(const Target *target) { return target->family >= AMPERE; }

/* Whether a launch can start while the one before it ends. */
bool target_starts_early(const Target *target);

/* NULL if there is none. */
const Target *target_named(const char *name);
/* Reports a name that is unknown, with those that are known. */
const Target *target_find(Module *m, Loc loc, const char *name);
