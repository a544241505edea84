/* How the Hopper family reaches a convolution's operands. TMA's im2col mode walks over the input's
 * pixels, and brings the channels that lie at one offset from each.
 *
 *                  pixels      offsets      channels
 *   usually        positions   taps         features
 *   transposed     taps        positions    batch
 */
#include "gemm_hopper.h"

#include <inttypes.h>

enum { LONGEST_PIXEL_STEP = 8 };

static Series pixels_of(const Window *w, int axis) {
  const Slide *slide = &w->slides[axis];
  Series pixels = w->transposed ? (Series){slide->taps.count, -slide->low, slide->dilation}
                                : (Series){slide->positions.count, -slide->low, slide->stride};
  pixels.step = pixels.count > 1 ? pixels.step : 1;
  return pixels;
}

static Series reversed(Series series) {
  return (Series){series.count, series.first + (series.count - 1) * series.step, -series.step};
}

/* A map's strides are positive, so taps are taken in the filter's order. */
static Series offsets_of(const Window *w, int axis) {
  const Slide *slide = &w->slides[axis];
  Series offsets = w->transposed ? (Series){slide->positions.count, 0, slide->stride}
                                 : (Series){slide->taps.count, 0, slide->dilation};
  offsets.step = offsets.count > 1 ? offsets.step : 0;
  return !w->transposed && slide->taps.step < 0 ? reversed(offsets) : offsets;
}

/* The last pixel, from the input's last element. */
static int64_t upper_corner(const Window *w, int axis) {
  return reversed(pixels_of(w, axis)).first - (w->c.axes[axis].input_size - 1);
}

static const Index *group_channels(const Gemm *g) {
  const Window *w = g->a.window;
  return window_shape(g->k, w)->at[w->transposed ? BATCH_DIMENSION : FEATURE_DIMENSION];
}

static int64_t line_elements(const Inputs *inputs) {
  return LINE_BYTES / element_bytes(inputs->at[0].element);
}

/* What an offset takes of the depth or, if transposed, of the rows. */
static int64_t channel_pitch(const Gemm *g, const Inputs *inputs) {
  return round_up(index_highest(group_channels(g)), line_elements(inputs));
}

/* The axes share 16 bits for each corner, and 16 for an offset. */
static bool fits_instruction(const Window *w) {
  int64_t range = INT64_C(1) << 16 / w->c.axis_count;
  for (int i = 0; i < w->c.axis_count; i++) {
    Series pixels = pixels_of(w, i), offsets = offsets_of(w, i);
    if (w->slides[i].spacing > 1 || pixels.step > LONGEST_PIXEL_STEP ||
        MAX(offsets.first, reversed(offsets).first) >= range ||
        MIN(pixels.first, upper_corner(w, i)) < -range / 2 ||
        MAX(pixels.first, upper_corner(w, i)) >= range / 2)
      return false;
  }
  return true;
}

/* A line runs on into the next group's channels. Among the rows that does no harm, but within a sum
 * an infinity there would meet a weight of zero. */
static bool fits_channels(const Gemm *g, const Inputs *inputs) {
  const Window *w = g->a.window;
  int64_t channels, bytes = element_bytes(inputs->at[0].element);
  if (!index_is_constant(group_channels(g), &channels))
    return false;
  if (!w->transposed)
    return w->c.batch_groups == 1 &&
           (w->c.feature_groups == 1 || channels % line_elements(inputs) == 0);
  return bytes == 2 && w->c.feature_groups == 1 &&
         (w->c.batch_groups == 1 || channels * bytes % 16 == 0) &&
         (channels % PANEL == 0 || index_is(g->m, channels));
}

static int channel_dimension(const Window *w) {
  return w->transposed ? w->c.input_batch : w->c.input_feature;
}

/* The input's dimensions but for the channels, outermost first. */
static Ints pixel_dimensions(const Gemm *g) {
  const Window *w = g->a.window;
  int64_t dimensions[1 + MAX_SPATIAL_AXES] = {w->transposed ? w->c.input_feature
                                                            : w->c.input_batch};
  for (int i = 0; i < w->c.axis_count; i++)
    dimensions[1 + i] = w->c.axes[i].input;
  return ints_intern(g->k->m, (Ints){dimensions, 1 + (size_t)w->c.axis_count});
}

static Gemm image_view(const Gemm *g) {
  Gemm view = *g;
  view.a = view.b[0] =
      (Operand){g->a.value, .rows = pixel_dimensions(g),
                .columns = ints_intern(g->k->m, INTS(channel_dimension(g->a.window)))};
  gemm_measure(&view);
  return view;
}

/* Each tap is a matrix, so that TMA gives zeros past its last feature. */
static Gemm taps_view(const Gemm *g) {
  Kernel *k = g->k;
  Window *w = arena_copy(k->arena, g->a.window, sizeof *w);
  for (Slide *slide = w->slides; slide < w->slides + w->c.axis_count; slide++)
    slide->taps = slide->taps.step < 0 ? reversed(slide->taps) : slide->taps;
  Gemm view = *g;
  view.b[0].window = w;
  view.b[0].batch = window_dimensions(k, w, INTS(GROUP_DIMENSION), TAP_DIMENSIONS, (Ints){0});
  view.a.columns = view.b[0].columns = ints_intern(k->m, INTS(FEATURE_DIMENSION));
  gemm_measure(&view);
  return view;
}

Gemm view_of_input(const Gemm *g, const Inputs *inputs, int which) {
  if (!inputs->unfolds || (which && g->a.window->transposed))
    return *g;
  return which ? taps_view(g) : image_view(g);
}

bool plan_unfolding(const Gemm *g, Inputs *inputs) {
  const Window *w = g->a.window;
  Gemm image = image_view(g);
  if (!fits_instruction(w) || !fits_channels(g, inputs) || !fits_int(image.m))
    return false;
  if (!w->transposed)
    inputs->depth =
        index_constant(g->k->algebra, index_highest(g->depth) / index_highest(group_channels(g)) *
                                          channel_pitch(g, inputs));
  return w->transposed || fits_int(inputs->depth);
}

/* The input's sizes as a map has them, innermost first. */
static const Point *map_sizes(const Gemm *g) {
  Ints pixels = pixel_dimensions(g);
  const Point *shape = kernel_shape(g->k, g->a.value);
  const Index *sizes[MAX_MAP_RANK] = {shape->at[channel_dimension(g->a.window)]};
  for (size_t i = 0; i < pixels.count; i++)
    sizes[pixels.count - i] = shape->at[pixels.at[i]];
  return point_create(g->k->algebra, sizes, 1 + pixels.count);
}

bool map_image(const Gemm *g, Boxed *boxed) {
  Algebra *a = g->k->algebra;
  Ints pixels = pixel_dimensions(g);
  const Point *sizes = map_sizes(g);
  const Index *axes[MAX_MAP_RANK], *at[MAX_MAP_RANK];
  for (size_t i = 0; i < sizes->rank; i++) {
    axes[i] = index_variable(a, "", sizes->at[i], 1);
    at[i ? pixels.at[pixels.count - i] : channel_dimension(g->a.window)] = axes[i];
  }
  Address address;
  return trace_load(g->k, g->a.value, point_create(a, at, sizes->rank), &address) &&
         box_address(g->k, address, point_create(a, axes, sizes->rank), sizes, (int)sizes->rank,
                     boxed);
}

void map_copied_image(const Gemm *g, Boxed *boxed) {
  const Point *sizes = map_sizes(g);
  boxed->rank = boxed->first_broadcast = (int)sizes->rank;
  for (int i = 1; i < boxed->rank; i++) {
    boxed->sizes[i] = sizes->at[i];
    if (i > 1)
      boxed->strides[i] = index_multiply(g->k->algebra, boxed->strides[i - 1], sizes->at[i - 1]);
  }
}

static void define_series(const Gemm *g, const char *name, Series (*of)(const Window *, int)) {
  kernel_printf(g->k, "  static DEVICE Series %s(int axis) {\n    const Series all[] = {", name);
  for (int i = g->a.window->c.axis_count; i-- > 0;) {
    Series series = of(g->a.window, i);
    kernel_printf(g->k, "{%" PRId64 ", %" PRId64 ", %" PRId64 "}%s", series.count, series.first,
                  series.step, i ? ", " : "");
  }
  kernel_printf(g->k, "};\n    return all[axis];\n  }\n");
}

void define_unfolding(const Gemm *g, const Inputs *inputs, int box_pixels) {
  Kernel *k = g->k;
  const Window *w = g->a.window;
  int axes = w->c.axis_count;
  int64_t lower[MAX_SPATIAL_AXES], upper[MAX_SPATIAL_AXES], steps[MAX_SPATIAL_AXES];
  for (int i = 0; i < axes; i++) {
    Series pixels = pixels_of(w, axes - 1 - i);
    lower[i] = pixels.first, upper[i] = upper_corner(w, axes - 1 - i), steps[i] = pixels.step;
  }
  Boxed boxed = inputs->at[0].mapped.boxed;
  boxed.lower = (Ints){lower, (size_t)axes};
  boxed.upper = (Ints){upper, (size_t)axes};
  boxed.steps = (Ints){steps, (size_t)axes};
  kernel_include(k, "convolution_loader");
  kernel_printf(k, "  using Loader = ConvolutionLoader<Problem>;\n");
  kernel_printf(k,
                "  static constexpr int AXES = %d, CHANNELS = %" PRId64 ", PITCH = %" PRId64
                ", GROUPS = %" PRId64 ";\n",
                axes, index_highest(group_channels(g)), channel_pitch(g, inputs),
                w->c.feature_groups * w->c.batch_groups);
  define_series(g, "pixels", pixels_of);
  define_series(g, "offsets", offsets_of);
  kernel_printf(k, "  DEVICE const TensorMap *image() const { return &%s; }\n",
                box_parameter(k, &boxed, INTS(line_elements(inputs), box_pixels), READ));
}
