/* Builds the attention op for a match, with the views around it. */
#include "match.h"

#include <math.h>

static const Axes scalar_frame = {0};

static Value *build_scalar_expr(Builder *b, Match *x, Expr *e) {
  return build_expr(b, x, e, &scalar_frame);
}

/* The axis's length plus a constant. */
static Expr *length_expr(Builder *b, Match *x, const Axis *axis, int64_t added, int width) {
  const Type *type = type_integer(b->m, width);
  if (axis_length(axis) != DYNAMIC)
    return expr_constant(x, type, (double)(axis_length(axis) + added));
  Value *index = build_length(b, axis);
  index = added ? build_binary(b, OP_ADDI, index, build_index(b, added)) : index;
  Value *integer = build_value(b, OP_INDEX_CAST, VALUES(index), type, NULL);
  Value *tensor =
      build_value(b, OP_FROM_ELEMENTS, VALUES(integer), type_tensor(b->m, (Ints){0}, type), NULL);
  return expr_create(x, (Expr){EXPR_TENSOR, type, {tensor, &scalar_frame}});
}

/* The op stops at a length out of range, which a select takes as none or all of the keys. */
static void build_lengths(Builder *b, Match *x, Value **tensors) {
  const Type *i64 = type_integer(b->m, 64);
  int64_t margin = x->peeled.length_margin;
  Expr *least = expr_constant(x, i64, (double)margin);
  Expr *length = expr_apply(x, OP_CLAMP, least, expr_convert(x, x->peeled.length, i64),
                            length_expr(b, x, x->keys, margin, 64));
  length = margin ? expr_apply(x, OP_SUBTRACT, length, least, NULL) : length;
  Axes frame = AXES(x->frame.at[BATCH], NULL, NULL, NULL);
  tensors[SEQ_LEN_KV] = build_expr(b, x, expr_convert(x, length, type_integer(b->m, 32)), &frame);
  tensors[SEQ_LEN_Q] = build_expr(b, x, length_expr(b, x, x->frame.at[ROW], 0, 32), &frame);
}

static void build_operands(Builder *b, Match *x, Value **tensors) {
  const Type *f32 = type_float(b->m, FORMAT_F32);
  const Peeled *peeled = &x->peeled;
  for (int i = QUERY; i <= VALUE; i++) {
    Term matrix = {build_convert(b, x->matrices[i].value, x->element), x->matrices[i].frame};
    Axes frame = matrix_frame(x, i);
    tensors[i] = build_arranged(b, &x->space, matrix, &frame);
  }
  if (peeled->bias)
    tensors[ATTN_MASK] = build_broadcastable(b, x, peeled->bias, 1);
  if (peeled->scale_tensor)
    tensors[SCALE] = build_scalar_expr(
        b, x,
        peeled->scale == 1 ? peeled->scale_tensor
                           : expr_apply(x, OP_MULTIPLY, peeled->scale_tensor,
                                        expr_constant(x, f32, peeled->scale), NULL));
  if (peeled->length)
    build_lengths(b, x, tensors);
  if (x->dropout) {
    Axes small = expr_frame(x, x->dropout);
    Term mask = {build_expr(b, x, x->dropout, &small), &small};
    tensors[DROPOUT_MASK] = build_arranged(
        b, &x->space, mask, &AXES(small.at[BATCH], small.at[HEAD], x->frame.at[ROW], x->keys));
    tensors[DROPOUT_SCALE] = build_scalar_expr(b, x, expr_constant(x, f32, x->softmax.gain));
  }
}

static const Attr *build_attrs(Module *m, const Match *x) {
  const Peeled *peeled = &x->peeled;
  Band band = peeled->band;
  bool scales = !peeled->scale_tensor && peeled->scale != 1;
  return DICTIONARY(
      m,
      {"attn_scale_value", scales ? attr_float(m, type_float(m, FORMAT_F32), peeled->scale) : NULL},
      {"left_bound", band.low == INT64_MIN ? NULL : attr_i64(m, 1 - band.low)},
      {"right_bound", band.high == INT64_MAX ? NULL : attr_i64(m, band.high)},
      {"diagonal_alignment",
       band.anchor == FROM_BOTTOM ? attr_enum(m, &alignment_enum, "BOTTOM_RIGHT") : NULL},
      {"padding_mask", peeled->length ? attr_bool(m, true) : NULL},
      {"tuning", op_attr(x->second, "tuning")}, {"generate_stats", attr_bool(m, true)},
      {"empty_rows",
       attr_enum(m, &empty_rows_enum, x->softmax.zeroes_empty_rows ? "ZERO" : "NAN")});
}

static Expr *tensor_expr(Match *x, Value *value, Axes frame) {
  return expr_create(
      x, (Expr){EXPR_TENSOR, value->type->element, {value, frame_copy(&x->space, frame)}});
}

/* Whether the condition holds for any key of a row. */
static Expr *build_any_key(Builder *b, Match *x, Expr *condition) {
  Module *m = b->m;
  if (!(condition->axes & axis_set(x->keys)))
    return condition;
  Axes frame = expr_frame(x, condition), rows = axes_range(&frame, 0, WIDTH);
  Value *input = build_expr(b, x, condition, &frame);
  Value *none = build_scalar_expr(b, x, expr_constant(x, condition->element, 0));
  Op *reduce =
      build_op(b, OP_REDUCE, VALUES(input, none), TYPES(frame_type(m, &rows, condition->element)),
               DICTIONARY(m, {"dimensions", attr_int_list(m, INTS(WIDTH))}));
  Builder inside = builder_at_end(m, op_body(reduce), b->origin);
  Value *lhs = block_add_argument(m, inside.block, none->type, b->origin);
  Value *rhs = block_add_argument(m, inside.block, none->type, b->origin);
  build_op(&inside, OP_YIELD, VALUES(build_binary(&inside, OP_OR, lhs, rhs)), NO_TYPES, NULL);
  return tensor_expr(x, reduce->results, rows);
}

static double second_beta(const Match *x) {
  return x->second->kind == OP_GEMM_BIAS ? op_float(x->second, "beta", 0) : 0;
}

static bool scales_result(const Match *x) { return !x->dropout && x->softmax.gain != 1; }

/* What follows the op: the selects that hide its NaNs, and the second product's alpha and bias. */
static Expr *finish_result(Builder *b, Match *x, Expr *result) {
  const Type *f32 = type_float(b->m, FORMAT_F32);
  if (x->shield && x->peeled.may_empty_rows && !x->softmax.zeroes_empty_rows)
    result =
        expr_apply(x, OP_SELECT, build_any_key(b, x, x->shield), result, expr_constant(x, f32, 0));
  if (scales_result(x))
    result = expr_apply(x, OP_MULTIPLY, result, expr_constant(x, f32, x->softmax.gain), NULL);
  if (second_beta(x) == 0)
    return result;
  Expr *bias = expr_convert(x, tensor_expr(x, op_operand(x->second, 2), *x->result.frame), f32);
  if (second_beta(x) != 1)
    bias = expr_apply(x, OP_MULTIPLY, bias, expr_constant(x, f32, second_beta(x)), NULL);
  return expr_apply(x, OP_ADD, result, bias, NULL);
}

static void replace(Builder *b, Match *x, Term old, Expr *fused) {
  Term term = {build_expr(b, x, fused, old.frame), old.frame};
  PUSH(&x->arena, x->replacements,
       (Replacement){old.value, build_arranged_like(b, &x->space, term, old)});
}

/* In a row without keys, the op's sum and log-sum-exp are NaN if its result is, and otherwise
 * `sound`. The program's are NaN unless it guards its maximum. */
static Expr *mend_empty_rows(Match *x, Expr *e, Expr *max, double sound) {
  Module *m = x->space.m;
  bool guarded = x->softmax.guards_max;
  if (guarded == x->softmax.zeroes_empty_rows || !x->peeled.may_empty_rows)
    return e;
  const Attr *attrs = DICTIONARY(m, {"comparison_direction", attr_enum(m, &direction_enum, "EQ")});
  Expr *least = expr_constant(x, e->element, guarded ? -INFINITY : sound);
  Expr *empty = expr_create(
      x,
      (Expr){EXPR_OP, type_integer(m, 1), .op = OP_COMPARE, attrs, 2, {guarded ? max : e, least}});
  return expr_apply(x, OP_SELECT, empty, expr_constant(x, e->element, guarded ? sound : NAN), e);
}

/* All three are replaced whether or not anything else uses them. Unused results go afterwards. */
static void replace_statistics(Builder *b, Match *x, const Attention *a, Axes frame) {
  const Softmax *softmax = &x->softmax;
  Expr *max = tensor_expr(x, a->tensors[ROW_MAX], frame);
  Expr *least = expr_constant(x, max->element, softmax->least_max);
  replace(b, x, softmax->max,
          isfinite(softmax->least_max) ? expr_apply(x, OP_MAXIMUM, max, least, NULL) : max);
  replace(b, x, softmax->sum,
          mend_empty_rows(x, tensor_expr(x, a->tensors[SUM_EXP], frame), max, 0));
  for (size_t i = 0; i < softmax->log_sums.count; i++)
    replace(b, x, softmax->log_sums.at[i],
            mend_empty_rows(x, tensor_expr(x, a->tensors[STATS], frame), max, -INFINITY));
}

void build_fused(Match *x) {
  Module *m = x->space.m;
  const Type *f32 = type_float(m, FORMAT_F32), *results[ATTENTION_TENSORS] = {0};
  Builder b = builder_at_end(m, x->built = block_create(m), x->second->origin);
  Value *tensors[ATTENTION_TENSORS] = {0};
  ValueList captures = {0};
  build_operands(&b, x, tensors);
  Block *rewrite = x->peeled.first == x->peeled.last ? NULL : build_rewrite(&b, x, &captures);

  /* The result is rounded once, so it stays in f32 if anything is still to be done to it. */
  bool final = term_element(x->result) == x->element && !scales_result(x) && second_beta(x) == 0;
  Axes output = matrix_frame(x, OUTPUT), rows = output;
  rows.at[WIDTH] = NULL;
  results[OUTPUT] = frame_type(m, &output, final ? x->element : f32);
  results[STATS] = results[ROW_MAX] = results[SUM_EXP] = frame_type(m, &rows, f32);
  Op *op = build_attention(&b, tensors, results, AS_VALUES(captures), build_attrs(m, x));
  if (rewrite)
    region_append(op->regions, rewrite);

  Attention a = attention_of(op);
  replace(&b, x, x->result, finish_result(&b, x, tensor_expr(x, a.tensors[OUTPUT], output)));
  replace_statistics(&b, x, &a, rows);
}
