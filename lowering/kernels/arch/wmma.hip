// Fragments on RDNA's matrix instructions.
//
// Lane l gives row l % 16 of each operand: all 16 values of k on gfx11, and half of them on gfx12.
// B goes first, which transposes the result, so that a lane's sums lie along a row.

#ifdef __GFX11__
constexpr int WMMA_VALUES = 16;
#define WMMA(sum, type) __builtin_amdgcn_wmma_##sum##_16x16x16_##type##_w32
// Half-wave h gets B's rows 2r + h, so B is dealt out such that those are its rows 8h + r.
DEVICE int wmma_b_row(int x) { return x / 2 + x % 2 * 8; }
#else
constexpr int WMMA_VALUES = 8;
#define WMMA(sum, type) __builtin_amdgcn_wmma_##sum##_16x16x16_##type##_w32_gfx12
DEVICE int wmma_b_row(int x) { return x; }
#endif

typedef float WmmaFloats __attribute__((vector_size(32)));
typedef int WmmaInts __attribute__((vector_size(32)));
typedef _Float16 WmmaHalves __attribute__((vector_size(2 * WMMA_VALUES)));
typedef short WmmaShorts __attribute__((vector_size(2 * WMMA_VALUES)));
typedef int WmmaBytes __attribute__((vector_size(WMMA_VALUES)));

template <class T, class Operand, class Vector> struct WmmaFragment {
  static constexpr int CHUNK = 16 / sizeof(T), CHUNKS = ceil_divide(WMMA_VALUES, CHUNK);
  static constexpr int OPERANDS = CHUNKS * CHUNK / WMMA_VALUES;
  static constexpr int SUMS = 8, DEPTH = 16 * OPERANDS, ROWS = 1, LANE_STRIDE = 16;
  static constexpr bool UNROLLED = true;
  using Sums = Vector;
  using A = Run<Bits128, CHUNKS>;
  using B = A;

  static DEVICE int row(int) { return lane_index() % 16; }
  static DEVICE int column(int i) { return lane_index() / 16 * 8 + i; }

  template <class Tile> static DEVICE A load_row(Tile &tile, int row, int more, int step) {
    const int k = WMMA_VALUES == 8 ? lane_index() / 16 * CHUNK : 0;
    A chunks;
    UNROLL
    for (int i = 0; i < CHUNKS; i++)
      chunks[i] = *reinterpret_cast<Bits128 *>(tile.at(row, k, more, step * DEPTH + i * CHUNK));
    return chunks;
  }
  template <class Tile> static DEVICE A load_a(Tile &tile, int first, int more, int step) {
    return load_row(tile, first + lane_index() % 16, more, step);
  }
  template <class Tile> static DEVICE B load_b(Tile &tile, int first, int more, int step) {
    return load_row(tile, first + wmma_b_row(lane_index() % 16), more, step);
  }

  // On gfx11 each half-wave also needs the other's columns.
  static DEVICE A chain(Run<T, 8> sums) {
    A a = {bit_cast<Bits128>(sums)};
    if constexpr (CHUNKS > 1) {
      const Bits128 own = a[0], theirs = exchange(own, 16);
      a[0] = lane_index() < 16 ? own : theirs, a[1] = lane_index() < 16 ? theirs : own;
    }
    return a;
  }
  static DEVICE int chained_column(int k) { return k; }

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    using Operands = Run<Operand, OPERANDS>;
    constexpr bool SIGNED = is_same<T, i8>;
    UNROLL
    for (int i = 0; i < OPERANDS; i++) {
      const Operand x = bit_cast<Operands>(b)[i], y = bit_cast<Operands>(a)[i];
      if constexpr (is_same<T, f16>)
        sums = WMMA(f32, f16)(x, y, sums);
      else if constexpr (is_same<T, bf16>)
        sums = WMMA(f32, bf16)(x, y, sums);
      else
        sums = WMMA(i32, iu8)(SIGNED, x, SIGNED, y, sums, false);
    }
  }
};

template <> struct Fragment<f16, float> : WmmaFragment<f16, WmmaHalves, WmmaFloats> {};
template <> struct Fragment<bf16, float> : WmmaFragment<bf16, WmmaShorts, WmmaFloats> {};
template <> struct Fragment<i8, i32> : WmmaFragment<i8, WmmaBytes, WmmaInts> {};
template <> struct Fragment<u8, i32> : WmmaFragment<u8, WmmaBytes, WmmaInts> {};
