/* Times each gemm's alternatives, and picks the winners. */
#include "lowering/alternatives.h"
#include "tune.h"

/* A rival must be this much faster than the cost model's choice, in every round. */
static const double noise = 0.02;

/* The launches of one plan. */
typedef struct Candidate {
  size_t first, count;
  Trial trial;
} Candidate;

static int64_t step_of(const Op *launch) { return op_integer(launch, "step", 0); }

static Candidate candidate_at(const Run *run, size_t first) {
  OpList launches = run->executable.launches;
  Candidate candidate = {first, .trial.fusions = 1};
  Text choice = {.arena = run->arena};
  bool mixed = false;
  for (size_t i = first;
       i < launches.count && step_of(launches.at[i]) == step_of(launches.at[first]); i++) {
    text_printf(&choice, "%s%s", candidate.count++ ? "; " : "", choice_of(launches.at[i]));
    const Attr *own = op_attr(launches.at[i], "tuning"), *known = candidate.trial.tuning;
    mixed |= own && known && own != known;
    candidate.trial.tuning = mixed ? NULL : own ? own : known;
  }
  candidate.trial.choice = text_string(&choice);
  return candidate;
}

static void add_trial(Trial *sum, const Trial *trial) {
  if (!sum->fusions++)
    sum->tuning = trial->tuning, sum->choice = trial->choice;
  else if (sum->tuning != trial->tuning)
    sum->tuning = NULL, sum->choice = "a choice for each use";
  for (int round = 0; round < ROUNDS; round++)
    sum->seconds[round] += trial->seconds[round];
}

static void record(const Run *run, Site *site, const Trial *trial) {
  size_t i = 0;
  while (i < site->trials.count && site->trials.at[i].tuning != trial->tuning)
    i++;
  if (i == site->trials.count)
    PUSH(run->arena, site->trials, (Trial){0});
  add_trial(&site->trials.at[i], trial);
}

/* Plans take turns, so that a card which slows as it warms favours none of them. */
static bool time_candidates(const Run *run, Sets *sets, Site *site, Candidate *all, size_t count) {
  for (int round = 0; round < ROUNDS; round++)
    for (Candidate *c = all; c < all + count; c++)
      if (!sets_time(sets, c->first, c->count, &c->trial.seconds[round]))
        return false;
  add_trial(&site->model, &all->trial);
  for (const Candidate *c = all; c < all + count; c++)
    if (c->trial.tuning)
      record(run, site, &c->trial);
  return true;
}

static bool is_new(const Candidate *all, size_t count, const Attr *tuning) {
  for (size_t i = 0; i < count; i++)
    if (!tuning || all[i].trial.tuning == tuning)
      return false;
  return true;
}

/* The other fusions run too, so that each gemm finds its real operands. */
static bool time_fusions(const Run *run, const Sites *sites, Sets *sets) {
  OpList launches = run->executable.launches;
  for (size_t next = 0; next < launches.count;) {
    int64_t fusion = step_of(launches.at[next]) / ALTERNATIVES;
    Candidate all[ALTERNATIVES] = {candidate_at(run, next)};
    size_t count = 1;
    next += all->count;
    while (next < launches.count && step_of(launches.at[next]) / ALTERNATIVES == fusion) {
      all[count] = candidate_at(run, next);
      next += all[count].count;
      count += is_new(all, count, all[count].trial.tuning);
    }
    Site *site = sites->of_fusion.at[fusion];
    if (site ? !time_candidates(run, sets, site, all, count)
             : !sets_run(sets, all->first, all->count))
      return false;
  }
  return sets_check_faults(sets) || inputs_were_refused(run);
}

/* As many as --bench would take for the gemm that reads the least. */
static size_t count_sets(const Run *run) {
  const Touch *touch = run->frame->touches.at, *end = touch + run->frame->touches.count;
  int64_t least = INT64_MAX;
  size_t launches = 0;
  while (touch < end) {
    const Op *op = touch->op;
    int64_t bytes = 0;
    for (; touch < end && touch->op == op; touch++)
      bytes += touch->access & READ ? view_bytes(touch->view) : 0;
    launches += op_has(op, LAUNCHES) && step_of(op) % ALTERNATIVES == 0;
    least = bytes && op_attr(op, "tuning") ? MIN(least, bytes) : least;
  }
  return sets_needed(run, launches, least);
}

static double mean_seconds(const Trial *trial) {
  double sum = 0;
  for (int round = 0; round < ROUNDS; round++)
    sum += trial->seconds[round];
  return sum / ROUNDS;
}

static const Trial *find_winner(const Site *site) {
  const Trial *best = &site->model;
  FOR_EACH (t, site->trials) {
    bool wins = t->fusions == site->model.fusions && mean_seconds(t) < mean_seconds(best);
    for (int round = 0; round < ROUNDS; round++)
      wins &= t->seconds[round] < (1 - noise) * site->model.seconds[round];
    best = wins ? t : best;
  }
  return best;
}

static void print_trial(const Run *run, const Site *site, const Trial *trial) {
  announce(run, "%c %12.2f %7.3f  %s", trial->tuning == site->winner ? '*' : ' ',
           1e6 * mean_seconds(trial), mean_seconds(&site->model) / mean_seconds(trial),
           trial->choice);
}

static void print_site(const Run *run, const Site *site) {
  announce(run, "%s%s\n  %12s %7s", site->location,
           site->model.fusions > 1 ? format(run->arena, ", in %d uses", site->model.fusions) : "",
           "microseconds", "speed");
  print_trial(run, site, &site->model);
  FOR_EACH (t, site->trials)
    if (t->fusions == site->model.fusions && t->tuning != site->model.tuning)
      print_trial(run, site, t);
}

bool trials_run(Run *run, const Sites *sites) {
  Sets sets;
  bool ok = sets_create(&sets, run, count_sets(run)) && time_fusions(run, sites, &sets);
  sets_destroy(&sets);
  for (size_t i = 0; ok && i < sites->all.count; i++) {
    Site *site = sites->all.at[i];
    if (site->model.fusions) {
      site->winner = find_winner(site)->tuning;
      print_site(run, site);
    } else if (site->leader == site) {
      announce(run, "%s\n  not tuned: it is merged with other ops, or has no work", site->location);
    }
  }
  return ok;
}
