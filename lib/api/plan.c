/* Works out a call from its sizes, and keeps the latest few. */
#include "api/function.h"
#include "ir/buffer.h"

#include <inttypes.h>

enum { LEAST_REPLAYED = 4 }; /* Fewer launches cost no more one by one than as a graph. */

void plan_clear(Plan *plan, Device *device) {
  for (size_t i = 0; plan->bindings && i < MAX_BINDINGS; i++) {
    binding_clear(&plan->bindings[i], device);
    store_release(device, &plan->bindings[i].tables);
  }
  arena_destroy(&plan->arena);
  *plan = (Plan){0};
}

static bool is_row_major(const View *view) {
  int64_t inner = 1;
  for (size_t i = view->shape.count; view->begin < view->end && i-- > 0; inner *= view->shape.at[i])
    if (view->shape.at[i] > 1 && view->strides[i] != inner)
      return false;
  return true;
}

bool result_is_root(const Frame *frame, size_t index) {
  const View *view = frame_result(frame, index);
  const Root *root = &frame->roots.at[view->root];
  for (size_t i = 0; i < index; i++)
    if (frame_result(frame, i)->root == view->root)
      return false;
  return defined_by(root->value, OP_ALLOC) && is_row_major(view) && view_bytes(view) == root->bytes;
}

/* The module's assertions speak of ops, so this says which arguments gave them their sizes. */
static void note_sizes(const Function *f, const Given *given, Arena *arena) {
  for (const Port *port = f->ports; port < f->ports + f->argument_count; port++)
    if (!type_is_shaped(port->type))
      diag_report(f->m->diag, SEVERITY_NOTE, NOWHERE, "%s is %" PRId64, port->name,
                  given[port->index].scalar);
    else if (!type_is_static(port->type))
      diag_report(f->m->diag, SEVERITY_NOTE, NOWHERE, "%s is %s", port->name,
                  shape_name(arena, (Ints){given[port->index].sizes, port->type->shape.count},
                             port->type->element));
}

static bool bind_frame(const Function *f, Plan *plan, int processors) {
  Types types = function_type(f->op)->inputs;
  Given *given = NEW(&plan->arena, Given, types.count);
  const int64_t *key = f->key.at;
  for (size_t i = 0; i < types.count; i++) {
    bool passed = !argument_is_temporary(f->op, i);
    Ints shape = types.at[i]->shape;
    for (size_t j = 0; j < shape.count; j++)
      given[i].sizes[j] = passed && shape.at[j] == DYNAMIC ? *key++ : shape.at[j];
    given[i].scalar = passed && !type_is_shaped(types.at[i]) ? *key++ : DYNAMIC;
  }
  if (f->argument_count < types.count)
    infer_sizes(f->m, f->op, given);
  if (frame_bind_in(&plan->frame, &plan->arena, f->m, f->op, given, processors))
    return true;
  note_sizes(f, given, &plan->arena);
  return false;
}

static PlannedPort plan_result(Plan *plan, size_t index) {
  const View *view = frame_result(&plan->frame, index);
  int64_t *strides = NEW(&plan->arena, int64_t, view->shape.count);
  row_major_strides(view->shape, strides);
  View dense = {
      .end = view_bytes(view), .element = view->element, .shape = view->shape, .strides = strides};
  return (PlannedPort){view, dense, result_is_root(&plan->frame, index), is_row_major(view)};
}

static void plan_ports(const Function *f, Plan *plan) {
  plan->ports = NEW(&plan->arena, PlannedPort, f->port_count);
  for (size_t i = 0; i < f->port_count; i++) {
    const View *view =
        i < f->argument_count ? frame_argument(&plan->frame, f->ports[i].index) : NULL;
    plan->ports[i] = view ? (PlannedPort){view, *view, true, is_row_major(view)}
                          : plan_result(plan, f->ports[i].index);
    plan->waits |= !view && !plan->ports[i].row_major;
  }
}

/* Every plan shares a global, so a constant is uploaded once. */
static char *place_global(const Function *f, Instance *instance, const Frame *frame, size_t index) {
  const Root *root = &frame->roots.at[index];
  void **slot = map_slot_of(&f->m->arena, &instance->globals, root->global);
  Store store;
  if (*slot || !store_create(instance->device, &store, (size_t)MAX(root->bytes, 1)))
    return *slot;
  PUSH(&f->m->arena, instance->kept, store);
  char *image = arena_alloc(frame->arena, (size_t)root->bytes);
  root_initialise(frame, index, image);
  if (device_move(instance->device, store.address, false, image, true, (size_t)root->bytes))
    *slot = store.address;
  arena_free(frame->arena, image, (size_t)root->bytes);
  return *slot;
}

static bool place_roots(const Function *f, Instance *instance, Plan *plan) {
  const Frame *frame = &plan->frame;
  plan->roots = NEW(&plan->arena, char *, frame->roots.count);
  plan->offsets = NEW(&plan->arena, int64_t, frame->roots.count);
  for (size_t i = 0; i < f->port_count; i++)
    if (plan->ports[i].is_root)
      plan->offsets[plan->ports[i].view->root] = -1;
  for (size_t i = 0; i < frame->roots.count; i++)
    if (frame->roots.at[i].global) {
      plan->offsets[i] = -1;
      plan->has_globals = true;
      if (!(plan->roots[i] = place_global(f, instance, frame, i)))
        return false;
    } else if (plan->offsets[i] >= 0) {
      plan->offsets[i] = (int64_t)plan->workspace_bytes;
      plan->workspace_bytes += (size_t)round_up(frame->roots.at[i].bytes, ROOT_ALIGNMENT);
    }
  return true;
}

static bool plan_create(Function *f, Instance *instance, Plan *plan) {
  Device *device = instance->device;
  plan->arena = arena_like(&f->m->arena);
  plan->key = arena_copy(&plan->arena, f->key.at, f->key.count * sizeof *f->key.at);
  plan->bindings = NEW(&plan->arena, Binding, MAX_BINDINGS);
  if (!bind_frame(f, plan, device->processors) ||
      !executable_load(&plan->executable, &plan->frame, device, f->target, &instance->kernels))
    return false;
  plan->waits = plan->frame.faults.count || plan->frame.junctions.count;
  plan->replays = device_has_memory(device) && !plan->frame.junctions.count &&
                  plan->executable.launches.count >= LEAST_REPLAYED;
  plan_ports(f, plan);
  return place_roots(f, instance, plan);
}

Plan *plan_find(Function *f, Instance *instance) {
  size_t key_bytes = f->key.count * sizeof *f->key.at;
  Plan *oldest = instance->plans;
  for (Plan *plan = instance->plans; plan < instance->plans + MAX_PLANS; plan++) {
    if (plan->last_use && (!key_bytes || memcmp(plan->key, f->key.at, key_bytes) == 0)) {
      plan->last_use = ++instance->clock;
      return plan;
    }
    oldest = plan->last_use < oldest->last_use ? plan : oldest;
  }
  plan_clear(oldest, instance->device);
  if (!plan_create(f, instance, oldest))
    return NULL;
  oldest->last_use = ++instance->clock;
  return oldest;
}
