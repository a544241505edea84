// Fragments on CDNA's matrix cores. A lane reads a chunk, which feeds several instructions.
//
// Lane l gives row l % 16 of each operand, and gets rows 4 (l / 16) to 4 (l / 16) + 3 of column
// l % 16. B goes first, which transposes the result, so that a lane's sums lie along a row.

typedef float Float4 __attribute__((vector_size(16)));
typedef double Double4 __attribute__((vector_size(32)));
typedef int Int4 __attribute__((vector_size(16)));

#define MFMA(Operand, Sums, name)                             \
  DEVICE Sums mfma(Operand x, Operand y, Sums sums) {         \
    return __builtin_amdgcn_mfma_##name(x, y, sums, 0, 0, 0); \
  }

MFMA(float, Float4, f32_16x16x4f32)
MFMA(double, Double4, f64_16x16x4f64)
#ifdef __gfx950__
typedef _Float16 MfmaHalves __attribute__((vector_size(16)));
typedef __bf16 MfmaBrains __attribute__((vector_size(16)));
MFMA(MfmaHalves, Float4, f32_16x16x32_f16)
MFMA(MfmaBrains, Float4, f32_16x16x32_bf16)
#else
typedef _Float16 MfmaHalves __attribute__((vector_size(8)));
typedef short MfmaBrains __attribute__((vector_size(8)));
MFMA(MfmaHalves, Float4, f32_16x16x16f16)
MFMA(MfmaBrains, Float4, f32_16x16x16bf16_1k)
#endif
#if defined(__gfx950__)
using MfmaBytes = Int4;
MFMA(MfmaBytes, Int4, i32_16x16x64_i8)
#elif defined(__gfx942__)
using MfmaBytes = long;
MFMA(MfmaBytes, Int4, i32_16x16x32_i8)
#else
using MfmaBytes = int;
MFMA(MfmaBytes, Int4, i32_16x16x16i8)
#endif

template <class T, class Operand, class Vector> struct MfmaFragment {
  static constexpr int SUMS = 4, DEPTH = 64 / sizeof(T), ROWS = 1, LANE_STRIDE = 16;
  static constexpr int OPERANDS = 16 / sizeof(Operand);
  static constexpr bool UNROLLED = true;
  using Sums = Vector;
  using A = Bits128;
  using B = A;

  static DEVICE int row(int) { return lane_index() % 16; }
  static DEVICE int column(int) { return lane_index() / 16 * 4; }

  template <class Tile> static DEVICE A load_row(Tile &tile, int row, int more, int step) {
    return *reinterpret_cast<A *>(tile.at(row, lane_index() / 16 * DEPTH / 4, more, step * DEPTH));
  }
  template <class Tile> static DEVICE A load_a(Tile &tile, int first, int more, int step) {
    return load_row(tile, first + row(0), more, step);
  }
  // In f64 a lane gets every fourth row from l / 16, so B is dealt out to undo that.
  template <class Tile> static DEVICE B load_b(Tile &tile, int first, int more, int step) {
    const int x = row(0);
    return load_row(tile, first + (is_same<T, double> ? x % 4 * 4 + x / 4 : x), more, step);
  }

  // In 16 bits a lane has four columns of each of two fragments.
  static DEVICE A chain(Run<T, DEPTH / 4> sums) { return bit_cast<A>(sums); }
  static DEVICE int chained_column(int k) {
    return sizeof(T) == 2 ? (k & ~28) | (k >> 1 & 12) | (k << 2 & 16) : k;
  }

  static DEVICE void multiply(Sums &sums, A a, B b) {
    using Operands = Run<Operand, OPERANDS>;
    UNROLL
    for (int i = 0; i < OPERANDS; i++)
      sums = mfma(bit_cast<Operands>(b)[i], bit_cast<Operands>(a)[i], sums);
  }
};

template <> struct Fragment<f16, float> : MfmaFragment<f16, MfmaHalves, Float4> {};
template <> struct Fragment<bf16, float> : MfmaFragment<bf16, MfmaBrains, Float4> {};
template <> struct Fragment<float, float> : MfmaFragment<float, float, Float4> {};
template <> struct Fragment<double, double> : MfmaFragment<double, double, Double4> {};
template <> struct Fragment<i8, i32> : MfmaFragment<i8, MfmaBytes, Int4> {};

// No instruction takes bytes without a sign. Each is its low seven bits minus its top bit, which
// alone reads as -128, so a product is four with a sign.
template <> struct Fragment<u8, i32> : Fragment<i8, i32> {
  static constexpr u32 TOPS = 0x80808080;
  static DEVICE A minus_low(A bytes) { return (TOPS - (bytes & ~TOPS)) ^ TOPS; }

  static DEVICE void multiply(Sums &sums, A a, B b) {
    Fragment<i8, i32>::multiply(sums, minus_low(a), minus_low(b));
    Fragment<i8, i32>::multiply(sums, minus_low(a), b & TOPS);
    Fragment<i8, i32>::multiply(sums, a & TOPS, minus_low(b));
    Fragment<i8, i32>::multiply(sums, a & TOPS, b & TOPS);
  }
};
