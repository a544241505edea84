/* The code of elementwise ops and constants, and where it must round. */
#include "dialects/fusion.h"
#include "dialects/indexing.h"
#include "dialects/movement.h"
#include "ir/scalar.h"
#include "scope.h"

#include <inttypes.h>
#include <math.h>

static int float_bits(const Type *type) { return type_float_bits(type_element(type)); }

static bool is_narrow(const Type *type) { return float_bits(type) && float_bits(type) <= 16; }

/* Whether a tiny change in an operand can make a large one in the result. */
static bool is_discontinuous(const Op *op) {
  switch (op->kind) {
  case OP_ATTENTION:
  case OP_BITCAST_CONVERT:
  case OP_CEIL:
  case OP_COMPARE:
  case OP_FLOOR:
  case OP_IS_FINITE:
  case OP_REMAINDER:
  case OP_ROUND_AWAY:
  case OP_ROUND_EVEN:
  case OP_SELECT_AND_SCATTER:
  case OP_SIGN:
  case OP_SORT:
  case OP_TOP_K: return true;
  case OP_CONVERT: return type_is_integral(op->results->type->element);
  case OP_REDUCE:
  case OP_REDUCE_WINDOW:
  case OP_SCATTER: return op_body(op)->first->next != op_body(op)->last;
  default: return false;
  }
}

static const Need all_needs[] = {NEED_LITTLE, NEED_PRECISION, NEED_BITS};

Need need_of(const Kernel *k, const Value *value) {
  const Need *need = map_get_of(&k->needs, value);
  return need ? *need : NEED_PRECISION;
}

static Need need_from(const Kernel *k, const Op *user) {
  if (user->kind == OP_MATERIALIZE)
    return is_narrow(operand_type(user, 0)) ? NEED_LITTLE : NEED_PRECISION;
  /* An attention's scores matter as much as its output. */
  if (user->kind == OP_YIELD && op_parent(user)->kind == OP_ATTENTION)
    return need_of(k, op_parent(user)->results);
  Need need = is_discontinuous(user) ? NEED_BITS : NEED_LITTLE;
  for (int i = 0; i < user->result_count && user->kind != OP_TENSOR_DIM; i++)
    need = MAX(need, need_of(k, &user->results[i]));
  return need == NEED_PRECISION && user->kind == OP_CONVERT && is_narrow(user->results->type)
             ? NEED_LITTLE
             : need;
}

static void find_needs_in(Kernel *k, const Block *body) {
  for (Op *op = body->last; op; op = op->previous) {
    for (int i = 0; i < op->result_count; i++) {
      Need need = NEED_LITTLE;
      FOR_EACH_USE (use, &op->results[i])
        need = MAX(need, need_from(k, use->user));
      *map_slot_of(k->arena, &k->needs, &op->results[i]) = (void *)&all_needs[need];
    }
    if (op->kind == OP_ATTENTION && op_body(op))
      find_needs_in(k, op_body(op));
  }
}

void find_needs(Kernel *k) { find_needs_in(k, op_body(k->fusion)); }

/* Whether the value, or a mere rearrangement of it, is stored. */
static bool is_stored(const Value *value, int depth) {
  FOR_EACH_USE (use, value) {
    const Op *user = use->user;
    bool rearranges = op_is_reshape(user) || user->kind == OP_TRANSPOSE ||
                      user->kind == OP_REVERSE || user->kind == OP_COPY;
    if (user->kind == OP_MATERIALIZE ||
        (rearranges && depth && is_stored(user->results, depth - 1)))
      return true;
  }
  return false;
}

Code settle(Scope *s, Value *value, Code code) {
  Kernel *k = s->k;
  const Op *op = value->op;
  bool rounded = op->kind == OP_CONVERT;
  bool in_reducer = op_parent(op)->kind == OP_REDUCE || op->block == combiner_of(op_parent(op));
  bool in_comparator = op_fusion_kind(op_parent(op)) == FUSION_INDEXING;
  if (!is_narrow(value->type) || rounded || in_reducer ||
      !(float_bits(value->type) == 8 || in_comparator || need_of(k, value) == NEED_BITS ||
        (is_stored(value, 8) && !has_one_use(value))))
    return code;
  code.text = format(k->arena, "round_to<%s>(%s)", stored_type(k, value->type->element), code.text);
  return scope_let(s, "float", "v", code);
}

static bool may_be_quick(const Kernel *k, const Value *value) {
  return float_bits(value->type) > 8 && float_bits(value->type) <= 32 &&
         need_of(k, value) == NEED_LITTLE;
}

static bool is_one(const Value *value) {
  while (defined_by(value, OP_BROADCAST_IN_DIM) || defined_by(value, OP_DYNAMIC_BROADCAST))
    value = op_operand(value->op, 0);
  const Attr *elements = defined_by(value, OP_CONSTANT) ? op_attr(value->op, "value") : NULL;
  return elements && elements->count == 1 && dense_element(elements, 0).real == 1;
}

/* Only a value with one use may go unrounded, since every use must see the same bits.  */
Call contract(Kernel *k, const Op *op) {
  for (int i = 0; op->kind == OP_ADD && i < 2 && may_be_quick(k, op->results); i++) {
    Value *inner = op_operand(op, i), *other = op_operand(op, !i);
    if (!has_one_use(inner))
      continue;
    if (defined_by(inner, OP_TANH) && is_one(other))
      return (Call){"quick_one_plus_tanh", {op_operand(inner->op, 0)}, 1};
    if (defined_by(inner, OP_MULTIPLY))
      return (Call){"multiply_add", {op_operand(inner->op, 0), op_operand(inner->op, 1), other}, 3};
  }
  Call call = {.count = (size_t)op->operand_count};
  for (int i = 0; i < op->operand_count; i++)
    call.operands[i] = op_operand(op, i);
  return call;
}

const char *call_code(Kernel *k, const char *function, const Code *operands, size_t count) {
  Text text = {.arena = k->arena};
  kernel_include(k, "scalar");
  text_printf(&text, "%s(", function);
  for (size_t i = 0; i < count; i++)
    text_printf(&text, "%s%s", i ? ", " : "", operands[i].text);
  text_append(&text, ")");
  return text_string(&text);
}

static const char *compare_code(Kernel *k, const Op *op, const Code *operands) {
  static const char *const signs[] = {"==", "!=", ">=", ">", "<=", "<"};
  const Attr *order = op_attr(op, "compare_type");
  const char *key = order && string_is(attr_enum_name(order), "TOTALORDER") ? "total_order" : "";
  return format(k->arena, "%s(%s) %s %s(%s)", key, operands[0].text,
                signs[op_attr(op, "comparison_direction")->bits], key, operands[1].text);
}

const char *elementwise_code(Kernel *k, const Op *op, const Code *operands) {
  const Type *from = operand_type(op, 0)->element, *to = op->results->type->element;
  const char *result = stored_type(k, to);
  kernel_include(k, "scalar");
  if (op->dialect == CHLO)
    kernel_include(k, "special");
  if (op->kind == OP_COMPARE)
    return compare_code(k, op, operands);
  /* A convert to f32 undoes no rounding, since 16-bit arithmetic may stay in f32. */
  if (op->kind == OP_CONVERT)
    return string_is(computed_type(k, from), result)
               ? operands[0].text
               : format(k->arena, "op_convert<%s>(%s)", result, operands[0].text);
  bool has_quick = op->kind == OP_EXPONENTIAL || op->kind == OP_LOGISTIC || op->kind == OP_TANH ||
                   op->kind == OP_DIVIDE;
  bool quick = has_quick && may_be_quick(k, op->results);
  return call_code(k, format(k->arena, "%s_%s", quick ? "quick" : "op", op_info(op)->name),
                   operands, (size_t)op->operand_count);
}

const char *constant_code(Kernel *k, const Type *element, const void *bits) {
  Scalar value = scalar_load(element, bits);
  const char *type = computed_type(k, element);
  if (element->kind == TYPE_COMPLEX)
    return format(
        k->arena, "%s{%s, %s}", type, constant_code(k, element->element, bits),
        constant_code(k, element->element, (const char *)bits + element_bytes(element->element)));
  if (element->kind != TYPE_FLOAT)
    return value.integer == (int32_t)value.integer
               ? format(k->arena, "%s(%" PRId64 ")", type, value.integer)
               : format(k->arena, "%s(0x%" PRIX64 "ull)", type, (uint64_t)value.integer);
  bool wide = element->format->bits == 64;
  if (!isnormal(wide ? value.real : (float)value.real) && value.real != 0)
    return format(k->arena, "widen(bit_cast<%s>(u%d(0x%" PRIX64 "ull)))", stored_type(k, element),
                  element->format->bits, bits_load(bits, element_bytes(element)));
  const char *digits = format(k->arena, "%.*g", wide ? 17 : 9, value.real);
  return format(k->arena, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", wide ? "" : "f");
}

const Op *commutative_combiner(const Block *body, int result) {
  const Op *op = op_operand(body->last, result)->op;
  if (!op || !op_has(op, COMMUTATIVE))
    return NULL;
  Value *x = body->arguments.at[result],
        *y = body->arguments.at[body->last->operand_count + result];
  Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
  return (lhs == x && rhs == y) || (lhs == y && rhs == x) ? op : NULL;
}
