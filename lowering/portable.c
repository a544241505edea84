#include "portable.h"

void include_tile_layer(Kernel *k) {
  static const char *const fragments[] = {
      [CDNA2] = "mfma", [CDNA3] = "mfma",      [RDNA3] = "wmma",
      [RDNA4] = "wmma", [AMPERE] = "mma_sync", [HOPPER] = "mma_sync"};
  /* The tiles of integers need it. In a file of many kernels it must come before the first tile. */
  kernel_include(k, "scalar");
  kernel_include(k, "tile");
  if (fragments[k->target->family])
    kernel_include(k, fragments[k->target->family]);
  kernel_include(k, "staged");
}

double product_rate(const Target *target, const Type *element, bool plain) {
  static const double of_halves[] = {[CDNA2] = 512, [CDNA3] = 1024,  [RDNA3] = 256,
                                     [RDNA4] = 512, [AMPERE] = 1024, [HOPPER] = 2048};
  int64_t bytes = element_bytes(element);
  if (plain)
    return element->kind == TYPE_COMPLEX ? 240.0 / (double)bytes : 480.0 / (double)MAX(bytes, 4);
  return type_float_bits(element) >= 32 ? 128 : of_halves[target->family] * 2 / (double)bytes;
}

LoadedRun loaded_run(const Scope *s, Value *value, const Point *point) {
  LoadedRun run = {0};
  return trace_load(s->k, value, point, &run.first) &&
                 address_is_run(s->k, run.first, s->lane, s->run, &run.first.offset,
                                &run.access_bytes)
             ? run
             : (LoadedRun){0};
}

void guard_loader(Scope *s, bool only_loads) {
  if (only_loads)
    s->guard.text = "inside";
  else
    text_append(&s->before, "if (!inside) return {};\n");
}

/* Returns what a function of the kernel makes of the lanes' whole run, which it converts in pairs.
 */
static void return_converted(Scope *s, const char *function, const char *from, const char *to,
                             Code code) {
  text_printf(&s->before, "Run<%s, %d> given;\n", from, s->run);
  text_printf(&s->inside, "given[lane] = %s;\n", code.text);
  text_printf(&s->after, "return %s<%s>(given);\n", function, to);
}

void emit_operand(Scope *s, Value *value, const Point *point, const Type *element) {
  Kernel *k = s->k;
  const Type *own = value->type->element;
  const char *type = stored_type(k, element);
  bool is_load = lies_in_memory(value);
  bool to_half = type_float_bits(element) == 16;
  if (is_load && own == element) {
    scope_return(s, type, emit_bits(s, value, point));
  } else if (is_load && to_half && type_float_bits(own) == 8) {
    return_converted(s, "widen_run", stored_type(k, own), type, emit_bits(s, value, point));
  } else if (to_half && string_is(computed_type(k, own), "float")) {
    Code code = own == element ? emit_stored(s, value, point) : emit_value(s, value, point);
    return_converted(s, "narrow_run", code.narrow ? type : "float", type, code);
  } else if (element == type_float(k->m, FORMAT_TF32)) {
    scope_return(s, type,
                 (Code){format(k->arena, "to_tf32(%s)", emit_value(s, value, point).text)});
  } else {
    kernel_include(k, "scalar");
    scope_return(s, type,
                 (Code){format(k->arena, "narrow<%s>(op_convert<%s>(%s))", type, type,
                               emit_value(s, value, point).text)});
  }
}
