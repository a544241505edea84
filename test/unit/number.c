/* Number formats, against the FP16 library, the host's own conversions and published limits. */
#include "support/number.h"
#include "runtime/random.h"
#include "unit.h"

#include <fp16.h>
#include <math.h>

static const FloatFormat *named(const char *name) {
  const FloatFormat *format = float_formats;
  while (!string_is(format->name, name))
    format++;
  return format;
}

static void assert_same(double a, double b) {
  assert_true(isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b));
}

static void decodes_every_16_bit_number(void **state) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
    assert_same(float_decode(named("f16"), bits), fp16_ieee_to_fp32_value((uint16_t)bits));
    assert_same(float_decode(named("bf16"), bits), fp32_from_bits(bits << 16));
    assert_same(float_decode(named("f8E5M2"), bits >> 8), fp16_ieee_to_fp32_value(bits & 0xFF00));
  }
}

static void rounds_as_others_do(void **state) {
  for (uint64_t i = 0; i < 300000; i++) {
    uint64_t bits = random_derive(1, i);
    float single = fp32_from_bits((uint32_t)bits);
    if (isnan(single))
      continue;
    assert_int_equal(float_encode(named("f16"), single), fp16_ieee_from_fp32_value(single));
    assert_same(float_decode(named("f32"), (uint32_t)bits), single);
    double wide = single * (1 + 0x1p-50 * (double)(bits >> 32));
    assert_int_equal(float_encode(named("f32"), wide), fp32_to_bits((float)wide));
  }
}

/* Between each two neighbours, the middle goes to the even one and all else to the nearer. */
static void rounds_to_nearest_even(void **state) {
  for (const FloatFormat *f = float_formats; f < float_formats + FORMAT_COUNT; f++)
    for (uint64_t bits = 0; f->bits < 32 && isfinite(float_decode(f, bits + 1)); bits++) {
      double low = float_decode(f, bits), middle = (low + float_decode(f, bits + 1)) / 2;
      assert_int_equal(float_encode(f, low), bits);
      assert_int_equal(float_encode(f, nextafter(middle, 0)), bits);
      assert_int_equal(float_encode(f, middle), bits + bits % 2);
      assert_int_equal(float_encode(f, nextafter(middle, INFINITY)), bits + 1);
    }
}

static void has_the_limits_of_each_8_bit_format(void **state) {
  static const struct {
    const char *name;
    uint64_t top, not_a_number;
    double largest, smallest, overflow, minus_zero;
  } limits[] = {
      {"f8E5M2", 0x7B, 0x7F, 57344, 0x1p-16, INFINITY, -0.0},
      {"f8E4M3", 0x77, 0x7F, 240, 0x1p-9, INFINITY, -0.0},
      {"f8E4M3FN", 0x7E, 0x7F, 448, 0x1p-9, NAN, -0.0},
      {"f8E5M2FNUZ", 0x7F, 0x80, 57344, 0x1p-17, NAN, 0},
      {"f8E4M3FNUZ", 0x7F, 0x80, 240, 0x1p-10, NAN, 0},
      {"f8E4M3B11FNUZ", 0x7F, 0x80, 30, 0x1p-13, NAN, 0},
  };
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    const FloatFormat *f = named(limits[i].name);
    assert_same(float_decode(f, limits[i].top), limits[i].largest);
    assert_same(float_decode(f, 1), limits[i].smallest);
    assert_same(float_decode(f, limits[i].not_a_number), NAN);
    assert_same(float_decode(f, float_encode(f, NAN)), NAN);
    assert_same(float_decode(f, float_encode(f, 2 * limits[i].largest)), limits[i].overflow);
    assert_same(float_decode(f, float_encode(f, -1e-30)), limits[i].minus_zero);
  }
}

static void saturates(void **state) {
  assert_int_equal(saturating_add(INT64_MAX - 1, 2), INT64_MAX);
  assert_int_equal(saturating_multiply(INT64_C(1) << 32, INT64_C(1) << 31), INT64_MAX);
  assert_int_equal(ceil_divide(INT64_MAX, 2), INT64_C(1) << 62);
  assert_int_equal(sign_extend(0x180, 8), -128);
}

int number_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(decodes_every_16_bit_number), cmocka_unit_test(rounds_as_others_do),
      cmocka_unit_test(rounds_to_nearest_even),
      cmocka_unit_test(has_the_limits_of_each_8_bit_format), cmocka_unit_test(saturates)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
