/* --tune. The function is lowered once, with all the alternatives of each gemm one after another,
 * so they compile together and share their buffers. */
#include "tune.h"
#include "dialects/product.h"
#include "lowering/alternatives.h"
#include "support/file.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

static bool search(Run *run, Sites *sites) {
  if (!program_fuse(run))
    return false;
  sites_trace(run, sites);
  bool *tuned = NEW(run->arena, bool, sites->of_fusion.count);
  for (size_t i = 0; i < sites->of_fusion.count; i++)
    tuned[i] = sites->of_fusion.at[i];
  run->frame = &run->lowered_frame;
  return lower_with_alternatives(run->m, run->target, tuned) &&
         frame_bind(&run->lowered_frame, run->m, run->function, run->given,
                    run->device->processors) &&
         executable_load(&run->executable, run->frame, run->device, run->target, &(Map){0}) &&
         trials_run(run, sites);
}

/* The passes have used up the module's ops, so the text is parsed again. */
static bool annotate(Run *run, const Sites *sites, Source *source) {
  Module *m = run->m;
  m->root = NULL;
  m->resources = NULL;
  if (!parse_module(m, *source, (ParseOptions){0}))
    return false;
  /* The winners may need it. */
  if (run->settings.allow_tf32)
    allow_tf32(m);
  PrintOptions options = {0};
  FOR_EACH_NESTED_OP (op, m->root) {
    const Site *site = site_of(sites, op);
    if (site)
      op_set_attr(m, op, "tuning", site->winner);
    options.debug_info |= op->origin.attr != NULL;
  }
  Text text = {.arena = run->arena};
  print_ir(&text, m, m->root, options);
  text_append(&text, "\n");
  const char *data = text_string(&text);
  *source = (Source){run->settings.tune, data, text.length};
  return true;
}

bool tune(Run *run, Source *source) {
  /* A file that cannot be written should not cost a search first, and a search that is interrupted
   * should leave no temporary file. A pipe stays open, or its reader would stop. */
  OutputFile file;
  if (!output_open(run->diag, run->arena, run->settings.tune, &file))
    return false;
  if (file.temporary)
    output_discard(&file);
  Sites sites = sites_find(run);
  if (!sites.all.count)
    diag_report(run->diag, SEVERITY_WARNING, NOWHERE, "@%s has no product to tune",
                symbol_name(run->function));
  if ((sites.all.count && !search(run, &sites)) || !annotate(run, &sites, source) ||
      (!file.stream && !output_open(run->diag, run->arena, run->settings.tune, &file))) {
    output_discard(&file);
    return false;
  }
  fwrite(source->data, 1, source->length, file.stream);
  return output_close(run->diag, &file) && output_commit(run->diag, &file);
}
