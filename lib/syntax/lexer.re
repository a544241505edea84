#include "syntax/lexer.h"

Lexer lexer_create(Source source) {
  return (Lexer){source.data, source.data + source.length, source.data, {source.name, 1, 1}};
}

void lexer_seek(Lexer *lexer, const char *to) {
  for (; lexer->cursor < to; lexer->cursor++)
    if (*lexer->cursor == '\n') {
      lexer->loc.line++;
      lexer->line_start = lexer->cursor + 1;
    }
  lexer->cursor = to;
}

/* Moves the cursor over blanks and then over one token, which begins at `start`. */
static int scan(Lexer *lexer, const unsigned char **start, const unsigned char **end) {
  const unsigned char *cursor = (const unsigned char *)lexer->cursor, *marker;
  for (;;) {
    cursor += *cursor == ' '; /* By far the most common blank, taken without a branch. */
    *start = cursor;
    int kind;
    /*!re2c
      re2c:define:YYCTYPE = "unsigned char";
      re2c:define:YYCURSOR = cursor;
      re2c:define:YYMARKER = marker;
      re2c:yyfill:enable = 0;

      word = [a-zA-Z_] [a-zA-Z0-9_$.]*;
      suffix = [0-9]+ | [a-zA-Z_$.-] [a-zA-Z0-9_$.-]*;
      hex = [0-9a-fA-F];
      string = ["] ([^"\\\n\r\x00] | "\\" (["\\nt] | hex hex))* ["];

      [ \t\r]+ | "//" [^\r\n\x00]* { continue; }
      "\n" {
        lexer->loc.line++;
        lexer->line_start = (const char *)cursor;
        continue;
      }
      "\x00" {
        cursor--;
        kind = (const char *)cursor == lexer->end ? TOKEN_END : TOKEN_INVALID;
        goto done;
      }
      word                                  { kind = TOKEN_WORD; goto done; }
      "%" suffix                            { kind = TOKEN_VALUE; goto done; }
      "^" suffix                            { kind = TOKEN_BLOCK; goto done; }
      "#" suffix                            { kind = TOKEN_HASH; goto done; }
      "!" suffix                            { kind = TOKEN_BANG; goto done; }
      "@" (word | string)                   { kind = TOKEN_SYMBOL; goto done; }
      [0-9]+ | "0x" hex+                    { kind = TOKEN_INTEGER; goto done; }
      [0-9]+ "." [0-9]* ([eE] [-+]? [0-9]+)? { kind = TOKEN_FLOAT; goto done; }
      string                                { kind = TOKEN_STRING; goto done; }
      "->"                                  { kind = TOKEN_ARROW; goto done; }
      "{-#" ([^#\x00] | "#" [^-\x00])* "#-}" { kind = TOKEN_RESOURCES; goto done; }
      [()[\]{}<>,:=?*+|-]                   { kind = **start; goto done; }
      *                                     { kind = TOKEN_INVALID; goto done; }
    */
  done:
    *end = cursor;
    return kind;
  }
}

void lexer_read(Lexer *lexer, Token *token) {
  const unsigned char *start, *end;
  token->kind = scan(lexer, &start, &end);
  token->start = (const char *)start;
  token->length = (size_t)(end - start);
  token->loc = (Loc){lexer->loc.file, lexer->loc.line, (int)(token->start - lexer->line_start) + 1};
  if (token->kind == TOKEN_RESOURCES) {
    lexer->cursor = token->start;
    lexer_seek(lexer, (const char *)end);
  }
  lexer->cursor = (const char *)end;
}
