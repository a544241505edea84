/* Ops that make tensors from buffers or sizes, and store them again. */
#include "hooks.h"
#include "plain.h"

static void parse_flags(Parser *p, OpState *state) {
  if (accept_word(p, "restrict"))
    state_attr(p, state, "restrict", attr_unit(p->m));
  if (accept_word(p, "writable"))
    state_attr(p, state, "writable", attr_unit(p->m));
}

static void print_flags(Printer *p, const Op *op) {
  print_text(p, op_attr(op, "restrict") ? " restrict" : "");
  print_text(p, op_attr(op, "writable") ? " writable" : "");
}

/* to-tensor ::= operand `restrict`? `writable`? dictionary? `:` type (`to` type)? */
static bool parse_to_tensor(Parser *p, OpState *state) {
  if (!parse_operand(p, state))
    return false;
  parse_flags(p, state);
  const Type *type = parse_attrs_and_type(p, state);
  if (!expect_memref(p, type))
    return false;
  Type tensor = {TYPE_TENSOR, .unranked = type->unranked, .element = type->element,
                 .shape = type->shape};
  const Type *result = accept_word(p, "to") ? parse_type(p) : type_get(p->m, tensor);
  state_type_rest(p, state, type);
  state_result(p, state, result);
  return result;
}

static void print_to_tensor(Printer *p, const Op *op) {
  print_all_operands(p, op);
  print_flags(p, op);
  print_attrs(p, op, " ", "restrict writable");
  print_colon_type(p, operand_type(op, 0));
}

const Syntax to_tensor_syntax = {parse_to_tensor, print_to_tensor};

/* materialize ::= operand `in` `restrict`? `writable` operand dictionary? `:` function-type */
static bool parse_materialize(Parser *p, OpState *state) {
  if (!parse_operand(p, state) || !expect_word(p, "in"))
    return false;
  parse_flags(p, state);
  return parse_operand(p, state) && parse_attrs_and_signature(p, state);
}

static void print_materialize(Printer *p, const Op *op) {
  print_text(p, " ");
  print_operands(p, op, 0, 1);
  print_text(p, " in");
  print_flags(p, op);
  print_text(p, " ");
  print_operands(p, op, 1, 2);
  print_attrs(p, op, " ", "restrict writable");
  print_signature(p, op);
}

const Syntax materialize_syntax = {parse_materialize, print_materialize};

bool transfer_verify(Module *m, const Op *op) {
  bool loads = op->kind == OP_TO_TENSOR;
  const Type *tensor = port_type(op, loads), *memref = port_type(op, !loads);
  bool alike = loads ? ints_equal(tensor->shape, memref->shape) &&
                           tensor->unranked == memref->unranked && !tensor->space
                     : shapes_compatible(tensor, memref);
  return (tensor->kind == TYPE_TENSOR && alike && tensor->element == memref->element) ||
         op_error(m, op, "expects a tensor with the shape and elements of %s, found %s",
                  type_text(m, memref), type_text(m, tensor));
}

/* from-elements ::= operands dictionary? `:` type */
static bool parse_from_elements(Parser *p, OpState *state) {
  const Type *type = parse_operands(p, state) ? parse_attrs_and_type(p, state) : NULL;
  if (type)
    state_type_rest(p, state, type_element(type));
  state_result(p, state, type);
  return type;
}

static void print_from_elements(Printer *p, const Op *op) {
  print_operands_and_attrs(p, op, "");
  print_colon_type(p, op->results->type);
}

const Syntax from_elements_syntax = {parse_from_elements, print_from_elements};

bool from_elements_verify(Module *m, const Op *op) {
  const Type *type = op->results->type;
  bool ok = type->kind == TYPE_TENSOR && !type->unranked &&
            ints_product(type->shape) == op->operand_count;
  for (int i = 0; ok && i < op->operand_count; i++)
    ok = operand_type(op, i) == type->element;
  return ok || op_error(m, op, "expects an operand for each element of %s", type_text(m, type));
}

bool dimension_size_check_shapes(ShapeCheck *check, const Op *op) {
  return has_rank(check, op, 1, 0) &&
         are_dimensions(check, op, "'dimension'", INTS(op_integer(op, "dimension", 0)),
                        type_rank(operand_type(op, 0)));
}

void dimension_size_decompose(Builder *b, const Op *op, Value **ports) {
  Extent extent = {ports[0], (int)op_integer(op, "dimension", 0)};
  ports[1] =
      build_convert(b, plain_size(b, formula_extent(b->m, extent)), op->results->type->element);
}
