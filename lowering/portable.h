/* What the portable family's kernels share: the tile layer, and the loaders that feed it. */
#pragma once

#include "scope.h"

enum { TILE_ROW_BYTES = 128 };

void include_tile_layer(Kernel *k);
/* Whether the scope's lanes find the value's elements side by side in memory. */
bool loads_a_run(Scope *s, Value *value, const Point *point);
/* Ends a loader's scope, by returning the value as a run of Element, which is `element`. */
void emit_operand(Scope *s, Value *value, const Point *point, const Type *element);
