#include "dialects/formula.h"
#include "dialects/forms.h"

static const Formula *keep(Module *m, Formula formula) {
  return arena_copy(&m->arena, &formula, sizeof formula);
}

const Formula *formula_constant(Module *m, int64_t constant) {
  return keep(m, (Formula){constant});
}

const Formula *formula_extent(Module *m, Extent extent) {
  return keep(m, (Formula){extent_size(extent), extent});
}

const Formula *formula_apply(Module *m, OpKind kind, const Formula *lhs, const Formula *rhs) {
  int64_t a = lhs->constant, b = rhs->constant;
  if (kind == OP_ADDI ? b == 0 : b == 1 && kind != OP_MINSI && kind != OP_MAXSI)
    return kind == OP_REMSI ? formula_constant(m, 0) : lhs;
  if (a == DYNAMIC || b == DYNAMIC)
    return keep(m, (Formula){DYNAMIC, .kind = kind, .lhs = lhs, .rhs = rhs});
  return formula_constant(m, kind == OP_ADDI    ? saturating_add(a, b)
                             : kind == OP_MULI  ? saturating_multiply(a, b)
                             : kind == OP_MINSI ? MIN(a, b)
                             : kind == OP_MAXSI ? MAX(a, b)
                             : kind == OP_REMSI ? a % b
                                                : ceil_divide(a, b));
}

Value *formula_build(Builder *b, const Formula *formula) {
  if (formula->constant != DYNAMIC)
    return build_index(b, formula->constant);
  if (!formula->kind)
    return build_size(b, formula->extent);
  Value *lhs = formula_build(b, formula->lhs);
  return build_binary(b, formula->kind, lhs, formula_build(b, formula->rhs));
}
