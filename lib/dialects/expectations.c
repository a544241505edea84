/* The `check.*` custom calls of StableHLO's tests. Each counts the elements that differ into a
 * `hip.fault`, so it runs on every device like any other reduction. */
#include "hooks.h"
#include "plain.h"

enum { MOST_ULPS = 3 };
#define ABSOLUTE_TOLERANCE 1e-3

const char *expectation_unsupported(const Op *op) {
  return op->operand_count == 2 && !op->result_count && operand_type(op, 0) == operand_type(op, 1)
             ? NULL
             : "it must take two tensors of one type, and give nothing";
}

/* The float's place among those of its type, with both zeros at 0. */
static Value *build_ordinal(Builder *b, Value *value) {
  Value *bits = plain_bitcast(b, value, type_integer(b->m, value->type->element->format->bits));
  Value *magnitude =
      plain_with(b, OP_SHIFT_RIGHT_LOGICAL, plain_with(b, OP_SHIFT_LEFT, bits, 1), 1);
  Value *negative = plain_compare_with(b, bits, "LT", 0);
  return plain_select(b, negative, build_unary(b, OP_NEGATE, magnitude), magnitude);
}

static Value *build_is_finite(Builder *b, Value *value) {
  return build_value(b, OP_IS_FINITE, VALUES(value),
                     type_with_element(b->m, value->type, type_integer(b->m, 1)), NULL);
}

static Value *build_close(Builder *b, Value *got, Value *want) {
  Value *x = build_ordinal(b, got), *y = build_ordinal(b, want);
  Value *ulps = build_binary(b, OP_SUBTRACT, build_binary(b, OP_MAXIMUM, x, y),
                             build_binary(b, OP_MINIMUM, x, y));
  /* A difference that has wrapped is negative. */
  Value *near = build_binary(b, OP_AND, plain_compare_with(b, ulps, "GE", 0),
                             plain_compare_with(b, ulps, "LE", MOST_ULPS));
  return build_binary(b, OP_AND, near,
                      build_binary(b, OP_AND, build_is_finite(b, got), build_is_finite(b, want)));
}

static Value *build_almost_equal(Builder *b, Value *got, Value *want) {
  const Type *wide = type_float(b->m, FORMAT_F64);
  Value *error =
      build_binary(b, OP_SUBTRACT, build_convert(b, got, wide), build_convert(b, want, wide));
  return plain_compare_with(b, build_unary(b, OP_ABS, error), "LE", ABSOLUTE_TOLERANCE);
}

static Value *build_match(Builder *b, const char *check, Value *got, Value *want) {
  if (got->type->element->kind == TYPE_COMPLEX) {
    Value *parts[2];
    for (int i = 0; i < 2; i++) {
      Value *part = plain_part(b, i ? OP_IMAG : OP_REAL, got);
      parts[i] = build_match(b, check, part, plain_part(b, i ? OP_IMAG : OP_REAL, want));
    }
    return build_binary(b, OP_AND, parts[0], parts[1]);
  }
  Value *equal = plain_compare(b, got, "EQ", want);
  if (!got->type->element->format || string_is(check, "check.expect_eq"))
    return equal;
  Value *both_nan =
      build_binary(b, OP_AND, plain_compare(b, got, "NE", got), plain_compare(b, want, "NE", want));
  Value *near =
      (string_is(check, "check.expect_close") ? build_close : build_almost_equal)(b, got, want);
  return build_binary(b, OP_OR, build_binary(b, OP_OR, equal, both_nan), near);
}

void expectation_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  const char *check = attr_text(op_attr(op, "call_target_name"));
  const Op *function = op_parent(op);
  while (function->kind != OP_FUNC && op_parent(function))
    function = op_parent(function);
  Builder top = {m, op_body(function), op_body(function)->first, op->origin};
  const Type *i32 = type_integer(m, 32);
  Value *word = build_value(
      &top, OP_FAULT, NO_VALUES, type_memref(m, (Ints){0}, i32),
      DICTIONARY(m, {"msg", attr_string(m, format(&m->arena, "mismatch: %s failed", check))},
                 {"check", attr_unit(m)}));

  Value *wrong = build_unary(b, OP_NOT, build_match(b, check, ports[0], ports[1]));
  Value *count = build_convert(b, wrong, i32);
  int64_t all[MAX_RANK];
  for (int i = 0; i < MAX_RANK; i++)
    all[i] = i;
  if (type_rank(count->type))
    count = plain_reduce(b, OP_ADD, count, 0, (Ints){all, count->type->shape.count});
  /* A later turn of a loop must not clear the word. */
  if (function != op_parent(op))
    count = build_binary(b, OP_MAXIMUM, count, build_load(b, word));
  build_store(b, count, word);
}
