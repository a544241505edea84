/* Tensors seen by the roles of their dimensions.
 *
 * An axis is an index, such as the batch or the key. A frame says which axis runs along each
 * dimension of a value, and a term is a value in a frame: S[b, h, i, j]. A view only changes the
 * frame, so two terms are the same element, whatever views lie between, if they have the same value
 * and frame. That tells S[i, j] from S[j, i] where the shapes cannot. */
#pragma once

#include "../values.h"
#include "lengths.h"

typedef struct Axis Axis;

/* A list of axes. In a frame, NULL stands for a dimension of size 1. */
typedef struct Axes {
  int count;
  Axis *at[MAX_RANK];
} Axes;
#define AXES(...) ((Axes){COUNT_OF(((Axis *[]){__VA_ARGS__})), {__VA_ARGS__}})

/* A bit for each axis that has no parts. Splitting an axis outdates the sets that hold it. */
typedef uint32_t AxisSet;

struct Axis {
  int64_t length;    /* May be DYNAMIC. */
  const Size *size;  /* NULL if no dimension has this length. */
  Length factors;    /* Of the length, unless the axis was made by joining its parts. */
  const Axes *parts; /* If reshapes join or split it: its digits, the most significant first. */
  AxisSet bit;
  bool is_window; /* Below a slice, it is `start` more than the axis above, which is `inner`. */
  int64_t start;
  Axis *inner;
};

typedef struct Term {
  Value *value; /* NULL if there is no such term. */
  const Axes *frame;
} Term;

/* Where the axes of one pattern live. */
typedef struct Space {
  Module *m;
  Sizes *sizes;
  Arena *arena;
  int axis_count;
  bool frozen;  /* No axis may be split any more. */
  bool crowded; /* An axis was wanted when there was no room, so the frames mean nothing. */
} Space;

/* The pass numbers the ops that it finds. Those that it builds have 0, and are not looked into. */
static inline Op *term_op(Term term) {
  return term.value && term.value->op && term.value->op->number ? term.value->op : NULL;
}
static inline Op *term_made_by(Term term, OpKind kind) {
  return term_op(term) ? defined_by(term.value, kind) : NULL;
}
static inline const Type *term_element(Term term) { return term.value->type->element; }
/* f16, bf16 or f32. Casts among these may go, since attention holds its scores in f32. */
bool is_plain_float(const Type *element);
/* From fp8 or 16 bits to a plain float of more. */
bool is_widening(const Type *from, const Type *to);

Axis *axis_create(Space *s, Extent extent);
Axis *axis_join(Space *s, Axes parts);
static inline int64_t axis_length(const Axis *axis) { return axis ? axis->length : 1; }
AxisSet axis_set(const Axis *axis);
AxisSet axes_set(const Axes *axes);
/* The digits that have no parts, in order. */
Axes axis_digits(Axis *axis);
Axes axes_digits(const Axes *axes);
Axes axes_range(const Axes *axes, int first, int end);
/* Those of the axes' digits that are in the set. */
Axes axes_within(const Axes *axes, AxisSet set);
bool axis_equals(Axis *a, Axis *b);
bool frames_equal(const Axes *a, const Axes *b);
const Axes *frame_copy(Space *s, Axes frame);

bool terms_equal(Term a, Term b);
/* A value with a new axis for each dimension. */
Term term_create(Space *s, Value *value);
/* Each of the next five steps across one op, and gives no term where it cannot. */
Term term_operand(Term elementwise, int index);
Term term_before_view(Space *s, Term view);
Term term_before_slice(Space *s, Term slice);
/* The input of a reduce, if that can have exactly `axis` as its reduced dimensions. */
Term term_before_reduce(Space *s, Term reduce, Axis *axis);
/* The result of an elementwise user, or of a view that repeats nothing. */
Term term_of_user(Space *s, Term term, const Use *use);

Term term_past_views(Space *s, Term term);
/* Also past casts between plain floats. */
Term term_past_casts(Space *s, Term term);

/* In arrange.c. */

/* The term's elements in another frame, by transposes, reshapes and broadcasts. */
Value *build_arranged(Builder *b, Space *s, Term term, const Axes *frame);
/* The same with the very type of `like`, whose frame it gets. */
Value *build_arranged_like(Builder *b, Space *s, Term term, Term like);
const Type *frame_type(Module *m, const Axes *frame, const Type *element);
Value *build_length(Builder *b, const Axis *axis);
Term build_iota(Builder *b, Space *s, Axis *axis, const Type *element);
