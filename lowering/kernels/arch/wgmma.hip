// wgmma, by which a warpgroup multiplies matrices that lie in shared memory.

// With f16, bf16, tf32, i8 and u8, what it multiplies. Only the 16-bit types can be transposed.
struct e4m3 {
  u8 bits;
};
struct e5m2 {
  u8 bits;
};

// 128 bytes along k for 64 values of m or n. Its rows run along k, or along m or n if transposed.
using Panel = Swizzled<64>;

// Describes 32 bytes along k, from byte 2 k on, in consecutive panels. Fields count 16-byte units.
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
DEVICE void pin(i32 &x) { asm volatile("" : "+r"(x)::"memory"); }

// Call after the last wait: nothing else stops the compiler from reading d before it.
template <class Sum, int N> DEVICE void wgmma_results_ready(Sum (&d)[N]) {
  UNROLL
  for (int i = 0; i < N; i++)
    pin(d[i]);
}

// clang-format off
#define NAMES_16 "%0,%1,%2,%3,%4,%5,%6,%7"
#define NAMES_32 NAMES_16 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define NAMES_64 NAMES_32 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES_96 NAMES_64 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define NAMES_128 NAMES_96 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define NAMES_160 NAMES_128 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define NAMES_192 NAMES_160 ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define NAMES_224 NAMES_192 \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111"
#define NAMES_256 NAMES_224 \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
// The sums of so many columns, as operands with the constraint C.
#define SUMS_8(C, i) C(d[i]), C(d[i + 1]), C(d[i + 2]), C(d[i + 3])
#define SUMS_16(C, i) SUMS_8(C, i), SUMS_8(C, i + 4)
#define SUMS_32(C, i) SUMS_16(C, i), SUMS_16(C, i + 8)
#define SUMS_64(C, i) SUMS_32(C, i), SUMS_32(C, i + 16)
#define SUMS_96(C, i) SUMS_64(C, i), SUMS_32(C, i + 32)
#define SUMS_128(C, i) SUMS_96(C, i), SUMS_32(C, i + 48)
#define SUMS_160(C, i) SUMS_128(C, i), SUMS_32(C, i + 64)
#define SUMS_192(C, i) SUMS_160(C, i), SUMS_32(C, i + 80)
#define SUMS_224(C, i) SUMS_192(C, i), SUMS_32(C, i + 96)
#define SUMS_256(C, i) SUMS_224(C, i), SUMS_32(C, i + 112)

#define WGMMA(N, KIND, C, ADD, OPERANDS, ...)                                                     \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %" #ADD ", 0;"                                     \
               "wgmma.mma_async.sync.aligned.m64n" #N KIND " {" NAMES_##N "}, " OPERANDS "; }"    \
               : SUMS_##N(C, 0) : "r"(u32(add)), __VA_ARGS__)
#define WGMMA_16_BITS(N, ...)                                                                     \
  if constexpr (is_same<T, f16>)                                                                  \
    WGMMA(N, "k16.f32.f16.f16", "+f", __VA_ARGS__);                                               \
  else                                                                                            \
    WGMMA(N, "k16.f32.bf16.bf16", "+f", __VA_ARGS__)
#define WGMMA_IF(TYPE_A, TYPE_B, N, KIND, C, I0, I1, I2, SIGNS)                                   \
  if constexpr (is_same<A, TYPE_A> && is_same<B, TYPE_B>)                                         \
    WGMMA(N, KIND, C, I0, "%" #I1 ", %" #I2 ", p" SIGNS, "l"(a), "l"(b))

// d = a * b + (add ? d : 0), for 64 x N and 32 bytes along k. Lane l of the warpgroup's warp w holds
// in d[i] row 16 w + l / 4 + 8 (i / 2 % 2), column 8 (i / 4) + 2 (l % 4) + i % 2.
// The second form takes a from registers, as pairs in the layout of d.
// I0 to I6 are the numbers of the inputs, which follow those of d.
#define DEFINE_WGMMA(N, I0, I1, I2, I3, I4, I5, I6)                                               \
  template <class T, bool TRANSPOSE_A, bool TRANSPOSE_B>                                          \
  DEVICE void wgmma(float (&d)[N / 2], u64 a, u64 b, bool add) {                                  \
    WGMMA_16_BITS(N, I0, "%" #I1 ", %" #I2 ", p, 1, 1, %" #I3 ", %" #I4,                          \
                  "l"(a), "l"(b), "n"(int(TRANSPOSE_A)), "n"(int(TRANSPOSE_B)));                  \
  }                                                                                               \
  template <class T, bool TRANSPOSE_B>                                                            \
  DEVICE void wgmma(float (&d)[N / 2], const u32 (&a)[4], u64 b, bool add) {                      \
    WGMMA_16_BITS(N, I0, "{%" #I1 ", %" #I2 ", %" #I3 ", %" #I4 "}, %" #I5 ", p, 1, 1, %" #I6,    \
                  "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int(TRANSPOSE_B)));     \
  }                                                                                               \
  template <class A, class B, class Sum>                                                          \
  DEVICE void wgmma(Sum (&d)[N / 2], u64 a, u64 b, bool add) {                                    \
    WGMMA_IF(tf32, tf32, N, "k8.f32.tf32.tf32", "+f", I0, I1, I2, ", 1, 1");                      \
    WGMMA_IF(e4m3, e4m3, N, "k32.f32.e4m3.e4m3", "+f", I0, I1, I2, ", 1, 1");                     \
    WGMMA_IF(e4m3, e5m2, N, "k32.f32.e4m3.e5m2", "+f", I0, I1, I2, ", 1, 1");                     \
    WGMMA_IF(e5m2, e4m3, N, "k32.f32.e5m2.e4m3", "+f", I0, I1, I2, ", 1, 1");                     \
    WGMMA_IF(e5m2, e5m2, N, "k32.f32.e5m2.e5m2", "+f", I0, I1, I2, ", 1, 1");                     \
    WGMMA_IF(i8, i8, N, "k32.s32.s8.s8", "+r", I0, I1, I2, "");                                   \
    WGMMA_IF(u8, u8, N, "k32.s32.u8.u8", "+r", I0, I1, I2, "");                                   \
  }
DEFINE_WGMMA(16, 8, 9, 10, 11, 12, 13, 14)
DEFINE_WGMMA(32, 16, 17, 18, 19, 20, 21, 22)
DEFINE_WGMMA(64, 32, 33, 34, 35, 36, 37, 38)
DEFINE_WGMMA(96, 48, 49, 50, 51, 52, 53, 54)
DEFINE_WGMMA(128, 64, 65, 66, 67, 68, 69, 70)
DEFINE_WGMMA(160, 80, 81, 82, 83, 84, 85, 86)
DEFINE_WGMMA(192, 96, 97, 98, 99, 100, 101, 102)
DEFINE_WGMMA(224, 112, 113, 114, 115, 116, 117, 118)
DEFINE_WGMMA(256, 128, 129, 130, 131, 132, 133, 134)
// clang-format on
