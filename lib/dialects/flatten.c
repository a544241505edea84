/* Moves the regions of while, if and case into their function, between markers.
 *
 * Before:  %y = while (%a = %x) cond { C(%a) } do { B(%a) }
 * After:   store %x in %carried; store C(%x) in %word
 *          hip.begin(%word, %carried)
 *          %b = B(load %carried); store %b in %carried; store C(%b) in %word
 *          hip.end(%word, %carried)
 *          %y = load %carried
 */
#include "dialects/control.h"
#include "dialects/forms.h"

typedef struct Flattener {
  Builder b; /* Before the op. */
  Arena *arena;
  Op *op;
  bool foresee;
  ValueList buffers; /* What the markers list. */
} Flattener;

static Value *build_word(Flattener *f) {
  Module *m = f->b.m;
  Value *word = build_alloc(&f->b, type_memref(m, (Ints){0}, type_integer(m, 32)), NO_VALUES);
  PUSH(f->arena, f->buffers, word);
  return word;
}

static void store_word(Flattener *f, Value *scalar, Value *word) {
  build_store(&f->b, build_convert(&f->b, scalar, word->type->element), word);
}

/* Lists the buffers from outside that the regions use, such as the word of a check. */
static void add_outer_buffers(Flattener *f) {
  Map seen = {0};
  FOR_EACH_NESTED_OP (nested, f->op)
    for (int i = 0; i < nested->operand_count; i++) {
      Value *value = op_operand(nested, i);
      if (value->type->kind != TYPE_MEMREF || value_block(value) != f->op->block ||
          map_get_of(&seen, value))
        continue;
      *map_slot_of(f->arena, &seen, value) = value;
      PUSH(f->arena, f->buffers, value);
    }
}

static void build_marker(Flattener *f, OpKind kind, const char *name, int64_t value) {
  build_op(&f->b, kind, AS_VALUES(f->buffers), NO_TYPES,
           name ? DICTIONARY(f->b.m, {name, attr_i64(f->b.m, value)}) : NULL);
}

/* Returns the terminator, which stays behind. */
static const Op *move_out(Flattener *f, Block *block) {
  while (block->first != block->last)
    op_move(f->b.block, f->b.before, block->first);
  return block->last;
}

/* A copy of the condition, for the values that `source` takes. */
static void store_condition(Flattener *f, const Op *source, Value *word) {
  const Block *condition = op_body(f->op);
  Map copies = {0};
  for (int i = 0; i < source->operand_count; i++)
    *map_slot_of(f->arena, &copies, condition->arguments.at[i]) = op_operand(source, i);
  for (const Op *op = condition->first; op != condition->last; op = op->next)
    build_copy(&f->b, op, f->arena, &copies);
  Value *result = op_operand(condition->last, 0), *copy = map_get_of(&copies, result);
  store_word(f, copy ? copy : result, word);
}

static bool only_computes(const Block *block) {
  for (const Op *op = block->first; op != block->last; op = op->next)
    if (!op_is_pure(op))
      return false;
  return true;
}

static void push_operands(Arena *arena, ValueList *list, const Op *op) {
  for (const Op *part = op; part; part = op_next_within(part, op))
    for (int i = 0; i < part->operand_count; i++)
      PUSH(arena, *list, op_operand(part, i));
}

/* Which operands a result, an effect or a condition that is `tested` depends on. JAX often counts
 * the rounds twice. */
static bool *find_needed(Arena *arena, const Op *loop, bool tested) {
  const Block *body = loop->regions[1].first;
  bool *needed = NEW(arena, bool, loop->operand_count);
  ValueList waiting = {0};
  Map seen = {0};
  for (int i = 0; i < loop->operand_count; i++)
    if (loop->results[i].uses || (tested && op_body(loop)->arguments.at[i]->uses))
      PUSH(arena, waiting, body->arguments.at[i]);
  for (const Op *op = body->first; op != body->last; op = op->next)
    if (!op_is_pure(op))
      push_operands(arena, &waiting, op);
  while (waiting.count) {
    Value *value = waiting.at[--waiting.count];
    if (value_block(value) != body || map_get_of(&seen, value))
      continue;
    *map_slot_of(arena, &seen, value) = value;
    if (value->op) {
      push_operands(arena, &waiting, value->op);
    } else {
      needed[value->index] = true;
      PUSH(arena, waiting, op_operand(body->last, value->index));
    }
  }
  return needed;
}

/* A counter that steps after its last use can do so in place. */
static void delay_counters(Block *body) {
  for (int i = 0; i < body->last->operand_count; i++) {
    const Value *next = op_operand(body->last, i);
    if (defined_by(next, OP_ADD) && next->op->block == body && has_one_use(next) &&
        !type_rank(next->type))
      op_move(body, body->last, next->op);
  }
}

static void flatten_while(Flattener *f) {
  Op *loop = f->op;
  Block *body = loop->regions[1].first;
  int64_t rounds = f->foresee && only_computes(op_body(loop)) ? count_rounds(f->b.m, loop) : -1;
  Value *word = rounds < 0 ? build_word(f) : NULL;
  Value **carried = NEW(f->arena, Value *, loop->operand_count);
  const bool *needed = find_needed(f->arena, loop, word);
  delay_counters(body);
  add_outer_buffers(f);
  /* What the body hands on unchanged, such as weights, needs no buffer. */
  for (int i = 0; i < loop->operand_count; i++) {
    if (!needed[i] || op_operand(body->last, i) == body->arguments.at[i])
      continue;
    carried[i] = build_alloc_like(&f->b, op_operand(loop, i));
    build_store(&f->b, op_operand(loop, i), carried[i]);
    PUSH(f->arena, f->buffers, carried[i]);
  }
  if (word)
    store_condition(f, loop, word);
  build_marker(f, OP_BEGIN, word ? NULL : "rounds", rounds);
  for (int i = 0; i < loop->operand_count; i++)
    value_replace(body->arguments.at[i],
                  carried[i] ? build_load(&f->b, carried[i]) : op_operand(loop, i));
  const Op *yield = move_out(f, body);
  if (word)
    store_condition(f, yield, word);
  for (int i = 0; i < loop->operand_count; i++)
    if (carried[i])
      build_store(&f->b, op_operand(yield, i), carried[i]);
  build_marker(f, OP_END, NULL, 0);
  for (int i = 0; i < loop->operand_count; i++)
    value_replace(&loop->results[i],
                  carried[i] ? build_load(&f->b, carried[i]) : op_operand(loop, i));
}

/* The number of the region to run. An index out of range means the last. */
static Value *build_choice(Flattener *f) {
  Builder *b = &f->b;
  Value *selector = op_operand(f->op, 0);
  if (f->op->kind == OP_VALUE_IF)
    return build_unary(b, OP_NOT, selector);
  const Type *natural = type_get(b->m, (Type){TYPE_INTEGER, .width = 32, .signedness = UNSIGNED});
  selector = build_value(b, OP_BITCAST_CONVERT, VALUES(selector),
                         type_with_element(b->m, selector->type, natural), NULL);
  return build_binary(b, OP_MINIMUM, selector,
                      build_splat(b, f->op->region_count - 1, 0, selector));
}

static void flatten_branches(Flattener *f) {
  Op *op = f->op;
  Value *choice = build_choice(f);
  int64_t known;
  if (f->foresee && known_scalar(choice, &known)) {
    const Op *yield = move_out(f, op->regions[known].first);
    for (int i = 0; i < op->result_count; i++)
      value_replace(&op->results[i], op_operand(yield, i));
    return;
  }
  store_word(f, choice, build_word(f));
  add_outer_buffers(f);
  size_t first_result = f->buffers.count;
  for (int branch = 0; branch < op->region_count; branch++) {
    build_marker(f, OP_BEGIN, "branch", branch);
    const Op *yield = move_out(f, op->regions[branch].first);
    for (int i = 0; i < op->result_count; i++) {
      /* Only a branch can tell the sizes of the results. */
      if (!branch)
        PUSH(f->arena, f->buffers, build_alloc_like(&f->b, op_operand(yield, i)));
      build_store(&f->b, op_operand(yield, i), f->buffers.at[first_result + (size_t)i]);
    }
    build_marker(f, OP_END, NULL, 0);
  }
  for (int i = 0; i < op->result_count; i++)
    value_replace(&op->results[i], build_load(&f->b, f->buffers.at[first_result + (size_t)i]));
}

void flatten_control_flow(Module *m, Op *function, bool foresee) {
  Block *body = op_body(function);
  for (Op *op = body->first; op;) {
    if (!op_is_control(op) || op_info(op)->unsupported(op)) {
      op = op->next;
      continue;
    }
    Op *previous = op->previous;
    Arena arena = arena_like(&m->arena);
    Flattener f = {builder_before(m, op), &arena, op, foresee};
    (op->kind == OP_VALUE_WHILE ? flatten_while : flatten_branches)(&f);
    arena_destroy(&arena);
    op_erase(op);
    /* What came out of its regions may be control flow too. */
    op = previous ? previous->next : body->first;
  }
}
