/* Memory that is released all at once. Every host allocation comes from an arena, so running out
 * is handled here and no caller checks for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct Arena {
  void (*exhausted)(size_t bytes); /* Must not return. Without one, the process aborts. */
  struct Chunk *chunks;
  char *next, *end;
  size_t shared_bytes; /* Of the chunk that small blocks now come from. */
} Arena;

/* An empty arena that treats exhaustion as `other` does. */
static inline Arena arena_like(const Arena *other) {
  return (Arena){.exhausted = other->exhausted};
}
void arena_destroy(Arena *arena);

/* Zeroed, and aligned to 8 bytes, or to 16 if the size is a multiple of that. */
void *arena_alloc(Arena *arena, size_t bytes);
void *arena_copy(Arena *arena, const void *from, size_t bytes);
#define NEW(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

/* Large blocks move or go back to the system at once. Grown bytes are not zeroed. */
void *arena_resize(Arena *arena, void *block, size_t bytes, size_t new_bytes);
void arena_free(Arena *arena, void *block, size_t bytes);

/* Takes back, where it cheaply can, the small blocks given out since `mark` was copied. */
void arena_rewind(Arena *arena, const Arena *mark);

/* A growing array. Zero is the empty list. */
#define LIST(Item)                                     \
  struct {                                             \
    Item *at; /* NOLINT(bugprone-macro-parentheses) */ \
    size_t count, capacity;                            \
  }

/* A pointer to each item in turn. An empty list has no address to add to. */
#define FOR_EACH(item, list)                                                                    \
  for (__typeof__(*(list).at) *(item) = (list).at; (item) && (item) < (list).at + (list).count; \
       (item)++)

#define PUSH(arena, list, ...)                                                  \
  do {                                                                          \
    __typeof__(*(list).at) pushed = (__VA_ARGS__);                              \
    if ((list).count == (list).capacity)                                        \
      (list).at = list_grow(arena, (list).at, &(list).capacity, sizeof pushed); \
    (list).at[(list).count++] = pushed;                                         \
  } while (0)

void *list_grow(Arena *arena, void *items, size_t *capacity, size_t item_bytes);
