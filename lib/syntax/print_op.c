/* Prints ops, blocks and regions. */
#include "syntax/printer.h"

void print_newline(Printer *p) {
  size_t width = 2 * (size_t)p->indent;
  text_char(p->out, '\n');
  memset(text_reserve(p->out, width), ' ', width);
  p->out->length += width;
}

void print_operands(Printer *p, const Op *op, int first, int end) {
  for (int i = first; i < end; i++) {
    print_text(p, i > first ? ", " : "");
    print_value(p, op_operand(op, i));
  }
}

void print_all_operands(Printer *p, const Op *op) {
  print_text(p, op->operand_count ? " " : "");
  print_operands(p, op, 0, op->operand_count);
}

void print_operand_types(Printer *p, const Op *op, int first) {
  for (int i = first; i < op->operand_count; i++) {
    print_text(p, i > first ? ", " : "");
    print_type(p, operand_type(op, i));
  }
}

void print_signature(Printer *p, const Op *op) {
  bool bare = op->result_count == 1 && op->results->type->kind != TYPE_FUNCTION;
  print_text(p, " : (");
  print_operand_types(p, op, 0);
  print_text(p, bare ? ") -> " : ") -> (");
  for (int i = 0; i < op->result_count; i++) {
    print_text(p, i ? ", " : "");
    print_type(p, op->results[i].type);
  }
  print_text(p, bare ? "" : ")");
}

static bool is_not_listed(const char *name, const void *words) { return !is_listed(name, words); }

void print_attrs(Printer *p, const Op *op, const char *prefix, const char *omit) {
  print_dictionary(p, prefix, op->attrs, is_not_listed, omit);
}

void print_region_argument(Printer *p, const Value *argument, const Attr *attrs) {
  print_value(p, argument);
  print_text(p, ": ");
  print_type(p, argument->type);
  print_dictionary(p, " ", attrs, NULL, NULL);
  /* As in MLIR, whose older versions take no alias here that is defined later. */
  bool local = p->options.local_scope;
  p->options.local_scope = true;
  print_origin(p, ((const BlockArgument *)argument)->origin);
  p->options.local_scope = local;
}

static void print_label(Printer *p, const Block *block) {
  print_newline(p);
  text_printf(p->out, "^bb%d", block->number);
  for (size_t i = 0; i < block->arguments.count; i++) {
    print_text(p, i ? ", " : "(");
    print_region_argument(p, block->arguments.at[i], NULL);
  }
  print_text(p, block->arguments.count ? "):" : ":");
}

static void print_op(Printer *p, const Op *op);

void print_region(Printer *p, const Region *region, bool label) {
  print_text(p, "{");
  FOR_EACH_BLOCK (block, region) {
    if (block != region->first || (label && (block->arguments.count || !block->first)))
      print_label(p, block);
    p->indent++;
    FOR_EACH_OP (op, block) {
      print_newline(p);
      print_op(p, op);
    }
    p->indent--;
  }
  print_newline(p);
  print_text(p, "}");
}

/* MLIR's own dialects and StableHLO keep the attributes of their row as properties. The others
 * never did. */
static bool is_property(const char *name, const void *context) {
  const Op *op = context;
  return (op->dialect < HIP || op->dialect >= STABLEHLO) && op_attr_spec(op_info(op), name);
}

static bool is_not_property(const char *name, const void *op) { return !is_property(name, op); }

static void print_name(Printer *p, const Op *op, bool qualified) {
  if (qualified) {
    print_text(p, dialect_name(op->dialect));
    print_text(p, ".");
  }
  print_text(p, op_spelling(op_info(op), op->dialect));
}

static void print_generic(Printer *p, const Op *op) {
  const Foreign *foreign = op->foreign;
  print_text(p, "\"");
  if (foreign)
    print_text(p, foreign->name);
  else
    print_name(p, op, true);
  print_text(p, "\"(");
  print_operands(p, op, 0, op->operand_count);
  print_text(p, ")");
  for (size_t i = 0; foreign && i < foreign->successor_count; i++)
    text_printf(p->out, "%s^bb%d%s", i ? ", " : "[", foreign->successors[i]->number,
                i + 1 == foreign->successor_count ? "]" : "");
  if (foreign && foreign->properties) {
    print_text(p, " <");
    print_attribute(p, foreign->properties);
    print_text(p, ">");
  }
  print_text(p, print_dictionary(p, " <", op->attrs, is_property, op) ? ">" : "");
  for (int i = 0; i < op->region_count; i++) {
    print_text(p, i ? ", " : " (");
    print_region(p, &op->regions[i], true);
  }
  print_text(p, op->region_count ? ")" : "");
  print_dictionary(p, " ", op->attrs, is_not_property, op);
  print_signature(p, op);
}

static void print_op(Printer *p, const Op *op) {
  if (op->result_count) {
    if (op->result_count == 1)
      print_value(p, op->results);
    else
      text_printf(p->out, "%%%d:%d", op->results->number, op->result_count);
    print_text(p, " = ");
  }
  const Syntax *syntax = op_syntax(op_info(op), op->dialect);
  Dialect outer = p->respelled;
  p->respelled = op->dialect & (STABLEHLO | CHLO);
  if (p->options.generic || !syntax || (syntax->fits && !syntax->fits(op))) {
    print_generic(p, op);
  } else {
    /* A function's and a module's own dialect goes without saying inside them. */
    const Op *parent = op_parent(op);
    Dialect implied = !parent || parent->kind == OP_MODULE ? BUILTIN
                      : parent->kind == OP_FUNC            ? FUNC
                                                           : 0;
    print_name(p, op, op->dialect != implied || op->kind == OP_FUNC);
    syntax->print(p, op);
  }
  p->respelled = outer;
  print_origin(p, op->origin);
}

static void print_aliases(Printer *p, const char *name, const Aliases *aliases) {
  for (size_t i = 0; i < aliases->list.count; i++) {
    print_text(p, name);
    if (i)
      text_unsigned(p->out, i);
    print_text(p, " = ");
    print_alias_definition(p, aliases->list.at[i]);
    print_text(p, "\n");
  }
}

void print_ir(Text *out, Module *m, const Op *op, PrintOptions options) {
  Printer p = {m, out, options, arena_like(&m->arena)};
  size_t start = out->length;
  p.printed = NEW(&p.arena, Printed, PRINTED_COUNT);
  number_values(&p, op);
  print_op(&p, op);
  print_text(&p, "\n");
  print_aliases(&p, "#loc", &p.locations);
  if (m->resources && op == m->root)
    text_printf(out, "\n%s\n", m->resources);

  /* Only now are the maps known, and they must come first. */
  Text maps = {.arena = &p.arena};
  p.out = &maps;
  p.printed = NULL;
  print_aliases(&p, "#map", &p.maps);
  if (maps.length) {
    text_reserve(out, maps.length);
    memmove(out->data + start + maps.length, out->data + start, out->length - start);
    memcpy(out->data + start, maps.data, maps.length);
    out->length += maps.length;
  }
  arena_destroy(&p.arena);
}
