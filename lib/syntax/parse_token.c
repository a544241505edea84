/* Tokens and literals. */
#include "parser_internal.h"

#include <ctype.h>

void advance(Parser *p) {
  p->previous = p->token;
  lexer_read(&p->lexer, &p->token);
}

const char *token_text(Parser *p, Token token) {
  return string_copy(&p->scratch, token.start, token.length);
}

/* Names what word processors and web pages put into pasted text. */
static const char *describe_invalid(Parser *p, const char *at) {
  if (*at == '"')
    return "a string that is not closed on its line, or has an escape other than \\\", \\\\, "
           "\\n, \\t and two hex digits";
  if (starts_with(at, "\xC2\xA0"))
    return "a non-breaking space";
  if (starts_with(at, "\xEF\xBB\xBF"))
    return "a byte-order mark, which belongs only at the start of a file";
  if (starts_with(at, "\xE2\x80\x8B"))
    return "a zero-width space";
  if (starts_with(at, "\xE2\x80\x9C") || starts_with(at, "\xE2\x80\x9D"))
    return "a curly quotation mark";
  if (starts_with(at, "\xE2\x88\x92") || starts_with(at, "\xE2\x80\x93"))
    return "a typographic minus sign or dash";
  return format(&p->scratch, isprint((unsigned char)*at) ? "'%c'" : "the byte 0x%02X",
                (unsigned char)*at);
}

void report_expected(Parser *p, const char *what) {
  Token token = p->token;
  const char *found = token.kind == TOKEN_END ? "the end of the input"
                      : token.kind == TOKEN_INVALID
                          ? describe_invalid(p, token.start)
                          : format(&p->scratch, "'%.*s%s'", (int)MIN(token.length, 40), token.start,
                                   token.length > 40 ? "..." : "");
  /* As in MLIR, what is missing at the end of a line is reported there, not on the next. */
  Loc loc = token.loc;
  if (p->previous.start && p->previous.loc.line < loc.line && token.kind != TOKEN_INVALID) {
    loc = p->previous.loc;
    loc.column += (int)p->previous.length;
  }
  diag_report(p->m->diag, SEVERITY_ERROR, loc, "expected %s, found %s", what, found);
}

void report_expected_token(Parser *p, int kind) {
  report_expected(p, kind == TOKEN_ARROW ? "'->'" : format(&p->scratch, "'%c'", kind));
}

bool expect_word(Parser *p, const char *word) {
  return accept_word(p, word) || expected(p, format(&p->scratch, "'%s'", word));
}

bool list_continues(Parser *p, int close, size_t items, bool *ok) {
  if (!*ok || accept(p, close))
    return false;
  if (items && !accept(p, ','))
    *ok = expected(p, format(&p->scratch, "',' or '%c'", close));
  return *ok;
}

bool enter(Parser *p) {
  if (p->depth == MAX_NESTING)
    return parse_error(p, p->token.loc, "nesting is deeper than the limit of %d", MAX_NESTING);
  p->depth++;
  p->deepest = MAX(p->deepest, p->depth);
  return true;
}

const char *parse_balanced(Parser *p) {
  static const char opening[] = "<([{", closing[] = ">)]}";
  char awaited[MAX_NESTING + 1] = {0};
  size_t depth = 0;
  Text text = {.arena = &p->scratch};
  const char *c = p->token.start;
  bool quoted = false;
  do {
    const char *bracket = *c && !quoted ? strchr(opening, *c) : NULL;
    if (!*c || (bracket && depth == MAX_NESTING) ||
        (!quoted && strchr(closing, *c) && *c != awaited[depth])) {
      diag_report(p->m->diag, SEVERITY_ERROR, p->token.loc,
                  bracket ? "brackets nest too deeply"
                          : "expected a partner for each bracket here");
      return NULL;
    }
    size_t length = (quoted ? c[0] == '\\' && c[1] : c[0] == '-' && c[1] == '>') ? 2 : 1;
    if (bracket)
      awaited[++depth] = closing[bracket - opening];
    else if (*c == '"')
      quoted = !quoted;
    else if (!quoted && strchr(closing, *c))
      depth--;
    text_bytes(&text, c, *c == '\r' ? 0 : length);
    c += length;
  } while (depth);
  lexer_seek(&p->lexer, c);
  p->token = (Token){
      '>', c - 1, 1, {p->lexer.loc.file, p->lexer.loc.line, (int)(c - p->lexer.line_start)}};
  advance(p);
  return text_string(&text);
}

static unsigned digit_value(char c) {
  return (unsigned)(c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
}
static bool is_hex(Token token) { return token.length > 2 && token.start[1] == 'x'; }

static bool magnitude_of(Token token, uint64_t *value) {
  unsigned base = is_hex(token) ? 16 : 10;
  *value = 0;
  for (size_t i = is_hex(token) ? 2 : 0; i < token.length; i++)
    if (__builtin_mul_overflow(*value, base, value) ||
        __builtin_add_overflow(*value, digit_value(token.start[i]), value))
      return false;
  return true;
}

/* number ::= `-`? (integer | float) | `true` | `false` */
bool parse_number(Parser *p, Number *number) {
  number->negative = accept(p, '-');
  number->token = p->token;
  return accept(p, TOKEN_INTEGER) || accept(p, TOKEN_FLOAT) ||
         (!number->negative && (accept_word(p, "true") || accept_word(p, "false"))) ||
         expected(p, "a number");
}

static bool number_error(Parser *p, Number number, const Type *type, const char *problem) {
  return parse_error(p, number.token.loc, "expected a value of type %s, but %s%.*s %s",
                     shape_name(&p->scratch, (Ints){0}, type), number.negative ? "-" : "",
                     (int)MIN(number.token.length, 60), number.token.start, problem);
}

static bool float_bits(Parser *p, Number number, const Type *type, uint64_t *bits) {
  if (number.token.kind == TOKEN_FLOAT) {
    double value = read_float(number.token.start);
    *bits = float_encode(type->format, number.negative ? -value : value);
    return true;
  }
  if (!is_hex(number.token))
    return number_error(p, number, type, "is an integer; a float has a decimal point, as in 1.0");
  return (!number.negative && magnitude_of(number.token, bits) &&
          low_bits(*bits, type->format->bits) == *bits) ||
         number_error(p, number, type, "is not a pattern of its bits");
}

bool number_bits(Parser *p, Number number, const Type *type, uint64_t *bits) {
  if (number.token.kind == TOKEN_WORD) {
    *bits = *number.token.start == 't';
    return type_is_bool(type) || number_error(p, number, type, "is an i1");
  }
  if (type->kind == TYPE_FLOAT)
    return float_bits(p, number, type, bits);
  if (number.token.kind == TOKEN_FLOAT)
    return number_error(p, number, type, "is a float");
  /* A signless integer may be written either way. */
  uint64_t magnitude, all = low_bits(UINT64_MAX, type->width);
  bool only_signed = type->signedness == SIGNED || type->kind == TYPE_INDEX;
  uint64_t limit = !number.negative               ? all >> only_signed
                   : type->signedness == UNSIGNED ? 0
                                                  : all - (all >> 1);
  if (!magnitude_of(number.token, &magnitude) || magnitude > limit)
    return number_error(p, number, type, "is out of its range");
  *bits = low_bits(number.negative ? -magnitude : magnitude, type->width);
  return true;
}

bool parse_integer(Parser *p, int64_t *value) {
  bool negative = accept(p, '-');
  uint64_t magnitude;
  if (p->token.kind != TOKEN_INTEGER)
    return expected(p, "an integer");
  if (!magnitude_of(p->token, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
    return expected(p, "an integer that fits in 64 bits");
  *value = (int64_t)(negative ? -magnitude : magnitude);
  advance(p);
  return true;
}

bool parse_int_list(Parser *p, bool allow_dynamic, Ints *list) {
  LIST(int64_t) values = {0};
  bool ok = expect(p, '[');
  while (list_continues(p, ']', values.count, &ok)) {
    int64_t value = DYNAMIC;
    ok = (allow_dynamic && accept(p, '?')) || parse_integer(p, &value);
    PUSH(&p->scratch, values, value);
  }
  *list = (Ints){values.at, values.count};
  return ok;
}

static const Attr *unescape(Parser *p, const char *c, const char *end) {
  Text text = {.arena = &p->scratch};
  text_reserve(&text, (size_t)(end - c));
  for (; c < end; c++) {
    char byte = *c;
    if (byte == '\\' && isxdigit((unsigned char)*++c)) {
      byte = (char)(digit_value(c[0]) << 4 | digit_value(c[1]));
      c++;
    } else if (byte == '\\') {
      byte = (char)(*c == 'n' ? '\n' : *c == 't' ? '\t' : *c);
    }
    text.data[text.length++] = byte;
  }
  const Attr *string =
      attr_get(p->m, (Attr){ATTR_STRING, .data = text.data, .count = text.length}, text.length);
  arena_free(&p->scratch, text.data, text.capacity);
  return string;
}

const Attr *parse_string(Parser *p) {
  Token token = p->token;
  if (!accept(p, TOKEN_STRING) && !expected(p, "a string"))
    return NULL;
  return unescape(p, token.start + 1, token.start + token.length - 1);
}

const Attr *parse_symbol_name(Parser *p) {
  Token token = p->token;
  if (!accept(p, TOKEN_SYMBOL) && !expected(p, "a symbol such as @name"))
    return NULL;
  bool quoted = token.start[1] == '"';
  return unescape(p, token.start + 1 + quoted, token.start + token.length - quoted);
}
