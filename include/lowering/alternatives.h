/* The lowering that `gpu-run --tune` times. */
#pragma once

#include "ir/lowered.h"

enum { ALTERNATIVES = 10 };

/* As --lower-to-hip, for a module of one function. Each fusion i for which `tuned[i]` holds is
 * computed again and again, by other plans. Plan j of fusion i has the `step` i ALTERNATIVES + j,
 * and the launch of its product has the `tuning` that asks for it. Plan 0 is the cost model's. */
bool lower_with_alternatives(Module *m, const Target *target, const bool *tuned);
