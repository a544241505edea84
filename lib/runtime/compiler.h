/* The three compilers, and the cache of what they make. */
#pragma once

#include "runtime/compile.h"

/* hiprtc and NVRTC have the same interface. */
typedef struct Rtc {
  int (*version)(int *major, int *minor);
  int (*create)(void **program, const char *source, const char *name, int header_count,
                const char *const *headers, const char *const *header_names);
  int (*compile)(void *program, int flag_count, const char *const *flags);
  int (*log_size)(void *program, size_t *bytes);
  int (*log)(void *program, char *log);
  int (*code_size)(void *program, size_t *bytes);
  int (*code)(void *program, char *code);
  const char *(*error_text)(int error);
} Rtc;

typedef struct Compiler {
  CompileOptions options;
  const char *name;
  Text identity;            /* Changes with its version and its flags. */
  LIST(const char *) words; /* Its flags or, for the host's compiler, its command. */
  Rtc rtc;
} Compiler;

bool compiler_find(Compiler *compiler, Arena *arena, CompileOptions options, const char **why);
/* All the text that the compiler is given for a kernel. */
const char *compiler_input(const Compiler *compiler, Arena *arena, const KernelImage *image);
/* For a child process. Writes code to a file and messages to stderr, and gives the exit status. */
int compiler_run(const Compiler *compiler, Arena *arena, const char *input, const char *name,
                 const char *output);

/* A new file that only this user can read. Gives its descriptor, or -1 after an error. */
int temporary_file(Diag *diag, Arena *arena, const char **path);

/* Where the cache keeps this compilation, or NULL if there is no folder that we can trust. */
const char *cache_folder(Arena *arena);
const char *cache_path(Arena *arena, const char *folder, const char *identity, const char *input);
/* A cache that is missing, damaged or read-only only costs time, so these report nothing. */
bool cache_load(const char *path, KernelImage *image);
void cache_store(Arena *arena, const char *path, const KernelImage *image);
