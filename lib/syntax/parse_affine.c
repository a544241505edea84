/* Affine maps. */
#include "parser_internal.h"

typedef struct AffineParser {
  Parser *p;
  Map names; /* Of dimensions and symbols, to their expressions. */
} AffineParser;

static const Attr *leaf(Module *m, AffineKind kind, int64_t value) {
  return attr_get(m, (Attr){ATTR_AFFINE, kind, .bits = (uint64_t)value}, 0);
}

static bool is_constant(const Attr *e) { return e->affine == AFFINE_CONSTANT; }

/* Constants, and then symbols, go to the right, where they fold and where strides are looked for.
 */
static const Attr *combine(Module *m, AffineKind kind, const Attr *a, const Attr *b) {
  bool adds = kind == AFFINE_ADD, commutes = adds || kind == AFFINE_MULTIPLY;
  if (commutes && !is_constant(b) &&
      (is_constant(a) || (a->affine == AFFINE_SYMBOL && b->affine == AFFINE_DIMENSION)))
    return combine(m, kind, b, a);
  if (commutes && is_constant(b)) {
    int64_t x = attr_integer_value(a), y = attr_integer_value(b), folded;
    if (y == !adds)
      return a;
    if (!adds && y == 0)
      return b;
    if (is_constant(a) &&
        !(adds ? __builtin_add_overflow(x, y, &folded) : __builtin_mul_overflow(x, y, &folded)) &&
        folded != INT64_MIN)
      return leaf(m, AFFINE_CONSTANT, folded);
    if (a->affine == kind && is_constant(attr_item(a, 1))) {
      const Attr *both = combine(m, kind, attr_item(a, 1), b);
      if (is_constant(both))
        return combine(m, kind, attr_item(a, 0), both);
    }
  }
  return attr_with_items(m, (Attr){ATTR_AFFINE, kind}, (const Attr *[]){a, b}, 2);
}

static const Attr *negate(Module *m, const Attr *e) {
  return e ? combine(m, AFFINE_MULTIPLY, e, leaf(m, AFFINE_CONSTANT, -1)) : NULL;
}

static const Attr *parse_sum(AffineParser *a);

/* factor ::= integer | name | `-` factor | `(` sum `)` */
static const Attr *parse_factor(AffineParser *a) {
  Parser *p = a->p;
  const Attr *e = NULL;
  int64_t value;
  if (p->token.kind == TOKEN_INTEGER)
    return parse_integer(p, &value) ? leaf(p->m, AFFINE_CONSTANT, value) : NULL;
  if (p->token.kind == '-' || p->token.kind == '(') {
    /* Each level is given back at the end of the whole result, as those of operators are. */
    if (!enter(p))
      return NULL;
    if (accept(p, '-'))
      return negate(p->m, parse_factor(a));
    advance(p);
    return (e = parse_sum(a)) && expect(p, ')') ? e : NULL;
  }
  if ((e = map_get(&a->names, p->token.start, p->token.length)))
    advance(p);
  else
    report_expected(p, "an integer, or one of the map's dimensions and symbols");
  return e;
}

/* product ::= factor ((`*` | `floordiv` | `ceildiv` | `mod`) factor)* */
static const Attr *parse_product(AffineParser *a) {
  Parser *p = a->p;
  for (const Attr *left = parse_factor(a), *right; left;) {
    AffineKind kind = accept(p, '*')               ? AFFINE_MULTIPLY
                      : accept_word(p, "floordiv") ? AFFINE_FLOORDIV
                      : accept_word(p, "ceildiv")  ? AFFINE_CEILDIV
                      : accept_word(p, "mod")      ? AFFINE_MOD
                                                   : AFFINE_NONE;
    if (kind == AFFINE_NONE)
      return left;
    left = enter(p) && (right = parse_factor(a)) ? combine(p->m, kind, left, right) : NULL;
  }
  return NULL;
}

/* sum ::= product ((`+` | `-`) product)* */
static const Attr *parse_sum(AffineParser *a) {
  Parser *p = a->p;
  const Attr *left = parse_product(a);
  while (left && (accept(p, '+') || accept(p, '-'))) {
    bool subtracts = p->previous.kind == '-';
    const Attr *right = enter(p) ? parse_product(a) : NULL;
    left = right ? combine(p->m, AFFINE_ADD, left, subtracts ? negate(p->m, right) : right) : NULL;
  }
  return left;
}

static bool parse_names(AffineParser *a, int close, AffineKind kind, uint64_t *count) {
  Parser *p = a->p;
  bool ok = true;
  for (*count = 0; list_continues(p, close, *count, &ok); ++*count) {
    void **slot = map_slot(&p->scratch, &a->names, p->token.start, p->token.length);
    ok = (!*slot && accept(p, TOKEN_WORD)) || expected(p, "a new name");
    *slot = (void *)leaf(p->m, kind, (int64_t)*count);
  }
  return ok;
}

/* affine-map ::= `<` `(` names `)` (`[` names `]`)? `->` `(` sums `)` `>` */
const Attr *parse_affine_map(Parser *p) {
  AffineParser a = {p};
  uint64_t dimensions = 0, symbols = 0;
  LIST(const Attr *) results = {0};
  bool ok = expect(p, '<') && expect(p, '(') &&
            parse_names(&a, ')', AFFINE_DIMENSION, &dimensions) &&
            (!accept(p, '[') || parse_names(&a, ']', AFFINE_SYMBOL, &symbols)) &&
            expect(p, TOKEN_ARROW) && expect(p, '(');
  for (int depth = p->depth; list_continues(p, ')', results.count, &ok); p->depth = depth) {
    const Attr *result = parse_sum(&a);
    ok = result;
    PUSH(&p->scratch, results, result);
  }
  if (!ok || !expect(p, '>'))
    return NULL;
  return attr_with_items(p->m, (Attr){ATTR_AFFINE_MAP, .bits = dimensions | symbols << 32},
                         results.at, results.count);
}
