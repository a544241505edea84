/* Names values as MLIR does: %arg0, %0, and in custom form the likes of %c4, %alloc and %alloc_1.
 * A region's own values are numbered before those nested in it, and sibling regions reuse names. */
#include "syntax/printer.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Counters {
  int argument, value, conflict;
} Counters;

enum { UNSUFFIXED = -1, HINT_BYTES = 48 };

static bool is_entry_argument(const Value *value) {
  return !value->op && value_block(value) == value_block(value)->region->first;
}

/* The name that the op would like for its result, or NULL. */
static const char *name_hint(const Printer *p, const Op *op, char buffer[HINT_BYTES]) {
  if (!op || p->options.generic)
    return NULL;
  const Attr *value = op->kind == OP_ARITH_CONSTANT ? op_attr(op, "value") : NULL;
  if (!value || value->kind != ATTR_INTEGER)
    return op_info(op)->result_name;
  if (type_is_bool(value->type))
    return value->bits ? "true" : "false";
  snprintf(buffer, HINT_BYTES, value->type->kind == TYPE_INDEX ? "c%" PRId64 : "c%" PRId64 "_i%d",
           attr_integer_value(value), value->type->width);
  return buffer;
}

static void number_region(Printer *p, const Region *region, Counters next, Map *taken) {
  LIST(const char *) claimed = {0};
  int blocks = 0;
  FOR_EACH_BLOCK (block, region) {
    block->number = blocks++;
    for (size_t i = 0; i < block->arguments.count; i++)
      block->arguments.at[i]->number = block == region->first ? next.argument++ : next.value++;
    FOR_EACH_OP (op, block) {
      if (!op->result_count)
        continue;
      char buffer[HINT_BYTES];
      const char *hint = name_hint(p, op, buffer);
      if (!hint) {
        op->results->number = next.value++;
      } else if (map_get(taken, hint, strlen(hint))) {
        op->results->number = next.conflict++;
      } else {
        op->results->number = UNSUFFIXED;
        hint = string_copy(&p->arena, hint, strlen(hint));
        *map_slot(&p->arena, taken, hint, strlen(hint)) = op;
        PUSH(&p->arena, claimed, hint);
      }
    }
  }
  FOR_EACH_BLOCK (block, region)
    FOR_EACH_OP (op, block)
      for (int i = 0; i < op->region_count; i++)
        number_region(p, &op->regions[i], next, taken);
  for (size_t i = 0; i < claimed.count; i++)
    *map_slot(&p->arena, taken, claimed.at[i], strlen(claimed.at[i])) = NULL;
}

void number_values(Printer *p, const Op *op) {
  while (op_parent(op) && !(op_has(op, ISOLATED) && !op->operand_count && !op->result_count))
    op = op_parent(op);
  Map taken = {0};
  for (int i = 0; i < op->region_count; i++)
    number_region(p, &op->regions[i], (Counters){0}, &taken);
}

void print_value(Printer *p, const Value *value) {
  char buffer[HINT_BYTES];
  const char *hint = name_hint(p, value->op, buffer);
  int number = value->op ? value->op->results->number : value->number;
  print_text(p, is_entry_argument(value) ? "%arg" : "%");
  if (hint) {
    print_text(p, hint);
    print_text(p, number == UNSUFFIXED ? "" : "_");
  }
  if (number != UNSUFFIXED)
    text_integer(p->out, number);
  if (value->op && value->op->result_count > 1) {
    print_text(p, "#");
    text_integer(p->out, value->index);
  }
}
