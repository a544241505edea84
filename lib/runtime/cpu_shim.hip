// Lets the host's C++ compiler build a kernel that was written for an AMD GPU. Each thread is a
// fiber, and the __builtin_amdgcn_ functions are emulated, so everything above them is under test.
//
// A wave runs as far as it can before the next one starts, and a lane before the next lane. That is
// the worst order for a kernel that lacks a barrier. With GPUIR_BACKWARDS, blocks, waves and lanes
// run from last to first, which finds the races that the usual order hides.
#ifndef __x86_64__
#error "the cpu device needs an x86-64 host"
#endif

#define GPUIR_CPU 1
#define __global__
#define __device__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __shared__ thread_local

extern "C" {
thread_local __attribute__((aligned(16))) unsigned char (*gpuir_shared)[];
// Saves the registers that a call must keep, and goes on from where another stack did the same.
__attribute__((visibility("hidden"))) void gpuir_switch(void **save, void *resume);
}
#define dynamic_shared (*gpuir_shared)

asm(R"(
  .pushsection .text
  .globl gpuir_switch
  .hidden gpuir_switch
gpuir_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace gpuir_cpu {

#ifdef __GFX9__
constexpr int WAVE = 64;
#else
constexpr int WAVE = 32;
#endif
#ifdef GPUIR_BACKWARDS
constexpr int STEP = -1;
#else
constexpr int STEP = 1;
#endif
constexpr int POISON = 0xFF, SHARED_GUARD_BYTES = 1024;

// The same as in device_cpu.c.
struct BlockJob {
  void **arguments;
  int argument_count, block, grid, threads, shared_bytes, stack_bytes;
  char *stacks, *shared;
};

// What a thread waits for. From EXCHANGE on, that is the other lanes of its wave.
enum State : char { READY, DONE, BARRIER, EXCHANGE, PRODUCT };

constexpr int MOST_DEPTH = 64;

// A matrix instruction's operands, of which a is transposed. gfx11 has each twice.
template <class Sum> struct Operands {
  alignas(64) Sum a[2][MOST_DEPTH][16], b[2][MOST_DEPTH][16];
};

// Waves take turns, so one set of operands serves them all.
struct Block {
  const BlockJob *job;
  void (*kernel)(void **arguments);
  int thread, wave_end;
  void *scheduler, *stacks[1024];
  State states[1024];
  int offered[WAVE], exchanged[WAVE], first_lane;
  const char *(*multiply)(Block &b); // The matrix instruction that the wave waits at.
  alignas(64) char operands[sizeof(Operands<double>)], product[16 * 16 * sizeof(double)];
};

static thread_local Block *block;

// Which of `count` has turn `i`.
constexpr int in_turn(int i, int count) { return STEP > 0 ? i : count - 1 - i; }

// Hands over to the wave's next lane that can run or, after the last, to the scheduler.
__attribute__((noinline)) static void wait(Block *b, State state) {
  int self = b->thread, next = self + STEP;
  b->states[self] = state;
  while (next != b->wave_end && b->states[next] != READY)
    next += STEP;
  b->thread = next;
  gpuir_switch(&b->stacks[self], next != b->wave_end ? b->stacks[next] : b->scheduler);
}

static void thread_main() {
  block->kernel(block->job->arguments);
  wait(block, DONE);
}

static void start_thread(Block &b, int thread) {
  // Staggered, or every stack's top would fall in the same few sets of the cache.
  char *top = b.job->stacks + (thread + 1L) * b.job->stack_bytes - thread % 64 * 576;
  void **frame = (void **)top - 8;
  frame[6] = (void *)thread_main;
  frame[7] = nullptr;
  b.stacks[thread] = frame;
  b.states[thread] = READY;
}

template <class Sum, int DEPTH> const char *multiply(Block &b) {
  auto &m = *(Operands<Sum> *)b.operands;
#ifdef __GFX11__
  if (__builtin_memcmp(m.a[0], m.a[1], DEPTH * sizeof m.a[0][0]) ||
      __builtin_memcmp(m.b[0], m.b[1], DEPTH * sizeof m.b[0][0]))
    return "the halves of a wave gave different operands to a matrix instruction";
#endif
  typedef Sum Half __attribute__((vector_size(8 * sizeof(Sum))));
  for (int row = 0; row < 16; row++) {
    Half left = {}, right = {};
    for (int k = 0; k < DEPTH; k++) {
      left += m.a[0][k][row] * ((Half *)m.b[0][k])[0];
      right += m.a[0][k][row] * ((Half *)m.b[0][k])[1];
    }
    ((Half *)b.product)[2 * row] = left;
    ((Half *)b.product)[2 * row + 1] = right;
  }
  return nullptr;
}

// Runs until each lane has ended or is at a barrier.
static const char *run_wave(Block &b, int first) {
  const int width = first + WAVE < b.job->threads ? WAVE : b.job->threads - first;
  b.wave_end = first + in_turn(width, width);
  for (;;) {
    for (b.thread = first + in_turn(0, width);
         b.thread != b.wave_end && b.states[b.thread] != READY;)
      b.thread += STEP;
    if (b.thread == b.wave_end)
      return nullptr;
    gpuir_switch(&b.scheduler, b.stacks[b.thread]);

    State wanted = READY;
    int lanes = 0;
    for (int lane = WAVE; lane-- > 0;) {
      State state = lane < width ? b.states[first + lane] : DONE;
      b.exchanged[lane] = state == EXCHANGE ? b.offered[lane] : 0;
      if (state < EXCHANGE)
        continue;
      if (lanes++ && state != wanted)
        return "deadlock: the lanes of a wave wait at different instructions";
      wanted = state;
      b.states[first + lane] = READY;
      b.first_lane = lane;
    }
    if (wanted <= EXCHANGE)
      continue;
    if (lanes < WAVE)
      return "deadlock: a matrix instruction waits for lanes that never reach it";
    if (const char *fault = b.multiply(b))
      return fault;
  }
}

static bool is_poison(const char *bytes) {
  return bytes[0] == char(POISON) && !__builtin_memcmp(bytes, bytes + 1, SHARED_GUARD_BYTES - 1);
}

static const char *run_block(const BlockJob *job, void (*kernel)(void **)) {
  Block b;
  block = &b;
  b.job = job;
  b.kernel = kernel;
  gpuir_shared = (unsigned char(*)[])job->shared;
  __builtin_memset(job->shared - SHARED_GUARD_BYTES, POISON,
                   job->shared_bytes + 2 * SHARED_GUARD_BYTES);
  for (int thread = 0; thread < job->threads; thread++)
    start_thread(b, thread);
  // As on the hardware, a barrier does not wait for threads that have ended.
  for (bool waiting = true; waiting;) {
    for (int i = 0, waves = (job->threads + WAVE - 1) / WAVE; i < waves; i++)
      if (const char *fault = run_wave(b, WAVE * in_turn(i, waves)))
        return fault;
    waiting = false;
    for (int thread = 0; thread < job->threads; thread++)
      if (b.states[thread] == BARRIER) {
        b.states[thread] = READY;
        waiting = true;
      }
  }
  return is_poison(job->shared - SHARED_GUARD_BYTES) && is_poison(job->shared + job->shared_bytes)
             ? nullptr
             : "it wrote outside its shared memory";
}

// Braces evaluate their items in order, which the arguments of a plain call do not promise.
struct Call {
  template <class... P> Call(void (*kernel)(P...), P... values) { kernel(values...); }
};

template <auto kernel, class... P> const char *enter(const BlockJob *job, void (*)(P...)) {
  if (job->argument_count != sizeof...(P) || ((sizeof(P) != 8) || ...))
    return "its parameters are not the pointers and 64-bit integers that the launch passes";
  return run_block(job, [](void **next) { Call{kernel, *(P *)*next++...}; });
}

#define GPUIR_ENTRY(kernel)                                                      \
  extern "C" __attribute__((visibility("default"))) const char *gpuir_run_block( \
      const gpuir_cpu::BlockJob *gpuir_job) {                                    \
    return gpuir_cpu::enter<kernel>(gpuir_job, kernel);                          \
  }

static inline Block *exchange(int value) {
  Block *b = block;
  b->offered[b->thread % WAVE] = value;
  wait(b, EXCHANGE);
  return b;
}

template <class T> T widen(T x) { return x; }
static inline float widen(_Float16 x) { return x; }
static inline float widen(short bf16) {
  return __builtin_bit_cast(float, unsigned((unsigned short)bf16) << 16);
}

// Lane l holds A[l % 16][k] and B[k][l % 16] for some k, and some rows of column l % 16 of the
// sums.
enum Layout { MFMA, MFMA_F64, WMMA_GFX11, WMMA_GFX12, WMMA_GFX12_BYTES };

// Integers are summed without a sign, so that they wrap.
template <Layout layout, class Sum, class Operand, class Sums>
__attribute__((noinline)) Sums matrix_product(const Operand &x, const Operand &y, Sums sums) {
  constexpr int elements = sizeof x / sizeof x[0], rows = sizeof sums / sizeof sums[0];
  Block *b = block;
  auto &m = *(Operands<Sum> *)b->operands;
  const int column = b->thread % 16, group = b->thread % WAVE / 16;
  const int copy = layout == WMMA_GFX11 ? group : 0;
#pragma GCC unroll 16
  for (int e = 0; e < elements; e++) {
    int k = layout == WMMA_GFX11   ? e
            : layout == WMMA_GFX12 ? e / 4 * 8 + 4 * group + e % 4
                                   : elements * group + e;
    m.a[copy][k][column] = widen(x[e]);
    m.b[copy][k][column] = widen(y[e]);
  }
  b->multiply = multiply < Sum, layout == WMMA_GFX11 ? elements : elements * WAVE / 16 > ;
  wait(b, PRODUCT);
  constexpr bool interleaves = layout == WMMA_GFX11 || layout == MFMA_F64;
#pragma GCC unroll 8
  for (int r = 0; r < rows; r++)
    sums[r] +=
        ((Sum *)b->product)[16 * (interleaves ? WAVE / 16 * r + group : rows * group + r) + column];
  return sums;
}

template <Layout layout, class Bytes, class Sums>
Sums byte_product(bool x_has_sign, Bytes x, bool y_has_sign, Bytes y, Sums sums) {
  int wide_x[sizeof x], wide_y[sizeof y];
  for (unsigned e = 0; e < sizeof x; e++) {
    wide_x[e] = ((signed char *)&x)[e] & (x_has_sign ? -1 : 0xFF);
    wide_y[e] = ((signed char *)&y)[e] & (y_has_sign ? -1 : 0xFF);
  }
  return matrix_product<layout, unsigned>(wide_x, wide_y, sums);
}

template <class T, int N> struct VectorOf {
  typedef T Type __attribute__((vector_size(N * sizeof(T))));
};
template <class T, int N> using Vector = typename VectorOf<T, N>::Type;

} // namespace gpuir_cpu

inline unsigned __builtin_amdgcn_workitem_id_x() { return gpuir_cpu::block->thread; }
inline unsigned __builtin_amdgcn_workgroup_id_x() {
  return gpuir_cpu::in_turn(gpuir_cpu::block->job->block, gpuir_cpu::block->job->grid);
}
inline unsigned short __builtin_amdgcn_workgroup_size_x() { return gpuir_cpu::block->job->threads; }
inline unsigned __builtin_amdgcn_grid_size_x() {
  return unsigned(gpuir_cpu::block->job->grid) * gpuir_cpu::block->job->threads;
}

inline void __builtin_amdgcn_s_barrier() { gpuir_cpu::wait(gpuir_cpu::block, gpuir_cpu::BARRIER); }
inline void __builtin_amdgcn_wave_barrier() { gpuir_cpu::exchange(0); }
inline void __builtin_amdgcn_fence(int, const char *) {}
inline void __builtin_amdgcn_sched_barrier(int) {}

// A lane that takes no part gives 0.
inline int __builtin_amdgcn_ds_bpermute(int byte_address, int value) {
  return gpuir_cpu::exchange(value)->exchanged[unsigned(byte_address) / 4 % gpuir_cpu::WAVE];
}

inline int __builtin_amdgcn_readfirstlane(int value) {
  gpuir_cpu::Block *b = gpuir_cpu::exchange(value);
  return b->exchanged[b->first_lane];
}

inline unsigned long __builtin_amdgcn_ballot_w64(bool condition) {
  gpuir_cpu::Block *b = gpuir_cpu::exchange(condition);
  unsigned long lanes = 0;
  for (int lane = 0; lane < gpuir_cpu::WAVE; lane++)
    lanes |= (unsigned long)b->exchanged[lane] << lane;
  return lanes;
}
inline unsigned __builtin_amdgcn_ballot_w32(bool condition) {
  return __builtin_amdgcn_ballot_w64(condition);
}

// LLVM's llvm.amdgcn.raw.buffer.load. The descriptor starts with an address and a number of bytes.
#define GPUIR_BUFFER_LOAD(type, ...)                                                          \
  inline __VA_ARGS__ buffer_load_##type(gpuir_cpu::Vector<unsigned, 4> descriptor,            \
                                        unsigned offset, unsigned scalar_offset, unsigned) {  \
    const unsigned long base = (unsigned long)(descriptor[1] & 0xFFFF) << 32 | descriptor[0]; \
    return offset < descriptor[2] ? *(const __VA_ARGS__ *)(base + offset + scalar_offset)     \
                                  : (__VA_ARGS__){};                                          \
  }
GPUIR_BUFFER_LOAD(i8, unsigned char)
GPUIR_BUFFER_LOAD(i16, unsigned short)
GPUIR_BUFFER_LOAD(i32, unsigned)
GPUIR_BUFFER_LOAD(v2i32, gpuir_cpu::Vector<unsigned, 2>)
GPUIR_BUFFER_LOAD(v4i32, gpuir_cpu::Vector<unsigned, 4>)

// Each byte of the selector picks a byte of high:low (0 to 7), the sign of one of its 16-bit parts
// (8 to 11), zero (12) or all ones.
inline unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selector) {
  unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
#pragma GCC unroll 4
  for (int i = 0; i < 32; i += 8) {
    unsigned pick = selector >> i & 0xFF;
    unsigned byte = pick < 8     ? bytes >> 8 * pick
                    : pick < 12  ? -(bytes >> (16 * (pick - 8) + 15) & 1)
                    : pick == 12 ? 0
                                 : 0xFF;
    result |= (byte & 0xFF) << i;
  }
  return result;
}

// gfx942 has the FNUZ formats, and later chips the OCP ones.
template <int MANTISSA> gpuir_cpu::Vector<float, 2> gpuir_widen_bytes(int word, bool upper) {
  gpuir_cpu::Vector<float, 2> floats;
  for (int i = 0; i < 2; i++) {
    const int byte = word >> (16 * upper + 8 * i) & 0xFF, magnitude = byte & 0x7F;
    const int exponent = magnitude >> MANTISSA, fraction = magnitude % (1 << MANTISSA);
    const float half = __builtin_ldexpf(exponent ? fraction + (1 << MANTISSA) : 2 * fraction,
                                        exponent - (64 >> MANTISSA) - MANTISSA);
#ifdef __gfx942__
    const float value = byte == 0x80 ? __builtin_nanf("") : half;
#else
    const float value = magnitude < (MANTISSA == 3 ? 0x7F : 0x7C) ? 2 * half
                        : magnitude == 0x7C                       ? __builtin_inff()
                                                                  : __builtin_nanf("");
#endif
    floats[i] = byte & 0x80 ? -value : value;
  }
  return floats;
}
#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)
#define __builtin_amdgcn_cvt_pk_f32_fp8 gpuir_widen_bytes<3>
#define __builtin_amdgcn_cvt_pk_f32_bf8 gpuir_widen_bytes<2>
#endif

// Only Clang has this builtin.
#define __atomic_fetch_max gpuir_fetch_max
inline void gpuir_fetch_max(int *word, int x, int order) {
  int seen = __atomic_load_n(word, order);
  while (seen < x && !__atomic_compare_exchange_n(word, &seen, x, true, order, order)) {
  }
}

inline float __builtin_amdgcn_exp2f(float x) { return __builtin_exp2f(x); }
inline float __builtin_amdgcn_logf(float x) { return __builtin_log2f(x); }
inline float __builtin_amdgcn_rcpf(float x) { return 1 / x; }
// Only as good as the hardware's, so that a kernel's refinement is under test.
inline double __builtin_amdgcn_rsq(double x) {
  return __builtin_bit_cast(double, __builtin_bit_cast(long, 1 / __builtin_sqrt(x)) >> 29 << 29);
}

// As in the real compiler, each instruction exists only for the architectures that have it.
#define GPUIR_PRODUCT(name, layout, Element, elements, rows, ...)                     \
  inline gpuir_cpu::Vector<float, rows> __builtin_amdgcn_##name(                      \
      gpuir_cpu::Vector<Element, elements> a, gpuir_cpu::Vector<Element, elements> b, \
      gpuir_cpu::Vector<float, rows> c, ##__VA_ARGS__) {                              \
    return gpuir_cpu::matrix_product<gpuir_cpu::layout, float>(a, b, c);              \
  }
#define GPUIR_SCALAR_MFMA(name, layout, T)                                                         \
  inline gpuir_cpu::Vector<T, 4> __builtin_amdgcn_##name(T a, T b, gpuir_cpu::Vector<T, 4> c, int, \
                                                         int, int) {                               \
    const T x[] = {a}, y[] = {b};                                                                  \
    return gpuir_cpu::matrix_product<gpuir_cpu::layout, T>(x, y, c);                               \
  }
#define GPUIR_BYTE_MFMA(name, Bytes)                                      \
  inline gpuir_cpu::Vector<int, 4> __builtin_amdgcn_##name(               \
      Bytes a, Bytes b, gpuir_cpu::Vector<int, 4> c, int, int, int) {     \
    return gpuir_cpu::byte_product<gpuir_cpu::MFMA>(true, a, true, b, c); \
  }
#define GPUIR_BYTE_WMMA(name, layout, words)                                            \
  inline gpuir_cpu::Vector<int, 8> __builtin_amdgcn_##name(                             \
      bool a_has_sign, gpuir_cpu::Vector<int, words> a, bool b_has_sign,                \
      gpuir_cpu::Vector<int, words> b, gpuir_cpu::Vector<int, 8> c, bool) {             \
    return gpuir_cpu::byte_product<gpuir_cpu::layout>(a_has_sign, a, b_has_sign, b, c); \
  }

#if defined(__GFX9__)
GPUIR_PRODUCT(mfma_f32_16x16x16f16, MFMA, _Float16, 4, 4, int, int, int)
GPUIR_PRODUCT(mfma_f32_16x16x16bf16_1k, MFMA, short, 4, 4, int, int, int)
GPUIR_SCALAR_MFMA(mfma_f32_16x16x4f32, MFMA, float)
GPUIR_SCALAR_MFMA(mfma_f64_16x16x4f64, MFMA_F64, double)
#ifdef __gfx90a__
GPUIR_BYTE_MFMA(mfma_i32_16x16x16i8, int)
#else
GPUIR_BYTE_MFMA(mfma_i32_16x16x32_i8, long)
#endif
#ifdef __gfx950__
#define __bf16 short // Older host compilers have no such type.
GPUIR_PRODUCT(mfma_f32_16x16x32_f16, MFMA, _Float16, 8, 4, int, int, int)
GPUIR_PRODUCT(mfma_f32_16x16x32_bf16, MFMA, short, 8, 4, int, int, int)
using GpuirBytes16 = gpuir_cpu::Vector<int, 4>;
GPUIR_BYTE_MFMA(mfma_i32_16x16x64_i8, GpuirBytes16)
#endif
#elif defined(__GFX11__)
GPUIR_PRODUCT(wmma_f32_16x16x16_f16_w32, WMMA_GFX11, _Float16, 16, 8)
GPUIR_PRODUCT(wmma_f32_16x16x16_bf16_w32, WMMA_GFX11, short, 16, 8)
GPUIR_BYTE_WMMA(wmma_i32_16x16x16_iu8_w32, WMMA_GFX11, 4)
#elif defined(__GFX12__)
GPUIR_PRODUCT(wmma_f32_16x16x16_f16_w32_gfx12, WMMA_GFX12, _Float16, 8, 8)
GPUIR_PRODUCT(wmma_f32_16x16x16_bf16_w32_gfx12, WMMA_GFX12, short, 8, 8)
GPUIR_BYTE_WMMA(wmma_i32_16x16x16_iu8_w32_gfx12, WMMA_GFX12_BYTES, 2)
#endif

// ROCm's device library.
#define GPUIR_UNARY(name)                                                                 \
  extern "C" inline float __ocml_##name##_f32(float x) { return __builtin_##name##f(x); } \
  extern "C" inline double __ocml_##name##_f64(double x) { return __builtin_##name(x); }
#define GPUIR_BINARY(name)                                           \
  extern "C" inline float __ocml_##name##_f32(float x, float y) {    \
    return __builtin_##name##f(x, y);                                \
  }                                                                  \
  extern "C" inline double __ocml_##name##_f64(double x, double y) { \
    return __builtin_##name(x, y);                                   \
  }

// clang-format off
GPUIR_UNARY(exp) GPUIR_UNARY(expm1) GPUIR_UNARY(log) GPUIR_UNARY(log1p) GPUIR_UNARY(sin)
GPUIR_UNARY(cos) GPUIR_UNARY(tan) GPUIR_UNARY(tanh) GPUIR_UNARY(cbrt) GPUIR_UNARY(sqrt)
GPUIR_UNARY(sinh) GPUIR_UNARY(cosh) GPUIR_UNARY(erf) GPUIR_UNARY(erfc) GPUIR_UNARY(lgamma)
GPUIR_UNARY(acos) GPUIR_UNARY(acosh) GPUIR_UNARY(asin) GPUIR_UNARY(asinh) GPUIR_UNARY(atan)
GPUIR_UNARY(atanh)
GPUIR_BINARY(fmod) GPUIR_BINARY(atan2) GPUIR_BINARY(hypot)
extern "C" inline float __ocml_rsqrt_f32(float x) { return 1 / __builtin_sqrtf(x); }
extern "C" inline double __ocml_rsqrt_f64(double x) { return 1 / __builtin_sqrt(x); }
// clang-format on

// Unlike a GPU's library, glibc gives NaN for these if the other operand is a signalling one.
extern "C" inline float __ocml_pow_f32(float x, float y) {
  return x == 1 || y == 0 ? 1 : __builtin_powf(x, y);
}
extern "C" inline double __ocml_pow_f64(double x, double y) {
  return x == 1 || y == 0 ? 1 : __builtin_pow(x, y);
}

// Newton's method from below, where erf's curvature keeps it from overshooting.
extern "C" inline double __ocml_erfinv_f64(double y) {
  const double size = __builtin_fabs(y);
  if (!(size < 1))
    return size == 1 ? y * __builtin_inf() : __builtin_nan("");
  double x = 0, step = 1;
  for (int turn = 0; turn < 64 && step > 0x1p-50 * x; turn++, x += step)
    step = (size < 0.5 ? size - __builtin_erf(x) : __builtin_erfc(x) - (1 - size)) *
           0.886226925452758 * __builtin_exp(x * x);
  return __builtin_copysign(x, y);
}
extern "C" inline float __ocml_erfinv_f32(float y) { return __ocml_erfinv_f64(y); }
