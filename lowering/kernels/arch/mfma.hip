// Fragments on CDNA's matrix cores.
//
// Lane l gives row l % 16 of each operand, and gets rows 4 (l / 16) to 4 (l / 16) + 3 of column
// l % 16. B goes first, which transposes the result, so that a lane's sums lie along a row.

typedef float Float4 __attribute__((vector_size(16)));
typedef _Float16 Half4 __attribute__((vector_size(8)));
typedef short Short4 __attribute__((vector_size(8)));

template <class T> struct MfmaFragment {
  static constexpr int SUMS = 4, STEPS = 2, ROWS = 1, LANE_STRIDE = 16;
  static constexpr bool UNROLLED = true;
  using Sums = Float4;
  using Operand = Choose<is_same<T, float>, float, Choose<is_same<T, f16>, Half4, Short4>>;
  static constexpr int OPERANDS = 16 / sizeof(Operand);
  using A = Run<Operand, OPERANDS>;
  using B = A;

  static DEVICE int row(int) { return lane_index() % 16; }
  static DEVICE int column(int) { return lane_index() / 16 * 4; }

  template <class Shared> static DEVICE A load_a(Shared &tile, int first, int step) {
    return bit_cast<A>(tile.chunk(first + lane_index() % 16, 4 * step + lane_index() / 16));
  }
  template <class Shared> static DEVICE B load_b(Shared &tile, int first, int step) {
    return load_a(tile, first, step);
  }

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    UNROLL
    for (int i = 0; i < OPERANDS; i++)
      if constexpr (is_same<T, float>)
        sums = __builtin_amdgcn_mfma_f32_16x16x4f32(b[i], a[i], sums, 0, 0, 0);
      else if constexpr (is_same<T, f16>)
        sums = __builtin_amdgcn_mfma_f32_16x16x16f16(b[i], a[i], sums, 0, 0, 0);
      else
        sums = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(b[i], a[i], sums, 0, 0, 0);
  }
};

template <> struct Fragment<f16, float> : MfmaFragment<f16> {};
template <> struct Fragment<bf16, float> : MfmaFragment<bf16> {};
template <> struct Fragment<float, float> : MfmaFragment<float> {};
