/* Each queue has a thread, so that a host which fails to wait for a kernel sees stale results. */
#include "stand_in.h"

#include <pthread.h>
#include <stdatomic.h>

/* AMD's own packet, which waits for a signal to have some value. */
typedef struct ValueBarrier {
  uint64_t header;
  hsa_signal_t signal;
  hsa_signal_value_t value, mask;
  uint32_t condition;
} ValueBarrier;

typedef union Packet {
  _Atomic uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  ValueBarrier value_barrier;
} Packet;

typedef struct Queue {
  hsa_queue_t queue;
  _Atomic uint64_t read, written;
  void (*report)(hsa_status_t status, hsa_queue_t *queue, void *data);
  void *data;
} Queue;

static void execute(Queue *q, const Packet *packet) {
  const ValueBarrier *b = &packet->value_barrier;
  switch (packet->header & 0xFF) {
  case HSA_PACKET_TYPE_KERNEL_DISPATCH:
    if (!dispatch(&packet->dispatch))
      q->report((hsa_status_t)HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION, &q->queue, q->data);
    break;
  case HSA_PACKET_TYPE_BARRIER_AND:
    for (size_t i = 0; i < COUNT_OF(packet->barrier.dep_signal); i++)
      signal_await(packet->barrier.dep_signal[i]);
    break;
  case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
    if (b->signal.handle)
      hsa_signal_wait_scacquire(b->signal, b->condition, b->value, UINT64_MAX,
                                HSA_WAIT_STATE_BLOCKED);
    break;
  default: DIE("a packet has the header %#x", packet->header);
  }
}

/* The doorbell holds the index of the last packet that is ready. */
static void *serve(void *argument) {
  Queue *q = argument;
  for (;;) {
    hsa_signal_wait_scacquire(q->queue.doorbell_signal, HSA_SIGNAL_CONDITION_GTE,
                              (hsa_signal_value_t)q->read, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
    Packet *packet = (Packet *)q->queue.base_address + q->read % q->queue.size;
    while ((packet->header & 0xFF) == HSA_PACKET_TYPE_INVALID)
      sched_yield();
    uint64_t start = timestamp();
    execute(q, packet);
    hsa_signal_t done = packet->dispatch.completion_signal;
    packet->header = HSA_PACKET_TYPE_INVALID;
    q->read++;
    signal_complete(done, start);
  }
  return NULL;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*report)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t **queue) {
  Packet *packets = aligned_alloc(sizeof *packets, size * sizeof *packets);
  for (uint32_t i = 0; i < size; i++)
    packets[i].header = HSA_PACKET_TYPE_INVALID;
  Queue *q = malloc(sizeof *q);
  *q = (Queue){{type, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, packets, .size = size},
               .report = report,
               .data = data};
  hsa_signal_create(-1, 0, NULL, &q->queue.doorbell_signal);
  *queue = &q->queue;
  pthread_t thread;
  if (pthread_create(&thread, NULL, serve, q))
    DIE("cannot start a thread");
  return pthread_detach(thread), OK;
}

/* Its thread sleeps until the process ends. */
hsa_status_t hsa_queue_destroy(hsa_queue_t *queue) { return OK; }

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t count) {
  return atomic_fetch_add(&((Queue *)queue)->written, count);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *q) { return ((Queue *)q)->written; }
uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *q) { return ((Queue *)q)->read; }
uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *q) { return ((Queue *)q)->read; }
hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int enable) { return OK; }
