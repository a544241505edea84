/* Takes from the scores' expression what the op can say without a region, where kernels are faster.
 *
 * The op applies a scale, a bias, its region, and then the band and the lengths. So the first two
 * come off the inner end of the expression, and masks off the outer end. */
#include "match.h"

#include <math.h>

/* A finite fill this low leaves its key no weight, next to any key with an ordinary score. */
#define VANISHING_FILL (-1e30)
#define ORDINARY_CONSTANT 1e4

enum { MAX_CONDITIONS = 256 };
enum { BANDS = 1, FINITE_FILLS = 2, LENGTHS = 4 };

typedef struct Peeler {
  Match *x;
  Peeled *peeled;
  int allowed, taken;
  int budget;
} Peeler;

/* The only operand that depends on the scores, or -1. */
static int scored_side(const Expr *e) {
  int side = -1, count = 0;
  for (int i = 0; i < e->count; i++)
    if (e->operands[i]->scored) {
      side = i;
      count++;
    }
  return count == 1 ? side : -1;
}

/* The operand that the op multiplies or divides the scores by. */
static Expr *scale_of(const Expr *e) {
  int side = scored_side(e);
  return side >= 0 && (expr_is(e, OP_MULTIPLY) || (expr_is(e, OP_DIVIDE) && side == 0))
             ? e->operands[!side]
             : NULL;
}

/* Masks */

/* What taking a mask with this fill would need, which later ops multiply by `gain`. 0 if none can.
 */
static int fill_needs(const Peeler *p, const Type *element, double fill, double gain) {
  int needs =
      fill == -INFINITY ? BANDS
      : is_plain_float(element) && fill * gain <= MAX(VANISHING_FILL, lowest_finite(element) / 2)
          ? BANDS | FINITE_FILLS
          : 0;
  return needs & FINITE_FILLS & ~p->allowed ? 0 : needs;
}

static bool take_band(Peeler *p, Band band, int needs) {
  Band *all = &p->peeled->band;
  if (!(p->allowed & BANDS) || (all->anchor && band.anchor && all->anchor != band.anchor))
    return false;
  *all = (Band){MAX(all->low, band.low), MIN(all->high, band.high), MAX(all->anchor, band.anchor)};
  p->taken |= needs;
  return true;
}

/* Takes j < length, where the length may differ from one batch to the next. */
static bool take_length(Peeler *p, const Expr *compare, bool keeps) {
  if (!(p->allowed & LENGTHS) || p->peeled->length || !expr_is(compare, OP_COMPARE))
    return false;
  const char *direction = attr_enum_name(dictionary_get(compare->attrs, "comparison_direction"));
  /* If the smaller side is kept, which that is. The opposite of < is >=. */
  bool strict = (direction[1] == 'T') == keeps;
  int side = (direction[0] == 'G') == keeps;
  Expr *length = compare->operands[!side];
  const Type *type = length->element;
  int64_t offset;
  if (is_listed(direction, "EQ NE") ||
      !expr_is_key_position(p->x, compare->operands[side], &offset) ||
      length->axes & ~axis_set(p->x->frame.at[BATCH]) || type->kind != TYPE_INTEGER ||
      (type_is_unsigned(type) && type->width == 64) || axis_length(p->x->keys) > INT32_MAX ||
      axis_length(p->x->frame.at[ROW]) > INT32_MAX)
    return false;
  p->peeled->length = length;
  p->peeled->length_margin = offset - !strict;
  p->taken |= LENGTHS;
  return true;
}

/* A key is kept where the condition equals `keeps`. Gives what is left of it, in the same sense. */
static Expr *take_conditions(Peeler *p, Expr *condition, bool keeps, int needs) {
  Band band;
  if (p->budget-- <= 0)
    return condition;
  if ((expr_band(p->x, condition, keeps, &band, &(double){0}) && take_band(p, band, needs)) ||
      (!(needs & FINITE_FILLS) && take_length(p, condition, keeps)))
    return NULL;
  bool inverts = expr_is(condition, OP_NOT);
  if (!inverts && !expr_is(condition, keeps ? OP_AND : OP_OR))
    return condition;
  Expr *a = take_conditions(p, condition->operands[0], keeps != inverts, needs);
  Expr *b = inverts ? NULL : take_conditions(p, condition->operands[1], keeps, needs);
  if (a == condition->operands[0] && b == condition->operands[1])
    return condition;
  return a && (b || inverts) ? expr_apply(p->x, condition->op, a, b, NULL) : a ? a : b;
}

static Expr *with_operands(Peeler *p, Expr *e, Expr *a, Expr *b, Expr *c) {
  return a == e->operands[0] && b == e->operands[1] && c == e->operands[2]
             ? e
             : expr_apply(p->x, e->op, a, b, c);
}

/* The same for a mask that is added with this sign. */
static Expr *take_addend(Peeler *p, Expr *whole, double sign, double gain) {
  Expr *e = expr_past_widening(whole);
  Band band;
  double fill = -sign * INFINITY;
  int needs;
  if (p->budget-- <= 0 || !is_plain_float(e->element))
    return whole;
  if (expr_band(p->x, e, 0, &band, &fill) &&
      (needs = fill_needs(p, e->element, sign * fill, gain)) && take_band(p, band, needs))
    return NULL;
  Expr *rest = e, *a = e->operands[0], *b = e->operands[1], *c = e->operands[2];
  if (expr_is(e, OP_ADD)) {
    a = take_addend(p, a, sign, gain);
    b = take_addend(p, b, sign, gain);
    rest = a && b ? with_operands(p, e, a, b, NULL) : a ? a : b;
  } else if (expr_is(e, OP_SELECT) && b->kind == EXPR_CONSTANT && c->kind == EXPR_CONSTANT) {
    bool keeps = expr_number(b) == 0;
    if (expr_number(keeps ? b : c) == 0 && sign * expr_number(keeps ? c : b) == -INFINITY)
      rest = (a = take_conditions(p, a, keeps, BANDS)) ? with_operands(p, e, a, b, c) : NULL;
  }
  return rest == e ? whole : rest;
}

/* Goes inward for as long as the ops keep a score of -inf as it is. */
static Expr *take_masks(Peeler *p, Expr *e, double gain) {
  int side = scored_side(e);
  if (side < 0 || !is_plain_float(e->element))
    return e;
  Expr *operands[] = {e->operands[0], e->operands[1], e->operands[2]}, *scale = scale_of(e);
  Expr **mask = NULL;
  if (expr_is(e, OP_SELECT) && side && operands[3 - side]->kind == EXPR_CONSTANT) {
    const Expr *fill = operands[3 - side];
    int needs = fill_needs(p, fill->element, expr_number(fill), gain);
    if (!needs)
      return e;
    mask = &operands[0];
    *mask = take_conditions(p, *mask, side == 1, needs);
    /* What is left of a finite fill must keep the scores that it hides. */
    p->taken |= needs & FINITE_FILLS;
  } else if (expr_is(e, OP_ADD) || (expr_is(e, OP_SUBTRACT) && side == 0)) {
    mask = &operands[!side];
    *mask = take_addend(p, *mask, e->op == OP_ADD ? 1 : -1, gain);
  } else if (scale && scale->kind == EXPR_CONSTANT && isnormal(expr_number(scale)) &&
             expr_number(scale) > 0) {
    gain = e->op == OP_DIVIDE ? gain / expr_number(scale) : gain * expr_number(scale);
  } else {
    return e;
  }
  operands[side] = take_masks(p, operands[side], gain);
  return mask && !*mask ? operands[side]
                        : with_operands(p, e, operands[0], operands[1], operands[2]);
}

/* Whether the expression only scales or squashes the scores, and so masks no key. */
static bool is_tame(Match *x, Expr *e) {
  if (e->kind == EXPR_SCORE || e->visit == x->visit)
    return true;
  e->visit = x->visit;
  bool scales = scale_of(e);
  if (!e->scored || !(scales || e->op == OP_ADD || e->op == OP_SUBTRACT || e->op == OP_NEGATE ||
                      e->op == OP_TANH || e->op == OP_LOGISTIC || e->op == OP_CLAMP ||
                      e->op == OP_MINIMUM || e->op == OP_MAXIMUM))
    return false;
  for (int i = 0; i < e->count; i++) {
    Expr *operand = e->operands[i];
    if (!(operand->scored                  ? is_tame(x, operand)
          : operand->kind == EXPR_CONSTANT ? fabs(expr_number(operand)) <= ORDINARY_CONSTANT
                                           : scales && !operand->axes))
      return false;
  }
  return true;
}

/* The first row must reach up to key 0, and the last down to the last key. */
static bool rows_keep_keys(const Match *x, Band band) {
  int64_t extra = extra_keys(x);
  if (band.anchor == FROM_BOTTOM)
    return band.high == INT64_MAX && band.low <= 0;
  return band.low <= band.high && band.high >= 0 &&
         (band.low == INT64_MIN || (extra != DYNAMIC && band.low <= extra));
}

/* The op's band holds the diagonal that it counts from. With lengths, the bottom one moves. */
static bool align_band(const Match *x, Band *band, bool has_lengths) {
  int64_t extra = extra_keys(x);
  bool holds_own = band->low <= 0 && band->high >= 0;
  if (band->anchor != FROM_TOP)
    return holds_own && !(band->anchor && has_lengths);
  if (has_lengths || extra == DYNAMIC || !extra || band->low > extra || band->high < extra ||
      (holds_own && band->high != extra))
    return holds_own;
  *band = (Band){band->low == INT64_MIN ? INT64_MIN : band->low - extra,
                 band->high == INT64_MAX ? INT64_MAX : band->high - extra, FROM_BOTTOM};
  return true;
}

static bool try_masks(Match *x, int allowed) {
  Peeled *peeled = &x->peeled;
  *peeled = (Peeled){.scale = 1, .band = WHOLE_BAND};
  Peeler p = {x, peeled, allowed, .budget = MAX_CONDITIONS};
  peeled->last = take_masks(&p, x->chain, 1);
  x->visit++;
  peeled->may_empty_rows =
      peeled->length || !rows_keep_keys(x, peeled->band) || !is_tame(x, peeled->last);
  if (allowed & FINITE_FILLS && (!(p.taken & FINITE_FILLS) || peeled->may_empty_rows))
    return false;
  return align_band(x, &peeled->band, peeled->length);
}

/* The scale and the bias */

static void count_users(Match *x, Expr *e, const Expr *used, Expr **user, int *count) {
  if (!e->scored || e->visit == x->visit)
    return;
  e->visit = x->visit;
  for (int i = 0; i < e->count; i++)
    if (e->operands[i] == used) {
      *user = e;
      ++*count;
    } else {
      count_users(x, e->operands[i], used, user, count);
    }
}

/* The op that the region would start with, if nothing else there needs the score. */
static Expr *next_op(Match *x) {
  Expr *user = NULL;
  int count = 0;
  x->visit++;
  count_users(x, x->peeled.last, x->peeled.first, &user, &count);
  return count == 1 ? user : NULL;
}

static bool take_scale(Match *x, const Expr *e) {
  Peeled *peeled = &x->peeled;
  Expr *factor = scale_of(e);
  if (factor && factor->kind != EXPR_CONSTANT && !factor->axes) {
    const Type *f32 = type_float(x->space.m, FORMAT_F32);
    Expr *before = peeled->scale_tensor;
    peeled->scale_tensor =
        !before && e->op == OP_MULTIPLY
            ? expr_convert(x, factor, f32)
            : expr_apply(x, e->op, before ? before : expr_constant(x, f32, 1), factor, NULL);
    return true;
  }
  double number = expr_is(e, OP_NEGATE)                     ? -1
                  : factor && factor->kind == EXPR_CONSTANT ? expr_number(factor)
                                                            : NAN;
  double scale = e->op == OP_DIVIDE ? peeled->scale / number : peeled->scale * number;
  if (isnormal((float)scale))
    peeled->scale = scale;
  return isnormal((float)scale);
}

/* A bias with more elements than its sources is cheaper to compute in the region than to read. */
static bool take_bias(Match *x, const Expr *e) {
  int side = scored_side(e);
  if (side < 0 || !(expr_is(e, OP_ADD) || (expr_is(e, OP_SUBTRACT) && side == 0)))
    return false;
  Expr *bias = expr_past_widening(e->operands[!side]);
  if (!bias->is_small && bias->axes & axis_set(x->frame.at[ROW]) && bias->axes & axis_set(x->keys))
    return false;
  if (e->op == OP_SUBTRACT)
    bias = expr_apply(x, OP_NEGATE, e->operands[!side], NULL, NULL);
  x->peeled.bias = bias;
  return true;
}

void peel_chain(Match *x) {
  static const int attempts[] = {BANDS | FINITE_FILLS, BANDS | LENGTHS, BANDS, LENGTHS, 0};
  for (size_t i = 0; i < COUNT_OF(attempts); i++)
    if (try_masks(x, attempts[i]))
      break;
  Peeled *peeled = &x->peeled;
  peeled->first = x->score;
  Expr *next;
  while ((next = next_op(x)) && take_scale(x, next))
    peeled->first = next;
  if (next && take_bias(x, next))
    peeled->first = next;
}
