/* Add to this program, but change no line. A declaration that has changed is a compiler error. */
#include <assert.h>
#include <gpuir/gpuir.h>
#include <string.h>

/* NOLINTBEGIN(readability-redundant-declaration) */
const char *gpuir_version(void);
const char *gpuir_error_message(const GpuirError *error);
void gpuir_error_free(GpuirError *error);
GpuirError *gpuir_parse(const char *text, size_t length, const char *name, GpuirModule **module);
void gpuir_module_free(GpuirModule *module);
GpuirError *gpuir_compile(GpuirModule *module, const char *const *options,
                          GpuirFunction **function);
void gpuir_function_free(GpuirFunction *function);
size_t gpuir_argument_count(const GpuirFunction *function);
size_t gpuir_result_count(const GpuirFunction *function);
const DLTensor *gpuir_argument(const GpuirFunction *function, size_t index);
const DLTensor *gpuir_result(const GpuirFunction *function, size_t index);
bool gpuir_argument_is_written(const GpuirFunction *function, size_t index);
ptrdiff_t gpuir_result_donor(const GpuirFunction *function, size_t index);
GpuirError *gpuir_result_shapes(GpuirFunction *function, const DLTensor *arguments,
                                size_t argument_count, int64_t *const *shapes, size_t result_count);
GpuirError *gpuir_run(GpuirFunction *function, const DLTensor *arguments, size_t argument_count,
                      const DLTensor *results, size_t result_count, void *stream);
/* NOLINTEND(readability-redundant-declaration) */

static const char text[] = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
                           "  %y = stablehlo.add %x, %x : tensor<?xf32>\n"
                           "  return %y : tensor<?xf32>\n"
                           "}\n";

int main(void) {
  const char *options[] = {"entry=main", "device=cpu", "target=gfx942", "allow-tf32", NULL};
  GpuirModule *module;
  GpuirFunction *f;
  assert(*gpuir_version());
  assert(!gpuir_parse(text, strlen(text), NULL, &module) && !gpuir_compile(module, options, &f));
  gpuir_module_free(module);
  assert(gpuir_argument_count(f) == 1 && gpuir_argument(f, 0)->shape[0] == -1);
  assert(gpuir_result_count(f) == 1 && !gpuir_result(f, 1));
  assert(!gpuir_argument_is_written(f, 0) && gpuir_result_donor(f, 0) == -1);

  float given[] = {1, 2}, found[2];
  int64_t two = 2, size = 0;
  DLTensor x = {given, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &two}, y = x;
  y.data = found;
  assert(!gpuir_result_shapes(f, &x, 1, (int64_t *[]){&size}, 1) && size == 2);
  assert(!gpuir_run(f, &x, 1, &y, 1, NULL) && found[0] == 2 && found[1] == 4);
  x.dtype.code = kDLInt;
  GpuirError *error = gpuir_run(f, &x, 1, &y, 1, NULL);
  assert(error && *gpuir_error_message(error));
  gpuir_error_free(error);
  gpuir_function_free(f);
  return 0;
}
