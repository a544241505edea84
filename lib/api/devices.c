/* Chooses a device and a target. */
#include "api/program.h"

#include <limits.h>

const DeviceKind device_kinds[] = {
    {"hip", hip_open}, {"cuda", cuda_open, true}, {"cpu", cpu_open}, {0}};

/* Whoever has an unsupported GPU should learn why `auto` passes over it. */
static Device *open_kind(Module *m, const DeviceKind *kind, int ordinal, bool warns,
                         const char **why) {
  Device *device = kind->open(m->diag, &m->arena, ordinal, why);
  if (!device || !(*why = device_unsupported(device)))
    return device;
  if (warns)
    diag_report(m->diag, SEVERITY_WARNING, NOWHERE, "%s", *why);
  device->ops->destroy(device);
  return NULL;
}

static bool report_unsuited(Module *m, Request request, const Choice *choice) {
  const Device *device = choice->device;
  return diag_error(m->diag, NOWHERE, "the %s device (%s) cannot run kernels for %s; %s%s",
                    device->name, device->model, choice->target->name,
                    module_is_lowered(m)
                        ? "lower the module's source again, with gpu-opt --compile=target="
                        : format(&m->arena, "leave out %starget, or use %starget=", request.dashes,
                                 request.dashes),
                    device->target);
}

static bool open_first(Module *m, Choice *choice) {
  const Target *target = choice->target;
  Text reasons = {.arena = &m->arena};
  for (const DeviceKind *kind = device_kinds; kind->name; kind++) {
    if (target && target_is_nvidia(target) != kind->nvidia)
      continue;
    const char *why;
    Device *device = open_kind(m, kind, CURRENT_GPU, !choice->quiet, &why);
    if (device && (!target || device_architecture(device, target))) {
      choice->device = device;
      choice->passed_over = reasons.length ? text_string(&reasons) : NULL;
      return true;
    }
    text_printf(&reasons, "\n  %s: %s", kind->name,
                device ? format(&m->arena, "its target is %s", device->target) : why);
    if (device)
      device->ops->destroy(device);
  }
  return diag_error(m->diag, NOWHERE, "no device here can run kernels%s%s:%s",
                    target ? " for " : "", target ? target->name : "", text_string(&reasons));
}

/* As in `cuda` or `cuda:1`. */
static bool names_kind(const char *name, const DeviceKind *kind, int64_t *ordinal) {
  *ordinal = CURRENT_GPU;
  if (!starts_with(name, kind->name))
    return false;
  const char *rest = name + strlen(kind->name);
  return !*rest || (*rest == ':' && kind->open != cpu_open && read_integer(rest + 1, ordinal) &&
                    *ordinal >= 0 && *ordinal <= INT_MAX);
}

static bool open_named(Module *m, Request request, Choice *choice) {
  for (const DeviceKind *kind = device_kinds; kind->name; kind++) {
    const char *why;
    int64_t ordinal;
    if (!names_kind(request.device, kind, &ordinal))
      continue;
    if (!(choice->device = open_kind(m, kind, (int)ordinal, false, &why)))
      return diag_error(m->diag, NOWHERE, "the %s device is not available: %s", request.device,
                        why);
    return !choice->target || device_architecture(choice->device, choice->target) ||
           report_unsuited(m, request, choice);
  }
  return diag_error(m->diag, NOWHERE, "device '%s' is unknown; expected auto, hip, cuda%s",
                    request.device, *request.dashes ? ", cpu or ref" : " or cpu");
}

bool device_choose(Module *m, Request request, Choice *choice) {
  if ((string_is(request.device, "auto") ? open_first(m, choice)
                                         : open_named(m, request, choice)) &&
      (choice->target || (choice->target = target_find(m, NOWHERE, choice->device->target))))
    return true;
  if (choice->device)
    choice->device->ops->destroy(choice->device);
  choice->device = NULL;
  return false;
}
