/* Split-K. Each slice of k stores its sums, and a second launch adds those up and finishes them. */
#include "gemm.h"

enum { THREADS = 128, LONGEST_RUN = 4, MOST_LANES = 8 };

static const Index *slice_elements(const Gemm *g) {
  const Index *sizes[] = {g->batches, g->m, g->n};
  Algebra *a = g->k->algebra;
  return index_scale(a, point_product(a, point_create(a, sizes, 3)), g->products);
}

int64_t partial_bytes(const Gemm *g, int split) {
  return saturating_multiply(index_highest(slice_elements(g)), split * element_bytes(g->sum));
}

Value *allocate_partials(const Gemm *g, int split) {
  return host_scratch(g->k, host_constant(g->k, index_highest(slice_elements(g)) * split), g->sum,
                      0);
}

/* The sums go to L2 and come back, around the start of another launch. */
double estimate_merge(const Gemm *g, int split) {
  double bytes = typical_size(slice_elements(g)) * split * (double)element_bytes(g->sum);
  bool starts_early = g->k->target->family == HOPPER;
  return (starts_early ? 1460 : 4000) + 20 * split + bytes / (6.5 * g->k->target->processors);
}

/* The sums lie by slice, product, batch, row and column. */
static const char *partial_code(const Gemm *g, Value *partials, Access access,
                                const char *product) {
  return format(g->k->arena,
                "%s + (((slice * PRODUCTS + %s) * batches() + batch) * m() + row) * n() + column",
                kernel_parameter(g->k, partials, access), product);
}

static int access_bytes(const Gemm *g, int run) {
  return (int)MIN(run * element_bytes(g->sum), 16);
}

void define_partial_finish(const Gemm *g, int run) {
  kernel_printf(g->k,
                "\n  DEVICE void finish(Int batch, Int row, Int column, const Run<Sum, OUT_RUN> "
                "*sums, bool inside) const {\n"
                "    UNROLL for (int i = 0; i < PRODUCTS; i++)\n"
                "      if (inside) store<%d>(%s, sums[i]);\n  }\n",
                access_bytes(g, run), partial_code(g, g->partials, WRITE, "i"));
}

/* Where the results are too few to keep the device busy, several lanes share each run's slices. */
static int lanes_for(const Gemm *g, int split, int run) {
  double runs = typical_size(slice_elements(g)) / run;
  int lanes = 1;
  while (lanes < MOST_LANES && 4 * lanes < split && element_bytes(g->sum) >= 4 &&
         runs * lanes < 512.0 * g->k->target->processors)
    lanes *= 2;
  return lanes;
}

bool lower_merge(const Gemm *first, int split) {
  Gemm g = gemm_again(first);
  Kernel *k = g.k;
  int run = (int)index_alignment(g.n, LONGEST_RUN), lanes = lanes_for(&g, split, run);
  const char *sum = stored_type(k, g.sum);
  kernel_include(k, "scalar");
  kernel_include(k, "gemm_merge");
  kernel_printf(k, "  using Int = int;\n  using Sum = %s;\n", sum);
  kernel_printf(k, "  static constexpr int THREADS = %d, PRODUCTS = %d, SPLIT = %d, LANES = %d;\n",
                THREADS, g.products, split, lanes);
  define_size(k, "batches", g.batches);
  define_size(k, "m", g.m);
  define_size(k, "n", g.n);
  gemm_define_finish(&g, run, false);
  kernel_printf(k,
                "\n  DEVICE Run<Sum, OUT_RUN> partial(int slice, int product, int batch, int row, "
                "int column) const {\n    return load<OUT_RUN, %d>(%s);\n  }\n",
                access_bytes(&g, run), partial_code(&g, first->partials, READ, "product"));
  Value *blocks = host_ceil_divide(k, host_size(k, slice_elements(&g)),
                                   (int64_t)g.products * run * (THREADS / lanes));
  return kernel_launch(k, (Launch){"merge", "gemm_merge", format(k->arena, "merge of %d", split),
                                   blocks, .threads = THREADS, .starts_early = true});
}
