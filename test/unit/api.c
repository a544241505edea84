/* gpuir.h on the cpu device. Under AddressSanitizer this also shows that nothing leaks. */
#include "gpuir/gpuir.h"
#include "unit.h"

#include <pthread.h>
#include <stdalign.h>
#include <string.h>

static const char program[] =
    "func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32> loc(\"bias\")) -> tensor<?xf32> {\n"
    "  %c = stablehlo.add %a, %b : tensor<?xf32>\n"
    "  return %c : tensor<?xf32>\n"
    "}\n"
    "what lies past the length is not read";
static const char *const on_cpu[] = {"device=cpu", NULL};

static void expect_error(GpuirError *error, const char *text) {
  if (!strstr(gpuir_error_message(error), text))
    fail_msg("expected '%s', found '%s'", text, gpuir_error_message(error));
  gpuir_error_free(error);
}

static GpuirModule *parse(void) {
  GpuirModule *module;
  assert_null(
      gpuir_parse(program, (size_t)(strstr(program, "what") - program), "add.mlir", &module));
  return module;
}

static DLTensor vector(float *elements, int64_t *size) {
  return (DLTensor){elements, {kDLCPU}, 1, {kDLFloat, 32, 1}, size};
}

static bool adds(GpuirFunction *function, int64_t size) {
  alignas(16) float a[41], c[41] = {0};
  for (int i = 0; i < 41; i++)
    a[i] = (float)i;
  DLTensor arguments[] = {vector(a, &size), vector(a, &size)}, result = vector(c + 1, &size);
  arguments[1].byte_offset = sizeof(float);
  bool right = !gpuir_run(function, arguments, 2, &result, 1, NULL);
  for (int i = 0; i < 40; i++)
    right &= c[i + 1] == (float)(i < size ? 2 * i + 1 : 0);
  return right;
}

static void errors_leave_the_module_usable(void **state) {
  GpuirModule *module;
  GpuirFunction *function;
  expect_error(gpuir_parse(program, sizeof program - 1, "add.mlir", &module),
               "add.mlir:5:1: error:");
  assert_null(module);
  expect_error(gpuir_compile(NULL, NULL, &function), "needs a module");
  module = parse();
  expect_error(gpuir_compile(module, (const char *[]){"fast", NULL}, &function),
               "option 'fast' is unknown");
  expect_error(gpuir_compile(module, (const char *[]){"entry=f", NULL}, &function),
               "no function @f");
  expect_error(
      gpuir_compile(module, (const char *[]){"device=cpu", "target=sm_80", NULL}, &function),
      "cannot run kernels for sm_80; leave out target");
  assert_null(function);
  assert_null(gpuir_compile(module, on_cpu, &function));
  gpuir_module_free(module);
  for (int64_t size = 0; size <= 40; size++)
    assert_true(adds(function, size));
  gpuir_function_free(function);
}

static void errors_name_the_tensor(void **state) {
  GpuirModule *module = parse();
  GpuirFunction *f;
  assert_null(gpuir_compile(module, on_cpu, &f));
  assert_int_equal(gpuir_argument(f, 1)->shape[0], -1);
  assert_null(gpuir_argument(f, 2));
  float a[8] = {0}, c[8];
  int64_t four = 4, three = 3, two = 2, found = 0;
  DLTensor good = vector(a, &four), arguments[] = {good, good}, result = vector(c, &four);
  assert_null(gpuir_result_shapes(f, arguments, 2, (int64_t *[]){&found}, 1));
  assert_int_equal(found, 4);
  expect_error(gpuir_run(f, arguments, 1, &result, 1, NULL),
               "@main has 2 arguments, and was given 1");
  expect_error(gpuir_run(f, arguments, 2, NULL, 1, NULL), "@main has 1 result, and was given 0");
  struct {
    DLTensor argument, result;
    const char *message;
  } cases[] = {
      {{a, {kDLCPU}, 1, {kDLInt, 32, 1}, &four},
       result,
       "argument 1 (bias) must be ?xf32, found 4xi32"},
      {{a, {kDLCPU}, 1, {kDLFloat, 32, 4}, &four}, result, "found 4xf32 with 4 lanes"},
      {{a, {kDLCPU}, 1, good.dtype, &four, &two},
       result,
       "(bias) must have a stride of 1 in dimension 0, found 2"},
      {{a, {kDLCUDA, 1}, 1, good.dtype, &four},
       result,
       "(bias) is on cuda:1, and the function runs on the cpu"},
      {{a, {kDLVulkan}, 1, good.dtype, &four}, result, "(bias) is on a device of DLPack type 7"},
      {vector(a, NULL), result, "(bias) has a rank of 1, and no shape"},
      {vector(NULL, &four), result, "(bias) has elements, and its data is NULL"},
      {vector(a, &three), result, "note: argument 1 (bias) is 3xf32"},
      {good, vector(c, &three), "result 0 must be 4xf32, found 3xf32"},
      {good, vector(a + 3, &four), "result 0 is written, so it must not overlap argument 0"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    arguments[1] = cases[i].argument;
    expect_error(gpuir_run(f, arguments, 2, &cases[i].result, 1, NULL), cases[i].message);
    assert_true(adds(f, 4));
  }
  gpuir_function_free(f);
  gpuir_module_free(module);
}

static void *compile_and_add(void *module) {
  GpuirFunction *function;
  bool right = !gpuir_compile(module, on_cpu, &function) && adds(function, 7);
  gpuir_function_free(function);
  return right ? module : NULL;
}

static void threads_share_a_module(void **state) {
  GpuirModule *module = parse();
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, compile_and_add, module), 0);
  for (int i = 0; i < 4; i++) {
    void *right;
    pthread_join(threads[i], &right);
    assert_non_null(right);
  }
  gpuir_module_free(module);
}

int api_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(errors_leave_the_module_usable),
                                     cmocka_unit_test(errors_name_the_tensor),
                                     cmocka_unit_test(threads_share_a_module)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
