// A stable merge sort of rows. Blocks sort spans in shared memory, and each further launch merges
// pairs of sorted runs. Only the first kept() items of a run are merged, which makes it a top-k.
//
// A Problem has Int, THREADS, rows(), length(), kept(), Item, item(row, place), less(x, y) and
// finish(row, place, item). If a row may be longer than a SPAN, it also has runs(): room for every
// item twice, since a launch reads one half and writes the other.

// Two neighbouring runs of `width` items, of which the row's `count` may cut either short.
template <class Item, class Int> struct Pair {
  const Item *left, *right;
  Int lefts, rights;

  DEVICE Pair(const Item *row, Int count, Int first, Int width, Int kept) {
    const Int middle = smaller(first + width, count), end = middle + smaller(width, count - middle);
    left = row + first, right = row + middle;
    lefts = smaller(middle - first, kept), rights = smaller(end - middle, kept);
  }

  // How many of the first `rank` items of the merged run come from the left.
  template <class Problem> DEVICE Int split(const Problem &p, Int rank) const {
    Int low = rank - smaller(rank, rights), high = smaller(rank, lefts);
    while (low < high) {
      const Int middle = low + (high - low) / 2;
      if (p.less(right[rank - 1 - middle], left[middle]))
        high = middle;
      else
        low = middle + 1;
    }
    return low;
  }

  // The item of this rank. `taken` is its split, and becomes the next one's.
  template <class Problem> DEVICE Item take(const Problem &p, Int rank, Int &taken) const {
    const Int other = rank - taken;
    const bool from_right = taken == lefts || (other < rights && p.less(right[other], left[taken]));
    return from_right ? right[other] : left[taken++];
  }
};

// A block takes TILE slots. Each SPAN of them is a short row, or a part of a long one.
template <class Problem> DEVICE void sort_spans(const Problem &p) {
  using Int = typename Problem::Int;
  using Item = typename Problem::Item;
  constexpr int THREADS = Problem::THREADS, TILE = Problem::TILE, SPAN = Problem::SPAN,
                EACH = TILE / THREADS;
  auto &tile = shared_memory<Item[TILE]>();
  const Int parts = ceil_divide(p.length(), SPAN), spans = p.rows() * parts;
  const int kept = smaller(p.kept(), Int(SPAN));
  ROLLED
  for (Int i = block_index(); i < ceil_divide(spans, TILE / SPAN); i += block_count()) {
    Item held[EACH] = {};
    int counts[EACH];
    UNROLL
    for (int j = 0; j < EACH; j++) {
      const int slot = j * THREADS + thread_index();
      const Int span = i * (TILE / SPAN) + slot / SPAN, first = span % parts * SPAN;
      counts[j] = span < spans ? smaller(p.length() - first, Int(SPAN)) : 0;
      if (slot % SPAN < counts[j])
        held[j] = p.item(span / parts, first + slot % SPAN);
    }
    ROLLED
    for (int width = 1; width < SPAN; width *= 2) {
      UNROLL
      for (int j = 0; j < EACH; j++)
        tile[j * THREADS + thread_index()] = held[j];
      block_barrier();
      UNROLL
      for (int j = 0; j < EACH; j++) {
        const int slot = j * THREADS + thread_index(), place = slot % SPAN,
                  rank = place & (2 * width - 1);
        if (place < counts[j] && rank < kept) {
          const Pair<Item, int> pair(tile + slot - place, counts[j], place - rank, width, kept);
          int taken = pair.split(p, rank);
          held[j] = pair.take(p, rank, taken);
        }
      }
      block_barrier();
    }
    UNROLL
    for (int j = 0; j < EACH; j++) {
      const int slot = j * THREADS + thread_index(), place = slot % SPAN;
      const Int span = i * (TILE / SPAN) + slot / SPAN;
      if (place >= smaller(counts[j], kept))
        continue;
      if (parts == 1)
        p.finish(span, place, held[j]);
      else if constexpr (Problem::MERGES)
        p.runs()[span / parts * p.length() + span % parts * SPAN + place] = held[j];
    }
  }
}

// Launch number round() merges runs of SPAN << round() items. A thread makes STRETCH of them.
template <class Problem> DEVICE void sort_merge(const Problem &p) {
  using Int = typename Problem::Int;
  using Item = typename Problem::Item;
  constexpr int STRETCH = Problem::STRETCH;
  const Int width = Int(Problem::SPAN) << p.round(), length = p.length(),
            pairs = ((length - 1) / width) / 2 + 1,
            stretches = ceil_divide(smaller(p.kept(), 2 * width), STRETCH);
  const Item *from = p.runs() + p.round() % 2 * p.rows() * length;
  Item *to = p.runs() + (1 - p.round() % 2) * p.rows() * length;
  ROLLED
  for (Int i = Int(block_index()) * Problem::THREADS + thread_index();
       i < p.rows() * pairs * stretches; i += Int(block_count()) * Problem::THREADS) {
    const Int row = i / stretches / pairs, first = i / stretches % pairs * 2 * width,
              begin = i % stretches * STRETCH;
    const Pair<Item, Int> pair(from + row * length, length, first, width, p.kept());
    const Int end = smaller(smaller(begin + STRETCH, p.kept()), pair.lefts + pair.rights);
    if (begin >= end)
      continue;
    Int taken = pair.split(p, begin);
    ROLLED
    for (Int rank = begin; rank < end; rank++) {
      const Item item = pair.take(p, rank, taken);
      if (pairs == 1)
        p.finish(row, rank, item);
      else
        to[row * length + first + rank] = item;
    }
  }
}
