/* The checks of Cholesky factorisation, and mhlo.cholesky in terms of lmhlo_gpu's. */
#include "hooks.h"
#include "plain.h"

#include <math.h>

/* In both forms of both ops. `info` is the last port, if there is one. */
enum { INPUT, OUTPUT };

bool cholesky_verify(Module *m, const Op *op) {
  const Type *info = op_output(op)->type;
  return info->element == type_integer(m, 32) ||
         op_error(m, op, "info must be %s of i32, found %s",
                  op_on_buffers(op) ? "memref" : "tensor", type_text(m, info));
}

bool is_square(ShapeCheck *check, const Op *op, int port) {
  const Type *type = port_type(op, port);
  int rank = type_rank(type);
  int64_t rows = rank < 2 ? 0 : type->shape.at[rank - 2];
  int64_t columns = rank < 2 ? 1 : type->shape.at[rank - 1];
  if (rows != columns && rows != DYNAMIC && columns != DYNAMIC)
    return op_error(check->m, op, "expects square matrices, found %s", type_text(check->m, type));
  return same_size(check, op, port, rank - 2, port, rank - 1);
}

static const Formula *count_of(Module *m, Value *value, int dimensions) {
  const Formula *count = formula_constant(m, 1);
  for (int i = 0; i < dimensions; i++)
    count = formula_apply(m, OP_MULI, formula_extent(m, (Extent){value, i}), count);
  return count;
}

/* It may have any shape that is large enough, but a symbolic size can only come from the batch. */
static bool check_info(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  Value *input = op_operand(op, INPUT), *info = op_output(op);
  int rank = type_rank(input->type) - 2;
  bool has_batch_shape = type_rank(info->type) == rank;
  if (!has_batch_shape && !type_is_static(info->type))
    return op_error(m, op,
                    "expects an info of symbolic size to have the batch's %d dimension%s, "
                    "found %s",
                    rank, plural((size_t)rank), type_text(m, info->type));
  for (int i = 0; type_rank(info->type) == rank && i < rank; i++)
    if (info->type->shape.at[i] == DYNAMIC)
      same_size(check, op, op_port_count(op) - 1, i, INPUT, i);
    else
      has_batch_shape &= info->type->shape.at[i] == input->type->shape.at[i];
  return has_batch_shape ||
         require_sizes(check, op, count_of(m, info, type_rank(info->type)), AT_LEAST,
                       count_of(m, input, rank), "as many entries in info as there are matrices");
}

bool plain_cholesky_check_shapes(ShapeCheck *check, const Op *op) {
  return is_square(check, op, INPUT) && same_shape(check, op, OUTPUT, INPUT);
}

bool cholesky_check_shapes(ShapeCheck *check, const Op *op) {
  const Type *element = operand_type(op, INPUT)->element, *part = type_real_part(element);
  if (!part->format || part->format->bits < 32 || port_type(op, OUTPUT)->element != element)
    return op_error(check->m, op,
                    "expects input and output of one type: f32, f64 or their complex forms");
  return plain_cholesky_check_shapes(check, op) && check_info(check, op);
}

static Value *build_position(Builder *b, Value *like, int dimension) {
  return build_sized_like(b, OP_IOTA, NULL, like, type_integer(b->m, 32),
                          DICTIONARY(b->m, {"iota_dimension", attr_i64(b->m, dimension)}));
}

static Value *build_kept(Builder *b, Value *condition, Value *value, double otherwise) {
  return plain_select(b, condition, value, build_splat(b, otherwise, otherwise, value));
}

/* As XLA does it: zeros in the other triangle, and NaN throughout a matrix that fails. */
void plain_cholesky_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  const Type *element = ports[INPUT]->type->element;
  Value *a = build_convert(b, ports[INPUT],
                           element_bytes(element) < 4 ? type_float(m, FORMAT_F32) : element);
  int rank = type_rank(a->type);
  bool lower = op_flag(op, "lower");
  int64_t batch[MAX_RANK];
  for (int i = 0; i < rank; i++)
    batch[i] = i;
  const Type *type = type_tensor(m, port_type(op, OUTPUT)->shape, a->type->element);
  const Type *infos =
      type_tensor(m, (Ints){a->type->shape.at, (size_t)rank - 2}, type_integer(m, 32));
  Op *cholesky = build_op(b, OP_CHOLESKY, VALUES(a), TYPES(type, infos),
                          DICTIONARY(m, {"is_lower", attr_bool(m, lower)}));
  Value *factor = &cholesky->results[0];
  Value *row = build_position(b, factor, rank - 2), *column = build_position(b, factor, rank - 1);
  factor = build_kept(b, plain_compare(b, row, lower ? "GE" : "LE", column), factor, 0);
  Value *info = build_broadcast(b, &cholesky->results[1], (Ints){batch, (size_t)rank - 2}, factor);
  factor = build_kept(b, plain_compare_with(b, info, "EQ", 0), factor, NAN);
  ports[OUTPUT] = build_convert(b, factor, element);
}
