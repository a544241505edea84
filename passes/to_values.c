/* Turns ops on buffers into loads, ops on values and stores, then drops the loads and stores that
 * only carried a value from one op to the next.
 *
 * Before:  lmhlo.abs(%x, %t)
 *          lmhlo.negate(%t, %y)
 * After:   %a = mhlo.abs (to_tensor %x)
 *          materialize_in_destination (mhlo.negate %a) in %y
 */
#include "conversions.h"
#include "dialects/control.h"
#include "footprints.h"
#include "passes/pass.h"
#include "strides.h"
#include "tidy.h"

#include <limits.h>

/* Both keep their names. A gemm that adds to its output is a gemm_bias on values. */
static void build_value_gemm(Builder *b, const Op *op) {
  Value *output = op_operand(op, op_port_named(op, "output")), *operands[3];
  bool adds = op_float(op, "beta", 0) != 0;
  size_t count = adds ? 3 : 2;
  for (size_t i = 0; i < count; i++)
    operands[i] = build_load(b, op_operand(op, (int)i));
  const Type *type = type_tensor(b->m, output->type->shape, output->type->element);
  build_store(
      b, build_value(b, adds ? OP_GEMM_BIAS : OP_GEMM, (Values){operands, count}, type, op->attrs),
      output);
}

/* True if any op was on buffers. */
static bool convert_ops(Module *m, Block *body) {
  bool converted = false;
  for (Op *op = body->first, *next; op; op = next) {
    next = op->next;
    Op *previous = op->previous;
    Builder b = builder_before(m, op);
    if (op->kind == OP_FUSION || op->kind == OP_VALUE_FUSION) {
      dissolve_fusion(op);
      next = previous ? previous->next : body->first;
    } else if (op_has_value_form(op)) {
      (op->kind == OP_GEMM || op->kind == OP_GEMM_BIAS ? build_value_gemm : build_value_form)(&b,
                                                                                              op);
      op_erase(op);
      converted = true;
    }
  }
  return converted;
}

/* Loads with equal keys may be of identical views. */
typedef struct LoadKey {
  Span pieces;
  const Type *type;
} LoadKey;

static bool can_stand_for(const Op *access, const Value *value, const Op *load) {
  return value->type == load->results->type &&
         buffers_identical(accessed_buffer(access), accessed_buffer(load));
}

static bool is_temporary(const Op *function, Value *buffer) {
  const Value *root = buffer_footprint(buffer).root;
  return root->op ? root->op->kind == OP_ALLOC
                  : argument_is_temporary(function, (size_t)root->index);
}

/* Lists the dimensions of a view without gaps, from major to minor. */
static bool memory_order(const Type *view, int64_t *order) {
  Layout layout;
  if (!static_layout(view, &layout) || !buffer_is_dense(view))
    return false;
  order_by_stride(&layout, type_rank(view), order);
  return true;
}

/* What the load would see of the stored value, if the two views have the very same elements. */
static Value *build_other_view(Module *m, const Op *store, Op *load) {
  Value *from = accessed_buffer(store), *to = accessed_buffer(load), *value = op_operand(store, 0);
  Footprint a = buffer_footprint(from), b = buffer_footprint(to);
  int64_t stored[MAX_RANK], loaded[MAX_RANK], shape[MAX_RANK], back[MAX_RANK];
  if (!a.exact || !b.exact || a.root != b.root || a.begin != b.begin || a.end != b.end ||
      from->type->element != to->type->element || !type_is_static(value->type) ||
      !type_is_static(load->results->type) || !is_temporary(op_parent(load), from) ||
      !memory_order(from->type, stored) || !memory_order(to->type, loaded))
    return NULL;
  size_t rank = to->type->shape.count;
  for (size_t i = 0; i < rank; i++) {
    shape[i] = to->type->shape.at[loaded[i]];
    back[loaded[i]] = (int64_t)i;
  }
  Builder builder = builder_before(m, load);
  value = build_transpose(&builder, value, (Ints){stored, from->type->shape.count});
  value = build_value(&builder, OP_RESHAPE, VALUES(value),
                      type_tensor(m, (Ints){shape, rank}, to->type->element), NULL);
  return build_transpose(&builder, value, (Ints){back, rank});
}

/* What a loop or a branch loads or stores is no tensor to use after it. Its end hides a buffer's
 * accesses only by writing to it, which it cannot do to an empty one. */
static void forget_region(Op **ops, const Op *end) {
  for (int i = marker_partner(end)->number; i < end->number; i++)
    ops[i] = NULL;
}

/* Replaces a load by the value last stored to the same view, or else by an earlier load of it. */
static void forward_to_loads(Module *m, const Footprints *footprints, Block *body,
                             bool across_views) {
  Arena *arena = footprints->arena;
  Op **ops = NEW(arena, Op *, body->last->number + 1);
  Marks writes = marks_create(footprints);
  Map keys = {0}, loads = {0};
  FOR_EACH_OP_SAFELY (op, body) {
    ops[op->number] = op;
    if (op->kind == OP_END)
      forget_region(ops, op);
    if (op->kind != OP_TO_TENSOR) {
      marks_raise_accessed(&writes, op, WRITE, op->number);
      continue;
    }
    int written = marks_highest(&writes, accessed_buffer(op));
    const Op *writer = ops[written];
    Value *stored = !writer || writer->kind != OP_MATERIALIZE          ? NULL
                    : can_stand_for(writer, op_operand(writer, 0), op) ? op_operand(writer, 0)
                    : across_views ? build_other_view(m, writer, op)
                                   : NULL;
    if (stored) {
      value_replace(op->results, stored);
      continue;
    }
    LoadKey key = {footprints_pieces(footprints, accessed_buffer(op)), accessed_buffer(op)->type};
    void **slot = map_slot_of(arena, &loads, map_intern(arena, &keys, &key, sizeof key));
    const Op *earlier = *slot;
    if (earlier && ops[earlier->number] && earlier->number > written &&
        can_stand_for(earlier, earlier->results, op))
      value_replace(op->results, earlier->results);
    else
      *slot = op;
  }
}

static bool covers(Value *outer, Value *inner) {
  Footprint a = buffer_footprint(outer), b = buffer_footprint(inner);
  return buffers_identical(outer, inner) ||
         (a.exact && b.exact && root_identity(a.root) == root_identity(b.root) &&
          a.begin <= b.begin && b.end <= a.end && buffer_is_dense(outer->type));
}

/* Walks backward, so a higher mark is a sooner access, and a dead load keeps no store alive. */
static void erase_dead_stores(const Footprints *footprints, Op *function) {
  Block *body = op_body(function);
  Op **ops = NEW(footprints->arena, Op *, body->last->number + 1);
  Marks reads = marks_create(footprints), writes = marks_create(footprints);
  FOR_EACH_OP_BACKWARD (op, body) {
    bool dead = op_is_dead(op);
    if (op->kind == OP_MATERIALIZE) {
      Value *buffer = accessed_buffer(op);
      int read = marks_highest(&reads, buffer), written = marks_highest(&writes, buffer);
      const Op *writer = written > read ? ops[INT_MAX - written] : NULL;
      dead = (!read && is_temporary(function, buffer)) ||
             (writer && writer->kind == OP_MATERIALIZE && covers(accessed_buffer(writer), buffer));
    }
    if (dead) {
      op_erase(op);
      continue;
    }
    ops[op->number] = op;
    marks_raise_accessed(&reads, op, READ, INT_MAX - op->number);
    marks_raise_accessed(&writes, op, WRITE, INT_MAX - op->number);
  }
}

static void forward_stores(Module *m, Op *function, bool across_views) {
  Arena arena = arena_like(&m->arena);
  Footprints footprints = footprints_create(&arena, function);
  number_ops(op_body(function));
  forward_to_loads(m, &footprints, op_body(function), across_views);
  erase_dead_stores(&footprints, function);
  arena_destroy(&arena);
}

void forward_across_views(Module *m, Op *function) { forward_stores(m, function, true); }

bool function_to_values(Module *m, Op *function) {
  if (!function_is_straight(function))
    return true;
  flatten_control_flow(m, function, true);
  bool converted = convert_ops(m, op_body(function));
  /* Before any buffer goes, so that the asserts on its sizes stay. */
  if (!tidy_function(m, function))
    return false;
  forward_stores(m, function, false);
  if (converted)
    op_compact_regions(m, function);
  return true;
}

static bool run(Module *m, Op *function, const Step *step) {
  return function_to_values(m, function);
}

const Pass to_values_pass = {
    .name = "to-values",
    .title = "ToValues",
    .help = "Turn ops on buffers into loads, ops on tensors and stores",
    .scope = ON_FUNCTION,
    .needs_shapes = true,
    .run = run,
};
