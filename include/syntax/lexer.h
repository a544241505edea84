/* Tokens of MLIR text. */
#pragma once

#include "support/diag.h"

/* A single character of punctuation is its own kind. */
enum {
  TOKEN_END = 256,
  TOKEN_INVALID,
  TOKEN_WORD,    /* f32, memref.alloc */
  TOKEN_VALUE,   /* %x */
  TOKEN_BLOCK,   /* ^bb0 */
  TOKEN_SYMBOL,  /* @main, @"any text" */
  TOKEN_HASH,    /* #map, #mhlo.dot */
  TOKEN_BANG,    /* !alias, !mhlo.token */
  TOKEN_INTEGER, /* 12, 0xFF */
  TOKEN_FLOAT,   /* 1.5e-3 */
  TOKEN_STRING,  /* With its quotes. */
  TOKEN_ARROW,
  TOKEN_RESOURCES, /* {-# ... #-} */
};

typedef struct Token {
  int kind;
  const char *start;
  size_t length;
  Loc loc;
} Token;

typedef struct Lexer {
  const char *cursor, *end; /* *end is a NUL. */
  const char *line_start;
  Loc loc;
} Lexer;

Lexer lexer_create(Source source);
void lexer_read(Lexer *lexer, Token *token);
static inline Token lexer_next(Lexer *lexer) {
  Token token;
  lexer_read(lexer, &token);
  return token;
}
/* Continues from `to`, which is on the current line or a later one. */
void lexer_seek(Lexer *lexer, const char *to);
