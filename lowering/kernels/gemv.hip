// Products of matrices with one vector, which take the time of reading the matrices.
//
// Each block computes the vector into shared memory, and then takes jobs. In a job each team of
// threads computes an item of the results, from the rows that it gives to dot().
// If the matrices are TRANSPOSED, RUN neighbouring rows lie side by side, and a team takes so many
// items at once.
//
// A Problem has:
//   Sum, Held                  what is summed, and how the vector is stored
//   THREADS, TEAM, JOBS, DEPTH, RUN, TRANSPOSED
//   prefetch()                 asks for the start of each matrix
//   stage()                    computes the vector
//   take(job)
//   prepare(), fetch(), make() for each matrix, as gemm_portable.hip has them

template <class Problem> struct Gemv {
  using Sum = typename Problem::Sum;
  using Held = typename Problem::Held;
  static constexpr bool TRANSPOSED = Problem::TRANSPOSED;
  static constexpr int THREADS = Problem::THREADS, TEAM = Problem::TEAM, TEAMS = THREADS / TEAM;
  static constexpr int RUN = Problem::RUN, DEPTH = Problem::DEPTH;
  static constexpr int ROWS = TRANSPOSED ? RUN : 1, ALONG = RUN / ROWS, STRIDE = TEAM * ALONG;
  static constexpr int LOADS = 8; // So many of a thread's are on their way at once.
  static constexpr int CHAINS = TRANSPOSED ? RUN : smaller(RUN, 2);
  static constexpr int SLOT_BYTES = 4096; // What all_reduce() may use.
  using Sums = Run<Sum, ROWS>;

  static DEVICE Held *vector() { return reinterpret_cast<Held *>(dynamic_shared + SLOT_BYTES); }
  static DEVICE int member() { return TRANSPOSED ? thread_index() / TEAMS : thread_index() % TEAM; }
  static DEVICE int item(int job) {
    return (job * TEAMS + (TRANSPOSED ? thread_index() % TEAMS : thread_index() / TEAM)) * ROWS;
  }

  DEVICE Sums combine(Sums x, Sums y) const {
    UNROLL
    for (int i = 0; i < ROWS; i++)
      x[i] += y[i];
    return x;
  }

  template <class Matrix> struct Row {
    using Fetched = typename Matrix::Fetched;
    const Problem &p;
    const int row;
    const typename Matrix::Fixed fixed = p.prepare(Matrix{}, 0, row);
    Words<Fetched> held[LOADS];
    Run<Sum, RUN> sums;

    DEVICE void fetch(int i, int k, bool inside) {
      held[i] = bit_cast<Words<Fetched>>(p.fetch(Matrix{}, 0, row, k, inside));
    }
    DEVICE void multiply(int i, int k, const Run<Held, ALONG> &x) {
      const auto run = p.make(Matrix{}, fixed, bit_cast<Fetched>(held[i]), 0, row, k);
      UNROLL
      for (int j = 0; j < RUN; j++)
        sums[j % CHAINS] =
            multiply_add(Sum(widen(run[j])), Sum(widen(x[j % ALONG])), sums[j % CHAINS]);
    }
    DEVICE Sums total() {
      static_assert(!TRANSPOSED || THREADS / WAVE * TEAMS * sizeof(Sums) <= SLOT_BYTES);
      if constexpr (CHAINS > ROWS)
        sums[0] += sums[1];
      return all_reduce<TRANSPOSED ? TEAMS : 1, TRANSPOSED ? THREADS : TEAM>(
          Gemv{}, run_from<ROWS>(sums.at));
    }
  };

  // The whole block calls this.
  template <class... Rows> static DEVICE Run<Sums, sizeof...(Rows)> dot(Rows... rows) {
    constexpr int BATCH = smaller(ceil_divide(DEPTH, STRIDE), ceil_divide(LOADS, sizeof...(Rows)));
    ROLLED
    for (int first = 0; first < DEPTH; first += BATCH * STRIDE) {
      const auto k = [&](int i) { return first + i * STRIDE + member() * ALONG; };
      const auto has = [&](int i) { return DEPTH % (BATCH * STRIDE) == 0 || k(i) < DEPTH; };
      UNROLL
      for (int i = 0; i < BATCH; i++)
        (rows.fetch(i, k(i), has(i)), ...);
      UNROLL
      for (int i = 0; i < BATCH; i++)
        if (has(i)) {
          const auto x = load<ALONG, smaller<int>(ALONG * sizeof(Held), 16)>(vector() + k(i));
          (rows.multiply(i, k(i), x), ...);
        }
    }
    return {rows.total()...};
  }
};

// The launch before this one is short, so memory would be idle until it ends. L2 stays coherent,
// whatever that launch writes.
template <class Problem> DEVICE void gemv(const Problem &p) {
  p.prefetch();
  follow_earlier_launch();
  p.stage();
  block_barrier();
  ROLLED
  for (int job = block_index(); job < Problem::JOBS; job += block_count())
    p.take(job);
}
