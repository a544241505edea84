/* The `tuning` attribute, which narrows the plans that the cost model chooses among. */
#pragma once

#include "gemm.h"

/* Leaves the plans that the gemm's attribute allows, and gives them its stages. False after an
 * error. */
bool apply_tuning(const Gemm *g, Plans *plans);
/* The split that the attribute asks for, or 0. */
int64_t tuned_split(const Gemm *g);
/* The attribute that asks for exactly this plan. */
const Attr *tuning_of(const Gemm *g, const Plan *plan);
/* For --tune: the best plan, and then others that differ usefully. Past the last, it is the last.
 */
const Plan *alternative_plan(const Gemm *g, const Plan *const *ranking, size_t count, int number);
