/* Finds room for what one launch of a fusion leaves to the next. Each request is an allocation at
 * first. Once all are known, they move to bytes of the workspace that are dead during their fusion.
 */
#include "scratch.h"
#include "dialects/forms.h"
#include "dialects/lifetimes.h"
#include "ir/buffer.h"
#include "kernel.h"

#include <stdlib.h>

/* Of a request and a temporary. With more, no request looks for a gap among the temporaries. */
enum { MOST_PAIRS = 1 << 24 };

typedef LIST(Lifetime) Lifetimes;

typedef struct Request {
  Value *buffer;
  int time;
  int64_t offset;
} Request;

struct Scratch {
  Module *m;
  Op *function;
  Value *workspace; /* Or NULL. */
  Lifetimes temporaries;
  LIST(Request) requests;
  int time;   /* Of the fusion at hand, */
  Map fields; /* and its buffers. */
};

static int64_t bytes_of(const Value *buffer) { return buffer ? buffer->type->shape.at[0] : 0; }

/* False unless every use of the workspace is a view whose bytes and lifetime are known. */
static bool find_temporaries(Scratch *s, Timeline *timeline, Value *workspace) {
  s->temporaries.count = 0;
  FOR_EACH_USE (use, workspace) {
    Lifetime life;
    if (use->user->kind != OP_MEMREF_VIEW || use->user->block != workspace->op->block ||
        !find_lifetime(timeline, use->user->results, &life))
      return false;
    Footprint place = buffer_footprint(use->user->results);
    if (!place.exact || place.begin < 0 || place.end > bytes_of(workspace))
      return false;
    life.offset = place.begin;
    life.bytes = place.end - place.begin;
    PUSH(&s->m->arena, s->temporaries, life);
  }
  return true;
}

Scratch *scratch_create(Module *m, Op *function) {
  Scratch *s = arena_copy(&m->arena, &(Scratch){m, function}, sizeof *s);
  Timeline timeline = timeline_create(&m->arena, op_body(function));
  FOR_EACH_OP (op, op_body(function))
    if (!s->workspace && is_workspace(op) && find_temporaries(s, &timeline, op->results))
      s->workspace = op->results;
  if (!s->workspace)
    s->temporaries.count = 0;
  return s;
}

void scratch_enter(Scratch *s, const Op *fusion) {
  if (s->time != fusion->number)
    s->fields = (Map){0};
  s->time = fusion->number;
}

/* Only one of a fusion's variants runs, so they share a buffer, which grows to hold the largest. */
Value *host_scratch(Kernel *k, Value *count, const Type *element, int field) {
  Module *m = k->m;
  Scratch *s = k->lowering->scratch;
  int64_t length;
  if (!constant_integer(count, &length))
    return build_alloc(&k->host, type_memref(m, INTS(DYNAMIC), element),
                       VALUES(host_if_running(k, count)));
  int64_t bytes = saturating_multiply(length, element_bytes(element));
  const Type *room = type_memref(m, INTS(bytes), type_integer(m, 8));
  void **slot = map_slot_of(&m->arena, &s->fields, attr_i64(m, field));
  if (!*slot) {
    *slot = build_alloc(&k->host, room, NO_VALUES);
    PUSH(&m->arena, s->requests, (Request){*slot, s->time});
  }
  Value *shared = *slot;
  if (bytes_of(shared) < bytes)
    shared->type = room;
  return build_value(&k->host, OP_MEMREF_VIEW, VALUES(shared, host_constant(k, 0)),
                     type_memref(m, INTS(length), element), NULL);
}

static int compare_offsets(const void *x, const void *y) {
  const Lifetime *a = x, *b = y;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The lowest offset from `offset` on at which the bytes miss all that is in use at the time. */
static int64_t first_gap(Lifetimes by_offset, int time, int64_t offset, int64_t bytes) {
  FOR_EACH (life, by_offset)
    if (life->first <= time && time <= life->last && life->offset < saturating_add(offset, bytes))
      offset = MAX(offset, workspace_padded(life->offset + life->bytes));
  return offset;
}

/* Gives the size that the workspace then needs. */
static int64_t choose_offsets(Scratch *s) {
  int64_t total = workspace_padded(bytes_of(s->workspace)), next = 0;
  Lifetimes taken = s->temporaries;
  Lifetime everything = {0, INT32_MAX, total};
  if (taken.count * s->requests.count > MOST_PAIRS)
    taken = (Lifetimes){&everything, 1};
  else if (taken.count)
    qsort(taken.at, taken.count, sizeof *taken.at, compare_offsets);
  FOR_EACH (request, s->requests) {
    bool follows = request > s->requests.at && request[-1].time == request->time;
    int64_t bytes = workspace_padded(bytes_of(request->buffer));
    request->offset = first_gap(taken, request->time, follows ? next : 0, bytes);
    next = saturating_add(request->offset, bytes);
    total = MAX(total, next);
  }
  return total;
}

static void move_to_workspace(Module *m, const Request *request, Value *workspace) {
  Builder b = builder_before(m, request->buffer->op);
  Value *offset = build_index(&b, request->offset);
  FOR_EACH_USE (use, request->buffer)
    use_set(&use->user->operands[1], offset);
  value_replace(request->buffer, workspace);
  op_erase(request->buffer->op);
}

void scratch_place(Scratch *s) {
  int64_t together = choose_offsets(s), apart = workspace_padded(bytes_of(s->workspace));
  FOR_EACH (request, s->requests)
    apart = saturating_add(apart, workspace_padded(bytes_of(request->buffer)));
  /* Apart, each has guards of its own under --verify. */
  if (together >= apart || together > MAX_ELEMENTS)
    return;
  Value *workspace = s->workspace ? s->workspace : build_workspace(s->m, s->function, together);
  workspace->type = type_memref(s->m, INTS(together), workspace->type->element);
  Block *body = op_body(s->function);
  op_move(body, body->first, workspace->op);
  FOR_EACH (request, s->requests)
    move_to_workspace(s->m, request, workspace);
}
