/* gpu-opt: reads IR, verifies it, runs passes and prints the result. */
#include "common/options.h"
#include "dialects/verify.h"
#include "ir/lowered.h"
#include "passes/pass.h"
#include "support/file.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

static const Option flags[] = {
    {"o", OPTION_VALUE, "FILE", "Where to write; the default is standard output"},
    {"emit", OPTION_VALUE, "mlir|hip", "Write IR, or a lowered module's kernels as one HIP file"},
    {"mlir-print-op-generic", OPTION_FLAG, NULL, "Print every op in the generic form"},
    {"mlir-print-debuginfo", OPTION_FLAG, NULL, "Print locations"},
};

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

static bool run(DiagPrinter *printer, Arena *arena, int argc, char **argv) {
  Diag *diag = &printer->diag;
  LIST(Option) options = {0};
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    PUSH(arena, options, flags[i]);
  for (const Pass *const *pass = all_passes; *pass; pass++)
    PUSH(arena, options, (Option){(*pass)->name, OPTION_OPTIONAL, NULL, (*pass)->help});
  Arguments arguments;
  const char *path;
  Source source;
  if (!options_parse(diag, arena, options.at, options.count, argc, argv, &arguments) ||
      !argument_file(diag, arguments, &path) ||
      !source_read(diag, arena, path ? path : "-", &source))
    return false;
  Step pipeline = {.anchor = "builtin.module"};
  for (const Argument *a = arguments.at; a < arguments.at + arguments.count; a++)
    if (a->option && a->option >= options.at + COUNT_OF(flags) &&
        !pipeline_append(diag, arena, &pipeline,
                         all_passes[a->option - options.at - COUNT_OF(flags)],
                         a->value ? a->value : ""))
      return false;
  diag_printer_show(printer, source);
  Module *m = module_create(arena, diag);
  Text out = {.arena = arena};
  bool ok = parse_module(m, source, (ParseOptions){0}) && verify_structure(m, m->root) &&
            pipeline_run(m, &pipeline, &(PassObserver){0});
  if (ok && string_is(argument_value(arguments, "emit", "mlir"), "hip")) {
    ok = emit_hip(&out, m);
  } else if (ok) {
    print_ir(
        &out, m, m->root,
        (PrintOptions){argument_flag(arguments, "mlir-print-op-generic", false),
                       argument_flag(arguments, "mlir-print-debuginfo", module_is_lowered(m))});
    text_char(&out, '\n');
  }
  module_destroy(m);
  return ok && file_write(diag, arena, argument_value(arguments, "o", "-"), out.data, out.length);
}

int main(int argc, char **argv) {
  Arena arena = tool_arena();
  DiagPrinter printer = diag_printer("gpu-opt");
  bool ok = run(&printer, &arena, argc, argv);
  arena_destroy(&arena);
  return !ok;
}
