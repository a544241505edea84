// One thread's share of a shared tile, on its way there from memory.

template <class T, int ROWS, bool TRANSPOSED, int RUN, int THREADS> struct Staged {
  static constexpr int CHUNK = 16 / sizeof(T), DEPTH = 8 * CHUNK;
  // A piece is one chunk, or if transposed a stack of chunks that fills 8 bytes along k.
  static constexpr int STACK = TRANSPOSED && CHUNK > 1 ? CHUNK / 2 : 1;
  static constexpr int PIECES = ROWS * 8 / STACK, OWN = ceil_divide(PIECES, THREADS);
  Run<T, CHUNK> chunks[OWN][STACK];

  // Neighbouring threads read neighbouring memory: all along k, or 64 bytes of it if transposed.
  static constexpr int ACROSS = ROWS / CHUNK < 4 ? ROWS / CHUNK : 4, ALONG = DEPTH / STACK;
  static DEVICE int row_of(u32 piece) {
    return TRANSPOSED ? (piece / (ACROSS * ALONG) * ACROSS + piece % ACROSS) * CHUNK : piece / 8;
  }
  static DEVICE int k_of(u32 piece) {
    return TRANSPOSED ? piece / ACROSS % ALONG * STACK : piece % 8 * CHUNK;
  }
  static DEVICE bool exists(int piece) { return PIECES % THREADS == 0 || piece < PIECES; }

  // `load(row, k)` gives a run of the tile, or zeros beyond the operand's edges.
  template <class Load> DEVICE void fetch(Load load) {
    UNROLL
    for (int i = 0; i < OWN * STACK * CHUNK; i += RUN) {
      const int own = i / (STACK * CHUNK), level = i / CHUNK % STACK, within = i % CHUNK;
      const int piece = own * THREADS + thread_index();
      if (!exists(piece))
        continue;
      const Run<T, RUN> run = TRANSPOSED ? load(row_of(piece) + within, k_of(piece) + level)
                                         : load(row_of(piece), k_of(piece) + within);
      UNROLL
      for (int j = 0; j < RUN; j++)
        chunks[own][level][within + j] = run[j];
    }
  }

  DEVICE void deposit(SharedTile<T, ROWS> &tile) const {
    UNROLL
    for (int own = 0; own < OWN; own++) {
      const int piece = own * THREADS + thread_index();
      if (!exists(piece))
        continue;
      if constexpr (TRANSPOSED) {
        UNROLL
        for (int j = 0; j < CHUNK; j++) {
          Run<T, STACK> along_k;
          UNROLL
          for (int level = 0; level < STACK; level++)
            along_k[level] = chunks[own][level][j];
          store<STACK * sizeof(T)>(tile.at(row_of(piece) + j, k_of(piece)), along_k);
        }
      } else {
        store<16>(tile.at(row_of(piece), k_of(piece)), chunks[own][0]);
      }
    }
  }
};
