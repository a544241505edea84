/* A fusion round products of matrices with one vector. See kernels/gemv.hip.
 *
 *   gemv.c reads it, chooses a team and launches ─▶ gemv_results.c generates the jobs */
#pragma once

#include "gemm_loader.h"

enum { GEMV_THREADS = 256 };

/* Stores of one size that need some of the same products. An item is an element of each, or as many
 * as a concatenation has pieces, since those need the same rows. */
typedef struct Share {
  OpList stores;
  int64_t count, pieces, piece_length;
} Share;

typedef struct Gemv {
  Kernel *k;
  LIST(Gemm) products; /* Each has the vector as A. */
  LIST(Share) shares;
  Reading reading;
  int team;
} Gemv;

/* Whether all products of a fusion of the gemm kind share one vector. */
bool suits_gemv(Kernel *k);
bool lower_gemv(Kernel *k);

/* gemv_results.c */

void gemv_find_shares(Gemv *v);
/* How many of a share's items one job takes. */
static inline int64_t items_in_job(const Gemv *v, int team) {
  return (int64_t)(GEMV_THREADS / team) * (v->reading.transposed ? v->reading.run : 1);
}
int64_t gemv_jobs(const Gemv *v, int team);
/* The most rows that an item needs, or 0 if a run of items does not need runs of rows. */
int gemv_rows_needed(const Gemv *v);
void gemv_define_take(const Gemv *v);
