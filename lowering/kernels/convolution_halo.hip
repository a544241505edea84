// A convolution of two axes and few channels, whose runs are too short to load one tap at a time.
//
// A block keeps its filter in shared memory, and takes tiles of HEIGHT x 16 positions. For each
// line of the input under a tile, it lays out what the 16 windows cover. Every line of the filter
// then finds its fragments there, so an element is loaded once for all the taps above one another.
//
// A Problem has Element, Sum, m(), n() and finish() as a gemm's has, and:
//   HEIGHT, BN                 a tile's lines of positions, and its columns
//   CHANNELS, RUN
//   down(), across()           the window along each axis
//   input(line, element, channel)    RUN channels; the lines of all images count on
//   filter(0, column, k)             a Run of one; k counts the taps, and within each the channels

struct HaloAxis {
  int size, positions, taps, stride, dilation, low;

  DEVICE constexpr int element(int position, int tap) const {
    return position * stride + tap * dilation - low;
  }
  DEVICE bool has(int element) const { return u32(element) < u32(size); }
};

constexpr int HALO_THREADS = 256;

// The tile layer's operand A. Along k it has the filter's lines, each in whole chunks.
template <class Problem> struct HaloTile {
  using T = typename Problem::Element;
  static constexpr int CHUNK = 16 / sizeof(T), LENGTH = Problem::across().taps * Problem::CHANNELS;
  static constexpr int CHUNKS = (LENGTH + CHUNK - 1) / CHUNK, TAPS = Problem::down().taps;
  static constexpr int STRIDE = Problem::down().stride, DILATION = Problem::down().dilation;
  static constexpr int LINES = (Problem::HEIGHT - 1) * STRIDE + (TAPS - 1) * DILATION + 1;
  static constexpr int DEPTH = (TAPS * CHUNKS + 7) / 8 * 8 * CHUNK, ZEROS = LINES * CHUNKS;
  // The last holds zeros, for the depth past the filter. The next line could hold an infinity.
  Bits128 chunks[LINES * CHUNKS + 1][16];

  DEVICE T *at(u32 row, u32 k, u32 more_rows = 0, u32 more_k = 0) {
    const u32 chunk = k / CHUNK + more_k / CHUNK;
    const u32 line = (row / 16 + more_rows / 16) * STRIDE + chunk / CHUNKS * (DILATION - 1);
    Bits128 *place = chunks[chunk < TAPS * CHUNKS ? line * CHUNKS + chunk : ZEROS];
    return reinterpret_cast<T *>(place + row % 16 + more_rows % 16) + k % CHUNK + more_k % CHUNK;
  }
};

template <class Problem> struct HaloConvolution {
  using T = typename Problem::Element;
  using Sum = typename Problem::Sum;
  using F = Fragment<T, Sum>;
  using Input = HaloTile<Problem>;
  static constexpr int CHUNK = Input::CHUNK, CHUNKS = Input::CHUNKS, BN = Problem::BN;
  static constexpr int HEIGHT = Problem::HEIGHT, DOWN = HEIGHT / (HALO_THREADS / WAVE);
  using Sums = typename F::Sums[DOWN][BN / 16];

  struct Shared {
    SharedTile<T, BN, Input::DEPTH> filter;
    Input input;
  };
  static_assert(sizeof(Shared) == Problem::SHARED_BYTES);

  const Problem &p;
  Shared &shared;
  const int first_column, first_line = wave_index() * DOWN;

  DEVICE void load_filter() const {
    constexpr u32 ALL = Input::DEPTH / CHUNK;
    UNROLL_FOUR
    for (u32 i = thread_index(); i < BN * ALL; i += HALO_THREADS) {
      const int column = i / ALL, tap = i % ALL / CHUNKS, first = i % ALL % CHUNKS * CHUNK;
      Run<T, CHUNK> chunk = {};
      UNROLL
      for (int j = 0; j < CHUNK; j++)
        if (first_column + column < p.n() && tap < Input::TAPS && first + j < Input::LENGTH)
          chunk[j] = p.filter(0, first_column + column, tap * Input::LENGTH + first + j)[0];
      store<16>(shared.filter.at(column, i % ALL * CHUNK), chunk);
    }
    if (thread_index() < 16)
      shared.input.chunks[Input::ZEROS][thread_index()] = Bits128{};
  }

  // A thread takes one window's part of a line at a time.
  DEVICE void load_input(int image, int top, int left) const {
    constexpr int RUN = Problem::RUN, CHANNELS = Problem::CHANNELS, AT_ONCE = HALO_THREADS / 16;
    const int window = thread_index() % 16;
    UNROLL_FOUR
    for (int first = 0; first < Input::LINES; first += AT_ONCE) {
      const int line = first + thread_index() / 16, y = Problem::down().element(top, 0) + line;
      Run<Run<T, CHUNK>, CHUNKS> chunks = {};
      UNROLL
      for (int i = 0; i < Input::LENGTH; i += RUN) {
        const int x = Problem::across().element(left + window, i / CHANNELS);
        Run<T, RUN> run = {};
        if (line < Input::LINES && Problem::down().has(y) && Problem::across().has(x))
          run = p.input(image * Problem::down().size + y, x, i % CHANNELS);
        UNROLL
        for (int j = 0; j < RUN; j++)
          chunks[i / CHUNK][i % CHUNK + j] = run[j];
      }
      UNROLL
      for (int i = 0; i < CHUNKS; i++)
        if (line < Input::LINES)
          shared.input.chunks[line * CHUNKS + i][window] = bit_cast<Bits128>(chunks[i]);
    }
  }

  DEVICE void multiply(Sums &sums) const {
    for_each_step<F, Input::DEPTH>([&](int step) {
      typename F::A a[DOWN];
      UNROLL
      for (int i = 0; i < DOWN; i++)
        a[i] = F::load_a(shared.input, 16 * first_line, 16 * i, step);
      UNROLL
      for (int j = 0; j < BN / 16; j++) {
        const typename F::B b = F::load_b(shared.filter, 0, 16 * j, step);
        UNROLL
        for (int i = 0; i < DOWN; i++)
          F::multiply(sums[i][j], a[i], b);
      }
    });
  }

  DEVICE void finish(const Sums &sums, int image, int top, int left) const {
    constexpr int RUN = Problem::OUT_RUN;
    constexpr int HIGH = Problem::down().positions, WIDE = Problem::across().positions;
    UNROLL
    for (int n = 0; n < DOWN * BN / 16 * F::SUMS; n += RUN) {
      const int i = n / F::SUMS / (BN / 16), j = n / F::SUMS % (BN / 16), first = n % F::SUMS;
      const int y = top + first_line + i, x = left + F::row(first & ~3);
      const int column = first_column + 16 * j + F::column(first & ~3) + (first & 3);
      Run<Sum, RUN> run;
      UNROLL
      for (int e = 0; e < RUN; e++)
        run[e] = sums[i][j][first + e];
      if ((HIGH % HEIGHT == 0 || y < HIGH) && (WIDE % 16 == 0 || x < WIDE) &&
          (p.n() % BN == 0 || column < p.n()))
        p.finish(0, (image * HIGH + y) * WIDE + x, column, &run, true);
    }
  }
};

// The blocks are a multiple of the stripes of columns.
template <class Problem> DEVICE void convolution_halo(const Problem &p) {
  using Convolution = HaloConvolution<Problem>;
  constexpr int HIGH = Problem::down().positions, WIDE = Problem::across().positions;
  constexpr u32 DOWN = ceil_divide(HIGH, Problem::HEIGHT), ACROSS = ceil_divide(WIDE, 16);
  const u32 stripes = ceil_divide(p.n(), Problem::BN),
            tiles = p.m() / (HIGH * WIDE) * DOWN * ACROSS;
  const Convolution convolution = {p, shared_memory<typename Convolution::Shared>(),
                                   int(block_index() % stripes * Problem::BN)};
  follow_earlier_launch();
  convolution.load_filter();
  ROLLED
  for (u32 tile = block_index() / stripes; tile < tiles; tile += block_count() / stripes) {
    const int image = tile / ACROSS / DOWN, top = tile / ACROSS % DOWN * Problem::HEIGHT;
    const int left = tile % ACROSS * 16;
    convolution.load_input(image, top, left);
    block_barrier();
    typename Convolution::Sums sums = {};
    convolution.multiply(sums);
    block_barrier();
    convolution.finish(sums, image, top, left);
  }
}
