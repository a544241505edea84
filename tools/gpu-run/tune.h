/* --tune: tune_sites.c finds what to tune, tune_trials.c times it, and tune.c writes it down. */
#pragma once

#include "run.h"

enum { ROUNDS = 3 };

/* One plan, with its times summed over the fusions that have it. */
typedef struct Trial {
  const Attr *tuning; /* NULL if no one attribute asks for it. */
  const char *choice;
  int fusions;
  double seconds[ROUNDS];
} Trial;

/* A product as the user wrote it. Each call of its function makes a copy of it. */
typedef struct Site {
  const char *location;
  int groups, copies;
  int fusions, products; /* What the passes made of the copies. */
  const Op *last_fusion;
  /* Sites that share a kernel need the same attribute, so one stands for them all. */
  struct Site *leader;

  /* Of a leader. */
  bool is_tunable;
  Trial model; /* The cost model's choices. */
  LIST(Trial) trials;
  const Attr *winner;
} Site;

typedef struct Sites {
  Map by_place;
  LIST(Site *) all;
  LIST(Site *) of_fusion; /* A leader, or NULL for a fusion that is not tuned. */
} Sites;

/* Finds the products of the inlined function, and takes away their `tuning`. */
Sites sites_find(Run *run);
/* Follows them into the function's fusions. */
void sites_trace(Run *run, Sites *sites);
/* The leader for an op at the place of one of them, or NULL. */
Site *site_of(const Sites *sites, const Op *op);

/* Times the run's launches, which hold the alternatives, and picks and prints the winners. */
bool trials_run(Run *run, const Sites *sites);
