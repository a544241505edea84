// Loops whose inputs and results are contiguous along different axes, called rows and columns here.
//
// A thread reads a patch of ROW_RUN x COLUMN_RUN in runs along the rows, turns it in its registers,
// and writes it in runs along the columns. A wave's patches lie side by side both ways, so its
// accesses fill whole sectors of memory, with no shared memory and no barrier.
//
// A Problem has Int, the runs, planes(), rows(), columns() and apply(plane, row, column).

constexpr int PATCHES_EACH_WAY = 16;

template <class Problem> DEVICE void transpose(const Problem &p) {
  using Int = typename Problem::Int;
  using Count = Choose<sizeof(Int) == 4, u32, u64>;
  constexpr int ROWS = PATCHES_EACH_WAY * Problem::ROW_RUN,
                COLUMNS = PATCHES_EACH_WAY * Problem::COLUMN_RUN;
  const Count down = ceil_divide<Count>(p.rows(), ROWS),
              across = ceil_divide<Count>(p.columns(), COLUMNS);
  // Each 32 threads take 8 x 4 patches: reading whole lines matters more than writing them.
  const u32 thread = thread_index();
  const int patch_row = thread / 128 * 8 + thread % 8, patch_column = thread / 8 % 16;
  ROLLED
  for (Count tile = block_index(); tile < p.planes() * down * across; tile += block_count()) {
    const Int row = tile / across % down * ROWS + patch_row * Problem::ROW_RUN;
    const Int column = tile % across * COLUMNS + patch_column * Problem::COLUMN_RUN;
    if (row < p.rows() && column < p.columns())
      p.apply(tile / across / down, row, column);
  }
}
