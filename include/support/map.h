/* A hash table in an arena. Zero is the empty map. Entries are never removed: set them to NULL. */
#pragma once

#include "support/arena.h"

#include <stdbool.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t length);

typedef struct Map {
  uint32_t *slots;
  struct MapEntry *entries;
  size_t count, capacity;
  size_t unplaced; /* So many of the last entries have no slot yet. */
} Map;

/* Keys are runs of bytes, which must outlive the map. A slot is valid until the next insertion. */
void **map_slot(Arena *arena, Map *map, const void *key, size_t length);
void *map_get(const Map *map, const void *key, size_t length);

/* The same, keyed by an address. */
void **map_slot_of(Arena *arena, Map *map, const void *address);
void *map_get_of(const Map *map, const void *address);

/* Starts to fetch where a run of bytes belongs, for a caller that has other work to do first. */
void map_prefetch(const Map *map, const void *key, size_t length);

/* The map's one copy of these bytes, followed by a NUL. */
const void *map_intern(Arena *arena, Map *map, const void *bytes, size_t length);

/* A struct, `head`, in which the NULL pointer at offset `pointer_at` is to point to `tail`. */
typedef struct Record {
  const void *head, *tail;
  size_t head_bytes, tail_bytes, pointer_at;
  bool is_new; /* The caller knows that the map lacks it, which saves a search. */
} Record;

/* The map's one copy of both, with a NUL after the tail. The map holds one kind of struct alone. */
const void *map_intern_record(Arena *arena, Map *map, Record record);
