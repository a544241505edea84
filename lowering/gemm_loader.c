#include "gemm_loader.h"
#include "portable.h"

#include <inttypes.h>
#include <math.h>

/* A loader's point, and the variable in it that counts k. */
typedef struct Place {
  const Point *point;
  const Index *k;
  Bounds bounds;
} Place;

static Place loader_place(const Gemm *g, Scope *s, Operand operand, const Index *rows,
                          Reading reading) {
  Algebra *a = g->k->algebra;
  const Index *batch = index_variable(a, "batch", g->batches, 1);
  const Index *row =
      reading.transposed ? scope_axis(s, "row", rows) : index_variable(a, "row", rows, 1);
  const Index *k = index_variable(a, "k", g->depth, reading.transposed ? 1 : s->run);
  const Index *column = reading.transposed ? k : index_add(a, k, s->lane);
  return (Place){operand_point(g, operand, batch, row, column), k,
                 operand_bounds(g, operand, batch, row, column)};
}

static bool lanes_agree(const Scope *s, Bounds bounds) {
  for (size_t i = 0; i < bounds.count; i++)
    if (index_depends_on(s->k->algebra, bounds.at[i].value, s->lane))
      return false;
  return true;
}

/* Without a sign, one comparison tests both ends. With no branch, loads are only predicated. */
static const char *bounds_code(Scope *s, Bounds bounds) {
  Text code = {.arena = s->k->arena};
  FOR_EACH (bound, bounds)
    text_printf(&code, "%s(%s(%s) < %" PRId64 ")", code.length ? " & " : "",
                MAX(index_magnitude(bound->value), bound->end) > INT32_MAX ? "u64" : "u32",
                index_code(s, bound->value).text, bound->end);
  return text_string(&code);
}

/* A read of a buffer, or a gather from one. */
typedef struct Load {
  Value *value;
  const Point *point;
  Address address; /* It may have no buffer. */
} Load;

typedef struct Search {
  Scope *s;
  Map seen;
  Load largest;
  double bytes;
} Search;

static void search_loads(Search *search, Value *value, const Point *point) {
  Kernel *k = search->s->k;
  value = follow_moves(search->s, value, &point);
  const Op *op = value->op;
  void **slot = map_slot_of(k->arena, &search->seen, value);
  if (*slot || !op)
    return;
  *slot = search;
  if (lies_in_memory(value)) {
    double bytes = typical_count(k, value) * (double)element_bytes(value->type->element);
    if (bytes > search->bytes) {
      search->largest = (Load){value, point, trace_gathered(search->s, value, point)};
      search->bytes = bytes;
    }
  } else if (op_has(op, ELEMENTWISE)) {
    for (int i = 0; i < op->operand_count; i++)
      if (type_rank(operand_type(op, i)) == type_rank(value->type))
        search_loads(search, op_operand(op, i), point);
  }
}

/* The largest load that the value is computed from, for the lanes of `s`, which gains no code. */
static Load largest_load(const Scope *s, Value *value, const Point *point) {
  Search search = {scope_beside(s)};
  search_loads(&search, value, point);
  return search.largest;
}

/* What that buffer holds, or the gemm's element if there is none. */
static const Type *raw_type(const Gemm *g, Operand operand, const Index *rows) {
  Scope *s = scope_create(g->k, NULL, 1);
  Place place = loader_place(g, s, operand, rows, (Reading){false, 1});
  Value *buffer = largest_load(s, operand.value, place.point).address.buffer;
  return buffer ? buffer->type->element : g->element;
}

/* How many bytes of such a run one access can take, or 0 if they do not lie side by side. */
static int64_t run_access(const Gemm *g, Operand operand, const Index *rows, Reading reading) {
  Scope *s = scope_create(g->k, NULL, reading.run);
  Place place = loader_place(g, s, operand, rows, reading);
  Address address = largest_load(s, operand.value, place.point).address;
  const Index *first;
  int64_t bytes;
  return address.buffer && lanes_agree(s, place.bounds) &&
                 address_is_run(g->k, address, s->lane, s->run, &first, &bytes)
             ? bytes
             : 0;
}

/* Whether the next row is nearer in memory than the next k. Only the first of each is compared,
 * since a row or a k that counts several dimensions has no one stride. */
static bool lies_along_rows(const Gemm *g, Operand operand) {
  Algebra *a = g->k->algebra;
  const Index *zero = index_constant(a, 0), *one = index_constant(a, 1);
  const Index *places[][2] = {{zero, zero}, {one, zero}, {zero, one}};
  double distances[3];
  for (int i = 0; i < 3; i++) {
    Address address = largest_load(scope_create(g->k, NULL, 1), operand.value,
                                   operand_point(g, operand, zero, places[i][0], places[i][1]))
                          .address;
    if (!address.buffer)
      return false;
    distances[i] = typical_size(address.offset);
  }
  double row = fabs(distances[1] - distances[0]), k = fabs(distances[2] - distances[0]);
  return row && (row < k || !k);
}

Reading choose_reading(const Gemm *g, Operand operand, const Index *rows) {
  int64_t raw_bytes = element_bytes(raw_type(g, operand, rows));
  for (int run = 16 / (int)element_bytes(g->element); run > 1; run /= 2)
    for (int transposed = 0; transposed < 2; transposed++) {
      /* A ragged group may start within a run of rows. */
      if (transposed && g->scheduler->cuts_rows && operand.value == g->a.value)
        continue;
      Reading reading = {transposed, run};
      if (index_alignment(transposed ? rows : g->depth, run) == run &&
          run_access(g, operand, rows, reading) >= MIN(run * raw_bytes, 16))
        return reading;
    }
  return (Reading){!index_is(rows, 1) && (index_is(g->depth, 1) || lies_along_rows(g, operand)), 1};
}

void define_loader(const Gemm *g, const char *name, Operand operand, const Index *rows,
                   Reading reading) {
  Kernel *k = g->k;
  Scope *s = scope_create(k, NULL, reading.run);
  emit_operand(s, operand.value, loader_place(g, s, operand, rows, reading).point, g->element);
  scope_define(
      s, format(k->arena, "Run<Element, %d> %s(Int batch, Int row, Int k)", reading.run, name));
}

static bool has_symbol(const Index *index) {
  for (size_t i = 0; i < index->count; i++)
    for (size_t j = 0; j < index->terms[i].degree; j++)
      if (index->terms[i].atoms[j]->kind == ATOM_SYMBOL)
        return true;
  return false;
}

Feed choose_feed(const Gemm *g, Operand operand, const Index *rows) {
  Reading reading = choose_reading(g, operand, rows);
  Scope *s = scope_create(g->k, NULL, reading.run);
  Place place = loader_place(g, s, operand, rows, reading);
  Address largest = largest_load(s, operand.value, place.point).address;
  LoadedRun run = loaded_run(s, operand.value, place.point);
  return (Feed){reading,
                largest.buffer && !lies_in_memory(operand.value),
                (!largest.buffer || has_symbol(largest.offset)) + 2 * (place.bounds.count > 0),
                reading.run * (int)element_bytes(raw_type(g, operand, rows)),
                largest.buffer,
                run.access_bytes == 16 && run.first.buffer->type->element == g->element};
}

/* How make() comes by its other loads. */
typedef struct Sources {
  const Index *k, *lane_of_k;
  Scope *prepare;
  Text members; /* Of Fixed. */
  bool is_guarded;
} Sources;

static bool take_load(Scope *s, Address address, Code *code) {
  Sources *sources = s->context;
  Kernel *k = s->k;
  if (sources->is_guarded || index_depends_on(k->algebra, address.offset, sources->k) ||
      index_depends_on(k->algebra, address.offset, sources->lane_of_k))
    return false;
  const char *name = kernel_name(k, "load");
  text_printf(&sources->members, " Run<%s, %d> %s;", stored_type(k, address.buffer->type->element),
              s->run, name);
  text_printf(&sources->prepare->inside, "fixed.%s[lane] = %s;\n", name,
              emit_load(sources->prepare, address).text);
  *code = lane_code(s, format(k->arena, "fixed.%s", name));
  return true;
}

static void define_address(const Gemm *g, const char *name, Operand operand, const Index *rows,
                           Reading reading) {
  Kernel *k = g->k;
  Scope *s = scope_create(k, NULL, reading.run);
  Address first =
      loaded_run(s, operand.value, loader_place(g, s, operand, rows, reading).point).first;
  const char *offset = index_code(s, first.offset).text;
  text_printf(&s->after, "return %s + (%s);\n", kernel_parameter(k, first.buffer, READ), offset);
  scope_define(s, format(k->arena, "const Element *address(%s, Int batch, Int row, Int k)", name));
}

void define_feed(const Gemm *g, const char *name, Operand operand, const Index *rows,
                 Reading reading, bool is_direct) {
  Kernel *k = g->k;
  Feed feed = choose_feed(g, operand, rows);
  Scope *fetch = scope_create(k, NULL, reading.run), *prepare = scope_beside(fetch),
        *make = scope_beside(fetch);
  Place place = loader_place(g, fetch, operand, rows, reading);
  Load fetched = largest_load(fetch, operand.value, place.point);
  Sources sources = {
      place.k, reading.transposed ? place.k : fetch->lane, prepare, {k->arena}, place.bounds.count};
  const char *raw = stored_type(k, raw_type(g, operand, rows));
  text_printf(&prepare->before, "%s::Fixed fixed;\n", name);
  text_append(&prepare->after, "return fixed;\n");
  if (feed.computes && sources.is_guarded) {
    const char *inside = bounds_code(make, place.bounds);
    text_printf(&make->before, "if (!(%s)) return {};\n", inside);
  }
  guard_loader(fetch, fetched.value);
  if (fetched.value) {
    scope_return(fetch, raw, emit_bits(fetch, fetched.value, fetched.point));
    scope_remember(make, fetched.value->op, fetched.point, lane_code(make, "fetched"));
    make->intercept = take_load;
    make->context = &sources;
    emit_operand(make, operand.value, place.point, g->element);
  } else {
    emit_operand(fetch, operand.value, place.point, g->element);
    text_append(&make->after, "return fetched;\n");
  }
  kernel_printf(k,
                "\n  struct %s {\n    static constexpr int RUN = %d;\n"
                "    static constexpr bool TRANSPOSED = %s, IS_COMPUTED = %s, IS_GUARDED = %s;\n"
                "    static constexpr bool IS_DIRECT = %s;\n"
                "    using Fetched = Run<%s, RUN>;\n    struct Fixed {%s };\n  };\n",
                name, reading.run, bool_text(reading.transposed), bool_text(feed.computes),
                bool_text(sources.is_guarded), bool_text(is_direct), raw,
                text_string(&sources.members));
  if (is_direct)
    define_address(g, name, operand, rows, reading);
  if (sources.is_guarded) {
    Scope *has = scope_create(k, NULL, 1);
    const char *inside = bounds_code(has, place.bounds);
    text_printf(&has->after, "return %s;\n", inside);
    scope_define(has, format(k->arena, "bool has(%s, Int batch, Int row, Int k)", name));
  }
  scope_define(prepare, format(k->arena, "%s::Fixed prepare(%s, Int batch, Int row)", name, name));
  scope_define(fetch,
               format(k->arena, "%s::Fetched fetch(%s, Int batch, Int row, Int k, bool inside)",
                      name, name));
  scope_define(make, format(k->arena,
                            "Run<%s, %d> make(%s, const %s::Fixed &fixed, "
                            "const %s::Fetched &fetched, Int batch, Int row, Int k)",
                            stored_type(k, g->element), reading.run, name, name, name));
}
