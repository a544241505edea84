// How attention is cut into tiles, and which keys a tile visits. Both families use this.
//
// A tile is BM rows and COLUMNS columns of the result. Its rows are BM / PACK queries of PACK heads
// that share their keys and values: row = query * PACK + head. It takes the keys that its masks
// leave, or one of splits() shares of them, in steps of BN.
//
// A Problem has:
//   batches(), heads(), queries(), keys(), splits(), tiles()
//   GROUP                         how many consecutive heads share their keys and values
//   section()                     how many packs of heads should have their keys in L2 together
//   LEFT, RIGHT, BOTTOM_RIGHT     the band. A bound is -1 where there is none
//   LENGTHS                       with query_length(batch) and key_length(batch)
//   BLOCK_MASK                    with mask_byte(batch, head, row, column)
//   Keys, Values                  each with WIDTH, and PAGE, which is 0 if it is not paged.
//                                 They tag head(), page(), pages() and report_page()

// Beyond every size, and far enough from overflow for any bound to be added.
enum { NO_KEY = 1 << 29 };

// The row of the result that a row of a tile is or, if it is not inside, one that can be read.
struct RowPlace {
  int batch, head, query;
  bool inside;
};

// Where a key lies in K or V. The row is NO_KEY if there is nothing to read.
struct KeyPlace {
  int batch, row;
};

template <class Problem> struct AttentionTile {
  static constexpr int PACK = Problem::PACK, GROUP = Problem::GROUP, BN = Problem::BN;
  static constexpr int QUERIES = Problem::BM / PACK, COLUMNS = Problem::COLUMNS;
  static constexpr int STRIPES = ceil_divide(larger(Problem::Values::WIDTH, 1), COLUMNS);
  static constexpr u32 PACKS_IN_GROUP = ceil_divide(GROUP, PACK);
  // Tiles start at multiples of these, which suit a wave, the copy engine, pages and mask bits.
  static constexpr int QUERY_UNIT = Problem::BLOCK_MASK ? QUERIES : larger(16 / PACK, 1);
  static constexpr int KEY_UNIT =
      Problem::BLOCK_MASK || Problem::Keys::PAGE || Problem::Values::PAGE ? BN : 16;

  int batch, head, query, key, steps;
  int stripe, split, given_queries, given_keys; // Read only where they can vary.

  DEVICE int column() const { return STRIPES > 1 ? stripe * COLUMNS : 0; }
  DEVICE int queries(const Problem &p) const {
    return Problem::LENGTHS ? given_queries : p.queries();
  }
  DEVICE int keys(const Problem &p) const { return Problem::LENGTHS ? given_keys : p.keys(); }

  DEVICE int query_of(int row) const { return query + int(u32(row) / PACK); }

  static DEVICE bool is_whole(const Problem &p) {
    return Problem::STATIC && p.queries() % QUERIES == 0;
  }

  DEVICE RowPlace place(const Problem &p, int row) const {
    const int wanted = query_of(row), member = u32(row) % PACK;
    const bool in_group = GROUP % PACK == 0 || head % GROUP + member < GROUP;
    const bool exists = is_whole(p) || u32(wanted) < u32(p.queries());
    return {batch, in_group ? head + member : head, exists ? wanted : 0, in_group && exists};
  }

  // The ends of the keys that a query sees.
  DEVICE int diagonal(const Problem &p, int at) const {
    return Problem::BOTTOM_RIGHT ? at + keys(p) - queries(p) : at;
  }
  DEVICE int first_key(const Problem &p, int at) const {
    return Problem::LEFT < 0 ? 0 : diagonal(p, at) - Problem::LEFT + 1;
  }
  DEVICE int last_key(const Problem &p, int at) const {
    return Problem::LENGTHS && at >= queries(p) ? -1
           : Problem::RIGHT < 0                 ? keys(p) - 1
                                : smaller(diagonal(p, at) + Problem::RIGHT, keys(p) - 1);
  }

  DEVICE bool is_skipped(const Problem &p, u32 at) const {
    if constexpr (Problem::BLOCK_MASK)
      return !(p.mask_byte(batch, head, u32(query) / 128, at / 1024) >> at / 128 % 8 & 1);
    return false;
  }

  // The first key of the step after this one, which must exist.
  DEVICE int next_key(const Problem &p, int at) const {
    do
      at += BN;
    while (is_skipped(p, at));
    return at;
  }

  template <class Side> DEVICE KeyPlace locate(const Problem &p, Side side, int at) const {
    if constexpr (Side::PAGE > 0) {
      if (at >= keys(p))
        return {0, NO_KEY};
      const int page = p.page(side, batch, u32(at) / Side::PAGE);
      if (page >= 0 && page < p.pages(side))
        return {page, int(u32(at) % Side::PAGE)};
      p.report_page(side);
      return {0, NO_KEY};
    }
    return {batch, at};
  }

  // A length that is out of range fails the run, and counts as 0 until then.
  DEVICE void read_lengths(const Problem &p) {
    if constexpr (Problem::LENGTHS) {
      given_queries = p.query_length(batch), given_keys = p.key_length(batch);
      if (u32(given_queries) > u32(p.queries()))
        p.report_query_length(), given_queries = 0;
      if (u32(given_keys) > u32(p.keys()))
        p.report_key_length(), given_keys = 0;
    }
  }

  DEVICE void find_steps(const Problem &p) {
    const int top = larger(query, 0), bottom = smaller(query + QUERIES, queries(p)) - 1;
    const int begin = larger(first_key(p, top), 0) & -KEY_UNIT;
    const int end = top <= bottom ? last_key(p, bottom) + 1 : 0;
    const u32 all = ceil_divide<u32>(larger(end - begin, 0), BN);
    const int first = all * split / p.splits(), last = all * (split + 1) / p.splits();
    key = begin + first * BN, steps = last - first;
    if constexpr (Problem::BLOCK_MASK) {
      steps = 0;
      ROLLED
      for (int at = begin + (last - 1) * BN; at >= begin + first * BN; at -= BN)
        if (!is_skipped(p, at))
          key = at, steps++;
    }
  }

  // Tiles are numbered section by section, and within a section from the last queries to the first:
  // longest first under a causal mask. Queries are cut from the end, so that the one partial tile
  // is the shortest. It may start before query 0.
  static DEVICE AttentionTile find(const Problem &p, u32 index) {
    AttentionTile tile;
    tile.stripe = index % STRIPES, index /= STRIPES;
    tile.split = index % p.splits(), index /= p.splits();
    const u32 packs = p.heads() / GROUP * PACKS_IN_GROUP;
    const u32 section_tiles = p.section() * ceil_divide<u32>(p.queries(), QUERIES);
    const u32 first = index / section_tiles * p.section(), within = index % section_tiles;
    const u32 width = smaller<u32>(p.section(), p.batches() * packs - first);
    const u32 pack = (first + within % width) % packs;
    tile.batch = (first + within % width) / packs;
    tile.head = pack / PACKS_IN_GROUP * GROUP + pack % PACKS_IN_GROUP * PACK;
    tile.query =
        ceil_divide<u32>(p.queries(), QUERY_UNIT) * QUERY_UNIT - (within / width + 1) * QUERIES;
    tile.read_lengths(p);
    tile.find_steps(p);
    return tile;
  }
};
