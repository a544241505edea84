/* Follows a value back through a fusion's ops, point by point, to the loads that it comes from. */
#include "dialects/movement.h"
#include "indexing.h"
#include "table.h"

#include <inttypes.h>

enum { MOST_NAMES = 200000 };

static bool only_moves(const Op *op) {
  return op_is_broadcast(op) || op_is_reshape(op) || op->kind == OP_TRANSPOSE ||
         op->kind == OP_SLICE || op->kind == OP_REVERSE || op->kind == OP_COPY;
}

/* The point of operand 0 that a point of a movement op's result comes from. */
static const Point *point_before(Kernel *k, const Op *op, const Point *point) {
  Algebra *a = k->algebra;
  Value *input = op_operand(op, 0);
  if (op_is_reshape(op))
    return point_reshape(a, point, kernel_shape(k, op->results), kernel_shape(k, input));
  const Index *at[MAX_RANK];
  for (size_t i = 0; i < input->type->shape.count; i++) {
    if (op->kind == OP_TRANSPOSE)
      at[op_list(k->m, op, "permutation").at[i]] = point->at[i];
    else if (op->kind == OP_SLICE)
      at[i] = index_add(a, index_scale(a, point->at[i], op_list(k->m, op, "strides").at[i]),
                        index_constant(a, op_list(k->m, op, "start_indices").at[i]));
    else if (op_is_broadcast(op))
      at[i] = input->type->shape.at[i] == 1 ? index_constant(a, 0)
                                            : point->at[broadcast_dimensions(k->m, op).at[i]];
    else if (op->kind == OP_REVERSE && ints_find(op_list(k->m, op, "dimensions"), (int64_t)i) >= 0)
      at[i] = index_subtract(a, kernel_size(k, (Extent){input, (int)i}),
                             index_add(a, point->at[i], index_constant(a, 1)));
    else
      at[i] = point->at[i];
  }
  return point_create(a, at, input->type->shape.count);
}

bool trace_load(Kernel *k, Value *value, const Point *point, Address *address) {
  for (; value->op && only_moves(value->op); value = op_operand(value->op, 0))
    point = point_before(k, value->op, point);
  if (!defined_by(value, OP_TO_TENSOR))
    return false;
  *address = address_of(k, op_operand(value->op, 0), point);
  return true;
}

static bool always_gathers(const Op *op) {
  bool always = op_gathers(op);
  for (int i = 0; always && i < type_rank(operand_type(op, 0)); i++)
    always = !gather_allows_empty(op, i);
  return always;
}

static const Value *before_moves_and_gathers(const Value *value) {
  while (value->op && (only_moves(value->op) || always_gathers(value->op)))
    value = op_operand(value->op, 0);
  return value;
}

bool lies_in_memory(const Value *value) {
  return defined_by(before_moves_and_gathers(value), OP_TO_TENSOR);
}

const Point *scope_position(const Scope *s, const Value *value) {
  return map_get_of(&s->positions, value);
}

void scope_bind(Scope *s, Value *value, const Point *point, Code code) {
  *map_slot_of(s->k->arena, &s->positions, value) = (void *)point;
  scope_remember(s, value, point, settle(s, value, code));
}

void scope_bind_sums(Scope *s, Value *value, const Point *point, const char *run, const Type *sum) {
  Kernel *k = s->k;
  const Type *element = value->type->element;
  Code code = lane_code(s, run);
  if (!string_is(computed_type(k, element), stored_type(k, sum))) {
    kernel_include(k, "scalar");
    code.text = format(k->arena, "op_convert<%s>(%s)", stored_type(k, element), code.text);
  }
  scope_bind(s, value, point, code);
}

/* Where the element at `point` of operand 0 goes, if the op sends it to one place. */
static const Point *point_after(Kernel *k, const Op *op, const Point *point) {
  Algebra *a = k->algebra;
  const Point *from = kernel_shape(k, op_operand(op, 0)), *to = kernel_shape(k, op->results);
  if (op_is_reshape(op))
    return point_reshape(a, point, from, to);
  if (op->kind == OP_REVERSE)
    return point_before(k, op, point);
  if (op->kind == OP_SLICE || point_product(a, from) != point_product(a, to))
    return NULL;
  const Index *at[MAX_RANK];
  for (size_t i = 0; i < to->rank; i++) {
    int source = op->kind == OP_TRANSPOSE ? (int)op_list(k->m, op, "permutation").at[i]
                                          : ints_find(broadcast_dimensions(k->m, op), (int64_t)i);
    at[i] = source < 0 ? index_constant(a, 0) : point->at[source];
  }
  return point_create(a, at, to->rank);
}

void scope_follow(Scope *s) {
  FOR_EACH_OP (op, op_body(s->k->fusion)) {
    const Point *point = NULL;
    if (op_has(op, ELEMENTWISE)) {
      for (int i = 0; !point && i < op->operand_count; i++)
        if (type_rank(operand_type(op, i)) == type_rank(op->results->type))
          point = scope_position(s, op_operand(op, i));
    } else if (only_moves(op) && scope_position(s, op_operand(op, 0))) {
      point = point_after(s->k, op, scope_position(s, op_operand(op, 0)));
    }
    if (point)
      *map_slot_of(s->k->arena, &s->positions, op->results) = (void *)point;
  }
}

/* Whether `along` is under `bound`. Dividing both by the run first can show that the lanes agree.
 */
static Code test_below(Scope *s, const Index *along, int64_t bound) {
  int64_t unit = greatest_common_divisor(bound, s->run);
  Code code = index_code(s, index_divide_by(s->k->algebra, along, unit));
  return (Code){format(s->k->arena, "%s < %" PRId64, code.text, bound / unit), code.varies};
}

static Code both(Scope *s, Code first, const char *form, Code second) {
  const char *text = format(s->k->arena, "%s%s%s(%s)", first.text ? first.text : "",
                            first.text ? " && " : "", form, second.text);
  return (Code){text, first.varies || second.varies};
}

/* Each input is computed under a guard, which keeps its loads inside its buffers. */
static Code emit_concatenate(Scope *s, const Op *op, const Point *point, bool as_bits) {
  Kernel *k = s->k;
  size_t axis = (size_t)op_integer(op, "dimension", 0);
  const Index *along = point->at[axis], *at[MAX_RANK];
  memcpy(at, point->at, point->rank * sizeof *at);
  const char *type = (as_bits ? stored_type : computed_type)(k, op->results->type->element);
  Code outer = s->guard, result = {0};
  int64_t total = op->results->type->shape.at[axis], end = 0;
  for (int i = 0; i < op->operand_count; i++) {
    int64_t start = end;
    end += operand_type(op, i)->shape.at[axis];
    if (start == end || index_lowest(along) >= end || index_highest(along) < start)
      continue;
    Code inside = outer;
    if (result.text)
      inside = both(s, inside, "!", test_below(s, along, start));
    if (end < total && index_highest(along) >= end)
      inside = both(s, inside, "", test_below(s, along, end));
    if (inside.text != outer.text)
      inside = scope_let(s, "bool", "inside", inside);
    at[axis] = index_subtract(k->algebra, along, index_constant(k->algebra, start));
    s->guard = inside;
    Code piece = (as_bits ? emit_bits : emit_value)(s, op_operand(op, i),
                                                    point_create(k->algebra, at, point->rank));
    s->guard = outer;
    result = !result.text ? piece
                          : scope_let(s, type, "v",
                                      (Code){format(k->arena, "%s ? %s : %s", inside.text,
                                                    piece.text, result.text),
                                             inside.varies || piece.varies || result.varies});
  }
  return result.text ? result : (Code){format(k->arena, "%s{}", type)};
}

/* The input's index along one dimension of a pad. Narrows `inside` to where there is one. */
static const Index *unpad(Scope *s, const Op *op, size_t dimension, const Index *along,
                          Code *inside) {
  Padding padding = padding_of(s->k->m, op, dimension);
  if (padding.low > 0)
    *inside = both(s, *inside, "!", test_below(s, along, padding.low));
  if (padding.high > 0)
    *inside =
        both(s, *inside, "",
             test_below(s, along, MAX(op->results->type->shape.at[dimension] - padding.high, 0)));
  const Index *hole,
      *index = index_floor_divide(s->k->algebra, along, -padding.low, padding.step, &hole);
  if (padding.step > 1)
    *inside = both(s, *inside, "!", index_code(s, hole));
  return index;
}

static Code emit_pad(Scope *s, const Op *op, const Point *point, bool as_bits) {
  Kernel *k = s->k;
  Code (*emit)(Scope *, Value *, const Point *) = as_bits ? emit_bits : emit_value;
  Code fill = emit(s, op_operand(op, 1), point_create(k->algebra, NULL, 0));
  Code outer = s->guard, inside = outer.text ? outer : (Code){"true"};
  const Index *at[MAX_RANK];
  for (size_t i = 0; i < point->rank; i++)
    at[i] = unpad(s, op, i, point->at[i], &inside);
  inside = s->guard = scope_let(s, "bool", "inside", inside);
  Code piece = emit(s, op_operand(op, 0), point_create(k->algebra, at, point->rank));
  s->guard = outer;
  return scope_let(s, (as_bits ? stored_type : computed_type)(k, op->results->type->element), "v",
                   (Code){format(k->arena, "%s ? %s : %s", inside.text, piece.text, fill.text),
                          inside.varies || piece.varies || fill.varies});
}

static Code or_zero(Scope *s, const char *type, Code code) {
  const char *text = format(s->k->arena, "%s ? %s : %s{}", s->guard.text, code.text, type);
  return scope_let(s, type, "v", (Code){text, code.varies || s->guard.varies});
}

/* Whoever intercepts loads or products would move them to where their indices have not been read.
 */
static Code emit_gather(Scope *s, const Op *op, const Point *point, bool as_bits) {
  point = sliced_point(s, op, point);
  Scope outside = *s;
  s->intercept = NULL, s->product = NULL;
  const Point *shape = kernel_shape(s->k, op_operand(op, 0));
  for (int i = 0; i < (int)shape->rank; i++)
    if (gather_allows_empty(op, i))
      s->guard =
          scope_let(s, "bool", "inside", both(s, s->guard, "0 < ", index_code(s, shape->at[i])));
  Code code = (as_bits ? emit_bits : emit_value)(s, op_operand(op, 0), point);
  if (s->guard.text != outside.guard.text)
    code =
        or_zero(s, (as_bits ? stored_type : computed_type)(s->k, op->results->type->element), code);
  s->intercept = outside.intercept, s->product = outside.product, s->guard = outside.guard;
  return code;
}

static Code emit_elementwise(Scope *s, const Op *op, const Point *point) {
  Code operands[3], code = {0};
  Call call = contract(s->k, op);
  for (size_t i = 0; i < call.count; i++) {
    bool scalar = !type_rank(call.operands[i]->type);
    operands[i] =
        emit_value(s, call.operands[i], scalar ? point_create(s->k->algebra, NULL, 0) : point);
    code.varies |= operands[i].varies;
  }
  code.text = call.function ? call_code(s->k, call.function, operands, call.count)
                            : elementwise_code(s->k, op, operands);
  return settle(s, op->results,
                scope_let(s, computed_type(s->k, op->results->type->element), "v", code));
}

/* The host works an integer out, and the kernel takes it as an argument. */
static const char *scalar_code(Kernel *k, Value *scalar) {
  const Op *constant = defined_by(scalar, OP_ARITH_CONSTANT);
  if (constant)
    return constant_code(k, scalar->type, &op_attr(constant, "value")->bits);
  if (!type_is_integral(scalar->type)) {
    kernel_fail(k, k->fusion, "takes a float that is not a constant; pass it as a tensor");
    return "";
  }
  kernel_include(k, "scalar");
  Value *index = size_build(&k->host, sizes_find_index(k->lowering->sizes, scalar));
  return format(k->arena, "op_convert<%s>(%s)", stored_type(k, scalar->type),
                kernel_parameter(k, index, NO_ACCESS));
}

static Code emit_from_elements(Scope *s, const Op *op, const Point *point) {
  Kernel *k = s->k;
  Code position = index_code(s, point_flatten(k->algebra, point, kernel_shape(k, op->results)));
  Text choice = {.arena = k->arena};
  for (int i = 0; i < op->operand_count; i++)
    if (i + 1 < op->operand_count)
      text_printf(&choice, "(%s) == %d ? %s : ", position.text, i,
                  scalar_code(k, op_operand(op, i)));
    else
      text_append(&choice, scalar_code(k, op_operand(op, i)));
  return scope_let(s, computed_type(k, op->results->type->element), "v",
                   (Code){text_string(&choice), position.varies});
}

/* Working the point out again could give an equal one that does not look it. */
static const Point *source_point(Scope *s, const Op *move, const Point *point) {
  return scope_position(s, move->results) == point ? scope_position(s, op_operand(move, 0))
                                                   : point_before(s->k, move, point);
}

Value *follow_moves(Scope *s, Value *value, const Point **point) {
  for (; value->op && only_moves(value->op); value = op_operand(value->op, 0))
    *point = source_point(s, value->op, *point);
  return value;
}

/* Whether the value's bits come from memory or a bitcast, with no arithmetic on the way. */
static bool has_given_bits(const Value *value, bool through_concatenate) {
  const Op *op = before_moves_and_gathers(value)->op;
  bool joins = op && op->kind == OP_CONCATENATE;
  for (int i = 0; joins && through_concatenate && i < op->operand_count; i++)
    joins = has_given_bits(op_operand(op, i), false);
  if (op && (op->kind == OP_PAD || op_gathers(op)))
    return !through_concatenate || has_given_bits(op_operand(op, 0), false);
  return joins || (op && (op->kind == OP_TO_TENSOR || op->kind == OP_BITCAST_CONVERT));
}

static Code emit_given_bits(Scope *s, const Op *op, const Point *point) {
  Kernel *k = s->k;
  if (op->kind == OP_TO_TENSOR)
    return emit_load(s, address_of(k, op_operand(op, 0), point));
  if (op->kind == OP_CONCATENATE)
    return emit_concatenate(s, op, point, true);
  if (op->kind == OP_PAD)
    return emit_pad(s, op, point, true);
  if (op_gathers(op))
    return emit_gather(s, op, point, true);
  if (only_moves(op))
    return emit_bits(s, op_operand(op, 0), source_point(s, op, point));
  const char *type = stored_type(k, op->results->type->element);
  Code code = emit_bits(s, op_operand(op, 0), point);
  code.text = format(k->arena, "bit_cast<%s>(%s)", type, code.text);
  return scope_let(s, type, "bits", code);
}

/* A way through float and back would change the bits of a NaN. */
Code emit_bits(Scope *s, Value *value, const Point *point) {
  Kernel *k = s->k;
  if (!has_given_bits(value, true) || !ints_product(value->type->shape) ||
      k->name_count > MOST_NAMES) {
    Code code = emit_value(s, value, point);
    code.text = format(k->arena, "narrow<%s>(%s)", stored_type(k, value->type->element), code.text);
    return code;
  }
  const Code *known = scope_recall(s, value->op, point);
  return known ? *known : scope_remember(s, value->op, point, emit_given_bits(s, value->op, point));
}

Code widened(Kernel *k, Code stored) {
  return (Code){format(k->arena, "widen(%s)", stored.text), stored.varies};
}

static Code emit_op(Scope *s, Value *value, const Point *point) {
  Kernel *k = s->k;
  const Op *op = value->op;
  const Type *element = value->type->element;
  Code code;
  if (op->kind == OP_BITCAST_CONVERT || (!only_moves(op) && lies_in_memory(value))) {
    code = emit_bits(s, value, point);
    return string_is(computed_type(k, element), stored_type(k, element))
               ? code
               : scope_let(s, computed_type(k, element), "v", widened(k, code));
  }
  if (op_has(op, ELEMENTWISE))
    return emit_elementwise(s, op, point);
  if (only_moves(op))
    return emit_value(s, op_operand(op, 0), source_point(s, op, point));
  switch (op->kind) {
  case OP_IOTA:
  case OP_DYNAMIC_IOTA:
    kernel_include(k, "scalar");
    code = index_code(s, k->table ? table_address(k, value, point).offset
                                  : point->at[op_integer(op, "iota_dimension", 0)]);
    code.text = format(k->arena, "op_convert<%s>(%s)", stored_type(k, element), code.text);
    return scope_let(s, computed_type(k, element), "v", code);
  case OP_CONCATENATE: return emit_concatenate(s, op, point, false);
  case OP_PAD: return emit_pad(s, op, point, false);
  case OP_DYNAMIC_GATHER:
  case OP_DYNAMIC_SLICE:
  case OP_GATHER: return emit_gather(s, op, point, false);
  case OP_FROM_ELEMENTS: return emit_from_elements(s, op, point);
  case OP_DOT_GENERAL:
    if (s->product)
      return s->product(s, value, point);
    break;
  case OP_CONSTANT:
  case OP_ARITH_CONSTANT:
    if (op_attr(op, "value")->count == 1)
      return (Code){constant_code(k, element, op_attr(op, "value")->data)};
    break;
  default: break;
  }
  kernel_fail(
      k, op, "has no place in one kernel with the rest of its fusion; --compile regroups such ops");
  return (Code){""};
}

Code emit_value(Scope *s, Value *value, const Point *point) {
  const Code *known = scope_recall(s, value, point);
  if (known)
    return *known;
  if (s->k->name_count > MOST_NAMES)
    kernel_fail(s->k, s->k->fusion, "would compute its values at too many different points");
  if (!value->op)
    kernel_fail(s->k, s->k->fusion, "uses a tensor from outside its region");
  if (s->k->failed || !value->op || ints_product(value->type->shape) == 0)
    return (Code){format(s->k->arena, "%s{}", computed_type(s->k, value->type->element))};
  return scope_remember(s, value, point, emit_op(s, value, point));
}

Code emit_stored(Scope *s, Value *value, const Point *point) {
  const Op *convert = defined_by(value, OP_CONVERT);
  const FloatFormat *from = convert ? operand_type(convert, 0)->element->format : NULL,
                    *to = value->type->element->format;
  if (to && to->bits < 32 && has_given_bits(value, true)) {
    Code bits = emit_bits(s, value, point);
    return (Code){bits.text, bits.varies, .narrow = true};
  }
  return emit_value(
      s, from && to && from->bits == 32 && to->bits < 32 ? op_operand(convert, 0) : value, point);
}

Address stored_address(const Scope *s, const Op *store) {
  return address_of(s->k, op_operand(store, 1), scope_position(s, op_operand(store, 0)));
}

void emit_followed_stores(Scope *s, OpList stores, const char *condition, bool returns_first) {
  Code first = {0};
  for (size_t i = 0; i < stores.count; i++) {
    Value *value = op_operand(stores.at[i], 0);
    Code code = emit_stored(s, value, scope_position(s, value));
    if (returns_first && !i)
      first = code.narrow ? widened(s->k, code) : code;
    else
      emit_store(s, stored_address(s, stores.at[i]), code, condition);
  }
  if (first.text)
    scope_return(s, "float", first);
}
