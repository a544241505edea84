/* Lets temporaries share memory with those that are dead by the time they are first used.
 *
 * Before:  %a = memref.alloc() : memref<64xf32>
 *          %b = memref.alloc() : memref<32xf16>
 * After:   %w = memref.alloc() : memref<512xi8>
 *          %a = memref.view %w[0]
 *          %b = memref.view %w[256]
 */
#include "ir/buffer.h"
#include "packing.h"
#include "passes/pass.h"
#include "strides.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

typedef struct Temporary {
  Op *alloc;
  Lifetime life;
} Temporary;

typedef LIST(Temporary) Temporaries;

static bool gives_memref(const Op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i].type->kind == TYPE_MEMREF)
      return true;
  return false;
}

/* Follows the buffer through its views. False if it may outlive the uses that the IR shows,
 * or if a view of symbolic size would seem to reach its neighbours in the workspace. */
static bool find_lifetime(Arena *arena, ValueList *views, Op *alloc, Lifetime *life) {
  *life = (Lifetime){INT32_MAX, 0};
  views->count = 0;
  PUSH(arena, *views, alloc->results);
  for (size_t i = 0; i < views->count; i++)
    FOR_EACH_USE (use, views->at[i]) {
      Op *user = use->user;
      if (op_has(user, VIEW)) {
        if (type_is_static(alloc->results->type) && !buffer_footprint(user->results).exact)
          return false;
        PUSH(arena, *views, user->results);
      } else if (user->foreign || op_has(user, TERMINATOR) || gives_memref(user) ||
                 (user->kind == OP_DEALLOC && (i || user->block != alloc->block)) ||
                 (op_has(user, EFFECTS) && user->result_count)) {
        return false;
      } else if (user->kind != OP_DEALLOC && user->kind != OP_MEMREF_DIM) {
        int time = op_within(user, alloc->block)->number;
        *life = (Lifetime){MIN(life->first, time), MAX(life->last, time)};
      }
    }
  life->first = MIN(life->first, life->last);
  return true;
}

typedef struct Loop {
  int begin, end;
  const struct Loop *outer;
} Loop;

/* For each op's number, the innermost loop around it, or NULL. */
static const Loop **find_loops(Arena *arena, const Block *body) {
  const Loop **loops = NEW(arena, const Loop *, body->last->number + 1), *open = NULL;
  FOR_EACH_OP (op, body) {
    if (op->kind == OP_BEGIN && marker_loops(op))
      open = arena_copy(arena, &(Loop){op->number, marker_partner(op)->number, open}, sizeof(Loop));
    loops[op->number] = open;
    if (open && open->end == op->number)
      open = open->outer;
  }
  return loops;
}

/* What a loop finds in a buffer must be there in every round. */
static void outlast_loops(const Loop *const *loops, Lifetime *life) {
  for (const Loop *loop = loops[life->last]; loop && loop->begin >= life->first; loop = loop->outer)
    life->last = loop->end;
}

static void erase_deallocs(Value *buffer) {
  for (Use *use = buffer->uses, *next; use; use = next) {
    next = use->next;
    if (use->user->kind == OP_DEALLOC)
      op_erase(use->user);
  }
}

/* -1 unless it can be a view of the workspace. */
static int64_t static_bytes(const Op *alloc) {
  const Type *type = alloc->results->type;
  int64_t size = element_bytes(type->element);
  Layout layout;
  if (alloc->operand_count || type->space || !size)
    return -1;
  if (!type->layout)
    return saturating_multiply(ints_product(type->shape), size);
  return static_layout(type, &layout) ? saturating_multiply(layout_span(type->shape, &layout), size)
                                      : -1;
}

static int compare_firsts(const void *x, const void *y) {
  const Temporary *a = x, *b = y;
  return a->life.first != b->life.first ? a->life.first - b->life.first
                                        : a->alloc->number - b->alloc->number;
}

static int compare_lasts(const void *x, const void *y) {
  const Temporary *a = *(Temporary *const *)x, *b = *(Temporary *const *)y;
  return a->life.last != b->life.last ? a->life.last - b->life.last : (a > b) - (a < b);
}

static void replace_by_view(Module *m, Op *alloc, Value *workspace, int64_t offset) {
  Builder b = builder_before(m, alloc);
  const Type *type = alloc->results->type, *plain = type;
  Layout layout;
  if (type->layout && memref_layout(type, &layout))
    plain = type_memref(m, INTS(layout_span(type->shape, &layout)), type->element);
  Value *view =
      build_value(&b, OP_MEMREF_VIEW, VALUES(workspace, build_index(&b, offset)), plain, NULL);
  if (type->layout) {
    view = build_strided_view(&b, view, type->shape, &layout);
    view->type = type;
  }
  erase_deallocs(alloc->results);
  value_replace(alloc->results, view);
  op_erase(alloc);
}

static bool plan_workspace(Module *m, Arena *arena, Op *function, Temporaries list) {
  /* A lone buffer of bytes is a workspace already. */
  if (!list.count ||
      (list.count == 1 && list.at->alloc->results->type->element == type_integer(m, 8) &&
       op_attr(list.at->alloc, "alignment")))
    return true;
  qsort(list.at, list.count, sizeof *list.at, compare_firsts);
  Lifetime *lives = NEW(arena, Lifetime, list.count);
  for (size_t i = 0; i < list.count; i++) {
    lives[i] = list.at[i].life;
    lives[i].bytes = round_up(MIN(lives[i].bytes, 2 * MAX_ELEMENTS), ALIGNMENT);
  }
  int64_t total = pack_lifetimes(arena, lives, list.count);
  if (total > MAX_ELEMENTS)
    return op_error(m, function, "needs a workspace of more than 2^58 bytes");
  Builder b = {m, op_body(function), op_body(function)->first, function->origin};
  Value *workspace = build_alloc(&b, type_memref(m, INTS(total), type_integer(m, 8)), NO_VALUES);
  op_set_attr(m, workspace->op, "alignment", attr_i64(m, ALIGNMENT));
  for (size_t i = 0; i < list.count; i++)
    replace_by_view(m, list.at[i].alloc, workspace, lives[i].offset);
  return true;
}

typedef struct Spare {
  Op *alloc;
  struct Spare *next;
} Spare;

/* The list of dead allocs that have the same type and the same sizes. */
static void **spares_like(Arena *arena, Map *spares, const Op *alloc) {
  const void **key = NEW(arena, const void *, alloc->operand_count + 1);
  key[0] = alloc->results->type;
  for (int i = 0; i < alloc->operand_count; i++)
    key[i + 1] = op_operand(alloc, i);
  return map_slot(arena, spares, key, ((size_t)alloc->operand_count + 1) * sizeof *key);
}

/* A view at an offset that is not known would lose its alignment, and what it cannot overlap. */
static void share_symbolic(Arena *arena, Temporaries list) {
  if (!list.count)
    return;
  qsort(list.at, list.count, sizeof *list.at, compare_firsts);
  Temporary **deaths = NEW(arena, Temporary *, list.count);
  for (size_t i = 0; i < list.count; i++)
    deaths[i] = &list.at[i];
  qsort(deaths, list.count, sizeof *deaths, compare_lasts);
  Map spares = {0};
  FOR_EACH (t, list) {
    for (; (*deaths)->life.last < t->life.first; deaths++) {
      void **slot = spares_like(arena, &spares, (*deaths)->alloc);
      *slot = arena_copy(arena, &(Spare){(*deaths)->alloc, *slot}, sizeof(Spare));
    }
    void **slot = spares_like(arena, &spares, t->alloc);
    const Spare *spare = *slot;
    erase_deallocs(t->alloc->results);
    if (!spare)
      continue;
    *slot = spare->next;
    if (t->alloc->number < spare->alloc->number) {
      op_move(t->alloc->block, t->alloc, spare->alloc);
      spare->alloc->number = t->alloc->number;
    }
    value_replace(t->alloc->results, spare->alloc->results);
    op_erase(t->alloc);
    t->alloc = spare->alloc;
  }
}

static bool run(Module *m, Op *function, const Step *step) {
  if (!function_is_straight(function))
    return true;
  Arena arena = arena_like(&m->arena);
  Temporaries in_workspace = {0}, apart = {0};
  ValueList views = {0};
  number_ops(op_body(function));
  const Loop **loops = find_loops(&arena, op_body(function));
  FOR_EACH_OP (op, op_body(function)) {
    Temporary temporary = {op};
    if (op->kind != OP_ALLOC || !find_lifetime(&arena, &views, op, &temporary.life))
      continue;
    outlast_loops(loops, &temporary.life);
    temporary.life.bytes = static_bytes(op);
    Temporaries *list = temporary.life.bytes < 0 ? &apart : &in_workspace;
    PUSH(&arena, *list, temporary);
  }
  share_symbolic(&arena, apart);
  bool ok = plan_workspace(m, &arena, function, in_workspace);
  arena_destroy(&arena);
  return ok;
}

const Pass plan_memory_pass = {
    .name = "plan-memory",
    .title = "PlanMemory",
    .help = "Share one workspace among temporaries, by their lifetimes",
    .scope = ON_FUNCTION,
    .needs_shapes = true,
    .run = run,
};
