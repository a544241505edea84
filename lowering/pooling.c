/* reduce_window and select_and_scatter: a thread walks the taps of a run of windows. */
#include "indexing.h"

#include <inttypes.h>

enum { MOST_UNROLLED = 16 };

static const char *guard_text(const Scope *s) { return s->guard.text ? s->guard.text : "true"; }

/* Narrows the scope's guard to where the index is from 0 up to `bound`. */
static void guard_within(Scope *s, const Index *index, int64_t bound) {
  if (index_lowest(index) >= 0 && index_highest(index) < bound)
    return;
  Code code = index_code(s, index);
  bool wide = MAX(index_magnitude(index), bound) > INT32_MAX;
  code.text = format(s->k->arena, "%s && %s(%s) < %" PRId64, guard_text(s), wide ? "u64" : "u32",
                     code.text, bound);
  code.varies |= s->guard.varies;
  s->guard = scope_let(s, "bool", "inside", code);
}

/* The coordinates that the variable `turn` counts, in a box of these sizes. */
static const Point *turn_point(Kernel *k, const int64_t *sizes, int rank) {
  Algebra *a = k->algebra;
  const Index *box[MAX_RANK] = {0};
  for (int i = 0; i < rank; i++)
    box[i] = index_constant(a, sizes[i]);
  const Point *shape = point_create(a, box, (size_t)rank);
  return point_unflatten(a, index_variable(a, "turn", point_product(a, shape), 1), shape);
}

static void nest_turns(Scope *s, int64_t turns, const Scope *body) {
  scope_nest(s,
             format(s->k->arena, "%s for (int turn = 0; turn < %" PRId64 "; turn++)",
                    turns <= MOST_UNROLLED ? "UNROLL" : "UNROLL_FOUR", turns),
             body);
}

/* The operand's point at tap `turn` of a window. The guard leaves out padding and holes. */
static const Point *tap_point(Scope *s, const Op *op, const Pooling *p, const Point *window) {
  Algebra *a = s->k->algebra;
  int64_t sizes[MAX_RANK];
  for (int i = 0; i < p->rank; i++)
    sizes[i] = p->axes[i].taps;
  const Point *tap = turn_point(s->k, sizes, p->rank);
  const Index *at[MAX_RANK] = {0}, *hole;
  for (int i = 0; i < p->rank; i++) {
    PoolingAxis axis = p->axes[i];
    at[i] = index_add(a, index_scale(a, window->at[i], axis.stride),
                      index_scale(a, tap->at[i], axis.dilation));
    at[i] = index_floor_divide(a, at[i], -axis.low, axis.spacing, &hole);
    if (axis.spacing > 1)
      guard_within(s, hole, 1);
    if (axis.low > 0 || axis.high > 0)
      guard_within(s, at[i], operand_type(op, 0)->shape.at[i]);
  }
  return point_create(a, at, (size_t)p->rank);
}

/* Starts each lane's `totals` from the initial values. */
static void begin_totals(Scope *s, const Op *op) {
  declare_combiner(s->k, op);
  Scope *begin = scope_beside(s);
  Code initial = emit_state(begin, op, op->operand_count - op->result_count,
                            point_create(s->k->algebra, NULL, 0));
  text_append(&s->before, "Run<State, RUN> totals;\n");
  text_printf(&begin->inside, "totals[lane] = %s;\n", initial.text);
  scope_nest(s, "", begin);
}

static void emit_reduced_windows(Scope *s, const Point *window, const Op *op) {
  Pooling p = pooling_of(s->k->m, op);
  begin_totals(s, op);
  Scope *body = scope_beside(s);
  Code state = emit_state(body, op, 0, tap_point(body, op, &p, window));
  text_printf(&body->inside, "if (%s) totals[lane] = combine(totals[lane], %s);\n",
              guard_text(body), state.text);
  nest_turns(s, p.taps, body);
  store_state(s, op, window, lane_code(s, "totals").text);
}

/* Where a window's selected tap lies between the launches, in the order of the result's memory. */
static Address selection_address(Kernel *k, const Op *op, const Point *window) {
  Ints order = memory_order(k, op_operand(fusion_stores(k).at[0], 1));
  const Point *shape = point_select(k, kernel_shape(k, op_operand(op, 1)), order);
  void **buffer = map_slot_of(k->arena, &k->symbols, op);
  if (!*buffer)
    *buffer = host_scratch(k, host_size(k, point_product(k->algebra, shape)),
                           type_integer(k->m, pooling_of(k->m, op).taps <= INT8_MAX ? 8 : 32), 0);
  return (Address){*buffer, point_flatten(k->algebra, point_select(k, window, order), shape)};
}

static void define_keeps(Kernel *k, const Op *op, const char *type) {
  const Block *body = op_body(op);
  const Point *scalar = point_create(k->algebra, NULL, 0);
  Scope *s = scope_create(k, NULL, 1);
  scope_remember(s, body->arguments.at[0], scalar, (Code){"x"});
  scope_remember(s, body->arguments.at[1], scalar, (Code){"y"});
  text_printf(&s->after, "return %s;\n", emit_value(s, op_operand(body->last, 0), scalar).text);
  scope_define(s, format(k->arena, "bool keeps(%s x, %s y)", type, type));
}

/* A window that is all padding selects tap -1. */
static void emit_selection(Scope *s, const Point *window, const Op *op) {
  Kernel *k = s->k;
  Pooling p = pooling_of(k->m, op);
  Address address = selection_address(k, op, window);
  const char *type = computed_type(k, op->results->type->element);
  define_keeps(k, op, type);
  text_printf(&s->before,
              "Run<%s, RUN> best = {};\nRun<%s, RUN> taps;\n"
              "UNROLL for (int lane = 0; lane < RUN; lane++) taps[lane] = -1;\n",
              type, stored_type(k, address.buffer->type->element));
  Scope *body = scope_beside(s);
  Code element = emit_value(body, op_operand(op, 0), tap_point(body, op, &p, window));
  text_printf(&body->inside,
              "if (%s && (taps[lane] < 0 || !keeps(best[lane], %s)))\n"
              "  best[lane] = %s, taps[lane] = turn;\n",
              guard_text(body), element.text, element.text);
  nest_turns(s, p.taps, body);
  emit_store(s, address, lane_code(s, "taps"), NULL);
}

/* Each element asks the windows that cover it, from the first to the last. */
static void emit_scattering(Scope *s, const Point *point, const Op *op) {
  Kernel *k = s->k;
  Algebra *a = k->algebra;
  Pooling p = pooling_of(k->m, op);
  int64_t covers[MAX_RANK];
  for (int i = 0; i < p.rank; i++)
    covers[i] = ceil_divide(p.axes[i].taps, p.axes[i].stride);
  begin_totals(s, op);
  Scope *body = scope_beside(s);
  const Point *turn = turn_point(k, covers, p.rank);
  const Index *at[MAX_RANK] = {0}, *tap = index_constant(a, 0), *along;
  for (int i = 0; i < p.rank; i++) {
    PoolingAxis axis = p.axes[i];
    const Index *back = index_subtract(a, index_constant(a, covers[i] - 1), turn->at[i]);
    at[i] =
        index_subtract(a, index_floor_divide(a, point->at[i], axis.low, axis.stride, &along), back);
    along = index_add(a, along, index_scale(a, back, axis.stride));
    tap = index_add(a, index_scale(a, tap, axis.taps), along);
    if (axis.taps % axis.stride)
      guard_within(body, along, axis.taps);
    if (!pooling_axis_is_plain(axis))
      guard_within(body, at[i], operand_type(op, 1)->shape.at[i]);
  }
  const Point *window = point_create(a, at, (size_t)p.rank);
  if (ints_product(operand_type(op, 1)->shape)) {
    Code selected = emit_load(body, selection_address(k, op, window)),
         source = emit_state(body, op, 1, window), own = index_code(body, tap);
    text_printf(&body->inside, "if (%s && %s == %s) totals[lane] = combine(totals[lane], %s);\n",
                guard_text(body), selected.text, own.text, source.text);
    nest_turns(s, ints_product((Ints){covers, (size_t)p.rank}), body);
  }
  store_state(s, op, point, lane_code(s, "totals").text);
}

bool lower_pooling(Kernel *k, const Op *op) {
  if (op->kind == OP_REDUCE_WINDOW)
    return launch_points(k, "pool", op->results, emit_reduced_windows, op);
  return launch_points(k, "select", op_operand(op, 1), emit_selection, op) &&
         launch_points(k, "unpool", op->results, emit_scattering, op);
}
