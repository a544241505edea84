// Fragments on RDNA's matrix instructions.
//
// Lane l gives row l % 16 of each operand: all 16 values of k on gfx11, and half of them on gfx12.
// B goes first, which transposes the result, so that a lane's sums lie along a row.

#ifdef __GFX11__
constexpr int WMMA_CHUNKS = 2;
#define WMMA(type) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32
// Half-wave h gets B's rows 2r + h, so B is dealt out such that those are its rows 8h + r.
DEVICE int wmma_b_row(int x) { return x / 2 + x % 2 * 8; }
#else
constexpr int WMMA_CHUNKS = 1;
#define WMMA(type) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32_gfx12
DEVICE int wmma_b_row(int x) { return x; }
#endif

typedef float Float8Sums __attribute__((vector_size(32)));
typedef _Float16 WmmaHalves __attribute__((vector_size(16 * WMMA_CHUNKS)));
typedef short WmmaShorts __attribute__((vector_size(16 * WMMA_CHUNKS)));

template <class T> struct WmmaFragment {
  static constexpr int SUMS = 8, STEPS = 4, ROWS = 1, LANE_STRIDE = 16;
  // gfx11's operands take twice the registers, and several steps of them would spill.
  static constexpr bool UNROLLED = WMMA_CHUNKS == 1;
  using Sums = Float8Sums;
  using A = Run<Bits128, WMMA_CHUNKS>;
  using B = A;

  static DEVICE int row(int) { return lane_index() % 16; }
  static DEVICE int column(int i) { return lane_index() / 16 * 8 + i; }

  template <class Shared> static DEVICE A load_row(Shared &tile, int row, int step) {
    A chunks;
    UNROLL
    for (int i = 0; i < WMMA_CHUNKS; i++)
      chunks[i] = tile.chunk(row, 2 * step + (WMMA_CHUNKS == 2 ? i : lane_index() / 16));
    return chunks;
  }
  template <class Shared> static DEVICE A load_a(Shared &tile, int first, int step) {
    return load_row(tile, first + lane_index() % 16, step);
  }
  template <class Shared> static DEVICE B load_b(Shared &tile, int first, int step) {
    return load_row(tile, first + wmma_b_row(lane_index() % 16), step);
  }

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    if constexpr (is_same<T, f16>)
      sums = WMMA(f16)(bit_cast<WmmaHalves>(b), bit_cast<WmmaHalves>(a), sums);
    else
      sums = WMMA(bf16)(bit_cast<WmmaShorts>(b), bit_cast<WmmaShorts>(a), sums);
  }
};

template <> struct Fragment<f16, float> : WmmaFragment<f16> {};
template <> struct Fragment<bf16, float> : WmmaFragment<bf16> {};
