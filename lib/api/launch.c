/* Launches a plan at the addresses of one call. Addresses that come a second time get a graph. */
#include "api/function.h"

/* An allocator that caches gives a loop's large tensors the same few addresses again. But a small
 * result that the caller keeps, such as a token, has a new one each time. */
enum { MOST_NEW_ADDRESSES = 4, MOST_RESTLESS = 8, MOST_RESTLESS_BYTES = 1 << 20 };

void binding_clear(Binding *binding, Device *device) {
  if (binding->recording.launches)
    device->ops->discard(device, &binding->recording);
  arena_destroy(&binding->arena);
  *binding = (Binding){.tables = binding->tables};
}

static bool is_new_address(const Plan *plan, size_t root) {
  for (const Binding *binding = plan->bindings; binding < plan->bindings + MAX_BINDINGS; binding++)
    if (binding->last_use && binding->roots[root] == plan->roots[root])
      return false;
  return true;
}

static void find_restless(const Function *f, Plan *plan) {
  for (PlannedPort *port = plan->ports; port < plan->ports + f->port_count; port++)
    if (port->is_root && port->row_major && !port->restless &&
        plan->restless_count < MOST_RESTLESS && port->view->end <= MOST_RESTLESS_BYTES &&
        is_new_address(plan, port->view->root) && ++port->new_addresses > MOST_NEW_ADDRESSES) {
      port->restless = true;
      plan->restless_count++;
    }
}

/* A table's store is used again, which is safe because the stream orders the copy into it. */
static bool bind(Binding *binding, const Plan *plan) {
  const Executable *executable = &plan->executable;
  Device *device = executable->device;
  size_t bytes = executable->table_bytes;
  bool sends = bytes && device_has_memory(device);
  Arena *arena = &binding->arena;
  *arena = arena_like(&plan->arena);
  binding->roots = arena_copy(arena, plan->roots, plan->frame.roots.count * sizeof *plan->roots);
  binding->launches = NEW(arena, Launch, executable->launches.count);
  char *image = arena_alloc(arena, bytes);
  if (sends && !binding->tables.address && !store_create(device, &binding->tables, bytes))
    return false;
  Placement placement = {arena, binding->roots, sends ? binding->tables.address : image, image};
  return executable_place(executable, placement, binding->launches) &&
         (!sends || device->ops->copy(device, placement.tables, image, bytes, true));
}

/* NULL after an error. */
static Binding *find_binding(const Function *f, Plan *plan) {
  Device *device = plan->executable.device;
  size_t bytes = plan->frame.roots.count * sizeof *plan->roots;
  uint64_t hash = hash_bytes(plan->roots, bytes);
  Binding *oldest = plan->bindings;
  for (Binding *binding = plan->bindings; binding < plan->bindings + MAX_BINDINGS; binding++) {
    if (binding->last_use && binding->hash == hash &&
        memcmp(binding->roots, plan->roots, bytes) == 0) {
      if (plan->replays && !binding->recording.launches)
        binding->recording =
            device->ops->record(device, binding->launches, plan->executable.launches.count);
      return binding;
    }
    oldest = binding->last_use < oldest->last_use ? binding : oldest;
  }
  if (plan->replays)
    find_restless(f, plan);
  binding_clear(oldest, device);
  oldest->hash = hash;
  return bind(oldest, plan) ? oldest : NULL;
}

bool plan_launch(const Function *f, Instance *instance, Plan *plan, bool waits) {
  Device *device = instance->device;
  Binding *binding = find_binding(f, plan);
  if (!binding)
    return false;
  binding->last_use = ++instance->clock;
  if (binding->recording.launches)
    return device->ops->replay(device, &binding->recording) &&
           (!waits || device->ops->run(device, NULL, 0));
  return waits ? executable_run(&plan->executable, plan->roots, binding->launches)
               : device->ops->replay(
                     device, &(Recording){binding->launches, plan->executable.launches.count});
}

/* The caller's graph copies the launches' arguments, but points to their tables for good. */
bool plan_launch_captured(const Function *f, Instance *instance, Plan *plan, void *own_stream) {
  Device *device = instance->device;
  void *stream = device->stream;
  Binding binding = {0};
  device->stream = own_stream;
  bool ok = bind(&binding, plan) && (!binding.tables.address || device->ops->run(device, NULL, 0));
  device->stream = stream;
  if (binding.tables.address)
    PUSH(&f->m->arena, instance->kept, binding.tables);
  ok = ok &&
       device->ops->replay(device, &(Recording){binding.launches, plan->executable.launches.count});
  binding_clear(&binding, device);
  return ok;
}
