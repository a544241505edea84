/* Strings that grow, and help with mistyped names. */
#pragma once

#include "support/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct Text {
  Arena *arena;
  char *data;
  size_t length, capacity;
} Text;

/* Makes room for `bytes` more and a NUL, and returns where they go. */
char *text_reserve(Text *text, size_t bytes);

static inline void text_bytes(Text *text, const void *bytes, size_t length) {
  if (text->capacity - text->length <= length)
    text_reserve(text, length);
  if (length)
    memcpy(text->data + text->length, bytes, length);
  text->length += length;
}

static inline void text_append(Text *text, const char *string) {
  text_bytes(text, string, strlen(string));
}

static inline void text_char(Text *text, char c) { text_bytes(text, &c, 1); }
void text_integer(Text *text, int64_t value);
void text_unsigned(Text *text, uint64_t value);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);
void text_vprintf(Text *text, const char *format, va_list arguments);

/* The text so far, ended by a NUL. */
const char *text_string(Text *text);

PRINTF_LIKE(2) const char *format(Arena *arena, const char *format, ...);
const char *string_copy(Arena *arena, const char *start, size_t length);

static inline bool string_is(const char *a, const char *b) { return strcmp(a, b) == 0; }
static inline bool starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}
static inline const char *plural(size_t count) { return count == 1 ? "" : "s"; }

/* Whether `word` is one of `words`, which have spaces between. */
bool is_listed(const char *word, const char *words);

/* Accepts true, false, 1 and 0. */
bool read_bool(const char *text, bool *value);
bool read_integer(const char *text, int64_t *value);
/* Of the number that `text` starts with. Like all printing here, it ignores the locale. */
double read_float(const char *text);

/* Finds, among the candidates offered, the one that `typed` most likely meant. */
typedef struct Suggestion {
  const char *typed;
  const char *best; /* NULL while nothing is close. */
  size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

/* "; did you mean 'best'?", or nothing. */
const char *suggestion_text(Arena *arena, const Suggestion *suggestion);
