/* Merges independent products of one kind into one launch, where that is expected to be faster.
 *
 * Before:  %q = mhlo.dot_general %x, %wq
 *          %k = mhlo.dot_general %x, %wk
 * After:   %q, %k = lmhlo_gpu.grouped_gemm %x, %wq, %x, %wk
 *
 * A product's level is the most products on any path to it, of data or of memory. Levels rise along
 * every path, so products of one level are independent, and merging any of them closes no cycle.
 */
#include "group_cost.h"
#include "groups.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

/* With an epilogue for each, more would make a fusion that takes long to compile. */
enum { MAX_MERGED = 256 };
/* The estimates are rough, so a merge must be expected to take less than this share of the time. */
static const double WORTHWHILE = 0.95;

typedef struct Candidate {
  Node *node;
  Estimate estimate;
} Candidate;

/* Those of one kind and level, in order. */
typedef LIST(Candidate) Peers;
typedef LIST(Peers *) PeerLists;

/* A quick look at the flow of data alone, which spares most functions their graph. */
static bool has_independent_products(Block *body) {
  int highest = 0;
  FOR_EACH_OP (op, body) {
    op->number = 0;
    for (int i = 0; i < op->operand_count; i++)
      if (op_operand(op, i)->op)
        op->number = MAX(op->number, op_operand(op, i)->op->number);
    if (lone_product(op) && ++op->number <= highest)
      return true;
    highest = MAX(highest, op->number);
  }
  return false;
}

static void refuse(Graph *g, const Node *node, const char *reason) {
  const Op *product = lone_product(node->op);
  if (g->remarks)
    diag_report(g->m->diag, SEVERITY_REMARK, op_loc(product), "'%s' is not grouped: %s",
                op_name(g->m, product), reason);
}

/* Lists the products by kind and level. Those that are unfit for any launch count for no level. */
static PeerLists find_peers(Graph *g) {
  PeerLists all = {0};
  Map keys = {0}, by_key = {0};
  Text key = {.arena = &g->arena};
  int *levels = NEW(&g->arena, int, g->original_count);
  for (size_t i = 1; i < g->original_count; i++) {
    Candidate candidate = {g->nodes.at[i]};
    key.length = 0;
    Op *op = candidate.node->op;
    const Op *product = lone_product(op);
    const char *reason = product ? describe_kernel(g->m, op, &key, &candidate.estimate) : NULL;
    if (reason) {
      refuse(g, candidate.node, reason);
    } else if (product && op_attr(product, "tuning")) {
      levels[i]++; /* So that tuning one product does not regroup those after it. */
      refuse(g, candidate.node, "it has a 'tuning' of its own");
    } else if (product) {
      int place[] = {++levels[i], candidate.node->cluster->epoch};
      text_bytes(&key, place, sizeof place);
      void **peers =
          map_slot_of(&g->arena, &by_key, map_intern(&g->arena, &keys, key.data, key.length));
      if (!*peers)
        PUSH(&g->arena, all, *peers = NEW(&g->arena, Peers, 1));
      PUSH(&g->arena, *(Peers *)*peers, candidate);
    }
    g->successors.count = 0;
    if (levels[i])
      graph_successors(g, candidate.node->cluster, &g->successors, &(int){INT_MAX});
    for (size_t j = 0; j < g->successors.count; j++) {
      int *level = &levels[g->successors.at[j]->first->order];
      *level = MAX(*level, levels[i]);
    }
  }
  return all;
}

static void merge(Graph *g, const Candidate *first, size_t count) {
  ClusterList members = {0};
  Launch launch = {0};
  for (const Candidate *c = first; c < first + count; c++) {
    graph_describe(g, c->node);
    c->node->cluster->hero = c->node->op;
    PUSH(&g->arena, members, c->node->cluster);
    launch_add(&launch, c->estimate);
  }
  clusters_sort(members);
  const Op *product = lone_product(members.at[0]->hero);
  const char *reason = graph_gather(g, members);
  assert(!reason); /* They have one level. */
  if (g->remarks)
    diag_report(g->m->diag, SEVERITY_REMARK, op_loc(product),
                "grouped %zu products into one launch, expected to take %.0f us rather than %.0f",
                count, launch_time(&launch), launch.apart);
}

static int shortest_tile_first(const void *x, const void *y) {
  const Candidate *a = x, *b = y;
  return a->estimate.tile_time != b->estimate.tile_time
             ? (a->estimate.tile_time < b->estimate.tile_time ? -1 : 1)
             : a->node->order - b->node->order;
}

/* How many of the first candidates save the most time together. 1 if no merge pays. */
static size_t best_count(const Candidate *candidates, size_t count) {
  Launch launch = {0};
  size_t best = 1;
  double saved = 0;
  for (size_t i = 0; i < count; i++) {
    launch_add(&launch, candidates[i].estimate);
    double time = launch_time(&launch);
    if (i && time < WORTHWHILE * launch.apart && launch.apart - time > saved) {
      saved = launch.apart - time;
      best = i + 1;
    }
  }
  return best;
}

/* One long K would keep a launch running on a few processors, so like goes with like. */
static void merge_nearby(Graph *g, Candidate *candidates, size_t count) {
  qsort(candidates, count, sizeof *candidates, shortest_tile_first);
  for (size_t i = 0, taken; i < count; i += taken) {
    taken = best_count(candidates + i, count - i);
    if (taken > 1)
      merge(g, candidates + i, taken);
    else if (count > 1)
      refuse(g, candidates[i].node, "it is expected to be as fast in a launch of its own");
  }
}

static void merge_peers(Graph *g, Peers peers) {
  for (size_t first = 0, end = 0; first < peers.count; first = end) {
    Launch launch = {0};
    while (end < peers.count && end - first < MAX_MERGED && !launch_is_full(&launch) &&
           peers.at[end].node->order - peers.at[first].node->order <= MAX_DISTANCE)
      launch_add(&launch, peers.at[end++].estimate);
    if (end - first == 1)
      refuse(g, peers.at[first].node,
             "no independent product nearby has its types, layouts and epilogue");
    merge_nearby(g, peers.at + first, end - first);
  }
}

static bool run(Module *m, Op *function, const Step *step) {
  Graph g;
  if (!function_is_straight(function) || !has_independent_products(op_body(function)))
    return true;
  if (!graph_create_uncapped(&g, m, function, step))
    return false;
  graph_build(&g);
  PeerLists all = find_peers(&g);
  for (size_t i = 0; i < all.count; i++)
    merge_peers(&g, *all.at[i]);
  graph_finish(&g);
  return true;
}

const Pass group_gemms_pass = {
    .name = "group-gemms",
    .title = "GroupGemms",
    .help = "Merge independent products into one launch where that pays",
    .scope = ON_FUNCTION,
    .form = NEEDS_VALUES,
    .run = run,
    .options = (const PassOption[]){REMARKS_OPTION, {0}},
};
