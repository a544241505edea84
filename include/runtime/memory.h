/* The bytes of a frame's roots: one block on the host and, for a GPU, its twin on the device. */
#pragma once

#include "runtime/array.h"
#include "runtime/device.h"
#include "runtime/frame.h"

/* Not a number in the usual float formats. */
enum { POISON = 0xFF };

/* What kernels may assume of an argument's address, and what our own buffers get. */
enum { ARGUMENT_ALIGNMENT = 16, ROOT_ALIGNMENT = 512 };

typedef struct Memory {
  Arena arena;
  const Frame *frame;
  Device *device;
  char **host; /* For each root. NULL for those that were left out. */
  char *host_block, *device_block;
  int64_t bytes, guard_bytes;
  bool any_alignment;
  LIST(char *) tables; /* On the device. */
  size_t twin;         /* The one that addresses and transfers refer to. */
} Memory;

typedef struct MemoryOptions {
  Device *device;
  /* Checked memory starts as poison, with a guard zone on each side of each root. Other memory
   * starts as zeros, and takes no room on the host until it is used. */
  bool checked;
  bool only_arguments;
  bool any_alignment; /* No kernel is given its addresses unchecked. */
  size_t twins;       /* For more than one on the device. */
} MemoryOptions;

bool memory_create(Memory *memory, const Frame *frame, MemoryOptions options);
void memory_destroy(Memory *memory);

/* Room on the device for launches' tables, as long as the memory lasts. NULL after an error. */
char *memory_add_table(Memory *memory, size_t bytes);

Array view_array(const View *view, char *root);
static inline Array memory_array(const Memory *memory, const View *view) {
  return view_array(view, memory->host[view->root]);
}
/* The address of each root, as kernels see it. */
char **memory_roots(Memory *memory);

/* Stores a global's initial value, if it has one, or clears the status. */
void root_initialise(const Frame *frame, size_t root, char *bytes);

/* These do nothing where the device works in host memory. Checked memory moves whole. */
bool memory_upload(Memory *memory, size_t root);
bool memory_download(Memory *memory, size_t root);
bool memory_upload_all(Memory *memory);
bool memory_download_all(Memory *memory);

/* Makes `bytes`, which outlast the memory, the contents of an argument that is only read. They go
 * straight to a GPU. Any other device reads them in place, so they may have to be aligned. Checked
 * memory needs its guard zones, and takes none. */
bool memory_can_adopt(const Memory *memory, const char *bytes);
bool memory_adopt(Memory *memory, size_t root, char *bytes);

/* Reads the status from the device, and reports the first fault in it. */
bool memory_check_faults(Memory *memory);

/* Finds a write to a guard zone. `byte` counts from the start of the root. */
bool memory_find_overrun(const Memory *memory, size_t *root, int64_t *byte);
