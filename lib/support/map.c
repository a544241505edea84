#include "support/map.h"

#include <stdint.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A run of this length or more cannot be a key, and sources are too short to hold one. */
#define BY_ADDRESS UINT32_MAX

typedef struct MapEntry {
  const void *key;
  void *value;
  uint32_t length, hash;
} MapEntry;

static MapEntry wanted(const void *key, size_t length) {
  uint64_t hash = length == BY_ADDRESS ? XXH3_64bits(&key, sizeof key) : XXH3_64bits(key, length);
  return (MapEntry){.key = key ? key : "", .length = (uint32_t)length, .hash = (uint32_t)hash};
}

static bool same_key(const MapEntry *a, const MapEntry *b) {
  return a->hash == b->hash && a->length == b->length &&
         (a->key == b->key || (a->length != BY_ADDRESS && !memcmp(a->key, b->key, a->length)));
}

/* The entry with this key, or the empty one where it belongs. */
static MapEntry *probe(const Map *map, const MapEntry *key) {
  size_t mask = map->capacity - 1, i = key->hash & mask;
  while (map->entries[i].key && !same_key(&map->entries[i], key))
    i = (i + 1) & mask;
  return &map->entries[i];
}

static void grow(Arena *arena, Map *map) {
  Map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 8;
  map->entries = NEW(arena, MapEntry, map->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.entries[i].key)
      *probe(map, &old.entries[i]) = old.entries[i];
  map_clear(arena, &old);
}

static MapEntry *insert(Arena *arena, Map *map, const void *key, size_t length) {
  if (5 * map->count >= 4 * map->capacity)
    grow(arena, map);
  MapEntry fresh = wanted(key, length), *entry = probe(map, &fresh);
  if (!entry->key) {
    *entry = fresh;
    map->count++;
  }
  return entry;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t length) {
  return &insert(arena, map, key, length)->value;
}

void *map_get(const Map *map, const void *key, size_t length) {
  if (!map->count)
    return NULL;
  MapEntry entry = wanted(key, length);
  return probe(map, &entry)->value;
}

void **map_slot_of(Arena *arena, Map *map, const void *address) {
  return map_slot(arena, map, address, BY_ADDRESS);
}

void *map_get_of(const Map *map, const void *address) { return map_get(map, address, BY_ADDRESS); }

const void *map_intern(Arena *arena, Map *map, const void *bytes, size_t length) {
  MapEntry *entry = insert(arena, map, bytes, length);
  if (!entry->value) {
    entry->value = memcpy(arena_alloc(arena, length + 1), entry->key, length);
    entry->key = entry->value;
  }
  return entry->value;
}

void map_clear(Arena *arena, Map *map) {
  arena_free(arena, map->entries, map->capacity * sizeof(MapEntry));
  *map = (Map){0};
}
