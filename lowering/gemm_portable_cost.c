/* The portable family's time, in cycles. The weights are fitted to an H100, on which a step is
 * bound by its products or by its traffic through L1 and shared memory. Other targets differ only
 * in their processors and their rate of products. */
#include "gemm_portable.h"
#include "portable.h"

#include <math.h>

/* What passes through L1 in a cycle, and what memory gives each processor. */
enum { LINE_BYTES = 128, MEMORY_BYTES = 13 };

static double bytes_of(const Type *type) { return (double)element_bytes(type); }

/* Each load costs, more through a window, and so does each byte, each line that it touches, and
 * each conversion. */
static double feed_cycles(const Gemm *g, const Plan *plan, int side) {
  const Tiling *t = plan->context;
  Feed feed = t->feeds[side];
  double rows = feed_rows(g, plan, side), elements = rows * plan->bk;
  double raw = (double)feed.fetch_bytes / feed.reading.run, held = bytes_of(t->element);
  /* As kernels/tile.hip has it in TURNED_TOGETHER. */
  bool takes_half_lines =
      feed.reading.transposed != t->outer && feed.fetch_bytes >= 16 && (t->outer || held != 2);
  double together = fmin((feed.reading.transposed ? rows : plan->bk) * raw,
                         takes_half_lines ? LINE_BYTES / 2.0 : LINE_BYTES);
  double passing = feed_is_direct(g, plan, side) ? held : raw + held;
  return elements *
         ((g->a.window && !side ? 0.25 : 0.064) / feed.reading.run + 1.37 * passing / LINE_BYTES +
          1.17 * raw / together + (feed.computes || raw != held ? 0.023 : 0));
}

/* Two costs that hide all but a share of each other. */
static double overlap(double a, double b, double share) { return fmax(a, b) + share * fmin(a, b); }

static double step_cycles(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  double waves = t->wave_rows * t->wave_columns;
  double products = fmax(1, 4 / waves) * plan->bm * plan->bn * plan->bk /
                    product_rate(g->k->target, t->element, t->outer);
  double read = (double)(t->wave_columns * plan->bm + t->wave_rows * plan->bn) * plan->bk;
  double traffic = t->outer ? 1.24 * read * bytes_of(t->element) / LINE_BYTES : 0;
  for (int side = 0; side <= g->products; side++)
    traffic += feed_cycles(g, plan, side);
  /* A block that is alone, and has room for one stage only, multiplies and refills in turn. */
  bool in_turn = t->resident == 1 && 2 * t->stage_bytes > g->k->target->shared_bytes;
  return overlap(products, traffic, in_turn ? 1 : 0.18);
}

double estimate_portable(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  Work work = gemm_work(g, plan);
  double processors = g->k->target->processors, blocks = ceil(work.tiles / processors);
  bool is_split = plan->split > 1;
  double out = bytes_of(is_split ? g->sum : operand_type(g->stores.at[0], 1)->element);
  double each_sum =
      0.049 * out + (t->gathered_bytes ? 0.15 : 0) + (is_split ? 0 : 0.01 * g->epilogue_ops);
  double step = step_cycles(g, plan), finish = each_sum * plan->bm * plan->bn / g->products;
  /* Another resident block can use the time that a step waits for its loads and fragments. */
  double waiting = 160 + (t->outer ? 0 : 0.28 * plan->bk * bytes_of(t->element));
  double busy = blocks * (work.steps * step + finish);
  double in_turn = fmax(ceil(blocks / t->resident) * (work.steps * (step + waiting) + finish),
                        work.most_steps * (step + waiting) + finish);
  double bytes =
      work.a_bytes + work.b_bytes + work.results * (plan->split * out + g->streamed_bytes);
  return 1900 + overlap(fmax(busy, in_turn), bytes / (MEMORY_BYTES * processors), 0.32);
}
