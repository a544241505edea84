// The Hopper family's main loop. Blocks are persistent: at most one for each SM.
//
//   producer ──TMA──▶ ring of stages ──wgmma──▶ two consumers ──finish──▶ patches ──TMA──▶ result
//
// A Problem has what schedule.hip lists, Sum and finish() as in the portable family, and:
//   A, B           the types that wgmma multiplies
//   STAGES         the ring's length; a stage holds 128 bytes along k
//   PING_PONG      false: the consumers split each tile's rows. true: they take whole tiles in
//                  turn, so that one multiplies while the other stores
//   TRANSPOSED_A   whether m is A's contiguous axis, rather than k; TRANSPOSED_B likewise for n
//   a(batch), b(product, batch)     where TMA finds a matrix, in boxes of BOX_A or BOX_B rows
//   MAPS_IN_TABLE  whether each part has its own maps, in global memory
//   Loader         MatrixLoader, or the one in convolution_loader.hip
//   OUTPUT         how the first result leaves. Unless that is FROM_REGISTERS, finish() returns it,
//                  and it goes through one of a warp's PATCHES to out(batch) or to
//                  output(batch, row, column)
//   CUTS_ROWS      whether a tile's rows may end before the result's
//   B_LINES        BN, in whole panels if B is transposed
//   BORROWS        whether the consumers need the producer's registers
// BM is a multiple of 64 and BN of 32. Either may be 16 or 32 if its operand is not transposed.
// finish() also runs beyond the edges, at the nearest place inside, and is told to store nothing.

enum Output { FROM_REGISTERS, PATCHES_BY_THREADS, PATCHES_BY_CHUNKS, PATCHES_BY_TMA };

constexpr int CONSUMER_WARPS = 8;

// A matrix of a batch: its map, and its two outer coordinates.
struct Mapped {
  const TensorMap *map;
  int z, w;

  template <int SHARERS> DEVICE void copy(void *to, Barrier *full, int x, int y, u16 ranks) const {
    if constexpr (SHARERS == 1)
      tma_load(to, full, map, x, y, z, w);
    else
      tma_multicast(to, full, map, x, y, z, w, ranks);
  }
};

// An operand's part of a stage is LINES lines of 128 bytes: its rows or, if TRANSPOSED, panels
// whose lines each hold 64 rows at one k. The blocks that need it each load a share for all.
template <bool TRANSPOSED, int LINES, int BOX, int SHARERS, int PRODUCTS, class Matrix>
DEVICE void load_share(Swizzled<LINES> &to, Barrier *full, const Matrix *matrices, int first_row,
                       int first_k, u32 sharer, u16 ranks) {
  UNROLL
  for (int i = 0; i < LINES / SHARERS; i += BOX) {
    const u32 line = sharer * (LINES / SHARERS) + i, within = line % (LINES / PRODUCTS);
    const Matrix from = line < LINES / PRODUCTS ? matrices[0] : matrices[PRODUCTS - 1];
    const int x = TRANSPOSED ? first_row + within / 64 * 64 : first_k,
              y = TRANSPOSED ? first_k + within % 64 : first_row + within;
    from.template copy<SHARERS>(to.data + line, full, x, y, ranks);
  }
}

template <class Problem, class Stage, class A>
DEVICE void load_stage(Stage &stage, Barrier *full, const A &a, int row, int a_k, const Mapped *b,
                       int column, int b_k) {
  // Ranks count down the cluster first.
  constexpr int CLUSTER = Problem::CLUSTER, ACROSS = Problem::ACROSS, DOWN = CLUSTER / ACROSS;
  constexpr int FIRST_COLUMN = (1 << DOWN) - 1, FIRST_ROW = ((1 << CLUSTER) - 1) / FIRST_COLUMN;
  const u32 down = blockIdx.x % DOWN, across = blockIdx.x / DOWN % ACROSS;
  load_share<Problem::TRANSPOSED_A, Problem::BM, Problem::BOX_A, ACROSS, 1>(
      stage.a, full, &a, row, a_k, across, FIRST_ROW << down);
  load_share<Problem::TRANSPOSED_B, Problem::B_LINES, Problem::BOX_B, DOWN, Problem::PRODUCTS>(
      stage.b, full, b, column, b_k, down, FIRST_COLUMN << DOWN * across);
}

// A loader is made for each tile, and brings in one stage of its operands at each step. Step -1
// lies outside both, and so gives zeros.
template <class Problem> struct MatrixLoader {
  static constexpr int PRODUCTS = Problem::PRODUCTS;
  Mapped a, b[PRODUCTS];
  int row, column;

  DEVICE MatrixLoader(const Problem &p, const Tile<int> &tile)
      : a(p.a(tile.batch)), row(tile.row), column(tile.column) {
    UNROLL
    for (int product = 0; product < PRODUCTS; product++)
      b[product] = p.b(product, tile.batch);
  }

  template <class Visit> DEVICE void for_each_map(Visit visit) const {
    visit(a.map);
    UNROLL
    for (int product = 0; product < PRODUCTS; product++)
      visit(b[product].map);
  }

  template <class Stage> DEVICE void load(Stage &stage, Barrier *full, int step) const {
    const int k = Problem::BK * step;
    load_stage<Problem>(stage, full, a, row, k, b, column, k);
  }
};

// How one warp finishes 16 rows and up to 64 columns of a tile, from its lanes' sums.
template <class Problem> struct PatchStore {
  using Sum = typename Problem::Sum;
  // A patch is on its way out. Each warp has its own, so that warps need no barrier.
  using Patch = Swizzled<16>;
  static constexpr Output OUTPUT = Problem::OUTPUT;
  static constexpr int PRODUCTS = Problem::PRODUCTS, COLUMNS = Problem::BN / PRODUCTS;

  const Problem p;
  const Tile<int> &tile;

  // Finishes the two neighbouring columns whose sums start at `sums`, and packs them if 16-bit.
  DEVICE u32 finish_pair(const Sum *sums, int row, int column) const {
    constexpr int RUN = Problem::OUT_RUN;
    Run<float, 2> pair = {};
    UNROLL
    for (int first = 0; first < 2; first += RUN) {
      Run<Sum, RUN> runs[PRODUCTS];
      UNROLL
      for (int e = 0; e < PRODUCTS * RUN; e++)
        runs[e / RUN][e % RUN] = sums[e / RUN * COLUMNS / 2 + first + e % RUN];
      const int near_row = Problem::WHOLE_ROWS ? row : smaller(row, tile.row_end - 1);
      const int near_column =
          Problem::WHOLE_COLUMNS ? column + first : smaller(column + first, p.n() - RUN);
      const bool inside = near_row == row && near_column == column + first;
      if constexpr (OUTPUT == FROM_REGISTERS) {
        p.finish(tile.batch, near_row, near_column, runs, inside);
      } else {
        const Run<float, RUN> results = p.finish(tile.batch, near_row, near_column, runs, inside);
        UNROLL
        for (int e = 0; e < RUN; e++)
          pair[first + e] = results[e];
      }
    }
    if constexpr (OUTPUT == FROM_REGISTERS)
      return 0;
    else
      return narrow_pair<typename Problem::Result>(pair[0], pair[1]);
  }

  template <int WIDTH> DEVICE void store_by_threads(Patch &patch, int row, int column) const {
    const int lane = lane_index(), rows = smaller(16, tile.row_end - row);
    UNROLL_FOUR
    for (int r = 0; r < rows; r++) {
      UNROLL
      for (int c = 0; c < WIDTH; c += 32)
        if (const u16 bits = patch.at(r, c + lane); column + c + lane < p.n())
          p.output(tile.batch, row + r, column + lane)[c] = {bits};
    }
  }

  DEVICE void store_by_tma(Patch &patch, int row, int column) const {
    const Mapped out = p.out(tile.batch);
    if (elect_one())
      tma_store(&patch, out.map, column, row, out.z, out.w);
  }

  // For aligned rows, that are not evenly spaced, or where TMA's box would reach into another tile.
  template <int WIDTH> DEVICE void store_by_chunks(Patch &patch, int row, int column) const {
    constexpr int CHUNKS = WIDTH / 8;
    ROLLED
    for (int r = lane_index() / CHUNKS; r < 16 && row + r < tile.row_end; r += WAVE / CHUNKS)
      if (const int c = lane_index() % CHUNKS * 8; column + c < p.n())
        ::store<16>(p.output(tile.batch, row + r, column + c),
                    load<8, 16>(patch.template element<typename Problem::Result>(r, c)));
  }

  template <int WIDTH> DEVICE void store(Patch &patch, const Sum *sums, int row, int column) const {
    constexpr int PAIRS = WIDTH / 4;
    const int lane = lane_index();
    u32 pairs[PAIRS];
    UNROLL
    for (int i = 0; i < PAIRS; i++)
      pairs[i] =
          finish_pair(sums + 2 * i, row + lane / 4 + i % 2 * 8, column + i / 2 * 8 + lane % 4 * 2);
    if constexpr (OUTPUT != FROM_REGISTERS) {
      tma_store_wait<Problem::PATCHES - 1>();
      wave_barrier();
      UNROLL
      for (int i = 0; i < WIDTH / 16; i++)
        stmatrix(&patch.at(lane % 16, 16 * i + lane / 16 * 8), pairs + 4 * i);
      tma_fence();
      wave_barrier();
      if constexpr (OUTPUT == PATCHES_BY_THREADS)
        store_by_threads<WIDTH>(patch, row, column);
      else if constexpr (OUTPUT == PATCHES_BY_CHUNKS)
        store_by_chunks<WIDTH>(patch, row, column);
      else if (WIDTH == 64 && (!Problem::CUTS_ROWS || row + 16 <= tile.row_end))
        store_by_tma(patch, row, column);
      else
        store_by_chunks<WIDTH>(patch, row, column);
      tma_store_commit(); // Even when empty, because the wait counts one for each patch.
    }
  }
};

template <class Problem> struct HopperGemm {
  using A = typename Problem::A;
  using B = typename Problem::B;
  using Sum = typename Problem::Sum;
  using Loader = typename Problem::Loader;
  using Scheduler = typename Problem::Scheduler;
  static constexpr int BM = Problem::BM, BN = Problem::BN, STAGES = Problem::STAGES;
  static constexpr int CLUSTER = Problem::CLUSTER, COLUMNS = BN / Problem::PRODUCTS;
  static constexpr bool PING_PONG = Problem::PING_PONG;
  // Where finding a tile takes a search, the ring would run dry meanwhile. Two then take turns.
  static constexpr int PRODUCERS = is_same<Scheduler, DenseScheduler<Problem>> ? 1 : 2;
  // The tensor cores keep only about 14 bits of a sum of fp8 products.
  static constexpr bool SHORT_SUMS = is_same<A, e4m3> || is_same<A, e5m2>;
  static constexpr int WARPS_PER_TILE = PING_PONG ? 4 : 8;
  // A consumer's accumulators, each 64 x BN. If BM is less, the other rows' sums are of whatever
  // follows in shared memory, and are dropped.
  static constexpr int SLABS = (BM + 16 * WARPS_PER_TILE - 1) / (16 * WARPS_PER_TILE);
  using Sums = Sum[SLABS][BN / 2];
  static_assert((SLABS + SHORT_SUMS) * BN / 2 <= 192, "the accumulators must fit in registers");
  static_assert(STAGES >= 2, "a stage is released only once the next one has arrived");

  struct Stage {
    Swizzled<BM> a;
    Swizzled<Problem::B_LINES> b;
  };

  struct Shared {
    Stage stages[STAGES];
    typename PatchStore<Problem>::Patch patches[CONSUMER_WARPS][Problem::PATCHES];
    Barrier full[STAGES];    // The stage's bytes have landed.
    Barrier empty[STAGES];   // Every warp that reads the stage, in the whole cluster, is done.
    Barrier turn[2];         // PING_PONG: the other consumer has issued its tile's last wgmma.
    Barrier loading_turn[2]; // The other producer has issued its tile's last load.
  };
  static_assert(sizeof(Shared) <= Problem::SHARED_BYTES &&
                    Problem::SHARED_BYTES <= HOPPER_SHARED_BYTES,
                "too many stages");

  const Problem &p;
  Shared &shared;

  // A tile without steps takes one, of zeros.
  static DEVICE int steps_of(const Tile<int> &tile) { return tile.steps ? tile.steps : 1; }

  template <class Visit>
  static DEVICE void for_each_map(const Problem &part, const Loader &loader, Visit visit) {
    loader.for_each_map(visit);
    if constexpr (Problem::OUTPUT == PATCHES_BY_TMA)
      visit(part.out(0).map);
  }

  // Two that take tiles in turn each wait at their own barrier. The first turn has no wait.
  static DEVICE void wait_for_turn(Barrier *turns, u32 turn) {
    barrier_wait(&turns[turn % 2], (turn + 1) / 2 % 2 ^ 1);
  }

  // Runs in one thread of each producer. They are also the watchdog: they outlive every wait of the
  // consumers, and one that is stuck leaves a stage unreleased, so these bounded waits bound all.
  DEVICE void produce(u32 producer) const {
    Scheduler scheduler;
    RingPosition<STAGES> at;
    Tile<int> tile;
    int acquired = -1;
    u32 turn = 0;
    for (u32 i = blockIdx.x / CLUSTER; scheduler.find(p, i, tile);
         i += gridDim.x / CLUSTER, turn++) {
      if (turn % PRODUCERS != producer) {
        at.skip(steps_of(tile));
        continue;
      }
      const Problem part = p.part(tile.part);
      Loader loader(part, tile);
      if (Problem::MAPS_IN_TABLE && tile.part != acquired) {
        for_each_map(part, loader, [](const TensorMap *map) { tma_acquire_map(map); });
        acquired = tile.part;
      }
      if constexpr (PRODUCERS > 1)
        wait_for_turn(shared.loading_turn, turn);
      const int first = tile.steps ? tile.first_step : -1, end = first + steps_of(tile);
      ROLLED
      for (int step = first; step < end; step++, at.advance()) {
        barrier_wait_or_trap(&shared.empty[at.stage], at.parity ^ 1);
        barrier_arrive_expecting(&shared.full[at.stage], sizeof(Stage));
        loader.load(shared.stages[at.stage], &shared.full[at.stage], step);
      }
      if constexpr (PRODUCERS > 1)
        barrier_arrive(&shared.loading_turn[producer ^ 1]);
    }
    if (turn % PRODUCERS != producer)
      return;
    if constexpr (PRODUCERS > 1)
      wait_for_turn(shared.loading_turn, turn);
    // This also keeps the block alive while the rest of the cluster still arrives at its barriers.
    for (int i = 0; i < STAGES; i++, at.advance())
      barrier_wait_or_trap(&shared.empty[at.stage], at.parity ^ 1);
  }

  DEVICE void release(int stage) const {
    if (lane_index() >= CLUSTER)
      return;
    if constexpr (CLUSTER == 1)
      barrier_arrive(&shared.empty[stage]);
    else
      barrier_arrive_at(&shared.empty[stage], lane_index());
  }

  template <int ROWS> static DEVICE const Panel *panels(const Swizzled<ROWS> &rows) {
    return reinterpret_cast<const Panel *>(&rows);
  }

  // Issues one stage's products for some slabs, without waiting for them.
  template <int COUNT>
  static DEVICE void multiply(Sum (*sums)[BN / 2], const Stage &stage, int slab, bool add) {
    constexpr bool TRANSPOSED_A = Problem::TRANSPOSED_A, TRANSPOSED_B = Problem::TRANSPOSED_B;
    wgmma_fence();
    UNROLL
    for (int k = 0; k < 64; k += 16) {
      UNROLL
      for (int i = 0; i < COUNT; i++) {
        const u64 a = wgmma_descriptor<TRANSPOSED_A>(panels(stage.a) + slab + i, k),
                  b = wgmma_descriptor<TRANSPOSED_B>(panels(stage.b), k);
        if constexpr (sizeof(A) == 2)
          wgmma<A, TRANSPOSED_A, TRANSPOSED_B>(sums[i], a, b, add || k > 0);
        else
          wgmma<A, B>(sums[i], a, b, add || k > 0);
      }
    }
    wgmma_commit();
  }

  // Besides sharing out the tensor cores, turns keep a consumer within one phase of `full`.
  DEVICE void end_turn(int consumer) const {
    if (PING_PONG && lane_index() == 0)
      barrier_arrive(&shared.turn[consumer ^ 1]);
  }

  // Where a cluster shares out a group's last rows, a tile may have `rows` for fewer slabs. The
  // others' sums are never stored. A lone block that ran ahead would only lose the weights in L2.
  template <int COUNT = SLABS>
  DEVICE void sum_tile(Sums &sums, RingPosition<STAGES> &at, int steps, int consumer,
                       int rows) const {
    if constexpr (Problem::CUTS_ROWS && CLUSTER > Problem::ACROSS && COUNT > 1)
      if (rows <= 64 * (first_slab(consumer) + COUNT - 1))
        return sum_tile<COUNT - 1>(sums, at, steps, consumer, rows);
    int previous = 0;
    ROLLED
    for (int step = 0; step < steps; step++, at.advance()) {
      barrier_wait(&shared.full[at.stage], at.parity);
      // The sums are never cleared: the first wgmma overwrites.
      multiply<COUNT>(sums, shared.stages[at.stage], first_slab(consumer), step > 0);
      wgmma_wait<1>(); // This step's products stay in flight; the previous step's are done.
      if (step > 0)
        release(previous);
      previous = at.stage;
    }
    end_turn(consumer);
    wgmma_wait<0>();
    release(previous);
    UNROLL
    for (int i = 0; i < COUNT; i++)
      wgmma_results_ready(sums[i]);
  }

  // Adds each step's sums to others in f32, while the other consumer has the tensor cores.
  DEVICE void sum_tile_in_steps(Sums &sums, RingPosition<STAGES> &at, int steps,
                                int consumer) const {
    UNROLL
    for (int i = 0; i < SLABS * BN / 2; i++)
      sums[i / (BN / 2)][i % (BN / 2)] = 0;
    Sum latest[1][BN / 2];
    ROLLED
    for (int step = 0; step < steps; step++, at.advance()) {
      barrier_wait(&shared.full[at.stage], at.parity);
      UNROLL
      for (int i = 0; i < SLABS; i++) {
        multiply<1>(latest, shared.stages[at.stage], first_slab(consumer) + i, false);
        wgmma_wait<0>();
        if (i == SLABS - 1)
          release(at.stage);
        wgmma_results_ready(latest[0]);
        UNROLL
        for (int j = 0; j < BN / 2; j++)
          sums[i][j] += latest[0][j];
      }
    }
    end_turn(consumer);
  }

  static DEVICE int first_slab(int consumer) { return PING_PONG ? 0 : consumer * SLABS; }

  DEVICE void consume(int warp) const {
    const int consumer = warp / 4;
    Scheduler scheduler;
    RingPosition<STAGES> at;
    Tile<int> tile;
    u32 patches_stored = 0, turn = 0;
    for (u32 index = blockIdx.x / CLUSTER; scheduler.find(p, index, tile);
         index += gridDim.x / CLUSTER, turn++) {
      const int steps = steps_of(tile);
      __builtin_assume(steps > 0);
      if (PING_PONG && turn % 2 != consumer) {
        at.skip(steps);
        continue;
      }
      if (PING_PONG)
        wait_for_turn(shared.turn, turn);
      Sums sums;
      if constexpr (SHORT_SUMS)
        sum_tile_in_steps(sums, at, steps, consumer);
      else
        sum_tile(sums, at, steps, consumer, tile.row_end - tile.row);
      if (16 * (warp % 4) >= BM)
        continue;

      const PatchStore<Problem> patches = {p.part(tile.part), tile};
      const int row = tile.row + 64 * first_slab(consumer) + 16 * (warp % 4);
      // Columns outermost, so that what an epilogue loads for a column is not held for long.
      UNROLL
      for (int j = 0; j < COLUMNS; j += 64) {
        UNROLL
        for (int i = 0; i < SLABS; i++) {
          auto &patch = shared.patches[warp][patches_stored++ % Problem::PATCHES];
          if (j + 64 <= COLUMNS)
            patches.template store<64>(patch, sums[i] + j / 2, row + 64 * i, tile.column + j);
          else if constexpr (COLUMNS % 64 != 0)
            patches.template store<COLUMNS % 64>(patch, sums[i] + j / 2, row + 64 * i,
                                                 tile.column + j);
        }
      }
    }
    tma_store_wait<0>(); // Shared memory must outlive the stores that read it.
  }

  DEVICE void initialise() const {
    if constexpr (!Problem::MAPS_IN_TABLE)
      for_each_map(p, Loader(p, {}), [](const TensorMap *map) { tma_prefetch_map(map); });
    for (int i = 0; i < STAGES; i++) {
      barrier_init(&shared.full[i], 1);
      barrier_init(&shared.empty[i], CLUSTER * WARPS_PER_TILE);
    }
    for (Barrier &turn : shared.turn)
      barrier_init(&turn, 4);
    for (int i = 0; PRODUCERS > 1 && i < PRODUCERS; i++)
      barrier_init(&shared.loading_turn[i], 1);
    tma_fence();
  }
};

template <class Problem> DEVICE void gemm_hopper(const Problem &p) {
  const HopperGemm<Problem> gemm = {p, shared_memory<typename HopperGemm<Problem>::Shared>()};
  const int warp = wave_index();
  if (warp == 0 && elect_one())
    gemm.initialise();
  block_barrier();
  if constexpr (Problem::CLUSTER > 1)
    cluster_publish_barriers();

  // Every thread starts with 168 registers, and 40 + 2 * 232 = 3 * 168.
  if (warp < 4) {
    if constexpr (Problem::BORROWS)
      registers_shrink<40>();
    follow_earlier_launch();
    if (warp < gemm.PRODUCERS && elect_one())
      gemm.produce(warp % gemm.PRODUCERS);
  } else {
    if constexpr (Problem::BORROWS)
      registers_grow<232>();
    follow_earlier_launch();
    gemm.consume(warp - 4);
  }
}
