/* Compiles one kernel with hiprtc or NVRTC. The runtime carries this program inside itself.
 *
 *   gpuir-compile hiprtc|NVRTC LIBRARY NAME FLAG... -o OUTPUT <SOURCE
 */
#include "library.h"
#include "vendors.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMPILER = 1, LIBRARY, NAME, FLAGS };

static bool complain(const char *what, const char *why) {
  fprintf(stderr, "%s%s\n", what, why);
  return false;
}

static bool save(const char *path, const char *code, size_t bytes) {
  FILE *file = fopen(path, "wb");
  bool written = file && fwrite(code, 1, bytes, file) == bytes;
  return (file && fclose(file) == 0 && written) ||
         complain("cannot write the code: ", strerror(errno));
}

/* NVRTC opens this by its name alone, and the loader does not look in a Python package. */
static void load_builtins(Arena *arena, const Rtc *rtc, const char *nvrtc) {
  int major = 0, minor = 0;
  rtc->version(&major, &minor);
  dlopen(format(arena, "%.*slibnvrtc-builtins.so.%d.%d", (int)(basename(nvrtc) - nvrtc), nvrtc,
                major, minor),
         RTLD_LAZY);
}

static bool compile(Arena *arena, int argc, char **argv) {
  bool nvidia = string_is(argv[COMPILER], "NVRTC");
  Rtc rtc;
  if (!library_load_file(arena, nvidia ? &nvrtc_library : &hiprtc_library, argv[LIBRARY], &rtc))
    return complain("cannot load it: ", dlerror());
  if (nvidia)
    load_builtins(arena, &rtc, argv[LIBRARY]);
  static char *source; /* It lasts until the exit. */
  size_t bytes = 0;
  if (getdelim(&source, &bytes, '\0', stdin) < 0)
    return complain("the source is empty", "");
  void *program = NULL;
  int error = rtc.create(&program, source, argv[NAME], 0, NULL, NULL);
  error = error ? error : rtc.compile(program, argc - FLAGS - 2, (const char *const *)argv + FLAGS);
  if (program && !rtc.log_size(program, &bytes) && bytes) {
    char *log = arena_alloc(arena, bytes + 1);
    rtc.log(program, log);
    fputs(log, stderr);
  }
  error = error ? error : rtc.code_size(program, &bytes);
  char *code = arena_alloc(arena, bytes);
  error = error ? error : rtc.code(program, code);
  return error ? complain(rtc.error_text(error), "") : save(argv[argc - 1], code, bytes);
}

int main(int argc, char **argv) {
  /* The compilers' destructors only take time. */
  _exit(argc < FLAGS + 2 || !compile(&(Arena){0}, argc, argv));
}
