/* From a parsed module to a lowered function. */
#include "dialects/forms.h"
#include "dialects/fusion.h"
#include "dialects/hints.h"
#include "dialects/product.h"
#include "run.h"
#include "runtime/compile.h"
#include "support/file.h"

#include <errno.h>

static bool find_target(Run *run) {
  if (!program_find_target(run->m, settings_request(&run->settings), &run->target))
    return false;
  if (!module_is_lowered(run->m))
    return true;
  if (run->settings.tune)
    return diag_error(run->diag, NOWHERE,
                      "--tune needs the source ops, which a lowered module does not hold; tune the "
                      "file that it was lowered from");
  const char *needs_source = run->settings.verify                     ? "--verify"
                             : string_is(run->settings.device, "ref") ? "--device=ref"
                                                                      : NULL;
  return !needs_source ||
         diag_error(run->diag, NOWHERE,
                    "%s needs the source ops, which a lowered module does not hold; run the file "
                    "that it was lowered from, or use --expect",
                    needs_source);
}

bool program_prepare(Run *run) {
  Module *m = run->m;
  if (!find_target(run))
    return false;
  if (run->settings.allow_tf32)
    allow_tf32(m);
  if (run->settings.compile_only && !run->settings.entry)
    return true;
  if (!(run->function = program_find_entry(m, settings_request(&run->settings))))
    return false;
  return module_is_lowered(m) || (hint_random_inputs(m, run->function) &&
                                  reference_create(&run->reference, m, run->function));
}

typedef struct Observer {
  PassObserver observer;
  Run *run;
  const char *entry;
} Observer;

static void keep_fused(PassObserver *observer, const Pass *pass, Op *op, bool after) {
  Observer *self = (Observer *)observer;
  Run *run = self->run;
  if (after || !string_is(pass->name, "lower-to-hip"))
    return;
  /* The pass starts with these two, and a launch's `step` counts the fusions that they leave. */
  Op *function = function_named(run->m, self->entry);
  wrap_in_fusions(run->m, function);
  separate_overlaps(run->m, function);
  reference_create(&run->fused, run->m, function);
}

bool program_fuse(Run *run) {
  Module *m = run->m;
  const char *entry = symbol_name(run->function);
  Step *pipeline = program_pipeline(m, run->target), *compile = pipeline->first,
       *step = compile->first;
  while (step->next != compile->last)
    step = step->next;
  step->next = NULL;
  compile->last = step;
  if (!pipeline_run(m, pipeline, &(PassObserver){0}))
    return false;
  run->function = function_named(m, entry);
  wrap_in_fusions(m, run->function);
  separate_overlaps(m, run->function);
  return true;
}

bool program_lower(Run *run) {
  Module *m = run->m;
  if (module_is_lowered(m))
    return true;
  Observer observer = {{run->settings.verify ? keep_fused : NULL},
                       run,
                       run->function ? symbol_name(run->function) : NULL};
  const Step *pipeline = program_pipeline(m, run->target);
  if (!pipeline || !pipeline_run(m, pipeline, &observer.observer))
    return false;
  run->function = observer.entry ? function_named(m, observer.entry) : NULL;
  return true;
}

static bool save_code(const Run *run, const KernelImage *image) {
  const char *stem = format(run->arena, "%s/%s", run->settings.code_folder, image->name);
  const char *code =
      format(run->arena, "%s.%s", stem, target_is_nvidia(run->target) ? "cubin" : "hsaco");
  return file_write(run->diag, run->arena, code, image->code.data, image->code.length) &&
         file_write(run->diag, run->arena, format(run->arena, "%s.log", stem), image->log.data,
                    image->log.length);
}

bool program_compile_only(Run *run) {
  Module *m = run->m;
  if (!run->target)
    return diag_error(run->diag, NOWHERE, "--compile-only needs a --target, or a lowered module");
  if (!program_lower(run))
    return false;
  Map symbols = symbol_table(&m->arena, m->root);
  LIST(KernelImage) images = {0};
  FOR_EACH_OP (op, op_body(m->root))
    if (op->kind == OP_KERNEL)
      PUSH(&m->arena, images, kernel_image(&m->arena, &symbols, op));
  CompileOptions options = {target_is_nvidia(run->target) ? NVRTC : HIPRTC, run->target->name,
                            true};
  if (!compile_kernels(run->diag, run->arena, options, images.at, images.count))
    return false;
  const char *folder = run->settings.code_folder;
  if (folder && !make_folders(run->arena, folder, 0777))
    return diag_error(run->diag, NOWHERE, "cannot create the folder '%s': %s", folder,
                      strerror(errno));
  for (size_t i = 0; folder && i < images.count; i++)
    if (!save_code(run, &images.at[i]))
      return false;
  announce(run, "compiled %zu kernel%s for %s", images.count, plural(images.count),
           run->target->name);
  return true;
}
