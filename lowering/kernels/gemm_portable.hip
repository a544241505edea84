// The portable family's main loop, for every target and element type.
//
//   memory ──fetch──▶ registers ──make, and turn if needed──▶ shared tiles ──fragments──▶ sums
//
// Each arrow runs ahead of the next: a step's tiles travel to registers while the step before is
// multiplied, and fragments are read a turn before they are multiplied, also across the barrier.
// An operand that IS_DIRECT is instead copied from memory to its tile, during the step before.
//
// A Problem has what schedule.hip lists, and:
//   Element, Sum                what is multiplied, and what is summed
//   OUTER                       whether to multiply without matrix instructions
//   WAVE_ROWS, WAVE_COLUMNS     how the waves lie in a tile; any others only help to load
//   STAGES                      sets of shared tiles; a second is filled while the first is read
//   GATHERS                     whether the sums go through shared memory, to be stored in order
//   SHARED_BYTES
//   ONE_TILE                    whether the grid has a block for every tile
//   finish(batch, row, column, sums)     takes OUT_RUN columns of each product, and stores them
//   A, B0, B1                   the operands, which are read in runs of RUN elements, along k or,
//                               if TRANSPOSED, along the rows. For a run that starts inside:
//   has(operand, batch, row, k)                       if it IS_GUARDED: false for a run of zeros
//   prepare(operand, batch, row)                      a Fixed: the loads that no k changes
//   fetch(operand, batch, row, k, inside)             a Fetched: the largest load, or zeros
//   make(operand, fixed, fetched, batch, row, k)      the Elements
//   address(operand, batch, row, k)                   if it IS_DIRECT: where they lie
// Unless an operand IS_COMPUTED, make() gives zeros for zeros.

constexpr int GEMM_THREADS = 256;

// One operand's way into its tiles, which have ROWS rows from `first_row`.
template <class Problem, class Operand, int ROWS, bool WHOLE_ROWS, bool TURNED> struct Feed {
  using T = typename Problem::Element;
  using Int = typename Problem::Int;
  using Shared = Choose<Problem::OUTER, TransposedTile<T, ROWS, Problem::BK>,
                        SharedTile<T, ROWS, Problem::BK, TURNED>>;

  using Fetched = typename Operand::Fetched;
  using Share = Staged<Shared, Operand::TRANSPOSED, Operand::RUN, GEMM_THREADS, Fetched>;

  const Problem &p;
  Int batch, first_row, row_end;
  Share staged;
  typename Operand::Fixed fixed[Share::OWN];

  DEVICE bool has_row(int row) const { return WHOLE_ROWS || first_row + row < row_end; }
  DEVICE bool has_k(Int k) const { return Problem::WHOLE_STEPS || k < p.k(); }
  DEVICE bool has(int row, Int k) const {
    if constexpr (Operand::IS_GUARDED)
      return has_row(row) & has_k(k) & p.has(Operand{}, batch, first_row + row, k);
    else
      return has_row(row) && has_k(k);
  }
  // No sum that is stored comes from the rows past the edge, so any that exists can stand for them.
  DEVICE Int existing(int row) const { return has_row(row) ? first_row + row : 0; }

  DEVICE void prepare() {
    UNROLL
    for (int own = 0; own < Share::OWN; own++)
      if (Share::exists(own))
        fixed[own] = p.prepare(Operand{}, batch, existing(Share::row_of(own)));
  }

  DEVICE void copy(Shared &tile, Int first_k) const {
    if constexpr (Operand::IS_DIRECT)
      Share::copy_runs(tile, [&](T *to, int row, int k) {
        start_copy(has(row, first_k + k), to,
                   p.address(Operand{}, batch, first_row + row, first_k + k));
      });
  }

  DEVICE void fetch(Int first_k) {
    if constexpr (!Operand::IS_DIRECT)
      staged.fetch([&](int row, int k, bool inside) {
        return p.fetch(Operand{}, batch, first_row + row, first_k + k,
                       inside & has(row, first_k + k));
      });
  }

  DEVICE void deposit(Shared &tile, Int first_k) const {
    if constexpr (!Operand::IS_DIRECT)
      staged.deposit(tile, [&](const Fetched &fetched, int own, int row, int k) {
        const bool inside = !Operand::IS_COMPUTED || has_k(first_k + k);
        const auto run =
            p.make(Operand{}, fixed[own], fetched, batch, existing(row), inside ? first_k + k : 0);
        return inside ? run : Run<T, Operand::RUN>{};
      });
  }
};

template <class Problem> struct PortableGemm {
  using T = typename Problem::Element;
  using Sum = typename Problem::Sum;
  using Int = typename Problem::Int;
  static constexpr int PRODUCTS = Problem::PRODUCTS, STAGES = Problem::STAGES;
  static constexpr int OUT_RUN = Problem::OUT_RUN;
  static constexpr int BM = Problem::BM, BN = Problem::BN / PRODUCTS, BK = Problem::BK;
  static constexpr int WAVES = Problem::WAVE_ROWS * Problem::WAVE_COLUMNS;
  // A wave's sums, and the fragments that make them up.
  static constexpr int ROWS = BM / Problem::WAVE_ROWS, COLUMNS = BN / Problem::WAVE_COLUMNS;
  static constexpr int HEIGHT = Problem::OUTER ? ROWS : 16;
  static constexpr int DOWN = ROWS / HEIGHT, ACROSS = COLUMNS / 16;
  using F = Choose<Problem::OUTER, OuterFragment<T, HEIGHT>, Fragment<T, Sum>>;
  static constexpr int TURNS = BK / F::DEPTH;
  static constexpr bool COPIES =
      Problem::A::IS_DIRECT || Problem::B0::IS_DIRECT || Problem::B1::IS_DIRECT;
  // Products in f64 last long enough to hide a refill that follows them. Others only delay it.
  static constexpr bool REFILLS_LATE = COPIES && sizeof(T) == 8 && WAVES == GEMM_THREADS / WAVE;

  using FeedA = Feed<Problem, typename Problem::A, BM, Problem::WHOLE_ROWS, Problem::A::TRANSPOSED>;
  static constexpr bool TURNS_B = Problem::B0::TRANSPOSED || Problem::B1::TRANSPOSED;
  template <class B> using FeedB = Feed<Problem, B, BN, Problem::WHOLE_COLUMNS, TURNS_B>;

  struct Stage {
    typename FeedA::Shared a;
    typename FeedB<typename Problem::B0>::Shared b[PRODUCTS];
  };
  using Gathered = Sum[BM][PRODUCTS * BN + 4];
  static_assert(Problem::SHARED_BYTES ==
                larger(STAGES * sizeof(Stage), Problem::GATHERS * sizeof(Gathered)));

  struct Operands {
    typename F::A a[DOWN];
    typename F::B b[PRODUCTS * ACROSS];
  };

  const Problem &p;
  const Tile<Int> tile;
  const int wave = wave_index();
  const int wave_row = wave / Problem::WAVE_COLUMNS * ROWS;
  const int wave_column = wave % Problem::WAVE_COLUMNS * COLUMNS;
  FeedA a = {p, tile.batch, tile.row, tile.row_end};
  FeedB<typename Problem::B0> b0 = {p, tile.batch, tile.column, p.n()};
  FeedB<typename Problem::B1> b1 = {p, tile.batch, tile.column, p.n()};
  typename F::Sums sums[DOWN][PRODUCTS * ACROSS] = {};

  DEVICE bool multiplies() const { return WAVES == GEMM_THREADS / WAVE || wave < WAVES; }

  DEVICE Int first_k(Int step) const { return (tile.first_step + step) * BK; }
  static DEVICE Stage &stage_of(Int step) {
    return shared_memory<Stage[STAGES]>()[step & (STAGES - 1)];
  }

  DEVICE void fetch(Int step) {
    a.fetch(first_k(step));
    b0.fetch(first_k(step));
    if constexpr (PRODUCTS > 1)
      b1.fetch(first_k(step));
  }

  DEVICE void copy(Int step) const {
    a.copy(stage_of(step).a, first_k(step));
    b0.copy(stage_of(step).b[0], first_k(step));
    if constexpr (PRODUCTS > 1)
      b1.copy(stage_of(step).b[1], first_k(step));
  }

  // With no branch round the stores, the compiler can spread them among the products. Those after
  // the last step are never read.
  DEVICE void refill(Int step) {
    if (COPIES && step < tile.steps)
      copy(step);
    Stage &stage = stage_of(step);
    const Int k = first_k(smaller(step, tile.steps - 1));
    a.deposit(stage.a, k);
    b0.deposit(stage.b[0], k);
    if constexpr (PRODUCTS > 1)
      b1.deposit(stage.b[1], k);
    if (step + 1 < tile.steps)
      fetch(step + 1);
  }

  DEVICE void start() {
    fetch(0);
    a.prepare();
    b0.prepare();
    if constexpr (PRODUCTS > 1)
      b1.prepare();
    if (STAGES > 1)
      refill(0);
  }

  DEVICE void read(Operands &x, Stage &stage, int turn) const {
    UNROLL
    for (int i = 0; i < DOWN; i++)
      x.a[i] = F::load_a(stage.a, wave_row, HEIGHT * i, turn);
    UNROLL
    for (int j = 0; j < PRODUCTS * ACROSS; j++)
      x.b[j] = F::load_b(stage.b[j / ACROSS], wave_column, 16 * (j % ACROSS), turn);
  }

  DEVICE void multiply(const Operands &x) {
    UNROLL
    for (int i = 0; i < DOWN; i++) {
      UNROLL
      for (int j = 0; j < PRODUCTS * ACROSS; j++)
        F::multiply(sums[i][j], x.a[i], x.b[j]);
    }
  }

  DEVICE void take_steps() {
    Operands held = {};
    start();
    ROLLED
    for (Int step = 0; step < tile.steps; step++) {
      if constexpr (COPIES)
        wait_for_copies();
      block_barrier();
      if (!REFILLS_LATE)
        refill(step + STAGES - 1);
      if (STAGES == 1)
        block_barrier();
      if (!multiplies())
        continue;
      UNROLL
      for (int turn = 0; turn < TURNS; turn++) {
        multiply(held);
        read(held, stage_of(step), turn);
        end_turn<F>();
        if (REFILLS_LATE && turn == 0)
          refill(step + 1);
      }
    }
    multiply(held);
  }

  // Calls `take(row, column, runs)` for each of this lane's runs, which has a part in each product.
  template <int RUN, class Take> DEVICE void for_each_run(Take take) const {
    UNROLL
    for (int n = 0; n < DOWN * ACROSS * F::SUMS; n += RUN) {
      const int i = n / F::SUMS / ACROSS, j = n / F::SUMS % ACROSS, first = n % F::SUMS;
      Run<Sum, RUN> runs[PRODUCTS];
      UNROLL
      for (int e = 0; e < PRODUCTS * RUN; e++)
        runs[e / RUN][e % RUN] = sums[i][e / RUN * ACROSS + j][first + e % RUN];
      take(wave_row + HEIGHT * i + F::row(first & ~3),
           wave_column + 16 * j + F::column(first & ~3) + (first & 3), runs);
    }
  }

  // Starts the sums of one product from `give(row, column)`, a Run of 4, instead of from zero.
  template <class Give> DEVICE void start_sums(Give give) {
    int n = 0;
    if (multiplies())
      for_each_run<4>([&](int row, int column, const Run<Sum, 4> *) {
        const Run<Sum, 4> run = give(tile.row + row, tile.column + column);
        UNROLL
        for (int e = 0; e < 4; e++, n++)
          sums[n / F::SUMS / ACROSS][n / F::SUMS % ACROSS][n % F::SUMS] = run[e];
      });
  }

  DEVICE void finish(int row, int column, const Run<Sum, OUT_RUN> *runs) const {
    if (a.has_row(row) && b0.has_row(column))
      p.finish(tile.batch, tile.row + row, tile.column + column, runs, true);
  }

  // Short runs from a lane's own sums would each write a part of many sectors.
  DEVICE void gather_and_finish() const {
    Gathered &gathered = shared_memory<Gathered>();
    block_barrier();
    if (multiplies())
      for_each_run<4>([&](int row, int column, const Run<Sum, 4> *runs) {
        UNROLL
        for (int i = 0; i < PRODUCTS; i++)
          store<smaller<int>(4 * sizeof(Sum), 16)>(&gathered[row][i * BN + column], runs[i]);
      });
    block_barrier();
    UNROLL_FOUR
    for (int first = 0; first < BM * BN; first += GEMM_THREADS * OUT_RUN) {
      const u32 place = first + thread_index() * OUT_RUN, row = place / BN, column = place % BN;
      if (row >= BM)
        break;
      Run<Sum, OUT_RUN> runs[PRODUCTS];
      UNROLL
      for (int i = 0; i < PRODUCTS; i++)
        runs[i] = run_from<OUT_RUN>(&gathered[row][i * BN + column]);
      finish(row, column, runs);
    }
  }

  DEVICE void compute() {
    if (tile.steps > 0)
      take_steps();
    if constexpr (Problem::GATHERS)
      gather_and_finish();
    else if (multiplies())
      for_each_run<OUT_RUN>(
          [&](int row, int column, const Run<Sum, OUT_RUN> *runs) { finish(row, column, runs); });
  }
};

template <class Problem> DEVICE void gemm_portable(const Problem &p) {
  constexpr int SQUARE = TileGrid<Problem>::BAND * TileGrid<Problem>::BAND;
  follow_earlier_launch();
  typename Problem::Scheduler scheduler;
  Tile<typename Problem::Int> tile;
  ROLLED
  for (typename Problem::Int i = block_in_runs<SQUARE>(); scheduler.find(p, i, tile);
       i += block_count()) {
    const Problem part = p.part(tile.part);
    PortableGemm<Problem>{part, tile}.compute();
    // Without a loop, the compiler holds no addresses in registers for a next tile.
    if (Problem::ONE_TILE)
      break;
    block_barrier();
  }
}
