/* A fusion round one attention, and the parts of its problem that both families share. */
#pragma once

#include "dialects/attention.h"
#include "plan.h"
#include "space.h"
#include "tensor_map.h"

enum { LEAST_SPLIT_KEYS = 512 };

/* kernels/attention/attention_tile.hip explains these. */
typedef struct Tiling {
  int rows, step, columns;
  int blocks_per_processor;
} Tiling;

typedef struct Flash {
  Kernel *k;
  Op *op;
  Attention a;
  const Index *batches, *heads, *queries, *keys;
  int width, value_width;
  const Type *element; /* What is multiplied. */
  int group, pack;

  /* From flash_divide. The buffers are NULL where they are not needed. */
  Value *tiles, *splits, *split_rows, *partial_sums, *partial_totals, *amax_words;

  /* With `may_stage`, flash_define_scores may pick a tensor for the kernel to bring near. */
  bool may_stage;
  Boxed staged;
} Flash;

/* Offers a tiling, whose context starts with that Tiling. */
void flash_offer(const Flash *f, Plan plan, Plans *plans);
/* Chooses among the offers, shares the work out in tiles, and declares all that finding a tile
 * takes. NULL after an error. */
const Plan *flash_divide(Flash *f, Plans plans);
/* About how many tiles of so many rows there are, before the keys are split. */
double flash_typical_tiles(const Flash *f, int rows, int columns);
/* Whether the keys are split whatever the symbolic sizes, so that another launch finishes. */
bool flash_always_splits(const Flash *f);
/* Fills in the launch's name, choice and flops. */
bool flash_launch(const Flash *f, const Plan *plan, Launch launch);

/* The variables batch, head, `row` and `column`, over a shape. A scope gives its lanes to one. */
const Point *flash_point(Kernel *k, const Point *shape, const char *row, const char *column,
                         Scope *lanes, int lane_axis);
/* The code of a tensor of one element, which is 1 if it is absent. */
const char *flash_scalar(const Flash *f, Scope *s, AttentionTensor tensor);
/* Adds a member function that returns a tensor's element at batch, head, row and column. It need
 * not take those whose size is 1. */
void flash_define_element(const Flash *f, const char *signature, AttentionTensor tensor);
const char *float_code(Kernel *k, double value);

/* Declares the sizes, and an Int that counts them and also up to `highest`. */
void flash_declare(const Flash *f, int64_t highest);
static inline const char *flash_side_name(AttentionTensor side) {
  return side == KEY ? "Keys" : "Values";
}
/* Declares Keys or Values, which are read in runs along one of their last two axes. */
void flash_declare_side(const Flash *f, AttentionTensor side, bool along_keys, int run);
void flash_define_masks(const Flash *f);
void flash_define_philox(const Flash *f);
/* Defines what softmax.hip needs, for runs of up to `run` keys. */
void flash_define_scores(Flash *f, int run);
/* The code of dropout's common factor, if that waits until after the second product, or else 1. */
const char *flash_late_weight(const Flash *f, Scope *s);
/* Whether the scores need nothing but a band. */
bool flash_is_plain(const Flash *f);

/* Defines what attention_rows.hip needs, for runs of up to `run` columns. With `returns_first`, the
 * result's first store is left to the template. */
void flash_define_rows(const Flash *f, int run, bool returns_first);
/* Fails the kernel if a store takes anything but one of the results. */
void flash_check_stores(const Flash *f);
/* The result's first store, if that has 16-bit floats which TMA can reach. */
bool flash_box_result(const Flash *f, Boxed *boxed);
/* The launches that follow the main one. Each is given a Flash with a kernel of its own. */
bool lower_attention_merge(const Flash *f);
bool lower_attention_amax(const Flash *f);
bool lower_attention_dump(const Flash *f);

/* Falls back to the portable family for what TMA cannot load. */
bool lower_attention_hopper(Flash *f);
bool lower_attention_portable(Flash *f);
