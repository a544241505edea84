/* JAX computes symbolic sizes in small tensors. gpuir must know them before any kernel runs.
 *
 * Before:  %n = stablehlo.get_dimension_size %x, dim = 0
 *          %s = stablehlo.concatenate (stablehlo.reshape %n), %c37
 *          %y = stablehlo.dynamic_reshape %x, %s
 * After:   %s = tensor.from_elements (tensor.dim %x, 0), 37
 */
#include "../constants.h"
#include "dialects/forms.h"
#include "dialects/movement.h"
#include "import.h"

enum { MAX_DEPTH = 400, MAX_LIFTED = 2 * MAX_RANK };

typedef struct Lifter {
  Module *m;
  Arena *arena;
  Map lifted; /* From a tensor to its elements on the host, or to `none`. */
  Value *none;
  int depth;
} Lifter;

/* Signed integers become indices, and booleans stay. */
static const Type *host_type(Module *m, const Type *tensor) {
  return type_is_bool(tensor->element) ? tensor->element : type_index(m);
}

static bool is_small(const Type *type) {
  return type->kind == TYPE_TENSOR && type_is_static(type) && type_rank(type) <= 1 &&
         ints_product(type->shape) <= MAX_LIFTED && type_is_integral(type->element) &&
         type->element->signedness != UNSIGNED;
}

static OpKind host_twin(const Op *op) {
  if (type_is_bool(op->results->type->element))
    return op->kind == OP_AND ? OP_ANDI : op->kind == OP_OR ? OP_ORI : OP_UNREGISTERED;
  switch (op->kind) {
  case OP_ADD: return OP_ADDI;
  case OP_SUBTRACT: return OP_SUBI;
  case OP_MULTIPLY: return OP_MULI;
  case OP_DIVIDE: return OP_DIVSI;
  case OP_REMAINDER: return OP_REMSI;
  case OP_MAXIMUM: return OP_MAXSI;
  case OP_MINIMUM: return OP_MINSI;
  default: return OP_UNREGISTERED;
  }
}

static Value *build_as_index(Builder *b, Value *integer) {
  if (defined_by(integer, OP_INDEX_CAST) && operand_type(integer->op, 0)->kind == TYPE_INDEX)
    return op_operand(integer->op, 0);
  return integer->type->kind == TYPE_INDEX
             ? integer
             : build_value(b, OP_INDEX_CAST, VALUES(integer), type_index(b->m), NULL);
}

static Value *build_comparison(Builder *b, uint64_t direction, Value **x) {
  /* arith.cmpi's predicates for EQ, NE, GE, GT, LE and LT. Those that order read true as -1. */
  static const int predicates[] = {0, 1, 5, 4, 3, 2};
  return x[0]->type->kind == TYPE_INDEX || direction < 2
             ? build_compare(b, predicates[direction], x[0], x[1])
             : NULL;
}

static Value *build_elementwise(Builder *b, const Op *op, Value **x) {
  const Type *type = host_type(b->m, op->results->type);
  bool on_indices = x[0]->type->kind == TYPE_INDEX;
  switch (op->kind) {
  case OP_CONVERT:
    return on_indices && element_bytes(op->results->type->element) >= 4 ? x[0] : NULL;
  case OP_SELECT: return build_value(b, OP_ARITH_SELECT, (Values){x, 3}, type, NULL);
  case OP_NOT: return build_binary(b, OP_XORI, x[0], build_integer(b, type, on_indices ? -1 : 1));
  case OP_NEGATE: return build_binary(b, OP_SUBI, build_index(b, 0), x[0]);
  case OP_SIGN:
    x[0] = build_binary(b, OP_MINSI, x[0], build_index(b, 1));
    return build_binary(b, OP_MAXSI, x[0], build_index(b, -1));
  case OP_COMPARE: return build_comparison(b, op_attr(op, "comparison_direction")->bits, x);
  default: return host_twin(op) ? build_binary(b, host_twin(op), x[0], x[1]) : NULL;
  }
}

static Value *lift(Lifter *lifter, Value *tensor, int64_t index);

static Value *lift_element(Lifter *lifter, Op *op, int64_t index) {
  Module *m = lifter->m;
  Builder b = builder_before(m, op);
  const Type *type = host_type(m, op->results->type);
  const Attr *elements = op_attr(op, "value");
  switch (op->kind) {
  case OP_CONSTANT:
    return elements->kind == ATTR_DENSE
               ? build_integer(&b, type, dense_element(elements, (size_t)index).integer)
               : NULL;
  case OP_FROM_ELEMENTS:
    return type_is_bool(type) ? op_operand(op, (int)index)
                              : build_as_index(&b, op_operand(op, (int)index));
  case OP_BROADCAST_IN_DIM:
  case OP_RESHAPE: return lift(lifter, op_operand(op, 0), index);
  case OP_SLICE:
    if (type_rank(op->results->type))
      index = *op_list(m, op, "start_indices").at + index * *op_list(m, op, "strides").at;
    return lift(lifter, op_operand(op, 0), index);
  case OP_CONCATENATE:
    for (int i = 0; i < op->operand_count && is_small(operand_type(op, i)); i++) {
      if (index < *operand_type(op, i)->shape.at)
        return lift(lifter, op_operand(op, i), index);
      index -= *operand_type(op, i)->shape.at;
    }
    return NULL;
  default: break;
  }
  Value *operands[3] = {0};
  for (int i = 0; op_has(op, ELEMENTWISE) && i < op->operand_count; i++)
    if (!(operands[i] = lift(lifter, op_operand(op, i), index)))
      return NULL;
  return operands[0] ? build_elementwise(&b, op, operands) : NULL;
}

/* One element as a host value, or NULL if it depends on data. A tensor of one element repeats. */
static Value *lift(Lifter *lifter, Value *tensor, int64_t index) {
  if (!tensor->op || !is_small(tensor->type) || lifter->depth == MAX_DEPTH)
    return NULL;
  int64_t count = ints_product(tensor->type->shape);
  index = count == 1 ? 0 : index;
  void **slot = map_slot_of(lifter->arena, &lifter->lifted, tensor);
  Value **elements = *slot = *slot ? *slot : NEW(lifter->arena, Value *, count);
  if (!elements[index]) {
    lifter->depth++;
    Value *element = lift_element(lifter, tensor->op, index);
    lifter->depth--;
    elements[index] = element ? element : lifter->none;
  }
  return elements[index] == lifter->none ? NULL : elements[index];
}

static void lift_shape(Lifter *lifter, Use *use) {
  Module *m = lifter->m;
  const Type *type = use->value->type;
  if (!is_small(type) || defined_by(use->value, OP_FROM_ELEMENTS))
    return;
  Value *sizes[MAX_LIFTED];
  int64_t count = ints_product(type->shape);
  for (int64_t i = 0; i < count; i++)
    if (!(sizes[i] = lift(lifter, use->value, i)))
      return;
  Builder b = builder_before(m, use->user);
  use_set(use, build_value(&b, OP_FROM_ELEMENTS, (Values){sizes, (size_t)count},
                           type_with_element(m, type, type_index(m)), NULL));
}

/* JAX gives a slice whose start depends on data the limits start + sizes. */
static Value *lift_slice_size(Lifter *lifter, Op *slice, int dimension) {
  Value *starts = op_operand(slice, 1), *limits = op_operand(slice, 2);
  const Op *sum = defined_by(limits, OP_ADD);
  if (sum && op_operand(sum, 0) == starts)
    return lift(lifter, op_operand(sum, 1), dimension);
  Value *start = lift(lifter, starts, dimension), *limit = lift(lifter, limits, dimension);
  Builder b = builder_before(lifter->m, slice);
  return start && limit ? build_binary(&b, OP_SUBI, limit, start) : NULL;
}

/* A real_dynamic_slice is a gather of one window, which constant strides then thin out. */
static void lift_slice(Lifter *lifter, Op *slice) {
  Module *m = lifter->m;
  Builder b = builder_before(m, slice);
  Ints shape = slice->results->type->shape;
  Value *sizes[MAX_RANK];
  int64_t all[MAX_RANK], steps[MAX_RANK], window[MAX_RANK];
  for (int i = 0; i < (int)shape.count; i++) {
    all[i] = i;
    Value *step = lift(lifter, op_operand(slice, 3), i);
    if (!step || !constant_integer(step, &steps[i]) || steps[i] < 1 ||
        saturating_multiply(MAX(shape.at[i], 1), steps[i]) > INT64_MAX / 2)
      return;
    window[i] = shape.at[i] == DYNAMIC ? DYNAMIC : dilated_size(shape.at[i], steps[i]);
    sizes[i] =
        window[i] == DYNAMIC ? lift_slice_size(lifter, slice, i) : build_index(&b, window[i]);
    if (!sizes[i])
      return;
  }
  const Attr *dimensions = attr_dense_array(m, 64, (Ints){all, shape.count});
  const Attr *numbers = attr_record(
      m, &gather_record, (const Attr *[]){dimensions, NULL, NULL, NULL, dimensions, NULL});
  Value *listed = build_value(&b, OP_FROM_ELEMENTS, (Values){sizes, shape.count},
                              type_with_element(m, operand_type(slice, 1), type_index(m)), NULL);
  Value *taken =
      build_value(&b, OP_DYNAMIC_GATHER, VALUES(op_operand(slice, 0), op_operand(slice, 1), listed),
                  type_tensor(m, (Ints){window, shape.count}, slice->results->type->element),
                  DICTIONARY(m, {"dimension_numbers", numbers}));
  for (int i = 0; i < (int)shape.count; i++)
    if (steps[i] > 1)
      taken = build_every(&b, taken, i, steps[i]);
  value_replace(slice->results, taken);
  op_erase(slice);
}

/* JAX's message goes on to quote sizes, as {0}, which an assert cannot fill in. */
static const Attr *assertion_message(Module *m, const Op *op) {
  const Attr *message = op_attr(op, "error_message");
  if (!message || message->kind != ATTR_STRING)
    return attr_string(m, "a shape assertion failed");
  Text text = {.arena = &m->arena};
  for (const char *c = attr_text(message); *c; c++) {
    size_t digits = *c == '{' ? strspn(c + 1, "0123456789") : 0;
    bool is_place = digits && c[digits + 1] == '}';
    text_bytes(&text, is_place ? "?" : c, 1);
    c += is_place ? digits + 1 : 0;
  }
  return attr_string(m, text_string(&text));
}

static void lift_assertion(Lifter *lifter, Op *op) {
  Module *m = lifter->m;
  bool well_formed = op->operand_count && !op->result_count &&
                     operand_type(op, 0) == type_tensor(m, (Ints){0}, type_integer(m, 1));
  Value *condition = well_formed ? lift(lifter, op_operand(op, 0), 0) : NULL;
  if (!condition)
    return;
  Builder b = builder_before(m, op);
  build_op(&b, OP_ASSERT, VALUES(condition), NO_TYPES,
           DICTIONARY(m, {"msg", assertion_message(m, op)}));
  op_erase(op);
}

void lift_shapes(Module *m, Arena *arena, OpList ops) {
  Lifter lifter = {m, arena, .none = NEW(arena, Value, 1)};
  for (size_t i = 0; i < ops.count; i++) {
    Op *op = ops.at[i];
    if (op_takes_shape(op) || op->kind == OP_DYNAMIC_GATHER)
      lift_shape(&lifter, &op->operands[op->operand_count - 1]);
    else if (op->kind == OP_REAL_DYNAMIC_SLICE)
      lift_slice(&lifter, op);
    else if (is_shape_assertion(op))
      lift_assertion(&lifter, op);
  }
}
