// The online softmax of one wave's 16 rows: all that attention does between and after its products.
//
// A Layout says where a lane's element i of an accumulator lies: in the lane's row slot(i) of ROWS,
// which is the wave's row(slot), and in column origin() + column(i). Runs of RUN lie side by side.
// A row is spread over LANES lanes, LANE_STRIDE apart.
//
// A Problem has:
//   SCORE_SCALE      what is left to multiply scores by. It is positive, so it can wait until the
//                    exponential and cost nothing
//   REWRITES         with rewrite(scores, batch, head, query, key, staged), for SCORE_RUN keys
//   WEIGHS           with weights(batch, head, query, key), likewise
//   DROPS            with what philox.hip needs, and KEPT_WEIGHT
//   ROUNDS           with round_probability(), for fp8
//   EXACT_MAX        whether something depends on the maximum being the true one

template <class Problem, class Layout> struct Softmax {
  using Tile = AttentionTile<Problem>;
  static constexpr int ROWS = Layout::ROWS, BN = Problem::BN, SCORES = 16 * BN / WAVE;
  static constexpr int SUMS = 16 * Problem::COLUMNS / WAVE, SCORE_RUN = Problem::SCORE_RUN;
  static constexpr float UNIT = Problem::SCORE_SCALE * LOG2_E;
  // A maximum may lag by this many powers of two before the sums are rescaled. Probabilities then
  // stay under 2^8, which f16 holds, and the lag cancels in the division.
  static constexpr bool LAGS = !Problem::EXACT_MAX;
  static constexpr float MOST_LAG = 8;
  // Beyond this, the rounding of max * UNIT would show, or it would overflow, as a finite fill
  // does.
  static constexpr float LARGE = 1024;

  using Totals = Run<RowTotal, ROWS>;
  Totals totals;       // The maxima lack SCORE_SCALE, and the rest covers this lane's keys only.
  float factors[ROWS]; // What the sums must be multiplied by, if `moved`.
  bool moved;

  template <class Combine> static DEVICE float across_row(float x, Combine combine) {
    UNROLL
    for (int i = 1; i < Layout::LANES; i *= 2)
      x = combine(x, bit_cast<float>(exchange_word(bit_cast<u32>(x), i * Layout::LANE_STRIDE)));
    return x;
  }

  // A NaN always reaches the sum. It need reach the maximum only if that is seen.
  static DEVICE float maximum(float a, float b) {
    return Problem::EXACT_MAX ? float_maximum(a, b) : number_maximum(a, b);
  }

  static DEVICE RowPlace place(const Problem &p, const Tile &tile, int first_row, int slot) {
    return tile.place(p, first_row + Layout::row(slot));
  }

  // The key of element i or, beyond the last, one that is near.
  static DEVICE int near_key(const Problem &p, int key, int i) {
    const bool whole = Problem::STATIC && p.keys() % BN == 0 && Problem::LEFT < 0;
    key += Layout::origin() + Layout::column(i);
    return whole ? key : smaller(key, p.keys() - SCORE_RUN);
  }

  DEVICE void begin(const Problem &p, const Tile &tile, int first_row) {
    totals = {};
    // Probabilities are rounded against the maximum, of which the sink is a part.
    if constexpr (Problem::SINK && Problem::ROUNDS) {
      UNROLL
      for (int r = 0; r < ROWS; r++)
        totals[r].max = number_maximum(p.sink(place(p, tile, first_row, r).head), LOWEST_FLOAT);
    }
  }

  // `staged(i)` gives the run at element i of a tensor that has been brought near, if there is one.
  template <class Staged>
  static DEVICE void rewrite(const Problem &p, const Tile &tile, int first_row, int key,
                             float (&s)[SCORES], Staged staged) {
    UNROLL
    for (int i = 0; i < SCORES; i += SCORE_RUN) {
      const RowPlace at = place(p, tile, first_row, Layout::slot(i));
      const Run<float, SCORE_RUN> run = p.rewrite(run_from<SCORE_RUN>(s + i), at.batch, at.head,
                                                  at.query, near_key(p, key, i), staged(i));
      UNROLL
      for (int j = 0; j < SCORE_RUN; j++)
        s[i + j] = run[j];
    }
  }

  // Each edge costs a wave one comparison, unless it crosses that wave's scores.
  static DEVICE void mask(const Problem &p, const Tile &tile, int first_row, int key,
                          float (&s)[SCORES]) {
    const int top = tile.query_of(first_row), bottom = tile.query_of(first_row + 15);
    const int origin = key + Layout::origin();
    auto query = [&](int i) { return tile.query_of(first_row + Layout::row(Layout::slot(i))); };
    if (key + BN - 1 > tile.last_key(p, top) || (Problem::LENGTHS && bottom >= tile.queries(p))) {
      UNROLL
      for (int i = 0; i < SCORES; i++)
        if (Layout::column(i) > tile.last_key(p, query(i)) - origin)
          s[i] = -infinity();
    }
    if (Problem::LEFT >= 0 && key < tile.first_key(p, bottom)) {
      UNROLL
      for (int i = 0; i < SCORES; i++)
        if (Layout::column(i) < tile.first_key(p, query(i)) - origin)
          s[i] = -infinity();
    }
  }

  // Turns scores into probabilities that are not yet normalised. Sums that can be rescaled at once
  // should be in `on_move()`: a second branch would keep the exponentials apart from P V.
  template <class OnMove> DEVICE void exponentiate(float (&s)[SCORES], OnMove on_move) {
    // Two chains for each row hide the latency of one.
    float tops[ROWS][2], offsets[ROWS];
    UNROLL
    for (int i = 0; i < SCORES; i++) {
      float &top = tops[Layout::slot(i)][i % 2];
      top = Layout::column(i) < 2 ? s[i] : maximum(top, s[i]);
    }
    moved = !LAGS;
    UNROLL
    for (int r = 0; r < ROWS; r++) {
      tops[r][0] = maximum(tops[r][0], tops[r][1]);
      offsets[r] = totals[r].max * UNIT;
      moved |= (multiply_add(tops[r][0], UNIT, -offsets[r]) > MOST_LAG) |
               (math_fabs(offsets[r]) > LARGE);
    }
    if constexpr (LAGS)
      moved = in_any_lane(moved);
    if (moved) {
      bool large = false;
      UNROLL
      for (int r = 0; r < ROWS; r++) {
        const float top = across_row(tops[r][0], [](float a, float b) { return maximum(a, b); });
        factors[r] = totals[r].raise(maximum(totals[r].max, top), UNIT);
        offsets[r] = totals[r].max * UNIT;
        large |= math_fabs(offsets[r]) > LARGE;
      }
      if (large) {
        UNROLL
        for (int i = 0; i < SCORES; i++)
          s[i] -= totals[Layout::slot(i)].max, offsets[Layout::slot(i)] = 0;
      }
      on_move();
    }
    UNROLL
    for (int i = 0; i < SCORES; i++) {
      s[i] = quick_exp2(multiply_add(s[i], UNIT, -offsets[Layout::slot(i)]));
      totals[Layout::slot(i)].sum += s[i];
    }
  }

  // Dropout of either kind, and the rounding to fp8.
  DEVICE void weigh(const Problem &p, const Tile &tile, int first_row, int key,
                    float (&s)[SCORES]) {
    if constexpr (Problem::DROPS) {
      UNROLL
      for (int i = 0; i < SCORES; i += Layout::RUN) {
        const RowPlace at = place(p, tile, first_row, Layout::slot(i));
        const auto keeps = dropout_keeps<Layout::RUN>(p, at.batch, at.head, at.query,
                                                      key + Layout::origin() + Layout::column(i));
        UNROLL
        for (int j = 0; j < Layout::RUN; j++)
          s[i + j] *= keeps[j] ? Problem::KEPT_WEIGHT : 0;
      }
    }
    if constexpr (Problem::WEIGHS) {
      UNROLL
      for (int i = 0; i < SCORES; i += SCORE_RUN) {
        const RowPlace at = place(p, tile, first_row, Layout::slot(i));
        const auto weights = p.weights(at.batch, at.head, at.query, near_key(p, key, i));
        // The weight of a dead key may be anything.
        UNROLL
        for (int j = 0; j < SCORE_RUN; j++)
          s[i + j] = s[i + j] == 0 ? 0 : s[i + j] * weights[j];
      }
    }
    UNROLL
    for (int i = 0; i < SCORES; i++) {
      float &peak = totals[Layout::slot(i)].peak;
      if constexpr (Problem::AMAX_S)
        peak = number_maximum(peak, math_fabs(s[i]));
      if constexpr (Problem::ROUNDS)
        s[i] = p.round_probability(s[i]);
    }
  }

  DEVICE void rescale(float (&sums)[SUMS]) const {
    UNROLL
    for (int i = 0; i < SUMS; i++)
      sums[i] *= factors[Layout::slot(i)];
  }

  static DEVICE RowTotal whole_row(RowTotal total) {
    total.sum = across_row(total.sum, [](float a, float b) { return a + b; });
    if constexpr (Problem::AMAX_S)
      total.peak = across_row(total.peak, [](float a, float b) { return number_maximum(a, b); });
    total.max = total.sum == 0 ? LOWEST_FLOAT : total.max * Problem::SCORE_SCALE;
    return total;
  }

  static DEVICE bool leads(const Tile &tile) { return tile.column() + Layout::origin() == 0; }

  static DEVICE void store_split(const Problem &p, const Tile &tile, int first_row,
                                 const Totals &totals, const float (&sums)[SUMS]) {
    constexpr int RUN = Problem::OUT_RUN, WIDTH = Problem::Values::WIDTH;
    UNROLL
    for (int r = 0; r < ROWS; r++) {
      const RowPlace at = place(p, tile, first_row, r);
      const RowTotal total = whole_row(totals[r]);
      const i64 row = partial_row(p, at, tile.split);
      if (at.inside && leads(tile))
        p.partial_totals()[row] = total;
      UNROLL
      for (int i = 0; i < SUMS; i += RUN) {
        const int column = tile.column() + Layout::origin() + Layout::column(i);
        if (Layout::slot(i) == r && at.inside && column < WIDTH)
          store<4 * RUN>(p.partial_sums() + row * WIDTH + column, run_from<RUN>(sums + i));
      }
    }
  }

  // `keep(i, results)` gets whatever the Problem's finish() returns for the run at element i.
  template <class Keep>
  static DEVICE void finish(const Problem &p, const Tile &tile, int first_row, const Totals &totals,
                            const float (&sums)[SUMS], Keep keep) {
    constexpr int RUN = Problem::OUT_RUN;
    RowWriter<Problem> writers[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
      writers[r].open(p, place(p, tile, first_row, r), whole_row(totals[r]), leads(tile));
    UNROLL
    for (int i = 0; i < SUMS; i += RUN) {
      const int column = tile.column() + Layout::origin() + Layout::column(i);
      keep(i, writers[Layout::slot(i)].write(p, column, run_from<RUN>(sums + i)));
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
      writers[r].close(p);
  }
};

// Heads take their slopes from a series for the largest power of two, and then from between those.
DEVICE float alibi_slope(int head, int heads) {
  const int whole = 1 << (63 - leading_zeros(heads));
  return quick_exp2((head < whole ? -8.0f * (head + 1) : -4.0f * (2 * (head - whole) + 1)) / whole);
}
