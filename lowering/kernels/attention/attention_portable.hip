// The portable family's attention, for every target, type and layout. A block takes a tile, and
// each of its waves DOWN slabs of 16 rows. A step's keys, in chunks of their width, and then its
// values are a stream of pieces:
//
//   memory ──▶ registers ──▶ one of two buffers ──▶ S += Q K^T ──softmax──▶ P ──▶ O += P V
//
// While one piece is multiplied, the next enters the other buffer, and the one after it is loaded.
//
// A Problem also has:
//   Element, THREADS, SHARED_BYTES
//   PANELS           a chunk's width, in panels of a SharedTile
//   HOLDS_QUERIES    whether Q stays in registers, or comes again with each chunk of keys
//   CHAINS           whether P stays in registers, or passes through shared memory
//   load_query(batch, head, query, column, inside)       QUERY_RUN columns, or zeros
//   load_side(side, batch, head, row, column, inside)    Side::RUN columns, or rows if ALONG_KEYS

// A row of fragments, side by side.
template <class F> struct FragmentLayout {
  static constexpr int ROWS = F::ROWS, RUN = 4, IN_ROW = F::SUMS / ROWS;
  static constexpr int LANES = 16 / IN_ROW, LANE_STRIDE = F::LANE_STRIDE;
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
  static constexpr bool HOLDS_QUERIES = Problem::HOLDS_QUERIES, CHAINS = Problem::CHAINS;
  static constexpr int BM = Problem::BM, BN = Problem::BN, THREADS = Problem::THREADS;
  static constexpr int DOWN = BM / (THREADS / WAVE) / 16, CHUNK = Problem::PANELS * BN;
  static constexpr int WIDTH = larger(Keys::WIDTH, 1), CHUNKS = ceil_divide(WIDTH, CHUNK);
  static constexpr int QUERY_TURNS = ceil_divide(WIDTH, F::DEPTH);

  using Panel = SharedTile<T, BM>;
  using QueryTile = SharedTile<T, BM, CHUNK>;
  using KeyTile = SharedTile<T, BN, CHUNK, Keys::ALONG_KEYS>;
  using ValueTile = SharedTile<T, Problem::COLUMNS, BN, !Values::ALONG_KEYS>;
  static constexpr int PIECE_BYTES =
      larger(sizeof(KeyTile) + !HOLDS_QUERIES * sizeof(QueryTile), sizeof(ValueTile));
  static_assert(BN == Panel::DEPTH &&
                Problem::SHARED_BYTES ==
                    larger(2 * PIECE_BYTES + !CHAINS * sizeof(Panel), sizeof(Panel)));

  const Problem &p;
  const AttentionTile<Problem> tile;
  const int first_row = 16 * DOWN * wave_index();
  int current = 0; // Where the buffer that is being multiplied starts.
  Staged<QueryTile, false, Problem::QUERY_RUN, THREADS> next_queries;
  Staged<KeyTile, Keys::ALONG_KEYS, Keys::RUN, THREADS> next_keys;
  Staged<ValueTile, !Values::ALONG_KEYS, Values::RUN, THREADS> next_values;
  typename F::A queries[DOWN][HOLDS_QUERIES ? QUERY_TURNS : 1];
  Rows softmax[DOWN];
  float scores[DOWN][Rows::SCORES], sums[DOWN][Rows::SUMS];

  template <class Tile> static DEVICE Tile &shared_at(int offset) {
    return *reinterpret_cast<Tile *>(dynamic_shared + offset);
  }
  DEVICE int other() const { return current ^ PIECE_BYTES; }

  // With few queries, most waves only help to load.
  DEVICE bool has_rows() const {
    return tile.is_whole(p) || (tile.query_of(first_row + 16 * DOWN - 1) >= 0 &&
                                tile.query_of(first_row) < p.queries());
  }

  template <class Share> DEVICE void fetch_queries(Share &share, int first_column) const {
    share.fetch([&](int row, int column, bool inside) {
      const RowPlace at = tile.place(p, row);
      column += first_column;
      inside &= at.inside & (Keys::WIDTH == CHUNKS * CHUNK || column < Keys::WIDTH);
      return p.load_query(at.batch, at.head, at.query, column, inside);
    });
  }

  DEVICE void hold_queries() {
    constexpr int PANELS = ceil_divide(WIDTH, BN), TURNS = BN / F::DEPTH;
    Staged<Panel, false, Problem::QUERY_RUN, THREADS> shares[PANELS];
    UNROLL
    for (int panel = 0; panel < PANELS; panel++)
      fetch_queries(shares[panel], panel * BN);
    UNROLL
    for (int turn = 0; turn < QUERY_TURNS; turn++) {
      if (turn % TURNS == 0) {
        block_barrier();
        shares[turn / TURNS].deposit(shared_at<Panel>(0));
        block_barrier();
      }
      UNROLL
      for (int i = 0; i < DOWN; i++)
        queries[i][turn] = F::load_a(shared_at<Panel>(0), first_row, 16 * i, turn % TURNS);
    }
  }

  // Zeros past the length, whatever lies there: a probability of 0 times NaN would be NaN.
  template <int UNIT, class Side>
  DEVICE Run<T, Side::RUN> load(Side side, int key, int column, bool inside) const {
    inside &=
        (key < tile.keys(p)) & (Side::WIDTH && Side::WIDTH % UNIT == 0 || column < Side::WIDTH);
    const KeyPlace at = tile.locate(p, side, key);
    inside &= !Side::PAGE || at.row != NO_KEY;
    auto run = p.load_side(side, at.batch, p.head(side, tile.head), at.row, column, inside);
    UNROLL
    for (int i = 1; Side::ALONG_KEYS && Problem::LENGTHS && i < Side::RUN; i++)
      run[i] = key + i < tile.keys(p) ? run[i] : T{};
    return run;
  }

  // Piece CHUNKS is the values. Chained probabilities take those in an order of their own.
  DEVICE void fetch(int key, int piece) {
    if (piece == CHUNKS)
      return next_values.fetch([&](int column, int row, bool inside) {
        if constexpr (CHAINS)
          row = F::chained_column(row);
        return load<Problem::COLUMNS>(Values{}, key + row, tile.column() + column, inside);
      });
    next_keys.fetch([&](int row, int column, bool inside) {
      return load<CHUNK>(Keys{}, key + row, piece * CHUNK + column, inside);
    });
    if constexpr (!HOLDS_QUERIES)
      fetch_queries(next_queries, piece * CHUNK);
  }

  DEVICE void deposit(int piece) {
    if (piece == CHUNKS)
      return next_values.deposit(shared_at<ValueTile>(other()));
    next_keys.deposit(shared_at<KeyTile>(other()));
    if constexpr (!HOLDS_QUERIES)
      next_queries.deposit(shared_at<QueryTile>(other() + sizeof(KeyTile)));
  }

  // Makes the piece current, and moves the two after it on. Those may belong to the next step.
  DEVICE void advance(int piece, int key, int next_key) {
    constexpr int PIECES = CHUNKS + 1;
    block_barrier();
    current = other();
    deposit((piece + 1) % PIECES);
    end_turn<F>();
    fetch(piece + 2 < PIECES ? key : next_key, (piece + 2) % PIECES);
    end_turn<F>();
  }

  // Adds a turn's product of `left(slab)` and all rows of `right`.
  template <int N, class Left, class Right>
  static DEVICE void multiply(float (&to)[DOWN][N], Left left, Right &right, int turn) {
    typename F::A slabs[DOWN];
    UNROLL
    for (int i = 0; i < DOWN; i++)
      slabs[i] = left(i);
    UNROLL
    for (int first = 0; first < N; first += F::SUMS) {
      const typename F::B b = F::load_b(right, 0, first / F::SUMS * 16, turn);
      UNROLL
      for (int i = 0; i < DOWN; i++) {
        auto fragment = bit_cast<typename F::Sums>(run_from<F::SUMS>(to[i] + first));
        F::multiply(fragment, slabs[i], b);
        UNROLL
        for (int j = 0; j < F::SUMS; j++)
          to[i][first + j] = fragment[j];
      }
    }
  }

  DEVICE void multiply_keys(int chunk) {
    for_each_step<F, CHUNK>([&](int turn) {
      const int of_all = chunk * CHUNK / F::DEPTH + turn;
      const auto left = [&](int i) {
        if constexpr (HOLDS_QUERIES)
          return queries[i][of_all];
        else
          return F::load_a(shared_at<QueryTile>(current + sizeof(KeyTile)), first_row, 16 * i,
                           turn);
      };
      if (of_all < QUERY_TURNS)
        multiply(scores, left, shared_at<KeyTile>(current), turn);
    });
  }

  // The sum keeps any NaN that a quick rounding loses, unless a weight brought it.
  template <int N> static DEVICE Run<T, N> narrowed(const float *first) {
    return narrow_run<T, !Problem::WEIGHS>(run_from<N>(first));
  }

  DEVICE void make_probabilities(int slab, int key) {
    const int row = first_row + 16 * slab;
    if constexpr (Problem::REWRITES)
      Rows::rewrite(p, tile, row, key, scores[slab], [](int) { return Nothing{}; });
    Rows::mask(p, tile, row, key, scores[slab]);
    softmax[slab].exponentiate(scores[slab], [&] { softmax[slab].rescale(sums[slab]); });
    softmax[slab].weigh(p, tile, row, key, scores[slab]);
    UNROLL
    for (int i = 0; !CHAINS && i < Rows::SCORES; i += 4)
      store<4 * sizeof(T)>(
          shared_at<Panel>(2 * PIECE_BYTES)
              .at(row + Layout::row(Layout::slot(i)), Layout::origin() + Layout::column(i)),
          narrowed<4>(scores[slab] + i));
  }

  DEVICE void multiply_values() {
    for_each_step<F, BN>([&](int turn) {
      const auto left = [&](int i) {
        constexpr int HELD = 16 * F::DEPTH / WAVE;
        if constexpr (CHAINS)
          return F::chain(narrowed<HELD>(scores[i] + turn * HELD));
        else
          return F::load_a(shared_at<Panel>(2 * PIECE_BYTES), first_row, 16 * i, turn);
      };
      multiply(sums, left, shared_at<ValueTile>(current), turn);
    });
  }

  DEVICE void take_steps() {
    int key = tile.key;
    fetch(key, 0);
    if constexpr (HOLDS_QUERIES)
      hold_queries();
    block_barrier();
    deposit(0);
    fetch(key, 1);
    ROLLED
    for (int step = 0; step < tile.steps; step++) {
      const int next_key = step + 1 < tile.steps ? tile.next_key(p, key) : NO_KEY;
      UNROLL
      for (int i = 0; i < DOWN * Rows::SCORES; i++)
        scores[i / Rows::SCORES][i % Rows::SCORES] = 0;
      UNROLL
      for (int chunk = 0; chunk < CHUNKS; chunk++) {
        advance(chunk, key, next_key);
        if (has_rows())
          multiply_keys(chunk);
      }
      UNROLL
      for (int slab = 0; slab < DOWN; slab++)
        if (has_rows())
          make_probabilities(slab, key);
      advance(CHUNKS, key, next_key);
      if (has_rows())
        multiply_values();
      key = next_key;
    }
  }

  DEVICE void finish(int slab) const {
    const int row = first_row + 16 * slab;
    if constexpr (Problem::MAY_SPLIT)
      if (p.splits() > 1)
        return Rows::store_split(p, tile, row, softmax[slab].totals, sums[slab]);
    Rows::finish(p, tile, row, softmax[slab].totals, sums[slab], [](int, Nothing) {});
  }

  DEVICE void compute() {
    UNROLL
    for (int slab = 0; slab < DOWN; slab++)
      softmax[slab].begin(p, tile, first_row + 16 * slab);
    if (tile.steps > 0)
      take_steps();
    UNROLL
    for (int slab = 0; slab < DOWN; slab++)
      finish(slab);
  }
};

// Neighbouring tiles read the same keys if they are stripes, or packs of one group of heads.
template <class Problem> DEVICE void attention_portable(const Problem &p) {
  using Tile = AttentionTile<Problem>;
  ROLLED
  for (int i = block_in_runs<Tile::STRIPES * Tile::PACKS_IN_GROUP>(); i < p.tiles();
       i += block_count()) {
    PortableAttention<Problem>{p, Tile::find(p, i)}.compute();
    if (Problem::ONE_TILE)
      break;
  }
}
