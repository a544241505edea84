/* Checks the caller's DLPack tensors against the signature. */
#include "api/function.h"
#include "ir/scalar.h"

#include <inttypes.h>
#include <stdio.h>

/* DLDataTypeCode, as of DLPack 1.1. Earlier headers lack the later ones. */
enum { CODE_BOOL = 6, FIRST_FLOAT8 = 7 };
static const char *const float8_names[] = {"f8E3M4",     "f8E4M3", "f8E4M3B11FNUZ", "f8E4M3FN",
                                           "f8E4M3FNUZ", "f8E5M2", "f8E5M2FNUZ"};

bool dlpack_type(const Type *element, DLDataType *dtype) {
  int bits = 8 * (int)element_bytes(element);
  *dtype = (DLDataType){kDLFloat, (uint8_t)bits, 1};
  if (type_is_integral(element)) {
    dtype->code = type_is_bool(element) ? CODE_BOOL : type_is_unsigned(element) ? kDLUInt : kDLInt;
    return element->kind == TYPE_INDEX || element->width == bits || type_is_bool(element);
  }
  const FloatFormat *format = type_real_part(element)->format;
  if (element->kind == TYPE_COMPLEX) {
    dtype->code = kDLComplex;
    return format == &float_formats[FORMAT_F32] || format == &float_formats[FORMAT_F64];
  }
  if (format == &float_formats[FORMAT_BF16])
    dtype->code = kDLBfloat;
  for (size_t i = 0; format && i < COUNT_OF(float8_names); i++)
    if (string_is(format->name, float8_names[i]))
      dtype->code = (uint8_t)(FIRST_FLOAT8 + i);
  return format && format->bits == bits;
}

DLDevice dlpack_device(const Device *device) {
  static const DLDeviceType types[] = {[HIPRTC] = kDLROCM, [NVRTC] = kDLCUDA, [HOST_CXX] = kDLCPU};
  return (DLDevice){types[device->toolchain], device->ordinal};
}

/* As the IR would spell it. */
static void print_tensor(Text *text, const DLTensor *tensor) {
  DLDataType type = tensor->dtype;
  for (int i = 0; i < tensor->ndim; i++)
    text_printf(text, "%" PRId64 "x", tensor->shape[i]);
  static const char *const prefixes[] = {
      [kDLInt] = "i", [kDLUInt] = "ui", [kDLFloat] = "f", [kDLBfloat] = "bf"};
  if (type.code < COUNT_OF(prefixes) && prefixes[type.code])
    text_printf(text, "%s%d", prefixes[type.code], type.bits);
  else if (type.code == kDLComplex)
    text_printf(text, "complex<f%d>", type.bits / 2);
  else if (type.code == CODE_BOOL && type.bits == 8)
    text_append(text, "i1");
  else if ((size_t)(type.code - FIRST_FLOAT8) < COUNT_OF(float8_names) && type.bits == 8)
    text_append(text, float8_names[type.code - FIRST_FLOAT8]);
  else
    text_printf(text, "(DLPack type %d of %d bits)", type.code, type.bits);
  if (type.lanes != 1)
    text_printf(text, " with %d lanes", type.lanes);
}

static bool report_misfit(const Function *f, const Port *port, Ints shape, const DLTensor *tensor) {
  Arena scratch = arena_like(&f->m->arena);
  Text found = {.arena = &scratch};
  print_tensor(&found, tensor);
  diag_report(f->m->diag, SEVERITY_ERROR, NOWHERE, "%s must be %s, found %s", port->name,
              shape_name(&scratch, shape, type_element(port->type)), text_string(&found));
  arena_destroy(&scratch);
  return false;
}

/* A buffer of bytes is as good unsigned. */
static bool fits(const Port *port, const DLTensor *tensor) {
  const DLTensor *wanted = &port->signature;
  DLDataType type = tensor->dtype;
  bool bytes =
      type.code == kDLUInt && wanted->dtype.code == kDLInt && type.bits == 8 && wanted->ndim == 1;
  bool ok = (type.code == wanted->dtype.code || bytes) && type.bits == wanted->dtype.bits &&
            type.lanes == 1 && tensor->ndim == wanted->ndim;
  for (int i = 0; ok && i < tensor->ndim; i++)
    ok = wanted->shape[i] < 0 ? tensor->shape[i] >= 0 : tensor->shape[i] == wanted->shape[i];
  return ok;
}

static bool is_on_host(const DLTensor *tensor) {
  DLDeviceType type = tensor->device.device_type;
  return type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost;
}

/* The host program computes with an argument that has no shape, so its value is part of the key. */
static bool add_to_key(Function *f, const Port *port, const Passed *passed) {
  for (int i = 0; i < port->signature.ndim; i++)
    if (port->signature.shape[i] < 0)
      PUSH(&f->m->arena, f->key, passed->tensor->shape[i]);
  if (type_is_shaped(port->type))
    return true;
  if (!is_on_host(passed->tensor) || !passed->data)
    return diag_error(f->m->diag, NOWHERE, "%s is a scalar, whose value must be on the host",
                      port->name);
  uint64_t bits[2] = {0};
  memcpy(bits, passed->data, (size_t)element_bytes(port->type));
  PUSH(&f->m->arena, f->key,
       type_is_integral(port->type) ? scalar_load(port->type, bits).integer : (int64_t)bits[0]);
  return true;
}

bool tensors_accept(Function *f, const DLTensor *arguments, const DLTensor *results) {
  f->key.count = 0;
  for (size_t i = 0; i < (results ? f->port_count : f->argument_count); i++) {
    const Port *port = &f->ports[i];
    const DLTensor *tensor =
        i < f->argument_count ? &arguments[i] : &results[i - f->argument_count];
    if (tensor->ndim < 0 || (tensor->ndim && !tensor->shape))
      return diag_error(f->m->diag, NOWHERE, "%s has a rank of %d, and no shape", port->name,
                        tensor->ndim);
    if (!fits(port, tensor))
      return report_misfit(f, port, port->type->shape, tensor);
    f->passed[i] =
        (Passed){tensor, tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL};
    if (i < f->argument_count && !add_to_key(f, port, &f->passed[i]))
      return false;
  }
  return true;
}

static bool report_device(const Function *f, size_t port, const Device *device) {
  DLDevice found = f->passed[port].tensor->device;
  const char *name = f->ports[port].name;
  const char *kind = found.device_type == kDLROCM ? "hip" : "cuda";
  if (found.device_type != kDLROCM && found.device_type != kDLCUDA &&
      found.device_type != kDLCUDAManaged)
    return diag_error(f->m->diag, NOWHERE,
                      "%s is on a device of DLPack type %d, which gpuir cannot use", name,
                      (int)found.device_type);
  if (!device_has_memory(device))
    return diag_error(f->m->diag, NOWHERE,
                      "%s is on %s:%d, and the function runs on the cpu device", name, kind,
                      found.device_id);
  return diag_error(f->m->diag, NOWHERE, "%s is on %s:%d, and the function runs on %s:%d", name,
                    kind, found.device_id, device->name, device->ordinal);
}

static Instance *instance_on(Function *f, size_t port) {
  int ordinal = f->passed[port].tensor->device.device_id;
  for (size_t i = 0; i < f->instances.count; i++)
    if (f->instances.at[i]->device->ordinal == ordinal)
      return f->instances.at[i];
  const Device *first = f->instances.at[0]->device;
  char name[32];
  snprintf(name, sizeof name, "%s:%d", first->name, ordinal);
  Choice choice = {f->target};
  if (device_choose(f->m, (Request){.device = name, .dashes = ""}, &choice))
    return instance_add(f, choice.device);
  diag_report(f->m->diag, SEVERITY_NOTE, NOWHERE, "%s is on that device", f->ports[port].name);
  return NULL;
}

Instance *tensors_find_instance(Function *f) {
  Instance *instance = f->instances.at[0];
  DLDeviceType kind = dlpack_device(instance->device).device_type;
  bool may_move = f->may_move;
  for (size_t i = 0; i < f->port_count; i++) {
    DLDevice found = f->passed[i].tensor->device;
    if (is_on_host(f->passed[i].tensor)) {
      f->passed[i].on_host = kind != kDLCPU;
      continue;
    }
    bool same_kind = (found.device_type == kDLCUDAManaged ? kDLCUDA : found.device_type) == kind;
    if (same_kind && may_move && !(instance = instance_on(f, i)))
      return NULL;
    may_move = false;
    if (!same_kind || found.device_id != instance->device->ordinal) {
      report_device(f, i, instance->device);
      return NULL;
    }
  }
  return instance;
}

/* The stride of a dimension of one element means nothing, and frameworks differ on it. */
static bool check_layout(const Function *f, size_t i, const View *view) {
  const DLTensor *tensor = f->passed[i].tensor;
  if (i >= f->argument_count &&
      !ints_equal(view->shape, (Ints){tensor->shape, (size_t)tensor->ndim}))
    return report_misfit(f, &f->ports[i], view->shape, tensor);
  if (view->begin == view->end)
    return true;
  if (!f->passed[i].data)
    return diag_error(f->m->diag, NOWHERE, "%s has elements, and its data is NULL",
                      f->ports[i].name);
  int64_t inner = 1;
  for (int j = tensor->ndim; j-- > 0; inner *= tensor->shape[j]) {
    int64_t stride = tensor->strides ? tensor->strides[j] : inner;
    if (tensor->shape[j] > 1 && stride != view->strides[j])
      return diag_error(f->m->diag, NOWHERE,
                        "%s must have a stride of %" PRId64 " in dimension %d, found %" PRId64,
                        f->ports[i].name, view->strides[j], j, stride);
  }
  return true;
}

static bool conflict(const Function *f, const Plan *plan, size_t first, size_t second) {
  const Passed *a = &f->passed[first], *b = &f->passed[second];
  const View *of_a = &plan->ports[first].expected, *of_b = &plan->ports[second].expected;
  if ((!f->ports[first].written && !f->ports[second].written) || a->on_host != b->on_host ||
      of_a->begin == of_a->end || of_b->begin == of_b->end ||
      (f->ports[second].donor == (ptrdiff_t)first && a->data == b->data))
    return false;
  int64_t apart = (int64_t)((uintptr_t)b->data - (uintptr_t)a->data) + of_a->start - of_b->start;
  return of_a->begin < apart + of_b->end && apart + of_b->begin < of_a->end;
}

/* Of a model's hundreds of tensors few move between calls, and only those need comparing. */
static bool check_overlaps(const Function *f, Plan *plan) {
  for (size_t i = 0; i < f->port_count; i++)
    for (size_t j = 0; f->passed[i].data != plan->ports[i].seen && j < f->port_count; j++) {
      size_t first = MIN(i, j), second = MAX(i, j);
      if (i == j || !conflict(f, plan, first, second))
        continue;
      bool later = f->ports[second].written;
      return diag_error(f->m->diag, NOWHERE, "%s is written, so it must not overlap %s",
                        f->ports[later ? second : first].name,
                        f->ports[later ? first : second].name);
    }
  for (size_t i = 0; i < f->port_count; i++)
    plan->ports[i].seen = f->passed[i].data;
  return true;
}

bool tensors_check(Function *f, Plan *plan) {
  for (size_t i = 0; i < f->port_count; i++)
    if (!check_layout(f, i, &plan->ports[i].expected))
      return false;
  return check_overlaps(f, plan);
}
