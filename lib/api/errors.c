#include "errors.h"

#include <setjmp.h>
#include <stdlib.h>

/* An error is its message. */
static const char out_of_memory[] = "error: the host is out of memory";

GpuirError *error_out_of_memory(void) { return (GpuirError *)out_of_memory; }

GpuirError *error_of(const char *message) {
  char *copy = strdup(message);
  return copy ? (GpuirError *)copy : error_out_of_memory();
}

const char *gpuir_error_message(const GpuirError *error) {
  return error ? (const char *)error : "";
}

void gpuir_error_free(GpuirError *error) {
  if (error != error_out_of_memory())
    free(error);
}

static void append(Diag *diag, Severity severity, Loc loc, const char *message) {
  Collector *collector = (Collector *)diag;
  Text *text = &collector->text;
  text_append(text, text->length ? "\n" : "");
  if (loc.file && loc.line)
    text_printf(text, "%s:%d:%d: ", loc.file, loc.line, loc.column);
  else if (loc.file)
    text_printf(text, "%s: ", loc.file);
  text_printf(text, "%s: %s", severity_names[severity], message);
}

static _Thread_local jmp_buf way_out; /* An arena's handler takes no context. */

/* Ends the `collect` under way on this thread. */
static void give_up(size_t bytes) { longjmp(way_out, 1); }

Collector collector_create(void) { return (Collector){{append}, {.exhausted = give_up}}; }

static GpuirError *attempt(Collector *collector, bool (*step)(void *context), void *context) {
  if (setjmp(way_out))
    return error_out_of_memory();
  collector->text.arena = &collector->arena;
  return step(context) ? NULL : error_of(text_string(&collector->text));
}

GpuirError *collect(Collector *collector, bool (*step)(void *context), void *context) {
  GpuirError *error = attempt(collector, step, context);
  arena_destroy(&collector->arena);
  collector->text = (Text){0};
  return error;
}
