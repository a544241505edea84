/* --self-test: verifies each function of the files in checks/, and prints a report.
 *
 * A worker process runs the checks. A fault can end it or ruin its device, so after any failure a
 * new worker takes the rest. The parent never opens a GPU, whose runtime would not survive a fork.
 */
#include "run.h"
#include "runtime/compile.h"
#include "support/clock.h"
#include "support/embedded.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

extern const EmbeddedFile check_files[];

enum { MOST_SECONDS = 300 }; /* For one check, so that a kernel which hangs is reported. */
enum { MESSAGE_BYTES = 8192 };

typedef struct Check {
  const EmbeddedFile *file;
  const char *name;
} Check;

/* Shared with the workers. */
typedef struct Progress {
  size_t next, passed, skipped;
  bool described, checking, mismatch;
  char messages[MESSAGE_BYTES]; /* Of the current check. They go under its row. */
} Progress;

typedef struct SelfTest {
  Diag diag;
  Settings settings;
  Arena *arena;
  LIST(Check) checks;
  Progress *progress;
  bool emulated;
} SelfTest;

static void keep_message(Diag *diag, Severity severity, Loc loc, const char *message) {
  SelfTest *t = (SelfTest *)diag;
  char *text = t->progress->messages;
  size_t length = strlen(text);
  snprintf(text + length, MESSAGE_BYTES - length, "\n    %s%s: %s",
           loc.file ? format(t->arena, "%s:%d:%d: ", loc.file, loc.line, loc.column) : "",
           severity_names[severity], message);
}

static void end_row(Progress *progress) {
  puts(progress->messages);
  fflush(stdout);
  *progress->messages = 0;
  progress->checking = false;
}

static bool find_checks(SelfTest *t, Diag *diag) {
  static const char start[] = "func.func @";
  const char *wanted = t->settings.entry;
  Text names = {.arena = t->arena};
  for (const EmbeddedFile *file = check_files; file->name; file++)
    for (const char *at = file->text; (at = strstr(at, start));) {
      at += strlen(start);
      Check check = {file, string_copy(t->arena, at, strcspn(at, "("))};
      text_printf(&names, "%s%s", names.length ? ", " : "", check.name);
      if (!wanted || starts_with(check.name, wanted + (*wanted == '@')))
        PUSH(t->arena, t->checks, check);
    }
  return t->checks.count || diag_error(diag, NOWHERE, "no check starts with '%s'; there are %s",
                                       wanted, text_string(&names));
}

static void describe(const Run *run) {
  const Device *device = run->device;
  struct utsname host = {0};
  uname(&host);
  CompileOptions options = {device->toolchain, device_architecture(device, run->target)};
  printf("gpu-run " GPUIR_VERSION " on %s %s %s\n", host.sysname, host.release, host.machine);
  printf("device    %s (%s), with %d processors\n", device->name, device->model,
         device->processors);
  printf("target    %s\n", run->target->name);
  if (device->runtime)
    printf("runtime   %s\n", device->runtime);
  printf("compiler  %s\n", compiler_describe(run->arena, options));
  if (run->passed_over)
    printf("not used:%s\n", run->passed_over);
  printf("\n%-22s %-8s %6s %8s  %s\n", "check", "result", "error", "seconds", "kernels");
}

/* Makes the choice once, so that every check runs on the device that the report names. */
static bool choose_device(SelfTest *t, Diag *diag) {
  Run run = {t->settings, diag, t->arena, module_create(t->arena, diag)};
  const char *target = t->settings.target;
  bool ok = (!target || (run.target = target_find(run.m, NOWHERE, target))) && devices_choose(&run);
  if (ok && !t->progress->described)
    describe(&run);
  if (ok) {
    t->progress->described = true;
    t->settings.device =
        string_is(t->settings.device, "auto") ? run.device->name : t->settings.device;
    t->emulated = run.device->toolchain == HOST_CXX;
  }
  run_destroy(&run);
  return ok;
}

static const char *kernels_of(const Run *run) {
  Text text = {.arena = run->arena};
  Map seen = {0};
  for (size_t i = 0; i < run->executable.launches.count; i++) {
    const Op *launch = run->executable.launches.at[i];
    const char *kernel = attr_text(op_attr(launch, "kernel")), *choice = choice_of(launch);
    void **slot = map_slot_of(run->arena, &seen, op_attr(launch, "choice"));
    if (!*slot)
      text_printf(&text, "%s%s", text.length ? "; " : "", *choice ? choice : kernel);
    *slot = &text;
  }
  return text_string(&text);
}

static bool run_check(SelfTest *t, Check check) {
  Progress *progress = t->progress;
  printf("%-22s ", check.name);
  fflush(stdout);
  if (t->emulated && string_is(check.file->name, "large")) {
    printf("skipped");
    progress->skipped++;
    return true;
  }
  Run run = {t->settings, &t->diag, t->arena, .recorded = string_is(check.file->name, "recorded")};
  run.settings.entry = check.name;
  Source source = {format(t->arena, "checks/%s.mlir", check.file->name), check.file->text,
                   strlen(check.file->text)};
  double start = clock_seconds();
  alarm(MOST_SECONDS);
  bool ran = run_source(&run, &source), passed = ran && !run.mismatch;
  printf("%-8s %6s %8.1f  %s",
         run.mismatch ? "WRONG"
         : ran        ? "ok"
                      : "FAILED",
         ran ? format(t->arena, "%.0f%%", 100 * MIN(run.largest_error, 99.99)) : "",
         clock_seconds() - start, kernels_of(&run));
  progress->passed += passed;
  progress->mismatch |= run.mismatch;
  if (passed)
    run_destroy(&run);
  return passed;
}

static void work(SelfTest *t, Diag *diag) {
  Progress *progress = t->progress;
  alarm(MOST_SECONDS);
  for (bool ok = choose_device(t, diag); ok && progress->next < t->checks.count;) {
    progress->checking = true;
    ok = run_check(t, t->checks.at[progress->next++]);
    end_row(progress);
  }
  _exit(0);
}

/* False if the worker could not even start a check. */
static bool run_worker(SelfTest *t, Diag *diag) {
  size_t first = t->progress->next;
  fflush(stdout);
  pid_t worker = fork();
  if (worker == 0)
    work(t, diag);
  int status = 0;
  if (worker < 0 || waitpid(worker, &status, 0) < 0)
    return diag_error(diag, NOWHERE, "cannot run the checks: %s", strerror(errno));
  const char *how = !WIFSIGNALED(status)          ? "an error ended the process"
                    : WTERMSIG(status) == SIGALRM ? "it did not finish in time"
                                                  : strsignal(WTERMSIG(status));
  if (t->progress->checking) {
    printf("FAILED: %s", how);
    end_row(t->progress);
  } else if (status) {
    return diag_error(diag, NOWHERE, "cannot open the device: %s", how);
  }
  return t->progress->next > first;
}

bool self_test(Run *run) {
  SelfTest t = {{keep_message}, run->settings, run->arena};
  t.settings.verify = true;
  if (!find_checks(&t, run->diag))
    return false;
  Progress *progress = t.progress =
      mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (progress == MAP_FAILED)
    return diag_error(run->diag, NOWHERE, "cannot run the checks: %s", strerror(errno));
  double start = clock_seconds();
  while (progress->next < t.checks.count && run_worker(&t, run->diag))
    continue;
  size_t failed = t.checks.count - progress->passed - progress->skipped;
  if (progress->described)
    printf(
        "\n%zu passed, %zu failed, %zu skipped, in %.0f s. An error is a share of its tolerance.\n",
        progress->passed, failed, progress->skipped, clock_seconds() - start);
  run->mismatch = progress->mismatch;
  munmap(progress, sizeof *progress);
  return !failed || run->mismatch;
}
