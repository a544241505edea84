// Zeroes `info`, for the entries that no matrix has, and for matrices without elements.
template <class Problem> DEVICE void cholesky_clear(const Problem &p) {
  ROLLED
  for (i64 i = block_index() * Problem::THREADS + thread_index(); i < p.entries();
       i += block_count() * Problem::THREADS)
    *p.info(i) = 0;
}
