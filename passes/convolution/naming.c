/* Recognises the convolution ops of lmhlo_gpu in fusions, as the reverse of their decomposition.
 *
 * Before:  lmhlo.fusion { store(maximum(convolution(%x, %w) + broadcast(%bias), 0), %y) }
 * After:   lmhlo_gpu.conv_forward_fused(%x, %w, %bias, %y, %scratch) {activation_mode = Relu}
 */
#include "../constants.h"
#include "dialects/product.h"
#include "rewrites.h"

#include <math.h>

/* activation(scale convolution + side_scale side + bias), computed in `element`. */
typedef struct Tail {
  Module *m;
  const Op *convolution;
  Convolution c;
  const Type *element;
  bool has_convolution;
  Value *bias, *side; /* Buffers. */
  double scale, side_scale, alpha;
  const char *activation;
} Tail;

/* A zero must have the same sign. */
static bool is_splat_of(const Value *value, double number) {
  double found;
  return splat_number(value, &found) && found == number && !signbit(found) == !signbit(number);
}

/* The other operand of a commutative op that has this constant, or NULL. */
static Value *beside_constant(const Value *value, OpKind kind, double number) {
  for (int i = 0; defined_by(value, kind) && i < 2; i++)
    if (is_splat_of(op_operand(value->op, i), number))
      return op_operand(value->op, !i);
  return NULL;
}

/* Takes off a multiplication by a constant. Zero would let the op skip an input and its NaNs. */
static Value *unscaled(Value *value, double *scale) {
  for (int i = 0; defined_by(value, OP_MULTIPLY) && i < 2; i++)
    if (splat_number(op_operand(value->op, i), scale) && isfinite(*scale) && *scale != 0)
      return op_operand(value->op, !i);
  *scale = 1;
  return value;
}

/* select(x < 0, f(x), x), or the same with x >= 0 or x > 0 and the branches exchanged. */
static Value *match_below_zero(Tail *t, const Op *select) {
  const Op *test = defined_by(op_operand(select, 0), OP_COMPARE);
  if (!test || !is_splat_of(op_operand(test, 1), 0))
    return NULL;
  const char *direction = attr_enum_name(op_attr(test, "comparison_direction"));
  bool below = string_is(direction, "LT");
  Value *x = op_operand(test, 0), *negative = op_operand(select, below ? 1 : 2);
  if ((!below && *direction != 'G') || op_operand(select, below ? 2 : 1) != x)
    return NULL;
  if (defined_by(negative, OP_EXPM1) && op_operand(negative->op, 0) == x)
    return t->activation = "Elu", x;
  /* Only a positive slope leaves the sign of a zero alone, whichever branch takes it. */
  if (unscaled(negative, &t->alpha) == x &&
      (t->alpha > 0 || (below && !op_attr(test, "compare_type"))))
    return t->activation = "LeakyRelu", x;
  return NULL;
}

/* Gives what the activation is applied to, which is the value itself if there is none. */
static Value *match_activation(Tail *t, Value *value) {
  const Op *op = value->op;
  Value *x = beside_constant(value, OP_MINIMUM, 6);
  if (x && (x = beside_constant(x, OP_MAXIMUM, 0)))
    return t->activation = "Relu6", x;
  if (op->kind == OP_CLAMP && is_splat_of(op_operand(op, 0), 0) &&
      is_splat_of(op_operand(op, 2), 6))
    return t->activation = "Relu6", op_operand(op, 1);
  if ((x = beside_constant(value, OP_MAXIMUM, 0)))
    return t->activation = "Relu", x;
  if (op->kind == OP_LOGISTIC || op->kind == OP_TANH)
    return t->activation = op->kind == OP_TANH ? "Tanh" : "Sigmoid", op_operand(op, 0);
  x = op->kind == OP_SELECT ? match_below_zero(t, op) : NULL;
  return x ? x : value;
}

static Value *loaded_buffer(const Value *value) {
  return defined_by(value, OP_TO_TENSOR) ? op_operand(value->op, 0) : NULL;
}

/* The op converts its inputs for itself, but never to 16 bits. */
static const Value *unconverted(const Tail *t, const Value *value) {
  return defined_by(value, OP_CONVERT) && value->type->element == t->element &&
                 element_bytes(t->element) >= 4
             ? op_operand(value->op, 0)
             : value;
}

/* The vector that the value repeats, with one element for each output feature. */
static Value *match_bias(const Tail *t, const Value *value) {
  int dimension = t->c.output_feature;
  int64_t features = value->type->shape.at[dimension];
  for (;;) {
    value = unconverted(t, value);
    const Op *op = value->op;
    if (!op || !(op_is_broadcast(op) || op_is_reshape(op)))
      return ints_equal(value->type->shape, INTS(features)) ? loaded_buffer(value) : NULL;
    value = op_operand(op, 0);
    dimension = op_is_reshape(op) ? ints_find(value->type->shape, features)
                                  : ints_find(broadcast_dimensions(t->m, op), dimension);
    if (dimension < 0 || value->type->shape.at[dimension] != features ||
        (op_is_reshape(op) && ints_product(value->type->shape) != features) ||
        (op_is_reshape(op) && ints_product(op->results->type->shape) != features))
      return NULL;
  }
}

/* The terms of the sum may come in any order, and each once. */
static bool match_terms(Tail *t, Value *value, int additions) {
  if (additions && defined_by(value, OP_ADD))
    return match_terms(t, op_operand(value->op, 0), additions - 1) &&
           match_terms(t, op_operand(value->op, 1), additions - 1);
  Value *bias = t->bias ? NULL : match_bias(t, value);
  if (bias) {
    t->bias = bias;
    return true;
  }
  double scale;
  const Value *term = unscaled(value, &scale), *sums = t->convolution->results;
  if (!t->has_convolution &&
      (term == sums || (type_is_integral(sums->type->element) && unconverted(t, term) == sums))) {
    t->scale = scale;
    t->has_convolution = true;
    return true;
  }
  if (t->side)
    return false;
  t->side_scale = scale;
  t->side = loaded_buffer(unconverted(t, term));
  return t->side;
}

/* The op computes in its accumulator's type, and 16-bit arithmetic may be done in that too. */
static bool match_tail(Tail *t, Value *value) {
  Module *m = t->m;
  const Type *operand = operand_type(t->convolution, LHS)->element, *result = value->type->element;
  const Type *sum = t->convolution->results->type->element;
  if (value == t->convolution->results)
    return !type_is_integral(sum) || sum == type_integer(m, 32);
  if (defined_by(value, OP_CONVERT) && !type_is_integral(operand_type(value->op, 0)->element))
    value = op_operand(value->op, 0);
  t->element = value->type->element;
  if (type_is_integral(sum)) {
    if (result == type_integer(m, 8) && defined_by(value, OP_ROUND_EVEN))
      value = op_operand(value->op, 0);
    else if (result != t->element)
      return false;
    if (sum != type_integer(m, 32) || t->element != type_float(m, FORMAT_F32))
      return false;
  } else if (t->element != accumulator_type(m, operand, result) &&
             !(t->element == result && element_bytes(result) == 2)) {
    return false;
  }
  return value->op && match_terms(t, match_activation(t, value), 2) && t->has_convolution &&
         (t->bias || (!t->side && !t->activation)) &&
         (t->bias || t->scale != 1 || result->kind == TYPE_FLOAT);
}

/* JAX's gradient sums over the first dimension of both operands, and the filter is the larger. */
static bool is_labelled_as_gradient(const Convolution *c) {
  bool labelled = !c->input_feature && !c->filter_input && c->axis_count;
  for (int i = 0; i < c->axis_count; i++)
    labelled &= c->axes[i].taps > c->axes[i].output_size;
  return labelled;
}

/* Without a bias, the direction that needs no reversal and whose filter is small. */
static OpKind choose_op(Tail *t) {
  if (t->bias)
    return t->side ? OP_CONV_FUSED_SIDE : OP_CONV_FUSED;
  int reversed = 0;
  for (int i = 0; i < t->c.axis_count; i++)
    reversed += t->c.axes[i].reversed;
  if (type_is_integral(t->convolution->results->type->element))
    return OP_CONV_FORWARD;
  if (!reversed && t->c.feature_groups == 1 &&
      (convolution_sums_images(&t->c) || is_labelled_as_gradient(&t->c))) {
    t->c = convolution_backward_filter(t->c);
    return OP_CONV_BACKWARD_FILTER;
  }
  if (!reversed || reversed < t->c.axis_count || t->c.feature_groups > 1)
    return OP_CONV_FORWARD;
  t->c = convolution_backward_input(t->c);
  return OP_CONV_BACKWARD_INPUT;
}

static const Attr *number_attr(Module *m, double number) {
  return attr_float(m, type_float(m, FORMAT_F64), number);
}

static Op *build_named(Builder *b, Tail *t, Value *input, Value *filter, Value *output) {
  Module *m = b->m;
  OpKind kind = choose_op(t);
  Value *scratch = build_alloc(b, type_memref(m, INTS(0), type_integer(m, 8)), NO_VALUES);
  Value *all[] = {input, filter, t->bias, t->side, output, scratch};
  size_t count = 0;
  for (size_t i = 0; i < COUNT_OF(all); i++)
    if (all[i])
      all[count++] = all[i];
  Op *op = build_op(b, kind, (Values){all, count}, NO_TYPES,
                    convolution_attrs(m, t->convolution, &t->c));
  op_set_attr(m, op, "backend_config",
              convolution_config(m, input->type, filter->type, output->type));
  op_set_attr(m, op, "result_scale", number_attr(m, t->scale));
  if (t->bias)
    op_set_attr(m, op, "activation_mode",
                attr_enum(m, &activation_enum, t->activation ? t->activation : "None"));
  if (t->activation && string_is(t->activation, "LeakyRelu"))
    op_set_attr(m, op, "leakyrelu_alpha", number_attr(m, t->alpha));
  if (t->side)
    op_set_attr(m, op, "side_input_scale", number_attr(m, t->side_scale));
  return op;
}

/* The only op of this kind in the fusion, or NULL. */
static const Op *find_only(const Op *fusion, OpKind kind) {
  const Op *found = NULL;
  FOR_EACH_OP (op, op_body(fusion))
    if (op->kind == kind && found)
      return NULL;
    else if (op->kind == kind)
      found = op;
  return found;
}

static void name_fusion(Module *m, Op *fusion) {
  const Op *convolution = find_only(fusion, OP_CONVOLUTION);
  const Op *store = convolution ? find_only(fusion, OP_MATERIALIZE) : NULL;
  if (!store || ints_product(convolution->results->type->shape) == 0)
    return;
  Tail t = {m, convolution, convolution_of(m, convolution), .scale = 1};
  Value *input = loaded_buffer(op_operand(convolution, LHS));
  Value *filter = loaded_buffer(op_operand(convolution, RHS));
  Value *value = op_operand(store, 0), *output = op_operand(store, 1);
  if (!input || !filter || !ints_equal(value->type->shape, convolution->results->type->shape) ||
      !match_tail(&t, value))
    return;
  Builder b = {m, fusion->block, fusion, convolution->origin};
  Op *named = build_named(&b, &t, input, filter, output);
  /* The verifier knows which types, groups and symbolic sizes the dialect's ops take. */
  if (op_shapes_hold(m, named)) {
    op_erase(fusion);
    return;
  }
  Op *scratch = op_output(named)->op;
  op_erase(named);
  op_erase(scratch);
}

void name_convolutions(Module *m, Op *function) {
  FOR_EACH_OP_SAFELY (op, op_body(function))
    if (op->kind == OP_FUSION)
      name_fusion(m, op);
}
