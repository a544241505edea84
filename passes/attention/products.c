/* Gives the dimensions of attention's two products their roles, and finds Q, K and V behind them.
 */
#include "dialects/product.h"
#include "match.h"

enum { MAX_WIDTH = 512, MAX_OPERAND_STEPS = 32 };

/* The axes of the product's result that come from one operand alone. */
static Axes free_axes(Module *m, Term product, int side) {
  Product roles = product_of(m, product.value->op);
  int end = product.frame->count - (side == LHS ? (int)roles.free[RHS].count : 0);
  return axes_range(product.frame, end - (int)roles.free[side].count, end);
}

/* Gives the operands their frames, and returns the new axis that the product sums over. */
static Axis *open_product(Space *s, Term product, Term operands[2]) {
  const Op *op = product.value->op;
  Product roles = product_of(s->m, op);
  Axes summed = {(int)roles.contracting[LHS].count};
  for (int i = 0; i < summed.count; i++)
    summed.at[i] = axis_create(s, (Extent){op_operand(op, LHS), (int)roles.contracting[LHS].at[i]});
  for (int side = LHS; side <= RHS; side++) {
    const Type *type = operand_type(op, side);
    Axes frame = {type_rank(type)}, own = free_axes(s->m, product, side);
    for (size_t i = 0; i < roles.batch[side].count; i++)
      if (type->shape.at[roles.batch[side].at[i]] != 1)
        frame.at[roles.batch[side].at[i]] = product.frame->at[i];
    for (int i = 0; i < own.count; i++)
      frame.at[roles.free[side].at[i]] = own.at[i];
    for (int i = 0; i < summed.count; i++)
      frame.at[roles.contracting[side].at[i]] = summed.at[i];
    operands[side] = (Term){op_operand(op, side), frame_copy(s, frame)};
  }
  return axis_join(s, summed);
}

void open_second_product(Match *x, int weights_side) {
  Term operands[2];
  x->result = term_create(&x->space, x->second->results);
  x->keys = open_product(&x->space, x->result, operands);
  x->weights = operands[weights_side];
  x->matrices[VALUE] = operands[!weights_side];
  x->width = axis_join(&x->space, free_axes(x->space.m, x->result, !weights_side));
}

static AxisSet score_axes(const Match *x) {
  return (axes_set(x->result.frame) & ~axis_set(x->width)) | axis_set(x->keys);
}

/* The side of a multiplication or division that is one number for all elements, or -1. */
static int scale_side(Match *x, Term term) {
  bool divides = term_made_by(term, OP_DIVIDE);
  if ((!divides && !term_made_by(term, OP_MULTIPLY)) || !has_one_use(term.value) ||
      !is_plain_float(term_element(term)))
    return -1;
  for (int side = 1; side >= divides; side--) {
    Term factor = term_past_views(&x->space, term_operand(term, side));
    if (term_number(x, factor, &(double){0}) || !axes_set(factor.frame))
      return side;
  }
  return -1;
}

/* Looks for the smallest tensor behind a matrix, which is what shows grouped heads. If `scores` is
 * given, it takes over any scale. Transposes with nothing to find behind them stay as written. */
static Term find_matrix(Match *x, Term term, Expr **scores) {
  Term found = term;
  for (int i = 0; i < MAX_OPERAND_STEPS && term_op(term); i++) {
    OpKind kind = term.value->op->kind;
    int side = scores ? scale_side(x, term) : -1;
    if (side >= 0)
      *scores = expr_apply(x, kind, *scores, expr_of(x, term_operand(term, side)), NULL);
    bool widens =
        kind == OP_CONVERT && is_widening(term_element(term_operand(term, 0)), term_element(term));
    term = side >= 0 || widens ? term_operand(term, side == 0) : term_before_view(&x->space, term);
    if (term.value && kind != OP_TRANSPOSE)
      found = term;
  }
  return found;
}

static Expr *scaled(Match *x, Expr *e, double factor) {
  return factor == 1 ? e
                     : expr_apply(x, OP_MULTIPLY, e, expr_constant(x, e->element, factor), NULL);
}

Expr *open_first_product(Match *x, Term product) {
  Module *m = x->space.m;
  const Type *f32 = type_float(m, FORMAT_F32);
  if (x->first || axes_set(product.frame) != score_axes(x))
    return NULL;
  Term operands[2];
  x->first = product.value->op;
  x->scores = product;
  x->depth = open_product(&x->space, product, operands);
  Axes left = free_axes(m, product, LHS);
  x->key_side = axes_set(&left) & axis_set(x->keys) ? LHS : RHS;

  x->score = expr_create(x, (Expr){EXPR_SCORE, f32, product, .scored = true});
  Expr *scores = x->score;
  x->matrices[QUERY] = find_matrix(x, operands[!x->key_side], &scores);
  x->matrices[KEY] = find_matrix(x, operands[x->key_side], &scores);
  x->matrices[VALUE] = find_matrix(x, x->matrices[VALUE], NULL);
  scores = scaled(x, scores, op_float(x->first, "alpha_real", 1));
  double beta = x->first->kind == OP_GEMM_BIAS ? op_float(x->first, "beta", 0) : 0;
  if (beta == 0)
    return scores;
  Expr *bias = expr_of(x, (Term){op_operand(x->first, 2), product.frame});
  bias = is_plain_float(bias->element) ? bias : expr_convert(x, bias, f32);
  return expr_apply(x, OP_ADD, scores, scaled(x, bias, beta), NULL);
}

static bool fits_in(const Type *from, const Type *to) {
  return from == to || is_widening(from, to);
}

const char *check_products(Match *x) {
  Module *m = x->space.m;
  const Type *f32 = type_float(m, FORMAT_F32);
  if (x->space.crowded)
    return "the tensors have too many dimensions";
  if (!x->first)
    return "the scores do not come from a product through elementwise ops alone";
  Axes own = free_axes(m, x->scores, x->key_side);
  if (axis_set(x->keys) & ~axes_set(&own))
    return "the keys are mixed with other axes of the first product";
  /* The weights are rounded to this type, so it is never narrower than the program has it. */
  x->element = operand_type(x->second, LHS)->element;
  if (!is_plain_float(x->element) || !is_plain_float(x->first->results->type->element) ||
      !is_plain_float(x->second->results->type->element) ||
      !fits_in(term_element(x->matrices[QUERY]), f32) ||
      !fits_in(term_element(x->matrices[KEY]), f32))
    return "the products must compute in f16, bf16 or f32";
  for (int i = QUERY; i <= KEY; i++)
    x->element = fits_in(term_element(x->matrices[i]), x->element) ? x->element : f32;
  int64_t depth = axis_length(x->depth), width = axis_length(x->width);
  if (MIN(depth, width) < 1 || MAX(depth, width) > MAX_WIDTH)
    return "the head widths must be static, and from 1 to 512";
  return ints_product(x->first->results->type->shape) ? NULL : "there are no scores";
}

/* Any axes that Q alone has can be the rows. Long ones fill the tiles. But a mask has more say, and
 * most of all one that is made from positions, since that may be a band. */
static double merit_as_rows(const Match *x, const Axis *rows, AxisSet candidates) {
  enum { FOR_A_MASK = 64, FOR_POSITIONS = 4096 };
  AxisSet keys = axis_set(x->keys);
  int preference = 1;
  for (size_t i = 0; i < x->all_exprs.count; i++) {
    const Expr *e = x->all_exprs.at[i];
    if (!e->scored && (e->axes & (candidates | keys)) == (axis_set(rows) | keys))
      preference = MAX(preference, e->is_small ? FOR_A_MASK : FOR_POSITIONS);
  }
  return estimated_size(axis_length(rows)) * preference;
}

static Axis *join_range(Match *x, const Axes *digits, int first, int end) {
  return axis_join(&x->space, axes_range(digits, first, end));
}

static Axis *choose_rows(Match *x, const Axes *of_query) {
  AxisSet candidates = axes_set(of_query) & ~axes_set(x->matrices[VALUE].frame);
  Axis *best = NULL;
  double most = 0;
  for (int i = 0; i < of_query->count; i++) {
    Axes digits = axis_digits(of_query->at[i]);
    for (int first = digits.count; first-- > 0 && digits.at[first]->bit & candidates;) {
      Axis *rows = first ? join_range(x, &digits, first, digits.count) : of_query->at[i];
      double merit = merit_as_rows(x, rows, candidates);
      if (merit >= most) {
        most = merit;
        best = rows;
      }
    }
  }
  return best;
}

/* How many of the digits there are, up to the last that is in the set. */
static int reach_of(const Axes *digits, AxisSet set) {
  int count = digits->count;
  while (count && !(digits->at[count - 1]->bit & set))
    count--;
  return count;
}

/* The heads start at the last axis that K or V has, so that those after it form their groups. But
 * the first of several batch dimensions stays in the batch, and the last stays in the heads. */
static int count_batch_digits(const Match *x, const Axes *outer, const Axes *batch) {
  int shared =
      reach_of(outer, axes_set(x->matrices[KEY].frame) | axes_set(x->matrices[VALUE].frame));
  int all = axes_digits(batch).count, first = axis_digits(batch->at[0]).count;
  if (batch->count < 2)
    return MAX(shared - 1, MIN(all, 1));
  int count = MAX(shared - 1, first);
  return shared > all ? count : MIN(count, all - axis_digits(batch->at[batch->count - 1]).count);
}

void choose_frame(Match *x) {
  Module *m = x->space.m;
  x->space.frozen = true;
  measure_exprs(x);
  Axes of_key = free_axes(m, x->scores, x->key_side);
  Axes of_query = free_axes(m, x->scores, !x->key_side);
  Axes batch =
      axes_range(x->scores.frame, 0, x->scores.frame->count - of_key.count - of_query.count);
  Axis *rows = choose_rows(x, &of_query);
  Axes outer = axes_within(&AXES(axis_join(&x->space, batch), axis_join(&x->space, of_key),
                                 axis_join(&x->space, of_query)),
                           ~(axis_set(rows) | axis_set(x->keys)));
  int split = count_batch_digits(x, &outer, &batch);
  x->frame = AXES(join_range(x, &outer, 0, split), join_range(x, &outer, split, outer.count), rows,
                  x->keys);
}

Axes matrix_frame(Match *x, AttentionTensor matrix) {
  Axis *batch = x->frame.at[BATCH], *heads = x->frame.at[HEAD];
  if (matrix == QUERY || matrix == OUTPUT)
    return AXES(batch, heads, x->frame.at[ROW], matrix == QUERY ? x->depth : x->width);
  /* Only trailing digits may be left out: those repeat a head for its neighbours. */
  Axes digits = axis_digits(heads);
  heads = join_range(x, &digits, 0, reach_of(&digits, axes_set(x->matrices[matrix].frame)));
  return AXES(batch, heads, x->keys, matrix == KEY ? x->depth : x->width);
}
