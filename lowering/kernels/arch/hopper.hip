// The sm_90a instructions that a TMA and wgmma pipeline needs, one wrapper each.
// Pointers that are not tensor maps point into shared memory.

constexpr int HOPPER_SHARED_BYTES = 227 * 1024;

DEVICE u32 shared_address(const void *p) { return (u32)__cvta_generic_to_shared(p); }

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

// With BLOCKS > 1, the box lands at `to`, and reports to `b`, in every block of the cluster.
template <int BLOCKS = 1>
DEVICE void tma_load(void *to, Barrier *b, const TensorMap *map, int x, int y, int z) {
  if constexpr (BLOCKS == 1)
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%2, {%3, %4, %5}], [%1];" ::"r"(shared_address(to)),
                 "r"(shared_address(b)), "l"(map), "r"(x), "r"(y), "r"(z)
                 : "memory");
  else
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%2, {%3, %4, %5}], [%1], %6;" ::"r"(shared_address(to)),
        "r"(shared_address(b)), "l"(map), "r"(x), "r"(y), "r"(z), "h"(u16((1 << BLOCKS) - 1))
        : "memory");
}

DEVICE void tma_load(void *to, Barrier *b, const TensorMap *map, int x, int y, int z, int w) {
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%2, {%3, %4, %5, %6}], [%1];" ::"r"(shared_address(to)),
               "r"(shared_address(b)), "l"(map), "r"(x), "r"(y), "r"(z), "r"(w)
               : "memory");
}

// A thread that wrote shared memory calls this before the sync that precedes TMA's use of it.
DEVICE void tma_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

DEVICE void tma_store(const void *from, const TensorMap *map, int x, int y, int z) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%1, {%2, %3, %4}], [%0];" ::"r"(
          shared_address(from)),
      "l"(map), "r"(x), "r"(y), "r"(z)
      : "memory");
}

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

// wgmma.

// 64 values of k for 64 values of m or n. Its rows run along k, or along m or n if transposed.
using Panel = Swizzled<64>;

// Describes the 16 values of k from `k` on, in consecutive panels. Fields count 16-byte units.
template <bool TRANSPOSED, int ROWS>
DEVICE u64 wgmma_descriptor(const Swizzled<ROWS> *first, int k, u32 first_row = 0) {
  const int bytes = TRANSPOSED ? k * 128 : k / 64 * sizeof *first + k % 64 * 2;
  const u32 to_next_panel = sizeof *first / 16;
  const u64 to_next_8_rows = 1024 / 16, swizzle_128 = 1;
  const u32 start = (shared_address(first) & 0x3ffff) / 16 + first_row * 8 + bytes / 16;
  return (start + (to_next_panel << 16)) | to_next_8_rows << 32 | swizzle_128 << 62;
}

DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int PENDING> DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from moving the computation of x down, or its uses up, past this point.
DEVICE void pin(float &x) { asm volatile("" : "+f"(x)::"memory"); }

// Call after the last wait: nothing else stops the compiler from reading d before it.
template <int N> DEVICE void wgmma_results_ready(float (&d)[N]) {
  UNROLL
  for (int i = 0; i < N; i++)
    pin(d[i]);
}

// clang-format off
#define NAMES_64 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21," \
                 "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES_128 NAMES_64 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,"    \
                  "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define NAMES_192 NAMES_128 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,"   \
                  "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define NAMES_256 NAMES_192 ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109," \
                  "%110,%111,%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,"   \
                  "%125,%126,%127"
#define D4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define D16(i) D4(i), D4(i + 4), D4(i + 8), D4(i + 12)
#define D32(i) D16(i), D16(i + 16)

// d = a * b + (add ? d : 0), for 64 x N x 16, by one warpgroup. Lane l of its warp w holds in d[i]
// row 16 w + l / 4 + 8 (i / 2 % 2), column 8 (i / 4) + 2 (l % 4) + i % 2.
// The second form takes a from registers, as pairs in the layout of d.
#define WGMMA(N, TYPE, ADD, OPERANDS, ...)                                                        \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %" #ADD ", 0;"                                     \
               "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." TYPE "." TYPE                    \
               " {" NAMES_##N "}, " OPERANDS "; }" : __VA_ARGS__)
#define WGMMA_FOR_T(N, ...)                                                                       \
  if constexpr (is_same<T, f16>)                                                                  \
    WGMMA(N, "f16", __VA_ARGS__);                                                                 \
  else                                                                                            \
    WGMMA(N, "bf16", __VA_ARGS__)
// I0 to I6 are the numbers of the inputs, which follow those of d.
#define DEFINE_WGMMA(N, I0, I1, I2, I3, I4, I5, I6, ...)                                          \
  template <class T, bool TRANSPOSE_A, bool TRANSPOSE_B>                                          \
  DEVICE void wgmma(float (&d)[N / 2], u64 a, u64 b, bool add) {                                  \
    WGMMA_FOR_T(N, I0, "%" #I1 ", %" #I2 ", p, 1, 1, %" #I3 ", %" #I4, __VA_ARGS__                \
                : "r"(u32(add)), "l"(a), "l"(b), "n"(int(TRANSPOSE_A)), "n"(int(TRANSPOSE_B)));   \
  }                                                                                               \
  template <class T, bool TRANSPOSE_B>                                                            \
  DEVICE void wgmma(float (&d)[N / 2], const u32 (&a)[4], u64 b, bool add) {                      \
    WGMMA_FOR_T(N, I0, "{%" #I1 ", %" #I2 ", %" #I3 ", %" #I4 "}, %" #I5 ", p, 1, 1, %" #I6,      \
                __VA_ARGS__ : "r"(u32(add)), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]),          \
                              "l"(b), "n"(int(TRANSPOSE_B)));                                     \
  }
DEFINE_WGMMA(64, 32, 33, 34, 35, 36, 37, 38, D32(0))
DEFINE_WGMMA(128, 64, 65, 66, 67, 68, 69, 70, D32(0), D32(32))
DEFINE_WGMMA(192, 96, 97, 98, 99, 100, 101, 102, D32(0), D32(32), D32(64))
DEFINE_WGMMA(256, 128, 129, 130, 131, 132, 133, 134, D32(0), D32(32), D32(64), D32(96))
// clang-format on
