// CHLO's special functions, from the vendor's device library. It follows scalar.hip.

// clang-format off
MATH_1(acos) MATH_1(acosh) MATH_1(asin) MATH_1(asinh) MATH_1(atan) MATH_1(atanh)
MATH_1(erf) MATH_1(erfc) MATH_1(erfinv) MATH_1(lgamma)

OP op_acos(T x) { return math_acos(x); }
OP op_acosh(T x) { return math_acosh(x); }
OP op_asin(T x) { return math_asin(x); }
OP op_asinh(T x) { return math_asinh(x); }
OP op_atan(T x) { return math_atan(x); }
OP op_atanh(T x) { return math_atanh(x); }
OP op_cosh(T x) { return math_cosh(x); }
OP op_erf(T x) { return math_erf(x); }
OP op_erfc(T x) { return math_erfc(x); }
OP op_erf_inv(T x) { return math_erfinv(x); }
OP op_lgamma(T x) { return math_lgamma(x); }
OP op_sinh(T x) { return math_sinh(x); }
// clang-format on
