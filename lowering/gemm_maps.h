/* How Hopper's copy engine reaches a gemm's operands and its result. */
#pragma once

#include "gemm.h"
#include "tensor_map.h"

/* Matrices as a map of rank 4, whose two outer axes together count the batch. If they are slices
 * of a buffer, the last axis counts a start instead. */
typedef struct Mapped {
  Boxed boxed;
  const Index *inner_batches;
  bool transposed;    /* The contiguous axis is the rows. */
  const Scope *start; /* Returns the start for `batch`, if there is one. */
} Mapped;

/* These return whether TMA can reach the matrices where they are. */
bool map_operand(const Gemm *g, Operand operand, const Index *rows, Mapped *mapped);
bool map_result(const Gemm *g, Mapped *mapped);
/* The code of a `Mapped` for the kernel's `batch`, whose boxes have so many rows of 128 bytes. */
const char *mapped_code(const Gemm *g, const Mapped *mapped, int rows, Access access);

/* In gemm_pack.c, for operands that it cannot. */

/* Whether a copy of the operand is quickest made with its rows contiguous. */
bool packs_transposed(const Gemm *g, Operand operand, const Index *rows);
/* The size of a copy, where `size` says what a symbolic size is taken for. */
double packed_bytes(const Gemm *g, Operand operand, const Index *rows, const Type *element,
                    bool transposed, double (*size)(const Index *));
/* What a copy adds to the time, in cycles. */
double estimate_pack(const Gemm *g, Operand operand, const Index *rows, const Type *element,
                     bool transposed);
/* Launches a kernel that copies operand A (0) or a B (1 or 2) to scratch memory, and maps that. */
bool lower_pack(const Gemm *g, int which, const Type *element, bool transposed, Mapped *mapped);
