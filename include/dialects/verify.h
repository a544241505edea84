/* The two verifiers. */
#pragma once

#include "dialects/formula.h"

/* Operands, types, attributes, symbols and dominance. It stops at the first error. */
bool verify_structure(Module *m, Op *root);

/* The arithmetic of shapes, for IR whose structure is sound. It reports every bad op in `root`. */
bool verify_shapes(Module *m, const Op *root);

/* The same for one op, in silence. */
bool op_shapes_hold(Module *m, const Op *op);

/* Reports every op in `function` that no device can run. */
bool verify_runnable(Module *m, const Op *function);

/* Whether a new op without regions passes both verifiers and can run, in silence. */
bool op_can_run(Module *m, const Op *op);

/* Reports "'name' op ..." at the op, and is false. */
PRINTF_LIKE(3) void op_report(Module *m, const Op *op, const char *format, ...);
#define op_error(m, op, ...) (op_report(m, op, __VA_ARGS__), failure())

/* What a row of the table asks for, in words. */
const char *attr_spec_text(Arena *arena, const AttrSpec *spec);
const char *elements_text(Arena *arena, Elements elements);

/* What an op's check_shapes hook works with. Where sizes must agree but are symbolic, it tells the
 * callbacks, so the same hooks also infer sizes and produce the checks made at run time. */
struct ShapeCheck {
  Module *m;
  void (*same_size)(ShapeCheck *check, Extent a, Extent b);
  void (*same_count)(ShapeCheck *check, Value *a, Value *b);
  void (*at_least)(ShapeCheck *check, Extent extent, int64_t least);
  void (*require)(ShapeCheck *check, const Formula *lhs, Predicate predicate, const Formula *rhs,
                  const char *message);
};
