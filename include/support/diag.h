/* Diagnostics. Library code reports to the caller's handler and returns false. */
#pragma once

#include "support/text.h"

/* Line and column count from 1. With line 0 the message is about the whole file, and with no file
 * about no place at all. */
typedef struct Loc {
  const char *file;
  int line, column;
} Loc;

#define NOWHERE ((Loc){0})

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_REMARK } Severity;
extern const char *const severity_names[4];

typedef struct Diag {
  void (*handle)(struct Diag *diag, Severity severity, Loc loc, const char *message);
  int op_notes_left; /* How many more errors about an op also show that op. */
  bool check_failed; /* An error was a program's own check of its results. */
  /* Optional. Told of work that has taken over a second, and last of all with `done` = `total`. */
  void (*progress)(struct Diag *diag, const char *work, size_t done, size_t total);
} Diag;

PRINTF_LIKE(4) void diag_report(Diag *diag, Severity severity, Loc loc, const char *format, ...);

/* Always false, which the compiler and the static analyser can see. */
#define diag_error(diag, loc, ...) (diag_report(diag, SEVERITY_ERROR, loc, __VA_ARGS__), failure())
static inline bool failure(void) { return false; }

/* Text that diagnostics can point into. data[length] is a NUL. */
typedef struct Source {
  const char *name, *data;
  size_t length;
} Source;

/* Prints `file:line:column: error: message`, the source line and a caret to stderr. */
typedef struct DiagPrinter {
  Diag diag;
  const char *tool; /* Stands in for a missing location. */
  Source source;
  size_t offset; /* Of line `line` in the source, so that many errors take one scan. */
  int line;
} DiagPrinter;

DiagPrinter diag_printer(const char *tool);
void diag_printer_show(DiagPrinter *printer, Source source);
