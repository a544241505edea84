/* Cholesky factorisation and triangular solves, a matrix at a time, in f64 or complex<f64>. */
#include "dialects/triangular.h"
#include "evaluate.h"

#include <cblas.h>
#include <math.h>

enum { PANEL = 64 };

/* Row-major, without gaps. A complex element has two parts. */
typedef struct Wide {
  double *data;
  int rows, columns, parts;
} Wide;

static double *wide_at(Wide wide, int64_t row, int64_t column) {
  return wide.data + (row * wide.columns + column) * wide.parts;
}

/* One matrix of a row-major batch. */
static Array matrix_of(const Array *batch, int64_t index, bool transposed) {
  Ints shape = {batch->sizes + batch->rank - 2, 2};
  Array matrix = array_dense(batch->element, batch->data, shape);
  matrix.data += index * array_count(&matrix) * element_bytes(batch->element);
  return transposed ? array_permuted(&matrix, INTS(1, 0)) : matrix;
}

static char *element_at(const Array *matrix, int64_t row, int64_t column) {
  return matrix->data + row * matrix->steps[0] + column * matrix->steps[1];
}

static Wide wide_like(Arena *scratch, Array matrix) {
  int parts = matrix.element->kind == TYPE_COMPLEX ? 2 : 1;
  return (Wide){NEW(scratch, double, array_count(&matrix) * parts), (int)matrix.sizes[0],
                (int)matrix.sizes[1], parts};
}

static void widen(Wide to, Array from, bool conjugates) {
  for (int i = 0; i < to.rows; i++)
    for (int j = 0; j < to.columns; j++) {
      Scalar value = scalar_load(from.element, element_at(&from, i, j));
      wide_at(to, i, j)[0] = value.real;
      if (to.parts > 1)
        wide_at(to, i, j)[1] = conjugates ? -value.imaginary : value.imaginary;
    }
}

static void narrow(Array to, Wide from, bool only_lower) {
  for (int i = 0; i < from.rows; i++)
    for (int j = 0; j < (only_lower ? i + 1 : from.columns); j++) {
      const double *parts = wide_at(from, i, j);
      scalar_store(to.element, element_at(&to, i, j),
                   (Scalar){0, parts[0], from.parts > 1 ? parts[1] : 0});
    }
}

/* Subtracts what the finished columns from `first` up to `column` give the next `width`. */
static void subtract_columns(Wide l, int first, int column, int width) {
  int n = l.rows;
  const double *finished = wide_at(l, column, first), minus_one[] = {-1, 0}, one[] = {1, 0};
  if (l.parts == 1)
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n - column, width, column - first, -1,
                finished, n, finished, n, 1, wide_at(l, column, column), n);
  else
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasConjTrans, n - column, width, column - first,
                minus_one, finished, n, finished, n, one, wide_at(l, column, column), n);
}

/* Gives `info`. LAPACK's potrf would leave the columns before a failure unfinished. */
static int32_t factor(Wide l) {
  int32_t info = 0;
  for (int j = 0; j < l.rows; j++) {
    if (j % PANEL == 0)
      subtract_columns(l, 0, j, MIN(PANEL, l.rows - j));
    else
      subtract_columns(l, j - j % PANEL, j, 1);
    double *pivot = wide_at(l, j, j);
    if (!info && !(*pivot > 0 && isfinite(*pivot)))
      info = j + 1;
    double root = *pivot = info ? NAN : sqrt(*pivot);
    if (l.parts > 1)
      pivot[1] = 0;
    for (int i = j + 1; i < l.rows; i++)
      for (int part = 0; part < l.parts; part++)
        wide_at(l, i, j)[part] /= root;
  }
  return info;
}

static int64_t count_matrices(const Array *batch) {
  return ints_product((Ints){batch->sizes, (size_t)batch->rank - 2});
}

/* An upper triangle is the lower one of the transpose. Gives how far the worst pivot cancelled. */
static double evaluate_cholesky(Ports ports) {
  const Array *input = &ports.at[0], *output = &ports.at[1], *infos = &ports.at[2];
  bool upper = !op_flag(ports.op, "is_lower");
  array_copy(output, input);
  array_set_bytes(infos, 0);
  if (!array_count(input))
    return 1;
  Wide l = wide_like(ports.scratch, matrix_of(input, 0, upper));
  double growth = 1;
  for (int64_t i = 0; i < count_matrices(input); i++) {
    Array a = matrix_of(input, i, upper);
    widen(l, a, false);
    ((int32_t *)infos->data)[i] = factor(l);
    narrow(matrix_of(output, i, upper), l, true);
    for (int j = 0; j < l.rows; j++)
      growth = fmax(growth,
                    scalar_load(a.element, element_at(&a, j, j)).real / pow(*wide_at(l, j, j), 2));
  }
  return growth;
}

static double norm_of(Wide wide, int row, int first, int end) {
  return cblas_dnrm2((end - first) * wide.parts, wide_at(wide, row, first), 1);
}

/* The size of the terms that T x sums, over that of b, supposing that they are independent. */
static double cancellation_in(Solve solve, Wide t, Wide x, double norm_of_b) {
  double norm_of_t = 0, norm_of_x = 0;
  for (int i = 0; i < t.rows; i++) {
    double beside = solve.lower ? norm_of(t, i, 0, i) : norm_of(t, i, i + 1, t.rows);
    norm_of_t = hypot(norm_of_t, hypot(beside, solve.unit_diagonal ? 1 : norm_of(t, i, i, i + 1)));
    norm_of_x = hypot(norm_of_x, norm_of(x, i, 0, x.columns));
  }
  return norm_of_t * norm_of_x / sqrt(t.rows) / norm_of_b;
}

/* Gives how far the worst system cancelled. */
static double evaluate_solve(Ports ports) {
  const Array *a = &ports.at[0], *b = &ports.at[1], *output = &ports.at[2];
  if (!array_count(b))
    return 1;
  Solve solve = solve_of(ports.op);
  Wide t = wide_like(ports.scratch, matrix_of(a, 0, false));
  Wide x = wide_like(ports.scratch, matrix_of(b, 0, solve.transposes_b));
  CBLAS_UPLO triangle = solve.lower ? CblasLower : CblasUpper;
  CBLAS_DIAG diagonal = solve.unit_diagonal ? CblasUnit : CblasNonUnit;
  double growth = 1;
  for (int64_t i = 0; i < count_matrices(b); i++) {
    widen(t, matrix_of(a, i, solve.transposes_a), solve.conjugates_a);
    widen(x, matrix_of(b, i, solve.transposes_b), false);
    double norm_of_b = 0;
    for (int row = 0; row < x.rows; row++)
      norm_of_b = hypot(norm_of_b, norm_of(x, row, 0, x.columns));
    if (t.parts == 1)
      cblas_dtrsm(CblasRowMajor, CblasLeft, triangle, CblasNoTrans, diagonal, x.rows, x.columns, 1,
                  t.data, t.columns, x.data, x.columns);
    else
      cblas_ztrsm(CblasRowMajor, CblasLeft, triangle, CblasNoTrans, diagonal, x.rows, x.columns,
                  (const double[]){1, 0}, t.data, t.columns, x.data, x.columns);
    narrow(matrix_of(output, i, solve.transposes_b), x, false);
    growth = fmax(growth, cancellation_in(solve, t, x, norm_of_b));
  }
  return growth;
}

/* Each element is a sum of up to n terms. As for a softmax, only the largest growth on the way
 * counts, since a solve with a factor mostly undoes the errors that it inherits. */
Noise evaluate_triangular(Ports ports, Noise operands) {
  double growth = (ports.op->kind == OP_CHOLESKY ? evaluate_cholesky : evaluate_solve)(ports);
  double epsilon = epsilon_of(ports.at->element), n = (double)ports.at->sizes[ports.at->rank - 1];
  Noise noise = noise_magnified(operands, growth);
  noise.summing = MAX(noise.summing, sqrt(n) * epsilon * fmin(growth, MAX_GROWTH));
  noise.own = epsilon, noise.shift = 0, noise.by_rows = false;
  return noise;
}
