/* Convolutions whose groups are too small for matrix instructions. See kernels/depthwise.hip.
 *
 *   depthwise.c reads it ─▶ depthwise_plan.c chooses a tile ─▶ depthwise_emit.c lowers it
 *
 * Three tensors meet: the input, an image that has an element for each position and feature, and a
 * window that has one for each tap and feature. Going forward, the window is the filter and the
 * image the result. In the gradient of the filter they change places. */
#pragma once

#include "dialects/convolution.h"
#include "gemm.h"

/* Takes a fusion of the convolution kind. */
bool suits_depthwise(Kernel *k);
bool lower_depthwise(Kernel *k);

/* By the input's strides, from the largest. A convolution of fewer axes has dummies first. */
enum { PLANE_AXIS, ROW_AXIS, COLUMN_AXIS };
enum { DEPTHWISE_THREADS = 128, MOST_WINDOW_BYTES = 32 << 20 };

typedef struct DepthwiseAxis {
  const ConvolutionAxis *original; /* NULL for a dummy. */
  int64_t size, positions, window, stride, dilation, low, holes;
} DepthwiseAxis;

/* Which of the input and the image have their features side by side in memory. */
typedef enum Arrangement { FEATURES_LAST, FEATURES_MIXED, FEATURES_FIRST } Arrangement;

typedef struct Depthwise {
  Kernel *k;
  Op *op;
  const Convolution *c;
  bool is_gradient;
  const Type *sum;
  const Index *images;
  int64_t features, groups, depth; /* Each feature reads `depth` of the input's. */
  DepthwiseAxis axes[MAX_SPATIAL_AXES];
  Arrangement arrangement;
  double input_step, image_step, filter_step; /* Elements from one feature to the next. */
} Depthwise;

/* depthwise.c */

/* Points of the operands and of the result. `at` has an index for each axis. */
const Point *depthwise_input_point(const Depthwise *d, const Index *image, const Index *feature,
                                   const Index *depth, const Index *const *at);
/* `outer` is the depth in a window, and the number of an image. */
const Point *depthwise_point(const Depthwise *d, bool of_filter, const Index *outer,
                             const Index *feature, const Index *const *at);
Depthwise depthwise_read(Kernel *k);
/* How many elements the window has for one feature, over all its depth. */
int64_t depthwise_taps(const Depthwise *d);

/* depthwise_plan.c */

/* How a thread covers an axis. */
typedef struct AxisTiling {
  int64_t tile, spacing, taps;
  int64_t tiles, slots;
} AxisTiling;

typedef struct Tiling {
  int run;
  AxisTiling axes[MAX_SPATIAL_AXES];
  int64_t steps, tiles; /* The tiles of one image. */
  int across;           /* How many neighbouring threads of a gradient take different tiles. */
  int resident;         /* Blocks on a processor, as far as registers say. */
  bool packs_filter;
} Tiling;

/* The plan's tile is a thread's, its stages are the rows that it loads ahead, its split the parts
 * of a gradient, and its context a Tiling. NULL after an error. */
const Plan *choose_depthwise_plan(const Depthwise *d);
