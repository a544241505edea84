// Factors a tile in shared memory, and moves it there and back.

// It lies by columns. A stride of 4 modulo 16 keeps the reads of StripSums out of each other's
// banks.
template <class T, int ROWS> struct ColumnTile {
  T *data = &shared_memory<T>();

  DEVICE T &operator()(int i, int j) const { return data[i + j * (ROWS + 4)]; }
  DEVICE ColumnTile from(int i, int j) const { return {&(*this)(i, j)}; }

  template <int N> DEVICE Run<T, N> column(int i, int j) const {
    return load<N, smaller<int>(N * sizeof(T), 16)>(&(*this)(i, j));
  }
};

enum Side { BOTH_SIDES, ABOVE_DIAGONAL, FROM_DIAGONAL_DOWN };

// A thread's share of ROWS x COLUMNS elements of a matrix that has `rows` x `columns`. They start
// at column `left` of both the matrix and the tile.
template <class Problem, int ROWS, int COLUMNS, class Matrix, Side SIDE = BOTH_SIDES>
struct TileShare {
  using T = typename Problem::Element;
  static constexpr bool DOWN = Matrix::BY_COLUMNS;
  static constexpr int RUN = Matrix::RUN, THREADS = Problem::THREADS;
  // A line is what lies side by side in memory. Along a row, more threads would meet in a bank.
  static constexpr int LINES = DOWN ? COLUMNS : ROWS, IN_LINE = (DOWN ? ROWS : COLUMNS) / RUN;
  static constexpr int ACROSS = smaller(IN_LINE & -IN_LINE, DOWN ? THREADS : RUN > 1 ? 4 : 8);
  static constexpr int AT_ONCE = THREADS / ACROSS, OWN_IN_LINE = IN_LINE / ACROSS;
  static constexpr int OWN = ceil_divide(LINES, AT_ONCE) * OWN_IN_LINE;

  const Matrix matrix;
  const int rows, columns;
  const int along = u32(thread_index()) % ACROSS * RUN, line = u32(thread_index()) / ACROSS;
  const int row = DOWN ? along : line, column = DOWN ? line : along;
  Run<T, RUN> held[OWN];

  // Gives each run's offsets from the first, which are constants and so cost no arithmetic.
  template <class Visit> DEVICE void for_each_run(int left, Visit visit) {
    UNROLL
    for (int own = 0; own < OWN; own++) {
      const int more_along = own % OWN_IN_LINE * ACROSS * RUN;
      const int more_lines = own / OWN_IN_LINE * AT_ONCE;
      const int i = DOWN ? more_along : more_lines, j = DOWN ? more_lines : more_along;
      const bool has_row = rows == ROWS || row < rows - i;
      const bool has_column = columns % COLUMNS == 0 || left + column < columns - j;
      if (more_lines + AT_ONCE <= LINES || line < LINES - more_lines)
        visit(held[own], i, j, has_row && has_column);
    }
  }

  // Whether element e of a run is on the side.
  DEVICE bool takes(int left, int i, int j, int e) const {
    const bool is_above = row + i + DOWN * e < left + column + j + !DOWN * e;
    return SIDE == BOTH_SIDES || is_above == (SIDE == ABOVE_DIAGONAL);
  }

  DEVICE void fetch(int left) {
    const Matrix first = matrix.from(row, column).from(0, left);
    for_each_run(left, [&](Run<T, RUN> &run, int i, int j, bool exists) {
      if (exists && (takes(left, i, j, 0) || takes(left, i, j, RUN - 1)))
        run = load<RUN, RUN * sizeof(T)>(first.at(i, j));
    });
  }

  template <class Tile> DEVICE void deposit(Tile tile, int left) {
    const Tile first = tile.from(row, left + column);
    for_each_run(left, [&](Run<T, RUN> &run, int i, int j, bool) {
      if constexpr (DOWN && SIDE == BOTH_SIDES) {
        store<RUN * sizeof(T)>(&first(i, j), run);
      } else {
        UNROLL
        for (int e = 0; e < RUN; e++)
          if (takes(left, i, j, e))
            first(i + DOWN * e, j + !DOWN * e) = run[e];
      }
    });
  }

  template <class Tile> DEVICE void store_from(Tile tile, int left) {
    const Tile first = tile.from(row, left + column);
    const Matrix to = matrix.from(row, column).from(0, left);
    for_each_run(left, [&](Run<T, RUN> &run, int i, int j, bool exists) {
      if constexpr (DOWN) {
        run = first.template column<RUN>(i, j);
      } else {
        UNROLL
        for (int e = 0; e < RUN; e++)
          run[e] = first(i, j + e);
      }
      if (exists)
        store_run(to.at(i, j), run);
    });
  }
};

template <class Problem, int ROWS, int COLUMNS, Side SIDE = BOTH_SIDES, class Matrix>
DEVICE auto share_of(Matrix matrix, int rows, int columns) {
  return TileShare<Problem, ROWS, COLUMNS, Matrix, SIDE>{matrix, rows, columns};
}

constexpr int STRIP = 8; // The columns that are factored between two barriers.

// Sums for 16 rows of a strip, of which each of 32 threads has 2 x 2.
template <class T, bool USES_MMA> struct StripSums {
  static constexpr int ROWS = 16, THREADS = 32;
  // Without mma.sync a thread's rows are neighbours, so that it reads them at once, and four
  // threads make a square, so that both of their reads are broadcasts.
  static constexpr int ROW_STEP = USES_MMA ? 8 : 1;
  const int lane = u32(thread_index()) % THREADS;
  const int row = USES_MMA ? lane / 4 : lane / 2 % 8 * 2;
  const int column = 2 * (USES_MMA ? lane % 4 : lane % 2 + lane / 16 * 2);
  Run<T, 8> sums = {}; // As in a Fragment, whose second instruction's sums are never used.

  static DEVICE int place(int i) { return i / 2 * 4 + i % 2; }

  // Adds a b^H, over the first `depth` columns of each.
  template <class Tile> DEVICE void add_product(Tile a, Tile b, int depth) {
    a = a.from(row, USES_MMA ? lane % 4 : 0);
    b = USES_MMA ? b.from(row, lane % 4) : b.from(column, 0);
    ROLLED
    for (; depth > 0; depth -= STRIP, a = a.from(0, STRIP), b = b.from(0, STRIP)) {
      UNROLL
      for (int k = 0; k < STRIP; k += USES_MMA ? 4 : 1)
        if constexpr (USES_MMA) {
          Fragment<T, T>::multiply(sums, {a(0, k), a(8, k)}, {b(0, k)});
        } else {
          const Run<T, 2> x = a.template column<2>(0, k), y = b.template column<2>(0, k);
          UNROLL
          for (int i = 0; i < 4; i++)
            sums[place(i)] = multiply_add(x[i / 2], conjugate(y[i % 2]), sums[place(i)]);
        }
    }
  }

  // From the elements at (top, left) that are not above the diagonal.
  template <class Tile> DEVICE void subtract_from(Tile tile, int top, int left) const {
    const Tile own = tile.from(top + row, left + column);
    UNROLL
    for (int i = 0; i < 4; i++) {
      T &element = own(i / 2 * ROW_STEP, i % 2);
      const T difference = op_subtract(element, sums[place(i)]);
      if (top + row + i / 2 * ROW_STEP >= left + column + i % 2)
        element = difference;
    }
  }
};

// Factors the strip's top corner, and solves row i against it. Each thread repeats the factoring in
// its own registers, which takes less time than passing each pivot between threads.
template <class T, int ROWS> DEVICE Run<T, STRIP> solve_row(ColumnTile<T, ROWS> strip, int i) {
  Run<T, STRIP> x, corner[STRIP];
  UNROLL
  for (int j = 0; j < STRIP; j++)
    x[j] = strip(i, j), corner[j] = strip.template column<STRIP>(0, j);
  UNROLL
  for (int j = 0; j < STRIP; j++) {
    const auto scale = pivot_scale(op_real(corner[j][j]));
    x[j] = scaled(x[j], scale);
    UNROLL
    for (int k = j + 1; k < STRIP; k++) {
      corner[j][k] = scaled(corner[j][k], scale);
      UNROLL
      for (int l = j + 1; l <= k; l++)
        corner[l][k] = minus_product(corner[l][k], corner[j][k], corner[j][l]);
      x[k] = minus_product(x[k], x[j], corner[j][k]);
    }
  }
  return x;
}

// Finishes the strip at column j, from those before it. Nothing above the diagonal changes.
template <class Problem, class T, int ROWS>
DEVICE void factor_strip(ColumnTile<T, ROWS> tile, int rows, int j) {
  using Sums = StripSums<T, Problem::USES_MMA>;
  static_assert(ROWS % Sums::ROWS == 0 && ROWS <= Problem::THREADS);
  const int i = thread_index(), team = u32(i) / Sums::THREADS;
  if (j > 0) {
    ROLLED
    for (int top = (j / Sums::ROWS + team) * Sums::ROWS; top < rows;
         top += Problem::THREADS / Sums::THREADS * Sums::ROWS) {
      Sums sums;
      sums.add_product(tile.from(top, 0), tile.from(j, 0), j);
      sums.subtract_from(tile, top, j);
    }
    block_barrier();
  }
  const auto strip = tile.from(j, j), own = strip.from(i, 0);
  Run<T, STRIP> x = {};
  if (j + i < rows) {
    x = solve_row(strip, i);
    UNROLL
    for (int k = 0; k < STRIP; k++)
      if (i >= STRIP)
        own(0, k) = x[k];
  }
  block_barrier();
  if (i < STRIP) { // Only now has every thread read the corner.
    UNROLL
    for (int k = 0; k < STRIP; k++)
      if (k <= i)
        own(0, k) = real_if(k == i, x[k]);
  }
  wave_barrier(); // The next strip's first team reads the corner, for sums that it drops.
}

// Factors the top square of a tile, and solves the rows below it. While it works on CHUNK columns,
// the next are on their way in and the last on their way out. Each function takes the first column.
template <class Problem, class Tile, class Fetch, class Deposit, class Store>
DEVICE void factor_tile(Tile tile, int rows, int columns, Fetch fetch, Deposit deposit,
                        Store store) {
  constexpr int CHUNK = Problem::CHUNK;
  int left = 0;
  fetch(0);
  ROLLED
  for (; left < columns; left += CHUNK) {
    deposit(left);
    if (left + CHUNK < columns)
      fetch(left + CHUNK);
    block_barrier();
    if (left > 0)
      store(left - CHUNK);
    ROLLED
    for (int j = left; j < smaller(left + CHUNK, columns); j += STRIP)
      factor_strip<Problem>(tile, rows, j);
  }
  block_barrier();
  store(left - CHUNK);
}
