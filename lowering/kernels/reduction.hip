// Reductions. The kept dimensions count rows, and the reduced ones columns.
//
// The order of combining depends on nothing but the sizes, so every run gives the same bits. Where
// rows are too few to fill the device, each is cut into slices, whose partial results a second
// launch combines.
//
// A Problem has Int, THREADS, RUN, rows(), columns(), slices(), and combine() for each of its
// Partial types.

// Combines the partials of the threads whose indices differ only in bits from LOW up to HIGH, and
// gives the result to each. The whole block calls this.
template <int LOW, int HIGH, class Problem, class Partial>
DEVICE Partial all_reduce(const Problem &p, Partial partial) {
  UNROLL
  for (int mask = LOW; mask < smaller(HIGH, WAVE); mask *= 2) {
    const Partial other = exchange(partial, mask);
    const bool second = lane_index() & mask;
    partial = p.combine(second ? other : partial, second ? partial : other);
  }
  if constexpr (HIGH > WAVE) {
    constexpr int WAVES = HIGH / WAVE;
    auto &slots = shared_memory<Partial[Problem::THREADS / WAVE][LOW]>();
    const int wave = wave_index(), first = wave / WAVES * WAVES;
    if (lane_index() < LOW)
      slots[wave][lane_index()] = partial;
    block_barrier();
    partial = slots[first][lane_index() % LOW];
    UNROLL
    for (int i = 1; i < WAVES; i++)
      partial = p.combine(partial, slots[first + i][lane_index() % LOW]);
    block_barrier();
  }
  return partial;
}

// Columns from `begin` up to `end`, in multiples of STEP.
template <class Int> struct Slice {
  Int index, begin, end;
};

template <int STEP, class Problem, class Int>
DEVICE Slice<Int> slice_of(const Problem &p, Int index) {
  if (p.slices() == 1)
    return {0, 0, p.columns()};
  const Int length = (ceil_divide(p.columns(), STEP) + p.slices() - 1) / p.slices() * STEP;
  return {index, index * length, smaller((index + 1) * length, p.columns())};
}

// For columns that are contiguous. A team of TEAM threads in each of CLUSTER blocks takes a row,
// and apply(row, inside, member, slice) does all that the fusion does with it. Teams past the last
// row repeat it and store nothing, since every thread must reach the barriers.
template <class Problem> DEVICE void row_reduction(const Problem &p) {
  using Int = typename Problem::Int;
  constexpr int TEAM = Problem::TEAM, TEAMS = Problem::THREADS / TEAM, CLUSTER = Problem::CLUSTER;
  const int member = block_index() % CLUSTER * TEAM + thread_index() % TEAM;
  ROLLED
  for (Int i = block_index() / CLUSTER; i < ceil_divide(p.rows(), TEAMS) * p.slices();
       i += block_count() / CLUSTER) {
    const Int row = i / p.slices() * TEAMS + (TEAMS > 1 ? thread_index() / TEAM : 0);
    p.apply(smaller(row, p.rows() - 1), row < p.rows(), member,
            slice_of<TEAM * Problem::RUN>(p, i % p.slices()));
  }
}

// For rows that are contiguous. LANES threads lie side by side, each with RUN rows, and the rest
// of the block shares out the columns. A Problem also has seed0(), accumulate(row, column,
// partials) and finish(row, slice, partials).
template <class Problem> DEVICE void column_reduction(const Problem &p) {
  using Int = typename Problem::Int;
  constexpr int RUN = Problem::RUN, LANES = Problem::LANES, DEPTH = Problem::THREADS / LANES;
  const Int groups = ceil_divide(p.rows(), LANES * RUN);
  ROLLED
  for (Int i = block_index(); i < groups * p.slices(); i += block_count()) {
    const Int row = (i % groups * LANES + thread_index() % LANES) * RUN;
    const Slice<Int> slice = slice_of<DEPTH>(p, i / groups);
    Run<decltype(p.seed0()), RUN> partials;
    UNROLL
    for (int j = 0; j < RUN; j++)
      partials[j] = p.seed0();
    if (row < p.rows()) {
      UNROLL_FOUR
      for (Int column = slice.begin + thread_index() / LANES; column < slice.end; column += DEPTH)
        p.accumulate(row, column, partials);
    }
    UNROLL
    for (int j = 0; j < RUN; j++)
      partials[j] = all_reduce<LANES, Problem::THREADS>(p, partials[j]);
    if (row < p.rows() && thread_index() < LANES)
      p.finish(row, slice.index, partials);
  }
}
