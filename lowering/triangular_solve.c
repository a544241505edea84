/* The launches of a triangular solve, as T x = b: for each panel of T's columns, a substitution
 * with its diagonal tile and an update. An upper triangle's panels count from the last. */
#include "dialects/triangular.h"
#include "triangular.h"

enum { PANEL = 32, LARGEST_UNIT = 128, THREADS = 128, FEWEST_SIDES = 4, SIDE_BYTES = 32 };

typedef struct Solver {
  const Triangular *t;
  Kernel *k;
  Solve solve;
  const Index *size, *sides;
  Value *n, *side_count, *panels;
} Solver;

/* Rows of x. */
typedef struct Range {
  Value *first, *count;
} Range;

static Value *row_before(const Solver *s, Value *panel) {
  Kernel *k = s->k;
  if (!s->solve.lower)
    panel = host_at_least(k, host_apply(k, OP_SUBI, s->panels, panel), 0);
  return host_apply(k, OP_MINSI, host_apply(k, OP_MULI, panel, host_constant(k, PANEL)), s->n);
}

static Range rows_of(const Solver *s, Value *first_panel, Value *end_panel) {
  Value *first = row_before(s, s->solve.lower ? first_panel : end_panel);
  Value *end = row_before(s, s->solve.lower ? end_panel : first_panel);
  return (Range){first, host_apply(s->k, OP_SUBI, end, first)};
}

static Part sides_from(const Solver *s, Value *buffer, Value *row) {
  return (Part){buffer, s->solve.transposes_b, row};
}

static Part triangle_from(const Solver *s, Value *row, Value *column) {
  return (Part){s->t->other, s->solve.transposes_a, row, column};
}

static int power_of_two_for(const Index *size, int most) {
  int power = 1;
  while (power < most && power < index_highest(size))
    power *= 2;
  return power;
}

static bool launch_substitution(const Solver *s, Value *panel, Value *next) {
  const Triangular *t = s->t;
  Kernel *k = s->k;
  Range rows = rows_of(s, panel, next);
  int lanes = power_of_two_for(s->size, PANEL);
  int sides =
      power_of_two_for(s->sides, MAX(SIDE_BYTES / (int)element_bytes(t->element), FEWEST_SIDES));
  Value *groups = host_apply(k, OP_MULI, host_ceil_divide(k, s->side_count, sides), t->batches);
  Jobs jobs = {THREADS, host_ceil_divide(k, groups, THREADS / lanes),
               sides_from(s, t->source, rows.first), sides_from(s, t->target, rows.first), panel};
  k = triangular_kernel(t, jobs);
  kernel_include(k, "substitution");
  define_part(k, "triangle", triangle_from(s, rows.first, rows.first), READ);
  kernel_printf(k,
                "\n  static constexpr int LANES = %d, SIDES = %d;\n"
                "  static constexpr bool LOWER = %s, UNIT_DIAGONAL = %s, CONJUGATES = %s;\n",
                lanes, sides, bool_text(s->solve.lower), bool_text(s->solve.unit_diagonal),
                bool_text(s->solve.conjugates_a));
  define_value(k, "int", "n", rows.count);
  define_value(k, "Int", "sides", s->side_count);
  Value *square = host_apply(k, OP_MULI, rows.count, rows.count);
  return triangular_launch(t, k, jobs,
                           host_apply(k, OP_MULI, host_ceil_divide(k, square, 2), s->side_count),
                           (Launch){.function = "substitution",
                                    .choice = format(k->arena, "substitution, %d side%s at once",
                                                     sides, plural((size_t)sides))});
}

static bool lower_round(const Solver *s, Value *panel) {
  const Triangular *t = s->t;
  Doubling panels = doubling_after(s->k, panel);
  Range known = rows_of(s, panels.first, panels.middle);
  Range next = rows_of(s, panels.middle, panels.end);
  int64_t unit = index_alignment(s->size, LARGEST_UNIT);
  return launch_substitution(s, panel, panels.middle) &&
         lower_update(
             t, (Update){.source = sides_from(s, t->source, next.first),
                         .target = sides_from(s, t->target, next.first),
                         .left = {triangle_from(s, next.first, known.first), s->solve.conjugates_a},
                         .right = {{t->target, !s->solve.transposes_b, NULL, known.first}},
                         .rows = next.count,
                         .columns = s->side_count,
                         .depth = known.count,
                         .earlier = panels.first,
                         .size_unit = index_alignment(s->sides, unit),
                         .depth_unit = s->solve.lower ? PANEL : MIN(unit, PANEL)});
}

bool lower_solve(const Triangular *t) {
  Kernel *k = t->k;
  Solver s = {t, k, solve_of(t->op)};
  s.size = matrix_size(k, t->target, s.solve.transposes_b);
  s.sides = matrix_size(k, t->target, !s.solve.transposes_b);
  s.n = host_size(k, s.size);
  s.side_count = host_size(k, s.sides);
  s.panels = host_ceil_divide(k, s.n, PANEL);
  if (index_highest(s.size) <= PANEL)
    return launch_substitution(&s, host_constant(k, 0), host_constant(k, 1));
  /* An empty result takes one round, which has no work but marks it as written. */
  Value *systems = host_apply(k, OP_MULI, t->batches, s.side_count);
  Value *rounds =
      host_at_least(k, host_apply(k, OP_MULI, s.panels, host_at_most(k, systems, 1)), 1);
  bool ok = lower_round(&s, host_begin_loop(k, rounds));
  host_end_loop(k);
  return ok;
}
