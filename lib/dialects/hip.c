/* The ops of lowered modules. */
#include "hooks.h"
#include "ir/lowered.h"

#include <ctype.h>

/* source ::= symbol (`attributes` dictionary)? `{` string* `}`, with a string for each line */
static bool parse_source(Parser *p, OpState *state) {
  const Attr *name = parse_symbol_name(p);
  if (!name || (accept_word(p, "attributes") && !parse_attrs(p, state)) || !expect(p, '{'))
    return false;
  Text source = {.arena = &p->scratch};
  while (p->token.kind == TOKEN_STRING)
    text_printf(&source, "%s\n", attr_text(parse_string(p)));
  state_attr(p, state, "sym_name", name);
  state_attr(p, state, "source", attr_string(p->m, text_string(&source)));
  return accept(p, '}') || expected(p, "a line of source in quotes, or '}'");
}

static void print_source(Printer *p, const Op *op) {
  print_text(p, " ");
  print_symbol_name(p, symbol_name(op));
  print_attrs(p, op, " attributes ", "sym_name source");
  print_text(p, " {");
  p->indent++;
  for (const char *line = attr_text(op_attr(op, "source")); *line; line = strchr(line, '\n') + 1) {
    print_newline(p);
    print_string(p, line, strcspn(line, "\n"));
  }
  p->indent--;
  print_newline(p);
  print_text(p, "}");
}

static bool source_fits(const Op *op) {
  const Attr *source = op_attr(op, "source");
  return !source->count || attr_text(source)[source->count - 1] == '\n';
}

const Syntax source_syntax = {parse_source, print_source, source_fits};

bool kernel_verify(Module *m, const Op *op) {
  const char *name = symbol_name(op);
  bool identifier = *name && !isdigit((unsigned char)*name);
  for (const char *c = name; *c; c++)
    identifier &= isalnum((unsigned char)*c) || *c == '_';
  if (!identifier)
    return op_error(m, op, "expects a name that is a C identifier");
  for (size_t i = 0; i < attr_count(op_attr(op, "headers")); i++)
    if (attr_item(op_attr(op, "headers"), i)->kind != ATTR_SYMBOL)
      return op_error(m, op, "expects 'headers' to be symbols");
  return true;
}

static bool parse_processor_count(Parser *p, OpState *state) {
  state_result(p, state, type_index(p->m));
  return parse_attrs(p, state);
}

static void print_processor_count(Printer *p, const Op *op) { print_attrs(p, op, " ", ""); }

const Syntax processor_count_syntax = {parse_processor_count, print_processor_count};

/* fault ::= string dictionary? `:` type */
static bool parse_fault(Parser *p, OpState *state) {
  if (p->token.kind != TOKEN_STRING)
    return expected(p, "a message in quotes");
  state_attr(p, state, "msg", parse_string(p));
  const Type *type = parse_attrs_and_type(p, state);
  state_result(p, state, type);
  return type;
}

static void print_fault(Printer *p, const Op *op) {
  print_text(p, " ");
  print_attribute(p, op_attr(op, "msg"));
  print_attrs(p, op, " ", "msg");
  print_colon_type(p, op->results->type);
}

const Syntax fault_syntax = {parse_fault, print_fault};

bool fault_verify(Module *m, const Op *op) {
  return op->results->type == type_memref(m, (Ints){0}, type_integer(m, 32)) ||
         op_error(m, op, "expects to give a memref<i32>, found %s",
                  type_text(m, op->results->type));
}

static bool parse_labelled(Parser *p, OpState *state, const char *label) {
  return expect_word(p, label) && parse_operands_in(p, state, '(', ')');
}

static void print_labelled(Printer *p, const Op *op, const char *label, int first, int end) {
  text_printf(p->out, " %s(", label);
  print_operands(p, op, first, end);
  print_text(p, ")");
}

/* tensor-map ::= operand `sizes` `(` operands `)` `strides` `(` operands `)` dictionary `:` type */
static bool parse_tensor_map(Parser *p, OpState *state) {
  if (!parse_operand(p, state) || !parse_labelled(p, state, "sizes"))
    return false;
  size_t rank = state->operands.count - 1;
  if (!parse_labelled(p, state, "strides"))
    return false;
  if (state->operands.count != 1 + 2 * rank)
    return parse_error(p, p->previous.loc, "expected a stride for each size");
  const Type *type = parse_attrs_and_type(p, state);
  PUSH(&p->scratch, state->operand_types, type);
  state_type_rest(p, state, type_index(p->m));
  state_result(p, state, type_tensor_map(p->m));
  return type;
}

static void print_tensor_map(Printer *p, const Op *op) {
  print_text(p, " ");
  print_operands(p, op, 0, 1);
  print_labelled(p, op, "sizes", 1, 1 + op->operand_count / 2);
  print_labelled(p, op, "strides", 1 + op->operand_count / 2, op->operand_count);
  print_attrs(p, op, " ", "");
  print_colon_type(p, operand_type(op, 0));
}

const Syntax tensor_map_syntax = {parse_tensor_map, print_tensor_map};

static bool has_length(const Op *op, const char *name, int length) {
  return op_attr(op, name) && attr_list_length(op_attr(op, name)) == length;
}

bool tensor_map_verify(Module *m, const Op *op) {
  int rank = op->operand_count / 2;
  bool im2col = op_attr(op, "lower") || op_attr(op, "upper") || op_attr(op, "steps");
  if (im2col && !(rank >= 3 && has_length(op, "box", 2) && has_length(op, "lower", rank - 2) &&
                  has_length(op, "upper", rank - 2) && has_length(op, "steps", rank - 2)))
    return op_error(m, op,
                    "expects 'lower', 'upper' and 'steps' for each dimension but the first "
                    "and the last, and a box of channels and pixels");
  if (rank < 1 || rank > MAX_MAP_RANK || (!im2col && !has_length(op, "box", rank)))
    return op_error(m, op, "expects a size, a stride and a box for each of 1 to %d dimensions",
                    MAX_MAP_RANK);
  if (op_attr(op, "tf32") && operand_type(op, 0)->element != type_float(m, FORMAT_F32))
    return op_error(m, op, "expects a buffer of f32 with 'tf32', found %s",
                    type_text(m, operand_type(op, 0)));
  return op->results->type == type_tensor_map(m) ||
         op_error(m, op, "expects to give a !hip.tensor_map");
}

/* for ::= argument `below` operand region */
static bool parse_for(Parser *p, OpState *state) {
  RegionArguments arguments = {0};
  if (!parse_region_argument(p, &arguments, NULL) || !expect_word(p, "below") ||
      !parse_operand(p, state))
    return false;
  state_type_rest(p, state, type_index(p->m));
  return parse_region(p, state, &arguments);
}

static void print_for(Printer *p, const Op *op) {
  print_text(p, " ");
  print_region_argument(p, op_body(op)->arguments.at[0], NULL);
  print_text(p, " below ");
  print_value(p, op_operand(op, 0));
  print_text(p, " ");
  print_region(p, op->regions, false);
}

static bool for_fits(const Op *op) { return !attr_count(op->attrs); }

const Syntax for_syntax = {parse_for, print_for, for_fits};

bool for_verify(Module *m, const Op *op) {
  const Block *body = op_body(op);
  if (!body || body->arguments.count != 1 || body->arguments.at[0]->type->kind != TYPE_INDEX)
    return op_error(m, op, "expects a block that takes one index");
  return host_body_verify(m, op);
}

static const char *const access_words[] = {
    [READ] = "read", [WRITE] = "write", [READ_WRITE] = "update"};

/* launch   ::= symbol `grid` `(` operand `)` `flops` `(` operand `)` `(` argument,* `)` dictionary
 * argument ::= (`read` | `write` | `update`)? operand `:` type */
static bool parse_launch(Parser *p, OpState *state) {
  const Attr *kernel = parse_symbol_name(p);
  if (!kernel)
    return false;
  bool ok = parse_labelled(p, state, "grid") && parse_labelled(p, state, "flops") && expect(p, '(');
  LIST(int64_t) accesses = {0};
  state_type_rest(p, state, type_index(p->m));
  while (accesses.count < state->operands.count)
    PUSH(&p->scratch, accesses, NO_ACCESS);
  for (size_t i = 0; list_continues(p, ')', i, &ok); i++) {
    Access access = READ_WRITE;
    while (access && !accept_word(p, access_words[access]))
      access--;
    const Type *type = parse_operand(p, state) && expect(p, ':') ? parse_type(p) : NULL;
    state_type_rest(p, state, type);
    PUSH(&p->scratch, accesses, access);
    ok = type;
  }
  if (!ok)
    return false;
  state_attr(p, state, "kernel", attr_symbol(p->m, attr_text(kernel)));
  state_attr(p, state, "access", attr_dense_array(p->m, 32, (Ints){accesses.at, accesses.count}));
  return parse_attrs(p, state);
}

static void print_launch(Printer *p, const Op *op) {
  print_text(p, " ");
  print_attribute(p, op_attr(op, "kernel"));
  print_labelled(p, op, "grid", 0, 1);
  print_labelled(p, op, "flops", 1, LAUNCH_ARGUMENTS);
  print_text(p, " (");
  for (int i = LAUNCH_ARGUMENTS; i < op->operand_count; i++) {
    print_text(p, i > LAUNCH_ARGUMENTS ? ", " : "");
    if (op_access(op, i))
      text_printf(p->out, "%s ", access_words[op_access(op, i)]);
    print_value(p, op_operand(op, i));
    print_colon_type(p, operand_type(op, i));
  }
  print_text(p, ")");
  print_attrs(p, op, " ", "kernel access");
}

const Syntax launch_syntax = {parse_launch, print_launch};

bool launch_verify(Module *m, const Op *op) {
  const Attr *access = op_attr(op, "access");
  if (access->kind != ATTR_DENSE_ARRAY || access->count != (size_t)op->operand_count)
    return op_error(m, op, "expects 'access' to be an array with an entry for each operand");
  for (int i = 0; i < op->operand_count; i++) {
    const Type *type = operand_type(op, i);
    bool memory = type->kind == TYPE_MEMREF || type == type_tensor_map(m);
    if (!memory && type->kind != TYPE_INDEX)
      return op_error(m, op, "expects memrefs, tensor maps and indices, found %s",
                      type_text(m, type));
    int64_t how = attr_ints(access).at[i];
    if (memory ? how < READ || how > READ_WRITE : how != NO_ACCESS)
      return op_error(m, op,
                      "expects 'read', 'write' or 'update' on buffers and tensor maps alone");
  }
  int64_t words = op_integer(op, "table", 0), arguments = op->operand_count - LAUNCH_ARGUMENTS;
  if (op_attr(op, "table") && (words < 1 || words > arguments))
    return op_error(m, op, "expects 'table' to count some of its %d arguments", (int)arguments);
  int64_t block = op_integer(op, "block", 0), cluster = op_integer(op, "cluster", 1);
  int64_t shared = op_integer(op, "shared_bytes", 0);
  return (block >= 1 && block <= 1024 && cluster >= 1 && cluster <= 16 && shared >= 0 &&
          shared < 1 << 20) ||
         op_error(m, op,
                  "expects 1 to 1024 threads, 1 to 16 blocks in a cluster and under 1 MiB shared");
}
