#include "tidy.h"
#include "dialects/attention.h"

/* A kernel's arguments are limited to a few thousand bytes. */
enum { MAX_CONCATENATED = 32 };

/* Makes a scalar that the region captures one more input, which the region passes through. */
static Op *pass_through(Module *m, Op *reduce, Value *scalar) {
  Builder b = builder_before(m, reduce);
  Block *body = op_body(reduce);
  int count = reduce->result_count;
  ValueList operands = {0}, yielded = {0};
  LIST(const Type *) types = {0};
  for (int i = 0; i < 2 * count; i++) {
    PUSH(&m->arena, operands, op_operand(reduce, i));
    if (i == count - 1)
      PUSH(&m->arena, operands, build_broadcast(&b, scalar, (Ints){0}, op_operand(reduce, 0)));
  }
  PUSH(&m->arena, operands, scalar);
  for (int i = 0; i < count; i++)
    PUSH(&m->arena, types, reduce->results[i].type);
  PUSH(&m->arena, types, type_with_element(m, reduce->results->type, scalar->type->element));

  Op *wider =
      build_op(&b, OP_REDUCE, AS_VALUES(operands), (Types){types.at, types.count}, reduce->attrs);
  b = builder_at_end(m, op_body(wider), reduce->origin);
  for (size_t i = 0; i < operands.count; i++)
    block_add_argument(m, b.block, operands.at[types.count + i % types.count]->type, b.origin);
  for (int i = 0; i < 2 * count; i++)
    value_replace(body->arguments.at[i], b.block->arguments.at[i + (i >= count)]);
  while (body->first != body->last)
    op_move(b.block, NULL, body->first);
  for (int i = 0; i < count; i++) {
    PUSH(&m->arena, yielded, op_operand(body->last, i));
    value_replace(&reduce->results[i], &wider->results[i]);
  }
  PUSH(&m->arena, yielded, scalar);
  build_op(&b, OP_YIELD, AS_VALUES(yielded), NO_TYPES, NULL);
  FOR_EACH_OP (op, b.block)
    for (int i = 0; i < op->operand_count; i++)
      if (op_operand(op, i) == scalar)
        use_set(&op->operands[i], b.block->arguments.at[count]);
  op_erase(reduce);
  return wider;
}

/* Afterwards a reduce depends on its operands alone. */
static void close_reducer(Module *m, Op *reduce) {
  FOR_EACH_OP (op, op_body(reduce))
    for (int i = 0; i < op->operand_count; i++) {
      Value *value = op_operand(op, i);
      if (value_block(value) == op->block)
        continue;
      if (!defined_by(value, OP_CONSTANT) && !defined_by(value, OP_ARITH_CONSTANT)) {
        close_reducer(m, pass_through(m, reduce, value));
        return;
      }
      Builder b = builder_before(m, op);
      use_set(&op->operands[i],
              build_value(&b, OP_CONSTANT, NO_VALUES, value->type, value->op->attrs));
    }
}

/* Gives an indexing op's regions their own copies of the constants that they use. */
static void close_regions(Module *m, const Op *owner) {
  FOR_EACH_NESTED_OP (op, owner)
    for (int i = 0; i < op->operand_count; i++) {
      const Op *constant = defined_by(op_operand(op, i), OP_CONSTANT);
      Builder b = builder_before(m, op);
      if (constant && constant->block != op->block)
        use_set(&op->operands[i], build_duplicate(&b, constant)->results);
    }
}

static Value *build_concatenation(Builder *b, const Op *like, Values parts) {
  if (parts.count == 1)
    return parts.at[0];
  Value *groups[MAX_CONCATENATED];
  size_t step = (size_t)ceil_divide((int64_t)parts.count, MAX_CONCATENATED), count = 0;
  step = step == 1 ? 1 : MAX(step, MAX_CONCATENATED);
  const Type *type = like->results->type;
  int64_t shape[MAX_RANK], axis = op_integer(like, "dimension", 0);
  memcpy(shape, type->shape.at, type->shape.count * sizeof *shape);
  shape[axis] = 0;
  for (size_t i = 0; i < parts.count; i += step) {
    groups[count] =
        build_concatenation(b, like, (Values){parts.at + i, MIN(step, parts.count - i)});
    shape[axis] += groups[count++]->type->shape.at[axis];
  }
  return build_value(b, OP_CONCATENATE, (Values){groups, count},
                     type_tensor(b->m, (Ints){shape, type->shape.count}, type->element),
                     like->attrs);
}

/* O is required, and rng_dump may be all that gives the number of keys. */
static void drop_unused_results(Module *m, Op *op) {
  Attention a = attention_of(op);
  const Type *results[ATTENTION_TENSORS] = {0};
  ValueList kept = {0};
  for (int i = 0; i < ATTENTION_TENSORS; i++) {
    Value *value = a.tensors[i];
    if (a.ports[i] < op->operand_count)
      continue;
    a.tensors[i] = NULL;
    if (i == OUTPUT || value->uses || value == a.keys.value) {
      results[i] = value->type;
      PUSH(&m->arena, kept, value);
    }
  }
  if ((int)kept.count == op->result_count)
    return;
  Builder b = builder_before(m, op);
  Values captures = {op_operands(&m->arena, op).at + a.captures.first, (size_t)a.captures.count};
  Op *lean = build_attention(
      &b, a.tensors, results, captures,
      results[STATS] ? op->attrs : dictionary_with(m, op->attrs, "generate_stats", NULL));
  region_take(lean->regions, op->regions);
  for (size_t i = 0; i < kept.count; i++)
    value_replace(kept.at[i], &lean->results[i]);
  op_erase(op);
}

static void make_plain(Module *m, Op *op) {
  if (op_is_shorthand(op)) {
    decompose_op(m, op);
  } else if (op->kind == OP_REDUCE && op->result_count) {
    close_reducer(m, op);
  } else if (op_is_indexing(op)) {
    close_regions(m, op);
    if (op->kind == OP_REDUCE_WINDOW && op->result_count && !op_is_barrier(op))
      reduce_whole_window(m, op);
  } else if (op->kind == OP_ATTENTION && op->result_count > 1) {
    drop_unused_results(m, op);
  } else if (op->kind == OP_CONCATENATE && op->result_count &&
             op->operand_count > MAX_CONCATENATED) {
    Builder b = builder_before(m, op);
    value_replace(op->results, build_concatenation(&b, op, op_operands(&m->arena, op)));
  } else if (op->kind == OP_DEALLOC && defined_by(op_operand(op, 0), OP_ALLOC)) {
    op_erase(op); /* Passes move the last use, and the memory planner finds it for itself. */
  }
}

/* Makes the last operand of a `dynamic_` op a leaf. */
static void restate_shape(Module *m, Sizes *sizes, Op *op) {
  Use *shape = &op->operands[op->operand_count - 1];
  if (defined_by(shape->value, OP_FROM_ELEMENTS))
    return;
  Builder b = builder_before(m, op);
  Value *indices[MAX_RANK];
  int rank = type_rank(op->results->type);
  for (int i = 0; i < rank; i++)
    indices[i] = size_build(&b, sizes_find(sizes, (Extent){op->results, i}));
  use_set(shape, build_value(&b, OP_FROM_ELEMENTS, (Values){indices, (size_t)rank},
                             type_tensor(m, INTS(rank), type_index(m)), NULL));
}

static bool belongs_at_top(const Op *op) {
  return op->kind == OP_ASSERT || op->kind == OP_ALLOC ||
         (op_has(op, PURE) && op->results->type->kind != TYPE_TENSOR);
}

/* The top is the start of the function, or just after an op that may give or check a size. No op
 * after `last` belongs there. */
static void hoist(Block *body, const Op *last) {
  Op *top = NULL;
  FOR_EACH_OP_SAFELY (op, body) {
    if (op_has_own_sizes(op) || op->kind == OP_LAUNCH)
      top = NULL;
    else if (!belongs_at_top(op))
      top = top ? top : op;
    else if (top)
      op_move(body, top, op);
    if (op == last)
      return;
  }
}

Sizes *tidy_keeping_sizes(Module *m, Op *function) {
  Block *body = op_body(function);
  FOR_EACH_OP_SAFELY (op, body)
    make_plain(m, op);
  Sizes *sizes = sizes_create_resolving(m, function);
  if (!sizes)
    return NULL;
  /* A size that nothing uses yet may be wanted later, so only dead tensors go. */
  const Op *last = NULL;
  FOR_EACH_OP_BACKWARD (op, body) {
    if (op_is_dead(op) && !op_has(op, STRUCTURAL) &&
        (op->kind == OP_TENSOR_DIM || op->kind == OP_MEMREF_DIM || !belongs_at_top(op))) {
      op_erase(op);
      continue;
    }
    if (op_takes_shape(op))
      restate_shape(m, sizes, op);
    if (!last && (op_takes_shape(op) || belongs_at_top(op)))
      last = op;
  }
  if (last)
    hoist(body, last);
  return sizes;
}

bool tidy_function(Module *m, Op *function) {
  Sizes *sizes = tidy_keeping_sizes(m, function);
  if (sizes)
    sizes_destroy(sizes);
  return sizes;
}
