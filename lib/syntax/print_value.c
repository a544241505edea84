/* Names values as MLIR does: %arg0, %0, and in custom form the likes of %c4, %alloc and %alloc_1.
 * A region's own values are numbered before those nested in it, and in custom form sibling regions
 * reuse names. */
#include "syntax/printer.h"

typedef struct Counters {
  int argument, value, conflict;
} Counters;

typedef struct Namer {
  Printer *p;
  Counters next;
  Map taken; /* From a hint to the op that has it without a suffix. */
  LIST(const void *) claimed;
} Namer;

enum { UNSUFFIXED = -1 };

static bool is_entry_argument(const Value *value) {
  return !value->op && value_block(value) == value_block(value)->region->first;
}

/* The integer after which an arith.constant is named, or NULL. */
static const Attr *naming_integer(const Op *op) {
  const Attr *value = op->kind == OP_ARITH_CONSTANT ? op_attr(op, "value") : NULL;
  return value && value->kind == ATTR_INTEGER ? value : NULL;
}

/* Stands for the name that the op would like for its result. NULL if it has no wish. */
static const void *name_hint(const Printer *p, const Op *op) {
  if (!op || p->options.generic || !op_info(op)->result_name)
    return NULL;
  const Attr *integer = naming_integer(op);
  return integer ? (const void *)integer : module_name(p->m, op_info(op)->result_name);
}

static void number_results(Namer *namer, Op *op) {
  Arena *arena = &namer->p->arena;
  const void *hint = name_hint(namer->p, op);
  void **holder = hint ? map_slot_of(arena, &namer->taken, hint) : NULL;
  op->results->number = !hint ? namer->next.value++ : *holder ? namer->next.conflict++ : UNSUFFIXED;
  if (hint && !*holder) {
    *holder = op;
    PUSH(arena, namer->claimed, hint);
  }
}

static void number_regions(Namer *namer, const Op *op);

/* MLIR goes through what is nested from last to first. That shows only in the generic form, and
 * memory is read faster the other way. */
static void number_region(Namer *namer, const Region *region) {
  Arena *arena = &namer->p->arena;
  Counters outer = namer->next;
  size_t claimed = namer->claimed.count;
  OpList parents = {0};
  int blocks = 0;
  FOR_EACH_BLOCK (block, region) {
    block->number = blocks++;
    for (size_t i = 0; i < block->arguments.count; i++)
      block->arguments.at[i]->number =
          block == region->first ? namer->next.argument++ : namer->next.value++;
    FOR_EACH_OP (op, block) {
      if (op->result_count)
        number_results(namer, op);
      if (op->region_count)
        PUSH(arena, parents, op);
    }
  }
  for (size_t i = 0; i < parents.count; i++)
    number_regions(namer, parents.at[namer->p->options.generic ? parents.count - 1 - i : i]);
  while (namer->claimed.count > claimed)
    *map_slot_of(arena, &namer->taken, namer->claimed.at[--namer->claimed.count]) = NULL;
  if (!namer->p->options.generic)
    namer->next = outer;
}

static void number_regions(Namer *namer, const Op *op) {
  for (int i = op->region_count; i-- > 0;)
    number_region(namer, &op->regions[i]);
}

void number_values(Printer *p, const Op *op) {
  while (op_parent(op) && !(op_has(op, ISOLATED) && !op->operand_count && !op->result_count))
    op = op_parent(op);
  number_regions(&(Namer){p}, op);
}

static void print_hint(Printer *p, const Op *op) {
  const Attr *integer = naming_integer(op);
  if (!integer) {
    print_text(p, op_info(op)->result_name);
  } else if (type_is_bool(integer->type)) {
    print_text(p, integer->bits ? "true" : "false");
  } else {
    text_char(p->out, 'c');
    text_integer(p->out, attr_integer_value(integer));
    if (integer->type->kind != TYPE_INDEX) {
      text_char(p->out, '_');
      element_name(p->out, integer->type);
    }
  }
}

void print_value(Printer *p, const Value *value) {
  const Op *op = value->op;
  int number = op ? op->results->number : value->number;
  text_char(p->out, '%');
  if (is_entry_argument(value))
    print_text(p, "arg");
  if (op && !p->options.generic && op_info(op)->result_name) {
    print_hint(p, op);
    if (number != UNSUFFIXED)
      text_char(p->out, '_');
  }
  if (number != UNSUFFIXED)
    text_integer(p->out, number);
  if (op && op->result_count > 1) {
    text_char(p->out, '#');
    text_integer(p->out, value->index);
  }
}
