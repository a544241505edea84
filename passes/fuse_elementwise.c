/* Gathers elementwise ops, views and reductions into kernels.
 *
 * Before:  %e = mhlo.exponential %x
 *          %s = mhlo.reduce %e
 *          %y = mhlo.divide %e, (mhlo.broadcast_in_dim %s)
 * After:   %y = mhlo.fusion %x { the same }
 */
#include "clusters.h"

static bool run(Module *m, Op *function, const Step *step) {
  Graph g;
  if (!function_is_straight(function))
    return true;
  if (!graph_create(&g, m, function, step))
    return false;
  graph_build(&g);
  absorb_producers(&g, true);
  merge_neighbours(&g);
  graph_finish(&g);
  return true;
}

const Pass fuse_elementwise_pass = {
    .name = "fuse-elementwise",
    .title = "FuseElementwise",
    .help = "Fuse elementwise ops, views and reductions",
    .scope = ON_FUNCTION,
    .form = NEEDS_VALUES,
    .run = run,
    .options = (const PassOption[]){FUSION_OPTIONS, {0}},
};
