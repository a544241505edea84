/* From the buffer form of an op to its value form, and from named ops to plain ones. */
#pragma once

#include "dialects/verify.h"
#include "ir/scalar.h"

/* Whether the op computes on buffers and has a meaning on values. A fusion does not count. */
bool op_has_value_form(const Op *op);

/* Builds loads of what a buffer op reads, the op's value form, and stores of what it writes. */
void build_value_form(Builder *b, const Op *op);

/* Whether it is a value op that passes see only as its decomposition. */
bool op_is_shorthand(const Op *op);
/* Replaces a named value op by its decomposition. */
void decompose_op(Module *m, Op *op);

/* Makes each buffer op of `function` a fusion of its own, and leaves only plain ops in fusions. */
void wrap_in_fusions(Module *m, Op *function);

Value *build_load(Builder *b, Value *buffer);
Op *build_store(Builder *b, Value *tensor, Value *buffer);
/* `sizes` has an index for each `?`. */
Value *build_alloc(Builder *b, const Type *memref, Values sizes);
/* A row-major buffer with the shape and elements of `like`, a tensor or a memref. */
Value *build_alloc_like(Builder *b, Value *like);
/* The size as an `index`. */
Value *build_size(Builder *b, Extent extent);
/* Of two integers, as an i1. */
Value *build_compare(Builder *b, Predicate predicate, Value *lhs, Value *rhs);
/* Converts, unless the elements have that type already. */
Value *build_convert(Builder *b, Value *value, const Type *element);
Value *build_unary(Builder *b, OpKind kind, Value *input);
Value *build_binary(Builder *b, OpKind kind, Value *lhs, Value *rhs);
/* Builds broadcast_in_dim, iota or reshape with a result of these sizes, or the op's `dynamic_`
 * twin if any of them is symbolic. `input` may be NULL. */
Value *build_sized(Builder *b, OpKind kind, Value *input, const Extent *sizes, size_t rank,
                   const Type *element, const Attr *attrs);
Value *build_shaped(Builder *b, OpKind kind, Value *input, const Formula *const *sizes, size_t rank,
                    const Type *element, const Attr *attrs);
/* The same with the shape of `like`, a tensor or a memref. */
Value *build_sized_like(Builder *b, OpKind kind, Value *input, Value *like, const Type *element,
                        const Attr *attrs);
Value *build_broadcast(Builder *b, Value *input, Ints dimensions, Value *like);
/* A tensor like `like` that holds real + imaginary i everywhere. */
Value *build_splat(Builder *b, double real, double imaginary, Value *like);
/* Multiplies by real + imaginary i, unless that is 1. */
Value *build_scale(Builder *b, Value *value, double real, double imaginary);
Value *build_transpose(Builder *b, Value *input, Ints permutation);
