// The kernels that give a block to a matrix, or to a tile of a large one. No block reads what
// another block of its launch writes.
//
// A Problem has what strided.hip lists, and:
//   batches(), n(), info(batch)
//   SIZE          the columns of a tile
//   CHUNK         how many of them move at once
//   UNIT          a number that divides n
//   USES_MMA      whether products in a tile use mma.sync
//   IN_PLACE      whether the source is the target
// and for a panel:
//   first(), HEIGHT     its first column, and the rows below the diagonal tile that a block takes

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
  constexpr int SIZE = Problem::SIZE, CHUNK = Problem::CHUNK;
  const ColumnTile<typename Problem::Element, SIZE> tile;
  const int tiles = Problem::FOLLOWS_PANELS ? ceil_divide(p.n(), SIZE) : 1;
  for_each_job(p, [&](typename Problem::Int job) {
    const auto batch = job / tiles;
    const int first = job % tiles * SIZE, width = length_from<SIZE>(p, first);
    // Updates have changed only the lower triangle, and left the upper one in the source.
    constexpr bool IS_SPLIT = Problem::FOLLOWS_PANELS && !Problem::IN_PLACE;
    auto lower = share_of<Problem, SIZE, CHUNK, IS_SPLIT ? FROM_DIAGONAL_DOWN : BOTH_SIDES>(
        latest<!IS_SPLIT>(p, batch, first == 0).from(first, first), width, width);
    auto upper = share_of<Problem, SIZE, CHUNK, ABOVE_DIAGONAL>(p.source(batch).from(first, first),
                                                                width, width);
    auto result = share_of<Problem, SIZE, CHUNK>(p.target(batch).from(first, first), width, width);
    factor_tile<Problem>(
        tile, width, width,
        [&](int left) {
          lower.fetch(left);
          if (IS_SPLIT)
            upper.fetch(left);
        },
        [&](int left) {
          lower.deposit(tile, left);
          if (IS_SPLIT)
            upper.deposit(tile, left);
        },
        [&](int left) { result.store_from(tile, left); });
    if (first + SIZE >= p.n()) // The panels have reported the other tiles.
      report_pivots(p.info(batch), tile, first, width);
  });
}

// Finishes HEIGHT rows of the panel at column p.first(). Each block factors the panel's diagonal
// tile for itself, which saves a launch. None may overwrite that: cholesky_diagonal does, at the
// end.
template <class Problem>
DEVICE void finish_rows(const Problem &p, typename Problem::Int batch, int top) {
  constexpr int SIZE = Problem::SIZE, HEIGHT = Problem::HEIGHT, CHUNK = Problem::CHUNK;
  const ColumnTile<typename Problem::Element, SIZE + HEIGHT> tile;
  const int first = p.first(), height = length_from<HEIGHT>(p, top);
  const auto old = latest(p, batch, first == 0).from(0, first);
  auto diagonal = share_of<Problem, SIZE, CHUNK>(old.from(first, 0), SIZE, SIZE);
  auto below = share_of<Problem, HEIGHT, CHUNK>(old.from(top, 0), height, SIZE);
  auto result = share_of<Problem, HEIGHT, CHUNK>(p.target(batch).from(top, first), height, SIZE);
  factor_tile<Problem>(
      tile, SIZE + height, SIZE, [&](int left) { diagonal.fetch(left), below.fetch(left); },
      [&](int left) { diagonal.deposit(tile, left), below.deposit(tile.from(SIZE, 0), left); },
      [&](int left) { result.store_from(tile.from(SIZE, 0), left); });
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
  given.fetch(0);
  given.deposit(tile, 0);
  block_barrier();
  share_of<Problem, SIZE, WIDTH>(p.target(batch).from(top, left), SIZE, width).store_from(tile, 0);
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
