/* Generates a gemv's jobs. Each result is followed back from its store as in a loop kernel, and the
 * rows at which that meets a product are those that the team multiplies first. */
#include "gemv.h"
#include "indexing.h"

#include <inttypes.h>

/* What a store computes: for an update, only the slice. */
static Value *computed_value(const Op *store) {
  Value *value = op_operand(store, 0);
  return defined_by(value, OP_DYNAMIC_UPDATE_SLICE) ? op_operand(value->op, 1) : value;
}

/* Leaves in each op's number the set of products that it follows. */
static void mark_products(const Gemv *v) {
  int next = 0;
  FOR_EACH_OP (op, op_body(v->k->fusion)) {
    op->number = op->kind == OP_DOT_GENERAL ? 1 << next++ : 0;
    for (int i = 0; i < op->operand_count && op->kind != OP_TENSOR_DIM; i++)
      if (op_operand(op, i)->op && op_operand(op, i)->op->block == op->block)
        op->number |= op_operand(op, i)->op->number;
  }
}

static void find_pieces(const Gemv *v, Share *share) {
  share->pieces = 1, share->piece_length = share->count;
  FOR_EACH_OP (op, op_body(v->k->fusion)) {
    if (op->kind != OP_CONCATENATE || !(op->number & share->stores.at[0]->number) ||
        ints_product(op->results->type->shape) != share->count)
      continue;
    Ints shape = op->results->type->shape;
    size_t axis = (size_t)op_integer(op, "dimension", 0);
    if (shape.at[axis] % op->operand_count)
      continue;
    share->pieces = op->operand_count;
    share->piece_length = ints_product((Ints){shape.at + axis, shape.count - axis}) / share->pieces;
  }
}

void gemv_find_shares(Gemv *v) {
  OpList stores = fusion_stores(v->k);
  mark_products(v);
  FOR_EACH (store, stores) {
    int64_t count = ints_product(computed_value(*store)->type->shape);
    if (count < 1 || !(*store)->number)
      kernel_fail(v->k, *store, "stores what follows no product; --compile regroups such ops");
    size_t i = 0;
    while (i < v->shares.count && (v->shares.at[i].count != count ||
                                   !(v->shares.at[i].stores.at[0]->number & (*store)->number)))
      i++;
    if (i == v->shares.count)
      PUSH(v->k->arena, v->shares, (Share){.count = count});
    PUSH(v->k->arena, v->shares.at[i].stores, *store);
  }
  for (size_t i = 0; i < v->shares.count; i++)
    find_pieces(v, &v->shares.at[i]);
}

static int64_t jobs_of(const Gemv *v, const Share *share, int team) {
  return ceil_divide(share->count / share->pieces, items_in_job(v, team));
}

int64_t gemv_jobs(const Gemv *v, int team) {
  int64_t jobs = 0;
  for (size_t i = 0; i < v->shares.count; i++)
    jobs += jobs_of(v, &v->shares.at[i], team);
  return jobs;
}

typedef struct Job {
  const Gemv *v;
  Scope *start; /* It comes before any row is read. */
  Text rows;    /* The arguments of dot(). */
  int row_count;
  bool breaks_runs;
} Job;

/* The loads that follow the products would otherwise wait in turn after them. */
static bool load_at_start(Scope *s, Address address, Code *code) {
  *code = emit_load(((Job *)s->context)->start, address);
  return true;
}

static Code multiply_row(Scope *s, Value *result, const Point *point) {
  Job *job = s->context;
  Kernel *k = s->k;
  size_t number = 0;
  while (job->v->products.at[number].dots[0] != result->op)
    number++;
  const Index *row = point_flatten(k->algebra, point, kernel_shape(k, result)), *stride, *first;
  if (!index_split(k->algebra, row, s->lane, &stride, &first) ||
      (s->run > 1 && !(index_is(stride, 1) && index_alignment(first, s->run) == s->run))) {
    job->breaks_runs = true;
    return (Code){""};
  }
  const char *code = index_code(job->start, first).text;
  if (s->guard.text) /* Where that fails, any row that exists will do. */
    code = format(k->arena, "larger(smaller<int>(%s, %" PRId64 "), 0)", code,
                  ints_product(result->type->shape) - s->run);
  text_printf(&job->rows, "%sGemv<Problem>::Row<Matrix%zu>{*this, %s}", job->row_count ? ", " : "",
              number, code);
  Code sum = lane_code(s, format(k->arena, "sums[%d]", job->row_count++));
  sum.text = format(k->arena, "%s(%s)", computed_type(k, result->type->element), sum.text);
  return settle(s, result, sum);
}

static void emit_result(Scope *s, const Op *store, const Index *position) {
  Kernel *k = s->k;
  Value *value = computed_value(store), *stored = op_operand(store, 0);
  const Point *point = point_unflatten(k->algebra, position, kernel_shape(k, value));
  const Point *place = value == stored ? point : sliced_point(s, stored->op, point);
  emit_store(s, address_of(k, op_operand(store, 1), place), emit_stored(s, value, point), "stores");
}

static Job emit_job(const Gemv *v, const Share *share) {
  Kernel *k = v->k;
  Algebra *a = k->algebra;
  int run = v->reading.transposed ? v->reading.run : 1;
  int64_t length = share->piece_length, items = share->count / share->pieces;
  Job job = {v, scope_create(k, NULL, 1), {k->arena}, .breaks_runs = length % run};
  if (job.breaks_runs)
    return job;
  /* Teams past the last item repeat it, since every thread must reach the barriers. */
  text_printf(&job.start->before,
              "const bool stores = item < %" PRId64 " && Gemv<Problem>::member() == 0;\n"
              "const u32 near = smaller(item, %" PRId64 ");\n"
              "const int outer = near / %" PRId64 ", inner = near %% %" PRId64 ";\n",
              items, items - run, length, length);
  Scope *s = scope_create(k, job.start, run);
  s->context = &job;
  s->product = multiply_row;
  s->intercept = run == 1 ? load_at_start : NULL;
  const Index *outer = index_variable(a, "outer", index_constant(a, items / length), 1);
  const Index *first = index_add(a, index_scale(a, outer, share->pieces * length),
                                 scope_axis(s, "inner", index_constant(a, length)));
  for (int64_t piece = 0; piece < share->pieces; piece++)
    for (size_t i = 0; i < share->stores.count; i++)
      emit_result(s, share->stores.at[i], index_add(a, first, index_constant(a, piece * length)));
  text_printf(&job.start->before, "const auto sums = Gemv<Problem>::dot(%s);\n",
              text_string(&job.rows));
  scope_finish(s, &job.start->before, 0);
  return job;
}

int gemv_rows_needed(const Gemv *v) {
  int most = 1;
  for (size_t i = 0; i < v->shares.count; i++) {
    Job job = emit_job(v, &v->shares.at[i]);
    if (job.breaks_runs)
      return 0;
    most = MAX(most, job.row_count);
  }
  return most;
}

void gemv_define_take(const Gemv *v) {
  Kernel *k = v->k;
  Scope *s = scope_create(k, NULL, 1);
  int64_t first = 0;
  FOR_EACH (share, v->shares) {
    int64_t end = first + jobs_of(v, share, v->team);
    scope_nest(s,
               format(k->arena,
                      "%sif (const int item = Gemv<Problem>::item(job - %" PRId64
                      "); job < %" PRId64 ")",
                      first ? "else " : "", first, end),
               emit_job(v, share).start);
    first = end;
  }
  scope_define(s, "void take(int job)");
}
