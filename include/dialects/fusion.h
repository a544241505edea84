/* What a fusion holds, which picks its kernel. */
#pragma once

#include "ir/ir.h"

typedef enum FusionKind {
  FUSION_LOOP,
  FUSION_REDUCTION,
  FUSION_TRIANGULAR, /* A factorisation or a solve, which nothing joins. */
  FUSION_INDEXING,   /* An update, a sort or an op with windows, and what computes its operands. */
  FUSION_GEMM,
  FUSION_CONVOLUTION,
  FUSION_ATTENTION,
} FusionKind;

/* The kind of a fusion that holds this op and otherwise only ops of the loop kind. */
FusionKind op_fusion_kind(const Op *op);
FusionKind fusion_kind(const Op *fusion);
extern const char *const fusion_kind_names[];

/* Replaces a fusion of either form by its contents. */
void dissolve_fusion(Op *fusion);

/* A fusion reads before it writes, but a kernel's threads keep no such order. This gives each
 * fusion of `function` a copy of any input that it would overwrite, unless each element is
 * overwritten only by the thread that has read it. */
void separate_overlaps(Module *m, Op *function);
