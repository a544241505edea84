#include "strides.h"

bool static_layout(const Type *shaped, Layout *layout) {
  if (!type_is_static(shaped) || !ints_product(shaped->shape) || !memref_layout(shaped, layout))
    return false;
  for (int i = 0; i < type_rank(shaped); i++)
    if (shaped->shape.at[i] > 1 && layout->strides[i] <= 0)
      return false;
  int64_t span = layout_span(shaped->shape, layout);
  return layout->offset >= 0 && span <= MAX_ELEMENTS;
}

void order_by_stride(const Layout *layout, int rank, int64_t *order) {
  for (int i = 0; i < rank; i++) {
    int at = i;
    for (; at && (uint64_t)layout->strides[order[at - 1]] < (uint64_t)layout->strides[i]; at--)
      order[at] = order[at - 1];
    order[at] = i;
  }
}

void transpose_layout(Module *m, const Op *transpose, Layout *layout) {
  Layout old = *layout;
  Ints permutation = op_list(m, transpose, "permutation");
  for (size_t i = 0; i < permutation.count; i++)
    layout->strides[i] = old.strides[permutation.at[i]];
}

/* Works outward, taking each new dimension from a run of old ones that is contiguous. */
static bool reshape_layout(Ints from, Ints to, Layout *layout) {
  Layout old = *layout;
  size_t next = from.count;
  int64_t left = 1, stride = 1;
  for (size_t i = to.count; i-- > 0;) {
    while (left % to.at[i]) {
      int64_t size = from.at[--next];
      if (size > 1 && left == 1)
        stride = old.strides[next];
      else if (size > 1 && old.strides[next] != stride * left)
        return false;
      left *= size;
    }
    layout->strides[i] = stride;
    stride *= to.at[i];
    left /= to.at[i];
  }
  return true;
}

static bool has_static_elements(const Op *view) {
  const Type *from = operand_type(view, 0), *to = view->results->type;
  return type_is_static(from) && type_is_static(to) && ints_product(to->shape);
}

bool layout_of_result(Module *m, const Op *view, Layout *layout) {
  if (!op_is_view(view) || op_is_broadcast(view) || !has_static_elements(view))
    return false;
  Ints shape = view->results->type->shape;
  if (op_is_reshape(view))
    return reshape_layout(operand_type(view, 0)->shape, shape, layout);
  if (view->kind == OP_TRANSPOSE) {
    transpose_layout(m, view, layout);
    return true;
  }
  Ints starts = op_list(m, view, "start_indices"), steps = op_list(m, view, "strides");
  for (size_t i = 0; i < shape.count; i++) {
    layout->offset += starts.at[i] * layout->strides[i];
    layout->strides[i] *= shape.at[i] > 1 ? steps.at[i] : 1;
  }
  return true;
}

bool layout_of_operand(Module *m, const Op *view, Layout *layout) {
  if (!op_is_view(view) || !has_static_elements(view))
    return false;
  if (op_is_reshape(view))
    return reshape_layout(view->results->type->shape, operand_type(view, 0)->shape, layout);
  if (view->kind != OP_TRANSPOSE)
    return false;
  Layout old = *layout;
  Ints permutation = op_list(m, view, "permutation");
  for (size_t i = 0; i < permutation.count; i++)
    layout->strides[permutation.at[i]] = old.strides[i];
  return true;
}

static bool layout_through(Module *m, const Op *view, int depth, Layout *layout) {
  if (!op_is_view(view) || op_is_broadcast(view) || value_is_leaf(op_operand(view, 0)))
    return false;
  const Op *source = op_operand(view, 0)->op;
  bool known = source && source->kind == OP_TO_TENSOR
                   ? static_layout(operand_type(source, 0), layout)
                   : (source && depth && layout_through(m, source, depth - 1, layout)) ||
                         static_layout(operand_type(view, 0), layout);
  return known && layout_of_result(m, view, layout);
}

bool op_is_strided(Module *m, const Op *op) {
  Layout layout;
  return layout_through(m, op, MAX_VIEW_DEPTH, &layout);
}

bool view_folds_into_stores(Module *m, const Op *view) {
  FOR_EACH_USE (use, view->results) {
    const Op *user = use->user;
    if (user->kind != OP_MATERIALIZE && user->kind != OP_RETURN)
      continue;
    Layout layout;
    const Type *destination = user->kind == OP_RETURN ? use->value->type : operand_type(user, 1);
    if (!static_layout(destination, &layout) || !layout_of_operand(m, view, &layout))
      return false;
  }
  return true;
}

Value *build_strided_view(Builder *b, Value *buffer, Ints shape, const Layout *layout) {
  Module *m = b->m;
  int64_t strides[MAX_RANK], row_major[MAX_RANK];
  row_major_strides(shape, row_major);
  bool plain = !layout->offset;
  for (size_t i = 0; i < shape.count; i++) {
    strides[i] = shape.at[i] == 1 ? row_major[i] : layout->strides[i];
    plain &= strides[i] == row_major[i];
  }
  Type type = *type_memref(m, shape, buffer->type->element);
  type.space = buffer->type->space;
  type.layout = plain ? NULL : attr_strided(m, (Ints){strides, shape.count}, layout->offset);
  /* The offset counts from the same base either way. */
  while (defined_by(buffer, OP_REINTERPRET_CAST))
    buffer = op_operand(buffer->op, 0);
  return build_value(
      b, OP_REINTERPRET_CAST, VALUES(buffer), type_get(m, type),
      DICTIONARY(m, {"operandSegmentSizes", attr_dense_array(m, 32, INTS(1, 0, 0, 0))},
                 {"static_offsets", attr_dense_array(m, 64, INTS(layout->offset))},
                 {"static_sizes", attr_dense_array(m, 64, shape)},
                 {"static_strides", attr_dense_array(m, 64, (Ints){strides, shape.count})}));
}
