/* Which types wgmma multiplies for a gemm, and which operands must be copied for it first. */
#include "dialects/product.h"
#include "gemm_hopper.h"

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

/* A symbolic pitch is expected to be a round number. */
static int64_t line_alignment(const Index *pitch, const Type *element) {
  int64_t constant, bytes = element_bytes(element);
  return index_is_constant(pitch, &constant) ? index_alignment(pitch, LINE_BYTES / bytes) * bytes
                                             : LINE_BYTES;
}

static void survey_result(const Gemm *g, Inputs *inputs) {
  const Type *element = operand_type(g->stores.at[0], 1)->element;
  inputs->result_takes_patches =
      element->format && element->format->bits == 16 && result_runs_along(g, COLUMNS);
  inputs->result_alignment = line_alignment(g->n, element);
}

bool survey_inputs(const Gemm *g, Inputs *inputs) {
  if (!fits_int(g->batches) || !fits_int(g->m) || !fits_int(g->n) || !fits_int(g->depth))
    return false;
  inputs->short_sums = has_short_sums(g);
  survey_result(g, inputs);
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
    input->alignment =
        input->packed ? LINE_BYTES : line_alignment(input->mapped.boxed.strides[1], element);
    if (!input->packed)
      continue;
    if (g->scheduler->uses_table)
      return false;
    *transposed = i == 2 ? first_b : may_transpose && packs_transposed(g, operand, rows);
    inputs->packing += estimate_pack(g, operand, rows, input->element, *transposed);
  }
  return true;
}
