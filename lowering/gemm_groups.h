/* Many products in one launch: grouped gemms, whose groups the host knows, and ragged ones. */
#pragma once

#include "gemm.h"

/* Each has three axes: the batch, then m and k, n and k, or m and n. */
typedef enum Space { LHS_SPACE, RHS_SPACE, RESULT_SPACE, SPACES } Space;

/* An op at one point of a space. The ops that only move elements have become addresses. */
typedef struct Node {
  const Op *op;
  Space space;
  int operands[3];     /* Earlier nodes. */
  const Index *index;  /* In the common axes: an offset, an iota's value or a constant's bits. */
  unsigned contiguous; /* A bit for each axis that may count as the contiguous one. */
} Node;

/* A product and its stores. Groups with equal forms differ only in sizes, places and constants. */
typedef struct Group {
  Op *product;
  OpList stores;
  const Point *shapes[SPACES];
  LIST(Node) nodes;
  Text form; /* Empty if the nodes cannot describe the group. */
} Group;

typedef LIST(Group *) Groups;

/* gemm_forms.c */

/* Fills in the groups' shapes, nodes and forms, and returns the common axes. */
const Point *find_forms(Kernel *k, Groups groups);
/* Fills the fusion of a kernel whose table has these groups, of one form. Returns its product. */
Op *build_form(Kernel *k, Groups groups);

/* gemm_ragged.c */

void schedule_ragged(Gemm *g);
