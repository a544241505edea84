/* Names the first launch that goes wrong. The interpreter runs the function as it was just before
 * lowering, a fusion at a time, beside the launches that each fusion became. */
#include "run.h"

#include <inttypes.h>

typedef struct Replay {
  Run *run;
  Frame frame;
  Memory got, want;
  Interpreter *interpreter;
  OpList fusions;
  char **twins;      /* For each of the interpreter's roots, the device's, or NULL. */
  size_t next_touch; /* The first that has not been compared. */
} Replay;

/* Lowering keeps the allocations and globals that it finds, but may lengthen the workspace. */
static void pair_roots(Replay *r) {
  Arena *arena = r->run->arena;
  r->twins = NEW(arena, char *, r->frame.roots.count);
  for (size_t i = 0; i < r->got.frame->roots.count; i++) {
    const Root *root = &r->got.frame->roots.at[i];
    const Value *copy = map_get_of(&r->run->fused.copies, root->value);
    const View *view = copy ? frame_view(&r->frame, copy) : NULL;
    if (i < frame_argument_count(&r->frame))
      r->twins[i] = r->got.host[i];
    else if (view && r->frame.roots.at[view->root].bytes <= root->bytes)
      r->twins[view->root] = r->got.host[i];
  }
}

/* The interpreter goes on from what the device stored, so that each launch answers for itself. */
static const char *compare_store(Replay *r, const View *view) {
  Run *run = r->run;
  Array got = view_array(view, r->twins[view->root]), want = memory_array(&r->want, view);
  Comparison comparison = {tolerance_chosen(
      run, view->element, interpreter_leeway(r->interpreter, view), array_rms(&want))};
  compare_arrays(&comparison, &got, &want);
  array_copy(&want, &got);
  return comparison.wrong ? format(run->arena, "the %s that it stores is wrong in %s",
                                   shape_name(run->arena, view->shape, view->element),
                                   comparison_text(run->arena, &comparison, &got, false))
                          : NULL;
}

static const char *compare_fusion(Replay *r, const Op *fusion) {
  for (bool inside = false; r->next_touch < r->frame.touches.count; r->next_touch++) {
    const Touch *touch = &r->frame.touches.at[r->next_touch];
    if (inside && op_parent(touch->op) != fusion)
      break;
    inside = op_parent(touch->op) == fusion;
    const char *fault = inside && touch->access & WRITE && r->twins[touch->view->root]
                            ? compare_store(r, touch->view)
                            : NULL;
    if (fault)
      return fault;
  }
  for (size_t i = 0; i < frame_argument_count(&r->frame); i++)
    if (!r->run->parameters[i].temporary &&
        memcmp(r->got.host[i], r->want.host[i], (size_t)r->frame.roots.at[i].bytes) != 0)
      return format(r->run->arena, "it changes bytes of argument %zu that it should not", i);
  return NULL;
}

static int64_t step_of(const OpList *launches, size_t i) {
  return i < launches->count ? op_integer(launches->at[i], "step", -1) : -1;
}

static bool replay(Replay *r) {
  Run *run = r->run;
  const OpList *ops = &run->executable.launches;
  Launch *launches = NEW(run->arena, Launch, ops->count);
  if (!executable_bind(&run->executable, &r->got, launches))
    return false;
  for (size_t i = 0; i < ops->count; i++) {
    if (!run->device->ops->run(run->device, &launches[i], 1) || !memory_download_all(&r->got))
      return false;
    const char *fault = describe_overrun(run, &r->got);
    int64_t step = step_of(ops, i);
    if (!fault && step != step_of(ops, i + 1) && (size_t)step < r->fusions.count) {
      if (!interpreter_run(r->interpreter, r->fusions.at[step]))
        return false;
      fault = compare_fusion(r, r->fusions.at[step]);
    }
    if (fault) {
      diag_report(run->diag, SEVERITY_NOTE, launches[i].loc,
                  "launch %zu of %zu, @%s, is the first to go wrong: %s", i + 1, ops->count,
                  launches[i].name, fault);
      return true;
    }
  }
  diag_report(run->diag, SEVERITY_NOTE, NOWHERE,
              "each launch is right by itself, so their rounding errors grew, or a pass before "
              "lowering changed the program");
  return true;
}

bool blame_launch(Run *run) {
  if (!run->fused.sizes)
    return true;
  Replay r = {run};
  FOR_EACH_OP (op, op_body(run->fused.function))
    if (op->kind == OP_BEGIN)
      return true; /* Launches then no longer follow the fusions in order. */
    else if (op->kind == OP_FUSION)
      PUSH(run->arena, r.fusions, op);
  bool ok = frame_bind(&r.frame, run->m, run->fused.function, run->given, 1) &&
            memory_create(&r.want, &r.frame, (MemoryOptions){.checked = true}) &&
            memory_create(&r.got, run->frame, (MemoryOptions){run->device, .checked = true}) &&
            inputs_fill(run, &r.want) && inputs_upload(run, &r.got);
  if (ok) {
    pair_roots(&r);
    r.interpreter = interpreter_create(&run->fused, &r.want);
    ok = replay(&r);
    interpreter_destroy(r.interpreter);
  }
  memory_destroy(&r.got);
  memory_destroy(&r.want);
  return ok;
}
