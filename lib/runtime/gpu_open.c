/* Opens, enters and closes a GPU, and says which kernels a device can run. */
#include "gpu.h"
#include "library.h"

#include <stdlib.h>

static int start_hip(Gpu *gpu, int index) {
  HipProperties properties = {0};
  int error = gpu->driver.device_properties(&properties, index);
  /* Features follow the name: gfx942:sramecc+:xnack-. */
  gpu->device.target = string_copy(gpu->device.arena, properties.architecture,
                                   strcspn(properties.architecture, ":"));
  /* On RDNA, HIP counts pairs of the compute units that we count. */
  const Target *target = target_named(gpu->device.target);
  gpu->device.processors = properties.processors * (target && target->wave == 32 ? 2 : 1);
  return error;
}

static int start_cuda(Gpu *gpu, int index) {
  const Driver *driver = &gpu->driver;
  int major = 0, minor = 0;
  int error = driver->context_retain(&gpu->context, index);
  error = error ? error : driver->device_attribute(&major, CUDA_CAPABILITY_MAJOR, index);
  error = error ? error : driver->device_attribute(&minor, CUDA_CAPABILITY_MINOR, index);
  gpu->device.target =
      format(gpu->device.arena, "sm_%d%d%s", major, minor, major == 9 && minor == 0 ? "a" : "");
  return error ? error
               : driver->device_attribute(&gpu->device.processors, CUDA_PROCESSOR_COUNT, index);
}

/* The runtime itself applies these, and then says only that there is no device. */
static const char *hiding_variables(Arena *arena) {
  static const char *const names[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                      "CUDA_VISIBLE_DEVICES"};
  Text text = {.arena = arena};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (getenv(names[i]))
      text_printf(&text, "; $%s is '%s'", names[i], getenv(names[i]));
  return text_string(&text);
}

static const char *describe_runtime(const Gpu *gpu, const char *path) {
  Arena *arena = gpu->device.arena;
  int version = 0;
  gpu->driver.version(&version);
  if (gpu->device.toolchain == NVRTC)
    return format(arena, "CUDA %d.%d, %s", version / 1000, version % 1000 / 10, path);
  return format(arena, "HIP %d.%d.%d, %s", version / 10000000, version / 100000 % 100,
                version % 100000, path);
}

/* While any stream is being captured, the usual mode forbids allocating memory and loading code. */
int gpu_make_current(Gpu *gpu) {
  const Driver *driver = &gpu->driver;
  int error = gpu->context ? driver->context_push(gpu->context)
                           : driver->current_device(&gpu->previous_device);
  error = error || gpu->context ? error : driver->device_set(gpu->handle);
  gpu->previous_mode = CAPTURE_RELAXED;
  if (!error)
    driver->capture_mode_exchange(&gpu->previous_mode);
  return error;
}

void gpu_restore_current(Gpu *gpu) {
  gpu->driver.capture_mode_exchange(&gpu->previous_mode);
  if (gpu->context)
    gpu->driver.context_pop(&(void *){NULL});
  else
    gpu->driver.device_set(gpu->previous_device);
}

/* Capturing a blocking stream would break other threads' use of the default one. */
static int create_stream_and_events(Gpu *gpu) {
  const Driver *driver = &gpu->driver;
  int error = gpu_make_current(gpu);
  if (error)
    return error;
  error = driver->stream_create(&gpu->own_stream, STREAM_NON_BLOCKING);
  gpu->device.stream = gpu->own_stream;
  for (int i = 0; i < 2; i++) {
    error = error ? error : driver->event_create(&gpu->events[i], 0);
    error = error ? error : driver->event_create(&gpu->marks[i], EVENT_UNTIMED);
  }
  gpu_restore_current(gpu);
  return error;
}

/* The primary context stays, as it does for CUDA's own runtime: making it again takes a while. */
void gpu_destroy(Device *device) {
  Gpu *gpu = (Gpu *)device;
  const Driver *driver = &gpu->driver;
  if (gpu->own_stream && !gpu_make_current(gpu)) {
    if (gpu->modules.count)
      driver->synchronize();
    for (size_t i = 0; i < gpu->modules.count; i++)
      driver->module_unload(gpu->modules.at[i]);
    void *events[] = {gpu->events[0], gpu->marks[0], gpu->events[1], gpu->marks[1]};
    for (size_t i = 0; i < COUNT_OF(events) && events[i]; i++)
      driver->event_destroy(events[i]);
    driver->stream_destroy(gpu->own_stream);
    gpu_restore_current(gpu);
  }
}

static int current_ordinal(const Driver *driver) {
  int current, handle;
  void *context = NULL;
  /* Without a context CUDA has no current device, and compute-sanitizer reports the asking. */
  if (driver->current_context && (driver->current_context(&context) || !context))
    return 0;
  if (driver->current_device(&current))
    return 0;
  for (int ordinal = 0; !driver->device_get(&handle, ordinal); ordinal++)
    if (handle == current)
      return ordinal;
  return 0;
}

static Device *gpu_open(Device device, const Library *library, const char **why) {
  enum { NAME_BYTES = 256 };
  Arena *arena = device.arena;
  bool nvidia = library->nvidia;
  Gpu *gpu = NEW(arena, Gpu, 1);
  gpu->device = device;
  const Driver *driver = &gpu->driver;
  const char *path = library_load(arena, library, &gpu->driver, why);
  if (!path)
    return NULL;
  int error = driver->init(0);
  if (error) {
    *why = format(arena, "%sInit gave %s%s", nvidia ? "cu" : "hip", gpu_error_text(gpu, error),
                  nvidia ? "" : hiding_variables(arena));
    return NULL;
  }
  char *model = arena_alloc(arena, NAME_BYTES + 1);
  gpu->device.model = model;
  gpu->device.runtime = describe_runtime(gpu, path);
  int ordinal = device.ordinal == CURRENT_GPU ? current_ordinal(driver) : device.ordinal;
  gpu->device.ordinal = ordinal;
  error = driver->device_get(&gpu->handle, ordinal);
  error = error ? error : driver->device_name(model, NAME_BYTES, gpu->handle);
  error = error ? error : (nvidia ? start_cuda : start_hip)(gpu, gpu->handle);
  error = error ? error : create_stream_and_events(gpu);
  if (!error)
    return &gpu->device;
  *why = format(arena, "opening GPU %d gave %s", ordinal, gpu_error_text(gpu, error));
  gpu_destroy(&gpu->device);
  return NULL;
}

Device *hip_open(Diag *diag, Arena *arena, int ordinal, const char **why) {
  return gpu_open((Device){&gpu_ops, diag, arena, "hip", .toolchain = HIPRTC, .ordinal = ordinal},
                  &hip_library, why);
}

Device *cuda_open(Diag *diag, Arena *arena, int ordinal, const char **why) {
  return gpu_open((Device){&gpu_ops, diag, arena, "cuda", .toolchain = NVRTC, .ordinal = ordinal},
                  &cuda_library, why);
}

const char *device_unsupported(const Device *device) {
  if (device->toolchain != HIPRTC || target_named(device->target))
    return NULL;
  Text known = {.arena = device->arena};
  for (const Target *target = targets; target->name; target++)
    if (!target_is_nvidia(target))
      text_printf(&known, "%s%s", known.length ? ", " : "", target->name);
  return format(device->arena,
                "%s (%s) is a %s, and gpuir supports %s; $HIP_VISIBLE_DEVICES can "
                "choose another",
                device->ordinal ? format(device->arena, "GPU %d", device->ordinal)
                                : "the first GPU",
                device->model, device->target, text_string(&known));
}

static long capability(const char *target) { return strtol(target + strlen("sm_"), NULL, 10); }

/* Source for an NVIDIA chip also suits those after it, unless it uses that chip's own features. */
const char *device_architecture(const Device *device, const Target *target) {
  if (target_is_nvidia(target) != (device->toolchain == NVRTC))
    return NULL;
  if (device->toolchain == HOST_CXX || string_is(device->target, target->name))
    return target->name;
  return target->family == AMPERE && capability(target->name) <= capability(device->target)
             ? format(device->arena, "sm_%ld", capability(device->target))
             : NULL;
}
