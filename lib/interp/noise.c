/* Follows rounding errors through a program, for the tolerance that docs/numbers.md gives. */
#include "dialects/convolution.h"
#include "dialects/indexing.h"
#include "dialects/product.h"
#include "evaluate.h"

#include <math.h>
#include <stdlib.h>

double epsilon_of(const Type *element) {
  const FloatFormat *format = type_real_part(element)->format;
  return format ? float_epsilon(format) : 0;
}

static bool needs_spread(Noise noise) { return noise.spread > 1 && !noise.by_rows; }

Noise noise_join(Noise a, Noise b) {
  return (Noise){MAX(a.summing, b.summing),
                 MAX(a.rounding, b.rounding),
                 MAX(a.own, b.own),
                 MAX(a.spread, b.spread),
                 (a.by_rows || b.by_rows) && !needs_spread(a) && !needs_spread(b),
                 MAX(a.undefined, b.undefined),
                 MAX(a.magnified, b.magnified),
                 MAX(a.shift, b.shift)};
}

Noise noise_of_operands(const Op *op, const Noise *each) {
  Noise all = {0};
  for (int i = 0; i < op->operand_count; i++)
    all = noise_join(all, each[i]);
  return all;
}

Noise noise_magnified(Noise noise, double growth) {
  double more = fmax(fmin(growth, MAX_GROWTH) / MAX(noise.magnified, 1), 1);
  noise.summing *= more;
  noise.rounding = hypot(noise.rounding, noise.own) * more;
  noise.own = 0;
  noise.magnified = noise.summing || noise.rounding ? MAX(noise.magnified, 1) * more : 0;
  return noise;
}

double noise_total(Noise noise) { return 16 * noise.summing + 2 * noise.rounding; }

bool noise_is_exact(const Op *op) {
  switch (op->kind) {
  case OP_COMPLEX:
  case OP_COPY:
  case OP_CLAMP:
  case OP_IMAG:
  case OP_MAXIMUM:
  case OP_MINIMUM:
  case OP_NEGATE:
  case OP_REAL:
  case OP_SELECT: return true;
  case OP_CONVOLUTION:
  case OP_DOT_GENERAL:
  case OP_RAGGED_GEMM: return false;
  case OP_REDUCE:
  case OP_REDUCE_WINDOW:
  case OP_SCATTER:
  case OP_SELECT_AND_SCATTER:
    FOR_EACH_OP (nested, op->regions[op->region_count - 1].first)
      if (nested->result_count && epsilon_of(nested->results->type->element) &&
          !noise_is_exact(nested))
        return false;
    return true;
  default: return !op_has(op, ELEMENTWISE);
  }
}

/* Over all outputs, the mean number of products that fall on the input rather than its padding or
 * its holes. Counting those too would look like cancellation, and widen the tolerance. */
static double count_taps(Ports ports) {
  Convolution c = convolution_of(ports.m, ports.op);
  double terms = (double)ports.at[RHS].sizes[c.filter_input];
  for (const ConvolutionAxis *axis = c.axes; axis < c.axes + c.axis_count; axis++) {
    double landed = 0;
    for (int64_t position = 0; position < axis->output_size; position++)
      for (int64_t tap = 0; tap < axis->taps; tap++)
        landed += convolution_source(axis, position, tap) >= 0;
    terms *= landed / (double)MAX(axis->output_size, 1);
  }
  return terms;
}

/* How many terms each element of the result sums, and their typical size. */
static double count_terms(Ports ports, int port, double *typical) {
  const Op *op = ports.op;
  const Array *input = &ports.at[port - op->operand_count];
  if (combiner_of(op)) {
    /* Few of a scatter's indices may meet, so its sums say nothing of cancellation. */
    *typical = op->kind == OP_REDUCE_WINDOW ? array_rms(input) : 0;
    return (double)(op->kind == OP_SCATTER ? MAX(array_count(&ports.at[op->result_count]), 1)
                                           : pooling_of(ports.m, op).taps);
  }
  *typical = array_rms(input) * (op->kind == OP_REDUCE ? 1 : array_rms(&ports.at[RHS]));
  if (op->kind == OP_CONVOLUTION)
    return MAX(count_taps(ports), 1);
  Ints summed = op->kind == OP_REDUCE ? op_list(ports.m, op, "dimensions")
                                      : product_of(ports.m, op).contracting[LHS];
  double terms = 1;
  for (size_t i = 0; i < summed.count; i++)
    terms *= (double)input->sizes[summed.at[i]];
  return MAX(terms, 1);
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of a sample, so that a few rows of fill values do not count. Where some rows are far
 * steeper than most, as with a bias for each head, half of the largest other sample. */
static double typical_magnitude(const Array *array) {
  enum { SAMPLES = 101, LEAST_FILL = 4096 };
  double samples[SAMPLES] = {0}, largest = 0;
  size_t count = 0;
  for (int64_t i = 0; array_count(array) && i < SAMPLES; i++) {
    int64_t at = array_count(array) * i / SAMPLES * element_bytes(array->element);
    double value = fabs(scalar_load(array->element, array->data + at).real);
    if (isfinite(value))
      samples[count++] = value;
    if (value < LEAST_FILL)
      largest = MAX(largest, value);
  }
  qsort(samples, count, sizeof *samples, compare_doubles);
  return MAX(samples[count / 2], largest / 2);
}

/* The largest element of a row is taken to be three times its rms. */
static double spread_of(const Array *array) {
  Statistics s = {0};
  statistics_add(&s, array);
  return fmax(MAX(s.greatest, -s.least) / (3 * statistics_rms(&s)), 1);
}

/* Whether each row of the result comes from one row of an operand, and is long enough to measure.
 */
static bool keeps_rows(Ports ports, const Array *result) {
  enum { SHORTEST_ROW = 16 };
  const Op *op = ports.op;
  int last = result->rank - 1;
  if (op->kind == OP_CONVERT || op->kind == OP_COPY)
    return true;
  if (last < 0 || result->sizes[last] < SHORTEST_ROW)
    return false;
  switch (op->kind) {
  case OP_TRANSPOSE: return op_list(ports.m, op, "permutation").at[last] == last;
  case OP_DYNAMIC_RESHAPE:
  case OP_RESHAPE:
    return ports.at->rank && ports.at->sizes[ports.at->rank - 1] == result->sizes[last];
  case OP_RAGGED_GEMM:
  case OP_DOT_GENERAL: return product_of(ports.m, op).free[RHS].count;
  default: return op_has(op, ELEMENTWISE);
  }
}

static Noise after_rounding(Ports ports, int port, Noise noise) {
  const Op *op = ports.op;
  noise.rounding = hypot(noise.rounding, noise.own);
  noise.own = epsilon_of(ports.at[port].element);
  if (op->kind == OP_CONVERT)
    return noise;
  double accumulator = MIN(noise.own, float_epsilon(&float_formats[FORMAT_F32])), typical;
  noise.summing = MAX(noise.summing, accumulator);
  if (op_has(op, ELEMENTWISE))
    return noise;
  double growth = sqrt(count_terms(ports, port, &typical)), size = array_rms(&ports.at[port]);
  double cancellation = size > 0 ? fmin(fmax(typical * growth / size, 1), MAX_GROWTH) : 1;
  if (ports.short_sums && product_allows_short_sums(op))
    noise.summing = MAX(noise.summing, SHORT_SUM_EPSILON);
  noise.summing = MAX(noise.summing, growth * accumulator) * cancellation;
  if (product_allows_tf32(op))
    noise.rounding = hypot(noise.rounding, TF32_ROUNDING);
  noise.rounding *= cancellation;
  return noise;
}

/* In exp(score - maximum), the scores' absolute errors become relative ones. The difference's own
 * rounding does not grow, since it is small wherever the weight is large. */
static Noise of_shifted_scores(Noise difference) {
  double own = difference.own;
  difference.own = 0;
  Noise noise = noise_magnified(difference, difference.shift);
  noise.own = own, noise.spread = 1;
  return noise;
}

Noise noise_after(Ports ports, int port, const Noise *each) {
  const Op *op = ports.op;
  const Array *result = &ports.at[port];
  Noise operands = noise_of_operands(op, each);
  if (!epsilon_of(result->element))
    return (Noise){0};
  if (op->kind == OP_EXPONENTIAL && operands.shift)
    operands = of_shifted_scores(operands);
  if (op->kind == OP_SUBTRACT && operands.own)
    operands.shift = fmax(typical_magnitude(&ports.at[1]), 1);
  else if (op->kind != OP_CONVERT && !noise_is_exact(op))
    operands.shift = 0;
  /* After a softmax, a product's rows differ in size, as they do once divided by their sums. */
  bool is_product = op->kind == OP_DOT_GENERAL || op->kind == OP_RAGGED_GEMM;
  if (is_product && operands.spread)
    operands.by_rows = each[LHS].spread && !needs_spread(each[LHS]) && !each[RHS].spread;
  if (is_product ? operands.spread > 0 : op->kind == OP_DIVIDE && operands.spread > 1)
    operands.spread = fmax(operands.spread, spread_of(result));
  operands.by_rows = operands.by_rows && keeps_rows(ports, result);
  return noise_is_exact(op) ? operands : after_rounding(ports, port, operands);
}
