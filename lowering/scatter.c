/* dynamic_update_slice and scatter. Each copies its operand, unless it works in place, and then
 * touches only what it updates. */
#include "indexing.h"
#include "ir/buffer.h"

/* Up to here, a thread finds the entries that share its target by looking at them all. */
enum { FEW_ENTRIES = 32 };
enum { SORTED_FIELD = 1, CHUNKS_FIELD };

/* Whether the store takes a result of the op, to a buffer that does not hold its operand yet. */
static bool needs_copy(const Op *op, const Op *store) {
  if (op_operand(store, 0)->op != op)
    return false;
  const Op *load = defined_by(op_operand(op, op_operand(store, 0)->index), OP_TO_TENSOR);
  return !load || !buffers_identical(op_operand(load, 0), op_operand(store, 1));
}

static void emit_copy(Scope *s, const Point *point, const Op *op) {
  OpList stores = fusion_stores(s->k);
  FOR_EACH (store, stores)
    if (needs_copy(op, *store))
      emit_store(s, address_of(s->k, op_operand(*store, 1), point),
                 emit_stored(s, op_operand(op, op_operand(*store, 0)->index), point), NULL);
}

static void emit_slice_update(Scope *s, const Point *point, const Op *op) {
  store_result(s, op->results, sliced_point(s, op, point),
               emit_stored(s, op_operand(op, 1), point));
}

typedef LIST(int64_t) Dimensions;
#define AS_INTS(list) ((Ints){(list).at, (list).count})

/* The updates as a matrix. Its columns are the dimensions of a window that no index moves, and its
 * rows, the entries, are all the others. An entry goes to one target, a row of the operand. */
typedef struct Scatter {
  const Op *op;
  Slicing slicing;
  const Point *operand, *updates;
  Dimensions target_dimensions, entry_dimensions, column_dimensions;
  const Index *targets, *entries, *columns;
  int run, chunk;
  bool distinct; /* No two entries can have one target. */
  Value *sorted; /* Each entry with its target, in the order of the targets. */
} Scatter;

static Scatter describe(Kernel *k, const Op *op) {
  Scatter c = {op, slicing_of(op), kernel_shape(k, op_operand(op, 0)), .distinct = true};
  c.updates = kernel_shape(k, op_operand(op, c.slicing.slices));
  bool places[MAX_RANK] = {0};
  for (int i = 0; i < c.slicing.rank; i++) {
    SlicingAxis axis = c.slicing.axes[i];
    if (axis.window >= 0 && axis.component < 0)
      PUSH(k->arena, c.column_dimensions, axis.window);
    else
      PUSH(k->arena, c.target_dimensions, i);
    if (MAX(axis.window, axis.batch) >= 0)
      places[MAX(axis.window, axis.batch)] = true;
  }
  const Index *innermost = index_constant(k->algebra, 1);
  for (int i = 0; i < (int)c.updates->rank; i++) {
    c.distinct &= places[i] || index_is(c.updates->at[i], 1);
    if (ints_find(AS_INTS(c.column_dimensions), i) < 0)
      PUSH(k->arena, c.entry_dimensions, i);
    else
      innermost = c.updates->at[i];
  }
  c.targets = count_along(k, c.operand, AS_INTS(c.target_dimensions));
  c.entries = count_along(k, c.updates, AS_INTS(c.entry_dimensions));
  c.columns = count_along(k, c.updates, AS_INTS(c.column_dimensions));
  c.run = dividing_run(op->results->type->element, innermost, point_product(k->algebra, c.updates));
  return c;
}

static const Point *update_point(Kernel *k, const Scatter *c, const Index *entry,
                                 const Index *column) {
  const Index *at[MAX_RANK] = {0};
  point_spread(k, at, c->updates, AS_INTS(c->entry_dimensions), entry);
  point_spread(k, at, c->updates, AS_INTS(c->column_dimensions), column);
  return point_create(k->algebra, at, c->updates->rank);
}

static const Point *target_point(Scope *s, const Scatter *c) {
  Kernel *k = s->k;
  const Point *update =
      update_point(k, c, index_constant(k->algebra, 0), scope_axis(s, "column", c->columns));
  const Index *at[MAX_RANK] = {0};
  for (int i = 0; i < c->slicing.rank; i++)
    if (c->slicing.axes[i].window >= 0)
      at[i] = update->at[c->slicing.axes[i].window];
  point_spread(k, at, c->operand, AS_INTS(c->target_dimensions),
               index_variable(k->algebra, "target", c->targets, 1));
  return point_create(k->algebra, at, c->operand->rank);
}

/* An entry that lies outside the operand gets the number of targets. */
static void define_target(Kernel *k, const Scatter *c) {
  Scope *s = scope_create(k, NULL, 1);
  const Point *point = update_point(k, c, index_variable(k->algebra, "entry", c->entries, 1),
                                    index_constant(k->algebra, 0));
  text_append(&s->after, "u64 target = 0;\nbool inside = true;\n");
  for (size_t i = 0; i < c->target_dimensions.count; i++) {
    SlicingAxis axis = c->slicing.axes[c->target_dimensions.at[i]];
    int along = MAX(axis.window, axis.batch);
    Code index = along < 0 ? (Code){"0"} : index_code(s, point->at[along]);
    if (axis.component >= 0)
      index.text =
          format(k->arena, "offset_start(%s, %s)",
                 emit_start(s, c->op, &c->slicing, axis.component, point).text, index.text);
    index = scope_let(s, "u64", "index", index);
    const char *size = index_code(s, c->operand->at[c->target_dimensions.at[i]]).text;
    text_printf(&s->after, "inside &= %s < u64(%s);\ntarget = target * (%s) + %s;\n", index.text,
                size, size, index.text);
  }
  text_printf(&s->after, "return inside ? target : %s;\n", index_code(s, c->targets).text);
  scope_define(
      s, format(k->arena, "%s target_of(Int entry)", stored_type(k, counting_type(k, c->targets))));
}

static int declare_entry(Kernel *k, const Scatter *c) {
  return declare_record(k, "Item",
                        TYPES(counting_type(k, c->targets), counting_type(k, c->entries)));
}

static int declare_sorted_entries(Kernel *k, const Sorting *sorting) {
  const Scatter *c = sorting->context;
  int bytes = declare_entry(k, c);
  define_records(k, "sorted", "Item", c->sorted, WRITE);
  define_target(k, c);
  kernel_printf(k, "  DEVICE Item item(Int, Int entry) const { return {target_of(entry), "
                   "decltype(Item::a1)(entry)}; }\n"
                   "  DEVICE bool less(Item x, Item y) const { return x.a0 < y.a0; }\n"
                   "  DEVICE void finish(Int, Int place, Item x) const { sorted()[place] = x; }\n");
  return bytes;
}

static void define_update(Kernel *k, const Scatter *c) {
  Scope *s = scope_create(k, NULL, c->run);
  const Point *point = update_point(k, c, index_variable(k->algebra, "entry", c->entries, 1),
                                    scope_axis(s, "column", c->columns));
  scope_return(s, "State", emit_state(s, c->op, c->slicing.slices, point));
  scope_define(s, "Run<State, RUN> update(Int entry, Int column)");
}

/* A result's buffer holds the operand by now. One that is not stored has only the operand. */
static void define_current(Kernel *k, const Scatter *c) {
  Scope *s = scope_create(k, NULL, c->run);
  const Point *point = target_point(s, c);
  Text state = {.arena = k->arena};
  for (int i = 0; i < c->op->result_count; i++) {
    const Use *use = c->op->results[i].uses;
    while (use && use->user->kind != OP_MATERIALIZE)
      use = use->next;
    Code code = use ? widened(k, emit_load(s, address_of(k, op_operand(use->user, 1), point)))
                    : emit_value(s, op_operand(c->op, i), point);
    text_printf(&state, "%s%s", i ? ", " : "", code.text);
  }
  scope_return(s, "State", (Code){format(k->arena, "State{%s}", text_string(&state)), true});
  scope_define(s, "Run<State, RUN> current(Int target, Int column)");
  s = scope_create(k, NULL, c->run);
  store_state(s, c->op, target_point(s, c), lane_code(s, "totals").text);
  scope_define(s, "void put(Int target, Int column, Run<State, RUN> totals)");
}

/* Whether updates may be combined with each other first: by one commutative op, or by replacing. */
static bool is_associative(const Op *op) {
  const Block *body = combiner_of(op);
  for (int i = 0; i < op->result_count; i++)
    if (op_operand(body->last, i) != body->arguments.at[op->result_count + i] &&
        !commutative_combiner(body, i))
      return false;
  return true;
}

/* Returns a bound on the bytes of a State. */
static int declare_problem(Kernel *k, const Scatter *c) {
  kernel_include(k, "scatter");
  kernel_declare_int(k, MAX(index_highest(c->targets),
                            index_highest(index_multiply(k->algebra, c->entries, c->columns))));
  kernel_printf(k, "  static constexpr int THREADS = %d, RUN = %d, CHUNK = %d;\n", INDEXING_THREADS,
                c->run, c->chunk);
  define_size(k, "entries", c->entries);
  define_size(k, "columns", c->columns);
  define_size(k, "targets", c->targets);
  if (c->sorted) {
    declare_entry(k, c);
    define_records(k, "sorted", "Item", c->sorted, READ);
  } else {
    kernel_printf(k, "  static constexpr bool DISTINCT = %s;\n", bool_text(c->distinct));
    define_target(k, c);
  }
  int bytes = declare_combiner(k, c->op);
  define_update(k, c);
  return bytes;
}

static bool launch_scatter(Kernel *k, const char *function, const char *choice, Value *threads) {
  return launch_and_restart(k, (Launch){"scatter", function, choice,
                                        host_ceil_divide(k, threads, INDEXING_THREADS),
                                        .threads = INDEXING_THREADS});
}

static bool sort_entries(Kernel *k, Scatter *c) {
  enum { SHORTEST_CHUNK = 32, LONGEST_CHUNK = 512 };
  int64_t bytes = 2 * MAX(element_bytes(counting_type(k, c->targets)),
                          element_bytes(counting_type(k, c->entries)));
  c->sorted = scratch_records(k, host_size(k, c->entries), (int)bytes, SORTED_FIELD);
  /* The longest walk is two chunks of entries and then every chunk, which this balances. */
  if (is_associative(c->op) && index_highest(c->entries) >= (int64_t)8 * SHORTEST_CHUNK)
    for (c->chunk = SHORTEST_CHUNK;
         c->chunk < LONGEST_CHUNK && 4.0 * c->chunk * c->chunk < typical_size(c->entries);)
      c->chunk *= 2;
  return launch_sort(k, &(Sorting){index_constant(k->algebra, 1), c->entries, c->entries,
                                   declare_sorted_entries, c});
}

static bool lower_scatter(Kernel *k, const Op *op) {
  Scatter c = describe(k, op);
  if (index_is(point_product(k->algebra, c.updates), 0))
    return true;
  if (!c.distinct && index_highest(c.entries) > FEW_ENTRIES && !sort_entries(k, &c))
    return false;
  Value *entries = host_size(k, c.entries), *partials = NULL,
        *runs = host_ceil_divide(k, host_size(k, c.columns), c.run);
  if (c.chunk) {
    int bytes = declare_problem(k, &c);
    Value *count = host_apply(k, OP_MULI, host_ceil_divide(k, entries, c.chunk), runs);
    partials = scratch_records(k, count, bytes * c.run, CHUNKS_FIELD);
    define_records(k, "partials", "Run<State, RUN>", partials, WRITE);
    if (!launch_scatter(k, "scatter_chunks", format(k->arena, "scatter, chunks of %d", c.chunk),
                        count))
      return false;
  }
  declare_problem(k, &c);
  if (partials)
    define_records(k, "partials", "Run<State, RUN>", partials, READ);
  define_current(k, &c);
  const char *how = c.sorted ? "sorted" : c.distinct ? "distinct" : "few";
  return launch_scatter(k, c.sorted ? "scatter_sorted" : "scatter_unsorted",
                        format(k->arena, "scatter, %s entries, %d a thread", how, c.run),
                        host_apply(k, OP_MULI, entries, runs));
}

bool launch_update_copy(Kernel *k, const Op *op) {
  OpList stores = fusion_stores(k);
  for (size_t i = 0; i < stores.count; i++)
    if (needs_copy(op, stores.at[i]))
      return launch_points(k, "copy", op->results, emit_copy, op);
  return true;
}

bool lower_updating(Kernel *k, const Op *op) {
  if (!launch_update_copy(k, op))
    return false;
  return op->kind == OP_SCATTER
             ? lower_scatter(k, op)
             : launch_points(k, "update", op_operand(op, 1), emit_slice_update, op);
}
