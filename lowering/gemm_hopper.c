/* Chooses a tiling for the Hopper family, and describes its operands to the copy engine. */
#include "gemm.h"
#include "tensor_map.h"

#include <math.h>

enum { THREADS = 384, SHARED_BYTES = 227 * 1024, PANEL = 64, PATCH_ROWS = 16 };

/* If `transposed`, the contiguous axis is the rows. */
static bool box(const Gemm *g, Matrix matrix, const Index *rows, const Index *columns,
                bool transposed, Boxed *boxed) {
  *boxed = (Boxed){matrix.buffer, .rank = 3, .first_broadcast = 2, .sizes[2] = g->batches,
                   .strides[2] = matrix.batch_stride};
  boxed->sizes[transposed] = columns, boxed->strides[transposed] = matrix.column_stride;
  boxed->sizes[!transposed] = rows, boxed->strides[!transposed] = matrix.row_stride;
  return box_strides(g->k, boxed, matrix.offset);
}

typedef struct BoxedOperand {
  Boxed boxed;
  bool transposed;
} BoxedOperand;

static bool box_operand(const Gemm *g, Operand operand, const Index *rows, BoxedOperand *result) {
  Matrix matrix;
  if (operand.value->type->element != g->element || !operand_matrix(g, operand, &matrix))
    return false;
  result->transposed = !box(g, matrix, rows, g->depth, false, &result->boxed);
  return !result->transposed || box(g, matrix, rows, g->depth, true, &result->boxed);
}

/* A symbolic size must be one that the kernel's assumptions bound. */
static bool fits_int(const Index *size) {
  return size->count && index_highest(size) <= ASSUMED_HIGHEST;
}

typedef struct Operands {
  BoxedOperand a, b[2]; /* With one product, the second B is the first. */
} Operands;

static bool box_operands(const Gemm *g, Operands *boxed) {
  return element_bytes(g->element) == 2 && g->sum == type_float(g->k->m, FORMAT_F32) &&
         fits_int(g->batches) && fits_int(g->m) && fits_int(g->n) && fits_int(g->depth) &&
         box_operand(g, g->a, g->m, &boxed->a) && box_operand(g, g->b[0], g->n, &boxed->b[0]) &&
         box_operand(g, g->b[g->products - 1], g->n, &boxed->b[1]) &&
         boxed->b[0].transposed == boxed->b[1].transposed;
}

typedef struct Tiling {
  int bm, bn;
  bool pingpong;
  int cluster;
} Tiling;

static const Tiling shapes[] = {
    {128, 256, false}, {256, 128, false}, {128, 192, true}, {192, 128, true}, {128, 128, true},
    {256, 64, true},   {64, 256, true},   {64, 128, true},  {128, 64, true},  {64, 64, true}};

/* In cycles, with factors that were fitted on an H100. A step of 64 values of k is bound by the
 * tensor cores, by shared memory or by L2, whose traffic also costs power and with it clock speed.
 */
static double estimate(const Gemm *g, Tiling t) {
  double area = t.bm * t.bn, steps = ceil(typical_size(g->depth) / PANEL);
  double tiles = typical_size(g->batches) * ceil(typical_size(g->m) / (t.bm * t.cluster)) *
                 ceil(typical_size(g->n) * g->products / t.bn);
  double waves = ceil(tiles / floor((double)g->k->target->processors / t.cluster));
  double tensor = area / 32, shared = t.bm / 64.0 * (64 + t.bn) + t.bm + t.bn;
  /* In a single wave the blocks keep in step, and L2 merges their requests without pairs. */
  double l2 = 2 * (t.bm + (double)t.bn / (waves > 1 ? t.cluster : 1));
  double products = steps * (fmax(fmax(1.17 * tensor, 1.05 * shared), 1.15 * l2) + 0.03 * l2);
  double start = t.cluster > 1 ? 1500 : 0, results = area / g->products;
  if (!t.pingpong)
    return start + waves * (products + results * (0.05 + 0.009 * g->epilogue_ops));
  /* One consumer finishes a tile while the other multiplies. Alone, it hides less latency, and
   * less still with few registers to spare. */
  double epilogue = results * (0.1 + (area > 128 * 128 ? 0.037 : 0.03) * g->epilogue_ops);
  return start + (waves - 1) * fmax(products, epilogue) + products + epilogue;
}

static Tiling choose_tiling(const Gemm *g) {
  Tiling best = {0};
  for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
    Tiling t = shapes[i / 2];
    t.cluster = 1 + (int)i % 2;
    /* An epilogue that stores from its registers needs some of them for addresses. */
    int sums = t.bm * t.bn / (t.pingpong ? 128 : 256);
    if ((sums <= 128 || g->stores.count == 1) && t.bn % (PANEL * g->products) == 0 &&
        t.bn >= PANEL * t.cluster && (!best.bm || estimate(g, t) < estimate(g, best)))
      best = t;
  }
  return best;
}

static int stage_count(Tiling t) {
  enum { BARRIER_BYTES = 1024, PATCH_BYTES = 8 * PATCH_ROWS * PANEL * 2, MOST_STAGES = 8 };
  return MIN(MOST_STAGES,
             (SHARED_BYTES - BARRIER_BYTES - PATCH_BYTES) / ((t.bm + t.bn) * PANEL * 2));
}

static const char *map_parameter(Kernel *k, const BoxedOperand *operand) {
  return box_parameter(k, &operand->boxed, INTS(PANEL, PANEL, 1), READ);
}

static const char *batch_coordinate(const BoxedOperand *operand) {
  return box_coordinate(&operand->boxed, 2, "batch");
}

static void define_maps(const Gemm *g, const Operands *boxed) {
  Kernel *k = g->k;
  const BoxedOperand *a = &boxed->a, *b = boxed->b;
  kernel_printf(k, "  DEVICE const TensorMap *map_a() const { return &%s; }\n",
                map_parameter(k, a));
  const char *first = map_parameter(k, &b[0]);
  const char *second = g->products > 1 ? map_parameter(k, &b[1]) : first;
  kernel_printf(
      k, "  DEVICE const TensorMap *map_b(int product) const { return product ? &%s : &%s; }\n",
      second, first);
  kernel_printf(k, "  DEVICE int batch_a(int batch) const { return %s; }\n", batch_coordinate(a));
  kernel_printf(
      k, "  DEVICE int batch_b(int product, int batch) const { return product ? %s : %s; }\n",
      batch_coordinate(&b[1]), batch_coordinate(&b[0]));
  kernel_printf(k, "  static constexpr bool TRANSPOSED_A = %s, TRANSPOSED_B = %s;\n",
                bool_text(a->transposed), bool_text(b[0].transposed));
}

/* A 16-bit result with contiguous rows leaves through shared memory, in whole lines. */
static void define_output(const Gemm *g) {
  Kernel *k = g->k;
  Algebra *a = k->algebra;
  const Type *element = operand_type(g->stores.at[0], 1)->element;
  Matrix result;
  Boxed boxed;
  bool patches = element->format && element->format->bits == 16 && result_matrix(g, &result) &&
                 index_is(result.column_stride, 1);
  /* A TMA store stops at the end of a row only to the nearest 16 bytes. */
  bool tma = patches && index_alignment(g->n, 8) == 8 && box(g, result, g->m, g->n, false, &boxed);
  kernel_printf(k, "  using Result = %s;\n  static constexpr Output OUTPUT = %s;\n",
                stored_type(k, element),
                tma       ? "PATCHES_BY_TMA"
                : patches ? "PATCHES_BY_THREADS"
                          : "FROM_REGISTERS");
  if (tma)
    kernel_printf(k, "  DEVICE const TensorMap *map_out() const { return &%s; }\n",
                  box_parameter(k, &boxed, INTS(PANEL, PATCH_ROWS, 1), WRITE));
  gemm_define_finish(g, (int)index_alignment(g->n, 2), patches);
  if (patches && !tma) {
    Scope *s = scope_create(k, NULL, 1);
    const Index *offset = index_add(
        a, index_multiply(a, index_variable(a, "batch", g->batches, 1), result.batch_stride),
        index_multiply(a, index_variable(a, "row", g->m, 1), result.row_stride));
    text_printf(&s->after, "return %s + (%s) + column;\n",
                kernel_parameter(k, result.buffer, WRITE),
                index_code(s, index_add(a, offset, result.offset)).text);
    scope_define(s, "Result *output(int batch, int row, int column)");
  }
}

/* The fewest clusters that need no more waves than the whole card would. */
static Value *block_count(const Gemm *g, Tiling t) {
  Kernel *k = g->k;
  Value *tiles = gemm_tiles(g, t.bm * t.cluster, t.bn / g->products),
        *cluster = host_constant(k, t.cluster);
  Value *waves =
      host_apply(k, OP_CEILDIVSI, tiles, host_apply(k, OP_DIVSI, host_processors(k), cluster));
  waves = host_at_least(k, waves, 1);
  return host_apply(k, OP_MULI, host_apply(k, OP_CEILDIVSI, tiles, waves), cluster);
}

bool lower_gemm_hopper(const Gemm *g) {
  Kernel *k = g->k;
  Operands operands;
  if (!box_operands(g, &operands))
    return lower_gemm_portable(g);
  Tiling t = choose_tiling(g);
  kernel_include(k, "schedule");
  kernel_include(k, "hopper");
  kernel_include(k, "gemm_hopper");
  kernel_declare_int(k, 0);
  gemm_declare(g, t.bm, t.bn, t.cluster);
  kernel_printf(k,
                "  using Loader = MatrixLoader<Problem>;\n  static constexpr int STAGES = %d;\n"
                "  static constexpr bool PINGPONG = %s;\n",
                stage_count(t), bool_text(t.pingpong));
  define_maps(g, &operands);
  define_output(g);
  const char *choice = format(k->arena, "wgmma %dx%d, %d stages%s%s", t.bm, t.bn, stage_count(t),
                              t.pingpong ? ", ping-pong" : "", t.cluster > 1 ? ", pairs" : "");
  return kernel_launch(k, (Launch){"gemm", "gemm_hopper", choice, block_count(g, t), gemm_flops(g),
                                   THREADS, t.cluster, SHARED_BYTES, .alone = true});
}
