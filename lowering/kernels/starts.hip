// Start indices, which may have any integer type and any value.

template <class Int, class T> DEVICE Int clamp_start(T start, Int last) {
  using Wide = Choose<(sizeof(T) > 4 || sizeof(Int) > 4), u64, u32>;
  return op_minimum(Wide(op_maximum(start, T(0))), Wide(last));
}

// start + offset, which is no less than any size if it is negative.
template <class T> DEVICE u64 offset_start(T start, i64 offset) {
  if constexpr (is_same<T, u64>)
    return start >> 63 ? start : start + offset;
  else
    return u64(i64(start)) + offset;
}
