/* A convolution is a product of matrices if along each axis its window is one element, or the whole
 * image. That covers 1x1 convolutions and both of their gradients.
 *
 * Before:  %y = mhlo.convolution %x, %w  [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]
 * After:   %y = transpose(lmhlo_gpu.gemm transpose(%x), reshape(%w))
 */
#include "../strides.h"
#include "dialects/product.h"
#include "rewrites.h"

enum { MOST_DIMENSIONS = MAX_SPATIAL_AXES + 2 };
/* An image with fewer positions would leave a product of its own mostly empty tiles. */
enum { FEWEST_ROWS = 128 };

/* Matching dimensions of the input and of the output, or of the filter. */
typedef struct Group {
  size_t count;
  int64_t input[MOST_DIMENSIONS], other[MOST_DIMENSIONS];
} Group;

/* Keeps the largest of the input's strides first. */
static void add_dimension(Group *group, const Layout *layout, int input, int other) {
  size_t at = group->count++;
  for (; at && (uint64_t)layout->strides[group->input[at - 1]] < (uint64_t)layout->strides[input];
       at--)
    group->input[at] = group->input[at - 1], group->other[at] = group->other[at - 1];
  group->input[at] = input, group->other[at] = other;
}

/* Where the value lies in memory. False for a temporary, whose layout --to-buffers will choose. */
static bool find_layout(Module *m, const Value *value, int depth, Layout *layout) {
  const Op *op = value->op;
  if (defined_by(value, OP_TO_TENSOR))
    return memref_layout(operand_type(op, 0), layout);
  if (op && depth && op_is_strided(m, op)) {
    find_layout(m, op_operand(op, 0), depth - 1, layout);
    if (layout_of_result(m, op, layout))
      return true;
  }
  memref_layout(value->type, layout);
  FOR_EACH_USE (use, value)
    if (use->user->kind == OP_MATERIALIZE || use->user->kind == OP_RETURN)
      return use->user->kind == OP_RETURN || memref_layout(operand_type(use->user, 1), layout);
  return !op || op_is_view(op) || op->kind == OP_CONSTANT || op->kind == OP_ARITH_CONSTANT;
}

/* The one stride that walks all of the dimensions in order: 0 if there is nothing to walk, and
 * DYNAMIC if there is no such stride. */
static int64_t joint_stride(const Value *value, const Layout *layout, Ints dimensions) {
  int64_t stride = 0, next = 0;
  for (size_t i = dimensions.count; i-- > 0;) {
    int64_t size = value->type->shape.at[dimensions.at[i]], own = layout->strides[dimensions.at[i]];
    if (size == 1)
      continue;
    if (own <= 0 || (stride && own != next))
      return DYNAMIC;
    stride = stride ? stride : own;
    next = size == DYNAMIC ? DYNAMIC : saturating_multiply(own, size);
  }
  return stride;
}

/* The axes that stay, and what is summed over. */
typedef struct Split {
  Group positions, depth;
} Split;

static bool split_axes(const Convolution *c, const Layout *layout, Split *split) {
  add_dimension(&split->depth, layout, c->input_feature, c->filter_input);
  for (const ConvolutionAxis *axis = c->axes; axis < c->axes + c->axis_count; axis++) {
    if (axis->low || axis->input_dilation > 1)
      return false;
    if (axis->taps == 1 && axis->output_size == axis->input_size &&
        (axis->stride == 1 || axis->input_size == 1))
      add_dimension(&split->positions, layout, axis->input, axis->output);
    else if (axis->output_size == 1 && axis->taps == axis->input_size &&
             axis->filter_dilation == 1 && !axis->reversed)
      add_dimension(&split->depth, layout, axis->input, axis->filter);
    else
      return false;
  }
  return true;
}

/* NULL if the gemm can load both operands as they lie, and otherwise why not. */
static const char *check_layouts(Module *m, const Op *op, const Convolution *c, const Split *split,
                                 const Layout *layout) {
  const Value *x = op_operand(op, LHS), *w = op_operand(op, RHS);
  const Group *positions = &split->positions, *depth = &split->depth;
  Layout filter;
  find_layout(m, w, MAX_VIEW_DEPTH, &filter);
  if (joint_stride(x, layout, (Ints){depth->input, depth->count}) == DYNAMIC ||
      joint_stride(w, &filter, (Ints){depth->other, depth->count}) == DYNAMIC)
    return "one stride cannot walk what it sums over";
  int64_t rows[MOST_DIMENSIONS] = {c->input_batch}, plane = 1;
  for (size_t i = 0; i < positions->count; i++) {
    rows[1 + i] = positions->input[i];
    plane *= x->type->shape.at[positions->input[i]];
  }
  int64_t step = joint_stride(x, layout, (Ints){rows + 1, positions->count});
  if (joint_stride(x, layout, (Ints){rows, 1 + positions->count}) != DYNAMIC)
    return NULL;
  int64_t pitch = layout->strides[c->input_feature] * element_bytes(x->type->element);
  return step == 1 && plane >= FEWEST_ROWS && pitch % 16 == 0
             ? NULL
             : "its images are not one matrix, and are too small or unaligned to be one each";
}

/* The same elements, without the dimensions of size 1 that `drops` marks. */
static Value *build_squeezed(Builder *b, Value *value, const bool *drops) {
  Extent sizes[MOST_DIMENSIONS];
  size_t rank = 0;
  for (int i = 0; i < type_rank(value->type); i++)
    if (!drops[i])
      sizes[rank++] = (Extent){value, i};
  return rank == value->type->shape.count
             ? value
             : build_sized(b, OP_RESHAPE, value, sizes, rank, value->type->element, NULL);
}

/* From the product's batch, positions and features to the convolution's result. */
static Value *build_output(Builder *b, Value *product, const Convolution *c,
                           const Group *positions) {
  size_t rank = (size_t)c->axis_count + 2, count = 0;
  int64_t order[MOST_DIMENSIONS];
  const Formula *sizes[MOST_DIMENSIONS];
  for (int i = 0; i < (int)rank; i++) {
    int position = ints_find((Ints){positions->other, positions->count}, i);
    int source = i == c->output_batch     ? 0
                 : i == c->output_feature ? (int)positions->count + 1
                 : position >= 0          ? position + 1
                                          : -1;
    sizes[i] =
        source < 0 ? formula_constant(b->m, 1) : formula_extent(b->m, (Extent){product, source});
    if (source >= 0)
      order[count++] = source;
  }
  product = build_transpose(b, product, (Ints){order, count});
  return count == rank
             ? product
             : build_shaped(b, OP_RESHAPE, product, sizes, rank, product->type->element, NULL);
}

/* The images are batches that share the filter. The lowering stacks them where strides allow. */
static Value *build_gemm(Builder *b, const Op *op, const Convolution *c, const Split *split) {
  Module *m = b->m;
  const Group *positions = &split->positions, *depth = &split->depth;
  size_t rows = 1 + positions->count;
  int64_t order[MOST_DIMENSIONS] = {c->input_batch}, summed[2][MOST_DIMENSIONS];
  int64_t shape[MOST_DIMENSIONS], kept[MOST_DIMENSIONS];
  bool drops[MOST_DIMENSIONS] = {0};
  memcpy(order + 1, positions->input, positions->count * sizeof *order);
  memcpy(order + rows, depth->input, depth->count * sizeof *order);
  for (int i = 0, count = 0; i < c->axis_count + 2; i++) {
    drops[i] = i != c->filter_output && ints_find((Ints){depth->other, depth->count}, i) < 0;
    kept[i] = drops[i] ? -1 : count++;
  }
  for (size_t i = 0; i < depth->count; i++) {
    summed[LHS][i] = (int64_t)(rows + i);
    summed[RHS][i] = kept[depth->other[i]];
  }
  Value *x = build_transpose(b, op_operand(op, LHS), (Ints){order, rows + depth->count});
  Value *w = build_squeezed(b, op_operand(op, RHS), drops);
  Ints result = op->results->type->shape;
  shape[0] = result.at[c->output_batch];
  shape[rows] = result.at[c->output_feature];
  for (size_t i = 0; i < positions->count; i++)
    shape[1 + i] = result.at[positions->other[i]];
  Product product = {{{order, 0}}, {{summed[LHS], depth->count}, {summed[RHS], depth->count}}};
  if (positions->count)
    product.batch[LHS] = ints_intern(m, INTS(0));
  Op *gemm = build_op(b, OP_GEMM, VALUES(x, w),
                      TYPES(type_tensor(m, (Ints){shape, rows + 1}, op->results->type->element)),
                      dot_general_attrs(m, op, product));
  op_set_attr(m, gemm, "alpha_real", attr_float(m, type_float(m, FORMAT_F64), 1));
  op_set_attr(m, gemm, "alpha_imag", attr_float(m, type_float(m, FORMAT_F64), 0));
  return build_output(b, gemm->results, c, positions);
}

static bool has_one_tap(const Convolution *c) {
  for (int i = 0; i < c->axis_count; i++)
    if (c->axes[i].taps > 1)
      return false;
  return true;
}

Value *build_as_gemm(Builder *b, const Op *op, const char **reason) {
  Module *m = b->m;
  Convolution c = convolution_of(m, op);
  Layout layout;
  Split split = {0};
  bool is_placed = find_layout(m, op_operand(op, LHS), MAX_VIEW_DEPTH, &layout);
  if (c.feature_groups * c.batch_groups > 1 || !split_axes(&c, &layout, &split)) {
    *reason = has_one_tap(&c) ? "it has groups, a stride, padding or holes" : NULL;
    return NULL;
  }
  /* A temporary gets the order in which the gemm of a 1x1 convolution reads it. */
  *reason = is_placed || split.depth.count > 1 ? check_layouts(m, op, &c, &split, &layout) : NULL;
  return *reason ? NULL : build_gemm(b, op, &c, &split);
}
