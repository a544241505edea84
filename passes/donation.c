/* Lets a result that is an update of a donated argument take that argument's buffer.
 *
 * Before:  %y = mhlo.dynamic_update_slice (to_tensor %x), ...
 *          return %y
 * After:   materialize_in_destination %y in %x
 *          return %x
 *
 * Loads are snapshots, so whatever else needs the old elements gets a copy from --to-buffers.
 */
#include "donation.h"
#include "ir/buffer.h"

Value *updated_operand(const Value *result) {
  const Op *kernel = result->op;
  bool fused = kernel && kernel->kind == OP_VALUE_FUSION;
  const Op *op = fused ? op_operand(op_body(kernel)->last, result->index)->op : kernel;
  if (!op || !op_updates(op) || op->result_count != 1)
    return NULL;
  Value *operand = op_operand(op, 0);
  return !fused ? operand : operand->op ? NULL : op_operand(kernel, operand->index);
}

/* If the value is all that is read of a buffer that a loop carried, the store that began it. */
static Op *initial_store(const Value *value) {
  const Op *load = defined_by(value, OP_TO_TENSOR);
  const Value *buffer = load ? op_operand(load, 0) : NULL;
  if (!buffer || !defined_by(buffer, OP_ALLOC) || buffer->type->layout)
    return NULL;
  Op *first = NULL, *begin = NULL;
  FOR_EACH_USE (use, buffer) {
    Op *user = use->user;
    if (user->block != load->block || user->number > load->number || op_has(user, VIEW))
      return NULL;
    first = !first || user->number < first->number ? user : first;
    begin = user->kind == OP_BEGIN ? user : begin;
  }
  return begin && marker_loops(begin) && first->kind == OP_MATERIALIZE ? first : NULL;
}

/* Whether only updates and loops lead from the argument to `value`. Lists them, last first. */
static bool find_steps(Arena *arena, Value *value, const Value *argument, ValueList *steps) {
  while (value && !(defined_by(value, OP_TO_TENSOR) && op_operand(value->op, 0) == argument)) {
    PUSH(arena, *steps, value);
    const Op *store = initial_store(value);
    value = store ? op_operand(store, 0) : updated_operand(value);
  }
  return value;
}

static void take_step(Module *m, Value *step, Value *argument) {
  Op *store = initial_store(step);
  if (store) {
    op_erase(store);
    value_replace(op_operand(step->op, 0), argument);
    return;
  }
  Builder b = builder_before(m, step->op->next);
  store = build_store(&b, step, argument);
  value_replace(step, build_value(&b, OP_TO_TENSOR, VALUES(argument), step->type, NULL));
  use_set(store->operands, step);
}

void use_donations(Module *m, Op *function) {
  Block *body = op_body(function);
  Op *end = body->last;
  for (size_t i = 0, numbered = 0; i < body->arguments.count; i++) {
    Value *argument = body->arguments.at[i];
    int64_t result = donated_to(function, i);
    if (result < 0 || result >= end->operand_count || !has_one_use(argument) ||
        argument->type != function_type(function)->results.at[result])
      continue;
    if (!numbered++)
      number_ops(body);
    ValueList steps = {0};
    if (!find_steps(&m->arena, op_operand(end, (int)result), argument, &steps))
      continue;
    for (size_t j = steps.count; j-- > 0;)
      take_step(m, steps.at[j], argument);
    use_set(&end->operands[result], argument);
  }
}
