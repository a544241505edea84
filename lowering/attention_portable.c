/* Chooses a tiling for the portable family's attention, and generates its loaders. */
#include "attention.h"
#include "portable.h"

enum { WAVE_ROWS = 16, MOST_COLUMNS = 128, MOST_PANELS = 2, LONGEST_RUN = 4 };
/* More would leave no room for a second block on NVIDIA's processors. */
enum { MOST_SHARED_BYTES = 64 * 1024 };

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
    if (loads_a_run(s, value, loader_point(f, s, tensor, axis)))
      break;
  }
  return run;
}

static void define_load(const Flash *f, AttentionTensor tensor, int axis, int run,
                        const char *head) {
  Scope *s = scope_create(f->k, NULL, run);
  emit_operand(s, f->a.tensors[tensor], loader_point(f, s, tensor, axis), f->element);
  scope_define(s,
               format(f->k->arena, "Run<Element, %d> %sint batch, int head, int row, int column)",
                      run, head));
}

static void define_loaders(const Flash *f) {
  int run = longest_run(f, QUERY, WIDTH);
  kernel_printf(f->k, "  static constexpr int QUERY_RUN = %d;\n", run);
  define_load(f, QUERY, WIDTH, run, "load_query(");
  for (AttentionTensor side = KEY; side <= VALUE; side++) {
    int axis = longest_run(f, side, ROW) > longest_run(f, side, WIDTH) ? ROW : WIDTH;
    run = longest_run(f, side, axis);
    flash_declare_side(f, side, axis == ROW, run);
    define_load(f, side, axis, run, format(f->k->arena, "load_side(%s, ", flash_side_name(side)));
  }
}

bool lower_attention_portable(Flash *f) {
  Kernel *k = f->k;
  int depth = TILE_ROW_BYTES / (int)element_bytes(f->element);
  int all_panels = (int)ceil_divide(MAX(f->width, 1), depth), panels = MIN(all_panels, MOST_PANELS);
  int64_t stripes = ceil_divide(MAX(f->value_width, 1), MOST_COLUMNS);
  int columns = (int)round_up(ceil_divide(MAX(f->value_width, 1), stripes), 32);
  /* Twice the rows halve the reads of keys, if there are enough to fill the device. */
  bool tall = k->target->wave == 32 && all_panels <= MOST_PANELS &&
              typical_size(f->queries) * f->pack > 64 &&
              flash_typical_tiles(f, 128, columns) >= k->target->processors;
  Tiling t = {tall ? 128 : 64, depth, columns, .blocks_per_processor = 2};
  int threads = t.rows / WAVE_ROWS * k->target->wave;
  int other_rows = t.rows + MAX(panels * t.step, columns),
      query_panels = (int)round_up(all_panels, panels);
  bool keeps_queries = (query_panels * t.rows + other_rows) * TILE_ROW_BYTES <= MOST_SHARED_BYTES;
  int shared_rows = (keeps_queries ? query_panels : panels) * t.rows + other_rows;

  include_tile_layer(k);
  flash_declare(f, 0);
  flash_divide(f, t);
  int64_t tiles;
  kernel_printf(k, "  static constexpr int THREADS = %d, PANELS = %d;\n", threads, panels);
  kernel_printf(k, "  static constexpr bool KEEPS_QUERIES = %s, ONE_TILE = %s;\n",
                bool_text(keeps_queries),
                bool_text(constant_integer(f->tiles, &tiles) && tiles <= most_blocks(threads)));
  define_loaders(f);
  flash_define_scores(f, LONGEST_RUN);
  flash_define_rows(f, LONGEST_RUN, false);
  kernel_include(k, "attention_portable");
  return kernel_launch(k, (Launch){"attention", "attention_portable",
                                   flash_choice(f, "portable", t), f->tiles, flash_flops(f),
                                   threads, .shared_bytes = shared_rows * TILE_ROW_BYTES});
}
