/* An op's number is its time. A kernel reads a load's buffer at its own time, not the load's, and
 * makes a direct store early, so both must be shown to change nothing. */
#include "placement.h"
#include "footprints.h"
#include "strides.h"

bool op_computes(const Op *op) {
  return op->result_count && op->dialect & COMPUTE_DIALECTS && op->kind != OP_CONSTANT &&
         !op_is_leaf(op) && !op_is_barrier(op);
}

static bool is_stored(const Value *value) {
  FOR_EACH_USE (use, value)
    if (use->user->kind == OP_MATERIALIZE)
      return true;
  return false;
}

/* Leaves in each result's number the time of its last use, directly or through aliases. */
static void find_last_uses(Module *m, Block *body, Placement *placements) {
  for (Op *op = body->last; op; op = op->previous) {
    placements[op->number].is_alias = op_is_strided(m, op) && !is_stored(op->results);
    for (Value *value = op->results; value < op->results + op->result_count; value++) {
      value->number = op->number;
      FOR_EACH_USE (use, value) {
        const Op *user = op_within(use->user, body);
        int time = placements[user->number].is_alias ? user->results->number : user->number;
        value->number = MAX(value->number, time);
      }
    }
  }
}

typedef struct Placer {
  Arena *arena;
  Placement *placements;
  const int *next_writes;
  Marks reads, writes; /* The latest times at which the ops so far really touch each byte. */
  int last_marker;     /* No store moves above it. */
} Placer;

/* A kernel keeps no order among its own stores, but they may be columns of one matrix. */
static bool follows_all_writes(const Placer *placer, const Op *kernel, Value *buffer) {
  int written = marks_highest(&placer->writes, buffer);
  ValueList stored = placer->placements[kernel->number].stored;
  for (size_t i = 0; written == kernel->number && i < stored.count; i++)
    if (buffers_overlap(stored.at[i], buffer))
      return false;
  return written <= kernel->number;
}

static void place_store(Placer *placer, const Op *store) {
  Value *value = op_operand(store, 0), *buffer = accessed_buffer(store);
  const Op *kernel = value->op;
  Placement *placement = &placer->placements[store->number];
  int time = store->number;
  if (kernel && placer->placements[kernel->number].computes &&
      kernel->number > placer->last_marker &&
      (!buffer->op || buffer->op->number < kernel->number) &&
      marks_highest(&placer->reads, buffer) <= kernel->number &&
      follows_all_writes(placer, kernel, buffer)) {
    placement->is_home =
        placer->next_writes[store->number] >= value->number &&
        (has_one_use(value) || ints_equal(value->type->shape, buffer->type->shape));
    placement->is_direct = true;
    if (op_needs_homes(kernel)) {
      bool *housed = &placer->placements[kernel->number].housed[value->index];
      placement->is_direct = placement->is_home = placement->is_home && !*housed;
      *housed |= placement->is_home;
    }
    if (placement->is_direct) {
      time = kernel->number;
      PUSH(placer->arena, placer->placements[kernel->number].stored, buffer);
    }
  }
  marks_raise(&placer->writes, buffer, time);
  if (placement->is_home && !has_one_use(value))
    marks_raise(&placer->reads, buffer, value->number);
}

Placement *place_values(Module *m, Arena *arena, Op *function) {
  Block *body = op_body(function);
  Placement *placements = NEW(arena, Placement, number_ops(body) + 1);
  find_last_uses(m, body, placements);
  Footprints footprints = footprints_create(arena, function);
  Placer placer = {arena, placements, footprints_next_writes(&footprints, body),
                   marks_create(&footprints), marks_create(&footprints)};
  FOR_EACH_OP (op, body)
    if (op->kind == OP_TO_TENSOR) {
      bool copied = placer.next_writes[op->number] < op->results->number;
      placements[op->number].is_copied = copied;
      marks_raise(&placer.reads, accessed_buffer(op), copied ? op->number : op->results->number);
    } else if (op->kind == OP_MATERIALIZE) {
      place_store(&placer, op);
    } else {
      placer.last_marker = op_is_marker(op) ? op->number : placer.last_marker;
      placements[op->number].computes = op_computes(op);
      if (op_needs_homes(op))
        placements[op->number].housed = NEW(arena, bool, op->result_count);
      marks_raise_accessed(&placer.reads, op, READ, op->number);
      marks_raise_accessed(&placer.writes, op, WRITE, op->number);
    }
  return placements;
}
