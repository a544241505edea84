/* What ops on values compute. Inputs and outputs are row-major, and no output overlaps an input. */
#pragma once

#include "runtime/array.h"
#include "support/map.h"

/* What an op works on: an array for each of its ports. */
typedef struct Ports {
  Module *m;
  Arena *scratch;
  const Op *op;
  const Array *at;
} Ports;

void evaluate_elementwise(Ports ports);
/* Constants, iota and the ops that move elements. */
void evaluate_movement(Ports ports);
void evaluate_product(Ports ports);
/* `captured` maps each value that the region takes from outside to its one element. */
void evaluate_reduce(Ports ports, const Map *captured);

/* Bounds on how far a correct kernel's value may be from ours, as shares of its size. */
typedef struct Noise {
  double summing;  /* sqrt(K) eps(accumulator), for the longest sum on the way. */
  double rounding; /* The root of the sum of eps squared, over the roundings on the way. */
  double own;      /* eps, if the value has itself been rounded. */
} Noise;

Noise noise_join(Noise a, Noise b);
/* Of the result at `port`, given the join of the operands' noise. */
Noise noise_after(Ports ports, int port, Noise operands);
double noise_total(Noise noise);
