/* gpuir compiles MLIR and StableHLO to GPU kernels, and runs them on DLPack tensors.
 * Any thread may use any handle. Nothing here prints or exits. See docs/c-api.md. */
#ifndef GPUIR_H
#define GPUIR_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct GpuirError GpuirError;
typedef struct GpuirModule GpuirModule;
typedef struct GpuirFunction GpuirFunction;

const char *gpuir_version(void);

/* A call that can fail gives NULL, or an error for the caller to free. Its handles stay usable. */
const char *gpuir_error_message(const GpuirError *error);
void gpuir_error_free(GpuirError *error);

/* Source IR or a lowered module. The text is copied. `name` is for messages, and may be NULL. */
GpuirError *gpuir_parse(const char *text, size_t length, const char *name, GpuirModule **module);
void gpuir_module_free(GpuirModule *module);

/* `options` is NULL, or ends with NULL: "entry=NAME", "device=auto|hip[:N]|cuda[:N]|cpu",
 * "target=ARCH" and "allow-tf32". The function may outlive its module. */
GpuirError *gpuir_compile(GpuirModule *module, const char *const *options,
                          GpuirFunction **function);
void gpuir_function_free(GpuirFunction *function);

/* The signature. These tensors have a device, a type and a shape, in which -1 is a symbolic size.
 * They last as long as the function. An index past the end gives NULL. */
size_t gpuir_argument_count(const GpuirFunction *function);
size_t gpuir_result_count(const GpuirFunction *function);
const DLTensor *gpuir_argument(const GpuirFunction *function, size_t index);
const DLTensor *gpuir_result(const GpuirFunction *function, size_t index);
bool gpuir_argument_is_written(const GpuirFunction *function, size_t index);
/* The donated argument whose tensor may also be passed as this result, or -1. */
ptrdiff_t gpuir_result_donor(const GpuirFunction *function, size_t index);

/* Checks the arguments' types and shapes, and writes each result's sizes to `shapes[i]`. */
GpuirError *gpuir_result_shapes(GpuirFunction *function, const DLTensor *arguments,
                                size_t argument_count, int64_t *const *shapes, size_t result_count);

/* The caller owns every tensor. Each is on the host or on the GPU, and results are row-major.
 * `stream` is a CUstream or a hipStream_t, or NULL for the default stream. If all the tensors are
 * on the GPU, the call may return as soon as its work is queued there. */
GpuirError *gpuir_run(GpuirFunction *function, const DLTensor *arguments, size_t argument_count,
                      const DLTensor *results, size_t result_count, void *stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
