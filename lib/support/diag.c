#include "support/diag.h"

#include <stdio.h>
#include <unistd.h>

const char *const severity_names[4] = {"error", "warning", "note", "remark"};

void diag_report(Diag *diag, Severity severity, Loc loc, const char *format, ...) {
  char message[8192];
  va_list arguments;
  va_start(arguments, format);
  if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
    memcpy(message + sizeof message - 4, "...", 4);
  va_end(arguments);
  diag->handle(diag, severity, loc, message);
}

/* Moves the printer's cursor to the start of `line`, if the source has it. */
static bool seek_line(DiagPrinter *printer, int line) {
  const Source *source = &printer->source;
  for (; printer->line > line; printer->line--)
    do
      printer->offset--;
    while (printer->offset && source->data[printer->offset - 1] != '\n');
  for (; printer->line < line; printer->line++) {
    const char *end =
        memchr(source->data + printer->offset, '\n', source->length - printer->offset);
    if (!end)
      return false;
    printer->offset = (size_t)(end + 1 - source->data);
  }
  return true;
}

static bool continues_character(char c) { return (c & 0xC0) == 0x80; }

/* A line can hold megabytes of constants, so a long one is cut around the column. */
static void print_excerpt(const char *line, size_t caret) {
  enum { REACH = 600 };
  size_t first = caret > REACH ? caret - REACH : 0, last = first;
  while (last < caret + REACH && line[last] && line[last] != '\n' && line[last] != '\r')
    last++;
  if (last < caret)
    return;
  char shown[2 * REACH], padding[REACH];
  int width = 0;
  for (size_t i = first; i < last; i++) {
    bool control = (unsigned char)line[i] < ' ' && line[i] != '\t';
    shown[i - first] = (char)(control ? '?' : line[i]);
    if (i < caret && !continues_character(line[i]))
      padding[width++] = line[i] == '\t' ? '\t' : ' ';
  }
  fprintf(stderr, "%s%.*s%s\n%s%.*s^\n", first ? "..." : "", (int)(last - first), shown,
          last == caret + REACH ? "..." : "", first ? "   " : "", width, padding);
}

static void print_diagnostic(Diag *diag, Severity severity, Loc loc, const char *message) {
  DiagPrinter *printer = (DiagPrinter *)diag;
  const char *name = severity_names[severity];
  if (!loc.file || !loc.line) {
    fprintf(stderr, "%s: %s: %s\n", loc.file ? loc.file : printer->tool, name, message);
    return;
  }
  fprintf(stderr, "%s:%d:%d: %s: %s\n", loc.file, loc.line, loc.column, name, message);
  if (printer->source.name && string_is(loc.file, printer->source.name) && loc.column > 0 &&
      !starts_with(message, "see current operation") && seek_line(printer, loc.line) &&
      (size_t)loc.column - 1 <= printer->source.length - printer->offset)
    print_excerpt(printer->source.data + printer->offset, (size_t)loc.column - 1);
}

/* Each line takes the place of the one before, and the last leaves nothing. */
static void print_progress(Diag *diag, const char *work, size_t done, size_t total) {
  fputs("\r\033[K", stderr);
  if (done < total)
    fprintf(stderr, "%s: %s: %zu of %zu", ((DiagPrinter *)diag)->tool, work, done, total);
}

DiagPrinter diag_printer(const char *tool) {
  return (DiagPrinter){
      {print_diagnostic, .progress = isatty(STDERR_FILENO) ? print_progress : NULL}, tool};
}

void diag_printer_show(DiagPrinter *printer, Source source) {
  printer->source = source;
  printer->offset = 0;
  printer->line = 1;
}
