/* lmhlo_gpu.attention in plain ops, which follow the formula of docs/attention.md step by step and
 * hold the whole matrix of scores. */
#include "dialects/attention.h"
#include "plain.h"

#include <math.h>

typedef struct Expansion {
  Builder *b;
  Module *m;
  Op *op;
  Attention a;
  const Formula *batch, *heads, *queries, *keys;
  Shape scores, rows; /* [B, H, Sq, Skv], and its first three. */
  Value *results[ATTENTION_TENSORS];
} Expansion;

static Value *tensor(const Expansion *e, AttentionTensor which) { return e->a.tensors[which]; }
static const Formula *size_of(const Expansion *e, AttentionTensor which, int dimension) {
  return formula_extent(e->m, (Extent){tensor(e, which), dimension});
}
static Value *as_f32(Builder *b, Value *value) {
  return build_convert(b, value, type_float(b->m, FORMAT_F32));
}
static Value *as_i64(Builder *b, Value *value) {
  return build_convert(b, value, type_integer(b->m, 64));
}
static Value *everywhere(Builder *b, Value *value, Value *like) {
  return build_broadcast(b, plain_reshape(b, value, (Shape){0}), (Ints){0}, like);
}

/* A factor that is absent is 1. */
static Value *times(const Expansion *e, Value *value, AttentionTensor factor) {
  return tensor(e, factor)
             ? build_binary(e->b, OP_MULTIPLY, value, everywhere(e->b, tensor(e, factor), value))
             : value;
}

/* Either may be NULL, for true. */
static Value *both(Builder *b, Value *x, Value *y) {
  return x && y ? build_binary(b, OP_AND, x, y) : x ? x : y;
}

/* Lengths and pages */

/* Of each batch, for a shape that starts with the batch. */
static Value *length(const Expansion *e, AttentionTensor which, Shape shape) {
  Builder *b = e->b;
  if (!tensor(e, which))
    return plain_broadcast_right(b, plain_size(b, which == SEQ_LEN_Q ? e->queries : e->keys),
                                 shape);
  return plain_broadcast(b, as_i64(b, plain_reshape(b, tensor(e, which), SHAPE(e->batch))),
                         INTS(BATCH), shape);
}

static Value *is_within(const Expansion *e, AttentionTensor which, int dimension, Shape shape) {
  Value *position = plain_iota(e->b, dimension, shape);
  return plain_compare(e->b, position, "LT", length(e, which, shape));
}

static Value *is_outside(Builder *b, Value *value, const char *beyond, const Formula *limit) {
  Value *negative = plain_compare_with(b, value, "LT", 0);
  return build_binary(b, OP_OR, negative,
                      plain_compare(b, value, beyond, everywhere(b, plain_size(b, limit), value)));
}

/* The word goes first in its block, where it stands in no fusion's way. */
static void fail_if_any(const Expansion *e, Value *wrong, const char *what, AttentionTensor which) {
  Module *m = e->m;
  Builder top = {m, e->op->block, e->op->block->first, e->op->origin};
  const char *message =
      format(&m->arena, "%s in %s is out of range", what, attention_tensor_name(which));
  Value *word =
      build_value(&top, OP_FAULT, NO_VALUES, type_memref(m, (Ints){0}, type_integer(m, 32)),
                  DICTIONARY(m, {"msg", attr_string(m, message)}));
  Value *flags = build_convert(e->b, wrong, word->type->element);
  build_store(e->b,
              plain_reduce(e->b, OP_OR, flags, 0, (Ints){INTS(0, 1).at, wrong->type->shape.count}),
              word);
}

static void check_lengths(const Expansion *e) {
  for (AttentionTensor which = SEQ_LEN_Q; which <= SEQ_LEN_KV && tensor(e, which); which++)
    fail_if_any(e,
                is_outside(e->b, length(e, which, SHAPE(e->batch)), "GT",
                           which == SEQ_LEN_Q ? e->queries : e->keys),
                "a length", which);
}

static Value *checked_page_table(const Expansion *e, AttentionTensor side) {
  Builder *b = e->b;
  AttentionTensor which = attention_page_table(side);
  Shape shape = SHAPE(e->batch, size_of(e, which, ROW));
  Value *table = as_i64(b, plain_reshape(b, tensor(e, which), shape));
  Value *first_key =
      plain_with(b, OP_MULTIPLY, plain_iota(b, 1, shape), (double)size_of(e, side, ROW)->constant);
  Value *used = plain_compare(b, first_key, "LT", length(e, SEQ_LEN_KV, shape));
  fail_if_any(e, both(b, used, is_outside(b, table, "GE", size_of(e, side, BATCH))),
              "a page number", which);
  return table;
}

/* A slice cannot have symbolic limits. */
static Value *first_keys(const Expansion *e, Value *rows, Shape shape) {
  Module *m = e->m;
  if (type_is_static(rows->type) && e->keys->constant != DYNAMIC) {
    const int64_t *sizes = rows->type->shape.at;
    Ints limits = INTS(sizes[BATCH], sizes[HEAD], e->keys->constant, sizes[WIDTH]);
    return build_value(e->b, OP_SLICE, VALUES(rows), type_tensor(m, limits, rows->type->element),
                       DICTIONARY(m, {"start_indices", attr_int_list(m, INTS(0, 0, 0, 0))},
                                  {"limit_indices", attr_int_list(m, limits)},
                                  {"strides", attr_int_list(m, INTS(1, 1, 1, 1))}));
  }
  Shape joint = SHAPE(shape.at[BATCH], shape.at[HEAD], shape.at[ROW], e->keys, shape.at[WIDTH]);
  Value *candidates = plain_broadcast(e->b, rows, INTS(0, 1, 2, 4), joint);
  return plain_pick(e->b, candidates, plain_iota(e->b, 3, joint), 2, joint);
}

static Value *unpaged(const Expansion *e, AttentionTensor side) {
  Builder *b = e->b;
  const Formula *heads = size_of(e, side, HEAD), *width = size_of(e, side, WIDTH);
  const Formula *entries = size_of(e, attention_page_table(side), ROW);
  const Formula *page = size_of(e, side, ROW);
  Shape joint = SHAPE(size_of(e, side, BATCH), e->batch, heads, entries, page, width);
  Value *table = plain_broadcast(b, checked_page_table(e, side), INTS(1, 3), joint);
  Value *pool = plain_broadcast(b, tensor(e, side), INTS(0, 2, 4, 5), joint);
  Shape shape = SHAPE(e->batch, heads, formula_apply(e->m, OP_MULI, entries, page), width);
  return first_keys(e, plain_reshape(b, plain_pick(b, pool, table, 0, joint), shape), shape);
}

/* K or V, with a row for each key of each head of Q. */
static Value *side_of(const Expansion *e, AttentionTensor side) {
  Builder *b = e->b;
  Value *rows = tensor(e, attention_page_table(side)) ? unpaged(e, side) : tensor(e, side);
  const Formula *heads = size_of(e, side, HEAD), *width = size_of(e, side, WIDTH);
  const Formula *divisor = formula_apply(e->m, OP_MAXSI, heads, formula_constant(e->m, 1));
  const Formula *group = formula_apply(e->m, OP_CEILDIVSI, e->heads, divisor);
  Shape shape = SHAPE(e->batch, e->heads, e->keys, width);
  if (group->constant != 1)
    rows = plain_reshape(
        b,
        plain_broadcast(b, rows, INTS(0, 1, 3, 4), SHAPE(e->batch, heads, group, e->keys, width)),
        shape);
  /* What lies past the length may be NaN, which a probability of 0 would not hide. */
  return side == VALUE && tensor(e, SEQ_LEN_KV)
             ? plain_select_or(b, is_within(e, SEQ_LEN_KV, ROW, shape), rows, 0)
             : rows;
}

/* Scores */

static const Attr *dimension_numbers(Module *m, int64_t contracted_of_rhs) {
  const Attr *batch = attr_dense_array(m, 64, INTS(BATCH, HEAD));
  const Attr *fields[] = {batch, batch, attr_dense_array(m, 64, INTS(WIDTH)),
                          attr_dense_array(m, 64, INTS(contracted_of_rhs))};
  return DICTIONARY(m, {"dot_dimension_numbers", attr_record(m, &dot_record, fields)});
}

/* Both of the formula's exponents are -4 / n times a whole number. */
static Value *alibi_slopes(const Expansion *e) {
  Builder *b = e->b;
  const Type *f64 = type_float(e->m, FORMAT_F64);
  Value *head = plain_iota(b, 0, SHAPE(e->heads));
  Value *zeros = build_unary(b, OP_CLZ, everywhere(b, plain_size(b, e->heads), head));
  Value *n = build_binary(b, OP_SHIFT_RIGHT_LOGICAL, build_splat(b, -0x1p63, 0, head), zeros);
  Value *twice = plain_with(b, OP_MULTIPLY, build_binary(b, OP_REMAINDER, head, n), 2);
  Value *extra = as_i64(b, plain_compare(b, head, "LT", n));
  Value *steps = build_binary(b, OP_ADD, plain_with(b, OP_ADD, twice, 1), extra);
  Value *numerator = plain_with(b, OP_MULTIPLY, build_convert(b, steps, f64), -4 * M_LN2);
  return as_f32(b, build_unary(b, OP_EXPONENTIAL,
                               build_binary(b, OP_DIVIDE, numerator, build_convert(b, n, f64))));
}

/* j - i */
static Value *distance(const Expansion *e) {
  Value *key = plain_iota(e->b, WIDTH, e->scores);
  return build_binary(e->b, OP_SUBTRACT, key, plain_iota(e->b, ROW, e->scores));
}

/* The region's ops, on every score at once. */
static Value *rewritten(const Expansion *e, Value *scores) {
  Builder *b = e->b;
  const Block *body = e->a.rewrite;
  Arena arena = arena_like(&e->m->arena);
  Map copies = {0};
  for (int i = 0; (size_t)i < body->arguments.count; i++) {
    Value *value = i == SCORE_ARGUMENT ? scores
                   : i < FIRST_CAPTURE_ARGUMENT
                       ? plain_iota(b, i - FIRST_POSITION_ARGUMENT, e->scores)
                       : plain_broadcast_right(
                             b, op_operand(e->op, e->a.captures.first + i - FIRST_CAPTURE_ARGUMENT),
                             e->scores);
    *map_slot_of(&arena, &copies, body->arguments.at[i]) =
        build_convert(b, value, body->arguments.at[i]->type->element);
  }
  for (const Op *op = body->first; op != body->last; op = op->next) {
    Value *copy = build_copy(b, op, &arena, &copies)->results;
    if (op->kind == OP_CONSTANT)
      *map_slot_of(&arena, &copies, op->results) = plain_broadcast_right(b, copy, e->scores);
    else
      copy->type = type_with_element(e->m, scores->type, copy->type->element);
  }
  scores = map_get_of(&copies, op_operand(body->last, 0));
  arena_destroy(&arena);
  return scores;
}

static Value *is_in_band(const Expansion *e) {
  Builder *b = e->b;
  const Attention *a = &e->a;
  if (a->left_bound == UNBOUNDED && a->right_bound == UNBOUNDED)
    return NULL;
  Value *ahead = distance(e), *live = NULL;
  if (a->bottom_right) {
    ahead = build_binary(b, OP_ADD, ahead, length(e, SEQ_LEN_Q, e->scores));
    ahead = build_binary(b, OP_SUBTRACT, ahead, length(e, SEQ_LEN_KV, e->scores));
  }
  if (a->left_bound != UNBOUNDED)
    live = plain_compare_with(b, ahead, "GT", -(double)a->left_bound);
  if (a->right_bound != UNBOUNDED)
    live = both(b, live, plain_compare_with(b, ahead, "LE", (double)a->right_bound));
  return live;
}

static Value *position_over(Builder *b, int dimension, Shape shape, int divisor) {
  return plain_with(b, OP_DIVIDE, plain_iota(b, dimension, shape), divisor);
}

static Value *is_in_block_mask(const Expansion *e) {
  Builder *b = e->b;
  const Formula *bytes = size_of(e, BLOCK_MASK, WIDTH);
  Shape joint = SHAPE(e->batch, e->heads, size_of(e, BLOCK_MASK, ROW), e->queries, bytes);
  Value *mask = plain_broadcast(b, tensor(e, BLOCK_MASK), INTS(0, 1, 2, 4), joint);
  mask = plain_pick(b, mask, position_over(b, 3, joint, MASK_BLOCK), 2, joint);
  joint = SHAPE(e->batch, e->heads, e->queries, bytes, e->keys);
  mask = plain_broadcast(b, mask, INTS(0, 1, 2, 3), joint);
  mask = as_i64(b, plain_pick(b, mask, position_over(b, 4, joint, 8 * MASK_BLOCK), 3, joint));
  Value *bit = plain_with(b, OP_AND, position_over(b, WIDTH, e->scores, MASK_BLOCK), 7);
  Value *shifted = build_binary(b, OP_SHIFT_RIGHT_LOGICAL, mask, bit);
  return plain_compare_with(b, plain_with(b, OP_AND, shifted, 1), "NE", 0);
}

/* Those of keys that are not live are -inf. */
static Value *build_scores(const Expansion *e) {
  Builder *b = e->b;
  Value *s =
      plain_dot(b, tensor(e, QUERY), side_of(e, KEY), e->scores, dimension_numbers(e->m, WIDTH));
  if (e->a.scale != 1)
    s = plain_with(b, OP_MULTIPLY, s, e->a.scale);
  s = times(e, times(e, times(e, s, SCALE), DESCALE_Q), DESCALE_K);
  if (tensor(e, ATTN_MASK))
    s = build_binary(b, OP_ADD, s,
                     as_f32(b, plain_broadcast_right(b, tensor(e, ATTN_MASK), e->scores)));
  if (e->a.alibi) {
    Value *slopes = plain_broadcast(b, alibi_slopes(e), INTS(HEAD), e->scores);
    s = build_binary(b, OP_ADD, s, build_binary(b, OP_MULTIPLY, slopes, as_f32(b, distance(e))));
  }
  if (e->a.rewrite)
    s = rewritten(e, s);
  Value *live = is_in_band(e);
  if (tensor(e, SEQ_LEN_Q)) {
    live = both(b, live, is_within(e, SEQ_LEN_Q, ROW, e->scores));
    live = both(b, live, is_within(e, SEQ_LEN_KV, WIDTH, e->scores));
  }
  if (tensor(e, BLOCK_MASK))
    live = both(b, live, is_in_block_mask(e));
  return live ? plain_select_or(b, live, s, -INFINITY) : s;
}

/* Dropout */

static Value *is_kept(const Expansion *e) {
  Builder *b = e->b;
  const Formula *groups = formula_apply(e->m, OP_CEILDIVSI, e->keys, formula_constant(e->m, 4));
  Value *counter = plain_iota(b, BATCH, e->scores);
  for (int i = HEAD; i <= WIDTH; i++) {
    Value *size = everywhere(b, plain_size(b, i == WIDTH ? groups : e->scores.at[i]), counter);
    counter = build_binary(b, OP_MULTIPLY, counter, size);
    counter =
        build_binary(b, OP_ADD, counter,
                     i == WIDTH ? position_over(b, i, e->scores, 4) : plain_iota(b, i, e->scores));
  }
  counter = build_binary(b, OP_ADD, counter, everywhere(b, as_i64(b, tensor(e, OFFSET)), counter));
  Value *word = plain_with(b, OP_AND, plain_iota(b, WIDTH, e->scores), 3);
  Value *seed = as_i64(b, plain_reshape(b, tensor(e, SEED), (Shape){0}));
  return plain_compare_with(b, plain_philox(b, counter, word, seed), "GT",
                            attention_drop_threshold(&e->a));
}

static Value *with_dropout(Expansion *e, Value *exponentials, Value *scores) {
  Builder *b = e->b;
  double p = e->a.dropout_probability;
  if (tensor(e, DROPOUT_MASK)) {
    Value *mask = as_f32(b, plain_broadcast_right(b, tensor(e, DROPOUT_MASK), e->scores));
    Value *weighted = build_binary(b, OP_MULTIPLY, exponentials, times(e, mask, DROPOUT_SCALE));
    return plain_select_or(b, plain_compare_with(b, scores, "NE", -INFINITY), weighted, 0);
  }
  if (tensor(e, RNG_DUMP) || p > 0)
    e->results[RNG_DUMP] = p > 0 ? as_f32(b, is_kept(e)) : build_splat(b, 1, 0, scores);
  return p > 0 ? build_binary(b, OP_MULTIPLY, exponentials,
                              plain_with(b, OP_MULTIPLY, e->results[RNG_DUMP], 1 / (1 - p)))
               : exponentials;
}

/* The softmax, and the outputs */

static Value *rounded(Builder *b, Value *value, const Type *element) {
  if (element->format->bits == 8) {
    double largest = float_largest(element->format);
    value = plain_with(b, OP_MAXIMUM, plain_with(b, OP_MINIMUM, value, largest), -largest);
  }
  return build_convert(b, value, element);
}

static Value *along_rows(Builder *b, Value *of_rows, Value *like) {
  return build_broadcast(b, of_rows, INTS(BATCH, HEAD, ROW), like);
}

static Value *sink_of_rows(const Expansion *e) {
  Builder *b = e->b;
  Value *sinks = plain_reshape(b, tensor(e, SINK_TOKEN), SHAPE(e->heads));
  sinks = plain_broadcast(b, sinks, INTS(HEAD), e->rows);
  return tensor(e, SEQ_LEN_Q)
             ? plain_select_or(b, is_within(e, SEQ_LEN_Q, ROW, e->rows), sinks, -INFINITY)
             : sinks;
}

static Value *exponential_of(Builder *b, Value *value, Value *less) {
  return build_unary(b, OP_EXPONENTIAL, build_binary(b, OP_SUBTRACT, value, less));
}

/* Divides by each row's sum, and gives 0 for an empty row. */
static Value *normalised(Builder *b, Value *value, Value *sum, Value *filled) {
  Value *quotient = build_binary(b, OP_DIVIDE, value, along_rows(b, sum, value));
  return plain_select_or(b, along_rows(b, filled, value), quotient, 0);
}

static Value *largest_magnitude(Builder *b, Value *value) {
  return plain_reduce(b, OP_MAXIMUM, build_unary(b, OP_ABS, value), 0, INTS(0, 1, 2, 3));
}

static void build_results(Expansion *e, Value *scores) {
  Builder *b = e->b;
  Value *sink = tensor(e, SINK_TOKEN) ? sink_of_rows(e) : NULL;
  Value *max = plain_reduce(b, OP_MAXIMUM, scores, -INFINITY, INTS(WIDTH));
  max = sink ? build_binary(b, OP_MAXIMUM, max, sink) : max;
  Value *filled = plain_compare_with(b, max, "NE", -INFINITY);
  Value *shift = plain_select_or(b, filled, max, 0);
  Value *exponentials = exponential_of(b, scores, along_rows(b, shift, scores));
  Value *sum = plain_reduce(b, OP_ADD, exponentials, 0, INTS(WIDTH));
  sum = sink ? build_binary(b, OP_ADD, sum, exponential_of(b, sink, shift)) : sum;

  Value *weighted = with_dropout(e, exponentials, scores);
  Value *terms = rounded(b, times(e, weighted, SCALE_S), tensor(e, QUERY)->type->element);
  const Attr *attrs =
      dictionary_with(e->m, dimension_numbers(e->m, ROW), "lmhlo_gpu.composite", attr_unit(e->m));
  Value *y = plain_dot(b, terms, side_of(e, VALUE),
                       SHAPE(e->batch, e->heads, e->queries, size_of(e, VALUE, WIDTH)), attrs);
  y = normalised(b, times(e, times(e, y, DESCALE_S), DESCALE_V), sum, filled);
  if (tensor(e, AMAX_S))
    e->results[AMAX_S] = largest_magnitude(b, normalised(b, weighted, sum, filled));
  if (tensor(e, AMAX_O))
    e->results[AMAX_O] = largest_magnitude(b, y);
  y = times(e, y, SCALE_O);
  if (e->a.empty_rows_are_nan) {
    Value *no_keys = plain_compare_with(b, plain_size(b, e->keys), "EQ", 0);
    Value *defined = build_binary(b, OP_OR, filled, everywhere(b, no_keys, filled));
    y = plain_select_or(b, along_rows(b, defined, y), y, NAN);
    sum = plain_select_or(b, defined, sum, NAN);
  }
  e->results[OUTPUT] = rounded(b, y, tensor(e, OUTPUT)->type->element);
  e->results[ROW_MAX] = max;
  e->results[SUM_EXP] = sum;
  if (tensor(e, STATS))
    e->results[STATS] = build_binary(b, OP_ADD, max, build_unary(b, OP_LOG, sum));
}

static Value *shaped_as_result(const Expansion *e, AttentionTensor which) {
  const Formula *one = formula_constant(e->m, 1);
  const Type *type = tensor(e, which)->type;
  Value *value = e->results[which];
  if (which == AMAX_S || which == AMAX_O)
    return build_value(e->b, OP_RESHAPE, VALUES(value), type, NULL);
  if (type_rank(value->type) < ATTENTION_RANK)
    value = plain_reshape(e->b, value, SHAPE(e->batch, e->heads, e->queries, one));
  return plain_as(e->b, value, type);
}

void attention_expand(Module *m, Op *op) {
  Builder b = builder_before(m, op);
  Expansion e = {&b, m, op, attention_of(op)};
  e.batch = size_of(&e, QUERY, BATCH);
  e.heads = size_of(&e, QUERY, HEAD);
  e.queries = size_of(&e, QUERY, ROW);
  e.keys = attention_keys(m, &e.a);
  e.scores = SHAPE(e.batch, e.heads, e.queries, e.keys);
  e.rows = (Shape){e.scores.at, WIDTH};
  check_lengths(&e);
  build_results(&e, build_scores(&e));
  for (AttentionTensor which = OUTPUT; which < ATTENTION_TENSORS; which++)
    if (e.a.ports[which] >= op->operand_count)
      value_replace(tensor(&e, which), shaped_as_result(&e, which));
  op_erase(op);
}
