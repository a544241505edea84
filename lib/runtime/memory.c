#include "runtime/memory.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#endif

enum { GUARD_BYTES = 4096, DEVICE_PAGE_BYTES = 2 << 20, MAX_POISONED_GAPS = 64 << 20 };

static int64_t padded_bytes(const Memory *memory, size_t root) {
  return round_up(memory->frame->roots.at[root].bytes, ROOT_ALIGNMENT) + memory->guard_bytes;
}

/* The gaps that huge strides leave stay as zeros, which take no room. */
static void poison(const Memory *memory, size_t root) {
  const Root *about = &memory->frame->roots.at[root];
  const View *view = frame_view(memory->frame, about->value);
  char *start = memory->host[root];
  if (!root) /* Each later one follows the zone of the one before. */
    memset(start - memory->guard_bytes, POISON, (size_t)memory->guard_bytes);
  memset(start + about->bytes, POISON, (size_t)(padded_bytes(memory, root) - about->bytes));
  /* So that kernels which are built with AddressSanitizer may not even read them. */
  if (!memory->device_block) {
    ASAN_POISON_MEMORY_REGION(start - memory->guard_bytes, memory->guard_bytes);
    ASAN_POISON_MEMORY_REGION(start + about->bytes, padded_bytes(memory, root) - about->bytes);
  }
  Array elements = view_array(view, start);
  if (about->bytes - view_bytes(view) > MAX_POISONED_GAPS)
    array_set_bytes(&elements, POISON);
  else
    memset(start, POISON, (size_t)about->bytes);
}

/* Large twins start on a page of their own, as separate allocations would. */
static size_t twin_bytes(const Memory *memory) {
  return (size_t)(memory->bytes > DEVICE_PAGE_BYTES ? round_up(memory->bytes, DEVICE_PAGE_BYTES)
                                                    : memory->bytes);
}

bool memory_create(Memory *memory, const Frame *frame, MemoryOptions options) {
  Device *device = options.device;
  *memory = (Memory){arena_like(&frame->m->arena), frame, device,
                     .guard_bytes = options.checked ? GUARD_BYTES : 0,
                     .any_alignment = options.any_alignment};
  size_t count = options.only_arguments ? frame_argument_count(frame) : frame->roots.count;
  memory->bytes = memory->guard_bytes + ROOT_ALIGNMENT;
  for (size_t i = 0; i < count; i++)
    memory->bytes = saturating_add(memory->bytes, padded_bytes(memory, i));
  size_t others = options.twins > 1 ? (options.twins - 1) * twin_bytes(memory) : 0;
  if (device && device_has_memory(device) &&
      !device->ops->alloc(device, (size_t)memory->bytes + others, &memory->device_block))
    return false;

  memory->host = NEW(&memory->arena, char *, frame->roots.count);
  memory->host_block = arena_alloc(&memory->arena, (size_t)memory->bytes);
  char *next = memory->host_block + -(uintptr_t)memory->host_block % ROOT_ALIGNMENT;
  next += memory->guard_bytes;
  for (size_t i = 0; i < count; next += padded_bytes(memory, i++)) {
    memory->host[i] = next;
    if (options.checked)
      poison(memory, i);
    root_initialise(frame, i, next);
  }
  return true;
}

char *memory_add_table(Memory *memory, size_t bytes) {
  char *table;
  if (!memory->device->ops->alloc(memory->device, bytes, &table))
    return NULL;
  PUSH(&memory->arena, memory->tables, table);
  return table;
}

void memory_destroy(Memory *memory) {
  for (size_t i = 0; i < memory->tables.count; i++)
    memory->device->ops->release(memory->device, memory->tables.at[i]);
  if (memory->device_block)
    memory->device->ops->release(memory->device, memory->device_block);
  arena_destroy(&memory->arena);
  *memory = (Memory){0};
}

Array view_array(const View *view, char *root) {
  Array array = array_dense(view->element, root + view->start, view->shape);
  for (int i = 0; i < array.rank; i++)
    array.steps[i] = view->strides[i] * element_bytes(view->element);
  return array;
}

/* The first guard zone starts both blocks, once the host's has been aligned. */
static char *first_byte(const Memory *memory) { return memory->host[0] - memory->guard_bytes; }

static char *on_device(const Memory *memory, char *host) {
  if (!memory->device_block)
    return host;
  return memory->device_block + memory->twin * twin_bytes(memory) + (host - first_byte(memory));
}

char **memory_roots(Memory *memory) {
  char **roots = NEW(&memory->arena, char *, memory->frame->roots.count);
  for (size_t i = 0; i < memory->frame->roots.count; i++)
    roots[i] = on_device(memory, memory->host[i]);
  return roots;
}

void root_initialise(const Frame *frame, size_t root, char *bytes) {
  if (frame->roots.at[root].is_status)
    memset(bytes, 0, (size_t)frame->roots.at[root].bytes);
  const Op *global = frame->roots.at[root].global;
  const Attr *initial = global ? op_attr(global, "initial_value") : NULL;
  if (!initial || initial->kind != ATTR_DENSE)
    return;
  const View *view = frame_view(frame, frame->roots.at[root].value);
  Array to = view_array(view, bytes), from = array_of_dense(initial, view->shape);
  array_copy(&to, &from);
}

static bool transfer(Memory *memory, char *host, int64_t bytes, bool upward) {
  Device *device = memory->device;
  if (!memory->device_block || !bytes)
    return true;
  return upward ? device->ops->upload(device, on_device(memory, host), host, (size_t)bytes)
                : device->ops->download(device, host, on_device(memory, host), (size_t)bytes);
}

bool memory_upload(Memory *memory, size_t root) {
  return transfer(memory, memory->host[root], memory->frame->roots.at[root].bytes, true);
}

bool memory_can_adopt(const Memory *memory, const char *bytes) {
  return !memory->guard_bytes && (memory->device_block || memory->any_alignment ||
                                  (uintptr_t)bytes % ARGUMENT_ALIGNMENT == 0);
}

bool memory_adopt(Memory *memory, size_t root, char *bytes) {
  size_t length = (size_t)memory->frame->roots.at[root].bytes;
  if (memory->device_block)
    return memory->device->ops->upload(memory->device, on_device(memory, memory->host[root]), bytes,
                                       length);
  memory->host[root] = bytes;
  return true;
}

bool memory_download(Memory *memory, size_t root) {
  return transfer(memory, memory->host[root], memory->frame->roots.at[root].bytes, false);
}

bool memory_upload_all(Memory *memory) {
  return !memory->frame->roots.count ||
         transfer(memory, first_byte(memory), memory->bytes - ROOT_ALIGNMENT, true);
}

bool memory_download_all(Memory *memory) {
  return !memory->frame->roots.count ||
         transfer(memory, first_byte(memory), memory->bytes - ROOT_ALIGNMENT, false);
}

bool memory_check_faults(Memory *memory) {
  const Frame *frame = memory->frame;
  return !frame->faults.count || (memory_download(memory, frame->status) &&
                                  frame_check_faults(frame, memory->host[frame->status]));
}

__attribute__((no_sanitize_address)) static bool find_unpoisoned(const char *root, int64_t begin,
                                                                 int64_t end, int64_t *byte) {
  for (*byte = begin; *byte < end; ++*byte)
    if ((unsigned char)root[*byte] != POISON)
      return true;
  return false;
}

/* Each half of a zone belongs to the root that is nearer. */
bool memory_find_overrun(const Memory *memory, size_t *root, int64_t *byte) {
  int64_t half = memory->guard_bytes / 2;
  for (*root = 0; memory->device && *root < memory->frame->roots.count; ++*root)
    if (find_unpoisoned(memory->host[*root], -half, 0, byte) ||
        find_unpoisoned(memory->host[*root], memory->frame->roots.at[*root].bytes,
                        padded_bytes(memory, *root) - half, byte))
      return true;
  return false;
}
