// Runs of elements, and their way between memory and the registers that compute with them.

template <class Shared> DEVICE Shared &shared_memory() {
  return *reinterpret_cast<Shared *>(dynamic_shared);
}

// What one thread holds of consecutive elements.
template <class T, int N> struct Run {
  T at[N];
  DEVICE T &operator[](int i) { return at[i]; }
  DEVICE const T &operator[](int i) const { return at[i]; }
};

template <int N, class T> DEVICE Run<T, N> run_from(const T *registers) {
  Run<T, N> run;
  UNROLL
  for (int i = 0; i < N; i++)
    run[i] = registers[i];
  return run;
}

template <int BYTES>
using Bits =
    Choose<BYTES == 16, Bits128,
           Choose<BYTES == 8, Bits64, Choose<BYTES == 4, u32, Choose<BYTES == 2, u16, u8>>>>;

// N elements, in accesses of BYTES each, to which the address must be aligned.
template <int N, int BYTES, class T> DEVICE Run<T, N> load(const T *from) {
  constexpr int WORDS = N * sizeof(T) / BYTES;
  Run<Bits<BYTES>, WORDS> words;
  UNROLL
  for (int i = 0; i < WORDS; i++)
    words[i] = reinterpret_cast<const Bits<BYTES> *>(from)[i];
  return bit_cast<Run<T, N>>(words);
}

// How to hold what is on its way from memory. In narrower parts, the compiler would wait for the
// load in order to take it apart.
template <class T, int BYTES = smaller<int>(sizeof(T), 16)>
using Words = Run<Bits<BYTES>, sizeof(T) / BYTES>;

// Zeros unless `inside`.
template <int N, int BYTES, class T> DEVICE Run<T, N> load_if(bool inside, const T *from) {
  Words<Run<T, N>> words = {};
  if (inside)
    words = bit_cast<Words<Run<T, N>>>(load<N, BYTES>(from));
  return bit_cast<Run<T, N>>(words);
}

template <int BYTES, class T, int N> DEVICE void store(T *to, const Run<T, N> &run) {
  constexpr int WORDS = N * sizeof(T) / BYTES;
  const auto words = bit_cast<Run<Bits<BYTES>, WORDS>>(run);
  UNROLL
  for (int i = 0; i < WORDS; i++)
    reinterpret_cast<Bits<BYTES> *>(to)[i] = words[i];
}

// The value of lane `lane_index() ^ mask`. The whole wave calls this.
template <class T> DEVICE T exchange(T value, int mask) {
  constexpr int WORDS = sizeof(T) / 4;
  Run<u32, WORDS> words = bit_cast<Run<u32, WORDS>>(value);
  UNROLL
  for (int i = 0; i < WORDS; i++)
    words[i] = exchange_word(words[i], mask);
  return bit_cast<T>(words);
}

// A boolean is stored as a byte.
struct i1 {
  u8 bits;
};

// From the type that is stored to the one that is computed in.
template <class T> DEVICE T widen(T x) { return x; }
DEVICE bool widen(i1 x) { return x.bits; }
DEVICE float widen(bf16 x) { return bit_cast<float>(u32(x.bits) << 16); }

// And back, rounding to nearest even.
template <class T> struct Narrow {
  static DEVICE T from(T x) { return x; }
};
template <> struct Narrow<i1> {
  static DEVICE i1 from(bool x) { return {x}; }
};
template <> struct Narrow<f16> {
  static DEVICE f16 from(float x) { return to_f16(x); }
};
template <> struct Narrow<bf16> {
  static DEVICE bf16 from(float x) { return to_bf16(x); }
};

template <class T, class Wide> DEVICE T narrow(Wide x) {
  if constexpr (is_same<T, Wide>)
    return x;
  else
    return Narrow<T>::from(x);
}

template <class T, class Wide> DEVICE Wide round_to(Wide x) { return widen(narrow<T>(x)); }

template <class T, bool QUICK = false, class Wide, int N>
DEVICE Run<T, N> narrow_run(const Run<Wide, N> &wide) {
  if constexpr (N % 2 == 0 && is_same<Wide, float> && (is_same<T, f16> || is_same<T, bf16>)) {
    Run<u32, N / 2> pairs;
    UNROLL
    for (int i = 0; i < N / 2; i++)
      pairs[i] = narrow_pair<T, QUICK>(wide[2 * i], wide[2 * i + 1]);
    return bit_cast<Run<T, N>>(pairs);
  } else {
    Run<T, N> run;
    UNROLL
    for (int i = 0; i < N; i++)
      run[i] = narrow<T>(wide[i]);
    return run;
  }
}
