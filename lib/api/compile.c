/* gpuir_parse and gpuir_compile. */
#include "dialects/product.h"
#include "handles.h"
#include "support/file.h"

#include <stdatomic.h>
#include <stdlib.h>

const char *gpuir_version(void) { return GPUIR_VERSION; }

typedef struct Parsing {
  Collector collector;
  GpuirModule *module;
} Parsing;

static bool parse(void *context) {
  Parsing *p = context;
  return (p->module->parsed =
              program_parse(&p->collector.arena, &p->collector.diag, p->module->source));
}

GpuirError *gpuir_parse(const char *text, size_t length, const char *name, GpuirModule **module) {
  if (!module || (!text && length))
    return error_of("error: gpuir_parse needs text, and a place for the module");
  *module = NULL;
  if (length > MAX_FILE_BYTES)
    return error_of("error: the text is longer than the limit of 2000 MiB");
  size_t skipped = byte_order_mark_length(text, length);
  length -= skipped;
  char *data = calloc(1, length + 1);
  if (data && length)
    memcpy(data, text + skipped, length);
  Source source = {strdup(name ? name : "<text>"), data, length};
  Parsing p = {collector_create(), malloc(sizeof(GpuirModule))};
  if (!p.module) {
    free(data);
    free((char *)source.name);
    return error_out_of_memory();
  }
  *p.module = (GpuirModule){source};
  GpuirError *error =
      data && source.name ? collect(&p.collector, parse, &p) : error_out_of_memory();
  if (error)
    gpuir_module_free(p.module);
  else
    *module = p.module;
  return error;
}

void gpuir_module_free(GpuirModule *module) {
  if (!module)
    return;
  if (module->parsed)
    module_destroy(module->parsed);
  free((char *)module->source.name);
  free((char *)module->source.data);
  free(module);
}

static bool read_options(Diag *diag, const char *const *options, Request *request) {
  *request = (Request){.device = "auto", .dashes = ""};
  for (; options && *options; options++) {
    const char *option = *options, *equals = strchr(option, '=');
    const char **value = starts_with(option, "entry=")    ? &request->entry
                         : starts_with(option, "device=") ? &request->device
                         : starts_with(option, "target=") ? &request->target
                                                          : NULL;
    if (value)
      *value = equals + 1;
    else if (string_is(option, "allow-tf32"))
      request->allow_tf32 = true;
    else
      return diag_error(
          diag, NOWHERE,
          "option '%s' is unknown; expected entry=NAME, device=NAME, target=ARCH or allow-tf32",
          option);
  }
  return true;
}

/* With no symbolic size, the first call has nothing left to compile. */
static bool prepare_if_static(Function *f) {
  for (size_t i = 0; i < f->argument_count; i++)
    if (!type_is_shaped(f->ports[i].type) || !type_is_static(f->ports[i].type))
      return true;
  return plan_find(f, f->instances.at[0]);
}

typedef struct Compilation {
  GpuirModule *module;
  const char *const *options;
  GpuirFunction *handle;
  bool entered;
} Compilation;

static bool compile(void *context) {
  Compilation *c = context;
  GpuirFunction *handle = c->handle;
  Diag *diag = &handle->collector.diag;
  Request request;
  if (!read_options(diag, c->options, &request))
    return false;
  Module *m = atomic_exchange(&c->module->parsed, NULL);
  if (!(handle->m = m = m ? m : program_parse(&handle->collector.arena, diag, c->module->source)))
    return false;
  m->diag = diag;
  if (request.allow_tf32)
    allow_tf32(m);
  Choice choice = {.quiet = true};
  const Op *entry;
  if (!program_find_target(m, request, &choice.target) ||
      !(entry = program_find_entry(m, request)) || !device_choose(m, request, &choice))
    return false;
  handle->device = choice.device;
  const char *name = symbol_name(entry),
             **names = NEW(&m->arena, const char *, op_body(entry)->arguments.count);
  for (size_t i = 0; i < op_body(entry)->arguments.count; i++)
    names[i] = argument_name(entry, i);
  if ((!module_is_lowered(m) &&
       !pipeline_run(m, program_pipeline(m, choice.target), &(PassObserver){0})) ||
      !function_create(&handle->function, m, function_named(m, name), choice.target, choice.device,
                       names))
    return false;
  handle->function.may_move = !strchr(request.device, ':');
  return (c->entered = device_enter(choice.device)) && prepare_if_static(&handle->function);
}

GpuirError *gpuir_compile(GpuirModule *module, const char *const *options,
                          GpuirFunction **function) {
  if (!module || !function)
    return error_of("error: gpuir_compile needs a module, and a place for the function");
  *function = NULL;
  Compilation c = {module, options, malloc(sizeof(GpuirFunction))};
  if (!c.handle)
    return error_out_of_memory();
  *c.handle = (GpuirFunction){collector_create(), PTHREAD_MUTEX_INITIALIZER};
  GpuirError *error = collect(&c.handle->collector, compile, &c);
  if (c.entered)
    device_leave(c.handle->device);
  if (error)
    gpuir_function_free(c.handle);
  else
    *function = c.handle;
  return error;
}

static bool release_devices(void *context) {
  GpuirFunction *handle = context;
  const Function *f = &handle->function;
  for (size_t i = 0; i < f->instances.count; i++) {
    Device *device = f->instances.at[i]->device;
    if (device_enter(device)) {
      instance_clear(f, f->instances.at[i]);
      device_leave(device);
    }
    if (device != handle->device)
      device->ops->destroy(device);
  }
  if (handle->device)
    handle->device->ops->destroy(handle->device);
  return true;
}

void gpuir_function_free(GpuirFunction *function) {
  if (!function)
    return;
  gpuir_error_free(collect(&function->collector, release_devices, function));
  if (function->m)
    module_destroy(function->m);
  pthread_mutex_destroy(&function->lock);
  free(function);
}
