#include "variants.h"
#include "dialects/convolution.h"
#include "dialects/fusion.h"
#include "dialects/product.h"

#include <math.h>

enum { FEW_ROWS = 64 };

static void assume(Lowering *lowering, Arena *arena, Assumptions *assumptions, Extent extent,
                   int64_t unit) {
  const Size *size = sizes_find(lowering->sizes, extent);
  for (size_t i = 0; i < assumptions->count; i++)
    if (assumptions->at[i].size == size) {
      assumptions->at[i].unit = MAX(assumptions->at[i].unit, unit);
      return;
    }
  if (size->constant == DYNAMIC)
    PUSH(arena, *assumptions, (Assumption){size, unit, ASSUMED_HIGHEST});
}

/* The last dimension whose stride is 1, or else the last of all. A tensor has none. */
static int contiguous_dimension(const Type *type) {
  Layout layout;
  if (type->kind != TYPE_MEMREF || !memref_layout(type, &layout))
    return -1;
  for (int i = type_rank(type); i-- > 0;)
    if (layout.strides[i] == 1)
      return i;
  return type_rank(type) - 1;
}

/* Gives the symbolic sizes among some dimensions, and divides `room` by the others. */
static size_t find_symbols(Lowering *lowering, Value *value, Ints dimensions, const Size **symbols,
                           double *room) {
  size_t count = 0;
  for (size_t i = 0; i < dimensions.count; i++) {
    const Size *size = sizes_find(lowering->sizes, (Extent){value, (int)dimensions.at[i]});
    if (size->constant == DYNAMIC)
      symbols[count++] = size;
    else
      *room /= (double)MAX(size->constant, 1);
  }
  return count;
}

/* Bounds the symbolic ones among some dimensions, so that an int can count them all. Of several, as
 * of a batch and a sequence, the last gets most. */
static void assume_countable(Lowering *lowering, Assumptions assumptions, Value *value,
                             Ints dimensions, double room) {
  const Size *symbols[MAX_RANK];
  size_t count = find_symbols(lowering, value, dimensions, symbols, &room);
  for (size_t i = 0; i < count; i++) {
    double share = floor(pow(room, i + 1 < count ? 0.4 : 1));
    FOR_EACH (a, assumptions)
      if (a->size == symbols[i])
        a->highest = MAX(MIN(a->highest, (int64_t)share), a->unit);
    room /= fmax(share, 1);
  }
}

static void assume_product_countable(Lowering *lowering, Assumptions assumptions, const Op *op) {
  Product product = product_of(lowering->m, op);
  for (int side = LHS; side <= RHS; side++) {
    const Ints counted[] = {product.batch[side], product.free[side], product.contracting[side]};
    for (size_t i = 0; i < COUNT_OF(counted); i++)
      assume_countable(lowering, assumptions, op_operand(op, side), counted[i], ASSUMED_HIGHEST);
  }
}

static void assume_pixels_countable(Lowering *lowering, Assumptions assumptions, const Op *op) {
  Convolution c = convolution_of(lowering->m, op);
  double room = ASSUMED_HIGHEST;
  for (const ConvolutionAxis *axis = c.axes; axis < c.axes + c.axis_count; axis++)
    room /= (double)MAX(MAX(axis->input_size, axis->output_size), axis->taps);
  assume_countable(lowering, assumptions, op_operand(op, LHS), INTS(c.input_batch), room);
  assume_countable(lowering, assumptions, op_operand(op, LHS), INTS(c.input_feature), room);
}

Assumptions usual_case(Lowering *lowering, Arena *arena, const Op *fusion) {
  Assumptions assumptions = {0};
  FOR_EACH_OP (op, op_body(fusion))
    for (int i = 0; i < op_port_count(op); i++) {
      const Type *type = port_type(op, i);
      for (int j = 0; j < type_rank(type); j++)
        assume(lowering, arena, &assumptions, (Extent){op_port(op, i), j},
               j == contiguous_dimension(type) ? 16 / element_bytes(type->element) : 1);
    }
  FOR_EACH_OP (op, op_body(fusion))
    if (op->kind == OP_DOT_GENERAL)
      assume_product_countable(lowering, assumptions, op);
    else if (op->kind == OP_CONVOLUTION)
      assume_pixels_countable(lowering, assumptions, op);
  /* Bounds alone let a gemm use TMA, but would give any other kernel an equal twin. */
  bool worthwhile = fusion_kind(fusion) == FUSION_GEMM || fusion_kind(fusion) == FUSION_CONVOLUTION;
  for (size_t i = 0; i < assumptions.count; i++)
    worthwhile |= assumptions.at[i].unit > 1;
  return worthwhile ? assumptions : (Assumptions){0};
}

/* Bounds the sizes that count one operand's rows, so that together they come to few. */
static bool assume_few(Lowering *lowering, Assumptions assumptions, const Op *product, int side) {
  Ints dimensions = product_of(lowering->m, product).free[side];
  const Size *symbols[MAX_RANK];
  double room = FEW_ROWS;
  size_t count = find_symbols(lowering, op_operand(product, side), dimensions, symbols, &room);
  if (!count || room < 1)
    return false;
  /* Any number of rows will do, since they are too few for their alignment to matter. */
  int64_t highest = (int64_t)pow(room + 0.5, 1 / (double)count);
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < assumptions.count; j++)
      if (assumptions.at[j].size == symbols[i])
        assumptions.at[j] = (Assumption){symbols[i], 1, highest};
  return true;
}

Assumptions narrow_case(Lowering *lowering, Arena *arena, const Op *fusion) {
  if (fusion_kind(fusion) != FUSION_GEMM)
    return (Assumptions){0};
  Assumptions assumptions = usual_case(lowering, arena, fusion);
  /* Each of several groups must be narrow. */
  FOR_EACH_OP (op, op_body(fusion))
    if (op_fusion_kind(op) == FUSION_GEMM && !assume_few(lowering, assumptions, op, LHS) &&
        !assume_few(lowering, assumptions, op, RHS))
      return (Assumptions){0};
  return assumptions;
}
