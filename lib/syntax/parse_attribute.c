/* MLIR's builtin attributes. */
#include "ir/scalar.h"
#include "parser_internal.h"

static bool is_scalar(Parser *p, Loc loc, const Type *type) {
  return (type->kind != TYPE_COMPLEX && element_bytes(type)) ||
         parse_error(p, loc, "expected a float type, or an integer type of up to 64 bits");
}

/* number-attribute ::= number (`:` type)? */
static const Attr *parse_number_attribute(Parser *p) {
  Number number;
  uint64_t bits;
  if (!parse_number(p, &number))
    return NULL;
  const Type *type = number.token.kind == TOKEN_WORD    ? type_integer(p->m, 1)
                     : accept(p, ':')                   ? parse_type(p)
                     : number.token.kind == TOKEN_FLOAT ? type_float(p->m, FORMAT_F64)
                                                        : type_integer(p->m, 64);
  if (!type || !is_scalar(p, number.token.loc, type) || !number_bits(p, number, type, &bits))
    return NULL;
  return type->kind == TYPE_FLOAT
             ? attr_get(p->m, (Attr){ATTR_FLOAT, .type = type, .bits = bits}, 0)
             : attr_integer(p->m, type, (int64_t)bits);
}

/* dense-array ::= `<` type (`:` number (`,` number)*)? `>` */
static const Attr *parse_dense_array(Parser *p) {
  Loc loc = p->token.loc;
  const Type *type = expect(p, '<') ? parse_type(p) : NULL;
  if (!type || !is_scalar(p, loc, type))
    return NULL;
  LIST(int64_t) values = {0};
  for (int separator = ':'; accept(p, separator); separator = ',') {
    Number number;
    uint64_t bits;
    if (!parse_number(p, &number) || !number_bits(p, number, type, &bits))
      return NULL;
    PUSH(&p->scratch, values, type->format ? (int64_t)bits : integer_wrap(type, bits));
  }
  Attr array = {ATTR_DENSE_ARRAY, .type = type, .data = values.at, .count = values.count};
  return expect(p, '>') ? attr_get(p->m, array, values.count * sizeof(int64_t)) : NULL;
}

/* strided ::= `<` `[` strides `]` (`,` `offset` `:` (integer | `?`))? `>` */
static const Attr *parse_strided(Parser *p) {
  Ints strides;
  int64_t offset = 0;
  Loc loc = p->token.loc;
  bool ok =
      expect(p, '<') && parse_int_list(p, true, &strides) &&
      (ints_find(strides, 0) < 0 || parse_error(p, loc, "expected strides that are not zero"));
  if (ok && accept(p, ',')) {
    offset = DYNAMIC;
    ok =
        expect_word(p, "offset") && expect(p, ':') && (accept(p, '?') || parse_integer(p, &offset));
  }
  return ok && expect(p, '>') ? attr_strided(p->m, strides, offset) : NULL;
}

/* array ::= `[` attributes `]` */
static const Attr *parse_array(Parser *p) {
  LIST(const Attr *) items = {0};
  bool ok = expect(p, '[');
  while (list_continues(p, ']', items.count, &ok)) {
    const Attr *item = parse_attribute(p);
    ok = item;
    PUSH(&p->scratch, items, item);
  }
  return ok ? attr_array(p->m, items.at, items.count) : NULL;
}

static const char *parse_key(Parser *p) {
  if (accept(p, TOKEN_WORD))
    return module_intern(p->m, p->previous.start, p->previous.length);
  if (p->token.kind != TOKEN_STRING) {
    report_expected(p, "an attribute's name");
    return NULL;
  }
  const Attr *key = parse_string(p);
  return (key->count && strlen(attr_text(key)) == key->count) ||
                 parse_error(p, p->previous.loc, "expected a name that is not empty and has no NUL")
             ? module_name(p->m, attr_text(key))
             : NULL;
}

/* Whether `name` is new. While the names come in order, as printers put them, that is plain. */
static bool is_new_name(Parser *p, const NamedAttr *entries, size_t count, Map *seen,
                        const char *name) {
  if (!seen->count && (!count || strcmp(entries[count - 1].name, name) < 0))
    return true;
  for (size_t i = seen->count; i < count; i++)
    *map_slot_of(&p->scratch, seen, entries[i].name) = p;
  return !map_get_of(seen, name);
}

/* dictionary ::= `{` (name (`=` attribute)?),* `}` */
static const Attr *parse_dictionary(Parser *p) {
  LIST(NamedAttr) entries = {0};
  Map seen = {0};
  bool ok = expect(p, '{');
  while (list_continues(p, '}', entries.count, &ok)) {
    NamedAttr entry = {parse_key(p)};
    ok = entry.name &&
         (is_new_name(p, entries.at, entries.count, &seen, entry.name) ||
          parse_error(p, p->previous.loc, "attribute '%s' is given twice", entry.name)) &&
         (entry.value = accept(p, '=') ? parse_attribute(p) : attr_unit(p->m));
    PUSH(&p->scratch, entries, entry);
  }
  if (!ok || seen.count)
    return ok ? attr_entries(p->m, entries.at, entries.count) : NULL;
  return attr_get(p->m, (Attr){ATTR_DICTIONARY, .data = entries.at, .count = entries.count},
                  entries.count * sizeof *entries.at);
}

/* symbol ::= `@` name (`::` `@` name)* */
static const Attr *parse_symbol(Parser *p) {
  LIST(const Attr *) names = {0};
  for (;;) {
    const Attr *name = parse_symbol_name(p);
    if (!name)
      return NULL;
    PUSH(&p->scratch, names, name);
    if (!starts_with(p->token.start, "::"))
      return attr_with_items(p->m, (Attr){ATTR_SYMBOL}, names.at, names.count);
    advance(p);
    advance(p);
  }
}

static const Attr *with_trailing_type(Parser *p, const Attr *attr) {
  if (!attr || (attr->kind != ATTR_STRING && attr->kind != ATTR_OPAQUE) || !accept(p, ':'))
    return attr;
  Attr typed = *attr;
  return (typed.type = parse_type(p)) ? attr_get(p->m, typed, typed.count) : NULL;
}

/* Builtin attributes that nothing here looks into. */
static const Attr *parse_kept(Parser *p) {
  Text text = {.arena = &p->scratch};
  text_bytes(&text, p->previous.start, p->previous.length);
  const char *part = "";
  if (string_is(text_string(&text), "distinct") && p->token.kind == '[' &&
      (part = parse_balanced(p)))
    text_append(&text, part);
  if (!part || (p->token.kind != '<' && !expect(p, '<')) || !(part = parse_balanced(p)))
    return NULL;
  text_append(&text, part);
  return with_trailing_type(p, attr_get(p->m, (Attr){ATTR_OPAQUE, .text = text_string(&text)}, 0));
}

static const Attr *parse_keyword_attribute(Parser *p) {
  if (at_word(p, "true") || at_word(p, "false"))
    return parse_number_attribute(p);
  if (accept_word(p, "dense"))
    return parse_dense(p, NULL);
  if (accept_word(p, "array"))
    return parse_dense_array(p);
  if (accept_word(p, "affine_map"))
    return parse_affine_map(p);
  if (accept_word(p, "strided"))
    return parse_strided(p);
  if (accept_word(p, "loc"))
    return parse_location(p);
  if (accept_word(p, "unit"))
    return attr_unit(p->m);
  if (accept_word(p, "dense_resource") || accept_word(p, "sparse") || accept_word(p, "opaque") ||
      accept_word(p, "distinct"))
    return parse_kept(p);
  const Type *type = parse_type(p);
  return type ? attr_type(p->m, type) : NULL;
}

static const Attr *parse_attribute_kind(Parser *p) {
  switch (p->token.kind) {
  case '-':
  case TOKEN_INTEGER:
  case TOKEN_FLOAT: return parse_number_attribute(p);
  case TOKEN_STRING: return with_trailing_type(p, parse_string(p));
  case TOKEN_SYMBOL: return parse_symbol(p);
  case '[': return parse_array(p);
  case '{': return parse_dictionary(p);
  case TOKEN_HASH:
    return at_alias(p) ? parse_alias(p) : with_trailing_type(p, parse_dialect_attribute(p));
  case '(':
  case TOKEN_BANG:
  case TOKEN_WORD: return parse_keyword_attribute(p);
  default: report_expected(p, "an attribute"); return NULL;
  }
}

const Attr *parse_attribute(Parser *p) {
  if (!enter(p))
    return NULL;
  Arena mark = p->scratch;
  const Attr *attr = parse_attribute_kind(p);
  arena_rewind(&p->scratch, &mark);
  leave(p);
  return attr;
}
