// Cumulative reductions. DEPTH threads share a row, and take it in steps of EACH elements a thread.
// If ACROSS, neighbouring threads have neighbouring rows. Where rows are too few to fill the
// device, each is cut into SLICES of SPAN elements, and an earlier launch finds their TOTALS.
//
// A Problem has Int, THREADS, LENGTH, rows(), State, initial(), then(earlier, later), element(row,
// place) and finish(row, place, state), and with slices, totals().

template <class Problem> DEVICE void scan(const Problem &p) {
  using Int = typename Problem::Int;
  using State = typename Problem::State;
  constexpr int THREADS = Problem::THREADS, DEPTH = Problem::DEPTH, EACH = Problem::EACH,
                SLICES = Problem::SLICES, ROWS = THREADS / DEPTH,
                APART = Problem::ACROSS ? ROWS : 1;
  constexpr Int LENGTH = Problem::LENGTH, SPAN = Problem::SPAN;
  const int thread = thread_index(), depth = thread / APART % DEPTH;
  auto &slots = shared_memory<State[THREADS]>();
  ROLLED
  for (Int i = block_index(); i < ceil_divide(p.rows(), ROWS) * SLICES; i += block_count()) {
    // Threads past the last row or element repeat it, since all must reach the barriers.
    const Int wanted = i / SLICES * ROWS + (Problem::ACROSS ? thread % ROWS : thread / DEPTH),
              row = smaller(wanted, p.rows() - 1), begin = i % SLICES * SPAN;
    State carried = p.initial();
    if constexpr (SLICES > 1 && !Problem::TOTALS) {
      UNROLL_FOUR
      for (int slice = 0; slice < i % SLICES; slice++)
        carried = p.then(carried, p.totals()[row * SLICES + slice]);
    }
    ROLLED
    for (Int step = begin; step < smaller(begin + SPAN, LENGTH); step += DEPTH * EACH) {
      const Int first = step + depth * EACH;
      State own[EACH];
      UNROLL
      for (int j = 0; j < EACH; j++) {
        own[j] = p.element(row, smaller(first + j, LENGTH - 1));
        if (j)
          own[j] = p.then(own[j - 1], own[j]);
      }
      State total = slots[thread] = own[EACH - 1];
      block_barrier();
      UNROLL
      for (int distance = 1; distance < DEPTH; distance *= 2) {
        if (depth >= distance)
          total = p.then(slots[thread - distance * APART], total);
        block_barrier();
        slots[thread] = total;
        block_barrier();
      }
      if constexpr (!Problem::TOTALS) {
        const State before = depth ? p.then(carried, slots[thread - APART]) : carried;
        UNROLL
        for (int j = 0; j < EACH; j++)
          if (wanted == row && first + j < LENGTH)
            p.finish(row, first + j, p.then(before, own[j]));
      }
      // The initial value is no part of a slice's total.
      total = slots[thread + (DEPTH - 1 - depth) * APART];
      carried = Problem::TOTALS && step == begin ? total : p.then(carried, total);
      block_barrier();
    }
    if constexpr (Problem::TOTALS)
      if (wanted == row && !depth)
        p.totals()[row * SLICES + i % SLICES] = carried;
  }
}
