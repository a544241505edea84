// Threads, barriers, conversions and math functions on AMD GPUs.

#ifdef __clang__
// A value with several uses must have the same bits in each.
#pragma clang fp contract(off)
#endif

#ifdef __GFX9__
constexpr int WAVE = 64;
#else
constexpr int WAVE = 32;
#endif

typedef u32 Bits64 __attribute__((vector_size(8)));
typedef u32 Bits128 __attribute__((vector_size(16)));

DEVICE int thread_index() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE int lane_index() { return thread_index() % WAVE; }
DEVICE int wave_index() { return __builtin_amdgcn_readfirstlane(thread_index() / WAVE); }
DEVICE int block_index() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE int block_count() {
  return __builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x();
}

// A number for the block such that each RUN neighbours share an L2 cache. Blocks are dealt out in
// turn to the chiplets, each of which has its own.
template <int RUN> DEVICE int block_in_runs() {
#if defined(__gfx942__) || defined(__gfx950__)
  constexpr u32 CHIPLETS = 8;
  const u32 within = u32(block_index()) % (CHIPLETS * RUN), first = block_index() - within;
  const u32 count = smaller(CHIPLETS * RUN, block_count() - first), chiplet = within % CHIPLETS;
  return first + chiplet * (count / CHIPLETS) + smaller(chiplet, count % CHIPLETS) +
         within / CHIPLETS;
#else
  return block_index();
#endif
}

extern __shared__ __attribute__((aligned(16))) unsigned char dynamic_shared[];

DEVICE void block_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// The compiler moves no instruction across this. Loads that it moved up would need registers.
DEVICE void keep_order() { __builtin_amdgcn_sched_barrier(0); }

DEVICE void follow_earlier_launch() {} // No launch starts early.
DEVICE void wait_for_copies() {}       // All operands pass through registers.

// An address from a table. Knowing that it is global lets the compiler use the faster accesses.
template <class T> DEVICE T *global_pointer(i64 address) {
#ifdef GPUIR_CPU
  return (T *)address;
#else
  return (T *)(__attribute__((address_space(1))) T *)address;
#endif
}

DEVICE void store_global(void *to, Bits128 bits) { *static_cast<Bits128 *>(to) = bits; }

// The word of lane `lane_index() ^ mask`. The whole wave calls this.
DEVICE u32 exchange_word(u32 word, int mask) {
  return __builtin_amdgcn_ds_bpermute(4 * (lane_index() ^ mask), word);
}
DEVICE u32 word_of_lane(u32 word, int lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, word); }
#ifdef __GFX9__
DEVICE bool in_any_lane(bool condition) { return __builtin_amdgcn_ballot_w64(condition); }
#else
DEVICE bool in_any_lane(bool condition) { return __builtin_amdgcn_ballot_w32(condition); }
#endif

DEVICE void atomic_maximum(i32 *word, i32 x) { __atomic_fetch_max(word, x, __ATOMIC_RELAXED); }

DEVICE float widen(f16 x) { return bit_cast<_Float16>(x); }
DEVICE f16 to_f16(float x) { return bit_cast<f16>(_Float16(x)); }

// In the upper half. If QUICK, ties round away from zero, and a NaN may be lost.
template <bool QUICK> DEVICE u32 rounded_to_bf16(float x) {
  const u32 bits = bit_cast<u32>(x), nearest = bits + 0x7FFF + (bits >> 16 & 1),
            nan = bits | 0x400000;
  return QUICK ? bits + 0x8000 : x != x ? nan : nearest;
}

template <class T, bool QUICK = false> DEVICE u32 narrow_pair(float low, float high) {
  if constexpr (is_same<T, f16>)
    return to_f16(low).bits | u32(to_f16(high).bits) << 16;
#if defined(__gfx950__) && !defined(GPUIR_CPU)
  return bit_cast<u32>((__bf16 __attribute__((vector_size(4)))){__bf16(low), __bf16(high)});
#else
  return __builtin_amdgcn_perm(rounded_to_bf16<QUICK>(high), rounded_to_bf16<QUICK>(low),
                               0x07060302);
#endif
}

DEVICE bf16 to_bf16(float x) { return {u16(narrow_pair<bf16>(x, x))}; }

DEVICE u32 multiply_halves(u32 a, u32 b) {
  typedef _Float16 Pair __attribute__((vector_size(4)));
  return bit_cast<u32>(bit_cast<Pair>(a) * bit_cast<Pair>(b));
}

DEVICE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
DEVICE int leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }
DEVICE int set_bits(u64 x) { return __builtin_popcountll(x); }

// Good to about 22 bits, and may take a subnormal number for zero.
DEVICE float quick_exp2(float x) { return __builtin_amdgcn_exp2f(x); }
DEVICE float quick_log2(float x) { return __builtin_amdgcn_logf(x); }
DEVICE float quick_reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }
DEVICE double rough_rsqrt(double x) { return __builtin_amdgcn_rsq(x); }

DEVICE float quick_divide(float a, float b) { return a / b; }

// NaN if either is, and with -0 less than +0.
DEVICE float float_maximum(float a, float b) {
  return a == b ? bit_cast<float>(bit_cast<u32>(a) & bit_cast<u32>(b)) : a > b || a != a ? a : b;
}

// The other if one is NaN.
DEVICE float number_maximum(float a, float b) { return __builtin_fmaxf(a, b); }

DEVICE int integer_choice(bool first, int a, int b) { return first ? a : b; }

// The device library's functions, and those that are one instruction.
#define MATH_1(name)                                                   \
  extern "C" __device__ float __ocml_##name##_f32(float);              \
  extern "C" __device__ double __ocml_##name##_f64(double);            \
  DEVICE float math_##name(float x) { return __ocml_##name##_f32(x); } \
  DEVICE double math_##name(double x) { return __ocml_##name##_f64(x); }
#define MATH_2(name)                                                               \
  extern "C" __device__ float __ocml_##name##_f32(float, float);                   \
  extern "C" __device__ double __ocml_##name##_f64(double, double);                \
  DEVICE float math_##name(float x, float y) { return __ocml_##name##_f32(x, y); } \
  DEVICE double math_##name(double x, double y) { return __ocml_##name##_f64(x, y); }
#define MATH_EXACT(name)                                               \
  DEVICE float math_##name(float x) { return __builtin_##name##f(x); } \
  DEVICE double math_##name(double x) { return __builtin_##name(x); }
