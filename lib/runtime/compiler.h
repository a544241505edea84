/* The three compilers, and the cache of what they make. */
#pragma once

#include "runtime/compile.h"
#include "vendors.h"

typedef struct Compiler {
  CompileOptions options;
  const char *name, *path, *version; /* The host's compiler has no version. */
  Text identity;                     /* Changes with its version and its flags. */
  LIST(const char *) words;          /* Its flags or, for the host's compiler, its command. */
  Rtc rtc;
} Compiler;

bool compiler_find(Compiler *compiler, Arena *arena, CompileOptions options, const char **why);
/* Reports an architecture that the compiler does not know. It takes some milliseconds. */
bool compiler_check_architecture(const Compiler *compiler, Diag *diag, Arena *arena);
/* All the text that the compiler is given for a kernel. */
const char *compiler_input(const Compiler *compiler, Arena *arena, const KernelImage *image);
/* The arguments of a process that reads that text, and writes code to `output`. For hiprtc and
 * NVRTC the program is tools/gpuir-compile. */
char *const *compiler_command(const Compiler *compiler, Arena *arena, const char *name,
                              const char *output);

/* A new file that only this user can read. Gives its descriptor, or -1 after an error. */
int temporary_file(Diag *diag, Arena *arena, const char **path);

/* NULL if there is none that we can trust. */
const char *cache_folder(Arena *arena);
const char *cache_path(Arena *arena, const char *folder, const char *identity, const char *input);
/* A cache that is missing, damaged or read-only only costs time, so these report nothing. */
bool cache_load(const char *path, KernelImage *image);
void cache_store(Arena *arena, const char *path, const KernelImage *image);
