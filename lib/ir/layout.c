/* Reads a memref's strides out of whichever way its layout was written. */
#include "ir/attributes.h"

#include <stdlib.h>

void row_major_strides(Ints shape, int64_t *strides) {
  int64_t stride = 1;
  for (size_t i = shape.count; i-- > 0;) {
    strides[i] = stride;
    bool known = stride != DYNAMIC && shape.at[i] != DYNAMIC;
    stride = known ? saturating_multiply(stride, shape.at[i]) : DYNAMIC;
  }
}

static bool add_to(int64_t *total, int64_t term) {
  if (*total == DYNAMIC || term == DYNAMIC) {
    *total = DYNAMIC;
    return true;
  }
  return !__builtin_add_overflow(*total, term, total);
}

static bool multiply_by(int64_t *scale, const Attr *factor) {
  if (*scale == DYNAMIC || factor->affine == AFFINE_SYMBOL) {
    *scale = DYNAMIC;
    return true;
  }
  return !__builtin_mul_overflow(*scale, attr_integer_value(factor), scale);
}

/* Adds scale * expression to the layout. */
static bool add_terms(Layout *layout, const Attr *expression, int64_t scale) {
  switch (expression->affine) {
  case AFFINE_DIMENSION: return add_to(&layout->strides[expression->bits], scale);
  case AFFINE_SYMBOL:
  case AFFINE_CONSTANT: return multiply_by(&scale, expression) && add_to(&layout->offset, scale);
  case AFFINE_ADD:
    return add_terms(layout, attr_item(expression, 0), scale) &&
           add_terms(layout, attr_item(expression, 1), scale);
  case AFFINE_MULTIPLY: {
    const Attr *factor = attr_item(expression, 1);
    return (factor->affine == AFFINE_CONSTANT || factor->affine == AFFINE_SYMBOL) &&
           multiply_by(&scale, factor) && add_terms(layout, attr_item(expression, 0), scale);
  }
  default: return false;
  }
}

/* The map's results list the dimensions from major to minor. */
static bool permuted_layout(Ints shape, const Attr *map, Layout *layout) {
  int64_t order[MAX_RANK], sizes[MAX_RANK], strides[MAX_RANK];
  if (map->count != shape.count)
    return false;
  for (size_t i = 0; i < shape.count; i++) {
    if (attr_item(map, i)->affine != AFFINE_DIMENSION)
      return false;
    order[i] = attr_integer_value(attr_item(map, i));
    sizes[i] = shape.at[order[i]];
  }
  row_major_strides((Ints){sizes, shape.count}, strides);
  for (size_t i = 0; i < shape.count; i++)
    layout->strides[order[i]] = strides[i];
  return ints_are_permutation((Ints){order, shape.count});
}

bool memref_layout(const Type *memref, Layout *layout) {
  *layout = (Layout){0};
  const Attr *written = memref->layout;
  if (!written) {
    row_major_strides(memref->shape, layout->strides);
    return !memref->unranked;
  }
  if (written->kind == ATTR_STRIDED) {
    layout->offset = attr_integer_value(written);
    for (size_t i = 0; i < written->count; i++)
      layout->strides[i] = attr_ints(written).at[i];
    return true;
  }
  return written->count == 1 ? add_terms(layout, attr_item(written, 0), 1)
                             : permuted_layout(memref->shape, written, layout);
}

int64_t layout_span(Ints shape, const Layout *layout) {
  if (ints_find(shape, 0) >= 0)
    return 0;
  if (layout->offset == DYNAMIC)
    return DYNAMIC;
  int64_t span = saturating_add(layout->offset, 1);
  for (size_t i = 0; i < shape.count; i++) {
    if (shape.at[i] == DYNAMIC || (shape.at[i] > 1 && layout->strides[i] == DYNAMIC))
      return DYNAMIC;
    if (shape.at[i] > 1 && layout->strides[i] > 0)
      span = saturating_add(span, saturating_multiply(shape.at[i] - 1, layout->strides[i]));
  }
  return span;
}

/* No element repeats if each stride steps over everything that the smaller ones reach. */
bool layout_may_repeat(Ints shape, const Layout *layout) {
  if (ints_find(shape, 0) >= 0)
    return false;
  for (size_t i = 0; i < shape.count; i++) {
    int64_t stride = llabs(layout->strides[i]), reach = 0;
    for (size_t j = 0; j < shape.count; j++)
      if (j != i && llabs(layout->strides[j]) <= stride)
        reach =
            saturating_add(reach, saturating_multiply(shape.at[j] - 1, llabs(layout->strides[j])));
    if (shape.at[i] > 1 && stride <= reach)
      return true;
  }
  return false;
}
