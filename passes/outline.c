/* Writes a graph's clusters back into its function, as mhlo.fusion ops in the graph's order. */
#include "groups.h"
#include "strides.h"

/* --to-buffers needs no kernel for strided views, and gives a lone op one by itself. */
static bool needs_fusion(Graph *g, const Cluster *cluster) {
  if (cluster->size == 1)
    return false;
  for (const Node *node = cluster->first; node; node = node->next)
    if (node->op != cluster->hero && !(cluster->gathered && op_is_plain_product(g->m, node->op)) &&
        !((node->feeds_product || !cluster->computing) && op_is_strided(g->m, node->op)))
      return true;
  return false;
}

typedef struct Outliner {
  Graph *g;
  Builder inside;
  Arena arena;
  Map copies, arguments; /* From values outside to those that stand for them inside. */
  ValueList operands;
} Outliner;

static Value *argument_for(Outliner *o, Value *value) {
  void **slot = map_slot_of(&o->arena, &o->arguments, value);
  if (!*slot) {
    *slot = block_add_argument(o->g->m, o->inside.block, value->type, o->inside.origin);
    PUSH(&o->arena, o->operands, value);
  }
  return *slot;
}

/* Leaves and constant indices are copied, and anything else becomes an operand. */
static Value *bring_inside(Outliner *o, Value *value) {
  bool is_index = defined_by(value, OP_ARITH_CONSTANT) && type_is_integral(value->type);
  if (!value_is_leaf(value) && !is_index)
    return argument_for(o, value);
  Value *known = map_get_of(&o->copies, value);
  if (known)
    return known;
  Op *copy = build_duplicate(&o->inside, value->op);
  for (int i = 0; i < copy->operand_count; i++)
    use_set(&copy->operands[i], bring_inside(o, op_operand(copy, i)));
  op_move(o->inside.block, NULL, copy);
  return *map_slot_of(&o->arena, &o->copies, value) = copy->results;
}

static void move_inside(Outliner *o, const Node *node) {
  Op *op = node->op;
  for (int i = 0; i < op->operand_count; i++) {
    Value *value = op_operand(op, i);
    /* A product reads its matrices from memory, even if they are splats. */
    bool is_matrix = use_is_matrix(&op->operands[i]) || (!i && node->feeds_product) ||
                     op->kind == OP_VALUE_FUSION;
    if (value_block(value) != o->inside.block)
      use_set(&op->operands[i], is_matrix ? argument_for(o, value) : bring_inside(o, value));
  }
  op_move(o->inside.block, NULL, op);
}

/* Duplicates of one op, whose clusters have merged since, become one again, unless they serve
 * different groups. */
static bool are_twins(const Node *a, const Node *b) {
  return a && !a->cluster->gathered && a->order == b->order && !a->feeds_product &&
         !b->feeds_product;
}

static bool is_inside(const Use *use, const Block *block) { return use->user->block == block; }

static Op *build_fusion(Outliner *o, Region *region) {
  Module *m = o->g->m;
  Block *block = o->inside.block;
  ValueList outputs = {0};
  FOR_EACH_OP (op, block)
    for (Value *result = op->results; result < op->results + op->result_count; result++)
      FOR_EACH_USE (use, result)
        if (!is_inside(use, block)) {
          PUSH(&o->arena, outputs, result);
          break;
        }
  Op *fusion = op_create(m, OP_VALUE_FUSION, AS_VALUES(o->operands),
                         types_of(&o->arena, AS_VALUES(outputs)), 1);
  fusion->origin = o->inside.origin;
  region_take(fusion->regions, region);
  op_insert(o->g->body, NULL, fusion);
  for (size_t i = 0; i < outputs.count; i++)
    for (Use *use = outputs.at[i]->uses, *next; use; use = next) {
      next = use->next;
      if (!is_inside(use, block))
        use_set(use, &fusion->results[i]);
    }
  build_op(&o->inside, OP_YIELD, AS_VALUES(outputs), NO_TYPES, NULL);
  return fusion;
}

static void report_fusion(Graph *g, const Op *fusion, size_t ops) {
  FusionKind kind = fusion_kind(fusion);
  size_t inputs = 0, outputs = (size_t)fusion->result_count;
  for (int i = 0; i < fusion->operand_count; i++)
    inputs += operand_type(fusion, i)->kind == TYPE_TENSOR;
  diag_report(g->m->diag, SEVERITY_REMARK, op_loc(fusion),
              "fused %zu ops into %s %s kernel with %zu input%s and %zu output%s", ops,
              kind == FUSION_ATTENTION || kind == FUSION_INDEXING ? "an" : "a",
              fusion_kind_names[kind], inputs, plural(inputs), outputs, plural(outputs));
}

/* The fusion takes the place in the source of its product or reduce, or else of its last op. */
static void outline(Graph *g, const Cluster *cluster, OpList ops) {
  Region region = {0};
  region_append(&region, block_create(g->m));
  Origin origin = (cluster->hero ? cluster->hero : ops.at[ops.count - 1])->origin;
  Outliner o = {g, builder_at_end(g->m, region.first, origin), arena_like(&g->arena)};
  const Node *previous = NULL;
  size_t count = 0;
  for (size_t i = 0; i < ops.count; i++) {
    const Node *node = g->nodes.at[ops.at[i]->number];
    if (are_twins(previous, node)) {
      value_replace(node->op->results, previous->op->results);
      op_erase(node->op);
    } else {
      move_inside(&o, node);
      previous = node;
      count++;
    }
  }
  const Op *fusion = build_fusion(&o, &region);
  /* --group-gemms gathers whole fusions, and has a remark of its own. */
  bool regroups = cluster->gathered && cluster->hero && cluster->hero->kind != OP_GROUPED_GEMM;
  for (size_t i = 0; i < ops.count; i++)
    if (ops.at[i]->kind == OP_VALUE_FUSION)
      dissolve_fusion(ops.at[i]);
  if (g->remarks && !regroups)
    report_fusion(g, fusion, count);
  arena_destroy(&o.arena);
}

static void report_refusal(Graph *g, const Node *node) {
  if (!node->refusal || node->cluster == node->refused->cluster)
    return;
  const Op *other = node->refused->op;
  diag_report(g->m->diag, SEVERITY_REMARK, op_loc(node->op),
              "'%s' is not fused with '%s' on line %d: %s", op_name(g->m, node->op),
              op_name(g->m, other), op_loc(other).line, node->refusal);
}

void graph_finish(Graph *g) {
  ClusterList clusters = {0};
  for (size_t i = 1; i < g->nodes.count; i++) {
    Node *node = g->nodes.at[i];
    if (node->op->block && node->cluster->first == node)
      PUSH(&g->arena, clusters, node->cluster);
    if (g->remarks)
      report_refusal(g, node);
  }
  clusters_sort(clusters);
  /* Decided first, because outlining changes what a view's operand looks like. */
  for (size_t i = 0; i < clusters.count; i++)
    clusters.at[i]->open = needs_fusion(g, clusters.at[i]);
  for (size_t i = 0; i < clusters.count; i++) {
    OpList ops = graph_members(&g->arena, clusters.at[i], NULL);
    if (clusters.at[i]->open)
      outline(g, clusters.at[i], ops);
    else
      for (size_t j = 0; j < ops.count; j++)
        op_move(g->body, NULL, ops.at[j]);
    if (clusters.at[i]->gathered && op_is_plain_product(g->m, clusters.at[i]->hero))
      join_groups(g->m, ops);
  }
  erase_dead_ops(g->body);
  sizes_destroy(g->sizes);
  arena_destroy(&g->arena);
}
