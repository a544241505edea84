#include "expect.h"

#include <ctype.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>

typedef struct Expectation {
  Severity severity;
  Loc written;
  int line; /* Of the diagnostic. */
  const char *text;
  regex_t *pattern; /* With -re. */
  bool produced;
  struct Expectation *next; /* For the same line. */
} Expectation;

enum { BELOW = INT_MIN };

static bool skip(const char **at, const char *word) {
  bool found = starts_with(*at, word);
  *at += found ? strlen(word) : 0;
  return found;
}

/* place ::= (`@` (`+` digits | `-` digits | `above` | `below`))? */
static bool read_place(const char **at, int here, int above, int *line) {
  *line = skip(at, "@above") ? above : skip(at, "@below") ? BELOW : here;
  const char *c = *at;
  if (*line != here || c[0] != '@')
    return true;
  if ((c[1] != '+' && c[1] != '-') || !isdigit((unsigned char)c[2]))
    return false;
  long offset = strtol(c + 1, (char **)at, 10);
  *line = offset > -here && offset < INT_MAX - here ? here + (int)offset : -1;
  return true;
}

/* expectation ::= `expected-` severity `-re`? place `{{` text `}}`, up to `end`, with spaces */
static bool read_expectation(Arena *arena, const char *at, const char *end, int above,
                             Expectation *e) {
  at += strlen("expected-");
  e->severity = 0;
  while (e->severity < COUNT_OF(severity_names) && !skip(&at, severity_names[e->severity]))
    e->severity++;
  bool is_pattern = skip(&at, "-re");
  at += strspn(at, " ");
  if (e->severity == COUNT_OF(severity_names) || !read_place(&at, e->written.line, above, &e->line))
    return false;
  at += strspn(at, " ");
  if (!skip(&at, "{{") || end - at < 2 || !starts_with(end - 2, "}}"))
    return false;
  e->text = string_copy(arena, at, (size_t)(end - 2 - at));
  e->pattern = is_pattern ? NEW(arena, regex_t, 1) : NULL;
  return true;
}

/* The text is literal, except between inner double braces. */
static bool compile_pattern(Expectations *all, const Expectation *e) {
  Text regex = {.arena = &all->arena};
  for (const char *c = e->text; *c;) {
    if (!skip(&c, "{{")) {
      text_append(&regex, strchr("()^$|*+?.[]\\{}", *c) ? "\\" : "");
      text_char(&regex, *c++);
      continue;
    }
    const char *close = strstr(c, "}}");
    if (!close)
      return diag_error(all->out, e->written, "expected '}}' after the regular expression");
    text_printf(&regex, "(%.*s)", (int)(close - c), c);
    c = close + 2;
  }
  int error = regcomp(e->pattern, text_string(&regex), REG_EXTENDED | REG_NOSUB);
  if (!error)
    return true;
  char reason[128];
  regerror(error, e->pattern, reason, sizeof reason);
  return diag_error(all->out, e->written, "invalid regex: %s", reason);
}

/* Returns whether the line holds an expectation. */
static bool read_line(Expectations *all, const char *start, const char *end, int line, int above) {
  while (end > start && isspace((unsigned char)end[-1]))
    end--;
  for (const char *at = start; (at = memmem(at, (size_t)(end - at), "expected-", 9)); at++) {
    Expectation e = {.written = {all->file, line, (int)(at - start) + 1}};
    if (!read_expectation(&all->arena, at, end, above, &e))
      continue;
    if (e.pattern && !compile_pattern(all, &e))
      all->failed = true;
    else
      PUSH(&all->arena, all->list, arena_copy(&all->arena, &e, sizeof e));
    return true;
  }
  return false;
}

static bool matches(const Expectation *e, const char *message) {
  return e->pattern ? regexec(e->pattern, message, 0, NULL, 0) == 0
                    : strstr(message, e->text) != NULL;
}

static void compare(Diag *diag, Severity severity, Loc loc, const char *message) {
  Expectations *all = (Expectations *)diag;
  const Expectation *near_miss = NULL;
  bool repeated = false, here = loc.file && string_is(loc.file, all->file);
  for (Expectation *e = here ? map_get(&all->by_line, &loc.line, sizeof loc.line) : NULL; e;
       e = e->next) {
    if (!matches(e, message))
      continue;
    if (e->severity == severity && !e->produced) {
      e->produced = true;
      return;
    }
    repeated |= e->severity == severity;
    near_miss = e;
  }
  if (repeated)
    return;
  all->failed = true;
  if (near_miss)
    diag_report(all->out, SEVERITY_ERROR, near_miss->written,
                "'%s' diagnostic emitted when expecting a '%s'", severity_names[severity],
                severity_names[near_miss->severity]);
  else
    diag_report(all->out, SEVERITY_ERROR, loc, "unexpected %s: %s", severity_names[severity],
                message);
}

void expectations_read(Expectations *all, const Arena *like, Diag *out, Source source) {
  *all = (Expectations){{compare}, out, arena_like(like), source.name};
  const char *end = source.data + source.length;
  size_t placed = 0;
  int line = 1, above = 1;
  for (const char *start = source.data; start <= end; line++) {
    const char *newline = memchr(start, '\n', (size_t)(end - start));
    /* `@above` and `@below` skip other expectations, but not blank lines. */
    if (!read_line(all, start, newline ? newline : end, line, above)) {
      for (above = line; placed < all->list.count; placed++)
        if (all->list.at[placed]->line == BELOW)
          all->list.at[placed]->line = line;
    }
    if (!newline)
      break;
    start = newline + 1;
  }
  for (size_t i = all->list.count; i-- > 0;) {
    Expectation *e = all->list.at[i];
    void **first = map_slot(&all->arena, &all->by_line, &e->line, sizeof e->line);
    e->next = *first;
    *first = e;
  }
}

bool expectations_finish(Expectations *all) {
  for (size_t i = 0; i < all->list.count; i++) {
    const Expectation *e = all->list.at[i];
    if (!e->produced)
      diag_report(all->out, SEVERITY_ERROR, e->written, "expected %s \"%s\" was not produced",
                  severity_names[e->severity], e->text);
    all->failed |= !e->produced;
    if (e->pattern)
      regfree(e->pattern);
  }
  arena_destroy(&all->arena);
  return !all->failed;
}
