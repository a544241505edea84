// Loads through AMD's buffer descriptors. They take offsets of 32 bits, and give zeros for one that
// is out of range, so a guard needs no branch.

// Clang has builtins for these only from version 19, which early ROCm 6 lacks.
#ifndef GPUIR_CPU
#define BUFFER_LOAD(Word, type)                                                         \
  __device__ Word buffer_load_##type(Bits128 descriptor, u32 offset, u32 scalar_offset, \
                                     u32 flags) __asm("llvm.amdgcn.raw.buffer.load." #type);
BUFFER_LOAD(u8, i8)
BUFFER_LOAD(u16, i16)
BUFFER_LOAD(u32, i32)
BUFFER_LOAD(Bits64, v2i32)
BUFFER_LOAD(Bits128, v4i32)
#endif

// The last word of a descriptor: plain bytes, with the range checked on the offset alone.
#if defined(__GFX9__)
constexpr u32 BUFFER_FORMAT = 0x00020000;
#elif defined(__GFX10__)
constexpr u32 BUFFER_FORMAT = 0x31014000;
#else
constexpr u32 BUFFER_FORMAT = 0x31004000;
#endif

// The compiler moves constants of up to 23 bits out of an offset, and the rest must not become
// negative. So a descriptor starts this far before its buffer.
constexpr u32 BUFFER_MARGIN = 1 << 23, BUFFER_RANGE = 1u << 31;

// As load_if(inside, buffer + offset), for a buffer that fits the range.
template <int N, int BYTES, class T>
DEVICE Run<T, N> load_near_if(bool inside, const T *buffer, u32 offset) {
  constexpr int WORDS = N * sizeof(T) / BYTES;
  const u64 base = u64(buffer) - BUFFER_MARGIN;
  const Bits128 descriptor = {u32(base), u32(base >> 32), BUFFER_RANGE, BUFFER_FORMAT};
  const u32 first = inside ? offset * u32(sizeof(T)) + BUFFER_MARGIN : BUFFER_RANGE;
  Run<Bits<BYTES>, WORDS> words;
  UNROLL
  for (int i = 0; i < WORDS; i++)
    if constexpr (BYTES == 16)
      words[i] = buffer_load_v4i32(descriptor, first + i * BYTES, 0, 0);
    else if constexpr (BYTES == 8)
      words[i] = buffer_load_v2i32(descriptor, first + i * BYTES, 0, 0);
    else if constexpr (BYTES == 4)
      words[i] = buffer_load_i32(descriptor, first + i * BYTES, 0, 0);
    else if constexpr (BYTES == 2)
      words[i] = buffer_load_i16(descriptor, first + i * BYTES, 0, 0);
    else
      words[i] = buffer_load_i8(descriptor, first + i * BYTES, 0, 0);
  return bit_cast<Run<T, N>>(words);
}
