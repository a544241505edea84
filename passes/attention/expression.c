/* Reads elementwise ops as expressions, and builds those again as tensors or as the op's region. */
#include "match.h"

static void measure(Expr *e) {
  e->axes = e->kind == EXPR_POSITION                          ? axis_set(e->axis)
            : e->kind == EXPR_TENSOR || e->kind == EXPR_SCORE ? axes_set(e->term.frame)
                                                              : 0;
  for (int i = 0; i < e->count; i++) {
    e->axes |= e->operands[i]->axes;
    e->scored |= e->operands[i]->scored;
  }
  e->is_small = e->kind == EXPR_TENSOR;
  for (int i = 0; i < e->count; i++)
    e->is_small |= !e->scored && e->operands[i]->is_small && e->operands[i]->axes == e->axes;
}

void measure_exprs(Match *x) {
  for (size_t i = 0; i < x->all_exprs.count; i++)
    measure(x->all_exprs.at[i]);
}

Expr *expr_create(Match *x, Expr expr) {
  Expr *e = arena_copy(&x->arena, &expr, sizeof expr);
  measure(e);
  PUSH(&x->arena, x->all_exprs, e);
  return e;
}

static const Type *widened(Module *m, const Type *element) {
  return is_plain_float(element) ? type_float(m, FORMAT_F32) : element;
}

Expr *expr_constant(Match *x, const Type *element, double number) {
  Module *m = x->space.m;
  Expr e = {EXPR_CONSTANT, widened(m, element)};
  scalar_store(e.element, &e.bits,
               scalar_convert(type_float(m, FORMAT_F64), e.element, (Scalar){.real = number}));
  return expr_create(x, e);
}

Expr *expr_apply(Match *x, OpKind op, Expr *first, Expr *second, Expr *third) {
  const Type *element = widened(x->space.m, (second ? second : first)->element);
  return expr_create(x, (Expr){EXPR_OP, element, .op = op, .count = 1 + !!second + !!third,
                               .operands = {first, second, third}});
}

Expr *expr_convert(Match *x, Expr *input, const Type *element) {
  return input->element == element ? input
                                   : expr_create(x, (Expr){EXPR_OP, element, .op = OP_CONVERT,
                                                           .count = 1, .operands = {input}});
}

Expr *expr_past_widening(Expr *e) {
  while (expr_is(e, OP_CONVERT) && is_widening(e->operands[0]->element, e->element))
    e = e->operands[0];
  return e;
}

static Expr *read_term(Match *x, Term term, int depth);

static Expr *read_op(Match *x, Term term, int depth) {
  const Op *op = term_op(term);
  Expr e = {EXPR_TENSOR, term_element(term), term}, *scores;
  if (!op)
    return expr_create(x, e);
  if (op_is_product(op) && (scores = open_first_product(x, term)))
    return scores;
  if (uniform_bits(x->space.m, &x->finder->globals, term.value, &e.bits)) {
    e.kind = EXPR_CONSTANT;
  } else if ((op->kind == OP_IOTA || op->kind == OP_DYNAMIC_IOTA) && is_real(e.element)) {
    e.axis = term.frame->at[op_integer(op, "iota_dimension", 0)];
    e.kind = e.axis ? EXPR_POSITION : EXPR_CONSTANT;
  } else if (op_is_real_elementwise(op) && depth && x->all_exprs.count < MAX_EXPRS) {
    e = (Expr){EXPR_OP, e.element, term, .op = op->kind, op->attrs, op->operand_count};
    for (int i = 0; i < e.count; i++)
      e.operands[i] = read_term(x, term_operand(term, i), depth - 1);
    if (e.count == 1 && e.op == OP_CONVERT && e.operands[0]->scored && is_plain_float(e.element) &&
        is_plain_float(e.operands[0]->element))
      return e.operands[0];
  }
  return expr_create(x, e);
}

/* What a term has been read as. */
typedef struct Known {
  Term term;
  Expr *expr;
  struct Known *next; /* Of the same value, in another frame. */
} Known;

static Expr *read_term(Match *x, Term term, int depth) {
  term = term_past_views(&x->space, term);
  for (const Known *known = map_get_of(&x->exprs, term.value); known; known = known->next)
    if (terms_equal(known->term, term))
      return known->expr;
  Known known = {term, read_op(x, term, depth)};
  void **slot = map_slot_of(&x->arena, &x->exprs, term.value);
  known.next = *slot;
  *slot = arena_copy(&x->arena, &known, sizeof known);
  return known.expr;
}

Expr *expr_of(Match *x, Term term) { return read_term(x, term, MAX_EXPR_DEPTH); }

/* Building */

typedef struct Writer {
  Builder *b;
  Match *x;
  Axes frame;       /* That of every value. In a region it is empty. */
  Builder *outside; /* Only while the region is built. */
  ValueList *captures;
  Map written;
} Writer;

static Value *build_scalar(Builder *b, const Expr *constant, const Type *element) {
  const Type *type = type_tensor(b->m, (Ints){0}, element);
  uint64_t bits = constant->bits;
  if (element != constant->element)
    scalar_store(element, &bits, scalar_load(constant->element, &constant->bits));
  return build_value(b, OP_CONSTANT, NO_VALUES, type,
                     DICTIONARY(b->m, {"value", attr_dense(b->m, type, &bits, 1)}));
}

static Value *write_expr(Writer *w, Expr *e, const Type *element);

/* What depends on the scores holds its 16-bit floats in f32, unless it needs their bits. */
static Value *write_op(Writer *w, const Expr *e) {
  Module *m = w->b->m;
  bool wide = e->scored || !e->term.value,
       casts = e->op == OP_CONVERT || e->op == OP_BITCAST_CONVERT;
  Value *operands[3];
  for (int i = 0; i < e->count; i++) {
    const Type *element = e->operands[i]->element;
    element = e->term.value && e->op == OP_BITCAST_CONVERT
                  ? operand_type(e->term.value->op, 0)->element
              : wide ? widened(m, element)
                     : element;
    operands[i] = write_expr(w, e->operands[i], element);
  }
  return build_value(w->b, e->op, (Values){operands, (size_t)e->count},
                     frame_type(m, &w->frame, wide && !casts ? widened(m, e->element) : e->element),
                     dictionary_with(m, e->attrs, "broadcast_dimensions", NULL));
}

static Value *write_tensor(Writer *w, const Expr *e) {
  Space *s = &w->x->space;
  if (e->kind == EXPR_POSITION)
    return build_arranged(w->b, s, build_iota(w->b, s, e->axis, e->element), &w->frame);
  /* A value that was broadcast before it was computed is computed anew, and smaller. */
  bool exists = e->term.value && axes_set(e->term.frame) == e->axes;
  return exists ? build_arranged(w->b, s, e->term, &w->frame) : write_op(w, e);
}

static Value *write_in_region(Writer *w, Expr *e) {
  Match *x = w->x;
  Block *region = w->b->block;
  if (e == x->peeled.first)
    return region->arguments.at[SCORE_ARGUMENT];
  for (int i = 0; e->kind == EXPR_POSITION && i < ATTENTION_RANK; i++)
    if (axis_equals(e->axis, x->frame.at[i]))
      return build_convert(w->b, region->arguments.at[FIRST_POSITION_ARGUMENT + i], e->element);
  if (e->kind == EXPR_OP && !e->is_small)
    return write_op(w, e);
  Value *capture = build_broadcastable(w->outside, x, e, 0);
  PUSH(&x->arena, *w->captures, capture);
  return block_add_argument(w->b->m, region,
                            type_tensor(w->b->m, (Ints){0}, capture->type->element), w->b->origin);
}

static Value *write_expr(Writer *w, Expr *e, const Type *element) {
  if (e->kind == EXPR_CONSTANT)
    return build_arranged(w->b, &w->x->space, (Term){build_scalar(w->b, e, element), &(Axes){0}},
                          &w->frame);
  Value *value = map_get_of(&w->written, e);
  if (!value) {
    value = w->outside ? write_in_region(w, e) : write_tensor(w, e);
    *map_slot_of(&w->x->arena, &w->written, e) = value;
  }
  return build_convert(w->b, value, element);
}

Value *build_expr(Builder *b, Match *x, Expr *e, const Axes *frame) {
  return write_expr(&(Writer){b, x, *frame}, e, e->element);
}

Axes expr_frame(const Match *x, const Expr *e) {
  Axes frame = x->frame;
  for (int i = 0; i < frame.count; i++)
    frame.at[i] = axis_set(frame.at[i]) & e->axes ? frame.at[i] : NULL;
  return frame;
}

Value *build_broadcastable(Builder *b, Match *x, Expr *e, int least_rank) {
  Axes frame = expr_frame(x, e);
  int rank = MAX(least_rank, e->term.value ? e->term.frame->count : 0), first = 0;
  while (frame.count - first > rank && !frame.at[first])
    first++;
  frame = axes_range(&frame, first, frame.count);
  return build_expr(b, x, e, &frame);
}

Block *build_rewrite(Builder *b, Match *x, ValueList *captures) {
  Module *m = b->m;
  const Type *f32 = type_float(m, FORMAT_F32);
  Builder inside = builder_at_end(m, block_create(m), b->origin);
  block_add_argument(m, inside.block, type_tensor(m, (Ints){0}, f32), b->origin);
  for (int i = 0; i < ATTENTION_RANK; i++) {
    int64_t length = axis_length(x->frame.at[i]);
    const Type *position = type_integer(m, length >= 0 && length <= INT32_MAX ? 32 : 64);
    block_add_argument(m, inside.block, type_tensor(m, (Ints){0}, position), b->origin);
  }
  Writer w = {&inside, x, .outside = b, .captures = captures};
  build_op(&inside, OP_YIELD, VALUES(write_expr(&w, x->peeled.last, f32)), NO_TYPES, NULL);
  return inside.block;
}
