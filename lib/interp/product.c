/* dot_general and ragged_gemm. Operands become batches of matrices, which are multiplied a panel at
 * a time in the widest type of their kind: f64, complex<f64> or 64-bit integers. */
#include "dialects/product.h"
#include "evaluate.h"
#include "runtime/parallel.h"

#include <cblas.h>
#include <inttypes.h>

enum { PANEL = 2048, PANEL_DEPTH = 1024 };

/* Part of a row-major matrix, and its widened copy, which has no gaps. */
typedef struct Panel {
  const Type *element;
  char *first;
  int64_t pitch, rows, columns;
  void *wide;
} Panel;

static int64_t wide_bytes(const Type *element) { return element->kind == TYPE_COMPLEX ? 16 : 8; }

static void widen_rows(void *context, int worker, int64_t begin, int64_t end) {
  const Panel *p = context;
  const Type *part = type_real_part(p->element);
  int64_t bytes = element_bytes(part), length = p->columns * wide_bytes(p->element) / 8;
  for (int64_t row = begin; row < end; row++) {
    const char *from = p->first + row * p->pitch;
    if (part->format)
      floats_load(part->format, from, bytes, length, (double *)p->wide + row * length);
    else
      for (int64_t i = 0; i < length; i++)
        ((int64_t *)p->wide)[row * length + i] = scalar_load(part, from + i * bytes).integer;
  }
}

static void round_rows(void *context, int worker, int64_t begin, int64_t end) {
  const Panel *p = context;
  const Type *part = type_real_part(p->element);
  int64_t bytes = element_bytes(part), length = p->columns * wide_bytes(p->element) / 8;
  for (int64_t row = begin; row < end; row++)
    for (int64_t i = 0; i < length; i++) {
      Scalar sum = {0};
      if (part->format)
        sum.real = ((const double *)p->wide)[row * length + i];
      else
        sum.integer = ((const int64_t *)p->wide)[row * length + i];
      sum.integer = type_is_bool(part) ? sum.integer != 0 : sum.integer;
      scalar_store(part, p->first + row * p->pitch + i * bytes, sum);
    }
}

static void for_rows(Panel *panel, void (*body)(void *, int, int64_t, int64_t)) {
  parallel_for(panel->rows, (1 << 17) / panel->columns, panel, body);
}

static void accumulate(const Panel *a, const Panel *b, const Panel *c) {
  int m = (int)c->rows, n = (int)c->columns, k = (int)a->columns;
  if (c->element->kind == TYPE_FLOAT) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a->wide, k, b->wide, n, 1,
                c->wide, n);
  } else if (c->element->kind == TYPE_COMPLEX) {
    const double one[] = {1, 0};
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, one, a->wide, k, b->wide, n,
                one, c->wide, n);
  } else {
    const uint64_t *x = a->wide, *y = b->wide;
    uint64_t *sums = c->wide;
    for (int i = 0; i < m; i++)
      for (int l = 0; l < k; l++)
        for (int j = 0; j < n; j++)
          sums[i * n + j] += x[i * k + l] * y[l * n + j];
  }
}

/* Gives an operand three dimensions, each of which stands for a group of its own. */
static Array gather(Arena *scratch, const Array *operand, const Ints groups[3]) {
  int64_t order[MAX_RANK], sizes[3] = {1, 1, 1};
  size_t rank = 0;
  for (int group = 0; group < 3; group++)
    for (size_t i = 0; i < groups[group].count; i++) {
      order[rank++] = groups[group].at[i];
      sizes[group] *= operand->sizes[groups[group].at[i]];
    }
  char *data = dense_copy(scratch, array_permuted(operand, (Ints){order, rank})).data;
  return array_dense(operand->element, data, (Ints){sizes, 3});
}

/* Moves a panel to the part of a matrix that starts at this index. */
static Panel part_of(const Array *matrices, Panel largest, int64_t batch, int64_t row,
                     int64_t column) {
  const int64_t *steps = matrices->steps;
  largest.first = matrices->data + batch * steps[0] + row * steps[1] + column * steps[2];
  largest.rows = MIN(largest.rows, matrices->sizes[1] - row);
  largest.columns = MIN(largest.columns, matrices->sizes[2] - column);
  return largest;
}

static Panel largest_panel(Arena *scratch, const Array *matrices, int64_t rows, int64_t columns) {
  Panel panel = {matrices->element, NULL, matrices->steps[1], MIN(rows, matrices->sizes[1]),
                 MIN(columns, matrices->sizes[2])};
  panel.wide =
      arena_alloc(scratch, (size_t)(panel.rows * panel.columns * wide_bytes(panel.element)));
  return panel;
}

void multiply_matrices(const Arena *like, const Array *a, const Array *b, const Array *c) {
  Arena scratch = arena_like(like);
  Panel of_a = largest_panel(&scratch, a, PANEL, PANEL_DEPTH);
  Panel of_b = largest_panel(&scratch, b, PANEL_DEPTH, PANEL);
  Panel of_c = largest_panel(&scratch, c, PANEL, PANEL);
  for (int64_t batch = 0; batch < c->sizes[0]; batch++)
    for (int64_t row = 0; row < c->sizes[1]; row += PANEL)
      for (int64_t column = 0; column < c->sizes[2]; column += PANEL) {
        Panel sums = part_of(c, of_c, batch, row, column);
        memset(sums.wide, 0, (size_t)(sums.rows * sums.columns * wide_bytes(c->element)));
        for (int64_t k = 0; k < a->sizes[2]; k += PANEL_DEPTH) {
          Panel x = part_of(a, of_a, batch, row, k), y = part_of(b, of_b, batch, k, column);
          for_rows(&x, widen_rows);
          for_rows(&y, widen_rows);
          accumulate(&x, &y, &sums);
        }
        for_rows(&sums, round_rows);
      }
  arena_destroy(&scratch);
}

void evaluate_product(Ports ports) {
  Product p = product_of(ports.m, ports.op);
  Arena *scratch = ports.scratch;
  Array a =
      gather(scratch, &ports.at[LHS], (Ints[]){p.batch[LHS], p.free[LHS], p.contracting[LHS]});
  Array b =
      gather(scratch, &ports.at[RHS], (Ints[]){p.batch[RHS], p.contracting[RHS], p.free[RHS]});
  Array c =
      array_dense(ports.at[2].element, ports.at[2].data, INTS(a.sizes[0], a.sizes[1], b.sizes[2]));
  multiply_matrices(scratch, &a, &b, &c);
}

static Array rows_of(const Array *matrix, int64_t first, int64_t count) {
  return array_dense(matrix->element, matrix->data + first * matrix->steps[0],
                     INTS(1, count, matrix->sizes[1]));
}

bool evaluate_ragged_product(Ports ports) {
  const Array *weights = &ports.at[RHS], *sizes = &ports.at[GROUP_SIZES], *output = sizes + 1;
  int64_t first = 0, rows = output->sizes[0];
  for (int64_t group = 0; group < sizes->sizes[0]; group++) {
    int64_t size = scalar_load(sizes->element, sizes->data + group * sizes->steps[0]).integer;
    if (size < 0 || size > rows - first)
      return diag_error(ports.m->diag, op_loc(ports.op),
                        "a group size is out of range: group %" PRId64 " has %" PRId64
                        " rows, and must have from 0 to the %" PRId64 " that are left of %" PRId64,
                        group, size, rows - first, rows);
    Array a = rows_of(&ports.at[LHS], first, size), c = rows_of(output, first, size);
    Array b = array_dense(weights->element, weights->data + group * weights->steps[0],
                          INTS(1, weights->sizes[1], weights->sizes[2]));
    multiply_matrices(ports.scratch, &a, &b, &c);
    first += size;
  }
  Array rest = rows_of(output, first, rows - first);
  array_set_bytes(&rest, 0);
  return true;
}
