/* Lists the devices, and holds the chosen one. */
#include "run.h"

#include <signal.h>
#include <unistd.h>

void devices_list(Diag *diag, Arena *arena) {
  for (const DeviceKind *kind = device_kinds; kind->name; kind++) {
    const char *why;
    Device *device = kind->open(diag, arena, CURRENT_GPU, &why);
    if (device && !(why = device_unsupported(device)))
      printf("%-5s %s, target %s\n", device->name, device->model, device->target);
    else
      printf("%-5s not available: %s\n", kind->name, why);
    if (device)
      device->ops->destroy(device);
  }
  puts("ref   the reference interpreter");
}

static Device *watched; /* A signal's handler takes no context. */

/* ROCm has printed its own message by now, from a thread of its own. Ours waits for the launch. */
static void report_abort(int signal) {
  const Launch *launch = watched ? watched->running : NULL;
  if (!launch)
    return;
  diag_report(watched->diag, SEVERITY_ERROR, launch->loc,
              "the hip device cannot finish @%s: ROCm aborted the process", launch->name);
  _exit(STATUS_ERROR);
}

void devices_close(Run *run) {
  watched = NULL;
  if (!run->device)
    return;
  device_leave(run->device);
  run->device->ops->destroy(run->device);
}

bool devices_choose(Run *run) {
  const char *name = run->settings.device;
  if (string_is(name, "ref"))
    return true;
  Choice choice = {run->target, .quiet = run->settings.self_test};
  if (!device_choose(run->m, settings_request(&run->settings), &choice))
    return false;
  if (!device_enter(choice.device)) {
    choice.device->ops->destroy(choice.device);
    return false;
  }
  run->device = choice.device;
  run->target = choice.target;
  run->passed_over = choice.passed_over;
  if (run->device->toolchain == HIPRTC) {
    watched = run->device;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = report_abort}, NULL);
  }
  if (string_is(name, "auto") && !run->settings.self_test)
    diag_report(run->diag, SEVERITY_NOTE, NOWHERE, "running on the %s device (%s), for %s",
                run->device->name, run->device->model, run->target->name);
  return true;
}
