/* Reads a lowered function's signature. */
#include "api/function.h"
#include "runtime/signature.h"

static bool add_port(Function *f, Port port, const Device *device) {
  const Type *type = port.type;
  int64_t *shape = NEW(&f->m->arena, int64_t, type->shape.count);
  for (size_t i = 0; i < type->shape.count; i++)
    shape[i] = MAX(type->shape.at[i], -1);
  port.signature =
      (DLTensor){.device = dlpack_device(device), .ndim = type_rank(type), .shape = shape};
  if (!dlpack_type(type_element(type), &port.signature.dtype))
    return diag_error(f->m->diag, op_loc(f->op), "%s is %s, and DLPack has no such type", port.name,
                      shape_name(&f->m->arena, type->shape, type_element(type)));
  f->ports[f->port_count++] = port;
  return true;
}

static void pair_donors(Function *f) {
  for (size_t i = 0; i < f->argument_count; i++) {
    size_t result = (size_t)donated_to(f->op, f->ports[i].index);
    if (result < f->port_count - f->argument_count &&
        f->ports[f->argument_count + result].type == f->ports[i].type)
      f->ports[f->argument_count + result].donor = (ptrdiff_t)i;
  }
}

bool function_create(Function *f, Module *m, Op *op, const Target *target, Device *device,
                     const char *const *names) {
  Arena *arena = &m->arena;
  Types inputs = function_type(op)->inputs, results = function_type(op)->results;
  *f = (Function){m, op, target, NEW(arena, Port, inputs.count + results.count)};
  const bool *written = arguments_accessed(m, op, WRITE);
  for (size_t i = 0; i < inputs.count; i++) {
    const char *name = names && names[i]
                           ? format(arena, "argument %zu (%s)", f->port_count, names[i])
                           : format(arena, "argument %zu", f->port_count);
    if (!argument_is_temporary(op, i) &&
        !add_port(f, (Port){name, inputs.at[i], i, .written = written[i], .donor = -1}, device))
      return false;
  }
  f->argument_count = f->port_count;
  for (size_t i = 0; i < results.count; i++)
    if (!add_port(
            f,
            (Port){format(arena, "result %zu", i), results.at[i], i, .written = true, .donor = -1},
            device))
      return false;
  pair_donors(f);
  f->passed = NEW(arena, Passed, f->port_count);
  instance_add(f, device);
  return true;
}

Instance *instance_add(Function *f, Device *device) {
  Instance *instance = NEW(&f->m->arena, Instance, 1);
  instance->device = device;
  instance->stages = NEW(&f->m->arena, Store, f->port_count);
  PUSH(&f->m->arena, f->instances, instance);
  return instance;
}

void instance_clear(const Function *f, Instance *instance) {
  Device *device = instance->device;
  for (size_t i = 0; i < MAX_PLANS; i++)
    plan_clear(&instance->plans[i], device);
  for (size_t i = 0; i < f->port_count; i++)
    store_release(device, &instance->stages[i]);
  for (size_t i = 0; i < instance->kept.count; i++)
    store_release(device, &instance->kept.at[i]);
  store_release(device, &instance->workspace);
}
