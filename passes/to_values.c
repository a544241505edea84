/* Turns ops on buffers into loads, ops on values and stores, then drops the loads and stores that
 * only carried a value from one op to the next.
 *
 * Before:  lmhlo.abs(%x, %t)
 *          lmhlo.negate(%t, %y)
 * After:   %a = mhlo.abs (to_tensor %x)
 *          materialize_in_destination (mhlo.negate %a) in %y
 */
#include "footprints.h"
#include "passes/pass.h"
#include "values.h"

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

static void convert_ops(Module *m, Block *body) {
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
    }
  }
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

/* Replaces a load by the value last stored to the same view, or else by an earlier load of it. */
static void forward_to_loads(const Footprints *footprints, Block *body) {
  Arena *arena = footprints->arena;
  Op **ops = NEW(arena, Op *, body->last->number + 1);
  Marks writes = marks_create(footprints);
  Map keys = {0}, loads = {0};
  FOR_EACH_OP_SAFELY (op, body) {
    ops[op->number] = op;
    if (op->kind != OP_TO_TENSOR) {
      marks_raise_accessed(&writes, op, WRITE, op->number);
      continue;
    }
    int written = marks_highest(&writes, accessed_buffer(op));
    const Op *writer = ops[written];
    if (writer && writer->kind == OP_MATERIALIZE &&
        can_stand_for(writer, op_operand(writer, 0), op)) {
      value_replace(op->results, op_operand(writer, 0));
      continue;
    }
    LoadKey key = {footprints_pieces(footprints, accessed_buffer(op)), accessed_buffer(op)->type};
    void **slot = map_slot_of(arena, &loads, map_intern(arena, &keys, &key, sizeof key));
    const Op *earlier = *slot;
    if (earlier && earlier->number > written && can_stand_for(earlier, earlier->results, op))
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

static bool is_temporary(const Op *function, Value *buffer) {
  const Value *root = buffer_footprint(buffer).root;
  return root->op ? root->op->kind == OP_ALLOC
                  : argument_is_temporary(function, (size_t)root->index);
}

/* Walks backward, so a higher mark is a sooner access, and a dead load keeps no store alive. */
static void erase_dead_stores(const Footprints *footprints, Op *function) {
  Block *body = op_body(function);
  Op **ops = NEW(footprints->arena, Op *, body->last->number + 1);
  Marks reads = marks_create(footprints), writes = marks_create(footprints);
  for (Op *op = body->last, *previous; op; op = previous) {
    previous = op->previous;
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

bool function_to_values(Module *m, Op *function) {
  if (!function_is_straight(function))
    return true;
  Block *body = op_body(function);
  convert_ops(m, body);
  /* Before any buffer goes, so that the asserts on its sizes stay. */
  Sizes *sizes = tidy_function(m, function);
  if (!sizes)
    return false;
  sizes_destroy(sizes);

  Arena arena = arena_like(&m->arena);
  Footprints footprints = footprints_create(&arena, function);
  number_ops(body);
  forward_to_loads(&footprints, body);
  erase_dead_stores(&footprints, function);
  arena_destroy(&arena);
  return true;
}

static bool run(Module *m, Op *function, const Step *step) {
  return function_to_values(m, function);
}

const Pass to_values_pass = {
    "to-values", "ToValues",           "Turn ops on buffers into loads, ops on tensors and stores",
    ON_FUNCTION, .needs_shapes = true, .run = run};
