/* Making ops, new or copied. */
#include "ir/ir.h"

Op *build_op(Builder *b, OpKind kind, Values operands, Types results, const Attr *attrs) {
  Op *op = op_create(b->m, kind, operands, results, MAX(op_table[kind].regions, 0));
  op->origin = b->origin;
  op->attrs = attrs;
  for (int i = 0; i < op->region_count; i++)
    region_append(&op->regions[i], block_create(b->m));
  op_insert(b->block, b->before, op);
  return op;
}

Value *build_value(Builder *b, OpKind kind, Values operands, const Type *result,
                   const Attr *attrs) {
  return build_op(b, kind, operands, TYPES(result), attrs)->results;
}

Value *build_index(Builder *b, int64_t value) {
  const Type *index = type_index(b->m);
  return build_value(b, OP_ARITH_CONSTANT, NO_VALUES, index,
                     DICTIONARY(b->m, {"value", attr_integer(b->m, index, value)}));
}

static Op *copy_structure(Module *m, const Op *op, Arena *arena, Map *copies) {
  Op *copy =
      op_create(m, op->kind, op_operands(arena, op), op_result_types(arena, op), op->region_count);
  copy->dialect = op->dialect;
  copy->origin = op->origin;
  copy->attrs = op->attrs;
  if (op->foreign)
    copy->foreign = arena_copy(&m->arena, op->foreign, sizeof *op->foreign);
  for (int i = 0; i < op->result_count; i++)
    *map_slot_of(arena, copies, &op->results[i]) = &copy->results[i];
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i]) {
      Block *new_block = block_create(m);
      region_append(&copy->regions[i], new_block);
      *map_slot_of(arena, copies, block) = new_block;
      for (size_t j = 0; j < block->arguments.count; j++) {
        const BlockArgument *argument = (const BlockArgument *)block->arguments.at[j];
        *map_slot_of(arena, copies, argument) =
            block_add_argument(m, new_block, argument->value.type, argument->origin);
      }
      FOR_EACH_OP (nested, block)
        op_insert(new_block, NULL, copy_structure(m, nested, arena, copies));
    }
  return copy;
}

/* A second step, because a region may use what it defines later. */
static void redirect(Module *m, Op *op, const Map *copies) {
  for (int i = 0; i < op->operand_count; i++) {
    Value *copy = map_get_of(copies, op_operand(op, i));
    if (copy)
      use_set(&op->operands[i], copy);
  }
  if (op->foreign) {
    Block **originals = op->foreign->successors;
    op->foreign->successors = NEW(&m->arena, Block *, op->foreign->successor_count);
    for (size_t i = 0; i < op->foreign->successor_count; i++)
      op->foreign->successors[i] = map_get_of(copies, originals[i]);
  }
}

Op *build_copy(Builder *b, const Op *op, Arena *arena, Map *copies) {
  Op *copy = copy_structure(b->m, op, arena, copies);
  redirect(b->m, copy, copies);
  FOR_EACH_NESTED_OP (nested, copy)
    redirect(b->m, nested, copies);
  if (b->block)
    op_insert(b->block, b->before, copy);
  return copy;
}
