/* Chooses a tiling for the Hopper family's attention, and describes its tensors to TMA. */
#include "attention.h"

#include <math.h>

enum { PANEL = 64, PANEL_ROW_BYTES = 128, PATCH_ROWS = 16, WIDEST = 256 };
enum { SHARED_BYTES = 227 * 1024, BARRIER_BYTES = 2048 };
enum { LEAST_KEY_SLOTS = 3, MOST_KEY_SLOTS = 8, STAGED_SLOTS = 2 };

typedef struct Operands {
  Boxed boxed[OUTPUT + 1];
  bool along_keys[VALUE + 1], stores_by_tma;
} Operands;

static bool box_tensor(const Flash *f, AttentionTensor tensor, Ints order, int first_broadcast,
                       Boxed *boxed) {
  Kernel *k = f->k;
  const Point *shape = kernel_shape(k, f->a.tensors[tensor]);
  const Point *point = flash_point(k, shape, "row", "column", NULL, 0);
  Address address;
  return trace_load(k, f->a.tensors[tensor], point, &address) &&
         box_address(k, address, point_select(k, point, order), point_select(k, shape, order),
                     first_broadcast, boxed);
}

/* The keys in one box, which must not cross from page to page. */
static int box_keys(const Flash *f, AttentionTensor side, int step) {
  return f->a.tensors[attention_page_table(side)]
             ? (int)greatest_common_divisor(f->a.tensors[side]->type->shape.at[ROW], step)
             : step;
}

/* The swizzle repeats every eight rows. Paging and clearing past a length need whole rows. */
static bool box_side(const Flash *f, AttentionTensor side, Operands *operands) {
  Boxed *boxed = &operands->boxed[side];
  if (box_tensor(f, side, INTS(WIDTH, ROW, HEAD, BATCH), 2, boxed))
    return box_keys(f, side, PANEL) >= 8;
  operands->along_keys[side] = true;
  return !f->a.tensors[side == KEY ? PAGE_TABLE_K : SEQ_LEN_KV] &&
         box_tensor(f, side, INTS(ROW, WIDTH, HEAD, BATCH), 2, boxed);
}

static bool box_operands(const Flash *f, Operands *operands) {
  const Type *element = f->a.tensors[QUERY]->type->element;
  *operands = (Operands){0};
  /* A patch must not reach into the heads of another group. */
  operands->stores_by_tma = f->group % f->pack == 0 && f->pack <= PATCH_ROWS &&
                            flash_box_result(f, &operands->boxed[OUTPUT]);
  return element_bytes(element) == 2 && f->width <= WIDEST &&
         box_tensor(f, QUERY, INTS(WIDTH, HEAD, ROW, BATCH), 3, &operands->boxed[QUERY]) &&
         box_side(f, KEY, operands) && box_side(f, VALUE, operands);
}

typedef struct Pipeline {
  Tiling tiling;
  int query_slots, key_slots;
} Pipeline;

/* Gives the rings what shared memory there is. False if that is too little. */
static bool fill_rings(const Flash *f, const Operands *operands, Pipeline *p) {
  Tiling t = p->tiling;
  int depth = (int)round_up(f->width, PANEL), queries = t.rows * depth * 2;
  int slot = t.step * MAX(depth, t.columns) * 2;
  int64_t staged_bytes = f->staged.buffer ? element_bytes(f->staged.buffer->type->element) : 0;
  int spare = SHARED_BYTES - BARRIER_BYTES -
              (operands->stores_by_tma ? t.rows * t.columns * 2 : 0) -
              STAGED_SLOTS * t.rows * (int)round_up(t.step * staged_bytes, PANEL_ROW_BYTES);
  p->query_slots = spare - 2 * queries > LEAST_KEY_SLOTS * slot + slot / 2 ? 2 : 1;
  p->key_slots = MIN((spare - p->query_slots * queries) / slot, MOST_KEY_SLOTS);
  return p->key_slots >= LEAST_KEY_SLOTS;
}

/* Sums, scores and probabilities, and what it takes to rewrite the scores. */
static bool fits_registers(const Flash *f, Tiling t) {
  int needed = t.columns / 2 + t.step * 3 / 4 + (flash_is_plain(f) ? 30 : 50);
  return needed <= (t.rows == 192 ? 160 : 232) && (t.rows < 192 || !f->a.tensors[SEQ_LEN_KV]);
}

/* A consumer's softmax hides behind the products of the others, so more of them cost less each. */
static double estimate(const Flash *f, Tiling t) {
  static const double step_costs[] = {1.5, 2, 2.85};
  double rows = typical_size(f->queries) * f->pack, down = ceil(rows / t.rows);
  /* Under a causal mask, the one partial tile is the shortest. */
  double full = f->a.right_bound == UNBOUNDED || down == 1 ? 1 : rows / (down * t.rows);
  double waves = flash_typical_tiles(f, t.rows, t.columns) / f->k->target->processors;
  return (full < 1    ? fmax(waves * full, 1)
          : waves < 4 ? ceil(waves)
                      : waves) *
         step_costs[t.rows / PANEL - 1] * (t.step == PANEL ? 1.15 : 1) * (f->width + t.columns);
}

static const Template hopper_kernel = {"wgmma"};

static void offer(const Flash *f, const Operands *operands, Tiling t, Plans *plans) {
  Pipeline p = {t};
  if ((t.step == PANEL || typical_size(f->keys) > PANEL) && fits_registers(f, t) &&
      fill_rings(f, operands, &p))
    flash_offer(f,
                (Plan){&hopper_kernel, .stages = p.key_slots, .fewest_stages = LEAST_KEY_SLOTS,
                       .context = arena_copy(f->k->arena, &p, sizeof p), .cycles = estimate(f, t)},
                plans);
}

/* One consumer with steps of 64 always fits. Where the keys are too few to split, narrower tiles
 * can fill the device instead, though each computes the scores again. */
static Plans offer_pipelines(const Flash *f, const Operands *operands) {
  int most_rows = f->a.tensors[BLOCK_MASK] ? MASK_BLOCK : 3 * PANEL;
  int64_t fewest = ceil_divide(f->value_width, WIDEST);
  int64_t most = typical_size(f->keys) < 2 * LEAST_SPLIT_KEYS ? 2 * fewest : fewest;
  Plans plans = {0};
  for (int64_t stripes = fewest; stripes <= most; stripes *= 2) {
    int columns = (int)round_up(ceil_divide(f->value_width, stripes), PANEL);
    for (int rows = PANEL; rows <= most_rows; rows += PANEL)
      for (int step = PANEL; step <= 2 * PANEL; step += PANEL)
        offer(f, operands, (Tiling){rows, step, columns, .blocks_per_processor = 1}, &plans);
  }
  return plans;
}

/* Adds a member that copies one box, and the map to those that are prefetched. */
static void define_copy(Kernel *k, Text *prefetches, const char *head, const Boxed *boxed,
                        Ints shape, Access access) {
  const char *map = box_parameter(k, boxed, shape, access);
  kernel_printf(k, "  DEVICE void %s, int x, int y, int z, int w) const {\n", head);
  kernel_printf(k, "    %s, &%s, x, y, %s, %s);\n  }\n",
                access == READ ? "tma_load(box, full" : "tma_store(box", map,
                box_coordinate(boxed, 2, "z"), box_coordinate(boxed, 3, "w"));
  text_printf(prefetches, "    tma_prefetch_map(&%s);\n", map);
}

static void define_copies(const Flash *f, const Operands *operands, Tiling t) {
  Kernel *k = f->k;
  Text prefetches = {.arena = k->arena};
  define_copy(k, &prefetches, "load_queries(void *box, Barrier *full", &operands->boxed[QUERY],
              INTS(PANEL, f->pack, t.rows / f->pack, 1), READ);
  for (AttentionTensor side = KEY; side <= VALUE; side++) {
    int64_t width = side == KEY ? round_up(f->width, PANEL) : t.columns;
    flash_declare_side(f, side, operands->along_keys[side], PANEL);
    define_copy(k, &prefetches,
                format(k->arena, "load_side(%s, void *box, Barrier *full", flash_side_name(side)),
                &operands->boxed[side],
                INTS(PANEL, operands->along_keys[side] ? width : box_keys(f, side, t.step), 1, 1),
                READ);
  }
  const Type *staged = f->staged.buffer ? f->staged.buffer->type->element : NULL;
  kernel_printf(k, "\n  using Staged = %s;\n", staged ? stored_type(k, staged) : "Nothing");
  if (staged)
    define_copy(k, &prefetches, "load_staged(void *box, Barrier *full", &f->staged,
                INTS(PANEL_ROW_BYTES / element_bytes(staged), t.rows, 1, 1), READ);
  kernel_printf(k, "  static constexpr bool BY_TMA = %s;\n", bool_text(operands->stores_by_tma));
  if (operands->stores_by_tma) {
    const Boxed *result = &operands->boxed[OUTPUT];
    kernel_printf(k, "  using Result = %s;\n", stored_type(k, result->buffer->type->element));
    define_copy(k, &prefetches, "store_patch(const void *box", result,
                INTS(PANEL, f->pack, PATCH_ROWS / f->pack, 1), WRITE);
  }
  kernel_printf(k, "  DEVICE void prefetch_maps() const {\n%s  }\n", text_string(&prefetches));
}

bool lower_attention_hopper(Flash *f) {
  Kernel *k = f->k;
  Operands operands;
  const Attr *kernel = dictionary_get(tuning_asked(k, f->op), "kernel");
  if ((kernel && string_is(attr_text(kernel), "portable")) || !box_operands(f, &operands))
    return lower_attention_portable(f);
  kernel_include(k, "hopper");
  kernel_include(k, "wgmma");
  flash_declare(f, 0);
  f->may_stage = f->pack == 1;
  flash_define_scores(f, 2);
  const Plan *plan = flash_divide(f, offer_pipelines(f, &operands));
  if (!plan)
    return false;
  Pipeline p = *(const Pipeline *)plan->context;
  operands.stores_by_tma &= !flash_always_splits(f);
  kernel_printf(k, "  static constexpr int QUERY_SLOTS = %d, KEY_SLOTS = %d;\n", p.query_slots,
                plan->stages);
  kernel_printf(k, "  DEVICE i32 *claims() const { return %s + %d; }\n",
                kernel_parameter(k, host_zeroed_words(k), READ_WRITE), CLAIMS_WORD);
  define_copies(f, &operands, p.tiling);
  flash_define_rows(f, 2, operands.stores_by_tma);
  kernel_include(k, "attention_hopper");
  return flash_launch(f, plan,
                      (Launch){.function = "attention_hopper",
                               .blocks = host_apply(k, OP_MINSI, f->tiles, host_processors(k)),
                               .threads = 128 + 2 * p.tiling.rows,
                               .shared_bytes = SHARED_BYTES,
                               .alone = true});
}
