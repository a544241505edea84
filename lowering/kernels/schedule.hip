// Which tile of a product's result a block computes next. Both families of gemm use this.
//
// A scheduler finds a block's part of its cluster's tile `index`, or returns false after the last.
// Indices only grow. Each thread runs its own copy, so no tile is ever communicated.
//
// Every gemm's Problem has:
//   Int, batches(), m(), n(), k()
//   BM, BN, BK        a block's tile, and the values of k in a step
//   PRODUCTS          how many matrices B share one A, and with it the BN columns
//   CLUSTER, ACROSS   how many blocks take neighbouring tiles, and how many of those side by side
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

// The tiles of one matrix. They go down the columns of a band, so that those in flight share
// operands in L2.
template <class Problem> struct TileGrid {
  using Int = typename Problem::Int;
  using Count = Choose<sizeof(Int) == 4, u32, u64>;
  static constexpr int ACROSS = Problem::ACROSS, DOWN = Problem::CLUSTER / ACROSS, BAND = 8;
  static constexpr int WIDTH = Problem::BN / Problem::PRODUCTS;
  static constexpr int ROWS = DOWN * Problem::BM, COLUMNS = ACROSS * WIDTH;
  Count rows, columns;

  DEVICE TileGrid(Count m, Count n)
      : rows(ceil_divide(m, ROWS)), columns(ceil_divide(n, COLUMNS)) {}

  DEVICE Count count() const { return rows * columns; }

  DEVICE void place(Count index, Tile<Int> &tile) const {
    const Count top = index / (BAND * columns) * BAND, height = smaller<Count>(BAND, rows - top);
    const Count within = index - top * columns;
    tile.row = (top + within % height) * ROWS + u32(block_index()) % DOWN * Problem::BM;
    tile.column = within / height * COLUMNS + u32(block_index()) / DOWN % ACROSS * WIDTH;
  }
};

template <class Problem> struct DenseScheduler {
  using Int = typename Problem::Int;
  using Count = typename TileGrid<Problem>::Count;
  static constexpr int SPLIT = Problem::SPLIT;

  static DEVICE bool find(const Problem &p, Count index, Tile<Int> &tile) {
    const TileGrid<Problem> grid(p.m(), p.n());
    if (index >= grid.count() * p.batches() * SPLIT)
      return false;
    const Count matrix = p.batches() * SPLIT == 1 ? 0 : index / grid.count();
    grid.place(index - matrix * grid.count(), tile);
    // The first slices take a step more than the others.
    const Count steps = ceil_divide<Count>(p.k(), Problem::BK), longer = steps % SPLIT;
    const Count slice = matrix % SPLIT;
    tile.batch = matrix / SPLIT;
    tile.row_end = p.m();
    tile.first_step = slice * (steps / SPLIT) + smaller(slice, longer);
    tile.steps = steps / SPLIT + (slice < longer);
    tile.part = slice;
    return true;
  }
};

// One list of the tiles of all groups. The Problem has TABLE_ROWS groups and tiles() in all, and
// each part knows its first_tile().
template <class Problem> struct GroupedScheduler {
  using Count = typename TileGrid<Problem>::Count;
  int group = 0;

  DEVICE bool find(const Problem &p, Count index, Tile<typename Problem::Int> &tile) {
    if (index >= Count(p.tiles()))
      return false;
    // A binary search for the last group that starts by the index. It asks first whether that is
    // still this one.
    ROLLED
    for (int end = Problem::TABLE_ROWS, probe = group + 1; group + 1 < end;
         probe = (group + end) / 2) {
      if (Count(p.part(probe).first_tile()) <= index)
        group = probe;
      else
        end = probe;
    }
    const Problem part = p.part(group);
    // The answer is always yes, which the compiler cannot know.
    const bool found = DenseScheduler<Problem>::find(part, index - part.first_tile(), tile);
    tile.part = group;
    return found;
  }
};

// Groups of consecutive rows, each with its own batch of B. The rows after them are one more group,
// whose tiles have no steps. The Problem has:
//   group_size(i), group_sizes(i)       a Run of one Size, or of SIZE_RUN
//   report_negative(), report_excess()  for a size that is then clamped
template <class Problem> struct RaggedScheduler {
  using Int = typename Problem::Int;
  using Count = typename TileGrid<Problem>::Count;
  using Size = typename Problem::Size;
  static constexpr int RUN = Problem::SIZE_RUN, ROWS = TileGrid<Problem>::ROWS;
  static constexpr int LONGEST_SKIP = 4 * RUN;
  Int group = 0, first_row = 0;
  Count first_tile = 0;
  bool started = false;

  // The scan would wait for memory at every skip. This early check, which the threads share, brings
  // the sizes into L1 all at once.
  static DEVICE void warm_up(const Problem &p) {
    constexpr int THREADS = 128, SECTOR = 32 / sizeof(Size);
    ROLLED
    for (Int i = thread_index() % THREADS * SECTOR; i < p.batches(); i += THREADS * SECTOR)
      if (p.group_size(i)[0] < 0)
        p.report_negative();
  }

  // Passes N groups at once, if they are valid and their tiles come before the index.
  template <int N> DEVICE bool skip(const Problem &p, Count index) {
    if (group % N || group + N > p.batches())
      return false;
    Size bits = 0;
    u32 rows = 0, down = 0;
    UNROLL
    for (int i = 0; i < N; i += RUN) {
      const Run<Size, RUN> sizes = p.group_sizes(group + i);
      UNROLL
      for (int j = 0; j < RUN; j++) {
        bits |= sizes[j];
        rows += u32(sizes[j]);
        down += (u32(sizes[j]) + ROWS - 1) / ROWS;
      }
    }
    const Count tiles = down * TileGrid<Problem>(0, p.n()).columns;
    if (u64(bits) >= (1u << 31) / N || rows > Count(p.m() - first_row) ||
        tiles > index - first_tile)
      return false;
    group += N;
    first_row += rows;
    first_tile += tiles;
    return true;
  }

  DEVICE Int rows_in_group(const Problem &p) const {
    const Int left = p.m() - first_row;
    if (group == p.batches())
      return left;
    const Size size = p.group_size(group)[0];
    if (size < 0)
      return p.report_negative(), 0;
    if (size > left)
      return p.report_excess(), left;
    return size;
  }

  // A cluster is as slow as its fullest block, so they share a group's last rows in whole slabs.
  static DEVICE void even_out(Tile<Int> &tile) {
    constexpr int DOWN = TileGrid<Problem>::DOWN, SLAB = 64;
    const Int rank = u32(block_index()) % DOWN, top = tile.row - rank * Problem::BM;
    const Int share =
        smaller<Int>(Problem::BM, ceil_divide(tile.row_end - top, DOWN * SLAB) * SLAB);
    tile.row = top + rank * share;
    tile.row_end = smaller(tile.row_end, tile.row + share);
  }

  DEVICE bool find(const Problem &p, Count index, Tile<Int> &tile) {
    if (!started)
      warm_up(p);
    started = true;
    ROLLED
    while (group <= p.batches()) {
      if (skip<LONGEST_SKIP>(p, index) || skip<RUN>(p, index))
        continue;
      const Int rows = rows_in_group(p);
      const TileGrid<Problem> grid(rows, p.n());
      if (index - first_tile < grid.count()) {
        const bool real = group < p.batches();
        tile = {real ? group : 0};
        grid.place(index - first_tile, tile);
        tile.row += first_row;
        tile.row_end = first_row + rows;
        if constexpr (TileGrid<Problem>::DOWN > 1)
          even_out(tile);
        tile.steps = real ? ceil_divide(p.k(), Problem::BK) : 0;
        return true;
      }
      group++;
      first_row += rows;
      first_tile += grid.count();
    }
    return false;
  }
};
