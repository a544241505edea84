#include "lengths.h"
#include "dialects/forms.h"

enum { MAX_MULTIPLICATIONS = 8 };

static bool multiply(Sizes *sizes, Length *length, const Size *size, int *budget) {
  const Op *op = size->value ? defined_by(size->value, OP_MULI) : NULL;
  if (size->constant != DYNAMIC)
    return size->constant > 0 &&
           (length->constant = saturating_multiply(length->constant, size->constant)) <=
               MAX_ELEMENTS;
  if (op && op->results->type->kind == TYPE_INDEX && --*budget >= 0)
    return multiply(sizes, length, sizes_find_index(sizes, op_operand(op, 0)), budget) &&
           multiply(sizes, length, sizes_find_index(sizes, op_operand(op, 1)), budget);
  if (length->count == MAX_SYMBOLS)
    return false;
  length->symbols[length->count++] = size;
  return true;
}

Length length_of(Sizes *sizes, const Size *size) {
  if (size->constant != DYNAMIC)
    return (Length){size->constant};
  Length length = {1};
  return multiply(sizes, &length, size, &(int){MAX_MULTIPLICATIONS}) && length.count
             ? length
             : (Length){1, 1, {size}};
}

bool length_divide(Length length, Length divisor, Length *quotient) {
  if (length.constant < 1 || divisor.constant < 1 || length.constant % divisor.constant)
    return false;
  length.constant /= divisor.constant;
  for (int i = 0; i < divisor.count; i++) {
    int at = 0;
    while (at < length.count && length.symbols[at] != divisor.symbols[i])
      at++;
    if (at == length.count)
      return false;
    length.symbols[at] = length.symbols[--length.count];
  }
  *quotient = length;
  return true;
}

Value *length_build(Builder *b, Length length) {
  Value *product = length.constant == 1 && length.count ? NULL : build_index(b, length.constant);
  for (int i = 0; i < length.count; i++) {
    Value *size = size_build(b, length.symbols[i]);
    product = product ? build_binary(b, OP_MULI, product, size) : size;
  }
  return product;
}
