/* The enumerations and records of attributes.def, and what other dialects define. */
#include "parser_internal.h"

const Attr *enum_from_name(Parser *p, Loc loc, const EnumInfo *info, const char *name) {
  const Attr *attr = attr_enum(p->m, info, name);
  if (attr)
    return attr;
  Text cases = {.arena = &p->scratch};
  Suggestion suggestion = {name};
  for (size_t i = 0; info->cases[i]; i++) {
    text_printf(&cases, "%s%s", i ? ", " : "", info->cases[i]);
    suggestion_offer(&suggestion, info->cases[i]);
  }
  diag_report(p->m->diag, SEVERITY_ERROR, loc, "expected one of %s for %s, found '%s'%s",
              cases.data, info->name, name, suggestion_text(&p->scratch, &suggestion));
  return NULL;
}

const Attr *parse_enum_case(Parser *p, const EnumInfo *info) {
  Token token = p->token;
  if (!accept(p, TOKEN_WORD) && !expected(p, format(&p->scratch, "a %s", info->name)))
    return NULL;
  return enum_from_name(p, token.loc, info, token_text(p, token));
}

static const Attr *field_value(Parser *p, Loc loc, const FieldInfo *field, const Attr *value) {
  if (field->kind == FIELD_LIST) {
    int64_t length = attr_list_length(value);
    if (length >= 0 && length <= 1024)
      return attr_dense_array(p->m, 64, attr_list(p->m, value));
  } else if (field->kind == FIELD_TYPE) {
    if (value->kind == ATTR_TYPE)
      return value;
  } else if (value->kind == ATTR_INTEGER &&
             type_is_bool(value->type) == (field->kind == FIELD_BOOL)) {
    return field->kind == FIELD_BOOL ? value : attr_i64(p->m, attr_integer_value(value));
  }
  diag_report(p->m->diag, SEVERITY_ERROR, loc, "expected %s for '%s'",
              (const char *[]){"an integer", "true or false", "a short list of integers",
                               "a type"}[field->kind],
              field->name);
  return NULL;
}

static bool set_field(Parser *p, Loc loc, const RecordInfo *info, const Attr **values,
                      NamedAttr entry) {
  for (size_t i = 0; info->fields[i].name; i++)
    if (string_is(info->fields[i].name, entry.name))
      return values[i] ? parse_error(p, loc, "'%s' is given twice", entry.name)
                       : (values[i] = field_value(p, loc, &info->fields[i], entry.value)) != NULL;
  Suggestion suggestion = {entry.name};
  for (size_t i = 0; info->fields[i].name; i++)
    suggestion_offer(&suggestion, info->fields[i].name);
  return parse_error(p, loc, "expected a field of #%s.%s, found '%s'%s", info->dialect, info->name,
                     entry.name, suggestion_text(&p->scratch, &suggestion));
}

/* Dimension numbers must be a labelling, or the compact syntax could not print them. */
static bool check_conv_dimensions(Parser *p, Loc loc, const Attr *record) {
  for (size_t group = 0; group < 9; group += 3) {
    Ints spatial = attr_ints(attr_item(record, group + 2));
    uint64_t seen = 0;
    for (size_t i = 0; i < spatial.count + 2; i++) {
      uint64_t dimension = i < 2 ? attr_item(record, group + i)->bits : (uint64_t)spatial.at[i - 2];
      if (dimension >= MAX_RANK || seen >> dimension & 1)
        return parse_error(p, loc,
                           "expected different dimensions, from 0 to %d, for each role of "
                           "the convolution's %s",
                           MAX_RANK - 1, (const char *[]){"input", "kernel", "output"}[group / 3]);
      seen |= UINT64_C(1) << dimension;
    }
  }
  return true;
}

static const Attr *finish_record(Parser *p, Loc loc, const RecordInfo *info, const Attr **values) {
  const Attr *record = attr_record(p->m, info, values);
  return info != &conv_record || check_conv_dimensions(p, loc, record) ? record : NULL;
}

static bool lacks_field(Parser *p, Loc loc, const RecordInfo *info, size_t field) {
  return parse_error(p, loc, "expected field '%s' in #%s.%s", info->fields[field].name,
                     info->dialect, info->name);
}

const Attr *record_from_entries(Parser *p, Loc loc, const RecordInfo *info,
                                const NamedAttr *entries, size_t count) {
  const Attr *values[MAX_FIELDS] = {0};
  for (size_t i = 0; i < count; i++)
    if (!set_field(p, loc, info, values, entries[i]))
      return NULL;
  for (size_t i = 0; info->fields[i].name; i++)
    if (!values[i] && info->fields[i].kind == FIELD_TYPE && !lacks_field(p, loc, info, i))
      return NULL;
  return finish_record(p, loc, info, values);
}

/* fields ::= (name `=` attribute),* `,`? `>` */
const Attr *parse_fields(Parser *p, Loc loc, const RecordInfo *info) {
  const Attr *values[MAX_FIELDS] = {0};
  bool ok = true;
  for (size_t i = 0; list_continues(p, '>', i, &ok) && !accept(p, '>'); i++) {
    Token name = p->token;
    NamedAttr entry = {token_text(p, name)};
    ok = (accept(p, TOKEN_WORD) || expected(p, "a field's name")) && expect(p, '=') &&
         (entry.value = parse_attribute(p)) && set_field(p, name.loc, info, values, entry);
  }
  for (size_t i = 0; ok && info->fields[i].name; i++)
    if (!values[i] && !info->fields[i].optional)
      ok = lacks_field(p, loc, info, i);
  return ok ? finish_record(p, loc, info, values) : NULL;
}

/* labels ::= `[` (letter | axis | `?`),* `]`, which fill three fields */
static bool parse_labels(Parser *p, const char *const letters[2], const Attr **fields) {
  int64_t spatial[MAX_RANK], axis;
  uint64_t axes = 0;
  Loc loc = p->token.loc;
  bool ok = expect(p, '[');
  for (size_t i = 0; list_continues(p, ']', i, &ok); i++) {
    int role = at_word(p, letters[0]) ? 0 : at_word(p, letters[1]) ? 1 : -1;
    if (role >= 0 && !fields[role] && accept(p, TOKEN_WORD)) {
      fields[role] = attr_i64(p->m, (int64_t)i);
    } else if (p->token.kind == TOKEN_INTEGER) {
      ok = parse_integer(p, &axis) &&
           ((axis < MAX_RANK && !(axes >> axis & 1)) ||
            parse_error(p, p->previous.loc, "expected each spatial axis once, counted from 0"));
      if (ok) {
        axes |= UINT64_C(1) << axis;
        spatial[axis] = (int64_t)i;
      }
    } else if (!accept(p, '?')) {
      ok = expected(p, format(&p->scratch, "one '%s', one '%s', a spatial axis or '?'", letters[0],
                              letters[1]));
    }
  }
  if (ok && (!fields[0] || !fields[1] || axes & (axes + 1)))
    return parse_error(p, loc, "expected '%s', '%s' and spatial axes counted from 0", letters[0],
                       letters[1]);
  fields[2] =
      attr_dense_array(p->m, 64, (Ints){spatial, ok ? (size_t)__builtin_popcountll(axes) : 0});
  return ok;
}

const Attr *parse_conv_dimensions(Parser *p) {
  static const char *const data[] = {"b", "f"}, *const filter[] = {"i", "o"};
  const Attr *values[MAX_FIELDS] = {0};
  Loc loc = p->token.loc;
  bool ok = parse_labels(p, data, values) && expect_word(p, "x") &&
            parse_labels(p, filter, values + 3) && expect(p, TOKEN_ARROW) &&
            parse_labels(p, data, values + 6);
  return ok ? finish_record(p, loc, &conv_record, values) : NULL;
}

/* record ::= `#` dialect `.` name `<` fields | `#mhlo.conv<` (`raw` fields | conv-dimensions `>`)
 */
static const Attr *parse_record(Parser *p, const RecordInfo *info) {
  Loc loc = p->token.loc;
  advance(p);
  if (!expect(p, '<'))
    return NULL;
  if (info != &conv_record || accept_word(p, "raw"))
    return parse_fields(p, loc, info);
  const Attr *dimensions = parse_conv_dimensions(p);
  return dimensions && expect(p, '>') ? dimensions : NULL;
}

/* enumeration ::= `#` dialect `<` name case `>`, where name and case once stood in quotes */
static const Attr *parse_enum(Parser *p, const EnumInfo *info) {
  advance(p);
  advance(p);
  Token token = p->token;
  const Attr *attr;
  if (token.kind == TOKEN_STRING) {
    const char *text = attr_text(parse_string(p)) + strlen(info->name);
    attr = enum_from_name(p, token.loc, info, text + strspn(text, " "));
  } else {
    advance(p);
    attr = parse_enum_case(p, info);
  }
  return attr && expect(p, '>') ? attr : NULL;
}

const char *parse_opaque(Parser *p) {
  Token name = p->token;
  size_t length = strcspn(token_text(p, name) + 1, ".");
  if (!p->options.allow_unregistered && !dialect_find(name.start + 1, length)) {
    diag_report(p->m->diag, SEVERITY_ERROR, name.loc,
                "dialect '%.*s' is unknown; --allow-unregistered-dialect keeps its types and "
                "attributes as they are",
                (int)length, name.start + 1);
    return NULL;
  }
  advance(p);
  const char *body =
      p->token.start == name.start + name.length && p->token.kind == '<' ? parse_balanced(p) : "";
  return body ? format(&p->scratch, "%s%s", token_text(p, name), body) : NULL;
}

/* StableHLO and CHLO have mhlo's attributes under their own names. */
static bool belongs_to(const char *written, const char *dialect) {
  Dialect found = dialect_find(written, strcspn(written, "."));
  return found && (string_is(dialect, dialect_name(found)) ||
                   (found & VALUE_DIALECTS && string_is(dialect, "mhlo")));
}

const Attr *parse_dialect_attribute(Parser *p) {
  Loc loc = p->token.loc;
  const char *dialect = token_text(p, p->token) + 1, *name = strchr(dialect, '.');
  Suggestion suggestion = {dialect};
  if (name) {
    for (const RecordInfo *const *info = all_records; *info; info++)
      if (belongs_to(dialect, (*info)->dialect) && string_is(name + 1, (*info)->name))
        return parse_record(p, *info);
    for (const RecordInfo *const *info = all_records; !p->options.allow_unregistered && *info;
         info++)
      suggestion_offer(&suggestion, format(&p->scratch, "%s.%s", (*info)->dialect, (*info)->name));
  } else {
    Lexer ahead = p->lexer;
    lexer_next(&ahead);
    Token first = lexer_next(&ahead);
    name = first.start + (first.kind == TOKEN_STRING);
    suggestion.typed = string_copy(&p->scratch, name, strspn(name, "abcdefghijklmnopqrstuvwxyz_"));
    for (const EnumInfo *const *info = all_enums; *info; info++)
      if (belongs_to(dialect, (*info)->dialect) && string_is(suggestion.typed, (*info)->name))
        return parse_enum(p, *info);
    for (const EnumInfo *const *info = all_enums; !p->options.allow_unregistered && *info; info++)
      if (belongs_to(dialect, (*info)->dialect))
        suggestion_offer(&suggestion, (*info)->name);
  }
  if (suggestion.best) {
    diag_report(p->m->diag, SEVERITY_ERROR, loc, "attribute '%s' is unknown%s", suggestion.typed,
                suggestion_text(&p->scratch, &suggestion));
    return NULL;
  }
  const char *text = parse_opaque(p);
  return text ? attr_get(p->m, (Attr){ATTR_OPAQUE, .text = text}, 0) : NULL;
}
