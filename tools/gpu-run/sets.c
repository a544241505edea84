/* Timing. On a GPU, runs rotate through enough sets of buffers to overflow the L2 cache. */
#include "run.h"

#include <stdlib.h>

enum { ROTATED_BYTES = 150000000, MIN_SETS = 3, MAX_LAUNCHES = 4096 };
#define MAX_BYTES_IN_SETS (INT64_C(4) << 30)

/* Tiny inputs would take millions of sets, and large outputs more memory than there is. */
size_t sets_needed(const Run *run, size_t launches, int64_t read_bytes) {
  if (!device_has_memory(run->device))
    return 1;
  int64_t all = 1;
  for (size_t i = 0; i < run->frame->roots.count; i++)
    all += run->frame->roots.at[i].bytes;
  int64_t sets = MIN(ROTATED_BYTES / MAX(read_bytes, 1) + 1, MAX_BYTES_IN_SETS / all);
  sets = MIN(sets, MAX_LAUNCHES / MAX((int64_t)launches, 1));
  return (size_t)MAX(sets, MIN_SETS);
}

/* A cache goes by addresses, so all sets can hold the same numbers. */
bool sets_create(Sets *sets, Run *run, size_t count) {
  const Executable *executable = &run->executable;
  *sets = (Sets){.count = count, .launch_count = executable->launches.count};
  Memory *memory = &sets->memory;
  if (!memory_create(memory, executable->frame, (MemoryOptions){run->device, .twins = count}) ||
      !inputs_fill(run, memory))
    return false;
  sets->launches = NEW(&memory->arena, Launch, count * sets->launch_count);
  for (memory->twin = 0; memory->twin < count; memory->twin++)
    if (!inputs_send(run, memory) ||
        !executable_bind(executable, memory, sets->launches + memory->twin * sets->launch_count))
      return false;
  return true;
}

bool sets_run(Sets *sets, size_t first, size_t count) {
  Device *device = sets->memory.device;
  for (size_t set = 0; set < sets->count; set++)
    if (!device->ops->run(device, sets->launches + set * sets->launch_count + first, count))
      return false;
  return true;
}

static int compare_seconds(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool sets_time(Sets *sets, size_t first, size_t count, double *seconds) {
  Device *device = sets->memory.device;
  Arena scratch = arena_like(&sets->memory.arena);
  Launch *chosen = NEW(&scratch, Launch, sets->count * count);
  for (size_t set = 0; set < sets->count; set++)
    memcpy(chosen + set * count, sets->launches + set * sets->launch_count + first,
           count * sizeof *chosen);
  double times[MAX_TIMED_RUNS] = {0};
  size_t runs = 1;
  bool ok = true;
  if (count) {
    Recording recording = device->ops->record(device, chosen, sets->count * count);
    ok = device->ops->time(device, &recording, times, &runs);
    device->ops->discard(device, &recording);
  }
  arena_destroy(&scratch);
  qsort(times, runs, sizeof *times, compare_seconds);
  *seconds = times[runs / 2] / (double)sets->count;
  return ok;
}

bool sets_check_faults(Sets *sets) {
  Memory *memory = &sets->memory;
  for (memory->twin = 0; memory->twin < sets->count; memory->twin++)
    if (!memory_check_faults(memory))
      return false;
  return true;
}

void sets_destroy(Sets *sets) { memory_destroy(&sets->memory); }
