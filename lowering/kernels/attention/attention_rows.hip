// What becomes of a row of attention once it has met its keys: the sink, the statistics and the
// division, or its wait for the other splits.
//
// A Problem has:
//   SINK                   with sink(head)
//   empty()                0 or NaN: the result of a row without a live key
//   output_descale(), scale_o()
//   finish(batch, head, query, column, results, inside)    takes OUT_RUN columns, and stores them
//   finish_row(batch, head, query, stats, max, sum_exp)
//   AMAX_S, AMAX_O         with amax_words(), in which they gather
//   partial_sums(), partial_totals()                       if the keys are split

constexpr float LOWEST_FLOAT = -0x1.fffffep127f, LOG2_E = 1.44269504f;
DEVICE float infinity() { return bit_cast<float>(0x7F800000); }

// Keeps NaN.
DEVICE float saturate(float x, float limit) { return x > limit ? limit : x < -limit ? -limit : x; }

// A row's softmax so far, with e = exp(score - max).
struct alignas(16) RowTotal {
  float max = LOWEST_FLOAT; // With -inf, a row without a live key would compute -inf + inf.
  float sum = 0;            // Of e.
  float peak = 0;           // The largest magnitude of e times its weight.

  // Moves to a larger maximum, and returns what that does to e.
  DEVICE float raise(float new_max, float unit = LOG2_E) {
    const float factor = quick_exp2((max - new_max) * unit);
    max = new_max, sum *= factor, peak *= factor;
    return factor;
  }
};

// The bits of magnitudes are ordered as they are, with NaN on top, and any order gives one maximum.
DEVICE void gather_amax(i32 *word, float magnitude) {
  const i32 bits = bit_cast<i32>(magnitude) & 0x7FFFFFFF;
  if (bits > *static_cast<volatile i32 *>(word))
    atomic_maximum(word, bits);
}

// Each thread that holds columns of a row has one of these, and one of them leads.
template <class Problem> struct RowWriter {
  static constexpr int RUN = Problem::OUT_RUN, WIDTH = Problem::Values::WIDTH;
  RowPlace at;
  float factor = 1, largest = 0;
  bool empty;

  DEVICE void open(const Problem &p, RowPlace place, RowTotal total, bool leads) {
    at = place;
    if constexpr (Problem::SINK) {
      const float sink = at.query < p.query_length(at.batch) ? p.sink(at.head) : -infinity();
      factor = total.raise(float_maximum(total.max, sink));
      total.sum += quick_exp2((sink - total.max) * LOG2_E);
    }
    empty = total.sum == 0;
    const float inverse = empty ? p.empty() : quick_reciprocal(total.sum);
    factor *= inverse * p.output_descale();
    if (!leads || !at.inside)
      return;
    const float max = empty ? -infinity() : total.max, sum = empty ? p.empty() : total.sum;
    p.finish_row(at.batch, at.head, at.query, multiply_add(quick_log2(sum), 1 / LOG2_E, max), max,
                 sum);
    if constexpr (Problem::AMAX_S)
      gather_amax(p.amax_words(), empty ? 0 : total.peak * inverse);
  }

  // Runs beyond the edges too, at the nearest place inside, where it stores nothing.
  DEVICE auto write(const Problem &p, int column, Run<float, RUN> sums) {
    const int near = WIDTH % Problem::COLUMNS == 0 ? column : smaller(column, WIDTH - RUN);
    const bool inside = at.inside && near == column;
    UNROLL
    for (float &sum : sums.at) {
      sum *= factor;
      largest = inside ? float_maximum(largest, math_fabs(sum)) : largest;
      sum *= p.scale_o();
    }
    return p.finish(at.batch, at.head, at.query, near, sums, inside);
  }

  DEVICE void close(const Problem &p) const {
    if constexpr (Problem::AMAX_O)
      gather_amax(p.amax_words() + 1, empty ? 0 : largest);
  }
};

// Among the partial results, which are few enough for an int to count their rows.
template <class Problem> DEVICE i64 partial_row(const Problem &p, RowPlace at, int split) {
  return ((at.batch * p.heads() + at.head) * p.queries() + at.query) * p.splits() + split;
}

// Joins the splits in a fixed order. Each thread takes OUT_RUN columns of one row.
template <class Problem> DEVICE void attention_merge(const Problem &p) {
  constexpr int RUN = Problem::OUT_RUN, WIDTH = Problem::Values::WIDTH;
  constexpr u32 RUNS = larger(WIDTH / RUN, 1);
  const u32 index = block_index() * Problem::THREADS + thread_index(), row = index / RUNS;
  const RowPlace at = {int(row / p.queries() / p.heads()), int(row / p.queries() % p.heads()),
                       int(row % p.queries()), true};
  if (at.batch >= p.batches())
    return;
  const int column = index % RUNS * RUN;
  const RowTotal *parts = p.partial_totals() + partial_row(p, at, 0);
  RowTotal total;
  UNROLL_FOUR
  for (int split = 0; split < p.splits(); split++)
    total.max = float_maximum(total.max, parts[split].max);
  Run<float, RUN> sums = {};
  UNROLL_FOUR
  for (int split = 0; split < p.splits(); split++) {
    RowTotal part = parts[split];
    const float factor = part.raise(total.max);
    total.sum += part.sum, total.peak = float_maximum(total.peak, part.peak);
    UNROLL
    for (int i = 0; i < smaller(RUN, WIDTH); i++)
      sums[i] = multiply_add(p.partial_sums()[partial_row(p, at, split) * WIDTH + column + i],
                             factor, sums[i]);
  }
  RowWriter<Problem> writer;
  writer.open(p, at, total, column == 0);
  writer.write(p, column, sums);
  writer.close(p);
}

// One thread stores the gathered maxima, and leaves their words at zero for the next run.
template <class Problem> DEVICE void attention_amax(const Problem &p) {
  i32 *words = p.amax_words();
  p.finish_amax(bit_cast<float>(words[0]), bit_cast<float>(words[1]));
  words[0] = words[1] = 0;
}
