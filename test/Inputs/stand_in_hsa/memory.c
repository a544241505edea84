/* Memory pools and copies. All memory is the host's. */
#include "stand_in.h"

enum Pool { FINE_GRAINED = 1, COARSE_GRAINED, ON_DEVICE, LDS };
enum { PAGE_BYTES = 4096, GARBAGE = 0xA5 };

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data) {
  uint64_t first = agent_architecture(agent) ? ON_DEVICE : FINE_GRAINED;
  hsa_status_t status = callback((hsa_amd_memory_pool_t){first}, data);
  return status == OK ? callback((hsa_amd_memory_pool_t){first + 1}, data) : status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value) {
  switch (attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
    return ANSWER(uint32_t, pool.handle == LDS ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
    return ANSWER(uint32_t, pool.handle == FINE_GRAINED
                                ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
                                      HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
                                : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
  case HSA_AMD_MEMORY_POOL_INFO_SIZE:
    return ANSWER(size_t, pool.handle == LDS ? 64 << 10 : (size_t)16 << 30);
  default: /* Granules and alignments. */ return ANSWER(size_t, PAGE_BYTES);
  }
}

/* The host may not touch the device's memory, so HIP has to copy. */
hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *value) {
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
    return ANSWER(uint32_t, pool.handle >= ON_DEVICE
                                ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                                : HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
  return attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS ? ANSWER(uint32_t, 0) : OK;
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t flags,
                                          void **block) {
  if ((pool.handle == ON_DEVICE && fault_is("allocation")) ||
      posix_memalign(block, PAGE_BYTES, bytes))
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  if (pool.handle == ON_DEVICE)
    memset(*block, GARBAGE, bytes);
  return OK;
}

hsa_status_t hsa_amd_memory_pool_free(void *block) { return free(block), OK; }

hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents,
                                         const uint32_t *flags, const void *block) {
  return OK;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host, size_t bytes, hsa_agent_t *agents, int count,
                                         hsa_amd_memory_pool_t pool, uint32_t flags,
                                         void **on_agent) {
  return *on_agent = host, OK;
}

hsa_status_t hsa_amd_memory_unlock(void *host) { return OK; }

hsa_status_t hsa_amd_pointer_info(const void *address, hsa_amd_pointer_info_t *info,
                                  void *(*allocate)(size_t), uint32_t *count,
                                  hsa_agent_t **agents) {
  return info->type = HSA_EXT_POINTER_TYPE_UNKNOWN, OK;
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t bytes) {
  return memcpy(to, from, bytes), OK;
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from,
                                       hsa_agent_t from_agent, size_t bytes, uint32_t count,
                                       const hsa_signal_t *awaited, hsa_signal_t done) {
  for (uint32_t i = 0; i < count; i++)
    signal_await(awaited[i]);
  uint64_t start = timestamp();
  memcpy(to, from, bytes);
  signal_complete(done, start);
  return OK;
}

/* Only later headers declare the next three. Their last parameters choose among the engines. */
extern __typeof__(hsa_amd_memory_async_copy)
    copy_on_engine __asm__("hsa_amd_memory_async_copy_on_engine")
        __attribute__((alias("hsa_amd_memory_async_copy")));

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to, hsa_agent_t from,
                                               uint32_t *engines) {
  return *engines = 3, OK;
}

hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t to, hsa_agent_t from,
                                                      uint32_t *engines) {
  return *engines = 1, OK;
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable) { return OK; }
