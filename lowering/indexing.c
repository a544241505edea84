/* Picks the kernels of an indexing fusion, and makes the code that they share. */
#include "indexing.h"
#include "dialects/fusion.h"

bool launch_and_restart(Kernel *k, Launch launch) {
  bool ok = kernel_launch(k, launch);
  k->parameters.count = k->problem.length = 0;
  k->name_count = 0;
  return ok;
}

const Type *counting_type(Kernel *k, const Index *count) {
  return type_integer(k->m, index_highest(count) <= ASSUMED_HIGHEST ? 32 : 64);
}

int dividing_run(const Type *element, const Index *innermost, const Index *count) {
  int64_t run = index_alignment(innermost, MIN(16 / element_bytes(element), 8));
  while (run > 1 && index_highest(count) < run * INDEXING_THREADS * 16)
    run /= 2;
  return (int)run;
}

bool launch_points(Kernel *k, const char *name, Value *space, PointCode *emit, const Op *op) {
  const Point *shape = kernel_shape(k, space);
  const Index *count = point_product(k->algebra, shape), *at[MAX_RANK] = {0};
  if (index_is(count, 0))
    return true;
  Op **store = fusion_stores(k).at;
  while (op_operand(*store, 0)->op != op)
    store++;
  Ints order = memory_order(k, op_operand(*store, 1));
  int run = dividing_run(space->type->element,
                         order.count ? shape->at[order.at[order.count - 1]] : count, count);
  kernel_declare_int(k, index_highest(count));
  declare_loop(k, count, INDEXING_THREADS, run);
  Scope *s = scope_create(k, NULL, run);
  point_spread(k, at, shape, order, scope_axis(s, "first", count));
  emit(s, point_create(k->algebra, at, shape->rank), op);
  scope_define(s, "void apply_run(Int first)");
  return launch_and_restart(
      k, (Launch){name, "loop", format(k->arena, "%s, %d a thread", name, run),
                  host_ceil_divide(k, host_size(k, count), (int64_t)run * INDEXING_THREADS),
                  .threads = INDEXING_THREADS});
}

int declare_record(Kernel *k, const char *name, Types elements) {
  int64_t widest = 4;
  for (size_t i = 0; i < elements.count; i++)
    widest = MAX(widest, element_bytes(elements.at[i]));
  int64_t bytes = widest * (int64_t)elements.count, alignment = bytes > 4 ? 8 : 4;
  kernel_printf(k, "\n  struct alignas(%d) %s {\n", (int)MAX(alignment, widest), name);
  for (size_t i = 0; i < elements.count; i++)
    kernel_printf(k, "    %s a%zu;\n", computed_type(k, elements.at[i]), i);
  kernel_printf(k, "  };\n");
  return (int)round_up(bytes, alignment);
}

int declare_combiner(Kernel *k, const Op *op) {
  const Block *body = combiner_of(op);
  int count = op->result_count;
  const Type **elements = NEW(k->arena, const Type *, count);
  const Point *scalar = point_create(k->algebra, NULL, 0);
  Scope *s = scope_create(k, NULL, 1);
  for (int i = 0; i < 2 * count; i++) {
    elements[i % count] = body->arguments.at[i]->type->element;
    scope_remember(s, body->arguments.at[i], scalar,
                   (Code){format(k->arena, "%c.a%d", "xy"[i / count], i % count)});
  }
  int bytes = declare_record(k, "State", (Types){elements, (size_t)count});
  for (int i = 0; i < count; i++)
    text_printf(&s->after, "%s%s", i ? ", " : "return {",
                emit_value(s, op_operand(body->last, i), scalar).text);
  text_append(&s->after, "};\n");
  scope_define(s, "State combine(State x, State y)");
  return bytes;
}

Code emit_state(Scope *s, const Op *op, int first, const Point *point) {
  Text text = {.arena = s->k->arena};
  bool varies = false;
  for (int i = 0; i < op->result_count; i++) {
    Code member = emit_value(s, op_operand(op, first + i), point);
    text_printf(&text, "%s%s", i ? ", " : "State{", member.text);
    varies |= member.varies;
  }
  text_append(&text, "}");
  return (Code){text_string(&text), varies};
}

void store_result(Scope *s, const Value *result, const Point *point, Code code) {
  FOR_EACH_USE (use, result)
    if (use->user->kind == OP_MATERIALIZE)
      emit_store(s, address_of(s->k, op_operand(use->user, 1), point), code, NULL);
}

void store_state(Scope *s, const Op *op, const Point *point, const char *state) {
  for (int i = 0; i < op->result_count; i++)
    store_result(s, &op->results[i], point,
                 (Code){format(s->k->arena, "%s.a%d", state, i), s->run > 1});
}

Value *scratch_records(Kernel *k, Value *count, int bytes, int field) {
  return host_scratch(k, host_apply(k, OP_MULI, count, host_constant(k, bytes)),
                      type_integer(k->m, 8), field);
}

void define_records(Kernel *k, const char *name, const char *type, Value *scratch, Access access) {
  type = format(k->arena, "%s%s *", access & WRITE ? "" : "const ", type);
  kernel_printf(k, "  DEVICE %s%s() const { return reinterpret_cast<%s>(%s); }\n", type, name, type,
                kernel_parameter(k, scratch, access));
}

bool lower_indexing(Kernel *k) {
  const Op *op = op_body(k->fusion)->last;
  while (op_fusion_kind(op) != FUSION_INDEXING)
    op = op->previous;
  OpList stores = fusion_stores(k);
  for (size_t i = 0; i < stores.count; i++)
    if (op_operand(stores.at[i], 0)->op != op)
      kernel_fail(k, op, "must be all that its fusion stores; --compile regroups such ops");
  if (k->failed)
    return false;
  if (op_updates(op))
    return lower_updating(k, op);
  if (op->kind == OP_SORT || op->kind == OP_TOP_K)
    return lower_sort(k, op);
  return pooling_of(k->m, op).scanned < 0 ? lower_pooling(k, op) : lower_scan(k, op);
}
