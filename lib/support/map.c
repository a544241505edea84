/* Entries lie in the order in which they came, and a table of small slots leads to them. Probing a
 * large map is bound by cache misses, so the less of it that must be probed the better. */
#include "support/map.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A run of this length or more cannot be a key, and sources are too short to hold one. */
#define BY_ADDRESS UINT32_MAX

/* A table of this size stays in the processor's cache by itself. */
enum { CACHED_SLOTS = 8 << 10 };

typedef struct MapEntry {
  const void *key;
  void *value;
  uint32_t length, hash;
} MapEntry;

/* Zero if empty. The bits that number the slots hold an entry's number, from 1, and the bits above
 * them are those of its hash. */
typedef uint32_t MapSlot;

typedef bool SameKey(const void *stored, const void *wanted, size_t length);

uint64_t hash_bytes(const void *bytes, size_t length) { return XXH3_64bits(bytes, length); }

static uint32_t hash_key(const void *key, size_t length) {
  return (uint32_t)(length == BY_ADDRESS ? XXH3_64bits(&key, sizeof key) : hash_bytes(key, length));
}

static bool same_key(const void *stored, const void *wanted, size_t length) {
  return stored == wanted || !length || (length != BY_ADDRESS && !memcmp(stored, wanted, length));
}

static size_t room(size_t capacity) { return capacity / 4 * 3; }

static MapSlot slot_for(const Map *map, size_t index) {
  return (MapSlot)((map->entries[index].hash & -map->capacity) | (index + 1));
}

static MapEntry *entry_at(const Map *map, MapSlot slot) {
  return &map->entries[(slot & (map->capacity - 1)) - 1];
}

/* The slot of this key, or the empty one where it belongs. */
static inline MapSlot *probe(const Map *map, uint32_t hash, const void *key, size_t length,
                             SameKey *same) {
  for (size_t mask = map->capacity - 1, i = hash & mask;; i = (i + 1) & mask) {
    MapSlot *slot = &map->slots[i];
    if (!*slot)
      return slot;
    if ((*slot ^ hash) & ~mask)
      continue;
    const MapEntry *entry = entry_at(map, *slot);
    if (entry->length == (uint32_t)length && same(entry->key, key, length))
      return slot;
  }
}

/* Many at once overlap their cache misses. */
static void place_entries(Map *map) {
  for (size_t mask = map->capacity - 1; map->unplaced; map->unplaced--) {
    size_t i = map->count - map->unplaced, at = map->entries[i].hash & mask;
    while (map->slots[at])
      at = (at + 1) & mask;
    map->slots[at] = slot_for(map, i);
  }
}

static void grow(Arena *arena, Map *map) {
  Map old = *map;
  arena_free(arena, old.slots, old.capacity * sizeof(MapSlot));
  map->capacity = old.capacity ? 2 * old.capacity : 8;
  map->entries = arena_resize(arena, old.entries, room(old.capacity) * sizeof(MapEntry),
                              room(map->capacity) * sizeof(MapEntry));
  map->slots = NEW(arena, MapSlot, map->capacity);
  /* Reading fresh pages before writing them would fault on each twice. */
  memset(map->slots, 0, map->capacity * sizeof(MapSlot));
  map->unplaced = map->count;
  place_entries(map);
}

static inline MapEntry *insert(Arena *arena, Map *map, uint32_t hash, const void *key,
                               size_t length, SameKey *same) {
  if (map->count == room(map->capacity))
    grow(arena, map);
  MapSlot *slot = probe(map, hash, key, length, same);
  if (!*slot) {
    map->entries[map->count] = (MapEntry){key, NULL, (uint32_t)length, hash};
    *slot = slot_for(map, map->count++);
  }
  return entry_at(map, *slot);
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t length) {
  return &insert(arena, map, hash_key(key, length), key, length, same_key)->value;
}

void *map_get(const Map *map, const void *key, size_t length) {
  MapSlot slot = map->count ? *probe(map, hash_key(key, length), key, length, same_key) : 0;
  return slot ? entry_at(map, slot)->value : NULL;
}

void **map_slot_of(Arena *arena, Map *map, const void *address) {
  return map_slot(arena, map, address, BY_ADDRESS);
}

void *map_get_of(const Map *map, const void *address) { return map_get(map, address, BY_ADDRESS); }

void map_prefetch(const Map *map, const void *key, size_t length) {
  if (map->capacity > CACHED_SLOTS)
    __builtin_prefetch(&map->slots[hash_key(key, length) & (map->capacity - 1)]);
}

const void *map_intern(Arena *arena, Map *map, const void *bytes, size_t length) {
  MapEntry *entry = insert(arena, map, hash_key(bytes, length), bytes, length, same_key);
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

static MapEntry *record_entry(Arena *arena, Map *map, uint32_t hash, const Record *record) {
  if (!record->is_new) {
    place_entries(map);
    return insert(arena, map, hash, record, record->tail_bytes, same_record);
  }
  if (map->count == room(map->capacity))
    grow(arena, map);
  map->entries[map->count] = (MapEntry){record, NULL, (uint32_t)record->tail_bytes, hash};
  map->unplaced++;
  return &map->entries[map->count++];
}

const void *map_intern_record(Arena *arena, Map *map, Record record) {
  uint64_t hash = hash_bytes(record.head, record.head_bytes);
  if (record.tail_bytes)
    hash ^= hash_bytes(record.tail, record.tail_bytes);
  MapEntry *entry = record_entry(arena, map, (uint32_t)hash, &record);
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
