// One thread's share of a shared tile, on its way there from memory.
//
// Each load gives a Fetched, for a run of RUN elements along k, or along the rows if TRANSPOSED.
// Neighbouring threads read neighbouring runs. If the tile lies the other way, a thread takes a
// stack of runs, and turns it in its registers.
template <class Tile, bool TRANSPOSED, int RUN, int THREADS,
          class Fetched = Run<typename Tile::Element, RUN>>
struct Staged {
  using T = typename Tile::Element;
  static constexpr bool TURNS = TRANSPOSED != Tile::TRANSPOSED, IS_WIDE = sizeof(Fetched) >= 16;
  // A line is what lies side by side in memory.
  static constexpr int LINES = TRANSPOSED ? Tile::DEPTH : Tile::ROWS;
  static constexpr int RUNS = Tile::ROWS * Tile::DEPTH / RUN, IN_LINE = RUNS / LINES;
  static constexpr int SHARE = ceil_divide(RUNS, THREADS);
  // Whole words that came in one load are stored one by one, which costs less than moving them.
  static constexpr int TALLEST = !TURNS || (sizeof(T) >= 4 && IS_WIDE) ? 1
                                 : IS_WIDE                             ? Tile::CHUNK / 2
                                                                       : Tile::CHUNK;
  static constexpr int STACK = smaller(larger<int>(SHARE & -SHARE, 4 / sizeof(T)), TALLEST);
  static constexpr int STACKS = RUNS / STACK, OWN = ceil_divide(STACKS, THREADS);
  // How many threads lie along a line before the next line starts.
  static constexpr int ACROSS =
      smaller(IN_LINE & -IN_LINE, (TURNS && IS_WIDE) ? Tile::TURNED_TOGETHER : THREADS);

  Words<Fetched> held[OWN][STACK];

  struct Place {
    int row, k;
  };

  static DEVICE Place place(u32 stack, int level = 0, int element = 0) {
    constexpr int DOWN = LINES / STACK;
    const int along = (stack / (ACROSS * DOWN) * ACROSS + stack % ACROSS) * RUN + element;
    const int line = stack / ACROSS % DOWN * STACK + level;
    return TRANSPOSED ? Place{along, line} : Place{line, along};
  }
  static DEVICE Place first() { return place(thread_index()); }
  static DEVICE int row_of(int own) { return first().row + place(own * THREADS).row; }
  static DEVICE bool exists(int own) {
    return (own + 1) * THREADS <= STACKS || own * THREADS + thread_index() < STACKS;
  }

  // `load(row, k, inside)` gives a run of the tile, or zeros if it is not inside.
  template <class Load> DEVICE void fetch(Load load) {
    UNROLL
    for (int i = 0; i < OWN * STACK; i++) {
      const Place more = place(i / STACK * THREADS, i % STACK);
      held[i / STACK][i % STACK] = bit_cast<Words<Fetched>>(
          load(first().row + more.row, first().k + more.k, exists(i / STACK)));
    }
  }

  // The way that passes no register: `copy(to, row, k)` takes a run that need not turn.
  template <class Copy> static DEVICE void copy_runs(Tile &tile, Copy copy) {
    static_assert(!TURNS);
    UNROLL
    for (int own = 0; own < OWN; own++) {
      const Place more = place(own * THREADS);
      if (exists(own))
        copy(tile.at(first().row, first().k, more.row, more.k), first().row + more.row,
             first().k + more.k);
    }
  }

  template <int N> static DEVICE void put(Tile &tile, Place more, const T *elements) {
    store<N * sizeof(T)>(tile.at(first().row, first().k, more.row, more.k), run_from<N>(elements));
  }

  // `make(fetched, own, row, k)` gives a run of that stack as the tile holds it.
  template <class Make> DEVICE void deposit(Tile &tile, Make make) const {
    UNROLL
    for (int own = 0; own < OWN; own++) {
      if (!exists(own))
        continue;
      Run<T, STACK> turned[RUN];
      Run<T, RUN> run;
      UNROLL
      for (int level = 0; level < STACK; level++) {
        const Place more = place(own * THREADS, level);
        run = make(bit_cast<Fetched>(held[own][level]), own, first().row + more.row,
                   first().k + more.k);
        UNROLL
        for (int i = 0; i < RUN; i++)
          turned[i][level] = run[i];
      }
      if constexpr (TURNS) {
        UNROLL
        for (int i = 0; i < RUN; i++)
          put<STACK>(tile, place(own * THREADS, 0, i), turned[i].at);
      } else {
        put<RUN>(tile, place(own * THREADS), run.at);
      }
    }
  }

  DEVICE void deposit(Tile &tile) const {
    deposit(tile, [](Run<T, RUN> run, int, int, int) { return run; });
  }
};
