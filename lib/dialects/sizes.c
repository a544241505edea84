/* Walks a function in order, and joins the sizes that each op's shape check says are the same. */
#include "dialects/sizes.h"
#include "dialects/forms.h"
#include "ir/scalar.h"

#include <inttypes.h>

struct Sizes {
  ShapeCheck check;
  Arena arena;
  Map of_value; /* To a Size pointer for each dimension, or to one for an index. */
  Map constants;
  Builder asserts;
  int count;
};

static Size *size_create(Sizes *sizes, int64_t constant, Value *value, int dimension) {
  Size size = {constant, value, dimension, sizes->count++};
  return arena_copy(&sizes->arena, &size, sizeof size);
}

static Size *constant_size(Sizes *sizes, int64_t constant) {
  Size *size = map_get(&sizes->constants, &constant, sizeof constant);
  if (!size) {
    size = size_create(sizes, constant, NULL, -1);
    *map_slot(&sizes->arena, &sizes->constants, &size->constant, sizeof constant) = size;
  }
  return size;
}

static Size **sizes_of(Sizes *sizes, const Value *value) {
  void **slot = map_slot_of(&sizes->arena, &sizes->of_value, value);
  if (!*slot)
    *slot = NEW(&sizes->arena, Size *, MAX(type_rank(value->type), 1));
  return *slot;
}

static Size *representative(Size *size) {
  while (size && size->same_as) {
    Size *next = size->same_as;
    size->same_as = next->same_as ? next->same_as : next;
    size = next;
  }
  return size;
}

static Size *find(Sizes *sizes, Extent extent) {
  return extent_size(extent) != DYNAMIC
             ? constant_size(sizes, extent_size(extent))
             : representative(sizes_of(sizes, extent.value)[extent.dimension]);
}

static Size *find_index(Sizes *sizes, Value *index) {
  int64_t constant;
  if (defined_by(index, OP_INDEX_CAST) && operand_type(index->op, 0)->kind == TYPE_INDEX)
    return find_index(sizes, op_operand(index->op, 0));
  if (constant_integer(index, &constant))
    return constant_size(sizes, constant);
  if ((defined_by(index, OP_MEMREF_DIM) || defined_by(index, OP_TENSOR_DIM)) &&
      constant_integer(op_operand(index->op, 1), &constant))
    return find(sizes, (Extent){op_operand(index->op, 0), (int)constant});
  Size **size = sizes_of(sizes, index);
  if (!*size)
    *size = size_create(sizes, DYNAMIC, index, -1);
  return representative(*size);
}

const Size *sizes_find(Sizes *sizes, Extent extent) { return find(sizes, extent); }
const Size *sizes_find_index(Sizes *sizes, Value *index) { return find_index(sizes, index); }

Value *size_build(Builder *b, const Size *size) {
  if (size->constant != DYNAMIC)
    return build_index(b, size->constant);
  if (size->dimension >= 0)
    return build_size(b, (Extent){size->value, size->dimension});
  return size->value->type->kind == TYPE_INDEX
             ? size->value
             : build_value(b, OP_INDEX_CAST, VALUES(size->value), type_index(b->m), NULL);
}

/* A constant stands for its class, or else the oldest, which is defined before the others. */
static void join(Size *a, Size *b) {
  if (a == b || (a->constant != DYNAMIC && b->constant != DYNAMIC))
    return;
  if (a->constant != DYNAMIC || (b->constant == DYNAMIC && a->age < b->age))
    b->same_as = a;
  else
    a->same_as = b;
}

static const char *describe(Module *m, const Size *size) {
  if (size->constant != DYNAMIC)
    return format(&m->arena, "%" PRId64, size->constant);
  if (size->dimension >= 0)
    return format(&m->arena, "dimension %d of argument %d", size->dimension, size->value->index);
  return size->value->op ? format(&m->arena, "the size from line %d", op_loc(size->value->op).line)
                         : format(&m->arena, "argument %d", size->value->index);
}

static void build_assert(Builder *b, Value *lhs, Value *rhs, const char *message) {
  Value *equal = build_value(b, OP_CMPI, VALUES(lhs, rhs), type_integer(b->m, 1),
                             DICTIONARY(b->m, {"predicate", attr_i64(b->m, 0)}));
  build_op(b, OP_ASSERT, VALUES(equal), NO_TYPES,
           DICTIONARY(b->m, {"msg", attr_string(b->m, message)}));
}

static void require_equal(Sizes *sizes, Size *a, Size *b) {
  if (a == b)
    return;
  Builder *builder = &sizes->asserts;
  Module *m = builder->m;
  Value *lhs = size_build(builder, a), *rhs = size_build(builder, b);
  build_assert(builder, lhs, rhs,
               format(&m->arena, "%s must equal %s", describe(m, a), describe(m, b)));
  join(a, b);
}

static void set_size(Sizes *sizes, Extent extent, Size *size) {
  Size *known = find(sizes, extent);
  if (known)
    require_equal(sizes, known, size);
  else
    sizes_of(sizes, extent.value)[extent.dimension] = size;
}

static void on_same_size(ShapeCheck *check, Extent a, Extent b) {
  Sizes *sizes = (Sizes *)check;
  if (find(sizes, b))
    set_size(sizes, a, find(sizes, b));
  else if (find(sizes, a))
    set_size(sizes, b, find(sizes, a));
}

static Value *build_count(Sizes *sizes, Value *shaped) {
  Builder *b = &sizes->asserts;
  Value *count = build_index(b, 1);
  for (int i = 0; i < type_rank(shaped->type); i++)
    count = build_binary(b, OP_MULI, count, size_build(b, find(sizes, (Extent){shaped, i})));
  return count;
}

static bool all_known(Sizes *sizes, Value *value) {
  for (int i = 0; i < type_rank(value->type); i++)
    if (!find(sizes, (Extent){value, i}))
      return false;
  return true;
}

/* Lists the symbolic sizes, oldest first, and returns the product of the others. */
static int64_t tally(Sizes *sizes, Value *shaped, Size **factors, size_t *count) {
  int64_t constant = 1;
  for (int i = 0; i < type_rank(shaped->type); i++) {
    Size *size = find(sizes, (Extent){shaped, i});
    if (size->constant != DYNAMIC) {
      constant = saturating_multiply(constant, size->constant);
      continue;
    }
    size_t at = (*count)++;
    for (; at && factors[at - 1]->age > size->age; at--)
      factors[at] = factors[at - 1];
    factors[at] = size;
  }
  return constant;
}

static void on_same_count(ShapeCheck *check, Value *a, Value *b) {
  Sizes *sizes = (Sizes *)check;
  Size *factors[2][MAX_RANK];
  size_t counts[2] = {0};
  if (!all_known(sizes, b) ||
      (tally(sizes, a, factors[0], &counts[0]) == tally(sizes, b, factors[1], &counts[1]) &&
       counts[0] == counts[1] && !memcmp(factors[0], factors[1], counts[0] * sizeof(Size *))))
    return;
  Value *from = build_count(sizes, a), *to = build_count(sizes, b);
  build_assert(&sizes->asserts, from, to, "a reshape must keep the number of elements");
}

/* The index that the op's operands give for one dimension of its result, if they do. */
static Size *stated_size(Sizes *sizes, const Op *op, int dimension, int *next_operand) {
  if (op->kind == OP_REINTERPRET_CAST) {
    int64_t size = op_list(sizes->check.m, op, "static_sizes").at[dimension];
    return size == DYNAMIC ? find_index(sizes, op_operand(op, (*next_operand)++))
                           : constant_size(sizes, size);
  }
  if (op->kind == OP_ALLOC || op->kind == OP_MEMREF_VIEW)
    return op->results->type->shape.at[dimension] == DYNAMIC
               ? find_index(sizes, op_operand(op, (*next_operand)++))
               : NULL;
  if (op->kind != OP_DYNAMIC_BROADCAST && op->kind != OP_DYNAMIC_IOTA &&
      op->kind != OP_DYNAMIC_RESHAPE)
    return NULL;
  const Op *shape = op_operand(op, op->operand_count - 1)->op;
  if (shape && shape->kind == OP_FROM_ELEMENTS)
    return find_index(sizes, op_operand(shape, dimension));
  if (shape && (shape->kind == OP_CONSTANT || shape->kind == OP_ARITH_CONSTANT))
    return constant_size(sizes,
                         MAX(dense_element(op_attr(shape, "value"), (size_t)dimension).integer, 0));
  return NULL;
}

static bool is_symbolic(const Op *op) {
  for (int i = 0; i < op_port_count(op); i++)
    if (!type_is_static(port_type(op, i)))
      return true;
  return op->kind == OP_REINTERPRET_CAST && op->operand_count > 1;
}

static bool visit(Sizes *sizes, Op *op) {
  const Op *comparison = op->kind == OP_ASSERT ? defined_by(op_operand(op, 0), OP_CMPI) : NULL;
  if (comparison && op_integer(comparison, "predicate", 0) == 0)
    join(find_index(sizes, op_operand(comparison, 0)),
         find_index(sizes, op_operand(comparison, 1)));
  /* Numbering indices as they are defined makes the oldest size the one that is defined first. */
  if (op->result_count == 1 && type_is_integral(op->results->type))
    find_index(sizes, op->results);
  if (!is_symbolic(op))
    return true;

  int next_operand = op->kind == OP_MEMREF_VIEW ? 2
                     : op->kind == OP_REINTERPRET_CAST
                         ? 1 + (int)op_list(sizes->check.m, op, "operandSegmentSizes").at[1]
                         : 0;
  for (int i = 0; op->result_count && i < type_rank(op->results->type); i++) {
    Size *size = stated_size(sizes, op, i, &next_operand);
    if (size)
      set_size(sizes, (Extent){op->results, i}, size);
  }
  if (op_info(op)->check_shapes)
    op_info(op)->check_shapes(&sizes->check, op);
  for (int i = 0; i < op->result_count; i++)
    if (!all_known(sizes, &op->results[i]))
      return op_error(sizes->check.m, op,
                      "has a result whose sizes follow from no operand; give them "
                      "to a 'dynamic_' op through 'tensor.from_elements'");
  return true;
}

Sizes *sizes_create(Module *m, Op *function) {
  Arena arena = arena_like(&m->arena);
  Sizes *sizes = NEW(&arena, Sizes, 1);
  *sizes = (Sizes){{m, on_same_size, on_same_count}, arena};
  Block *body = op_body(function);
  for (size_t i = 0; i < body->arguments.count; i++) {
    Value *argument = body->arguments.at[i];
    if (type_is_integral(argument->type))
      find_index(sizes, argument);
    for (int j = 0; j < type_rank(argument->type); j++)
      if (argument->type->shape.at[j] == DYNAMIC)
        sizes_of(sizes, argument)[j] = size_create(sizes, DYNAMIC, argument, j);
  }
  FOR_EACH_NESTED_OP (op, function) {
    if (op->block == body)
      sizes->asserts = builder_before(m, op);
    if (!visit(sizes, op)) {
      sizes_destroy(sizes);
      return NULL;
    }
  }
  return sizes;
}

void sizes_destroy(Sizes *sizes) {
  Arena arena = sizes->arena;
  arena_destroy(&arena);
}
