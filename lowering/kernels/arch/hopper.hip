// The sm_90a instructions that feed a wgmma pipeline, one wrapper each.
// Pointers that are not tensor maps point into shared memory.

constexpr int HOPPER_SHARED_BYTES = 227 * 1024;

// Warps and clusters.

// True in one lane of a converged warp, always the same one.
DEVICE bool elect_one() {
  u32 chosen;
  asm volatile("{ .reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
  return chosen;
}

// A whole warpgroup calls these. Growing blocks until another warpgroup has shrunk.
template <int N> DEVICE void registers_shrink() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(N));
}
template <int N> DEVICE void registers_grow() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(N));
}

// A named barrier opens once so many threads have arrived or are waiting.
DEVICE void named_barrier_wait(int name, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory");
}
DEVICE void named_barrier_arrive(int name, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

// Makes each block's newly initialised barriers visible to the others.
DEVICE void cluster_publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;"
               "barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
                   : "memory");
}

// mbarrier. A phase ends when all arrivals and all expected bytes are in. Waits name a phase by its
// parity, so a waiter must stay within one phase of the barrier. On a new barrier, parity 1 has
// ended.

struct Barrier {
  u64 state;
};

DEVICE void barrier_init(Barrier *b, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(b)), "r"(arrivals)
               : "memory");
}

DEVICE void barrier_arrive(Barrier *b) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(b)) : "memory");
}

// Arrives at the same barrier in block `rank` of the cluster.
DEVICE void barrier_arrive_at(Barrier *b, int rank) {
  asm volatile("{ .reg .u32 there; mapa.shared::cluster.u32 there, %0, %1;"
               "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(shared_address(b)),
               "r"(rank)
               : "memory");
}

DEVICE void barrier_arrive_expecting(Barrier *b, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(b)),
               "r"(bytes)
               : "memory");
}

DEVICE bool barrier_try_wait(Barrier *b, int parity) {
  u32 ended;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
               "selp.u32 %0, 1, 0, p; }"
               : "=r"(ended)
               : "r"(shared_address(b)), "r"(parity)
               : "memory");
  return ended;
}

DEVICE void barrier_wait(Barrier *b, int parity) {
  while (!barrier_try_wait(b, parity)) {
  }
}

// Turns a deadlock into a launch error after two or three seconds.
DEVICE void barrier_wait_or_trap(Barrier *b, int parity) {
  if (barrier_try_wait(b, parity))
    return;
  for (const long long start = clock64(); !barrier_try_wait(b, parity);)
    if (clock64() - start > 1ll << 32)
      __trap();
}

template <int STAGES> struct RingPosition {
  int stage = 0, parity = 0;

  DEVICE void advance() {
    if (++stage == STAGES)
      stage = 0, parity ^= 1;
  }

  DEVICE void skip(u32 steps) {
    steps += stage;
    stage = steps % STAGES;
    parity ^= steps / STAGES % 2;
  }
};

// TMA. One thread issues a copy. Coordinates count elements, innermost first. A load fills what is
// out of bounds with zeros, and always reports the whole box's bytes to its barrier.

struct alignas(64) TensorMap {
  u64 opaque[16];
};

DEVICE void tma_prefetch_map(const TensorMap *map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

// A block calls this before it uses a map that the host has copied to global memory.
DEVICE void tma_acquire_map(const TensorMap *map) {
  asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
}

DEVICE void tma_load(void *to, Barrier *b, const TensorMap *map, int x, int y, int z, int w) {
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%2, {%3, %4, %5, %6}], [%1];" ::"r"(shared_address(to)),
               "r"(shared_address(b)), "l"(map), "r"(x), "r"(y), "r"(z), "r"(w)
               : "memory");
}

// The box lands at `to`, and reports to `b`, in each block of the cluster whose bit is in `ranks`.
DEVICE void tma_multicast(void *to, Barrier *b, const TensorMap *map, int x, int y, int z, int w,
                          u16 ranks) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%2, {%3, %4, %5, %6}], [%1], %7;" ::"r"(shared_address(to)),
      "r"(shared_address(b)), "l"(map), "r"(x), "r"(y), "r"(z), "r"(w), "h"(ranks)
      : "memory");
}

// A thread that wrote shared memory calls this before the sync that precedes TMA's use of it.
DEVICE void tma_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

DEVICE void tma_store(const void *from, const TensorMap *map, int x, int y, int z, int w) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%1, {%2, %3, %4, %5}], [%0];" ::"r"(
          shared_address(from)),
      "l"(map), "r"(x), "r"(y), "r"(z), "r"(w)
      : "memory");
}

DEVICE void tma_store_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Returns when all but this thread's last PENDING commits have finished reading shared memory.
template <int PENDING> DEVICE void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}

// Rows of 128 bytes under the 128-byte swizzle, the one layout that TMA and wgmma use here.
template <int ROWS> struct alignas(1024) Swizzled {
  u16 data[ROWS][64];
  DEVICE u16 &at(int row, int column) { return data[row][column ^ row % 8 * 8]; }
  // The same for rows of another type.
  template <class T> DEVICE const T *element(u32 row, u32 column) const {
    return reinterpret_cast<const T *>(data[row]) + (column ^ row % 8 * u32(16 / sizeof(T)));
  }
};

// Stores four 8x8 matrices in accumulator layout. Lane i points to row i % 8 of matrix i / 8.
DEVICE void stmatrix(void *row, const u32 *r) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
      "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3])
      : "memory");
}
