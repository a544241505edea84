/* Lets temporaries share memory with those that are dead by the time they are first used.
 *
 * Before:  %a = memref.alloc() : memref<64xf32>
 *          %b = memref.alloc() : memref<32xf16>
 * After:   %w = memref.alloc() : memref<512xi8>
 *          %a = memref.view %w[0]
 *          %b = memref.view %w[256]
 */
#include "packing.h"
#include "passes/pass.h"
#include "strides.h"

#include <stdlib.h>

typedef struct Temporary {
  Op *alloc;
  Lifetime life;
} Temporary;

typedef LIST(Temporary) Temporaries;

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
  if (!list.count || (list.count == 1 && is_workspace(list.at->alloc)))
    return true;
  qsort(list.at, list.count, sizeof *list.at, compare_firsts);
  Lifetime *lives = NEW(arena, Lifetime, list.count);
  for (size_t i = 0; i < list.count; i++) {
    lives[i] = list.at[i].life;
    lives[i].bytes = workspace_padded(lives[i].bytes);
  }
  int64_t total = pack_lifetimes(arena, lives, list.count);
  if (total > MAX_ELEMENTS)
    return op_error(m, function, "needs a workspace of more than 2^58 bytes");
  Value *workspace = build_workspace(m, function, total);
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
  Timeline timeline = timeline_create(&arena, op_body(function));
  FOR_EACH_OP (op, op_body(function)) {
    Temporary temporary = {op};
    if (op->kind != OP_ALLOC || !find_lifetime(&timeline, op->results, &temporary.life))
      continue;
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
