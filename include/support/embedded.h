/* Source files that cmake/embed.cmake builds into the tools. A list ends with a NULL name. */
#pragma once

#include <stddef.h>

typedef struct EmbeddedFile {
  const char *name; /* Without its folder and extension. */
  const char *text;
  size_t length;
} EmbeddedFile;
