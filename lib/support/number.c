#include "support/number.h"

#include <math.h>
#include <stdlib.h>

const FloatFormat float_formats[FORMAT_COUNT] = {
    [FORMAT_F64] = {"f64", 64, 52, 1023, SPECIALS_IEEE},
    [FORMAT_F32] = {"f32", 32, 23, 127, SPECIALS_IEEE},
    [FORMAT_F16] = {"f16", 16, 10, 15, SPECIALS_IEEE},
    [FORMAT_BF16] = {"bf16", 16, 7, 127, SPECIALS_IEEE},
    [FORMAT_TF32] = {"tf32", 19, 10, 127, SPECIALS_IEEE},
    {"f8E5M2", 8, 2, 15, SPECIALS_IEEE},
    {"f8E4M3", 8, 3, 7, SPECIALS_IEEE},
    {"f8E4M3FN", 8, 3, 7, SPECIALS_FINITE},
    {"f8E5M2FNUZ", 8, 2, 16, SPECIALS_FNUZ},
    {"f8E4M3FNUZ", 8, 3, 8, SPECIALS_FNUZ},
    {"f8E4M3B11FNUZ", 8, 3, 11, SPECIALS_FNUZ},
};

typedef union DoubleBits {
  double value;
  uint64_t bits;
} DoubleBits;

static double power_of_two(int exponent) {
  return (DoubleBits){.bits = (uint64_t)(exponent + 1023) << 52}.value;
}

static uint64_t sign_bit(const FloatFormat *format) {
  return low_bits(UINT64_MAX, format->bits - 1) + 1;
}

/* The first magnitude that is not a finite number. */
static uint64_t first_special(const FloatFormat *format) {
  switch (format->specials) {
  case SPECIALS_IEEE: return sign_bit(format) - (UINT64_C(1) << format->mantissa_bits);
  case SPECIALS_FINITE: return sign_bit(format) - 1;
  default: return sign_bit(format);
  }
}

double float_decode(const FloatFormat *format, uint64_t bits) {
  if (format->bits == 64)
    return (DoubleBits){.bits = bits}.value;
  uint64_t magnitude = low_bits(bits, format->bits - 1);
  double sign = bits & sign_bit(format) ? -1 : 1;
  if (format->specials == SPECIALS_FNUZ && bits == sign_bit(format))
    return NAN;
  if (magnitude >= first_special(format)) {
    bool infinite = format->specials == SPECIALS_IEEE && magnitude == first_special(format);
    return copysign(infinite ? INFINITY : NAN, sign);
  }
  int exponent = (int)(magnitude >> format->mantissa_bits);
  uint64_t significand = low_bits(bits, format->mantissa_bits);
  if (exponent)
    significand |= UINT64_C(1) << format->mantissa_bits;
  return sign * (double)(int64_t)significand *
         power_of_two(MAX(exponent, 1) - format->bias - format->mantissa_bits);
}

uint64_t float_encode(const FloatFormat *format, double value) {
  uint64_t bits = (DoubleBits){value}.bits;
  if (format->bits == 64)
    return bits;
  uint64_t sign = signbit(value) ? sign_bit(format) : 0, special = first_special(format);
  if (isnan(value) && format->specials == SPECIALS_IEEE)
    return sign | special | UINT64_C(1) << (format->mantissa_bits - 1);

  /* Adding the significand lets its leading one, and a carry, run into the exponent. */
  int exponent = MAX((int)(bits >> 52 & 0x7FF) - 1023, 1 - format->bias);
  uint64_t magnitude = special;
  if (exponent < 1 << (format->bits - format->mantissa_bits - 1))
    magnitude =
        ((uint64_t)(exponent + format->bias - 1) << format->mantissa_bits) +
        (uint64_t)(int64_t)rint(fabs(value) * power_of_two(format->mantissa_bits - exponent));
  if (magnitude == 0 && format->specials == SPECIALS_FNUZ)
    return 0;
  return sign | MIN(magnitude, special);
}

double float_epsilon(const FloatFormat *format) { return power_of_two(-format->mantissa_bits); }

double float_largest(const FloatFormat *format) {
  return float_decode(format, first_special(format) - 1);
}

int64_t greatest_common_divisor(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return llabs(a);
}
