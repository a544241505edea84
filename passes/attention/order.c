/* Puts the attention where its result was made, if all the old ops can then go.
 *
 * The log-sum-exp may have been used before that point. Such users, and the loads and stores that
 * must follow them, move to just after the attention. */
#include "match.h"

/* These bound the work for one attention, which keeps the pass linear. */
enum { MAX_MEMBERS = 1024, MAX_DISTANCE = 4096, MAX_LATE_ACCESSES = 32 };

typedef struct Order {
  Match *x;
  Op *last;
  OpList members;             /* The first product, and its users up to the replaced values. */
  OpList late, late_accesses; /* What must move below the attention. */
  Map is_member, is_late;
  OpList loads; /* Of the attention's inputs. */
} Order;

static bool is_replaced(const Match *x, const Value *value) {
  for (size_t i = 0; i < x->replacements.count; i++)
    if (x->replacements.at[i].old == value)
      return true;
  return false;
}

static void add_to(Order *o, OpList *list, Map *set, Op *op) {
  void **slot = map_slot_of(&o->x->arena, set, op);
  if (!*slot)
    PUSH(&o->x->arena, *list, op);
  *slot = op;
}

static bool find_members(Order *o) {
  Match *x = o->x;
  int budget = MAX_MEMBERS;
  add_to(o, &o->members, &o->is_member, x->first);
  for (size_t i = 0; i < o->members.count; i++) {
    const Op *op = o->members.at[i];
    for (const Value *value = op->results; value < op->results + op->result_count; value++)
      for (const Use *use = value->uses; use && !is_replaced(x, value); use = use->next) {
        Op *user = use->user;
        if (budget-- == 0 || user->block != x->finder->body ||
            !(op_is_loop_kind(user) || user->kind == OP_REDUCE || user == x->second))
          return false;
        add_to(o, &o->members, &o->is_member, user);
      }
  }
  return true;
}

static bool overlap(const Order *o, const Op *a, const Op *b) {
  const Footprints *footprints = &o->x->finder->footprints;
  Span p = footprints_pieces(footprints, accessed_buffer(a));
  Span q = footprints_pieces(footprints, accessed_buffer(b));
  return (a->kind == OP_MATERIALIZE || b->kind == OP_MATERIALIZE) &&
         MAX(p.first, q.first) < MIN(p.first + p.count, q.first + q.count);
}

static bool is_access(const Op *op) {
  return op->kind == OP_TO_TENSOR || op->kind == OP_MATERIALIZE;
}

static bool needs_results(const Order *o, const Value *value) {
  return is_replaced(o->x, value) || (value->op && map_get_of(&o->is_late, value->op));
}

static bool must_wait(const Order *o, const Op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (needs_results(o, op_operand(op, i)))
      return true;
  for (size_t i = 0; is_access(op) && i < o->late_accesses.count; i++)
    if (overlap(o, op, o->late_accesses.at[i]))
      return true;
  return false;
}

static void find_loads(Order *o) {
  FOR_EACH_OP (op, o->x->built)
    for (int i = 0; i < op->operand_count; i++) {
      Op *source = op_operand(op, i)->op;
      for (int j = 0; j < MAX_VIEW_DEPTH && source && source->number && op_is_view(source); j++)
        source = op_operand(source, 0)->op;
      if (source && source->kind == OP_TO_TENSOR)
        PUSH(&o->x->arena, o->loads, source);
    }
}

static const char *find_late_ops(Order *o) {
  int distance = 0;
  for (Op *op = o->x->first; op != o->last; op = op->next) {
    if (++distance > MAX_DISTANCE || o->late_accesses.count > MAX_LATE_ACCESSES)
      return "the two products are too far apart in the function";
    if (op_is_barrier(op))
      return "an op that nothing may move across stands between the two products";
    if (map_get_of(&o->is_member, op))
      continue;
    if (must_wait(o, op)) {
      add_to(o, &o->late, &o->is_late, op);
      if (is_access(op))
        PUSH(&o->x->arena, o->late_accesses, op);
      continue;
    }
    for (size_t i = 0; op->kind == OP_MATERIALIZE && i < o->loads.count; i++)
      if (o->loads.at[i]->number < op->number && overlap(o, op, o->loads.at[i]))
        return "one of its inputs is overwritten between the two products";
  }
  return NULL;
}

static bool inputs_are_ready(const Order *o) {
  FOR_EACH_OP (op, o->x->built)
    for (int i = 0; i < op->operand_count; i++) {
      const Value *input = op_operand(op, i);
      if (needs_results(o, input) || (input->op && input->op->number > o->last->number))
        return false;
    }
  return true;
}

const char *place_fused(Match *x) {
  Order o = {x, x->result.value->op};
  find_loads(&o);
  const char *reason = find_members(&o)
                           ? find_late_ops(&o)
                           : "the scores, their exponentials or the weights have another user";
  if (!reason && !inputs_are_ready(&o))
    reason = "that would form a cycle, since one of its inputs needs its statistics";
  FOR_EACH_OP_SAFELY (op, x->built)
    if (reason)
      op_erase(op);
    else
      op_move(x->finder->body, o.last, op);
  if (reason)
    return reason;
  for (size_t i = 0; i < o.late.count; i++)
    op_move(x->finder->body, o.last, o.late.at[i]);
  for (size_t i = 0; i < x->replacements.count; i++) {
    Replacement replacement = x->replacements.at[i];
    sizes_share(x->space.sizes, replacement.fused, replacement.old);
    value_replace(replacement.old, replacement.fused);
  }
  for (size_t i = 0; i < o.members.count; i++)
    op_erase(o.members.at[i]);
  return NULL;
}
