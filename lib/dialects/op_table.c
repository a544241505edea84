#include "hooks.h"

const OpInfo op_table[OP_COUNT] = {
#define OP(id, dialect_set, spelling, description, ...) \
  [OP_##id] = {                                         \
      .dialects = (dialect_set), .name = (spelling), .summary = (description), __VA_ARGS__},
#include "ir/ops.def"
#undef OP
};
