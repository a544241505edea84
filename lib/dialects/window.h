/* The attributes that make up a convolution's window. */
#pragma once

#include "ir/attributes.h"

enum { STRIDE, PAD, LHS_DILATE, RHS_DILATE, REVERSE, WINDOW_KEYS };

static const struct {
  const char *key, *attr;
} window_keys[WINDOW_KEYS] = {{"stride", "window_strides"},
                              {"pad", "padding"},
                              {"lhs_dilate", "lhs_dilation"},
                              {"rhs_dilate", "rhs_dilation"},
                              {"reverse", "window_reversal"}};

/* Otherwise it has one number for both ends of each axis. */
static inline bool is_pairs(const Attr *padding) {
  return padding->kind == ATTR_DENSE && type_rank(padding->type) == 2 &&
         padding->type->shape.at[1] == 2;
}
