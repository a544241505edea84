/* Reductions whose columns are contiguous in memory, and those whose results feed back. */
#include "reduction.h"

#include <math.h>

enum { LEAST_THREADS = 256, MOST_THREADS = 1024, LARGEST_CLUSTER = 8 };
/* What a thread may keep of its row in registers. */
enum { HELD_BYTES = 128, HELD_CHUNKS = 16 };

/* `team` threads of each of `cluster` blocks take a row, `run` columns at a time. */
typedef struct Arrangement {
  int run, team, cluster;
  int chunks; /* If not 0, each thread holds so many runs, and the row is read only once. */
} Arrangement;

static int run_of(const Reduction *r) {
  Kernel *k = r->k;
  return r->part == MERGE ? 1
                          : (int)index_alignment(
                                r->columns, preferred_run(k, point_product(k->algebra, r->shape)));
}

static Arrangement arrange(const Reduction *r) {
  Arrangement a = {run_of(r), 1, 1};
  double runs = typical_size(r->columns) / typical_size(r->slices) / a.run;
  /* Four runs a thread keep enough loads in flight, unless that leaves processors idle. */
  double rows = typical_size(r->rows) * typical_size(r->slices),
         enough = 1024.0 * r->k->target->processors;
  while (a.team < LEAST_THREADS &&
         (4 * a.team < runs || (a.team < runs && (a.team < 4 || rows * a.team < enough))))
    a.team *= 2;
  int64_t columns;
  if (!r->feeds_back || !index_is_constant(r->columns, &columns) || !columns)
    return a;

  double run_bytes = a.run * r->reads.bytes / typical_size(point_product(r->k->algebra, r->shape));
  double most_chunks = fmax(1, fmin(HELD_CHUNKS, floor(HELD_BYTES / fmax(run_bytes, 1))));
  Arrangement held = a;
  /* Small blocks share a processor, so that one loads while another computes. */
  while (held.team * held.cluster * most_chunks < runs) {
    if (held.team >= LEAST_THREADS && r->k->target->family == HOPPER &&
        held.cluster < LARGEST_CLUSTER)
      held.cluster *= 2;
    else if (held.team < MOST_THREADS / 2)
      held.team *= 2;
    else
      return (Arrangement){a.run, MOST_THREADS, 1};
  }
  held.chunks = (int)ceil(runs / (held.team * held.cluster));
  return held;
}

/* Rows that are symbolic are taken to be many. */
Value *row_slices(const Reduction *r) {
  int64_t rows, least = (int64_t)LEAST_THREADS * run_of(r) * 4;
  if (!index_is_constant(r->rows, &rows) || index_highest(r->columns) < 8 * least)
    return host_constant(r->k, 1);
  return useful_slices(r, host_constant(r->k, rows), least);
}

/* The loop that reads a thread's share of the row into registers. */
typedef struct Holder {
  Scope *function, *loads;
  const Index *row, *column;
  Text keep_packed;
} Holder;

/* What every row reads alike is left to the cache. */
static bool hold(Scope *s, Address address, Code *code) {
  Holder *holder = s->context;
  Kernel *k = s->k;
  if (!index_depends_on(k->algebra, address.offset, holder->column) ||
      !index_depends_on(k->algebra, address.offset, holder->row))
    return false;
  const char *buffer = kernel_parameter(k, address.buffer, READ),
             *type = stored_type(k, address.buffer->type->element);
  const Code *known = scope_recall(holder->loads, buffer, address.offset);
  if (known) {
    *code = *known;
    return true;
  }
  const char *load = s->run > 1 ? run_code(holder->loads, address, s->lane, s->run)
                                : format(k->arena, "{%s[%s]}", buffer,
                                         index_code(holder->loads, address.offset).text);
  if (!load)
    return false;
  const char *name = kernel_name(k, "held");
  text_printf(&holder->function->before, "Run<%s, RUN> %s[CHUNKS];\n", type, name);
  text_printf(&holder->keep_packed, "keep_packed(%s);\n", name);
  text_printf(&holder->loads->before, "%s[chunk] = %s;\n", name, load);
  *code = scope_remember(holder->loads, buffer, address.offset,
                         lane_code(s, format(k->arena, "%s[chunk]", name)));
  return true;
}

static const char *loop_head(Arrangement a) {
  return a.chunks ? "UNROLL for (int chunk = 0; chunk < CHUNKS; chunk++)\n"
                    "if (const Int column = (chunk * CLUSTER * TEAM + member) * RUN; WHOLE_CHUNKS "
                    "|| column < columns())"
                  : "UNROLL_FOUR for (Int column = slice.begin + member * RUN; column < slice.end; "
                    "column += TEAM * RUN)";
}

static Scope *pass_scope(Scope *outer, Arrangement a, Holder *holder) {
  Scope *s = scope_create(outer->k, outer, a.run);
  s->lane = holder->loads->lane;
  s->intercept = a.chunks ? hold : NULL;
  s->context = holder;
  return s;
}

/* Returns the bytes of shared memory that the row's code uses. */
static int64_t define_apply(const Reduction *r, Arrangement a, int threads) {
  Kernel *k = r->k;
  Scope *function = scope_create(k, NULL, 1), *body = scope_create(k, NULL, 1);
  Holder holder = {function,
                   scope_create(k, NULL, a.run),
                   index_variable(k->algebra, "row", r->rows, 1),
                   index_variable(k->algebra, "column", r->columns, a.run),
                   {k->arena}};
  const Index *row = holder.row, *column = index_add(k->algebra, holder.column, holder.loads->lane);
  int64_t shared = 0;
  for (size_t phase = 0; phase < r->phases.count; phase++)
    shared = MAX(shared, round_up(r->phases.at[phase].bytes, 8) * (threads / k->target->wave));

  const char *partial = NULL;
  for (size_t phase = 0; phase < r->phases.count; phase++) {
    partial = kernel_name(k, "partial");
    text_printf(&body->before, "Partial%zu %s = seed%zu();\n", phase, partial, phase);
    Scope *pass = pass_scope(body, a, &holder);
    reduction_accumulate(r, pass, phase, row, column, partial);
    if (!r->feeds_back)
      reduction_store_full(r, pass, row, column, "inside");
    scope_nest(body, loop_head(a), pass);
    text_printf(&body->before, "%s = all_reduce<1, TEAM>(*this, %s);\n", partial, partial);
    if (a.cluster > 1) {
      text_printf(&body->before, "%s%s = cluster_reduce<%d>(*this, %s);\n",
                  phase ? "" : "cluster_wait();\n", partial, (int)shared, partial);
      text_append(&body->before, text_string(&holder.keep_packed));
      shared += round_up(r->phases.at[phase].bytes, 8) * a.cluster;
    }
    reduction_bind(r, body, phase, row, (Code){partial});
  }
  if (r->feeds_back && r->full_stores.count) {
    Scope *pass = pass_scope(body, a, &holder);
    reduction_store_full(r, pass, row, column, "inside");
    scope_nest(body, loop_head(a), pass);
  }
  reduction_store_rows(r, body, row, "slice.index", (Code){partial}, "inside && member == 0");

  if (a.cluster > 1)
    text_append(&function->before, "cluster_arrive();\n");
  if (holder.loads->before.length)
    scope_nest(function, loop_head(a), holder.loads);
  scope_finish(body, &function->before, 0);
  scope_define(function, "void apply(Int row, bool inside, int member, Slice<Int> slice)");
  return shared;
}

bool lower_row_reduction(const Reduction *r) {
  Kernel *k = r->k;
  Arrangement a = arrange(r);
  int threads = MAX(a.team, LEAST_THREADS);
  reduction_declare(r, threads, a.run);
  if (a.cluster > 1)
    kernel_include(k, "cluster");
  kernel_printf(k,
                "\n  static constexpr int TEAM = %d, CLUSTER = %d, CHUNKS = %d;\n  static "
                "constexpr bool WHOLE_CHUNKS = %s;\n",
                a.team, a.cluster, a.chunks,
                bool_text(index_is(r->columns, (int64_t)a.chunks * a.cluster * a.team * a.run)));
  int64_t shared = define_apply(r, a, threads);
  Value *groups = host_ceil_divide(k, host_size(k, r->rows), threads / a.team);
  Value *blocks =
      host_apply(k, OP_MULI, groups, host_size(k, index_scale(k->algebra, r->slices, a.cluster)));
  const char *choice = format(k->arena, "%s, %d threads each%s",
                              (const char *[]){"rows", "slices of rows", "merge"}[r->part],
                              a.team * a.cluster, a.chunks ? ", in registers" : "");
  return kernel_launch(k, (Launch){"reduce", "row_reduction", choice, blocks, .threads = threads,
                                   .cluster = a.cluster, .shared_bytes = (int)shared});
}
