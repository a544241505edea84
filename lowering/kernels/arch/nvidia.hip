// Threads, barriers, conversions and math functions on NVIDIA GPUs.
// Compile with --fmad=false: a value with several uses must have the same bits in each.

constexpr int WAVE = 32;

using Bits64 = uint2;
using Bits128 = uint4;

// A float with 10 bits of mantissa, as matrix instructions take it.
struct tf32 {
  u32 bits;
};

DEVICE int thread_index() { return threadIdx.x; }
DEVICE int lane_index() { return threadIdx.x % WAVE; }
// The shuffle proves to ptxas that the lanes agree, so what follows stays in uniform registers.
// It waits for the whole warp, so this must not be called in a branch that splits one.
DEVICE int wave_index() { return __shfl_sync(~0u, threadIdx.x / WAVE, 0); }
DEVICE int block_index() { return blockIdx.x; }
DEVICE int block_count() { return gridDim.x; }
template <int RUN> DEVICE int block_in_runs() { return block_index(); } // All share one L2.

// The copy engine's swizzle repeats every 1024 bytes.
extern __shared__ __align__(1024) unsigned char dynamic_shared[];

DEVICE u32 shared_address(const void *p) { return (u32)__cvta_generic_to_shared(p); }

DEVICE void block_barrier() { __syncthreads(); }
DEVICE void wave_barrier() { __syncwarp(); }
DEVICE void keep_order() {} // ptxas minds the registers.

// In a launch that starts early, waits until the one before it has ended. Lets the next one start.
DEVICE void follow_earlier_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Lets the next launch start, in one that did not start early itself.
DEVICE void admit_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The whole grid asks for a multiple of 16 bytes to be brought into L2. From sm_90 on.
DEVICE void prefetch_together(const void *start, int bytes) {
  constexpr int PIECE = 4096;
  for (int at = block_index() * PIECE; thread_index() == 0 && at < bytes;
       at += block_count() * PIECE)
    asm volatile(
        "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(static_cast<const char *>(start) + at),
        "r"(smaller(bytes - at, PIECE)));
}

// An address from a table. Knowing that it is global lets the compiler use the faster accesses.
template <class T> DEVICE T *global_pointer(i64 address) {
  // NVRTC 13.0 never finishes a kernel that gives asm a pointer from __cvta_global_to_generic, and
  // fails if __isGlobal is asked about a pointer to a struct of one byte.
  char *pointer = reinterpret_cast<char *>(address);
  __builtin_assume(__isGlobal(pointer));
  return reinterpret_cast<T *>(pointer);
}

// NVRTC 13 splits the first of a series of plain stores into words.
DEVICE void store_global(void *to, Bits128 bits) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)),
               "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w)
               : "memory");
}

// Starts to copy 16 bytes into shared memory, or zeros unless `inside`.
DEVICE void start_copy(bool inside, void *to, const void *from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
               "l"(__cvta_generic_to_global(from)), "r"(inside ? 16 : 0)
               : "memory");
}

// For this thread's own. Others see them after a barrier.
DEVICE void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// The word of lane `lane_index() ^ mask`. The whole wave calls this.
DEVICE u32 exchange_word(u32 word, int mask) { return __shfl_xor_sync(~0u, word, mask); }
DEVICE u32 word_of_lane(u32 word, int lane) { return __shfl_sync(~0u, word, lane); }
DEVICE bool in_any_lane(bool condition) { return __any_sync(~0u, condition); }

DEVICE void atomic_maximum(i32 *word, i32 x) { atomicMax(word, x); }

DEVICE float widen(f16 x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}

template <class T, bool QUICK = false> DEVICE u32 narrow_pair(float low, float high) {
  u32 pair;
  if constexpr (is_same<T, f16>)
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  else
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

DEVICE f16 to_f16(float x) { return {u16(narrow_pair<f16>(x, 0))}; }
DEVICE bf16 to_bf16(float x) { return {u16(narrow_pair<bf16>(x, 0))}; }

DEVICE u32 multiply_halves(u32 a, u32 b) {
  asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

DEVICE float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return fma(a, b, c); }
DEVICE int leading_zeros(u64 x) { return __clzll(x); }
DEVICE int set_bits(u64 x) { return __popcll(x); }

// Good to about 22 bits, and may take a subnormal number for zero.
DEVICE float quick_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

DEVICE float quick_log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

DEVICE float quick_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// Good to about 20 bits, and takes a subnormal number for zero.
DEVICE double rough_rsqrt(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

// Good to two units in the last place, over the whole range.
DEVICE float quick_divide(float a, float b) {
  asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

// NaN if either is, and with -0 less than +0.
DEVICE float float_maximum(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

// The other if one is NaN.
DEVICE float number_maximum(float a, float b) { return fmaxf(a, b); }

// Before CUDA 13.4, ptxas fuses an integer clamp with what uses it, and gets that wrong. It does
// not see a minimum or maximum in this.
DEVICE int integer_choice(bool first, int a, int b) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; selp.b32 %0, %0, %2, p; }"
      : "+r"(a)
      : "r"(u32(first)), "r"(b));
  return a;
}

#define MATH_1(name)                                       \
  DEVICE float math_##name(float x) { return name##f(x); } \
  DEVICE double math_##name(double x) { return name(x); }
#define MATH_2(name)                                                   \
  DEVICE float math_##name(float x, float y) { return name##f(x, y); } \
  DEVICE double math_##name(double x, double y) { return name(x, y); }
#define MATH_EXACT MATH_1
