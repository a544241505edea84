/* Takes source IR or a lowered module as far as gpu-run does before it needs a device. */
#include "api/program.h"
#include "fuzz.h"
#include "runtime/compile.h"
#include "runtime/executor.h"

enum { SYMBOLIC_SIZE = 3, PROCESSORS = 8 };

static bool bind(Module *m, Op *function) {
  Types types = function_type(function)->inputs;
  Given *given = NEW(&m->arena, Given, types.count);
  for (size_t i = 0; i < types.count; i++) {
    given[i].scalar = SYMBOLIC_SIZE;
    for (size_t j = 0; j < types.at[i]->shape.count; j++) {
      int64_t size = types.at[i]->shape.at[j];
      given[i].sizes[j] = size == DYNAMIC ? SYMBOLIC_SIZE : size;
    }
  }
  Frame frame;
  if (!frame_bind(&frame, m, function, given, PROCESSORS))
    return false;
  Map symbols = symbol_table(&m->arena, m->root);
  FOR_EACH_OP (op, op_body(m->root))
    if (op->kind == OP_KERNEL)
      kernel_image(&m->arena, &symbols, op);
  return true;
}

static bool lower_and_bind(Module *m, Request request) {
  const Target *target;
  Op *function = program_find_target(m, request, &target) ? program_find_entry(m, request) : NULL;
  if (!function || module_is_lowered(m))
    return function && bind(m, function);
  const char *name = symbol_name(function);
  return pipeline_run(m, program_pipeline(m, target), &(PassObserver){0}) &&
         bind(m, function_named(m, name));
}

bool check_running(Diag *diag, Source source) {
  Module *m = program_parse(&(Arena){0}, diag, source);
  if (!m)
    return false;
  const char *target = source.length % 2 ? "gfx942" : "sm_90a";
  bool ok =
      lower_and_bind(m, (Request){.target = module_is_lowered(m) ? NULL : target, .dashes = ""});
  module_destroy(m);
  return ok;
}
