#include "index.h"
#include "ir/types.h"

#include <stdlib.h>

typedef LIST(Term) Terms;

/* Higher degrees first and the constant last, which is also how they read best. */
static int compare_terms(const void *left, const void *right) {
  const Term *x = left, *y = right;
  if (x->degree != y->degree)
    return x->degree > y->degree ? -1 : 1;
  for (size_t i = 0; i < x->degree; i++)
    if (x->atoms[i] != y->atoms[i])
      return x->atoms[i]->age - y->atoms[i]->age;
  return 0;
}

/* Coefficients wrap. What they add up to is an address, which fits. */
static int64_t wrapping_multiply(int64_t x, int64_t y) {
  return (int64_t)((uint64_t)x * (uint64_t)y);
}

static const Index *collect(Algebra *a, Terms terms) {
  Index *index = arena_alloc(a->arena, sizeof(Index) + terms.count * sizeof(Term));
  if (terms.count > 1)
    qsort(terms.at, terms.count, sizeof(Term), compare_terms);
  for (size_t i = 0; i < terms.count; i++) {
    Term term = terms.at[i];
    for (; i + 1 < terms.count && !compare_terms(&term, &terms.at[i + 1]); i++)
      term.coefficient =
          (int64_t)((uint64_t)term.coefficient + (uint64_t)terms.at[i + 1].coefficient);
    term.atoms = term.degree
                     ? map_intern(a->arena, &a->interned, term.atoms, term.degree * sizeof(Atom *))
                     : NULL;
    if (term.coefficient)
      index->terms[index->count++] = term;
  }
  return map_intern(a->arena, &a->interned, index, sizeof(Index) + index->count * sizeof(Term));
}

static const Index *single(Algebra *a, Term term) { return collect(a, (Terms){&term, 1}); }

const Index *index_constant(Algebra *a, int64_t value) { return single(a, (Term){value}); }

static const Index *from_atom(Algebra *a, Atom atom) {
  atom.age = a->atom_count++;
  const Atom *copy = arena_copy(a->arena, &atom, sizeof atom);
  return single(a, (Term){atom.unit, &copy, 1});
}

const Index *index_variable(Algebra *a, const char *name, const Index *bound, int64_t unit) {
  bound = index_divide_by(a, bound, unit);
  if (index_highest(bound) <= 1)
    return index_constant(a, 0);
  return from_atom(a, (Atom){ATOM_VARIABLE, .name = name, .unit = unit, .bound = bound,
                             .highest = index_highest(bound) - 1});
}

const Index *index_loaded(Algebra *a, const char *name, const Index *bound, const Index *lane) {
  const Index *variable = index_variable(a, name, bound, 1);
  if (!variable->count || !lane || !lane->count)
    return variable;
  Atom atom = *variable->terms[0].atoms[0];
  atom.lane = lane->terms[0].atoms[0];
  return from_atom(a, atom);
}

const Index *index_symbol(Algebra *a, const char *name, int64_t highest, int64_t unit,
                          void *owner) {
  return from_atom(a, (Atom){ATOM_SYMBOL, .name = name, .unit = unit, .highest = highest / unit,
                             .owner = owner});
}

const Index *index_add(Algebra *a, const Index *x, const Index *y) {
  Terms terms = {0};
  for (size_t i = 0; i < x->count + y->count; i++)
    PUSH(a->arena, terms, i < x->count ? x->terms[i] : y->terms[i - x->count]);
  return collect(a, terms);
}

static Term multiply_terms(Algebra *a, Term x, Term y) {
  const Atom **atoms = NEW(a->arena, const Atom *, x.degree + y.degree);
  for (size_t i = 0, j = 0; i + j < x.degree + y.degree;) {
    const Atom **next = &atoms[i + j];
    *next = j == y.degree || (i < x.degree && x.atoms[i]->age < y.atoms[j]->age) ? x.atoms[i++]
                                                                                 : y.atoms[j++];
  }
  return (Term){wrapping_multiply(x.coefficient, y.coefficient), atoms, x.degree + y.degree};
}

const Index *index_multiply(Algebra *a, const Index *x, const Index *y) {
  Terms terms = {0};
  for (size_t i = 0; i < x->count; i++)
    for (size_t j = 0; j < y->count; j++)
      PUSH(a->arena, terms, multiply_terms(a, x->terms[i], y->terms[j]));
  return collect(a, terms);
}

const Index *index_scale(Algebra *a, const Index *x, int64_t factor) {
  return index_multiply(a, x, index_constant(a, factor));
}

const Index *index_subtract(Algebra *a, const Index *x, const Index *y) {
  return index_add(a, x, index_scale(a, y, -1));
}

bool index_is_constant(const Index *x, int64_t *value) {
  *value = x->count ? x->terms[0].coefficient : 0;
  return !x->count || !x->terms[0].degree;
}

static int64_t term_magnitude(Term term) {
  int64_t magnitude = term.coefficient == INT64_MIN ? INT64_MAX : llabs(term.coefficient);
  for (size_t i = 0; i < term.degree; i++)
    magnitude = saturating_multiply(magnitude, term.atoms[i]->highest);
  return magnitude;
}

/* How far x can go in the direction of `sign`. */
static int64_t extreme(const Index *x, int sign) {
  int64_t reach = 0;
  for (const Term *term = x->terms; term < x->terms + x->count; term++)
    if ((term->coefficient < 0) == (sign < 0))
      reach = saturating_add(reach, term_magnitude(*term));
    else if (!term->degree && reach < INT64_MAX)
      reach -= term_magnitude(*term);
  return reach;
}

int64_t index_lowest(const Index *x) { return -extreme(x, -1); }
int64_t index_highest(const Index *x) { return extreme(x, 1); }

int64_t index_magnitude(const Index *x) {
  int64_t magnitude = 0;
  for (size_t i = 0; i < x->count; i++)
    magnitude = saturating_add(magnitude, term_magnitude(x->terms[i]));
  return magnitude;
}

int64_t index_alignment(const Index *x, int64_t limit) {
  for (size_t i = 0; i < x->count; i++)
    limit = greatest_common_divisor(x->terms[i].coefficient % limit, limit);
  return limit;
}

/* False unless `divisor` divides the term, atoms and all. */
static bool divide_term(Algebra *a, Term term, Term divisor, Term *quotient) {
  const Atom **atoms = NEW(a->arena, const Atom *, term.degree);
  size_t kept = 0, matched = 0;
  for (size_t i = 0; i < term.degree; i++)
    if (matched < divisor.degree && term.atoms[i] == divisor.atoms[matched])
      matched++;
    else
      atoms[kept++] = term.atoms[i];
  *quotient = (Term){term.coefficient / divisor.coefficient, atoms, kept};
  return matched == divisor.degree && term.coefficient % divisor.coefficient == 0;
}

/* x = divisor * whole + rest */
static void separate(Algebra *a, const Index *x, Term divisor, const Index **whole,
                     const Index **rest) {
  Terms wholes = {0}, rests = {0};
  for (size_t i = 0; i < x->count; i++) {
    Term quotient;
    if (divide_term(a, x->terms[i], divisor, &quotient))
      PUSH(a->arena, wholes, quotient);
    else
      PUSH(a->arena, rests, x->terms[i]);
  }
  *whole = collect(a, wholes);
  *rest = collect(a, rests);
}

static const Atom *lone_atom(const Index *x) {
  return x->count == 1 && x->terms[0].degree == 1 && x->terms[0].coefficient == 1
             ? x->terms[0].atoms[0]
             : NULL;
}

static const Index *quotient_atom(Algebra *a, const Index *x, const Index *divisor) {
  const Index *key[] = {x, divisor};
  const void *interned = map_intern(a->arena, &a->interned, key, sizeof key);
  const Index *quotient = map_get_of(&a->quotients, interned);
  if (!quotient) {
    int64_t highest =
        index_highest(x) / (index_highest(x) < INT64_MAX ? divisor->terms[0].coefficient : 1);
    quotient = from_atom(
        a, (Atom){ATOM_QUOTIENT, .unit = 1, .numerator = x, .bound = divisor, .highest = highest});
    *map_slot_of(a->arena, &a->quotients, interned) = (void *)quotient;
  }
  return quotient;
}

const Index *index_divide(Algebra *a, const Index *x, const Index *divisor) {
  if (!x->count || !divisor->count)
    return index_constant(a, 0);
  if (index_is(divisor, 1))
    return x;
  Term d = divisor->terms[0];
  const Atom *atom = lone_atom(x);
  if (index_highest(x) < d.coefficient ||
      (atom && atom->kind == ATOM_VARIABLE && atom->bound == divisor))
    return index_constant(a, 0);
  if (atom && atom->kind == ATOM_QUOTIENT &&
      saturating_multiply(atom->bound->terms[0].coefficient, d.coefficient) < INT64_MAX)
    return index_divide(a, atom->numerator, index_multiply(a, atom->bound, divisor));

  /* (d w + r) / d = w + r / d, provided that r is not negative. */
  const Index *whole, *rest;
  separate(a, x, d, &whole, &rest);
  if (whole->count && index_lowest(rest) >= 0)
    return index_add(a, whole, index_divide(a, rest, divisor));

  /* (g w + r) / (g e) = w / e if 0 <= r < g. This is what drops the lane from a run's position. */
  for (size_t i = 0; i < x->count; i++) {
    int64_t common =
        greatest_common_divisor(x->terms[i].coefficient % d.coefficient, d.coefficient);
    for (; common > 1; common = common % 2 ? 1 : common / 2) {
      separate(a, x, (Term){common}, &whole, &rest);
      if (index_lowest(rest) >= 0 && index_highest(rest) < common)
        return index_divide(a, whole, single(a, (Term){d.coefficient / common, d.atoms, d.degree}));
    }
  }
  return quotient_atom(a, x, divisor);
}

const Index *index_divide_by(Algebra *a, const Index *x, int64_t divisor) {
  return index_divide(a, x, index_constant(a, divisor));
}

/* Whole divisors are added first, so that what is divided is not negative. */
const Index *index_floor_divide(Algebra *a, const Index *x, int64_t shift, int64_t divisor,
                                const Index **remainder) {
  int64_t added = ceil_divide(MAX(-shift, 0), divisor);
  x = index_add(a, x, index_constant(a, shift + added * divisor));
  const Index *quotient = index_divide_by(a, x, divisor);
  *remainder = index_subtract(a, x, index_scale(a, quotient, divisor));
  return index_subtract(a, quotient, index_constant(a, added));
}

static bool has_atom(const Index *x, const Atom *wanted, Arena *arena, Map *seen) {
  for (const Term *term = x->terms; term < x->terms + x->count; term++)
    for (size_t i = 0; i < term->degree; i++) {
      const Atom *atom = term->atoms[i];
      if (atom == wanted || atom->lane == wanted)
        return true;
      if (atom->kind != ATOM_QUOTIENT || atom->age < wanted->age || map_get_of(seen, atom))
        continue;
      *map_slot_of(arena, seen, atom) = seen;
      if (has_atom(atom->numerator, wanted, arena, seen))
        return true;
    }
  return false;
}

bool index_depends_on(Algebra *a, const Index *x, const Index *variable) {
  Map seen = {0};
  return variable->count && has_atom(x, variable->terms[0].atoms[0], a->arena, &seen);
}

bool index_split(Algebra *a, const Index *x, const Index *variable, const Index **stride,
                 const Index **rest) {
  if (!variable->count) {
    *stride = variable;
    *rest = x;
    return true;
  }
  separate(a, x, variable->terms[0], stride, rest);
  return !index_depends_on(a, *stride, variable) && !index_depends_on(a, *rest, variable);
}

bool index_is_size(const Index *x) {
  for (const Term *term = x->terms; term < x->terms + x->count; term++)
    for (size_t i = 0; i < term->degree; i++)
      if (term->atoms[i]->kind != ATOM_SYMBOL &&
          !(term->atoms[i]->kind == ATOM_QUOTIENT && index_is_size(term->atoms[i]->numerator)))
        return false;
  return true;
}

static const Index *of_atom(Algebra *a, const Atom *atom) { return single(a, (Term){1, &atom, 1}); }

const Index *term_variables(Algebra *a, Term term, const Index **factor) {
  const Index *variables = index_constant(a, 1);
  *factor = index_constant(a, term.coefficient);
  for (size_t i = 0; i < term.degree; i++) {
    const Index *atom = of_atom(a, term.atoms[i]);
    const Index **product = index_is_size(atom) ? factor : &variables;
    *product = index_multiply(a, *product, atom);
  }
  return variables;
}

void index_assign(Algebra *a, Map *values, const Index *unknown, const Index *value) {
  if (!unknown->count)
    return;
  const Atom *atom = unknown->terms[0].atoms[0];
  value = index_divide_by(a, value, atom->unit);
  *map_slot_of(a->arena, values, atom) = (void *)value;
}

static const Index *substitute_atom(Algebra *a, const Atom *atom, Map *values) {
  const Index *value = map_get_of(values, atom);
  if (value || atom->kind != ATOM_QUOTIENT)
    return value ? value : of_atom(a, atom);
  value = index_substitute(a, atom->numerator, values);
  value = index_divide(a, value, index_substitute(a, atom->bound, values));
  *map_slot_of(a->arena, values, atom) = (void *)value;
  return value;
}

const Index *index_substitute(Algebra *a, const Index *x, Map *values) {
  const Index *sum = index_constant(a, 0);
  for (const Term *term = x->terms; term < x->terms + x->count; term++) {
    const Index *product = index_constant(a, term->coefficient);
    for (size_t i = 0; i < term->degree; i++)
      product = index_multiply(a, product, substitute_atom(a, term->atoms[i], values));
    sum = index_add(a, sum, product);
  }
  return sum;
}

const Point *point_create(Algebra *a, const Index *const *at, size_t rank) {
  size_t bytes = sizeof(Point) + rank * sizeof(Index *);
  Point *point = arena_alloc(a->arena, bytes);
  for (; point->rank < rank; point->rank++)
    point->at[point->rank] = at[point->rank];
  return map_intern(a->arena, &a->interned, point, bytes);
}

const Index *point_product(Algebra *a, const Point *sizes) {
  const Index *product = index_constant(a, 1);
  for (size_t i = 0; i < sizes->rank; i++)
    product = index_multiply(a, product, sizes->at[i]);
  return product;
}

const Index *point_flatten(Algebra *a, const Point *point, const Point *sizes) {
  const Index *position = index_constant(a, 0);
  for (size_t i = 0; i < sizes->rank; i++)
    position = index_add(a, index_multiply(a, position, sizes->at[i]), point->at[i]);
  return position;
}

const Point *point_unflatten(Algebra *a, const Index *position, const Point *sizes) {
  const Index *at[MAX_RANK];
  size_t outermost = 0;
  while (outermost < sizes->rank && index_is(sizes->at[outermost], 1))
    outermost++;
  for (size_t i = sizes->rank; i-- > 0;) {
    const Index *rest =
        i > outermost ? index_divide(a, position, sizes->at[i]) : index_constant(a, 0);
    at[i] = index_subtract(a, position, index_multiply(a, rest, sizes->at[i]));
    position = rest;
  }
  return point_create(a, at, sizes->rank);
}

/* Dimensions that both shapes start or end with keep their coordinates. */
const Point *point_reshape(Algebra *a, const Point *point, const Point *from, const Point *to) {
  const Index *at[MAX_RANK];
  size_t first[2] = {0}, end[2] = {from->rank, to->rank};
  for (int backward = 0; backward < 2; backward++)
    while (first[0] < end[0] && first[1] < end[1]) {
      size_t i = backward ? end[0] - 1 : first[0], j = backward ? end[1] - 1 : first[1];
      bool same = from->at[i] == to->at[j];
      size_t take[2] = {same || index_is(from->at[i], 1), same || index_is(to->at[j], 1)};
      if (!take[0] && !take[1])
        break;
      if (take[1])
        at[j] = same ? point->at[i] : index_constant(a, 0);
      for (int side = 0; side < 2; side++)
        *(backward ? &end[side] : &first[side]) += backward ? -take[side] : take[side];
    }
  const Index *position = point_flatten(a, point_create(a, point->at + first[0], end[0] - first[0]),
                                        point_create(a, from->at + first[0], end[0] - first[0]));
  const Point *middle =
      point_unflatten(a, position, point_create(a, to->at + first[1], end[1] - first[1]));
  for (size_t j = 0; j < middle->rank; j++)
    at[first[1] + j] = middle->at[j];
  return point_create(a, at, to->rank);
}
