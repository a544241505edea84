/* Entries lie in the order in which they came, and a table of small slots leads to them. Probing a
 * large map is bound by cache misses, so the less of it that must be probed the better. */
#include "support/map.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A run of this length or more cannot be a key, and sources are too short to hold one. */
#define BY_ADDRESS UINT32_MAX

typedef struct MapEntry {
  const void *key;
  void *value;
  size_t length;
} MapEntry;

typedef struct MapSlot {
  uint32_t hash, entry; /* From 1. */
} MapSlot;

typedef bool SameKey(const void *stored, const void *wanted, size_t length);

uint64_t hash_bytes(const void *bytes, size_t length) { return XXH3_64bits(bytes, length); }

static uint32_t hash_key(const void *key, size_t length) {
  return (uint32_t)(length == BY_ADDRESS ? XXH3_64bits(&key, sizeof key) : hash_bytes(key, length));
}

static size_t room(size_t capacity) { return capacity / 4 * 3; }

/* The slot of this key, or the empty one where it belongs. */
static inline MapSlot *probe(const Map *map, uint32_t hash, const void *key, size_t length,
                             SameKey *same) {
  for (size_t mask = map->capacity - 1, i = hash & mask;; i = (i + 1) & mask) {
    MapSlot *slot = &map->slots[i];
    if (!slot->entry)
      return slot;
    const MapEntry *entry = &map->entries[slot->entry - 1];
    if (slot->hash == hash && entry->length == length &&
        (same ? same(entry->key, key, length)
              : entry->key == key || !length ||
                    (length != BY_ADDRESS && !memcmp(entry->key, key, length))))
      return slot;
  }
}

static void grow(Arena *arena, Map *map) {
  Map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 8;
  map->entries = arena_resize(arena, old.entries, room(old.capacity) * sizeof(MapEntry),
                              room(map->capacity) * sizeof(MapEntry));
  map->slots = NEW(arena, MapSlot, map->capacity);
  /* Reading fresh pages before writing them would fault on each twice. */
  memset(map->slots, 0, map->capacity * sizeof(MapSlot));
  for (size_t mask = map->capacity - 1, i = 0; i < old.capacity; i++) {
    size_t at = old.slots[i].hash & mask;
    if (!old.slots[i].entry)
      continue;
    while (map->slots[at].entry)
      at = (at + 1) & mask;
    map->slots[at] = old.slots[i];
  }
  arena_free(arena, old.slots, old.capacity * sizeof(MapSlot));
}

static inline MapEntry *insert(Arena *arena, Map *map, uint32_t hash, const void *key,
                               size_t length, SameKey *same) {
  if (map->count == room(map->capacity))
    grow(arena, map);
  MapSlot *slot = probe(map, hash, key, length, same);
  if (!slot->entry) {
    map->entries[map->count++] = (MapEntry){key, NULL, length};
    *slot = (MapSlot){hash, (uint32_t)map->count};
  }
  return &map->entries[slot->entry - 1];
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t length) {
  return &insert(arena, map, hash_key(key, length), key, length, NULL)->value;
}

void *map_get(const Map *map, const void *key, size_t length) {
  uint32_t entry = map->count ? probe(map, hash_key(key, length), key, length, NULL)->entry : 0;
  return entry ? map->entries[entry - 1].value : NULL;
}

void **map_slot_of(Arena *arena, Map *map, const void *address) {
  return map_slot(arena, map, address, BY_ADDRESS);
}

void *map_get_of(const Map *map, const void *address) { return map_get(map, address, BY_ADDRESS); }

const void *map_intern(Arena *arena, Map *map, const void *bytes, size_t length) {
  MapEntry *entry = insert(arena, map, hash_key(bytes, length), bytes, length, NULL);
  if (!entry->value)
    entry->key = entry->value = memcpy(arena_alloc(arena, length + 1), length ? bytes : "", length);
  return entry->value;
}

static const void *tail_of(const void *record, const Record *layout) {
  return *(const void *const *)((const char *)record + layout->pointer_at);
}

static bool same_record(const void *stored, const void *wanted, size_t tail_bytes) {
  const Record *record = wanted;
  size_t after = record->pointer_at + sizeof(void *);
  return !memcmp(stored, record->head, record->pointer_at) &&
         !memcmp((const char *)stored + after, (const char *)record->head + after,
                 record->head_bytes - after) &&
         (!tail_bytes || !memcmp(tail_of(stored, record), record->tail, tail_bytes));
}

const void *map_intern_record(Arena *arena, Map *map, Record record) {
  uint64_t hash = hash_bytes(record.head, record.head_bytes);
  if (record.tail_bytes)
    hash ^= hash_bytes(record.tail, record.tail_bytes);
  MapEntry *entry = insert(arena, map, (uint32_t)hash, &record, record.tail_bytes, same_record);
  if (!entry->value) {
    char *copy = arena_alloc(arena, record.head_bytes + record.tail_bytes + 1);
    char *tail = copy + record.head_bytes;
    memcpy(copy, record.head, record.head_bytes);
    memcpy(tail, record.tail_bytes ? record.tail : "", record.tail_bytes);
    memcpy(copy + record.pointer_at, &tail, sizeof tail);
    entry->key = entry->value = copy;
  }
  return entry->value;
}

void map_clear(Arena *arena, Map *map) {
  arena_free(arena, map->slots, map->capacity * sizeof(MapSlot));
  arena_free(arena, map->entries, room(map->capacity) * sizeof(MapEntry));
  *map = (Map){0};
}
