/* Buffers and their views. */
#include "hooks.h"
#include "ir/buffer.h"
#include "ir/scalar.h"

static int count_dynamic(Ints ints) {
  int count = 0;
  for (size_t i = 0; i < ints.count; i++)
    count += ints.at[i] == DYNAMIC;
  return count;
}

static bool gives_memref(Module *m, const Op *op) {
  return (op->results->type->kind == TYPE_MEMREF && !op->results->type->unranked) ||
         op_error(m, op, "expects a ranked memref as its result");
}

static bool has_sizes(Module *m, const Op *op, int count) {
  int wanted = count_dynamic(op->results->type->shape);
  return count == wanted || op_error(m, op, "expects %d size%s, one for each '?', found %d", wanted,
                                     plural((size_t)wanted), count);
}

/* alloc ::= `(` sizes `)` (`[` symbols `]`)? dictionary? `:` type */
static bool parse_alloc(Parser *p, OpState *state) {
  if (!parse_operands_in(p, state, '(', ')'))
    return false;
  int64_t sizes = (int64_t)state->operands.count;
  if (p->token.kind == '[' && !parse_operands_in(p, state, '[', ']'))
    return false;
  state_attr(p, state, "operandSegmentSizes",
             attr_dense_array(p->m, 32, INTS(sizes, (int64_t)state->operands.count - sizes)));
  state_type_rest(p, state, type_index(p->m));
  const Type *type = parse_attrs_and_type(p, state);
  state_result(p, state, type);
  return type;
}

static void print_alloc(Printer *p, const Op *op) {
  int sizes = (int)op_list(p->m, op, "operandSegmentSizes").at[0];
  print_text(p, "(");
  print_operands(p, op, 0, sizes);
  print_text(p, sizes < op->operand_count ? ")[" : "");
  print_operands(p, op, sizes, op->operand_count);
  print_text(p, sizes < op->operand_count ? "]" : ")");
  print_attrs(p, op, " ", "operandSegmentSizes");
  print_colon_type(p, op->results->type);
}

const Syntax alloc_syntax = {parse_alloc, print_alloc};

bool alloc_verify(Module *m, const Op *op) {
  return gives_memref(m, op) && has_sizes(m, op, (int)op_list(m, op, "operandSegmentSizes").at[0]);
}

/* dealloc ::= operand dictionary? `:` type
 * dim     ::= dictionary? operand `,` operand `:` type */
static bool parse_source_type(Parser *p, OpState *state) {
  const Type *type =
      parse_attrs(p, state) && parse_operands(p, state) ? parse_attrs_and_type(p, state) : NULL;
  PUSH(&p->scratch, state->operand_types, type);
  state_type_rest(p, state, type_index(p->m));
  if (state->kind != OP_DEALLOC)
    state_result(p, state, type_index(p->m));
  /* `dim` once served tensors too. */
  if (type && type->kind == TYPE_TENSOR && state->kind == OP_MEMREF_DIM) {
    state->kind = OP_TENSOR_DIM;
    state->dialect = TENSOR;
  }
  return type;
}

static void print_dealloc(Printer *p, const Op *op) {
  print_operands_and_attrs(p, op, "");
  print_colon_type(p, operand_type(op, 0));
}

static void print_dim(Printer *p, const Op *op) {
  print_attrs(p, op, " ", "");
  print_all_operands(p, op);
  print_colon_type(p, operand_type(op, 0));
}

const Syntax dealloc_syntax = {parse_source_type, print_dealloc};
const Syntax dim_syntax = {parse_source_type, print_dim};

bool index_result_verify(Module *m, const Op *op) {
  return op->results->type->kind == TYPE_INDEX || op_error(m, op, "expects an index as its result");
}

bool dim_check_shapes(ShapeCheck *check, const Op *op) {
  int64_t dimension;
  if (!constant_integer(op_operand(op, 1), &dimension))
    return op_error(check->m, op, "expects a constant dimension");
  return are_dimensions(check, op, "its index", INTS(dimension), type_rank(operand_type(op, 0)));
}

/* view ::= operand `[` operand `]` `[` sizes `]` dictionary? `:` type `to` type */
static bool parse_view(Parser *p, OpState *state) {
  return parse_operand(p, state) && expect(p, '[') && parse_operand(p, state) && expect(p, ']') &&
         parse_operands_in(p, state, '[', ']') && parse_cast_types(p, state);
}

static void print_view(Printer *p, const Op *op) {
  print_text(p, " ");
  print_operands(p, op, 0, 1);
  print_text(p, "[");
  print_operands(p, op, 1, 2);
  print_text(p, "][");
  print_operands(p, op, 2, op->operand_count);
  print_text(p, "]");
  print_attrs(p, op, " ", "");
  print_cast_types(p, op);
}

const Syntax view_syntax = {parse_view, print_view};

bool view_verify(Module *m, const Op *op) {
  const Type *source = operand_type(op, 0);
  if (type_rank(source) != 1 || source->element != type_integer(m, 8) || source->layout)
    return op_error(m, op, "expects a flat buffer of bytes, memref<Nxi8>, found %s",
                    type_text(m, source));
  return gives_memref(m, op) && has_sizes(m, op, op->operand_count - 2) &&
         (!op->results->type->layout || op_error(m, op, "expects a result without a layout"));
}

/* What is known only at run time is checked then. */
bool view_check_shapes(ShapeCheck *check, const Op *op) {
  int depth = 0;
  for (const Value *view = op->results; view->op && op_has(view->op, VIEW);
       view = op_operand(view->op, 0))
    if (++depth > MAX_NESTING)
      return op_error(check->m, op, "is a view of more views than the limit of %d", MAX_NESTING);
  Footprint view = buffer_footprint(op->results);
  int64_t available = buffer_footprint(view.root).end,
          size = element_bytes(op->results->type->element);
  if (view.exact && view.begin < view.end && (view.begin < 0 || view.end > available))
    return op_error(check->m, op,
                    "reaches bytes %" PRId64 " to %" PRId64 " of a buffer of %" PRId64, view.begin,
                    view.end, available);
  if (view.base != DYNAMIC && size && view.base % size)
    return op_error(check->m, op,
                    "expects an offset that is a multiple of its %" PRId64
                    "-byte elements, found %" PRId64,
                    size, view.base);
  return true;
}

static const char *const mixed_keywords[] = {"offset", "sizes", "strides"};
static const char *const mixed_attrs[] = {"static_offsets", "static_sizes", "static_strides"};

/* reinterpret-cast ::= operand `to` `offset:` mixed `,` `sizes:` mixed `,` `strides:` mixed ...
 * mixed            ::= `[` (integer | operand),* `]` */
static bool parse_reinterpret(Parser *p, OpState *state) {
  int64_t segments[4] = {1};
  bool ok = parse_operand(p, state) && expect_word(p, "to");
  for (int i = 0; ok && i < 3; i++) {
    LIST(int64_t) values = {0};
    ok = (!i || expect(p, ',')) && expect_word(p, mixed_keywords[i]) && expect(p, ':') &&
         expect(p, '[');
    while (list_continues(p, ']', values.count, &ok)) {
      int64_t value = DYNAMIC;
      segments[i + 1] += p->token.kind == TOKEN_VALUE;
      ok = p->token.kind == TOKEN_VALUE ? parse_operand(p, state) : parse_integer(p, &value);
      PUSH(&p->scratch, values, value);
    }
    state_attr(p, state, mixed_attrs[i],
               attr_dense_array(p->m, 64, (Ints){values.at, values.count}));
  }
  state_attr(p, state, "operandSegmentSizes", attr_dense_array(p->m, 32, (Ints){segments, 4}));
  return ok && parse_cast_types(p, state);
}

static void print_reinterpret(Printer *p, const Op *op) {
  int next = 1;
  print_text(p, " ");
  print_operands(p, op, 0, 1);
  for (int i = 0; i < 3; i++) {
    Ints values = op_list(p->m, op, mixed_attrs[i]);
    text_printf(p->out, "%s %s: [", i ? "," : " to", mixed_keywords[i]);
    for (size_t j = 0; j < values.count; j++) {
      print_text(p, j ? ", " : "");
      if (values.at[j] == DYNAMIC)
        print_value(p, op_operand(op, next++));
      else
        text_integer(p->out, values.at[j]);
    }
    print_text(p, "]");
  }
  print_attrs(p, op, " ", "operandSegmentSizes static_offsets static_sizes static_strides");
  print_cast_types(p, op);
}

const Syntax reinterpret_syntax = {parse_reinterpret, print_reinterpret};

bool reinterpret_verify(Module *m, const Op *op) {
  const Type *type = op->results->type;
  Layout layout;
  if (!gives_memref(m, op))
    return false;
  if (type->element != operand_type(op, 0)->element || !memref_layout(type, &layout))
    return op_error(m, op, "expects a strided result with its source's element type");
  Ints in_type[] = {{&layout.offset, 1}, type->shape, {layout.strides, type->shape.count}};
  for (int i = 0; i < 3; i++) {
    Ints given = op_list(m, op, mixed_attrs[i]);
    bool ok = given.count == in_type[i].count &&
              count_dynamic(given) == op_list(m, op, "operandSegmentSizes").at[i + 1];
    /* XLA's layouts leave out the stride of a dimension that has only one element. */
    for (size_t j = 0; ok && j < given.count; j++)
      ok = given.at[j] == in_type[i].at[j] || given.at[j] == DYNAMIC ||
           in_type[i].at[j] == DYNAMIC || (i == 2 && type->shape.at[j] == 1);
    if (!ok)
      return op_error(m, op, "expects the %s of its result's type, %s, found %s", mixed_keywords[i],
                      ints_text(m, in_type[i]), ints_text(m, given));
  }
  return true;
}

/* global ::= string? `constant`? symbol `:` type (`=` (`uninitialized` | elements))? dictionary? */
static bool parse_global(Parser *p, OpState *state) {
  if (p->token.kind == TOKEN_STRING)
    state_attr(p, state, "sym_visibility", parse_string(p));
  if (accept_word(p, "constant"))
    state_attr(p, state, "constant", attr_unit(p->m));
  const Attr *name = parse_symbol_name(p), *value = NULL;
  const Type *type = name && expect(p, ':') ? parse_type(p) : NULL;
  if (!expect_memref(p, type))
    return false;
  if (accept(p, '=')) {
    const Type *tensor = type_tensor(p->m, type->shape, type->element);
    value = accept_word(p, "uninitialized") ? attr_unit(p->m)
            : accept_word(p, "dense")       ? parse_dense(p, tensor)
                                            : parse_attribute(p);
    if (!value)
      return false;
    if (value->kind == ATTR_OPAQUE)
      value = attr_get(p->m, (Attr){ATTR_OPAQUE, .type = tensor, .text = value->text}, 0);
  }
  state_attr(p, state, "sym_name", name);
  state_attr(p, state, "type", attr_type(p->m, type));
  state_attr(p, state, "initial_value", value);
  return parse_attrs(p, state);
}

static void print_global(Printer *p, const Op *op) {
  const Attr *visibility = op_attr(op, "sym_visibility"), *value = op_attr(op, "initial_value");
  if (visibility)
    text_printf(p->out, " \"%s\"", attr_text(visibility));
  print_text(p, op_attr(op, "constant") ? " constant " : " ");
  print_symbol_name(p, symbol_name(op));
  print_colon_type(p, op_attr(op, "type")->type);
  print_text(p, !value ? "" : value->kind == ATTR_UNIT ? " = uninitialized" : " = ");
  if (value && value->kind != ATTR_UNIT)
    print_elements(p, value);
  print_attrs(p, op, " ", "sym_name sym_visibility constant type initial_value");
}

const Syntax global_syntax = {parse_global, print_global};

bool global_verify(Module *m, const Op *op) {
  const Type *type = op_attr(op, "type")->type;
  const Attr *value = op_attr(op, "initial_value");
  if (type->kind != TYPE_MEMREF || !type_is_static(type))
    return op_error(m, op, "expects a memref type with a static shape, found %s",
                    type_text(m, type));
  const Type *tensor = type_tensor(m, type->shape, type->element);
  return !value || value->kind == ATTR_UNIT ||
         ((value->kind == ATTR_DENSE || value->kind == ATTR_OPAQUE) && value->type == tensor) ||
         op_error(m, op, "expects an initial value of type %s", type_text(m, tensor));
}

/* get-global ::= symbol `:` type dictionary? */
static bool parse_get_global(Parser *p, OpState *state) {
  const Attr *name = parse_symbol_name(p);
  const Type *type = name && expect(p, ':') ? parse_type(p) : NULL;
  if (!type)
    return false;
  state_attr(p, state, "name", attr_symbol(p->m, attr_text(name)));
  state_result(p, state, type);
  return parse_attrs(p, state);
}

static void print_get_global(Printer *p, const Op *op) {
  print_text(p, " ");
  print_attribute(p, op_attr(op, "name"));
  print_colon_type(p, op->results->type);
  print_attrs(p, op, " ", "name");
}

const Syntax get_global_syntax = {parse_get_global, print_get_global};
