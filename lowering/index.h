/* Integer expressions for sizes, positions and addresses.
 *
 * An Index is a polynomial in variables, symbolic sizes and quotients, and is interned, so equal
 * ones are the same pointer. There is no remainder: it is x - d (x / d). Splitting a position into
 * coordinates and joining those with strides therefore cancels by itself wherever memory is
 * contiguous, and what is left shows which accesses can be vectors. */
#pragma once

#include "support/map.h"
#include "support/number.h"

typedef struct Index Index;

typedef enum AtomKind { ATOM_VARIABLE, ATOM_SYMBOL, ATOM_QUOTIENT } AtomKind;

/* Never negative. */
typedef struct Atom {
  AtomKind kind;
  int age;
  const char *name;       /* A quotient has none. */
  int64_t unit;           /* The name holds the atom times this. */
  const Index *numerator; /* Of a quotient. */
  const Index *bound;     /* A quotient's divisor, or what a variable stays under. */
  int64_t highest;
  const struct Atom *lane; /* A variable from memory may change whenever this one does. */
  void *owner;             /* Whatever a symbol stands for. */
} Atom;

/* The coefficient times the atoms, which are oldest first. */
typedef struct Term {
  int64_t coefficient;
  const Atom *const *atoms;
  size_t degree;
} Term;

struct Index {
  size_t count;
  Term terms[];
};

typedef struct Algebra {
  Arena *arena;
  Map interned, quotients;
  int atom_count;
} Algebra;

const Index *index_constant(Algebra *a, int64_t value);
/* A multiple of `unit` from 0 up to `bound`, which is one too. With no choice, the constant 0. */
const Index *index_variable(Algebra *a, const char *name, const Index *bound, int64_t unit);
/* The same for one that comes from memory. `lane`, which may be NULL, is what it varies with. */
const Index *index_loaded(Algebra *a, const char *name, const Index *bound, const Index *lane);
const Index *index_symbol(Algebra *a, const char *name, int64_t highest, int64_t unit, void *owner);
const Index *index_add(Algebra *a, const Index *x, const Index *y);
const Index *index_subtract(Algebra *a, const Index *x, const Index *y);
const Index *index_multiply(Algebra *a, const Index *x, const Index *y);
const Index *index_scale(Algebra *a, const Index *x, int64_t factor);
/* For x that is not negative, and a divisor that is a constant or a product of sizes. */
const Index *index_divide(Algebra *a, const Index *x, const Index *divisor);
const Index *index_divide_by(Algebra *a, const Index *x, int64_t divisor);
/* (x + shift) / divisor, rounded down, where the sum may be negative but x is not. */
const Index *index_floor_divide(Algebra *a, const Index *x, int64_t shift, int64_t divisor,
                                const Index **remainder);

bool index_is_constant(const Index *x, int64_t *value);
static inline bool index_is(const Index *x, int64_t value) {
  int64_t constant;
  return index_is_constant(x, &constant) && constant == value;
}

/* Bounds, which saturate. `index_magnitude` also bounds every partial sum. */
int64_t index_lowest(const Index *x);
int64_t index_highest(const Index *x);
int64_t index_magnitude(const Index *x);
/* The largest divisor of `limit` that always divides x. */
int64_t index_alignment(const Index *x, int64_t limit);

/* `variable` is what index_variable gave. For index_split its unit is 1. */
bool index_depends_on(Algebra *a, const Index *x, const Index *variable);
/* Writes x as rest + stride * variable. False unless rest and stride are free of the variable. */
bool index_split(Algebra *a, const Index *x, const Index *variable, const Index **stride,
                 const Index **rest);
/* Whether x has only constants and symbolic sizes in it. */
bool index_is_size(const Index *x);

/* The term's variables and the quotients of them, as a product. `factor` gets the rest. */
const Index *term_variables(Algebra *a, Term term, const Index **factor);

/* Notes that a variable or a symbol has this value, which is a multiple of its unit. */
void index_assign(Algebra *a, Map *values, const Index *unknown, const Index *value);
/* Puts in the values that were assigned. `values` also keeps the quotients that follow. */
const Index *index_substitute(Algebra *a, const Index *x, Map *values);

/* One Index for each dimension. Interned too. */
typedef struct Point {
  size_t rank;
  const Index *at[];
} Point;

const Point *point_create(Algebra *a, const Index *const *at, size_t rank);
const Index *point_product(Algebra *a, const Point *sizes);
/* Between row-major positions and coordinates. */
const Index *point_flatten(Algebra *a, const Point *point, const Point *sizes);
const Point *point_unflatten(Algebra *a, const Index *position, const Point *sizes);
const Point *point_reshape(Algebra *a, const Point *point, const Point *from, const Point *to);
