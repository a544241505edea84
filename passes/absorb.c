/* Grows kernels toward their inputs. An op comes up after all of its users have found their
 * kernels, so it is never downstream of a kernel that it joins, and it knows how that reads it. */
#include "fusion_cost.h"
#include "strides.h"
#include "widening.h"

#include <stdlib.h>

/* How many kernels an op or a kernel tries before it gives up. It keeps the pass linear. */
enum { MAX_TRIES = 4 };

static bool takes_matrices(const Cluster *cluster) {
  return cluster->hero && op_takes_matrices(cluster->hero);
}

/* Whether a reshape seems to merge no dimensions. A symbolic one may split off static ones. */
static bool only_splits(Ints from, Ints to) {
  size_t next = to.count;
  for (size_t i = from.count; i-- > 0;) {
    int64_t size = 1;
    while (size != from.at[i] && size != DYNAMIC && next)
      size = ints_product(INTS(size, to.at[--next]));
    if (size != from.at[i])
      return false;
  }
  return true;
}

bool view_keeps_strides(Module *m, const Op *view) {
  if (!op_is_reshape(view) || op_is_strided(m, view))
    return op_is_view(view);
  const Op *source = op_operand(view, 0)->op;
  return !type_is_static(view->results->type) &&
         (!source || only_splits(operand_type(view, 0)->shape, view->results->type->shape) ||
          (source->kind == OP_TO_TENSOR ? !operand_type(source, 0)->layout : !op_is_view(source)));
}

/* Whether each product that the use leads to can compute the matrix as it loads. */
static bool can_widen_for(const Graph *g, const Use *use) {
  if (use_is_matrix(use))
    return matrix_can_widen(use);
  FOR_EACH_USE (next, use->user->results)
    if ((use_is_matrix(next) || node_of(g, next->user)->feeds_product) && !can_widen_for(g, next))
      return false;
  return true;
}

static bool use_is_start(const Use *use) { return op_gathers(use->user) && use_index(use); }

static bool takes_whole_rows(const Op *gather) {
  Slicing slicing = slicing_of(gather);
  int last = slicing.rank - 1, window = last < 0 ? -1 : slicing.axes[last].window;
  return window >= 0 &&
         gather->results->type->shape.at[window] == operand_type(gather, 0)->shape.at[last];
}

/* Loading it slowly costs less than a launch that copies it. */
static bool is_small(const Value *value) { return estimated_bytes(value) <= LAUNCH_BYTES / 16; }

/* What computes a gather's source is better done in the gather's own kernel, for the slices alone.
 */
static const char *check_gathered_operand(Module *m, const Op *op) {
  for (int depth = 0; op && op_is_loop_kind(op); op = op_operand(op, 0)->op) {
    if (op_gathers(op) && !takes_whole_rows(op) && !is_small(op->results))
      return "its slices are not whole rows, and the product would load them slowly";
    if (depth++ > MAX_VIEW_DEPTH ||
        (!op_gathers(op) && (op_is_broadcast(op) || !view_keeps_strides(m, op))))
      return "a product gathers only from what is in memory";
  }
  return NULL;
}

static const char *check_gemm_input(Graph *g, Node *node, const Cluster *cluster) {
  const Op *op = node->op;
  bool escapes = node->feeds_product = node->widens = false;
  if (op->kind == OP_REDUCE)
    return "a product and a reduction cannot share a kernel";
  if (op_gathers(op) && !kernel_can_gather(cluster->hero))
    return "the kernel of a convolution, an attention or a grouped gemm follows no indices";
  FOR_EACH_USE (use, op->results) {
    const Node *user = node_of(g, use->user);
    escapes |= user->cluster != cluster;
    bool feeds = use_is_matrix(use) || user->feeds_product;
    if (user->cluster != cluster || !(feeds || user->widens) || use_is_start(use))
      continue;
    const char *reason = op_gathers(op) ? check_gathered_operand(g->m, op) : NULL;
    if (reason)
      return reason;
    if (feeds ? op_widens(op) && can_widen_for(g, use) : op_helps_widen(op)) {
      node->widens = true;
      continue;
    }
    node->feeds_product = true;
    if (!feeds || !view_can_feed(g->m, op, use))
      return "a product reads its operands from memory, through views and gathers alone";
    if (op_is_view(op) && !view_keeps_strides(g->m, op) && !is_small(op->results))
      return "strides cannot express this view, and the product would load slowly through it";
  }
  return escapes ? "a product's kernel stores only what depends on the product" : NULL;
}

static bool is_indexing(const Cluster *cluster) {
  return cluster->hero && op_is_indexing(cluster->hero);
}

static const char *check_indexing_input(const Graph *g, const Op *op, const Cluster *cluster) {
  const Op *hero = cluster->hero;
  if (op->kind == OP_REDUCE)
    return "a reduction cannot share a kernel with an update, a sort or an op with windows";
  FOR_EACH_USE (use, op->results)
    if (cluster_of(g, use->user) != cluster)
      return "the kernel of an update, a sort or an op with windows stores only its results";
  for (int i = 0; op_updates(hero) && i < op->operand_count; i++)
    if (op_operand(op, i) == op_operand(hero, 0))
      return "it reads the tensor that is updated, which could then not happen in place";
  return NULL;
}

/* After graph_check_caps. The whole kernel is checked only if a reduce gains users. */
static const char *check_kind(Graph *g, const Cluster *a, const Cluster *b, bool whole) {
  const char *reason = NULL;
  if (whole) {
    Arena arena = arena_like(&g->arena);
    reason = check_reduction(g->m, g->sizes, graph_members(&arena, a, b), AS_VALUES(g->outputs));
    arena_destroy(&arena);
    return reason;
  }
  for (size_t i = 0; !reason && i < g->outputs.count; i++)
    if (cluster_making(g, g->outputs.at[i]) == a)
      reason = check_output(g->sizes, b->hero, b->outputs.at[0], g->outputs.at[i]);
  return reason;
}

static const char *join(Graph *g, Node *node, Cluster *cluster) {
  graph_describe(g, node);
  Readings readings = node->readings;
  const char *reason = graph_check_caps(g, node->cluster, cluster);
  if (!reason)
    reason = takes_matrices(cluster) ? check_gemm_input(g, node, cluster)
             : is_indexing(cluster)
                 ? check_indexing_input(g, node->op, cluster)
                 : check_kind(g, node->cluster, cluster, node->op->kind == OP_REDUCE);
  if (reason)
    return reason;
  if (node->op->kind != OP_REDUCE && !find_readings(g, node, cluster, &readings))
    return "the kernel would compute it at too many different indices";
  double waste = wasted_instructions(node, &readings);
  if (waste > 0 &&
      cluster->waste + waste >
          affordable_waste(node, &readings,
                           takes_matrices(cluster) && !node->widens && !node->feeds_product))
    return "computing its elements again and again would cost more than storing them";
  /* These edges only spare a copy, and could close a cycle once the groups are gathered. */
  if (cluster->hero && cluster->hero->kind == OP_GROUPED_GEMM)
    node->cluster->followers.count = 0;
  reason = graph_merge(g, cluster, node->cluster);
  if (!reason) {
    node->readings = readings;
    node->cluster->waste += waste;
  }
  return reason;
}

/* Whether `reader` would compute each element that it takes from `maker` just once. The numbers of
 * values are those that check_reduction left, if `reduces`. */
static bool reads_once(Graph *g, const Cluster *maker, const Cluster *reader, bool reduces) {
  for (size_t i = 0; i < reader->inputs.count; i++) {
    Value *value = reader->inputs.at[i];
    Readings readings;
    if (cluster_making(g, value) != maker || (reduces && value->number))
      continue;
    if (!find_readings(g, node_of(g, value->op), reader, &readings) || readings.count > 1 ||
        (readings.count && readings.at[0].map))
      return false;
  }
  return true;
}

static const char *merge(Graph *g, Cluster *a, Cluster *b) {
  if (llabs(a->position - b->position) > MAX_DISTANCE * SPACING)
    return "they are too far apart in the function";
  if (is_indexing(a) || is_indexing(b))
    return "the kernel of an update, a sort or an op with windows stores only its results";
  bool reduces = a->hero || b->hero;
  const char *reason = graph_check_caps(g, a, b);
  reason = reason ? reason : check_kind(g, a, b, reduces);
  if (!reason && (!reads_once(g, a, b, reduces) || !reads_once(g, b, a, reduces)))
    return "one kernel would compute the other's results at other indices";
  return reason ? reason : graph_merge(g, a, b);
}

/* The uses that one open cluster makes. */
typedef struct User {
  Use *use;
  Node *node;
} User;

typedef struct Users {
  LIST(User) all; /* Those of a cluster stand together, and the earliest cluster first. */
  size_t clusters;
  Node *outsider; /* A user that is in no open cluster. */
} Users;

static int compare_users(const void *x, const void *y) {
  const Cluster *a = ((const User *)x)->node->cluster, *b = ((const User *)y)->node->cluster;
  if (a == b)
    return ((const User *)x)->node->order - ((const User *)y)->node->order;
  return a->position != b->position ? (a->position < b->position ? -1 : 1)
                                    : a->first->op->number - b->first->op->number;
}

static size_t end_of_cluster(const Users *users, size_t first) {
  size_t end = first;
  while (end < users->all.count &&
         users->all.at[end].node->cluster == users->all.at[first].node->cluster)
    end++;
  return end;
}

static void find_users(Graph *g, Value *values, int count, Users *users) {
  users->all.count = users->clusters = 0;
  users->outsider = NULL;
  for (int i = 0; i < count; i++)
    FOR_EACH_USE (use, &values[i]) {
      Node *node = node_of(g, use->user);
      if (!node->cluster->open || node->cluster->gathered)
        users->outsider = node;
      else if (node->cluster != cluster_making(g, values))
        PUSH(&g->arena, users->all, (User){use, node});
    }
  if (users->all.count > 1)
    qsort(users->all.at, users->all.count, sizeof(User), compare_users);
  for (size_t i = 0; i < users->all.count; i = end_of_cluster(users, i))
    users->clusters++;
}

/* Each cluster tries the last few before it that are still apart. `first` may be NULL. */
static void merge_users(Graph *g, const Users *users, Node *first) {
  Node *recent[MAX_TRIES] = {first};
  const Cluster *tried = NULL;
  for (size_t i = 0; i < users->all.count; i++) {
    Node *node = users->all.at[i].node;
    bool merged = node->cluster == tried;
    for (int j = 0; !merged && j < MAX_TRIES && recent[j]; j++) {
      const char *reason =
          recent[j]->cluster == node->cluster ? NULL : merge(g, recent[j]->cluster, node->cluster);
      merged = !reason;
      if (reason && !recent[j]->refusal)
        graph_refuse(recent[j], node, reason);
    }
    tried = node->cluster;
    if (!merged) {
      memmove(recent + 1, recent, (MAX_TRIES - 1) * sizeof *recent);
      recent[0] = node;
    }
  }
}

static void redirect(Cluster *cluster, const User *first, const User *end, Value *to) {
  for (size_t i = 0; i < cluster->inputs.count; i++)
    if (cluster->inputs.at[i] == first->use->value)
      cluster->inputs.at[i] = to;
  for (const User *user = first; user < end; user++)
    use_set(user->use, to);
}

/* Gives each cluster its own copy of the op. True if the last one took the op itself. */
static bool duplicate_into_users(Graph *g, Node *node, const Users *users) {
  bool needed = users->outsider;
  for (size_t i = 0, end; i < users->all.count; i = end) {
    end = end_of_cluster(users, i);
    Node *user = users->all.at[i].node;
    Cluster *cluster = user->cluster;
    Node *copy = end == users->all.count && !needed ? node : graph_duplicate(g, node);
    redirect(cluster, &users->all.at[i], &users->all.at[end], copy->op->results);
    const char *reason = join(g, copy, cluster);
    if (copy == node && !reason)
      return true;
    if (!reason)
      continue;
    graph_refuse(node, user, reason);
    needed = true;
    if (copy != node) {
      redirect(cluster, &users->all.at[i], &users->all.at[end], node->op->results);
      op_erase(copy->op);
    }
  }
  return false;
}

static bool join_one_user(Graph *g, Node *node, const Users *users) {
  for (size_t i = 0, tries = 0; i < users->all.count && tries++ < MAX_TRIES;
       i = end_of_cluster(users, i)) {
    const char *reason = join(g, node, users->all.at[i].node->cluster);
    if (!reason)
      return true;
    graph_refuse(node, users->all.at[i].node, reason);
  }
  return false;
}

/* Whether --to-buffers can give all the view's remaining users their strides, with no kernel. */
static bool needs_no_kernel(Graph *g, const Op *op) {
  if (!op_is_strided(g->m, op))
    return false;
  const Op *source = op_operand(op, 0)->op;
  bool folds = op_is_reshape(op) && source && source->kind != OP_TO_TENSOR && !op_is_view(source) &&
               view_folds_into_stores(g->m, op);
  FOR_EACH_USE (use, op->results)
    if (!folds && (use->user->kind == OP_MATERIALIZE || use->user->kind == OP_RETURN))
      return false;
  return true;
}

static void open_cluster(Graph *g, Node *node) {
  graph_describe(g, node);
  node->cluster->open = true;
}

static void absorb(Graph *g, Node *node, Users *users, bool open_new) {
  Op *op = node->op;
  find_users(g, op->results, op->result_count, users);
  if (open_new && users->clusters > 1 && !op_is_view(op)) {
    merge_users(g, users, NULL);
    find_users(g, op->results, op->result_count, users);
  }
  /* Without `open_new` an outsider may yet compute the op for itself. */
  bool duplicates =
      op_is_view(op) ||
      (open_new
           ? !users->outsider && users->clusters > 1 && pays_to_duplicate(node, users->clusters)
           : can_duplicate(op) && node->source_bytes < estimated_bytes(op->results));
  if (duplicates ? duplicate_into_users(g, node, users) : join_one_user(g, node, users))
    return;
  node->feeds_product = node->widens = false;
  if (open_new && !needs_no_kernel(g, op))
    open_cluster(g, node);
}

void absorb_producers(Graph *g, bool open_new) {
  Users users = {0};
  estimate_sources(g);
  for (size_t i = g->original_count; --i;) {
    Node *node = g->nodes.at[i];
    if (!node->cluster->open && node->op->result_count &&
        (op_is_loop_kind(node->op) || node->op->kind == OP_REDUCE))
      absorb(g, node, &users, open_new);
    else if (open_new && op_is_indexing(node->op) && !op_is_barrier(node->op))
      open_cluster(g, node);
  }
}

static void merge_around(Graph *g, Value *value, Users *users) {
  if (value->type->kind != TYPE_TENSOR || value_is_leaf(value))
    return;
  find_users(g, value, 1, users);
  Node *maker = value->op ? node_of(g, value->op) : NULL;
  merge_users(g, users, maker && maker->cluster->open ? maker : NULL);
}

void merge_neighbours(Graph *g) {
  Users users = {0};
  for (size_t i = 0; i < g->body->arguments.count; i++)
    merge_around(g, g->body->arguments.at[i], &users);
  for (size_t i = 1; i < g->original_count; i++) {
    Op *op = g->nodes.at[i]->op;
    for (int j = 0; j < op->result_count; j++)
      merge_around(g, &op->results[j], &users);
  }
}
