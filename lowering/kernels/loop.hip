// One thread for each run of consecutive elements.
//
// A Problem has Int, THREADS, RUN, count() and apply_run(first), for RUN elements.
// If HAS_TAIL, apply_one(i) does those that fill no run.

template <class Problem> DEVICE void loop(const Problem &p) {
  using Int = typename Problem::Int;
  const Int first = Int(block_index()) * Problem::THREADS + thread_index(),
            runs = p.count() / Problem::RUN;
  ROLLED
  for (Int i = first; i < runs; i += Int(block_count()) * Problem::THREADS)
    p.apply_run(i * Problem::RUN);
  if constexpr (Problem::HAS_TAIL)
    if (first < p.count() % Problem::RUN)
      p.apply_one(runs * Problem::RUN + first);
}
