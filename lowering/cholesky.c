/* The launches of a Cholesky factorisation.
 *
 *   n up to 32            part of a wave for each matrix, in registers
 *   n that fits a tile    a block for each matrix, in shared memory
 *   any larger n          for each panel, its rows and an update; then the tiles on the diagonal
 *
 * A symbolic n gets them all, and the host program gives blocks to the one that applies. */
#include "dialects/forms.h"
#include "ir/buffer.h"
#include "portable.h"
#include "triangular.h"

enum { TINY = 8, LARGEST_IN_WAVE = 32, SMALL_TILE = 64, LARGEST_TILE = 128, TILE_UNIT = 16 };
enum { CHUNK = 32, PANEL = 64, PANEL_HEIGHT = 64, FEW_THREADS = 128, MANY_THREADS = 256 };
/* So that several blocks share a processor, and fill each other's waits. A whole matrix may take
 * more, since the alternative is three launches. */
enum { MOST_TILE_BYTES = 136 * 1024, MOST_PANEL_BYTES = 72 * 1024 };

typedef struct Cholesky {
  const Triangular *t;
  Kernel *k;
  Part source, target;
  const Index *size;
  Value *n;
} Cholesky;

/* As kernels/triangular/cholesky_tile.hip lays it out. */
static int tile_bytes(const Cholesky *c, int rows, int columns) {
  return (rows + 4) * columns * (int)element_bytes(c->t->element);
}

/* Unless it is told, ptxas saves registers that no other block could use, and loads late. They
 * suffice for three blocks of MANY_THREADS in f32, two in the types of 8 bytes, and else one. */
static int resident_blocks(const Cholesky *c, int threads, int shared_bytes) {
  int by_registers = MANY_THREADS / threads * (int)(8 / element_bytes(c->t->element) + 1);
  return MAX(MIN(c->k->target->shared_bytes / shared_bytes, by_registers), 1);
}

static void define_info(Kernel *k, Value *info) {
  Algebra *a = k->algebra;
  const Point *shape = kernel_shape(k, info);
  const Index *entry = index_variable(a, "entry", point_product(a, shape), 1);
  Scope *s = scope_create(k, NULL, 1);
  const char *buffer = kernel_parameter(k, info, WRITE);
  Code offset = index_code(s, address_of(k, info, point_unflatten(a, entry, shape)).offset);
  text_printf(&s->after, "return %s + (%s);\n", buffer, offset.text);
  scope_define(s, "i32 *info(Int entry)");
}

static Kernel *cholesky_kernel(const Cholesky *c, Jobs jobs, int size) {
  Kernel *k = triangular_kernel(c->t, jobs);
  kernel_include(k, "cholesky_wave");
  define_info(k, c->t->other);
  kernel_printf(k, "\n  static constexpr int SIZE = %d;\n", size);
  define_value(k, "int", "n", c->n);
  return k;
}

static Kernel *tile_kernel(const Cholesky *c, Jobs jobs, int size) {
  Kernel *k = cholesky_kernel(c, jobs, size);
  include_tile_layer(k);
  kernel_include(k, "cholesky_tile");
  kernel_include(k, "cholesky_block");
  kernel_printf(k, "  static constexpr int CHUNK = %d;\n",
                size % CHUNK || element_bytes(c->t->element) > 4 ? TILE_UNIT : CHUNK);
  kernel_printf(
      k,
      "  static constexpr int UNIT = %d;\n  static constexpr bool USES_MMA = %s, IN_PLACE = %s;\n",
      (int)index_alignment(c->size, LARGEST_TILE),
      bool_text(target_is_nvidia(k->target) && c->t->element == type_float(k->m, FORMAT_F64)),
      bool_text(buffers_identical(c->t->source, c->t->target)));
  return k;
}

/* The count if n is above `low` and at most `high`, and otherwise 0. */
static Value *if_within(const Cholesky *c, int64_t low, int64_t high, Value *count) {
  Kernel *k = c->k;
  if (index_lowest(c->size) > low && index_highest(c->size) <= high)
    return count;
  Value *is_within =
      build_binary(&k->host, OP_ANDI, build_compare(&k->host, GREATER, c->n, host_constant(k, low)),
                   build_compare(&k->host, AT_MOST, c->n, host_constant(k, high)));
  return host_select(k, is_within, count, host_constant(k, 0));
}

/* n width^2 / divisor */
static Value *count_products(Kernel *k, Value *n, Value *width, int divisor) {
  Value *cube = host_apply(k, OP_MULI, n, host_apply(k, OP_MULI, width, width));
  return host_ceil_divide(k, cube, divisor);
}

/* With two rows in a lane, each shuffle serves twice as many matrices. */
static bool launch_waves(const Cholesky *c, int low, int size) {
  int bytes = (int)element_bytes(c->t->element), rows = bytes == 4 && size > TINY ? 2 : 1,
      lanes = 1;
  while (lanes * rows < size)
    lanes *= 2;
  int threads = bytes > 8 ? FEW_THREADS / 2 : FEW_THREADS;
  Value *blocks = host_ceil_divide(c->k, c->t->batches, threads / lanes);
  Jobs jobs = {threads, if_within(c, low, size, blocks), c->source, c->target};
  Kernel *k = cholesky_kernel(c, jobs, size);
  kernel_printf(k, "  static constexpr int LANES = %d;\n", lanes);
  bool transposes = !lies_by_columns(k, c->source) || !lies_by_columns(k, c->target);
  return triangular_launch(
      c->t, k, jobs, count_products(k, c->n, c->n, 6),
      (Launch){.function = "cholesky_wave",
               .choice = format(k->arena, "%d lane%s a matrix", lanes, plural((size_t)lanes)),
               .shared_bytes = transposes ? threads * rows * (size | 1) * bytes : 0});
}

static bool launch_diagonal(const Cholesky *c, int size, Value *count, bool follows_panels) {
  Jobs jobs = {size > SMALL_TILE ? MANY_THREADS : FEW_THREADS, count, c->source, c->target};
  Kernel *k = tile_kernel(c, jobs, size);
  kernel_printf(k, "  static constexpr bool FOLLOWS_PANELS = %s;\n", bool_text(follows_panels));
  return triangular_launch(
      c->t, k, jobs, count_products(k, c->n, host_at_most(k, c->n, size), 6),
      (Launch){.function = "cholesky_diagonal",
               .choice = follows_panels ? "diagonal tiles" : "a block a matrix",
               .shared_bytes = tile_bytes(c, size, size),
               .resident = resident_blocks(c, jobs.threads, tile_bytes(c, size, size))});
}

static bool launch_panel(const Cholesky *c, int width, Value *first, Value *rows) {
  Kernel *k = c->k;
  Value *tiles = host_apply(k, OP_MULI, host_ceil_divide(k, rows, PANEL_HEIGHT), c->t->batches);
  int with_copies = buffers_identical(c->t->source, c->t->target) ? 1 : 2;
  Jobs jobs = {MANY_THREADS, host_apply(k, OP_MULI, tiles, host_constant(k, with_copies)),
               c->source, c->target, first};
  k = tile_kernel(c, jobs, width);
  kernel_printf(k, "  static constexpr int HEIGHT = %d;\n", PANEL_HEIGHT);
  define_value(k, "int", "first", first);
  int bytes = tile_bytes(c, width + PANEL_HEIGHT, width);
  return triangular_launch(c->t, k, jobs, count_products(k, rows, host_constant(k, width), 2),
                           (Launch){.function = "cholesky_panel",
                                    .choice = format(k->arena, "panels of %d", width),
                                    .shared_bytes = bytes,
                                    .resident = resident_blocks(c, jobs.threads, bytes)});
}

static Part part_from(Part part, Value *row, Value *column) {
  return (Part){part.buffer, part.transposed, row, column};
}

static bool lower_round(const Cholesky *c, int width, Value *panel) {
  Kernel *k = c->k;
  Doubling panels = doubling_after(k, panel);
  Value *unit = host_constant(k, width);
  Value *first = host_apply(k, OP_MULI, panels.first, unit);
  Value *middle = host_apply(k, OP_MULI, panels.middle, unit);
  Value *end = host_apply(k, OP_MINSI, host_apply(k, OP_MULI, panels.end, unit), c->n);
  Value *rows = host_apply(k, OP_SUBI, c->n, middle);
  Part finished = part_from(c->target, middle, first);
  return launch_panel(c, width, host_apply(k, OP_MULI, panel, unit), rows) &&
         lower_update(c->t, (Update){.source = part_from(c->source, middle, middle),
                                     .target = part_from(c->target, middle, middle),
                                     .left = {finished},
                                     .right = {finished, true},
                                     .rows = rows,
                                     .columns = host_apply(k, OP_SUBI, end, middle),
                                     .depth = host_apply(k, OP_SUBI, middle, first),
                                     .earlier = first,
                                     .size_unit = index_alignment(c->size, LARGEST_TILE),
                                     .depth_unit = width,
                                     .triangle = 1});
}

static bool lower_blocked(const Cholesky *c, int low) {
  Kernel *k = c->k;
  int room = MIN(k->target->shared_bytes, MOST_PANEL_BYTES);
  int width = tile_bytes(c, PANEL + PANEL_HEIGHT, PANEL) <= room ? PANEL : PANEL / 2;
  Value *panels = if_within(c, low, INT64_MAX, host_ceil_divide(k, c->n, width));
  Value *tiles = host_apply(k, OP_MULI, panels, c->t->batches);
  /* An empty batch takes no rounds, however large n is. */
  Value *rounds =
      host_apply(k, OP_SUBI, host_apply(k, OP_MINSI, panels, tiles), host_constant(k, 1));
  bool ok = lower_round(c, width, host_begin_loop(k, rounds));
  host_end_loop(k);
  return ok && launch_diagonal(c, width, tiles, true);
}

/* Clears all of `info` if there are entries that no other launch sets. */
static bool launch_clear(const Triangular *t) {
  Kernel *k = kernel_again(t->k);
  const Index *size = matrix_size(k, op_operand(t->op, 0), 0);
  const Point *shape = kernel_shape(k, op_operand(t->op, 0));
  const Index *entries = kernel_count(k, t->other);
  if (index_lowest(size) > 0 &&
      entries == point_product(k->algebra, point_create(k->algebra, shape->at, shape->rank - 2)))
    return true;
  Value *count = host_size(k, entries);
  Value *set = host_apply(k, OP_MULI, t->batches, host_at_most(k, host_size(k, size), 1));
  Value *is_needed = host_at_most(k, host_apply(k, OP_SUBI, count, set), 1);
  kernel_include(k, "cholesky_clear");
  kernel_printf(k, "  using Int = i64;\n  static constexpr int THREADS = %d;\n", MANY_THREADS);
  define_value(k, "Int", "entries", count);
  define_info(k, t->other);
  return kernel_launch(
      k, (Launch){"cholesky_clear", "cholesky_clear", "clear info",
                  host_apply(k, OP_MULI, host_ceil_divide(k, count, MANY_THREADS), is_needed),
                  .threads = MANY_THREADS});
}

bool lower_cholesky(const Triangular *t) {
  Kernel *k = t->k;
  bool ok = !t->other || launch_clear(t), upper = !op_flag(t->op, "is_lower");
  if (!t->target || !t->other)
    return ok;
  const Index *size = matrix_size(k, t->target, 0);
  Cholesky c = {t, k, {t->source, upper}, {t->target, upper}, size, host_size(k, size)};
  int largest = LARGEST_TILE;
  while (tile_bytes(&c, largest, largest) > MIN(k->target->shared_bytes, MOST_TILE_BYTES))
    largest -= TILE_UNIT;
  const int limits[] = {0, TINY, LARGEST_IN_WAVE, MIN(SMALL_TILE, largest), largest};
  for (size_t i = 1; ok && i < COUNT_OF(limits); i++) {
    int low = limits[i - 1], high = (int)MIN(limits[i], index_highest(size));
    if (high <= low || index_lowest(size) > high)
      continue;
    ok = high <= LARGEST_IN_WAVE ? launch_waves(&c, low, high)
                                 : launch_diagonal(&c, (int)round_up(high, TILE_UNIT),
                                                   if_within(&c, low, high, t->batches), false);
  }
  return ok && (index_highest(size) <= largest || lower_blocked(&c, largest));
}
