/* Builders of ops on values, for decompositions and passes. */
#include "dialects/forms.h"
#include "dialects/movement.h"
#include "ir/scalar.h"

Value *build_load(Builder *b, Value *buffer) {
  return build_value(b, OP_TO_TENSOR, VALUES(buffer),
                     type_tensor(b->m, buffer->type->shape, buffer->type->element), NULL);
}

Op *build_store(Builder *b, Value *tensor, Value *buffer) {
  return build_op(b, OP_MATERIALIZE, VALUES(tensor, buffer), NO_TYPES,
                  DICTIONARY(b->m, {"writable", attr_unit(b->m)}));
}

Value *build_alloc(Builder *b, const Type *memref, Values sizes) {
  const Attr *segments = attr_dense_array(b->m, 32, INTS((int64_t)sizes.count, 0));
  return build_value(b, OP_ALLOC, sizes, memref,
                     DICTIONARY(b->m, {"operandSegmentSizes", segments}));
}

Value *build_alloc_like(Builder *b, Value *like) {
  Value *sizes[MAX_RANK];
  size_t count = 0;
  for (int i = 0; i < type_rank(like->type); i++)
    if (like->type->shape.at[i] == DYNAMIC)
      sizes[count++] = build_size(b, (Extent){like, i});
  return build_alloc(b, type_memref(b->m, like->type->shape, like->type->element),
                     (Values){sizes, count});
}

Value *build_size(Builder *b, Extent extent) {
  if (extent_size(extent) != DYNAMIC)
    return build_index(b, extent_size(extent));
  return build_value(b, extent.value->type->kind == TYPE_MEMREF ? OP_MEMREF_DIM : OP_TENSOR_DIM,
                     VALUES(extent.value, build_index(b, extent.dimension)), type_index(b->m),
                     NULL);
}

Value *build_compare(Builder *b, Predicate predicate, Value *lhs, Value *rhs) {
  return build_value(b, OP_CMPI, VALUES(lhs, rhs), type_integer(b->m, 1),
                     DICTIONARY(b->m, {"predicate", attr_i64(b->m, predicate)}));
}

Value *build_convert(Builder *b, Value *value, const Type *element) {
  if (value->type->element == element)
    return value;
  return build_value(b, OP_CONVERT, VALUES(value), type_with_element(b->m, value->type, element),
                     NULL);
}

Value *build_unary(Builder *b, OpKind kind, Value *input) {
  return build_value(b, kind, VALUES(input), input->type, NULL);
}

Value *build_binary(Builder *b, OpKind kind, Value *lhs, Value *rhs) {
  return build_value(b, kind, VALUES(lhs, rhs), lhs->type, NULL);
}

Value *build_shaped(Builder *b, OpKind kind, Value *input, const Formula *const *sizes, size_t rank,
                    const Type *element, const Attr *attrs) {
  int64_t shape[2 * MAX_RANK];
  Value *operands[2] = {input}, *indices[2 * MAX_RANK];
  size_t count = input != NULL;
  for (size_t i = 0; i < rank; i++)
    shape[i] = sizes[i]->constant;
  const Type *type = type_tensor(b->m, (Ints){shape, rank}, element);
  if (!type_is_static(type)) {
    for (size_t i = 0; i < rank; i++)
      indices[i] = formula_build(b, sizes[i]);
    operands[count++] = build_value(b, OP_FROM_ELEMENTS, (Values){indices, rank},
                                    type_tensor(b->m, INTS((int64_t)rank), type_index(b->m)), NULL);
    kind = dynamic_twin(kind);
  }
  return build_value(b, kind, (Values){operands, count}, type, attrs);
}

Value *build_sized(Builder *b, OpKind kind, Value *input, const Extent *sizes, size_t rank,
                   const Type *element, const Attr *attrs) {
  const Formula *formulas[2 * MAX_RANK];
  for (size_t i = 0; i < rank; i++)
    formulas[i] = formula_extent(b->m, sizes[i]);
  return build_shaped(b, kind, input, formulas, rank, element, attrs);
}

Value *build_sized_like(Builder *b, OpKind kind, Value *input, Value *like, const Type *element,
                        const Attr *attrs) {
  Extent sizes[MAX_RANK];
  for (int i = 0; i < type_rank(like->type); i++)
    sizes[i] = (Extent){like, i};
  return build_sized(b, kind, input, sizes, like->type->shape.count, element, attrs);
}

Value *build_broadcast(Builder *b, Value *input, Ints dimensions, Value *like) {
  return build_sized_like(
      b, OP_BROADCAST_IN_DIM, input, like, input->type->element,
      DICTIONARY(b->m, {"broadcast_dimensions", attr_int_list(b->m, dimensions)}));
}

Value *build_splat(Builder *b, double real, double imaginary, Value *like) {
  Module *m = b->m;
  const Type *element = like->type->element;
  bool sized = type_is_static(like->type);
  const Type *type = type_tensor(m, sized ? like->type->shape : (Ints){0}, element);
  uint64_t bytes[2];
  scalar_store(element, bytes,
               scalar_convert(type_float(m, FORMAT_F64), element, (Scalar){0, real, imaginary}));
  Value *constant = build_value(b, OP_CONSTANT, NO_VALUES, type,
                                DICTIONARY(m, {"value", attr_dense(m, type, bytes, 1)}));
  return sized ? constant : build_broadcast(b, constant, (Ints){0}, like);
}

Value *build_scale(Builder *b, Value *value, double real, double imaginary) {
  return real == 1 && imaginary == 0
             ? value
             : build_binary(b, OP_MULTIPLY, value, build_splat(b, real, imaginary, value));
}

Value *build_transpose(Builder *b, Value *input, Ints permutation) {
  int64_t shape[MAX_RANK];
  bool moves = false;
  for (size_t i = 0; i < permutation.count; i++) {
    shape[i] = input->type->shape.at[permutation.at[i]];
    moves |= permutation.at[i] != (int64_t)i;
  }
  if (!moves)
    return input;
  return build_value(b, OP_TRANSPOSE, VALUES(input),
                     type_tensor(b->m, (Ints){shape, permutation.count}, input->type->element),
                     DICTIONARY(b->m, {"permutation", attr_int_list(b->m, permutation)}));
}
