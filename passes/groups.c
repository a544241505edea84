#include "groups.h"

#include <limits.h>

static OpList split(Graph *g, Op *op) {
  Builder b = builder_before(g->m, op);
  Values operands = op_operands(&g->arena, op);
  size_t period = operands.count / (size_t)op->result_count;
  OpList parts = {0};
  for (int i = 0; i < op->result_count; i++) {
    Value *result = &op->results[i];
    if (!result->uses)
      continue;
    Value *part = build_value(&b, op->kind, (Values){operands.at + (size_t)i * period, period},
                              result->type, op->attrs);
    sizes_share(g->sizes, part, result);
    value_replace(result, part);
    PUSH(&g->arena, parts, part->op);
  }
  op_erase(op);
  return parts;
}

Bundles split_groups(Graph *g) {
  Bundles bundles = {0};
  FOR_EACH_OP_SAFELY (op, g->body)
    if (op->kind == OP_GROUPED_GEMM && op_is_used(op))
      PUSH(&g->arena, bundles, split(g, op));
  return bundles;
}

static void inherit(Lineage *heir, Lineage from) {
  if (from.bundle > heir->bundle)
    *heir = from;
  else if (from.bundle == heir->bundle && from.group != heir->group)
    heir->group = NULL;
}

/* An epilogue takes only ops whose last bundle is its own. So every edge between two bundles'
 * kernels leads to the later bundle, and gathering them closes no cycle. */
void trace_groups(Graph *g, Bundles bundles) {
  for (size_t i = 0; i < bundles.count; i++)
    for (size_t j = 0; j < bundles.at[i].count; j++) {
      Node *node = node_of(g, bundles.at[i].at[j]);
      node->lineage = (Lineage){(int)i + 1, node};
    }
  for (size_t i = 1; i < g->original_count; i++) {
    const Node *node = g->nodes.at[i];
    g->successors.count = 0;
    if (node->lineage.bundle)
      graph_successors(g, node->cluster, &g->successors, &(int){INT_MAX});
    for (size_t j = 0; j < g->successors.count; j++) {
      Node *next = g->successors.at[j]->first;
      if (next->op->kind != OP_GROUPED_GEMM)
        inherit(&next->lineage, node->lineage);
    }
  }
}

const char *check_group_epilogue(const Node *node, const Node *group) {
  return node->lineage.group == group                    ? NULL
         : node->lineage.bundle == group->lineage.bundle ? "it must follow two of the groups"
                                                         : "it must follow a later grouped gemm";
}

static bool is_transposed(Product roles, int side) { return roles.contracting[side].at[0] == side; }

bool op_is_plain_product(Module *m, const Op *op) {
  if (op->kind != OP_DOT_GENERAL && op->kind != OP_GEMM)
    return op->kind == OP_GROUPED_GEMM;
  Product roles = product_of(m, op);
  bool plain = op_float(op, "alpha_real", 1) == 1 && op_float(op, "alpha_imag", 0) == 0;
  for (int side = LHS; side <= RHS; side++) {
    const Type *type = operand_type(op, side);
    plain = plain && type_rank(type) == 2 && roles.contracting[side].count == 1 &&
            !roles.batch[side].count &&
            (!is_transposed(roles, side) ||
             (type_is_static(type) && !value_is_leaf(op_operand(op, side))));
  }
  return plain;
}

static Value *build_operand(Builder *b, const Op *product, int i) {
  Value *operand = op_operand(product, i);
  return i <= RHS && is_transposed(product_of(b->m, product), i)
             ? build_transpose(b, operand, INTS(1, 0))
             : operand;
}

void join_groups(Module *m, OpList ops) {
  Arena arena = arena_like(&m->arena);
  ValueList operands = {0}, results = {0};
  for (size_t i = 0; i < ops.count; i++)
    if (op_is_plain_product(m, ops.at[i]))
      PUSH(&arena, results, ops.at[i]->results);
  if (results.count > 1) {
    Op *first = results.at[0]->op, *last = results.at[results.count - 1]->op;
    Builder b = {m, last->block, last, first->origin};
    for (size_t i = 0; i < results.count; i++)
      for (int j = 0; j < results.at[i]->op->operand_count; j++)
        PUSH(&arena, operands, build_operand(&b, results.at[i]->op, j));
    const Attr *attrs = first->kind == OP_GROUPED_GEMM
                            ? first->attrs
                            : dictionary_with(m, dot_general_attrs(m, first, product_of(m, first)),
                                              "dot_dimension_numbers", NULL);
    Op *whole = build_op(&b, OP_GROUPED_GEMM, AS_VALUES(operands),
                         types_of(&arena, AS_VALUES(results)), attrs);
    for (size_t i = 0; i < results.count; i++) {
      value_replace(results.at[i], &whole->results[i]);
      op_erase(results.at[i]->op);
    }
  }
  arena_destroy(&arena);
}
