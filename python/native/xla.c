#include "xla.h"
#include "foreign.h"

#include <pthread.h>
#include <stdlib.h>

/* A handler is a bare function, so it can find nothing that is not global. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static Registered *registered;
static int64_t last_number;

void xla_register(Registered *entry) {
  pthread_rwlock_wrlock(&lock);
  entry->number = ++last_number;
  entry->next = registered;
  registered = entry;
  pthread_rwlock_unlock(&lock);
}

void xla_unregister(const Registered *entry) {
  pthread_rwlock_wrlock(&lock);
  Registered **link = &registered;
  while (*link != entry)
    link = &(*link)->next;
  *link = entry->next;
  pthread_rwlock_unlock(&lock);
}

static GpuirFunction *find_function(const XlaAttributes *attributes) {
  if (attributes->count != 1 || attributes->kinds[0] != XLA_SCALAR ||
      attributes->at[0]->type != XLA_S64)
    return NULL;
  for (const Registered *entry = registered; entry; entry = entry->next)
    if (entry->number == *(const int64_t *)attributes->at[0]->value)
      return entry->function;
  return NULL;
}

static void *fail(const XlaCallFrame *frame, const char *message) {
  return frame->api->create_error(
      &(XlaErrorRequest){{sizeof(XlaErrorRequest)}, message, XLA_INVALID_ARGUMENT});
}

/* The types were checked when JAX traced the call. */
static DLTensor tensor_of(const XlaBuffer *buffer, const DLTensor *signature, DLDevice device) {
  return (DLTensor){buffer->data, device, (int)buffer->rank,
                    signature ? signature->dtype : (DLDataType){0}, buffer->sizes};
}

static void *run(const XlaCallFrame *frame, GpuirFunction *function, DLDevice device,
                 void *stream) {
  size_t arguments = (size_t)frame->arguments.count, results = (size_t)frame->results.count;
  DLTensor *tensors = malloc((arguments + results + 1) * sizeof *tensors);
  if (!tensors)
    return fail(frame, "gpuir: the host is out of memory");
  for (size_t i = 0; i < arguments; i++)
    tensors[i] = tensor_of(frame->arguments.at[i], gpuir_argument(function, i), device);
  for (size_t i = 0; i < results; i++)
    tensors[arguments + i] = tensor_of(frame->results.at[i], gpuir_result(function, i), device);
  GpuirError *error = gpuir_run(function, tensors, arguments, tensors + arguments, results, stream);
  void *failure = error ? fail(frame, gpuir_error_message(error)) : NULL;
  gpuir_error_free(error);
  free(tensors);
  return failure;
}

static void *call(XlaCallFrame *frame, DLDeviceType type) {
  const XlaExtension *extension = frame->head.extension;
  if (extension && extension->type == XLA_METADATA) {
    XlaMetadata *metadata = ((const XlaMetadataExtension *)extension)->metadata;
    metadata->version = (XlaVersion){{sizeof(XlaVersion)}, XLA_MAJOR_VERSION, XLA_MINOR_VERSION};
    metadata->traits = 0;
    return NULL;
  }
  XlaStreamRequest stream = {{sizeof stream}, frame->context};
  XlaOrdinalRequest ordinal = {{sizeof ordinal}, frame->context};
  void *failure = NULL;
  if (type != kDLCPU && ((failure = frame->api->get_stream(&stream)) ||
                         (failure = frame->api->get_ordinal(&ordinal))))
    return failure;
  pthread_rwlock_rdlock(&lock);
  GpuirFunction *function = find_function(&frame->attributes);
  failure = function ? run(frame, function, (DLDevice){type, ordinal.ordinal}, stream.stream)
                     : fail(frame, "gpuir: the function that this program calls has been freed");
  pthread_rwlock_unlock(&lock);
  return failure;
}

void *xla_call_on_host(XlaCallFrame *frame) { return call(frame, kDLCPU); }
void *xla_call_on_cuda(XlaCallFrame *frame) { return call(frame, kDLCUDA); }
void *xla_call_on_rocm(XlaCallFrame *frame) { return call(frame, kDLROCM); }
