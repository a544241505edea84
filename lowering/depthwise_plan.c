/* Chooses a depthwise kernel's run and tile by their estimated times. */
#include "depthwise.h"
#include "dialects/product.h"

#include <math.h>

/* Of a thread. */
enum { WINDOW_REGISTERS = 100, SPARE_REGISTERS = 40, USUAL_REGISTERS = 168, MOST_REGISTERS = 208 };
enum { MOST_SLOTS = 40, MOST_UNROLLED_TAPS = 32, MOST_PRODUCTS = 1200 };
/* Of a processor, in cycles and for each cycle. */
enum { REGISTERS = 65536, ISSUES = 4, LINE_BYTES = 128, L2_BYTES = 40 };
enum { ACCESS_CYCLES = 3, LOAD_CYCLES = 900, LAUNCH_CYCLES = 3500 };
enum { LANES = 32, MOST_RESIDENT = 8 };

/* Named for their runs, which are 1 << the index. */
static const Template kernels[] = {
    {"depthwise_1"}, {"depthwise_2"}, {"depthwise_4"}, {"depthwise_8"}};
static const int tile_sizes[] = {1, 2, 3, 4, 6, 7, 8, 14, 16};

/* As DepthwiseAxis works them out in the kernel. False if the axis can have no such tile. */
static bool tile_axis(const DepthwiseAxis *axis, int64_t tile, int64_t most_taps, AxisTiling *t) {
  bool in_phase =
      axis->holes == 1 || (axis->dilation == 1 && tile * axis->stride % axis->holes == 0);
  bool unrolls = in_phase && axis->window <= MIN(most_taps, MOST_UNROLLED_TAPS);
  *t = (AxisTiling){tile, 1, unrolls ? axis->window : 1};
  int64_t advance = axis->holes > 1 ? axis->stride : 1;
  if (t->taps > 1) {
    int64_t common = greatest_common_divisor(axis->stride, axis->dilation);
    t->spacing = axis->dilation / common;
    advance = axis->stride / common;
  }
  int64_t span = tile * t->spacing;
  t->tiles = axis->positions / span * t->spacing + MIN(axis->positions % span, t->spacing);
  t->slots = ceil_divide((tile - 1) * advance + t->taps, axis->holes);
  return tile == 1 || ((unrolls || axis->holes == 1) && t->slots <= MOST_SLOTS &&
                       (tile - axis->holes) * t->spacing < axis->positions);
}

static double operand_bytes(const Depthwise *d) {
  return (double)element_bytes(operand_type(d->op, LHS)->element);
}

/* What one thread does for one tile and step. */
typedef struct Effort {
  double positions, taps, products, inputs;
  double raw_words, sum_words; /* Of a run, as it is loaded and as it is summed. */
} Effort;

static Effort effort_of(const Depthwise *d, const Tiling *t) {
  const AxisTiling *rows = &t->axes[ROW_AXIS], *columns = &t->axes[COLUMN_AXIS];
  Effort e = {(double)(rows->tile * columns->tile), (double)(rows->taps * columns->taps)};
  e.products = e.positions * e.taps;
  for (int i = ROW_AXIS; i <= COLUMN_AXIS; i++)
    e.products /= t->axes[i].taps > 1 ? (double)d->axes[i].holes : 1;
  e.inputs = fmin((double)(rows->slots * columns->slots), e.products);
  bool loads_runs = d->input_step == 1 && d->depth == 1;
  e.raw_words =
      loads_runs ? ceil(t->run * operand_bytes(d) / 4) : t->run * ceil(operand_bytes(d) / 4);
  e.sum_words = t->run * (double)element_bytes(d->sum) / 4;
  return e;
}

static double count_registers(const Depthwise *d, const Tiling *t, int ahead) {
  const AxisTiling *rows = &t->axes[ROW_AXIS], *columns = &t->axes[COLUMN_AXIS];
  Effort e = effort_of(d, t);
  int64_t open_rows = d->is_gradient || t->steps == 1
                          ? MIN(rows->tile, rows->taps * d->axes[ROW_AXIS].holes)
                          : rows->tile;
  double held = e.inputs * ahead / (double)rows->slots + (d->is_gradient ? e.positions : 0);
  return SPARE_REGISTERS + held * e.raw_words +
         (e.taps + (double)(open_rows * columns->tile) + 1) * e.sum_words;
}

/* The instructions of a wave, and the lines of the cache that they touch. */
typedef struct Cost {
  double instructions, lines;
} Cost;

/* `count` runs whose features lie `step` elements apart, with `distinct` elements in each. Threads
 * that lie along an axis are `pitch` elements apart. */
static void add_accesses(Cost *cost, const Depthwise *d, const Tiling *t, double count, double step,
                         double distinct, double bytes, double pitch) {
  double accesses = step == 1 && distinct == t->run ? ceil(t->run * bytes / 16) : distinct;
  double distance = d->arrangement == FEATURES_LAST ? distinct * step
                    : step == 1                     ? INFINITY
                                                    : pitch;
  cost->instructions += count * (2 * accesses + (bytes < 4 ? distinct : 0) + t->run * bytes / 4);
  cost->lines +=
      count * accesses * (ACCESS_CYCLES + fmin(distance * bytes * LANES / LINE_BYTES, LANES));
}

static double estimate(const Depthwise *d, const Plan *plan) {
  const Tiling *t = plan->context;
  const AxisTiling *rows = &t->axes[ROW_AXIS], *columns = &t->axes[COLUMN_AXIS];
  Effort e = effort_of(d, t);
  double steps = (double)t->steps, bytes = operand_bytes(d), run = t->run;
  double multiplier = (double)d->features / (double)d->groups;
  double pitch = columns->spacing > 1 ? 1 : (double)columns->tile;
  Cost cost = {60 + steps * (20 + e.products * run)};
  add_accesses(&cost, d, t, steps * e.inputs,
               isinf(d->input_step) ? 0 : d->input_step * (double)d->depth, ceil(run / multiplier),
               bytes, pitch * (double)d->axes[COLUMN_AXIS].stride);
  add_accesses(&cost, d, t, e.positions * (d->is_gradient ? steps : 1), d->image_step, run, bytes,
               pitch);
  if (!d->is_gradient && d->arrangement == FEATURES_LAST)
    add_accesses(&cost, d, t, steps * e.taps, t->packs_filter ? 1 : d->filter_step, run,
                 t->packs_filter ? (double)element_bytes(d->sum) : bytes, 0);
  else if (!d->is_gradient)
    add_accesses(&cost, d, t, steps * e.taps, 0, run, bytes, 0);

  /* Neighbours along a row share their inputs in L1, and those above and below only in L2. */
  double l2 = steps * e.inputs * fmin((double)columns->tile / (double)columns->slots, 1) * run *
              bytes * LANES / L2_BYTES / multiplier;
  double tiles = typical_size(d->images) * (double)t->tiles, runs = (double)d->features / run;
  double waves = tiles * runs / LANES / d->k->target->processors;
  double busy = waves * fmax(fmax(cost.instructions / ISSUES, cost.lines), l2 / steps);
  double turns = d->is_gradient ? ceil(tiles / plan->split)
                                : steps * ceil(waves * LANES / (DEPTHWISE_THREADS * t->resident));
  /* A thread's own instructions, and its loads, take their time even on an idle processor. */
  double waiting = turns * (LOAD_CYCLES * fmax((double)rows->slots / plan->stages, 1) +
                            cost.instructions / steps);
  return busy + waiting + (t->packs_filter ? LAUNCH_CYCLES : 0);
}

static int64_t part_bytes(const Depthwise *d) {
  return depthwise_taps(d) * d->features * element_bytes(d->sum);
}

/* As many parts as fill the device once, and the number that was asked for. */
static void add_parts(const Depthwise *d, Plan plan, int64_t asked, Plans *plans) {
  const Tiling *t = plan.context;
  double threads = (double)d->k->target->processors * t->resident * DEPTHWISE_THREADS;
  double fitting = threads / ((double)t->steps * (double)d->features / t->run);
  double tiles = typical_size(d->images) * (double)t->tiles;
  int64_t most = MOST_WINDOW_BYTES / part_bytes(d);
  plan.split = (int)MIN((int64_t)fmin(fitting, tiles), most);
  plan.split = MAX(plan.split < t->across ? plan.split : plan.split / t->across * t->across, 1);
  PUSH(d->k->arena, *plans, plan);
  if (asked && asked <= most && asked != plan.split) {
    plan.split = (int)asked;
    PUSH(d->k->arena, *plans, plan);
  }
}

/* It loads as many rows ahead as its registers allow. */
static void offer(const Depthwise *d, Plan plan, int run, int64_t asked_parts, Plans *plans) {
  Tiling t = {run, .steps = d->depth, .tiles = 1};
  int64_t most_taps = WINDOW_REGISTERS * 4 / (run * element_bytes(d->sum));
  if (!tile_axis(&d->axes[COLUMN_AXIS], plan.bn, most_taps, &t.axes[COLUMN_AXIS]) ||
      !tile_axis(&d->axes[ROW_AXIS], plan.bm, most_taps / t.axes[COLUMN_AXIS].taps,
                 &t.axes[ROW_AXIS]))
    return;
  tile_axis(&d->axes[PLANE_AXIS], 1, 0, &t.axes[PLANE_AXIS]);
  for (int i = 0; i < MAX_SPATIAL_AXES; i++) {
    t.steps *= d->axes[i].window / t.axes[i].taps;
    t.tiles *= t.axes[i].tiles;
  }
  plan.stages = (int)t.axes[ROW_AXIS].slots;
  while (plan.stages > 1 && count_registers(d, &t, plan.stages) > USUAL_REGISTERS)
    plan.stages--;
  double registers = count_registers(d, &t, plan.stages);
  if (run * plan.bm * plan.bn > 1 &&
      (registers > MOST_REGISTERS || effort_of(d, &t).products * run > MOST_PRODUCTS))
    return;
  t.resident = (int)fmin(fmax(REGISTERS / (DEPTHWISE_THREADS * registers), 1), MOST_RESIDENT);
  t.across = (int[]){1, 8, LANES}[d->arrangement];
  Tiling *kept = arena_copy(d->k->arena, &t, sizeof t);
  plan.context = kept;
  if (d->is_gradient) {
    add_parts(d, plan, asked_parts, plans);
    return;
  }
  double as_it_lies = estimate(d, &plan);
  kept->packs_filter = true;
  kept->packs_filter = estimate(d, &plan) < as_it_lies;
  PUSH(d->k->arena, *plans, plan);
}

const Plan *choose_depthwise_plan(const Depthwise *d) {
  const Attr *tuning = tuning_asked(d->k, d->op);
  Plans plans = {0};
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    int run = 1 << i;
    if (run > 1 && (d->features % run || run * operand_bytes(d) > 16 ||
                    (d->arrangement == FEATURES_FIRST && d->features == d->groups)))
      break;
    for (size_t tile = 0; tile < COUNT_OF(tile_sizes) * COUNT_OF(tile_sizes); tile++)
      offer(d,
            (Plan){&kernels[i], tile_sizes[tile / COUNT_OF(tile_sizes)],
                   tile_sizes[tile % COUNT_OF(tile_sizes)], .fewest_stages = 1, .cluster = {1, 1},
                   .split = 1},
            run, tuned_split(tuning), &plans);
  }
  if (!apply_tuning(d->k, d->op, tuning, &plans))
    return NULL;
  FOR_EACH (plan, plans)
    plan->cycles = estimate(d, plan);
  return best_plan(d->k, plans);
}
