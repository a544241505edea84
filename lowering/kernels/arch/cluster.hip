// Reductions across the blocks of a cluster, which can reach each other's shared memory.

template <class T> DEVICE T *in_block(T *shared, int rank) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
  return shared;
}

// Before a row's first reduction, each block must be running and done with the row before. Saying
// so early and waiting late hides the barrier behind the row's loads.
DEVICE void cluster_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Each block gives the partial that all its threads hold. It goes SLOT bytes into the shared
// memory of every block, where no other reduction of the row may go.
template <int SLOT, class Problem, class Partial>
DEVICE Partial cluster_reduce(const Problem &p, Partial partial) {
  constexpr int CLUSTER = Problem::CLUSTER;
  Partial *slots = reinterpret_cast<Partial *>(dynamic_shared + SLOT);
  if (thread_index() < CLUSTER)
    in_block(slots, thread_index())[block_index() % CLUSTER] = partial;
  cluster_arrive();
  cluster_wait();
  partial = slots[0];
  UNROLL
  for (int i = 1; i < CLUSTER; i++)
    partial = p.combine(partial, slots[i]);
  return partial;
}

// Makes the compiler forget what it has computed from these runs. It would keep them widened from
// one pass to the next, in twice the registers, and so fewer rows would be in flight.
template <class T, int N, int CHUNKS> DEVICE void keep_packed(Run<T, N> (&held)[CHUNKS]) {
  if constexpr (sizeof(T) < 4 && sizeof(T) * N % 4 == 0) {
    // A zero that ptxas cannot see through. An empty asm would not reach it.
    const u32 zero = __ballot_sync(~0u, clock64() < 0);
    UNROLL
    for (Run<T, N> &run : held) {
      auto words = bit_cast<Run<u32, sizeof(T) * N / 4>>(run);
      UNROLL
      for (u32 &word : words.at)
        word ^= zero;
      run = bit_cast<Run<T, N>>(words);
    }
  }
}
