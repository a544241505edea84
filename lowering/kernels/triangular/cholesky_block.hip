// The kernels that give a block to a matrix, or to a tile of a large one. No block reads what
// another block of its launch writes.
//
// A Problem has what strided.hip lists, and:
//   batches(), n(), info(batch)
//   SIZE          the columns of a tile
//   UNIT          a number that divides n
//   USES_MMA      whether products in a tile use mma.sync
//   IN_PLACE      whether the source is the target

// How many of a tile's LENGTH rows or columns exist, if it starts at `first`.
template <int LENGTH, class Problem> DEVICE int length_from(const Problem &p, int first) {
  return Problem::UNIT % LENGTH == 0 && Problem::SIZE % LENGTH == 0
             ? LENGTH
             : smaller(p.n() - first, LENGTH);
}

// Sets `info` from the factored tile at column `first`, unless an earlier launch found a failure.
template <class Tile> DEVICE void report_pivots(i32 *info, Tile tile, int first, int width) {
  if (thread_index() != 0)
    return;
  if (first == 0)
    *info = 0;
  if (op_real(tile(width - 1, width - 1)) > 0 || *info != 0)
    return;
  int j = 0;
  while (op_real(tile(j, j)) > 0)
    j++;
  *info = first + j + 1;
}

// Factors each tile on the diagonal. Unless it FOLLOWS_PANELS, that is the whole matrix.
template <class Problem> DEVICE void cholesky_diagonal(const Problem &p) {
  constexpr int SIZE = Problem::SIZE;
  const ColumnTile<typename Problem::Element, SIZE> tile;
  const int tiles = Problem::FOLLOWS_PANELS ? ceil_divide(p.n(), SIZE) : 1;
  for_each_job(p, [&](typename Problem::Int job) {
    const auto batch = job / tiles;
    const int first = job % tiles * SIZE, width = length_from<SIZE>(p, first);
    auto given = share_of<Problem, SIZE, SIZE>(p.source(batch).from(first, first), width, width);
    auto result = share_of<Problem, SIZE, SIZE>(p.target(batch).from(first, first), width, width);
    given.fetch();
    if (first == 0 || Problem::IN_PLACE) {
      given.deposit(tile);
    } else {
      result.fetch();
      result.deposit(tile);
      block_barrier();
      given.template deposit<true>(tile);
    }
    block_barrier();
    factor_tile<Problem>(tile, width, width);
    result.store_from(tile);
    if (first + SIZE >= p.n()) // The panels have reported the other tiles.
      report_pivots(p.info(batch), tile, first, width);
  });
}

// Finishes HEIGHT rows of the panel at column p.first(). Each block factors the panel's diagonal
// tile for itself, which saves a launch. None may overwrite that: cholesky_diagonal does, at the
// end.
template <class Problem>
DEVICE void finish_rows(const Problem &p, typename Problem::Int batch, int top) {
  constexpr int SIZE = Problem::SIZE, HEIGHT = Problem::HEIGHT;
  const ColumnTile<typename Problem::Element, SIZE + HEIGHT> tile;
  const int first = p.first(), height = length_from<HEIGHT>(p, top);
  const auto old = latest(p, batch);
  auto diagonal = share_of<Problem, SIZE, SIZE>(old.from(first, first), SIZE, SIZE);
  auto below = share_of<Problem, HEIGHT, SIZE>(old.from(top, first), height, SIZE);
  diagonal.fetch();
  below.fetch();
  diagonal.deposit(tile);
  below.deposit(tile.from(SIZE, 0));
  block_barrier();
  factor_tile<Problem>(tile, SIZE + height, SIZE);
  share_of<Problem, HEIGHT, SIZE>(p.target(batch).from(top, first), height, SIZE)
      .store_from(tile.from(SIZE, 0));
  if (top == first + SIZE)
    report_pivots(p.info(batch), tile, first, SIZE);
}

// Copies the mirror image of those rows, which lies above the diagonal.
template <class Problem>
DEVICE void copy_mirror(const Problem &p, typename Problem::Int batch, int left) {
  constexpr int SIZE = Problem::SIZE, WIDTH = Problem::HEIGHT;
  const ColumnTile<typename Problem::Element, SIZE> tile;
  const int top = p.first(), width = length_from<WIDTH>(p, left);
  auto given = share_of<Problem, SIZE, WIDTH>(p.source(batch).from(top, left), SIZE, width);
  given.fetch();
  given.deposit(tile);
  block_barrier();
  share_of<Problem, SIZE, WIDTH>(p.target(batch).from(top, left), SIZE, width).store_from(tile);
}

// The copies have blocks of their own, after the others, so that they hold none of those up.
template <class Problem> DEVICE void cholesky_panel(const Problem &p) {
  const int below = p.first() + Problem::SIZE, tiles = ceil_divide(p.n() - below, Problem::HEIGHT);
  for_each_job(p, [&](typename Problem::Int job) {
    const auto batch = job / tiles;
    const int top = below + job % tiles * Problem::HEIGHT;
    if (Problem::IN_PLACE || batch < p.batches())
      finish_rows(p, batch, top);
    else
      copy_mirror(p, batch - p.batches(), top);
  });
}
