/* Signals: 64-bit values that threads wait for. One lock serves them all. */
#include "stand_in.h"

#include <hsa/amd_hsa_signal.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static amd_signal_t *signal_of(hsa_signal_t signal) { return object_of(signal.handle); }

uint64_t timestamp(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  amd_signal_t *created = aligned_alloc(_Alignof(amd_signal_t), sizeof *created);
  *created = (amd_signal_t){.kind = AMD_SIGNAL_KIND_USER, .value = value};
  signal->handle = (uintptr_t)created;
  return OK;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count,
                                   const hsa_agent_t *consumers, uint64_t attributes,
                                   hsa_signal_t *signal) {
  return hsa_signal_create(value, count, consumers, signal);
}

/* A handler's thread may still be looking at it, so it stays. */
hsa_status_t hsa_signal_destroy(hsa_signal_t signal) { return OK; }

static void update(hsa_signal_t signal, bool adds, hsa_signal_value_t value) {
  pthread_mutex_lock(&lock);
  signal_of(signal)->value = value + (adds ? signal_of(signal)->value : 0);
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

void hsa_signal_store_relaxed(hsa_signal_t s, hsa_signal_value_t value) { update(s, false, value); }
void hsa_signal_store_screlease(hsa_signal_t s, hsa_signal_value_t value) {
  update(s, false, value);
}
void hsa_signal_silent_store_relaxed(hsa_signal_t s, hsa_signal_value_t value) {
  update(s, false, value);
}
void hsa_signal_add_relaxed(hsa_signal_t s, hsa_signal_value_t value) { update(s, true, value); }
void hsa_signal_subtract_relaxed(hsa_signal_t s, hsa_signal_value_t value) {
  update(s, true, -value);
}
hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t s) { return signal_of(s)->value; }

static bool holds(hsa_signal_condition_t condition, hsa_signal_value_t a, hsa_signal_value_t b) {
  return condition == HSA_SIGNAL_CONDITION_EQ   ? a == b
         : condition == HSA_SIGNAL_CONDITION_NE ? a != b
         : condition == HSA_SIGNAL_CONDITION_LT ? a < b
                                                : a >= b;
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t other, uint64_t timeout,
                                             hsa_wait_state_t state) {
  uint64_t end = timestamp() + MIN(timeout, UINT64_MAX / 4);
  struct timespec deadline = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
  pthread_mutex_lock(&lock);
  while (!holds(condition, signal_of(signal)->value, other) &&
         pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &deadline) == 0)
    continue;
  hsa_signal_value_t value = signal_of(signal)->value;
  pthread_mutex_unlock(&lock);
  return value;
}

void signal_await(hsa_signal_t signal) {
  if (signal.handle)
    hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                              HSA_WAIT_STATE_BLOCKED);
}

void signal_complete(hsa_signal_t signal, uint64_t start) {
  if (!signal.handle)
    return;
  signal_of(signal)->start_ts = start;
  signal_of(signal)->end_ts = timestamp();
  update(signal, true, -1);
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *value) {
  return ANSWER(hsa_amd_profiling_dispatch_time_t, signal_of(signal)->start_ts,
                signal_of(signal)->end_ts);
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *value) {
  return ANSWER(hsa_amd_profiling_async_copy_time_t, signal_of(signal)->start_ts,
                signal_of(signal)->end_ts);
}

typedef struct Handler {
  hsa_signal_t signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t other;
  hsa_amd_signal_handler function;
  void *argument;
} Handler;

/* The real driver calls all handlers from one thread, so no two run at once. */
static void *handle(void *argument) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  Handler *h = argument;
  for (bool again = true; again;) {
    hsa_signal_value_t value = hsa_signal_wait_scacquire(h->signal, h->condition, h->other,
                                                         UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
    pthread_mutex_lock(&turn);
    again = h->function(value, h->argument);
    pthread_mutex_unlock(&turn);
  }
  free(h);
  return NULL;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t other, hsa_amd_signal_handler function,
                                          void *argument) {
  Handler *handler = malloc(sizeof *handler);
  *handler = (Handler){signal, condition, other, function, argument};
  pthread_t thread;
  if (pthread_create(&thread, NULL, handle, handler))
    DIE("cannot start a thread");
  return pthread_detach(thread), OK;
}
