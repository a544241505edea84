// The tile layer: how operands lie in shared memory, and how a wave multiplies them.

// ROWS values of m or n, each with DEPTH values of k. It is cut into panels whose rows have 128
// bytes, in eight chunks. The chunks of a row are permuted, so that neither fragments nor
// transposing stores meet in a bank. It is TURNED if those fill it.
template <class T, int TILE_ROWS, int TILE_DEPTH = 128 / sizeof(T), bool TURNED = false>
struct SharedTile {
  using Element = T;
  static constexpr int ROWS = TILE_ROWS, DEPTH = TILE_DEPTH, CHUNK = 16 / sizeof(T);
  static constexpr bool TRANSPOSED = false;
  // How many neighbouring threads can each turn 16 bytes into it, and not meet in a bank.
  static constexpr int TURNED_TOGETHER = TURNED && sizeof(T) == 2 ? 8 : 4;
  Bits128 chunks[DEPTH / CHUNK / 8][ROWS][8];

  static DEVICE u32 start(u32 row, u32 k) { return (k / CHUNK / 8 * ROWS + row) * 128; }
  static DEVICE u32 within(u32 row, u32 k) {
    const u32 far = TURNED_TOGETHER > 4 ? row >> 5 & 1 : 0;
    return k * sizeof(T) % 128 ^ ((row & 7) ^ (row >> 1 & 4) ^ (row >> 2 & 6) ^ far) * 16;
  }

  // A place may have a constant second part, which shares no bit with the first. Kept apart, the
  // constants of many places leave only a few addresses to hold in registers.
  DEVICE T *at(u32 row, u32 k, u32 more_rows = 0, u32 more_k = 0) {
    const u32 varying = (start(row, k) + within(row, k)) ^ within(more_rows, more_k);
    return reinterpret_cast<T *>(reinterpret_cast<u8 *>(chunks) + varying +
                                 start(more_rows, more_k));
  }
};

// The same with neighbouring rows side by side. Each value of k starts in other banks.
template <class T, int TILE_ROWS, int TILE_DEPTH> struct TransposedTile {
  using Element = T;
  static constexpr int ROWS = TILE_ROWS, DEPTH = TILE_DEPTH, CHUNK = 16 / sizeof(T);
  static constexpr bool TRANSPOSED = true;
  static constexpr int TURNED_TOGETHER = 4;
  Bits128 chunks[DEPTH * (ROWS / CHUNK + 1) + DEPTH / 4];

  static DEVICE u32 start(u32 row, u32 k) { return k * (ROWS + CHUNK) + k / 8 * 2 * CHUNK + row; }
  DEVICE T *at(u32 row, u32 k, u32 more_rows = 0, u32 more_k = 0) {
    return reinterpret_cast<T *>(chunks) + start(row, k) + start(more_rows, more_k);
  }
};

// One wave's 16 x 16 sums, of which a lane holds SUMS. Those from each multiple of 4 lie side by
// side in a row, starting at row(i), column(i). A lane has part of ROWS rows, and those that
// share a row are LANE_STRIDE apart.
//
// A call of multiply takes DEPTH values of k. Which of a panel's values a lane gets in which step
// is up to the architecture, as long as A and B agree. The loads read the rows from first + more,
// whose second part is constant, as is the step if the loop over them is UNROLLED.
//
// Where a matrix instruction takes T, chain() makes an A of a lane's part of 16 x DEPTH sums. Its
// value k is then their column chained_column(k).
//
// This one needs no matrix instruction. The files in arch/ specialise it for those that exist.
template <class T, class Sum> struct Fragment {
  static constexpr int SUMS = 256 / WAVE, DEPTH = 16 / sizeof(T), ROWS = SUMS / 4, LANE_STRIDE = 1;
  static constexpr bool UNROLLED = false;
  using Sums = Run<Sum, SUMS>;
  using A = Run<Run<T, DEPTH>, ROWS>;
  using B = Run<Run<T, DEPTH>, 4>;

  static DEVICE int row(int i) { return lane_index() / 4 + i / 4 * 8; }
  static DEVICE int column(int) { return lane_index() % 4 * 4; }

  template <class Tile> static DEVICE A load_a(Tile &tile, int first, int more, int step) {
    A a;
    UNROLL
    for (int i = 0; i < ROWS; i++)
      a[i] = load<DEPTH, 16>(tile.at(first + row(0), 0, more + 8 * i, step * DEPTH));
    return a;
  }

  template <class Tile> static DEVICE B load_b(Tile &tile, int first, int more, int step) {
    B b;
    UNROLL
    for (int j = 0; j < 4; j++)
      b[j] = load<DEPTH, 16>(tile.at(first + column(0), 0, more + j, step * DEPTH));
    return b;
  }

  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    UNROLL
    for (int k = 0; k < DEPTH; k++) {
      UNROLL
      for (int i = 0; i < SUMS; i++)
        sums[i] = multiply_add(Sum(widen(a[i / 4][k])), Sum(widen(b[i % 4][k])), sums[i]);
    }
  }
};

// HEIGHT x 16 sums as outer products, from transposed tiles. Plain arithmetic is fastest so: a lane
// holds only one value of k, and each element stays in the register bank that suits its sums.
template <class T, int HEIGHT> struct OuterFragment {
  static constexpr int SUMS = HEIGHT * 16 / WAVE, DEPTH = 1, ROWS = SUMS / 4;
  static constexpr int RUN = smaller(ROWS, 4); // Of a lane's rows.
  using Sums = Run<T, SUMS>;
  using A = Run<Run<T, RUN>, ROWS / RUN>;
  using B = Run<T, 4>;

  // Four neighbouring lanes make a square. They then read two addresses, in half the time of four.
  static DEVICE int row(int i) {
    return (lane_index() / 8 * 2 + lane_index() / 2 % 2) * RUN + i / 16 * WAVE + i / 4 % RUN;
  }
  static DEVICE int column(int) { return (lane_index() / 4 % 2 * 2 + lane_index() % 2) * 4; }

  template <int N> static DEVICE Run<T, N> load_run(const T *first) {
    return load<N, smaller<int>(N * sizeof(T), 16)>(first);
  }
  template <class Tile> static DEVICE A load_a(Tile &tile, int first, int more, int step) {
    A a;
    UNROLL
    for (int i = 0; i < ROWS / RUN; i++)
      a[i] = load_run<RUN>(tile.at(first + row(0), 0, more + i * WAVE, step));
    return a;
  }
  template <class Tile> static DEVICE B load_b(Tile &tile, int first, int more, int step) {
    return load_run<4>(tile.at(first + column(0), 0, more, step));
  }

  // Down one column and up the next, so that each instruction reuses an operand of the last.
  static DEVICE void multiply(Sums &sums, const A &a, const B &b) {
    UNROLL
    for (int i = 0; i < SUMS; i++) {
      const int column = i / ROWS, row = column % 2 ? ROWS - 1 - i % ROWS : i % ROWS;
      T &sum = sums[4 * row + column];
      sum = multiply_add(a[row / RUN][row % RUN], b[column], sum);
    }
  }
};

// Where operands are large, those that the compiler would load ahead do not fit the registers.
template <class F> DEVICE void end_turn() {
  if constexpr (F::DEPTH > 1 && sizeof(typename F::A) > 16)
    keep_order();
}

template <class F, int DEPTH, class Step> DEVICE void for_each_step(Step step) {
  if constexpr (F::UNROLLED) {
    UNROLL
    for (int i = 0; i < DEPTH / F::DEPTH; i++) {
      step(i);
      end_turn<F>();
    }
  } else {
    ROLLED
    for (int i = 0; i < DEPTH / F::DEPTH; i++)
      step(i);
  }
}
