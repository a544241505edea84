/* Dense literals. Their type comes after them, so they are read twice: to find it, then to convert
 * each element straight into place. */
#include "ir/scalar.h"
#include "parser_internal.h"

#include <inttypes.h>

typedef struct Dense {
  Parser *p;
  const Type *type;
  Text bytes;
  size_t count;
} Dense;

static bool parse_part(Dense *d, const Type *type) {
  Number number;
  uint64_t bits;
  if (!parse_number(d->p, &number) || !number_bits(d->p, number, type, &bits))
    return false;
  text_bytes(&d->bytes, &bits, (size_t)element_bytes(type));
  return true;
}

/* element ::= number | `(` number `,` number `)` */
static bool parse_element(Dense *d) {
  const Type *element = d->type->element;
  d->count++;
  if (element->kind != TYPE_COMPLEX)
    return parse_part(d, element);
  return expect(d->p, '(') && parse_part(d, element->element) && expect(d->p, ',') &&
         parse_part(d, element->element) && expect(d->p, ')');
}

/* rows ::= `[` (rows | element) (`,` ...)* `]`, nested as the shape is */
static bool parse_rows(Dense *d, size_t dimension) {
  Parser *p = d->p;
  if (dimension == d->type->shape.count)
    return parse_element(d);
  Loc loc = p->token.loc;
  size_t count = 0;
  bool ok = expect(p, '[');
  for (; list_continues(p, ']', count, &ok); count++)
    ok = parse_rows(d, dimension + 1);
  int64_t size = d->type->shape.at[dimension];
  return ok && ((int64_t)count == size ||
                parse_error(p, loc, "expected %" PRId64 " entries in dimension %zu, found %zu",
                            size, dimension, count));
}

static bool decode_hex(Token token, Text *bytes) {
  static const unsigned char value_plus_one[256] = {
      ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
      ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
      ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
      ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};
  if (!starts_with(token.start, "\"0x") || token.length % 2)
    return false;
  const unsigned char *digits = (const unsigned char *)token.start + 3;
  size_t length = (token.length - 4) / 2;
  char *out = text_reserve(bytes, length);
  for (size_t i = 0; i < length; i++) {
    int high = value_plus_one[digits[2 * i]], low = value_plus_one[digits[2 * i + 1]];
    if (!high || !low)
      return false;
    out[i] = (char)((high - 1) << 4 | (low - 1));
  }
  bytes->length = length;
  return true;
}

/* MLIR 19 packs booleans eight to a byte, and later versions give each its own. */
static void unpack_bools(Dense *d, size_t count) {
  Text packed = d->bytes;
  d->bytes = (Text){.arena = packed.arena};
  for (size_t i = 0; i < count; i++)
    text_char(&d->bytes, (char)((unsigned char)packed.data[i / 8] >> i % 8 & 1));
}

/* hex ::= `"0x` little-endian bytes of one element or of all `"` */
static bool parse_hex(Dense *d) {
  Parser *p = d->p;
  const Type *part = type_real_part(d->type->element);
  size_t count = (size_t)ints_product(d->type->shape),
         size = (size_t)element_bytes(d->type->element);
  if (!decode_hex(p->token, &d->bytes))
    return expected(p, "\"0x\" and pairs of hex digits");
  if (type_is_bool(part) && count > 1 && d->bytes.length == (count + 7) / 8)
    unpack_bools(d, count);
  if (d->bytes.length != size && d->bytes.length != count * size)
    return parse_error(p, p->token.loc, "expected %zu bytes for %zu elements, found %zu",
                       count * size, count, d->bytes.length);
  /* Bits that the type does not have would make equal attributes differ. */
  int width = part->format ? part->format->bits : part->width;
  size_t step = (size_t)element_bytes(part);
  for (size_t i = 0; width % 8 && i < d->bytes.length; i += step) {
    uint64_t bits = low_bits(bits_load(d->bytes.data + i, (int64_t)step), width);
    memcpy(d->bytes.data + i, &bits, step);
  }
  d->count = d->bytes.length == size ? 1 : count;
  advance(p);
  return true;
}

/* literal ::= nothing | `[]` | hex | element | rows */
static bool parse_literal(Dense *d) {
  Parser *p = d->p;
  bool empty = ints_product(d->type->shape) == 0;
  if (p->token.kind == '>')
    return empty || expected(p, "elements");
  if (p->token.kind == TOKEN_STRING)
    return parse_hex(d);
  if (p->token.kind != '[')
    return parse_element(d);
  Lexer ahead = p->lexer;
  if (empty && lexer_next(&ahead).kind == ']')
    return accept(p, '[') && accept(p, ']');
  return parse_rows(d, 0);
}

static bool skip_literal(Parser *p) {
  for (advance(p); !accept(p, '>'); advance(p))
    if (p->token.kind == TOKEN_END || p->token.kind == TOKEN_INVALID || p->token.kind == ':')
      return expected(p, "'>' after the elements");
  return true;
}

typedef struct Position {
  Lexer lexer;
  Token token, previous;
} Position;

static Position jump(Parser *p, Position to) {
  Position from = {p->lexer, p->token, p->previous};
  p->lexer = to.lexer, p->token = to.token, p->previous = to.previous;
  return from;
}

/* dense ::= `<` literal `>` `:` type */
const Attr *parse_dense(Parser *p, const Type *type) {
  Position start = {p->lexer, p->token, p->previous};
  if (!(p->token.kind == '<' ? skip_literal(p) : expect(p, '<')))
    return NULL;
  Loc type_loc = p->token.loc;
  if ((!type || p->token.kind == ':') && !(expect(p, ':') && (type = parse_type(p))))
    return NULL;
  if (!type_is_shaped(type) || !type_is_static(type)) {
    diag_report(p->m->diag, SEVERITY_ERROR, type_loc, "expected a type with a static shape");
    return NULL;
  }
  Position end = jump(p, start);
  Dense d = {p, type, {.arena = &p->scratch}};
  const Attr *attr = NULL;
  if (type->element->kind == TYPE_OPAQUE) {
    const char *strings = parse_balanced(p);
    if (strings)
      attr = attr_get(
          p->m, (Attr){ATTR_OPAQUE, .type = type, .text = format(&p->scratch, "dense%s", strings)},
          0);
  } else if (!element_bytes(type->element)) {
    diag_report(p->m->diag, SEVERITY_ERROR, type_loc,
                "expected elements that are integers of up to 64 bits, floats or complex numbers");
  } else if (accept(p, '<') && parse_literal(&d) && expect(p, '>')) {
    attr = attr_dense(p->m, type, d.bytes.data, d.count);
  }
  arena_free(&p->scratch, d.bytes.data, d.bytes.capacity);
  jump(p, end);
  return attr;
}
