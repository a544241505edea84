/* How far a correct attention kernel may stray. docs/numbers.md explains the terms. */
#include "attention.h"

#include <math.h>

#define F32_EPSILON 0x1p-23
#define EXP2_EPSILON 0x1p-22

ErrorModel attention_error_model(const Attention *a) {
  const Type *query = a->tensors[QUERY]->type;
  const FloatFormat *format = query->element->format;
  double roundings = 1, narrow = 0;
  for (const Op *op = a->rewrite ? a->rewrite->first : NULL; op; op = op->next) {
    double own =
        op->result_count && !noise_is_exact(op) ? epsilon_of(op->results->type->element) : 0;
    roundings += own > 0;
    narrow = hypot(narrow, own > F32_EPSILON ? own : 0);
  }
  bool rounds = format->bits < 32;
  return (ErrorModel){sqrt((double)query->shape.at[WIDTH]) * F32_EPSILON,
                      sqrt(roundings) * F32_EPSILON, narrow, rounds ? float_epsilon(format) : 0,
                      rounds ? float_decode(format, 1) : 0};
}

static double square(double x) { return x * x; }

void attention_add_errors(Row *row, const ErrorModel *model, Exposure exposure, double e,
                          const double t[2], double unit, double value_squared) {
  /* An absolute error in a score is a relative one in its probability. */
  Errors score = {model->of_product * exposure.product + model->of_size * exposure.size +
                      EXP2_EPSILON,
                  model->of_region * exposure.size, MAX(exposure.product, exposure.size)};
  /* A key that was dropped still moves the others, through the sum. */
  double term = fabs(t[0]), weight = MAX(term, e);
  double rounding = MAX(model->probability * term, MIN(term, model->least_probability * unit));
  row->squares.summing += square(weight * score.summing) * value_squared;
  row->squares.rounding += (square(weight * score.rounding) + square(rounding)) * value_squared;
  row->squares.inherited += (square(weight * score.inherited) + square(term)) * value_squared;
  row->flushed += t[1] == 0 ? term * sqrt(value_squared) : 0;
  row->logarithm.summing += e * score.summing;
  row->logarithm.rounding += e * score.rounding;
  row->logarithm.inherited += e * score.inherited;
  row->keys++;
}

/* Keeps the larger of each, and passes over those that are not finite. */
static void raise_errors(Errors *worst, Errors errors, double factor) {
  if (isfinite((errors.summing + errors.rounding + errors.inherited) * factor))
    *worst = (Errors){MAX(worst->summing, errors.summing * factor),
                      MAX(worst->rounding, errors.rounding * factor),
                      MAX(worst->inherited, errors.inherited * factor)};
}

static Noise noise_from(Errors shares, Noise operands, const Type *element) {
  Noise inherited = noise_magnified(operands, shares.inherited);
  return (Noise){MAX(shares.summing, inherited.summing), hypot(shares.rounding, inherited.rounding),
                 epsilon_of(element), operands.spread, .magnified = inherited.magnified};
}

static double row_rms(const Array *output, int64_t row) {
  Array one = array_dense(output->element, output->data + row * output->steps[ROW],
                          INTS(output->sizes[WIDTH]));
  return array_rms(&one);
}

/* Rows that see few keys are larger than the rest, and so are their errors. */
static Noise output_noise(const Array *output, const Row *rows, int64_t count, Errors shares,
                          Noise operands) {
  double rms = array_rms(output), spread = 1;
  for (int64_t i = 0; rms > 0 && i < count; i++) {
    const Row *row = &rows[i];
    double size = fmax(rms, row_rms(output, i));
    spread = MAX(spread, size / rms);
    raise_errors(&shares,
                 (Errors){sqrt(row->squares.summing), sqrt(row->squares.rounding) + row->flushed,
                          sqrt(row->squares.inherited)},
                 fabs(row->gain) / row->sum / size);
  }
  Noise noise = noise_from(shares, operands, output->element);
  noise.by_rows = operands.spread <= 1 || operands.by_rows;
  noise.spread = MAX(operands.spread, spread);
  return noise;
}

void attention_noise(Ports ports, const Attention *a, const Row *rows, Noise operands,
                     Noise *results) {
  const Array *output = &ports.at[a->ports[OUTPUT]];
  int64_t count = array_count(output) / output->sizes[WIDTH], longest = 1, empty = 0;
  Errors logarithm = {0};
  for (int64_t i = 0; i < count; i++) {
    raise_errors(&logarithm, rows[i].logarithm, 1 / rows[i].sum);
    longest = MAX(longest, rows[i].keys);
    empty += rows[i].max == -INFINITY;
  }
  Errors least = {sqrt((double)longest) * F32_EPSILON, attention_error_model(a).probability / 2, 1};
  logarithm.summing += least.summing;
  Noise of_output = output_noise(output, rows, count, least, operands);
  for (AttentionTensor tensor = OUTPUT; tensor < ATTENTION_TENSORS; tensor++) {
    if (a->ports[tensor] < ports.op->operand_count || tensor == RNG_DUMP)
      continue;
    const Array *array = &ports.at[a->ports[tensor]];
    Noise *noise = &results[a->ports[tensor] - ports.op->operand_count];
    bool is_logarithm = tensor == STATS || tensor == ROW_MAX;
    /* A score that is taken for a fill value may yet be a product. */
    Errors shares = {is_logarithm ? attention_error_model(a).of_product : 0};
    raise_errors(&shares, logarithm, is_logarithm ? 1 / array_rms(array) : 2);
    *noise = tensor == OUTPUT ? of_output : noise_from(shares, operands, array->element);
    if (tensor == AMAX_O)
      *noise = (Noise){of_output.summing, of_output.rounding, noise->own};
    if (is_logarithm || (a->empty_rows_are_nan && array->rank == ATTENTION_RANK))
      noise->undefined = (double)empty / (double)MAX(count, 1);
  }
}
