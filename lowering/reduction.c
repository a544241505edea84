/* Makes the code that the row and the column kernel of a reduction share. */
#include "reduction.h"
#include "dialects/product.h"
#include "ir/scalar.h"

#include <math.h>

/* Whether a region gives this result by one op with an identity, on that result's two arguments. */
static bool combines_simply(const Op *reduce, int result) {
  const Op *op = commutative_combiner(op_body(reduce), result);
  bool orders = op && (op->kind == OP_MAXIMUM || op->kind == OP_MINIMUM);
  return op && !(orders && op->results->type->element->kind == TYPE_COMPLEX);
}

/* That op, if every result has one. Otherwise another result may depend on this one's seed. */
static const Op *simple_combiner(const Op *reduce, int result) {
  for (int i = 0; i < reduce->result_count; i++)
    if (!combines_simply(reduce, i))
      return NULL;
  return op_operand(op_body(reduce)->last, result)->op;
}

static const char *identity_code(Kernel *k, OpKind kind, const Type *element) {
  const Type *type = accumulator_type(k->m, element, element);
  int64_t highest = type_is_integral(type)
                        ? (int64_t)low_bits(UINT64_MAX, type->width - !type_is_unsigned(type))
                        : 0;
  Scalar identity = kind == OP_MULTIPLY  ? (Scalar){1, 1}
                    : kind == OP_MAXIMUM ? (Scalar){~highest, -INFINITY}
                    : kind == OP_MINIMUM ? (Scalar){highest, INFINITY}
                    : kind == OP_AND     ? (Scalar){-1}
                                         : (Scalar){0, -0.0, -0.0};
  uint64_t bits[2];
  scalar_store(type, bits, identity);
  return constant_code(k, type, bits);
}

/* Calls `visit` for each accumulator of a phase, and joins what it gives with commas. */
typedef const char *Accumulator(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                                const void *context);

static const char *each_accumulator(const Reduction *r, Scope *s, size_t phase, Accumulator *visit,
                                    const void *context) {
  Text list = {.arena = r->k->arena};
  OpList reduces = r->phases.at[phase].reduces;
  int field = 0;
  for (size_t i = 0; i < reduces.count; i++)
    for (int j = 0; j < reduces.at[i]->result_count; j++, field++)
      text_printf(&list, "%s%s", field ? ", " : "", visit(r, s, reduces.at[i], j, field, context));
  return text_string(&list);
}

static const Point *no_point(const Reduction *r) { return point_create(r->k->algebra, NULL, 0); }

static const char *declare_field(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                                 const void *context) {
  kernel_printf(r->k, "    %s a%d;\n", computed_type(r->k, reduce->results[result].type->element),
                field);
  return "";
}

static const char *combine_field(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                                 const void *context) {
  const Block *body = op_body(reduce);
  for (int i = 0; !result && i < 2 * reduce->result_count; i++)
    scope_remember(s, body->arguments.at[i], no_point(r),
                   (Code){format(r->k->arena, "%c.a%d", "xy"[i / reduce->result_count],
                                 field + i % reduce->result_count)});
  return emit_value(s, op_operand(body->last, result), no_point(r)).text;
}

/* Every thread starts from the seed. With an identity, the initial value joins once, at the end.
 * Any other region has only the initial value to start from, as its specification allows. */
static const char *seed_field(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                              const void *context) {
  const Op *combiner = simple_combiner(reduce, result);
  return combiner
             ? identity_code(r->k, combiner->kind, combiner->results->type->element)
             : emit_value(s, op_operand(reduce, reduce->result_count + result), no_point(r)).text;
}

void reduction_declare(const Reduction *r, int threads, int run) {
  Kernel *k = r->k;
  kernel_include(k, "scalar");
  kernel_include(k, "reduction");
  int64_t work = saturating_multiply(index_highest(r->rows), index_highest(r->slices));
  kernel_declare_int(k, MAX(work, index_highest(r->columns)));
  kernel_printf(k, "  static constexpr int THREADS = %d, RUN = %d;\n", threads, run);
  define_size(k, "rows", r->rows);
  define_size(k, "columns", r->columns);
  define_size(k, "slices", r->slices);
  reduction_declare_partials(r);
}

void reduction_declare_partials(const Reduction *r) {
  Kernel *k = r->k;
  for (size_t phase = 0; phase < r->phases.count; phase++) {
    kernel_printf(k, "\n  struct alignas(%d) Partial%zu {\n", r->phases.at[phase].bytes > 4 ? 8 : 4,
                  phase);
    each_accumulator(r, NULL, phase, declare_field, NULL);
    kernel_printf(k, "  };\n");
    Scope *combine = scope_create(k, NULL, 1), *seed = scope_create(k, NULL, 1);
    text_printf(&combine->after, "return {%s};\n",
                each_accumulator(r, combine, phase, combine_field, NULL));
    scope_define(combine, format(k->arena, "Partial%zu combine(Partial%zu x, Partial%zu y)", phase,
                                 phase, phase));
    text_printf(&seed->after, "return {%s};\n", each_accumulator(r, seed, phase, seed_field, NULL));
    scope_define(seed, format(k->arena, "Partial%zu seed%zu()", phase, phase));
  }
}

typedef struct Place {
  const Index *row, *column;
  Code partial;
  const char *condition;
} Place;

static const Point *full_point(const Reduction *r, const Index *row, const Index *column) {
  const Index *at[MAX_RANK] = {0};
  point_spread(r->k, at, r->shape, r->kept, row);
  point_spread(r->k, at, r->shape, r->folded, column);
  return point_create(r->k->algebra, at, r->shape->rank);
}

/* The results keep their dimensions in order, whichever way the rows are counted. */
static const Point *drop_folded(const Reduction *r, const Point *point) {
  const Index *at[MAX_RANK] = {0};
  size_t rank = 0;
  for (size_t i = 0; i < point->rank; i++)
    if (ints_find(r->kept, (int64_t)i) >= 0)
      at[rank++] = point->at[i];
  return point_create(r->k->algebra, at, rank);
}

static const Point *row_point(const Reduction *r, const Index *row) {
  return drop_folded(r, full_point(r, row, index_constant(r->k->algebra, 0)));
}

static Address partial_address(const Reduction *r, int field, const Index *row,
                               const Index *slice) {
  return (Address){r->partials[field],
                   index_add(r->k->algebra, index_multiply(r->k->algebra, slice, r->rows), row)};
}

static const char *input_field(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                               const void *context) {
  const Place *place = context;
  if (r->part == MERGE)
    return format(r->k->arena, "widen(%s)",
                  emit_load(s, partial_address(r, field, place->row, place->column)).text);
  return emit_value(s, op_operand(reduce, result), full_point(r, place->row, place->column)).text;
}

void reduction_accumulate(const Reduction *r, Scope *s, size_t phase, const Index *row,
                          const Index *column, const char *partial) {
  const char *inputs = each_accumulator(r, s, phase, input_field, &(Place){row, column});
  text_printf(&s->inside, "%s = combine(%s, Partial%zu{%s});\n", partial, partial, phase, inputs);
}

static const char *bind_field(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                              const void *context) {
  const Place *place = context;
  Kernel *k = r->k;
  Code code = {format(k->arena, "%s.a%d", place->partial.text, field), place->partial.varies};
  const Op *combiner = simple_combiner(reduce, result);
  if (combiner) {
    Code operands[] = {
        emit_value(s, op_operand(reduce, reduce->result_count + result), no_point(r)), code};
    code.text = elementwise_code(k, combiner, operands);
  }
  Value *value = &reduce->results[result];
  scope_bind(s, value, row_point(r, place->row),
             scope_let(s, computed_type(k, value->type->element), "total", code));
  return "";
}

void reduction_bind(const Reduction *r, Scope *s, size_t phase, const Index *row, Code partial) {
  if (r->part != SLICES)
    each_accumulator(r, s, phase, bind_field, &(Place){row, .partial = partial});
}

void reduction_store_full(const Reduction *r, Scope *s, const Index *row, const Index *column,
                          const char *condition) {
  if (r->part != MERGE)
    emit_stores_at(s, r->full_stores, r->shape, full_point(r, row, column), condition);
}

static const char *store_field(const Reduction *r, Scope *s, Op *reduce, int result, int field,
                               const void *context) {
  const Place *place = context;
  emit_store(
      s, partial_address(r, field, place->row, place->column),
      (Code){format(r->k->arena, "%s.a%d", place->partial.text, field), place->partial.varies},
      place->condition);
  return "";
}

void reduction_store_rows(const Reduction *r, Scope *s, const Index *row, const char *slice,
                          Code partial, const char *condition) {
  if (r->part == SLICES)
    each_accumulator(
        r, s, 0, store_field,
        &(Place){row, index_variable(r->k->algebra, slice, r->slices, 1), partial, condition});
  else
    emit_stores_at(s, r->row_stores, drop_folded(r, r->shape), row_point(r, row), condition);
}
