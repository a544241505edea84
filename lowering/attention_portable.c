/* Chooses a tiling for the portable family's attention, and generates its loaders. */
#include "attention.h"
#include "portable.h"

#include <math.h>

enum { SLAB = 16, MOST_COLUMNS = 128, LONGEST_RUN = 4, MOST_WAVES = 8 };
/* A thread's registers for data, which leave enough for addresses. A rewrite takes some more. */
enum { MOST_REGISTERS = 184, MOST_ON_CDNA = 168, REWRITE_REGISTERS = 24 };

/* kernels/attention/attention_portable.hip explains these. */
typedef struct Arrangement {
  Tiling tiling;
  int waves, panels;
  bool holds_queries, chains;
} Arrangement;

static const Point *loader_point(const Flash *f, Scope *s, AttentionTensor tensor, int axis) {
  return flash_point(f->k, kernel_shape(f->k, f->a.tensors[tensor]), "row", "column", s, axis);
}

/* The longest run of consecutive elements along an axis. */
static int longest_run(const Flash *f, AttentionTensor tensor, int axis) {
  Value *value = f->a.tensors[tensor];
  int run =
      (int)index_alignment(kernel_shape(f->k, value)->at[axis], 16 / element_bytes(f->element));
  for (; run > 1; run /= 2) {
    Scope *s = scope_create(f->k, NULL, run);
    if (loaded_run(s, value, loader_point(f, s, tensor, axis)).first.buffer)
      break;
  }
  return run;
}

static void define_load(const Flash *f, AttentionTensor tensor, int axis, int run,
                        const char *head) {
  Scope *s = scope_create(f->k, NULL, run);
  guard_loader(s, lies_in_memory(f->a.tensors[tensor]));
  emit_operand(s, f->a.tensors[tensor], loader_point(f, s, tensor, axis), f->element);
  scope_define(s,
               format(f->k->arena,
                      "Run<Element, %d> %sint batch, int head, int row, int column, bool inside)",
                      run, head));
}

static int run_axis(const Flash *f, AttentionTensor side) {
  return longest_run(f, side, ROW) > longest_run(f, side, WIDTH) ? ROW : WIDTH;
}

static void define_loaders(const Flash *f) {
  int run = longest_run(f, QUERY, WIDTH);
  kernel_printf(f->k, "  static constexpr int QUERY_RUN = %d;\n", run);
  define_load(f, QUERY, WIDTH, run, "load_query(");
  for (AttentionTensor side = KEY; side <= VALUE; side++) {
    int axis = run_axis(f, side);
    run = longest_run(f, side, axis);
    flash_declare_side(f, side, axis == ROW, run);
    define_load(f, side, axis, run, format(f->k->arena, "load_side(%s, ", flash_side_name(side)));
  }
}

static bool has_matrix_instruction(const Flash *f) {
  Family family = f->k->target->family;
  return element_bytes(f->element) == 2 ? family != RDNA2 : family == CDNA2 || family == CDNA3;
}

/* Of a SharedTile, in the larger of the two kinds of piece. */
static int piece_rows(const Arrangement *a) {
  Tiling t = a->tiling;
  return MAX(a->panels * (t.step + (a->holds_queries ? 0 : t.rows)), t.columns);
}

static int shared_bytes(const Arrangement *a) {
  int rows = a->tiling.rows;
  return MAX(2 * piece_rows(a) + (a->chains ? 0 : rows), rows) * TILE_ROW_BYTES;
}

/* Sums, scores, the piece on its way, and the queries. Short runs take a register each, and gfx11
 * holds its operands twice. */
static int data_registers(const Flash *f, const Arrangement *a) {
  const Target *target = f->k->target;
  Tiling t = a->tiling;
  int threads = a->waves * target->wave, bytes = (int)element_bytes(f->element), shortest = 16;
  for (AttentionTensor side = KEY; side <= VALUE; side++)
    shortest = MIN(shortest, longest_run(f, side, run_axis(f, side)) * bytes);
  int queries = a->holds_queries * t.rows * (int)round_up(f->width, t.step / 2) * bytes / 4;
  return (t.rows * (t.columns + t.step) + piece_rows(a) * TILE_ROW_BYTES / MIN(shortest, 4) +
          queries * (target->family == RDNA3 ? 2 : 1)) /
             threads +
         (flash_is_plain(f) ? 0 : REWRITE_REGISTERS);
}

/* A step is bound by its products or by shared memory, where each wave reads all of a piece. */
static double estimate(const Flash *f, const Arrangement *a) {
  Tiling t = a->tiling;
  double widths = f->width + t.columns, bytes = (double)element_bytes(f->element);
  double products =
      t.rows * t.step * widths / product_rate(f->k->target, f->element, !has_matrix_instruction(f));
  double traffic =
      (a->waves + 2) * t.step * widths + (a->holds_queries ? 0 : 3 * t.rows * f->width);
  double waves = flash_typical_tiles(f, t.rows, t.columns) / f->k->target->processors;
  return (waves < 4 ? ceil(waves) : waves) * (products + traffic * bytes / TILE_ROW_BYTES);
}

static bool fits(const Flash *f, const Arrangement *a) {
  const Target *target = f->k->target;
  return data_registers(f, a) <= (target->wave == 64 ? MOST_ON_CDNA : MOST_REGISTERS) &&
         shared_bytes(a) <= target->shared_bytes;
}

/* Each wave takes two slabs if it can, which halves its reads of keys for each product. */
static bool arrange(const Flash *f, Arrangement *a) {
  for (int slabs = a->tiling.rows > 4 * SLAB ? 2 : 1; slabs > 0; slabs--) {
    a->waves = a->tiling.rows / SLAB / slabs;
    a->tiling.blocks_per_processor = MOST_WAVES / a->waves;
    a->holds_queries = has_matrix_instruction(f);
    for (a->panels = f->width > a->tiling.step ? 2 : 1; a->panels > 0; a->panels--)
      if (a->waves <= MOST_WAVES && a->holds_queries && fits(f, a))
        return true;
  }
  a->holds_queries = false, a->panels = 1;
  return a->tiling.rows == 4 * SLAB || (a->waves <= MOST_WAVES && fits(f, a));
}

static const Template portable_kernel = {"portable"};

/* The shortest tile is offered whether or not its registers fit. */
static Plans offer_arrangements(const Flash *f) {
  int64_t stripes = ceil_divide(MAX(f->value_width, 1), MOST_COLUMNS);
  int columns = (int)round_up(ceil_divide(MAX(f->value_width, 1), stripes), 32);
  int step = TILE_ROW_BYTES / (int)element_bytes(f->element);
  Plans plans = {0};
  for (int rows = 4 * SLAB; rows <= (f->a.tensors[BLOCK_MASK] ? MASK_BLOCK : 16 * SLAB);
       rows *= 2) {
    Arrangement a = {{rows, step, columns},
                     .chains = has_matrix_instruction(f) && run_axis(f, VALUE) == WIDTH};
    if (arrange(f, &a))
      flash_offer(f,
                  (Plan){&portable_kernel, .context = arena_copy(f->k->arena, &a, sizeof a),
                         .cycles = estimate(f, &a)},
                  &plans);
  }
  return plans;
}

bool lower_attention_portable(Flash *f) {
  Kernel *k = f->k;
  include_tile_layer(k);
  flash_declare(f, 0);
  const Plan *plan = flash_divide(f, offer_arrangements(f));
  if (!plan)
    return false;
  const Arrangement *a = plan->context;
  int threads = a->waves * k->target->wave;
  int64_t tiles;
  kernel_printf(k, "  static constexpr int THREADS = %d, PANELS = %d, SHARED_BYTES = %d;\n",
                threads, a->panels, shared_bytes(a));
  kernel_printf(k, "  static constexpr bool HOLDS_QUERIES = %s, CHAINS = %s, ONE_TILE = %s;\n",
                bool_text(a->holds_queries), bool_text(a->chains),
                bool_text(constant_integer(f->tiles, &tiles) && tiles <= most_blocks(threads)));
  define_loaders(f);
  flash_define_scores(f, LONGEST_RUN);
  flash_define_rows(f, LONGEST_RUN, false);
  kernel_include(k, "attention_portable");
  return flash_launch(f, plan,
                      (Launch){.function = "attention_portable",
                               .blocks = f->tiles,
                               .threads = threads,
                               .shared_bytes = shared_bytes(a),
                               .resident = a->tiling.blocks_per_processor});
}
