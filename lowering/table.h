/* One kernel for many problems that are alike. Whatever differs between them is a column of a table
 * in device memory, and each problem has a row.
 *
 * The kernel is generated from a fusion that is in no module and stands for them all. Its values
 * take their shapes and addresses from the table, in terms of symbols that are columns. */
#pragma once

#include "scope.h"

struct Table {
  size_t rows;
  const Point *axes; /* The variables in which places are written. */
  Map shapes;        /* The Point of each tensor of the fusion. */
  Map places;        /* The Address of each of its buffers. For an iota, the offset is its value. */

  Map cells;            /* The values that a column stands for. */
  Map columns, symbols; /* By their cells. */
  Map *symbol_values;   /* For each row, from atom to Index. */
};

/* The kernel's fusion is empty so far. It shares the algebra of `first`. */
Kernel *table_kernel(const Kernel *first, size_t rows, const Point *axes);

/* These take an array with an entry for each row, which must outlive the kernel. */

/* A value that kernel_parameter takes, and that stands for indices, buffers or tensor maps. */
Value *table_column(Kernel *k, Value *const *cells);
/* Buffers of one element type. If they are all the same, that needs no column. */
Value *table_buffer(Kernel *k, Value *const *buffers);
/* Sizes that are never negative. NULL leaves a row's size open. */
const Index *table_size(Kernel *k, const Index *const *sizes);
/* Polynomials in the table's axes, each of which counts up to its entry in the row's shape. */
const Index *table_offset(Kernel *k, const Index *const *offsets, const Point *const *shapes);

/* NULL unless the value is a column. */
Value *const *table_cells(const Kernel *k, const Value *value);
/* What an index comes to in one row. */
const Index *table_index_in(Kernel *k, const Index *index, size_t row);
Address table_address(Kernel *k, const Value *value, const Point *point);
