#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

char *text_reserve(Text *text, size_t bytes) {
  if (text->capacity - text->length <= bytes) {
    size_t capacity = MAX(2 * text->capacity, text->length + bytes + 32);
    text->data = arena_resize(text->arena, text->data, text->capacity, capacity);
    text->capacity = capacity;
  }
  return text->data + text->length;
}

/* Printing IR is mostly printing small integers, at which printf is several times slower. */
void text_unsigned(Text *text, uint64_t value) {
  char digits[20];
  size_t first = sizeof digits;
  do
    digits[--first] = (char)('0' + value % 10);
  while (value /= 10);
  text_bytes(text, digits + first, sizeof digits - first);
}

void text_integer(Text *text, int64_t value) {
  if (value < 0)
    text_char(text, '-');
  text_unsigned(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* The program that loads the library may have chosen a decimal comma. This locale is built into
 * libc, so it is never allocated or freed. */
static locale_t c_locale(void) { return newlocale(LC_ALL_MASK, "C", NULL); }

static size_t print_into(char *to, size_t room, const char *format, va_list arguments) {
  locale_t chosen = uselocale(c_locale());
  int length = vsnprintf(to, room, format, arguments);
  uselocale(chosen);
  return (size_t)length;
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t length = print_into(NULL, 0, format, arguments);
  print_into(text_reserve(text, length), length + 1, format, again);
  text->length += length;
  va_end(again);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

const char *text_string(Text *text) {
  *text_reserve(text, 0) = '\0';
  return text->data;
}

const char *format(Arena *arena, const char *format, ...) {
  Text text = {.arena = arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  return text.data;
}

const char *string_copy(Arena *arena, const char *start, size_t length) {
  return memcpy(arena_alloc(arena, length + 1), start, length);
}

enum { LONGEST_NAME = 80 };

/* Counts insertions, deletions, changes and swaps of neighbours. Case is free. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
  unsigned char cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
  for (size_t i = 0; i <= a_length; i++)
    for (size_t j = 0; j <= b_length; j++) {
      size_t best = i + j;
      if (i && j) {
        bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
        best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = MIN(best, cost[i - 2][j - 2] + 1U);
      cost[i][j] = (unsigned char)best;
    }
  return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
  size_t typed = strlen(suggestion->typed), offered = strlen(candidate);
  size_t allowed = offered < 8 ? 1 : offered < 16 ? 2 : 3;
  if (MAX(typed, offered) > MIN(LONGEST_NAME, MIN(typed, offered) + allowed))
    return;
  size_t distance = edit_distance(suggestion->typed, typed, candidate, offered);
  if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = candidate;
    suggestion->distance = distance;
  }
}

const char *suggestion_text(Arena *arena, const Suggestion *suggestion) {
  return suggestion->best ? format(arena, "; did you mean '%s'?", suggestion->best) : "";
}

bool read_bool(const char *text, bool *value) {
  *value = strcasecmp(text, "true") == 0 || string_is(text, "1");
  return *value || strcasecmp(text, "false") == 0 || string_is(text, "0");
}

bool read_integer(const char *text, int64_t *value) {
  char *end;
  errno = 0;
  *value = strtoll(text, &end, 10);
  return end != text && !*end && !errno;
}

double read_float(const char *text) { return strtod_l(text, NULL, c_locale()); }

bool is_listed(const char *word, const char *words) {
  size_t length = strlen(word);
  for (const char *at = words, *end; *at; at = end + (*end == ' ')) {
    end = strchrnul(at, ' ');
    if ((size_t)(end - at) == length && !memcmp(at, word, length))
      return true;
  }
  return false;
}
