/* Generates the C++ that computes a fusion's values at a point.
 *
 * A scope is straight-line code for a run of neighbouring points, which `lane` tells apart. What is
 * the same in every lane, vector loads included, comes before a loop over the lanes, and vector
 * stores come after it. Each value is computed once for each point at which it is asked for. */
#pragma once

#include "kernel.h"

/* A C++ expression. */
typedef struct Code {
  const char *text;
  bool varies; /* Between lanes. */
  bool narrow; /* It has a type that is only stored, not the one that computes with that. */
} Code;

/* An element of a buffer. */
typedef struct Address {
  Value *buffer;
  const Index *offset;
} Address;

/* Where a slice begins along one dimension, as a kernel reads it from memory. */
typedef struct Start {
  const Index *variable;
  const Index *choices; /* How many values it can have. */
  const Point *place;   /* Among the starts. */
} Start;

struct Scope;
typedef bool Intercept(struct Scope *s, Address address, Code *code);

typedef struct Scope {
  Kernel *k;
  struct Scope *outer; /* What that has computed before its lanes is visible here. */
  int run;
  const Index *lane;
  Text before, inside, after;
  Map known, positions;
  LIST(Start) starts;
  Code guard; /* If set, loads happen only where it holds. */
  /* Optional. Gets the first chance at each load that has no guard. */
  Intercept *intercept;
  /* Optional. Computes an element of a product that is not bound. */
  Code (*product)(struct Scope *s, Value *result, const Point *point);
  void *context;
} Scope;

/* scope.c */

/* The fusion's stores, in order. */
OpList fusion_stores(Kernel *k);

Scope *scope_create(Kernel *k, Scope *outer, int run);
/* A scope for the lanes of `s`, which knows nothing of what others compute. */
Scope *scope_beside(const Scope *s);
/* Appends the scope's statements. */
void scope_finish(const Scope *s, Text *out, int indent);
/* Appends `head { statements of inner }` to the code before the lanes of `s`. */
void scope_nest(Scope *s, const char *head, const Scope *inner);
/* Adds a member function whose body is the scope. */
void scope_define(const Scope *s, const char *signature);

/* `const type name = expression;`, in the loop or before it. */
Code scope_let(Scope *s, const char *type, const char *prefix, Code expression);
const Code *scope_recall(const Scope *s, const void *what, const void *where);
Code scope_remember(Scope *s, const void *what, const void *where, Code code);

/* The first point of a run plus the lane, along an axis of this size that `name` counts. */
const Index *scope_axis(Scope *s, const char *name, const Index *size);
Code index_code(Scope *s, const Index *index);
/* Adds `Int name() const`. */
void define_size(Kernel *k, const char *name, const Index *size);

Address address_of(Kernel *k, Value *buffer, const Point *point);
/* Whether `variable`, from 0 up to `run`, counts consecutive elements. If so, gives the first and
 * the widest access that it allows. */
bool address_is_run(Kernel *k, Address address, const Index *variable, int run, const Index **first,
                    int64_t *bytes);
/* The code that loads such a run, or NULL. */
const char *run_code(Scope *s, Address address, const Index *variable, int run);
/* The element as it is stored. */
Code emit_load(Scope *s, Address address);
/* Ends the scope by returning a Run of each lane's code. */
void scope_return(Scope *s, const char *type, Code code);
/* The lane's element of a Run. */
Code lane_code(const Scope *s, const char *run);
/* `condition` may be NULL. */
void emit_store(Scope *s, Address address, Code value, const char *condition);

/* emit.c, and gather.c for what depends on starts */

/* The value, in the type that computes with it. */
Code emit_value(Scope *s, Value *value, const Point *point);
/* The same for a store, which will do the rounding. What is only moved stays narrow. */
Code emit_stored(Scope *s, Value *value, const Point *point);
/* The value as it is stored. */
Code emit_bits(Scope *s, Value *value, const Point *point);
Code widened(Kernel *k, Code stored);
/* Follows a value that is only moved back to its buffer. */
bool trace_load(Kernel *k, Value *value, const Point *point, Address *address);
/* Whether the value is only moved and gathered from a buffer. */
bool lies_in_memory(const Value *value);
/* Follows such a value back. The address depends on starts, which the scope reads. */
Address trace_gathered(Scope *s, Value *value, const Point *point);
/* The same for any value. False unless it lies in memory, at starts that none of `axes` changes. */
bool trace_slice(Scope *s, Value *value, const Point *point, const Point *axes, Address *address);

/* Says that the code stands for a product's or reduction's result at this point. */
void scope_bind(Scope *s, Value *value, const Point *point, Code code);
/* The same for a Run of sums, of the type `sum`, which become the value's own type. */
void scope_bind_sums(Scope *s, Value *value, const Point *point, const char *run, const Type *sum);
/* Finds where the bound elements go, through ops that neither drop nor repeat any. */
void scope_follow(Scope *s);
const Point *scope_position(const Scope *s, const Value *value);
/* These take stores whose values have a position. With `returns_first`, the scope returns the first
 * as a Run of floats instead. */
Address stored_address(const Scope *s, const Op *store);
void emit_followed_stores(Scope *s, OpList stores, const char *condition, bool returns_first);

/* The value, and its point, that ops which only move elements take this one from. */
Value *follow_moves(Scope *s, Value *value, const Point **point);

/* elementwise.c */

/* How closely a value must be computed. */
typedef enum Need {
  NEED_LITTLE,    /* It is rounded to 16 bits or fewer before anyone sees it. */
  NEED_PRECISION, /* To the last bit or two of its type. */
  NEED_BITS,      /* A comparison or the like depends on it, so every step rounds as the IR says. */
} Need;

/* Notes the Need of each of the fusion's values. */
void find_needs(Kernel *k);
Need need_of(const Kernel *k, const Value *value);
/* Rounds a float of 16 bits or fewer, unless it may stay in f32. */
Code settle(Scope *s, Value *value, Code code);

/* An elementwise op's operands. With a function, that also does the op before it in one step. */
typedef struct Call {
  const char *function;
  Value *operands[3];
  size_t count;
} Call;

Call contract(Kernel *k, const Op *op);
const char *call_code(Kernel *k, const char *function, const Code *operands, size_t count);
/* An elementwise op, from its operands' code. */
const char *elementwise_code(Kernel *k, const Op *op, const Code *operands);
const char *constant_code(Kernel *k, const Type *element, const void *bits);
/* The commutative op by which a region that combines pairs gives this result, from that result's
 * two arguments alone, or NULL. */
const Op *commutative_combiner(const Block *body, int result);
