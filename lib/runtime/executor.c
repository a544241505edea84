#include "runtime/executor.h"
#include "runtime/compile.h"

#include <inttypes.h>

const Target *lowered_target(Module *m) {
  const Attr *version = op_attr(m->root, "hip.format_version");
  const Attr *target = op_attr(m->root, "hip.target");
  Loc loc = op_loc(m->root);
  if (version->kind == ATTR_INTEGER && attr_integer_value(version) > FORMAT_VERSION)
    diag_report(m->diag, SEVERITY_ERROR, loc,
                "this module has format version %" PRId64 ", and gpuir " GPUIR_VERSION
                " reads versions up to %d; use a newer gpu-run, or lower its source again",
                attr_integer_value(version), FORMAT_VERSION);
  else if (version->kind != ATTR_INTEGER || attr_integer_value(version) < 1 || !target ||
           target->kind != ATTR_STRING)
    diag_report(m->diag, SEVERITY_ERROR, loc,
                "expected a positive 'hip.format_version' and a string as 'hip.target'");
  else
    return target_find(m, loc, attr_text(target));
  return NULL;
}

bool lowered_verify(Module *m, const Op *function) {
  FOR_EACH_NESTED_OP (op, function) {
    bool allowed = op->dialect & (ARITH | MEMREF | CF | HIP) || op_has(op, TERMINATOR);
    for (int i = 0; i < op_port_count(op); i++)
      allowed &= port_type(op, i)->kind != TYPE_TENSOR;
    if (!allowed)
      return diag_error(m->diag, op_loc(op), "'%s' op cannot be in a lowered module",
                        op_name(m, op));
  }
  return true;
}

KernelImage kernel_image(Arena *arena, const Map *symbols, const Op *kernel) {
  KernelImage image = {symbol_name(kernel), {arena}, {arena}, {arena}, op_loc(kernel)};
  kernel_source(&image.source, symbols, kernel, &(Map){0});
  return image;
}

static bool list_launches(Executable *executable) {
  const Frame *frame = executable->frame;
  executable->unbound = NEW(frame->arena, Launch, frame->invocations.count);
  for (size_t i = 0; i < frame->invocations.count; i++) {
    Op *op = frame->invocations.at[i].op;
    int64_t grid = frame->invocations.at[i].integers[LAUNCH_GRID];
    if (grid < 0 || grid > INT32_MAX)
      return diag_error(frame->m->diag, op_loc(op),
                        "expected a grid of 0 to %d blocks, found %" PRId64, INT32_MAX, grid);
    PUSH(frame->arena, executable->launches, op);
    int words = (int)op_integer(op, "table", 0);
    executable->table_bytes += launch_table_bytes(op, words);
    executable->unbound[i] =
        (Launch){.grid = grid,
                 .block = (int)op_integer(op, "block", 1),
                 .shared_bytes = (int)op_integer(op, "shared_bytes", 0),
                 .argument_count = op->operand_count - LAUNCH_ARGUMENTS - words + (words > 0),
                 .name = attr_text(op_attr(op, "kernel")),
                 .loc = op_loc(op),
                 .starts_early = op_attr(op, "starts_early")};
  }
  return true;
}

/* A kernel is loaded for the most that a launch has asked of it, and again if one asks for more. */
typedef struct Loaded {
  Kernel *kernel;
  int shared_bytes, cluster;
} Loaded;

typedef LIST(KernelImage) Images;

static Loaded *find_loaded(Device *device, Map *loaded, const char *name) {
  void **slot = map_slot(device->arena, loaded, name, strlen(name));
  return *slot = *slot ? *slot : NEW(device->arena, Loaded, 1);
}

static bool list_missing(const Executable *executable, const Target *target, Map *loaded,
                         Arena *scratch, Images *images) {
  Module *m = executable->frame->m;
  Map symbols = symbol_table(scratch, m->root), listed = {0};
  images->at = NEW(scratch, KernelImage, executable->launches.count);
  for (size_t i = 0; i < executable->launches.count; i++) {
    const Launch *launch = &executable->unbound[i];
    int cluster = (int)op_integer(executable->launches.at[i], "cluster", 1);
    if (launch->shared_bytes > target->shared_bytes)
      return diag_error(m->diag, launch->loc,
                        "this launch asks for %d bytes of shared memory, and %s has %d",
                        launch->shared_bytes, target->name, target->shared_bytes);
    const Loaded *earlier = find_loaded(executable->device, loaded, launch->name);
    if (earlier->kernel && earlier->shared_bytes >= launch->shared_bytes &&
        earlier->cluster >= cluster)
      continue;
    void **slot = map_slot_of(scratch, &listed, earlier);
    if (!*slot) {
      images->at[images->count] =
          kernel_image(scratch, &symbols, symbol_find(&symbols, launch->name));
      *slot = &images->at[images->count++];
    }
    KernelImage *image = *slot;
    image->shared_bytes =
        MAX(image->shared_bytes, MAX(earlier->shared_bytes, launch->shared_bytes));
    image->cluster = MAX(image->cluster, MAX(earlier->cluster, cluster));
  }
  return true;
}

static bool load_missing(const Executable *executable, const Target *target, Map *loaded,
                         Arena *scratch) {
  Device *device = executable->device;
  Images images = {0};
  if (!list_missing(executable, target, loaded, scratch, &images))
    return false;
  if (!images.count)
    return true;
  CompileOptions options = {device->toolchain, device_architecture(device, target)};
  if (!compile_kernels(executable->frame->m->diag, scratch, options, images.at, images.count))
    return false;
  FOR_EACH (image, images) {
    Kernel *kernel;
    if (!device->ops->load(device, image, &kernel))
      return false;
    *find_loaded(device, loaded, image->name) =
        (Loaded){kernel, image->shared_bytes, image->cluster};
  }
  return true;
}

bool executable_load(Executable *executable, const Frame *frame, Device *device,
                     const Target *target, Map *loaded) {
  *executable = (Executable){frame, device};
  Arena scratch = arena_like(frame->arena);
  bool ok = list_launches(executable) && load_missing(executable, target, loaded, &scratch);
  arena_destroy(&scratch);
  for (size_t i = 0; ok && i < executable->launches.count; i++)
    executable->unbound[i].kernel =
        find_loaded(device, loaded, executable->unbound[i].name)->kernel;
  return ok;
}
