// target = latest - left right^T, on the portable family's main loop.
//
// A Problem has what strided.hip lists, and:
//   Tiling                          the constants of gemm_portable.hip. Tiles are square
//   rows(), columns(), depth()
//   left(batch), right(batch)       CONJUGATES_LEFT and CONJUGATES_RIGHT say how to read them
//   TRIANGLE                        1 to leave alone what lies above the diagonal, -1 below, or 0

struct Corner {
  int row, column;
};

// The tiles that hold part of the triangle, which is wider than high if it is the upper one.
template <class Problem> struct TriangleScheduler {
  using Count = Choose<Problem::ONE_JOB, u32, u64>;
  static constexpr int SIZE = Problem::Tiling::BM, TRIANGLE = Problem::TRIANGLE;
  const Count length, width;

  DEVICE explicit TriangleScheduler(const Problem &p)
      : length(ceil_divide(TRIANGLE < 0 ? p.columns() : p.rows(), SIZE)),
        width(ceil_divide(TRIANGLE < 0 ? p.rows() : p.columns(), SIZE)) {}

  DEVICE Count left_out() const { return TRIANGLE ? width * (width - 1) / 2 : 0; }
  DEVICE Count count() const { return length * width - left_out(); }

  // The first and the last line of the triangle make width + 1 tiles, as do the next two.
  DEVICE Corner find(Count index) const {
    const bool is_folded = TRIANGLE && index < left_out() + width;
    const Count pitch = width + is_folded, position = is_folded ? index : index + left_out();
    int line = position / pitch, within = position % pitch;
    if (is_folded && within > line)
      within -= line + 1, line = width - 1 - line;
    return TRIANGLE < 0 ? Corner{SIZE * within, SIZE * line} : Corner{SIZE * line, SIZE * within};
  }
};

template <class T, class Matrix, bool CONJUGATES, bool NEGATES> struct UpdateOperand {
  static constexpr int RUN = Matrix::RUN;
  static constexpr bool TRANSPOSED = Matrix::BY_COLUMNS, IS_GUARDED = false, IS_COMPUTED = false,
                        IS_DIRECT = false;
  using Fetched = Run<T, RUN>;
  using Fixed = Nothing;

  // Signs change as bits, which takes no time from the products.
  static DEVICE Fetched make(Fetched run) {
    constexpr int WORDS = sizeof(Fetched) / 4, IN_PART = sizeof(op_real(T())) / 4;
    Run<u32, WORDS> words = bit_cast<Run<u32, WORDS>>(run);
    UNROLL
    for (int i = IN_PART - 1; i < WORDS; i += IN_PART) {
      const bool is_imaginary = !is_real<T> && i / IN_PART % 2;
      words[i] ^= u32(NEGATES != (CONJUGATES && is_imaginary)) << 31;
    }
    return bit_cast<Fetched>(words);
  }
};

// One tile's update, as the Problem of a gemm that has no other. Counting from the tile's corner
// leaves a thread's addresses constant distances apart.
template <class Problem> struct TileUpdate : Problem::Tiling {
  using Element = typename Problem::Element;
  using Sum = Element;
  using Int = int;
  static constexpr int PRODUCTS = 1;

  const Problem &p;
  const typename Problem::Int batch;
  const Corner corner;

  using A = UpdateOperand<Element, decltype(p.left(0)), Problem::CONJUGATES_LEFT, true>;
  using B0 = UpdateOperand<Element, decltype(p.right(0)), Problem::CONJUGATES_RIGHT, false>;
  using B1 = B0;

  DEVICE int m() const { return p.rows() - corner.row; }
  DEVICE int n() const { return p.columns() - corner.column; }
  DEVICE int k() const { return p.depth(); }
  DEVICE bool has(int i, int j) const {
    return (TileUpdate::WHOLE_ROWS || i < m()) && (TileUpdate::WHOLE_COLUMNS || j < n());
  }

  template <class Operand> DEVICE Nothing prepare(Operand, int, int) const { return {}; }
  template <class Operand> DEVICE auto fetch(Operand, int, int row, int k, bool inside) const {
    const Element *first = is_same<Operand, A> ? p.left(batch).from(corner.row, 0).at(row, k)
                                               : p.right(batch).from(corner.column, 0).at(row, k);
    return load_if<Operand::RUN, Operand::RUN * sizeof(Element)>(inside, first);
  }
  template <class Operand>
  DEVICE auto make(Operand, Nothing, const typename Operand::Fetched &run, int, int, int) const {
    return Operand::make(run);
  }

  DEVICE void finish(int, int row, int column, const Run<Sum, TileUpdate::OUT_RUN> *sums,
                     bool) const {
    const auto wanted = [&](int i, int j) {
      return has(i, j) && Problem::TRIANGLE * (i - j + corner.row - corner.column) >= 0;
    };
    p.target(batch)
        .from(corner.row, corner.column)
        .template write<false>(row, column, *sums, wanted);
  }
};

// The sums start from the old elements, which so arrive together with the first operands.
template <class Problem> DEVICE void triangular_update(const Problem &p) {
  const TriangleScheduler<Problem> scheduler(p);
  for_each_job(p, [&](typename TriangleScheduler<Problem>::Count job) {
    const typename Problem::Int batch = job / scheduler.count();
    const Corner corner = scheduler.find(job % scheduler.count());
    const TileUpdate<Problem> update = {{}, p, batch, corner};
    Tile<int> tile = {};
    tile.row_end = update.m();
    tile.steps = ceil_divide(p.depth(), Problem::Tiling::BK);
    PortableGemm<TileUpdate<Problem>> gemm{update, tile};
    const auto old = latest(p, batch, p.is_first()).from(corner.row, corner.column);
    const auto inside = [&](int i, int j) { return update.has(i, j); };
    gemm.start_sums([&](int i, int j) { return old.template read<false, 4>(i, j, inside); });
    gemm.compute();
  });
}
