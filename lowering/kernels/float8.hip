// Floats of 8 bits, converted in software where need be, so that every target has every format.

enum Specials {
  IEEE,   // The top exponent holds infinity and NaN.
  FINITE, // No infinity, and only all ones is NaN.
  FNUZ,   // No infinity or negative zero, whose bits are NaN.
};

template <int MANTISSA, int BIAS, Specials SPECIALS> struct Float8 {
  static constexpr u32 FIRST_SPECIAL = SPECIALS == IEEE     ? 0x80 - (1 << MANTISSA)
                                       : SPECIALS == FINITE ? 0x7F
                                                            : 0x80;
  u8 bits;
};

using f8E5M2 = Float8<2, 15, IEEE>;
using f8E4M3 = Float8<3, 7, IEEE>;
using f8E4M3FN = Float8<3, 7, FINITE>;
using f8E5M2FNUZ = Float8<2, 16, FNUZ>;
using f8E4M3FNUZ = Float8<3, 8, FNUZ>;
using f8E4M3B11FNUZ = Float8<3, 11, FNUZ>;

DEVICE float power_of_two(int exponent) { return bit_cast<float>(u32(exponent + 127) << 23); }

// The exponent and the mantissa go to their places in a float, subnormal ones too, and a product
// corrects the bias.
template <int MANTISSA, int BIAS, Specials SPECIALS>
DEVICE float widen(Float8<MANTISSA, BIAS, SPECIALS> x) {
  constexpr u32 SPECIAL = Float8<MANTISSA, BIAS, SPECIALS>::FIRST_SPECIAL;
  const u32 top = u32(x.bits) << 24, sign = top & 0x80000000, magnitude = top ^ sign;
  const u32 placed = u32(i32(top) >> (1 + MANTISSA)) & (0x80000000 | 0x7F << (23 - MANTISSA));
  const bool special = SPECIALS == FNUZ ? top == 0x80000000 : magnitude >= SPECIAL << 24;
  const u32 bits = !special                                         ? placed
                   : SPECIALS == IEEE && magnitude == SPECIAL << 24 ? sign | 0x7F800000
                                                                    : sign | 0x7FC00000;
  return bit_cast<float>(bits) * power_of_two(127 - BIAS);
}

// The formats that an AMD chip converts itself.
#if defined(__gfx942__)
#define NATIVE_FP8 f8E4M3FNUZ
#define NATIVE_BF8 f8E5M2FNUZ
#elif defined(__gfx950__) || defined(__GFX12__)
#define NATIVE_FP8 f8E4M3FN
#define NATIVE_BF8 f8E5M2
#endif

template <class From> DEVICE Run<float, 2> widen_pair(From low, From high) {
#ifdef NATIVE_FP8
  if constexpr (is_same<From, NATIVE_FP8>)
    return bit_cast<Run<float, 2>>(
        __builtin_amdgcn_cvt_pk_f32_fp8(low.bits | high.bits << 8, false));
  if constexpr (is_same<From, NATIVE_BF8>)
    return bit_cast<Run<float, 2>>(
        __builtin_amdgcn_cvt_pk_f32_bf8(low.bits | high.bits << 8, false));
#endif
  return {widen(low), widen(high)};
}

// Both move into halves at once, as in widen(). Adding 1 to all ones sets the top bit of a NaN.
DEVICE u32 e4m3_to_halves(u32 spread) {
  const u32 magnitudes = spread >> 1 & 0x3F803F80, nans = (magnitudes + 0x00800080) & 0x40004000;
  return multiply_halves((spread & 0x80008000) | magnitudes | nans, 0x5C005C00);
}

// A run as a product's operands, which hold it exactly.
template <class T, int MANTISSA, int BIAS, Specials SPECIALS, int N>
DEVICE Run<T, N> widen_run(const Run<Float8<MANTISSA, BIAS, SPECIALS>, N> &run) {
  using From = Float8<MANTISSA, BIAS, SPECIALS>;
  Run<T, N> wide;
  UNROLL
  for (int i = 0; i < N; i += 2) {
    const From low = run[i], high = run[smaller(i + 1, N - 1)];
    const u32 spread = u32(low.bits) << 8 | u32(high.bits) << 24;
    const Run<float, 2> floats = widen_pair(low, high);
    u32 pair;
    if constexpr (is_same<T, f16> && is_same<From, f8E5M2>)
      pair = spread;
#if __CUDA_ARCH__ >= 890
    else if constexpr (is_same<T, f16> && is_same<From, f8E4M3FN>)
      asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(u16(low.bits | high.bits << 8)));
#elif !defined(__gfx950__) && !defined(__GFX12__)
    else if constexpr (is_same<T, f16> && is_same<From, f8E4M3FN>)
      pair = e4m3_to_halves(spread);
#endif
    else if constexpr (is_same<T, bf16>)
      pair = bit_cast<u32>(floats[0]) >> 16 | (bit_cast<u32>(floats[1]) & 0xFFFF0000);
    else
      pair = narrow_pair<T>(floats[0], floats[1]);
    wide[i] = {u16(pair)};
    if (N > 1)
      wide[i + 1] = {u16(pair >> 16)};
  }
  return wide;
}

// Overflow gives infinity, or NaN where the format has none.
template <int MANTISSA, int BIAS, Specials SPECIALS>
struct Narrow<Float8<MANTISSA, BIAS, SPECIALS>> {
  using T = Float8<MANTISSA, BIAS, SPECIALS>;
  static DEVICE T from(float x) {
    const u32 bits = bit_cast<u32>(x) & 0x7FFFFFFF, sign = bit_cast<u32>(x) >> 24 & 0x80;
    const int exponent = smaller(-smaller(127 - int(bits >> 23), BIAS - 1), 32);
    // Adding 2^23 rounds to a whole number. Its leading one, and a carry, run into the exponent.
    const float rounded = bit_cast<float>(bits) * power_of_two(MANTISSA - exponent) + 0x1p23f;
    u32 magnitude =
        (u32(exponent + BIAS - 1) << MANTISSA) + (bit_cast<u32>(rounded) - bit_cast<u32>(0x1p23f));
    magnitude = x != x && SPECIALS == IEEE ? T::FIRST_SPECIAL | 1 << (MANTISSA - 1)
                                           : smaller(magnitude, T::FIRST_SPECIAL);
    return {u8(SPECIALS == FNUZ && !magnitude ? 0 : sign | magnitude)};
  }
};
