/* A grouped_gemm goes through --fuse-gemm as one op for each group, so that the rules and the caps
 * of a lone product apply to each. Their clusters are then gathered, and the ops joined again. */
#pragma once

#include "clusters.h"

/* The ops that stand for one grouped_gemm. They are neighbours in the function. */
typedef LIST(OpList) Bundles;

/* Before graph_build. Groups whose results are unused are left out. */
Bundles split_groups(Graph *g);
/* After graph_build: finds the `lineage` of each node. */
void trace_groups(Graph *g, Bundles bundles);
/* NULL, or the reason why the node cannot be in the epilogue of this one. */
const char *check_group_epilogue(const Node *node, const Node *group);
/* Whether a group of a grouped_gemm can say all that the op does, with no kernel for its views. */
bool op_is_plain_product(Module *m, const Op *op);
/* Replaces the plain products among `ops`, which are in order and alike, by one grouped_gemm at the
 * place of the last. No result may have been used before that. */
void join_groups(Module *m, OpList ops);
