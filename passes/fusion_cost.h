/* What fusing costs. The unit is a byte moved to or from device memory. */
#pragma once

#include "clusters.h"

/* A launch takes about as long as moving this much: a microsecond or two. */
#define LAUNCH_BYTES 4e6

/* A value has the same bits in each of its uses. So two kernels may both compute it only if neither
 * is free to approximate it, keep it wider, or contract it into a later op. */
bool can_duplicate(const Op *op);
/* Fills in what each node would take to compute anew, and which ones follow a reduce. */
void estimate_sources(Graph *g);
/* Whether `kernels` kernels move fewer bytes by each computing the node than by sharing its result.
 */
bool pays_to_duplicate(const Node *node, size_t kernels);

/* Finds how `cluster` would read the node's result. False if in more than MAX_READINGS ways. */
bool find_readings(const Graph *g, const Node *node, const Cluster *cluster, Readings *readings);
/* Instructions spent on computing an element of the node again. */
double wasted_instructions(const Node *node, const Readings *readings);
/* How many of those the cluster may spend in all, to spare the node a kernel and a buffer. */
double affordable_waste(const Node *node, const Readings *readings, bool in_epilogue);
