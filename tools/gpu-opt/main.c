/* gpu-opt: reads IR, verifies it, runs passes and prints the result. */
#include "common/options.h"
#include "dialects/product.h"
#include "dialects/verify.h"
#include "emit.h"
#include "expect.h"
#include "observe.h"
#include "split.h"
#include "support/clock.h"
#include "support/file.h"

/* Showing an op means naming every value of its function, which must not be done without end. */
enum { MAX_OP_NOTES = 10 };

typedef struct Tool {
  Arena arena;
  DiagPrinter printer;
  Settings settings;
  Timing timing;
  Text out;
} Tool;

static bool process(Tool *tool, Diag *diag, Source source) {
  Module *m = module_create(&tool->arena, diag);
  double start = clock_seconds();
  bool ok = parse_module(m, source, tool->settings.parse) && verify_structure(m, m->root);
  timing_add(&tool->timing, "Parser", start);
  if (ok && tool->settings.allow_tf32)
    allow_tf32(m);
  ok = ok && run_observed(m, &tool->settings, &tool->timing);
  if (ok) {
    start = clock_seconds();
    ok = emit(&tool->out, m, &tool->settings);
    timing_add(&tool->timing, "Output", start);
  }
  module_destroy(m);
  return ok;
}

static bool process_chunk(Tool *tool, Source chunk) {
  Diag *diag = &tool->printer.diag;
  diag_printer_show(&tool->printer, chunk);
  if (!tool->settings.verify_diagnostics) {
    diag->op_notes_left = tool->settings.op_notes ? MAX_OP_NOTES : 0;
    return process(tool, diag, chunk);
  }
  Expectations expectations;
  expectations_read(&expectations, &tool->arena, diag, chunk);
  process(tool, &expectations.diag, chunk);
  return expectations_finish(&expectations);
}

static void show_pipeline(Arena *arena, const Step *pipeline) {
  Text text = {.arena = arena};
  size_t count = pipeline_print(&text, pipeline);
  fprintf(stderr, "Pass Manager with %zu passes:\n%s\n\n", count, text_string(&text));
}

static bool run(Tool *tool) {
  const Settings *settings = &tool->settings;
  Diag *diag = &tool->printer.diag;
  Source source;
  if (!source_read(diag, &tool->arena, settings->input ? settings->input : "-", &source))
    return false;
  if (settings->show_pipeline)
    show_pipeline(&tool->arena, settings->pipeline);
  Chunks chunks = split_source(&tool->printer, &tool->arena, source, settings->input_marker);
  bool ok = true;
  for (size_t i = 0; i < chunks.count; i++) {
    if (i && *settings->output_marker)
      text_printf(&tool->out, "%s\n", settings->output_marker);
    ok &= process_chunk(tool, chunks.at[i]);
  }
  /* A pipe still gets the chunks that went well. */
  if (ok || string_is(settings->output, "-"))
    ok &= file_write(diag, &tool->arena, settings->output, tool->out.data, tool->out.length);
  if (settings->timing)
    timing_print(&tool->timing);
  return ok;
}

int main(int argc, char **argv) {
  Tool tool = {tool_arena(), diag_printer("gpu-opt"), .timing = {&tool.arena, clock_seconds()},
               .out = {&tool.arena}};
  bool ok = settings_read(&tool.printer.diag, &tool.arena, argc, argv, &tool.settings) &&
            (tool.settings.answered || run(&tool));
  arena_destroy(&tool.arena);
  return !ok;
}
