/* An ordinary run is a call as gpuir_run makes it, on tensors in the host's memory. */
#include "run.h"

static bool has_dlpack_types(Types types) {
  for (size_t i = 0; i < types.count; i++)
    if (!dlpack_type(type_element(types.at[i]), &(DLDataType){0}))
      return false;
  return true;
}

/* --verify needs poison and guard zones around every buffer, the function's own included. */
bool call_suits(const Run *run) {
  const Type *type = function_type(run->function);
  return !run->settings.verify && has_dlpack_types(type->inputs) && has_dlpack_types(type->results);
}

static DLTensor tensor_at(const Port *port, void *data, const View *view) {
  return (DLTensor){
      data, {kDLCPU}, port->signature.ndim, port->signature.dtype, (int64_t *)view->shape.at};
}

static DLTensor argument_tensor(const Run *run, const Memory *memory, const Port *port) {
  const View *view = frame_argument(run->frame, port->index);
  DLTensor tensor = tensor_at(port,
                              type_is_shaped(port->type) ? (void *)memory_array(memory, view).data
                                                         : &run->given[port->index].scalar,
                              view);
  tensor.strides = (int64_t *)view->strides;
  return tensor;
}

static DLTensor result_tensor(const Run *run, Memory *memory, const Port *port) {
  const View *view = frame_result(run->frame, port->index);
  return tensor_at(port,
                   result_is_root(run->frame, port->index)
                       ? memory_array(memory, view).data
                       : arena_alloc(&memory->arena, (size_t)view_bytes(view)),
                   view);
}

/* Outputs are read as views of the frame. A view of an argument is already up to date. */
static void store_result(const Run *run, const Memory *memory, const Port *port, void *data) {
  const View *view = frame_result(run->frame, port->index);
  Array to = memory_array(memory, view), from = array_dense(view->element, data, view->shape);
  if (to.data != from.data && view->root >= frame_argument_count(run->frame))
    array_copy(&to, &from);
}

bool call_function(Run *run, Memory *memory) {
  Function *f = &run->callable;
  DLTensor *tensors = NEW(&memory->arena, DLTensor, f->port_count);
  for (size_t i = 0; i < f->port_count; i++)
    tensors[i] = i < f->argument_count ? argument_tensor(run, memory, &f->ports[i])
                                       : result_tensor(run, memory, &f->ports[i]);
  Instance *instance =
      tensors_accept(f, tensors, tensors + f->argument_count) ? tensors_find_instance(f) : NULL;
  bool ok = instance && function_call(f, instance, run->device->stream);
  instance_clear(f, f->instances.at[0]);
  for (size_t i = f->argument_count; ok && i < f->port_count; i++)
    store_result(run, memory, &f->ports[i], tensors[i].data);
  return ok || (f->faulted && inputs_were_refused(run));
}
