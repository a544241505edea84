/* Generates the way from each of an attention's results to its stores, and the small launches that
 * make some of them. */
#include "attention.h"

#include <math.h>

enum { THREADS = 256, LONGEST_RUN = 4 };

static void bind(const Flash *f, Scope *s, AttentionTensor tensor, const Point *point, Code code) {
  Value *result = f->a.tensors[tensor];
  if (!result)
    return;
  const FloatFormat *to = result->type->element->format;
  if (to->bits == 8)
    code.text =
        format(s->k->arena, "saturate(%s, %s)", code.text, float_code(s->k, float_largest(to)));
  scope_bind(s, result, point, code);
}

static const Point *result_point(const Flash *f, AttentionTensor tensor, Scope *lanes) {
  Kernel *k = f->k;
  Value *result = f->a.tensors[tensor];
  return !result ? NULL
         : tensor == AMAX_S || tensor == AMAX_O
             ? point_unflatten(k->algebra, index_constant(k->algebra, 0), kernel_shape(k, result))
             : flash_point(k, kernel_shape(k, result), "query", "column", lanes, WIDTH);
}

/* The stores of whatever has been bound. */
static OpList reached_stores(Scope *s) {
  OpList all = fusion_stores(s->k), reached = {0};
  scope_follow(s);
  for (size_t i = 0; i < all.count; i++)
    if (scope_position(s, op_operand(all.at[i], 0)))
      PUSH(s->k->arena, reached, all.at[i]);
  return reached;
}

void flash_check_stores(const Flash *f) {
  Scope *s = scope_create(f->k, NULL, 1);
  bind(f, s, OUTPUT, result_point(f, OUTPUT, NULL), (Code){""});
  for (AttentionTensor tensor = STATS; tensor <= AMAX_O; tensor++)
    bind(f, s, tensor, result_point(f, tensor, NULL), (Code){""});
  if (reached_stores(s).count != fusion_stores(f->k).count)
    kernel_fail(f->k, f->k->fusion,
                "stores what is not a result of its attention, element for element; --compile "
                "regroups such ops");
}

bool flash_box_result(const Flash *f, Boxed *boxed) {
  Kernel *k = f->k;
  Scope *s = scope_create(k, NULL, 1);
  const Point *point = result_point(f, OUTPUT, NULL);
  bind(f, s, OUTPUT, point, (Code){""});
  OpList stores = reached_stores(s);
  const FloatFormat *format = stores.count ? operand_type(stores.at[0], 1)->element->format : NULL;
  Ints order = INTS(WIDTH, HEAD, ROW, BATCH);
  /* A TMA store stops at the end of a row only to the nearest 16 bytes. */
  return format && format->bits == 16 && f->value_width % 8 == 0 &&
         box_address(k, stored_address(s, stores.at[0]), point_select(k, point, order),
                     point_select(k, kernel_shape(k, f->a.tensors[OUTPUT]), order), ATTENTION_RANK,
                     boxed);
}

static void define_finish(const Flash *f, int run, bool stores, bool returns_first) {
  Kernel *k = f->k;
  Scope *s = scope_create(k, NULL, run);
  if (stores)
    bind(f, s, OUTPUT, result_point(f, OUTPUT, s), lane_code(s, "results"));
  emit_followed_stores(s, reached_stores(s), "inside", returns_first);
  if (!returns_first)
    text_append(&s->after, "return {};\n");
  scope_define(s, format(k->arena,
                         "%s finish(int batch, int head, int query, int column, "
                         "Run<float, OUT_RUN> results, bool inside)",
                         returns_first ? "Run<float, OUT_RUN>" : "Nothing"));

  s = scope_create(k, NULL, 1);
  for (AttentionTensor tensor = STATS; stores && tensor <= SUM_EXP; tensor++)
    bind(f, s, tensor, result_point(f, tensor, NULL), (Code){attention_tensor_name(tensor)});
  emit_followed_stores(s, reached_stores(s), NULL, false);
  scope_define(
      s, "void finish_row(int batch, int head, int query, float stats, float max, float sum_exp)");
}

static void define_pointer(Kernel *k, const char *type, const char *name, Value *buffer,
                           Access access) {
  const char *constant = access == READ ? "const " : "";
  if (buffer)
    kernel_printf(k, "  DEVICE %s%s *%s() const { return (%s%s *)%s; }\n", constant, type, name,
                  constant, type, kernel_parameter(k, buffer, access));
}

static void define_rows(const Flash *f, int run, bool stores, bool returns_first, Access partials) {
  Kernel *k = f->k;
  run = (int)greatest_common_divisor(f->value_width, run);
  kernel_printf(k, "\n  static constexpr int OUT_RUN = %d;\n", run);
  kernel_printf(k, "  static constexpr bool SINK = %s, AMAX_S = %s, AMAX_O = %s;\n",
                bool_text(f->a.tensors[SINK_TOKEN]), bool_text(f->a.tensors[AMAX_S]),
                bool_text(f->a.tensors[AMAX_O]));
  kernel_printf(k, "  DEVICE float empty() const { return %s; }\n",
                f->a.empty_rows_are_nan ? format(k->arena, "keys() ? %s : 0", float_code(k, NAN))
                                        : "0");
  define_pointer(k, "float", "partial_sums", f->partial_sums, partials);
  define_pointer(k, "RowTotal", "partial_totals", f->partial_totals, partials);
  define_pointer(k, "i32", "amax_words", f->amax_words, READ_WRITE);
  if (f->a.tensors[SINK_TOKEN])
    flash_define_element(f, "float sink(int head)", SINK_TOKEN);
  Scope *before = scope_create(k, NULL, 1), *after = scope_create(k, NULL, 1);
  text_printf(&before->after, "return %s * %s * %s;\n", flash_scalar(f, before, DESCALE_S),
              flash_scalar(f, before, DESCALE_V), flash_late_weight(f, before));
  scope_define(before, "float output_descale()");
  text_printf(&after->after, "return %s;\n", flash_scalar(f, after, SCALE_O));
  scope_define(after, "float scale_o()");
  define_finish(f, run, stores, returns_first);
}

void flash_define_rows(const Flash *f, int run, bool returns_first) {
  define_rows(f, run, !flash_always_splits(f), returns_first, WRITE);
}

bool lower_attention_merge(const Flash *f) {
  Kernel *k = f->k;
  int columns = MAX(f->value_width, 1);
  flash_declare(f, 0);
  kernel_printf(k, "  static constexpr int THREADS = %d, COLUMNS = %d;\n", THREADS, columns);
  kernel_printf(k, "  struct Values {\n    static constexpr int WIDTH = %d;\n  };\n",
                f->value_width);
  define_size(k, "splits", kernel_index(k, f->splits, ASSUMED_HIGHEST));
  define_rows(f, LONGEST_RUN, true, false, READ);
  Value *runs = host_constant(k, columns / greatest_common_divisor(columns, LONGEST_RUN));
  Value *blocks = host_ceil_divide(k, host_apply(k, OP_MULI, f->split_rows, runs), THREADS);
  return kernel_launch(
      k, (Launch){"merge", "attention_merge", "merge of splits", blocks, .threads = THREADS});
}

bool lower_attention_amax(const Flash *f) {
  Kernel *k = f->k;
  flash_declare(f, 0);
  define_pointer(k, "i32", "amax_words", f->amax_words, READ_WRITE);
  Scope *s = scope_create(k, NULL, 1);
  Code weighted = {format(k->arena, "math_fabs(amax_s * %s)", flash_late_weight(f, s))};
  bind(f, s, AMAX_S, result_point(f, AMAX_S, NULL), weighted);
  bind(f, s, AMAX_O, result_point(f, AMAX_O, NULL), (Code){"amax_o"});
  emit_followed_stores(s, reached_stores(s), NULL, false);
  scope_define(s, "void finish_amax(float amax_s, float amax_o)");
  return kernel_launch(
      k, (Launch){"amax", "attention_amax", "amax", host_constant(k, 1), .threads = 1});
}

/* The dump covers the keys that no tile visits too. */
bool lower_attention_dump(const Flash *f) {
  Kernel *k = f->k;
  Algebra *a = k->algebra;
  const Point *shape = kernel_shape(k, f->a.tensors[RNG_DUMP]);
  const Index *count = point_product(a, shape);
  int run = (int)index_alignment(shape->at[WIDTH], LONGEST_RUN);
  flash_declare(f, index_highest(count));
  declare_loop(k, count, THREADS, run);
  Scope *s = scope_create(k, NULL, run);
  const Point *point = point_unflatten(a, scope_axis(s, "first", count), shape);
  Code keeps = {"1.0f"};
  if (f->a.dropout_probability > 0) {
    flash_define_philox(f);
    const char *call = format(
        k->arena, "dropout_keeps<RUN>(*this, %s, %s, %s, %s)", index_code(s, point->at[BATCH]).text,
        index_code(s, point->at[HEAD]).text, index_code(s, point->at[ROW]).text,
        index_code(s, index_subtract(a, point->at[WIDTH], s->lane)).text);
    keeps = lane_code(s, scope_let(s, "auto", "keeps", (Code){call}).text);
    keeps.text = format(k->arena, "float(%s)", keeps.text);
  }
  bind(f, s, RNG_DUMP, point, keeps);
  emit_followed_stores(s, reached_stores(s), NULL, false);
  scope_define(s, "void apply_run(Int first)");
  return kernel_launch(k, (Launch){"dump", "loop", "rng_dump",
                                   host_ceil_divide(k, host_size(k, count), (int64_t)run * THREADS),
                                   .threads = THREADS});
}
