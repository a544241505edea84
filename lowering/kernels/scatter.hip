// Scatters without atomics. The updates are rows, called entries, and each goes to one row of the
// operand, its target. The thread of a target's first entry applies them all, in order, to RUN
// columns, so every run gives the same bits.
//
// A Problem has Int, THREADS, RUN, entries(), columns(), targets(), State, combine(), update(entry,
// column), current(target, column) and put(target, column, totals). An entry whose target is
// targets() is dropped.

template <class Problem, class States>
DEVICE void combine_into(const Problem &p, States &totals, const States &more) {
  UNROLL
  for (int i = 0; i < Problem::RUN; i++)
    totals[i] = p.combine(totals[i], more[i]);
}

// For entries that are few, or DISTINCT in their targets. target_of(entry) gives those.
template <class Problem> DEVICE void scatter_unsorted(const Problem &p) {
  using Int = typename Problem::Int;
  const Int runs = p.columns() / Problem::RUN;
  ROLLED
  for (Int i = Int(block_index()) * Problem::THREADS + thread_index(); i < p.entries() * runs;
       i += Int(block_count()) * Problem::THREADS) {
    const Int entry = i / runs, column = i % runs * Problem::RUN, target = p.target_of(entry);
    bool leads = target != p.targets();
    for (Int other = 0; !Problem::DISTINCT && other < entry; other++)
      leads &= p.target_of(other) != target;
    if (!leads)
      continue;
    auto totals = p.current(target, column);
    combine_into(p, totals, p.update(entry, column));
    ROLLED
    for (Int other = entry + 1; !Problem::DISTINCT && other < p.entries(); other++)
      if (p.target_of(other) == target)
        combine_into(p, totals, p.update(other, column));
    p.put(target, column, totals);
  }
}

// sorted() lists each target, as a0, with its entry, as a1. Unless CHUNK is 0, so many of those
// that share a target are combined beforehand, into partials(), which keeps every walk short.
template <class Problem, class Int>
DEVICE bool fills_chunk(const Problem &p, Int place, Int target) {
  return place + Problem::CHUNK <= p.entries() &&
         p.sorted()[place + Problem::CHUNK - 1].a0 == target;
}

template <class Problem> DEVICE void scatter_chunks(const Problem &p) {
  using Int = typename Problem::Int;
  const Int runs = p.columns() / Problem::RUN;
  ROLLED
  for (Int i = Int(block_index()) * Problem::THREADS + thread_index();
       i < p.entries() / Problem::CHUNK * runs; i += Int(block_count()) * Problem::THREADS) {
    const Int first = i / runs * Problem::CHUNK, column = i % runs * Problem::RUN,
              target = p.sorted()[first].a0;
    if (target == p.targets() || !fills_chunk(p, first, target))
      continue;
    auto totals = p.update(p.sorted()[first].a1, column);
    UNROLL_FOUR
    for (int j = 1; j < Problem::CHUNK; j++)
      combine_into(p, totals, p.update(p.sorted()[first + j].a1, column));
    p.partials()[i] = totals;
  }
}

template <class Problem> DEVICE void scatter_sorted(const Problem &p) {
  using Int = typename Problem::Int;
  constexpr int CHUNK = Problem::CHUNK;
  const Int runs = p.columns() / Problem::RUN;
  ROLLED
  for (Int i = Int(block_index()) * Problem::THREADS + thread_index(); i < p.entries() * runs;
       i += Int(block_count()) * Problem::THREADS) {
    Int place = i / runs;
    const Int column = i % runs * Problem::RUN, target = p.sorted()[place].a0;
    if (target == p.targets() || (place && p.sorted()[place - 1].a0 == target))
      continue;
    auto totals = p.current(target, column);
    while (place < p.entries() && p.sorted()[place].a0 == target) {
      if constexpr (CHUNK > 0)
        if (place % CHUNK == 0 && fills_chunk(p, place, target)) {
          combine_into(p, totals, p.partials()[place / CHUNK * runs + i % runs]);
          place += CHUNK;
          continue;
        }
      combine_into(p, totals, p.update(p.sorted()[place++].a1, column));
    }
    p.put(target, column, totals);
  }
}
