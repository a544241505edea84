#include "support/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A large block has a chunk to itself. Small ones share. */
#ifdef GPUIR_FUZZ
enum { LARGE_BYTES = 1, SHARED_BYTES = 32 }; /* So that AddressSanitizer sees each block's ends. */
#else
enum { LARGE_BYTES = 4 << 10, SHARED_BYTES = 8 << 10 };
#endif

enum { GROWTH = 8, MAX_SHARED_BYTES = 32 << 20, PAGE_BYTES = 4 << 10, HUGE_BYTES = 128 << 20 };

typedef struct Chunk {
  struct Chunk *next, *previous;
} Chunk;

static void *adopt(Arena *arena, Chunk *chunk, size_t bytes) {
  if (!chunk) {
    if (arena->exhausted)
      arena->exhausted(bytes);
    abort();
  }
  /* Huge pages save faults on tensors. For IR they cost more than they save in a virtual machine,
   * which gives free ones back to its host and must fetch them again. */
  size_t into_page = (uintptr_t)chunk % PAGE_BYTES;
  if (bytes >= HUGE_BYTES)
    madvise((char *)chunk - into_page, into_page + sizeof *chunk + bytes, MADV_HUGEPAGE);
  *chunk = (Chunk){.next = arena->chunks};
  if (chunk->next)
    chunk->next->previous = chunk;
  arena->chunks = chunk;
  return chunk + 1;
}

static Chunk *disown(Arena *arena, void *block) {
  Chunk *chunk = (Chunk *)block - 1;
  if (chunk->next)
    chunk->next->previous = chunk->previous;
  *(chunk->previous ? &chunk->previous->next : &arena->chunks) = chunk->next;
  return chunk;
}

void arena_destroy(Arena *arena) {
  for (Chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
  *arena = arena_like(arena);
}

__attribute__((cold)) static void add_shared_chunk(Arena *arena) {
  size_t bytes = MIN(MAX(GROWTH * arena->shared_bytes, SHARED_BYTES), MAX_SHARED_BYTES);
  Chunk *chunk = malloc(bytes);
  arena->next = adopt(arena, chunk, bytes - sizeof *chunk);
  arena->end = (char *)chunk + bytes;
  arena->shared_bytes = bytes;
}

/* Not zeroed. */
static inline void *take_small(Arena *arena, size_t bytes) {
  size_t padding = -(uintptr_t)arena->next & (bytes % 16 ? 7 : 15);
  if (!arena->next || (size_t)(arena->end - arena->next) < padding + bytes) {
    add_shared_chunk(arena);
    padding = 0;
  }
  char *block = arena->next + padding;
  arena->next = block + bytes;
  return block;
}

void *arena_alloc(Arena *arena, size_t bytes) {
  if (bytes >= LARGE_BYTES)
    return adopt(arena, bytes < PTRDIFF_MAX / 2 ? calloc(1, sizeof(Chunk) + bytes) : NULL, bytes);
  return memset(take_small(arena, bytes), 0, bytes);
}

void *arena_copy(Arena *arena, const void *from, size_t bytes) {
  void *block = arena_alloc(arena, bytes);
  return bytes ? memcpy(block, from, bytes) : block;
}

void *arena_resize(Arena *arena, void *block, size_t bytes, size_t new_bytes) {
  if (!bytes && new_bytes < LARGE_BYTES)
    return take_small(arena, new_bytes);
  if (bytes >= LARGE_BYTES && new_bytes >= LARGE_BYTES) {
    Chunk *chunk = disown(arena, block);
    Chunk *moved = realloc(chunk, sizeof(Chunk) + new_bytes);
    if (!moved)
      free(chunk);
    return adopt(arena, moved, new_bytes);
  }
  void *moved = arena_alloc(arena, new_bytes);
  if (bytes)
    memcpy(moved, block, MIN(bytes, new_bytes));
  arena_free(arena, block, bytes);
  return moved;
}

void arena_free(Arena *arena, void *block, size_t bytes) {
  if (bytes >= LARGE_BYTES)
    free(disown(arena, block));
}

void arena_rewind(Arena *arena, const Arena *mark) {
  if (arena->end == mark->end)
    arena->next = mark->next;
}

void *list_grow(Arena *arena, void *items, size_t *capacity, size_t item_bytes) {
  size_t bytes = *capacity * item_bytes;
  *capacity = *capacity ? 2 * *capacity : 4;
  return arena_resize(arena, items, bytes, *capacity * item_bytes);
}
