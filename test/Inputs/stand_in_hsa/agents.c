/* The system's agents: the host, which is 1, and then the GPUs. */
#include "stand_in.h"

enum { HOST = 1, MOST_GPUS = 4, NAME_BYTES = 64 };
/* Attributes that the headers of ROCm 5 lack. */
enum {
  FREE_MEMORY = 0xA015,
  DRIVER_TIMESTAMP_FREQUENCY = 0xA016,
  COPY_ENGINES = 0xA10A,
  MEMORY_PROPERTIES = 0xA114
};

static char architectures[MOST_GPUS][NAME_BYTES];
static uint64_t gpu_count;

const char *agent_architecture(hsa_agent_t agent) {
  return agent.handle == HOST ? NULL : architectures[agent.handle - HOST - 1];
}

hsa_status_t hsa_init(void) {
  const char *names = getenv("STAND_IN_GPUS");
  for (gpu_count = 0; names && *names && gpu_count < MOST_GPUS; gpu_count++) {
    int length = (int)strcspn(names, ",");
    snprintf(architectures[gpu_count], NAME_BYTES, "%.*s", length, names);
    names += length + (names[length] == ',');
  }
  return OK;
}

hsa_status_t hsa_shut_down(void) { return OK; }

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
  switch ((int)attribute) {
  case HSA_SYSTEM_INFO_TIMESTAMP: return ANSWER(uint64_t, timestamp());
  case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return ANSWER(uint64_t, 1000000000);
  default: /* The others that HIP asks for say whether a feature is there. */
    return ANSWER(bool, false);
  }
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data) {
  hsa_status_t status = OK;
  for (uint64_t agent = HOST; status == OK && agent <= HOST + gpu_count; agent++)
    status = callback((hsa_agent_t){agent}, data);
  return status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  const char *name = agent_architecture(agent);
  bool cdna = name && starts_with(name, "gfx9");
  switch ((int)attribute) {
  case HSA_AGENT_INFO_DEVICE:
    return ANSWER(hsa_device_type_t, name ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
  case HSA_AGENT_INFO_NAME:
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    snprintf(value, NAME_BYTES, "Stand-in %d", (int)(agent.handle - HOST - 1));
    return OK;
  case HSA_AMD_AGENT_INFO_UUID: snprintf(value, 21, "GPU-%016x", (unsigned)agent.handle); return OK;
  case HSA_AGENT_INFO_WAVEFRONT_SIZE: return ANSWER(uint32_t, cdna ? 64 : 32);
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
  case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: return ANSWER(uint32_t, cdna ? 304 : 96);
  case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
  case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
  case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:
  case HSA_AMD_AGENT_INFO_MEMORY_WIDTH: return ANSWER(uint32_t, 1024);
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM: return ANSWER(uint16_t[3], 1024, 1024, 1024);
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return ANSWER(uint32_t, 1 << 17);
  case HSA_AGENT_INFO_CACHE_SIZE: return ANSWER(uint32_t[4], 32 << 10, 4 << 20);
  case HSA_AMD_AGENT_INFO_CACHELINE_SIZE: return ANSWER(uint32_t, 64);
  case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return ANSWER(uint32_t, 32);
  case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU:
  case COPY_ENGINES: return ANSWER(uint32_t, 2);
  case DRIVER_TIMESTAMP_FREQUENCY: return ANSWER(uint64_t, 1000000000);
  case FREE_MEMORY: return ANSWER(uint64_t, UINT64_C(16) << 30);
  case HSA_AGENT_INFO_VERSION_MAJOR:
  case HSA_AGENT_INFO_VERSION_MINOR: return ANSWER(uint16_t, 1);
  case HSA_AGENT_INFO_EXTENSIONS: return ANSWER(uint8_t[128], 0);
  case HSA_AMD_AGENT_INFO_HDP_FLUSH: return ANSWER(hsa_amd_hdp_flush_t, 0);
  case MEMORY_PROPERTIES: return ANSWER(uint64_t, 0);
  case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
  case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return ANSWER(bool, false);
  default: return ANSWER(uint32_t, 0);
  }
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
                                    void *data) {
  return callback((hsa_isa_t){agent.handle}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
  const char *architecture = agent_architecture((hsa_agent_t){isa.handle});
  char name[2 * NAME_BYTES];
  int length = snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s%s", architecture,
                        starts_with(architecture, "gfx9") ? ":sramecc+:xnack-" : "");
  if (attribute == HSA_ISA_INFO_NAME_LENGTH)
    return ANSWER(uint32_t, (uint32_t)length);
  if (attribute != HSA_ISA_INFO_NAME)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  memcpy(value, name, (size_t)length);
  return OK;
}
