/* Generates the Hopper family's problem. */
#include "gemm_hopper.h"
#include "ir/buffer.h"

enum { THREADS = 384, SUMS_IN_PATCH = 32 };

static void define_inputs(const Gemm *g, const Inputs *inputs, Resources r) {
  Kernel *k = g->k;
  const Input *a = inputs->at, *b = a + 1;
  kernel_printf(k, "  static constexpr int B_LINES = %d, BOX_A = %d, BOX_B = %d;\n", r.b_lines,
                r.box_a, r.box_b);
  kernel_printf(k, "  using A = %s;\n  using B = %s;\n", a->multiplied, b->multiplied);
  kernel_printf(k, "  static constexpr bool TRANSPOSED_A = %s, TRANSPOSED_B = %s;\n",
                bool_text(a->mapped.transposed), bool_text(b->mapped.transposed));
  if (inputs->unfolds)
    define_unfolding(g, inputs, r.box_a);
  else
    kernel_printf(k,
                  "  using Loader = MatrixLoader<Problem>;\n"
                  "  DEVICE Mapped a(int batch) const { return %s; }\n",
                  mapped_code(g, &a->mapped, r.box_a, READ));
  Gemm view = view_of_input(g, inputs, 1);
  const char *first = mapped_code(&view, &b[0].mapped, r.box_b, READ);
  kernel_printf(k, "  DEVICE Mapped b(int product, int batch) const { return %s; }\n",
                g->products == 1 ? first
                                 : format(k->arena, "product ? %s : %s",
                                          mapped_code(g, &b[1].mapped, r.box_b, READ), first));
}

static Address row_start(const Gemm *g) {
  Algebra *a = g->k->algebra;
  Address address;
  result_address(g, index_variable(a, "batch", g->batches, 1), index_variable(a, "row", g->m, 1),
                 index_constant(a, 0), &address);
  return address;
}

/* Whether each row of the result starts and ends on a multiple of 16 bytes. */
static bool has_aligned_rows(const Gemm *g) {
  Address address = row_start(g);
  return buffer_alignment(address.buffer) == 16 && index_alignment(address.offset, 8) == 8 &&
         index_alignment(g->n, 8) == 8;
}

static void define_output_pointer(const Gemm *g) {
  Kernel *k = g->k;
  Scope *s = scope_create(k, NULL, 1);
  Address address = row_start(g);
  text_printf(&s->after, "return %s + (%s) + column;\n", kernel_parameter(k, address.buffer, WRITE),
              index_code(s, address.offset).text);
  scope_define(s, "Result *output(int batch, int row, int column)");
}

static void define_output(const Gemm *g, bool patches) {
  Kernel *k = g->k;
  Mapped result;
  bool by_tma = patches && map_result(g, &result);
  kernel_printf(k, "  using Result = %s;\n  static constexpr Output OUTPUT = %s;\n",
                stored_type(k, operand_type(g->stores.at[0], 1)->element),
                by_tma                ? "PATCHES_BY_TMA"
                : !patches            ? "FROM_REGISTERS"
                : has_aligned_rows(g) ? "PATCHES_BY_CHUNKS"
                                      : "PATCHES_BY_THREADS");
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
  Value *cluster = host_constant(k, cluster_blocks(plan));
  Value *usable =
      host_apply(k, OP_ADDI, host_processors(k), host_constant(k, -stranded_processors(plan)));
  Value *most = host_at_least(k, host_apply(k, OP_DIVSI, usable, cluster), 1);
  if (g->scheduler != &dense_scheduler)
    return host_apply(k, OP_MULI, host_apply(k, OP_MINSI, tiles, most), cluster);
  Value *waves = host_at_least(k, host_apply(k, OP_CEILDIVSI, tiles, most), 1);
  return host_apply(k, OP_MULI, host_apply(k, OP_CEILDIVSI, tiles, waves), cluster);
}

static bool pack_input(const Gemm *g, Inputs *inputs, int which) {
  Input *input = &inputs->at[which];
  Gemm view = view_of_input(g, inputs, which);
  if (!lower_pack(&view, which, input->element, input->copied_transposed, &input->mapped))
    return false;
  if (inputs->unfolds && !which) {
    map_copied_image(g, &input->mapped.boxed);
    input->mapped.transposed = g->a.window->transposed;
  }
  return true;
}

bool lower_hopper(Gemm *g, const Plan *plan) {
  Kernel *k = g->k;
  Inputs inputs = *(const Inputs *)plan->context;
  for (int i = 0; i <= g->products; i++) {
    Input *input = &inputs.at[i];
    if (input->packed && !pack_input(g, &inputs, i))
      return false;
    input->mapped.boxed.tf32 = string_is(input->multiplied, "tf32");
  }
  g->element = inputs.at[0].element;
  kernel_include(k, "schedule");
  kernel_include(k, "hopper");
  kernel_include(k, "wgmma");
  kernel_include(k, "gemm_hopper");
  Value *tiles = gemm_declare(g, plan);
  Resources r = resources_of(g, plan);
  kernel_printf(k, "  static constexpr int PATCHES = %d, SHARED_BYTES = %d;\n", r.patches,
                r.shared_bytes);
  kernel_printf(k, "  static constexpr bool PING_PONG = %s, BORROWS = %s;\n",
                bool_text(plan->ping_pong), bool_text(!r.light));
  kernel_printf(k, "  static constexpr bool MAPS_IN_TABLE = %s, CUTS_ROWS = %s;\n",
                bool_text(g->scheduler->uses_table), bool_text(g->scheduler->cuts_rows));
  define_inputs(g, &inputs, r);
  bool staged = has_patches(g, plan);
  define_output(g, staged);
  /* An early start rules out moving an epilogue's loads above its stores, but a lone patch is
   * stored only once it is whole. */
  bool early = g->partials || !g->epilogue_loads ||
               (staged && g->stores.count == 1 && r.sums <= SUMS_IN_PATCH);
  return gemm_launch(g, plan,
                     (Launch){.function = "gemm_hopper",
                              .blocks = block_count(g, plan, tiles),
                              .threads = THREADS,
                              .shared_bytes = r.shared_bytes,
                              .alone = !r.light,
                              .starts_early = early});
}
