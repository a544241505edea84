// The Hopper family's attention, for f16 and bf16. Blocks are persistent: at most one for each SM.
//
// A producer thread claims tiles, and streams their keys and values through a ring in shared
// memory. Each consumer warpgroup owns 64 rows, and in every step does
//
//   tensor cores:  S = Q K[j]^T    O += P V[j-1]
//   other units:                   S = exp2(S - max)    rescale O    P = S in 16 bits
//
// Consumers take turns on the tensor cores, so one's softmax also hides behind another's products.
// Steps run on across tiles: a tile's last P V pairs with the next tile's first Q K^T.
//
// A Problem also has:
//   Element
//   QUERY_SLOTS, KEY_SLOTS    the rings' lengths. Keys and values share one, of at least 3
//   claims()                  counts the claimed tiles, and is back at zero after each launch
//   load_queries(), load_side(), prefetch_maps()       issue a box, at TMA's coordinates
//   Staged, load_staged()     a tensor as large as the scores, which rewrite() reads; or Nothing
//   BY_TMA                    whether finish() returns the first result, for store_patch()

// wgmma's accumulator. The four lanes of a quad share two rows.
struct WgmmaLayout {
  static constexpr int ROWS = 2, RUN = 2, LANES = 4, LANE_STRIDE = 1;
  static DEVICE constexpr int slot(int i) { return i / 2 % 2; }
  static DEVICE constexpr int column(int i) { return i / 4 * 8 + i % 2; }
  static DEVICE int row(int slot) { return lane_index() / 4 + 8 * slot; }
  static DEVICE int origin() { return lane_index() % 4 * 2; }
};

template <int SLOTS> struct RingBarriers {
  Barrier full[SLOTS], empty[SLOTS];

  DEVICE void initialise(int warps) {
    UNROLL
    for (int i = 0; i < SLOTS; i++) {
      barrier_init(&full[i], 1);
      barrier_init(&empty[i], warps);
    }
  }
};

// One thread's way round a ring. Each wait returns the slot that it was for.
template <int SLOTS> struct Ring {
  RingBarriers<SLOTS> &barriers;
  RingPosition<SLOTS> at;

  DEVICE int advance() {
    const int slot = at.stage;
    at.advance();
    return slot;
  }
  DEVICE int wait_empty() {
    barrier_wait_or_trap(&barriers.empty[at.stage], at.parity ^ 1);
    return advance();
  }
  DEVICE int wait_full() {
    barrier_wait(&barriers.full[at.stage], at.parity);
    return advance();
  }
  // Every consumer warp calls this once for each slot that it has waited for.
  DEVICE void release(int slot) const {
    if (elect_one())
      barrier_arrive(&barriers.empty[slot]);
  }
};

template <class Problem> struct HopperAttention {
  using Tile = AttentionTile<Problem>;
  using Keys = typename Problem::Keys;
  using Values = typename Problem::Values;
  using Staged = typename Problem::Staged;
  static constexpr int BM = Problem::BM, BN = Problem::BN, COLUMNS = Problem::COLUMNS;
  static constexpr int WARPS = BM / 16, DEPTH = ceil_divide(Keys::WIDTH, 64) * 64;
  static constexpr bool STAGES = !is_same<Staged, Nothing>;
  static constexpr int STAGED_SLOTS = 2, STAGED_KEYS = 128 / sizeof(Staged);

  // A step's keys or values, in panels that are 64 wide along the contiguous axis.
  template <class Side, int WIDTH>
  using Panels = Choose<Side::ALONG_KEYS, Swizzled<WIDTH>[BN / 64], Swizzled<BN>[WIDTH / 64]>;

  union Slot {
    Panels<Keys, DEPTH> keys;
    Panels<Values, COLUMNS> values;
  };

  struct Shared {
    Swizzled<BM> queries[Problem::QUERY_SLOTS][DEPTH / 64];
    Slot slots[Problem::KEY_SLOTS];
    Choose<STAGES, Swizzled<BM>, Nothing> staged[STAGED_SLOTS][ceil_divide(BN, STAGED_KEYS)];
    RingBarriers<Problem::QUERY_SLOTS> query_barriers;
    RingBarriers<Problem::KEY_SLOTS> key_barriers;
    RingBarriers<STAGED_SLOTS> staged_barriers;
    Tile tiles[Problem::QUERY_SLOTS]; // These travel with the queries.
    // The result on its way out. Each warp has its own, so that warps need no barrier.
    Choose<Problem::BY_TMA, Swizzled<16>, Nothing> patches[WARPS][COLUMNS / 64];
  };
  static_assert(sizeof(Shared) <= HOPPER_SHARED_BYTES, "the rings are too long");

  const Problem &p;
  Shared &shared = shared_memory<Shared>();
  Ring<Problem::QUERY_SLOTS> query_ring{shared.query_barriers};
  Ring<Problem::KEY_SLOTS> key_ring{shared.key_barriers};
  Ring<STAGED_SLOTS> staged_ring{shared.staged_barriers};

  DEVICE void initialise() const {
    p.prefetch_maps();
    shared.query_barriers.initialise(WARPS);
    shared.key_barriers.initialise(WARPS);
    if constexpr (STAGES)
      shared.staged_barriers.initialise(WARPS);
    tma_fence();
  }
};

// Runs in one thread. It is also the watchdog: it stays until every slot is back, so its bounded
// waits bound those of the consumers.
template <class Problem, class Base = HopperAttention<Problem>> struct AttentionProducer : Base {
  using Base::p, Base::shared, Base::query_ring, Base::key_ring, Base::staged_ring, Base::BN;
  using Tile = AttentionTile<Problem>;

  template <class Side, int ROWS, int PANELS>
  DEVICE void load_step(Side side, Swizzled<ROWS> (&to)[PANELS], Barrier *full, const Tile &tile,
                        int key, int column) const {
    constexpr int BOX_KEYS = Side::PAGE ? smaller(Side::PAGE & -Side::PAGE, BN) : BN;
    const int head = p.head(side, tile.head);
    barrier_arrive_expecting(full, sizeof to);
    ROLLED
    for (int first = 0; first < BN; first += BOX_KEYS) {
      const KeyPlace at = tile.locate(p, side, key + first);
      UNROLL
      for (int i = 0; i < PANELS; i++)
        if constexpr (Side::ALONG_KEYS)
          p.load_side(side, to + i, full, at.row + 64 * i, column, head, at.batch);
        else
          p.load_side(side, to[i].data[first], full, column + 64 * i, at.row, head, at.batch);
    }
  }

  DEVICE void load_keys(const Tile &tile, int key) {
    const int slot = key_ring.wait_empty();
    load_step(typename Problem::Keys{}, shared.slots[slot].keys, &key_ring.barriers.full[slot],
              tile, key, 0);
  }

  DEVICE void load_values(const Tile &tile, int key) {
    const int slot = key_ring.wait_empty();
    load_step(typename Problem::Values{}, shared.slots[slot].values, &key_ring.barriers.full[slot],
              tile, key, tile.column());
  }

  DEVICE void load_staged(const Tile &tile, int key) {
    if constexpr (Base::STAGES) {
      const int slot = staged_ring.wait_empty();
      Barrier *full = &staged_ring.barriers.full[slot];
      barrier_arrive_expecting(full, sizeof shared.staged[slot]);
      UNROLL
      for (int i = 0; i * Base::STAGED_KEYS < BN; i++)
        p.load_staged(&shared.staged[slot][i], full, key + i * Base::STAGED_KEYS, tile.query,
                      tile.head, tile.batch);
    }
  }

  DEVICE void load_queries(const Tile &tile) {
    const int slot = query_ring.wait_empty();
    Barrier *full = &query_ring.barriers.full[slot];
    shared.tiles[slot] = tile;
    barrier_arrive_expecting(full, sizeof shared.queries[slot]);
    UNROLL
    for (int i = 0; i < Base::DEPTH / 64; i++)
      p.load_queries(&shared.queries[slot][i], full, 64 * i, tile.head, tile.query, tile.batch);
  }

  // Loads follow the order of use, K0 K1 V0 K2 V1 ..., so the values run one step behind.
  DEVICE void run() {
    Tile behind;
    int behind_key = -1;
    for (u32 index = blockIdx.x; index < p.tiles();) {
      Tile tile = Tile::find(p, index);
      // A tile without a live key takes one step that is all masked, and loads only zeros.
      if (tile.steps == 0)
        tile.key = NO_KEY, tile.steps = 1;
      load_queries(tile);
      ROLLED
      for (int step = 0; step < tile.steps; step++) {
        const int key = step ? tile.next_key(p, behind_key) : tile.key;
        load_keys(tile, key);
        if (behind_key >= 0)
          load_values(behind, behind_key);
        load_staged(tile, key);
        behind = tile, behind_key = key;
      }
      // There is one claim for each tile, so the last wraps the count round to zero.
      index = gridDim.x + atomicInc(reinterpret_cast<u32 *>(p.claims()), p.tiles() - 1);
    }
    load_values(behind, behind_key);

    const int slot = query_ring.wait_empty();
    shared.tiles[slot].steps = 0;
    barrier_arrive(&query_ring.barriers.full[slot]);
    ROLLED
    for (int i = 0; i < Problem::KEY_SLOTS; i++)
      key_ring.wait_empty();
  }
};

template <class Problem, class Base = HopperAttention<Problem>> struct AttentionConsumer : Base {
  using Base::BN, Base::COLUMNS;
  using Base::p, Base::shared, Base::query_ring, Base::key_ring, Base::staged_ring;
  using T = typename Problem::Element;
  using Tile = AttentionTile<Problem>;
  using Rows = Softmax<Problem, WgmmaLayout>;
  static constexpr int CONSUMERS = Problem::BM / 64;
  // Turns only get in the way where the softmax takes far longer than the products.
  static constexpr bool TAKES_TURNS = CONSUMERS > 1 && !(Problem::REWRITES && COLUMNS == 64);
  // Named barriers. Number 0 is the block's.
  static constexpr int FIRST_TURN = 1, FIRST_MEETING = FIRST_TURN + CONSUMERS;

  const int warp; // From the first consumer's.
  int query_slot, value_slot, key, valid_values;
  bool has_sums; // They are never cleared: a tile's first P V overwrites them.
  Tile tile;
  Rows softmax;
  u32 probabilities[BN / 16][4];
  float scores[Rows::SCORES], sums[Rows::SUMS];

  DEVICE AttentionConsumer(const Problem &problem, int warp) : Base{problem}, warp(warp) {}

  DEVICE void wait_turn() const {
    if constexpr (TAKES_TURNS)
      named_barrier_wait(FIRST_TURN + warp / 4, 256);
  }

  DEVICE void pass_turn() const {
    if constexpr (TAKES_TURNS)
      named_barrier_arrive(FIRST_TURN + (warp / 4 + 1) % CONSUMERS, 256);
  }

  DEVICE bool begin_tile() {
    query_slot = query_ring.wait_full();
    tile = shared.tiles[query_slot];
    tile.steps = __shfl_sync(~0u, tile.steps, 0); // Tells ptxas that the lanes agree.
    if (tile.steps == 0)
      return false;
    key = tile.key;
    softmax.begin(p, tile, 16 * warp);
    return true;
  }

  DEVICE void issue_scores(int slot) {
    constexpr bool TRANSPOSED = Problem::Keys::ALONG_KEYS;
    wgmma_fence();
    UNROLL
    for (int k = 0; k < Problem::Keys::WIDTH; k += 16)
      wgmma<T, false, TRANSPOSED>(
          scores, wgmma_descriptor<false>(shared.queries[query_slot], k, warp / 4 * 64),
          wgmma_descriptor<TRANSPOSED>(shared.slots[slot].keys, k), k > 0);
    wgmma_commit();
  }

  DEVICE void issue_values() {
    constexpr bool TRANSPOSED = !Problem::Values::ALONG_KEYS;
    wgmma_fence();
    UNROLL
    for (int k = 0; k < BN; k += 16)
      wgmma<T, TRANSPOSED>(sums, probabilities[k / 16],
                           wgmma_descriptor<TRANSPOSED>(shared.slots[value_slot].values, k),
                           has_sums || k > 0);
    wgmma_commit();
  }

  // Rows past the length may hold anything, and 0 times NaN is NaN. Every consumer clears them all.
  DEVICE void wait_for_values() {
    value_slot = key_ring.wait_full();
    if constexpr (Problem::LENGTHS)
      if (valid_values > 0 && valid_values < BN) {
        ROLLED
        for (int i = 8 * valid_values + threadIdx.x % 128; i < 8 * BN; i += 128) {
          UNROLL
          for (auto &panel : shared.slots[value_slot].values)
            reinterpret_cast<Bits128 *>(&panel)[i] = {};
        }
        tma_fence();
        named_barrier_wait(FIRST_MEETING + warp / 4, 128);
      }
  }

  DEVICE void rewrite_scores() {
    using Staged = typename Problem::Staged;
    constexpr int RUN = Problem::SCORE_RUN;
    if constexpr (Base::STAGES) {
      const int slot = staged_ring.wait_full();
      if (key != NO_KEY)
        Rows::rewrite(p, tile, 16 * warp, key, scores, [&](int i) {
          const int row = 16 * warp + WgmmaLayout::row(WgmmaLayout::slot(i));
          const int column = WgmmaLayout::column(i);
          return load<RUN, RUN * sizeof(Staged)>(
              shared.staged[slot][column / Base::STAGED_KEYS].template element<Staged>(
                  row, column % Base::STAGED_KEYS + WgmmaLayout::origin()));
        });
      wave_barrier();
      staged_ring.release(slot);
    } else if constexpr (Problem::REWRITES) {
      if (key != NO_KEY)
        Rows::rewrite(p, tile, 16 * warp, key, scores, [](int) { return Nothing{}; });
    }
  }

  // Leaves a step's probabilities in the scores, and the previous step's P V running, if any.
  template <bool HAS_PREVIOUS> DEVICE void start_step(int step) {
    const int key_slot = key_ring.wait_full();
    if constexpr (HAS_PREVIOUS)
      wait_for_values();
    wait_turn();
    issue_scores(key_slot);
    if constexpr (HAS_PREVIOUS)
      issue_values();
    pass_turn();
    has_sums = step > 0;
    if (step > 0)
      key = tile.next_key(p, key);
    if constexpr (Problem::LENGTHS)
      valid_values = __shfl_sync(~0u, tile.keys(p) - key, 0);
    wgmma_wait<HAS_PREVIOUS>();
    wgmma_results_ready(scores);
    key_ring.release(key_slot);
    if (step == tile.steps - 1)
      query_ring.release(query_slot);
    rewrite_scores();
    Rows::mask(p, tile, 16 * warp, key, scores);
    softmax.exponentiate(scores, [] {});
    if (!Problem::WEIGHS || key != NO_KEY)
      softmax.weigh(p, tile, 16 * warp, key, scores);
    // The additions are free only between the exponentials.
    pin(softmax.totals[0].sum), pin(softmax.totals[1].sum);
  }

  // An accumulator's layout is also that of wgmma's left operand, so P never leaves its thread.
  DEVICE void round_probabilities() {
    UNROLL
    for (int i = 0; i < BN / 4; i++)
      probabilities[i / 4][i % 4] = narrow_pair<T>(scores[2 * i], scores[2 * i + 1]);
  }

  DEVICE void wait_for_sums() {
    wgmma_wait<0>();
    wgmma_results_ready(sums);
  }

  DEVICE void finish_by_tma(const Tile &done, const typename Rows::Totals &totals) const {
    const int lane = lane_index(), query = done.query_of(16 * warp);
    tma_store_wait<0>();
    wave_barrier();
    u32 pairs[4];
    Rows::finish(p, done, 16 * warp, totals, sums, [&](int i, Run<float, 2> pair) {
      pairs[i / 2 % 4] = narrow_pair<typename Problem::Result>(pair[0], pair[1]);
      if (i / 2 % 4 == 3)
        stmatrix(&shared.patches[warp][i / 32].at(lane % 16, i / 8 % 4 * 16 + lane / 16 * 8),
                 pairs);
    });
    tma_fence();
    wave_barrier();
    if (query >= 0 && elect_one()) {
      UNROLL
      for (int i = 0; i < COLUMNS / 64; i++)
        p.store_patch(&shared.patches[warp][i], done.column() + 64 * i, done.head, query,
                      done.batch);
      tma_store_commit();
    }
    wave_barrier();
  }

  DEVICE void finish(const Tile &done, const typename Rows::Totals &totals) const {
    if constexpr (Problem::MAY_SPLIT)
      if (p.splits() > 1)
        return Rows::store_split(p, done, 16 * warp, totals, sums);
    if constexpr (Problem::BY_TMA)
      finish_by_tma(done, totals);
    else
      Rows::finish(p, done, 16 * warp, totals, sums, [](int, Nothing) {});
  }

  DEVICE void run() {
    if (warp / 4 == CONSUMERS - 1)
      pass_turn();
    begin_tile(); // The grid has no more blocks than there are tiles.
    start_step<false>(0);
    Tile done; // The tile that lacks only its last P V.
    typename Rows::Totals done_totals;
    for (int step = 1;; step++) {
      round_probabilities();
      if (step == tile.steps) {
        done = tile, done_totals = softmax.totals;
        if (!begin_tile())
          break;
        step = 0;
      }
      start_step<true>(step);
      // ptxas hoists a wait to the top of its basic block. With one wait above these branches, P V
      // would have to finish before the exponentials could start.
      if (step == 0) {
        wait_for_sums();
        finish(done, done_totals);
      } else if (softmax.moved) {
        wait_for_sums();
        softmax.rescale(sums);
      }
      wait_for_sums();
      key_ring.release(value_slot);
    }
    wait_for_values();
    issue_values();
    wait_for_sums();
    key_ring.release(value_slot);
    finish(done, done_totals);
    tma_store_wait<0>(); // Shared memory must outlive the stores that read it.
  }
};

template <class Problem> DEVICE void attention_hopper(const Problem &p) {
  constexpr int CONSUMERS = Problem::BM / 64;
  const int warp = wave_index();
  if (threadIdx.x == 0)
    HopperAttention<Problem>{p}.initialise();
  block_barrier();

  // Threads start with equal shares: 40 + 2 * 232 = 3 * 168, and 32 + 3 * 160 = 4 * 128.
  if (warp < 4) {
    if constexpr (CONSUMERS > 1)
      registers_shrink<CONSUMERS == 3 ? 32 : 40>();
    if (warp == 0 && elect_one())
      AttentionProducer<Problem>{{p}}.run();
  } else {
    if constexpr (CONSUMERS > 1)
      registers_grow<CONSUMERS == 3 ? 160 : 232>();
    AttentionConsumer<Problem>(p, warp - 4).run();
  }
}
