/* The portable family's gemm.
 *
 *   gemm_portable_tiles.c offers tilings ─▶ gemm_portable_cost.c times them
 *                                        ─▶ gemm_portable.c lowers the one that is chosen */
#pragma once

#include "gemm_loader.h"

enum { PORTABLE_THREADS = 256 };

/* A portable plan's context. */
typedef struct Tiling {
  const Type *element; /* What shared memory holds. */
  bool outer;          /* No matrix instruction takes it. */
  Feed feeds[3];       /* Of A, and of each B. */
  int out_run;
  int wave_rows, wave_columns; /* How many waves multiply, down and across. */
  int stage_bytes;
  int gathered_bytes; /* The sums on their way through shared memory, if they go that way. */
  int resident;       /* How many blocks a processor's registers hold. */
} Tiling;

/* The rows of the tile that feed `side` fills. */
static inline int feed_rows(const Gemm *g, const Plan *plan, int side) {
  return side ? plan->bn / g->products : plan->bm;
}

/* Whether that feed is copied to shared memory without registers, as only NVIDIA's can be. A copy
 * cannot turn a run, and it needs a stage that is not being read. Outer products are slower with
 * it. */
static inline bool feed_is_direct(const Gemm *g, const Plan *plan, int side) {
  const Tiling *t = plan->context;
  return target_is_nvidia(g->k->target) && plan->stages > 1 && !t->outer &&
         t->feeds[side].is_verbatim && !t->feeds[side].reading.transposed;
}

/* The type in which a matrix instruction takes the operands, or NULL. */
const Type *matrix_element(const Gemm *g);
double estimate_portable(const Gemm *g, const Plan *plan);
bool lower_portable(Gemm *g, const Plan *plan);
