/* When a buffer is in use, in a function whose control flow is flat. Times are ops' numbers. */
#pragma once

#include "ir/ir.h"

typedef struct Lifetime {
  int first, last;       /* Both are included. */
  int64_t bytes, offset; /* Its place in a workspace. */
} Lifetime;

typedef struct Timeline {
  Arena *arena;
  const struct Stretch *
      *stretches; /* For each time, the innermost loop or branch around it, or NULL. */
  ValueList views;
} Timeline;

/* Numbers the block's ops. */
Timeline timeline_create(Arena *arena, Block *body);

/* Follows an op's memref through its views. False if it may outlive the uses that the IR shows, or
 * if a view of symbolic size would seem to reach its neighbours in a workspace.
 *
 * An allocation holds nothing before its first use. A view may hold what was stored through
 * another, so it lives from time 0 unless its first use overwrites it all. */
bool find_lifetime(Timeline *timeline, Value *buffer, Lifetime *life);

/* Rounds up to a workspace's alignment. A size that is too large stays so, and does not overflow.
 */
int64_t workspace_padded(int64_t bytes);
/* Whether the op allocates bytes as --plan-memory does. */
bool is_workspace(const Op *op);
/* Makes one, at the start of the function. */
Value *build_workspace(Module *m, Op *function, int64_t bytes);
