/* Generated code that reads a gemm's operands, whatever their layout and whatever computes them. */
#pragma once

#include "gemm.h"

/* How a thread reads an operand: so many elements at once, along k or else along the rows. */
typedef struct Reading {
  bool transposed;
  int run;
} Reading;

/* The longest run, of up to 16 bytes of the gemm's element, that is one aligned piece of the
 * largest buffer under the operand. */
Reading choose_reading(const Gemm *g, Operand operand, const Index *rows);
/* Defines `Run<Element, run> name(Int batch, Int row, Int k)`, for an operand with no guard. */
void define_loader(const Gemm *g, const char *name, Operand operand, const Index *rows,
                   Reading reading);

/* A loader in parts, between which nothing waits for memory. */
typedef struct Feed {
  Reading reading;
  bool computes;       /* It does more than to move and widen what it loads. */
  int index_registers; /* What finding a run takes, beyond a constant offset. */
  int fetch_bytes;     /* What a thread holds of a run that is on its way. */
  Value *buffer;       /* Where that comes from, or NULL. */
  bool is_verbatim;    /* A run is 16 aligned bytes of that buffer, as they lie. */
} Feed;

Feed choose_feed(const Gemm *g, Operand operand, const Index *rows);
/* Defines the struct `name` and its functions, as kernels/gemm_portable.hip describes them.
 * Only a verbatim feed can be direct. */
void define_feed(const Gemm *g, const char *name, Operand operand, const Index *rows,
                 Reading reading, bool is_direct);
