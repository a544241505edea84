/* Makes a reduce of a reduce_window that has one long window, which a thread would walk alone.
 *
 * Before:  %y = mhlo.reduce_window %x, window 1x56x56x1 : 8x56x56x64 -> 8x1x1x64
 * After:   %y = mhlo.reshape (mhlo.reduce %x across [1, 2])
 */
#include "tidy.h"

enum { LONGEST_WALK = 32 };

/* Then the order does not matter, and a reduce too uses the initial value once. */
static bool applies_commutative_op(const Block *body) {
  const Op *op = body->first;
  return op->next == body->last && body->arguments.count == 2 && op_has(op, COMMUTATIVE) &&
         op_operand(body->last, 0) == op->results && op_operand(op, 0) != op_operand(op, 1) &&
         value_block(op_operand(op, 0)) == body && value_block(op_operand(op, 1)) == body;
}

void reduce_whole_window(Module *m, Op *op) {
  Value *input = op_operand(op, 0);
  Pooling pooling = pooling_of(m, op);
  if (pooling.taps <= LONGEST_WALK || !applies_commutative_op(op_body(op)))
    return;
  int64_t folded[MAX_RANK], kept[MAX_RANK];
  const Formula *sizes[MAX_RANK];
  size_t folded_count = 0, kept_count = 0;
  for (int i = 0; i < pooling.rank; i++) {
    PoolingAxis axis = pooling.axes[i];
    bool is_kept = pooling_axis_is_plain(axis);
    sizes[i] = is_kept ? formula_extent(m, (Extent){input, i}) : formula_constant(m, 1);
    if (is_kept)
      kept[kept_count++] = input->type->shape.at[i];
    else if (axis.taps == input->type->shape.at[i] && axis.dilation == 1 && axis.spacing == 1 &&
             !axis.low && !axis.high)
      folded[folded_count++] = i;
    else
      return;
  }
  Builder b = builder_before(m, op);
  const Type *element = input->type->element;
  Op *reduce = op_create(m, OP_REDUCE, op_operands(&m->arena, op),
                         TYPES(type_tensor(m, (Ints){kept, kept_count}, element)), 1);
  reduce->origin = op->origin;
  reduce->attrs = DICTIONARY(m, {"dimensions", attr_int_list(m, (Ints){folded, folded_count})});
  region_take(reduce->regions, op->regions);
  op_insert(op->block, op, reduce);
  value_replace(op->results, build_shaped(&b, OP_RESHAPE, reduce->results, sizes,
                                          (size_t)pooling.rank, element, NULL));
  op_erase(op);
}
