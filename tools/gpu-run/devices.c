/* Chooses a device and a target. */
#include "run.h"

/* In the order that `auto` tries them. */
static const struct {
  const char *name;
  Device *(*open)(Diag *, Arena *, const char **why);
  bool nvidia;
} kinds[] = {{"hip", hip_open}, {"cuda", cuda_open, true}, {"cpu", cpu_open}};

void devices_list(Diag *diag, Arena *arena) {
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    const char *why;
    Device *device = kinds[i].open(diag, arena, &why);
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
    Device *device = kinds[i].open(run->diag, run->arena, &why);
    if (device && (!run->target || device_architecture(device, run->target))) {
      run->device = device;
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
    if (!(run->device = kinds[i].open(run->diag, run->arena, &why)))
      return diag_error(run->diag, NOWHERE, "the %s device is not available: %s", name, why);
    return !run->target || device_architecture(run->device, run->target) || report_unsuited(run);
  }
  return diag_error(run->diag, NOWHERE,
                    "device '%s' is unknown; expected auto, hip, cuda, cpu or ref", name);
}

bool devices_choose(Run *run) {
  const char *name = run->settings.device;
  if (string_is(name, "ref"))
    return true;
  bool automatic = string_is(name, "auto");
  if (!(automatic ? open_first(run) : open_named(run, name)) ||
      !(run->target || (run->target = target_find(run->m, NOWHERE, run->device->target))))
    return false;
  if (automatic)
    diag_report(run->diag, SEVERITY_NOTE, NOWHERE, "running on the %s device (%s), for %s",
                run->device->name, run->device->model, run->target->name);
  return true;
}
