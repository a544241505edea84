/* Strided arrays: copying, random filling and comparing. */
#include "runtime/compare.h"
#include "runtime/random.h"
#include "unit.h"

#include <math.h>

static const Type f32 = {TYPE_FLOAT, .format = &float_formats[FORMAT_F32]};
static const Type f16 = {TYPE_FLOAT, .format = &float_formats[FORMAT_F16]};
static const Type i64 = {TYPE_INTEGER, 64};

static void copies_along_any_steps(void **state) {
  int64_t from[24], to[12];
  for (int i = 0; i < 24; i++)
    from[i] = i;
  Array source = {&i64, (char *)&from[20], 4, {2, 1, 3, 2}, {8, 800, -64, 0}};
  Array destination = array_dense(&i64, to, array_shape(&source));
  array_copy(&destination, &source);
  assert_memory_equal(to, ((int64_t[]){20, 20, 12, 12, 4, 4, 21, 21, 13, 13, 5, 5}), sizeof to);
}

static void draws_numbers_that_are_about_normal(void **state) {
  static float numbers[1 << 16];
  for (int narrow = 0; narrow < 2; narrow++) {
    Array array = array_dense(narrow ? &f16 : &f32, numbers, INTS(COUNT_OF(numbers)));
    random_fill(&array, array.data, 5, (RandomRange){0});
    Statistics s = {0};
    statistics_add(&s, &array);
    assert_int_equal(s.finite, COUNT_OF(numbers));
    assert_true(fabsl(s.sum / s.count) < 0.05 && fabs(statistics_rms(&s) - 1) < 0.05);
    assert_true(s.least < -2.5 && s.greatest > 2.5);
  }
}

static void draws_the_same_through_any_view(void **state) {
  float flat[12], turned[12];
  Array a = array_dense(&f32, flat, INTS(12)), b = {&f32, (char *)turned, 2, {3, 4}, {4, 12}};
  random_fill(&a, a.data, 5, (RandomRange){0});
  random_fill(&b, b.data, 5, (RandomRange){0});
  assert_memory_equal(flat, turned, sizeof flat);
  random_fill(&b, b.data, 6, (RandomRange){0});
  assert_memory_not_equal(flat, turned, sizeof flat);
}

static bool agree(const Type *type, void *got, void *want) {
  Array a = {type, got}, b = {type, want};
  Comparison comparison = {tolerance_for(type, 1e-3, 10)};
  compare_arrays(&comparison, &a, &b);
  return !comparison.wrong;
}

static bool floats_agree(float got, float want) { return agree(&f32, &got, &want); }

static void compares_by_the_formula(void **state) {
  assert_true(floats_agree(0.009F, 0) && !floats_agree(0.011F, 0));
  assert_true(floats_agree(1000.9F, 1000) && !floats_agree(1001.1F, 1000));
  assert_true(floats_agree(-NAN, NAN) && !floats_agree(NAN, 1) && !floats_agree(1, NAN));
  assert_true(floats_agree(INFINITY, INFINITY) && !floats_agree(-INFINITY, INFINITY));
  assert_false(floats_agree(3e38F, INFINITY) || floats_agree(INFINITY, 3e38F));
  assert_false(agree(&i64, &(int64_t){INT64_MAX}, &(int64_t){INT64_MAX - 1}));
}

int array_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(copies_along_any_steps),
                                     cmocka_unit_test(draws_numbers_that_are_about_normal),
                                     cmocka_unit_test(draws_the_same_through_any_view),
                                     cmocka_unit_test(compares_by_the_formula)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
