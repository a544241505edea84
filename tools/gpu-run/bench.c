/* --bench. On a GPU, runs rotate through enough sets of buffers to overflow the L2 cache. */
#include "run.h"
#include "support/clock.h"

#include <jansson.h>
#include <stdlib.h>

enum { ROTATED_BYTES = 150000000, MIN_SETS = 3, MAX_LAUNCHES = 4096 };
#define MAX_BYTES_IN_SETS (INT64_C(4) << 30)

typedef struct Timing {
  double seconds, flops, bytes;
} Timing;

typedef struct Bench {
  Run *run;
  size_t sets, count; /* Of buffers, and of launches for each. */
  Memory *memories;
  Launch *launches;
  Timing total, *timings;
} Bench;

/* Tiny inputs would take millions of sets, and large outputs more memory than there is. */
static size_t count_sets(const Run *run) {
  if (!run->device->ops->alloc)
    return 1;
  int64_t inputs = 0, all = 1;
  for (size_t i = 0; i < run->frame->roots.count; i++) {
    int64_t bytes = run->frame->roots.at[i].bytes;
    all += bytes;
    inputs += i < frame_argument_count(run->frame) && run->parameters[i].inputs.count ? bytes : 0;
  }
  int64_t sets = MIN(ROTATED_BYTES / MAX(inputs, 1) + 1, MAX_BYTES_IN_SETS / all);
  sets = MIN(sets, MAX_LAUNCHES / MAX((int64_t)run->executable.launches.count, 1));
  return (size_t)MAX(sets, MIN_SETS);
}

static bool create_sets(Bench *b) {
  Run *run = b->run;
  for (size_t set = 0; set < b->sets; set++) {
    Memory *memory = &b->memories[set];
    if (!memory_create(memory, run->frame, (MemoryOptions){run->device}) ||
        !inputs_upload(run, memory, set) ||
        !executable_bind(&run->executable, memory, b->launches + set * b->count))
      return false;
    memory_drop_host(memory);
  }
  return true;
}

static int compare_seconds(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool time_launches(const Bench *b, const Launch *launches, size_t count, Timing *timing) {
  Device *device = b->run->device;
  double seconds[MAX_TIMED_RUNS];
  size_t runs;
  if (!device->ops->time(device, launches, count, seconds, &runs))
    return false;
  qsort(seconds, runs, sizeof *seconds, compare_seconds);
  timing->seconds = seconds[runs / 2] / (double)b->sets;
  return true;
}

static void count_work(Bench *b) {
  const Frame *frame = b->run->frame;
  const Touch *touch = frame->touches.at, *end = touch + frame->touches.count;
  for (size_t i = 0; i < b->count; i++) {
    const Op *launch = b->run->executable.launches.at[i];
    Timing *timing = &b->timings[i];
    timing->flops = (double)frame_integer(frame, op_operand(launch, LAUNCH_FLOPS));
    for (; touch < end && (touch->op == launch || !view_bytes(touch->view)); touch++)
      timing->bytes += (double)view_bytes(touch->view) * (touch->access == READ_WRITE ? 2 : 1);
    b->total.flops += timing->flops;
    b->total.bytes += timing->bytes;
  }
}

static bool time_device(Bench *b) {
  count_work(b);
  if (!b->count)
    return true;
  if (!create_sets(b) || !time_launches(b, b->launches, b->sets * b->count, &b->total))
    return false;
  for (size_t set = 0; set < b->sets; set++)
    if (!memory_check_faults(&b->memories[set]))
      return false;
  b->timings->seconds = b->total.seconds;
  Launch *alone = NEW(b->run->arena, Launch, b->sets);
  for (size_t i = 0; b->count > 1 && i < b->count; i++) {
    for (size_t set = 0; set < b->sets; set++)
      alone[set] = b->launches[set * b->count + i];
    if (!time_launches(b, alone, b->sets, &b->timings[i]))
      return false;
  }
  return true;
}

static bool time_interpreter(Bench *b) {
  Run *run = b->run;
  if (!memory_create(b->memories, run->frame, (MemoryOptions){.only_arguments = true}) ||
      !inputs_fill(run, b->memories, 0))
    return false;
  double start = clock_seconds();
  Interpreter *interpreter = interpreter_create(&run->reference, b->memories);
  bool ok = interpreter_run(interpreter, NULL);
  b->total.seconds = clock_seconds() - start;
  interpreter_destroy(interpreter);
  return ok;
}

static double rate(double amount, Timing timing) {
  return timing.seconds > 0 ? amount / timing.seconds : 0;
}

static const char *choice_of(const Op *launch) {
  const Attr *choice = op_attr(launch, "choice");
  return choice ? attr_text(choice) : "";
}

static const char *location_of(const Run *run, const Op *launch) {
  Loc loc = op_loc(launch);
  return loc.file ? format(run->arena, "%s:%d:%d", loc.file, loc.line, loc.column) : "";
}

static json_t *with_figures(json_t *object, Timing timing) {
  json_object_set_new(object, "microseconds", json_real(1e6 * timing.seconds));
  json_object_set_new(object, "tflops", json_real(1e-12 * rate(timing.flops, timing)));
  json_object_set_new(object, "gbps", json_real(1e-9 * rate(timing.bytes, timing)));
  return object;
}

/* Text that is not UTF-8 becomes null. */
static void print_json(const Bench *b) {
  const Run *run = b->run;
  json_t *launches = json_array();
  for (size_t i = 0; i < b->count; i++) {
    const Op *op = run->executable.launches.at[i];
    json_t *launch =
        json_pack("{ss so? so?}", "kernel", b->launches[i].name, "choice",
                  json_string(choice_of(op)), "location", json_string(location_of(run, op)));
    json_array_append_new(launches, with_figures(launch, b->timings[i]));
  }
  json_t *all =
      with_figures(json_pack("{ss ss?}", "device", run->device ? run->device->name : "ref",
                             "target", run->device ? run->target->name : NULL),
                   b->total);
  json_object_set_new(all, "launches", launches);
  json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
  putchar('\n');
  json_decref(all);
}

static void print_figures(Timing timing) {
  printf("%12.2f %10.4g %10.4g  ", 1e6 * timing.seconds, 1e-12 * rate(timing.flops, timing),
         1e-9 * rate(timing.bytes, timing));
}

static void print_table(const Bench *b) {
  const Run *run = b->run;
  printf("%12s %10s %10s\n", "microseconds", "TFLOP/s", "GB/s");
  for (size_t i = 0; i < b->count; i++) {
    const Op *op = run->executable.launches.at[i];
    print_figures(b->timings[i]);
    printf("@%s at %s%s%s\n", b->launches[i].name, location_of(run, op), *choice_of(op) ? ": " : "",
           choice_of(op));
  }
  print_figures(b->total);
  if (run->device)
    printf("in all, on the %s device (%s), for %s\n", run->device->name, run->device->model,
           run->target->name);
  else
    puts("in all, in the reference interpreter");
}

bool bench(Run *run) {
  Bench b = {run, run->device ? count_sets(run) : 1, run->executable.launches.count};
  b.memories = NEW(run->arena, Memory, b.sets);
  b.launches = NEW(run->arena, Launch, b.sets * b.count);
  b.timings = NEW(run->arena, Timing, b.count);
  bool ok = run->device ? time_device(&b) : time_interpreter(&b);
  if (ok)
    (run->settings.json ? print_json : print_table)(&b);
  for (size_t set = 0; set < b.sets; set++)
    memory_destroy(&b.memories[set]);
  return ok;
}
