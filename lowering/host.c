/* Builds the host program: its integer arithmetic, and the buffers that kernels need. */
#include "dialects/forms.h"
#include "ir/scalar.h"
#include "kernel.h"

static Builder at_function_start(Kernel *k) {
  return builder_before(k->m, op_body(k->lowering->function)->first);
}

Value *host_constant(Kernel *k, int64_t value) {
  void **slot = map_slot_of(&k->m->arena, &k->lowering->constants, attr_i64(k->m, value));
  Builder b = at_function_start(k);
  if (!*slot)
    *slot = build_index(&b, value);
  return *slot;
}

Value *host_processors(Kernel *k) {
  Builder b = at_function_start(k);
  if (!k->lowering->processors)
    k->lowering->processors =
        build_value(&b, OP_PROCESSOR_COUNT, NO_VALUES, type_index(k->m), NULL);
  return k->lowering->processors;
}

Value *host_symbol(Kernel *k, const Size *size) {
  void **slot = map_slot_of(&k->m->arena, &k->lowering->symbol_values, size);
  /* It is remembered, so it must not stand in a loop. */
  Op *parent = k->host.block->region->op;
  Builder b = parent->kind == OP_FOR ? builder_before(k->m, parent) : k->host;
  if (!*slot)
    *slot = size_build(&b, size);
  return *slot;
}

Value *host_apply(Kernel *k, OpKind kind, Value *lhs, Value *rhs) {
  int64_t operands[2], folded, neutral = kind == OP_ADDI ? 0 : 1;
  bool known[] = {constant_integer(lhs, &operands[0]), constant_integer(rhs, &operands[1])};
  bool has_neutral = kind == OP_ADDI || kind == OP_MULI || kind == OP_DIVSI || kind == OP_CEILDIVSI;
  if (has_neutral && known[1] && operands[1] == neutral)
    return lhs;
  if (has_neutral && known[0] && operands[0] == neutral && op_table[kind].traits & COMMUTATIVE)
    return rhs;
  Value *result = build_binary(&k->host, kind, lhs, rhs);
  if (!known[0] || !known[1] || !arith_apply(result->op, operands, &folded))
    return result;
  op_erase(result->op);
  return host_constant(k, folded);
}

Value *host_ceil_divide(Kernel *k, Value *lhs, int64_t rhs) {
  return host_apply(k, OP_CEILDIVSI, lhs, host_constant(k, rhs));
}

Value *host_at_least(Kernel *k, Value *value, int64_t least) {
  return host_apply(k, OP_MAXSI, value, host_constant(k, least));
}

Value *host_at_most(Kernel *k, Value *value, int64_t most) {
  return host_apply(k, OP_MINSI, value, host_constant(k, most));
}

Value *host_size(Kernel *k, const Index *size) {
  Value *sum = host_constant(k, 0);
  for (const Term *term = size->terms; term < size->terms + size->count; term++) {
    Value *product = host_constant(k, 1);
    int64_t coefficient = term->coefficient;
    for (size_t i = 0; i < term->degree; i++) {
      const Atom *atom = term->atoms[i];
      Value *factor =
          atom->kind == ATOM_SYMBOL
              ? atom->owner
              : host_apply(k, OP_DIVSI, host_size(k, atom->numerator), host_size(k, atom->bound));
      if (coefficient % atom->unit == 0)
        coefficient /= atom->unit;
      else
        factor = host_apply(k, OP_DIVSI, factor, host_constant(k, atom->unit));
      product = host_apply(k, OP_MULI, product, factor);
    }
    sum =
        host_apply(k, OP_ADDI, sum, host_apply(k, OP_MULI, product, host_constant(k, coefficient)));
  }
  return sum;
}

Value *host_select(Kernel *k, Value *condition, Value *if_true, Value *if_false) {
  return build_value(&k->host, OP_ARITH_SELECT, VALUES(condition, if_true, if_false), if_true->type,
                     NULL);
}

Value *host_begin_loop(Kernel *k, Value *count) {
  Block *body = op_body(build_op(&k->host, OP_FOR, VALUES(count), NO_TYPES, NULL));
  k->host = builder_at_end(k->m, body, k->host.origin);
  return block_add_argument(k->m, body, type_index(k->m), k->host.origin);
}

void host_end_loop(Kernel *k) { k->host = builder_before(k->m, k->fusion); }

Value *host_if_running(Kernel *k, Value *count) {
  Value *in_variant = k->lowering->in_variant, *none = host_constant(k, 0);
  if (!in_variant)
    return count;
  return k->assumptions.count ? host_select(k, in_variant, count, none)
                              : host_select(k, in_variant, none, count);
}

Value *host_zeroed_words(Kernel *k) {
  Module *m = k->m;
  Lowering *lowering = k->lowering;
  const Type *word = type_integer(m, 32), *type = type_memref(m, INTS(ZEROED_WORDS), word);
  if (!lowering->zeroed_words) {
    const char *name = claim_symbol(lowering, "zeroed_words", -1);
    const Attr *zeros = attr_dense(m, type_tensor(m, type->shape, word), &(int32_t){0}, 1);
    Builder b = builder_before(m, lowering->first_function);
    build_op(&b, OP_GLOBAL, NO_VALUES, NO_TYPES,
             DICTIONARY(m, {"sym_name", attr_string(m, name)},
                        {"sym_visibility", attr_string(m, "private")}, {"type", attr_type(m, type)},
                        {"initial_value", zeros}));
    lowering->zeroed_words = attr_symbol(m, name);
  }
  if (!lowering->zeroed_buffer)
    lowering->zeroed_buffer = build_value(&k->host, OP_GET_GLOBAL, NO_VALUES, type,
                                          DICTIONARY(m, {"name", lowering->zeroed_words}));
  return lowering->zeroed_buffer;
}

static Value *host_compare(Kernel *k, Predicate predicate, Value *lhs, int64_t rhs) {
  return build_compare(&k->host, predicate, lhs, host_constant(k, rhs));
}

Value *host_assumptions_hold(Kernel *k) {
  Value *all = NULL;
  for (size_t i = 0; i < k->assumptions.count; i++) {
    Assumption assumption = k->assumptions.at[i];
    Value *size = host_symbol(k, assumption.size);
    Value *holds = build_binary(&k->host, OP_ANDI, host_compare(k, GREATER, size, 0),
                                host_compare(k, AT_MOST, size, assumption.highest));
    if (assumption.unit > 1)
      holds = build_binary(
          &k->host, OP_ANDI, holds,
          host_compare(k, EQUAL, host_apply(k, OP_REMSI, size, host_constant(k, assumption.unit)),
                       0));
    all = all ? build_binary(&k->host, OP_ANDI, all, holds) : holds;
  }
  return all;
}
