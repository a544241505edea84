/* Follows rounding errors through a program, for the tolerance that docs/numbers.md gives. */
#include "dialects/product.h"
#include "evaluate.h"

#include <math.h>

double epsilon_of(const Type *element) {
  const FloatFormat *format = type_real_part(element)->format;
  return format ? float_epsilon(format) : 0;
}

Noise noise_join(Noise a, Noise b) {
  return (Noise){MAX(a.summing, b.summing), MAX(a.rounding, b.rounding), MAX(a.own, b.own),
                 MAX(a.spread, b.spread), .undefined = MAX(a.undefined, b.undefined)};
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
  case OP_DOT_GENERAL: return false;
  case OP_REDUCE:
    FOR_EACH_OP (nested, op_body(op))
      if (nested->result_count && epsilon_of(nested->results->type->element) &&
          !noise_is_exact(nested))
        return false;
    return true;
  default: return !op_has(op, ELEMENTWISE);
  }
}

/* How many terms each element of the result sums, and their typical size. */
static double count_terms(Ports ports, int port, double *typical) {
  const Op *op = ports.op;
  const Array *input = &ports.at[port - op->operand_count];
  Ints summed = op->kind == OP_REDUCE ? op_list(ports.m, op, "dimensions")
                                      : product_of(ports.m, op).contracting[LHS];
  double terms = 1;
  for (size_t i = 0; i < summed.count; i++)
    terms *= (double)input->sizes[summed.at[i]];
  *typical = array_rms(input) * (op->kind == OP_REDUCE ? 1 : array_rms(&ports.at[RHS]));
  return MAX(terms, 1);
}

Noise noise_after(Ports ports, int port, Noise operands) {
  const Op *op = ports.op;
  double own = epsilon_of(ports.at[port].element);
  if (!own)
    return (Noise){0};
  if (noise_is_exact(op))
    return operands;
  Noise noise = {operands.summing, hypot(operands.rounding, operands.own), own, operands.spread,
                 .undefined = operands.undefined};
  if (op->kind == OP_CONVERT)
    return noise;
  double accumulator = MIN(own, float_epsilon(&float_formats[FORMAT_F32])), typical;
  noise.summing = MAX(noise.summing, accumulator);
  if (op_has(op, ELEMENTWISE))
    return noise;
  double growth = sqrt(count_terms(ports, port, &typical)), size = array_rms(&ports.at[port]);
  double cancellation = size > 0 ? fmin(fmax(typical * growth / size, 1), MAX_GROWTH) : 1;
  noise.summing = MAX(noise.summing, growth * accumulator) * cancellation;
  noise.rounding *= cancellation;
  return noise;
}
