/* Counts the rounds of a while by running the few scalar ops that its condition depends on. */
#include "dialects/control.h"
#include "ir/scalar.h"

enum { MOST_STEPS = 32, MOST_ROUNDS = 1 << 20 };

typedef struct Known {
  bool is_known;
  uint64_t bytes;
} Known;

typedef struct Evaluator {
  const Op *loop;
  const Known *carried; /* For the arguments of either of its regions. */
  int steps;
} Evaluator;

static Known evaluate(Evaluator *e, const Value *value) {
  const Op *op = value->op;
  Known result = {0};
  if (value->type->kind != TYPE_TENSOR || value->type->unranked || type_rank(value->type) ||
      !type_is_integral(value->type->element) || e->steps++ > MOST_STEPS)
    return result;
  if (!op)
    return e->carried && value_block(value)->region->op == e->loop ? e->carried[value->index]
                                                                   : result;
  if (op->kind == OP_CONSTANT && op_attr(op, "value")->kind == ATTR_DENSE)
    return (Known){true,
                   bits_load(op_attr(op, "value")->data, element_bytes(value->type->element))};
  if (op->kind == OP_BROADCAST_IN_DIM || op->kind == OP_RESHAPE)
    return evaluate(e, op_operand(op, 0));
  if (!op_has(op, ELEMENTWISE))
    return result;
  Known operands[3] = {0};
  for (int i = 0; i < op->operand_count; i++)
    if (!(operands[i] = evaluate(e, op_operand(op, i))).is_known)
      return result;
  scalar_apply(op, (const void *[]){&operands[0].bytes, &operands[1].bytes, &operands[2].bytes},
               &result.bytes);
  result.is_known = true;
  return result;
}

bool known_scalar(const Value *value, int64_t *integer) {
  Known known = evaluate(&(Evaluator){0}, value);
  *integer = known.is_known ? scalar_load(value->type->element, &known.bytes).integer : 0;
  return known.is_known;
}

int64_t count_rounds(Module *m, const Op *loop) {
  int count = loop->operand_count;
  Known *carried = NEW(&m->arena, Known, count), *next = NEW(&m->arena, Known, count);
  for (int i = 0; i < count; i++)
    carried[i] = evaluate(&(Evaluator){0}, op_operand(loop, i));
  const Value *condition = op_operand(op_body(loop)->last, 0);
  const Op *yield = loop->regions[1].first->last;
  for (int64_t round = 0; round <= MOST_ROUNDS; round++) {
    Known goes_on = evaluate(&(Evaluator){loop, carried}, condition);
    if (!goes_on.is_known || !goes_on.bytes)
      return goes_on.is_known ? round : -1;
    for (int i = 0; i < count; i++)
      next[i] = carried[i].is_known ? evaluate(&(Evaluator){loop, carried}, op_operand(yield, i))
                                    : carried[i];
    memcpy(carried, next, (size_t)count * sizeof *next);
  }
  return -1;
}
