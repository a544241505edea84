/* Buffers are placed one by one, the largest first, each in the lowest gap among those that it
 * lives with. While the total is well above the peak of live bytes, the buffers that stick out move
 * toward the front of the order and it starts again. */
#include "packing.h"
#include "support/map.h"

#include <stdlib.h>

/* The steps that all attempts together may take. Few functions get near. */
enum { WORK_BUDGET = 4 << 20, MAX_ATTEMPTS = 256 };

typedef struct Item {
  Lifetime *buffer;
  LIST(struct Item *) neighbours;
  double priority;
  int64_t offset; /* -1 until it is placed. */
} Item;

typedef LIST(Item *) Items;

static int64_t end_of(const Item *item) {
  return saturating_add(item->offset, item->buffer->bytes);
}

/* Returns the number of links made, or more than the budget if it gave up. */
static size_t link_neighbours(Arena *arena, Item *items, size_t count, int64_t *peak) {
  Items alive = {0};
  size_t links = 0;
  for (Item *item = items; item < items + count && links <= WORK_BUDGET; item++) {
    size_t kept = 0;
    int64_t bytes = item->buffer->bytes;
    for (size_t i = 0; i < alive.count; i++) {
      Item *other = alive.at[i];
      if (other->buffer->last < item->buffer->first)
        continue;
      alive.at[kept++] = other;
      bytes = saturating_add(bytes, other->buffer->bytes);
      PUSH(arena, item->neighbours, other);
      PUSH(arena, other->neighbours, item);
    }
    alive.count = kept;
    PUSH(arena, alive, item);
    links += 2 * kept;
    *peak = MAX(*peak, bytes);
  }
  return links;
}

static int compare_priorities(const void *x, const void *y) {
  const Item *a = *(Item *const *)x, *b = *(Item *const *)y;
  return a->priority != b->priority ? (a->priority > b->priority ? -1 : 1) : (a > b) - (a < b);
}

static int compare_offsets(const void *x, const void *y) {
  const Item *a = *(Item *const *)x, *b = *(Item *const *)y;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

static int64_t place_in_order(Item **order, size_t count, Item **placed) {
  qsort(order, count, sizeof *order, compare_priorities);
  for (size_t i = 0; i < count; i++)
    order[i]->offset = -1;
  int64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    Item *item = order[i];
    size_t others = 0;
    for (size_t j = 0; j < item->neighbours.count; j++)
      if (item->neighbours.at[j]->offset >= 0)
        placed[others++] = item->neighbours.at[j];
    qsort(placed, others, sizeof *placed, compare_offsets);
    item->offset = 0;
    for (size_t j = 0; j < others && end_of(item) > placed[j]->offset; j++)
      item->offset = MAX(item->offset, end_of(placed[j]));
    total = MAX(total, end_of(item));
  }
  return total;
}

typedef struct Gap {
  int64_t offset;
  struct Gap *next;
} Gap;

static int compare_lasts(const void *x, const void *y) {
  const Item *a = *(Item *const *)x, *b = *(Item *const *)y;
  return a->buffer->last != b->buffer->last ? a->buffer->last - b->buffer->last : (a > b) - (a < b);
}

/* For when thousands are alive at once: in order of time, each takes the place of a dead buffer of
 * its own size, or else new bytes. */
static int64_t place_by_size(Arena *arena, Item *items, Item **deaths, size_t count) {
  qsort(deaths, count, sizeof *deaths, compare_lasts);
  Map gaps = {0};
  int64_t total = 0;
  for (Item *item = items; item < items + count; item++) {
    for (; (*deaths)->buffer->last < item->buffer->first; deaths++) {
      Lifetime *dead = (*deaths)->buffer;
      void **list = map_slot(arena, &gaps, &dead->bytes, sizeof dead->bytes);
      *list = arena_copy(arena, &(Gap){dead->offset, *list}, sizeof(Gap));
    }
    Lifetime *buffer = item->buffer;
    void **list = map_slot(arena, &gaps, &buffer->bytes, sizeof buffer->bytes);
    const Gap *gap = *list;
    buffer->offset = gap ? gap->offset : total;
    *list = gap ? gap->next : NULL;
    total = MAX(total, saturating_add(buffer->offset, buffer->bytes));
  }
  return total;
}

/* From 0 to 1. Equal steps would let a few buffers overtake each other for ever. */
static double scatter(uint64_t *seed) {
  *seed = *seed * UINT64_C(6364136223846793005) + 1;
  return (double)(*seed >> 40) / (1 << 24);
}

int64_t pack_lifetimes(Arena *arena, Lifetime *buffers, size_t count) {
  Item *items = NEW(arena, Item, count);
  Item **order = NEW(arena, Item *, count), **scratch = NEW(arena, Item *, count);
  for (size_t i = 0; i < count; i++) {
    items[i] = (Item){&buffers[i], .priority = (double)buffers[i].bytes};
    order[i] = &items[i];
  }
  int64_t peak = 0, best = place_by_size(arena, items, order, count);
  size_t work = count + link_neighbours(arena, items, count, &peak);
  uint64_t seed = 0;
  int64_t good_enough = saturating_add(peak, peak / 64);
  for (size_t attempt = 1;
       attempt <= MAX_ATTEMPTS && attempt * work <= WORK_BUDGET && best > good_enough; attempt++) {
    int64_t total = place_in_order(order, count, scratch);
    for (Item *item = items; item < items + count; item++) {
      if (total < best)
        item->buffer->offset = item->offset;
      if (end_of(item) > good_enough)
        item->priority *= 1 + scatter(&seed);
    }
    best = MIN(best, total);
  }
  return best;
}
