#include "dialects/lifetimes.h"
#include "dialects/control.h"
#include "dialects/forms.h"
#include "ir/buffer.h"

enum { WORKSPACE_ALIGNMENT = 256 };

/* From a hip.begin to its hip.end. */
typedef struct Stretch {
  int begin, end;
  bool loops;
  const struct Stretch *outer;
} Stretch;

Timeline timeline_create(Arena *arena, Block *body) {
  const Stretch **stretches = NEW(arena, const Stretch *, number_ops(body) + 1), *open = NULL;
  FOR_EACH_OP (op, body) {
    if (op->kind == OP_BEGIN) {
      Stretch stretch = {op->number, marker_partner(op)->number, marker_loops(op), open};
      open = arena_copy(arena, &stretch, sizeof stretch);
    }
    stretches[op->number] = open;
    if (open && open->end == op->number)
      open = open->outer;
  }
  return (Timeline){arena, stretches};
}

static bool may_keep(const Op *user) {
  for (int i = 0; i < user->result_count; i++)
    if (user->results[i].type->kind == TYPE_MEMREF)
      return true;
  return user->foreign || op_has(user, TERMINATOR) || (op_has(user, EFFECTS) && user->result_count);
}

static bool overwrites(const Op *user, Value *view, Value *buffer) {
  if (user->kind != OP_MATERIALIZE || !buffer_is_dense(view->type))
    return false;
  Footprint stored = buffer_footprint(view), all = buffer_footprint(buffer);
  return stored.exact && stored.begin == all.begin && stored.end == all.end;
}

/* Whether a run that gets to the later time has always been through the earlier. */
static bool dominates(const Timeline *timeline, int earlier, int later) {
  return !timeline->stretches[earlier] || timeline->stretches[earlier]->end >= later;
}

/* What a loop finds in a buffer must be there in every round. */
static void outlast_loops(const Timeline *timeline, Lifetime *life) {
  const Stretch *stretch = timeline->stretches[life->last];
  for (; stretch && stretch->begin >= life->first; stretch = stretch->outer)
    if (stretch->loops)
      life->last = stretch->end;
}

bool find_lifetime(Timeline *timeline, Value *buffer, Lifetime *life) {
  *life = (Lifetime){INT32_MAX, 0};
  int first_kept = INT32_MAX; /* The first use that keeps or reads any of its bytes. */
  const Block *body = buffer->op->block;
  ValueList *views = &timeline->views;
  views->count = 0;
  PUSH(timeline->arena, *views, buffer);
  for (size_t i = 0; i < views->count; i++)
    FOR_EACH_USE (use, views->at[i]) {
      Op *user = use->user;
      if (op_has(user, VIEW)) {
        if (type_is_static(buffer->type) && !buffer_footprint(user->results).exact)
          return false;
        PUSH(timeline->arena, *views, user->results);
      } else if (may_keep(user) || (user->kind == OP_DEALLOC && (i || user->block != body))) {
        return false;
      } else if (user->kind != OP_DEALLOC && user->kind != OP_MEMREF_DIM) {
        int time = op_within(user, body)->number;
        *life = (Lifetime){MIN(life->first, time), MAX(life->last, time)};
        if (!overwrites(user, views->at[i], buffer))
          first_kept = MIN(first_kept, time);
      }
    }
  life->first = MIN(life->first, life->last);
  if (buffer->op->kind != OP_ALLOC &&
      (first_kept == life->first || !dominates(timeline, life->first, life->last)))
    life->first = 0;
  outlast_loops(timeline, life);
  return true;
}

int64_t workspace_padded(int64_t bytes) {
  return round_up(MIN(bytes, 2 * MAX_ELEMENTS), WORKSPACE_ALIGNMENT);
}

bool is_workspace(const Op *op) {
  if (op->kind != OP_ALLOC || !op_attr(op, "alignment"))
    return false;
  const Type *type = op->results->type;
  return type_rank(type) == 1 && type_is_static(type) && !type->layout && !type->space &&
         type->element->kind == TYPE_INTEGER && type->element->width == 8;
}

Value *build_workspace(Module *m, Op *function, int64_t bytes) {
  Builder b = {m, op_body(function), op_body(function)->first, function->origin};
  Value *workspace = build_alloc(&b, type_memref(m, INTS(bytes), type_integer(m, 8)), NO_VALUES);
  op_set_attr(m, workspace->op, "alignment", attr_i64(m, WORKSPACE_ALIGNMENT));
  return workspace;
}
