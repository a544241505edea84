/* Which types wgmma multiplies for a gemm, and which operands must be copied for it first. */
#include "dialects/product.h"
#include "gemm_hopper.h"

/* With the partial sums of a split, this makes 64 MiB. */
enum { SPARE_BYTES = 16 << 20 };

static bool is_fp8(const Type *element) { return type_float_bits(element) == 8; }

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

/* A symbolic pitch is expected to be a round number. */
static int64_t line_alignment(const Index *pitch, const Type *element) {
  int64_t constant, bytes = element_bytes(element);
  return index_is_constant(pitch, &constant) ? index_alignment(pitch, LINE_BYTES / bytes) * bytes
                                             : LINE_BYTES;
}

static void survey_result(const Gemm *g, Inputs *inputs) {
  const Type *element = operand_type(g->stores.at[0], 1)->element;
  inputs->result_takes_patches = type_float_bits(element) == 16 && result_runs_along(g, COLUMNS);
  inputs->result_alignment = line_alignment(g->n, element);
}

static double highest_size(const Index *size) { return (double)index_highest(size); }

/* Whether TMA can load the input where it is. */
static bool map_input(const Gemm *g, Inputs *inputs, int which, bool may_transpose) {
  Input *input = &inputs->at[which];
  Gemm view = view_of_input(g, inputs, which);
  Operand operand = which ? view.b[which - 1] : view.a;
  if (input->element != operand.value->type->element)
    return false;
  if (inputs->unfolds && !which)
    return map_image(g, &input->mapped.boxed);
  return map_operand(&view, operand, which ? view.n : view.m, &input->mapped) &&
         (may_transpose || !input->mapped.transposed) &&
         (which < 2 || input->mapped.transposed == inputs->at[1].mapped.transposed);
}

/* Returns the most bytes that a copy of the input takes. */
static double survey_input(const Gemm *g, Inputs *inputs, int which) {
  Input *input = &inputs->at[which];
  /* A box starts on a multiple of 16 bytes, which a ragged group's first row need not. */
  bool may_transpose = element_bytes(input->element) == 2 &&
                       (which || !(g->scheduler->cuts_rows || inputs->unfolds));
  input->packed = !map_input(g, inputs, which, may_transpose);
  input->alignment =
      input->packed ? LINE_BYTES : line_alignment(input->mapped.boxed.strides[1], input->element);
  if (!input->packed)
    return 0;
  Gemm view = view_of_input(g, inputs, which);
  Operand operand = which ? view.b[which - 1] : view.a;
  const Index *rows = which ? view.n : view.m;
  bool transposed = which == 2 ? inputs->at[1].mapped.transposed
                               : may_transpose && packs_transposed(&view, operand, rows);
  input->copied_transposed = input->mapped.transposed = transposed;
  inputs->packing += estimate_pack(&view, operand, rows, input->element, transposed);
  return packed_bytes(&view, operand, rows, input->element, transposed, highest_size);
}

static double buffer_bytes(Kernel *k, const Op *access) {
  Value *buffer = op_operand(access, access->operand_count - 1);
  return highest_size(kernel_count(k, buffer)) * (double)element_bytes(buffer->type->element);
}

/* Padding can make a copy of few channels many times the size of the convolution's own tensors. */
static double room_for_copies(const Gemm *g) {
  double room = SPARE_BYTES;
  FOR_EACH_OP (op, op_body(g->k->fusion))
    if (op->kind == OP_TO_TENSOR || op == g->stores.at[0])
      room += buffer_bytes(g->k, op);
  return room;
}

bool survey_inputs(const Gemm *g, Inputs *inputs) {
  if (!fits_int(g->batches) || !fits_int(g->m) || !fits_int(g->n) || !fits_int(g->depth))
    return false;
  inputs->short_sums = has_short_sums(g);
  survey_result(g, inputs);
  for (int i = 0; i <= g->products; i++)
    if (!choose_type(g, inputs->short_sums, (i ? g->b[i - 1] : g->a).value->type->element,
                     &inputs->at[i]))
      return false;
  const Window *window = g->a.window;
  inputs->unfolds = window && window->c.axis_count &&
                    !map_input(g, inputs, 0, element_bytes(inputs->at[0].element) == 2);
  if (inputs->unfolds && !plan_unfolding(g, inputs))
    return false;
  double copied = 0;
  for (int i = 0; i <= g->products; i++)
    copied += survey_input(g, inputs, i);
  if (window && inputs->unfolds)
    inputs->at[0].mapped.transposed = window->transposed;
  return g->scheduler->uses_table ? !copied : !window || copied <= room_for_copies(g);
}
