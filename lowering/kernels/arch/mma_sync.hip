// Fragments on NVIDIA's mma.sync, two instructions of 16 x 8 x 16 side by side.
//
// Lane 4g + t gives rows g and g + 8 of A and row g of B, and gets columns 2t and 2t + 1 of rows g
// and g + 8. B is dealt out such that the two instructions' columns make 4t to 4t + 3.

template <class T> struct MmaFragment {
  static constexpr int SUMS = 8, STEPS = 2, ROWS = 2, LANE_STRIDE = 1;
  static constexpr bool UNROLLED = true;
  using Sums = Run<float, 8>;
  using A = Run<Run<u32, 4>, 2>;
  using B = A;

  static DEVICE int row(int i) { return lane_index() / 4 + i / 4 * 8; }
  static DEVICE int column(int) { return lane_index() % 4 * 4; }

  // Every second chunk, so that the two rows that are read together keep to different banks.
  template <class Shared> static DEVICE A load_rows(Shared &tile, int row, int distance, int step) {
    const int chunk = lane_index() % 4 * 2 + step;
    return {bit_cast<Run<u32, 4>>(tile.chunk(row, chunk)),
            bit_cast<Run<u32, 4>>(tile.chunk(row + distance, chunk))};
  }
  template <class Shared> static DEVICE A load_a(Shared &tile, int first, int step) {
    return load_rows(tile, first + lane_index() / 4, 8, step);
  }
  template <class Shared> static DEVICE B load_b(Shared &tile, int first, int step) {
    return load_rows(tile, first + lane_index() / 8 * 4 + lane_index() / 4 % 2, 2, step);
  }

#define MMA(type)                                                                              \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32"                            \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                       \
      : "+f"(sums[2 * j]), "+f"(sums[2 * j + 1]), "+f"(sums[2 * j + 4]), "+f"(sums[2 * j + 5]) \
      : "r"(a[0][k]), "r"(a[1][k]), "r"(a[0][k + 1]), "r"(a[1][k + 1]), "r"(b[j][k]),          \
        "r"(b[j][k + 1]))

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    UNROLL
    for (int k = 0; k < 4; k += 2) {
      UNROLL
      for (int j = 0; j < 2; j++)
        if constexpr (is_same<T, f16>)
          MMA("f16");
        else
          MMA("bf16");
    }
  }
};

template <> struct Fragment<f16, float> : MmaFragment<f16> {};
template <> struct Fragment<bf16, float> : MmaFragment<bf16> {};
