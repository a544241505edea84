/* gpuir_run, and the questions about a function's signature. */
#include "handles.h"

size_t gpuir_argument_count(const GpuirFunction *function) {
  return function->function.argument_count;
}

size_t gpuir_result_count(const GpuirFunction *function) {
  return function->function.port_count - function->function.argument_count;
}

static const Port *result_port(const GpuirFunction *function, size_t index) {
  return &function->function.ports[function->function.argument_count + index];
}

const DLTensor *gpuir_argument(const GpuirFunction *function, size_t index) {
  return index < gpuir_argument_count(function) ? &function->function.ports[index].signature : NULL;
}

const DLTensor *gpuir_result(const GpuirFunction *function, size_t index) {
  return index < gpuir_result_count(function) ? &result_port(function, index)->signature : NULL;
}

bool gpuir_argument_is_written(const GpuirFunction *function, size_t index) {
  return index < gpuir_argument_count(function) && function->function.ports[index].written;
}

ptrdiff_t gpuir_result_donor(const GpuirFunction *function, size_t index) {
  return index < gpuir_result_count(function) ? result_port(function, index)->donor : -1;
}

typedef struct Order {
  Function *f;
  const DLTensor *arguments, *results;
  size_t argument_count, result_count;
  int64_t *const *shapes;
  void *stream;
  Device *entered;
  void *own_stream;
} Order;

static bool check_count(const Function *f, const char *what, size_t expected, size_t found,
                        const void *items) {
  found = items ? found : 0;
  return found == expected ||
         diag_error(f->m->diag, NOWHERE, "@%s has %zu %s%s, and was given %zu", symbol_name(f->op),
                    expected, what, plural(expected), found);
}

static bool accept(const Order *o, const void *for_results) {
  Function *f = o->f;
  return check_count(f, "argument", f->argument_count, o->argument_count, o->arguments) &&
         check_count(f, "result", f->port_count - f->argument_count, o->result_count,
                     for_results) &&
         tensors_accept(f, o->arguments, o->results);
}

static bool enter(Order *o, Device *device) {
  o->own_stream = device->stream;
  return (o->entered = device_enter(device) ? device : NULL);
}

static bool find_shapes(void *context) {
  Order *o = context;
  Instance *instance = o->f->instances.at[0];
  const Plan *plan =
      accept(o, o->shapes) && enter(o, instance->device) ? plan_find(o->f, instance) : NULL;
  for (size_t i = 0; plan && i < o->result_count; i++) {
    Ints shape = frame_result(&plan->frame, i)->shape;
    for (size_t j = 0; j < shape.count; j++)
      o->shapes[i][j] = shape.at[j];
  }
  return plan;
}

static bool run(void *context) {
  Order *o = context;
  Instance *instance = accept(o, o->results) ? tensors_find_instance(o->f) : NULL;
  return instance && enter(o, instance->device) && function_call(o->f, instance, o->stream);
}

/* The device is left here, since a step that runs out of memory does not return. */
static GpuirError *carry_out(GpuirFunction *function, bool (*step)(void *), Order order) {
  if (!function)
    return error_of("error: the function is NULL");
  order.f = &function->function;
  pthread_mutex_lock(&function->lock);
  GpuirError *error = collect(&function->collector, step, &order);
  if (order.entered) {
    order.entered->stream = order.own_stream;
    device_leave(order.entered);
  }
  pthread_mutex_unlock(&function->lock);
  return error;
}

GpuirError *gpuir_result_shapes(GpuirFunction *function, const DLTensor *arguments,
                                size_t argument_count, int64_t *const *shapes,
                                size_t result_count) {
  return carry_out(function, find_shapes,
                   (Order){NULL, arguments, NULL, argument_count, result_count, shapes});
}

GpuirError *gpuir_run(GpuirFunction *function, const DLTensor *arguments, size_t argument_count,
                      const DLTensor *results, size_t result_count, void *stream) {
  return carry_out(
      function, run,
      (Order){NULL, arguments, results, argument_count, result_count, .stream = stream});
}
