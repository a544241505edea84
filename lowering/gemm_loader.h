/* Generated code that reads a gemm's operands, whatever their layout and whatever computes them. */
#pragma once

#include "gemm.h"

/* How a thread reads an operand: so many elements at once, along k or else along the rows. */
typedef struct Reading {
  bool transposed;
  int run;
} Reading;

/* The longest run of up to 16 bytes of the gemm's element that is one load. */
Reading choose_reading(const Gemm *g, Operand operand, const Index *rows);
/* Defines `Run<Element, run> name(Int batch, Int row, Int k)`. */
void define_loader(const Gemm *g, const char *name, Operand operand, const Index *rows,
                   Reading reading);
