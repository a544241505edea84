/* The worklist driver that passes rewrite through. It erases dead ops, and offers the others to a
 * pattern until nothing changes. It owns Op.number while it runs. */
#pragma once

#include "ir/ir.h"

typedef struct Rewriter Rewriter;

/* Returns whether it changed the IR. */
typedef bool Pattern(Rewriter *rw, Op *op);

typedef struct RewriteOptions {
  int64_t max_iterations; /* Sweeps over all the ops. -1 is no limit, as below. */
  int64_t max_rewrites;   /* In each sweep. */
  bool bottom_up;
  bool once;      /* A change brings no op back, so the pattern sees each just once, in order. */
  bool keep_dead; /* Unused ops stay. */
} RewriteOptions;

#define REWRITE_ONCE_KEEPING_DEAD \
  ((RewriteOptions){.max_iterations = 1, .max_rewrites = -1, .once = true, .keep_dead = true})

struct Rewriter {
  Module *m;
  Arena arena; /* Lasts until the driver returns. */
  void *context;
  RewriteOptions options;
  OpList worklist;
};

/* Rewrites the ops inside `root`. Returns whether the last sweep found nothing to change. */
bool rewrite_within(Module *m, Op *root, Pattern *pattern, void *context, RewriteOptions options);

/* Makes `op` the next to be visited, unless it is waiting already. */
void rewriter_visit(Rewriter *rw, Op *op);
void rewriter_replace(Rewriter *rw, Op *op, Values results);
void rewriter_erase(Rewriter *rw, Op *op);
