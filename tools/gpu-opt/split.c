#include "split.h"

typedef struct Cursor {
  const char *at, *line_start;
  int line;
} Cursor;

static Loc move_to(Cursor *cursor, const char *file, const char *to) {
  for (; cursor->at < to; cursor->at++)
    if (*cursor->at == '\n') {
      cursor->line++;
      cursor->line_start = cursor->at + 1;
    }
  return (Loc){file, cursor->line, (int)(to - cursor->line_start) + 1};
}

/* As in mlir-opt, a marker counts anywhere in a line, and one that lacks no more than its last two
 * characters is a near miss. */
Chunks split_source(DiagPrinter *printer, Arena *arena, Source whole, const char *marker) {
  Chunks chunks = {0};
  size_t length = strlen(marker), stem = length > 2 ? length - 2 : length;
  if (!length) {
    PUSH(arena, chunks, whole);
    return chunks;
  }
  diag_printer_show(printer, whole);
  const char *end = whole.data + whole.length;
  Cursor cursor = {whole.data, whole.data, 1};
  for (const char *start = whole.data, *found = start; found;
       start = found ? found + length : end) {
    int line = move_to(&cursor, whole.name, start).line;
    for (found = start; (found = memmem(found, (size_t)(end - found), marker, stem)) &&
                        !starts_with(found, marker);
         found += stem)
      diag_report(&printer->diag, SEVERITY_WARNING, move_to(&cursor, whole.name, found + stem),
                  "near miss with file split marker");
    PUSH(arena, chunks,
         (Source){format(arena, "within split at %s:%d offset ", whole.name, line), start,
                  (size_t)((found ? found : end) - start)});
  }
  for (size_t i = 0; i < chunks.count; i++)
    ((char *)chunks.at[i].data)[chunks.at[i].length] = '\0';
  return chunks;
}
