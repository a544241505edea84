/* One call of a function, worked out from its arguments' sizes before any memory exists: every
 * integer, every buffer and view, and every access. Kernels and the interpreter both run from it.
 */
#pragma once

#include "ir/ir.h"

/* An argument, an allocation, a global or the status. The first roots are the arguments, in order.
 */
typedef struct Root {
  Value *value;
  int64_t bytes;
  const Op *global;
  bool is_status; /* It has a word for each hip.fault. */
} Root;

typedef struct View {
  size_t root;
  int64_t base, start; /* The bytes of the root that its offset counts from, and leads to. */
  int64_t begin, end;  /* Every element lies within these. */
  const Type *element;
  Ints shape;
  const int64_t *strides;
} View;

static inline int64_t view_bytes(const View *view) {
  return saturating_multiply(ints_product(view->shape), element_bytes(view->element));
}

typedef struct Touch {
  const Op *op;
  const View *view;
  Access access;
} Touch;

/* One time that a launch has blocks. In a loop, its integers differ from time to time. */
typedef struct Invocation {
  Op *op;
  const int64_t *integers; /* For each operand that is an index. */
  size_t first_touch, end_touch;
} Invocation;

/* Where a hip.while, a hip.if or a long hip.for starts or ends, among the invocations. */
typedef struct Junction {
  const Op *op;
  size_t position; /* It lies before this invocation. */
  size_t partner;  /* The other junction of its op. */
  int64_t rounds;  /* Of a hip.for. */
} Junction;

/* What the caller knows of an argument. What it does not know yet is DYNAMIC. */
typedef struct Given {
  int64_t sizes[MAX_RANK];
  int64_t scalar; /* For an argument without a shape: an integer, or a float's bits. */
} Given;

typedef struct Frame {
  Module *m;
  Op *function;
  Arena *arena;
  LIST(Root) roots;
  LIST(Touch) touches; /* In the order in which they happen. */
  LIST(Invocation) invocations;
  LIST(Junction) junctions; /* With none, the invocations simply run in order. */
  OpList faults;
  size_t status; /* Their root, if there are any. */
  Map values;
} Frame;

/* Checks each assertion, and each view against its root. The frame lives in the module's arena. */
bool frame_bind(Frame *frame, Module *m, Op *function, const Given *arguments, int processors);
/* The same in another arena, for a frame that ends before its module does. */
bool frame_bind_in(Frame *frame, Arena *arena, Module *m, Op *function, const Given *arguments,
                   int processors);

/* Reports the first fault whose word of `status` is not 0. */
bool frame_check_faults(const Frame *frame, const char *status);

int64_t frame_integer(const Frame *frame, const Value *value);
/* Of a memref, a tensor map's memref or an argument. */
const View *frame_view(const Frame *frame, const Value *value);

static inline size_t frame_argument_count(const Frame *frame) {
  return op_body(frame->function)->arguments.count;
}
static inline const View *frame_argument(const Frame *frame, size_t i) {
  return frame_view(frame, op_body(frame->function)->arguments.at[i]);
}
static inline size_t frame_result_count(const Frame *frame) {
  return (size_t)op_body(frame->function)->last->operand_count;
}
static inline const View *frame_result(const Frame *frame, size_t i) {
  return frame_view(frame, op_operand(op_body(frame->function)->last, (int)i));
}

/* Fills in the unknown sizes that the function asserts to be equal to something known. */
void infer_sizes(Module *m, const Op *function, Given *arguments);
