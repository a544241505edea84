/* Cuts an axis whose input is dilated, as in a strided backward input, into dense convolutions.
 *
 * Three taps over an input with spacing 2:    x . x . x . x
 *                     even positions meet     0   2             two taps
 *                     odd positions meet        . 1 .           one
 */
#include "window.h"

/* Finding a phase takes up to this many tries, and there are up to as many phases. */
enum { WIDEST_SPACING = 1024 };

static Slide whole_axis(const ConvolutionAxis *axis) {
  return (Slide){{axis->output_size, 0, 1},
                 {axis->taps, axis->reversed ? axis->taps - 1 : 0, axis->reversed ? -1 : 1},
                 .phases = 1,
                 .stride = axis->stride,
                 .dilation = axis->filter_dilation,
                 .low = axis->low,
                 .spacing = axis->input_dilation};
}

/* How many steps of this size it takes to fall alike on the input again. */
static int64_t period(const Slide *whole, int64_t step) {
  return whole->spacing / greatest_common_divisor(step, whole->spacing);
}

/* The positions that meet the same taps as `position`, which is the first of them. */
static Slide phase_of(const Slide *whole, int64_t position) {
  int64_t positions_apart = period(whole, whole->stride),
          taps_apart = period(whole, whole->dilation);
  Slide phase = {
      {ceil_divide(whole->positions.count - position, positions_apart), position, positions_apart},
      .phases = 1,
      .stride = whole->stride * positions_apart / whole->spacing,
      .dilation = whole->dilation * taps_apart / whole->spacing,
      .spacing = 1};
  for (int64_t tap = 0; tap < MIN(taps_apart, whole->taps.count); tap++) {
    int64_t reach = position * whole->stride + tap * whole->dilation - whole->low;
    if (reach % whole->spacing)
      continue;
    phase.taps =
        (Series){ceil_divide(whole->taps.count - tap, taps_apart),
                 whole->taps.first + tap * whole->taps.step, taps_apart * whole->taps.step};
    phase.low = -reach / whole->spacing;
  }
  return phase;
}

/* Neighbouring phases that read the same elements of the input are more columns of one product. */
static bool join(Slide *slide, const Slide *next) {
  int64_t distance = next->taps.first - slide->taps.first;
  if (next->positions.count != slide->positions.count || next->taps.count != slide->taps.count ||
      next->low != slide->low ||
      (slide->phases > 1 && distance != slide->phases * slide->phase_step))
    return false;
  slide->phase_step = distance / slide->phases++;
  return true;
}

Slides slides_of(Arena *arena, const ConvolutionAxis *axis, size_t most) {
  Slide whole = whole_axis(axis);
  Slides slides = {0};
  int64_t phases = MIN(period(&whole, whole.stride), whole.positions.count);
  for (int64_t position = 0; whole.spacing <= WIDEST_SPACING && position < phases; position++) {
    Slide phase = phase_of(&whole, position);
    if (!slides.count || !join(&slides.at[slides.count - 1], &phase))
      PUSH(arena, slides, phase);
  }
  if (!slides.count || slides.count > most) {
    slides.count = 0;
    PUSH(arena, slides, whole);
  }
  return slides;
}
