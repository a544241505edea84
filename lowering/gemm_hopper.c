/* The Hopper family's types and tilings, and its problem. */
#include "dialects/product.h"
#include "gemm_maps.h"

#include <math.h>

enum { THREADS = 384, SHARED_BYTES = 227 * 1024, BARRIER_BYTES = 1024, MOST_STAGES = 16 };
enum { LIGHT_SUMS = 32, LIGHT_BYTES = 113 * 1024 };
enum { PANEL = 64, ROW_BYTES = 128, PATCH_ROWS = 16, PATCH_BYTES = 8 * PATCH_ROWS * ROW_BYTES };

/* A cluster lies within one GPC, whose size is even. Larger ones than pairs leave these over. */
enum { STRANDED_PROCESSORS = 12 };

typedef struct Input {
  const Type *element;
  const char *multiplied; /* wgmma's name for it. */
  bool packed;
  Mapped mapped;
} Input;

typedef struct Inputs {
  Input at[3]; /* A, and each B. */
  bool short_sums;
  double packing; /* In cycles. */
} Inputs;

static bool is_fp8(const Type *element) { return element->format && element->format->bits == 8; }

static const char *fp8_name(const Type *element) {
  return string_is(element->format->name, "f8E4M3FN") ? "e4m3"
         : string_is(element->format->name, "f8E5M2") ? "e5m2"
                                                      : NULL;
}

static bool has_short_sums(const Gemm *g) {
  for (int i = 0; i < g->products; i++)
    if (!product_allows_short_sums(g->dots[i]) || need_of(g->k, g->dots[i]->results) != NEED_LITTLE)
      return false;
  return fp8_name(g->a.value->type->element) && fp8_name(g->b[0].value->type->element);
}

/* fp8 that wgmma does not know, or whose sums must be exact, is widened. */
static bool choose_type(const Gemm *g, bool short_sums, const Type *element, Input *input) {
  Module *m = g->k->m;
  input->element = is_fp8(element) && !short_sums ? type_float(m, FORMAT_BF16) : element;
  if (g->sum == type_integer(m, 32) && element->width == 8)
    input->multiplied = element->signedness == UNSIGNED ? "u8" : "i8";
  else if (g->sum != type_float(m, FORMAT_F32))
    return false;
  else if (element == g->sum)
    input->multiplied = product_allows_tf32(g->dots[0]) ? "tf32" : NULL;
  else if (element_bytes(input->element) == 2)
    input->multiplied = input->element->format->name;
  else if (short_sums)
    input->multiplied = fp8_name(element);
  return input->multiplied;
}

/* A symbolic size must be one that the kernel's assumptions bound. */
static bool fits_int(const Index *size) {
  return size->count && index_highest(size) <= ASSUMED_HIGHEST;
}

static bool survey_inputs(const Gemm *g, Inputs *inputs) {
  if (!fits_int(g->batches) || !fits_int(g->m) || !fits_int(g->n) || !fits_int(g->depth))
    return false;
  inputs->short_sums = has_short_sums(g);
  for (int i = 0; i <= g->products; i++) {
    Input *input = &inputs->at[i];
    Operand operand = i ? g->b[i - 1] : g->a;
    const Index *rows = i ? g->n : g->m;
    const Type *element = operand.value->type->element;
    if (!choose_type(g, inputs->short_sums, element, input))
      return false;
    /* A box starts on a multiple of 16 bytes, which a ragged group's first row need not. */
    bool may_transpose = element_bytes(input->element) == 2 && (i || !g->scheduler->cuts_rows);
    bool *transposed = &input->mapped.transposed, first_b = inputs->at[1].mapped.transposed;
    input->packed = input->element != element || !map_operand(g, operand, rows, &input->mapped) ||
                    (*transposed && !may_transpose) || (i == 2 && *transposed != first_b);
    if (!input->packed)
      continue;
    if (g->scheduler->uses_table)
      return false;
    *transposed = i == 2 ? first_b : may_transpose && packs_transposed(g, operand, rows);
    inputs->packing += estimate_pack(g, operand, rows, input->element);
  }
  return true;
}

static int lines_of_b(const Plan *plan) {
  const Inputs *inputs = plan->context;
  return inputs->at[1].mapped.transposed ? (int)round_up(plan->bn, PANEL) : plan->bn;
}

/* A box lies within one block's share, and within one product's part or one transposed panel. */
static int box_lines(const Input *input, int lines, int products, int sharers) {
  return (int)greatest_common_divisor(lines / sharers,
                                      input->mapped.transposed ? PANEL : lines / products);
}

static double estimate(const Gemm *g, const Plan *plan) {
  const Inputs *inputs = plan->context;
  Work work = gemm_work(g, plan);
  double bm = MAX(plan->bm, 64), bn = plan->bn, area = bm * bn;
  double waves = ceil(work.tiles / g->k->target->processors);
  double tensor = area / 32, shared = bm / 64.0 * (64 + bn) + plan->bm + bn;
  double l2 = 2 * (plan->bm + bn / (waves > 1 ? plan->cluster.down : 1));
  double products = work.steps * (fmax(fmax(1.17 * tensor, 1.05 * shared), 1.15 * l2) + 0.03 * l2);
  double start = 3000 + inputs->packing + (cluster_blocks(plan) > 1 ? 1500 : 0);
  double results = area / g->products;
  double memory = (work.a_bytes + work.b_bytes + 2 * work.results) / 1750;
  if (!plan->ping_pong)
    return start + fmax(memory, waves * (products + results * (0.05 + 0.009 * g->epilogue_ops)));
  double epilogue = results * (0.1 + (area > 128 * 128 ? 0.037 : 0.03) * g->epilogue_ops);
  return start + fmax(memory, (waves - 1) * fmax(products, epilogue) + products) + epilogue;
}

static void define_inputs(const Gemm *g, const Plan *plan, const Inputs *inputs) {
  Kernel *k = g->k;
  const Input *a = inputs->at, *b = a + 1;
  int b_lines = lines_of_b(plan);
  int a_rows = box_lines(a, plan->bm, 1, plan->cluster.across);
  int b_rows = box_lines(b, b_lines, g->products, plan->cluster.down);
  kernel_printf(k, "  static constexpr int B_LINES = %d, BOX_A = %d, BOX_B = %d;\n", b_lines,
                a_rows, b_rows);
  kernel_printf(k, "  using A = %s;\n  using B = %s;\n  using Loader = MatrixLoader<Problem>;\n",
                a->multiplied, b->multiplied);
  kernel_printf(k, "  static constexpr bool TRANSPOSED_A = %s, TRANSPOSED_B = %s;\n",
                bool_text(a->mapped.transposed), bool_text(b->mapped.transposed));
  kernel_printf(k, "  DEVICE Mapped a(int batch) const { return %s; }\n",
                mapped_code(g, &a->mapped, a_rows, READ));
  const char *first = mapped_code(g, &b[0].mapped, b_rows, READ);
  kernel_printf(k, "  DEVICE Mapped b(int product, int batch) const { return %s; }\n",
                g->products == 1 ? first
                                 : format(k->arena, "product ? %s : %s",
                                          mapped_code(g, &b[1].mapped, b_rows, READ), first));
}

static void define_output_pointer(const Gemm *g) {
  Kernel *k = g->k;
  Algebra *a = k->algebra;
  Scope *s = scope_create(k, NULL, 1);
  Address address;
  result_address(g, index_variable(a, "batch", g->batches, 1), index_variable(a, "row", g->m, 1),
                 index_constant(a, 0), &address);
  text_printf(&s->after, "return %s + (%s) + column;\n", kernel_parameter(k, address.buffer, WRITE),
              index_code(s, address.offset).text);
  scope_define(s, "Result *output(int batch, int row, int column)");
}

/* A 16-bit result with contiguous rows leaves through shared memory, in whole lines. */
static bool has_patches(const Gemm *g, const Plan *plan) {
  const Type *element = operand_type(g->stores.at[0], 1)->element;
  return plan->split == 1 && plan->bn / g->products >= PANEL && element->format &&
         element->format->bits == 16 && result_runs_along(g, COLUMNS);
}

static void define_output(const Gemm *g, bool patches) {
  Kernel *k = g->k;
  Mapped result;
  bool by_tma = patches && map_result(g, &result);
  kernel_printf(k, "  using Result = %s;\n  static constexpr Output OUTPUT = %s;\n",
                stored_type(k, operand_type(g->stores.at[0], 1)->element),
                by_tma    ? "PATCHES_BY_TMA"
                : patches ? "PATCHES_BY_THREADS"
                          : "FROM_REGISTERS");
  if (by_tma)
    kernel_printf(k, "  DEVICE Mapped out(int batch) const { return %s; }\n",
                  mapped_code(g, &result, PATCH_ROWS, WRITE));
  gemm_define_finish(g, (int)index_alignment(g->n, 2), patches);
  if (patches)
    define_output_pointer(g);
}

/* The fewest clusters that need no more waves than the whole card would, if tiles are alike. */
static Value *block_count(const Gemm *g, const Plan *plan, Value *tiles) {
  Kernel *k = g->k;
  Value *cluster = host_constant(k, cluster_blocks(plan)), *usable = host_processors(k);
  if (cluster_blocks(plan) > 2)
    usable = host_apply(k, OP_SUBI, usable, host_constant(k, STRANDED_PROCESSORS));
  Value *most = host_at_least(k, host_apply(k, OP_DIVSI, usable, cluster), 1);
  if (g->scheduler != &dense_scheduler)
    return host_apply(k, OP_MULI, host_apply(k, OP_MINSI, tiles, most), cluster);
  Value *waves = host_at_least(k, host_apply(k, OP_CEILDIVSI, tiles, most), 1);
  return host_apply(k, OP_MULI, host_apply(k, OP_CEILDIVSI, tiles, waves), cluster);
}

static int stage_bytes(const Plan *plan) { return (plan->bm + lines_of_b(plan)) * ROW_BYTES; }

/* How many registers of each consumer thread hold sums. */
static int sum_registers(const Plan *plan) {
  const Inputs *inputs = plan->context;
  return MAX(plan->bm, PANEL) * plan->bn / (plan->ping_pong ? 128 : 256) +
         (inputs->short_sums ? plan->bn / 2 : 0);
}

static int stages_within(const Plan *plan, int bytes) {
  return MIN(MOST_STAGES, (bytes - BARRIER_BYTES - PATCH_BYTES) / stage_bytes(plan));
}

/* A block that takes half of a processor leaves room for the next launch to start beside it. */
static bool is_light(const Plan *plan) {
  return sum_registers(plan) <= LIGHT_SUMS && plan->stages <= stages_within(plan, LIGHT_BYTES);
}

static bool lower(Gemm *g, const Plan *plan) {
  Kernel *k = g->k;
  Inputs inputs = *(const Inputs *)plan->context;
  for (int i = 0; i <= g->products; i++) {
    Input *input = &inputs.at[i];
    if (input->packed &&
        !lower_pack(g, i, input->element, input->mapped.transposed, &input->mapped))
      return false;
    input->mapped.boxed.tf32 = string_is(input->multiplied, "tf32");
  }
  g->element = inputs.at[0].element;
  kernel_include(k, "schedule");
  kernel_include(k, "hopper");
  kernel_include(k, "wgmma");
  kernel_include(k, "gemm_hopper");
  Value *tiles = gemm_declare(g, plan);
  int ring = plan->stages * stage_bytes(plan) + BARRIER_BYTES;
  bool light = is_light(plan);
  int patches = !light && ring + 2 * PATCH_BYTES <= SHARED_BYTES ? 2 : 1;
  int shared = ring + patches * PATCH_BYTES;
  kernel_printf(k, "  static constexpr int PATCHES = %d, SHARED_BYTES = %d;\n", patches, shared);
  kernel_printf(k, "  static constexpr bool PING_PONG = %s, BORROWS = %s;\n",
                bool_text(plan->ping_pong), bool_text(!light));
  kernel_printf(k, "  static constexpr bool MAPS_IN_TABLE = %s, CUTS_ROWS = %s;\n",
                bool_text(g->scheduler->uses_table), bool_text(g->scheduler->cuts_rows));
  define_inputs(g, plan, &inputs);
  bool staged = has_patches(g, plan);
  define_output(g, staged);
  /* An early start rules out moving an epilogue's loads above its stores, but a lone patch is
   * stored only once it is whole. */
  bool early = g->partials || !g->epilogue_loads ||
               (staged && g->stores.count == 1 && sum_registers(plan) <= 32);
  return gemm_launch(g, plan,
                     (Launch){.function = "gemm_hopper",
                              .blocks = block_count(g, plan, tiles),
                              .threads = THREADS,
                              .shared_bytes = shared,
                              .alone = !light,
                              .starts_early = early});
}

static const GemmKernel hopper_kernel = {"wgmma", estimate, lower, .counts_in_int = true};

/* Boxes start at multiples of 8 lines, where the swizzle does. */
static bool suits(const Gemm *g, const Inputs *inputs, const Plan *plan) {
  const Input *a = inputs->at, *b = a + 1;
  int columns = plan->bn / g->products;
  /* An epilogue that stores from its registers needs some of them for addresses. */
  return sum_registers(plan) <= (g->stores.count == 1 ? 192 : 128) &&
         (plan->bm >= PANEL || !a->mapped.transposed) && (columns == 16 || columns % 32 == 0) &&
         (!b->mapped.transposed || columns % PANEL == 0 || (g->products == 1 && columns > PANEL)) &&
         box_lines(a, plan->bm, 1, plan->cluster.across) % 8 == 0 &&
         box_lines(b, lines_of_b(plan), g->products, plan->cluster.down) % 8 == 0;
}

static void offer_clusters(const Gemm *g, Plan plan, Plans *plans) {
  static const Cluster clusters[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2},
                                     {4, 1}, {1, 4}, {2, 4}, {4, 2}};
  for (size_t i = 0; i < COUNT_OF(clusters); i++) {
    plan.cluster = clusters[i];
    if (!suits(g, plan.context, &plan))
      continue;
    plan.stages = stages_within(&plan, SHARED_BYTES);
    PUSH(g->k->arena, *plans, plan);
    if (is_light(&plan))
      continue;
    plan.stages = stages_within(&plan, LIGHT_BYTES);
    if (is_light(&plan))
      PUSH(g->k->arena, *plans, plan);
  }
}

void offer_hopper(const Gemm *g, Plans *plans) {
  static const struct {
    int bm;
    bool ping_pong;
    int bn[8];
  } tiles[] = {{128, false, {256, 224, 192, 160, 128, 96, 64}},
               {256, false, {192, 160, 128, 96}},
               {128, true, {192, 160, 128, 96, 64, 32, 16}},
               {192, true, {128}},
               {256, true, {64}},
               {64, true, {256, 192, 160, 128, 96, 64, 32, 16}},
               {32, true, {128, 64, 32}},
               {16, true, {128, 64, 32, 16}}};
  Inputs *inputs = NEW(g->k->arena, Inputs, 1);
  if (!survey_inputs(g, inputs))
    return;
  int bk = ROW_BYTES / (int)element_bytes(inputs->at[0].element);
  for (size_t i = 0; i < COUNT_OF(tiles); i++)
    for (size_t j = 0; j < COUNT_OF(tiles[i].bn) && tiles[i].bn[j]; j++)
      offer_clusters(g,
                     (Plan){&hopper_kernel, tiles[i].bm, tiles[i].bn[j], bk, .fewest_stages = 2,
                            .ping_pong = tiles[i].ping_pong, .context = inputs},
                     plans);
}
