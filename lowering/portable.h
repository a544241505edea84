/* What the portable family's kernels share: the tile layer, and the loaders that feed it. */
#pragma once

#include "scope.h"

enum { TILE_ROW_BYTES = 128 };

void include_tile_layer(Kernel *k);
/* A processor's multiply-adds in a cycle, by matrix instructions or, if `plain`, without. */
double product_rate(const Target *target, const Type *element, bool plain);
/* Where the scope's lanes find the value's elements. All zeros, unless those lie side by side. */
typedef struct LoadedRun {
  Address first;
  int64_t access_bytes;
} LoadedRun;
LoadedRun loaded_run(const Scope *s, Value *value, const Point *point);
/* Makes a loader give zeros unless its parameter `inside` holds. If it `only_loads`, that takes no
 * branch. */
void guard_loader(Scope *s, bool only_loads);
/* Ends a loader's scope, by returning the value as a run of `element`. */
void emit_operand(Scope *s, Value *value, const Point *point, const Type *element);
