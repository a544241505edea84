// Names that every kernel uses. A kernel's source is the files it needs, joined, with no #include.

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define UNROLL_FOUR _Pragma("unroll 4")
#define ROLLED _Pragma("unroll 1")

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// Formats that are only stored. Arithmetic on them happens in float.
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};

struct Nothing {};

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

template <bool FIRST, class A, class B> struct Choice {
  using Type = A;
};
template <class A, class B> struct Choice<false, A, B> {
  using Type = B;
};
template <bool FIRST, class A, class B> using Choose = typename Choice<FIRST, A, B>::Type;

template <class T> DEVICE constexpr T smaller(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE constexpr T larger(T a, T b) { return b > a ? b : a; }
template <class T> DEVICE constexpr T ceil_divide(T a, int b) { return a / b + (a % b != 0); }

template <class To, class From> DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  union {
    From from;
    To to;
  } both = {from};
  return both.to;
}
