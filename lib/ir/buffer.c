#include "ir/buffer.h"
#include "ir/scalar.h"

#include <stdlib.h>

static bool is_view(const Value *value) { return value->op && op_has(value->op, VIEW); }

/* Where a memref's first element is, in bytes, if the source of a view starts at its base. */
static int64_t view_base(const Op *view, int64_t source_base) {
  int64_t shift, base;
  if (view->kind != OP_MEMREF_VIEW)
    return source_base;
  return source_base != DYNAMIC && constant_integer(op_operand(view, 1), &shift) &&
                 !__builtin_add_overflow(source_base, shift, &base)
             ? base
             : DYNAMIC;
}

Footprint buffer_footprint(Value *buffer) {
  while (buffer->type->kind != TYPE_MEMREF && is_view(buffer))
    buffer = op_operand(buffer->op, 0);
  Footprint footprint = {buffer, .end = INT64_MAX};
  for (; is_view(footprint.root); footprint.root = op_operand(footprint.root->op, 0))
    footprint.base = view_base(footprint.root->op, footprint.base);

  const Type *type = buffer->type;
  Layout layout;
  if (footprint.base == DYNAMIC || type->kind != TYPE_MEMREF || !memref_layout(type, &layout) ||
      layout_span(type->shape, &layout) == DYNAMIC)
    return footprint;
  /* Wide enough for any stride times any size, 32 times over. */
  __int128 low = layout.offset, high = low + 1, bytes = element_bytes(type->element);
  if (ints_product(type->shape) == 0)
    low = high = 0;
  else
    for (size_t i = 0; i < type->shape.count; i++)
      *(layout.strides[i] < 0 ? &low : &high) +=
          (__int128)(type->shape.at[i] - 1) * layout.strides[i];
  footprint.begin = (int64_t)MAX(MIN(footprint.base + low * bytes, INT64_MAX - 1), -INT64_MAX);
  footprint.end = (int64_t)MAX(MIN(footprint.base + high * bytes, INT64_MAX), 1 - INT64_MAX);
  footprint.exact = true;
  return footprint;
}

const void *root_identity(const Value *root) {
  const Op *get = defined_by(root, OP_GET_GLOBAL);
  return get ? (const void *)op_attr(get, "name") : root;
}

bool footprints_overlap(Footprint a, Footprint b) {
  return root_identity(a.root) == root_identity(b.root) &&
         MAX(a.begin, b.begin) < MIN(a.end, b.end);
}

/* In bytes, for a memref whose footprint is exact and not empty. 0 along a size of 1. */
static int64_t step_along(const Type *type, int dimension) {
  Layout layout;
  memref_layout(type, &layout);
  return type->shape.at[dimension] == 1
             ? 0
             : saturating_multiply(llabs(layout.strides[dimension]), element_bytes(type->element));
}

/* How many bytes the memref spans in each row, where a row starts every `pitch` bytes. */
static __int128 width_within(const Type *type, int64_t pitch) {
  __int128 width = element_bytes(type->element);
  for (int i = 0; i < type_rank(type); i++)
    if (step_along(type, i) % pitch)
      width += MIN((__int128)step_along(type, i) * (type->shape.at[i] - 1), pitch);
  return width;
}

bool buffers_overlap(Value *a, Value *b) {
  Footprint x = buffer_footprint(a), y = buffer_footprint(b);
  bool overlap = footprints_overlap(x, y);
  for (int i = 0; overlap && x.exact && y.exact && i < type_rank(a->type); i++) {
    int64_t pitch = step_along(a->type, i);
    __int128 shift = pitch ? (((__int128)y.begin - x.begin) % pitch + pitch) % pitch : 0;
    overlap = !shift || width_within(a->type, pitch) > shift ||
              shift + width_within(b->type, pitch) > pitch;
  }
  return overlap;
}

bool buffers_identical(Value *a, Value *b) {
  if (a == b)
    return true;
  Footprint x = buffer_footprint(a), y = buffer_footprint(b);
  Layout p, q;
  if (!x.exact || !y.exact || root_identity(x.root) != root_identity(y.root) ||
      x.begin != y.begin || a->type->element != b->type->element ||
      !ints_equal(a->type->shape, b->type->shape))
    return false;
  memref_layout(a->type, &p);
  memref_layout(b->type, &q);
  for (size_t i = 0; i < a->type->shape.count; i++)
    if (a->type->shape.at[i] > 1 && p.strides[i] != q.strides[i])
      return false;
  return true;
}

bool buffer_is_dense(const Type *memref) {
  Layout layout;
  if (!memref->layout)
    return true;
  if (!type_is_static(memref) || !memref_layout(memref, &layout))
    return false;
  layout.offset = 0;
  return layout_span(memref->shape, &layout) == ints_product(memref->shape) &&
         ints_find((Ints){layout.strides, memref->shape.count}, DYNAMIC) < 0 &&
         !layout_may_repeat(memref->shape, &layout);
}

/* Roots are aligned to 16 bytes, and views to their elements. */
int64_t buffer_alignment(Value *buffer) {
  int64_t base = buffer_footprint(buffer).base, bytes = element_bytes(buffer->type->element);
  Layout layout;
  memref_layout(buffer->type, &layout);
  if (base == DYNAMIC || layout.offset == DYNAMIC)
    return bytes;
  return greatest_common_divisor(base % 16 + layout.offset % 16 * bytes, 16);
}

static bool is_tagged(const Op *function, size_t index) {
  return argument_attr(function, index, "lmhlo.params") ||
         argument_attr(function, index, "lmhlo.output_index");
}

bool argument_is_temporary(const Op *function, size_t index) {
  if (is_tagged(function, index))
    return false;
  for (size_t i = 0; i < attr_count(op_attr(function, "arg_attrs")); i++)
    if (is_tagged(function, i))
      return true;
  return false;
}

int64_t donated_to(const Op *function, size_t index) {
  const Attr *result = argument_attr(function, index, "tf.aliasing_output");
  return result && result->kind == ATTR_INTEGER ? attr_integer_value(result) : -1;
}
