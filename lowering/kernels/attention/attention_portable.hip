// The portable family's attention, for every target, type and layout. A block takes a tile, and
// each of its waves 16 rows. One buffer holds a chunk of the keys' width, and then the values:
//
//   S += Q K^T, chunk by chunk ──softmax──▶ P, through shared memory ──▶ O += P V
//
// The next chunk travels to registers while the current one is multiplied.
//
// A Problem also has:
//   Element, THREADS
//   PANELS           a chunk's width, in rows of a SharedTile
//   KEEPS_QUERIES    whether shared memory holds all of Q's width, or one chunk at a time
//   load_query(batch, head, query, column)     QUERY_RUN columns
//   load_side(side, batch, head, row, column)     Side::RUN columns, or rows if Side::ALONG_KEYS

// A row of fragments, side by side.
template <class F> struct FragmentLayout {
  static constexpr int ROWS = F::ROWS, RUN = 4, IN_ROW = F::SUMS / ROWS;
  static constexpr int LANES = 16 / IN_ROW, LANE_STRIDE = F::LANE_STRIDE;
  static constexpr bool VOTES = false;
  static DEVICE constexpr int slot(int i) { return i % F::SUMS / IN_ROW; }
  static DEVICE constexpr int column(int i) { return i / F::SUMS * 16 + i % IN_ROW; }
  static DEVICE int row(int slot) { return F::row(slot * IN_ROW); }
  static DEVICE int origin() { return F::column(0); }
};

template <class Problem> struct PortableAttention {
  using T = typename Problem::Element;
  using F = Fragment<T, float>;
  using Layout = FragmentLayout<F>;
  using Rows = Softmax<Problem, Layout>;
  using Keys = typename Problem::Keys;
  using Values = typename Problem::Values;
  static constexpr int BM = Problem::BM, BN = Problem::BN, COLUMNS = Problem::COLUMNS;
  static constexpr int THREADS = Problem::THREADS, PANELS = Problem::PANELS;
  static constexpr int DEPTH = SharedTile<T, BM>::DEPTH;
  static constexpr int CHUNKS = ceil_divide(larger(Keys::WIDTH, 1), PANELS *DEPTH);
  static_assert(BM == THREADS / WAVE * 16 && BN == DEPTH);

  struct Shared {
    SharedTile<T, BM> queries[Problem::KEEPS_QUERIES ? CHUNKS : 1][PANELS], probabilities;
    union {
      SharedTile<T, BN> keys[PANELS];
      SharedTile<T, COLUMNS> values;
    };
  };

  const Problem &p;
  Shared &shared;
  const AttentionTile<Problem> tile;
  const int first_row;
  Staged<SharedTile<T, BN>, Keys::ALONG_KEYS, Keys::RUN, THREADS> next_keys[PANELS];
  Staged<SharedTile<T, COLUMNS>, !Values::ALONG_KEYS, Values::RUN, THREADS> next_values;
  Rows softmax;
  float scores[Rows::SCORES], sums[Rows::SUMS];

  // With few queries, most waves only help to load.
  DEVICE bool has_rows() const {
    return tile.query_of(first_row + 15) >= 0 && tile.query_of(first_row) < p.queries();
  }

  DEVICE void load_queries(int chunk) {
    ROLLED
    for (int panel = 0; panel < PANELS; panel++) {
      Staged<SharedTile<T, BM>, false, Problem::QUERY_RUN, THREADS> staged;
      staged.fetch([&](int row, int column) {
        const RowPlace at = tile.place(p, row);
        column += (chunk * PANELS + panel) * DEPTH;
        return at.inside && column < Keys::WIDTH ? p.load_query(at.batch, at.head, at.query, column)
                                                 : Run<T, Problem::QUERY_RUN>{};
      });
      staged.deposit(shared.queries[Problem::KEEPS_QUERIES ? chunk : 0][panel]);
    }
  }

  // Zeros past the length, whatever lies there: a probability of 0 times NaN would be NaN.
  template <class Side> DEVICE Run<T, Side::RUN> load(Side side, int key, int column) const {
    Run<T, Side::RUN> run = {};
    if (key >= tile.keys(p) || column >= Side::WIDTH)
      return run;
    const KeyPlace at = tile.locate(p, side, key);
    if (!Side::PAGE || at.row != NO_KEY)
      run = p.load_side(side, at.batch, p.head(side, tile.head), at.row, column);
    UNROLL
    for (int i = 1; Side::ALONG_KEYS && Problem::LENGTHS && i < Side::RUN; i++)
      run[i] = key + i < tile.keys(p) ? run[i] : T{};
    return run;
  }

  DEVICE void fetch_keys(int key, int chunk) {
    UNROLL
    for (int panel = 0; panel < PANELS; panel++)
      next_keys[panel].fetch([&](int row, int column) {
        return load(Keys{}, key + row, (chunk * PANELS + panel) * DEPTH + column);
      });
  }

  DEVICE void fetch_values(int key) {
    next_values.fetch(
        [&](int column, int row) { return load(Values{}, key + row, tile.column() + column); });
  }

  // Adds the product of this wave's rows of `a` and all rows of `b`.
  template <int N, class A, class B> DEVICE void multiply(float (&to)[N], A &a, B &b) const {
    for_each_step<F, DEPTH>([&](int step) {
      const typename F::A left = F::load_a(a, first_row, 0, step);
      UNROLL
      for (int first = 0; first < N; first += F::SUMS) {
        auto fragment = bit_cast<typename F::Sums>(run_from<F::SUMS>(to + first));
        F::multiply(fragment, left, F::load_b(b, 0, first / F::SUMS * 16, step));
        UNROLL
        for (int i = 0; i < F::SUMS; i++)
          to[first + i] = fragment[i];
      }
    });
  }

  DEVICE void deposit_keys(int chunk) {
    block_barrier();
    UNROLL
    for (int panel = 0; panel < PANELS; panel++)
      next_keys[panel].deposit(shared.keys[panel]);
    if constexpr (!Problem::KEEPS_QUERIES)
      load_queries(chunk);
    block_barrier();
  }

  DEVICE void multiply_keys(int chunk) {
    UNROLL
    for (int panel = 0; panel < PANELS; panel++)
      if (has_rows())
        multiply(scores, shared.queries[Problem::KEEPS_QUERIES ? chunk : 0][panel],
                 shared.keys[panel]);
  }

  DEVICE void make_probabilities(int key) {
    if constexpr (Problem::REWRITES)
      Rows::rewrite(p, tile, first_row, key, scores, [](int) { return Nothing{}; });
    Rows::mask(p, tile, first_row, key, scores);
    softmax.exponentiate(scores);
    softmax.weigh(p, tile, first_row, key, scores);
    softmax.rescale(sums);
    UNROLL
    for (int i = 0; i < Rows::SCORES; i += 4)
      store<4 * sizeof(T)>(shared.probabilities.at(first_row + Layout::row(Layout::slot(i)),
                                                   Layout::origin() + Layout::column(i)),
                           narrow_run<T>(run_from<4>(scores + i)));
  }

  DEVICE void take_steps() {
    int key = tile.key;
    fetch_keys(key, 0);
    ROLLED
    for (int step = 0; step < tile.steps; step++) {
      UNROLL
      for (int i = 0; i < Rows::SCORES; i++)
        scores[i] = 0;
      ROLLED
      for (int chunk = 0; chunk < CHUNKS - 1; chunk++) {
        deposit_keys(chunk);
        fetch_keys(key, chunk + 1);
        multiply_keys(chunk);
      }
      deposit_keys(CHUNKS - 1);
      fetch_values(key);
      multiply_keys(CHUNKS - 1);
      if (has_rows())
        make_probabilities(key);
      block_barrier();
      next_values.deposit(shared.values);
      block_barrier();
      key = step + 1 < tile.steps ? tile.next_key(p, key) : NO_KEY;
      fetch_keys(key, 0);
      if (has_rows())
        multiply(sums, shared.probabilities, shared.values);
    }
  }

  // Every wave has passed a barrier since it last read the queries of the tile before.
  DEVICE void compute() {
    softmax.begin(p, tile, first_row);
    if (tile.steps > 0) {
      ROLLED
      for (int chunk = 0; Problem::KEEPS_QUERIES && chunk < CHUNKS; chunk++)
        load_queries(chunk);
      take_steps();
    }
    if constexpr (Problem::MAY_SPLIT)
      if (p.splits() > 1)
        return Rows::store_split(p, tile, first_row, softmax.totals, sums);
    Rows::finish(p, tile, first_row, softmax.totals, sums, [](int, Nothing) {});
  }
};

template <class Problem> DEVICE void attention_portable(const Problem &p) {
  using Block = PortableAttention<Problem>;
  ROLLED
  for (int i = block_index(); i < p.tiles(); i += block_count()) {
    Block block = {p, shared_memory<typename Block::Shared>(), AttentionTile<Problem>::find(p, i),
                   16 * wave_index()};
    block.compute();
    if (Problem::ONE_TILE)
      break;
  }
}
