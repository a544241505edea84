// Philox4x32-10, with the upper half of its counter at zero: the random words of four keys.

DEVICE Run<u32, 4> philox(u64 seed, u64 counter) {
  Run<u32, 4> x = {u32(counter), u32(counter >> 32), 0, 0};
  u32 low = u32(seed), high = u32(seed >> 32);
  UNROLL
  for (int round = 0; round < 10; round++, low += 0x9E3779B9, high += 0xBB67AE85) {
    const u64 first = u64(0xD2511F53) * x[0], second = u64(0xCD9E8D57) * x[2];
    x = {u32(second >> 32) ^ x[1] ^ low, u32(second), u32(first >> 32) ^ x[3] ^ high, u32(first)};
  }
  return x;
}

// Whether dropout keeps each of N keys, from a multiple of N on. A Problem has seed(), offset() and
// KEEP_ABOVE.
template <int N, class Problem>
DEVICE Run<bool, N> dropout_keeps(const Problem &p, int batch, int head, int query, u32 key) {
  const u64 row = (u64(batch) * p.heads() + head) * p.queries() + query;
  const Run<u32, 4> words =
      philox(p.seed(), p.offset() + row * ceil_divide<u32>(p.keys(), 4) + key / 4);
  Run<bool, N> keeps;
  UNROLL
  for (int i = 0; i < N; i++) {
    u32 word = words[i];
    UNROLL
    for (int first = N; first < 4; first += N)
      word = key % 4 == first ? words[first + i] : word;
    keeps[i] = int(word) > Problem::KEEP_ABOVE;
  }
  return keeps;
}
