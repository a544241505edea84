// The tile layer: how operands lie in shared memory, and how a wave multiplies them.

// ROWS values of m or n, each with 128 bytes along k, in eight chunks. The chunks of a row are
// permuted, so that neither fragments nor transposing stores meet in a bank.
template <class T, int ROWS> struct SharedTile {
  static constexpr int CHUNK = 16 / sizeof(T), DEPTH = 8 * CHUNK;
  Bits128 chunks[ROWS][8];

  DEVICE Bits128 &chunk(int row, int i) { return chunks[row][i ^ (row & 7) ^ (row >> 2 & 6)]; }
  DEVICE T *at(int row, int k) { return reinterpret_cast<T *>(&chunk(row, k / CHUNK)) + k % CHUNK; }
};

// One wave's 16 x 16 sums, of which a lane holds SUMS. Those from each multiple of 4 lie side by
// side in a row, starting at row(i), column(i). A lane has part of ROWS rows, and those that
// share a row are LANE_STRIDE apart.
//
// A tile's depth takes STEPS calls of multiply. Which values of k a lane gets in which step is up
// to the architecture, as long as A and B agree. That lets a lane always read whole chunks.
//
// This one needs no matrix instruction. The files in arch/ specialise it for those that exist.
template <class T, class Sum> struct Fragment {
  static constexpr int SUMS = 256 / WAVE, STEPS = 8, ROWS = SUMS / 4, LANE_STRIDE = 1;
  static constexpr int CHUNK = 16 / sizeof(T);
  static constexpr bool UNROLLED = false;
  using Sums = Run<Sum, SUMS>;
  using A = Run<Run<T, CHUNK>, ROWS>;
  using B = Run<Run<T, CHUNK>, 4>;

  static DEVICE int row(int i) { return lane_index() / 4 + i / 4 * 8; }
  static DEVICE int column(int) { return lane_index() % 4 * 4; }

  template <class Shared> static DEVICE A load_a(Shared &tile, int first, int step) {
    A a;
    UNROLL
    for (int i = 0; i < ROWS; i++)
      a[i] = bit_cast<Run<T, CHUNK>>(tile.chunk(first + row(4 * i), step));
    return a;
  }

  template <class Shared> static DEVICE B load_b(Shared &tile, int first, int step) {
    B b;
    UNROLL
    for (int j = 0; j < 4; j++)
      b[j] = bit_cast<Run<T, CHUNK>>(tile.chunk(first + column(0) + j, step));
    return b;
  }

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    UNROLL
    for (int k = 0; k < CHUNK; k++) {
      UNROLL
      for (int i = 0; i < SUMS; i++)
        sums[i] = multiply_add(Sum(widen(a[i / 4][k])), Sum(widen(b[i % 4][k])), sums[i]);
    }
  }
};

template <class F, class Step> DEVICE void for_each_step(Step step) {
  if constexpr (F::UNROLLED) {
    UNROLL
    for (int i = 0; i < F::STEPS; i++)
      step(i);
  } else {
    ROLLED
    for (int i = 0; i < F::STEPS; i++)
      step(i);
  }
}
