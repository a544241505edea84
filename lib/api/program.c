/* From text to a function that is ready to lower. */
#include "api/program.h"
#include "dialects/control.h"
#include "dialects/verify.h"
#include "runtime/executor.h"
#include "syntax/parser.h"

Module *program_parse(const Arena *like, Diag *diag, Source source) {
  Module *m = module_create(like, diag);
  if (parse_module(m, source, (ParseOptions){.skim_unknown = true}) && verify_structure(m, m->root))
    return m;
  module_destroy(m);
  return NULL;
}

bool program_find_target(Module *m, Request request, const Target **target) {
  const char *asked = request.target;
  *target = NULL;
  if (!module_is_lowered(m))
    return !asked || (*target = target_find(m, NOWHERE, asked));
  if (!(*target = lowered_target(m)))
    return false;
  return !asked || string_is(asked, (*target)->name) ||
         diag_error(m->diag, NOWHERE,
                    "this module was lowered for %s; for %s, lower its source again, with "
                    "gpu-opt --compile=target=%s",
                    (*target)->name, asked, asked);
}

Op *function_named(Module *m, const char *name) {
  FOR_EACH_OP (op, op_body(m->root))
    if (op->kind == OP_FUNC && string_is(symbol_name(op), name))
      return op;
  return NULL;
}

static bool choose_entry(Module *m, Request request, Op **function) {
  const char *name = request.entry;
  if ((*function = function_named(m, name ? name + (*name == '@') : "main")))
    return true;
  Text names = {.arena = &m->arena};
  size_t public = 0;
  FOR_EACH_OP (op, op_body(m->root))
    if (op->kind == OP_FUNC && !symbol_is_private(op)) {
      text_printf(&names, "%s@%s", public ++? ", " : "", symbol_name(op));
      *function = op;
    }
  Loc file = {op_loc(m->root).file};
  if (name)
    return diag_error(m->diag, file, "there is no function @%s%s%s", name + (*name == '@'),
                      public ? "; choose among " : "", text_string(&names));
  if (!public)
    return diag_error(m->diag, file, "there is no public function to run");
  return public == 1 ||
         diag_error(m->diag, file, "there is no @main; use %sentry to choose among %s",
                    request.dashes, text_string(&names));
}

static bool keep_only(Module *m, const Op *function) {
  FOR_EACH_OP_SAFELY (op, op_body(m->root))
    if (op_has(op, SYMBOL) && op_attr(op, "sym_name"))
      op_set_attr(m, op, "sym_visibility", op == function ? NULL : attr_string(m, "private"));
  return run_passes(m, "symbol-dce");
}

static bool check_entry(Module *m, const Op *function) {
  if (module_is_lowered(m))
    return verify_shapes(m, function) && verify_runnable(m, function) &&
           lowered_verify(m, function);
  /* gpu-run's reference must not depend on any rewrite that it is there to check. */
  if (!verify_shapes(m, m->root) || !run_passes(m, "import-stablehlo,inline{default-pipeline=}") ||
      !verify_shapes(m, function) || !verify_runnable(m, function))
    return false;
  FOR_EACH_NESTED_OP (op, function)
    if (op->dialect == HIP && op->kind != OP_FAULT && !op_is_marker(op))
      return op_error(m, op, "belongs in a lowered module, which has a 'hip.format_version'");
  return true;
}

Op *program_find_entry(Module *m, Request request) {
  Op *function;
  return choose_entry(m, request, &function) && keep_only(m, function) && check_entry(m, function)
             ? function
             : NULL;
}

Step *program_pipeline(Module *m, const Target *target) {
  return pipeline_parse(m->diag, &m->arena,
                        format(&m->arena, "builtin.module(compile{target=%s})", target->name));
}

const char *argument_name(const Op *function, size_t index) {
  const Attr *location =
      ((const BlockArgument *)op_body(function)->arguments.at[index])->origin.attr;
  return location && location->kind == ATTR_LOC_NAME ? location->text : NULL;
}
