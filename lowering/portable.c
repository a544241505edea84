#include "portable.h"

void include_tile_layer(Kernel *k) {
  static const char *const fragments[] = {
      [CDNA2] = "mfma", [CDNA3] = "mfma",      [RDNA3] = "wmma",
      [RDNA4] = "wmma", [AMPERE] = "mma_sync", [HOPPER] = "mma_sync"};
  kernel_include(k, "tile");
  if (fragments[k->target->family])
    kernel_include(k, fragments[k->target->family]);
  kernel_include(k, "staged");
}

bool loads_a_run(Scope *s, Value *value, const Point *point) {
  Address address;
  const Index *first;
  int64_t bytes;
  return trace_load(s->k, value, point, &address) &&
         address_is_run(s->k, address, s->lane, s->run, &first, &bytes);
}

void emit_operand(Scope *s, Value *value, const Point *point, const Type *element) {
  Kernel *k = s->k;
  Address address;
  Code code = {0};
  if (value->type->element == element && trace_load(k, value, point, &address)) {
    code = emit_load(s, address);
  } else {
    kernel_include(k, "scalar");
    code.text = format(k->arena, "narrow<Element>(op_convert<Element>(%s))",
                       emit_value(s, value, point).text);
  }
  scope_return(s, "Element", code);
}
