// The elementwise ops on real numbers, integers and booleans: op_NAME for each row of the op table.
// They give what lib/ir/scalar.c gives, also for division by zero and shifts that are too long.

// clang-format off
MATH_1(cbrt) MATH_1(cos) MATH_1(cosh) MATH_1(exp) MATH_1(expm1) MATH_1(log) MATH_1(log1p)
MATH_1(rsqrt) MATH_1(sin) MATH_1(sinh) MATH_1(sqrt) MATH_1(tan) MATH_1(tanh)
MATH_2(atan2) MATH_2(fmod) MATH_2(hypot) MATH_2(pow)
MATH_EXACT(ceil) MATH_EXACT(fabs) MATH_EXACT(floor) MATH_EXACT(rint) MATH_EXACT(round)

#define OP template <class T> DEVICE T

template <class T> constexpr bool is_real = is_same<T, float> || is_same<T, double>;
template <class T> constexpr bool is_signed = T(-1) < T(0);
template <class T> constexpr int WIDTH = 8 * sizeof(T);
// clang-format on

// Integers wrap, so their arithmetic is done without a sign.
template <class T> using Wrapping = Choose<is_real<T>, T, Choose<sizeof(T) == 8, u64, u32>>;
template <class T>
using Unsigned = Choose<sizeof(T) == 8, u64, Choose<sizeof(T) == 4, u32, Bits<sizeof(T)>>>;

template <class T> DEVICE bool sign_bit(T x) { return bit_cast<Unsigned<T>>(x) >> (WIDTH<T> - 1); }

OP op_copy(T x) { return x; }
OP op_negate(T x) { return T(-Wrapping<T>(x)); }
OP op_add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
OP op_subtract(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
OP op_multiply(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
OP multiply_add(T a, T b, T c) { return op_add(op_multiply(a, b), c); }
OP op_select(bool first, T a, T b) { return first ? a : b; }

OP op_abs(T x) {
  if constexpr (is_real<T>)
    return math_fabs(x);
  else
    return x < T(0) ? op_negate(x) : x;
}

OP op_sign(T x) { return x > T(0) ? T(1) : x < T(0) ? T(-1) : x; }

OP op_divide(T a, T b) {
  if constexpr (is_real<T>)
    return a / b;
  else
    return b == 0 ? T(-1) : is_signed<T> && b == T(-1) ? op_negate(a) : T(a / b);
}

OP op_remainder(T a, T b) {
  if constexpr (is_real<T>)
    return math_fmod(a, b);
  else
    return b == 0 ? a : is_signed<T> && b == T(-1) ? T(0) : T(a % b);
}

OP op_power(T base, T exponent) {
  if constexpr (is_real<T>) {
    return math_pow(base, exponent);
  } else {
    if (exponent < T(0) && base != T(1) && base != T(-1))
      return 0;
    T result = 1;
    for (Unsigned<T> bits = exponent; bits; bits >>= 1, base = op_multiply(base, base))
      result = bits & 1 ? op_multiply(result, base) : result;
    return result;
  }
}

OP op_maximum(T a, T b) {
  if constexpr (is_same<T, float>)
    return float_maximum(a, b);
  else if constexpr (sizeof(T) <= 4)
    return T(integer_choice(a > b, a, b));
  else
    return a > b || a != a || (is_real<T> && a == b && sign_bit(b)) ? a : b;
}

OP op_minimum(T a, T b) {
  if constexpr (is_real<T>)
    return -op_maximum(-a, -b);
  else if constexpr (sizeof(T) <= 4)
    return T(integer_choice(a < b, a, b));
  else
    return smaller(a, b);
}

OP op_clamp(T low, T x, T high) { return op_minimum(op_maximum(x, low), high); }

OP op_cbrt(T x) { return math_cbrt(x); }
OP op_ceil(T x) { return math_ceil(x); }
OP op_cosine(T x) { return math_cos(x); }
OP op_exponential(T x) { return math_exp(x); }
OP op_exponential_minus_one(T x) { return math_expm1(x); }
OP op_floor(T x) { return math_floor(x); }
OP op_imag(T) { return 0; }
OP op_log(T x) { return math_log(x); }
OP op_log_plus_one(T x) { return math_log1p(x); }
OP op_logistic(T x) { return 1 / (1 + math_exp(-x)); }
OP op_real(T x) { return x; }
OP op_round_nearest_afz(T x) { return math_round(x); }
OP op_round_nearest_even(T x) { return math_rint(x); }
OP op_rsqrt(T x) { return math_rsqrt(x); }
OP op_sine(T x) { return math_sin(x); }
OP op_sqrt(T x) { return math_sqrt(x); }
OP op_tan(T x) { return math_tan(x); }
OP op_tanh(T x) { return math_tanh(x); }
OP op_atan2(T y, T x) { return math_atan2(y, x); }
template <class T> DEVICE bool op_is_finite(T x) { return x - x == 0; }

OP op_and(T a, T b) { return a & b; }
OP op_or(T a, T b) { return a | b; }
OP op_xor(T a, T b) { return a ^ b; }
OP op_not(T x) { return x ^ T(-1); }
OP op_popcnt(T x) { return set_bits(Unsigned<T>(x)); }
OP op_count_leading_zeros(T x) { return leading_zeros(Unsigned<T>(x)) - (64 - WIDTH<T>); }
OP op_shift_left(T x, T by) { return Unsigned<T>(by) < WIDTH<T> ? T(Wrapping<T>(x) << by) : T(0); }
OP op_shift_right_logical(T x, T by) {
  return Unsigned<T>(by) < WIDTH<T> ? T(Unsigned<T>(x) >> by) : T(0);
}

OP op_shift_right_arithmetic(T x, T by) {
  return sign_bit(x) ? op_not(op_shift_right_logical(op_not(x), by))
                     : op_shift_right_logical(x, by);
}

// For results that are rounded to 16 bits or fewer, which hides the error of these.
DEVICE float quick_exponential(float x) {
  // Halving the exponent keeps the instruction's own result from being subnormal.
  const float root = quick_exp2(x * 0.72134752f);
  return root * root;
}

DEVICE float quick_logistic(float x) { return quick_reciprocal(1 + quick_exp2(x * -1.44269504f)); }

DEVICE float quick_tanh(float x) {
  const float far = multiply_add(-2.0f, quick_reciprocal(1 + quick_exp2(x * 2.88539008f)), 1.0f);
  return math_fabs(x) < 0x1p-7f ? x : far;
}

// As in gelu. This is also more accurate than the sum, which cancels below zero.
DEVICE float quick_one_plus_tanh(float x) {
  return quick_reciprocal(multiply_add(quick_exp2(x * -2.88539008f), 0.5f, 0.5f));
}

// Orders -NaN < -infinity < -0 < +0 < infinity < NaN.
template <class T> DEVICE Unsigned<T> total_order(T x) {
  constexpr Unsigned<T> SIGN = Unsigned<T>(1) << (WIDTH<T> - 1);
  return sign_bit(x) ? Unsigned<T>(~bit_cast<Unsigned<T>>(x)) : bit_cast<Unsigned<T>>(x) | SIGN;
}

// The float that rounds to a narrower format as x itself would: an inexact one gets an odd last
// bit.
template <class T> DEVICE float sticky_float(T x) {
  if constexpr (is_same<T, i8> || is_same<T, u8>) {
    // As the last bits of a large float, since converting a byte has a fraction of the rate.
    return bit_cast<float>(bit_cast<i32>(0x1.8p23f) + x) - 0x1.8p23f;
  } else if constexpr (is_same<T, float> || sizeof(T) <= 2) {
    return x;
  } else if constexpr (is_same<T, double>) {
    const float nearest = float(x);
    const u32 toward_zero = bit_cast<u32>(nearest) - (math_fabs(double(nearest)) > math_fabs(x));
    return nearest == x || x != x ? nearest : bit_cast<float>(toward_zero | 1);
  } else {
    const u64 magnitude = x < T(0) ? -u64(x) : u64(x);
    const double exact =
        magnitude >> 53 && magnitude & 0x7FF ? (magnitude & ~0x7FFull) | 0x800 : magnitude;
    return sticky_float(x < T(0) ? -exact : exact);
  }
}

// Truncates and saturates. NaN gives 0.
template <class To, class T> DEVICE To float_to_integer(T x) {
  constexpr To HIGHEST = To(Unsigned<To>(-1) >> int(is_signed<To>)), LOWEST = To(~HIGHEST);
  return x != x ? To(0) : x >= T(HIGHEST / 2 + 1) * 2 ? HIGHEST : x <= T(LOWEST) ? LOWEST : To(x);
}

// `To` is the stored type, and the result is in the type that computes with it.
template <class To> struct Convert {
  template <class T> static DEVICE auto from(T x) {
    if constexpr (is_same<To, i1>)
      return x != T(0);
    else if constexpr (sizeof(T) == 1 && (is_same<To, f16> || is_same<To, bf16>))
      return sticky_float(x); // Both hold every byte.
    else if constexpr (!is_same<To, decltype(widen(To()))>)
      return round_to<To>(sticky_float(x));
    else if constexpr (is_real<T> && !is_real<To>)
      return float_to_integer<To>(x);
    else
      return To(x);
  }
};

template <class To, class T> DEVICE auto op_convert(T x) { return Convert<To>::from(x); }
