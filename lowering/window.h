/* A convolution, or some phases of one, as a product of two virtual tensors:
 *
 *   result[group, batch, position, phase, output] = sum over tap and feature of
 *       input[group, batch, position, tap, feature] filter[group, phase, output, tap, feature]
 *
 * A gemm's rows, columns and depth count these dimensions as they would a real tensor's. Nothing is
 * unfolded: only when an element is loaded or stored does its place become a real point. */
#pragma once

#include "dialects/convolution.h"
#include "scope.h"

/* The virtual dimensions. Three of them come once for each spatial axis. */
enum {
  GROUP_DIMENSION,
  BATCH_DIMENSION,
  OUTPUT_DIMENSION,
  FEATURE_DIMENSION,
  POSITION_DIMENSIONS,
  PHASE_DIMENSIONS = POSITION_DIMENSIONS + MAX_SPATIAL_AXES,
  TAP_DIMENSIONS = PHASE_DIMENSIONS + MAX_SPATIAL_AXES,
  WINDOW_RANK = TAP_DIMENSIONS + MAX_SPATIAL_AXES
};

/* `count` numbers, `step` apart. */
typedef struct Series {
  int64_t count, first, step;
} Series;

/* Along one axis, position i, phase f and tap j stand for
 *
 *   result[positions.first + positions.step i + f]
 *   filter[taps.first + taps.step j + phase_step f]
 *   input[(stride i + dilation j - low) / spacing]     or zero, unless that is whole and inside */
typedef struct Slide {
  Series positions, taps;
  int64_t phases, phase_step;
  int64_t stride, dilation, low, spacing;
} Slide;

typedef struct Window {
  Op *op;
  Convolution c;
  Slide slides[MAX_SPATIAL_AXES];
  /* The input's channels are its batch rather than its features, as in a backward filter. */
  bool transposed;
} Window;

/* Says that 0 <= value < end. */
typedef struct Bound {
  const Index *value;
  int64_t end;
} Bound;
typedef LIST(Bound) Bounds;

/* window.c */

/* The first in a fusion of that kind. */
Op *fusion_convolution(const Kernel *k);
const Point *window_shape(Kernel *k, const Window *w);
/* The real point of a port, LHS, RHS or the result, at a virtual place. */
const Point *window_point(Kernel *k, const Window *w, int port, const Point *place);
/* What must hold at a place for it to lie on the input. */
Bounds window_bounds(Kernel *k, const Window *w, const Point *place);
/* Whether any tap falls beside the input. */
bool window_is_guarded(const Window *w);
/* The virtual dimensions `before`, then those from `first` that stand for the spatial axes, then
 * `after`. */
Ints window_dimensions(Kernel *k, const Window *w, Ints before, int first, Ints after);

/* window_phases.c */

typedef LIST(Slide) Slides;

/* Slides that together give each output position once. A dilated input meets only some taps at each
 * position, so if at most `most` slides can, they leave the others out. */
Slides slides_of(Arena *arena, const ConvolutionAxis *axis, size_t most);
