/* Vendors' libraries, which are opened when they are needed so that nothing else depends on them.
 */
#pragma once

#include "support/text.h"

typedef struct Library {
  const char *names[4];     /* Newest first. Ends with NULL, as do the others. */
  const char *variables[3]; /* Each may name the folder of an installation. */
  const char *usual_folder;
} Library;

/* Tries the variables' folders, the loader's own search and the usual folder. The library is never
 * closed, because GPU runtimes leave threads behind. NULL sets `why`. */
void *library_open(Arena *arena, const Library *library, const char **why);

/* Stores each function at its offset in `table`. A name may list others to fall back on, after
 * spaces; a NULL name is skipped. */
typedef struct Import {
  size_t offset;
  const char *names[2]; /* AMD's, then NVIDIA's. */
} Import;

bool library_import(Arena *arena, void *handle, const Import *imports, size_t count, bool nvidia,
                    void *table, const char **why);

/* Whether `name` is a program, and if so its path, as execvp would find it. */
const char *program_find(Arena *arena, const char *name);
