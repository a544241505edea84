// Which tile of a product's result a block computes next. Both families of gemm use this.
//
// A scheduler finds a block's part of its cluster's tile `index`, or returns false after the last.
// Indices only grow. Each thread runs its own copy, so no tile is ever communicated.
//
// Every gemm's Problem has:
//   Int, batches(), m(), n(), k()
//   BM, BN, BK        a block's tile, and the values of k in a step
//   PRODUCTS          how many matrices B share one A, and with it the BN columns
//   CLUSTER           how many blocks take tiles one above the other
//   SPLIT             how many slices k is cut into
//   WHOLE_ROWS, WHOLE_COLUMNS, WHOLE_STEPS     whether no tile reaches past that edge
//   Scheduler
//   part(i)           the Problem of a tile's slice or group

template <class Int> struct Tile {
  Int batch, row, column;
  Int row_end;           // Rows from here on are not this tile's.
  Int first_step, steps; // With no steps, its sums are zero.
  int part;
};

// Walks down the columns of a band of tiles, so that those in flight share operands in L2.
template <class Problem> struct DenseScheduler {
  using Int = typename Problem::Int;
  using Count = Choose<sizeof(Int) == 4, u32, u64>;
  static constexpr int CLUSTER = Problem::CLUSTER, SPLIT = Problem::SPLIT, BAND = 8;
  static constexpr int ROWS = CLUSTER * Problem::BM, COLUMNS = Problem::BN / Problem::PRODUCTS;

  DEVICE bool find(const Problem &p, Count index, Tile<Int> &tile) {
    const Count rows = ceil_divide<Count>(p.m(), ROWS),
                columns = ceil_divide<Count>(p.n(), COLUMNS);
    if (index >= rows * columns * p.batches() * SPLIT)
      return false;
    const Count matrix = p.batches() * SPLIT == 1 ? 0 : index / (rows * columns);
    index -= matrix * rows * columns;
    const Count top = index / (BAND * columns) * BAND, height = smaller<Count>(BAND, rows - top);
    const Count within = index - top * columns, slice = matrix % SPLIT;
    // The first slices take a step more than the others.
    const Count steps = ceil_divide<Count>(p.k(), Problem::BK), longer = steps % SPLIT;
    tile = {Int(matrix / SPLIT),
            Int((top + within % height) * ROWS + block_index() % CLUSTER * Problem::BM),
            Int(within / height * COLUMNS),
            p.m(),
            Int(slice * (steps / SPLIT) + smaller(slice, longer)),
            Int(steps / SPLIT + (slice < longer)),
            int(slice)};
    return true;
  }
};
