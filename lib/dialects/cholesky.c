/* Cholesky factorisation. */
#include "hooks.h"

enum { INPUT, OUTPUT, INFO = 3 };

bool cholesky_verify(Module *m, const Op *op) {
  return operand_type(op, INFO)->element == type_integer(m, 32) ||
         op_error(m, op, "info must be memref of i32, found %s",
                  type_text(m, operand_type(op, INFO)));
}

bool cholesky_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  const Type *input = operand_type(op, INPUT), *part = type_real_part(input->element);
  int rank = type_rank(input);
  if (!part->format || part->format->bits < 32 ||
      operand_type(op, OUTPUT)->element != input->element)
    return op_error(m, op, "expects input and output of one type: f32, f64 or their complex forms");
  if (rank < 2)
    return op_error(m, op, "expects square matrices, found %s", type_text(m, input));
  int64_t matrices = ints_product((Ints){input->shape.at, (size_t)rank - 2});
  int64_t entries = ints_product(operand_type(op, INFO)->shape);
  if (entries != DYNAMIC && entries < matrices)
    return op_error(
        m, op, "expects info to have an entry for each of %" PRId64 " matrices, found %" PRId64,
        matrices, entries);
  return same_size(check, op, INPUT, rank - 2, INPUT, rank - 1) &&
         same_shape(check, op, OUTPUT, INPUT);
}
