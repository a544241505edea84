/* The regions that compare or combine elements in reductions, sorts, scatters and ops with windows.
 */
#include "dialects/indexing.h"
#include "hooks.h"

int op_output_count(const Op *op) {
  if (!op_on_buffers(op))
    return op->result_count;
  int count = 0;
  for (int i = 0; i < op->operand_count; i++)
    count += op_access(op, i) == WRITE;
  return count;
}

Block *combiner_of(const Op *op) {
  bool combines =
      op->kind == OP_SCATTER || op->kind == OP_REDUCE_WINDOW || op->kind == OP_SELECT_AND_SCATTER;
  return combines ? op->regions[op->region_count - 1].first : NULL;
}

bool is_scalar_of(const Value *value, TypeKind kind, const Type *element) {
  const Type *type = value->type;
  return type->kind == kind && !type->unranked && !type_rank(type) && type->element == element;
}

static bool is_written(const Value *buffer) {
  FOR_EACH_OP (op, value_block(buffer))
    for (int i = 0; i < op->operand_count; i++)
      if (op_operand(op, i) == buffer && op_access(op, i) & WRITE)
        return true;
  return false;
}

/* The region takes accumulators and elements as tensors and returns tensors, or takes buffers for
 * all three. */
bool check_combiner(Module *m, const Op *op, int count) {
  const Block *body = op->regions[op->region_count - 1].first;
  bool on_values = body->last->kind == OP_YIELD;
  bool ok = body->arguments.count == (size_t)count * (on_values ? 2 : 3) &&
            body->last->operand_count == (on_values ? count : 0) &&
            (on_values || op_on_buffers(op));
  for (int i = 0; ok && i < 3 * count; i++)
    ok = is_scalar_of((size_t)i < body->arguments.count ? body->arguments.at[i]
                                                        : op_operand(body->last, i - 2 * count),
                      on_values ? TYPE_TENSOR : TYPE_MEMREF, port_type(op, i % count)->element);
  if (!ok)
    return op_error(m, op, "expects a region that combines two scalars of each input's type");
  for (int i = 2 * count; !on_values && i < 3 * count; i++)
    if (!is_written(body->arguments.at[i]))
      return op_error(m, op, "expects its region to write a result to its argument %d", i);
  return true;
}

bool check_comparator(Module *m, const Op *op, int count) {
  const Block *body = op_body(op);
  bool ok = body->arguments.count == 2 * (size_t)count && body->last->kind == OP_YIELD &&
            body->last->operand_count == 1 &&
            is_scalar_of(op_operand(body->last, 0), TYPE_TENSOR, type_integer(m, 1));
  for (int i = 0; ok && i < 2 * count; i++)
    ok = is_scalar_of(body->arguments.at[i], TYPE_TENSOR, port_type(op, i / 2)->element);
  return ok || op_error(m, op,
                        "expects a region that takes two scalars of each input's type, and "
                        "returns a tensor<i1>");
}

static const char *scalar_op_unsupported(const Op *op, bool on_values) {
  bool copies = on_values && (op->kind == OP_RESHAPE || op->kind == OP_BROADCAST_IN_DIM);
  bool known = op_has(op, ELEMENTWISE) || op->kind == OP_CONSTANT || !op->next || copies ||
               (!on_values && (op->kind == OP_ALLOC || op->kind == OP_DEALLOC));
  for (int i = 0; known && i < op_port_count(op); i++) {
    const Value *value = op_port(op, i);
    known = is_scalar_of(value, on_values ? TYPE_TENSOR : TYPE_MEMREF, value->type->element);
    if (known && value_block(value) != op->block && !defined_by(value, OP_CONSTANT))
      return "its region uses a value from outside that is not a constant";
  }
  return known ? NULL : "its region holds more than elementwise ops on scalars";
}

/* Not an error of shapes, since a call there may yet be inlined. */
const char *scalar_regions_unsupported(const Op *op) {
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_OP (nested, op->regions[i].first) {
      const char *reason = scalar_op_unsupported(nested, nested->block->last->kind == OP_YIELD);
      if (reason)
        return reason;
    }
  return NULL;
}
