// What factorisations and solves share: matrices with any strides, and the blocks' jobs.
//
// Each of their Problems has:
//   Element, THREADS
//   Int, ONE_JOB, jobs()     what counts jobs and matrices, and whether each job has its own block
//   source(batch)            what the op reads, and
//   target(batch)            where it writes, which may be the same
//   is_first()               whether this launch's elements are still in the source

template <class T> DEVICE T conjugate(T x) { return x; }
template <class T> DEVICE Complex<T> conjugate(Complex<T> z) { return {z.real, -z.imag}; }
template <class T> DEVICE T scaled(T x, T scale) { return x * scale; }
template <class T> DEVICE Complex<T> scaled(Complex<T> z, T scale) {
  return {z.real * scale, z.imag * scale};
}

// The value of another lane. The whole wave calls this.
template <class T> DEVICE T value_of_lane(T value, int lane) {
  constexpr int WORDS = sizeof(T) / 4;
  Run<u32, WORDS> words = bit_cast<Run<u32, WORDS>>(value);
  UNROLL
  for (int i = 0; i < WORDS; i++)
    words[i] = word_of_lane(words[i], lane);
  return bit_cast<T>(words);
}

template <class T, int N> DEVICE void store_run(T *to, const Run<T, N> &run) {
  if constexpr (sizeof run == 16)
    store_global(to, bit_cast<Bits128>(run));
  else
    store<sizeof run>(to, run);
}

// A column's elements are nearer to each other than a row's if BY_COLUMNS. That way, each RUN of
// them is one aligned access, and no edge cuts it.
template <class T, class Offset, bool COLUMN_MAJOR, int LONGEST_RUN> struct Strided {
  static constexpr bool BY_COLUMNS = COLUMN_MAJOR;
  static constexpr int RUN = LONGEST_RUN;
  T *data;
  Offset row_stride, column_stride;

  DEVICE T *at(Offset i, Offset j) const { return data + (i * row_stride + j * column_stride); }
  DEVICE Strided from(Offset i, Offset j) const { return {at(i, j), row_stride, column_stride}; }

  template <bool DOWN, int N>
  static constexpr int PIECE = DOWN != BY_COLUMNS ? 1
                               : RUN < N          ? RUN
                                                  : N;

  // N elements from (i, j), down the column or along the row. An access that does not start
  // `inside` gives zeros.
  template <bool DOWN, int N, class Inside>
  DEVICE Run<T, N> read(int i, int j, Inside inside) const {
    constexpr int WIDTH = PIECE<DOWN, N>;
    Run<Run<T, WIDTH>, N / WIDTH> pieces = {};
    UNROLL
    for (int e = 0; e < N; e += WIDTH)
      if (inside(i + DOWN * e, j + !DOWN * e))
        pieces[e / WIDTH] = load<WIDTH, WIDTH * sizeof(T)>(from(i, j).at(DOWN * e, !DOWN * e));
    return bit_cast<Run<T, N>>(pieces);
  }

  // The same for a store, but it leaves each element alone that is not `wanted`.
  template <bool DOWN, int N, class Wanted>
  DEVICE void write(int i, int j, const Run<T, N> &run, Wanted wanted) const {
    constexpr int WIDTH = PIECE<DOWN, N>;
    const auto wants = [&](int e) { return wanted(i + DOWN * e, j + !DOWN * e); };
    UNROLL
    for (int e = 0; e < N; e += WIDTH) {
      T *to = from(i, j).at(DOWN * e, !DOWN * e);
      const bool whole = wants(e) && wants(e + WIDTH - 1);
      if (whole)
        store_run(to, run_from<WIDTH>(run.at + e));
      UNROLL
      for (int more = 0; WIDTH > 1 && more < WIDTH; more++)
        if (!whole && wants(e + more))
          to[more] = run[e + more];
    }
  }
};

// The source if `is_first` or ALWAYS_FIRST, and otherwise the target.
template <bool ALWAYS_FIRST = false, class Problem>
DEVICE auto latest(const Problem &p, typename Problem::Int batch, bool is_first) {
  using Source = decltype(p.source(0));
  using Target = decltype(p.target(0));
  constexpr bool ALIKE = Source::BY_COLUMNS == Target::BY_COLUMNS;
  using Either =
      Strided<typename Problem::Element, decltype(Source().row_stride + Target().row_stride),
              Target::BY_COLUMNS, ALIKE ? smaller(Source::RUN, Target::RUN) : 1>;
  const Source a = p.source(batch);
  const Target b = p.target(batch);
  if constexpr (ALWAYS_FIRST)
    return a;
  else
    return is_first ? Either{a.data, a.row_stride, a.column_stride}
                    : Either{b.data, b.row_stride, b.column_stride};
}

template <class Problem, class Job> DEVICE void for_each_job(const Problem &p, Job job) {
  follow_earlier_launch();
  if constexpr (Problem::ONE_JOB) {
    job(block_index());
  } else {
    ROLLED
    for (i64 i = block_index(); i < p.jobs(); i += block_count()) {
      job(i);
      block_barrier();
    }
  }
}
