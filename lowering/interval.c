#include "interval.h"
#include "dialects/movement.h"
#include "ir/scalar.h"

enum { MOST_OPS = 32 };

static Interval larger(Interval a, Interval b) {
  return (Interval){MAX(a.lowest, b.lowest), MAX(a.highest, b.highest)};
}

static Interval smaller(Interval a, Interval b) {
  return (Interval){MIN(a.lowest, b.lowest), MIN(a.highest, b.highest)};
}

static Interval find(const Value *value, int *budget);

/* As if the result's type had 64 bits. False if nothing is known. */
static bool apply(const Op *op, int *budget, Interval *result) {
  if (op->kind == OP_CONSTANT) {
    const Attr *elements = op_attr(op, "value");
    if (elements->count != 1)
      return false;
    result->lowest = result->highest = dense_element(elements, 0).integer;
    return true;
  }
  if (op_is_broadcast(op) || op_is_reshape(op) || op->kind == OP_CONVERT) {
    *result = find(op_operand(op, 0), budget);
    return true;
  }
  if (!op_has(op, ELEMENTWISE) || op->operand_count < 2)
    return false;
  Interval a = find(op_operand(op, 0), budget), b = find(op_operand(op, 1), budget);
  switch (op->kind) {
  case OP_ADD:
    return !__builtin_add_overflow(a.lowest, b.lowest, &result->lowest) &&
           !__builtin_add_overflow(a.highest, b.highest, &result->highest);
  case OP_SUBTRACT:
    return !__builtin_sub_overflow(a.lowest, b.highest, &result->lowest) &&
           !__builtin_sub_overflow(a.highest, b.lowest, &result->highest);
  case OP_MAXIMUM: *result = larger(a, b); return true;
  case OP_MINIMUM: *result = smaller(a, b); return true;
  case OP_CLAMP: *result = smaller(larger(a, b), find(op_operand(op, 2), budget)); return true;
  default: return false;
  }
}

/* Only signed integers are followed. Whatever another type converts to lies in the widest interval,
 * and so does a result that may wrap. */
static Interval find(const Value *value, int *budget) {
  const Type *type = type_element(value->type);
  Interval found, any = {INT64_MIN, INT64_MAX};
  if (!type_is_integral(type) || type_is_unsigned(type) || !value->op || --*budget < 0 ||
      !apply(value->op, budget, &found))
    return any;
  bool wraps = integer_wrap(type, (uint64_t)found.lowest) != found.lowest ||
               integer_wrap(type, (uint64_t)found.highest) != found.highest;
  return wraps ? any : found;
}

Interval interval_of(const Value *value) { return find(value, &(int){MOST_OPS}); }
