/* --verify: compares a run with the reference interpreter's. */
#include "run.h"

#include <inttypes.h>

void verifier_destroy(Verifier *verifier) {
  if (verifier->interpreter)
    interpreter_destroy(verifier->interpreter);
  memory_destroy(&verifier->memory);
  verifier->interpreter = NULL;
}

static bool run_reference(Verifier *verifier, Run *run) {
  verifier_destroy(verifier);
  if (!memory_create(&verifier->memory, &run->reference_frame,
                     (MemoryOptions){.checked = true, .only_arguments = true}) ||
      !inputs_fill(run, &verifier->memory))
    return false;
  run->reference.short_sums = run->fused.short_sums = run->device && run->target->family == HOPPER;
  verifier->interpreter = interpreter_create(&run->reference, &verifier->memory);
  return interpreter_run(verifier->interpreter, NULL) || inputs_were_refused(run);
}

/* The largest share of an output's elements that are not finite, and the output's name. */
static double share_not_finite(const Verifier *verifier, const Run *run, const char **name) {
  Outputs outputs = outputs_of(run, &run->reference_frame);
  double largest = 0;
  for (size_t i = 0; i < outputs.count; i++) {
    Statistics s = {0};
    for (size_t j = 0; j < outputs.at[i].parameter.outputs.count; j++) {
      const View *view = outputs.at[i].parameter.outputs.at[j];
      Array array = memory_array(&verifier->memory, view);
      statistics_add(&s, &array);
      s.finite += (int64_t)(interpreter_undefined(verifier->interpreter, view) *
                            (double)array_count(&array));
    }
    if ((double)(s.count - s.finite) > largest * (double)s.count) {
      largest = (double)(s.count - s.finite) / (double)s.count;
      *name = outputs.at[i].name;
    }
  }
  return largest;
}

/* Whether large scores have loosened an output's tolerance so far that it would pass much. */
static bool is_too_steep(const Verifier *verifier, const Run *run) {
  Outputs outputs = outputs_of(run, &run->reference_frame);
  for (size_t i = 0; i < outputs.count; i++)
    for (size_t j = 0; j < outputs.at[i].parameter.outputs.count; j++) {
      const View *view = outputs.at[i].parameter.outputs.at[j];
      if (interpreter_magnification(verifier->interpreter, view) > 8 &&
          interpreter_leeway(verifier->interpreter, view).noise > 0.125)
        return true;
    }
  return false;
}

/* Projections with weights of variance 1 give scores in the hundreds, whose rounding decides the
 * softmax. */
static bool flatten_softmax(Verifier *verifier, Run *run) {
  const char *name;
  if (!is_too_steep(verifier, run))
    return true;
  while (run->range.halvings < MOST_HALVINGS) {
    run->range.halvings++;
    if (!run_reference(verifier, run))
      return false;
    if (!is_too_steep(verifier, run) && share_not_finite(verifier, run, &name) <= 0.25)
      return true;
  }
  run->range.halvings = 0;
  return run_reference(verifier, run);
}

/* NaN matches NaN, so a reference that is full of it would pass any kernel. Positive inputs suit
 * the usual causes: logarithms, roots and powers. */
bool verifier_start(Verifier *verifier, Run *run) {
  const char *name = NULL;
  if (!run_reference(verifier, run))
    return false;
  if (!inputs_are_random(run))
    return true;
  double before = share_not_finite(verifier, run, &name);
  if (before <= 0.25)
    return flatten_softmax(verifier, run);
  run->range.positive = true;
  if (!run_reference(verifier, run))
    return false;
  double after = share_not_finite(verifier, run, &name);
  if (MIN(before, after) > 0.5)
    return diag_error(run->diag, NOWHERE,
                      "cannot verify: on random inputs, %.0f%% of the reference for %s is not "
                      "finite; give inputs that suit the function, with --input",
                      100 * after, name);
  run->range.positive = after < before;
  return run->range.positive || run_reference(verifier, run);
}

const char *describe_overrun(const Run *run, const Memory *memory) {
  size_t root;
  int64_t byte;
  if (!memory_find_overrun(memory, &root, &byte))
    return NULL;
  const Root *found = &memory->frame->roots.at[root];
  const char *name = found->value->op ? format(run->arena, "the buffer from line %d",
                                               op_loc(found->value->op).line)
                                      : format(run->arena, "argument %zu", root);
  return format(run->arena, "byte %" PRId64 " of %s, which has only %" PRId64 ", was written", byte,
                name, found->bytes);
}

static void report_stray(Run *run, const char *what) {
  run->mismatch = true;
  diag_report(run->diag, SEVERITY_ERROR, NOWHERE, "mismatch: %s", what);
}

/* For when the written views have been cleared in both. */
static void compare_remainder(Run *run, const Memory *got, const Memory *want, size_t root) {
  int64_t bytes = got->frame->roots.at[root].bytes, byte = 0;
  if (run->parameters[root].temporary || run->parameters[root].donated ||
      !memcmp(got->host[root], want->host[root], (size_t)bytes))
    return;
  while (got->host[root][byte] == want->host[root][byte])
    byte++;
  report_stray(run, format(run->arena,
                           "byte %" PRId64 " of argument %zu changed, and the function does not "
                           "write it",
                           byte, root));
}

void verifier_compare(Verifier *verifier, Run *run, Memory *memory) {
  Outputs ours = outputs_of(run, memory->frame), theirs = outputs_of(run, &run->reference_frame);
  bool earlier_mismatch = run->mismatch;
  run->mismatch = false;
  int64_t elements = 0;
  double worst = 0;
  for (size_t i = 0; i < ours.count; i++)
    /* Later views come first, and then hide what they overlap of earlier ones. */
    for (size_t j = ours.at[i].parameter.outputs.count; j-- > 0;) {
      const View *view = theirs.at[i].parameter.outputs.at[j];
      Array got = memory_array(memory, ours.at[i].parameter.outputs.at[j]);
      Array want = memory_array(&verifier->memory, view);
      const char *name = output_view_name(run, &theirs.at[i], view);
      if (!ints_equal(array_shape(&got), view->shape)) {
        report_stray(run, format(run->arena, "%s came out as %s", name,
                                 shape_name(run->arena, array_shape(&got), got.element)));
        continue;
      }
      Comparison comparison = compare_view(run, name, "the reference", &got, &want,
                                           interpreter_leeway(verifier->interpreter, view));
      elements += comparison.count;
      worst = MAX(worst, comparison.worst);
      if (i >= frame_result_count(memory->frame)) {
        array_set_bytes(&got, 0);
        array_set_bytes(&want, 0);
      }
    }
  for (size_t i = 0; i < frame_argument_count(memory->frame); i++)
    compare_remainder(run, memory, &verifier->memory, i);
  const char *overrun = describe_overrun(run, memory);
  if (overrun)
    report_stray(run, overrun);
  run->largest_error = worst;
  if (!run->mismatch && !run->settings.self_test)
    announce(run,
             "verified: %" PRId64 " element%s as in the reference; the largest error is %.0f%% of "
             "its tolerance",
             elements, plural((size_t)elements), 100 * worst);
  verifier->wrong = run->mismatch;
  run->mismatch |= earlier_mismatch;
}
