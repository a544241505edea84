/* A convolution, as products of matrices. Each row holds the window of one output position, and
 * only a block of rows is unfolded at a time. */
#include "dialects/convolution.h"
#include "dialects/product.h"
#include "evaluate.h"
#include "runtime/parallel.h"

/* The most elements in a block, unless one window has more. */
enum { BLOCK_ELEMENTS = 1 << 22, GRAIN_ELEMENTS = 1 << 16 };

/* One block of rows of one group. The arrays are in the order batch, axes, features. */
typedef struct RowBlock {
  const Convolution *c;
  Array input, output;
  int64_t first, taps;
  char *windows, *sums;
} RowBlock;

/* Gives the image, and the position along each axis. */
static int64_t locate_row(const Convolution *c, int64_t row, int64_t *positions) {
  for (int i = c->axis_count; i-- > 0; row /= c->axes[i].output_size)
    positions[i] = row % c->axes[i].output_size;
  return row;
}

/* The features under one element of the filter, or NULL if it falls on padding or a hole. */
static const char *under_tap(const RowBlock *block, const char *image, const int64_t *positions,
                             int64_t element) {
  for (int i = block->c->axis_count; i-- > 0;) {
    const ConvolutionAxis *axis = &block->c->axes[i];
    int64_t tap = element % axis->taps;
    int64_t source =
        convolution_source(axis, positions[i], axis->reversed ? axis->taps - 1 - tap : tap);
    if (source < 0)
      return NULL;
    image += source * block->input.steps[1 + i];
    element /= axis->taps;
  }
  return image;
}

static void unfold_rows(void *context, int worker, int64_t begin, int64_t end) {
  const RowBlock *block = context;
  const Array *input = &block->input;
  int64_t run = input->sizes[input->rank - 1] * element_bytes(input->element);
  for (int64_t row = begin; row < end; row++) {
    int64_t positions[MAX_SPATIAL_AXES];
    const char *image =
        input->data + locate_row(block->c, block->first + row, positions) * input->steps[0];
    for (int64_t tap = 0; tap < block->taps; tap++) {
      char *to = block->windows + (row * block->taps + tap) * run;
      const char *from = under_tap(block, image, positions, tap);
      if (from)
        memcpy(to, from, (size_t)run);
      else
        memset(to, 0, (size_t)run);
    }
  }
}

static void scatter_rows(void *context, int worker, int64_t begin, int64_t end) {
  const RowBlock *block = context;
  const Array *output = &block->output;
  int64_t bytes = element_bytes(output->element), features = output->sizes[output->rank - 1];
  for (int64_t row = begin; row < end; row++) {
    int64_t positions[MAX_SPATIAL_AXES];
    char *to =
        output->data + locate_row(block->c, block->first + row, positions) * output->steps[0];
    for (int i = 0; i < block->c->axis_count; i++)
      to += positions[i] * output->steps[1 + i];
    for (int64_t i = 0; i < features; i++)
      memcpy(to + i * output->steps[output->rank - 1], block->sums + (row * features + i) * bytes,
             (size_t)bytes);
  }
}

static Array run_of(Array array, int dimension, int64_t runs, int64_t index) {
  array.sizes[dimension] /= runs;
  array.data += index % runs * array.sizes[dimension] * array.steps[dimension];
  return array;
}

/* The filter is in the order axes, input features, output features. */
static void convolve_group(const Arena *like, RowBlock block, Array filter) {
  Arena scratch = arena_like(like);
  int last = filter.rank - 1;
  int64_t columns = filter.sizes[last], depth = array_count(&filter) / columns;
  int64_t rows = array_count(&block.output) / columns;
  int64_t step = MIN(MAX(BLOCK_ELEMENTS / MAX(depth, columns), 1), rows);
  Array weights =
      array_dense(filter.element, dense_copy(&scratch, filter).data, INTS(1, depth, columns));
  block.taps = ints_product((Ints){filter.sizes, (size_t)block.c->axis_count});
  block.windows =
      arena_alloc(&scratch, (size_t)(step * depth * element_bytes(block.input.element)));
  block.sums =
      arena_alloc(&scratch, (size_t)(step * columns * element_bytes(block.output.element)));
  for (block.first = 0; block.first < rows; block.first += step) {
    int64_t count = MIN(step, rows - block.first);
    Array windows = array_dense(block.input.element, block.windows, INTS(1, count, depth));
    Array sums = array_dense(block.output.element, block.sums, INTS(1, count, columns));
    if (depth)
      parallel_for(count, GRAIN_ELEMENTS / depth + 1, &block, unfold_rows);
    multiply_matrices(&scratch, &windows, &weights, &sums);
    parallel_for(count, GRAIN_ELEMENTS / columns + 1, &block, scatter_rows);
  }
  arena_destroy(&scratch);
}

void evaluate_convolution(Ports ports) {
  Convolution c = convolution_of(ports.m, ports.op);
  int last = c.axis_count + 1;
  int64_t x[MAX_RANK] = {c.input_batch}, w[MAX_RANK], y[MAX_RANK] = {c.output_batch};
  for (int i = 0; i < c.axis_count; i++)
    x[1 + i] = c.axes[i].input, w[i] = c.axes[i].filter, y[1 + i] = c.axes[i].output;
  x[last] = c.input_feature, y[last] = c.output_feature;
  w[last - 1] = c.filter_input, w[last] = c.filter_output;
  size_t rank = (size_t)last + 1;
  Array input = dense_copy(ports.scratch, array_permuted(&ports.at[LHS], (Ints){x, rank}));
  Array filter = array_permuted(&ports.at[RHS], (Ints){w, rank});
  Array output = array_permuted(&ports.at[2], (Ints){y, rank});
  int64_t groups = c.feature_groups * c.batch_groups;
  for (int64_t group = 0; group < groups; group++) {
    Array images = run_of(run_of(input, 0, c.batch_groups, group), last, c.feature_groups, group);
    convolve_group(ports.scratch, (RowBlock){&c, images, run_of(output, last, groups, group)},
                   run_of(filter, last, groups, group));
  }
}
