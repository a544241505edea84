/* Reads and builds lmhlo_gpu.attention. */
#include "dialects/attention.h"

static bool enum_is(const Op *op, const char *name, const char *value) {
  return op_attr(op, name) && string_is(attr_enum_name(op_attr(op, name)), value);
}

static Extent key_extent(Value *const *tensors) {
  Value *bias = tensors[ATTN_MASK];
  if (!tensors[PAGE_TABLE_K] || !tensors[PAGE_TABLE_V])
    return (Extent){tensors[tensors[PAGE_TABLE_K] ? VALUE : KEY], ROW};
  if (bias && type_rank(bias->type) && bias->type->shape.at[type_rank(bias->type) - 1] != 1)
    return (Extent){bias, type_rank(bias->type) - 1};
  return (Extent){tensors[RNG_DUMP], WIDTH};
}

/* One that no tensor could reach is none, which keeps sums with it from overflowing. */
static int64_t read_bound(const Op *op, const char *name) {
  int64_t bound = op_integer(op, name, UNBOUNDED);
  return bound > MAX_ELEMENTS ? UNBOUNDED : bound;
}

Attention attention_of(const Op *op) {
  bool from_bottom = op_integer(op, "causal_mask_bottom_right", 0);
  bool causal = from_bottom || op_integer(op, "causal_mask", 0);
  Span groups[MAX_GROUPS];
  op_groups(op, groups);
  Attention a = {
      .captures = groups[CAPTURES],
      .rewrite = op_body(op),
      .scale = op_float(op, "attn_scale_value", 1),
      .dropout_probability = op_float(op, "dropout_probability", 0),
      .left_bound = read_bound(op, "left_bound"),
      .right_bound = causal ? 0 : read_bound(op, "right_bound"),
      .bottom_right = from_bottom || enum_is(op, "diagonal_alignment", "BOTTOM_RIGHT"),
      .alibi = op_integer(op, "alibi_mask", 0),
      .empty_rows_are_nan = enum_is(op, "empty_rows", "NAN"),
      .stated_keys = op_integer(op, "max_seq_len_kv", DYNAMIC),
  };
  for (int i = 0; i < ATTENTION_TENSORS; i++) {
    a.ports[i] = groups[i].count ? groups[i].first : -1;
    a.tensors[i] = groups[i].count ? op_port(op, groups[i].first) : NULL;
  }
  a.keys = key_extent(a.tensors);
  return a;
}

static const Formula *capacity(Module *m, const Attention *a, AttentionTensor side) {
  return formula_apply(m, OP_MULI,
                       formula_extent(m, (Extent){a->tensors[attention_page_table(side)], ROW}),
                       formula_extent(m, (Extent){a->tensors[side], ROW}));
}

const Formula *attention_keys(Module *m, const Attention *a) {
  if (a->stated_keys != DYNAMIC)
    return formula_constant(m, a->stated_keys);
  return a->keys.value ? formula_extent(m, a->keys)
                       : formula_apply(m, OP_MINSI, capacity(m, a, KEY), capacity(m, a, VALUE));
}

int32_t attention_drop_threshold(const Attention *a) {
  return (int32_t)MIN((double)(float)(a->dropout_probability - 0.5) * 0x1p32, INT32_MAX);
}

Op *build_attention(Builder *b, Value *const tensors[ATTENTION_TENSORS],
                    const Type *const results[ATTENTION_TENSORS], Values captures,
                    const Attr *attrs) {
  Module *m = b->m;
  ValueList operands = {0};
  const Type *types[ATTENTION_TENSORS];
  int64_t segments[CAPTURES + 1] = {[CAPTURES] = (int64_t)captures.count};
  size_t result_count = 0;
  for (int i = 0; i < ATTENTION_TENSORS; i++) {
    bool is_result = results && results[i];
    segments[i] = is_result || tensors[i];
    if (is_result)
      types[result_count++] = results[i];
    else if (tensors[i])
      PUSH(&m->arena, operands, tensors[i]);
  }
  for (size_t i = 0; i < captures.count; i++)
    PUSH(&m->arena, operands, captures.at[i]);
  Op *op = build_op(b, OP_ATTENTION, AS_VALUES(operands), (Types){types, result_count},
                    dictionary_with(m, attrs, "operandSegmentSizes",
                                    attr_dense_array(m, 32, (Ints){segments, CAPTURES + 1})));
  op->regions->first = op->regions->last = NULL;
  return op;
}

static void copy_rewrite(Module *m, const Block *from, Op *to) {
  Arena arena = arena_like(&m->arena);
  Map copies = {0};
  Builder b = builder_at_end(m, block_create(m), to->origin);
  region_append(to->regions, b.block);
  for (size_t i = 0; i < from->arguments.count; i++)
    *map_slot_of(&arena, &copies, from->arguments.at[i]) =
        block_add_argument(m, b.block, from->arguments.at[i]->type, to->origin);
  FOR_EACH_OP (op, from)
    build_copy(&b, op, &arena, &copies);
  arena_destroy(&arena);
}

Op *build_attention_twin(Builder *b, const Op *op, Value *const *ports) {
  Attention a = attention_of(op);
  Value *tensors[ATTENTION_TENSORS] = {0};
  const Type *results[ATTENTION_TENSORS] = {0};
  for (int i = 0; i < ATTENTION_TENSORS; i++)
    if (a.tensors[i] && op_on_buffers(op) && op_access(op, a.ports[i]) & WRITE)
      results[i] = type_tensor(b->m, a.tensors[i]->type->shape, a.tensors[i]->type->element);
    else if (a.tensors[i])
      tensors[i] = ports[a.ports[i]];
  Op *twin = build_attention(
      b, tensors, results, (Values){ports + a.captures.first, (size_t)a.captures.count}, op->attrs);
  if (a.rewrite)
    copy_rewrite(b->m, a.rewrite, twin);
  return twin;
}
