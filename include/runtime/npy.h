/* NumPy's .npy files, which are read and written a piece at a time. */
#pragma once

#include "runtime/array.h"

#include <stdio.h>

typedef struct Npy {
  Diag *diag;
  const char *path;
  FILE *stream;
  long data_offset;
  bool consumed; /* The stream has left `data_offset`. */
  char kind;     /* As NumPy spells it: f, i, u, b, c or V. */
  int64_t element_bytes;
  bool big_endian, fortran_order;
  Ints shape;
  const char *format; /* The name of a narrow float's format, if the file says which it is. */
  char *mapping;
} Npy;

/* Reads the header. */
bool npy_open(Npy *npy, Diag *diag, Arena *arena, const char *path);
/* The same where the stream is open at `offset`, and the file takes `bytes` from there. */
bool npy_read_header(Npy *npy, Arena *arena, int64_t offset, int64_t bytes);
void npy_close(Npy *npy);

/* Both are false. The first says why a read fell short; EBADMSG stands for the second. */
bool npy_report_short(const Npy *npy);
bool npy_report_damaged(const Npy *npy);

static inline int64_t npy_bytes(const Npy *npy) {
  return saturating_multiply(ints_product(npy->shape), npy->element_bytes);
}
/* The elements, until the file is closed, or NULL unless it has them row-major and little-endian.
 * Writing to them does not change the file. */
char *npy_map(Npy *npy);

bool npy_holds(const Npy *npy, const Type *element);
/* As the IR would spell it: `4x8xf32`. */
const char *npy_shape_name(Arena *arena, const Npy *npy);

/* Calls `visit` with each piece of the file, and the matching piece of an array of its shape. */
bool npy_visit(Npy *npy, const Array *array, void *context,
               void (*visit)(void *context, const Array *piece, const Array *from_file));
bool npy_read(Npy *npy, const Array *array);

/* Errors stay in the stream. */
void npy_write_elements(FILE *stream, const Array *array);
void npy_write(FILE *stream, Arena *arena, const Array *array);
