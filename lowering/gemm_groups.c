/* Finds the products of a fusion, and launches those that are alike together. */
#include "gemm_groups.h"
#include "dialects/product.h"
#include "table.h"

#include <assert.h>
#include <stdlib.h>

/* Equal types do not say that symbolic sizes are equal. */
static bool have_same_port(Kernel *k, const Op *first, const Op *second, int port) {
  return port_type(first, port) == port_type(second, port) &&
         kernel_shape(k, op_port(first, port)) == kernel_shape(k, op_port(second, port));
}

static bool can_pair(Kernel *k, const Op *first, const Op *second) {
  return first->kind == OP_DOT_GENERAL && second->kind == OP_DOT_GENERAL &&
         op_attr(first, "dot_dimension_numbers") == op_attr(second, "dot_dimension_numbers") &&
         product_allows_tf32(first) == product_allows_tf32(second) &&
         first->results->type == second->results->type && have_same_port(k, first, second, LHS) &&
         have_same_port(k, first, second, RHS) &&
         (op_operand(first, LHS) == op_operand(second, LHS) ||
          op_operand(first, RHS) == op_operand(second, RHS));
}

/* A store that follows no product, or several, is refused when its group is lowered. */
static Groups find_groups(Kernel *k) {
  Groups groups = {0};
  OpList stores = fusion_stores(k);
  FOR_EACH_OP (op, op_body(k->fusion)) {
    op->number = 0;
    for (int i = 0; i < op->operand_count && op->kind != OP_TENSOR_DIM; i++)
      if (op_operand(op, i)->op && op_operand(op, i)->op->block == op->block)
        op->number = MAX(op->number, op_operand(op, i)->op->number);
    if (op->kind == OP_DOT_GENERAL || op->kind == OP_RAGGED_GEMM) {
      op->number = (int)groups.count;
      PUSH(k->arena, groups, arena_copy(k->arena, &(Group){op}, sizeof(Group)));
    }
  }
  assert(groups.count); /* Named gemms have been decomposed. */
  for (size_t i = 0; i < stores.count; i++)
    PUSH(k->arena, groups.at[stores.at[i]->number]->stores, stores.at[i]);
  return groups;
}

/* Groups of one form, which agree on the axis along which each load and store is contiguous. */
typedef struct Kind {
  Groups groups;
  struct Kind *next; /* Of the same form. */
} Kind;

typedef LIST(Kind *) Kinds;

/* The first group's nodes keep what all agree on. */
static bool join(Kind *kind, const Group *group) {
  Node *agreed = kind->groups.at[0]->nodes.at;
  for (size_t i = 0; i < group->nodes.count; i++)
    if (!(agreed[i].contiguous & group->nodes.at[i].contiguous))
      return false;
  for (size_t i = 0; i < group->nodes.count; i++)
    agreed[i].contiguous &= group->nodes.at[i].contiguous;
  return true;
}

static Kinds sort_into_kinds(Kernel *k, Groups groups) {
  Kinds kinds = {0};
  Map by_form = {0};
  for (size_t i = 0; i < groups.count; i++) {
    Group *group = groups.at[i];
    if (!group->stores.count)
      continue;
    Text form = group->form;
    void **slot = form.length ? map_slot(k->arena, &by_form, form.data, form.length) : &(void *){0};
    Kind *kind = *slot;
    while (kind && !join(kind, group))
      kind = kind->next;
    if (!kind) {
      kind = *slot = arena_copy(k->arena, &(Kind){.next = *slot}, sizeof(Kind));
      PUSH(k->arena, kinds, kind);
    }
    PUSH(k->arena, kind->groups, group);
  }
  return kinds;
}

/* The longest tiles go first, so that the short ones can even out the blocks' work. */
static int compare_depths(const void *left, const void *right) {
  const Group *x = *(Group *const *)left, *y = *(Group *const *)right;
  double longer =
      typical_size(y->shapes[LHS_SPACE]->at[2]) - typical_size(x->shapes[LHS_SPACE]->at[2]);
  return longer ? (longer > 0 ? 1 : -1) : x->product->number - y->product->number;
}

static Value *define_grouped(const Gemm *g, int rows, int columns) {
  Kernel *k = g->k;
  Value **first_tiles = NEW(k->arena, Value *, k->table->rows), *tiles = host_constant(k, 0);
  for (size_t row = 0; row < k->table->rows; row++) {
    Gemm group = {k, .batches = table_index_in(k, g->batches, row),
                  .m = table_index_in(k, g->m, row), .n = table_index_in(k, g->n, row)};
    first_tiles[row] = tiles;
    tiles = host_apply(k, OP_ADDI, tiles, dense_scheduler.define(&group, rows, columns));
  }
  kernel_printf(k, "  DEVICE Int first_tile() const { return %s; }\n",
                kernel_parameter(k, table_column(k, first_tiles), NO_ACCESS));
  define_size(k, "tiles", kernel_index(k, tiles, INT64_MAX));
  return tiles;
}

static const Scheduler grouped_scheduler = {"GroupedScheduler", define_grouped, .uses_table = true};

static bool lower_together(Kernel *k, Groups groups) {
  qsort(groups.at, groups.count, sizeof(Group *), compare_depths);
  Op *product = build_form(k, groups);
  Gemm g = gemm_read(k, product, NULL, fusion_stores(k));
  Value *flops = host_constant(k, 0);
  g.scheduler = &grouped_scheduler;
  g.extents.count = 0;
  for (size_t row = 0; row < groups.count; row++) {
    PUSH(k->arena, g.extents,
         (Extents){typical_size(table_index_in(k, g.batches, row)),
                   typical_size(table_index_in(k, g.m, row)),
                   typical_size(table_index_in(k, g.n, row)),
                   typical_size(table_index_in(k, g.depth, row))});
    flops = host_apply(k, OP_ADDI, flops, host_size(k, table_index_in(k, g.flops, row)));
  }
  g.flops = kernel_index(k, flops, INT64_MAX);
  return gemm_lower(&g);
}

static bool lower_alone(Kernel *k, Op *first, Op *second, OpList stores) {
  Gemm g = gemm_read(k, first, second, stores);
  if (first->kind == OP_RAGGED_GEMM)
    schedule_ragged(&g);
  return gemm_lower(&g);
}

bool lower_gemm(Kernel *k) {
  Groups groups = find_groups(k);
  Op *first = groups.at[0]->product, *second = groups.count > 1 ? groups.at[1]->product : NULL;
  if (!second || (groups.count == 2 && can_pair(k, first, second)))
    return lower_alone(k, first, second, fusion_stores(k));
  const Point *axes = find_forms(k, groups);
  Kinds kinds = sort_into_kinds(k, groups);
  bool ok = !k->failed;
  for (size_t i = 0; ok && i < kinds.count; i++) {
    Groups alike = kinds.at[i]->groups;
    ok = alike.count > 1
             ? lower_together(table_kernel(k, alike.count, axes), alike)
             : lower_alone(kernel_again(k), alike.at[0]->product, NULL, alike.at[0]->stores);
  }
  return ok;
}
