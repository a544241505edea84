/* The Hopper family of gemm kernels: its inputs, its plans, and its problem. */
#pragma once

#include "gemm_maps.h"

enum { PANEL = 64, LINE_BYTES = 128, PATCH_ROWS = 16 };

typedef struct Input {
  const Type *element;
  const char *multiplied; /* wgmma's name for it. */
  bool packed, copied_transposed;
  Mapped mapped;
  int64_t alignment; /* Of its lines in bytes, up to a whole one. */
} Input;

/* What holds for every plan. It is their context. */
typedef struct Inputs {
  Input at[3];        /* A, and each B. */
  bool unfolds;       /* TMA gathers A from a convolution's input. */
  const Index *depth; /* With the zeros that this adds. */
  bool short_sums;
  double packing;            /* In cycles. */
  bool result_takes_patches; /* It has 16 bits and contiguous rows. */
  int64_t result_alignment;
} Inputs;

/* gemm_hopper_inputs.c. False if wgmma cannot compute this gemm. */
bool survey_inputs(const Gemm *g, Inputs *inputs);

/* convolution_hopper.c */

/* False if TMA cannot follow the window. Needs the inputs' types. */
bool plan_unfolding(const Gemm *g, Inputs *inputs);
/* The gemm whose operand is what memory holds for that input. */
Gemm view_of_input(const Gemm *g, const Inputs *inputs, int which);
/* Describes the convolution's input where it is, or else its packed copy. */
bool map_image(const Gemm *g, Boxed *boxed);
void map_copied_image(const Gemm *g, Boxed *boxed);
/* Defines what kernels/convolution_loader.hip asks of the problem. */
void define_unfolding(const Gemm *g, const Inputs *inputs, int box_pixels);

/* gemm_hopper_plans.c */

/* How a plan uses a processor. */
typedef struct Resources {
  int b_lines, box_a, box_b; /* B's lines in a stage, and the lines that one copy brings. */
  int sums;                  /* How many registers of each consumer thread hold them. */
  int patches, shared_bytes;
  bool light; /* It takes half, which leaves room for the next launch to start beside it. */
} Resources;

Resources resources_of(const Gemm *g, const Plan *plan);
/* Whether the first result leaves through shared memory, in whole lines. */
bool has_patches(const Gemm *g, const Plan *plan);

/* gemm_hopper.c */

bool lower_hopper(Gemm *g, const Plan *plan);
