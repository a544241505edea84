// Copies a gemm's operand into lines that the copy engine can load.
//
// A Problem has Element, Int, THREADS, batches(), lines(), length() and pitch(), and:
//   read(batch, row, k)    RUN elements, along k, or along the rows if READS_TRANSPOSED
//   TRANSPOSED             whether the copy's lines run along the rows, rather than along k
//   copy()                 its first element
// Each thread stores 16 bytes of a line, or of RUN lines if it reads across them.

template <class Problem> DEVICE void gemm_pack(const Problem &p) {
  using T = typename Problem::Element;
  using Int = typename Problem::Int;
  using Count = Choose<sizeof(Int) == 4, u32, u64>;
  constexpr int CHUNK = 16 / sizeof(T), RUN = Problem::RUN;
  constexpr bool TURNS = Problem::READS_TRANSPOSED != Problem::TRANSPOSED;
  constexpr int LINES = TURNS ? RUN : 1;
  // Neighbouring threads fill a line, or if they turn, 64 bytes of each so that reads are long too.
  const Count across = TURNS ? 4 : p.pitch() / CHUNK, down = p.lines() / LINES;
  const Count bands = p.pitch() / CHUNK / across;
  follow_earlier_launch();
  ROLLED
  for (Count i = Count(block_index()) * Problem::THREADS + thread_index();
       i < across * down * bands * p.batches(); i += Count(block_count()) * Problem::THREADS) {
    const Int batch = i / across / down / bands, line = i / across % down * LINES;
    const Int first = (i / across / down % bands * across + i % across) * CHUNK;
    if (first >= p.length())
      continue;
    Run<T, CHUNK> chunks[LINES];
    UNROLL
    for (int along = 0; along < CHUNK; along += TURNS ? 1 : RUN) {
      Run<T, RUN> run = {};
      if (first + along < p.length())
        run = Problem::TRANSPOSED ? p.read(batch, first + along, line)
                                  : p.read(batch, line, first + along);
      UNROLL
      for (int j = 0; j < RUN; j++)
        (TURNS ? chunks[j % LINES][along] : chunks[0][along + j]) = run[j];
    }
    UNROLL
    for (int j = 0; j < LINES; j++)
      store<16>(p.copy() + (i64(batch) * p.lines() + line + j) * p.pitch() + first, chunks[j]);
  }
}
