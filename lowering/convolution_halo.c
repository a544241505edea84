/* The plans and the problem of kernels/convolution_halo.hip, for inputs with few channels. */
#include "gemm_portable.h"
#include "portable.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 16, CHUNK_BYTES = 16, MOST_SHARED_BYTES = 64 * 1024 };
/* A thread holds a window's part of a line in its registers. */
enum { LONGEST_LINE_BYTES = 128 };

typedef struct Halo {
  const Type *element;
  int64_t channels, chunks, depth_chunks, lines;
} Halo;

static int64_t shared_bytes(const Plan *plan) {
  const Halo *halo = plan->context;
  return (plan->bn * halo->depth_chunks + (halo->lines * halo->chunks + 1) * WIDTH) * CHUNK_BYTES;
}

/* Blocks cover each other's loads and stores, so as many as the registers allow share a processor.
 */
static int resident_blocks(const Plan *plan) { return plan->bm * plan->bn > 128 * 64 ? 2 : 3; }

static const Index *tile_count(const Gemm *g, const Plan *plan) {
  const Slide *down = g->a.window->slides, *across = down + 1;
  return index_scale(g->k->algebra, window_shape(g->k, g->a.window)->at[BATCH_DIMENSION],
                     ceil_divide(down->positions.count, plan->bm / WIDTH) *
                         ceil_divide(across->positions.count, WIDTH));
}

/* A tile is bound by its traffic through L1 and shared memory: its loads, the fragments of its
 * eight waves, and its stores. */
static double estimate(const Gemm *g, const Plan *plan) {
  const Halo *halo = plan->context;
  double processors = g->k->target->processors;
  double out = (double)element_bytes(operand_type(g->stores.at[0], 1)->element);
  double loads = (double)(halo->lines * WIDTH * g->a.window->slides[1].taps.count * halo->channels);
  double fragments = (plan->bm + 8.0 * plan->bn) * (double)halo->depth_chunks / 8;
  double tile =
      300 + 0.1 * loads + fragments + plan->bm * plan->bn * (0.035 * out + 0.01 * g->epilogue_ops);
  double tiles = typical_size(tile_count(g, plan)) * ceil(typical_size(g->n) / plan->bn);
  double memory = typical_size(g->m) * typical_size(g->n) * out / (13 * processors);
  return 5000 + fmax(ceil(tiles / processors) * tile, memory) + 0.3 * memory;
}

static void define_axis(const Gemm *g, const char *name, int axis) {
  const Slide *slide = &g->a.window->slides[axis];
  kernel_printf(g->k,
                "  static DEVICE constexpr HaloAxis %s() { return {%" PRId64 ", %" PRId64
                ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "}; }\n",
                name, g->a.window->c.axes[axis].input_size, slide->positions.count,
                slide->taps.count, slide->stride, slide->dilation, slide->low);
}

/* The input as a batch of lines. */
static Gemm lines_view(const Gemm *g) {
  Module *m = g->k->m;
  const Convolution *c = &g->a.window->c;
  Gemm view = *g;
  view.a = view.b[0] =
      (Operand){g->a.value, ints_intern(m, INTS(c->input_batch, c->axes[0].input)),
                ints_intern(m, INTS(c->axes[1].input)), ints_intern(m, INTS(c->input_feature))};
  gemm_measure(&view);
  return view;
}

static void define_operands(const Gemm *g) {
  Kernel *k = g->k;
  Gemm lines = lines_view(g);
  Reading reading = choose_reading(&lines, lines.a, lines.m);
  reading = reading.transposed ? (Reading){false, 1} : reading;
  kernel_printf(k, "  static constexpr int RUN = %d;\n", reading.run);
  define_loader(&lines, "input", lines.a, lines.m, reading);
  Operand filter = g->b[0];
  filter.columns =
      window_dimensions(k, filter.window, (Ints){0}, TAP_DIMENSIONS, INTS(FEATURE_DIMENSION));
  define_loader(g, "filter", filter, g->n, (Reading){false, 1});
}

static bool lower(Gemm *g, const Plan *plan) {
  Kernel *k = g->k;
  const Halo *halo = plan->context;
  g->element = halo->element;
  include_tile_layer(k);
  kernel_include(k, "convolution_halo");
  kernel_printf(k, "  using Int = int;\n  using Element = %s;\n  using Sum = %s;\n",
                stored_type(k, g->element), stored_type(k, g->sum));
  kernel_printf(k,
                "  static constexpr int HEIGHT = %d, BN = %d, CHANNELS = %" PRId64
                ", SHARED_BYTES = %" PRId64 ";\n",
                plan->bm / WIDTH, plan->bn, halo->channels, shared_bytes(plan));
  define_axis(g, "down", 0);
  define_axis(g, "across", 1);
  define_size(k, "m", g->m);
  define_size(k, "n", g->n);
  gemm_define_finish(g, (int)index_alignment(g->n, 4), false);
  define_operands(g);
  Value *stripes = host_ceil_divide(k, host_size(k, g->n), plan->bn);
  Value *room = host_apply(k, OP_MULI, host_processors(k), host_constant(k, resident_blocks(plan)));
  Value *each = host_apply(k, OP_MINSI, host_size(k, tile_count(g, plan)),
                           host_at_least(k, host_apply(k, OP_DIVSI, room, stripes), 1));
  return gemm_launch(g, plan,
                     (Launch){.function = "convolution_halo",
                              .blocks = host_apply(k, OP_MULI, each, stripes),
                              .threads = PORTABLE_THREADS,
                              .shared_bytes = (int)shared_bytes(plan),
                              .resident = resident_blocks(plan),
                              .starts_early = !g->epilogue_loads});
}

static const Template halo_kernel = {"halo", estimate, lower, .counts_in_int = true};

/* Positions count in an int, also those of a tile that reaches past the edge. */
static bool is_modest(const Window *w, int axis) {
  const Slide *slide = &w->slides[axis];
  return slide->spacing == 1 && slide->stride <= WIDTH && slide->dilation <= WIDTH &&
         slide->taps.count <= WIDTH && imaxabs(slide->low) < 1 << 24 &&
         slide->positions.count < 1 << 24;
}

static bool suits(const Gemm *g) {
  const Window *w = g->a.window;
  if (w->c.axis_count != 2 || w->transposed || !index_is(g->batches, 1) || !is_modest(w, 0) ||
      !is_modest(w, 1))
    return false;
  Gemm lines = lines_view(g);
  int64_t channels;
  return index_is_constant(lines.depth, &channels) && fits_int(g->depth) && fits_int(g->m) &&
         fits_int(g->n) && fits_int(lines.batches) && fits_int(lines.m);
}

void offer_halo(const Gemm *g, Plans *plans) {
  const Type *element = matrix_element(g);
  if (!g->a.window || !element || element_bytes(g->sum) > 4 || !suits(g))
    return;
  const Slide *down = g->a.window->slides, *across = down + 1;
  Halo halo = {element, index_highest(lines_view(g).depth)};
  int64_t line_bytes = across->taps.count * halo.channels * element_bytes(element);
  halo.chunks = ceil_divide(line_bytes, CHUNK_BYTES);
  halo.depth_chunks = round_up(down->taps.count * halo.chunks, TILE_ROW_BYTES / CHUNK_BYTES);
  for (int height = 16; height >= 8 && line_bytes <= LONGEST_LINE_BYTES; height /= 2)
    for (int columns = 64; columns >= 16; columns /= 2) {
      halo.lines = (height - 1) * down->stride + (down->taps.count - 1) * down->dilation + 1;
      Plan plan = {&halo_kernel,      height * WIDTH,
                   columns,           (int)index_highest(g->depth),
                   .stages = 1,       .fewest_stages = 1,
                   .cluster = {1, 1}, .context = arena_copy(g->k->arena, &halo, sizeof halo)};
      if (shared_bytes(&plan) <= MIN(MOST_SHARED_BYTES, g->k->target->shared_bytes))
        PUSH(g->k->arena, *plans, plan);
    }
}
