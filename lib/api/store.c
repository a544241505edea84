/* A function's own memory, on a GPU or, for the cpu device, on the host. */
#include "api/function.h"

#include <stdlib.h>
#include <unistd.h>

static size_t free_bytes(Device *device) {
  return device_has_memory(device) ? device->ops->free_bytes(device)
                                   : (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)getpagesize();
}

static bool report_too_large(Device *device, size_t bytes) {
  const double mebibyte = 1 << 20;
  return diag_error(
      device->diag, NOWHERE,
      "the function needs %.1f MiB more on the %s device (%s), where %.1f MiB is free",
      (double)bytes / mebibyte, device->name, device->model, (double)free_bytes(device) / mebibyte);
}

bool store_create(Device *device, Store *store, size_t bytes) {
  char *address = NULL;
  bool ok = device_has_memory(device)
                ? device->ops->alloc(device, bytes, &address)
                : (address = malloc(bytes)) || report_too_large(device, bytes);
  *store = ok ? (Store){address, bytes} : (Store){0};
  return ok;
}

void store_release(Device *device, Store *store) {
  if (!device_has_memory(device))
    free(store->address);
  else if (store->address)
    device->ops->release(device, store->address);
  *store = (Store){0};
}

/* The stages, and last the workspace. */
static Store *nth_store(const Function *f, Instance *instance, const Plan *plan, size_t i,
                        size_t *needed) {
  bool is_stage = i < f->port_count;
  *needed = !is_stage             ? plan->workspace_bytes
            : f->passed[i].staged ? (size_t)plan->frame.roots.at[plan->ports[i].view->root].bytes
                                  : 0;
  return is_stage ? &instance->stages[i] : &instance->workspace;
}

bool stores_reserve(Function *f, Instance *instance, const Plan *plan) {
  Device *device = instance->device;
  size_t needed, missing = 0;
  bool again = false;
  for (size_t i = 0; i <= f->port_count; i++) {
    Store *store = nth_store(f, instance, plan, i, &needed);
    if (store->bytes >= needed)
      continue;
    missing += needed;
    again |= store->bytes > 0;
    if (instance->captured && store->address)
      PUSH(&f->m->arena, instance->kept, *store);
    else
      store_release(device, store);
    *store = (Store){0};
  }
  if (!missing)
    return true;
  size_t available = free_bytes(device);
  if (device_has_memory(device) && missing > available)
    return report_too_large(device, missing);
  /* Releasing waits for the GPU, so sizes that creep up should not cause it on every call. */
  bool spare = again && missing < available / 2;
  for (size_t i = 0; i <= f->port_count; i++) {
    Store *store = nth_store(f, instance, plan, i, &needed);
    if (store->bytes < needed && !store_create(device, store, needed + (spare ? needed / 4 : 0)))
      return false;
  }
  return true;
}

bool device_move(Device *device, char *to, bool to_host, const char *from, bool from_host,
                 size_t bytes) {
  const DeviceOps *ops = device->ops;
  if (!bytes)
    return true;
  if (!device_has_memory(device) || (to_host && from_host))
    return memcpy(to, from, bytes);
  return from_host ? ops->upload(device, to, from, bytes)
         : to_host ? ops->download(device, to, from, bytes)
                   : ops->copy(device, to, from, bytes, false);
}
