/* Works out which expressions depend on the diagonal j - i alone, and how.
 *
 * Sums of positions and sizes are linear. Comparing them gives a step function of the diagonal, and
 * so does a literal that is constant along its diagonals. Any elementwise op on step functions is
 * one again, which covers every spelling of a band without listing them. */
#include "match.h"

#include <math.h>
#include <stdlib.h>

/* A symbolic length is taken to be under this, where it is asked if positions fit their type. */
#define LONGEST_SYMBOLIC 0x1p29
/* Small enough that the sum of two is exact in a double, and far from overflowing an int64_t. */
#define LARGEST_LINEAR 0x1p50

enum { UNIT, ROW_POSITION, KEY_POSITION, ROW_COUNT, KEY_COUNT, VARIABLES };

/* Whole coefficients. Only a symbolic count has one, and two that are equal share the first. */
typedef struct Linear {
  bool known, is_absolute;
  double of[VARIABLES];
} Linear;

enum { MAX_STEPS = 8, MAX_INDEX_DEPTH = 4 };

/* Step k holds `bits[k]` from diagonal `firsts[k]` on. There are none if nothing is known. */
typedef struct Steps {
  Anchor anchor;
  int count;
  int64_t firsts[MAX_STEPS];
  uint64_t bits[MAX_STEPS];
} Steps;

typedef struct Analysis {
  Linear linear;
  Steps steps;
} Analysis;

static Axis *rows_of(const Match *x) { return x->frame.at[ROW]; }

int64_t extra_keys(const Match *x) {
  int64_t rows = axis_length(rows_of(x)), keys = axis_length(x->keys);
  if (rows != DYNAMIC && keys != DYNAMIC)
    return keys - rows;
  return rows == keys && x->keys->size && x->keys->size == rows_of(x)->size ? 0 : DYNAMIC;
}

/* Linear functions */

static Linear linear_variable(int variable, double coefficient) {
  Linear linear = {true};
  linear.of[variable] = coefficient;
  return linear;
}

static Linear linear_sum(Linear a, double factor, Linear b) {
  a.known = a.known && b.known && !a.is_absolute && !b.is_absolute;
  for (int i = 0; i < VARIABLES; i++)
    a.of[i] += factor * b.of[i];
  return a;
}

static bool is_constant(Linear linear) {
  for (int i = UNIT + 1; i < VARIABLES; i++)
    linear.known &= linear.of[i] == 0;
  return linear.known && !linear.is_absolute;
}

/* Whether the type holds every value that the function takes, so that nothing wraps or rounds. */
static bool fits(const Match *x, Linear linear, const Type *element) {
  double low = linear.of[UNIT], high = low;
  for (int i = UNIT + 1; i < VARIABLES; i++) {
    int64_t length = axis_length(i == ROW_POSITION || i == ROW_COUNT ? rows_of(x) : x->keys);
    *(linear.of[i] < 0 ? &low : &high) +=
        linear.of[i] * (length == DYNAMIC ? LONGEST_SYMBOLIC : (double)(length - 1));
  }
  bool is_unsigned = !element->format && type_is_unsigned(element);
  double most = element->format ? 2 / float_epsilon(element->format)
                                : ldexp(1, element->width - !is_unsigned) - 1;
  return !type_is_bool(element) && MAX(high, -low) <= MIN(most, LARGEST_LINEAR) &&
         (!is_unsigned || low >= 0);
}

static Linear linear_position(const Match *x, Axis *axis) {
  if (!axis)
    return linear_variable(UNIT, 0);
  if (axis->is_window)
    return linear_sum(linear_position(x, axis->inner), (double)axis->start,
                      linear_variable(UNIT, 1));
  return axis_equals(axis, rows_of(x)) ? linear_variable(ROW_POSITION, 1)
         : axis_equals(axis, x->keys)  ? linear_variable(KEY_POSITION, 1)
                                       : (Linear){0};
}

/* Of an integer that is computed from sizes. */
static Linear linear_index(const Match *x, Value *index, int depth) {
  if (!type_is_integral(index->type) || index->type->width < 32)
    return (Linear){0};
  const Size *size = sizes_find_index(x->space.sizes, index);
  const Op *op = index->op;
  if (size->constant != DYNAMIC)
    return linear_variable(UNIT, (double)size->constant);
  if (rows_of(x) && size == rows_of(x)->size)
    return linear_variable(ROW_COUNT, 1);
  if (x->keys && size == x->keys->size)
    return linear_variable(KEY_COUNT, 1);
  if (!op || !depth || (op->kind != OP_INDEX_CAST && op->kind != OP_ADDI && op->kind != OP_SUBI))
    return (Linear){0};
  Linear first = linear_index(x, op_operand(op, 0), depth - 1);
  if (op->kind != OP_INDEX_CAST)
    first = linear_sum(first, op->kind == OP_ADDI ? 1 : -1,
                       linear_index(x, op_operand(op, 1), depth - 1));
  first.known &= fits(x, first, index->type);
  return first;
}

static Linear linear_op(OpKind kind, Linear a, Linear b) {
  Linear zero = linear_variable(UNIT, 0);
  switch (kind) {
  case OP_CONVERT: return a;
  case OP_ABS: a.is_absolute = true; return a;
  case OP_NEGATE: return linear_sum(zero, -1, a);
  case OP_ADD: return linear_sum(a, 1, b);
  case OP_SUBTRACT: return linear_sum(a, -1, b);
  case OP_MULTIPLY:
    return is_constant(a)   ? linear_sum(zero, a.of[UNIT], b)
           : is_constant(b) ? linear_sum(zero, b.of[UNIT], a)
                            : (Linear){0};
  default: return (Linear){0};
  }
}

/* Step functions */

/* Steps are added in order. False once there are too many. */
static bool add_step(Steps *steps, int64_t first, uint64_t bits) {
  if (steps->count && steps->bits[steps->count - 1] == bits)
    return true;
  if (steps->count == MAX_STEPS)
    return false;
  steps->firsts[steps->count] = steps->count ? first : INT64_MIN;
  steps->bits[steps->count++] = bits;
  return true;
}

/* Writes the function as `*slope` times the diagonal plus `*offset`. ANY_ANCHOR if it is not. */
static Anchor along_diagonal(const Match *x, Linear linear, double *slope, double *offset) {
  int64_t rows = axis_length(rows_of(x)), keys = axis_length(x->keys);
  *slope = x->keys ? linear.of[KEY_POSITION] : -linear.of[ROW_POSITION];
  *offset = linear.of[UNIT];
  if (!linear.known || *slope == 0 || (rows_of(x) && linear.of[ROW_POSITION] != -*slope))
    return ANY_ANCHOR;
  if (linear.of[ROW_COUNT] == 0 && linear.of[KEY_COUNT] == 0)
    return FROM_TOP;
  *offset += *slope * (double)((keys == DYNAMIC ? 0 : keys) - (rows == DYNAMIC ? 0 : rows));
  return (rows != DYNAMIC || linear.of[ROW_COUNT] == *slope) &&
                 (keys != DYNAMIC || linear.of[KEY_COUNT] == -*slope)
             ? FROM_BOTTOM
             : ANY_ANCHOR;
}

static int compare_diagonals(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static Steps compare_linear(const Match *x, const Op *compare, Linear a, Linear b) {
  /* Either |f| against a bound, or else the difference against 0. */
  bool mirrored = b.is_absolute, absolute = a.is_absolute || mirrored;
  Linear subject = !absolute ? linear_sum(a, -1, b) : mirrored ? b : a;
  Linear other = !absolute ? linear_variable(UNIT, 0) : mirrored ? a : b;
  double slope, offset, bound = other.of[UNIT];
  Steps steps = {along_diagonal(x, subject, &slope, &offset)};
  const Attr *order = op_attr(compare, "compare_type");
  if (!steps.anchor || !is_constant(other) ||
      (order && string_is(attr_enum_name(order), "TOTALORDER")))
    return (Steps){0};
  int64_t low = (int64_t)floor((-bound - offset) / slope);
  int64_t high = (int64_t)floor((bound - offset) / slope);
  int64_t changes[] = {MIN(low, high) - 1, low, low + 1, high, high + 1};
  qsort(changes, COUNT_OF(changes), sizeof *changes, compare_diagonals);
  const char *direction = attr_enum_name(op_attr(compare, "comparison_direction"));
  for (size_t i = 0; i < COUNT_OF(changes); i++) {
    double value = slope * (double)changes[i] + offset;
    double excess = ((absolute ? fabs(value) : value) - bound) * (mirrored ? -1 : 1);
    const char *holding = excess < 0 ? "LT LE NE" : excess > 0 ? "GT GE NE" : "EQ LE GE";
    add_step(&steps, changes[i], is_listed(direction, holding));
  }
  return steps;
}

static Steps apply_to_steps(const Op *op, const Steps *const *operands) {
  Steps steps = {ANY_ANCHOR};
  int at[3] = {0};
  for (int i = 0; i < op->operand_count; i++) {
    if (!operands[i]->count ||
        (steps.anchor && operands[i]->anchor && steps.anchor != operands[i]->anchor))
      return (Steps){0};
    steps.anchor = MAX(steps.anchor, operands[i]->anchor);
  }
  for (int64_t first = INT64_MIN, next; first != INT64_MAX; first = next) {
    uint64_t bits[3];
    next = INT64_MAX;
    for (int i = 0; i < op->operand_count; i++) {
      const Steps *operand = operands[i];
      at[i] += at[i] + 1 < operand->count && operand->firsts[at[i] + 1] == first;
      bits[i] = operand->bits[at[i]];
      next = at[i] + 1 < operand->count ? MIN(next, operand->firsts[at[i] + 1]) : next;
    }
    if (!add_step(&steps, first, apply_to_bits(op, bits)))
      return (Steps){0};
  }
  return steps;
}

/* A matrix within a literal. It is a key in a map, so it has no padding. */
typedef struct Matrix {
  const Attr *elements;
  int64_t offset, rows, row_stride, keys, key_stride;
} Matrix;

static Steps scan_matrix(const Literal *literal, Matrix matrix) {
  Steps steps = {FROM_TOP};
  for (int64_t diagonal = 1 - matrix.rows; diagonal < matrix.keys; diagonal++) {
    int64_t i = MAX(-diagonal, 0), j = MAX(diagonal, 0);
    int64_t position = matrix.offset + i * matrix.row_stride + j * matrix.key_stride;
    uint64_t bits = literal_bits(literal, position);
    for (int64_t left = MIN(matrix.rows - i, matrix.keys - j); --left;)
      if (literal_bits(literal, position += matrix.row_stride + matrix.key_stride) != bits)
        return (Steps){0};
    if (!add_step(&steps, diagonal, bits))
      return (Steps){0};
  }
  return steps;
}

/* Many layers share one mask, so each is scanned once. */
static Steps steps_of_literal(Match *x, const Literal *literal, const Axes *frame) {
  Linear position = linear_variable(UNIT, (double)literal->layout.offset);
  for (int i = 0; i < frame->count; i++)
    position =
        linear_sum(position, (double)literal->layout.strides[i], linear_position(x, frame->at[i]));
  Matrix matrix = {literal->elements,       (int64_t)position.of[UNIT],
                   axis_length(rows_of(x)), (int64_t)position.of[ROW_POSITION],
                   axis_length(x->keys),    (int64_t)position.of[KEY_POSITION]};
  if (!position.known || (matrix.rows != 1 && !matrix.row_stride) ||
      (matrix.keys != 1 && !matrix.key_stride) || MIN(matrix.rows, matrix.keys) < 1)
    return (Steps){0};
  Arena *arena = &x->finder->arena;
  Steps *steps = map_get(&x->finder->scanned, &matrix, sizeof matrix);
  if (!steps) {
    steps = NEW(arena, Steps, 1);
    *steps = scan_matrix(literal, matrix);
    *map_slot(arena, &x->finder->scanned, arena_copy(arena, &matrix, sizeof matrix),
              sizeof matrix) = steps;
  }
  return *steps;
}

/* Expressions */

static const Analysis *analyse(Match *x, Expr *e);

static Analysis analyse_tensor(Match *x, Term term) {
  Literal literal;
  if (literal_of(x->space.m, &x->finder->globals, term.value, &literal))
    return (Analysis){.steps = steps_of_literal(x, &literal, term.frame)};
  const Op *list = term_made_by(term, OP_FROM_ELEMENTS);
  if (list && list->operand_count == 1)
    return (Analysis){linear_index(x, op_operand(list, 0), MAX_INDEX_DEPTH)};
  Term whole = x->all_exprs.count < MAX_EXPRS ? term_before_slice(&x->space, term) : (Term){0};
  return whole.value ? *analyse(x, expr_of(x, whole)) : (Analysis){0};
}

static Analysis analyse_op(Match *x, const Expr *e) {
  Linear linear[3] = {0};
  static const Steps unknown = {0};
  const Steps *steps[] = {&unknown, &unknown, &unknown};
  for (int i = 0; i < e->count; i++) {
    linear[i] = analyse(x, e->operands[i])->linear;
    steps[i] = &analyse(x, e->operands[i])->steps;
  }
  const Op *op = e->term.value->op;
  return e->op == OP_COMPARE && linear[0].known && linear[1].known &&
                 !(steps[0]->count && steps[1]->count)
             ? (Analysis){.steps = compare_linear(x, op, linear[0], linear[1])}
             : (Analysis){linear_op(e->op, linear[0], linear[1]), apply_to_steps(op, steps)};
}

static const Analysis *analyse(Match *x, Expr *e) {
  if (e->analysis)
    return e->analysis;
  Analysis *a = e->analysis = NEW(&x->arena, Analysis, 1);
  if (e->kind == EXPR_CONSTANT) {
    a->linear = linear_variable(UNIT, expr_number(e));
    a->linear.known = expr_number(e) == floor(expr_number(e));
    add_step(&a->steps, INT64_MIN, e->bits);
  } else if (e->kind == EXPR_POSITION) {
    a->linear = linear_position(x, e->axis);
  } else if (!e->scored && e->term.value) {
    *a = e->kind == EXPR_TENSOR ? analyse_tensor(x, e->term) : analyse_op(x, e);
  }
  a->linear.known = a->linear.known && fits(x, a->linear, e->element);
  return a;
}

bool expr_band(Match *x, Expr *e, double inside, Band *band, double *outside) {
  const Steps *steps = &analyse(x, e)->steps;
  int64_t rows = axis_length(rows_of(x)), keys = axis_length(x->keys);
  bool top = steps->anchor == FROM_TOP;
  int64_t lowest = top && rows != DYNAMIC ? 1 - rows : INT64_MIN;
  int64_t highest = top && keys != DYNAMIC ? keys - 1 : INT64_MAX;
  int bands = 0, others = 0;
  *band = WHOLE_BAND;
  for (int i = 0; i < steps->count; i++) {
    int64_t first = steps->firsts[i];
    int64_t last = i + 1 < steps->count ? steps->firsts[i + 1] - 1 : INT64_MAX;
    double number = bits_number(e->element, steps->bits[i]);
    if (last < lowest || first > highest)
      continue;
    if (number == inside) {
      bands++;
      *band = (Band){first > lowest ? first : INT64_MIN, last < highest ? last : INT64_MAX};
    } else if (others++ && number != *outside) {
      return false;
    } else {
      *outside = number;
    }
  }
  band->anchor = others ? steps->anchor : ANY_ANCHOR;
  return bands == 1;
}

bool expr_is_key_position(Match *x, Expr *e, int64_t *offset) {
  Linear rest = linear_sum(analyse(x, e)->linear, -1, linear_variable(KEY_POSITION, 1));
  if (is_constant(rest))
    *offset = (int64_t)rest.of[UNIT];
  return is_constant(rest);
}
