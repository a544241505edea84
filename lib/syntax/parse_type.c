/* Types. */
#include "parser_internal.h"

#include <ctype.h>

bool parse_types(Parser *p, TypeList *types) {
  do {
    const Type *type = parse_type(p);
    if (!type)
      return false;
    PUSH(&p->scratch, *types, type);
  } while (accept(p, ','));
  return true;
}

static bool parse_types_in(Parser *p, int open, int close, TypeList *types) {
  return expect(p, open) && (accept(p, close) || (parse_types(p, types) && expect(p, close)));
}

/* function-type ::= `(` types `)` `->` (type | `(` types `)`) */
bool parse_signature(Parser *p, TypeList *inputs, TypeList *results) {
  if (!parse_types_in(p, '(', ')', inputs) || !expect(p, TOKEN_ARROW))
    return false;
  if (p->token.kind == '(')
    return parse_types_in(p, '(', ')', results);
  const Type *result = parse_type(p);
  PUSH(&p->scratch, *results, result);
  return result;
}

static const Type *parse_function_type(Parser *p) {
  TypeList inputs = {0}, results = {0};
  return parse_signature(p, &inputs, &results)
             ? type_function(p->m, AS_TYPES(inputs), AS_TYPES(results))
             : NULL;
}

/* The lexer would read `4x8xf32` as 4 and a word, and `0x8` as hexadecimal, so sizes are taken
 * from the characters. */
static bool parse_size(Parser *p, int64_t *size) {
  const char *c = p->token.start;
  *size = DYNAMIC;
  if (isdigit((unsigned char)*c))
    for (*size = 0; isdigit((unsigned char)*c); c++)
      *size = saturating_add(saturating_multiply(*size, 10), *c - '0');
  else
    c++;
  if (*c != 'x') {
    lexer_seek(&p->lexer, c);
    advance(p);
    if (p->token.kind != TOKEN_WORD || *p->token.start != 'x')
      return expected(p, "'x' after a size");
    c = p->token.start;
  }
  lexer_seek(&p->lexer, c + 1);
  advance(p);
  return true;
}

/* shape ::= `*x` | ((integer | `?`) `x`)* */
static bool parse_shape(Parser *p, Type *type, int64_t *sizes) {
  Loc loc = p->token.loc;
  type->shape.at = sizes;
  if (p->token.kind == '*' && type->kind != TYPE_VECTOR) {
    type->unranked = true;
    return parse_size(p, sizes);
  }
  int64_t elements = 1;
  while (p->token.kind == TOKEN_INTEGER || p->token.kind == '?') {
    if (type->shape.count == MAX_RANK)
      return parse_error(p, loc, "expected at most %d dimensions", MAX_RANK);
    int64_t *size = &sizes[type->shape.count++];
    if (!parse_size(p, size))
      return false;
    elements = saturating_multiply(elements, MAX(*size, 1));
  }
  return elements <= MAX_ELEMENTS ||
         parse_error(p, loc, "expected a shape of at most 2^58 elements");
}

static bool is_identity(const Attr *map, size_t rank) {
  bool identity = map->kind == ATTR_AFFINE_MAP && map->count == rank;
  for (size_t i = 0; identity && i < rank; i++)
    identity = attr_item(map, i)->affine == AFFINE_DIMENSION && attr_item(map, i)->bits == i;
  return identity;
}

/* (`,` layout)? (`,` memory-space)? for a memref, and (`,` encoding)? for a tensor */
static bool parse_shaped_attributes(Parser *p, Type *type) {
  for (bool first = true; type->kind != TYPE_VECTOR && !type->space && accept(p, ',');
       first = false) {
    Loc loc = p->token.loc;
    const Attr *attr = at_word(p, "offset") ? legacy_parse_strides(p) : parse_attribute(p);
    if (!attr)
      return false;
    bool memref = type->kind == TYPE_MEMREF;
    if (!memref || (attr->kind != ATTR_STRIDED && attr->kind != ATTR_AFFINE_MAP)) {
      type->space = memref && attr->kind == ATTR_INTEGER && !attr->bits ? NULL : attr;
      continue;
    }
    size_t rank = attr->kind == ATTR_STRIDED ? attr->count : (uint32_t)attr->bits;
    if (!first || type->unranked || rank != type->shape.count)
      return parse_error(p, loc, "expected one layout, of the memref's %zu dimensions",
                         type->shape.count);
    type->layout = is_identity(attr, rank) ? NULL : attr;
  }
  return true;
}

static bool can_hold(TypeKind container, TypeKind element) {
  return element == TYPE_INDEX || element == TYPE_INTEGER || element == TYPE_FLOAT ||
         (container != TYPE_VECTOR &&
          (element == TYPE_COMPLEX || element == TYPE_VECTOR || element == TYPE_OPAQUE));
}

/* shaped-type ::= (`tensor` | `memref` | `vector`) `<` shape type attributes `>` */
static const void *parse_shaped(Parser *p) {
  int64_t sizes[MAX_RANK];
  TypeKind kind = at_word(p, "memref")   ? TYPE_MEMREF
                  : at_word(p, "tensor") ? TYPE_TENSOR
                                         : TYPE_VECTOR;
  Type type = {.kind = kind};
  advance(p);
  if (!expect(p, '<') || !parse_shape(p, &type, sizes))
    return NULL;
  Loc loc = p->token.loc;
  if (!(type.element = parse_type(p)))
    return NULL;
  bool ok = can_hold(kind, type.element->kind) ||
            parse_error(p, loc, "expected a number as the type of the elements");
  return ok && parse_shaped_attributes(p, &type) && expect(p, '>') ? type_get(p->m, type) : NULL;
}

/* complex-type ::= `complex` `<` type `>` */
static const Type *parse_complex(Parser *p) {
  if (!expect(p, '<'))
    return NULL;
  Loc loc = p->token.loc;
  const Type *part = parse_type(p);
  bool ok = part && (part->kind == TYPE_FLOAT || part->kind == TYPE_INTEGER ||
                     parse_error(p, loc, "expected a float or integer type inside 'complex'"));
  return ok && expect(p, '>') ? type_get(p->m, (Type){TYPE_COMPLEX, .element = part}) : NULL;
}

/* integer-type ::= (`i` | `si` | `ui`) digits */
static bool at_integer_type(const Parser *p, Type *type) {
  const char *c = p->token.start, *end = c + p->token.length;
  *type = (Type){TYPE_INTEGER, .signedness = *c == 's' ? SIGNED : *c == 'u' ? UNSIGNED : SIGNLESS};
  c += type->signedness != SIGNLESS;
  if (*c++ != 'i' || end - c < 1 || end - c > 7)
    return false;
  for (; c < end && isdigit((unsigned char)*c); c++)
    type->width = 10 * type->width + *c - '0';
  return c == end && type->width > 0;
}

static const Type *parse_named_type(Parser *p) {
  Type integer;
  TypeList members = {0};
  if (at_word(p, "memref") || at_word(p, "tensor") || at_word(p, "vector"))
    return parse_remembered(p, parse_shaped);
  if (at_integer_type(p, &integer) && accept(p, TOKEN_WORD))
    return integer.signedness ? type_get(p->m, integer) : type_integer(p->m, integer.width);
  if (accept_word(p, "index"))
    return type_index(p->m);
  for (int i = 0; i < FORMAT_COUNT; i++)
    if (accept_word(p, float_formats[i].name))
      return type_float(p->m, i);
  if (accept_word(p, "complex"))
    return parse_complex(p);
  if (accept_word(p, "none"))
    return type_get(p->m, (Type){TYPE_NONE});
  if (accept_word(p, "tuple"))
    return parse_types_in(p, '<', '>', &members)
               ? type_get(p->m, (Type){TYPE_TUPLE, .inputs = AS_TYPES(members)})
               : NULL;

  Suggestion suggestion = {token_text(p, p->token)};
  if (is_listed(suggestion.typed, "f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E8M0FNU f80 f128")) {
    diag_error(p->m->diag, p->token.loc, "type '%s' is not supported", suggestion.typed);
    return NULL;
  }
  static const char *const words[] = {"memref", "tensor", "index", "vector", "complex", "tuple"};
  for (size_t i = 0; i < COUNT_OF(words); i++)
    suggestion_offer(&suggestion, words[i]);
  for (int i = 0; i < FORMAT_COUNT; i++)
    suggestion_offer(&suggestion, float_formats[i].name);
  diag_report(p->m->diag, SEVERITY_ERROR, p->token.loc, "expected a type, found '%.60s'%s",
              suggestion.typed, suggestion_text(&p->scratch, &suggestion));
  return NULL;
}

/* type ::= function-type | named-type | `!` alias | `!` dialect-type */
const Type *parse_type(Parser *p) {
  if (!enter(p))
    return NULL;
  Arena mark = p->scratch;
  const Type *type = NULL;
  if (p->token.kind == TOKEN_WORD) {
    type = parse_named_type(p);
  } else if (p->token.kind == '(') {
    type = parse_function_type(p);
  } else if (p->token.kind != TOKEN_BANG) {
    report_expected(p, "a type");
  } else if (at_alias(p)) {
    type = parse_alias(p);
  } else {
    const char *text = parse_opaque(p);
    type = text ? type_get(p->m, (Type){TYPE_OPAQUE, .text = text}) : NULL;
  }
  arena_rewind(&p->scratch, &mark);
  leave(p);
  return type;
}
