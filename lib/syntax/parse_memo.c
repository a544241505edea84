/* Remembers what recent types and dictionaries meant. IR repeats them on nearly every line, and
 * comparing their text is many times faster than parsing it. */
#include "parser_internal.h"

enum { MEMO_COUNT = 512, LONGEST_TEXT = 1024 };

typedef struct Memo {
  const char *text;
  size_t length;
  const void *meaning;
  size_t expanded; /* What it adds toward the parser's limits. */
  int depth;
} Memo;

/* A guess at the length of the bracketed text that is next, or 0. A wrong one is not remembered. */
static size_t guess_length(const Parser *p) {
  const char *start = p->token.start, *end = start + MIN(p->lexer.end - start, LONGEST_TEXT);
  char close = *start == '{' ? '}' : '>';
  for (const char *c = start; (c = memchr(c, close, (size_t)(end - c))); c++)
    if (c[-1] != '-' && c[1] != close)
      return (size_t)(c + 1 - start);
  return 0;
}

const void *parse_remembered(Parser *p, const void *(*parse)(Parser *p)) {
  const char *text = p->token.start;
  size_t length = guess_length(p);
  if (!length)
    return parse(p);
  if (!p->memos)
    p->memos = NEW(&p->names, Memo, MEMO_COUNT);
  Memo *memo = &p->memos[hash_bytes(text, length) % MEMO_COUNT];
  if (memo->length == length && !memcmp(memo->text, text, length) &&
      p->depth + memo->depth <= MAX_NESTING && p->expanded + memo->expanded <= p->expansion_limit) {
    p->expanded += memo->expanded;
    p->deepest = MAX(p->deepest, p->depth + memo->depth);
    p->token.loc.column += (int)length - 1;
    p->token = (Token){text[length - 1], text + length - 1, 1, p->token.loc};
    p->lexer.cursor = text + length;
    advance(p);
    return memo->meaning;
  }
  size_t expanded = p->expanded;
  int deepest = p->deepest, line = p->token.loc.line;
  p->deepest = p->depth;
  const void *meaning = parse(p);
  if (meaning && p->previous.start == text + length - 1 && p->previous.loc.line == line)
    *memo = (Memo){text, length, meaning, p->expanded - expanded, p->deepest - p->depth};
  p->deepest = MAX(p->deepest, deepest);
  return meaning;
}
