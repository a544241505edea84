/* gpu-run: runs a function on a device, and saves, compares or times what it gives. */
#include "run.h"
#include "support/file.h"

#include <errno.h>
#include <unistd.h>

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
  if (!interpreter_claim_memory(run.diag))
    _exit(STATUS_ERROR);
  bool ok = settings_read(&run.settings, run.diag, &arena, argc, argv) &&
            (settings_answer(&run.settings, run.diag, &arena) ||
             (run.settings.self_test ? self_test(&run) : run_file(&run, &printer)));
  if (fflush(stdout) != 0 || ferror(stdout))
    ok = diag_error(run.diag, NOWHERE, "cannot write to standard output: %s", strerror(errno));
  run_destroy(&run);
  arena_destroy(&arena);
  if (printer.diag.check_failed)
    return STATUS_MISMATCH;
  return !ok ? STATUS_ERROR : run.mismatch ? STATUS_MISMATCH : 0;
}
