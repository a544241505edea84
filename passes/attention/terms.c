#include "terms.h"

bool is_plain_float(const Type *element) {
  return element->format == &float_formats[FORMAT_F32] || type_float_bits(element) == 16;
}

bool is_widening(const Type *from, const Type *to) {
  return from->format && is_plain_float(to) && from->format->bits % 8 == 0 &&
         from->format->bits < to->format->bits;
}

/* Axes */

static Axis *new_axis(Space *s, Axis axis) {
  if (axis.length == 1 && !axis.is_window)
    return NULL;
  if (!axis.parts && s->axis_count == MAX_RANK) {
    s->crowded = true;
    return NULL;
  }
  axis.bit = axis.parts ? 0 : (AxisSet)1 << s->axis_count++;
  return arena_copy(s->arena, &axis, sizeof axis);
}

static Axis measured(Space *s, Extent extent) {
  const Size *size = sizes_find(s->sizes, extent);
  return (Axis){size->constant, size, length_of(s->sizes, size)};
}

static Axis of_length(Length length) {
  bool is_symbol = length.count == 1 && length.constant == 1;
  return (Axis){length.count ? DYNAMIC : length.constant, is_symbol ? length.symbols[0] : NULL,
                length};
}

Axis *axis_create(Space *s, Extent extent) { return new_axis(s, measured(s, extent)); }

Axis *axis_join(Space *s, Axes parts) {
  Axes kept = {0};
  int64_t length = 1;
  for (int i = 0; i < parts.count; i++)
    if (parts.at[i]) {
      kept.at[kept.count++] = parts.at[i];
      length = ints_product(INTS(length, parts.at[i]->length));
    }
  return kept.count < 2 ? kept.at[0] : new_axis(s, (Axis){length, .parts = frame_copy(s, kept)});
}

static void add_digits(Axes *digits, Axis *axis) {
  if (axis && !axis->parts)
    digits->at[digits->count++] = axis;
  for (int i = 0; axis && axis->parts && i < axis->parts->count; i++)
    add_digits(digits, axis->parts->at[i]);
}

Axes axes_digits(const Axes *axes) {
  Axes digits = {0};
  for (int i = 0; i < axes->count; i++)
    add_digits(&digits, axes->at[i]);
  return digits;
}

Axes axis_digits(Axis *axis) { return axes_digits(&AXES(axis)); }

AxisSet axis_set(const Axis *axis) {
  return !axis ? 0 : axis->parts ? axes_set(axis->parts) : axis->bit;
}

AxisSet axes_set(const Axes *axes) {
  AxisSet set = 0;
  for (int i = 0; i < axes->count; i++)
    set |= axis_set(axes->at[i]);
  return set;
}

Axes axes_range(const Axes *axes, int first, int end) {
  Axes range = {end - first};
  memcpy(range.at, &axes->at[first], (size_t)range.count * sizeof *range.at);
  return range;
}

Axes axes_within(const Axes *axes, AxisSet set) {
  Axes digits = axes_digits(axes), kept = {0};
  for (int i = 0; i < digits.count; i++)
    if (digits.at[i]->bit & set)
      kept.at[kept.count++] = digits.at[i];
  return kept;
}

bool axis_equals(Axis *a, Axis *b) {
  if (a == b)
    return true;
  Axes x = axis_digits(a), y = axis_digits(b);
  return x.count == y.count && !memcmp(x.at, y.at, (size_t)x.count * sizeof *x.at);
}

bool frames_equal(const Axes *a, const Axes *b) {
  bool equal = a->count == b->count;
  for (int i = 0; equal && i < a->count; i++)
    equal = axis_equals(a->at[i], b->at[i]);
  return equal;
}

const Axes *frame_copy(Space *s, Axes frame) { return arena_copy(s->arena, &frame, sizeof frame); }

/* Reshapes deal a row of digits out to dimensions, from either end. */

typedef struct Row {
  Axes digits;
  int first, end;
} Row;

static bool split(Space *s, Axis *axis, const Axis *lengths, int count) {
  if (s->frozen || s->axis_count + count > MAX_RANK)
    return false;
  Axes parts = {count};
  for (int i = 0; i < count; i++)
    parts.at[i] = new_axis(s, lengths[i]);
  axis->parts = frame_copy(s, parts);
  return true;
}

/* Takes digits from one end until their lengths make up `wanted`. */
static bool take_digits(Space *s, Row *row, bool from_back, Axis wanted, Axis **taken) {
  Row rest = *row;
  Axes digits = {0};
  for (Length left = wanted.factors, spare; left.count || left.constant != 1;) {
    if (rest.first == rest.end)
      return false;
    Axis **place = &rest.digits.at[from_back ? rest.end - 1 : rest.first], *digit = *place;
    if (length_divide(left, digit->factors, &left)) {
      *(from_back ? &rest.end : &rest.first) += from_back ? -1 : 1;
    } else {
      if (!length_divide(digit->factors, left, &spare))
        return false;
      Axis lengths[] = {of_length(from_back ? spare : left), of_length(from_back ? left : spare)};
      if (!split(s, digit, lengths, 2))
        return false;
      *place = digit->parts->at[!from_back];
      digit = digit->parts->at[from_back];
      left = (Length){1};
    }
    digits.at[digits.count++] = digit;
  }
  for (int i = 0; from_back && i < digits.count / 2; i++) {
    Axis *low = digits.at[i];
    digits.at[i] = digits.at[digits.count - 1 - i];
    digits.at[digits.count - 1 - i] = low;
  }
  *taken = axis_join(s, digits);
  *row = rest;
  return true;
}

/* If the two are known to have `same_count` elements, what the ends leave over must match too. That
 * relates symbolic sizes of which neither is computed from the other. */
static bool deal(Space *s, const Axes *from, const Axis *lengths, bool same_count, Axes *to) {
  Row row = {axes_digits(from)};
  row.end = row.digits.count;
  int first = 0, end = to->count;
  while (first < end && take_digits(s, &row, false, lengths[first], &to->at[first]))
    first++;
  while (first < end && take_digits(s, &row, true, lengths[end - 1], &to->at[end - 1]))
    end--;
  if (first == end || !same_count || row.first == row.end)
    return first == end && row.first == row.end;
  Axes left = axes_range(&row.digits, row.first, row.end);
  if (end - first == 1) {
    Axis whole = lengths[first];
    whole.parts = frame_copy(s, left);
    to->at[first] = new_axis(s, whole);
    return true;
  }
  if (left.count > 1 || !split(s, left.at[0], &lengths[first], end - first))
    return false;
  memcpy(&to->at[first], left.at[0]->parts->at, (size_t)(end - first) * sizeof *to->at);
  return true;
}

/* Terms */

static Term term_in(Space *s, Value *value, Axes frame) {
  return (Term){value, frame_copy(s, frame)};
}

static Term reshaped(Space *s, const Axes *from, Value *value) {
  Axes frame = {type_rank(value->type)};
  Axis lengths[MAX_RANK];
  for (int i = 0; i < frame.count; i++)
    if (!(lengths[i] = measured(s, (Extent){value, i})).length)
      return (Term){0};
  return deal(s, from, lengths, true, &frame) ? term_in(s, value, frame) : (Term){0};
}

bool terms_equal(Term a, Term b) {
  return a.value && a.value == b.value && frames_equal(a.frame, b.frame);
}

Term term_create(Space *s, Value *value) {
  Axes frame = {type_rank(value->type)};
  for (int i = 0; i < frame.count; i++)
    frame.at[i] = axis_create(s, (Extent){value, i});
  return term_in(s, value, frame);
}

Term term_operand(Term elementwise, int index) {
  static const Axes scalar = {0};
  Value *operand = op_operand(elementwise.value->op, index);
  return (Term){operand, type_rank(operand->type) ? elementwise.frame : &scalar};
}

Term term_before_view(Space *s, Term view) {
  const Op *op = term_op(view);
  if (op && op->kind == OP_COPY)
    return term_operand(view, 0);
  if (!op || !op_is_view(op) || op->kind == OP_SLICE)
    return (Term){0};
  Value *input = op_operand(op, 0);
  if (op_is_reshape(op))
    return reshaped(s, view.frame, input);
  Axes frame = {type_rank(input->type)};
  bool permutes = op->kind == OP_TRANSPOSE;
  Ints places = permutes ? op_list(s->m, op, "permutation") : broadcast_dimensions(s->m, op);
  for (int i = 0; i < frame.count; i++)
    if (permutes)
      frame.at[places.at[i]] = view.frame->at[i];
    else if (input->type->shape.at[i] != 1)
      frame.at[i] = view.frame->at[places.at[i]];
  return term_in(s, input, frame);
}

Term term_before_slice(Space *s, Term slice) {
  const Op *op = term_made_by(slice, OP_SLICE);
  if (!op || s->axis_count + slice.frame->count > MAX_RANK)
    return (Term){0};
  Axes frame = *slice.frame;
  Ints starts = op_list(s->m, op, "start_indices"), steps = op_list(s->m, op, "strides");
  for (int i = 0; i < frame.count; i++) {
    Axis window = measured(s, (Extent){op_operand(op, 0), i});
    if (frame.at[i] && steps.at[i] != 1)
      return (Term){0};
    if (window.length != op->results->type->shape.at[i])
      frame.at[i] =
          new_axis(s, (Axis){window.length, window.size, window.factors, .is_window = true,
                             .start = starts.at[i], .inner = frame.at[i]});
  }
  return term_in(s, op_operand(op, 0), frame);
}

Term term_before_reduce(Space *s, Term reduce, Axis *axis) {
  Value *input = op_operand(reduce.value->op, 0);
  Ints dimensions = op_list(s->m, reduce.value->op, "dimensions");
  Axes frame = {type_rank(input->type)}, reduced = {0};
  Axis lengths[MAX_RANK];
  for (int i = 0; i < frame.count; i++)
    if (ints_find(dimensions, i) >= 0 &&
        !(lengths[reduced.count++] = measured(s, (Extent){input, i})).length)
      return (Term){0};
  if (axes_set(reduce.frame) & axis_set(axis) || !deal(s, &AXES(axis), lengths, false, &reduced))
    return (Term){0};
  for (int i = 0, kept = 0; i < frame.count; i++)
    frame.at[i] = ints_find(dimensions, i) >= 0 ? reduced.at[i - kept] : reduce.frame->at[kept++];
  return term_in(s, input, frame);
}

Term term_of_user(Space *s, Term term, const Use *use) {
  Op *op = use->user;
  if (!op->number || op->result_count != 1)
    return (Term){0};
  Axes frame = {type_rank(op->results->type)};
  if (op_has(op, ELEMENTWISE))
    return frame.count == term.frame->count ? (Term){op->results, term.frame} : (Term){0};
  if (!op_is_view(op) || op->kind == OP_SLICE || use_index(use))
    return (Term){0};
  if (op_is_reshape(op))
    return reshaped(s, term.frame, op->results);
  bool permutes = op->kind == OP_TRANSPOSE;
  Ints places = permutes ? op_list(s->m, op, "permutation") : broadcast_dimensions(s->m, op);
  for (size_t i = 0; i < places.count; i++)
    frame.at[permutes ? (int64_t)i : places.at[i]] =
        term.frame->at[permutes ? places.at[i] : (int64_t)i];
  for (int i = 0; i < frame.count; i++)
    if (!frame.at[i] && measured(s, (Extent){op->results, i}).length != 1)
      return (Term){0};
  return term_in(s, op->results, frame);
}

static Term look_past(Space *s, Term term, bool casts) {
  enum { MAX_STEPS = 32 };
  for (int i = 0; i < MAX_STEPS; i++) {
    bool is_cast = casts && term_made_by(term, OP_CONVERT) && is_plain_float(term_element(term)) &&
                   is_plain_float(term_element(term_operand(term, 0)));
    Term before = is_cast ? term_operand(term, 0) : term_before_view(s, term);
    if (!before.value)
      break;
    term = before;
  }
  return term;
}

Term term_past_views(Space *s, Term term) { return look_past(s, term, false); }
Term term_past_casts(Space *s, Term term) { return look_past(s, term, true); }
