#include "clusters.h"
#include "footprints.h"
#include "strides.h"
#include "tidy.h"

#include <limits.h>
#include <stdlib.h>

/* Searches for cycles draw their steps from an allowance, which keeps the passes linear. Each adds
 * a little to it first, so that short ones always succeed. */
enum { FIRST_ALLOWANCE = 1 << 20, STEPS_FOR_EACH_SEARCH = 24, LONGEST_SEARCH = 4096 };

static const char cycle[] = "that would form a cycle, since another op must run between them";

static Node *add_node(Graph *g, Op *op, int order, int64_t position, int epoch) {
  Node *node = NEW(&g->arena, Node, 1);
  node->op = op;
  node->order = order;
  node->cluster = &node->own;
  node->own = (Cluster){node, node, 1, !op_is_view(op), position, epoch};
  op->number = (int)g->nodes.count;
  PUSH(&g->arena, g->nodes, node);
  return node;
}

static void add_edge(Graph *g, const Op *from, const Op *to) {
  if (from->number < to->number)
    PUSH(&g->arena, g->nodes.at[from->number]->own.followers, g->nodes.at[to->number]);
}

/* A kernel can make a store itself only if it also comes after whatever the store must follow. */
static void add_edge_to_store(Graph *g, const Op *from, const Op *store) {
  add_edge(g, from, store);
  const Op *maker = op_operand(store, 0)->op;
  for (int i = 0; i < MAX_VIEW_DEPTH && maker && op_is_reshape(maker); i++)
    maker = op_operand(maker, 0)->op;
  if (maker && maker->kind != OP_TO_TENSOR && !op_is_leaf(maker))
    add_edge(g, from, maker);
}

/* The stores to one root stay in order, so each access needs an edge only to the nearest. Barriers
 * need none, because nothing moves past them. */
static void add_memory_edges(Graph *g) {
  Footprints footprints = footprints_create(&g->arena, g->body->region->op);
  const int *next_writes = footprints_next_writes(&footprints, g->body);
  Marks writes = marks_create(&footprints);
  Op **last_stores = NEW(&g->arena, Op *, footprints.piece_count + 1);
  FOR_EACH_OP (op, g->body) {
    if (op->kind != OP_TO_TENSOR && op->kind != OP_MATERIALIZE)
      continue;
    Value *buffer = accessed_buffer(op);
    int previous = marks_highest(&writes, buffer), next = next_writes[op->number];
    if (op->kind == OP_MATERIALIZE) {
      Op **last = &last_stores[footprints_root(&footprints, buffer)];
      if (*last)
        add_edge(g, *last, op);
      const Op *earlier = previous ? g->nodes.at[previous]->op : NULL;
      if (earlier && buffers_overlap(accessed_buffer(earlier), buffer))
        add_edge_to_store(g, earlier, op);
      *last = op;
      marks_raise(&writes, buffer, op->number);
      continue;
    }
    if (previous)
      add_edge(g, g->nodes.at[previous]->op, op);
    const Op *writer = next == INT_MAX ? NULL : g->nodes.at[next]->op;
    if (!writer || writer->kind != OP_MATERIALIZE)
      continue;
    add_edge(g, op, writer);
    /* A user that moved past the store would need a copy of the buffer. */
    FOR_EACH_USE (use, op->results)
      add_edge_to_store(g, op_within(use->user, g->body), writer);
  }
}

bool graph_create_uncapped(Graph *g, Module *m, Op *function, const Step *step) {
  *g = (Graph){m,
               op_body(function),
               arena_like(&m->arena),
               tidy_keeping_sizes(m, function),
               .remarks = step_flag(step, "remarks"),
               .allowance = FIRST_ALLOWANCE};
  return g->sizes;
}

bool graph_create(Graph *g, Module *m, Op *function, const Step *step) {
  bool ok = graph_create_uncapped(g, m, function, step);
  g->max_ops = step_integer(step, "max-ops");
  g->max_inputs = step_integer(step, "max-inputs");
  g->max_outputs = step_integer(step, "max-outputs");
  return ok;
}

void graph_build(Graph *g) {
  PUSH(&g->arena, g->nodes, NULL);
  int epoch = 0;
  bool stores = false;
  FOR_EACH_OP (op, g->body) {
    epoch += op_is_barrier(op);
    stores |= op->kind == OP_MATERIALIZE;
    add_node(g, op, (int)g->nodes.count, (int64_t)g->nodes.count * SPACING, epoch);
  }
  g->original_count = g->nodes.count;
  if (stores)
    add_memory_edges(g);
}

Node *graph_duplicate(Graph *g, const Node *original) {
  Builder b = builder_before(g->m, original->op);
  const Cluster *from = original->cluster;
  Node *copy =
      add_node(g, build_duplicate(&b, original->op), original->order, from->position, from->epoch);
  sizes_share(g->sizes, copy->op->results, original->op->results);
  copy->follows_reduce = original->follows_reduce;
  for (size_t i = 0; i < from->followers.count; i++)
    PUSH(&g->arena, copy->own.followers, from->followers.at[i]);
  return copy;
}

void graph_describe(Graph *g, Node *node) {
  Cluster *cluster = node->cluster;
  Op *op = node->op;
  cluster->inputs.count = cluster->outputs.count = 0;
  for (int i = 0; i < op->operand_count; i++)
    if (!value_is_leaf(op_operand(op, i)) && !values_contain(cluster->inputs, op_operand(op, i)))
      PUSH(&g->arena, cluster->inputs, op_operand(op, i));
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i].uses)
      PUSH(&g->arena, cluster->outputs, &op->results[i]);
  cluster->hero = op_fusion_kind(op) == FUSION_LOOP ? NULL : op;
  node->readings = (Readings){1, {{0, estimated_elements(op->results)}}};
}

static int compare_orders(const void *x, const void *y) {
  const Node *a = *(Node *const *)x, *b = *(Node *const *)y;
  return a->order != b->order ? a->order - b->order : a->op->number - b->op->number;
}

OpList graph_members(Arena *arena, const Cluster *a, const Cluster *b) {
  size_t count = (size_t)a->size + (b ? (size_t)b->size : 0), next = count;
  Node **nodes = NEW(arena, Node *, count);
  for (int side = 0; side < 1 + (b != NULL); side++)
    for (Node *node = (side ? b : a)->first; node; node = node->next)
      nodes[--next] = node;
  qsort(nodes, count, sizeof *nodes, compare_orders);
  OpList ops = {NEW(arena, Op *, count), count, count};
  for (size_t i = 0; i < count; i++)
    ops.at[i] = nodes[i]->op;
  return ops;
}

static bool add_users(Graph *g, const Cluster *cluster, const Value *value, ClusterList *list,
                      int *budget) {
  FOR_EACH_USE (use, value) {
    if (--*budget < 0)
      return false;
    if (cluster_of(g, use->user) != cluster)
      PUSH(&g->arena, *list, cluster_of(g, use->user));
  }
  return true;
}

bool graph_successors(Graph *g, const Cluster *cluster, ClusterList *list, int *budget) {
  const Op *op = cluster->first->op;
  size_t count = cluster->size > 1 ? cluster->outputs.count : (size_t)op->result_count;
  for (size_t i = 0; i < count; i++)
    if (!add_users(g, cluster, cluster->size > 1 ? cluster->outputs.at[i] : &op->results[i], list,
                   budget))
      return false;
  for (size_t i = 0; i < cluster->followers.count; i++) {
    if (--*budget < 0)
      return false;
    if (cluster->followers.at[i]->cluster != cluster)
      PUSH(&g->arena, *list, cluster->followers.at[i]->cluster);
  }
  return true;
}

static bool is_used_outside(const Graph *g, const Value *value, const Cluster *a,
                            const Cluster *b) {
  FOR_EACH_USE (use, value)
    if (cluster_of(g, use->user) != a && cluster_of(g, use->user) != b)
      return true;
  return false;
}

const char *graph_check_caps(Graph *g, const Cluster *a, const Cluster *b) {
  g->inputs.count = g->outputs.count = 0;
  for (int side = 0; side < 2; side++) {
    const Cluster *own = side ? b : a, *other = side ? a : b;
    for (size_t i = 0; i < own->inputs.count; i++) {
      Value *value = own->inputs.at[i];
      if (!values_contain(other->outputs, value) && !(side && values_contain(a->inputs, value)))
        PUSH(&g->arena, g->inputs, value);
    }
    for (size_t i = 0; i < own->outputs.count; i++) {
      Value *value = own->outputs.at[i];
      if (!values_contain(other->inputs, value) || is_used_outside(g, value, a, b))
        PUSH(&g->arena, g->outputs, value);
    }
  }
  /* One op alone may be over a cap already. Views are free, within reason. */
  if (a->computing && b->computing ? a->computing + b->computing > g->max_ops
                                   : (a->size + b->size) / 8 > g->max_ops)
    return "the fusion would pass max-ops";
  if ((int64_t)g->inputs.count > g->max_inputs &&
      g->inputs.count > MAX(a->inputs.count, b->inputs.count))
    return "the fusion would pass max-inputs";
  if ((int64_t)g->outputs.count > g->max_outputs &&
      g->outputs.count > MAX(a->outputs.count, b->outputs.count))
    return "the fusion would pass max-outputs";
  return NULL;
}

/* Lists what depends on `early` and is not after `late`. A cycle, if `late` depends on any of it.
 */
static const char *find_between(Graph *g, Cluster *early, const Cluster *late, int *budget) {
  g->visit++;
  g->reached.count = 0;
  PUSH(&g->arena, g->reached, early);
  for (size_t i = 0; i < g->reached.count; i++) {
    g->successors.count = 0;
    if (!graph_successors(g, g->reached.at[i], &g->successors, budget))
      return "too many other ops depend on the first of the two";
    for (size_t j = 0; j < g->successors.count; j++) {
      Cluster *next = g->successors.at[j];
      if (next == late && i)
        return cycle;
      if (next == late || next->position > late->position || next->visit == g->visit)
        continue;
      next->visit = g->visit;
      PUSH(&g->arena, g->reached, next);
    }
  }
  return NULL;
}

static int compare_positions(const void *x, const void *y) {
  const Cluster *a = *(Cluster *const *)x, *b = *(Cluster *const *)y;
  return a->position != b->position ? (a->position < b->position ? -1 : 1)
                                    : compare_orders(&a->first, &b->first);
}

void clusters_sort(ClusterList list) {
  if (list.count > 1)
    qsort(list.at, list.count, sizeof *list.at, compare_positions);
}

/* Moves what find_between listed to `position` and after, and on the rare occasion that this passes
 * a successor, that as well. */
static void move_reached(Graph *g, int64_t position) {
  clusters_sort(g->reached);
  for (size_t i = 0; i < g->reached.count; i++)
    g->reached.at[i]->position = position + (int64_t)i;
  for (size_t i = 1; i < g->reached.count; i++) {
    const Cluster *moved = g->reached.at[i];
    g->successors.count = 0;
    graph_successors(g, moved, &g->successors, &(int){INT_MAX});
    for (size_t j = 0; j < g->successors.count; j++)
      if (g->successors.at[j]->position <= moved->position) {
        g->successors.at[j]->position = moved->position + 1;
        PUSH(&g->arena, g->reached, g->successors.at[j]);
      }
  }
}

static void copy_values(Graph *g, ValueList *to, ValueList from) {
  to->count = 0;
  for (size_t i = 0; i < from.count; i++)
    PUSH(&g->arena, *to, from.at[i]);
}

static void take_members(Graph *g, Cluster *kept, const Cluster *gone) {
  for (Node *node = gone->first; node; node = node->next)
    node->cluster = kept;
  kept->last->next = gone->first;
  kept->last = gone->last;
  kept->size += gone->size;
  kept->computing += gone->computing;
  kept->waste += gone->waste;
  kept->open = true;
  for (size_t i = 0; i < gone->followers.count; i++)
    if (gone->followers.at[i]->cluster != kept)
      PUSH(&g->arena, kept->followers, gone->followers.at[i]);
}

const char *graph_merge(Graph *g, Cluster *a, Cluster *b) {
  if (a->epoch != b->epoch)
    return "an op that nothing may move across stands between them";
  Cluster *early = a->position < b->position ? a : b, *late = early == a ? b : a;
  g->allowance = MAX(g->allowance, 0) + STEPS_FOR_EACH_SEARCH;
  int granted = (int)MIN(g->allowance, LONGEST_SEARCH), budget = granted;
  const char *reason = find_between(g, early, late, &budget);
  g->allowance -= granted - budget;
  if (reason)
    return reason;
  move_reached(g, late->position);

  Cluster *kept = a->size < b->size ? b : a, *gone = kept == a ? b : a;
  Op *hero = early->hero ? early->hero : late->hero;
  take_members(g, kept, gone);
  kept->hero = hero;
  copy_values(g, &kept->inputs, g->inputs);
  copy_values(g, &kept->outputs, g->outputs);
  return NULL;
}

/* Lists what depends on a member and is not after `end`. A cycle, if a member depends on any of it.
 */
static const char *find_among(Graph *g, ClusterList members, int64_t end) {
  int member = ++g->visit, seen = ++g->visit;
  g->reached.count = 0;
  for (size_t i = 0; i < members.count; i++)
    members.at[i]->visit = member;
  for (size_t i = 0; i < members.count + g->reached.count; i++) {
    bool is_member = i < members.count;
    g->successors.count = 0;
    graph_successors(g, is_member ? members.at[i] : g->reached.at[i - members.count],
                     &g->successors, &(int){INT_MAX});
    for (size_t j = 0; j < g->successors.count; j++) {
      Cluster *next = g->successors.at[j];
      if (next->visit == member && !is_member)
        return cycle;
      if (next->visit == member || next->visit == seen || next->position > end)
        continue;
      next->visit = seen;
      PUSH(&g->arena, g->reached, next);
    }
  }
  return NULL;
}

const char *graph_gather(Graph *g, ClusterList members) {
  Cluster *kept = members.at[0];
  int64_t end = kept->position;
  for (size_t i = 1; i < members.count; i++)
    end = MAX(end, members.at[i]->position);
  const char *reason = find_among(g, members, end);
  if (reason)
    return reason;
  for (size_t i = 1; i < members.count; i++) {
    take_members(g, kept, members.at[i]);
    for (size_t j = 0; j < members.at[i]->outputs.count; j++)
      PUSH(&g->arena, kept->outputs, members.at[i]->outputs.at[j]);
  }
  kept->gathered = kept->open = true;
  kept->position = INT64_MIN;
  PUSH(&g->arena, g->reached, kept);
  move_reached(g, end);
  return NULL;
}
