#include "gemm_loader.h"
#include "portable.h"

static const Point *loader_point(const Gemm *g, Scope *s, Operand operand, const Index *rows,
                                 Reading reading) {
  Algebra *a = g->k->algebra;
  const Index *batch = index_variable(a, "batch", g->batches, 1);
  const Index *row =
      reading.transposed ? scope_axis(s, "row", rows) : index_variable(a, "row", rows, 1);
  const Index *depth =
      reading.transposed ? index_variable(a, "k", g->depth, 1) : scope_axis(s, "k", g->depth);
  return operand_point(g, operand, batch, row, depth);
}

Reading choose_reading(const Gemm *g, Operand operand, const Index *rows) {
  for (int run = 16 / (int)element_bytes(g->element); run > 1; run /= 2)
    for (int transposed = 0; transposed < 2; transposed++) {
      /* A ragged group may start within a run of rows. */
      if (transposed && g->scheduler->cuts_rows && operand.value == g->a.value)
        continue;
      Reading reading = {transposed, run};
      Scope *s = scope_create(g->k, NULL, run);
      if (index_alignment(transposed ? rows : g->depth, run) == run &&
          loads_a_run(s, operand.value, loader_point(g, s, operand, rows, reading)))
        return reading;
    }
  Matrix matrix;
  return (Reading){operand_matrix(g, operand, &matrix) && index_is(matrix.row_stride, 1), 1};
}

void define_loader(const Gemm *g, const char *name, Operand operand, const Index *rows,
                   Reading reading) {
  Kernel *k = g->k;
  Scope *s = scope_create(k, NULL, reading.run);
  emit_operand(s, operand.value, loader_point(g, s, operand, rows, reading), g->element);
  scope_define(
      s, format(k->arena, "Run<Element, %d> %s(Int batch, Int row, Int k)", reading.run, name));
}
