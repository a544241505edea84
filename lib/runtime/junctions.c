/* Runs a list of launches through its loops and branches. */
#include "runtime/executor.h"

/* Launches are queued until a word is needed, or so many have gathered. */
enum { MOST_QUEUED = 4096 };

typedef struct Runner {
  Arena arena;
  const Executable *executable;
  char *const *roots;
  Device *device;
  LIST(Launch) queue;
} Runner;

static bool flush(Runner *r) {
  size_t count = r->queue.count;
  r->queue.count = 0;
  return !count || r->device->ops->run(r->device, r->queue.at, count);
}

static bool read_word(Runner *r, const Op *op, int32_t *word) {
  const View *view = frame_view(r->executable->frame, op_operand(op, 0));
  const char *address = r->roots[view->root] + view->start;
  if (!flush(r))
    return false;
  if (device_has_memory(r->device))
    return r->device->ops->download(r->device, word, address, sizeof *word);
  memcpy(word, address, sizeof *word);
  return true;
}

/* Finds whether the body that `start` opens runs once more, after `rounds` times. */
static bool decide(Runner *r, const Junction *start, int64_t rounds, bool *enters) {
  const Op *op = start->op;
  int32_t word;
  *enters = rounds < start->rounds;
  if (op->kind == OP_FOR || (op->kind == OP_HOST_IF && rounds))
    return true;
  if (!read_word(r, op, &word))
    return false;
  *enters = op->kind == OP_HOST_IF ? word == op_integer(op, "equals", 0) : word != 0;
  return true;
}

static bool walk(Runner *r, const Launch *launches) {
  const Executable *executable = r->executable;
  const Junction *junctions = executable->frame->junctions.at;
  size_t count = executable->frame->junctions.count, position = 0;
  int64_t *rounds = NEW(&r->arena, int64_t, count);
  for (size_t next = 0;; next++) {
    size_t end = next < count ? junctions[next].position : executable->launches.count;
    for (; position < end; position++)
      PUSH(&r->arena, r->queue, launches[position]);
    if (next == count)
      return flush(r);
    size_t start = MIN(next, junctions[next].partner);
    rounds[start] = start == next ? 0 : rounds[start] + 1;
    bool enters;
    if ((r->queue.count >= MOST_QUEUED && !flush(r)) ||
        !decide(r, &junctions[start], rounds[start], &enters))
      return false;
    next = enters ? start : junctions[start].partner;
    position = junctions[next].position;
  }
}

bool executable_run(const Executable *executable, char *const *roots, const Launch *launches) {
  Runner r = {arena_like(executable->frame->arena), executable, roots, executable->device};
  bool ok = walk(&r, launches);
  arena_destroy(&r.arena);
  return ok;
}
