/* Generates the members of an attention's problem that read its sizes and its small inputs. */
#include "attention.h"
#include "interval.h"

#include <inttypes.h>

const Point *flash_point(Kernel *k, const Point *shape, const char *row, const char *column,
                         Scope *lanes, int lane_axis) {
  const char *names[] = {"batch", "head", row, column};
  const Index *at[ATTENTION_RANK];
  for (int i = 0; i < ATTENTION_RANK; i++)
    at[i] = lanes && i == lane_axis ? scope_axis(lanes, names[i], shape->at[i])
                                    : index_variable(k->algebra, names[i], shape->at[i], 1);
  return point_create(k->algebra, at, ATTENTION_RANK);
}

const char *float_code(Kernel *k, double value) {
  return constant_code(k, type_float(k->m, FORMAT_F32), &(float){(float)value});
}

static const Point *first_point(Kernel *k, Value *tensor) {
  return point_unflatten(k->algebra, index_constant(k->algebra, 0), kernel_shape(k, tensor));
}

const char *flash_scalar(const Flash *f, Scope *s, AttentionTensor tensor) {
  Value *value = f->a.tensors[tensor];
  return value
             ? format(f->k->arena, "float(%s)", emit_value(s, value, first_point(f->k, value)).text)
             : "1.0f";
}

void flash_define_element(const Flash *f, const char *signature, AttentionTensor tensor) {
  Kernel *k = f->k;
  Value *value = f->a.tensors[tensor];
  const Point *point = type_rank(value->type) == ATTENTION_RANK
                           ? flash_point(k, kernel_shape(k, value), "row", "column", NULL, 0)
                           : first_point(k, value);
  Scope *s = scope_create(k, NULL, 1);
  text_printf(&s->after, "return %s;\n", emit_value(s, value, point).text);
  scope_define(s, signature);
}

static void define_report(const Flash *f, const char *signature, AttentionTensor tensor,
                          const char *range) {
  kernel_define_fault(f->k, signature, f->op,
                      format(f->k->arena, "'lmhlo_gpu.attention' op expects %s to hold %s",
                             attention_tensor_name(tensor), range));
}

/* "from 0 to 7", where the count is known. */
static const char *range_text(Kernel *k, const char *what, const Index *count, int less,
                              const char *symbolic) {
  int64_t constant;
  return index_is_constant(count, &constant)
             ? format(k->arena, "%s from 0 to %" PRId64, what, constant - less)
             : format(k->arena, "%s from 0 to %s", what, symbolic);
}

/* A call waits for its faults, so a length that is known to be in range gets none. */
static void define_length_report(const Flash *f, const char *signature, AttentionTensor tensor,
                                 const Index *count, const char *symbolic) {
  Interval lengths = interval_of(f->a.tensors[tensor]);
  int64_t most;
  if (index_is_constant(count, &most) && lengths.lowest >= 0 && lengths.highest <= most)
    kernel_printf(f->k, "  DEVICE void %s const {}\n", signature);
  else
    define_report(f, signature, tensor, range_text(f->k, "lengths", count, 0, symbolic));
}

void flash_declare(const Flash *f, int64_t highest) {
  Kernel *k = f->k;
  int64_t constant;
  kernel_include(k, "scalar");
  kernel_include(k, "philox");
  kernel_include(k, "attention_tile");
  kernel_include(k, "attention_rows");
  kernel_declare_int(k, highest);
  kernel_printf(
      k, "  static constexpr bool STATIC = %s;\n",
      bool_text(index_is_constant(f->queries, &constant) && index_is_constant(f->keys, &constant)));
  define_size(k, "batches", f->batches);
  define_size(k, "heads", f->heads);
  define_size(k, "queries", f->queries);
  define_size(k, "keys", f->keys);
  if (f->a.tensors[SEQ_LEN_Q])
    flash_define_element(f, "int query_length(int batch)", SEQ_LEN_Q);
  else
    kernel_printf(k, "  DEVICE int query_length(int) const { return queries(); }\n");
}

void flash_define_masks(const Flash *f) {
  Kernel *k = f->k;
  kernel_printf(k, "  static constexpr bool LENGTHS = %s, BLOCK_MASK = %s;\n",
                bool_text(f->a.tensors[SEQ_LEN_KV]), bool_text(f->a.tensors[BLOCK_MASK]));
  if (f->a.tensors[SEQ_LEN_KV]) {
    flash_define_element(f, "int key_length(int batch)", SEQ_LEN_KV);
    define_length_report(f, "report_query_length()", SEQ_LEN_Q, f->queries,
                         "the number of queries");
    define_length_report(f, "report_key_length()", SEQ_LEN_KV, f->keys, "the number of keys");
  }
  if (f->a.tensors[BLOCK_MASK])
    flash_define_element(f, "u8 mask_byte(int batch, int head, int row, int column)", BLOCK_MASK);
}

void flash_declare_side(const Flash *f, AttentionTensor side, bool along_keys, int run) {
  Kernel *k = f->k;
  const char *name = flash_side_name(side);
  AttentionTensor table = attention_page_table(side);
  Ints sizes = f->a.tensors[side]->type->shape;
  const Point *shape = kernel_shape(k, f->a.tensors[side]);
  kernel_printf(k,
                "\n  struct %s {\n    static constexpr int WIDTH = %d, PAGE = %d, RUN = %d;\n"
                "    static constexpr bool ALONG_KEYS = %s;\n  };\n",
                name, (int)sizes.at[WIDTH], f->a.tensors[table] ? (int)sizes.at[ROW] : 0, run,
                bool_text(along_keys));
  Scope *s = scope_create(k, NULL, 1);
  kernel_printf(k, "  DEVICE int head(%s, u32 head) const { return head / (heads() / u32(%s)); }\n",
                name, index_code(s, shape->at[HEAD]).text);
  if (!f->a.tensors[table])
    return;
  kernel_printf(k, "  DEVICE i64 pages(%s) const { return %s; }\n", name,
                index_code(s, shape->at[BATCH]).text);
  define_report(f, format(k->arena, "report_page(%s)", name), table,
                range_text(k, "page numbers", shape->at[BATCH], 1, "the last page"));
  flash_define_element(f, format(k->arena, "int page(%s, int batch, int row)", name), table);
}

void flash_define_philox(const Flash *f) {
  kernel_printf(f->k, "  static constexpr int KEEP_ABOVE = %" PRId32 ";\n",
                attention_drop_threshold(&f->a));
  flash_define_element(f, "u64 seed()", SEED);
  flash_define_element(f, "u64 offset()", OFFSET);
}
