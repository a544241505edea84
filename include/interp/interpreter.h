/* The reference interpreter. It shares only the decompositions of named ops with the lowering. */
#pragma once

#include "dialects/sizes.h"
#include "runtime/compare.h"
#include "runtime/memory.h"

/* A copy of a function that has only loads, stores, views and plain ops on values. Its results are
 * buffers, and it asserts what its sizes must satisfy. */
typedef struct Reference {
  Op *function;
  Sizes *sizes;
  Map copies;      /* From the original's values. */
  bool short_sums; /* What it is compared with may have them; see product_allows_short_sums. */
} Reference;

/* The function's shapes must have been verified. */
bool reference_create(Reference *reference, Module *m, const Op *function);
void reference_destroy(Reference *reference);

typedef struct Interpreter Interpreter;

/* Works on memory for a frame of the reference, and adds the roots that it lacks as they are used.
 * The results last until the memory is destroyed. */
Interpreter *interpreter_create(const Reference *reference, Memory *memory);
void interpreter_destroy(Interpreter *interpreter);

/* Runs on, up to and including an op of the function's own block. NULL is its end. */
bool interpreter_run(Interpreter *interpreter, const Op *last);

/* How far a correct kernel may stray from what was stored in a view. */
Leeway interpreter_leeway(const Interpreter *interpreter, const View *view);
/* By how much a softmax on the way has multiplied that. */
double interpreter_magnification(const Interpreter *interpreter, const View *view);
/* The share of its elements that are not finite by definition, as for an attention's empty rows. */
double interpreter_undefined(const Interpreter *interpreter, const View *view);

/* Call this first. If it fails, leave by _exit: exit would wait for OpenBLAS's threads. */
bool interpreter_claim_memory(Diag *diag);
