/* Multiplies two matrices on the first device that works.
 *
 *   cc multiply.c $(pkg-config --cflags --libs gpuir) && ./a.out
 */
#include <gpuir/gpuir.h>
#include <stdio.h>
#include <string.h>

static const char program[] =
    "func.func @main(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {\n"
    "  %c = stablehlo.dot %a, %b : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>\n"
    "  return %c : tensor<2x2xf32>\n"
    "}\n";

static DLTensor matrix(float *elements) {
  static int64_t shape[] = {2, 2};
  return (DLTensor){elements, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape};
}

int main(void) {
  float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, c[4] = {0};
  DLTensor arguments[] = {matrix(a), matrix(b)}, result = matrix(c);
  GpuirModule *module = NULL;
  GpuirFunction *function = NULL;
  GpuirError *error = gpuir_parse(program, strlen(program), "multiply.mlir", &module);
  if (!error)
    error = gpuir_compile(module, NULL, &function);
  if (!error)
    error = gpuir_run(function, arguments, 2, &result, 1, NULL);
  if (error)
    fprintf(stderr, "%s\n", gpuir_error_message(error));
  else
    printf("%g %g\n%g %g\n", c[0], c[1], c[2], c[3]);
  int status = error != NULL;
  gpuir_error_free(error);
  gpuir_function_free(function);
  gpuir_module_free(module);
  return status;
}
