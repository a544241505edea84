#include "emit.h"
#include "ir/lowered.h"

/* A launch's location is how a fault at run time finds its source line. */
PrintOptions print_options(const Module *m, const Settings *settings) {
  PrintOptions options = settings->print;
  options.debug_info |= !settings->debug_info_given && module_is_lowered(m);
  return options;
}

static bool emit_hip(Text *out, Module *m) {
  if (!module_is_lowered(m))
    return diag_error(m->diag, NOWHERE,
                      "--emit=hip needs a lowered module; add --compile=target=ARCH");
  Map symbols = symbol_table(&m->arena, m->root), included = {0};
  FOR_EACH_OP (op, op_body(m->root))
    if (op->kind == OP_KERNEL)
      kernel_source(out, &symbols, op, &included);
  return true;
}

bool emit(Text *out, Module *m, const Settings *settings) {
  if (settings->emit == EMIT_HIP)
    return emit_hip(out, m);
  if (settings->emit == EMIT_DOT) {
    emit_picture(out, m);
    return true;
  }
  print_ir(out, m, m->root, print_options(m, settings));
  text_append(out, settings->print.local_scope ? "" : "\n");
  return true;
}
