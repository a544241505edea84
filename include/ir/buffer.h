/* Which memory a memref names, as far as the IR shows. */
#pragma once

#include "ir/ir.h"

/* Bytes of a root: an argument, an allocation or a global. */
typedef struct Footprint {
  Value *root;
  int64_t base;       /* The byte that the memref's offset counts from. May be DYNAMIC. */
  int64_t begin, end; /* Every element lies within these. */
  bool exact;         /* And they are no wider than the first and last element. */
} Footprint;

Footprint buffer_footprint(Value *buffer);

/* Two get_global ops give the same root if they name the same global. */
const void *root_identity(const Value *root);
bool footprints_overlap(Footprint a, Footprint b);
/* Whether they may share a byte. Unlike footprints, this tells columns of one matrix apart. */
bool buffers_overlap(Value *a, Value *b);
/* Whether each index names the same bytes in both. */
bool buffers_identical(Value *a, Value *b);
/* Whether the memref's elements fill its footprint. */
bool buffer_is_dense(const Type *memref);
/* A power of two, up to 16, that divides the address of the memref's first element. */
int64_t buffer_alignment(Value *buffer);

/* Whether XLA's tags make the argument a temporary, which is never supplied, saved or compared. */
bool argument_is_temporary(const Op *function, size_t index);
/* The result that may take the argument's memory, which the caller then no longer reads. Or -1. */
int64_t donated_to(const Op *function, size_t index);
