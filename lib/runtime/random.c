#include "runtime/random.h"
#include "runtime/parallel.h"

#include <math.h>

/* SplitMix64, whose nth number needs none of those before it. */
uint64_t random_derive(uint64_t seed, uint64_t use) {
  uint64_t x = seed + (use + 1) * UINT64_C(0x9E3779B97F4A7C15);
  x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
  return x ^ x >> 31;
}

/* The sum of four uniform numbers, scaled to a variance of 1, or else one in [0.5, 1.5). */
static double random_real(uint64_t bits, RandomRange range) {
  if (range.positive)
    return 0.5 + 0x1p-53 * (double)(int64_t)(bits >> 11);
  int sum = (int)((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48));
  return (sum - 2 * 0xFFFF + 0.5) * (sqrt(3) / (0x10000 << range.halvings));
}

/* Rounding is slow, so all but f32 and f64 are drawn from a table of finished elements. */
enum { TABLE_SIZE = 4096 };

typedef struct Filler {
  const Type *part;
  const char *root;
  uint64_t seed;
  RandomRange range;
  bool from_table;
  uint64_t table[TABLE_SIZE];
  char *row;
  int64_t step, parts;
} Filler;

static void make_table(Filler *f) {
  int64_t most = 8 >> f->range.halvings, values = 2 * most + 1;
  for (int64_t i = 0; i < TABLE_SIZE; i++) {
    Scalar value = {type_is_bool(f->part)       ? i & 1
                    : f->range.positive         ? i % 8 + 1
                    : type_is_unsigned(f->part) ? i % values
                                                : i % values - most,
                    random_real(random_derive(0, (uint64_t)i), f->range)};
    scalar_store(f->part, &f->table[i], value);
  }
}

static inline void fill_numbers(const Filler *f, char *first, int64_t count, size_t bytes) {
  for (int64_t i = 0; i < count; i++) {
    char *at = first + i * f->step;
    uint64_t bits = random_derive(f->seed, (uint64_t)(at - f->root));
    if (f->from_table)
      memcpy(at, &f->table[bits % TABLE_SIZE], bytes);
    else if (bytes == sizeof(float))
      memcpy(at, &(float){(float)random_real(bits, f->range)}, sizeof(float));
    else
      memcpy(at, &(double){random_real(bits, f->range)}, bytes);
  }
}

static void fill_run(void *context, int worker, int64_t begin, int64_t end) {
  const Filler *f = context;
  int64_t bytes = element_bytes(f->part);
  for (int64_t part = 0; part < f->parts; part++) {
    char *first = f->row + begin * f->step + part * bytes;
    /* Widths that the compiler knows become single moves. */
    switch (bytes) {
    case 1: fill_numbers(f, first, end - begin, 1); break;
    case 2: fill_numbers(f, first, end - begin, 2); break;
    case 4: fill_numbers(f, first, end - begin, 4); break;
    default: fill_numbers(f, first, end - begin, 8);
    }
  }
}

void random_fill(const Array *array, const char *root, uint64_t seed, RandomRange range) {
  const Type *part = type_real_part(array->element);
  Filler filler = {part,
                   root,
                   seed,
                   range,
                   !part->format || part->format->bits < 32,
                   .parts = part == array->element ? 1 : 2};
  if (filler.from_table)
    make_table(&filler);
  Array ordered = array_in_memory_order(array);
  FOR_EACH_ROW (rows, &ordered, &ordered) {
    filler.row = rows.at[0];
    filler.step = rows.step[0];
    if (rows.length < 1 << 20)
      fill_run(&filler, 0, 0, rows.length);
    else
      parallel_for(rows.length, 1 << 18, &filler, fill_run);
  }
}

/* The first length is never short, so that a batch of one has work to do. */
static int64_t random_length(uint64_t bits, int64_t most, bool first) {
  int64_t least = first ? ceil_divide(most, 2) : 0, kind = (int64_t)(bits >> 61);
  return kind < 2    ? most
         : kind == 2 ? least
                     : least + (int64_t)(bits % (uint64_t)(most - least + 1));
}

static Scalar random_scalar(const Draw *draw, uint64_t bits, bool first) {
  int64_t integer = 1;
  switch (draw->kind) {
  case DRAW_LENGTH: integer = random_length(bits, draw->most, first); break;
  case DRAW_PARTS:
  case DRAW_DEFINITE: break;
  case DRAW_INDEX: integer = (int64_t)(bits % (uint64_t)(draw->most + 1)); break;
  case DRAW_FACTOR:
    return (Scalar){integer, draw->around * random_real(bits, (RandomRange){.positive = true})};
  case DRAW_FLAG: integer = bits % 4 != 0; break;
  case DRAW_BITS: integer = (int64_t)(bits | random_derive(bits, 0) | first); break;
  }
  return (Scalar){integer, (double)integer};
}

static bool is_drawn(const Draw *draw, int64_t byte) {
  return byte >= draw->begin && byte < draw->end;
}

/* Of three or more parts, one is empty for certain. */
static int64_t part_weight(uint64_t seed, int64_t part, int64_t parts) {
  uint64_t bits = random_derive(seed, (uint64_t)part + 2), root = 1 + (bits >> 56);
  int64_t chosen = (int64_t)(random_derive(seed, 1) % (uint64_t)parts);
  bool empty = part == chosen ? parts > 2 : part != (chosen + 1) % parts && bits % 8 == 0;
  return empty ? 0 : (int64_t)(root * root);
}

static void redraw_parts(const Array *array, const char *root, uint64_t seed, const Draw *draw) {
  int64_t parts = 0, weights = 0, part = 0, reached = 0, given = 0;
  FOR_EACH_ROW (rows, array, array)
    for (int64_t i = 0; i < rows.length; i++)
      parts += is_drawn(draw, rows.at[0] + i * rows.step[0] - root);
  for (int64_t i = 0; i < parts; i++)
    weights += part_weight(seed, i, parts);
  uint64_t bits = random_derive(seed, 0);
  int64_t total = draw->most - (bits >> 63 ? (int64_t)(bits % (uint64_t)(draw->most / 16 + 1)) : 0);
  FOR_EACH_ROW (rows, array, array)
    for (int64_t i = 0; weights && i < rows.length; i++) {
      char *at = rows.at[0] + i * rows.step[0];
      if (!is_drawn(draw, at - root))
        continue;
      reached += part_weight(seed, part++, parts);
      int64_t size = (int64_t)((__int128)total * reached / weights) - given;
      scalar_store(array->element, at, (Scalar){size, (double)size});
      given += size;
    }
}

/* The diagonal is from 1.5 to 2.5. The rest, mirrored or not, has a norm of about 0.5. */
static void redraw_definite(const Array *array, const char *root, uint64_t seed, const Draw *draw) {
  int64_t n = array->rank >= 2 ? array->sizes[array->rank - 1] : 0, index = 0;
  if (!n || array->sizes[array->rank - 2] != n || !type_real_part(array->element)->format)
    return;
  double scale = 0.25 / sqrt((double)n);
  FOR_EACH_ROW (rows, array, array)
    for (int64_t i = 0; i < rows.length; i++, index++) {
      char *at = rows.at[0] + i * rows.step[0];
      uint64_t bits = random_derive(seed, (uint64_t)(at - root));
      Scalar value = index % n == index / n % n
                         ? (Scalar){.real = 1 + random_real(bits, (RandomRange){.positive = true})}
                         : (Scalar){0, scale * random_real(bits, (RandomRange){0}),
                                    scale * random_real(random_derive(bits, 0), (RandomRange){0})};
      if (is_drawn(draw, at - root))
        scalar_store(array->element, at, value);
    }
}

void random_redraw(const Array *array, const char *root, uint64_t seed, const Draw *draw) {
  if (draw->kind == DRAW_PARTS || draw->kind == DRAW_DEFINITE) {
    (draw->kind == DRAW_PARTS ? redraw_parts : redraw_definite)(array, root, seed, draw);
    return;
  }
  FOR_EACH_ROW (rows, array, array)
    for (int64_t i = 0; i < rows.length; i++) {
      char *at = rows.at[0] + i * rows.step[0];
      if (is_drawn(draw, at - root))
        scalar_store(
            array->element, at,
            random_scalar(draw, random_derive(seed, (uint64_t)(at - root)), at == array->data));
    }
}
