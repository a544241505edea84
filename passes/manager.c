/* Runs pipelines. */
#include "dialects/verify.h"
#include "passes/pass.h"

static bool run_pass(Module *m, const Step *step, Op *op) {
  const Pass *pass = step->pass;
  if (pass->scope != ON_ANY_OP && op->kind != OP_MODULE &&
      (pass->scope == ON_MODULE || op->kind != OP_FUNC))
    return op_error(m, op, "is not what pass '%s' runs on", pass->name);
  if (pass->scope != ON_FUNCTION)
    return pass->run(m, op, step);
  if (op->kind == OP_FUNC)
    return !op_body(op) || pass->run(m, op, step);
  bool ok = true;
  FOR_EACH_OP_SAFELY (nested, op_body(op))
    if (nested->kind == OP_FUNC || nested->kind == OP_MODULE)
      ok &= run_pass(m, step, nested);
  return ok;
}

static bool run_nested(Module *m, const Step *pipeline, Op *op, PassObserver *observer) {
  bool any = string_is(pipeline->anchor, "any");
  for (int i = 0; i < op->region_count; i++)
    FOR_EACH_BLOCK (block, &op->regions[i])
      FOR_EACH_OP_SAFELY (nested, block) {
        if (any ? !op_has(nested, ISOLATED) : !string_is(op_name(m, nested), pipeline->anchor))
          continue;
        if (!op_has(nested, ISOLATED))
          return op_error(m, nested,
                          "cannot anchor a pass pipeline, as a function or a module can");
        if (!pipeline_run_on(m, pipeline, nested, observer))
          return false;
      }
  return true;
}

bool pipeline_run_on(Module *m, const Step *pipeline, Op *op, PassObserver *observer) {
  for (const Step *step = pipeline->first; step; step = step->next) {
    if (!step->pass) {
      if (!run_nested(m, step, op, observer))
        return false;
      continue;
    }
    if (observer->notify)
      observer->notify(observer, step->pass, op, false);
    if (step->pass->needs_shapes && !verify_shapes(m, op))
      return false;
    if (step->pass->expansion
            ? !pipeline_run_on(m, step, op, observer)
            : !run_pass(m, step, op) || (!observer->skip_verifier && !verify_structure(m, op)))
      return false;
    if (observer->notify)
      observer->notify(observer, step->pass, op, true);
  }
  return true;
}

bool pipeline_run(Module *m, const Step *pipeline, PassObserver *observer) {
  return pipeline_run_on(m, pipeline, m->root, observer);
}

bool run_passes(Module *m, const char *passes) {
  const Step *pipeline =
      pipeline_parse(m->diag, &m->arena, format(&m->arena, "builtin.module(%s)", passes));
  return pipeline && pipeline_run(m, pipeline, &(PassObserver){0});
}
