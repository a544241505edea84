#include "library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static void *open_in(Arena *arena, const Library *library, const char *root, Text *problems) {
  for (const char *const *name = library->names; *name; name++)
    for (int wide = 0; wide < (root ? 2 : 1); wide++) {
      const char *path = root ? format(arena, "%s/lib%s/%s", root, wide ? "64" : "", *name) : *name;
      void *handle = dlopen(path, RTLD_LAZY);
      if (handle)
        return handle;
      if (root && access(path, F_OK) == 0)
        text_printf(problems, " (%s)", dlerror());
    }
  return NULL;
}

void *library_open(Arena *arena, const Library *library, const char **why) {
  Text tried = {.arena = arena};
  for (const char *const *name = library->names; *name; name++)
    text_printf(&tried, "%s%s", name == library->names ? "cannot load " : " or ", *name);
  text_append(&tried, "; looked in ");
  void *handle = NULL;
  for (const char *const *variable = library->variables; !handle && *variable; variable++) {
    const char *root = getenv(*variable);
    text_printf(&tried, "$%s (%s)", *variable, root ? root : "not set");
    handle = root ? open_in(arena, library, root, &tried) : NULL;
    text_append(&tried, ", ");
  }
  text_append(&tried, "the system's library path");
  if (!handle)
    handle = open_in(arena, library, NULL, &tried);
  if (!handle && library->usual_folder) {
    text_printf(&tried, " and %s", library->usual_folder);
    handle = open_in(arena, library, library->usual_folder, &tried);
  }
  *why = text_string(&tried);
  return handle;
}

bool library_import(Arena *arena, void *handle, const Import *imports, size_t count, bool nvidia,
                    void *table, const char **why) {
  for (const Import *import = imports; import < imports + count; import++) {
    const char *names = import->names[nvidia];
    void *function = NULL;
    for (const char *name = names; name && *name && !function;) {
      size_t length = strcspn(name, " ");
      function = dlsym(handle, string_copy(arena, name, length));
      name += length + (name[length] == ' ');
    }
    if (names && !function) {
      *why = format(arena, "its library is too old: %s", dlerror());
      return false;
    }
    memcpy((char *)table + import->offset, &function, sizeof function);
  }
  return true;
}

const char *program_find(Arena *arena, const char *name) {
  if (strchr(name, '/'))
    return access(name, X_OK) == 0 ? name : NULL;
  const char *folder = getenv("PATH");
  for (folder = folder ? folder : "/bin:/usr/bin"; *folder;) {
    int length = (int)strcspn(folder, ":");
    const char *path = format(arena, "%.*s/%s", MAX(length, 1), length ? folder : ".", name);
    if (access(path, X_OK) == 0)
      return path;
    folder += length + (folder[length] == ':');
  }
  return NULL;
}
