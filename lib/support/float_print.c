/* Prints floats digit for digit as MLIR does, because users' CHECK lines spell them out. */
#include "support/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* d.ddd x 10^exponent, without trailing zeros. */
typedef struct Decimal {
  char digits[40];
  int count, exponent;
} Decimal;

/* MLIR writes the magnitude as an integer times a power of ten, and truncates that integer, by an
 * estimate from its length in bits, before it rounds. Hence 9.99999974E-6 for an f32 1e-5. */
static int digits_before_rounding(double magnitude, int decimal_exponent, int precision) {
  int exponent;
  uint64_t significand = (uint64_t)ldexp(frexp(magnitude, &exponent), 53);
  int zeros = __builtin_ctzll(significand);
  significand >>= zeros;
  exponent += zeros - 53;
  int bits = exponent >= 0 ? 64 - __builtin_clzll(significand) + exponent
                           : (int)(log2((double)significand) - exponent * log2(5)) + 1;
  int spare_bits = bits - (precision * 196 + 58) / 59;
  return decimal_exponent + 1 - MIN(exponent, 0) - MAX(spare_bits, 0) * 59 / 196;
}

static Decimal to_decimal(double magnitude, int precision) {
  Decimal decimal = {.digits = "0", .count = 1};
  if (magnitude == 0)
    return decimal;
  char printed[48];
  snprintf(printed, sizeof printed, "%.*e", precision + 12, magnitude);
  decimal.exponent = (int)strtol(strchr(printed, 'e') + 1, NULL, 10);
  decimal.digits[0] = printed[0];
  memcpy(decimal.digits + 1, printed + 2, (size_t)precision);

  int kept = digits_before_rounding(magnitude, decimal.exponent, precision);
  decimal.count = MAX(1, MIN(kept, precision));
  if (kept > precision && decimal.digits[precision] >= '5') {
    while (decimal.count && decimal.digits[decimal.count - 1] == '9')
      decimal.count--;
    if (!decimal.count)
      return (Decimal){"1", 1, decimal.exponent + 1};
    decimal.digits[decimal.count - 1]++;
  }
  while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
    decimal.count--;
  return decimal;
}

static void print_short(Text *text, Decimal d) {
  text_char(text, d.digits[0]);
  text_char(text, '.');
  text_bytes(text, d.digits + 1, (size_t)d.count - 1);
  text_bytes(text, "000000", (size_t)(7 - d.count));
  text_append(text, d.exponent < 0 ? "e-" : "e+");
  if (abs(d.exponent) < 10)
    text_char(text, '0');
  text_integer(text, abs(d.exponent));
}

/* Returns false for a whole number that would print without a point. */
static bool print_long(Text *text, Decimal d, int precision) {
  int padding = d.exponent + 1 - d.count;
  if (padding >= 0 ? padding > 3 || d.exponent >= precision : d.exponent < -3)
    text_printf(text, "%c.%.*sE%+d", d.digits[0], MAX(d.count - 1, 1),
                d.count > 1 ? d.digits + 1 : "0", d.exponent);
  else if (padding >= 0)
    return false;
  else if (d.exponent >= 0)
    text_printf(text, "%.*s.%.*s", d.exponent + 1, d.digits, -padding, d.digits + d.exponent + 1);
  else
    text_printf(text, "0.%.*s%.*s", -d.exponent - 1, "00", d.count, d.digits);
  return true;
}

static bool reads_back(Text *text, size_t start, const FloatFormat *format, uint64_t bits) {
  return float_encode(format, read_float(text_string(text) + start)) == bits;
}

bool float_print(Text *text, const FloatFormat *format, uint64_t bits) {
  double value = float_decode(format, bits);
  size_t start = text->length;
  if (isfinite(value)) {
    text_append(text, signbit(value) ? "-" : "");
    size_t digits = text->length;
    print_short(text, to_decimal(fabs(value), 6));
    if (reads_back(text, start, format, bits))
      return true;
    text->length = digits;
    int precision = 2 + (format->mantissa_bits + 1) * 59 / 196;
    if (print_long(text, to_decimal(fabs(value), precision), precision) &&
        reads_back(text, start, format, bits))
      return true;
  }
  text->length = start;
  text_printf(text, "0x%" PRIX64, bits);
  return false;
}
