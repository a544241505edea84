/* Which sets of ops one kernel can compute. These own Value.number while they run. */
#pragma once

#include "dialects/product.h"
#include "values.h"

/* Of the ops' operands and results. */
void clear_numbers(OpList ops);

/* Each of these gives NULL, or the reason why not. */

/* Can a kernel that holds `reduce`, or none, and stores `other`, also store `value`? */
const char *check_output(Sizes *sizes, const Op *reduce, Value *other, Value *value);
/* Can one reduction kernel run `ops`, which are in order, and store `outputs`? Afterwards the
 * number of each result says whether it depends on a reduce. */
const char *check_reduction(Module *m, Sizes *sizes, OpList ops, Values outputs);

/* An epilogue computes each element where the product has it. A value's path names the last
 * transpose or reverse since the product, and is 0 if it depends on no product. This sets the path
 * of the op's result from its operands', in their numbers. `fresh` is a path that no value has yet,
 * from FIRST_FRESH_PATH up. Each result of an attention starts a path of its own. */
enum { PRODUCT_PATH = 1, FIRST_FRESH_PATH = PRODUCT_PATH + MAX_GEMM_GROUPS };
void start_paths(Op *product);
const char *check_epilogue_op(Op *op, int fresh);
/* Whether the kernel of this product, convolution or attention may hold gathers. */
bool kernel_can_gather(const Op *hero);
/* Whether a view or a gather can stand between a load and this use of a matrix, or of another. */
bool view_can_feed(Module *m, const Op *view, const Use *use);
/* Whether two products can share a main loop. */
bool products_can_pair(Module *m, Sizes *sizes, const Op *a, const Op *b);

/* Whether an mhlo.fusion keeps all of these rules. */
bool fusion_is_kernel(Module *m, Sizes *sizes, const Op *fusion);
