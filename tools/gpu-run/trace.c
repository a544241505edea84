/* --trace: a timeline in Chrome's JSON trace format, which Perfetto opens. */
#include "run.h"
#include "support/clock.h"
#include "support/file.h"

#include <stdlib.h>

enum { HOST = 1, WHOLE_RUN, LAUNCHES_ALONE };

void trace_phase(Run *run, const char *name) {
  PUSH(run->arena, run->phases, (Phase){name, clock_seconds()});
}

static void add_track(json_t *events, int track, const char *name) {
  json_array_append_new(events, json_pack("{ss ss si si s{ss}}", "ph", "M", "name", "thread_name",
                                          "pid", 1, "tid", track, "args", "name", name));
}

/* Perfetto counts whole nanoseconds, and drops a slice that rounding makes overlap the next. */
static int64_t nanoseconds(double seconds) { return (int64_t)(1e9 * seconds); }

static void add_slice(json_t *events, int track, json_t *name, int64_t begin, int64_t end,
                      json_t *details) {
  json_array_append_new(events, json_pack("{ss so? si si sf sf sO*}", "ph", "X", "name", name,
                                          "pid", 1, "tid", track, "ts", 1e-3 * (double)begin, "dur",
                                          1e-3 * (double)MAX(end - begin - 1, 0), "args", details));
}

static int64_t length_of(const json_t *timed) {
  return nanoseconds(1e-6 * json_real_value(json_object_get(timed, "microseconds")));
}

bool trace_write(Run *run, json_t *report) {
  json_t *events = json_array();
  add_track(events, HOST, "gpu-run");
  add_track(events, WHOLE_RUN, "all launches, timed together");
  add_track(events, LAUNCHES_ALONE, "each launch, timed alone");
  int64_t now = 0;
  for (const Phase *phase = run->phases.at; phase + 1 < run->phases.at + run->phases.count;
       phase++) {
    int64_t end = nanoseconds(phase[1].start - run->phases.at->start);
    add_slice(events, HOST, json_string(phase->name), now, end, NULL);
    now = end;
  }
  add_slice(events, WHOLE_RUN, json_string(symbol_name(run->function)), now,
            now + length_of(report), NULL);
  const json_t *launches = json_object_get(report, "launches");
  for (size_t i = 0; i < json_array_size(launches); i++) {
    json_t *launch = json_array_get(launches, i);
    add_slice(events, LAUNCHES_ALONE, json_incref(json_object_get(launch, "kernel")), now,
              now + length_of(launch), launch);
    now += length_of(launch);
  }
  json_t *trace = json_pack("{so ss}", "traceEvents", events, "displayTimeUnit", "ns");
  char *text = json_dumps(trace, JSON_REAL_PRECISION(15));
  bool ok = text ? file_write(run->diag, run->arena, run->settings.trace, text, strlen(text))
                 : diag_error(run->diag, NOWHERE, "there is no memory for the trace");
  free(text);
  json_decref(trace);
  return ok;
}
