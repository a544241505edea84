/* The dimensions and the window of a convolution. */
#pragma once

#include "dialects/movement.h"

enum { MAX_SPATIAL_AXES = 3 };
/* Bounds each spatial size, stride, padding and dilation. */
enum { MAX_WINDOW_NUMBER = 1 << 30 };

/* At output position p, tap k reads the input at t / input_dilation, where
 *
 *   t = p stride + k filter_dilation - low
 *
 * It counts only if that division is exact and lands inside the input. Its weight is the filter's
 * element k, or taps - 1 - k if the axis is reversed. */
typedef struct ConvolutionAxis {
  int input, filter, output;             /* The dimension of each that this axis is. */
  int64_t input_size, taps, output_size; /* Never symbolic, and there is at least one tap. */
  int64_t stride, low, high;             /* Negative padding crops. */
  int64_t input_dilation, filter_dilation;
  bool reversed;
} ConvolutionAxis;

/* The index of the input that the tap reads at this output position, or -1 if it does not count. */
static inline int64_t convolution_source(const ConvolutionAxis *axis, int64_t position,
                                         int64_t tap) {
  int64_t t = position * axis->stride + tap * axis->filter_dilation - axis->low;
  return t < 0 || t % axis->input_dilation || t / axis->input_dilation >= axis->input_size
             ? -1
             : t / axis->input_dilation;
}

/* The input is operand LHS, and the filter operand RHS. At most one group count is above 1, and it
 * cuts the output's features into equal runs. Run g reads run g of the input's features, or of its
 * batch, which is then `batch_groups` times the output's.
 *
 * Two sizes may be symbolic: the batch, if there are no batch groups, and the input's features, if
 * there are no feature groups. The second is the batch of a backward filter. */
typedef struct Convolution {
  int input_batch, input_feature; /* These six are dimensions. */
  int filter_input, filter_output;
  int output_batch, output_feature;
  int axis_count;
  ConvolutionAxis axes[MAX_SPATIAL_AXES];
  int64_t feature_groups, batch_groups;
} Convolution;

/* Of any convolution whose shapes have been verified. For a backward op of lmhlo_gpu it describes
 * the forward direction, as the attributes do. */
Convolution convolution_of(Module *m, const Op *op);

/* From a forward convolution to the one that computes a gradient, and back again. */
Convolution convolution_backward_input(Convolution c);
Convolution convolution_backward_filter(Convolution c);
/* Whether it looks like a backward filter: its filter is an image, and its result a window. */
bool convolution_sums_images(const Convolution *c);

/* The port that the op writes. */
int convolution_output_port(const Op *op);

/* Those of an mhlo.convolution with this window, and with the precision and tuning of `op`. */
const Attr *convolution_attrs(Module *m, const Op *op, const Convolution *convolution);

/* The `backend_config` of an lmhlo_gpu op on these two inputs and this output. */
const Attr *convolution_config(Module *m, const Type *first, const Type *second,
                               const Type *output);
