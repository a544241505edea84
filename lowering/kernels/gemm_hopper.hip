// The Hopper family's main loop, for f16 and bf16. Blocks are persistent: at most one for each SM.
//
//   producer ──TMA──▶ ring of stages ──wgmma──▶ two consumers ──finish──▶ patches ──TMA──▶ result
//
// A Problem has Element, Int, the sizes, PRODUCTS and finish() as in the portable family, and:
//   BM, BN         a block's tile, in multiples of 64
//   STAGES         the ring's length; a stage holds 64 values of k
//   PINGPONG       false: the consumers split each tile's rows. true: they take whole tiles in
//                  turn, so that one multiplies while the other stores
//   CLUSTER        1, or 2 for pairs of blocks that take tiles one above the other and share B
//   TRANSPOSED_A   whether m is A's contiguous axis, rather than k; TRANSPOSED_B likewise for n
//   map_a(), map_b(product), batch_a(batch), batch_b(product, batch)
//   Loader, Scheduler
//   OUTPUT         how the first result leaves. Unless that is FROM_REGISTERS, finish() returns it,
//                  and it goes to map_out() or to output(batch, row, column)
// finish() also runs beyond the edges, at the nearest place inside, and is told to store nothing.

enum Output { FROM_REGISTERS, PATCHES_BY_THREADS, PATCHES_BY_TMA };

constexpr int BK = 64, CONSUMER_WARPS = 8;

template <bool TRANSPOSED, int BLOCKS = 1>
DEVICE void load_panel(Panel *to, Barrier *full, const TensorMap *map, int mn, int k, int batch) {
  tma_load<BLOCKS>(to, full, map, TRANSPOSED ? mn : k, TRANSPOSED ? k : mn, batch);
}

// A loader is made for each tile, and brings in one stage of its operands at each step.
template <class Problem> struct MatrixLoader {
  static constexpr int CLUSTER = Problem::CLUSTER, PANELS = Problem::BN / 64 / Problem::PRODUCTS;
  Tile<int> tile;

  static DEVICE void prefetch(const Problem &p) {
    tma_prefetch_map(p.map_a());
    UNROLL
    for (int product = 0; product < Problem::PRODUCTS; product++)
      tma_prefetch_map(p.map_b(product));
  }

  static DEVICE int steps(const Problem &p) { return ceil_divide<u32>(p.k(), BK); }

  DEVICE void load(const Problem &p, Panel *a, Panel *b, Barrier *full, int step) const {
    UNROLL
    for (int i = 0; i < Problem::BM / 64; i++)
      load_panel<Problem::TRANSPOSED_A>(a + i, full, p.map_a(), tile.row + 64 * i, BK * step,
                                        p.batch_a(tile.batch));
    UNROLL
    for (int j = 0; j < Problem::BN / 64; j++)
      if (j % CLUSTER == block_index() % CLUSTER)
        load_panel<Problem::TRANSPOSED_B, CLUSTER>(b + j, full, p.map_b(j / PANELS),
                                                   tile.column + 64 * (j % PANELS), BK * step,
                                                   p.batch_b(j / PANELS, tile.batch));
  }
};

template <class Problem> struct HopperGemm {
  using Loader = typename Problem::Loader;
  using Scheduler = typename Problem::Scheduler;
  static constexpr int BM = Problem::BM, BN = Problem::BN, STAGES = Problem::STAGES;
  static constexpr int CLUSTER = Problem::CLUSTER, PRODUCTS = Problem::PRODUCTS,
                       COLUMNS = BN / PRODUCTS;
  static constexpr bool PINGPONG = Problem::PINGPONG;
  static constexpr int WARPS_PER_TILE = PINGPONG ? 4 : 8;
  static constexpr int SLABS =
      BM / (16 * WARPS_PER_TILE); // A consumer's accumulators, each 64 x BN.
  static_assert(BM % (16 * WARPS_PER_TILE) == 0 && COLUMNS % 64 == 0,
                "the tile must divide into slabs");
  static_assert(SLABS * BN / 2 <= 192, "the accumulators must fit in registers");
  static_assert(STAGES >= 2, "a stage is released only once the next one has arrived");

  struct Stage {
    Panel a[BM / 64], b[BN / 64];
  };

  // 16 x 64 of the result on its way out. Each warp has its own, so that warps need no barrier.
  using Patch = Swizzled<16>;
  static constexpr int SPARE_BYTES = HOPPER_SHARED_BYTES - 1024 - STAGES * int(sizeof(Stage));
  static constexpr int PATCHES = SPARE_BYTES >= 2 * CONSUMER_WARPS * int(sizeof(Patch)) ? 2 : 1;

  struct Shared {
    Stage stages[STAGES];
    Patch patches[CONSUMER_WARPS][PATCHES];
    Barrier full[STAGES]; // The stage's bytes have landed.
    Barrier
        empty[STAGES]; // Every warp that reads the stage, in the whole cluster, is done with it.
    Barrier turn[2];   // PINGPONG: the other consumer has issued its tile's last wgmma.
  };
  static_assert(sizeof(Shared) <= HOPPER_SHARED_BYTES, "too many stages");

  const Problem &p;
  Shared &shared;

  // Runs in one thread. It is also the watchdog: it outlives every wait of the consumers, and a
  // consumer that is stuck leaves a stage unreleased, so its bounded waits bound theirs.
  DEVICE void produce() const {
    Scheduler scheduler;
    RingPosition<STAGES> at;
    Tile<int> tile;
    for (u32 i = blockIdx.x / CLUSTER; scheduler.find(p, i, tile); i += gridDim.x / CLUSTER) {
      Loader loader = {tile};
      ROLLED
      for (int step = 0; step < Loader::steps(p); step++, at.advance()) {
        Stage &stage = shared.stages[at.stage];
        barrier_wait_or_trap(&shared.empty[at.stage], at.parity ^ 1);
        barrier_arrive_expecting(&shared.full[at.stage], sizeof(Stage));
        loader.load(p, stage.a, stage.b, &shared.full[at.stage], step);
      }
    }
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

  // Issues one stage's products, without waiting for them.
  static DEVICE void multiply(float (&sums)[SLABS][BN / 2], const Panel *a, const Panel *b,
                              bool add) {
    constexpr bool TRANSPOSED_A = Problem::TRANSPOSED_A, TRANSPOSED_B = Problem::TRANSPOSED_B;
    wgmma_fence();
    UNROLL
    for (int k = 0; k < BK; k += 16) {
      UNROLL
      for (int i = 0; i < SLABS; i++)
        wgmma<typename Problem::Element, TRANSPOSED_A, TRANSPOSED_B>(
            sums[i], wgmma_descriptor<TRANSPOSED_A>(a + i, k), wgmma_descriptor<TRANSPOSED_B>(b, k),
            add || k > 0);
    }
    wgmma_commit();
  }

  // Finishes the two neighbouring columns whose sums start at `sums`, and packs them if 16-bit.
  DEVICE u32 finish_pair(const float *sums, int batch, int row, int column) const {
    constexpr int RUN = Problem::OUT_RUN;
    const bool whole_rows = Problem::STATIC && p.m() % (CLUSTER * BM) == 0;
    const bool whole_columns = Problem::STATIC && p.n() % COLUMNS == 0;
    Run<float, 2> pair = {};
    UNROLL
    for (int first = 0; first < 2; first += RUN) {
      Run<float, RUN> runs[PRODUCTS];
      UNROLL
      for (int e = 0; e < PRODUCTS * RUN; e++)
        runs[e / RUN][e % RUN] = sums[e / RUN * COLUMNS / 2 + first + e % RUN];
      const int near_row = whole_rows ? row : smaller(row, p.m() - 1);
      const int near_column = whole_columns ? column + first : smaller(column + first, p.n() - RUN);
      const bool inside = near_row == row && near_column == column + first;
      if constexpr (Problem::OUTPUT == FROM_REGISTERS) {
        p.finish(batch, near_row, near_column, runs, inside);
      } else {
        const Run<float, RUN> results = p.finish(batch, near_row, near_column, runs, inside);
        UNROLL
        for (int e = 0; e < RUN; e++)
          pair[first + e] = results[e];
      }
    }
    if constexpr (Problem::OUTPUT == FROM_REGISTERS)
      return 0;
    else
      return narrow_pair<typename Problem::Result>(pair[0], pair[1]);
  }

  // One warp finishes 16 x 64 of the result, from 32 sums in each lane.
  DEVICE void store_patch(Patch &patch, const float *sums, int batch, int row, int column) const {
    const int lane = lane_index();
    u32 pairs[16];
    UNROLL
    for (int i = 0; i < 16; i++)
      pairs[i] = finish_pair(sums + 2 * i, batch, row + lane / 4 + i % 2 * 8,
                             column + i / 2 * 8 + lane % 4 * 2);
    if constexpr (Problem::OUTPUT != FROM_REGISTERS) {
      tma_store_wait<PATCHES - 1>();
      __syncwarp();
      UNROLL
      for (int i = 0; i < 4; i++)
        stmatrix(&patch.at(lane % 16, 16 * i + lane / 16 * 8), pairs + 4 * i);
      tma_fence();
      __syncwarp();
    }
    if constexpr (Problem::OUTPUT == PATCHES_BY_TMA) {
      if (elect_one())
        tma_store(&patch, p.map_out(), column, row, batch);
      tma_store_commit();
    } else if constexpr (Problem::OUTPUT == PATCHES_BY_THREADS) {
      const int rows = smaller(16, p.m() - row);
      UNROLL_FOUR
      for (int r = 0; r < rows; r++) {
        UNROLL
        for (int c = 0; c < 64; c += 32)
          if (const u16 bits = patch.at(r, c + lane); column + c + lane < p.n())
            p.output(batch, row + r, column + lane)[c] = {bits};
      }
    }
  }

  DEVICE void consume(int warp) const {
    const int consumer = warp / 4, first_slab = PINGPONG ? 0 : consumer * SLABS;
    const int steps = Loader::steps(p), clusters = gridDim.x / CLUSTER;
    __builtin_assume(steps > 0);
    Scheduler scheduler;
    RingPosition<STAGES> at;
    Tile<int> tile;
    u32 index = blockIdx.x / CLUSTER, patches_stored = 0, turn_parity = consumer ^ 1;
    if (PINGPONG && consumer == 1) {
      index += clusters;
      at.skip(steps);
    }
    for (; scheduler.find(p, index, tile); index += PINGPONG ? 2 * clusters : clusters) {
      // Besides sharing out the tensor cores, turns keep a consumer within one phase of `full`.
      if (PINGPONG)
        barrier_wait(&shared.turn[consumer], turn_parity);

      float sums[SLABS][BN / 2]; // Never cleared: the first wgmma overwrites.
      int previous = 0;
      ROLLED
      for (int step = 0; step < steps; step++, at.advance()) {
        barrier_wait(&shared.full[at.stage], at.parity);
        multiply(sums, shared.stages[at.stage].a + first_slab, shared.stages[at.stage].b, step > 0);
        wgmma_wait<1>(); // This step's products stay in flight; the previous step's are done.
        if (step > 0)
          release(previous);
        previous = at.stage;
      }
      if (PINGPONG) {
        if (lane_index() == 0)
          barrier_arrive(&shared.turn[consumer ^ 1]);
        turn_parity ^= 1;
        at.skip(steps);
      }
      wgmma_wait<0>();
      release(previous);
      UNROLL
      for (int i = 0; i < SLABS; i++)
        wgmma_results_ready(sums[i]);

      // Columns outermost, so that what an epilogue loads for a column is not held for long.
      const int row = tile.row + 64 * first_slab + 16 * (warp % 4);
      UNROLL
      for (int j = 0; j < COLUMNS; j += 64) {
        UNROLL
        for (int i = 0; i < SLABS; i++)
          store_patch(shared.patches[warp][patches_stored++ % PATCHES], sums[i] + j / 2, tile.batch,
                      row + 64 * i, tile.column + j);
      }
    }
    tma_store_wait<0>(); // Shared memory must outlive the stores that read it.
  }

  DEVICE void initialise() const {
    Loader::prefetch(p);
    if constexpr (Problem::OUTPUT == PATCHES_BY_TMA)
      tma_prefetch_map(p.map_out());
    for (int i = 0; i < STAGES; i++) {
      barrier_init(&shared.full[i], 1);
      barrier_init(&shared.empty[i], CLUSTER * WARPS_PER_TILE);
    }
    for (Barrier &turn : shared.turn)
      barrier_init(&turn, 4);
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
    registers_shrink<40>();
    if (warp == 0 && elect_one())
      gemm.produce();
  } else {
    registers_grow<232>();
    gemm.consume(warp - 4);
  }
}
