/* The gemm between two panels. Its sizes change from round to round, so it has a kernel for each of
 * a few tiles, and the host program gives blocks to the one that should be fastest. */
#include "dialects/forms.h"
#include "gemm_portable.h"
#include "portable.h"
#include "triangular.h"

enum { STAGE_BYTES = 32 * 1024, DEEPEST = 64, FRAGMENT = 16, LANE_RUN = 4, LARGE = 128 };

/* A processor's nanoseconds for one tile, on an H100: for each value of k, and to start and end. */
typedef struct Square {
  int size, step_time, fixed_time;
} Square;

static const Square squares[] = {{32, 12, 500}, {64, 30, 2000}, {LARGE, 88, 6500}};

Doubling doubling_after(Kernel *k, Value *panel) {
  Value *middle = host_apply(k, OP_ADDI, panel, host_constant(k, 1));
  Value *first = host_apply(k, OP_ANDI, middle, panel);
  return (Doubling){first, middle,
                    host_apply(k, OP_ADDI, middle, host_apply(k, OP_SUBI, middle, first))};
}

static Part transposed(Part part) {
  return (Part){part.buffer, !part.transposed, part.column, part.row};
}

/* The gemm stores runs along its rows. */
static Update by_rows(Kernel *k, Update u) {
  if (!lies_by_columns(k, u.target))
    return u;
  Update turned = u;
  turned.source = transposed(u.source), turned.target = transposed(u.target);
  turned.left = u.right, turned.right = u.left;
  turned.rows = u.columns, turned.columns = u.rows;
  turned.triangle = -u.triangle;
  return turned;
}

static bool has_matrix_instruction(const Triangular *t) {
  Family family = t->k->target->family;
  return t->element->kind == TYPE_FLOAT &&
         (family == CDNA2 || family == CDNA3 ||
          (target_is_nvidia(t->k->target) && element_bytes(t->element) == 8));
}

/* Without matrix instructions, a large tile of wide elements would not fit the registers. */
static bool is_light(const Triangular *t) {
  return has_matrix_instruction(t) || element_bytes(t->element) == 4;
}

static bool is_offered(const Triangular *t, int size) {
  int64_t longest = MAX(index_highest(matrix_size(t->k, t->target, 0)),
                        index_highest(matrix_size(t->k, t->target, 1)));
  /* Rows of any length need an address for each element, which a large tile has no room for. */
  bool fits = size < LARGE || (is_light(t) && longest <= ASSUMED_HIGHEST);
  return longest > size && fits;
}

/* Of the elements or the tiles of a rectangle, those that hold part of the triangle. */
static Value *count_within(Kernel *k, int triangle, Value *rows, Value *columns) {
  Value *all = host_apply(k, OP_MULI, rows, columns), *width = triangle < 0 ? rows : columns;
  if (!triangle)
    return all;
  Value *outside =
      host_apply(k, OP_MULI, width, host_apply(k, OP_SUBI, width, host_constant(k, 1)));
  return host_apply(k, OP_SUBI, all, host_apply(k, OP_DIVSI, outside, host_constant(k, 2)));
}

static Value *count_tiles(const Triangular *t, const Update *u, int size) {
  Kernel *k = t->k;
  Value *down = host_ceil_divide(k, u->rows, size), *across = host_ceil_divide(k, u->columns, size);
  return host_apply(k, OP_MULI, count_within(k, u->triangle, down, across), t->batches);
}

static Value *estimate_time(Kernel *k, Square square, Value *tiles, Value *depth) {
  Value *steps = host_apply(k, OP_MULI, depth, host_constant(k, square.step_time));
  Value *each = host_apply(k, OP_ADDI, steps, host_constant(k, square.fixed_time));
  return host_apply(k, OP_MULI, each, host_apply(k, OP_CEILDIVSI, tiles, host_processors(k)));
}

/* Returns the bytes of shared memory, as kernels/tile.hip lays them out. */
static int define_tiling(const Triangular *t, Kernel *k, const Update *u, int size) {
  bool outer = !has_matrix_instruction(t);
  int bytes = (int)element_bytes(t->element),
      depth = MIN(STAGE_BYTES / (2 * size * bytes), DEEPEST);
  int stage_bytes = 2 * (size * depth * bytes + (outer ? (depth + depth / 4) * 16 : 0));
  int stages = size == LARGE && 2 * stage_bytes <= k->target->shared_bytes ? 2 : 1;
  int wave_columns = MIN(PORTABLE_THREADS / k->target->wave / 2, size / FRAGMENT);
  /* A lane's own sums would be stored in parts of sectors, unless one access takes all four. */
  int run = longest_run(k, u->target), gathered_bytes = size * (size + 4) * bytes;
  bool gathers = run < LANE_RUN && gathered_bytes <= k->target->shared_bytes;
  int shared_bytes = MAX(stages * stage_bytes, gathers ? gathered_bytes : 0);
  bool whole = u->size_unit % size == 0;
  kernel_printf(k,
                "\n  struct Tiling {\n"
                "    static constexpr int BM = %d, BN = %d, BK = %d, STAGES = %d, OUT_RUN = %d;\n"
                "    static constexpr int WAVE_ROWS = 2, WAVE_COLUMNS = %d, SHARED_BYTES = %d;\n"
                "    static constexpr bool WHOLE_ROWS = %s, WHOLE_COLUMNS = %s, WHOLE_STEPS = %s;\n"
                "    static constexpr bool OUTER = %s, GATHERS = %s;\n  };\n",
                size, size, depth, stages, gathers ? run : LANE_RUN, wave_columns, shared_bytes,
                bool_text(whole), bool_text(whole), bool_text(u->depth_unit % depth == 0),
                bool_text(outer), bool_text(gathers));
  return shared_bytes;
}

static bool launch_square(const Triangular *t, const Update *u, int size, Value *tiles,
                          Value *products) {
  Jobs jobs = {PORTABLE_THREADS, tiles, u->source, u->target, u->earlier};
  Kernel *k = triangular_kernel(t, jobs);
  kernel_include(k, "schedule");
  include_tile_layer(k);
  kernel_include(k, "gemm_portable");
  kernel_include(k, "update");
  define_part(k, "left", u->left.part, u->left.part.buffer == t->target ? WRITE : READ);
  define_part(k, "right", u->right.part, u->right.part.buffer == t->target ? WRITE : READ);
  int shared_bytes = define_tiling(t, k, u, size);
  kernel_printf(k,
                "  static constexpr int TRIANGLE = %d;\n"
                "  static constexpr bool CONJUGATES_LEFT = %s, CONJUGATES_RIGHT = %s;\n",
                u->triangle, bool_text(u->left.conjugated), bool_text(u->right.conjugated));
  define_value(k, "int", "rows", u->rows);
  define_value(k, "int", "columns", u->columns);
  define_value(k, "int", "depth", u->depth);
  return triangular_launch(t, k, jobs, products,
                           (Launch){.function = "triangular_update",
                                    .choice = format(k->arena, "update %dx%d", size, size),
                                    .shared_bytes = shared_bytes,
                                    .resident = size < LARGE && is_light(t) ? 2 : 1});
}

/* Gives the fastest tile's size. None is wider than the product is deep, so that where n has whole
 * tiles, each update has. */
static Value *choose_size(Kernel *k, Value *depth, Value *const *tiles, size_t count) {
  Value *chosen = host_constant(k, squares->size);
  Value *least = count > 1 ? estimate_time(k, *squares, *tiles, depth) : NULL;
  for (size_t i = 1; i < count; i++) {
    Value *size = host_constant(k, squares[i].size);
    Value *time = estimate_time(k, squares[i], tiles[i], depth);
    Value *is_faster = build_compare(&k->host, AT_MOST, time, least);
    Value *is_best =
        build_binary(&k->host, OP_ANDI, is_faster, build_compare(&k->host, AT_MOST, size, depth));
    chosen = host_select(k, is_best, size, chosen);
    if (i + 1 < count)
      least = host_select(k, is_best, time, least);
  }
  return chosen;
}

bool lower_update(const Triangular *t, Update update) {
  Kernel *k = t->k;
  Update u = by_rows(k, update);
  Value *products = host_apply(k, OP_MULI, count_within(k, u.triangle, u.rows, u.columns), u.depth);
  Value *tiles[COUNT_OF(squares)] = {count_tiles(t, &u, squares->size)};
  size_t count = 1;
  for (; count < COUNT_OF(squares) && is_offered(t, squares[count].size); count++)
    tiles[count] = count_tiles(t, &u, squares[count].size);
  Value *chosen = choose_size(k, u.depth, tiles, count);
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    Value *is_chosen = build_compare(&k->host, EQUAL, chosen, host_constant(k, squares[i].size));
    ok = launch_square(t, &u, squares[i].size,
                       host_select(k, is_chosen, tiles[i], host_constant(k, 0)), products);
  }
  return ok;
}
