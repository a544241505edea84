/* Gives launches their arguments, once the buffers have addresses. */
#include "runtime/executor.h"

typedef struct Binder {
  const Executable *executable;
  Placement placement;
  size_t table_bytes; /* So far. */
} Binder;

static bool is_map(const Value *value) { return defined_by(value, OP_TENSOR_MAP); }

static char *address_of(const Binder *b, const Value *value) {
  const View *view = frame_view(b->executable->frame, value);
  return b->placement.roots[view->root] + view->start;
}

static void *encode_map(const Binder *b, const Op *op) {
  const Frame *frame = b->executable->frame;
  int64_t bytes = element_bytes(frame_view(frame, op->results)->element);
  TensorMap map = {address_of(b, op->results) + op_integer(op, "offset", 0) * bytes,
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
  char *encoded = arena_alloc(b->placement.arena, (size_t)2 * TENSOR_MAP_BYTES);
  encoded += -(uintptr_t)encoded % TENSOR_MAP_BYTES;
  Device *device = b->executable->device;
  return device->ops->encode(device, &map, encoded) ? encoded : NULL;
}

/* The address of what the kernel receives. NULL after an error. */
static void *bind_argument(const Binder *b, const Invocation *invocation, int operand) {
  const Value *value = op_operand(invocation->op, operand);
  if (value->type->kind == TYPE_INDEX)
    return arena_copy(b->placement.arena, &invocation->integers[operand], sizeof(int64_t));
  if (is_map(value))
    return encode_map(b, value->op);
  char *address = address_of(b, value);
  return arena_copy(b->placement.arena, &address, sizeof address);
}

/* The tensor maps that a table's words point to follow them. */
static size_t first_map(int words) {
  return (size_t)round_up(words * (int64_t)sizeof(int64_t), TENSOR_MAP_BYTES);
}

size_t launch_table_bytes(const Op *launch, int words) {
  size_t bytes = first_map(words);
  for (int i = launch->operand_count - words; i < launch->operand_count; i++)
    bytes += is_map(op_operand(launch, i)) ? TENSOR_MAP_BYTES : 0;
  return bytes;
}

static void *bind_table(Binder *b, const Invocation *invocation, int words) {
  int first = invocation->op->operand_count - words;
  char *table = b->placement.tables + b->table_bytes;
  char *image = b->placement.table_image + b->table_bytes;
  size_t next_map = first_map(words);
  for (int i = 0; i < words; i++) {
    const void *word = bind_argument(b, invocation, first + i);
    char *map_address = table + next_map;
    if (!word)
      return NULL;
    if (is_map(op_operand(invocation->op, first + i))) {
      memcpy(image + next_map, word, TENSOR_MAP_BYTES);
      next_map += TENSOR_MAP_BYTES;
      word = &map_address;
    }
    memcpy(image + i * sizeof(int64_t), word, sizeof(int64_t));
  }
  b->table_bytes += next_map;
  return arena_copy(b->placement.arena, &table, sizeof table);
}

bool executable_place(const Executable *executable, Placement placement, Launch *launches) {
  Binder b = {executable, placement};
  for (size_t i = 0; i < executable->launches.count; i++) {
    const Invocation *invocation = &executable->frame->invocations.at[i];
    int words = executable->table_bytes ? (int)op_integer(invocation->op, "table", 0) : 0;
    int count = executable->unbound[i].argument_count;
    launches[i] = executable->unbound[i];
    launches[i].arguments = NEW(placement.arena, void *, count);
    for (int j = 0; j < count; j++) {
      launches[i].arguments[j] = words && j + 1 == count
                                     ? bind_table(&b, invocation, words)
                                     : bind_argument(&b, invocation, LAUNCH_ARGUMENTS + j);
      if (!launches[i].arguments[j])
        return false;
    }
  }
  return true;
}

bool executable_bind(const Executable *executable, Memory *memory, Launch *launches) {
  Device *device = executable->device;
  size_t bytes = executable->table_bytes;
  bool sends = bytes && device_has_memory(device);
  char *image = arena_alloc(&memory->arena, bytes);
  Placement placement = {&memory->arena, memory_roots(memory),
                         sends ? memory_add_table(memory, bytes) : image, image};
  return placement.tables && executable_place(executable, placement, launches) &&
         (!sends || device->ops->upload(device, placement.tables, image, bytes));
}
