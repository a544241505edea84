/* Relates fusions to the ops that the user wrote. Passes keep an op's place in the text. */
#include "tune.h"

static bool takes_tuning(const Op *op) { return op_attr_spec(op_info(op), "tuning"); }

static int64_t place_of(const Op *op) {
  return (int64_t)op->origin.loc.line << 32 | op->origin.loc.column;
}

static Site *written_at(const Sites *sites, const Op *op) {
  return takes_tuning(op) ? map_get(&sites->by_place, &(int64_t){place_of(op)}, sizeof(int64_t))
                          : NULL;
}

static Site *leader_of(Site *site) {
  while (site && site->leader != site)
    site = site->leader = site->leader->leader;
  return site;
}

Site *site_of(const Sites *sites, const Op *op) { return leader_of(written_at(sites, op)); }

Sites sites_find(Run *run) {
  Sites sites = {0};
  FOR_EACH_NESTED_OP (op, run->function) {
    if (!takes_tuning(op))
      continue;
    op_set_attr(run->m, op, "tuning", NULL);
    Site *site = written_at(&sites, op);
    if (!site) {
      site = NEW(run->arena, Site, 1);
      *site = (Site){location_of(run, op), op_repeats(op), .leader = site, .is_tunable = true};
      const int64_t *place = arena_copy(run->arena, &(int64_t){place_of(op)}, sizeof *place);
      *map_slot(run->arena, &sites.by_place, place, sizeof *place) = site;
      PUSH(run->arena, sites.all, site);
    }
    site->copies++;
  }
  return sites;
}

static Site *trace_fusion(const Sites *sites, const Op *fusion) {
  Site *leader = NULL;
  FOR_EACH_OP (op, op_body(fusion)) {
    Site *site = written_at(sites, op);
    if (!site)
      continue;
    site->products += op_repeats(op);
    site->fusions += site->last_fusion != fusion;
    site->last_fusion = fusion;
    leader = leader ? leader : leader_of(site);
    leader_of(site)->leader = leader;
  }
  return leader;
}

void sites_trace(Run *run, Sites *sites) {
  FOR_EACH_OP (op, op_body(run->function))
    if (op->kind == OP_FUSION)
      PUSH(run->arena, sites->of_fusion, trace_fusion(sites, op));
  /* Where a copy was merged with other products, an attribute would undo that. */
  for (size_t i = 0; i < sites->all.count; i++) {
    Site *site = sites->all.at[i];
    if (site->fusions != site->copies || site->products > (int64_t)site->copies * site->groups)
      leader_of(site)->is_tunable = false;
  }
  for (size_t i = 0; i < sites->of_fusion.count; i++) {
    Site *leader = leader_of(sites->of_fusion.at[i]);
    sites->of_fusion.at[i] = leader && leader->is_tunable ? leader : NULL;
  }
}
