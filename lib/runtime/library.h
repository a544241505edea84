/* Vendors' libraries, which are opened only when needed so that nothing else depends on them. */
#pragma once

#include "support/text.h"

/* A function, and its offset in a table. A name may list others to fall back on, after spaces; a
 * NULL name is skipped. */
typedef struct Import {
  size_t offset;
  const char *names[2]; /* AMD's, then NVIDIA's. */
} Import;

/* An installation, whose libraries are in lib or lib64. Its folder is the variable's value, if
 * there is a variable, and then the pattern. Of several matches, the latest version comes first. */
typedef struct Place {
  const char *variable, *pattern;
  bool is_system; /* The loader's own search, instead. */
} Place;

typedef struct Library {
  const char *names[3]; /* Newest first. Ends with NULL. */
  const Import *imports;
  size_t import_count;
  const Place *places;
  size_t place_count;
  bool nvidia;
} Library;

extern const Library hip_library, hiprtc_library, comgr_library, cuda_library, nvrtc_library;

/* Fills `table` with the functions, and gives the library's path. NULL sets `why`. The library is
 * never closed, because GPU runtimes leave threads behind. */
const char *library_load(Arena *arena, const Library *library, void *table, const char **why);
/* The same from the path that an earlier search gave. After a failure, dlerror() says why. */
bool library_load_file(Arena *arena, const Library *library, const char *path, void *table);
/* The same from the folder of another library's file, and no other. */
bool library_load_beside(Arena *arena, const Library *library, const char *other, void *table);
