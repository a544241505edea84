/* What the arith ops mean. Programs use them for sizes and offsets. */
#include "ir/scalar.h"

const char *const predicate_names[] = {"eq",  "ne",  "slt", "sle", "sgt", "sge",
                                       "ult", "ule", "ugt", "uge", NULL};

bool constant_integer(const Value *value, int64_t *integer) {
  const Op *constant = defined_by(value, OP_ARITH_CONSTANT);
  const Attr *attr = constant ? op_attr(constant, "value") : NULL;
  if (!attr || attr->kind != ATTR_INTEGER)
    return false;
  *integer = attr_integer_value(attr);
  return true;
}

const Attr *constant_elements(const Value *value) {
  bool constant = defined_by(value, OP_CONSTANT) || defined_by(value, OP_ARITH_CONSTANT);
  const Attr *elements = constant ? op_attr(value->op, "value") : NULL;
  return elements && elements->kind == ATTR_DENSE ? elements : NULL;
}

bool arith_apply(const Op *op, const int64_t *operands, int64_t *result) {
  int width = operand_type(op, 0)->width;
  uint64_t x = low_bits((uint64_t)operands[0], width), bits;
  uint64_t y = op->operand_count > 1 ? low_bits((uint64_t)operands[1], width) : 0;
  int64_t a = sign_extend(x, width), b = sign_extend(y, width);
  bool divides = op->kind == OP_DIVSI || op->kind == OP_CEILDIVSI || op->kind == OP_REMSI;
  if (divides && (b == 0 || (b == -1 && a == INT64_MIN)))
    return false;
  switch (op->kind) {
  case OP_ADDI: bits = x + y; break;
  case OP_SUBI: bits = x - y; break;
  case OP_MULI: bits = x * y; break;
  case OP_DIVSI: bits = (uint64_t)(a / b); break;
  case OP_CEILDIVSI: bits = (uint64_t)(a / b + (a % b != 0 && (a < 0) == (b < 0))); break;
  case OP_REMSI: bits = (uint64_t)(a % b); break;
  case OP_MINSI: bits = (uint64_t)MIN(a, b); break;
  case OP_MAXSI: bits = (uint64_t)MAX(a, b); break;
  case OP_ANDI: bits = x & y; break;
  case OP_ORI: bits = x | y; break;
  case OP_XORI: bits = x ^ y; break;
  case OP_ARITH_SELECT: bits = (uint64_t)operands[x ? 1 : 2]; break;
  case OP_CMPI: {
    bool holds[] = {a == b, a != b,  (a < b), a <= b,  (a > b),
                    a >= b, (x < y), x <= y,  (x > y), x >= y};
    bits = holds[op_integer(op, "predicate", 0)];
    break;
  }
  default: bits = (uint64_t)a; /* arith.index_cast */
  }
  *result = integer_wrap(op->results->type, bits);
  return true;
}
