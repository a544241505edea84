/* Generates what an attention does to its scores before the softmax, and to its probabilities. */
#include "attention.h"

static bool has_fp8(const Flash *f) { return f->a.tensors[QUERY]->type->element != f->element; }

/* A scale that is far from 1 would overflow or vanish in the exponential's arithmetic. */
static bool rewrites(const Flash *f) {
  const Attention *a = &f->a;
  return a->tensors[ATTN_MASK] || a->tensors[SCALE] || a->alibi || a->rewrite || has_fp8(f) ||
         !(a->scale > 0x1p-60 && a->scale < 0x1p60);
}

static bool has_exact_max(const Flash *f) {
  Value *const *tensors = f->a.tensors;
  return has_fp8(f) || tensors[ROW_MAX] || tensors[SUM_EXP] || tensors[AMAX_S] ||
         tensors[DROPOUT_MASK] || f->a.dropout_probability > 0;
}

bool flash_is_plain(const Flash *f) { return !rewrites(f) && !has_exact_max(f); }

/* A run of scores. */
typedef struct Scores {
  Flash *f;
  const Point *shape, *point;
} Scores;

static Scope *scores_scope(Flash *f, int run, Scores *scores) {
  Kernel *k = f->k;
  Scope *s = scope_create(k, NULL, run);
  const Index *sizes[] = {f->batches, f->heads, f->queries, f->keys};
  *scores = (Scores){f, point_create(k->algebra, sizes, ATTENTION_RANK)};
  scores->point = flash_point(k, scores->shape, "query", "key", s, WIDTH);
  s->context = scores;
  return s;
}

static Code emit_broadcast(Scope *s, Value *operand) {
  const Scores *scores = s->context;
  const Index *at[ATTENTION_RANK] = {0};
  size_t rank = operand->type->shape.count;
  for (size_t i = 0; i < rank; i++)
    at[i] = operand->type->shape.at[i] == 1 ? index_constant(s->k->algebra, 0)
                                            : scores->point->at[ATTENTION_RANK - rank + i];
  return emit_value(s, operand, point_create(s->k->algebra, at, rank));
}

/* Picks the first load that differs for each query and key. Straight from memory, a wave would read
 * it in pieces of a few bytes. */
static bool stage(Scope *s, Address address, Code *code) {
  const Scores *scores = s->context;
  Algebra *a = s->k->algebra;
  const Index *const *at = scores->point->at, *stride;
  const Index *axes[] = {index_subtract(a, at[WIDTH], s->lane), at[ROW], at[HEAD], at[BATCH]};
  Boxed boxed;
  if (scores->f->staged.buffer || !axes[0]->count || !axes[1]->count ||
      !index_split(a, address.offset, s->lane, &stride, &address.offset) ||
      !index_is(stride, s->run > 1) ||
      !box_address(s->k, address, point_create(a, axes, ATTENTION_RANK),
                   point_select(s->k, scores->shape, INTS(WIDTH, ROW, HEAD, BATCH)), 2, &boxed))
    return false;
  scores->f->staged = boxed;
  *code = lane_code(s, "staged");
  return true;
}

static Code emit_region(Scope *s, Code score) {
  Kernel *k = s->k;
  const Scores *scores = s->context;
  const Flash *f = scores->f;
  const Point *scalar = point_create(k->algebra, NULL, 0);
  for (int i = 0; i < (int)f->a.rewrite->arguments.count; i++) {
    Value *argument = f->a.rewrite->arguments.at[i];
    Code code = score;
    if (!argument->uses)
      continue;
    if (i >= FIRST_CAPTURE_ARGUMENT) {
      code = emit_broadcast(s, op_operand(f->op, f->a.captures.first + i - FIRST_CAPTURE_ARGUMENT));
    } else if (i >= FIRST_POSITION_ARGUMENT) {
      code = index_code(s, scores->point->at[i - FIRST_POSITION_ARGUMENT]);
      code.text = format(k->arena, "op_convert<%s>(%s)", stored_type(k, argument->type->element),
                         code.text);
    }
    scope_remember(s, argument, scalar, code);
  }
  return emit_value(s, op_operand(f->a.rewrite->last, 0), scalar);
}

static Code let_float(Scope *s, const char *text, bool varies) {
  return scope_let(s, "float", "v", (Code){text, varies});
}

static void define_rewrite(Flash *f, int run) {
  Kernel *k = f->k;
  Arena *arena = k->arena;
  Scores scores;
  Scope *s = scores_scope(f, run, &scores);
  s->intercept = f->may_stage ? stage : NULL;
  const char *scale = f->a.tensors[SCALE] ? flash_scalar(f, s, SCALE) : float_code(k, f->a.scale);
  if (has_fp8(f))
    scale = format(arena, "%s * %s * %s", scale, flash_scalar(f, s, DESCALE_Q),
                   flash_scalar(f, s, DESCALE_K));
  scale = let_float(s, scale, false).text;
  Code score = lane_code(s, "scores");
  score = let_float(s,
                    f->a.tensors[ATTN_MASK]
                        ? format(arena, "multiply_add(%s, %s, float(%s))", score.text, scale,
                                 emit_broadcast(s, f->a.tensors[ATTN_MASK]).text)
                        : format(arena, "%s * %s", score.text, scale),
                    score.varies);
  if (f->a.alibi) {
    const Index *distance =
        index_subtract(k->algebra, scores.point->at[WIDTH], scores.point->at[ROW]);
    score = let_float(s,
                      format(arena, "multiply_add(%s, float(%s), %s)",
                             let_float(s, "alibi_slope(head, heads())", false).text,
                             index_code(s, distance).text, score.text),
                      score.varies);
  }
  if (f->a.rewrite)
    score = emit_region(s, score);
  scope_return(s, "float", score);
  scope_define(s, format(arena,
                         "Run<float, SCORE_RUN> rewrite(Run<float, SCORE_RUN> scores, int batch, "
                         "int head, int query, int key, %s staged)",
                         f->staged.buffer ? format(arena, "Run<%s, SCORE_RUN>",
                                                   stored_type(k, f->staged.buffer->type->element))
                                          : "Nothing"));
}

static double kept_weight(const Flash *f) { return 1 / (1 - f->a.dropout_probability); }

/* Only the rounding to fp8 must see the factor, which could overflow a probability in f16. */
const char *flash_late_weight(const Flash *f, Scope *s) {
  return has_fp8(f)                    ? "1.0f"
         : f->a.tensors[DROPOUT_SCALE] ? flash_scalar(f, s, DROPOUT_SCALE)
                                       : float_code(f->k, kept_weight(f));
}

static void define_weights(Flash *f, int run) {
  Scores scores;
  Scope *s = scores_scope(f, run, &scores);
  Code mask = emit_broadcast(s, f->a.tensors[DROPOUT_MASK]);
  mask.text = format(f->k->arena, "float(%s) * %s", mask.text,
                     has_fp8(f) ? flash_scalar(f, s, DROPOUT_SCALE) : "1.0f");
  scope_return(s, "float", mask);
  scope_define(s, "Run<float, SCORE_RUN> weights(int batch, int head, int query, int key)");
}

static void define_rounding(const Flash *f) {
  Kernel *k = f->k;
  const Type *element = f->a.tensors[QUERY]->type->element;
  Scope *s = scope_create(k, NULL, 1);
  text_printf(&s->after, "return round_to<%s>(saturate(x * %s, %s));\n", stored_type(k, element),
              flash_scalar(f, s, SCALE_S), float_code(k, float_largest(element->format)));
  scope_define(s, "float round_probability(float x)");
}

void flash_define_scores(Flash *f, int run) {
  Kernel *k = f->k;
  bool drops = f->a.dropout_probability > 0;
  run = (int)index_alignment(f->keys, run);
  kernel_include(k, "softmax");
  kernel_printf(k, "\n  static constexpr int SCORE_RUN = %d;\n", run);
  kernel_printf(k, "  static constexpr float SCORE_SCALE = %s, KEPT_WEIGHT = %s;\n",
                float_code(k, rewrites(f) ? 1 : f->a.scale),
                float_code(k, has_fp8(f) ? kept_weight(f) : 1));
  kernel_printf(k, "  static constexpr bool REWRITES = %s, WEIGHS = %s, DROPS = %s, ROUNDS = %s;\n",
                bool_text(rewrites(f)), bool_text(f->a.tensors[DROPOUT_MASK]), bool_text(drops),
                bool_text(has_fp8(f)));
  kernel_printf(k, "  static constexpr bool EXACT_MAX = %s;\n", bool_text(has_exact_max(f)));
  if (rewrites(f))
    define_rewrite(f, run);
  if (f->a.tensors[DROPOUT_MASK])
    define_weights(f, run);
  if (drops)
    flash_define_philox(f);
  if (has_fp8(f))
    define_rounding(f);
}
