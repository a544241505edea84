/* Aliases of attributes and types, and locations, which are mostly written through them. */
#include "parser_internal.h"

typedef struct Alias {
  const void *meaning;
  size_t bytes; /* Of its text, with the aliases in that written out. */
  int depth;
} Alias;

typedef struct LateLocation {
  Token alias;
  Origin *origin;
} LateLocation;

/* alias-definition ::= `#` name `=` attribute | `!` name `=` `type`? type */
bool parse_alias_definition(Parser *p) {
  Token name = p->token;
  if (!at_alias(p))
    return expected(p, "an op, or an alias without '.' in its name");
  if (map_get(&p->aliases, name.start, name.length))
    return parse_error(p, name.loc, "alias '%s' is defined twice", token_text(p, name));
  advance(p);
  if (!expect(p, '='))
    return false;
  size_t before = p->expanded;
  const char *start = p->token.start;
  p->deepest = 0;
  if (name.kind == TOKEN_BANG)
    accept_word(p, "type");
  Alias *alias = NEW(&p->names, Alias, 1);
  alias->meaning = name.kind == TOKEN_HASH ? (const void *)parse_attribute(p) : parse_type(p);
  alias->bytes = (size_t)(p->previous.start + p->previous.length - start) + p->expanded - before;
  alias->depth = p->deepest;
  p->expanded = before;
  *map_slot(&p->names, &p->aliases, name.start, name.length) = alias;
  return alias->meaning;
}

bool at_alias(const Parser *p) {
  return p->token.start[p->token.length] != '<' && !memchr(p->token.start, '.', p->token.length);
}

static const Alias *find_alias(Parser *p, Token name) {
  const Alias *alias = map_get(&p->aliases, name.start, name.length);
  if (!alias)
    diag_report(p->m->diag, SEVERITY_ERROR, name.loc, "alias '%s' is not defined",
                token_text(p, name));
  return alias;
}

/* Aliases of aliases can stand for far more than could ever be printed or walked. */
const void *parse_alias(Parser *p) {
  Token name = p->token;
  const Alias *alias = find_alias(p, name);
  if (!alias)
    return NULL;
  advance(p);
  p->expanded += alias->bytes;
  p->deepest = MAX(p->deepest, p->depth - 1 + alias->depth);
  if (p->deepest > MAX_NESTING)
    diag_report(p->m->diag, SEVERITY_ERROR, name.loc, "nesting is deeper than the limit of %d",
                MAX_NESTING);
  else if (p->expanded > p->expansion_limit)
    diag_report(p->m->diag, SEVERITY_ERROR, name.loc,
                "aliases expand to more than the limit of %zu MiB", p->expansion_limit >> 20);
  else
    return alias->meaning;
  return NULL;
}

static const Attr *parse_location_body(Parser *p);

/* file-location ::= string `:` line `:` column (`to` line? `:` column)? */
static const Attr *parse_file_location(Parser *p, const Attr *file) {
  int64_t numbers[4] = {0};
  size_t count = 2;
  if (!parse_integer(p, &numbers[0]) || !expect(p, ':') || !parse_integer(p, &numbers[1]))
    return NULL;
  if (accept_word(p, "to")) {
    if (p->token.kind != ':' && !parse_integer(p, &numbers[count++]))
      return NULL;
    if (!expect(p, ':') || !parse_integer(p, &numbers[count++]))
      return NULL;
  }
  for (size_t i = 0; i < count; i++)
    if ((numbers[i] < 0 || numbers[i] > INT32_MAX) &&
        !parse_error(p, p->previous.loc, "expected lines and columns from 0 to %d", INT32_MAX))
      return NULL;
  return attr_get(p->m,
                  (Attr){ATTR_LOC_FILE, .data = numbers, .count = count, .text = attr_text(file)},
                  count * sizeof *numbers);
}

/* fused-location ::= `fused` (`<` attribute `>`)? `[` locations `]` */
static const Attr *parse_fused_location(Parser *p) {
  Attr fused = {ATTR_LOC_FUSED};
  LIST(const Attr *) parts = {0};
  bool ok = !accept(p, '<') || ((fused.info = parse_attribute(p)) && expect(p, '>'));
  ok = ok && expect(p, '[');
  while (list_continues(p, ']', parts.count, &ok)) {
    const Attr *part = parse_location_body(p);
    ok = part;
    PUSH(&p->scratch, parts, part);
  }
  return ok ? attr_with_items(p->m, fused, parts.at, parts.count) : NULL;
}

static const Attr *require_location(Parser *p, Loc loc, const Attr *attr) {
  return attr && (attr_is_location(attr) || parse_error(p, loc, "expected the alias of a location"))
             ? attr
             : NULL;
}

/* location ::= `unknown` | alias | file-location | string (`(` location `)`)?
 *            | `callsite` `(` location `at` location `)` | fused-location */
static const Attr *parse_location_kind(Parser *p) {
  const Attr *items[2];
  Loc loc = p->token.loc;
  if (p->token.kind == TOKEN_HASH)
    return require_location(p, loc, parse_alias(p));
  if (accept_word(p, "unknown"))
    return attr_get(p->m, (Attr){ATTR_LOC_UNKNOWN}, 0);
  if (accept_word(p, "fused"))
    return parse_fused_location(p);
  if (accept_word(p, "callsite")) {
    bool ok = expect(p, '(') && (items[0] = parse_location_body(p)) && expect_word(p, "at") &&
              (items[1] = parse_location_body(p)) && expect(p, ')');
    return ok ? attr_with_items(p->m, (Attr){ATTR_LOC_CALLSITE}, items, 2) : NULL;
  }
  if (p->token.kind != TOKEN_STRING && !expected(p, "a location"))
    return NULL;
  const Attr *name = parse_string(p);
  if (accept(p, ':'))
    return parse_file_location(p, name);
  bool has_child = accept(p, '(');
  if (has_child && !((items[0] = parse_location_body(p)) && expect(p, ')')))
    return NULL;
  return attr_with_items(p->m, (Attr){ATTR_LOC_NAME, .text = attr_text(name)}, items, has_child);
}

static const Attr *parse_location_body(Parser *p) {
  if (!enter(p))
    return NULL;
  const Attr *location = parse_location_kind(p);
  leave(p);
  return location;
}

const Attr *parse_location(Parser *p) {
  /* This level has been counted as an attribute, if it is one. */
  const Attr *location = expect(p, '(') ? parse_location_kind(p) : NULL;
  return location && expect(p, ')') ? location : NULL;
}

bool parse_trailing_location(Parser *p, Origin *origin) {
  if (!accept_word(p, "loc"))
    return true;
  if (!expect(p, '('))
    return false;
  if (p->token.kind == TOKEN_HASH) {
    PUSH(&p->names, p->late_locations, (LateLocation){p->token, origin});
    advance(p);
  } else if (!(origin->attr = parse_location_body(p))) {
    return false;
  }
  return expect(p, ')');
}

bool resolve_late_locations(Parser *p) {
  for (size_t i = 0; i < p->late_locations.count; i++) {
    LateLocation late = p->late_locations.at[i];
    const Alias *alias = find_alias(p, late.alias);
    if (!alias || !(late.origin->attr = require_location(p, late.alias.loc, alias->meaning)))
      return false;
  }
  return true;
}
