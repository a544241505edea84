/* Chooses a device and a target. */
#include "run.h"

#include <signal.h>
#include <unistd.h>

/* In the order that `auto` tries them. */
static const struct {
  const char *name;
  Device *(*open)(Diag *, Arena *, const char **why);
  bool nvidia;
} kinds[] = {{"hip", hip_open}, {"cuda", cuda_open, true}, {"cpu", cpu_open}};

/* Whoever has an unsupported GPU should learn why `auto` passes over it. */
static Device *open_kind(size_t kind, Diag *diag, Arena *arena, bool warns, const char **why) {
  Device *device = kinds[kind].open(diag, arena, why);
  if (!device || !(*why = device_unsupported(device)))
    return device;
  if (warns)
    diag_report(diag, SEVERITY_WARNING, NOWHERE, "%s", *why);
  device->ops->destroy(device);
  return NULL;
}

void devices_list(Diag *diag, Arena *arena) {
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    const char *why;
    Device *device = open_kind(i, diag, arena, false, &why);
    if (device) {
      printf("%-5s %s, target %s\n", device->name, device->model, device->target);
      device->ops->destroy(device);
    } else {
      printf("%-5s not available: %s\n", kinds[i].name, why);
    }
  }
  puts("ref   the reference interpreter");
}

static bool report_unsuited(const Run *run) {
  const Device *device = run->device;
  return diag_error(run->diag, NOWHERE, "the %s device (%s) cannot run kernels for %s; %s%s",
                    device->name, device->model, run->target->name,
                    module_is_lowered(run->m)
                        ? "lower the module's source again, with gpu-opt --compile=target="
                        : "leave out --target, or use --target=",
                    device->target);
}

static bool open_first(Run *run) {
  Text reasons = {.arena = run->arena};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    if (run->target && target_is_nvidia(run->target) != kinds[i].nvidia)
      continue;
    const char *why;
    Device *device = open_kind(i, run->diag, run->arena, !run->settings.self_test, &why);
    if (device && (!run->target || device_architecture(device, run->target))) {
      run->device = device;
      run->passed_over = reasons.length ? text_string(&reasons) : NULL;
      return true;
    }
    text_printf(&reasons, "\n  %s: %s", kinds[i].name,
                device ? format(run->arena, "its target is %s", device->target) : why);
    if (device)
      device->ops->destroy(device);
  }
  return diag_error(run->diag, NOWHERE, "no device here can run kernels%s%s:%s",
                    run->target ? " for " : "", run->target ? run->target->name : "",
                    text_string(&reasons));
}

static bool open_named(Run *run, const char *name) {
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    const char *why;
    if (!string_is(kinds[i].name, name))
      continue;
    if (!(run->device = open_kind(i, run->diag, run->arena, false, &why)))
      return diag_error(run->diag, NOWHERE, "the %s device is not available: %s", name, why);
    return !run->target || device_architecture(run->device, run->target) || report_unsuited(run);
  }
  return diag_error(run->diag, NOWHERE,
                    "device '%s' is unknown; expected auto, hip, cuda, cpu or ref", name);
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
  if (run->device)
    run->device->ops->destroy(run->device);
}

bool devices_choose(Run *run) {
  const char *name = run->settings.device;
  if (string_is(name, "ref"))
    return true;
  bool automatic = string_is(name, "auto");
  if (!(automatic ? open_first(run) : open_named(run, name)) ||
      !(run->target || (run->target = target_find(run->m, NOWHERE, run->device->target))))
    return false;
  if (run->device->toolchain == HIPRTC) {
    watched = run->device;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = report_abort}, NULL);
  }
  if (automatic && !run->settings.self_test)
    diag_report(run->diag, SEVERITY_NOTE, NOWHERE, "running on the %s device (%s), for %s",
                run->device->name, run->device->model, run->target->name);
  return true;
}
