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
