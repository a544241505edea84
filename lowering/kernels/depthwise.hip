// Convolutions whose groups are too small for a matrix instruction, on plain multiply-adds.
//
// A thread has RUN consecutive features of a small tile of positions. It loads the patch of the
// input under that tile once, a row at a time, and uses each element for every tap that it meets.
// Taps that do not fit in registers, and a group's input features, are the steps of a loop.
//
// A Problem has:
//   Int, Sum, THREADS, RUN
//   FEATURES, DEPTH                  the output's features, and the inputs of each
//   Planes, Rows, Columns            a DepthwiseAxis each. Planes is neither tiled nor unrolled
//   AHEAD                            how many rows of a patch are loaded before the first is used
//   images()
//   input(image, feature, depth, plane, row, column)     a Run, as it is stored

// At a position, a tap reads the input at (position STRIDE + tap DILATION - LOW) / HOLES, if that
// is a whole number under SIZE. TAPS of the WINDOW are unrolled: all, or one.
template <int SIZE_, int POSITIONS_, int WINDOW_, int STRIDE, int DILATION, int LOW, int HOLES,
          int TILE_, int SPACING_, int TAPS_>
struct DepthwiseAxis {
  static constexpr int SIZE = SIZE_, POSITIONS = POSITIONS_, WINDOW = WINDOW_;
  // A tile's positions lie SPACING apart, which lets those of a dilated window share their inputs.
  static constexpr int TILE = TILE_, SPACING = SPACING_, TAPS = TAPS_;
  static constexpr int STEPS = WINDOW / TAPS, SPAN = TILE * SPACING;
  static constexpr int TILES = POSITIONS / SPAN * SPACING + smaller(POSITIONS % SPAN, SPACING);
  // The patch has SLOTS inputs, UNIT apart. The tile's positions are ADVANCE taps apart.
  static constexpr int UNIT = TAPS > 1 ? DILATION : HOLES > 1 ? 1 : STRIDE;
  static constexpr int ADVANCE = int(i64(SPACING) * STRIDE / UNIT);
  // Tiles of unrolled taps all start at the same place between two holes.
  static constexpr int PHASE = TAPS > 1 || TILE > 1 ? (-LOW % HOLES + HOLES) % HOLES : 0;
  static constexpr int SLOTS = ((TILE - 1) * ADVANCE + TAPS - 1 + PHASE) / HOLES + 1;

  static DEVICE int first_position(int tile) { return tile / SPACING * SPAN + tile % SPACING; }
  static DEVICE bool has_position(int position) {
    return POSITIONS % SPAN == 0 || position < POSITIONS;
  }
  // Where the patch starts in the input. On a hole, that is far outside it.
  static DEVICE int origin(int position, int tap) {
    const int at = position * STRIDE + tap * DILATION - LOW - PHASE;
    return at % HOLES ? -(1 << 30) : at / HOLES;
  }
  static DEVICE bool has_input(int at) { return u32(at) < u32(SIZE); }
  // The slot that the tile's position i reads by this tap, and the other way. Or -1.
  static DEVICE int slot_for(int i, int tap) {
    const int at = i * ADVANCE + tap + PHASE;
    return at % HOLES ? -1 : at / HOLES;
  }
  static DEVICE int position_for(int slot, int tap) {
    const int at = slot * HOLES - PHASE - tap;
    return at < 0 || at % ADVANCE || at / ADVANCE >= TILE ? -1 : at / ADVANCE;
  }
  static DEVICE int last_slot(int i) { return (i * ADVANCE + TAPS - 1 + PHASE) / HOLES; }
};

// Takes the fastest-changing digit off a number.
template <int BASE, class Int> DEVICE int take_digit(Int &number) {
  using Unsigned = Choose<sizeof(Int) == 4, u32, u64>;
  const int digit = int(Unsigned(number) % BASE);
  number = Int(Unsigned(number) / BASE);
  return digit;
}

// The first taps of a step, and the input feature that it reads of each group.
template <class P> struct DepthwiseStep {
  static constexpr int COUNT = P::DEPTH * P::Planes::STEPS * P::Rows::STEPS * P::Columns::STEPS;
  int depth, column, row, plane;

  DEVICE explicit DepthwiseStep(int number)
      : depth(take_digit<P::DEPTH>(number)), column(take_digit<P::Columns::STEPS>(number)),
        row(take_digit<P::Rows::STEPS>(number)), plane(take_digit<P::Planes::STEPS>(number)) {}
};

// A thread's first feature, and its tile's first position.
template <class P> struct DepthwisePlace {
  static constexpr int RUNS = P::FEATURES / P::RUN;
  static constexpr int TILES = P::Planes::TILES * P::Rows::TILES * P::Columns::TILES;
  typename P::Int image;
  int feature, plane, row, column;

  // Neighbouring numbers go along INNER axes before they go along the features.
  template <int INNER> static DEVICE DepthwisePlace of(typename P::Int number) {
    int run = INNER == 0 ? take_digit<RUNS>(number) : 0;
    const int column = P::Columns::first_position(take_digit<P::Columns::TILES>(number));
    run = INNER == 1 ? take_digit<RUNS>(number) : run;
    const int row = P::Rows::first_position(take_digit<P::Rows::TILES>(number));
    const int plane = take_digit<P::Planes::TILES>(number);
    run = INNER == 3 ? take_digit<RUNS>(number) : run;
    return {number, run * P::RUN, plane, row, column};
  }
};

// A Run as whole registers, so that nothing waits for a load in order to take it apart.
template <class R> struct Held {
  using Exact = Choose<sizeof(R) < 4, Bits<sizeof(R)>, Run<u32, (sizeof(R) + 3) / 4>>;
  Choose<sizeof(R) < 4, u32, Exact> words;

  static DEVICE Held from(const R &run) { return {bit_cast<Exact>(run)}; }
  template <class Sum, int N> DEVICE Run<Sum, N> widened() const {
    const R run = bit_cast<R>(Exact(words));
    Run<Sum, N> wide;
    UNROLL
    for (int i = 0; i < N; i++)
      wide[i] = Sum(widen(run[i]));
    return wide;
  }
};

template <class Sum, int N>
DEVICE void add_products(Run<Sum, N> &sums, const Run<Sum, N> &a, const Run<Sum, N> &b) {
  UNROLL
  for (int i = 0; i < N; i++)
    sums[i] = multiply_add(a[i], b[i], sums[i]);
}

// Calls meet(i, j, row tap, column tap, inputs) for each position of the tile and each unrolled
// tap, and end_row(i) after the last call for that row.
template <class P, class Meet, class EndRow>
DEVICE void sweep_patch(const P &p, const DepthwisePlace<P> &at, const DepthwiseStep<P> &step,
                        Meet meet, EndRow end_row) {
  using Rows = typename P::Rows;
  using Columns = typename P::Columns;
  using Inputs = Held<decltype(p.input(0, 0, 0, 0, 0, 0))>;
  const int plane = P::Planes::origin(at.plane, step.plane);
  const int top = Rows::origin(at.row, step.row), left = Columns::origin(at.column, step.column);
  Inputs patch[Rows::SLOTS][Columns::SLOTS] = {};
  const auto load_row = [&](int r) {
    UNROLL
    for (int c = 0; c < Columns::SLOTS; c++) {
      const int row = top + r * Rows::UNIT, column = left + c * Columns::UNIT;
      if (P::Planes::has_input(plane) & Rows::has_input(row) & Columns::has_input(column))
        patch[r][c] = Inputs::from(p.input(at.image, at.feature, step.depth, plane, row, column));
    }
  };

  UNROLL
  for (int r = 0; r < smaller(P::AHEAD - 1, Rows::SLOTS); r++)
    load_row(r);
  UNROLL
  for (int r = 0; r < Rows::SLOTS; r++) {
    if (r + P::AHEAD - 1 < Rows::SLOTS)
      load_row(r + P::AHEAD - 1);
    Run<typename P::Sum, P::RUN> inputs[Columns::SLOTS];
    UNROLL
    for (int c = 0; c < Columns::SLOTS; c++)
      inputs[c] = patch[r][c].template widened<typename P::Sum, P::RUN>();
    // Nearly every turn of these loops leaves code. With many that do not, compiling takes minutes.
    UNROLL
    for (int row_tap = 0; row_tap < Rows::TAPS; row_tap++) {
      const int i = Rows::position_for(r, row_tap);
      UNROLL
      for (int n = 0; n < Columns::TILE * Columns::TAPS; n++) {
        const int j = n % Columns::TILE, tap = n / Columns::TILE, c = Columns::slot_for(j, tap);
        if (i >= 0 && c >= 0)
          meet(i, j, row_tap, tap, inputs[c]);
      }
    }
    UNROLL
    for (int i = 0; i < Rows::TILE; i++)
      if (Rows::last_slot(i) == r)
        end_row(i);
  }
}

// The forward convolution, which with holes is also the gradient of the input. It also needs:
//   INNER                                                    see DepthwisePlace
//   weights(feature, depth, plane, row, column)              a Run, for these taps
//   finish(image, feature, plane, row, column, sums, inside) the epilogue. It stores if `inside`
template <class P> DEVICE void depthwise_tile(const P &p, const DepthwisePlace<P> &at) {
  using Rows = typename P::Rows;
  using Columns = typename P::Columns;
  using Sums = Run<typename P::Sum, P::RUN>;
  using Weights = Held<decltype(p.weights(0, 0, 0, 0, 0))>;
  constexpr int STEPS = DepthwiseStep<P>::COUNT;
  Sums sums[Rows::TILE][Columns::TILE] = {};
  const auto finish_row = [&](int i) {
    UNROLL
    for (int j = 0; j < Columns::TILE; j++) {
      const int row = at.row + i * Rows::SPACING, column = at.column + j * Columns::SPACING;
      const bool has_row = Rows::has_position(row), has_column = Columns::has_position(column);
      p.finish(at.image, at.feature, at.plane, has_row ? row : at.row,
               has_column ? column : at.column, sums[i][j], has_row && has_column);
    }
  };

  ROLLED
  for (int number = 0; number < STEPS; number++) {
    const DepthwiseStep<P> step(number);
    Sums weights[Rows::TAPS][Columns::TAPS];
    UNROLL
    for (int i = 0; i < Rows::TAPS * Columns::TAPS; i++) {
      const int r = i / Columns::TAPS, c = i % Columns::TAPS;
      weights[r][c] = Weights::from(p.weights(at.feature, step.depth, step.plane, step.row + r,
                                              step.column + c))
                          .template widened<typename P::Sum, P::RUN>();
    }
    sweep_patch(
        p, at, step,
        [&](int i, int j, int r, int c, const Sums &inputs) {
          add_products(sums[i][j], inputs, weights[r][c]);
        },
        [&](int i) {
          if (STEPS == 1)
            finish_row(i);
        });
  }
  UNROLL
  for (int i = 0; STEPS > 1 && i < Rows::TILE; i++)
    finish_row(i);
}

template <class P> DEVICE void depthwise(const P &p) {
  using Int = typename P::Int;
  using Place = DepthwisePlace<P>;
  ROLLED
  for (Int number = Int(block_index()) * P::THREADS + thread_index();
       number < p.images() * Place::TILES * Place::RUNS; number += Int(block_count()) * P::THREADS)
    depthwise_tile(p, Place::template of<P::INNER>(number));
}

// The gradient of the filter. A thread keeps the sums of one step's taps, over every PARTS-th tile
// of all the images, and another launch adds the parts up. It also needs:
//   PARTS, ACROSS                                    so many neighbouring threads differ in part
//   gradient(image, feature, plane, row, column)     a Run of the gradient of the output
//   keep(part, feature, depth, plane, row, column, sums)
template <class P> DEVICE void depthwise_gradient(const P &p) {
  using Int = typename P::Int;
  using Rows = typename P::Rows;
  using Columns = typename P::Columns;
  using Place = DepthwisePlace<P>;
  using Sums = Run<typename P::Sum, P::RUN>;
  using Gradients = Held<decltype(p.gradient(0, 0, 0, 0, 0))>;
  int number = block_index() * P::THREADS + thread_index();
  const int neighbour = take_digit<P::ACROSS>(number);
  const int feature = take_digit<Place::RUNS>(number) * P::RUN;
  const DepthwiseStep<P> step(take_digit<DepthwiseStep<P>::COUNT>(number));
  const int part = number * P::ACROSS + neighbour;
  if (part >= P::PARTS)
    return;

  Sums sums[Rows::TAPS][Columns::TAPS] = {};
  ROLLED
  for (Int tile = part; tile < p.images() * Place::TILES; tile += P::PARTS) {
    Place at = Place::template of<-1>(tile);
    at.feature = feature;
    const auto is_inside = [&](int i, int j) {
      return Rows::has_position(at.row + i * Rows::SPACING) &&
             Columns::has_position(at.column + j * Columns::SPACING);
    };
    Gradients gradients[Rows::TILE][Columns::TILE] = {};
    UNROLL
    for (int n = 0; n < Rows::TILE * Columns::TILE; n++) {
      const int i = n / Columns::TILE, j = n % Columns::TILE;
      if (is_inside(i, j))
        gradients[i][j] =
            Gradients::from(p.gradient(at.image, feature, at.plane, at.row + i * Rows::SPACING,
                                       at.column + j * Columns::SPACING));
    }
    sweep_patch(
        p, at, step,
        [&](int i, int j, int r, int c, const Sums &inputs) {
          const Sums factors = gradients[i][j].template widened<typename P::Sum, P::RUN>();
          // A zero would not do past the end, since the input there may be infinite.
          if (is_inside(i, j))
            add_products(sums[r][c], inputs, factors);
        },
        [](int) {});
  }
  UNROLL
  for (int i = 0; i < Rows::TAPS * Columns::TAPS; i++) {
    const int r = i / Columns::TAPS, c = i % Columns::TAPS;
    p.keep(part, feature, step.depth, step.plane, step.row + r, step.column + c, sums[r][c]);
  }
}
