// Floats of 8 bits, converted in software, so that every target has every format.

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

template <int MANTISSA, int BIAS, Specials SPECIALS>
DEVICE float widen(Float8<MANTISSA, BIAS, SPECIALS> x) {
  constexpr u32 SPECIAL = Float8<MANTISSA, BIAS, SPECIALS>::FIRST_SPECIAL, ONE = 1 << MANTISSA;
  const u32 magnitude = x.bits & 0x7F, exponent = magnitude >> MANTISSA;
  const float finite = float(exponent ? ONE + magnitude % ONE : magnitude) *
                       power_of_two(int(exponent ? exponent : 1) - BIAS - MANTISSA);
  const bool special = SPECIALS == FNUZ ? x.bits == 0x80 : magnitude >= SPECIAL;
  const u32 bits = !special                                   ? bit_cast<u32>(finite)
                   : SPECIALS == IEEE && magnitude == SPECIAL ? 0x7F800000
                                                              : 0x7FC00000;
  return bit_cast<float>(bits | u32(x.bits & 0x80) << 24);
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
