/* Upstream's fMHA: S = (scale Q K + bias) mask, and output = softmax(S) V, with any dimension
 * numbers. It becomes an attention where it has that op's form, and plain ops elsewhere. */
#include "dialects/attention.h"
#include "dialects/product.h"
#include "hooks.h"
#include "plain.h"

#include <math.h>

enum { WIDEST_HEAD = 512 };

typedef struct Axis {
  int port;
  int64_t dimension;
} Axis;

/* Of a product's result. */
typedef struct Axes {
  Axis at[2 * MAX_RANK];
  int count;
} Axes;

/* Q, K and V are its first three ports. */
typedef struct Mha {
  const Op *op;
  Product first, second;
  Axes scores, result;
  int mask, bias, output, activation;
} Mha;

static bool has_stage(const Op *op, const char *stage) {
  return strstr(attr_enum_name(op_attr(op, "fused_mha_dag")), stage);
}

static Axes axes_of(int port, const Type *type) {
  Axes axes = {.count = type_rank(type)};
  for (int i = 0; i < axes.count; i++)
    axes.at[i] = (Axis){port, i};
  return axes;
}

static Axes product_axes(const Product *product, const Axes *lhs, int rhs_port) {
  Axes axes = {0};
  for (size_t i = 0; i < product->batch[LHS].count; i++)
    axes.at[axes.count++] = lhs->at[product->batch[LHS].at[i]];
  for (size_t i = 0; i < product->free[LHS].count; i++)
    axes.at[axes.count++] = lhs->at[product->free[LHS].at[i]];
  for (size_t i = 0; i < product->free[RHS].count; i++)
    axes.at[axes.count++] = (Axis){rhs_port, product->free[RHS].at[i]};
  return axes;
}

static const Attr *numbers_of(const Op *op, int rhs_port) {
  return op_attr(op, rhs_port == KEY ? "bmm1_dot_dimension_numbers" : "bmm2_dot_dimension_numbers");
}

static bool check_pairs(ShapeCheck *check, const Op *op, const Axes *lhs, int rhs_port) {
  const Attr *numbers = numbers_of(op, rhs_port);
  const char *name = rhs_port == KEY ? "bmm1's paired dimensions" : "bmm2's paired dimensions";
  LIST(int64_t) paired[2] = {0};
  for (size_t field = 0; field < 4; field++) {
    Ints list = attr_ints(attr_item(numbers, field));
    if (list.count != attr_item(numbers, field ^ 1)->count)
      return op_error(check->m, op, "expects %s to be as many in lhs as in rhs", name);
    for (size_t i = 0; i < list.count; i++)
      PUSH(&check->m->arena, paired[field % 2], list.at[i]);
  }
  bool ok =
      are_dimensions(check, op, name, (Ints){paired[LHS].at, paired[LHS].count}, lhs->count) &&
      are_dimensions(check, op, name, (Ints){paired[RHS].at, paired[RHS].count},
                     type_rank(operand_type(op, rhs_port)));
  for (size_t i = 0; ok && i < paired[LHS].count; i++) {
    Axis axis = lhs->at[paired[LHS].at[i]];
    ok = same_size(check, op, axis.port, axis.dimension, rhs_port, paired[RHS].at[i]);
  }
  return ok;
}

/* With a `check`, it also checks each product's dimension numbers before it relies on them. */
static bool read_mha(Module *m, ShapeCheck *check, const Op *op, Mha *mha) {
  *mha =
      (Mha){op, .mask = op_port_named(op, "mask"), .bias = op_port_named(op, "bias"),
            .output = op_port_named(op, "output"), .activation = op_port_named(op, "activation")};
  Axes query = axes_of(QUERY, operand_type(op, QUERY));
  if (check && !check_pairs(check, op, &query, KEY))
    return false;
  mha->first = product_from(m, numbers_of(op, KEY), query.count, type_rank(operand_type(op, KEY)));
  mha->scores = product_axes(&mha->first, &query, KEY);
  if (check && mha->scores.count > MAX_RANK)
    return op_error(m, op, "expects scores of at most %d dimensions", MAX_RANK);
  if (check && !check_pairs(check, op, &mha->scores, VALUE))
    return false;
  mha->second =
      product_from(m, numbers_of(op, VALUE), mha->scores.count, type_rank(operand_type(op, VALUE)));
  mha->result = product_axes(&mha->second, &mha->scores, VALUE);
  return true;
}

static bool check_axes(ShapeCheck *check, const Op *op, int port, const Axes *axes) {
  bool ok = port < 0 || has_rank(check, op, port, (size_t)axes->count);
  for (int i = 0; ok && port >= 0 && i < axes->count; i++)
    ok = (op_access(op, port) == READ && operand_type(op, port)->shape.at[i] == 1) ||
         same_size(check, op, port, i, axes->at[i].port, axes->at[i].dimension);
  return ok;
}

static int64_t axis_size(const Op *op, Axis axis) {
  return operand_type(op, axis.port)->shape.at[axis.dimension];
}

static bool check_intermediate(Module *m, const Mha *mha) {
  int64_t sizes[MAX_RANK];
  for (int i = 0; i < mha->scores.count; i++)
    sizes[i] = axis_size(mha->op, mha->scores.at[i]);
  Type found = {TYPE_TENSOR, .shape = {sizes, (size_t)mha->scores.count}};
  Type stated = {TYPE_TENSOR, .shape = op_list(m, mha->op, "intermediate_tensor_dimensions")};
  return shapes_compatible(&found, &stated) ||
         op_error(m, mha->op, "expects 'intermediate_tensor_dimensions' to be those of Q K, %s",
                  ints_text(m, found.shape));
}

bool mha_check_shapes(ShapeCheck *check, const Op *op) {
  Mha mha;
  if (!read_mha(check->m, check, op, &mha) || !check_intermediate(check->m, &mha) ||
      !check_axes(check, op, mha.output, &mha.result))
    return false;
  /* What the other tensors hold is then not known either. */
  return mha_unsupported(op) || (check_axes(check, op, mha.mask, &mha.scores) &&
                                 check_axes(check, op, mha.bias, &mha.scores) &&
                                 check_axes(check, op, mha.activation, &mha.scores));
}

static bool has_known_elements(const Op *op) {
  const Type *query = operand_type(op, QUERY)->element;
  bool known = type_float_bits(query) == 16 || type_float_bits(query) == 32;
  for (int port = 0; port < op->operand_count; port++) {
    const Type *element = operand_type(op, port)->element;
    if (port <= VALUE || port == op_port_named(op, "output"))
      known &= element == query;
    else
      known &= element->format || op_access(op, port) == SCRATCH;
  }
  return known;
}

static bool multiplies_matrices(const Op *op) {
  const Attr *numbers = numbers_of(op, KEY);
  size_t rank = record_field(numbers, "lhs_batching_dimensions")->count +
                record_field(numbers, "lhs_contracting_dimensions")->count + 1;
  return operand_type(op, QUERY)->shape.count == rank && operand_type(op, KEY)->shape.count == rank;
}

const char *mha_unsupported(const Op *op) {
  bool masked = op_port_named(op, "mask") >= 0, biased = op_port_named(op, "bias") >= 0;
  if (op_float(op, "dropout_rate", 0) != 0)
    return "a 'dropout_rate' above 0 needs cuDNN's random stream, which is not documented";
  if (op_integer(op, "is_flash_attention", 0) && (masked || op_port_named(op, "activation") >= 0))
    return "with 'is_flash_attention', what the mask and the activation hold is not documented";
  if (has_stage(op, "Mask") != masked || has_stage(op, "Bias") != biased)
    return "its mask and bias are not those that 'fused_mha_dag' names";
  if (op_integer(op, "is_causal_mask", 0) && !(has_stage(op, "Softmax") && multiplies_matrices(op)))
    return "'is_causal_mask' needs a softmax, and one dimension each of queries and keys";
  return has_known_elements(op)
             ? NULL
             : "q, k, v and output must be all f16, bf16 or f32, and the other tensors floats";
}

/* Plain ops */

static Shape shape_of(Module *m, const Axes *axes, Value *const *ports) {
  const Formula **sizes = NEW(&m->arena, const Formula *, axes->count);
  for (int i = 0; i < axes->count; i++)
    sizes[i] = formula_extent(m, (Extent){ports[axes->at[i].port], (int)axes->at[i].dimension});
  return (Shape){sizes, (size_t)axes->count};
}

static double scale_of(const Op *op) {
  return has_stage(op, "Scale") ? op_float(op, "fmha_scale", 1) : 1;
}

static Value *build_softmax(Builder *b, Value *scores, Ints dimensions) {
  int64_t others[MAX_RANK];
  Ints kept = {others};
  for (int i = 0; i < type_rank(scores->type); i++)
    if (ints_find(dimensions, i) < 0)
      others[kept.count++] = i;
  Value *max = plain_reduce(b, OP_MAXIMUM, scores, -INFINITY, dimensions);
  Value *shifted = build_binary(b, OP_SUBTRACT, scores, build_broadcast(b, max, kept, scores));
  Value *exponentials = build_unary(b, OP_EXPONENTIAL, shifted);
  Value *sum = plain_reduce(b, OP_ADD, exponentials, 0, dimensions);
  return build_binary(b, OP_DIVIDE, exponentials, build_broadcast(b, sum, kept, scores));
}

static Value *combined(Builder *b, OpKind kind, Value *scores, Value *term, Shape shape) {
  return build_binary(
      b, kind, scores,
      build_convert(b, plain_broadcast_right(b, term, shape), scores->type->element));
}

static void decompose_plainly(Builder *b, const Mha *mha, Value **ports) {
  Module *m = b->m;
  const Op *op = mha->op;
  Shape shape = shape_of(m, &mha->scores, ports);
  Value *s = plain_dot(b, ports[QUERY], ports[KEY], shape,
                       DICTIONARY(m, {"dot_dimension_numbers", numbers_of(op, KEY)}));
  if (scale_of(op) != 1)
    s = plain_with(b, OP_MULTIPLY, s, scale_of(op));
  if (mha->bias >= 0)
    s = combined(b, OP_ADD, s, ports[mha->bias], shape);
  if (mha->mask >= 0)
    s = combined(b, OP_MULTIPLY, s, ports[mha->mask], shape);
  if (op_integer(op, "is_causal_mask", 0)) {
    Value *query = plain_iota(b, mha->scores.count - 2, shape);
    Value *key = plain_iota(b, mha->scores.count - 1, shape);
    s = plain_select_or(b, plain_compare(b, query, "GE", key), s, -INFINITY);
  }
  if (has_stage(op, "Softmax"))
    s = build_softmax(b, s, mha->second.contracting[LHS]);
  const Type *element = ports[QUERY]->type->element;
  s = build_convert(b, s, element);
  if (mha->activation >= 0)
    ports[mha->activation] = build_convert(b, s, operand_type(op, mha->activation)->element);
  ports[mha->output] =
      build_convert(b,
                    plain_dot(b, s, ports[VALUE], shape_of(m, &mha->result, ports),
                              DICTIONARY(m, {"dot_dimension_numbers", numbers_of(op, VALUE)})),
                    element);
}

/* An attention */

static bool is_head_width(const Mha *mha, int port, Ints dimensions) {
  int64_t width = dimensions.count == 1 ? axis_size(mha->op, (Axis){port, *dimensions.at}) : 0;
  return width >= 1 && width <= WIDEST_HEAD;
}

static bool is_attention(const Mha *mha) {
  const Product *first = &mha->first, *second = &mha->second;
  int64_t batches = (int64_t)first->batch[LHS].count;
  return has_stage(mha->op, "Softmax") && mha->activation < 0 && batches <= 2 &&
         first->free[LHS].count == 1 && first->free[RHS].count == 1 &&
         ints_equal(second->free[LHS], INTS(batches)) &&
         ints_equal(second->contracting[LHS], INTS(batches + 1)) &&
         is_head_width(mha, QUERY, first->contracting[LHS]) &&
         is_head_width(mha, VALUE, second->free[RHS]);
}

/* Orders the dimensions as given, and adds leading ones of size 1 until there are four. */
static Value *arranged(Builder *b, Value *value, Ints batch, Ints rows, Ints columns) {
  int64_t order[ATTENTION_RANK];
  const Formula *sizes[ATTENTION_RANK];
  int missing = ATTENTION_RANK - type_rank(value->type);
  for (int i = 0; i < ATTENTION_RANK; i++) {
    order[i] = i == WIDTH    ? *columns.at
               : i == ROW    ? *rows.at
               : i < missing ? -1
                             : batch.at[i - missing];
    sizes[i] = i < missing ? formula_constant(b->m, 1)
                           : formula_extent(b->m, (Extent){value, (int)order[i]});
  }
  value = build_transpose(b, value, (Ints){order + missing, value->type->shape.count});
  return missing ? plain_reshape(b, value, (Shape){sizes, ATTENTION_RANK}) : value;
}

static void add_multiplying_mask(Module *m, Op *attention, const Type *element) {
  Builder b = builder_at_end(m, block_create(m), attention->origin);
  region_append(attention->regions, b.block);
  const Type *f32 = type_float(m, FORMAT_F32);
  for (int i = 0; i <= FIRST_CAPTURE_ARGUMENT; i++) {
    const Type *type = i == SCORE_ARGUMENT          ? f32
                       : i < FIRST_CAPTURE_ARGUMENT ? type_integer(m, 32)
                                                    : element;
    block_add_argument(m, b.block, type_tensor(m, (Ints){0}, type), b.origin);
  }
  Value *mask = build_convert(&b, b.block->arguments.at[FIRST_CAPTURE_ARGUMENT], f32);
  Value *product = build_binary(&b, OP_MULTIPLY, b.block->arguments.at[SCORE_ARGUMENT], mask);
  build_op(&b, OP_YIELD, VALUES(product), NO_TYPES, NULL);
}

static void decompose_to_attention(Builder *b, const Mha *mha, Value **ports) {
  Module *m = b->m;
  const Product *first = &mha->first, *second = &mha->second;
  /* The second product may list the batch dimensions in another order than the first. */
  size_t batches = first->batch[LHS].count;
  int64_t of_value[2] = {0}, of_output[] = {BATCH, HEAD, ROW, WIDTH};
  for (size_t i = 0; i < batches; i++) {
    of_output[i] = second->batch[LHS].at[i];
    of_value[of_output[i]] = second->batch[RHS].at[i];
  }
  Value *tensors[ATTENTION_TENSORS] = {[ATTN_MASK] = mha->bias < 0 ? NULL : ports[mha->bias]};
  for (int side = LHS; side <= RHS; side++)
    tensors[side] =
        arranged(b, ports[side], first->batch[side], first->free[side], first->contracting[side]);
  tensors[VALUE] = arranged(b, ports[VALUE], (Ints){of_value, batches}, second->contracting[RHS],
                            second->free[RHS]);
  const Type *query = tensors[QUERY]->type;
  const Type *results[ATTENTION_TENSORS] = {
      [OUTPUT] = type_tensor(m,
                             INTS(query->shape.at[BATCH], query->shape.at[HEAD],
                                  query->shape.at[ROW], tensors[VALUE]->type->shape.at[WIDTH]),
                             query->element)};
  Op *attention = build_attention(
      b, tensors, results, mha->mask < 0 ? NO_VALUES : (Values){&ports[mha->mask], 1},
      DICTIONARY(m,
                 {"attn_scale_value", attr_float(m, type_float(m, FORMAT_F64), scale_of(mha->op))},
                 {"causal_mask", op_attr(mha->op, "is_causal_mask")},
                 {"empty_rows", attr_enum(m, &empty_rows_enum, "NAN")},
                 {"tuning", op_attr(mha->op, "tuning")}));
  if (mha->mask >= 0)
    add_multiplying_mask(m, attention, ports[mha->mask]->type->element);
  ports[mha->output] =
      batches == 2 ? build_transpose(b, attention->results, (Ints){of_output, ATTENTION_RANK})
                   : plain_reshape(b, attention->results, shape_of(m, &mha->result, ports));
}

void mha_decompose(Builder *b, const Op *op, Value **ports) {
  Mha mha;
  read_mha(b->m, NULL, op, &mha);
  (is_attention(&mha) ? decompose_to_attention : decompose_plainly)(b, &mha, ports);
}
