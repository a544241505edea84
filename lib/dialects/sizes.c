/* Walks a function in order, and joins the sizes that each op's shape check says are the same. */
#include "dialects/sizes.h"
#include "dialects/control.h"
#include "dialects/forms.h"
#include "dialects/indexing.h"
#include "dialects/movement.h"
#include "ir/scalar.h"

#include <inttypes.h>

struct Sizes {
  ShapeCheck check;
  Arena arena;
  Map of_value; /* To a Size pointer for each dimension, or to one for an index. */
  Map constants;
  Map equal_products; /* Pairs that an assert has compared. */
  Map asserted;       /* The fingerprints of conditions. */
  Builder asserts;
  int count;
  bool resolving;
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
  const Op *owner = value_block(index)->region->op;
  if (!index->op && owner->kind == OP_VALUE_FUSION)
    return find_index(sizes, op_operand(owner, index->index));
  const Op *cast = defined_by(index, OP_INDEX_CAST);
  if (cast && operand_type(cast, 0)->kind == TYPE_INDEX)
    return find_index(sizes, op_operand(cast, 0));
  if (constant_integer(index, &constant))
    return constant_size(sizes, constant);
  const Op *dim = index->op;
  if (dim && (dim->kind == OP_MEMREF_DIM || dim->kind == OP_TENSOR_DIM) &&
      constant_integer(op_operand(dim, 1), &constant))
    return find(sizes, (Extent){op_operand(dim, 0), (int)constant});
  Size **size = sizes_of(sizes, index);
  if (!*size)
    *size = size_create(sizes, DYNAMIC, index, -1);
  return representative(*size);
}

const Size *sizes_find(Sizes *sizes, Extent extent) { return find(sizes, extent); }
const Size *sizes_find_index(Sizes *sizes, Value *index) { return find_index(sizes, index); }

void sizes_share(Sizes *sizes, Value *copy, Value *original) {
  for (int i = 0; i < type_rank(copy->type); i++)
    if (copy->type->shape.at[i] == DYNAMIC)
      sizes_of(sizes, copy)[i] = find(sizes, (Extent){original, i});
}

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
  if (size->dimension >= 0 && !size->value->op)
    return format(&m->arena, "dimension %d of argument %d", size->dimension, size->value->index);
  return size->value->op ? format(&m->arena, "the size from line %d", op_loc(size->value->op).line)
                         : format(&m->arena, "argument %d", size->value->index);
}

static void build_assert(Builder *b, Predicate predicate, Value *lhs, Value *rhs,
                         const char *message) {
  build_op(b, OP_ASSERT, VALUES(build_compare(b, predicate, lhs, rhs)), NO_TYPES,
           DICTIONARY(b->m, {"msg", attr_string(b->m, message)}));
}

static void require_equal(Sizes *sizes, Size *a, Size *b) {
  if (a == b)
    return;
  Builder *builder = &sizes->asserts;
  Module *m = builder->m;
  Value *lhs = size_build(builder, a), *rhs = size_build(builder, b);
  build_assert(builder, EQUAL, lhs, rhs,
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

static void on_at_least(ShapeCheck *check, Extent extent, int64_t least) {
  Builder *b = &((Sizes *)check)->asserts;
  Size *size = find((Sizes *)check, extent);
  if (size->least >= least)
    return;
  size->least = least;
  Value *lhs = size_build(b, size);
  build_assert(b, AT_LEAST, lhs, build_index(b, least),
               format(&b->m->arena, "%s must reach the limit of a slice", describe(b->m, size)));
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

/* A constant times symbolic sizes, oldest first. Equal products have equal bytes. */
typedef struct SizeProduct {
  int64_t constant;
  size_t count, multiplications;
  Size *factors[2 * MAX_RANK];
} SizeProduct;

static void multiply(Sizes *sizes, SizeProduct *product, Size *size) {
  const Op *op = size->value ? defined_by(size->value, OP_MULI) : NULL;
  if (op && op->results->type->kind == TYPE_INDEX && product->multiplications++ < MAX_RANK) {
    multiply(sizes, product, find_index(sizes, op_operand(op, 0)));
    multiply(sizes, product, find_index(sizes, op_operand(op, 1)));
  } else if (size->constant != DYNAMIC) {
    product->constant = (int64_t)((uint64_t)product->constant * (uint64_t)size->constant);
  } else {
    size_t at = product->count++;
    for (; at && product->factors[at - 1]->age > size->age; at--)
      product->factors[at] = product->factors[at - 1];
    product->factors[at] = size;
  }
}

/* Records that the two are equal, and returns whether that was known. */
static bool equate(Sizes *sizes, SizeProduct pair[2]) {
  pair[0].multiplications = pair[1].multiplications = 0;
  size_t known = sizes->equal_products.count;
  if (memcmp(&pair[0], &pair[1], sizeof *pair) != 0)
    map_intern(&sizes->arena, &sizes->equal_products, pair, 2 * sizeof *pair);
  return sizes->equal_products.count == known;
}

static void on_same_count(ShapeCheck *check, Value *a, Value *b) {
  Sizes *sizes = (Sizes *)check;
  if (!all_known(sizes, b))
    return;
  SizeProduct counts[2] = {{1}, {1}};
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < type_rank((side ? b : a)->type); i++)
      multiply(sizes, &counts[side], find(sizes, (Extent){side ? b : a, i}));
  if (equate(sizes, counts))
    return;
  Value *from = build_count(sizes, a), *to = build_count(sizes, b);
  build_assert(&sizes->asserts, EQUAL, from, to, "a reshape must keep the number of elements");
}

/* Equal for expressions that are written alike on the same sizes. */
static void fingerprint(Sizes *sizes, Text *bytes, Value *value, int depth) {
  const Op *op = value->op;
  if (!depth || !op || op->dialect != ARITH || op->operand_count != 2) {
    uintptr_t size = (uintptr_t)find_index(sizes, value);
    text_bytes(bytes, &size, sizeof size);
    return;
  }
  int64_t head = -(op->kind + OP_COUNT * op_integer(op, "predicate", 0));
  text_bytes(bytes, &head, sizeof head);
  for (int i = 0; i < 2; i++)
    fingerprint(sizes, bytes, op_operand(op, i), depth - 1);
}

/* Records that the condition holds, and returns whether that was known. */
static bool establish(Sizes *sizes, Value *condition) {
  enum { DEEPEST_FORMULA = 5 };
  Text bytes = {.arena = &sizes->arena};
  fingerprint(sizes, &bytes, condition, DEEPEST_FORMULA);
  size_t known = sizes->asserted.count;
  map_intern(&sizes->arena, &sizes->asserted, bytes.data, bytes.length);
  return sizes->asserted.count == known;
}

/* NULL for an op of a formula, and for a result's size that is not known yet. */
static Size *find_leaf(Sizes *sizes, const Formula *formula) {
  return formula->constant != DYNAMIC ? constant_size(sizes, formula->constant)
         : formula->kind              ? NULL
                                      : find(sizes, formula->extent);
}

static Value *build_formula(Sizes *sizes, const Formula *formula) {
  if (!formula->kind)
    return size_build(&sizes->asserts, find_leaf(sizes, formula));
  Value *lhs = build_formula(sizes, formula->lhs);
  return build_binary(&sizes->asserts, formula->kind, lhs, build_formula(sizes, formula->rhs));
}

static void on_require(ShapeCheck *check, const Formula *lhs, Predicate predicate,
                       const Formula *rhs, const char *message) {
  Sizes *sizes = (Sizes *)check;
  Size *left = find_leaf(sizes, lhs), *right = find_leaf(sizes, rhs);
  if (!left && !lhs->kind) {
    set_size(sizes, lhs->extent, right);
    return;
  }
  if (left && left == right)
    return;
  Builder *b = &sizes->asserts;
  Op *earlier = b->before->previous;
  Value *first = build_formula(sizes, lhs);
  build_assert(b, predicate, first, build_formula(sizes, rhs), message);
  if (establish(sizes, op_operand(b->before->previous, 0)))
    while (b->before->previous != earlier)
      op_erase(b->before->previous);
  else if (predicate == EQUAL && left && right)
    join(left, right);
}

static void learn_from_assert(Sizes *sizes, const Op *assertion) {
  const Op *comparison = defined_by(op_operand(assertion, 0), OP_CMPI);
  int64_t predicate = comparison ? op_integer(comparison, "predicate", 0) : -1, least;
  if (predicate == AT_LEAST && constant_integer(op_operand(comparison, 1), &least)) {
    Size *size = find_index(sizes, op_operand(comparison, 0));
    size->least = MAX(size->least, least);
  }
  establish(sizes, op_operand(assertion, 0));
  if (predicate != EQUAL)
    return;
  Size *sides[2];
  SizeProduct products[2] = {{1}, {1}};
  for (int side = 0; side < 2; side++) {
    sides[side] = find_index(sizes, op_operand(comparison, side));
    multiply(sizes, &products[side], sides[side]);
  }
  equate(sizes, products);
  join(sides[0], sides[1]);
}

/* The dimension of a gather's operand that one of its result runs along, or -1. */
static int windowed_dimension(const Op *gather, int dimension) {
  Slicing slicing = slicing_of(gather);
  int found = slicing.rank - 1;
  while (found >= 0 && slicing.axes[found].window != dimension)
    found--;
  return found;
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
  if (op->kind == OP_DYNAMIC_GATHER)
    dimension = windowed_dimension(op, dimension);
  if (op->kind == OP_DYNAMIC_GATHER ? dimension < 0 : !op_takes_shape(op))
    return NULL;
  const Op *shape = op_operand(op, op->operand_count - 1)->op;
  if (shape && shape->kind == OP_FROM_ELEMENTS)
    return find_index(sizes, op_operand(shape, dimension));
  const Attr *listed = shape ? constant_elements(shape->results) : NULL;
  if (listed)
    return constant_size(sizes, MAX(dense_element(listed, (size_t)dimension).integer, 0));
  return NULL;
}

static bool is_symbolic(const Op *op) {
  for (int i = 0; i < op_port_count(op); i++)
    if (!type_is_static(port_type(op, i)))
      return true;
  return op->kind == OP_REINTERPRET_CAST && op->operand_count > 1;
}

bool op_has_own_sizes(const Op *op) {
  return op->foreign || op->kind == OP_CALL || op_has(op, STRUCTURAL) ||
         op->kind == OP_REAL_DYNAMIC_SLICE || op->kind == OP_VALUE_CUSTOM_CALL;
}

static void make_sources(Sizes *sizes, Value *value) {
  for (int i = 0; i < type_rank(value->type); i++)
    if (!find(sizes, (Extent){value, i}))
      sizes_of(sizes, value)[i] = size_create(sizes, DYNAMIC, value, i);
}

static void enter_regions(Sizes *sizes, const Op *op) {
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i])
      for (size_t j = 0; j < block->arguments.count; j++) {
        Value *argument = block->arguments.at[j];
        if (op->kind == OP_VALUE_FUSION)
          sizes_share(sizes, argument, op_operand(op, (int)j));
        else if (type_is_integral(argument->type))
          find_index(sizes, argument);
        else
          make_sources(sizes, argument);
      }
}

/* It uses only what earlier asserts have shown, so that no assert comes to test itself. */
static void resolve(Sizes *sizes, Op *dim) {
  const Size *size = find_index(sizes, dim->results);
  Builder b = builder_before(sizes->check.m, dim);
  if (size->value != op_operand(dim, 0))
    value_replace(dim->results, size_build(&b, size));
}

static bool visit(Sizes *sizes, Op *op) {
  enter_regions(sizes, op);
  if (op->kind == OP_VALUE_FUSION)
    return true;
  if (op->kind == OP_YIELD && op_parent(op)->kind == OP_VALUE_FUSION)
    for (int i = 0; i < op->operand_count; i++)
      sizes_share(sizes, &op_parent(op)->results[i], op_operand(op, i));
  if (op->kind == OP_ASSERT && op->block == sizes->asserts.block)
    learn_from_assert(sizes, op);
  if (sizes->resolving && op->block == sizes->asserts.block &&
      (op->kind == OP_MEMREF_DIM || op->kind == OP_TENSOR_DIM))
    resolve(sizes, op);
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
    if (op_has_own_sizes(op) || op_is_control(op))
      make_sources(sizes, &op->results[i]);
    else if (!all_known(sizes, &op->results[i]))
      return op_error(sizes->check.m, op,
                      "has a result whose sizes follow from no operand; give them "
                      "to a 'dynamic_' op through 'tensor.from_elements'");
  return true;
}

static Sizes *create(Module *m, Op *function, bool resolving) {
  Arena arena = arena_like(&m->arena);
  Sizes *sizes = NEW(&arena, Sizes, 1);
  *sizes = (Sizes){
      {m, on_same_size, on_same_count, on_at_least, on_require}, arena, .resolving = resolving};
  Block *body = op_body(function);
  enter_regions(sizes, function);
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

Sizes *sizes_create(Module *m, Op *function) { return create(m, function, false); }
Sizes *sizes_create_resolving(Module *m, Op *function) { return create(m, function, true); }

void sizes_destroy(Sizes *sizes) {
  Arena arena = sizes->arena;
  arena_destroy(&arena);
}
