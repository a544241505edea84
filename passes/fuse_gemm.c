/* Gives each matrix product the ops that follow it as an epilogue, and the views that lead to it.
 * An attention gets the same for each of its results, and a grouped gemm for each of its groups.
 *
 * Before:  %t = mhlo.dot_general %a, (mhlo.transpose %b)
 *          %u = mhlo.add %t, %c
 *          %y = mhlo.tanh %u
 * After:   %y = mhlo.fusion %a, %b, %c { tanh(lmhlo_gpu.gemm_bias %a, transpose(%b), %c) }
 */
#include "groups.h"
#include "strides.h"

#include <assert.h>

/* How far the searches for a second product, and for an epilogue, may go. */
enum { MAX_NEARBY = 40, MAX_PENDING = 256, EPILOGUE_BUDGET = 2048 };

typedef struct Nearby {
  Op *at[MAX_NEARBY];
  size_t count;
} Nearby;

static void add_nearby(Nearby *nearby, Op *op) {
  for (size_t i = 0; i < nearby->count; i++)
    if (nearby->at[i] == op)
      return;
  if (nearby->count < MAX_NEARBY)
    nearby->at[nearby->count++] = op;
}

static bool keeps_elements(const Op *op) {
  return op->result_count && (op_has(op, ELEMENTWISE) || op_is_reshape(op));
}

static bool may_share_operand(const Op *product) {
  for (int side = 0; side < 2; side++) {
    int seen = 0;
    FOR_EACH_USE (use, op_operand(product, side))
      if (++seen > MAX_NEARBY || (use->user != product && op_is_product(use->user)))
        return true;
  }
  return false;
}

/* Goes down from the product through elementwise ops, then up from those to another product. */
static Op *find_partner(Module *m, Sizes *sizes, Op *product) {
  if (!op_is_product(product) || !may_share_operand(product))
    return NULL;
  Nearby nearby = {{product}, 1};
  for (size_t i = 0; i < nearby.count; i++)
    for (const Use *use = nearby.at[i]->results->uses; use && nearby.count < MAX_NEARBY * 2 / 3;
         use = use->next)
      if (keeps_elements(use->user) && use->user->block == product->block)
        add_nearby(&nearby, use->user);
  for (size_t i = 1; i < nearby.count; i++)
    for (int j = 0; j < nearby.at[i]->operand_count; j++) {
      Op *source = op_operand(nearby.at[i], j)->op;
      if (source && source != product && op_is_product(source) &&
          products_can_pair(m, sizes, product, source))
        return source;
      if (source && keeps_elements(source))
        add_nearby(&nearby, source);
    }
  return NULL;
}

/* The sum is rounded once instead of twice. That is promised only for floats of 16 bits or more. */
static bool can_add_bias(Module *m, Sizes *sizes, const Value *value, const Op *add) {
  const Type *element = value->type->element;
  return (defined_by(value, OP_DOT_GENERAL) || defined_by(value, OP_GEMM)) && has_one_use(value) &&
         value->op->number == add->number && value->type == add->results->type &&
         !type_is_bool(element) && (element->kind != TYPE_FLOAT || element_bytes(element) > 1) &&
         !find_partner(m, sizes, value->op);
}

static void fold_bias(Module *m, Sizes *sizes, Op *add, bool remarks) {
  int side = can_add_bias(m, sizes, op_operand(add, 1), add);
  if (!side && !can_add_bias(m, sizes, op_operand(add, 0), add))
    return;
  Op *product = op_operand(add, side)->op;
  const Type *f64 = type_float(m, FORMAT_F64);
  Builder b = {m, add->block, add, product->origin};
  Op *gemm =
      build_op(&b, OP_GEMM_BIAS,
               VALUES(op_operand(product, 0), op_operand(product, 1), op_operand(add, !side)),
               TYPES(add->results->type), product->attrs);
  op_set_attr(m, gemm, "alpha_real", attr_float(m, f64, op_float(product, "alpha_real", 1)));
  op_set_attr(m, gemm, "alpha_imag", attr_float(m, f64, op_float(product, "alpha_imag", 0)));
  op_set_attr(m, gemm, "beta", attr_float(m, f64, 1));
  sizes_share(sizes, gemm->results, add->results);
  if (remarks)
    diag_report(m->diag, SEVERITY_REMARK, op_loc(add), "fused with the product on line %d as '%s'",
                op_loc(product).line, op_name(m, gemm));
  value_replace(add->results, gemm->results);
  op_erase(add);
  op_erase(product);
}

/* The product moves down to the sum, so the two must have the same number of barriers before them.
 * Otherwise one that stands before a loop would run again in each round. */
static void fold_biases(Graph *g) {
  int barriers = 0;
  FOR_EACH_OP_SAFELY (op, g->body) {
    barriers += op_is_barrier(op);
    op->number = barriers;
    if (op->kind == OP_ADD && op->result_count)
      fold_bias(g->m, g->sizes, op, g->remarks);
  }
}

/* Whether the view's users are all products, which can take it as strides. */
static bool only_feeds_products(Module *m, const Op *view, int depth) {
  if (!depth || !view_keeps_strides(m, view))
    return false;
  FOR_EACH_USE (use, view->results)
    if (!use_is_matrix(use) && !only_feeds_products(m, use->user, depth - 1))
      return false;
  return true;
}

/* A product or two, then every op that could follow them in their kernel, in order. */
typedef struct Epilogue {
  Graph *g;
  Cluster *cluster;
  NodeList nodes;
  size_t products;
  Map ranks; /* From a node to its index, plus 1. */
  ValueList inputs;
  int computing;
} Epilogue;

static size_t rank_of(const Epilogue *e, Op *op) {
  return op ? (size_t)map_get_of(&e->ranks, node_of(e->g, op)) : 0;
}

static void add_member(Epilogue *e, Node *node) {
  PUSH(&e->g->arena, e->nodes, node);
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  *map_slot_of(&e->g->arena, &e->ranks, node) = (void *)e->nodes.count;
  e->computing += !op_is_view(node->op);
}

static const char *try_member(Epilogue *e, Node *node) {
  Graph *g = e->g;
  Op *op = node->op;
  if (op->kind == OP_REDUCE)
    return "a product and a reduction cannot share a kernel";
  if (node->cluster->open)
    return "it is in the kernel of another product";
  if (node->cluster->epoch != e->cluster->epoch)
    return "an op that nothing may move across stands between them";
  const char *reason = e->nodes.at[0]->op->kind == OP_GROUPED_GEMM
                           ? check_group_epilogue(node, e->nodes.at[0])
                           : NULL;
  if (reason)
    return reason;
  size_t known = e->inputs.count;
  for (int i = 0; i < op->operand_count; i++) {
    Value *value = op_operand(op, i);
    if (rank_of(e, value->op))
      continue;
    value->number = 0;
    if (!value_is_leaf(value) && !values_contain(e->inputs, value))
      PUSH(&g->arena, e->inputs, value);
  }
  reason = check_epilogue_op(op, FIRST_FRESH_PATH + (int)e->nodes.count);
  if (!reason && !op_is_view(op) && e->computing >= g->max_ops)
    reason = "the fusion would pass max-ops";
  if (!reason && e->inputs.count > known && (int64_t)e->inputs.count > g->max_inputs)
    reason = "the fusion would pass max-inputs";
  if (reason)
    e->inputs.count = known;
  else
    add_member(e, node);
  return reason;
}

/* Takes a cluster at this position off the list, with all of its entries. NULL if none is there. */
static Cluster *take_at(ClusterList *list, int64_t position) {
  for (size_t i = 0; i < list->count; i++)
    if (list->at[i]->position == position) {
      Cluster *found = list->at[i];
      size_t kept = i;
      for (; i < list->count; i++)
        if (list->at[i] != found)
          list->at[kept++] = list->at[i];
      list->count = kept;
      return found;
    }
  return NULL;
}

static int64_t earliest_position(ClusterList list) {
  int64_t position = INT64_MAX;
  for (size_t i = 0; i < list.count; i++)
    position = MIN(position, list.at[i]->position);
  return position;
}

static bool uses_member(const Epilogue *e, const Op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (rank_of(e, op_operand(op, i)->op))
      return true;
  return false;
}

/* Visits what depends on the product in order of position. Whatever depends on an op that stays
 * outside is blocked, since it would close a cycle. */
static void find_epilogue(Epilogue *e) {
  Graph *g = e->g;
  ClusterList candidates = {0}, blocked = {0};
  int budget = EPILOGUE_BUDGET, visit = ++g->visit;
  bool going = graph_successors(g, e->cluster, &candidates, &budget);
  while (going && candidates.count && candidates.count + blocked.count <= MAX_PENDING) {
    int64_t position = MIN(earliest_position(candidates), earliest_position(blocked));
    Cluster *next = take_at(&blocked, position);
    const char *reason =
        next ? "that would form a cycle, since another op must run between them" : NULL;
    next = next ? next : take_at(&candidates, position);
    Node *node = next->first;
    if (next->visit == visit)
      continue;
    next->visit = visit;
    bool joins = false;
    if ((op_is_loop_kind(node->op) || node->op->kind == OP_REDUCE) && uses_member(e, node->op) &&
        !only_feeds_products(g->m, node->op, MAX_VIEW_DEPTH)) {
      reason = reason ? reason : try_member(e, node);
      joins = !reason;
      if (reason)
        graph_refuse(node, e->nodes.at[0], reason);
    }
    going = graph_successors(g, next, joins ? &candidates : &blocked, &budget);
  }
}

/* Adds what the value costs to each length at which the epilogue may stop, as differences. A value
 * that goes to memory whichever kernel makes it costs only the reading. */
static void add_costs(const Epilogue *e, size_t index, const Value *value, double *bytes,
                      int *outputs) {
  size_t all = e->nodes.count, until = index;
  bool in_memory = false;
  FOR_EACH_USE (use, value) {
    Op *user = use->user;
    if (rank_of(e, user))
      until = MAX(until, rank_of(e, user) - 1);
    else if ((op_is_loop_kind(user) || user->kind == OP_REDUCE) &&
             !only_feeds_products(e->g->m, user, MAX_VIEW_DEPTH))
      until = all;
    else
      in_memory = true;
  }
  double cost = estimated_bytes(value) * (in_memory ? 1 : 2);
  bytes[index] += cost;
  bytes[until] -= cost;
  outputs[index]++;
  outputs[in_memory ? all : until]--;
}

/* The number of members that moves the fewest bytes. On a tie, more ops are better but more views
 * are not, because the next kernel reads through those for nothing. */
static size_t best_length(const Epilogue *e) {
  size_t all = e->nodes.count, best = 0;
  double *bytes = NEW(&e->g->arena, double, all + 1), least = 0;
  int *outputs = NEW(&e->g->arena, int, all + 1);
  for (size_t i = 0; i < all; i++)
    for (int j = 0; j < e->nodes.at[i]->op->result_count; j++)
      add_costs(e, i, &e->nodes.at[i]->op->results[j], bytes, outputs);
  for (size_t i = 0; i < all; i++) {
    if (i + 1 == e->products ||
        (best && outputs[i] <= e->g->max_outputs &&
         (bytes[i] < least || (bytes[i] == least && !op_is_view(e->nodes.at[i]->op))))) {
      best = i + 1;
      least = bytes[i];
    }
    bytes[i + 1] += bytes[i];
    outputs[i + 1] += outputs[i];
  }
  /* A product can write to a transposed or reshaped view by itself. */
  const Op *last = e->nodes.at[best - 1]->op;
  return best == 2 && op_is_view(last) && has_one_use(op_operand(last, 0)) &&
                 op_is_strided(e->g->m, last) && view_folds_into_stores(e->g->m, last)
             ? 1
             : best;
}

static void add_partner(Epilogue *e, Node *first) {
  Graph *g = e->g;
  Op *partner = find_partner(g->m, g->sizes, first->op);
  Node *second = partner ? node_of(g, partner) : NULL;
  if (!second || second->cluster->open)
    return;
  graph_describe(g, second);
  const char *reason = uses_member(e, partner)
                           ? "one product needs the whole of the other"
                           : graph_check_caps(g, first->cluster, second->cluster);
  reason = reason ? reason : graph_merge(g, first->cluster, second->cluster);
  if (reason)
    graph_refuse(second, first, reason);
  else
    add_member(e, second);
}

static void grow(Graph *g, Node *product) {
  Epilogue e = {g};
  graph_describe(g, product);
  product->cluster->open = true;
  add_member(&e, product);
  add_partner(&e, product);
  e.cluster = product->cluster;
  e.products = e.nodes.count;
  for (size_t i = 0; i < e.products; i++)
    start_paths(e.nodes.at[i]->op);
  for (size_t i = 0; i < e.cluster->inputs.count; i++)
    PUSH(&g->arena, e.inputs, e.cluster->inputs.at[i]);
  find_epilogue(&e);

  size_t length = best_length(&e);
  const char *reason = NULL;
  for (size_t i = e.products; i < e.nodes.count; i++) {
    Node *node = e.nodes.at[i];
    if (!reason && i >= length)
      reason = "the product's kernel moves fewer bytes by stopping before it";
    if (!reason) {
      graph_describe(g, node);
      graph_check_caps(g, product->cluster, node->cluster);
      reason = graph_merge(g, product->cluster, node->cluster);
    }
    if (reason && !op_is_view(node->op))
      graph_refuse(node, product, reason);
  }
}

/* Before any other product grows, since those must see each grouped gemm as one kernel. */
static void grow_groups(Graph *g, Bundles bundles) {
  trace_groups(g, bundles);
  for (size_t i = 0; i < bundles.count; i++)
    for (size_t j = 0; j < bundles.at[i].count; j++)
      grow(g, node_of(g, bundles.at[i].at[j]));
  absorb_producers(g, false);
  for (size_t i = 0; i < bundles.count; i++) {
    ClusterList groups = {0};
    for (size_t j = 0; j < bundles.at[i].count; j++)
      PUSH(&g->arena, groups, cluster_of(g, bundles.at[i].at[j]));
    const char *reason = graph_gather(g, groups);
    assert(!reason); /* trace_groups rules a cycle out. */
  }
}

static bool has_product(const Block *body) {
  FOR_EACH_OP (op, body)
    if (op_takes_matrices(op))
      return true;
  return false;
}

static bool run(Module *m, Op *function, const Step *step) {
  Graph g;
  if (!function_is_straight(function) || !has_product(op_body(function)))
    return true;
  if (!graph_create(&g, m, function, step))
    return false;
  fold_biases(&g);
  Bundles bundles = split_groups(&g);
  graph_build(&g);
  if (bundles.count)
    grow_groups(&g, bundles);
  for (size_t i = 1; i < g.original_count; i++) {
    Node *node = g.nodes.at[i];
    if (op_takes_matrices(node->op) && node->op->result_count && !node->cluster->open)
      grow(&g, node);
  }
  absorb_producers(&g, false);
  graph_finish(&g);
  return true;
}

const Pass fuse_gemm_pass = {
    .name = "fuse-gemm",
    .title = "FuseGemm",
    .help = "Fuse products and attention with epilogues and operands' views",
    .scope = ON_FUNCTION,
    .form = NEEDS_VALUES,
    .run = run,
    .options = (const PassOption[]){FUSION_OPTIONS, {0}},
};
