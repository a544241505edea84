// The elementwise ops on complex numbers.

template <class T> struct Complex {
  T real, imag;
};

#define COMPLEX_OP template <class T> DEVICE Complex<T>

// Ordered by the real parts, and then by the imaginary parts.
template <class T> DEVICE bool operator==(Complex<T> a, Complex<T> b) {
  return a.real == b.real && a.imag == b.imag;
}
template <class T> DEVICE bool operator<(Complex<T> a, Complex<T> b) {
  return a.real < b.real || (a.real == b.real && a.imag < b.imag);
}
template <class T> DEVICE bool operator!=(Complex<T> a, Complex<T> b) { return !(a == b); }
template <class T> DEVICE bool operator>(Complex<T> a, Complex<T> b) { return b < a; }
template <class T> DEVICE bool operator<=(Complex<T> a, Complex<T> b) { return a < b || a == b; }
template <class T> DEVICE bool operator>=(Complex<T> a, Complex<T> b) { return b <= a; }

COMPLEX_OP op_complex(T real, T imag) { return {real, imag}; }
template <class T> DEVICE T op_real(Complex<T> z) { return z.real; }
template <class T> DEVICE T op_imag(Complex<T> z) { return z.imag; }
template <class T> DEVICE T op_abs(Complex<T> z) { return math_hypot(z.real, z.imag); }
COMPLEX_OP op_negate(Complex<T> z) { return {-z.real, -z.imag}; }
COMPLEX_OP op_add(Complex<T> a, Complex<T> b) { return {a.real + b.real, a.imag + b.imag}; }
COMPLEX_OP op_subtract(Complex<T> a, Complex<T> b) { return {a.real - b.real, a.imag - b.imag}; }
COMPLEX_OP op_maximum(Complex<T> a, Complex<T> b) { return a < b ? b : a; }
COMPLEX_OP op_minimum(Complex<T> a, Complex<T> b) { return b < a ? b : a; }

COMPLEX_OP op_multiply(Complex<T> a, Complex<T> b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

COMPLEX_OP multiply_add(Complex<T> a, Complex<T> b, Complex<T> c) {
  return {multiply_add(a.real, b.real, multiply_add(-a.imag, b.imag, c.real)),
          multiply_add(a.real, b.imag, multiply_add(a.imag, b.real, c.imag))};
}

// Smith's method, which does not overflow in squaring the divisor.
COMPLEX_OP op_divide(Complex<T> a, Complex<T> b) {
  if (b == Complex<T>{})
    return {a.real / b.real, a.imag / b.real};
  if (math_fabs(b.real) < math_fabs(b.imag))
    a = {a.imag, -a.real}, b = {b.imag, -b.real};
  const T ratio = b.imag / b.real, scale = b.real + b.imag * ratio;
  return {(a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale};
}

COMPLEX_OP polar(T radius, T angle) {
  return {radius * math_cos(angle), angle == 0 ? angle : radius * math_sin(angle)};
}
template <class T> DEVICE T angle_of(Complex<T> z) { return math_atan2(z.imag, z.real); }

COMPLEX_OP op_sign(Complex<T> z) {
  return z == Complex<T>{} ? z : Complex<T>{z.real / op_abs(z), z.imag / op_abs(z)};
}
COMPLEX_OP op_exponential(Complex<T> z) { return polar(math_exp(z.real), z.imag); }
COMPLEX_OP op_log(Complex<T> z) { return {math_log(op_abs(z)), angle_of(z)}; }
COMPLEX_OP op_cbrt(Complex<T> z) { return polar(math_cbrt(op_abs(z)), angle_of(z) / 3); }
COMPLEX_OP op_logistic(Complex<T> z) {
  return op_divide({1, 0}, op_add({1, 0}, op_exponential(op_negate(z))));
}

COMPLEX_OP op_exponential_minus_one(Complex<T> z) {
  const T half_sine = math_sin(z.imag / 2);
  return {math_expm1(z.real) * math_cos(z.imag) - 2 * half_sine * half_sine,
          op_exponential(z).imag};
}

COMPLEX_OP op_log_plus_one(Complex<T> z) {
  const Complex<T> plain = op_log(Complex<T>{1 + z.real, z.imag});
  return {op_abs(z) < T(0.5) ? math_log1p(z.real * (2 + z.real) + z.imag * z.imag) / 2 : plain.real,
          plain.imag};
}

COMPLEX_OP op_sqrt(Complex<T> z) {
  const T large = math_sqrt(op_abs(z) / 2 + math_fabs(z.real) / 2),
          small = large == 0 ? 0 : math_fabs(z.imag) / (2 * large);
  const T imag = z.real < 0 ? large : small;
  return {z.real < 0 ? small : large, sign_bit(z.imag) ? -imag : imag};
}

COMPLEX_OP op_rsqrt(Complex<T> z) { return op_divide({1, 0}, op_sqrt(z)); }
COMPLEX_OP op_sine(Complex<T> z) {
  return {math_sin(z.real) * math_cosh(z.imag), math_cos(z.real) * math_sinh(z.imag)};
}
COMPLEX_OP op_cosine(Complex<T> z) {
  return {math_cos(z.real) * math_cosh(z.imag), -math_sin(z.real) * math_sinh(z.imag)};
}

// Kahan's form. Beyond 20 the result's real part is 1 to every bit.
COMPLEX_OP op_tanh(Complex<T> z) {
  if (math_fabs(z.real) > 20)
    return {op_sign(z.real), 2 * math_sin(2 * z.imag) * math_exp(-2 * math_fabs(z.real))};
  const T tangent = math_tan(z.imag), secant2 = 1 + tangent * tangent, sine = math_sinh(z.real);
  const T scale = 1 + secant2 * sine * sine;
  return {secant2 * math_cosh(z.real) * sine / scale, tangent / scale};
}

COMPLEX_OP op_tan(Complex<T> z) {
  const Complex<T> turned = op_tanh(Complex<T>{-z.imag, z.real});
  return {turned.imag, -turned.real};
}

COMPLEX_OP op_power(Complex<T> base, Complex<T> exponent) {
  if (exponent == Complex<T>{} || (base == Complex<T>{} && exponent.real > 0))
    return {T(exponent == Complex<T>{}), 0};
  return op_exponential(op_multiply(exponent, op_log(base)));
}

COMPLEX_OP op_atan2(Complex<T> y, Complex<T> x) {
  const Complex<T> radius = op_sqrt(op_add(op_multiply(x, x), op_multiply(y, y)));
  const Complex<T> turned = op_log(op_divide({x.real - y.imag, x.imag + y.real}, radius));
  return {turned.imag, -turned.real};
}

template <class To> struct Convert<Complex<To>> {
  template <class T> static DEVICE Complex<To> from(T x) {
    return {To(op_real(x)), To(op_imag(x))};
  }
};

// Any other type takes the real part, but a boolean says whether either part is not zero.
template <class To, class T> DEVICE auto op_convert(Complex<T> z) {
  if constexpr (is_same<To, i1>)
    return z != Complex<T>{};
  else if constexpr (is_same<To, Complex<float>> || is_same<To, Complex<double>>)
    return Convert<To>::from(z);
  else
    return Convert<To>::from(z.real);
}
