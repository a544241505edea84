/* Batch normalisation with given statistics. */
#include "dialects/product.h"
#include "hooks.h"

enum { OPERAND, SCALE, OFFSET, MEAN, VARIANCE, OUTPUT };

bool batch_norm_check_shapes(ShapeCheck *check, const Op *op) {
  int64_t feature = op_integer(op, "feature_index", 0);
  bool ok = are_dimensions(check, op, "'feature_index'", INTS(feature),
                           type_rank(operand_type(op, OPERAND)));
  for (int port = SCALE; ok && port < OUTPUT; port++)
    ok = has_rank(check, op, port, 1) && same_size(check, op, port, 0, OPERAND, feature);
  return ok && same_shape(check, op, OUTPUT, OPERAND);
}

/* Everything is computed in at least f32, and rounded once at the end. */
void batch_norm_decompose(Builder *b, const Op *op, Value **ports) {
  const Type *result = port_type(op, OUTPUT)->element, *wide = result;
  Value *inputs[OUTPUT];
  for (int port = OPERAND; port < OUTPUT; port++)
    wide = accumulator_type(b->m, ports[port]->type->element, wide);
  for (int port = OPERAND; port < OUTPUT; port++)
    inputs[port] = build_convert(b, ports[port], wide);
  Value *epsilon = build_splat(b, op_float(op, "epsilon", 0), 0, inputs[VARIANCE]);
  Value *inverse = build_unary(b, OP_RSQRT, build_binary(b, OP_ADD, inputs[VARIANCE], epsilon));
  Value *factor = build_binary(b, OP_MULTIPLY, inputs[SCALE], inverse), *x = inputs[OPERAND];
  Ints feature = INTS(op_integer(op, "feature_index", 0));
  x = build_binary(b, OP_SUBTRACT, x, build_broadcast(b, inputs[MEAN], feature, x));
  x = build_binary(b, OP_MULTIPLY, x, build_broadcast(b, factor, feature, x));
  x = build_binary(b, OP_ADD, x, build_broadcast(b, inputs[OFFSET], feature, x));
  ports[OUTPUT] = build_convert(b, x, result);
}
