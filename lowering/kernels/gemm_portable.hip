// The portable family's main loop, for every target and element type.
//
//   memory ──load──▶ registers ──transpose if needed──▶ shared tiles ──fragments──▶ sums
//
// The next tiles travel to registers while the current ones are multiplied.
//
// A Problem has what schedule.hip lists, and:
//   Element, Sum                what is multiplied, and what is summed
//   WAVE_ROWS                   how many waves lie along a tile's rows
//   ONE_TILE                    whether the grid has a block for every tile
//   load_a(batch, row, k)       A_RUN elements, along k, or along the rows if TRANSPOSED_A
//   load_b(product, batch, column, k)                                        the same for B
//   finish(batch, row, column, sums)     takes OUT_RUN columns of each product, and stores them
// Each run divides the size that it lies along, so it is wholly inside or wholly outside.

constexpr int GEMM_THREADS = 256;

template <class Problem> struct PortableGemm {
  using T = typename Problem::Element;
  using Sum = typename Problem::Sum;
  using Int = typename Problem::Int;
  using F = Fragment<T, Sum>;
  static constexpr int PRODUCTS = Problem::PRODUCTS, BM = Problem::BM, BN = Problem::BN / PRODUCTS;
  static constexpr int WAVE_ROWS = Problem::WAVE_ROWS,
                       WAVE_COLUMNS = GEMM_THREADS / WAVE / WAVE_ROWS;
  // A wave's fragments.
  static constexpr int DOWN = BM / 16 / WAVE_ROWS, ACROSS = BN / 16 / WAVE_COLUMNS;
  static constexpr int DEPTH = SharedTile<T, BM>::DEPTH;
  static_assert(DOWN > 0 && ACROSS > 0, "each wave needs a fragment");

  struct Shared {
    SharedTile<T, BM> a;
    SharedTile<T, BN> b[PRODUCTS];
  };

  const Problem &p;
  Tile<Int> tile;
  Staged<T, BM, Problem::TRANSPOSED_A, Problem::A_RUN, GEMM_THREADS> next_a;
  Staged<T, BN, Problem::TRANSPOSED_B, Problem::B_RUN, GEMM_THREADS> next_b[PRODUCTS];
  typename F::Sums sums[PRODUCTS][DOWN][ACROSS];

  static DEVICE int wave_row() { return wave_index() / WAVE_COLUMNS * DOWN * 16; }
  static DEVICE int wave_column() { return wave_index() % WAVE_COLUMNS * ACROSS * 16; }

  DEVICE bool has_row(Int row) const { return Problem::WHOLE_ROWS || row < tile.row_end; }
  DEVICE bool has_column(Int column) const { return Problem::WHOLE_COLUMNS || column < p.n(); }
  DEVICE bool has_k(Int k) const { return Problem::WHOLE_STEPS || k < p.k(); }

  DEVICE void fetch(Int first_k) {
    next_a.fetch([&](int row, int k) {
      return has_row(tile.row + row) && has_k(first_k + k)
                 ? p.load_a(tile.batch, tile.row + row, first_k + k)
                 : Run<T, Problem::A_RUN>{};
    });
    UNROLL
    for (int product = 0; product < PRODUCTS; product++)
      next_b[product].fetch([&](int column, int k) {
        return has_column(tile.column + column) && has_k(first_k + k)
                   ? p.load_b(product, tile.batch, tile.column + column, first_k + k)
                   : Run<T, Problem::B_RUN>{};
      });
  }

  DEVICE void multiply_step(Shared &shared, int step) {
    typename F::A a[DOWN];
    UNROLL
    for (int i = 0; i < DOWN; i++)
      a[i] = F::load_a(shared.a, wave_row() + 16 * i, step);
    UNROLL
    for (int j = 0; j < PRODUCTS * ACROSS; j++) {
      const typename F::B b =
          F::load_b(shared.b[j / ACROSS], wave_column() + 16 * (j % ACROSS), step);
      UNROLL
      for (int i = 0; i < DOWN; i++)
        F::multiply(sums[j / ACROSS][i][j % ACROSS], a[i], b);
    }
  }

  DEVICE void finish_fragment(int i, int j) const {
    constexpr int RUN = Problem::OUT_RUN;
    UNROLL
    for (int first = 0; first < F::SUMS; first += RUN) {
      const Int row = tile.row + wave_row() + 16 * i + F::row(first & ~3);
      const Int column = tile.column + wave_column() + 16 * j + F::column(first & ~3) + (first & 3);
      Run<Sum, RUN> runs[PRODUCTS];
      UNROLL
      for (int e = 0; e < PRODUCTS * RUN; e++)
        runs[e / RUN][e % RUN] = sums[e / RUN][i][j][first + e % RUN];
      if (has_row(row) && has_column(column))
        p.finish(tile.batch, row, column, runs, true);
    }
  }

  DEVICE void compute() {
    Shared &shared = shared_memory<Shared>();
    if (tile.steps > 0)
      fetch(tile.first_step * DEPTH);
    ROLLED
    for (Int step = 0; step < tile.steps; step++) {
      next_a.deposit(shared.a);
      UNROLL
      for (int product = 0; product < PRODUCTS; product++)
        next_b[product].deposit(shared.b[product]);
      block_barrier();
      if (step + 1 < tile.steps)
        fetch((tile.first_step + step + 1) * DEPTH);
      for_each_step<F>([&](int part) { multiply_step(shared, part); });
      block_barrier();
    }
    UNROLL
    for (int i = 0; i < DOWN * ACROSS; i++)
      finish_fragment(i / ACROSS, i % ACROSS);
  }
};

template <class Problem> DEVICE void gemm_portable(const Problem &p) {
  follow_earlier_launch();
  typename Problem::Scheduler scheduler;
  Tile<typename Problem::Int> tile;
  ROLLED
  for (typename Problem::Int i = block_index(); scheduler.find(p, i, tile); i += block_count()) {
    const Problem part = p.part(tile.part);
    PortableGemm<Problem> gemm = {part, tile};
    gemm.compute();
    // Without a loop, the compiler holds no addresses in registers for a next tile.
    if (Problem::ONE_TILE)
      break;
  }
}
