/* What the evaluation of an attention records, for the tolerance of its results. */
#pragma once

#include "dialects/attention.h"
#include "evaluate.h"

/* An error in each of the terms of Noise, and how much it grows for the operands' own. */
typedef struct Errors {
  double summing, rounding, inherited;
} Errors;

/* What the errors in one score scale with: the typical size of its product's terms, taken together,
 * and its own size. Both are 0 for a score that is exact. */
typedef struct Exposure {
  float product, size;
} Exposure;

/* The sums for one query, before they are divided by `sum`. */
typedef struct Row {
  double max, sum;
  double peak;      /* The largest e(j) w(j). */
  double gain;      /* From the sum of t(j) v(j) to O. */
  Errors squares;   /* Of the absolute errors in the terms of O. */
  Errors logarithm; /* The relative errors of the terms of `sum`, weighted by them. */
  double flushed;   /* The terms that were too small for Q's type. */
  int64_t keys;
} Row;

/* What does not change from score to score. */
typedef struct ErrorModel {
  double of_product, of_size, of_region;
  double probability, least_probability; /* The steps between the numbers of Q's type. */
} ErrorModel;

ErrorModel attention_error_model(const Attention *a);
/* Adds a key, with its e(j), its t(j) before and after rounding, and the mean square of its v(j).
 * `unit` is the t(j) that stands for 1 in Q's type. */
void attention_add_errors(Row *row, const ErrorModel *model, Exposure exposure, double e,
                          const double t[2], double unit, double value_squared);
/* Sets the noise of each result. */
void attention_noise(Ports ports, const Attention *a, const Row *rows, Noise operands,
                     Noise *results);
