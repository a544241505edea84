/* Passes each call on to the real hiprtc, and keeps the source of each code object, from which
 * kernels.c builds the same kernel for the host. The sources lie in the kernel cache, since a
 * cached code object needs its source too. */
#include "stand_in.h"
#include "support/file.h"

#include <dlfcn.h>
#include <xxhash.h>

#define REAL(function) ((__typeof__(&(function)))real(#function))

static const char *last_source; /* gpu-run compiles each kernel in a process of its own. */

static void *real(const char *name) {
  const char *path = getenv("STAND_IN_HIPRTC");
  void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
  if (!library)
    DIE("cannot load $STAND_IN_HIPRTC");
  return dlsym(library, name);
}

const char *source_path(Arena *arena, const void *code, size_t bytes) {
  return format(arena, "%s/kernels/%016llx.hip", getenv("GPUIR_CACHE"),
                (unsigned long long)XXH3_64bits(code, bytes));
}

int hiprtcCreateProgram(void **program, const char *source, const char *name, int count,
                        const char **headers, const char **header_names) {
  last_source = source;
  return REAL(hiprtcCreateProgram)(program, source, name, count, headers, header_names);
}

int hiprtcGetCodeSize(void *program, size_t *bytes) {
  return REAL(hiprtcGetCodeSize)(program, bytes);
}

int hiprtcGetCode(void *program, char *code) {
  size_t bytes = 0;
  int error = hiprtcGetCodeSize(program, &bytes);
  error = error ? error : REAL(hiprtcGetCode)(program, code);
  Arena arena = {0};
  DiagPrinter printer = diag_printer("stand-in");
  if (!error && !file_write(&printer.diag, &arena, source_path(&arena, code, bytes), last_source,
                            strlen(last_source)))
    DIE("cannot keep a kernel's source");
  arena_destroy(&arena);
  return error;
}

int hiprtcVersion(int *major, int *minor) { return REAL(hiprtcVersion)(major, minor); }
int hiprtcCompileProgram(void *program, int count, const char **flags) {
  return REAL(hiprtcCompileProgram)(program, count, flags);
}
int hiprtcGetProgramLogSize(void *program, size_t *bytes) {
  return REAL(hiprtcGetProgramLogSize)(program, bytes);
}
int hiprtcGetProgramLog(void *program, char *log) {
  return REAL(hiprtcGetProgramLog)(program, log);
}
const char *hiprtcGetErrorString(int error) { return REAL(hiprtcGetErrorString)(error); }
