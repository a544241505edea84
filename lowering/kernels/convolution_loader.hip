// Feeds the Hopper family's main loop with a convolution. A is the input as if it were unfolded:
//
//   y counts pixels:   the images, and within each the corners of the window
//   x counts offsets from the corner, each of which takes PITCH: its channels, and then zeros
//
// Usually y is the row and x is k. If TRANSPOSED_A, as for a backward filter, they change places.
//
// A Problem has what gemm_hopper.hip lists but for a(), and:
//   image()                       an im2col map of the input, with AXES spatial axes
//   pixels(axis), offsets(axis)   innermost axis first
//   GROUPS, CHANNELS              a batch takes one group's channels; any further batches of that
//                                 group start at further offsets
//   b(0, batch)                   unless TRANSPOSED_A, each offset has a batch of its own

#define IM2COL(rank, multicast, at, rest)                                                         \
  asm volatile("cp.async.bulk.tensor." rank ".shared::cluster.global.im2col"                      \
               ".mbarrier::complete_tx::bytes" multicast " [%0], [%2, {" at "}], [%1], " rest     \
               ";" ::"r"(shared_address(to)),                                                     \
               "r"(shared_address(b)), "l"(map), "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[AXES]),   \
               "r"(x[AXES + 1]), "h"(offsets[0]), "h"(offsets[AXES / 2]), "h"(offsets[AXES - 1]), \
               "h"(ranks)                                                                         \
               : "memory")
#define IM2COL_OF(rank, at, offsets)                          \
  if constexpr (MULTICAST)                                    \
    IM2COL(rank, ".multicast::cluster", at, offsets ", %11"); \
  else                                                        \
    IM2COL(rank, "", at, offsets)

// From the pixel at x, on across lines and images, loads the channels that lie at `offsets` from
// it.
template <bool MULTICAST, int AXES>
DEVICE void tma_im2col(void *to, Barrier *b, const TensorMap *map, const int *x,
                       const u16 (&offsets)[AXES], u16 ranks) {
  if constexpr (AXES == 1) {
    IM2COL_OF("3d", "%3, %4, %5", "{%8}");
  } else if constexpr (AXES == 2) {
    IM2COL_OF("4d", "%3, %4, %5, %7", "{%8, %9}");
  } else {
    IM2COL_OF("5d", "%3, %4, %5, %6, %7", "{%8, %9, %10}");
  }
}

struct Series {
  u32 count;
  int first, step;

  // Takes the last digit off a number that counts several series.
  DEVICE int take(u32 &number) const {
    const int digit = number % count;
    number /= count;
    return first + digit * step;
  }
};

template <class Problem> struct Unfolded {
  const TensorMap *map;
  int first_channel, first_offset;

  template <int SHARERS> DEVICE void copy(void *to, Barrier *full, u32 x, u32 y, u16 ranks) const {
    constexpr int AXES = Problem::AXES;
    int at[AXES + 2] = {first_channel + int(x % Problem::PITCH)};
    u16 offsets[AXES];
    x = first_offset + x / Problem::PITCH;
    UNROLL
    for (int axis = 0; axis < AXES; axis++) {
      at[1 + axis] = Problem::pixels(axis).take(y);
      offsets[axis] = Problem::offsets(axis).take(x);
    }
    at[1 + AXES] = y;
    tma_im2col<(SHARERS > 1)>(to, full, map, at, offsets, ranks);
  }
};

template <class Problem> struct ConvolutionLoader {
  const Problem &p;
  const Tile<int> tile;
  Unfolded<Problem> a;

  DEVICE ConvolutionLoader(const Problem &p, const Tile<int> &tile) : p(p), tile(tile) {
    const u32 batches = p.batches() / Problem::GROUPS;
    a = {p.image(), int(tile.batch / batches * Problem::CHANNELS), int(tile.batch % batches)};
  }

  template <class Visit> DEVICE void for_each_map(Visit visit) const {
    visit(a.map);
    visit(p.b(0, 0).map);
  }

  template <class Stage> DEVICE void load(Stage &stage, Barrier *full, int step) const {
    constexpr u32 PITCH = Problem::PITCH;
    const int k = Problem::BK * step;
    if constexpr (Problem::TRANSPOSED_A) {
      const Mapped b = p.b(0, tile.batch);
      load_stage<Problem>(stage, full, a, tile.row, k, &b, tile.column, k);
    } else {
      const Mapped b = p.b(0, tile.batch * (p.k() / PITCH) + k / PITCH);
      load_stage<Problem>(stage, full, a, tile.row, k, &b, tile.column, k % PITCH);
    }
  }
};
