#include "runtime/parallel.h"
#include "support/number.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MAX_WORKERS = 256 };

int core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? 1 : MIN(CPU_COUNT(&cores), MAX_WORKERS);
}

typedef struct Loop {
  int64_t count, grain;
  void *context;
  void (*body)(void *context, int worker, int64_t begin, int64_t end);
  _Atomic int64_t next;
  atomic_int workers;
} Loop;

static void *work(void *argument) {
  Loop *loop = argument;
  int worker = loop->workers++;
  for (int64_t begin; (begin = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;)
    loop->body(loop->context, worker, begin, MIN(begin + loop->grain, loop->count));
  return NULL;
}

void parallel_for(int64_t count, int64_t grain, void *context,
                  void (*body)(void *context, int worker, int64_t begin, int64_t end)) {
  Loop loop = {count, grain, context, body};
  pthread_t threads[MAX_WORKERS];
  int64_t wanted = count > grain ? MIN(ceil_divide(count, grain), core_count()) : 1, started = 0;
  while (started + 1 < wanted && !pthread_create(&threads[started], NULL, work, &loop))
    started++;
  work(&loop);
  while (started)
    pthread_join(threads[--started], NULL);
}
