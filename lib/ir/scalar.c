#include "ir/scalar.h"

#include <complex.h>
#include <math.h>

uint64_t bits_load(const void *from, int64_t bytes) {
  uint64_t bits = 0;
  /* Sizes that the compiler knows become single moves. */
  switch (bytes) {
  case 2: memcpy(&bits, from, 2); break;
  case 4: memcpy(&bits, from, 4); break;
  default: memcpy(&bits, from, (size_t)bytes);
  }
  return bits;
}

Scalar scalar_load(const Type *type, const void *from) {
  const Type *part = type_real_part(type);
  int64_t bytes = element_bytes(part);
  uint64_t bits = bits_load(from, bytes);
  if (part->kind != TYPE_FLOAT)
    return (Scalar){.integer = type_is_bool(part) ? bits != 0 : integer_wrap(part, bits)};
  Scalar value = {.real = float_decode(part->format, bits)};
  if (type->kind == TYPE_COMPLEX)
    value.imaginary = float_decode(part->format, bits_load((const char *)from + bytes, bytes));
  return value;
}

void scalar_store(const Type *type, void *to, Scalar value) {
  const Type *part = type_real_part(type);
  size_t bytes = (size_t)element_bytes(part);
  uint64_t bits = part->kind == TYPE_FLOAT ? float_encode(part->format, value.real)
                                           : low_bits((uint64_t)value.integer, part->width);
  memcpy(to, &bits, bytes);
  if (type->kind == TYPE_COMPLEX)
    scalar_store(part, (char *)to + bytes, (Scalar){.real = value.imaginary});
}

Scalar dense_element(const Attr *dense, size_t index) {
  const Type *element = dense->type->element;
  size_t offset = dense->count == 1 ? 0 : index * (size_t)element_bytes(element);
  return scalar_load(element, (const char *)dense->data + offset);
}

static int64_t truncate_to(const Type *type, double value) {
  int magnitude_bits = type->width - !type_is_unsigned(type);
  double limit = ldexp(1, magnitude_bits);
  if (isnan(value))
    return 0;
  if (value >= limit)
    return (int64_t)low_bits(UINT64_MAX, magnitude_bits);
  if (type_is_unsigned(type))
    return value <= 0 ? 0 : (int64_t)(uint64_t)value;
  return (int64_t)fmax(value, -limit);
}

/* Rounding to a double and then to a narrower float could round twice. A sticky bit in place of
 * those that a double would drop makes the first step harmless. */
static double integer_to_real(const Type *from, const Type *to, int64_t value) {
  bool negative = !type_is_unsigned(from) && value < 0;
  uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
  if (to->format->bits < 64 && magnitude >> 53 && magnitude & 0x7FF)
    magnitude = (magnitude & ~UINT64_C(0x7FF)) | 0x800;
  return negative ? -(double)magnitude : (double)magnitude;
}

Scalar scalar_convert(const Type *from, const Type *to, Scalar value) {
  if (type_is_bool(to))
    return (Scalar){.integer = value.integer || value.real != 0 || value.imaginary != 0};
  if (type_is_integral(to))
    return type_is_integral(from) ? value : (Scalar){.integer = truncate_to(to, value.real)};
  if (type_is_integral(from))
    return (Scalar){.real = integer_to_real(from, type_real_part(to), value.integer)};
  return value;
}

static double maximum(double a, double b) {
  return isnan(a) || isnan(b) ? NAN : a > b || (a == b && !signbit(a)) ? a : b;
}

static double minimum(double a, double b) { return -maximum(-a, -b); }

/* Newton's method from Winitzki's approximation. Near 1, erfc keeps the digits that erf loses. */
static double inverse_erf(double y) {
  double size = fabs(y), w = log1p(-size) + log1p(size), t = 4.33 + w / 2;
  if (!(size < 1))
    return size == 1 ? y * INFINITY : NAN;
  double x = size < 0.1 ? size : sqrt(sqrt(t * t - w / 0.147) - t);
  for (int step = 0; step < 7; step++)
    x -= (size < 0.5 ? erf(x) - size : 1 - size - erfc(x)) / (M_2_SQRTPI * exp(-x * x));
  return copysign(x, y);
}

static double apply_real(OpKind kind, double a, double b, double c) {
  switch (kind) {
  case OP_ABS: return fabs(a);
  case OP_CBRT: return cbrt(a);
  case OP_CEIL: return ceil(a);
  case OP_COSINE: return cos(a);
  case OP_EXPONENTIAL: return exp(a);
  case OP_EXPM1: return expm1(a);
  case OP_FLOOR: return floor(a);
  case OP_IMAG: return 0;
  case OP_LOG: return log(a);
  case OP_LOG1P: return log1p(a);
  case OP_LOGISTIC: return 1 / (1 + exp(-a));
  case OP_NEGATE: return -a;
  case OP_ROUND_AWAY: return round(a);
  case OP_ROUND_EVEN: return rint(a);
  case OP_RSQRT: return 1 / sqrt(a);
  case OP_SIGN: return a == 0 || isnan(a) ? a : copysign(1, a);
  case OP_SINE: return sin(a);
  case OP_SQRT: return sqrt(a);
  case OP_TAN: return tan(a);
  case OP_TANH: return tanh(a);
  case OP_ACOS: return acos(a);
  case OP_ACOSH: return acosh(a);
  case OP_ASIN: return asin(a);
  case OP_ASINH: return asinh(a);
  case OP_ATAN: return atan(a);
  case OP_ATANH: return atanh(a);
  case OP_COSH: return cosh(a);
  case OP_ERF: return erf(a);
  case OP_ERFC: return erfc(a);
  case OP_SINH: return sinh(a);
  case OP_ERF_INV: return inverse_erf(a);
  case OP_LGAMMA: return lgamma_r(a, &(int){0});
  case OP_ADD: return a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY: return a * b;
  case OP_DIVIDE: return a / b;
  case OP_REMAINDER: return fmod(a, b);
  case OP_POWER: return a == 1 || b == 0 ? 1 : pow(a, b); /* Even with a signalling NaN. */
  case OP_MAXIMUM: return maximum(a, b);
  case OP_MINIMUM: return minimum(a, b);
  case OP_ATAN2: return atan2(a, b);
  case OP_CLAMP: return minimum(maximum(b, a), c);
  default: return a;
  }
}

/* Complex numbers are ordered by their real parts, and then by their imaginary parts. */
static bool complex_less(double complex a, double complex b) {
  return creal(a) < creal(b) || (creal(a) == creal(b) && cimag(a) < cimag(b));
}

/* The plain formulas lose the digits of a small z. */
static double complex complex_expm1(double complex z) {
  return cabs(z) < 1 ? 2 * cexp(z / 2) * csinh(z / 2) : cexp(z) - 1;
}

static double complex complex_log1p(double complex z) {
  return cabs(z) < 0.5 ? 2 * catanh(z / (2 + z)) : clog(1 + z);
}

static double complex apply_complex(OpKind kind, double complex a, double complex b,
                                    double complex c) {
  switch (kind) {
  case OP_ABS: return cabs(a);
  case OP_CBRT: return cbrt(cabs(a)) * cexp(I * carg(a) / 3);
  case OP_COSINE: return ccos(a);
  case OP_EXPONENTIAL: return cexp(a);
  case OP_EXPM1: return complex_expm1(a);
  case OP_IMAG: return cimag(a);
  case OP_LOG: return clog(a);
  case OP_LOG1P: return complex_log1p(a);
  case OP_LOGISTIC: return 1 / (1 + cexp(-a));
  case OP_NEGATE: return -a;
  case OP_RSQRT: return 1 / csqrt(a);
  case OP_SIGN: return a == 0 ? a : a / cabs(a);
  case OP_SINE: return csin(a);
  case OP_SQRT: return csqrt(a);
  case OP_TAN: return ctan(a);
  case OP_TANH: return ctanh(a);
  case OP_ADD: return a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY: return a * b;
  case OP_DIVIDE: return a / b;
  case OP_POWER: return b == 0 ? 1 : cpow(a, b);
  case OP_MAXIMUM: return complex_less(a, b) ? b : a;
  case OP_MINIMUM: return complex_less(b, a) ? b : a;
  case OP_ATAN2: return -I * clog((b + I * a) / csqrt(a * a + b * b));
  case OP_CLAMP: return apply_complex(OP_MINIMUM, apply_complex(OP_MAXIMUM, b, a, 0), c, 0);
  default: return a;
  }
}

static bool integer_less(const Type *type, int64_t a, int64_t b) {
  return type_is_unsigned(type) ? (uint64_t)a < (uint64_t)b : a < b;
}

static uint64_t integer_power(const Type *type, int64_t base, int64_t exponent) {
  if (integer_less(type, exponent, 0) && base != 1 && base != -1)
    return 0;
  uint64_t result = 1, square = (uint64_t)base;
  for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
    result *= bits & 1 ? square : 1;
  return result;
}

/* Division by zero gives all ones and leaves the dividend. The most negative number over -1 wraps.
 * A shift by the width or more shifts everything out. */
static uint64_t apply_integer(OpKind kind, const Type *type, int64_t a, int64_t b, int64_t c) {
  uint64_t x = (uint64_t)a, y = (uint64_t)b, raw = low_bits(x, type->width);
  uint64_t width = (uint64_t)type->width;
  bool is_unsigned = type_is_unsigned(type);
  switch (kind) {
  case OP_ABS: return integer_less(type, a, 0) ? -x : x;
  case OP_CLZ: return raw ? (uint64_t)__builtin_clzll(raw) - (64 - width) : width;
  case OP_NEGATE: return -x;
  case OP_NOT: return ~x;
  case OP_POPCNT: return (uint64_t)__builtin_popcountll(raw);
  case OP_SIGN: return integer_less(type, a, 0) ? UINT64_MAX : a != 0;
  case OP_ADD: return type_is_bool(type) ? x | y : x + y;
  case OP_SUBTRACT: return x - y;
  case OP_MULTIPLY: return x * y;
  case OP_DIVIDE: return !b ? UINT64_MAX : is_unsigned ? x / y : b == -1 ? -x : (uint64_t)(a / b);
  case OP_REMAINDER: return !b ? x : is_unsigned ? x % y : b == -1 ? 0 : (uint64_t)(a % b);
  case OP_POWER: return integer_power(type, a, b);
  case OP_MAXIMUM: return integer_less(type, a, b) ? y : x;
  case OP_MINIMUM: return integer_less(type, a, b) ? x : y;
  case OP_AND: return x & y;
  case OP_OR: return x | y;
  case OP_XOR: return x ^ y;
  case OP_SHIFT_LEFT: return y < width ? x << y : 0;
  case OP_SHIFT_RIGHT_LOGICAL: return y < width ? raw >> y : 0;
  case OP_SHIFT_RIGHT_ARITHMETIC: return (uint64_t)(sign_extend(x, type->width) >> MIN(y, 63));
  case OP_CLAMP:
    return apply_integer(OP_MINIMUM, type, (int64_t)apply_integer(OP_MAXIMUM, type, a, b, 0), c, 0);
  default: return x;
  }
}

/* Orders -NaN < -infinity < -0 < +0 < infinity < NaN. */
static int64_t total_order_key(const Type *type, const void *element) {
  int64_t bits = sign_extend(bits_load(element, element_bytes(type)), type->format->bits);
  return bits < 0 ? bits ^ (int64_t)low_bits(UINT64_MAX, type->format->bits - 1) : bits;
}

static bool compare(const Op *op, const Type *type, const void *const *operands, const Scalar *x) {
  const Attr *order = op_attr(op, "compare_type");
  bool less, equal, greater;
  if (order && string_is(attr_enum_name(order), "TOTALORDER")) {
    int64_t a = total_order_key(type, operands[0]), b = total_order_key(type, operands[1]);
    less = a < b, equal = a == b, greater = a > b;
  } else if (type_is_integral(type)) {
    less = integer_less(type, x[0].integer, x[1].integer);
    equal = x[0].integer == x[1].integer, greater = !less && !equal;
  } else {
    double complex a = __builtin_complex(x[0].real, x[0].imaginary),
                   b = __builtin_complex(x[1].real, x[1].imaginary);
    less = complex_less(a, b), equal = a == b, greater = complex_less(b, a);
  }
  bool by_direction[] = {equal, !equal, greater || equal, greater, less || equal, less};
  return by_direction[op_attr(op, "comparison_direction")->bits];
}

void scalar_apply(const Op *op, const void *const *operands, void *result) {
  const Type *type = operand_type(op, op->kind == OP_SELECT)->element;
  const Type *result_type = op_output(op)->type->element;
  if (op->kind == OP_SELECT || op->kind == OP_COPY || op->kind == OP_BITCAST_CONVERT) {
    int chosen = op->kind != OP_SELECT ? 0 : *(const char *)operands[0] ? 1 : 2;
    memmove(result, operands[chosen], (size_t)element_bytes(type));
    return;
  }
  Scalar x[3] = {0}, y = {0};
  for (int i = 0; i < op_port_count(op) - 1; i++)
    x[i] = scalar_load(type, operands[i]);

  if (op->kind == OP_CONVERT) {
    y = scalar_convert(type, result_type, x[0]);
  } else if (op->kind == OP_COMPARE) {
    y.integer = compare(op, type, operands, x);
  } else if (op->kind == OP_IS_FINITE) {
    y.integer = isfinite(x[0].real) != 0;
  } else if (op->kind == OP_COMPLEX) {
    y = (Scalar){.real = x[0].real, .imaginary = x[1].real};
  } else if (type->kind == TYPE_FLOAT) {
    y.real = apply_real(op->kind, x[0].real, x[1].real, x[2].real);
  } else if (type->kind == TYPE_COMPLEX) {
    double complex z = apply_complex(op->kind, __builtin_complex(x[0].real, x[0].imaginary),
                                     __builtin_complex(x[1].real, x[1].imaginary),
                                     __builtin_complex(x[2].real, x[2].imaginary));
    y = (Scalar){.real = creal(z), .imaginary = cimag(z)};
  } else {
    y.integer = (int64_t)apply_integer(op->kind, type, x[0].integer, x[1].integer, x[2].integer);
  }
  scalar_store(result_type, result, y);
}
