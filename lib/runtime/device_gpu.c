/* What an open GPU does: memory, kernels, launches and graphs. */
#include "gpu.h"

enum { WARM_UPS = 3 };

const char *gpu_error_text(const Gpu *gpu, int error) {
  const Driver *driver = &gpu->driver;
  if (driver->hip_error_name)
    return format(gpu->device.arena, "%s (%d): %s", driver->hip_error_name(error), error,
                  driver->hip_error_text(error));
  const char *name = NULL;
  driver->error_name(error, &name);
  return format(gpu->device.arena, "%s (%d)", name ? name : "an unknown error", error);
}

static bool check(const Gpu *gpu, int error, Loc loc, const char *action) {
  return !error || diag_error(gpu->device.diag, loc, "the %s device cannot %s: %s",
                              gpu->device.name, action, gpu_error_text(gpu, error));
}

static bool gpu_enter(Device *device) {
  Gpu *gpu = (Gpu *)device;
  return check(gpu, gpu_make_current(gpu), NOWHERE, "be made current");
}

static void gpu_leave(Device *device) { gpu_restore_current((Gpu *)device); }

static size_t gpu_free_bytes(Device *device) {
  size_t available = 0, total;
  ((Gpu *)device)->driver.memory_info(&available, &total);
  return available;
}

static bool gpu_alloc(Device *device, size_t bytes, char **address) {
  Gpu *gpu = (Gpu *)device;
  int error = gpu->driver.alloc(address, bytes);
  return !error || check(gpu, error, NOWHERE,
                         format(device->arena, "allocate %zu bytes, with %zu free", bytes,
                                gpu_free_bytes(device)));
}

static void gpu_release(Device *device, char *address) { ((Gpu *)device)->driver.free(address); }

static bool gpu_upload(Device *device, char *to, const void *from, size_t bytes) {
  Gpu *gpu = (Gpu *)device;
  int error = gpu->driver.upload(to, from, bytes, device->stream);
  return check(gpu, error ? error : gpu->driver.stream_wait(device->stream), NOWHERE,
               "copy from the host");
}

static bool gpu_download(Device *device, void *to, const char *from, size_t bytes) {
  Gpu *gpu = (Gpu *)device;
  int error = gpu->driver.download(to, from, bytes, device->stream);
  return check(gpu, error ? error : gpu->driver.stream_wait(device->stream), NOWHERE,
               "copy to the host");
}

static bool gpu_copy(Device *device, char *to, const char *from, size_t bytes, bool from_host) {
  Gpu *gpu = (Gpu *)device;
  return check(gpu,
               from_host ? gpu->driver.upload(to, from, bytes, device->stream)
                         : gpu->driver.copy(to, from, bytes, device->stream),
               NOWHERE, "queue a copy");
}

static bool gpu_find_capture(Device *device, uint64_t *capture) {
  Gpu *gpu = (Gpu *)device;
  int status = 0,
      error = gpu->driver.capture_info(device->stream, &status, capture, NULL, NULL, NULL);
  *capture = status ? *capture + 1 : 0; /* The driver's numbers may start at 0. */
  return check(gpu, error, NOWHERE, "use this stream");
}

static bool gpu_mark(Device *device, uint64_t capture) {
  Gpu *gpu = (Gpu *)device;
  gpu->marked_capture = capture ? capture : gpu->marked_capture;
  return check(gpu, gpu->driver.event_record(gpu->marks[capture != 0], device->stream), NOWHERE,
               "record an event");
}

static bool gpu_follow(Device *device, uint64_t capture) {
  Gpu *gpu = (Gpu *)device;
  return (capture && capture != gpu->marked_capture) ||
         check(gpu, gpu->driver.stream_follow(device->stream, gpu->marks[capture != 0], 0), NOWHERE,
               "wait for an event");
}

static bool gpu_load(Device *device, const KernelImage *image, Kernel **kernel) {
  Gpu *gpu = (Gpu *)device;
  const Driver *driver = &gpu->driver;
  void *module, *function = NULL;
  /* Neither vendor promises to have finished with the code before the module is unloaded. */
  int error =
      driver->module_load(&module, arena_copy(device->arena, image->code.data, image->code.length));
  if (!error) {
    PUSH(device->arena, gpu->modules, module);
    error = driver->module_function(&function, module, image->name);
  }
  if (!error && driver->function_set && image->shared_bytes)
    error = driver->function_set(function, MAX_DYNAMIC_SHARED_BYTES, image->shared_bytes);
  if (!error && driver->function_set && image->cluster > PORTABLE_CLUSTER)
    error = driver->function_set(function, NON_PORTABLE_CLUSTER_ALLOWED, 1);
  *kernel = function;
  return !error || check(gpu, error, image->loc, format(device->arena, "load @%s", image->name));
}

static bool gpu_encode(Device *device, const TensorMap *map, void *encoded) {
  Gpu *gpu = (Gpu *)device;
  if (!gpu->driver.encode_tiled)
    return diag_error(device->diag, map->loc, "the hip device has no tensor maps");
  uint64_t sizes[MAX_MAP_RANK], strides[MAX_MAP_RANK + 1] = {0};
  uint32_t box[MAX_MAP_RANK] = {0}, steps[MAX_MAP_RANK];
  for (int i = 0; i < map->rank; i++) {
    sizes[i] = (uint64_t)map->sizes[i];
    strides[i] = (uint64_t)map->strides[i] * (uint64_t)map->element_bytes;
    box[i] = (uint32_t)map->box[i];
    steps[i] = 1;
  }
  int lower[MAX_MAP_RANK], upper[MAX_MAP_RANK];
  for (size_t i = 0; i < map->steps.count; i++) {
    lower[i] = (int)map->lower.at[i];
    upper[i] = (int)map->upper.at[i];
    steps[1 + i] = (uint32_t)map->steps.at[i];
  }
  int type = map->tf32                 ? MAP_TFLOAT32
             : map->element_bytes == 1 ? MAP_UINT8
             : map->element_bytes == 2 ? MAP_UINT16
             : map->element_bytes == 4 ? MAP_UINT32
                                       : MAP_UINT64;
  /* A row that straddles two lines would fetch four. */
  int promotion = strides[1] % 128 ? PROMOTION_128B : PROMOTION_256B;
  uint32_t rank = (uint32_t)map->rank;
  int error =
      map->steps.count
          ? gpu->driver.encode_im2col(encoded, type, rank, map->address, sizes, strides + 1, lower,
                                      upper, box[0], box[1], steps, INTERLEAVE_NONE, SWIZZLE_128B,
                                      promotion, FILL_ZERO)
          : gpu->driver.encode_tiled(encoded, type, rank, map->address, sizes, strides + 1, box,
                                     steps, INTERLEAVE_NONE, SWIZZLE_128B, promotion, FILL_ZERO);
  return check(gpu, error, map->loc, "encode this tensor map");
}

static int start(const Gpu *gpu, const Launch *launch, void *stream) {
  unsigned grid = (unsigned)launch->grid, block = (unsigned)launch->block;
  unsigned shared_bytes = (unsigned)launch->shared_bytes;
  if (!launch->starts_early || !gpu->driver.launch_with)
    return gpu->driver.launch(launch->kernel, grid, 1, 1, block, 1, 1, shared_bytes, stream,
                              launch->arguments, NULL);
  LaunchAttribute early = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
  LaunchConfig config = {{grid, 1, 1}, {block, 1, 1}, shared_bytes, stream, &early, 1};
  return gpu->driver.launch_with(&config, launch->kernel, launch->arguments, NULL);
}

static bool enqueue(Gpu *gpu, const Launch *launches, size_t count, void *stream) {
  for (size_t i = 0; i < count; i++) {
    int error = start(gpu, &launches[i], stream);
    if (error)
      return check(gpu, error, launches[i].loc,
                   format(gpu->device.arena, "launch @%s", launches[i].name));
  }
  return true;
}

static bool run_together(Gpu *gpu, const Launch *launches, size_t count) {
  if (!enqueue(gpu, launches, count, gpu->device.stream))
    return false;
  int error = gpu->driver.stream_wait(gpu->device.stream);
  return !error || check(gpu, error, count == 1 ? launches->loc : NOWHERE,
                         count == 1 ? format(gpu->device.arena, "finish @%s", launches->name)
                                    : "finish its kernels");
}

/* After a fault HIP runs nothing more, so only waiting for each launch can tell which it was. */
static bool gpu_run(Device *device, const Launch *launches, size_t count) {
  Gpu *gpu = (Gpu *)device;
  if (device->toolchain == NVRTC || !count)
    return run_together(gpu, launches, count);
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    device->running = &launches[i];
    ok = run_together(gpu, &launches[i], 1);
  }
  device->running = NULL;
  return ok;
}

static int capture(const Gpu *gpu, Recording *recording) {
  const Driver *driver = &gpu->driver;
  void *stream = gpu->own_stream;
  int error = driver->capture_begin(stream, CAPTURE_THREAD_LOCAL);
  if (error)
    return error;
  for (size_t i = 0; !error && i < recording->count; i++)
    error = start(gpu, &recording->launches[i], stream);
  int ending = driver->capture_end(stream, &recording->graph);
  error = error ? error : ending;
  return error ? error : driver->graph_instantiate(&recording->executable, recording->graph, 0);
}

static Recording gpu_record(Device *device, const Launch *launches, size_t count) {
  Gpu *gpu = (Gpu *)device;
  Recording recording = {launches, count};
  int error = capture(gpu, &recording);
  if (!error)
    return recording;
  if (!gpu->lacks_graphs)
    diag_report(device->diag, SEVERITY_WARNING, NOWHERE,
                "the %s device cannot capture a graph, and launches kernels one by one: %s",
                device->name, gpu_error_text(gpu, error));
  gpu->lacks_graphs = true;
  recording.executable = NULL;
  return recording;
}

static bool gpu_replay(Device *device, const Recording *recording) {
  Gpu *gpu = (Gpu *)device;
  void *stream = device->stream;
  if (!recording->executable)
    return enqueue(gpu, recording->launches, recording->count, stream);
  return check(gpu, gpu->driver.graph_launch(recording->executable, stream), NOWHERE,
               "replay a graph");
}

static bool time_once(Gpu *gpu, const Recording *recording, double *seconds) {
  const Driver *driver = &gpu->driver;
  void *stream = gpu->device.stream;
  float milliseconds = 0;
  int error = driver->event_record(gpu->events[0], stream);
  if (!error && !gpu_replay(&gpu->device, recording))
    return false;
  error = error ? error : driver->event_record(gpu->events[1], stream);
  error = error ? error : driver->event_wait(gpu->events[1]);
  error = error ? error : driver->event_elapsed(&milliseconds, gpu->events[0], gpu->events[1]);
  *seconds = 1e-3 * milliseconds;
  return check(gpu, error, NOWHERE, "replay a graph");
}

static bool gpu_time(Device *device, const Recording *recording, double *seconds, size_t *runs) {
  *runs = MAX_TIMED_RUNS;
  for (int i = -WARM_UPS; i < MAX_TIMED_RUNS; i++)
    if (!time_once((Gpu *)device, recording, &seconds[MAX(i, 0)]))
      return false;
  return true;
}

static void gpu_discard(Device *device, Recording *recording) {
  Gpu *gpu = (Gpu *)device;
  const Driver *driver = &gpu->driver;
  /* Only CUDA promises to let a replay finish. */
  if (recording->executable && device->toolchain == HIPRTC)
    driver->event_wait(gpu->marks[0]);
  if (recording->executable)
    driver->executable_destroy(recording->executable);
  if (recording->graph)
    driver->graph_destroy(recording->graph);
}

const DeviceOps gpu_ops = {.enter = gpu_enter,
                           .leave = gpu_leave,
                           .free_bytes = gpu_free_bytes,
                           .alloc = gpu_alloc,
                           .release = gpu_release,
                           .upload = gpu_upload,
                           .download = gpu_download,
                           .copy = gpu_copy,
                           .find_capture = gpu_find_capture,
                           .mark = gpu_mark,
                           .follow = gpu_follow,
                           .load = gpu_load,
                           .encode = gpu_encode,
                           .run = gpu_run,
                           .record = gpu_record,
                           .replay = gpu_replay,
                           .time = gpu_time,
                           .discard = gpu_discard,
                           .destroy = gpu_destroy};
