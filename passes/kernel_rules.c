#include "kernel_rules.h"
#include "dialects/attention.h"
#include "dialects/movement.h"
#include "layouts.h"
#include "vector_rules.h"
#include "widening.h"

/* A block per row leaves most of a GPU idle if the rows are few, which matters if they are long. */
enum { ENOUGH_ROWS = 64, MAX_COLUMNS_IF_FEW_ROWS = 65536 };

/* A symbolic size is a negative number, the same for sizes that are known to be equal. */
typedef struct Shape {
  size_t rank;
  int64_t at[MAX_RANK];
} Shape;

static Shape shape_of(Sizes *sizes, Value *value) {
  Shape shape;
  shape.rank = value->type->shape.count;
  for (int i = 0; i < type_rank(value->type); i++) {
    shape.at[i] = value->type->shape.at[i];
    if (shape.at[i] != DYNAMIC)
      continue;
    const Size *size = sizes_find(sizes, (Extent){value, i});
    shape.at[i] = size->constant >= 0 ? size->constant : -1 - size->age;
  }
  return shape;
}

static bool same_shapes(Sizes *sizes, Value *a, Value *b, bool skip_units) {
  Shape x = shape_of(sizes, a), y = shape_of(sizes, b);
  for (size_t i = 0, j = 0;; i++, j++) {
    while (skip_units && i < x.rank && x.at[i] == 1)
      i++;
    while (skip_units && j < y.rank && y.at[j] == 1)
      j++;
    if (i == x.rank || j == y.rank || x.at[i] != y.at[j])
      return i == x.rank && j == y.rank;
  }
}

const char *check_output(Sizes *sizes, const Op *reduce, Value *other, Value *value) {
  if (reduce)
    return same_shapes(sizes, value, op_operand(reduce, 0), true) ||
                   same_shapes(sizes, value, reduce->results, true)
               ? NULL
               : "a reduction stores only the shapes of its input and its result";
  bool same = type_is_static(value->type) && type_is_static(other->type)
                  ? ints_product(value->type->shape) == ints_product(other->type->shape)
                  : same_shapes(sizes, value, other, false);
  return same ? NULL : "the kernel would store tensors of different sizes";
}

/* How a value depends on the reduces of its kernel. */
typedef enum Role { INDEPENDENT, PER_ROW, PER_ELEMENT } Role;

static const char *const leaves_row = "a reduction's result would be used outside its own row";

/* Whether the broadcast sends its dimensions, units aside, to those of the result that are neither
 * units nor in `repeated`, in order. */
static bool only_repeats(Module *m, Sizes *sizes, const Op *op, Ints repeated) {
  Shape from = shape_of(sizes, op_operand(op, 0)), to = shape_of(sizes, op->results);
  Ints targets = broadcast_dimensions(m, op);
  size_t next = 0;
  for (size_t i = 0; i < to.rank; i++) {
    if (to.at[i] == 1 || ints_find(repeated, (int64_t)i) >= 0)
      continue;
    while (next < from.rank && from.at[next] == 1)
      next++;
    if (next == from.rank || targets.at[next++] != (int64_t)i)
      return false;
  }
  while (next < from.rank && from.at[next] == 1)
    next++;
  return next == from.rank;
}

static const char *check_feedback(Module *m, const Op *reduce) {
  Ints dimensions = op_list(m, reduce, "dimensions"), shape = operand_type(reduce, 0)->shape;
  double columns = 1;
  for (size_t i = 0; i < dimensions.count; i++) {
    if (dimensions.at[i] < (int64_t)(shape.count - dimensions.count))
      return "only a reduction over the last dimensions can use its result on its input's shape";
    columns *= estimated_size(shape.at[dimensions.at[i]]);
  }
  int contiguous = contiguous_after_convolution(m, op_operand(reduce, 0));
  if (contiguous >= 0 && shape.at[contiguous] != 1 && ints_find(dimensions, contiguous) < 0)
    return "its input is a convolution's result, whose rows are not contiguous";
  return estimated_elements(reduce->results) >= ENOUGH_ROWS || columns <= MAX_COLUMNS_IF_FEW_ROWS
             ? NULL
             : "the rows are too few and too long to give each to one block";
}

static bool reduces_alike(Module *m, Sizes *sizes, const Op *a, const Op *b) {
  return ints_equal(op_list(m, a, "dimensions"), op_list(m, b, "dimensions")) &&
         same_shapes(sizes, op_operand(a, 0), op_operand(b, 0), false);
}

static const char *find_role(Module *m, Sizes *sizes, const Op *reduce, const Op *op, Role *role) {
  *role = INDEPENDENT;
  bool reduces = op->kind == OP_REDUCE;
  for (int i = 0; i < op->operand_count; i++) {
    Role own = op_operand(op, i)->number;
    bool is_scalar = reduces ? i >= op->result_count
                             : op_has(op, ELEMENTWISE) &&
                                   type_rank(operand_type(op, i)) != type_rank(op->results->type);
    if (own && (is_scalar || (*role && *role != own) || (reduces && own == PER_ROW)))
      return leaves_row;
    *role = MAX(*role, own);
  }
  if (reduces) {
    *role = PER_ROW;
    return reduces_alike(m, sizes, op, reduce) ? NULL
                                               : "the reductions differ in shape or dimensions";
  }
  if (!*role || op_has(op, ELEMENTWISE))
    return NULL;
  if (*role != PER_ROW)
    return leaves_row;
  if (op_is_reshape(op))
    return same_shapes(sizes, op_operand(op, 0), op->results, true) ? NULL : leaves_row;
  if (!op_is_broadcast(op))
    return leaves_row;
  if (only_repeats(m, sizes, op, (Ints){0}))
    return NULL;
  *role = PER_ELEMENT;
  return same_shapes(sizes, op->results, op_operand(reduce, 0), false) &&
                 only_repeats(m, sizes, op, op_list(m, reduce, "dimensions"))
             ? check_feedback(m, reduce)
             : leaves_row;
}

void clear_numbers(OpList ops) {
  for (size_t i = 0; i < ops.count; i++)
    for (int j = 0; j < op_port_count(ops.at[i]); j++)
      op_port(ops.at[i], j)->number = 0;
}

const char *check_reduction(Module *m, Sizes *sizes, OpList ops, Values outputs) {
  const Op *reduce = NULL;
  const char *reason = NULL;
  clear_numbers(ops);
  for (size_t i = 0; !reason && i < ops.count; i++) {
    Op *op = ops.at[i];
    reduce = !reduce && op->kind == OP_REDUCE ? op : reduce;
    Role role = INDEPENDENT;
    reason = reduce ? find_role(m, sizes, reduce, op, &role) : NULL;
    for (int j = 0; j < op->result_count; j++)
      op->results[j].number = (int)role;
  }
  for (size_t i = 0; !reason && i < outputs.count; i++)
    reason = check_output(sizes, reduce, outputs.at[0], outputs.at[i]);
  return reason;
}

void start_paths(Op *product) {
  for (int i = 0; i < product->result_count; i++)
    product->results[i].number = PRODUCT_PATH + i;
}

const char *check_epilogue_op(Op *op, int fresh) {
  int path = 0;
  bool reorders = op->kind == OP_TRANSPOSE || op->kind == OP_REVERSE;
  for (int i = 0; i < op->operand_count; i++) {
    int own = op_operand(op, i)->number;
    if (!own)
      continue;
    if (!op_is_reshape(op) && !reorders && !op_has(op, ELEMENTWISE))
      return "an epilogue takes only elementwise ops, transposes, reverses and reshapes";
    if ((path && path != own) ||
        (op_has(op, ELEMENTWISE) && type_rank(operand_type(op, i)) != type_rank(op->results->type)))
      return "it needs more than one element of the product";
    path = own;
  }
  op->results->number = path && reorders ? fresh : path;
  if (op_takes_matrices(op))
    start_paths(op);
  return NULL;
}

bool kernel_can_gather(const Op *hero) {
  return op_fusion_kind(hero) == FUSION_GEMM && hero->kind != OP_GROUPED_GEMM;
}

bool view_can_feed(Module *m, const Op *view, const Use *use) {
  if (!op_is_view(view) || !op_is_broadcast(view))
    return op_is_view(view) || op_gathers(view);
  if (!use_is_matrix(use) || op_fusion_kind(use->user) == FUSION_CONVOLUTION)
    return false;
  Ints batch = use->user->kind == OP_ATTENTION ? ints_intern(m, INTS(BATCH, HEAD))
               : use->user->kind == OP_GROUPED_GEMM
                   ? (Ints){0}
                   : product_of(m, use->user).batch[use_index(use)];
  Ints targets = broadcast_dimensions(m, view), shape = view->results->type->shape;
  for (size_t i = 0; i < shape.count; i++) {
    int source = ints_find(targets, (int64_t)i);
    bool stretches = source < 0 || operand_type(view, 0)->shape.at[source] == 1;
    if (stretches && shape.at[i] != 1 && ints_find(batch, (int64_t)i) < 0)
      return false;
  }
  return true;
}

static const Type *summed_type(Module *m, const Op *product) {
  const Type *result = product->results->type->element;
  return product->kind == OP_DOT_GENERAL
             ? result
             : accumulator_type(m, operand_type(product, LHS)->element, result);
}

/* Whether no operand of a named gemm serves several batches. */
static bool has_plain_batches(Module *m, const Op *op) {
  Product product = product_of(m, op);
  bool plain = product.batch[LHS].count == product.batch[RHS].count;
  for (size_t i = 0; plain && i < product.batch[LHS].count; i++)
    plain = operand_type(op, LHS)->shape.at[product.batch[LHS].at[i]] ==
            operand_type(op, RHS)->shape.at[product.batch[RHS].at[i]];
  return plain;
}

bool products_can_pair(Module *m, Sizes *sizes, const Op *a, const Op *b) {
  int own = op_operand(a, LHS) == op_operand(b, LHS) ? RHS : LHS;
  return op_is_product(a) && op_is_product(b) && op_operand(a, !own) == op_operand(b, !own) &&
         operand_type(a, own) == operand_type(b, own) &&
         same_shapes(sizes, op_operand(a, own), op_operand(b, own), false) &&
         op_attr(a, "dot_dimension_numbers") == op_attr(b, "dot_dimension_numbers") &&
         op_attr(a, "precision_config") == op_attr(b, "precision_config") &&
         product_allows_tf32(a) == product_allows_tf32(b) &&
         op_attr(a, "tuning") == op_attr(b, "tuning") && summed_type(m, a) == summed_type(m, b) &&
         has_plain_batches(m, a);
}

static bool is_loaded(Module *m, const Use *matrix) {
  for (const Use *use = matrix; use->value->op; use = use->value->op->operands)
    if (!view_can_feed(m, use->value->op, use))
      return op_is_widening_step(use->value->op) && matrix_can_widen(matrix);
  return true;
}

/* Products that share no main loop are groups, whose epilogues must stay apart. */
static bool holds_groups(Module *m, Sizes *sizes, OpList ops) {
  const Op *first[2];
  size_t count = 0;
  for (size_t i = 0; i < ops.count; i++)
    if (op_takes_matrices(ops.at[i]) && count++ < 2)
      first[count - 1] = ops.at[i];
  return count > 2 || (count == 2 && !products_can_pair(m, sizes, first[0], first[1]));
}

static bool is_matrix_kernel(Module *m, Sizes *sizes, OpList ops, Values outputs) {
  bool grouped = holds_groups(m, sizes, ops);
  bool gathers = false, can_gather = !grouped;
  clear_numbers(ops);
  for (size_t i = 0; i < ops.count; i++) {
    Op *op = ops.at[i];
    gathers |= op_gathers(op);
    if (op->kind == OP_REDUCE || op_is_indexing(op) ||
        check_epilogue_op(op, FIRST_FRESH_PATH + (int)i))
      return false;
    if (!op_takes_matrices(op))
      continue;
    can_gather &= kernel_can_gather(op);
    if (grouped && !op_is_product(op))
      return false;
    if (grouped)
      op->results->number = FIRST_FRESH_PATH + (int)i;
    for (int j = 0; j < op->operand_count; j++)
      if (use_is_matrix(&op->operands[j]) && !is_loaded(m, &op->operands[j]))
        return false;
  }
  for (size_t i = 0; i < outputs.count; i++)
    if (!outputs.at[i]->op || !outputs.at[i]->number)
      return false;
  return can_gather || !gathers;
}

static bool is_closed(const Op *reduce) {
  FOR_EACH_OP (op, op_body(reduce))
    for (int i = 0; i < op->operand_count; i++)
      if (value_block(op_operand(op, i)) != op->block)
        return false;
  return true;
}

/* Its one indexing op gives all that it stores. */
static bool is_indexing_kernel(OpList ops, Values outputs) {
  const Op *last = ops.count ? ops.at[ops.count - 1] : NULL;
  for (size_t i = 0; i + 1 < ops.count; i++)
    if (op_fusion_kind(ops.at[i]) != FUSION_LOOP)
      return false;
  for (size_t i = 0; i < outputs.count; i++)
    if (outputs.at[i]->op != last)
      return false;
  return true;
}

bool fusion_is_kernel(Module *m, Sizes *sizes, const Op *fusion) {
  Arena arena = arena_like(&m->arena);
  OpList ops = {0};
  bool ok = true;
  FOR_EACH_OP (op, op_body(fusion)) {
    if (!op->next)
      break;
    ok &= op_is_loop_kind(op) || op_is_leaf(op) || op->kind == OP_ARITH_CONSTANT ||
          (op->kind == OP_REDUCE && is_closed(op)) || (op_is_indexing(op) && !op_is_barrier(op)) ||
          (op_takes_matrices(op) && op->kind != OP_DOT);
    ok &= op->kind != OP_ARITH_CONSTANT || op_is_leaf(op) || type_is_integral(op->results->type);
    PUSH(&arena, ops, op);
  }
  Values outputs = op_operands(&arena, op_body(fusion)->last);
  FusionKind kind = fusion_kind(fusion);
  bool is_gemv = kind == FUSION_GEMM && !check_vector_kernel(m, ops, outputs);
  ok = ok && (kind >= FUSION_GEMM       ? is_gemv || is_matrix_kernel(m, sizes, ops, outputs)
              : kind == FUSION_INDEXING ? is_indexing_kernel(ops, outputs)
                                        : !check_reduction(m, sizes, ops, outputs));
  arena_destroy(&arena);
  return ok;
}
