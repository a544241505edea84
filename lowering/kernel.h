/* One kernel as it is being made: its parameters, its source and its launch. */
#pragma once

#include "dialects/sizes.h"
#include "index.h"
#include "ir/lowered.h"
#include "scratch.h"

/* What the kernels of one module share. */
typedef struct Lowering {
  Module *m;
  const Target *target;
  Op *first_function;   /* Sources go before it. */
  Map headers, kernels; /* By name, and by text. */
  Map symbols;
  int alternative; /* Which plan each gemm gets, counted from the best. Negative unless tuning. */
  const Attr *zeroed_words; /* The symbol of their global. */

  /* Of the function at hand. */
  Op *function;
  Sizes *sizes;
  Scratch *scratch;
  Map constants, symbol_values;
  Value *processors, *zeroed_buffer;
  int step;

  /* Of the fusion at hand. */
  Value *in_variant; /* An i1: whether the variant at hand runs or, after them all, any does. */
  bool variant_is_tuned;
  const char *variant_refusal; /* Why one could not follow the `tuning` attribute. */
} Lowering;

typedef struct Parameter {
  Value *value; /* A memref, a tensor map or an index. */
  const char *name;
  Access access;
} Parameter;

/* An int that counts up to this can take one more step of any size without overflowing. */
enum { ASSUMED_HIGHEST = 1 << 30 };

/* A kernel may be made for symbolic sizes from 1 to `highest` that are multiples of a unit. */
typedef struct Assumption {
  const Size *size;
  int64_t unit, highest;
} Assumption;
typedef LIST(Assumption) Assumptions;

typedef struct Table Table;

typedef struct Kernel {
  Module *m;
  Lowering *lowering;
  const Target *target;
  Op *fusion;
  Builder host; /* Before the fusion. */
  Arena *arena;
  Algebra *algebra;
  Assumptions assumptions;
  Map symbols; /* Size to Index. */
  Map needs;   /* Value to how closely it must be computed. */
  LIST(Parameter) parameters;
  LIST(const char *) headers;
  Text problem; /* The members of the struct that a template is given. */
  Table *table; /* If it stands for many problems. */
  int name_count;
  bool failed, quiet;
} Kernel;

Kernel *kernel_create(Lowering *lowering, Arena *arena, Op *fusion, Assumptions assumptions);
/* A kernel for a further launch of the same fusion. */
Kernel *kernel_again(const Kernel *first);
/* Reports the first reason why the fusion has no kernel. */
void kernel_fail(Kernel *k, const Op *op, const char *reason);

/* Adds a file of lowering/kernels, after those added before. */
void kernel_include(Kernel *k, const char *name);
/* A name that nothing else in the kernel has. */
const char *kernel_name(Kernel *k, const char *prefix);
/* The parameter's name. Views of the same elements share one. */
const char *kernel_parameter(Kernel *k, Value *value, Access access);
#define kernel_printf(k, ...) text_printf(&(k)->problem, __VA_ARGS__)

const Index *kernel_size(Kernel *k, Extent extent);
/* Of a value of the host program. */
const Index *kernel_index(Kernel *k, Value *value, int64_t highest);
const Point *kernel_shape(Kernel *k, Value *value);
/* The number of its elements. */
const Index *kernel_count(Kernel *k, Value *value);
const Point *kernel_strides(Kernel *k, Value *buffer);

/* The C++ types in which an element is stored, and in which it is computed with. */
const char *stored_type(Kernel *k, const Type *element);
const char *computed_type(Kernel *k, const Type *element);
static inline const char *bool_text(bool value) { return value ? "true" : "false"; }
/* Declares Int, as wide as it takes to count a little past `highest`. */
void kernel_declare_int(Kernel *k, int64_t highest);
/* Adds a member function that makes the run fail, with this message at the op. */
void kernel_define_fault(Kernel *k, const char *signature, const Op *op, const char *message);

/* Arithmetic of the host program. What is constant folds. */
Value *host_constant(Kernel *k, int64_t value);
Value *host_apply(Kernel *k, OpKind kind, Value *lhs, Value *rhs);
Value *host_ceil_divide(Kernel *k, Value *lhs, int64_t rhs);
Value *host_at_least(Kernel *k, Value *value, int64_t least);
Value *host_at_most(Kernel *k, Value *value, int64_t most);
Value *host_symbol(Kernel *k, const Size *size);
Value *host_size(Kernel *k, const Index *size);
Value *host_processors(Kernel *k);
Value *host_select(Kernel *k, Value *condition, Value *if_true, Value *if_false);
/* What `k` builds between these two is the body of a loop. The first gives its index. */
Value *host_begin_loop(Kernel *k, Value *count);
void host_end_loop(Kernel *k);
/* Of the variants and the general kernel, one runs. For the others this gives 0. */
Value *host_if_running(Kernel *k, Value *count);
/* A buffer for what one launch of a fusion leaves to the next. `field` tells several apart. */
Value *host_scratch(Kernel *k, Value *count, const Type *element, int field);
/* A few i32s that every fusion finds at zero, and must leave so. */
enum { AMAX_S_WORD, AMAX_O_WORD, CLAIMS_WORD, ZEROED_WORDS };
Value *host_zeroed_words(Kernel *k);
/* An i1, or NULL if the kernel assumes nothing. */
Value *host_assumptions_hold(Kernel *k);

typedef struct Launch {
  const char *name;     /* What the kernel is called, before its number. */
  const char *function; /* The template that runs the problem. */
  const char *choice;
  Value *blocks; /* For a kernel that loops over its work, more than can run are fine. */
  const Index *flops;
  int threads, cluster, shared_bytes;
  int resident; /* So many blocks must fit in the registers of a processor. 0 is any. */
  bool alone;   /* One block fills a processor, and may take all its registers. */
  /* It may start while the launch before it ends, where the target can. Its template calls
   * follow_earlier_launch() before it touches memory. */
  bool starts_early;
  bool is_brief; /* It starts early too, and waits before its template is called. */
  const Attr *tuning;
} Launch;

/* HIP counts a grid's threads in 32 bits, and so does a kernel whose Int is an int. A multiple of
 * every cluster's size. */
static inline int64_t most_blocks(int threads) { return ASSUMED_HIGHEST / 2 / threads / 16 * 16; }

/* `stem`, or with a number that is not negative, the first free name from stem_number on. */
const char *claim_symbol(Lowering *lowering, const char *stem, int number);
/* Adds the source to the module, unless an equal kernel is there, and builds the launch. */
bool kernel_launch(Kernel *k, Launch launch);

/* For a function whose fusions have all become launches. */
void nest_control_flow(Module *m, Op *function);

/* The kernels for each kind of fusion. */
bool lower_loop(Kernel *k);
bool lower_reduction(Kernel *k);
bool lower_triangular(Kernel *k);
bool lower_indexing(Kernel *k);
bool lower_gemm(Kernel *k);
bool lower_convolution(Kernel *k);
bool lower_attention(Kernel *k);
