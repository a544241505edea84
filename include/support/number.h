/* Floating-point formats, and integer arithmetic that cannot overflow. */
#pragma once

#include "support/text.h"

typedef enum FloatSpecials {
  SPECIALS_IEEE,   /* The top exponent holds infinity and NaN. */
  SPECIALS_FINITE, /* No infinity, and only all ones is NaN. */
  SPECIALS_FNUZ,   /* No infinity or negative zero, whose bits are NaN. */
} FloatSpecials;

typedef struct FloatFormat {
  const char *name;
  int bits, mantissa_bits, bias;
  FloatSpecials specials;
} FloatFormat;

enum { FORMAT_F64, FORMAT_F32, FORMAT_F16, FORMAT_BF16, FORMAT_TF32, FORMAT_COUNT = 11 };
extern const FloatFormat float_formats[FORMAT_COUNT];

/* Exact. */
double float_decode(const FloatFormat *format, uint64_t bits);
/* Rounds to nearest even. Overflow gives infinity, or NaN where the format has none. */
uint64_t float_encode(const FloatFormat *format, double value);
/* The distance from 1 to the next number. */
double float_epsilon(const FloatFormat *format);
/* The largest finite number. */
double float_largest(const FloatFormat *format);

/* Appends the literal that MLIR prints, which reads back as the same bits. Returns false if that
 * took hexadecimal, which needs a type beside it to be a float. */
bool float_print(Text *text, const FloatFormat *format, uint64_t bits);

/* These stick at INT64_MAX, and take no negative numbers. */
static inline int64_t saturating_add(int64_t a, int64_t b) {
  int64_t sum;
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t saturating_multiply(int64_t a, int64_t b) {
  int64_t product;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t ceil_divide(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t round_up(int64_t a, int64_t b) { return ceil_divide(a, b) * b; }
int64_t greatest_common_divisor(int64_t a, int64_t b);

static inline uint64_t low_bits(uint64_t value, int width) {
  return width >= 64 ? value : value & ((UINT64_C(1) << width) - 1);
}

static inline int64_t sign_extend(uint64_t value, int width) {
  uint64_t sign = width > 0 && width < 64 ? UINT64_C(1) << (width - 1) : 0;
  return (int64_t)((low_bits(value, width) ^ sign) - sign);
}
