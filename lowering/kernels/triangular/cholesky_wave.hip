// Cholesky factorisation, A = L L^H. The code speaks of the lower triangle only: an upper one is
// the lower one of the transpose. The other triangle is copied, and reaches no result.
//
// This file has the smallest matrices, which part of a wave factors in its registers. A Problem has
// what strided.hip lists, and:
//   batches(), n(), info(batch)
//   SIZE, LANES                     the largest n, and how many lanes share a matrix

// What a pivot's column is multiplied by. After a bad pivot all that is left becomes NaN, so no
// loop needs a test, and the diagonal tells where it failed.
DEVICE float pivot_scale(float pivot) {
  const float infinity = bit_cast<float>(0x7F800000u), not_a_number = bit_cast<float>(0x7FC00000u);
  const float scale = math_rsqrt(pivot);
  return pivot > 0 && pivot < infinity ? scale : not_a_number;
}

// math_rsqrt branches, so no other work could fill its waits. One step of third order gives all
// the bits, and NaN for zero and infinity.
DEVICE double pivot_scale(double pivot) {
  const bool is_subnormal = i32(bit_cast<u64>(pivot) >> 32) < 1 << 20;
  const double x = is_subnormal ? pivot * 0x1p108 : pivot, rough = rough_rsqrt(x);
  const double error = multiply_add(-x * rough, rough, 1.0);
  const double scale = is_subnormal ? rough * 0x1p54 : rough;
  return multiply_add(multiply_add(error, 0.375, 0.5), error * scale, scale);
}

// c - a b^H
template <class T> DEVICE T minus_product(T c, T a, T b) {
  return multiply_add(op_negate(a), conjugate(b), c);
}

// The diagonal is real, whatever the input's holds.
template <class T> DEVICE T real_if(bool on_diagonal, T x) {
  return on_diagonal ? op_convert<T>(op_real(x)) : x;
}

template <class Problem> struct WaveCholesky {
  using T = typename Problem::Element;
  static constexpr int SIZE = Problem::SIZE, LANES = Problem::LANES;
  static constexpr int ROWS = ceil_divide(SIZE, LANES), MATRICES = Problem::THREADS / LANES;

  const int n, lane = thread_index() % LANES;
  T rows[ROWS][SIZE]; // Row lane + r LANES is the rth.

  DEVICE int row(int r) const { return lane + r * LANES; }

  // Calls `move(element, address)` such that neighbouring lanes have neighbouring addresses. For a
  // matrix that lies by rows, that is the transpose.
  template <class Matrix, class Move> DEVICE void for_each_element(Matrix matrix, Move move) {
    UNROLL
    for (int j = 0; j < SIZE; j++) {
      UNROLL
      for (int r = 0; r < ROWS; r++)
        if (row(r) < n && j < n)
          move(rows[r][j], Matrix::BY_COLUMNS ? matrix.from(lane, 0).at(r * LANES, j)
                                              : matrix.from(0, lane).at(j, r * LANES));
    }
  }

  DEVICE void transpose() {
    auto &square = shared_memory<T[MATRICES][ROWS * LANES][SIZE | 1]>()[thread_index() / LANES];
    UNROLL
    for (int i = 0; i < ROWS * SIZE; i++)
      square[row(i / SIZE)][i % SIZE] = rows[i / SIZE][i % SIZE];
    block_barrier();
    UNROLL
    for (int i = 0; i < ROWS * SIZE; i++)
      rows[i / SIZE][i % SIZE] = square[i % SIZE][smaller(row(i / SIZE), SIZE - 1)];
    block_barrier();
  }

  // Returns whether the pivot is good.
  DEVICE bool finish_column(int j) {
    const int own = j / LANES, owner = lane_index() - lane + j % LANES;
    T column[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
      column[r] = rows[r][j];
    UNROLL
    for (int k = 0; k < j; k++) {
      const T beside_pivot = value_of_lane(rows[own][k], owner);
      UNROLL
      for (int r = 0; r < ROWS; r++)
        column[r] = minus_product(column[r], rows[r][k], beside_pivot);
    }
    const auto scale = pivot_scale(value_of_lane(op_real(column[own]), owner));
    UNROLL
    for (int r = 0; r < ROWS; r++)
      if (r > own || (r == own && row(r) >= j))
        rows[r][j] = real_if(row(r) == j, scaled(column[r], scale));
    return scale > 0;
  }

  // Returns `info`.
  DEVICE int factor() {
    int good = 0;
    UNROLL
    for (int j = 0; j < SIZE; j++)
      if (j < n)
        good += finish_column(j);
    return good < n ? good + 1 : 0;
  }
};

template <class Problem> DEVICE void cholesky_wave(const Problem &p) {
  using T = typename Problem::Element;
  using Wave = WaveCholesky<Problem>;
  for_each_job(p, [&](typename Problem::Int job) {
    const auto batch = job * Wave::MATRICES + thread_index() / Wave::LANES;
    Wave wave = {p.n()};
    // The branch also keeps the compiler from putting off each load until its use.
    if (batch < p.batches())
      wave.for_each_element(p.source(batch), [](T &element, const T *from) { element = *from; });
    if constexpr (!decltype(p.source(0))::BY_COLUMNS)
      wave.transpose();
    const int info = wave.factor();
    if constexpr (!decltype(p.target(0))::BY_COLUMNS)
      wave.transpose();
    if (batch >= p.batches())
      return;
    wave.for_each_element(p.target(batch), [](T &element, T *to) { *to = element; });
    if (wave.lane == 0)
      *p.info(batch) = info;
  });
}
