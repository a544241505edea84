/* Builds the views that bring a term into another frame, and as few of them as it can. */
#include "terms.h"

const Type *frame_type(Module *m, const Axes *frame, const Type *element) {
  int64_t shape[MAX_RANK];
  for (int i = 0; i < frame->count; i++)
    shape[i] = axis_length(frame->at[i]);
  return type_tensor(m, (Ints){shape, (size_t)frame->count}, element);
}

Value *build_length(Builder *b, const Axis *axis) {
  if (!axis || axis->length != DYNAMIC)
    return build_index(b, axis_length(axis));
  if (axis->size)
    return size_build(b, axis->size);
  if (axis->factors.count)
    return length_build(b, axis->factors);
  Value *length = build_length(b, axis->parts->at[0]);
  for (int i = 1; i < axis->parts->count; i++)
    length = build_binary(b, OP_MULI, length, build_length(b, axis->parts->at[i]));
  return length;
}

/* A reshape, broadcast or iota, or its `dynamic_` twin. `input` may be NULL. */
static Term build_in_frame(Builder *b, Space *s, OpKind kind, Value *input, const Axes *frame,
                           const Type *type, const Attr *attrs) {
  Value *operands[2] = {input}, *lengths[MAX_RANK];
  size_t count = input != NULL;
  if (!type_is_static(type)) {
    for (int i = 0; i < frame->count; i++)
      lengths[i] = build_length(b, frame->at[i]);
    operands[count++] = build_value(b, OP_FROM_ELEMENTS, (Values){lengths, (size_t)frame->count},
                                    type_tensor(b->m, INTS(frame->count), type_index(b->m)), NULL);
    kind = dynamic_twin(kind);
  }
  return (Term){build_value(b, kind, (Values){operands, count}, type, attrs),
                frame_copy(s, *frame)};
}

Term build_iota(Builder *b, Space *s, Axis *axis, const Type *element) {
  return build_in_frame(b, s, OP_IOTA, NULL, &AXES(axis), frame_type(b->m, &AXES(axis), element),
                        DICTIONARY(b->m, {"iota_dimension", attr_i64(b->m, 0)}));
}

static Term reshape(Builder *b, Space *s, Term term, const Axes *frame) {
  const Type *type = frame_type(b->m, frame, term_element(term));
  return type == term.value->type && frames_equal(term.frame, frame)
             ? term
             : build_in_frame(b, s, OP_RESHAPE, term.value, frame, type, NULL);
}

/* The term has each dimension of `frame` wholly or not at all, and in that order. */
static Term spread(Builder *b, Space *s, Term term, const Axes *frame) {
  AxisSet present = axes_set(term.frame);
  if (present == axes_set(frame))
    return reshape(b, s, term, frame);
  Axes narrow = {0};
  int64_t places[MAX_RANK];
  for (int i = 0; i < frame->count; i++) {
    bool has = axis_set(frame->at[i]) & present;
    if (has || term.frame->count == frame->count) {
      places[narrow.count] = i;
      narrow.at[narrow.count++] = has ? frame->at[i] : NULL;
    }
  }
  const Attr *dimensions = attr_int_list(b->m, (Ints){places, (size_t)narrow.count});
  return build_in_frame(b, s, OP_BROADCAST_IN_DIM, reshape(b, s, term, &narrow).value, frame,
                        frame_type(b->m, frame, term_element(term)),
                        DICTIONARY(b->m, {"broadcast_dimensions", dimensions}));
}

/* Whether the frame has `low` straight after `high` in one dimension, or has neither. */
static bool stay_together(const Axes *frame, const Axis *high, const Axis *low) {
  for (int i = 0; i < frame->count; i++) {
    Axes digits = axis_digits(frame->at[i]);
    for (int j = 0; j < digits.count; j++)
      if (digits.at[j] == high || digits.at[j] == low)
        return digits.at[j] == high && j + 1 < digits.count && digits.at[j + 1] == low;
  }
  return true;
}

/* Cuts each of the `wanted` dimensions wherever its digits are apart in `other`. */
static Axes cut_into_runs(Space *s, const Axes *wanted, const Axes *other) {
  Axes runs = {0};
  for (int i = 0; i < wanted->count; i++) {
    Axes digits = axis_digits(wanted->at[i]), run = {0};
    for (int j = 0; j < digits.count; j++) {
      run.at[run.count++] = digits.at[j];
      if (j + 1 < digits.count && stay_together(other, digits.at[j], digits.at[j + 1]))
        continue;
      runs.at[runs.count++] = run.count == digits.count ? wanted->at[i] : axis_join(s, run);
      run.count = 0;
    }
  }
  return runs;
}

/* Each dimension of the term lies within one of `frame`. Those of size 1 go where it has such. */
static Term transpose(Builder *b, Space *s, Term term, const Axes *frame) {
  Axes moved = {0};
  int64_t permutation[MAX_RANK];
  for (int i = 0; i <= frame->count; i++) {
    Axes digits = i < frame->count ? axis_digits(frame->at[i]) : (Axes){0};
    int wanted = i < frame->count ? MAX(digits.count, 1) : term.frame->count;
    for (int j = 0; j < wanted; j++)
      for (int from = 0; from < term.frame->count; from++) {
        Axis *axis = term.frame->at[from];
        if (axis_digits(axis).at[0] != digits.at[j] ||
            ints_find((Ints){permutation, (size_t)moved.count}, from) >= 0)
          continue;
        permutation[moved.count] = from;
        moved.at[moved.count++] = axis;
        break;
      }
  }
  return (Term){build_transpose(b, term.value, (Ints){permutation, (size_t)moved.count}),
                frame_copy(s, moved)};
}

Value *build_arranged(Builder *b, Space *s, Term term, const Axes *frame) {
  AxisSet present = axes_set(term.frame);
  Axes have = axes_digits(term.frame), want = axes_within(frame, present);
  if (!frames_equal(&have, &want)) {
    Axes runs = cut_into_runs(s, term.frame, frame);
    int dimensions = 0;
    for (int i = 0; i < term.frame->count; i++)
      dimensions += term.frame->at[i] != NULL;
    term = transpose(b, s, runs.count > dimensions ? reshape(b, s, term, &runs) : term, frame);
  }
  Axes touched = {0};
  for (int i = 0; i < frame->count; i++)
    if (axis_set(frame->at[i]) & present)
      touched.at[touched.count++] = frame->at[i];
  if (axes_set(&touched) != present) {
    Axes runs = cut_into_runs(s, &touched, term.frame);
    term = spread(b, s, term, &runs);
  }
  return spread(b, s, term, frame).value;
}

Value *build_arranged_like(Builder *b, Space *s, Term term, Term like) {
  Value *value = build_convert(b, build_arranged(b, s, term, like.frame), term_element(like));
  return value->type == like.value->type
             ? value
             : build_in_frame(b, s, OP_RESHAPE, value, like.frame, like.value->type, NULL).value;
}
