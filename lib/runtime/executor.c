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

KernelImage kernel_image(Module *m, const Map *symbols, const Op *kernel) {
  KernelImage image = {symbol_name(kernel), {&m->arena}, {&m->arena}, {&m->arena}, op_loc(kernel)};
  kernel_source(&image.source, symbols, kernel, &(Map){0});
  return image;
}

static bool list_launches(Executable *executable) {
  const Frame *frame = executable->frame;
  for (size_t i = 0; i < frame->invocations.count; i++) {
    Op *op = frame->invocations.at[i].op;
    int64_t grid = frame->invocations.at[i].integers[LAUNCH_GRID];
    if (grid < 0 || grid > INT32_MAX)
      return diag_error(frame->m->diag, op_loc(op),
                        "expected a grid of 0 to %d blocks, found %" PRId64, INT32_MAX, grid);
    PUSH(&frame->m->arena, executable->launches, op);
  }
  return true;
}

bool executable_load(Executable *executable, const Frame *frame, Device *device,
                     const Target *target) {
  Module *m = frame->m;
  *executable = (Executable){frame, device};
  if (!list_launches(executable))
    return false;
  size_t count = executable->launches.count, distinct = 0;
  KernelImage *images = NEW(&m->arena, KernelImage, count);
  KernelImage **image_of = NEW(&m->arena, KernelImage *, count);
  Map symbols = symbol_table(&m->arena, m->root), seen = {0};
  for (size_t i = 0; i < count; i++) {
    const Op *launch = executable->launches.at[i];
    const Op *kernel = symbol_find(&symbols, attr_text(op_attr(launch, "kernel")));
    void **slot = map_slot_of(&m->arena, &seen, kernel);
    if (!*slot) {
      images[distinct] = kernel_image(m, &symbols, kernel);
      *slot = &images[distinct++];
    }
    KernelImage *image = image_of[i] = *slot;
    image->shared_bytes = MAX(image->shared_bytes, (int)op_integer(launch, "shared_bytes", 0));
    image->cluster = MAX(image->cluster, (int)op_integer(launch, "cluster", 1));
    if (image->shared_bytes > target->shared_bytes)
      return diag_error(m->diag, op_loc(launch),
                        "this launch asks for %d bytes of shared memory, and %s has %d",
                        image->shared_bytes, target->name, target->shared_bytes);
  }

  CompileOptions options = {device->toolchain, device_architecture(device, target)};
  if (!compile_kernels(m->diag, &m->arena, options, images, distinct))
    return false;
  Kernel **loaded = NEW(&m->arena, Kernel *, distinct);
  for (size_t i = 0; i < distinct; i++)
    if (!device->ops->load(device, &images[i], &loaded[i]))
      return false;
  executable->kernels = NEW(&m->arena, Kernel *, count);
  for (size_t i = 0; i < count; i++)
    executable->kernels[i] = loaded[image_of[i] - images];
  return true;
}

static void *encode_map(Memory *memory, const Op *op) {
  const Frame *frame = memory->frame;
  const View *view = frame_view(frame, op->results);
  int64_t bytes = element_bytes(view->element);
  TensorMap map = {memory_address(memory, view) + op_integer(op, "offset", 0) * bytes,
                   op->operand_count / 2, bytes, .tf32 = op_attr(op, "tf32"), .loc = op_loc(op)};
  for (int i = 0; i < map.rank; i++) {
    map.sizes[i] = frame_integer(frame, op_operand(op, 1 + i));
    map.strides[i] = frame_integer(frame, op_operand(op, 1 + map.rank + i));
  }
  Ints box = op_list(frame->m, op, "box");
  memcpy(map.box, box.at, box.count * sizeof *box.at);
  map.lower = op_list(frame->m, op, "lower");
  map.upper = op_list(frame->m, op, "upper");
  map.steps = op_list(frame->m, op, "steps");
  char *encoded = arena_alloc(&memory->arena, (size_t)2 * TENSOR_MAP_BYTES);
  encoded += -(uintptr_t)encoded % TENSOR_MAP_BYTES;
  return memory->device->ops->encode(memory->device, &map, encoded) ? encoded : NULL;
}

/* The address of what the kernel receives. NULL after an error. */
static void *bind_argument(Memory *memory, const Invocation *invocation, int operand) {
  const Value *value = op_operand(invocation->op, operand);
  if (value->type->kind == TYPE_INDEX)
    return arena_copy(&memory->arena, &invocation->integers[operand], sizeof(int64_t));
  if (value->type->kind != TYPE_MEMREF)
    return encode_map(memory, value->op);
  char *address = memory_address(memory, frame_view(memory->frame, value));
  return arena_copy(&memory->arena, &address, sizeof address);
}

/* The same for a table. The tensor maps that its words point to follow them. */
static void *bind_table(Memory *memory, const Invocation *invocation, int words) {
  int first = invocation->op->operand_count - words;
  const Use *cells = invocation->op->operands + first;
  const Type *map = type_tensor_map(memory->frame->m);
  size_t next_map = (size_t)round_up(words * (int64_t)sizeof(int64_t), TENSOR_MAP_BYTES);
  size_t bytes = next_map;
  for (int i = 0; i < words; i++)
    bytes += cells[i].value->type == map ? TENSOR_MAP_BYTES : 0;
  const DeviceOps *ops = memory->device->ops;
  char *host = arena_alloc(&memory->arena, bytes);
  char *table = ops->alloc ? memory_add_table(memory, bytes) : host;
  for (int i = 0; table && i < words; i++) {
    const void *word = bind_argument(memory, invocation, first + i);
    char *map_address = table + next_map;
    if (!word)
      return NULL;
    if (cells[i].value->type == map) {
      memcpy(host + next_map, word, TENSOR_MAP_BYTES);
      next_map += TENSOR_MAP_BYTES;
      word = &map_address;
    }
    memcpy(host + i * sizeof(int64_t), word, sizeof(int64_t));
  }
  if (!table || (ops->upload && !ops->upload(memory->device, table, host, bytes)))
    return NULL;
  return arena_copy(&memory->arena, &table, sizeof table);
}

bool executable_bind(const Executable *executable, Memory *memory, Launch *launches) {
  for (size_t i = 0; i < executable->launches.count; i++) {
    const Invocation *invocation = &executable->frame->invocations.at[i];
    const Op *op = invocation->op;
    int words = (int)op_integer(op, "table", 0);
    int plain = op->operand_count - LAUNCH_ARGUMENTS - words, count = plain + (words > 0);
    launches[i] = (Launch){executable->kernels[i],
                           invocation->integers[LAUNCH_GRID],
                           (int)op_integer(op, "block", 1),
                           (int)op_integer(op, "shared_bytes", 0),
                           count,
                           NEW(&memory->arena, void *, count),
                           attr_text(op_attr(op, "kernel")),
                           op_loc(op),
                           op_attr(op, "starts_early")};
    for (int j = 0; j < count; j++) {
      launches[i].arguments[j] = j < plain ? bind_argument(memory, invocation, LAUNCH_ARGUMENTS + j)
                                           : bind_table(memory, invocation, words);
      if (!launches[i].arguments[j])
        return false;
    }
  }
  return true;
}
