/* --bench: times each launch and all of them, and reports. */
#include "run.h"
#include "support/clock.h"

#include <stdlib.h>

typedef struct Timing {
  double seconds, flops, bytes;
} Timing;

typedef struct Bench {
  Run *run;
  size_t count; /* Of launches. */
  Sets sets;
  Timing total, *timings;
} Bench;

static void count_work(Bench *b) {
  const Frame *frame = b->run->frame;
  for (size_t i = 0; i < b->count; i++) {
    const Invocation *invocation = &frame->invocations.at[i];
    Timing *timing = &b->timings[i];
    timing->flops = (double)invocation->integers[LAUNCH_FLOPS];
    for (const Touch *touch = frame->touches.at + invocation->first_touch;
         touch < frame->touches.at + invocation->end_touch; touch++)
      timing->bytes += (double)view_bytes(touch->view) * (touch->access == READ_WRITE ? 2 : 1);
    b->total.flops += timing->flops;
    b->total.bytes += timing->bytes;
  }
}

static bool time_device(Bench *b) {
  count_work(b);
  if (!sets_time(&b->sets, 0, b->count, &b->total.seconds) || !sets_check_faults(&b->sets))
    return false;
  if (b->count == 1)
    b->timings->seconds = b->total.seconds;
  for (size_t i = 0; b->count > 1 && i < b->count; i++)
    if (!sets_time(&b->sets, i, 1, &b->timings[i].seconds))
      return false;
  return true;
}

static bool time_interpreter(Bench *b) {
  Run *run = b->run;
  Memory *memory = &b->sets.memory;
  if (!memory_create(memory, run->frame, (MemoryOptions){.only_arguments = true}) ||
      !inputs_fill(run, memory))
    return false;
  double start = clock_seconds();
  Interpreter *interpreter = interpreter_create(&run->reference, memory);
  bool ok = interpreter_run(interpreter, NULL);
  b->total.seconds = clock_seconds() - start;
  interpreter_destroy(interpreter);
  return ok;
}

static double rate(double amount, Timing timing) {
  return timing.seconds > 0 ? amount / timing.seconds : 0;
}

const char *choice_of(const Op *launch) {
  const Attr *choice = op_attr(launch, "choice");
  return choice ? attr_text(choice) : "";
}

const char *location_of(const Run *run, const Op *op) {
  Loc loc = op_loc(op);
  return loc.file ? format(run->arena, "%s:%d:%d", loc.file, loc.line, loc.column) : "";
}

static json_t *with_figures(json_t *object, Timing timing) {
  json_object_set_new(object, "microseconds", json_real(1e6 * timing.seconds));
  json_object_set_new(object, "tflops", json_real(1e-12 * rate(timing.flops, timing)));
  json_object_set_new(object, "gbps", json_real(1e-9 * rate(timing.bytes, timing)));
  return object;
}

/* Text that is not UTF-8 becomes null. */
static json_t *as_json(const Bench *b) {
  const Run *run = b->run;
  json_t *launches = json_array();
  for (size_t i = 0; i < b->count; i++) {
    const Op *op = run->executable.launches.at[i];
    json_t *launch =
        json_pack("{ss so? so?}", "kernel", b->sets.launches[i].name, "choice",
                  json_string(choice_of(op)), "location", json_string(location_of(run, op)));
    json_array_append_new(launches, with_figures(launch, b->timings[i]));
  }
  json_t *all =
      with_figures(json_pack("{ss ss?}", "device", run->device ? run->device->name : "ref",
                             "target", run->device ? run->target->name : NULL),
                   b->total);
  json_object_set_new(all, "launches", launches);
  return all;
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
    printf("@%s at %s%s%s\n", b->sets.launches[i].name, location_of(run, op),
           *choice_of(op) ? ": " : "", choice_of(op));
  }
  print_figures(b->total);
  if (run->device)
    printf("in all, on the %s device (%s), for %s\n", run->device->name, run->device->model,
           run->target->name);
  else
    puts("in all, in the reference interpreter");
}

/* For bench/measure.py, which takes turns with us: a new process for each turn costs a second.
 * Prints the number of sets and the kernels, and then a time for each line that it is sent. */
static bool time_on_demand(Bench *b) {
  printf("%zu", b->sets.count);
  for (size_t i = 0; i < b->count; i++)
    printf("\t%s", choice_of(b->run->executable.launches.at[i]));
  putchar('\n');
  while (fflush(stdout) == 0 && getchar() == '\n') {
    if (!sets_time(&b->sets, 0, b->count, &b->total.seconds))
      return false;
    printf("%g\n", 1e6 * b->total.seconds);
  }
  return sets_check_faults(&b->sets);
}

static bool time_and_report(Bench *b) {
  if (!(b->run->device ? time_device : time_interpreter)(b))
    return false;
  const Settings *s = &b->run->settings;
  json_t *report = as_json(b);
  if (s->json) {
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
  } else if (s->bench) {
    print_table(b);
  }
  bool ok = !s->trace || trace_write(b->run, report);
  json_decref(report);
  return ok;
}

static bool create_sets(Bench *b) {
  Run *run = b->run;
  int64_t inputs = 0;
  for (size_t i = 0; i < frame_argument_count(run->frame); i++)
    inputs += run->parameters[i].inputs.count ? run->frame->roots.at[i].bytes : 0;
  return sets_create(&b->sets, run, sets_needed(run, b->count, inputs));
}

bool bench(Run *run) {
  if (run->frame->junctions.count)
    return op_error(run->m, run->frame->junctions.at->op,
                    "cannot be timed: --%s needs a fixed list of at most 65,536 launches a loop",
                    run->settings.bench ? "bench" : "trace");
  Bench b = {run, run->executable.launches.count};
  b.timings = NEW(run->arena, Timing, b.count);
  bool ok = (!run->device || create_sets(&b)) &&
            (run->device && getenv("GPUIR_TAKE_TURNS") ? time_on_demand : time_and_report)(&b);
  sets_destroy(&b.sets);
  return ok;
}
