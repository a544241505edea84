#include "variants.h"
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

Assumptions usual_case(Lowering *lowering, Arena *arena, const Op *fusion) {
  Assumptions assumptions = {0};
  FOR_EACH_OP (op, op_body(fusion))
    for (int i = 0; i < op_port_count(op); i++) {
      const Type *type = port_type(op, i);
      for (int j = 0; j < type_rank(type); j++)
        assume(lowering, arena, &assumptions, (Extent){op_port(op, i), j},
               j == contiguous_dimension(type) ? 16 / element_bytes(type->element) : 1);
    }
  /* Bounds alone let a gemm use TMA, but would give any other kernel an equal twin. */
  bool worthwhile = fusion_kind(fusion) == FUSION_GEMM;
  for (size_t i = 0; i < assumptions.count; i++)
    worthwhile |= assumptions.at[i].unit > 1;
  return worthwhile ? assumptions : (Assumptions){0};
}

/* Bounds the sizes that count one operand's rows, so that together they come to few. */
static bool assume_few(Lowering *lowering, Assumptions assumptions, const Op *product, int side) {
  Ints dimensions = product_of(lowering->m, product).free[side];
  const Size *symbols[MAX_RANK];
  size_t count = 0;
  double room = FEW_ROWS;
  for (size_t i = 0; i < dimensions.count; i++) {
    const Size *size =
        sizes_find(lowering->sizes, (Extent){op_operand(product, side), (int)dimensions.at[i]});
    if (size->constant == DYNAMIC)
      symbols[count++] = size;
    else
      room /= (double)MAX(size->constant, 1);
  }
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
