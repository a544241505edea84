// Fragments on NVIDIA's mma.sync, two instructions of 16 x 8 side by side. Each takes 32 bytes of
// k.
//
// Lane 4g + t gives rows g and g + 8 of A and row g of B, and gets columns 2t and 2t + 1 of rows g
// and g + 8. B is dealt out such that the two instructions' columns make 4t to 4t + 3.

// Ties round away from zero.
DEVICE tf32 to_tf32(float x) {
  tf32 rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded.bits) : "f"(x));
  return rounded;
}

// Row g of the first instruction. That of the second is 2 further.
DEVICE int dealt_row(int g) { return g / 2 * 4 + g % 2; }

// Lanes 8i to 8i + 7 each name a chunk. Word i of lane 4g + t is word t of the g-th of those.
DEVICE Run<u32, 4> load_matrices(const void *chunk) {
  Run<u32, 4> words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(chunk))
               : "memory");
  return words;
}

template <class T, class Sum> struct MmaFragment {
  static constexpr int SUMS = 8, DEPTH = 32 / sizeof(T), ROWS = 2, LANE_STRIDE = 1;
  static constexpr bool UNROLLED = true;
  using Sums = Run<Sum, 8>;
  using A = Run<u32, 4>;
  using B = A;

  static DEVICE int row(int i) { return lane_index() / 4 + i / 4 * 8; }
  static DEVICE int column(int) { return lane_index() % 4 * 4; }

  template <class Tile> static DEVICE A load_a(Tile &tile, int first, int more, int step) {
    const int lane = lane_index();
    return load_matrices(tile.at(first + lane % 16, lane / 16 * DEPTH / 2, more, step * DEPTH));
  }
  template <class Tile> static DEVICE B load_b(Tile &tile, int first, int more, int step) {
    const int lane = lane_index(), row = dealt_row(lane % 8) + lane / 16 * 2;
    return load_matrices(tile.at(first + row, lane / 8 % 2 * DEPTH / 2, more, step * DEPTH));
  }

  // A lane's columns 4t to 4t + 3 count as 2t, 2t + 1, 2t + 8 and 2t + 9.
  static DEVICE A chain(Run<T, DEPTH / 2> sums) {
    const A pairs = bit_cast<A>(sums);
    return {pairs[0], pairs[2], pairs[1], pairs[3]};
  }
  static DEVICE int chained_column(int k) { return (k & ~14) | (k << 1 & 12) | (k >> 2 & 2); }

#define MMA(shape, sum, type, SUM)                                         \
  asm("mma.sync.aligned." shape ".row.col." sum "." type "." type "." sum  \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"   \
      : SUM(sums[j]), SUM(sums[j + 1]), SUM(sums[j + 4]), SUM(sums[j + 5]) \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[j]), "r"(b[j + 1]))

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    UNROLL
    for (int j = 0; j < 4; j += 2)
      if constexpr (is_same<T, f16>)
        MMA("m16n8k16", "f32", "f16", "+f");
      else if constexpr (is_same<T, bf16>)
        MMA("m16n8k16", "f32", "bf16", "+f");
      else if constexpr (is_same<T, tf32>)
        MMA("m16n8k8", "f32", "tf32", "+f");
      else if constexpr (is_same<T, i8>)
        MMA("m16n8k32", "s32", "s8", "+r");
      else
        MMA("m16n8k32", "s32", "u8", "+r");
  }
};

template <> struct Fragment<f16, float> : MmaFragment<f16, float> {};
template <> struct Fragment<bf16, float> : MmaFragment<bf16, float> {};
template <> struct Fragment<tf32, float> : MmaFragment<tf32, float> {};
template <> struct Fragment<i8, i32> : MmaFragment<i8, i32> {};
template <> struct Fragment<u8, i32> : MmaFragment<u8, i32> {};

// A lane gives one value of k. Dealing out A like B, and giving a step every second chunk, keeps
// the four rows that are read together in different banks.
template <> struct Fragment<double, double> {
  static constexpr int SUMS = 8, DEPTH = 4;
  using Sums = Run<double, 8>;
  using A = Run<double, 2>;
  using B = A;

  static DEVICE int row(int i) { return dealt_row(lane_index() / 4) + i / 4 * 2; }
  static DEVICE int column(int) { return lane_index() % 4 * 4; }

  template <class Tile> static DEVICE A load_a(Tile &tile, int first, int more, int step) {
    const int k = dealt_row(lane_index() % 4), more_k = step / 2 * 8 + step % 2 * 2;
    return {*tile.at(first + row(0), k, more, more_k),
            *tile.at(first + row(0), k, more + 2, more_k)};
  }
  template <class Tile> static DEVICE B load_b(Tile &tile, int first, int more, int step) {
    return load_a(tile, first, more, step);
  }

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
#if __CUDA_ARCH__ >= 900
    UNROLL
    for (int j = 0; j < 4; j += 2)
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
          " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(sums[j]), "+d"(sums[j + 1]), "+d"(sums[j + 4]), "+d"(sums[j + 5])
          : "d"(a[0]), "d"(a[1]), "d"(b[j / 2]));
#else
    UNROLL
    for (int i = 0; i < 8; i += 2)
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[i]), "+d"(sums[i + 1])
          : "d"(a[i / 4]), "d"(b[i / 2 % 2]));
#endif
  }
};
