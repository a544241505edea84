/* One call: gives each buffer an address, copies what kernels cannot reach, and launches. */
#include "api/function.h"

typedef struct Call {
  Function *f;
  Instance *instance;
  Device *device;
  Plan *plan;
  void *own_stream;
  uint64_t capture;
  bool waits;
  bool shares; /* It uses memory or a graph that a call on another stream could be using. */
} Call;

static bool needs_stage(const Call *c, size_t i) {
  const Passed *passed = &c->f->passed[i];
  const PlannedPort *port = &c->plan->ports[i];
  if (!port->is_root || port->view->begin == port->view->end ||
      !type_is_shaped(c->f->ports[i].type))
    return false;
  ptrdiff_t donor = c->f->ports[i].donor;
  return passed->on_host ||
         ((uintptr_t)passed->data - (uintptr_t)port->view->start) % ARGUMENT_ALIGNMENT ||
         (port->restless && !c->capture) ||
         (donor >= 0 && c->f->passed[donor].data == passed->data);
}

/* A result that is a view of one argument is copied last, when another result may have replaced
 * that argument. */
static void protect_sources(const Call *c) {
  const Function *f = c->f;
  for (size_t i = f->argument_count; i < f->port_count; i++) {
    size_t source = c->plan->ports[i].view->root;
    if (f->passed[i].settled || source >= frame_argument_count(&c->plan->frame))
      continue;
    for (size_t j = f->argument_count; j < f->port_count; j++) {
      ptrdiff_t donor = f->ports[j].donor;
      if (donor >= 0 && f->ports[donor].index == source && !f->passed[j].settled)
        f->passed[donor].staged = true;
    }
  }
}

static void choose_stages(Call *c) {
  const Function *f = c->f;
  const Plan *plan = c->plan;
  for (size_t i = 0; i < f->port_count; i++) {
    Passed *passed = &f->passed[i];
    const PlannedPort *port = &plan->ports[i];
    ptrdiff_t donor = f->ports[i].donor;
    passed->staged = needs_stage(c, i);
    passed->settled = donor >= 0 && f->passed[donor].data == passed->data && port->row_major &&
                      port->view->root == f->ports[donor].index &&
                      port->view->start == plan->ports[donor].view->start;
  }
  protect_sources(c);
  c->waits = plan->waits || !device_has_memory(c->device);
  c->shares =
      plan->workspace_bytes || plan->has_globals || plan->replays || plan->executable.table_bytes;
  for (size_t i = 0; i < f->port_count; i++) {
    c->waits |= f->passed[i].on_host && type_is_shaped(f->ports[i].type);
    c->shares |= f->passed[i].staged;
  }
  c->shares &= device_has_memory(c->device);
}

static void place_roots(const Call *c) {
  Plan *plan = c->plan;
  for (size_t i = 0; plan->workspace_bytes && i < plan->frame.roots.count; i++)
    if (plan->offsets[i] >= 0)
      plan->roots[i] = c->instance->workspace.address + plan->offsets[i];
  for (size_t i = 0; i < c->f->port_count; i++) {
    const Passed *passed = &c->f->passed[i];
    const View *view = plan->ports[i].view;
    if (plan->ports[i].is_root && view->begin < view->end && type_is_shaped(c->f->ports[i].type))
      plan->roots[view->root] =
          passed->staged ? c->instance->stages[i].address : passed->data - view->start;
  }
}

/* The bytes from the port's first element to its last, with any gaps. */
static bool transfer(const Call *c, size_t i, bool inward) {
  const Passed *passed = &c->f->passed[i];
  const View *view = c->plan->ports[i].view;
  size_t bytes = (size_t)(view->end - view->begin);
  if (!bytes)
    return true;
  char *ours = c->plan->roots[view->root] + view->begin,
       *theirs = passed->data + (view->begin - view->start);
  return inward ? device_move(c->device, ours, false, theirs, passed->on_host, bytes)
                : device_move(c->device, theirs, passed->on_host, ours, false, bytes);
}

/* A function on memrefs may return any view. No kernel gathers it, so the host does. */
static bool gather(const Call *c, size_t i) {
  const Passed *passed = &c->f->passed[i];
  const View *view = c->plan->ports[i].view;
  Arena scratch = arena_like(&c->plan->arena);
  Array from = view_array(view, arena_alloc(&scratch, (size_t)view->end));
  Array to =
      array_dense(view->element, arena_alloc(&scratch, (size_t)view_bytes(view)), view->shape);
  bool ok = device_move(c->device, from.data - view->start, true, c->plan->roots[view->root], false,
                        (size_t)view->end);
  array_copy(&to, &from);
  ok = ok && device_move(c->device, passed->data, passed->on_host, to.data, true,
                         (size_t)view_bytes(view));
  arena_destroy(&scratch);
  return ok;
}

/* Clears the status before the launches, or reports its first fault after them. */
static bool exchange_status(const Call *c, bool before) {
  const Frame *frame = &c->plan->frame;
  if (!frame->faults.count)
    return true;
  size_t bytes = (size_t)frame->roots.at[frame->status].bytes;
  Arena scratch = arena_like(&c->plan->arena);
  char *status = arena_alloc(&scratch, bytes), *on_device = c->plan->roots[frame->status];
  bool ok = before ? device_move(c->device, on_device, false, status, true, bytes)
                   : device_move(c->device, status, true, on_device, false, bytes);
  c->f->faulted = ok && !frame_check_faults(frame, status);
  ok &= !c->f->faulted;
  arena_destroy(&scratch);
  return ok;
}

static bool copy_out(const Call *c, size_t i) {
  const Passed *passed = &c->f->passed[i];
  const PlannedPort *port = &c->plan->ports[i];
  if (port->is_root)
    return !passed->staged || !c->f->ports[i].written || transfer(c, i, false);
  return passed->settled || (port->row_major ? transfer(c, i, false) : gather(c, i));
}

static bool perform(const Call *c) {
  const Function *f = c->f;
  for (size_t i = 0; i < f->argument_count; i++)
    if (f->passed[i].staged && !transfer(c, i, true))
      return false;
  if (!exchange_status(c, true) ||
      !(c->capture ? plan_launch_captured(f, c->instance, c->plan, c->own_stream)
                   : plan_launch(f, c->instance, c->plan, c->waits)) ||
      !exchange_status(c, false))
    return false;
  for (size_t i = 0; i < f->port_count; i++)
    if (!copy_out(c, i))
      return false;
  return true;
}

static bool refuse_capture(const Call *c) {
  const Function *f = c->f;
  for (size_t i = 0; i < f->port_count; i++)
    if (f->passed[i].on_host && type_is_shaped(f->ports[i].type))
      return diag_error(f->m->diag, NOWHERE,
                        "%s is on the host, so the call cannot be captured in a graph",
                        f->ports[i].name);
  const Frame *frame = &c->plan->frame;
  const Op *reason = frame->junctions.count ? frame->junctions.at->op
                     : frame->faults.count  ? frame->faults.at[0]
                                            : f->op;
  return diag_error(f->m->diag, op_loc(reason),
                    "the host must wait for this op, so the call cannot be captured in a graph");
}

static bool perform_in_order(Call *c) {
  const DeviceOps *ops = c->device->ops;
  if (ops->find_capture && !ops->find_capture(c->device, &c->capture))
    return false;
  choose_stages(c);
  if (c->capture && c->waits)
    return refuse_capture(c);
  c->instance->captured |= c->capture != 0;
  if (!stores_reserve(c->f, c->instance, c->plan) ||
      (c->shares && !ops->follow(c->device, c->capture)))
    return false;
  place_roots(c);
  bool ok = perform(c);
  return (!c->shares || ops->mark(c->device, c->capture)) && ok;
}

bool function_call(Function *f, Instance *instance, void *stream) {
  Device *device = instance->device;
  Call call = {f, instance, device, plan_find(f, instance), device->stream};
  if (!call.plan || !tensors_check(f, call.plan))
    return false;
  device->stream = stream;
  bool ok = perform_in_order(&call);
  device->stream = call.own_stream;
  return ok;
}
