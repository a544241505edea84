/* Copies an operand that TMA cannot load, or wgmma cannot read, into scratch memory. */
#include "gemm_loader.h"
#include "gemm_maps.h"

#include <math.h>

enum { THREADS = 256, PITCH_BYTES = 128, LONGEST_TURNED_RUN = 4 };

/* An operand that every batch shares is copied once. */
static const Index *copied_batches(const Gemm *g, Operand operand) {
  Matrix matrix;
  return !operand.batch.count ||
                 (operand_matrix(g, operand, &matrix) && !matrix.batch_stride->count)
             ? index_constant(g->k->algebra, 1)
             : g->batches;
}

bool packs_transposed(const Gemm *g, Operand operand, const Index *rows) {
  Gemm trial = *g;
  trial.element = type_float(g->k->m, FORMAT_BF16);
  return choose_reading(&trial, operand, rows).transposed;
}

double packed_bytes(const Gemm *g, Operand operand, const Index *rows, const Type *element,
                    bool transposed, double (*size)(const Index *)) {
  double length = size(transposed ? rows : g->depth) * (double)element_bytes(element);
  return size(copied_batches(g, operand)) * size(transposed ? g->depth : rows) *
         ceil(length / PITCH_BYTES) * PITCH_BYTES;
}

double estimate_pack(const Gemm *g, Operand operand, const Index *rows, const Type *element,
                     bool transposed) {
  return 1990 + packed_bytes(g, operand, rows, element, transposed, typical_size) / 715;
}

/* The copy's sizes and strides, innermost first. */
static Boxed copy_layout(const Gemm *g, int which, const Type *element, bool transposed) {
  Algebra *a = g->k->algebra;
  const Index *rows = which ? g->n : g->m, *one = index_constant(a, 1);
  const Index *length = transposed ? rows : g->depth, *lines = transposed ? g->depth : rows;
  int64_t unit = PITCH_BYTES / element_bytes(element);
  const Index *pitch = index_scale(
      a, index_divide_by(a, index_add(a, length, index_constant(a, unit - 1)), unit), unit);
  return (Boxed){.rank = 4,
                 .first_broadcast = 2,
                 .sizes = {length, lines, copied_batches(g, which ? g->b[which - 1] : g->a), one},
                 .strides = {one, pitch, index_multiply(a, pitch, lines), index_constant(a, 0)}};
}

static const Index *copy_elements(const Gemm *g, const Boxed *layout) {
  return index_multiply(g->k->algebra, layout->strides[2], layout->sizes[2]);
}

/* The pitch of a symbolic length is a quotient, which only the host can hand over as a size. */
static void define_count(Kernel *k, const char *name, const Index *count) {
  define_size(k, name, kernel_index(k, host_size(k, count), index_highest(count)));
}

static bool launch_copy(const Gemm *first, int which, const Type *element, bool transposed,
                        Value *copy) {
  Gemm g = gemm_again(first);
  Kernel *k = g.k;
  g.element = element;
  Operand operand = which ? g.b[which - 1] : g.a;
  const Index *rows = which ? g.n : g.m;
  Boxed layout = copy_layout(&g, which, element, transposed);
  Reading reading = choose_reading(&g, operand, rows);
  bool turns = reading.transposed != transposed;
  reading.run = turns ? MIN(reading.run, LONGEST_TURNED_RUN) : reading.run;
  const char *type = stored_type(k, element);
  kernel_include(k, "gemm_pack");
  kernel_declare_int(k, index_highest(copy_elements(&g, &layout)));
  kernel_printf(k, "  using Element = %s;\n  static constexpr int THREADS = %d, RUN = %d;\n", type,
                THREADS, reading.run);
  kernel_printf(k, "  static constexpr bool TRANSPOSED = %s, READS_TRANSPOSED = %s;\n",
                bool_text(transposed), bool_text(reading.transposed));
  define_size(k, "length", layout.sizes[0]);
  define_size(k, "lines", layout.sizes[1]);
  define_size(k, "batches", layout.sizes[2]);
  define_count(k, "pitch", layout.strides[1]);
  kernel_printf(k, "  DEVICE Element *copy() const { return %s; }\n",
                kernel_parameter(k, copy, WRITE));
  define_loader(&g, "read", operand, rows, reading);
  int64_t each = 16 / element_bytes(element) * (turns ? reading.run : 1);
  Value *blocks = host_ceil_divide(k, host_size(k, copy_elements(&g, &layout)), each * THREADS);
  return kernel_launch(k, (Launch){"pack", "gemm_pack", turns ? "pack, turning" : "pack", blocks,
                                   .threads = THREADS, .starts_early = true});
}

bool lower_pack(const Gemm *g, int which, const Type *element, bool transposed, Mapped *mapped) {
  Kernel *k = g->k;
  *mapped = (Mapped){copy_layout(g, which, element, transposed), g->batches, transposed};
  mapped->boxed.buffer =
      host_scratch(k, host_size(k, copy_elements(g, &mapped->boxed)), element, 1 + which);
  return launch_copy(g, which, element, transposed, mapped->boxed.buffer);
}
