/* Runs pipelines. */
#include "conversions.h"
#include "dialects/forms.h"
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
        bool can_anchor = nested->kind == OP_FUNC || nested->kind == OP_MODULE;
        if (any ? !can_anchor : !string_is(op_name(m, nested), pipeline->anchor))
          continue;
        if (!can_anchor)
          return op_error(m, nested,
                          "cannot anchor a pass pipeline, as a function or a module can");
        if (!pipeline_run_on(m, pipeline, nested, observer))
          return false;
      }
  return true;
}

static bool run_step(Module *m, const Step *step, Op *op, PassObserver *observer) {
  if (!step->pass)
    return run_nested(m, step, op, observer);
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
  return true;
}

/* The last pass that needs values, in the run of passes that want them which starts here. */
static const Step *end_of_run(const Step *step) {
  const Step *end = NULL;
  for (; step && step->pass && step->pass->form != ANY_FORM; step = step->next)
    if (step->pass->form == NEEDS_VALUES)
      end = step;
  return end;
}

/* A signature stays as it is, so one with tensors keeps its function on values. */
static bool computes_on_buffers(const Op *function) {
  const Type *type = function_type(function);
  for (int side = 0; side < 2; side++) {
    Types types = side ? type->results : type->inputs;
    for (size_t i = 0; i < types.count; i++)
      if (types.at[i]->kind == TYPE_TENSOR)
        return false;
  }
  FOR_EACH_OP (op, op_body(function))
    if (op->kind == OP_FUSION || op_has_value_form(op))
      return true;
  return false;
}

/* Lists the functions that are to go back to buffers. */
static bool bring_to_values(Module *m, Op *op, OpList *on_buffers) {
  bool ok = true;
  if (op->kind == OP_MODULE) {
    FOR_EACH_OP (nested, op_body(op))
      ok &= bring_to_values(m, nested, on_buffers);
  } else if (op->kind == OP_FUNC && op_body(op)) {
    if (computes_on_buffers(op))
      PUSH(&m->arena, *on_buffers, op);
    ok = function_to_values(m, op);
  }
  return ok;
}

static bool run_on_values(Module *m, const Step *first, const Step *last, Op *op,
                          PassObserver *observer) {
  OpList functions = {0};
  bool ok = verify_shapes(m, op) && bring_to_values(m, op, &functions);
  for (const Step *step = first; ok && step != last->next; step = step->next)
    ok = run_step(m, step, op, observer);
  Map globals = {0};
  for (size_t i = 0; ok && i < functions.count; i++) {
    if (i && functions.at[i]->block != functions.at[i - 1]->block)
      globals = (Map){0};
    ok = function_to_buffers(m, functions.at[i], &globals);
  }
  return ok && (!functions.count || observer->skip_verifier || verify_structure(m, op));
}

bool pipeline_run_on(Module *m, const Step *pipeline, Op *op, PassObserver *observer) {
  for (const Step *step = pipeline->first; step; step = step->next) {
    const Step *last = end_of_run(step);
    if (last ? !run_on_values(m, step, last, op, observer) : !run_step(m, step, op, observer))
      return false;
    step = last ? last : step;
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
