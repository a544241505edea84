/* One attempt to see attention in a product, and what its steps find out, in their order.
 *
 * A step gives NULL, or the reason why the ops cannot fuse. Only the last changes the function. */
#pragma once

#include "../footprints.h"
#include "dialects/attention.h"
#include "literals.h"
#include "terms.h"

/* What lasts for a whole function. */
typedef struct Finder {
  Module *m;
  Block *body;
  Arena arena;
  Sizes *sizes;
  Footprints footprints;
  Map globals;
  Map scanned; /* The literals that have been searched for a band. */
} Finder;

/* A factor of the weights besides the exponential and its sum. */
typedef enum FactorKind { TIMES, OVER, WHERE, UNLESS } FactorKind;

typedef struct Factor {
  FactorKind kind;
  Term term;    /* Of the last two kinds, the condition of a select whose other value is 0. */
  bool shields; /* That select also hides the NaN of a row without keys. */
} Factor;

typedef struct Softmax {
  Term scores, shift; /* The shift is the maximum after any guard against -inf. */
  Term max, sum;      /* The results of the two reduces. */
  double least_max;   /* Where the first of them starts. */
  bool guards_max;    /* A row without keys has exponentials of 0, not NaN. */
  bool zeroes_empty_rows;
  double gain; /* The constant factors. */
  LIST(Factor) factors;
  LIST(Term) log_sums; /* The values that are log(sum) + max. */
} Softmax;

typedef enum ExprKind { EXPR_SCORE, EXPR_CONSTANT, EXPR_POSITION, EXPR_TENSOR, EXPR_OP } ExprKind;

/* Elementwise ops with the views between them taken out. */
typedef struct Expr {
  ExprKind kind;
  const Type *element;
  Term term;     /* None if the function does not compute it. */
  uint64_t bits; /* Of a constant. */
  Axis *axis;    /* Of a position. */
  OpKind op;
  const Attr *attrs;
  int count;
  struct Expr *operands[3];
  bool scored;   /* It depends on the first product. */
  AxisSet axes;  /* Those that it depends on. */
  bool is_small; /* It is not scored, and has no more axes than some tensor that it reads. */
  struct Analysis *analysis;
  int visit;
} Expr;

/* The diagonals j - i from `low` to `high`. From the bottom, they count from Skv - Sq instead. */
typedef enum Anchor { ANY_ANCHOR, FROM_TOP, FROM_BOTTOM } Anchor;

typedef struct Band {
  int64_t low, high;
  Anchor anchor;
} Band;

#define WHOLE_BAND ((Band){INT64_MIN, INT64_MAX})

/* The parts of the scores' expression that the op has operands or attributes for. */
typedef struct Peeled {
  double scale;
  Expr *scale_tensor, *bias;
  Expr *first, *last; /* The region computes `last` from `first`. */
  Band band;
  Expr *length; /* A key is kept if j + `length_margin` is under this. */
  int64_t length_margin;
  bool may_empty_rows;
} Peeled;

typedef struct Replacement {
  Value *old, *fused;
} Replacement;

typedef struct Match {
  Finder *finder;
  Arena arena;
  Space space;
  Op *first, *second; /* The products. */
  Term result;        /* The second's, or that of a division or a cast after it. */
  Term weights, scores;
  Term matrices[3];    /* Q, K and V. */
  const Type *element; /* The one that the op takes them in. */
  Axis *keys, *depth, *width;
  int key_side; /* The first product's operand that K is. */
  Softmax softmax;
  Map exprs; /* From a value. */
  LIST(Expr *) all_exprs;
  int visit;
  Expr *score, *chain; /* The first product's element, and what the softmax takes of it. */
  Expr *dropout;       /* The weights' factors that are not constant. */
  Expr *shield;        /* The condition of the selects that hide a row's NaN. */
  Axes frame;          /* Of the op's scores: batch, heads, rows and keys. */
  Peeled peeled;
  Block *built; /* The new ops, until they have a place. */
  LIST(Replacement) replacements;
} Match;

/* The refusal for ops that look nothing like attention, which is not worth a remark. */
extern const char not_attention[];

/* False unless the term is one number everywhere. */
static inline bool term_number(const Match *x, Term term, double *number) {
  uint64_t bits;
  if (!uniform_bits(x->space.m, &x->finder->globals, term.value, &bits))
    return false;
  *number = bits_number(term_element(term), bits);
  return true;
}

/* expand.c */

/* Turns each attention whose `implementation` is COMPOSITE into plain ops. False after an error. */
bool expand_composite_attention(Module *m, Op *function);

/* products.c */

void open_second_product(Match *x, int weights_side);
/* The expression of the product, if that has every axis of the scores, or else NULL. */
Expr *open_first_product(Match *x, Term product);
const char *check_products(Match *x);
/* Sorts the scores' axes into the op's four. Afterwards no axis is split. */
void choose_frame(Match *x);
Axes matrix_frame(Match *x, AttentionTensor matrix);

/* softmax.c */

const char *match_softmax(Match *x);

/* expression.c */

/* Beyond these, a value is taken as it stands. */
enum { MAX_EXPRS = 512, MAX_EXPR_DEPTH = 128 };

Expr *expr_of(Match *x, Term term);
Expr *expr_create(Match *x, Expr expr);
Expr *expr_constant(Match *x, const Type *element, double number);
/* An op that the function does not have. It computes floats of 16 bits in f32. */
Expr *expr_apply(Match *x, OpKind op, Expr *first, Expr *second, Expr *third);
Expr *expr_convert(Match *x, Expr *input, const Type *element);
/* Brings the sets of axes up to date. */
void measure_exprs(Match *x);
Expr *expr_past_widening(Expr *e);
static inline bool expr_is(const Expr *e, OpKind op) { return e->kind == EXPR_OP && e->op == op; }
static inline double expr_number(const Expr *e) { return bits_number(e->element, e->bits); }

/* The expression as a tensor in this frame. */
Value *build_expr(Builder *b, Match *x, Expr *e, const Axes *frame);
/* The scores' frame, with size 1 wherever the expression does not vary. */
Axes expr_frame(const Match *x, const Expr *e);
/* The same as a tensor, without any leading sizes of 1 that its source lacks. */
Value *build_broadcastable(Builder *b, Match *x, Expr *e, int least_rank);
/* Builds the op's region, and at `b` the tensors that it captures. */
Block *build_rewrite(Builder *b, Match *x, ValueList *captures);

/* bands.c */

/* Whether the expression is `inside` on one band, and has a single other value, `*outside`. */
bool expr_band(Match *x, Expr *e, double inside, Band *band, double *outside);
/* Whether it is j + `*offset`. */
bool expr_is_key_position(Match *x, Expr *e, int64_t *offset);
/* Skv - Sq, or DYNAMIC. */
int64_t extra_keys(const Match *x);

/* peel.c */

void peel_chain(Match *x);

/* build.c */

/* Fills in `built` and `replacements`. */
void build_fused(Match *x);

/* order.c */

/* Puts the new ops in place of the old. */
const char *place_fused(Match *x);
