/* Compiles kernels in child processes, in parallel, through a cache on disk. */
#pragma once

#include "runtime/device.h"

typedef struct CompileOptions {
  Toolchain toolchain;
  const char *architecture;
  bool verbose; /* Asks NVRTC to log registers and spills. */
} CompileOptions;

/* Sets the code and the log of each image. */
bool compile_kernels(Diag *diag, Arena *arena, CompileOptions options, KernelImage *images,
                     size_t count);

/* Its name, version and path, or why it is not there. */
const char *compiler_describe(Arena *arena, CompileOptions options);

/* The image of a hip.kernel, not yet compiled. */
KernelImage kernel_image(Arena *arena, const Map *symbols, const Op *kernel);
