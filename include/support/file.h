/* Reading whole files, and writing them so that a failure loses nothing. */
#pragma once

#include "support/diag.h"

#include <stdio.h>

enum { MAX_FILE_BYTES = 2000 << 20 };

/* "-" is standard input. */
bool file_read(Diag *diag, const char *path, Text *contents);

/* Of the UTF-8 byte-order mark that the text starts with, or 0. */
static inline size_t byte_order_mark_length(const char *text, size_t length) {
  return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Reads a text file, less any such mark. */
bool source_read(Diag *diag, Arena *arena, const char *path, Source *source);

/* Bytes go to a temporary file, which takes the path's place only when all is well. What cannot be
 * replaced, such as a pipe or standard output ("-"), is written directly. */
typedef struct OutputFile {
  FILE *stream;
  const char *path;
  char *temporary, *destination;
} OutputFile;

bool output_open(Diag *diag, Arena *arena, const char *path, OutputFile *file);
/* Ends the writing, and reports any error that the stream met. A failed file is discarded. */
bool output_close(Diag *diag, OutputFile *file);
bool output_commit(Diag *diag, OutputFile *file);
void output_discard(OutputFile *file);

bool file_write(Diag *diag, Arena *arena, const char *path, const void *bytes, size_t length);

/* Like mkdir -p. Sets errno on failure. */
bool make_folders(Arena *arena, const char *path, unsigned mode);
