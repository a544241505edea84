/* Generates a depthwise convolution's launches.
 *
 * A window in scratch memory, be it a packed filter or one part of a gradient, holds sums by depth,
 * plane, row, column and feature. */
#include "depthwise.h"
#include "dialects/product.h"

#include <inttypes.h>

enum { LONGEST_MERGED_RUN = 4, MOST_LANES = 32 };

#define COORDINATES "int plane, int row, int column"

/* What a generated function's parameters stand for. */
typedef struct Arguments {
  Scope *s;
  const Index *image, *feature, *depth, *at[MAX_SPATIAL_AXES];
} Arguments;

typedef enum Range { OF_INPUT, OF_IMAGE, OF_WINDOW } Range;

static Arguments open_function(const Depthwise *d, int run, Range range) {
  static const char *const names[] = {"plane", "row", "column"};
  Algebra *a = d->k->algebra;
  Arguments arguments = {scope_create(d->k, NULL, run), index_variable(a, "image", d->images, 1)};
  arguments.feature = scope_axis(arguments.s, "feature", index_constant(a, d->features));
  arguments.depth = index_variable(a, "depth", index_constant(a, d->depth), 1);
  for (int i = 0; i < MAX_SPATIAL_AXES; i++) {
    const DepthwiseAxis *axis = &d->axes[i];
    int64_t size = (int64_t[]){axis->size, axis->positions, axis->window}[range];
    arguments.at[i] = index_variable(a, names[i], index_constant(a, size), 1);
  }
  return arguments;
}

static const Point *scratch_shape(const Depthwise *d) {
  Algebra *a = d->k->algebra;
  const Index *sizes[MAX_SPATIAL_AXES + 1] = {index_constant(a, d->depth)};
  for (int i = 0; i < MAX_SPATIAL_AXES; i++)
    sizes[1 + i] = index_constant(a, d->axes[i].window);
  return point_create(a, sizes, COUNT_OF(sizes));
}

static Address scratch_address(const Depthwise *d, Value *buffer, const Index *part,
                               const Index *element, const Index *feature) {
  Algebra *a = d->k->algebra;
  element = index_add(a, index_scale(a, part, depthwise_taps(d)), element);
  return (Address){buffer, index_add(a, index_scale(a, element, d->features), feature)};
}

static const Index *scratch_element(const Depthwise *d, const Arguments *arguments) {
  const Index *at[] = {arguments->depth, arguments->at[0], arguments->at[1], arguments->at[2]};
  return point_flatten(d->k->algebra, point_create(d->k->algebra, at, COUNT_OF(at)),
                       scratch_shape(d));
}

/* The other way: the point of the filter, or of a gradient's result. */
static const Point *point_of_element(const Depthwise *d, const Index *element,
                                     const Index *feature) {
  const Point *point = point_unflatten(d->k->algebra, element, scratch_shape(d));
  return depthwise_point(d, !d->is_gradient, point->at[0], feature, point->at + 1);
}

/* Defines a function that returns a run of an operand, as it is stored if it only moves. */
static void define_operand(const Depthwise *d, Scope *s, int side, const Point *point,
                           const char *signature) {
  Value *value = op_operand(d->op, side);
  Address address;
  bool is_loaded = trace_load(d->k, value, point, &address);
  const char *type = (is_loaded ? stored_type : computed_type)(d->k, value->type->element);
  scope_return(s, type, is_loaded ? emit_load(s, address) : emit_value(s, value, point));
  scope_define(s, format(d->k->arena, "Run<%s, RUN> %s", type, signature));
}

/* The epilogue, for the sums that `run` names, at this point of the result. */
static void emit_epilogue(const Depthwise *d, Scope *s, const char *run, const Point *point) {
  Kernel *k = d->k;
  scope_bind_sums(s, d->op->results, point, run, d->sum);
  scope_follow(s);
  OpList stores = fusion_stores(k);
  for (size_t i = 0; i < stores.count; i++)
    if (!scope_position(s, op_operand(stores.at[i], 0)))
      kernel_fail(k, stores.at[i],
                  "stores what is not its fusion's convolution, element for element; --compile "
                  "regroups such ops");
  if (!k->failed)
    emit_followed_stores(s, stores, "inside", false);
}

static void declare_problem(const Depthwise *d, const Plan *plan) {
  static const char *const names[] = {"Planes", "Rows", "Columns"};
  Kernel *k = d->k;
  const Tiling *t = plan->context;
  kernel_include(k, "scalar");
  kernel_include(k, "depthwise");
  kernel_declare_int(k, saturating_multiply(index_highest(d->images), t->tiles * d->features));
  kernel_printf(k, "  using Sum = %s;\n", stored_type(k, d->sum));
  kernel_printf(k,
                "  static constexpr int THREADS = %d, RUN = %d, AHEAD = %d, FEATURES = %" PRId64
                ", DEPTH = %" PRId64 ";\n",
                DEPTHWISE_THREADS, t->run, plan->stages, d->features, d->depth);
  for (int i = 0; i < MAX_SPATIAL_AXES; i++) {
    const DepthwiseAxis *axis = &d->axes[i];
    Ints numbers =
        INTS(axis->size, axis->positions, axis->window, axis->stride, axis->dilation, axis->low,
             axis->holes, t->axes[i].tile, t->axes[i].spacing, t->axes[i].taps);
    kernel_printf(k, "  using %s = DepthwiseAxis<", names[i]);
    for (size_t j = 0; j < numbers.count; j++)
      kernel_printf(k, "%" PRId64 "%s", numbers.at[j], j + 1 < numbers.count ? ", " : ">;\n");
  }
  define_size(k, "images", d->images);
  Arguments x = open_function(d, t->run, OF_INPUT);
  define_operand(d, x.s, LHS, depthwise_input_point(d, x.image, x.feature, x.depth, x.at),
                 "input(Int image, int feature, int depth, " COORDINATES ")");
}

static bool launch_problem(const Depthwise *d, const Plan *plan, Value *threads) {
  Kernel *k = d->k;
  const Tiling *t = plan->context;
  const char *name = d->is_gradient ? "depthwise_gradient" : "depthwise";
  const char *choice =
      format(k->arena, "%s %dx%d, %d ahead%s", plan->kernel->name, plan->bm, plan->bn, plan->stages,
             d->is_gradient ? format(k->arena, ", split %d", plan->split) : "");
  int64_t flops = ints_product(INTS(2, depthwise_taps(d), d->features, d->axes[0].positions,
                                    d->axes[1].positions, d->axes[2].positions));
  flops /= d->axes[0].holes * d->axes[1].holes * d->axes[2].holes;
  return kernel_launch(k,
                       (Launch){name, name, choice, host_ceil_divide(k, threads, DEPTHWISE_THREADS),
                                index_scale(k->algebra, d->images, flops), DEPTHWISE_THREADS,
                                .resident = t->resident, .tuning = plan_tuning(k, plan)});
}

/* Threads that lie along the features would each read their weights from another line. */
static bool pack_filter(const Depthwise *first, Value *packed) {
  Depthwise d = depthwise_read(kernel_again(first->k));
  Kernel *k = d.k;
  Algebra *a = k->algebra;
  const Index *count = index_constant(a, depthwise_taps(&d) * d.features);
  Scope *s = scope_create(k, NULL, 1);
  const Index *at = scope_axis(s, "first", count), *element = index_divide_by(a, at, d.features);
  const Index *feature = index_subtract(a, at, index_scale(a, element, d.features));
  Code weight = emit_value(s, op_operand(d.op, RHS), point_of_element(&d, element, feature));
  weight.text = format(k->arena, "%s(%s)", stored_type(k, d.sum), weight.text);
  emit_store(s, (Address){packed, at}, weight, NULL);
  kernel_declare_int(k, index_highest(count));
  declare_loop(k, count, DEPTHWISE_THREADS, 1);
  scope_define(s, "void apply_run(Int first)");
  return kernel_launch(k, (Launch){"pack", "loop", "pack of the filter",
                                   host_ceil_divide(k, host_size(k, count), DEPTHWISE_THREADS),
                                   .threads = DEPTHWISE_THREADS});
}

static Value *allocate_windows(const Depthwise *d, int count) {
  return host_scratch(d->k, host_constant(d->k, count * depthwise_taps(d) * d->features), d->sum,
                      0);
}

static bool lower_forward(const Depthwise *d, const Plan *plan) {
  static const char *const weights = "weights(int feature, int depth, " COORDINATES ")";
  Kernel *k = d->k;
  const Tiling *t = plan->context;
  Value *packed = t->packs_filter ? allocate_windows(d, 1) : NULL;
  if (packed && !pack_filter(d, packed))
    return false;
  declare_problem(d, plan);
  kernel_printf(k, "  static constexpr int INNER = %d;\n", (int[]){0, 1, 3}[d->arrangement]);
  Arguments w = open_function(d, t->run, OF_WINDOW);
  if (packed) {
    Address address = scratch_address(d, packed, index_constant(k->algebra, 0),
                                      scratch_element(d, &w), w.feature);
    scope_return(w.s, "Sum", emit_load(w.s, address));
    scope_define(w.s, format(k->arena, "Run<Sum, RUN> %s", weights));
  } else {
    define_operand(d, w.s, RHS, depthwise_point(d, true, w.depth, w.feature, w.at), weights);
  }
  Arguments y = open_function(d, t->run, OF_IMAGE);
  emit_epilogue(d, y.s, "sums", depthwise_point(d, false, y.image, y.feature, y.at));
  scope_define(y.s, "void finish(Int image, int feature, " COORDINATES
                    ", const Run<Sum, RUN> &sums, bool inside)");
  const Index *threads = index_scale(k->algebra, d->images, t->tiles * (d->features / t->run));
  return launch_problem(d, plan, host_size(k, threads));
}

/* To the template, the parts are slices of a product with a row for each element of the window. */
static bool merge_parts(const Depthwise *first, Value *parts, int count) {
  Depthwise d = depthwise_read(kernel_again(first->k));
  Kernel *k = d.k;
  Algebra *a = k->algebra;
  const Index *rows = index_constant(a, depthwise_taps(&d));
  const Index *columns = index_constant(a, d.features), *row = index_variable(a, "row", rows, 1);
  int run = (int)index_alignment(columns, LONGEST_MERGED_RUN), lanes = 1;
  while (lanes < MOST_LANES && 4 * lanes < count)
    lanes *= 2;
  kernel_include(k, "scalar");
  kernel_include(k, "gemm_merge");
  kernel_printf(k,
                "  using Int = int;\n  using Sum = %s;\n  static constexpr int THREADS = %d, "
                "PRODUCTS = 1, SPLIT = %d, LANES = %d, OUT_RUN = %d;\n",
                stored_type(k, d.sum), DEPTHWISE_THREADS, count, lanes, run);
  define_size(k, "batches", index_constant(a, 1));
  define_size(k, "m", rows);
  define_size(k, "n", columns);
  Scope *s = scope_create(k, NULL, run);
  const Index *part = index_variable(a, "part", index_constant(a, count), 1);
  Address address = scratch_address(&d, parts, part, row, scope_axis(s, "column", columns));
  scope_return(s, "Sum", emit_load(s, address));
  scope_define(s, "Run<Sum, OUT_RUN> partial(int part, int, int, int row, int column)");
  s = scope_create(k, NULL, run);
  emit_epilogue(&d, s, "sums[0]", point_of_element(&d, row, scope_axis(s, "column", columns)));
  scope_define(s,
               "void finish(int, int row, int column, const Run<Sum, OUT_RUN> *sums, bool inside)");
  int64_t threads = depthwise_taps(&d) * d.features / run * lanes;
  return kernel_launch(k, (Launch){"merge", "gemm_merge", format(k->arena, "merge of %d", count),
                                   host_constant(k, ceil_divide(threads, DEPTHWISE_THREADS)),
                                   .threads = DEPTHWISE_THREADS, .starts_early = true});
}

static bool lower_gradient(const Depthwise *d, const Plan *plan) {
  Kernel *k = d->k;
  const Tiling *t = plan->context;
  Value *parts = allocate_windows(d, plan->split);
  int across = MIN(t->across, plan->split);
  declare_problem(d, plan);
  kernel_printf(k, "  static constexpr int PARTS = %d, ACROSS = %d;\n", plan->split, across);
  Arguments y = open_function(d, t->run, OF_IMAGE);
  define_operand(d, y.s, RHS, depthwise_point(d, true, y.image, y.feature, y.at),
                 "gradient(Int image, int feature, " COORDINATES ")");
  Arguments w = open_function(d, t->run, OF_WINDOW);
  const Index *part =
      index_variable(k->algebra, "part", index_constant(k->algebra, plan->split), 1);
  emit_store(w.s, scratch_address(d, parts, part, scratch_element(d, &w), w.feature),
             lane_code(w.s, "sums"), NULL);
  scope_define(w.s, "void keep(int part, int feature, int depth, " COORDINATES
                    ", const Run<Sum, RUN> &sums)");
  int64_t threads = round_up(plan->split, across) * t->steps * (d->features / t->run);
  return launch_problem(d, plan, host_constant(k, threads)) && merge_parts(d, parts, plan->split);
}

bool lower_depthwise(Kernel *k) {
  Depthwise d = depthwise_read(k);
  const Plan *plan = choose_depthwise_plan(&d);
  return plan && (d.is_gradient ? lower_gradient : lower_forward)(&d, plan);
}
