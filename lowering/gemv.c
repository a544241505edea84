/* Reads a gemv out of a fusion, chooses its teams, and generates its vector and its matrices. */
#include "gemv.h"
#include "dialects/fusion.h"
#include "dialects/product.h"
#include "dialects/vector_product.h"
#include "indexing.h"
#include "ir/buffer.h"
#include "reduction.h"

#include <inttypes.h>
#include <math.h>

/* Fewer would leave room for the next launch to start early, but not keep memory busy. */
enum { BLOCKS_PER_PROCESSOR = 4 };
enum { SLOT_BYTES = 4096, LOADS = 8, MOST_TEAMS_ACROSS = 16, PREFETCH_BYTES = 4 << 20 };

bool suits_gemv(Kernel *k) {
  const Op *first = NULL;
  int count = 0;
  FOR_EACH_OP (op, op_body(k->fusion)) {
    if (op_fusion_kind(op) != FUSION_GEMM)
      continue;
    first = first ? first : op;
    if (vector_side(k->m, op) < 0 || vector_source(k->m, op) != vector_source(k->m, first))
      return false;
    count++;
  }
  return count <= MOST_VECTOR_PRODUCTS;
}

static Gemm read_product(Kernel *k, Op *dot) {
  int side = vector_side(k->m, dot);
  Product roles = product_of(k->m, dot);
  Gemm g = gemm_begin(k, dot, NULL, (OpList){0});
  g.a = (Operand){op_operand(dot, side), .columns = roles.contracting[side]};
  g.b[0] = (Operand){op_operand(dot, !side), .rows = roles.free[!side], roles.contracting[!side]};
  gemm_measure(&g);
  const Type *own = g.b[0].value->type->element;
  g.element = element_bytes(own) == 1 ? type_float(k->m, FORMAT_BF16) : own;
  return g;
}

/* The longest run that suits every matrix, along the axis that suits the first. */
static Reading common_reading(const Gemv *v) {
  Reading common = {0};
  FOR_EACH (g, v->products) {
    Reading own = choose_reading(g, g->b[0], g->n);
    common = common.run ? common : own;
    common.run = own.transposed == common.transposed ? MIN(common.run, own.run) : 1;
  }
  return common;
}

/* A job waits for each batch of loads, and for each sum across its team. Memory gives whole
 * sectors, and prefers lines. */
static double estimate(const Gemv *v, int team, int rows_needed) {
  const Gemm *g = v->products.at;
  const Target *target = v->k->target;
  bool across = v->reading.transposed;
  double loads = ceil(typical_size(g->depth) / (team * (across ? 1 : v->reading.run)));
  double together =
      (double)((across ? GEMV_THREADS / team : team) * element_bytes(g->element)) * v->reading.run;
  double waves = ceil((double)gemv_jobs(v, team) / (BLOCKS_PER_PROCESSOR * target->processors));
  double waiting =
      700 * ceil(rows_needed * loads / LOADS) + (across || team > target->wave ? 250 : 100);
  double bytes = 0;
  for (; g < v->products.at + v->products.count; g++)
    bytes += typical_count(v->k, g->b[0].value) * (double)element_bytes(g->element);
  double streaming = bytes * fmax(32 / together, 1 + 8 / together) / (13 * target->processors);
  return waves * waiting + streaming;
}

static const Template gemv_kernel = {"gemv"};

static const Plan *choose_plan(const Gemv *v, int rows_needed) {
  Plans plans = {0};
  int smallest = v->reading.transposed ? GEMV_THREADS / MOST_TEAMS_ACROSS : 1;
  for (int team = smallest; team <= GEMV_THREADS; team *= 2)
    PUSH(v->k->arena, plans,
         (Plan){&gemv_kernel, 1, (int)items_in_job(v, team), team,
                .cycles = estimate(v, team, rows_needed)});
  const Op *dot = v->products.at->dots[0];
  return apply_tuning(v->k, dot, tuning_asked(v->k, dot), &plans) ? best_plan(v->k, plans) : NULL;
}

/* The matrices share the bytes that L2 can hold for them, each from its start. */
static void define_prefetch(const Gemv *v) {
  Kernel *k = v->k;
  Scope *s = scope_create(k, NULL, 1);
  double rows = 0;
  for (size_t i = 0; i < v->products.count; i++)
    rows += typical_size(v->products.at[i].n);
  FOR_EACH (g, v->products) {
    Value *buffer = choose_feed(g, g->b[0], g->n).buffer;
    int64_t count = ints_product(g->b[0].value->type->shape);
    if (!target_starts_early(k->target) || !buffer || !buffer_is_dense(buffer->type) ||
        ints_product(buffer->type->shape) != count || buffer_alignment(buffer) < 16)
      continue;
    int64_t bytes = MIN(count * element_bytes(buffer->type->element),
                        (int64_t)(PREFETCH_BYTES * typical_size(g->n) / rows));
    text_printf(&s->before, "prefetch_together(%s, %" PRId64 ");\n",
                kernel_parameter(k, buffer, READ), bytes / 16 * 16);
  }
  scope_define(s, "void prefetch()");
}

/* Opens a loop in which the block's threads share out `count` columns, and gives the column. */
static const Index *spread_columns(Scope *outer, const Index *count, Scope **inner,
                                   const char **head) {
  Kernel *k = outer->k;
  int run = (int)index_alignment(count, 8);
  *inner = scope_create(k, outer, run);
  *head = format(
      k->arena,
      "UNROLL_FOUR for (int column = thread_index() * %d; column < %s; column += THREADS * %d)",
      run, index_code(outer, count).text, run);
  return scope_axis(*inner, "column", count);
}

static void emit_reductions(Scope *s) {
  Kernel *k = s->k;
  Reduction r = reduction_read(k);
  const Index *row = index_constant(k->algebra, 0);
  if (!index_is(r.rows, 1))
    kernel_fail(k, k->fusion,
                "reduces more than its product's vector; --compile regroups such ops");
  reduction_declare_partials(&r);
  for (size_t phase = 0; phase < r.phases.count; phase++) {
    const char *partial = kernel_name(k, "partial"), *head;
    Scope *pass;
    text_printf(&s->before, "Partial%zu %s = seed%zu();\n", phase, partial, phase);
    const Index *column = spread_columns(s, r.columns, &pass, &head);
    reduction_accumulate(&r, pass, phase, row, column, partial);
    scope_nest(s, head, pass);
    text_printf(&s->before, "%s = all_reduce<1, THREADS>(*this, %s);\n", partial, partial);
    reduction_bind(&r, s, phase, row, (Code){partial});
  }
}

static void define_stage(const Gemv *v) {
  Kernel *k = v->k;
  const Gemm *g = v->products.at;
  Scope *s = scope_create(k, NULL, 1), *pass;
  FOR_EACH_OP (op, op_body(k->fusion))
    if (op->kind == OP_REDUCE && !s->before.length)
      emit_reductions(s);
  const char *head;
  const Index *column = spread_columns(s, g->depth, &pass, &head);
  Code element =
      emit_bits(pass, g->a.value, point_unflatten(k->algebra, column, kernel_shape(k, g->a.value)));
  text_printf(&pass->before, "Run<Held, %d> held;\n", pass->run);
  text_printf(&pass->inside, "held[lane] = %s;\n", element.text);
  text_printf(&pass->after, "store<%" PRId64 ">(Gemv<Problem>::vector() + column, held);\n",
              MIN(pass->run * element_bytes(g->a.value->type->element), 16));
  scope_nest(s, head, pass);
  scope_define(s, "void stage()");
}

static void declare_problem(const Gemv *v) {
  Kernel *k = v->k;
  const Gemm *first = v->products.at;
  const Type *sum = first->sum;
  for (const Gemm *g = first; g < first + v->products.count; g++)
    sum = element_bytes(g->sum) > element_bytes(sum) ? g->sum : sum;
  kernel_include(k, "scalar");
  kernel_include(k, "reduction");
  kernel_include(k, "gemv");
  kernel_printf(k, "  using Int = int;\n  using Sum = %s;\n  using Held = %s;\n",
                stored_type(k, sum), stored_type(k, first->a.value->type->element));
  kernel_printf(k,
                "  static constexpr int THREADS = %d, TEAM = %d, JOBS = %" PRId64
                ", DEPTH = %" PRId64 ", RUN = %d;\n  static constexpr bool TRANSPOSED = %s;\n",
                GEMV_THREADS, v->team, gemv_jobs(v, v->team), index_highest(first->depth),
                v->reading.run, bool_text(v->reading.transposed));
  for (size_t i = 0; i < v->products.count; i++) {
    const Gemm *g = &v->products.at[i];
    define_feed(g, format(k->arena, "Matrix%zu", i), g->b[0], g->n, v->reading, false);
  }
}

bool lower_gemv(Kernel *k) {
  Gemv v = {k};
  int64_t rows = 0;
  FOR_EACH_OP (op, op_body(k->fusion)) {
    if (op->kind == OP_DYNAMIC_UPDATE_SLICE && !launch_update_copy(k, op))
      return false;
    if (op->kind == OP_DOT_GENERAL) {
      PUSH(k->arena, v.products, read_product(k, op));
      rows += ints_product(op->results->type->shape);
    }
  }
  gemv_find_shares(&v);
  v.reading = common_reading(&v);
  while (!k->failed && v.reading.run > 1 && !gemv_rows_needed(&v))
    v.reading.run /= 2;
  const Plan *plan = k->failed ? NULL : choose_plan(&v, gemv_rows_needed(&v));
  if (!plan)
    return false;
  v.team = plan->bk;
  declare_problem(&v);
  define_prefetch(&v);
  define_stage(&v);
  gemv_define_take(&v);
  const Gemm *g = v.products.at;
  Value *room = host_apply(k, OP_MULI, host_processors(k), host_constant(k, BLOCKS_PER_PROCESSOR));
  return kernel_launch(
      k, (Launch){"gemv", "gemv", format(k->arena, "gemv 1x%d", plan->bn),
                  host_apply(k, OP_MINSI, host_constant(k, gemv_jobs(&v, v.team)), room),
                  index_scale(k->algebra, g->depth, 2 * rows), GEMV_THREADS,
                  .shared_bytes = SLOT_BYTES + (int)(index_highest(g->depth) *
                                                     element_bytes(g->a.value->type->element)),
                  .resident = BLOCKS_PER_PROCESSOR, .starts_early = true,
                  .tuning = plan_tuning(k, plan)});
}
