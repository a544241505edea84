// Adds up the slices of a product that was split along k, always in the same order, and finishes
// it.
//
// A Problem has Sum, PRODUCTS, SPLIT, batches(), m(), n() and finish() as a gemm's has, and:
//   THREADS
//   LANES                                         how many threads share a run's slices
//   partial(slice, product, batch, row, column)   OUT_RUN sums

template <class Sum, int RUN> DEVICE void add_to(Run<Sum, RUN> &sums, const Run<Sum, RUN> &more) {
  UNROLL
  for (int i = 0; i < RUN; i++)
    sums[i] = op_add(sums[i], more[i]);
}

template <class Problem> DEVICE void gemm_merge(const Problem &p) {
  constexpr int RUN = Problem::OUT_RUN, LANES = Problem::LANES, SPLIT = Problem::SPLIT;
  constexpr int TURNS = ceil_divide(SPLIT, LANES);
  using Sums = Run<typename Problem::Sum, RUN>;
  const u32 thread = block_index() * Problem::THREADS + thread_index();
  const u32 first = thread / LANES * RUN, rows = first / u32(p.n());
  const int batch = rows / u32(p.m()), row = rows % u32(p.m()), column = first % u32(p.n());
  const bool inside = batch < p.batches();
  follow_earlier_launch();

  Sums sums[Problem::PRODUCTS] = {};
  UNROLL
  for (int product = 0; product < Problem::PRODUCTS; product++) {
    _Pragma("unroll 16") for (int turn = 0; turn < TURNS; turn++) {
      const int slice = turn * LANES + thread % LANES;
      add_to(sums[product],
             inside && slice < SPLIT ? p.partial(slice, product, batch, row, column) : Sums{});
    }
    if constexpr (LANES > 1) {
      UNROLL
      for (int mask = 1; mask < LANES; mask *= 2)
        add_to(sums[product], exchange(sums[product], mask));
    }
  }
  if (inside && thread % LANES == 0)
    p.finish(batch, row, column, sums, true);
}
