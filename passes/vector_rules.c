#include "vector_rules.h"
#include "dialects/vector_product.h"
#include "kernel_rules.h"

/* What a value depends on. */
typedef enum Stage { INPUTS, REDUCES, PRODUCTS, UPDATE } Stage;

typedef struct Checker {
  Module *m;
  const Op *reduce, *product; /* The first of each. */
  int products;
} Checker;

static int64_t count_of(const Value *value) { return ints_product(value->type->shape); }

/* Whether an operand has that stage, and any other depends on nothing. */
static bool only_operand_is(const Op *op, int operand, Stage stage) {
  for (int i = 0; i < op->operand_count; i++)
    if (op_operand(op, i)->number && (i != operand || op_operand(op, i)->number != (int)stage))
      return false;
  return true;
}

static const char *check_product(Checker *c, const Op *op) {
  int side = vector_side(c->m, op);
  c->product = c->product ? c->product : op;
  if (side < 0 || vector_source(c->m, op) != vector_source(c->m, c->product) ||
      op_attr(op, "tuning") != op_attr(c->product, "tuning"))
    return "the products differ in their vector or their tuning";
  if (++c->products > MOST_VECTOR_PRODUCTS)
    return "the kernel would hold too many products";
  return only_operand_is(op, side, REDUCES) ? NULL
                                            : "a product needs what its kernel has yet to compute";
}

static const char *check_reduce(Checker *c, const Op *op) {
  c->reduce = c->reduce ? c->reduce : op;
  bool alike = ints_equal(operand_type(op, 0)->shape, operand_type(c->reduce, 0)->shape) &&
               ints_equal(op_list(c->m, op, "dimensions"), op_list(c->m, c->reduce, "dimensions"));
  for (int i = op->result_count; i < op->operand_count; i++)
    alike &= !op_operand(op, i)->number;
  int64_t count = count_of(op_operand(op, 0));
  return alike && count_of(op->results) == 1 && count > 0 && count <= MOST_VECTOR_BYTES
             ? NULL
             : "each block can repeat only the reductions of one short row";
}

/* A row of the matrix is read again for each element that needs it, so none may be needed twice. */
static bool uses_each_row_once(const Op *op) {
  if (op->kind == OP_SLICE) {
    int64_t sliced = 0;
    FOR_EACH_USE (use, op_operand(op, 0))
      sliced += use->user->kind == OP_SLICE ? count_of(use->user->results) : 0;
    return sliced <= count_of(op_operand(op, 0));
  }
  for (int i = 0; i < op->operand_count; i++)
    if (op->kind == OP_CONCATENATE
            ? count_of(op_operand(op, i)) != count_of(op_operand(op, 0))
            : op_operand(op, i)->number && count_of(op_operand(op, i)) != count_of(op->results))
      return false;
  return op->kind != OP_PAD && !op_gathers(op) && count_of(op->results) > 0;
}

static const char *find_stage(Checker *c, const Op *op, Stage *stage) {
  *stage = INPUTS;
  for (int i = 0; i < op->operand_count; i++) {
    Stage own = op_operand(op, i)->number;
    if (own && *stage && own != *stage)
      return "what a reduction gives would be needed after the product";
    *stage = MAX(*stage, own);
  }
  if (*stage == UPDATE || (*stage == PRODUCTS && op->kind == OP_REDUCE))
    return "it needs a result of all the product's blocks";
  if (op_takes_matrices(op))
    return *stage = PRODUCTS, check_product(c, op);
  if (op->kind == OP_REDUCE)
    return *stage = REDUCES, check_reduce(c, op);
  if (op->kind == OP_DYNAMIC_UPDATE_SLICE && *stage == PRODUCTS && only_operand_is(op, 1, PRODUCTS))
    return *stage = UPDATE, NULL;
  if (op_fusion_kind(op) != FUSION_LOOP)
    return "of the ops that follow indices, only an update by the product's result fits";
  return *stage != PRODUCTS || uses_each_row_once(op) ? NULL
                                                      : "it would read rows of the matrix twice";
}

static const char *check_op(Checker *c, Op *op) {
  const char *reason = NULL;
  if (op->kind != OP_VALUE_FUSION) {
    Stage stage;
    reason = find_stage(c, op, &stage);
    for (int i = 0; i < op->result_count; i++)
      op->results[i].number = (int)stage;
    return reason;
  }
  Block *body = op_body(op);
  for (int i = 0; i < op->operand_count; i++)
    body->arguments.at[i]->number = op_operand(op, i)->number;
  for (Op *inner = body->first; !reason && inner != body->last; inner = inner->next)
    reason = check_op(c, inner);
  for (int i = 0; i < op->result_count; i++)
    op->results[i].number = op_operand(body->last, i)->number;
  return reason;
}

const char *check_vector_kernel(Module *m, OpList ops, Values outputs) {
  Checker c = {m};
  const char *reason = NULL;
  clear_numbers(ops);
  for (size_t i = 0; !reason && i < ops.count; i++)
    reason = check_op(&c, ops.at[i]);
  for (size_t i = 0; !reason && i < outputs.count; i++)
    if (outputs.at[i]->number < PRODUCTS)
      return "a product's kernel stores only what depends on the product";
  return reason;
}
