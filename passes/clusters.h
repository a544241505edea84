/* A function's ops as a graph whose nodes merge into clusters, each of which becomes a fusion.
 *
 * Every edge, of data or of memory, leads from a cluster to one at a later position. Merging keeps
 * that true, so no cycle can form, and sorting by position gives the new order of the ops. */
#pragma once

#include "kernel_rules.h"
#include "passes/pass.h"

#define REMARKS_OPTION \
  {"remarks", PASS_BOOL, "false", "Report each fusion made or refused, with the reason"}
#define FUSION_OPTIONS                                                               \
  {"max-ops", PASS_POSITIVE, "256", "The most ops that compute in a fusion"},        \
      {"max-inputs", PASS_POSITIVE, "32", "The most tensors that a fusion reads"},   \
      {"max-outputs", PASS_POSITIVE, "16", "The most tensors that a fusion writes"}, \
      REMARKS_OPTION

/* Between the positions of neighbouring ops, so that moving one cluster seldom moves the next. */
#define SPACING (INT64_C(1) << 32)

/* Merging delays the earlier kernel, and keeps its inputs alive across so many ops. */
enum { MAX_DISTANCE = 2000 };

typedef struct Node Node;
typedef LIST(Node *) NodeList;

typedef struct Cluster {
  Node *first, *last;  /* The members, in no order. */
  int size, computing; /* How many members there are, and how many of them are not views. */
  int64_t position;
  int epoch;     /* How many barriers come before. */
  int visit;     /* Of the last search that came here. */
  bool open;     /* It is a kernel that more ops may join. */
  bool gathered; /* It holds independent products, and takes no more ops. */
  Op *hero;      /* The op that decides the kind, such as a reduce. NULL in a loop. */
  double waste;  /* Instructions spent on computing elements more than once. */
  ValueList inputs, outputs;
  NodeList followers; /* What must come later for the sake of memory. */
} Cluster;

typedef LIST(Cluster *) ClusterList;

/* One of the ways in which a kernel's index leads to an element of a value. */
typedef struct Reading {
  uint64_t map;       /* A hash of the views on the way. 0 if there are none. */
  double evaluations; /* How often the kernel goes this way. */
  bool per_score;     /* It does so in attention's main loop, which has no time to spare. */
} Reading;

enum { MAX_READINGS = 4 };

typedef struct Readings {
  int count;
  Reading at[MAX_READINGS];
} Readings;

/* The last grouped_gemm that a node depends on, counted from 1, and its one group, if one alone. */
typedef struct Lineage {
  int bundle;
  const Node *group;
} Lineage;

struct Node {
  Op *op;
  int order; /* In the function. A duplicate has its original's. */
  Cluster *cluster;
  Node *next; /* In the cluster. */
  Readings readings;
  bool feeds_product;  /* It lies between a load and a matrix operand. */
  bool widens;         /* It is part of the chain that computes a matrix from a narrow tensor. */
  bool follows_reduce; /* It works on a reduce's result, in that shape. */
  int source_ops;      /* What it takes to compute it anew from tensors in memory... */
  double source_bytes; /* ...and the size of those. */
  const char *refusal; /* Why it is not in a kernel with `refused`. */
  Node *refused;
  Lineage lineage;
  Cluster own;
};

typedef struct Graph {
  Module *m;
  Block *body;
  Arena arena;
  Sizes *sizes;
  int64_t max_ops, max_inputs, max_outputs;
  bool remarks;
  NodeList nodes; /* By Op.number, which counts from 1. Duplicates come last. */
  size_t original_count;
  int visit;
  int64_t allowance;         /* Of steps in searches. */
  ValueList inputs, outputs; /* What graph_check_caps found. */
  ClusterList reached, successors;
} Graph;

/* Reads the options and tidies the function. False after an error. */
bool graph_create(Graph *g, Module *m, Op *function, const Step *step);
/* The same for a pass that only gathers, and has no option but `remarks`. */
bool graph_create_uncapped(Graph *g, Module *m, Op *function, const Step *step);
/* Gives each op a node and a cluster of its own. From here on only the graph may change the ops. */
void graph_build(Graph *g);
/* Turns each open cluster that is worth it into an mhlo.fusion, reports, and frees the graph. */
void graph_finish(Graph *g);

static inline Node *node_of(const Graph *g, Op *op) {
  return g->nodes.at[op_within(op, g->body)->number];
}
static inline Cluster *cluster_of(const Graph *g, Op *op) { return node_of(g, op)->cluster; }
static inline Cluster *cluster_making(const Graph *g, const Value *value) {
  return value->op ? cluster_of(g, value->op) : NULL;
}

/* A node for a copy of the op, just before it. */
Node *graph_duplicate(Graph *g, const Node *original);
/* Fills in the inputs, outputs and hero of a node that is still alone. */
void graph_describe(Graph *g, Node *node);
/* The ops of one cluster or two, in order. `b` may be NULL. */
OpList graph_members(Arena *arena, const Cluster *a, const Cluster *b);
/* Adds the clusters that edges lead to. False if that takes more than `*budget` steps. */
bool graph_successors(Graph *g, const Cluster *cluster, ClusterList *list, int *budget);

void clusters_sort(ClusterList list);

/* Each gives NULL, or the reason why the two cannot be one. */

/* Leaves the inputs and outputs that they would have together in the graph's lists. */
const char *graph_check_caps(Graph *g, const Cluster *a, const Cluster *b);
/* Merges them, straight after graph_check_caps, whatever that said. */
const char *graph_merge(Graph *g, Cluster *a, Cluster *b);
/* Makes one cluster of several that use none of each other's results, whatever the caps say. */
const char *graph_gather(Graph *g, ClusterList members);

static inline void graph_refuse(Node *node, Node *other, const char *reason) {
  node->refusal = reason;
  node->refused = other;
}

/* In absorb.c. */

/* From the last op to the first, puts each in the open clusters that use it, where that pays. With
 * `open_new`, an op that joins none opens one. */
void absorb_producers(Graph *g, bool open_new);
/* Merges open clusters that use the same tensor, and the one that makes it. */
void merge_neighbours(Graph *g);
/* Whether a product's kernel can read through the view at full speed. */
bool view_keeps_strides(Module *m, const Op *view);
