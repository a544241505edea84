/* Finds the latest access to any byte of a buffer, in logarithmic time.
 *
 * The footprints of a function's memrefs are laid on one line, and cut at each other's ends. Marks
 * hold a number, usually a time, for each piece. */
#pragma once

#include "ir/buffer.h"

typedef struct Footprints {
  Arena *arena;
  Map pieces; /* From a memref to its Span of pieces. */
  int piece_count;
  int *roots; /* For each piece, the first piece of its root. */
} Footprints;

Footprints footprints_create(Arena *arena, const Op *function);
Span footprints_pieces(const Footprints *footprints, const Value *buffer);
/* The same for all buffers that may share memory. */
static inline int footprints_root(const Footprints *footprints, const Value *buffer) {
  return footprints->roots[footprints_pieces(footprints, buffer).first];
}

/* All start at 0, and only rise. */
typedef struct Marks {
  const Footprints *footprints;
  struct MarkNode *nodes;
  int everywhere;
} Marks;

Marks marks_create(const Footprints *footprints);
void marks_raise(Marks *marks, const Value *buffer, int mark);
/* Raises all that the op, or one inside it, may READ or WRITE. */
void marks_raise_accessed(Marks *marks, const Op *op, Access access, int mark);
int marks_highest(const Marks *marks, const Value *buffer);

/* For each load and store of the numbered body, by number, the number of the next op that may write
 * any of its bytes, or INT_MAX. */
int *footprints_next_writes(const Footprints *footprints, const Block *body);

/* The memref of a load or a store. */
static inline Value *accessed_buffer(const Op *op) { return op_operand(op, op->operand_count - 1); }
