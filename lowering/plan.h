/* The ways to compute a product, a convolution or an attention. The op's `tuning` attribute narrows
 * them, and a cost model chooses among the rest. */
#pragma once

#include "kernel.h"

struct Gemm;
typedef struct Plan Plan;

/* A kernel template. Only those that compute a Gemm have more than a name. */
typedef struct Template {
  const char *name;
  /* In cycles, without the merge of slices. */
  double (*estimate)(const struct Gemm *g, const Plan *plan);
  bool (*lower)(struct Gemm *g, const Plan *plan);
  bool counts_in_int; /* It is offered only for sizes that allow that. */
} Template;

/* So many blocks, which take neighbouring tiles and share what they load. */
typedef struct Cluster {
  int down, across;
} Cluster;

/* Stages, a cluster or a split of 0 mean that the attribute has no say in them. */
struct Plan {
  const Template *kernel;
  int bm, bn, bk; /* Products share the bn columns. */
  int stages;     /* The most that fit, until a plan is chosen. */
  int fewest_stages;
  Cluster cluster;
  bool ping_pong;
  const void *context; /* The kernel's. */
  const Index *depth;  /* If the kernel pads the gemm's. */
  int split;
  double cycles;
};

typedef LIST(Plan) Plans;

/* The op's attribute, unless that names another target. */
const Attr *tuning_asked(const Kernel *k, const Op *op);
/* The split that an attribute asks for, or 0. */
int64_t tuned_split(const Attr *tuning);
/* Leaves the plans that the attribute allows, and gives them its stages. False after an error. */
bool apply_tuning(Kernel *k, const Op *op, const Attr *tuning, Plans *plans);
/* The one with the fewest cycles or, for --tune, one of those that differ usefully from it. */
const Plan *best_plan(Kernel *k, Plans plans);
/* The attribute that asks for exactly this plan, if --tune wants to know. */
const Attr *plan_tuning(Kernel *k, const Plan *plan);
