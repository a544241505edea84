/* Types. They are interned in their module, so equal types are the same pointer. */
#pragma once

#include "support/number.h"

typedef struct Module Module;
typedef struct Type Type;
typedef struct Attr Attr;

/* A size, stride or offset that is known only when the program runs: `?`. */
#define DYNAMIC INT64_MIN
enum { MAX_RANK = 32 };
/* Of one shape. Far enough under 2^63 that no count of bytes overflows. */
#define MAX_ELEMENTS (INT64_C(1) << 58)

/* Makes one of the slices below from its items. */
#define SLICE(Slice, Item, ...) \
  ((Slice){(Item[]){__VA_ARGS__}, sizeof((Item[]){__VA_ARGS__}) / sizeof(Item)})

typedef struct Ints {
  const int64_t *at;
  size_t count;
} Ints;
#define INTS(...) SLICE(Ints, int64_t, __VA_ARGS__)

typedef struct Types {
  const Type *const *at;
  size_t count;
} Types;
#define TYPES(...) SLICE(Types, const Type *, __VA_ARGS__)
#define NO_TYPES ((Types){0})

Ints ints_intern(Module *m, Ints ints);
bool ints_equal(Ints a, Ints b);
/* The position of `value`, or -1. */
int ints_find(Ints ints, int64_t value);
bool ints_are_permutation(Ints ints);
/* Saturates, and is DYNAMIC if a factor is, unless another is 0. */
int64_t ints_product(Ints ints);

typedef enum TypeKind {
  TYPE_NONE,
  TYPE_INDEX,
  TYPE_INTEGER,
  TYPE_FLOAT,
  TYPE_COMPLEX,
  TYPE_VECTOR,
  TYPE_TENSOR,
  TYPE_MEMREF,
  TYPE_TUPLE,
  TYPE_FUNCTION,
  TYPE_OPAQUE,
} TypeKind;

typedef enum Signedness { SIGNLESS, SIGNED, UNSIGNED } Signedness;

/* Interned by its bytes, so it has no padding and no union. */
struct Type {
  TypeKind kind;
  int width; /* Of an integer or index. */
  Signedness signedness;
  int unranked;
  const FloatFormat *format;
  const Type *element;
  Ints shape;
  const Attr *layout; /* Of a memref. NULL is row-major. */
  const Attr *space;  /* A memref's memory space, or a tensor's encoding. */
  Types inputs;       /* Also a tuple's members. */
  Types results;
  const char *text; /* Of an opaque type: `!mhlo.token`. */
};

const Type *type_get(Module *m, Type type);
const Type *type_index(Module *m);
const Type *type_integer(Module *m, int width);
const Type *type_float(Module *m, int format);
const Type *type_tensor(Module *m, Ints shape, const Type *element);
const Type *type_memref(Module *m, Ints shape, const Type *element);
const Type *type_function(Module *m, Types inputs, Types results);
const Type *type_with_element(Module *m, const Type *shaped, const Type *element);

static inline bool type_is_shaped(const Type *type) {
  return type->kind == TYPE_TENSOR || type->kind == TYPE_MEMREF || type->kind == TYPE_VECTOR;
}

/* The element of a shaped type. Any other type is its own. */
static inline const Type *type_element(const Type *type) {
  return type_is_shaped(type) ? type->element : type;
}

static inline int type_rank(const Type *type) { return (int)type->shape.count; }
/* 0 for any type that is not a float. */
static inline int type_float_bits(const Type *type) {
  return type->format ? type->format->bits : 0;
}
static inline bool type_is_bool(const Type *type) {
  return type->kind == TYPE_INTEGER && type->width == 1;
}
static inline bool type_is_integral(const Type *type) {
  return type->kind == TYPE_INTEGER || type->kind == TYPE_INDEX;
}
/* HLO reads a signless integer as signed, except for i1. */
static inline bool type_is_unsigned(const Type *type) {
  return type->signedness == UNSIGNED || type_is_bool(type);
}
/* The type of a complex number's parts. Any other type is its own. */
static inline const Type *type_real_part(const Type *type) {
  return type->kind == TYPE_COMPLEX ? type->element : type;
}

bool type_is_static(const Type *type);
/* Equal in every size that both know. */
bool shapes_compatible(const Type *a, const Type *b);

/* What one element takes in memory, or 0 if it is not a number of at most 64 bits or a pair. */
int64_t element_bytes(const Type *type);

/* As the IR spells them: `bf16`, and `4x?xbf16`. */
void element_name(Text *text, const Type *element);
const char *shape_name(Arena *arena, Ints shape, const Type *element);

/* Where a memref's elements lie: offset + the sum of index * stride, counted in elements. */
typedef struct Layout {
  int64_t offset, strides[MAX_RANK];
} Layout;

void row_major_strides(Ints shape, int64_t *strides);
/* False if the layout is an affine map that strides cannot express. */
bool memref_layout(const Type *memref, Layout *layout);
/* One past the highest element, for strides that are not negative. Saturates. May be DYNAMIC. */
int64_t layout_span(Ints shape, const Layout *layout);
/* Whether two indices may name one element. False only where that is ruled out. */
bool layout_may_repeat(Ints shape, const Layout *layout);
