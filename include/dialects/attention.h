/* What an lmhlo_gpu.attention says, with defaults filled in. docs/attention.md has its meaning. */
#pragma once

#include "dialects/verify.h"

/* The groups of its row in ops.def, in order. */
typedef enum AttentionTensor {
  QUERY,
  KEY,
  VALUE,
  OUTPUT,
  ATTN_MASK,
  SCALE,
  SEQ_LEN_Q,
  SEQ_LEN_KV,
  SEED,
  OFFSET,
  DROPOUT_MASK,
  DROPOUT_SCALE,
  PAGE_TABLE_K,
  PAGE_TABLE_V,
  BLOCK_MASK,
  SINK_TOKEN,
  DESCALE_Q,
  DESCALE_K,
  DESCALE_V,
  DESCALE_S,
  SCALE_S,
  SCALE_O,
  STATS,
  ROW_MAX,
  SUM_EXP,
  RNG_DUMP,
  AMAX_S,
  AMAX_O,
  ATTENTION_TENSORS,
  CAPTURES = ATTENTION_TENSORS,
} AttentionTensor;

/* The dimensions of Q, K, V and O. Those of the scores end in the keys instead. */
enum { BATCH, HEAD, ROW, WIDTH, ATTENTION_RANK };

/* The arguments of the region: an f32, four integers, and one element of each captured tensor. */
enum { SCORE_ARGUMENT, FIRST_POSITION_ARGUMENT, FIRST_CAPTURE_ARGUMENT = 5 };

enum { UNBOUNDED = -1, MASK_BLOCK = 128 };

typedef struct Attention {
  Value *tensors[ATTENTION_TENSORS]; /* NULL where absent. */
  int ports[ATTENTION_TENSORS];      /* -1 there. */
  Span captures;                     /* Each broadcasts to the scores, as attn_mask does. */
  Block *rewrite;                    /* The region, if there is one. */
  double scale, dropout_probability;
  int64_t left_bound, right_bound;
  bool bottom_right, alibi, empty_rows_are_nan;
  /* The number of keys is `stated_keys` if that is not DYNAMIC, or else `keys` if that has a value,
   * or else the smaller of the page tables' capacities. */
  int64_t stated_keys;
  Extent keys;
} Attention;

/* Of an op in either form. */
Attention attention_of(const Op *op);
/* The number of keys, for an op whose shapes have been verified. */
const Formula *attention_keys(Module *m, const Attention *a);
/* Philox dropout keeps a score if its random word, read as signed, is above this. */
int32_t attention_drop_threshold(const Attention *a);

static inline const char *attention_tensor_name(int tensor) {
  return op_table[OP_ATTENTION].operands[tensor].name;
}
static inline AttentionTensor attention_page_table(AttentionTensor side) {
  return side == KEY ? PAGE_TABLE_K : PAGE_TABLE_V;
}

/* Builds the form that the tensors have. For the value form, `results` gives the type of each
 * output that is wanted, and otherwise it is NULL. The region is left without a block. */
Op *build_attention(Builder *b, Value *const tensors[ATTENTION_TENSORS],
                    const Type *const results[ATTENTION_TENSORS], Values captures,
                    const Attr *attrs);
/* The same op in its other form, with a copy of its region. `ports` has a value for each of the
 * op's ports, where those of a buffer op's outputs are ignored. */
Op *build_attention_twin(Builder *b, const Op *op, Value *const *ports);
/* Replaces a value op by plain ones. Its second product has `lmhlo_gpu.composite`. The assertions
 * on its sizes must be in place. */
void attention_expand(Module *m, Op *op);
