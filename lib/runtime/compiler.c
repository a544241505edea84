/* Finds hiprtc, NVRTC and the host's C++ compiler, and says how to run them. */
#include "compiler.h"
#include "library.h"
#include "support/embedded.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

extern const EmbeddedFile cpu_files[];

static void add_words(Compiler *compiler, Arena *arena, const char *words) {
  for (size_t length; *(words += strspn(words, " ")); words += length) {
    length = strcspn(words, " ");
    PUSH(arena, compiler->words, string_copy(arena, words, length));
  }
}

/* Tells one build of a compiler from another without running it. */
static void identify_file(Compiler *compiler, const char *path) {
  struct stat status = {0};
  stat(path, &status);
  text_printf(&compiler->identity, "%s %lld %lld\n", path, (long long)status.st_size,
              (long long)status.st_mtime);
}

static bool find_rtc(Compiler *compiler, Arena *arena, const char **why) {
  CompileOptions options = compiler->options;
  bool nvidia = options.toolchain == NVRTC;
  compiler->name = nvidia ? "NVRTC" : "hiprtc";
  compiler->path =
      library_load(arena, nvidia ? &nvrtc_library : &hiprtc_library, &compiler->rtc, why);
  if (!compiler->path)
    return false;
  int major = 0, minor = 0;
  compiler->rtc.version(&major, &minor);
  compiler->version = format(arena, "%d.%d", major, minor);
  text_printf(&compiler->identity, "%s %s\n", compiler->name, compiler->version);
  identify_file(compiler, compiler->path);
  add_words(compiler, arena,
            nvidia ? format(arena, "-arch=%s -std=c++17 --fmad=false %s", options.architecture,
                            options.verbose ? "--ptxas-options=-v" : "")
                   : format(arena, "--offload-arch=%s -O3 -std=c++17", options.architecture));
  /* NVRTC's own cache would start the driver, which takes longer than most kernels do. */
  if (nvidia && (major > 12 || (major == 12 && minor >= 9)))
    add_words(compiler, arena, "--no-cache");
  return true;
}

/* As execvp would. NULL if there is no such program. */
static const char *search_path(Arena *arena, const char *name) {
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

static bool find_host(Compiler *compiler, Arena *arena, const char **why) {
  const char *command = getenv("CXX");
  add_words(compiler, arena, command ? command : "");
  if (!compiler->words.count)
    add_words(compiler, arena, "c++");
  compiler->name = compiler->words.at[0];
  if (!(compiler->path = search_path(arena, compiler->name))) {
    *why = format(arena, "cannot find the C++ compiler '%s'; install g++, or name one in $CXX",
                  compiler->name);
    return false;
  }
  identify_file(compiler, compiler->path);
  add_words(compiler, arena,
            "-std=c++17 -O2 -ffp-contract=off -fno-strict-aliasing -Wno-psabi -fno-exceptions "
            "-fcf-protection=none -shared -fPIC -fvisibility=hidden -pipe");
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    add_words(compiler, arena, "-march=x86-64-v3");
#endif
  /* gfx90a is of generation 9, and gfx1100 of 11. */
  const char *target = compiler->options.architecture;
  add_words(compiler, arena,
            format(arena, "-D__%s__ -D__GFX%.*s__ -x c++ -", target, (int)strlen(target) - 5,
                   target + 3));
  return true;
}

bool compiler_find(Compiler *compiler, Arena *arena, CompileOptions options, const char **why) {
  *compiler = (Compiler){options, .identity = {arena}};
  if (!(options.toolchain == HOST_CXX ? find_host : find_rtc)(compiler, arena, why))
    return false;
  for (size_t i = 0; i < compiler->words.count; i++)
    text_printf(&compiler->identity, "%s\n", compiler->words.at[i]);
  return true;
}

static bool comgr_knows(const Comgr *comgr, const char *architecture) {
  size_t count = 0;
  comgr->architecture_count(&count);
  for (size_t i = 0; i < count; i++) {
    const char *name; /* As in amdgcn-amd-amdhsa--gfx942. */
    if (!comgr->architecture_name(i, &name) && (name = strstr(name, "--")) &&
        string_is(name + 2, architecture))
      return true;
  }
  return false;
}

/* hiprtc crashes on an architecture that it does not know. */
bool compiler_check_architecture(const Compiler *compiler, Diag *diag, Arena *arena) {
  Comgr comgr;
  const char *architecture = compiler->options.architecture;
  if (compiler->options.toolchain != HIPRTC ||
      !library_load_beside(arena, &comgr_library, compiler->path, &comgr) ||
      comgr_knows(&comgr, architecture))
    return true;
  Text known = {.arena = arena};
  for (const Target *target = targets; target->name; target++)
    if (comgr_knows(&comgr, target->name))
      text_printf(&known, "%s%s", known.length ? ", " : "", target->name);
  return diag_error(diag, NOWHERE,
                    "cannot compile for %s: the hiprtc in %s knows only %s; use a later ROCm",
                    architecture, compiler->path, text_string(&known));
}

const char *compiler_describe(Arena *arena, CompileOptions options) {
  Compiler compiler;
  const char *why;
  if (!compiler_find(&compiler, arena, options, &why))
    return why;
  char file[PATH_MAX]; /* Its name tells more of the version than the compiler does. */
  return format(arena, "%s%s%s, %s", compiler.name, compiler.version ? " " : "",
                compiler.version ? compiler.version : "",
                realpath(compiler.path, file) ? file : compiler.path);
}

const char *compiler_input(const Compiler *compiler, Arena *arena, const KernelImage *image) {
  if (compiler->options.toolchain != HOST_CXX)
    return image->source.data;
  return format(arena, "%s#line 1 \"%s.hip\"\n%s\nGPUIR_ENTRY(%s)\n", cpu_files->text, image->name,
                image->source.data, image->name);
}

char *const *compiler_command(const Compiler *compiler, Arena *arena, const char *name,
                              const char *output) {
  LIST(const char *) command = {0};
  bool host = compiler->options.toolchain == HOST_CXX;
  const char *helper[] = {"gpuir-compile", compiler->name, compiler->path,
                          format(arena, "%s.hip", name)};
  for (size_t i = 0; !host && i < COUNT_OF(helper); i++)
    PUSH(arena, command, helper[i]);
  for (size_t i = 0; i < compiler->words.count; i++)
    PUSH(arena, command, compiler->words.at[i]);
  PUSH(arena, command, "-o");
  PUSH(arena, command, output);
  PUSH(arena, command, NULL);
  return (char *const *)command.at;
}
