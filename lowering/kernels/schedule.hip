// Which tile of a product's result a block computes next. Both families of gemm use this.
//
// A scheduler finds a block's part of its cluster's tile `index`, or returns false after the last.
// Indices only grow. Each wave runs its own copy, so no tile is ever communicated.

template <class Int> struct Tile {
  Int batch, row, column;
};

// Walks down the columns of a band of BAND tiles, so that those in flight share operands in L2.
template <class Problem> struct DenseScheduler {
  using Int = typename Problem::Int;
  using Count = Choose<sizeof(Int) == 4, u32, u64>;
  static constexpr int CLUSTER = Problem::CLUSTER, BAND = Problem::BAND;
  static constexpr int ROWS = CLUSTER * Problem::BM, COLUMNS = Problem::BN / Problem::PRODUCTS;

  DEVICE bool find(const Problem &p, Count index, Tile<Int> &tile) {
    const Count rows = ceil_divide<Count>(p.m(), ROWS),
                columns = ceil_divide<Count>(p.n(), COLUMNS);
    if (index >= rows * columns * p.batches())
      return false;
    const Count batch = p.batches() == 1 ? 0 : index / (rows * columns);
    index -= batch * rows * columns;
    const Count top = index / (BAND * columns) * BAND, height = smaller<Count>(BAND, rows - top);
    const Count within = index - top * columns;
    tile = {Int(batch), Int((top + within % height) * ROWS + block_index() % CLUSTER * Problem::BM),
            Int(within / height * COLUMNS)};
    return true;
  }
};
