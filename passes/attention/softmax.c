/* Finds the softmax in the weights that the second product takes.
 *
 *   weights = exp(s - max) / sum, exp(s - max - log(sum)) or exp(s - (log(sum) + max)),
 *
 * times any constants and masks, in any order. The division may also follow the product. */
#include "match.h"

#include <math.h>

enum { MAX_DEPTH = 8, MAX_PARTS = 64, MAX_FOLLOWED_USES = 64 };

const char not_attention[] = "";
static const char other_axis[] =
    "a reduction is not over exactly the keys, or is broadcast back along another axis";
static const char other_tensor[] =
    "a reduction does not read the softmax's own elements, each in its row";

static const char late_factor[] = "the division after the second product has another tensor in it";

/* What a part of the weights holds. */
enum { EXPONENTIAL = 1, SUM = 2 };

/* A select, which may turn out to test for a row without keys. */
typedef struct Choice {
  Term condition;
  bool constant_if_true;
  int covers; /* If it is a factor, what its other value holds. Otherwise it guards a reduction. */
  bool is_late; /* It follows the second product. */
} Choice;

typedef struct Reader {
  Match *x;
  Softmax *softmax;
  Term exponential, denominator;
  LIST(Choice) choices;
  int budget;
  bool guards_sum, masks_sum, has_lossy_cast;
} Reader;

static Term plain(Reader *r, Term term) { return term_past_casts(&r->x->space, term); }
static Term operand(Reader *r, Term term, int index) { return plain(r, term_operand(term, index)); }

/* Which of the op's last two operands is a constant, or -1. */
static int constant_side(Reader *r, Term term, double *number) {
  int last = term.value->op->operand_count - 1;
  for (int i = last; i >= last - 1; i--)
    if (term_number(r->x, term_operand(term, i), number))
      return i;
  return -1;
}

static bool as_difference(Reader *r, Term term, Term *lhs, Term *rhs) {
  for (int side = 1; side >= 0 && term_made_by(term, OP_ADD); side--)
    if (term_made_by(operand(r, term, side), OP_NEGATE)) {
      *rhs = operand(r, operand(r, term, side), 0);
      *lhs = operand(r, term, !side);
      return true;
    }
  if (!term_made_by(term, OP_SUBTRACT))
    return false;
  *rhs = operand(r, term, 1);
  *lhs = operand(r, term, 0);
  return true;
}

/* Whether the term is a reduce that only applies this op, and from which number it starts. */
static bool reduces_by(Reader *r, Term term, OpKind kind, double *initial) {
  const Op *reduce = term_made_by(term, OP_REDUCE);
  if (!reduce || reduce->result_count != 1)
    return false;
  const Block *body = op_body(reduce);
  const Value *yielded = op_operand(body->last, 0);
  const Op *op = defined_by(yielded, kind);
  return op && !op_operand(op, 0)->op && !op_operand(op, 1)->op &&
         op_operand(op, 0) != op_operand(op, 1) && yielded->type->element == term_element(term) &&
         (is_plain_float(term_element(term)) || type_is_bool(term_element(term))) &&
         term_number(r->x, (Term){op_operand(reduce, 1)}, initial);
}

/* A guard changes a reduction's result only for a row without keys, whose maximum is -inf and whose
 * sum is 0. Any other row has a sum of at least 1. */
static bool is_guard(Term term, int holds, double constant) {
  const Type *element = term_element(term);
  switch (term.value->op->kind) {
  case OP_SELECT: return holds == SUM ? constant > 0 : isfinite(constant);
  case OP_MAXIMUM:
    return holds == SUM ? constant >= 0 && constant <= 1 : constant <= lowest_finite(element);
  default: return holds == SUM && constant >= 0 && constant < float_epsilon(element->format) / 2;
  }
}

/* Steps past the guards of a sum, or else of a maximum. */
static Term past_guards(Reader *r, Term term, int holds, bool *guarded) {
  for (int i = 0; i < MAX_DEPTH && term_op(term) && is_plain_float(term_element(term)); i++) {
    OpKind kind = term.value->op->kind;
    if (kind == OP_ABS && holds == SUM) {
      term = operand(r, term, 0);
      continue;
    }
    double constant;
    int side = kind == OP_SELECT || kind == OP_MAXIMUM || kind == OP_ADD
                   ? constant_side(r, term, &constant)
                   : -1;
    if (side < 0 || !is_guard(term, holds, constant))
      break;
    if (kind == OP_SELECT)
      PUSH(&r->x->arena, r->choices, (Choice){term_operand(term, 0), side == 1});
    *guarded |= holds == SUM ? constant > 0 : isfinite(constant);
    term = operand(r, term, kind == OP_SELECT ? 3 - side : !side);
  }
  return term;
}

static int read_factors(Reader *r, Term term, bool inverted, int depth);

static int read_parts(Reader *r, Term term, bool inverted, int depth) {
  OpKind kind = term_op(term) && depth && r->budget-- > 0 ? term.value->op->kind : OP_UNREGISTERED;
  /* One that asks for an accuracy stays, to be refused. */
  if (kind == OP_EXPONENTIAL && !inverted && !r->exponential.value &&
      !op_info(term.value->op)->unsupported(term.value->op)) {
    r->exponential = term;
    return EXPONENTIAL;
  }
  if (kind == OP_MULTIPLY || kind == OP_DIVIDE) {
    int holds = read_factors(r, term_operand(term, 0), inverted, depth - 1);
    return holds |
           read_factors(r, term_operand(term, 1), inverted != (kind == OP_DIVIDE), depth - 1);
  }
  if (kind == OP_CONVERT) {
    int holds = read_factors(r, term_operand(term, 0), inverted, depth - 1);
    r->has_lossy_cast |= holds != 0;
    return holds;
  }
  if (inverted && !r->denominator.value &&
      term_made_by(past_guards(r, term, SUM, &(bool){false}), OP_REDUCE)) {
    r->denominator = term;
    return SUM;
  }
  double constant;
  int side = kind == OP_SELECT && !inverted ? constant_side(r, term, &constant) : -1;
  if (side < 0 || constant != 0)
    return 0;
  int holds = read_factors(r, term_operand(term, 3 - side), inverted, depth - 1);
  PUSH(&r->x->arena, r->choices, (Choice){term_operand(term, 0), side == 1, holds});
  return holds;
}

/* Takes a product apart as far as it holds the exponential or the sum, and says which it does. */
static int read_factors(Reader *r, Term term, bool inverted, int depth) {
  Softmax *softmax = r->softmax;
  size_t factors = softmax->factors.count, choices = r->choices.count;
  double gain = softmax->gain, constant;
  int holds = read_parts(r, plain(r, term), inverted, depth);
  if (holds)
    return holds;
  softmax->factors.count = factors;
  softmax->gain = gain;
  r->choices.count = choices;
  if (term_number(r->x, term, &constant))
    softmax->gain = inverted ? gain / constant : gain * constant;
  else
    PUSH(&r->x->arena, softmax->factors, (Factor){inverted ? OVER : TIMES, term});
  return 0;
}

static const char *read_max(Reader *r) {
  Softmax *softmax = r->softmax;
  softmax->max = past_guards(r, softmax->shift, 0, &softmax->guards_max);
  if (!reduces_by(r, softmax->max, OP_MAXIMUM, &softmax->least_max) ||
      !(softmax->least_max <= lowest_finite(term_element(softmax->max))))
    return "the exponent is not the scores less their maximum, in f16, bf16 or f32";
  softmax->guards_max |= isfinite(softmax->least_max);
  Term input = term_before_reduce(&r->x->space, softmax->max, r->x->keys);
  return !input.value                                    ? other_axis
         : terms_equal(plain(r, input), softmax->scores) ? NULL
                                                         : other_tensor;
}

/* jax.nn.softmax(where=) leaves out of its sum what it has masked with -inf. Those terms are 0,
 * or else NaN in a row without keys, whose quotients are then NaN with either sum. */
static Term past_repeated_mask(Reader *r, Term term) {
  Term scores = r->softmax->scores;
  double zero, fill;
  if (r->guards_sum || !term_made_by(term, OP_SELECT) || !term_made_by(scores, OP_SELECT))
    return term;
  int side = constant_side(r, term, &zero);
  if (side < 0 || side != constant_side(r, scores, &fill) || zero != 0 || fill != -INFINITY ||
      !terms_equal(operand(r, term, 0), operand(r, scores, 0)))
    return term;
  r->masks_sum = true;
  return operand(r, term, 3 - side);
}

static const char *read_sum(Reader *r) {
  Softmax *softmax = r->softmax;
  double initial;
  softmax->sum = past_guards(r, r->denominator, SUM, &r->guards_sum);
  if (!reduces_by(r, softmax->sum, OP_ADD, &initial) || initial != 0)
    return "the exponentials are not divided by their sum";
  Term input = term_before_reduce(&r->x->space, softmax->sum, r->x->keys), scores, shift;
  if (!input.value)
    return other_axis;
  input = past_repeated_mask(r, plain(r, input));
  return term_made_by(input, OP_EXPONENTIAL) &&
                 as_difference(r, operand(r, input, 0), &scores, &shift) &&
                 terms_equal(scores, softmax->scores) && terms_equal(shift, softmax->shift)
             ? NULL
             : other_tensor;
}

/* Splits log(a) + b. */
static bool as_log_sum(Reader *r, Term term, Term *sum, Term *shift) {
  for (int side = 0; side < 2 && term_made_by(term, OP_ADD); side++)
    if (term_made_by(operand(r, term, side), OP_LOG)) {
      *sum = operand(r, operand(r, term, side), 0);
      *shift = operand(r, term, !side);
      return true;
    }
  return false;
}

/* The result of the term's only user, past any views, and past casts too if asked. */
static Term sole_follower(Reader *r, Term term, bool casts, int *side) {
  for (int i = 0; i < MAX_DEPTH && term.value && has_one_use(term.value); i++) {
    const Use *use = term.value->uses;
    *side = use_index(use);
    term = term_of_user(&r->x->space, term, use);
    if (term.value && !op_is_view(use->user) &&
        !(casts && use->user->kind == OP_CONVERT && is_plain_float(term_element(term))))
      return term;
  }
  return (Term){0};
}

static const char *read_late_division(Reader *r) {
  Match *x = r->x;
  size_t factors = r->softmax->factors.count, choices = r->choices.count;
  int side;
  Term user = sole_follower(r, x->result, true, &side);
  bool divides = term_made_by(user, OP_DIVIDE) && side == 0;
  if (x->second->kind == OP_GEMM_BIAS || (!divides && !term_made_by(user, OP_MULTIPLY)))
    return NULL;
  read_factors(r, term_operand(user, !side), divides, MAX_DEPTH);
  x->result = user;
  for (size_t i = choices; i < r->choices.count; i++)
    r->choices.at[i].is_late = true;
  return r->denominator.value && r->softmax->factors.count > factors ? late_factor : NULL;
}

/* Finds the scores and the shift, and a denominator that stands in the exponent as a logarithm. */
static const char *read_exponent(Reader *r) {
  Softmax *softmax = r->softmax;
  Term lhs, rhs, sum = {0};
  if (!as_difference(r, operand(r, r->exponential, 0), &lhs, &rhs))
    return "no maximum is subtracted from the scores, so their exponentials may overflow";
  softmax->scores = lhs;
  softmax->shift = rhs;
  if (term_made_by(rhs, OP_LOG) && as_difference(r, lhs, &softmax->scores, &softmax->shift))
    sum = operand(r, rhs, 0);
  else if (!as_log_sum(r, rhs, &sum, &softmax->shift))
    return NULL;
  if (r->denominator.value)
    return "the exponentials are normalised twice";
  r->denominator = sum;
  for (size_t i = 0; i < r->choices.count; i++)
    r->choices.at[i].covers |= SUM;
  return NULL;
}

/* 1 if the comparison says that its subject is at its least, -1 if it says the opposite, and 0 if
 * neither. Unless it must be `exact`, NaN may count as the least too. */
static int compares_with_least(Reader *r, Term term, bool of_score, bool exact) {
  const Softmax *softmax = r->softmax;
  double least = -INFINITY;
  int side = term_made_by(term, OP_COMPARE)               ? constant_side(r, term, &least)
             : term_made_by(term, OP_IS_FINITE) && !exact ? 1
                                                          : -1;
  if (side < 0)
    return 0;
  Term subject = operand(r, term, !side);
  bool is_max = terms_equal(subject, softmax->max) ||
                (!softmax->guards_max && terms_equal(subject, softmax->shift));
  bool known = of_score ? least == -INFINITY && terms_equal(subject, softmax->scores)
               : is_max ? least == -INFINITY && softmax->least_max == least
                        : least == 0 && softmax->guards_max && terms_equal(subject, softmax->sum);
  if (!known || term_made_by(term, OP_IS_FINITE))
    return -known;
  const char *direction = attr_enum_name(op_attr(term.value->op, "comparison_direction"));
  if (string_is(direction, "EQ") || string_is(direction, side ? "LE" : "GE"))
    return 1;
  return -(string_is(direction, "NE") || (!exact && string_is(direction, side ? "GT" : "LT")));
}

/* The same for a condition that tells a row without keys, or with `of_score` a score of -inf. */
static int tests_emptiness(Reader *r, Term term, bool of_score, bool exact, int depth) {
  term = plain(r, term);
  if (term_made_by(term, OP_NOT) && depth)
    return -tests_emptiness(r, term_operand(term, 0), of_score, exact, depth - 1);
  double initial;
  int wanted = reduces_by(r, term, OP_AND, &initial) && initial == 1  ? 1
               : reduces_by(r, term, OP_OR, &initial) && initial == 0 ? -1
                                                                      : 0;
  if (!wanted || of_score)
    return compares_with_least(r, term, of_score, exact);
  Term input = term_before_reduce(&r->x->space, term, r->x->keys);
  return input.value && tests_emptiness(r, input, true, true, depth) == wanted ? wanted : 0;
}

/* A row without keys gives 0 if neither its exponentials nor their division gives NaN. */
static const char *read_choices(Reader *r) {
  Softmax *softmax = r->softmax;
  int sound = softmax->guards_max ? EXPONENTIAL | (r->guards_sum ? SUM : 0) : 0;
  for (size_t i = 0; i < r->choices.count; i++) {
    Choice choice = r->choices.at[i];
    int test = tests_emptiness(r, choice.condition, false, choice.covers, MAX_DEPTH);
    if (test == (choice.constant_if_true ? 1 : -1))
      sound |= choice.covers;
    else if (!choice.covers)
      return "a select changes the maximum or the sum of a row that has keys";
    else if (choice.is_late)
      return late_factor;
    else
      PUSH(&r->x->arena, softmax->factors,
           (Factor){choice.constant_if_true ? UNLESS : WHERE, choice.condition,
                    choice.covers & SUM && (choice.covers & EXPONENTIAL || softmax->guards_max)});
  }
  softmax->zeroes_empty_rows = sound == (EXPONENTIAL | SUM);
  return NULL;
}

static void find_log_sums(Reader *r, Term term) {
  Softmax *softmax = r->softmax;
  for (const Use *use = term.value->uses; use && r->budget-- > 0; use = use->next) {
    Term user = term_of_user(&r->x->space, term, use), sum, shift;
    OpKind kind = use->user->kind;
    if (!user.value || !is_plain_float(term_element(user)))
      continue;
    if (op_is_view(use->user) || kind == OP_CONVERT || kind == OP_ABS || kind == OP_LOG)
      find_log_sums(r, user);
    else if (as_log_sum(r, user, &sum, &shift) &&
             terms_equal(term_made_by(sum, OP_ABS) ? operand(r, sum, 0) : sum, softmax->sum) &&
             (terms_equal(shift, softmax->shift) || terms_equal(shift, softmax->max)))
      PUSH(&r->x->arena, softmax->log_sums, user);
  }
}

/* A cast back to the operands' type spares the op a wide result. */
static void absorb_cast(Reader *r) {
  Match *x = r->x;
  int side;
  Term user = sole_follower(r, x->result, false, &side);
  if (x->second->kind != OP_GEMM_BIAS && term_made_by(user, OP_CONVERT) &&
      term_element(user) == term_element(x->weights) &&
      is_widening(term_element(user), term_element(x->result)))
    x->result = user;
}

const char *match_softmax(Match *x) {
  Softmax *softmax = &x->softmax;
  Reader r = {x, softmax, .budget = MAX_PARTS};
  softmax->gain = op_float(x->second, "alpha_real", 1);
  if (!(read_factors(&r, x->weights, false, MAX_DEPTH) & EXPONENTIAL))
    return not_attention;
  if (r.has_lossy_cast || !is_plain_float(term_element(r.exponential)))
    return "the softmax, and each cast of its weights, must be in f16, bf16 or f32";
  const char *reason = read_exponent(&r);
  if (!reason && !r.denominator.value)
    reason = read_late_division(&r);
  if (!reason && (!r.denominator.value || r.has_lossy_cast))
    reason = "the exponentials are not divided by their sum";
  if (reason || (reason = read_max(&r)) || (reason = read_sum(&r)) || (reason = read_choices(&r)))
    return reason;
  if (!isfinite((float)softmax->gain))
    return "the weights are scaled by a number that is not finite";
  r.budget = MAX_FOLLOWED_USES;
  if (!r.masks_sum)
    find_log_sums(&r, softmax->sum);
  absorb_cast(&r);
  return NULL;
}
