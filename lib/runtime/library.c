#include "library.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

/* With a prefix of "" the loader searches. */
static void *open_named(const Library *library, const char *prefix, int flags, Text *problems) {
  for (const char *const *name = library->names; *name; name++) {
    const char *path = format(problems->arena, "%s%s", prefix, *name);
    void *handle = dlopen(path, RTLD_LAZY | flags);
    if (handle)
      return handle;
    if (*prefix && access(path, F_OK) == 0)
      text_printf(problems, " (%s)", dlerror());
  }
  return NULL;
}

static int compare_versions(const void *a, const void *b) {
  return strverscmp(*(char *const *)b, *(char *const *)a);
}

/* Of `root`, no character is a wildcard. */
static void *open_under(const Library *library, const char *root, const char *pattern,
                        Text *problems) {
  Text folders = {.arena = problems->arena};
  for (; *root; root++)
    text_printf(&folders, "%s%c", strchr("*?[{},\\", *root) ? "\\" : "", *root);
  text_printf(&folders, "%s/lib{,64}/", pattern);
  glob_t found = {0};
  if (glob(text_string(&folders), GLOB_BRACE, NULL, &found) == 0)
    qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_versions);
  void *handle = NULL;
  for (size_t i = 0; !handle && i < found.gl_pathc; i++)
    handle = open_named(library, found.gl_pathv[i], 0, problems);
  globfree(&found);
  return handle;
}

static void *open_at(const Library *library, const Place *place, Text *tried) {
  if (place->is_system) {
    text_append(tried, "the system's library path");
    return open_named(library, "", 0, tried);
  }
  if (!place->variable) {
    text_append(tried, place->pattern);
    return open_under(library, "", place->pattern, tried);
  }
  const char *root = getenv(place->variable);
  bool is_set = root && *root;
  text_printf(tried, "$%s%s (%s)", place->variable, place->pattern, is_set ? root : "not set");
  return is_set ? open_under(library, root, place->pattern, tried) : NULL;
}

static void *open_library(Arena *arena, const Library *library, const char **why) {
  Text tried = {.arena = arena};
  for (const char *const *name = library->names; *name; name++)
    text_printf(&tried, "%s%s", name == library->names ? "cannot load " : " or ", *name);
  /* A second copy of a runtime would know nothing of the first one's memory and streams. */
  void *handle = open_named(library, "", RTLD_NOLOAD, &tried);
  for (size_t i = 0; !handle && i < library->place_count; i++) {
    text_append(&tried, !i ? "; looked in " : i + 1 < library->place_count ? ", " : " and ");
    handle = open_at(library, &library->places[i], &tried);
  }
  *why = text_string(&tried);
  return handle;
}

static bool import_all(Arena *arena, const Library *library, void *handle, void *table) {
  for (size_t i = 0; i < library->import_count; i++) {
    const char *names = library->imports[i].names[library->nvidia];
    void *function = NULL;
    for (const char *name = names; name && *name && !function;) {
      size_t length = strcspn(name, " ");
      function = dlsym(handle, string_copy(arena, name, length));
      name += length + (name[length] == ' ');
    }
    if (names && !function)
      return false;
    memcpy((char *)table + library->imports[i].offset, &function, sizeof function);
  }
  return true;
}

const char *library_load(Arena *arena, const Library *library, void *table, const char **why) {
  void *handle = open_library(arena, library, why);
  struct link_map *map;
  if (!handle)
    return NULL;
  if (import_all(arena, library, handle, table) && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
    return map->l_name;
  *why = format(arena, "its library is too old: %s", dlerror());
  return NULL;
}

bool library_load_file(Arena *arena, const Library *library, const char *path, void *table) {
  void *handle = dlopen(path, RTLD_LAZY);
  return handle && import_all(arena, library, handle, table);
}

bool library_load_beside(Arena *arena, const Library *library, const char *other, void *table) {
  const char *folder = string_copy(arena, other, (size_t)(basename(other) - other));
  void *handle = open_named(library, folder, 0, &(Text){arena});
  return handle && import_all(arena, library, handle, table);
}
