/* Transposes, slices and reshapes as changes of a buffer's strides. */
#pragma once

#include "values.h"

/* How many views in a row are looked through. */
enum { MAX_VIEW_DEPTH = 8 };

/* False unless the memref has elements, and its sizes, strides and offset are all known. A tensor
 * counts as row-major. */
bool static_layout(const Type *shaped, Layout *layout);
/* Lists the dimensions from major to minor. A symbolic stride counts as larger than any other. */
void order_by_stride(const Layout *layout, int rank, int64_t *order);
/* From the layout of the op's operand to that of its result, whose sizes may be symbolic. */
void transpose_layout(Module *m, const Op *transpose, Layout *layout);
/* The same for any view of static sizes. False if strides cannot say it. */
bool layout_of_result(Module *m, const Op *view, Layout *layout);
/* The other way, for a transpose or a reshape. */
bool layout_of_operand(Module *m, const Op *view, Layout *layout);
/* Whether the op needs no kernel, supposing that computed tensors are stored in row-major order. */
bool op_is_strided(Module *m, const Op *op);
/* Whether each store or return of the view's result can take its operand, with other strides. */
bool view_folds_into_stores(Module *m, const Op *view);

Value *build_strided_view(Builder *b, Value *buffer, Ints shape, const Layout *layout);
