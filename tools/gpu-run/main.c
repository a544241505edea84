/* gpu-run: runs a function on a device, and saves, compares or times what it gives. */
#include "dialects/verify.h"
#include "run.h"
#include "support/file.h"
#include "syntax/parser.h"

#include <errno.h>

enum { STATUS_ERROR = 1, STATUS_MISMATCH = 2 };

static bool load_kernels(Run *run) {
  if (!module_is_lowered(run->m) &&
      !(program_lower(run) && frame_bind(&run->lowered_frame, run->m, run->function, run->given,
                                         run->device->processors)))
    return false;
  run->frame = &run->lowered_frame;
  return executable_load(&run->executable, run->frame, run->device, run->target);
}

static bool execute(Run *run, Memory *memory) {
  Device *device = run->device;
  if (!memory_create(memory, run->frame, (MemoryOptions){device, run->settings.verify, !device}) ||
      !inputs_upload(run, memory))
    return false;
  if (!device) {
    Interpreter *interpreter = interpreter_create(&run->reference, memory);
    bool ok = interpreter_run(interpreter, NULL);
    interpreter_destroy(interpreter);
    return ok || inputs_were_refused(run);
  }
  size_t count = run->executable.launches.count;
  Launch *launches = NEW(run->arena, Launch, count);
  return executable_bind(&run->executable, memory, launches) &&
         executable_run(&run->executable, memory, launches) &&
         (memory_check_faults(memory) || inputs_were_refused(run)) && outputs_download(run, memory);
}

static bool execute_and_report(Run *run) {
  const Settings *s = &run->settings;
  Verifier verifier = {0};
  Memory memory = {0};
  bool ok = (!s->verify || verifier_start(&verifier, run)) && execute(run, &memory) &&
            (!s->expect || expect_outputs(run, &memory)) &&
            (!s->output || outputs_save(run, &memory));
  if (ok && !s->output && !s->json)
    outputs_print(run, &memory);
  fflush(stdout);
  if (ok && s->verify)
    verifier_compare(&verifier, run, &memory);
  memory_destroy(&memory);
  verifier_destroy(&verifier);
  return ok && (!verifier.wrong || blame_launch(run)) && (!s->bench || run->mismatch || bench(run));
}

static bool run_source(Run *run, Source *source) {
  Module *m = run->m = module_create(run->arena, run->diag);
  if (!parse_module(m, *source, (ParseOptions){.skim_unknown = true}) ||
      !verify_structure(m, m->root) || !program_prepare(run))
    return false;
  if (run->settings.compile_only)
    return program_compile_only(run);
  if (!devices_choose(run) || !inputs_bind(run))
    return false;
  if (run->settings.tune)
    return tune(run, source);
  return (!run->device || load_kernels(run)) && execute_and_report(run);
}

static void run_destroy(Run *run) {
  inputs_close(run);
  reference_destroy(&run->reference);
  reference_destroy(&run->fused);
  if (run->device)
    run->device->ops->destroy(run->device);
  if (run->m)
    module_destroy(run->m);
}

static bool run_file(Run *run, DiagPrinter *printer) {
  Source source;
  if (!run->settings.file)
    return diag_error(run->diag, NOWHERE,
                      "expected a file to run, or - for standard input. Try --help");
  if (!source_read(run->diag, run->arena, run->settings.file, &source))
    return false;
  diag_printer_show(printer, source);
  if (!run_source(run, &source))
    return false;
  if (!run->settings.tune || !settings_want_results(&run->settings))
    return true;
  /* The other options apply to the tuned program. */
  run_destroy(run);
  *run = (Run){run->settings, run->diag, run->arena};
  run->settings.tune = NULL;
  diag_printer_show(printer, source);
  return run_source(run, &source);
}

int main(int argc, char **argv) {
  Arena arena = tool_arena();
  DiagPrinter printer = diag_printer("gpu-run");
  Run run = {.diag = &printer.diag, .arena = &arena};
  bool ok = settings_read(&run.settings, run.diag, &arena, argc, argv) &&
            (settings_answer(&run.settings, run.diag, &arena) || run_file(&run, &printer));
  if (fflush(stdout) != 0 || ferror(stdout))
    ok = diag_error(run.diag, NOWHERE, "cannot write to standard output: %s", strerror(errno));
  run_destroy(&run);
  arena_destroy(&arena);
  if (printer.diag.check_failed)
    return STATUS_MISMATCH;
  return !ok ? STATUS_ERROR : run.mismatch ? STATUS_MISMATCH : 0;
}
