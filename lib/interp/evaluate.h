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
  bool short_sums; /* The reference's. */
} Ports;

/* A row-major copy. */
Array dense_copy(Arena *arena, Array from);

void evaluate_elementwise(Ports ports);
/* Constants, iota and the ops that move elements. */
void evaluate_movement(Ports ports);
void evaluate_product(Ports ports);
/* c = a b, summed in the widest type of their kind. Each is a row-major batch of matrices. */
void multiply_matrices(const Arena *like, const Array *a, const Array *b, const Array *c);
void evaluate_convolution(Ports ports);
/* False, after an error, if a group size is out of range. */
bool evaluate_ragged_product(Ports ports);
/* `captured` maps each value that the region takes from outside to its one element. */
void evaluate_reduce(Ports ports, const Map *captured);

/* Bounds on how far a correct kernel's value may be from ours, as shares of its size. */
typedef struct Noise {
  double summing;  /* sqrt(K) eps(accumulator), for the longest sum on the way. */
  double rounding; /* The root of the sum of eps squared, over the roundings on the way. */
  double own;      /* eps, if the value has itself been rounded. */
  /* 0 before any softmax. After one, the largest row's size over the rms. Its errors match it. */
  double spread;
  bool by_rows;     /* Each row's errors go with its own size, so the spread need not be used. */
  double undefined; /* The share of the elements that are not finite by an op's definition. */
  double magnified; /* By how much softmaxes on the way have multiplied the first three. */
  double shift;     /* The typical |y|, if this is an inexact x - y, or a copy of one. */
} Noise;

/* The most by which one op is taken to magnify errors. */
enum { MAX_GROWTH = 64 };

/* Also gives each result's noise. False, after an error, if a length or page is out of range. */
bool evaluate_attention(Ports ports, Noise operands, Noise *results);

/* A Cholesky factorisation or a triangular solve. Also gives the noise of its first result. */
Noise evaluate_triangular(Ports ports, Noise operands);

double epsilon_of(const Type *element);
/* Whether the op gives one of its operands, or one that differs only in its sign. */
bool noise_is_exact(const Op *op);
Noise noise_join(Noise a, Noise b);
/* These take the noise of each operand. */
Noise noise_of_operands(const Op *op, const Noise *each);
Noise noise_after(Ports ports, int port, const Noise *each);
/* Only the steepest softmax on the way counts, or a deep model's tolerance would pass anything. */
Noise noise_magnified(Noise noise, double growth);
double noise_total(Noise noise);
