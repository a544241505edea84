/* Matrix products: dot, dot_general, gemm, gemm_bias and cublas.lt.matmul. */
#include "dialects/product.h"
#include "hooks.h"

#include <math.h>
#include <stdlib.h>

static Product read_record(const Attr *numbers) {
  return (Product){{attr_ints(attr_item(numbers, 0)), attr_ints(attr_item(numbers, 1))},
                   {attr_ints(attr_item(numbers, 2)), attr_ints(attr_item(numbers, 3))}};
}

static Product read_dimension_numbers(Module *m, const Op *op) {
  if (op->kind != OP_DOT && op->kind != OP_GROUPED_GEMM && op->kind != OP_RAGGED_GEMM)
    return read_record(op_attr(op, "dot_dimension_numbers"));
  Ints first = ints_intern(m, INTS(0));
  if (op->kind != OP_RAGGED_GEMM)
    return (Product){
        .contracting = {ints_intern(m, INTS(type_rank(operand_type(op, LHS)) - 1)), first}};
  Ints second = ints_intern(m, INTS(1));
  return (Product){.batch[RHS] = first, .contracting = {second, second}};
}

static Product with_free_dimensions(Module *m, Product product, int lhs_rank, int rhs_rank) {
  for (int side = LHS; side <= RHS; side++) {
    int64_t rest[MAX_RANK];
    size_t count = 0;
    for (int i = 0; i < (side == LHS ? lhs_rank : rhs_rank); i++)
      if (ints_find(product.batch[side], i) < 0 && ints_find(product.contracting[side], i) < 0)
        rest[count++] = i;
    product.free[side] = ints_intern(m, (Ints){rest, count});
  }
  return product;
}

Product product_of(Module *m, const Op *op) {
  return with_free_dimensions(m, read_dimension_numbers(m, op), type_rank(operand_type(op, LHS)),
                              type_rank(operand_type(op, RHS)));
}

Product product_from(Module *m, const Attr *numbers, int lhs_rank, int rhs_rank) {
  return with_free_dimensions(m, read_record(numbers), lhs_rank, rhs_rank);
}

const Attr *dot_general_attrs(Module *m, const Op *op, Product product) {
  const Attr *fields[4];
  for (int side = LHS; side <= RHS; side++) {
    fields[side] = attr_dense_array(m, 64, product.batch[side]);
    fields[2 + side] = attr_dense_array(m, 64, product.contracting[side]);
  }
  return DICTIONARY(m, {"dot_dimension_numbers", attr_record(m, &dot_record, fields)},
                    {"precision_config", op_attr(op, "precision_config")},
                    {"algorithm", product_algorithm(op)}, {"tuning", op_attr(op, "tuning")});
}

const Type *accumulator_type(Module *m, const Type *operand, const Type *result) {
  const Type *wider = element_bytes(result) >= element_bytes(operand) ? result : operand;
  return wider->kind == TYPE_FLOAT && element_bytes(wider) < 4 ? type_float(m, FORMAT_F32) : wider;
}

bool gemm_verify(Module *m, const Op *op) {
  return op_on_buffers(op) || op_float(op, "beta", 0) == 0 ||
         op_error(m, op,
                  "has no output to read on tensors; with a beta, use 'lmhlo_gpu.gemm_bias'");
}

static bool check_dimension_numbers(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  Product product = read_dimension_numbers(m, op);
  for (int side = LHS; side <= RHS; side++) {
    const char *name = side == LHS ? "lhs" : "rhs";
    int rank = type_rank(operand_type(op, side));
    Ints batch = product.batch[side], contracting = product.contracting[side];
    if (op->kind == OP_DOT && rank != 1 && rank != 2)
      return op_error(m, op, "expects %s to be a vector or a matrix", name);
    if (!are_dimensions(check, op,
                        side == LHS ? "lhs_batching_dimensions" : "rhs_batching_dimensions", batch,
                        rank) ||
        !are_dimensions(check, op,
                        side == LHS ? "lhs_contracting_dimensions" : "rhs_contracting_dimensions",
                        contracting, rank))
      return false;
    for (size_t i = 0; i < batch.count; i++)
      if (ints_find(contracting, batch.at[i]) >= 0)
        return op_error(m, op, "lists dimension %" PRId64 " of %s as both batching and contracting",
                        batch.at[i], name);
  }
  size_t lhs = product.batch[LHS].count, rhs = product.batch[RHS].count;
  if (lhs != rhs && (op->dialect != LMHLO_GPU || (lhs && rhs)))
    return op_error(
        m, op, "expects as many batching dimensions in lhs as in rhs, found %zu and %zu", lhs, rhs);
  return product.contracting[LHS].count == product.contracting[RHS].count ||
         op_error(m, op,
                  "expects as many contracting dimensions in lhs as in rhs, found %zu and %zu",
                  product.contracting[LHS].count, product.contracting[RHS].count);
}

/* Whether the operand serves every batch with the same matrix, along this batch dimension. */
static bool is_reused(const Op *op, const Product *product, int side, size_t i) {
  Ints own = product->batch[side], other = product->batch[!side];
  return !own.count ||
         (op->dialect == LMHLO_GPU && operand_type(op, side)->shape.at[own.at[i]] == 1 &&
          other.count && operand_type(op, !side)->shape.at[other.at[i]] != 1);
}

static bool check_sizes(ShapeCheck *check, const Op *op, int output) {
  Product product = product_of(check->m, op);
  size_t batches = MAX(product.batch[LHS].count, product.batch[RHS].count);
  bool ok = true;
  for (size_t i = 0; ok && i < product.contracting[LHS].count; i++)
    ok = same_size(check, op, LHS, product.contracting[LHS].at[i], RHS,
                   product.contracting[RHS].at[i]);
  ok = ok &&
       has_rank(check, op, output, batches + product.free[LHS].count + product.free[RHS].count);
  int64_t next = (int64_t)batches;
  for (int side = LHS; side <= RHS; side++) {
    for (size_t i = 0; ok && i < batches; i++)
      ok = is_reused(op, &product, side, i) ||
           same_size(check, op, side, product.batch[side].at[i], output, (int64_t)i);
    for (size_t i = 0; ok && i < product.free[side].count; i++)
      ok = same_size(check, op, side, product.free[side].at[i], output, next++);
  }
  return ok;
}

static bool holds(const Type *integer, double number) {
  double limit = ldexp(1, integer->width - !type_is_unsigned(integer));
  return number == trunc(number) && number < limit &&
         number >= (type_is_unsigned(integer) ? 0 : -limit);
}

bool check_product_elements(Module *m, const Op *op, const Type *result) {
  const Type *lhs = operand_type(op, LHS)->element, *rhs = operand_type(op, RHS)->element;
  bool both_fp8 = type_float_bits(lhs) == 8 && type_float_bits(rhs) == 8;
  bool promotes = op->kind == OP_PROMOTED_DOT || op->kind == OP_PROMOTED_CONVOLUTION;
  if (!promotes && ((lhs != rhs && !both_fp8) || lhs->kind != result->kind))
    return op_error(m, op, "cannot multiply %s by %s to give %s", type_text(m, lhs),
                    type_text(m, rhs), type_text(m, result));
  if (!check_precision(m, op, result))
    return false;
  if (op->dialect != LMHLO_GPU)
    return true;
  if (result->kind != TYPE_COMPLEX && op_float(op, "alpha_imag", 0) != 0)
    return op_error(m, op, "expects alpha_imag to be 0 for %s", type_text(m, result));
  const Type *sum = accumulator_type(m, lhs, result);
  return !type_is_integral(sum) ||
         (holds(sum, op_float(op, "alpha_real", 1)) && holds(sum, op_float(op, "beta", 0))) ||
         op_error(m, op, "expects whole numbers as alpha and beta for %s, within its range",
                  type_text(m, sum));
}

static const char *epilogue_of(const Op *op) {
  return op->kind == OP_MATMUL ? attr_enum_name(op_attr(op, "epilogue")) : "Default";
}

/* A stride that is free steps over all the others. */
static int64_t stride_length(int64_t stride) {
  return stride == DYNAMIC ? INT64_MAX : llabs(stride);
}

/* A bias vector runs along the output's innermost dimensions in memory. Lists them, major first. */
static Ints bias_dimensions(const Type *output, int64_t length, int64_t dimensions[MAX_RANK]) {
  Layout layout;
  memref_layout(output, &layout);
  int64_t *first = dimensions + MAX_RANK, covered = 1;
  size_t count = 0;
  while (covered != DYNAMIC && (length == DYNAMIC ? !count : covered < length)) {
    int inner = -1;
    for (int i = type_rank(output); i-- > 0;)
      if (output->shape.at[i] != 1 && ints_find((Ints){first, count}, i) < 0 &&
          (inner < 0 || stride_length(layout.strides[i]) < stride_length(layout.strides[inner])))
        inner = i;
    if (inner < 0)
      break;
    *--first = inner;
    count++;
    covered = ints_product(INTS(covered, output->shape.at[inner]));
    covered = covered ? covered : DYNAMIC;
  }
  return (Ints){first, count};
}

static bool check_vector_bias(ShapeCheck *check, const Op *op, int bias, int output) {
  if (!has_rank(check, op, bias, 1))
    return false;
  int64_t storage[MAX_RANK], sizes[MAX_RANK], length = port_type(op, bias)->shape.at[0];
  Ints dimensions = bias_dimensions(port_type(op, output), length, storage);
  if (dimensions.count == 1)
    return same_size(check, op, bias, 0, output, dimensions.at[0]);
  for (size_t i = 0; i < dimensions.count; i++)
    sizes[i] = port_type(op, output)->shape.at[dimensions.at[i]];
  return ints_product((Ints){sizes, dimensions.count}) == length ||
         op_error(check->m, op, "expects a bias as long as the output's innermost dimensions");
}

static bool check_epilogue(ShapeCheck *check, const Op *op, int output) {
  Module *m = check->m;
  const char *epilogue = epilogue_of(op);
  int bias = op_port_named(op, "bias"), aux = op_port_named(op, "aux");
  if ((bias >= 0) != starts_with(epilogue, "Bias") ||
      (aux >= 0) != (strstr(epilogue, "Aux") != NULL))
    return op_error(m, op, "expects %s bias and %s aux operand with epilogue %s",
                    starts_with(epilogue, "Bias") ? "a" : "no",
                    strstr(epilogue, "Aux") ? "an" : "no", epilogue);
  const Type *element = port_type(op, output)->element;
  if (strstr(epilogue, "elu") && element->kind != TYPE_FLOAT)
    return op_error(m, op, "expects floats with epilogue %s", epilogue);
  for (int port = output + 1; port < op->operand_count; port++)
    if (port_type(op, port)->element->kind != element->kind)
      return op_error(m, op, "expects %s to hold numbers of the output's kind",
                      port_name(m, op, port));
  return (bias < 0 || check_vector_bias(check, op, bias, output)) &&
         (aux < 0 || same_shape(check, op, aux, output));
}

/* The port that beta scales, or -1. */
static int addend_port(const Op *op) {
  return op->kind == OP_GEMM_BIAS || op->kind == OP_MATMUL ||
                 (op->kind == OP_GEMM && op_on_buffers(op))
             ? 2
             : -1;
}

bool product_check_shapes(ShapeCheck *check, const Op *op) {
  int output = op_port_named(op, "output"), addend = addend_port(op);
  const Type *element = port_type(op, output)->element;
  if (!check_dimension_numbers(check, op) || !check_sizes(check, op, output) ||
      !check_product_elements(check->m, op, element))
    return false;
  if (addend >= 0 && port_type(op, addend)->element->kind != element->kind)
    return op_error(check->m, op, "expects %s to hold numbers of the output's kind",
                    port_name(check->m, op, addend));
  return (addend < 0 || same_shape(check, op, addend, output)) &&
         (op->kind != OP_MATMUL || check_epilogue(check, op, output));
}

/* Gives an operand that is reused a copy for each batch, and updates its dimension numbers. */
static Value *repeat_for_batches(Builder *b, const Op *op, Value **ports, Product *product,
                                 int side) {
  Ints own = product->batch[side], other = product->batch[!side];
  size_t added = own.count ? 0 : other.count, rank = ports[side]->type->shape.count;
  Extent sizes[2 * MAX_RANK];
  int64_t moved[MAX_RANK], batch[MAX_RANK], contracting[MAX_RANK];
  bool any = false;
  for (size_t i = 0; i < rank; i++) {
    sizes[added + i] = (Extent){ports[side], (int)i};
    moved[i] = (int64_t)(added + i);
  }
  for (size_t i = 0; i < other.count; i++) {
    batch[i] = own.count ? own.at[i] : (int64_t)i;
    if (is_reused(op, product, side, i)) {
      sizes[batch[i]] = (Extent){ports[!side], (int)other.at[i]};
      any = true;
    }
  }
  if (!any)
    return ports[side];
  for (size_t i = 0; i < product->contracting[side].count; i++)
    contracting[i] = product->contracting[side].at[i] + (int64_t)added;
  product->batch[side] = ints_intern(b->m, (Ints){batch, other.count});
  product->contracting[side] =
      ints_intern(b->m, (Ints){contracting, product->contracting[side].count});
  return build_sized(
      b, OP_BROADCAST_IN_DIM, ports[side], sizes, added + rank, ports[side]->type->element,
      DICTIONARY(b->m, {"broadcast_dimensions", attr_int_list(b->m, (Ints){moved, rank})}));
}

static Value *build_dot(Builder *b, const Op *op, Value **ports, const Type *type) {
  Module *m = b->m;
  Product product = product_of(m, op);
  Value *operands[2];
  Product plain = product;
  for (int side = LHS; side <= RHS; side++) {
    Product repeated = product;
    operands[side] = repeat_for_batches(b, op, ports, &repeated, side);
    plain.batch[side] = repeated.batch[side];
    plain.contracting[side] = repeated.contracting[side];
  }
  return build_value(b, OP_DOT_GENERAL, (Values){operands, 2}, type,
                     dot_general_attrs(m, op, plain));
}

static Value *build_vector_bias(Builder *b, Value *bias, const Type *output, Value *sum) {
  int64_t storage[MAX_RANK];
  Ints dimensions = bias_dimensions(output, bias->type->shape.at[0], storage);
  Extent sizes[MAX_RANK];
  for (size_t i = 0; i < dimensions.count; i++)
    sizes[i] = (Extent){sum, (int)dimensions.at[i]};
  if (dimensions.count != 1)
    bias = build_sized(b, OP_RESHAPE, bias, sizes, dimensions.count, bias->type->element, NULL);
  return build_broadcast(b, build_convert(b, bias, sum->type->element), dimensions, sum);
}

/* x/2 (1 + tanh(sqrt(2/pi) (x + 0.044715 x^3))) */
static Value *build_gelu(Builder *b, Value *x) {
  Value *cube = build_binary(b, OP_MULTIPLY, build_binary(b, OP_MULTIPLY, x, x), x);
  Value *inner = build_binary(b, OP_ADD, x, build_scale(b, cube, 0.044715, 0));
  Value *curve = build_unary(b, OP_TANH, build_scale(b, inner, sqrt(2 / M_PI), 0));
  Value *shifted = build_binary(b, OP_ADD, curve, build_splat(b, 1, 0, x));
  return build_binary(b, OP_MULTIPLY, build_scale(b, x, 0.5, 0), shifted);
}

/* Everything is computed in the accumulator's type, and rounded once at the end. */
void product_decompose(Builder *b, const Op *op, Value **ports) {
  int output = op_port_named(op, "output");
  const Type *result = port_type(op, output);
  if (op->kind == OP_DOT) {
    ports[output] = build_dot(b, op, ports, result);
    return;
  }
  const Type *accumulator = accumulator_type(b->m, ports[LHS]->type->element, result->element);
  Value *sum = build_dot(b, op, ports, type_tensor(b->m, result->shape, accumulator));
  sum = build_scale(b, sum, op_float(op, "alpha_real", 1), op_float(op, "alpha_imag", 0));
  double beta = op_float(op, "beta", 0);
  if (beta != 0)
    sum = build_binary(
        b, OP_ADD, sum,
        build_scale(b, build_convert(b, ports[addend_port(op)], accumulator), beta, 0));

  const char *epilogue = epilogue_of(op);
  int aux = op_port_named(op, "aux");
  if (starts_with(epilogue, "Bias"))
    sum = build_binary(b, OP_ADD, sum,
                       build_vector_bias(b, ports[op_port_named(op, "bias")], result, sum));
  if (aux >= 0)
    ports[aux] = build_convert(b, sum, port_type(op, aux)->element);
  if (strstr(epilogue, "Relu"))
    sum = build_binary(b, OP_MAXIMUM, sum, build_splat(b, 0, 0, sum));
  if (strstr(epilogue, "Gelu"))
    sum = build_gelu(b, sum);
  ports[output] = build_convert(b, sum, result->element);
}
