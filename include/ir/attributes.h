/* Attributes. Like types they are interned, so equal attributes are the same pointer. */
#pragma once

#include "ir/types.h"

/* Beside each kind, the fields of Attr that it uses. "Items" are `count` attributes at `data`. */
typedef enum AttrKind {
  ATTR_UNIT,
  ATTR_INTEGER,     /* type, bits (extended to 64 as the type reads them) */
  ATTR_FLOAT,       /* type, bits */
  ATTR_STRING,      /* `count` bytes at data, then a NUL; perhaps a type */
  ATTR_TYPE,        /* type */
  ATTR_SYMBOL,      /* items: the strings of @a::@b */
  ATTR_ARRAY,       /* items */
  ATTR_DICTIONARY,  /* `count` NamedAttr at data, sorted by name */
  ATTR_DENSE,       /* type; `count` elements at data, or one if all are equal */
  ATTR_DENSE_ARRAY, /* type of the elements; `count` of their bits at data, as int64_t */
  ATTR_STRIDED,     /* `count` strides at data; bits: the offset */
  ATTR_AFFINE_MAP,  /* items: the results; bits: dimensions + (symbols << 32) */
  ATTR_AFFINE,      /* affine; bits: a position or constant; items: operands */
  ATTR_ENUM,        /* info: an EnumInfo; bits */
  ATTR_RECORD,      /* info: a RecordInfo; items: dense arrays, integers, booleans, types */
  ATTR_OPAQUE,      /* text, kept as written; perhaps a type */
  ATTR_LOC_UNKNOWN,
  ATTR_LOC_FILE,     /* text; `count` int64_t at data: line, column, perhaps where it ends */
  ATTR_LOC_NAME,     /* text; items: perhaps a location */
  ATTR_LOC_CALLSITE, /* items: callee, caller */
  ATTR_LOC_FUSED,    /* items; info: perhaps an attribute */
} AttrKind;

typedef enum AffineKind {
  AFFINE_NONE,
  AFFINE_CONSTANT,
  AFFINE_DIMENSION,
  AFFINE_SYMBOL,
  AFFINE_ADD,
  AFFINE_MULTIPLY,
  AFFINE_FLOORDIV,
  AFFINE_CEILDIV,
  AFFINE_MOD,
} AffineKind;

struct Attr {
  AttrKind kind;
  AffineKind affine;
  const Type *type;
  uint64_t bits;
  const void *data;
  size_t count;
  const void *info;
  const char *text;
};

typedef struct NamedAttr {
  const char *name;
  const Attr *value;
} NamedAttr;

/* Interns the attribute, with the `data_bytes` at its data. */
const Attr *attr_get(Module *m, Attr attr, size_t data_bytes);
const Attr *attr_with_items(Module *m, Attr attr, const Attr *const *items, size_t count);

const Attr *attr_unit(Module *m);
const Attr *attr_bool(Module *m, bool value);
const Attr *attr_integer(Module *m, const Type *type, int64_t value);
const Attr *attr_i64(Module *m, int64_t value);
const Attr *attr_float(Module *m, const Type *type, double value);
const Attr *attr_string(Module *m, const char *string);
const Attr *attr_type(Module *m, const Type *type);
const Attr *attr_symbol(Module *m, const char *name);
const Attr *attr_array(Module *m, const Attr *const *items, size_t count);
const Attr *attr_dense_array(Module *m, int width, Ints values);
const Attr *attr_strided(Module *m, Ints strides, int64_t offset);
/* `count` is 1 or the number of elements. */
const Attr *attr_dense(Module *m, const Type *type, const void *elements, size_t count);
const Attr *attr_dense_ints(Module *m, Ints shape, int width, const int64_t *values);
/* dense<[...]> : tensor<Nxi64> */
const Attr *attr_int_list(Module *m, Ints values);

/* Sorts `entries`, whose names differ, and leaves out those with no value. */
const Attr *attr_entries(Module *m, NamedAttr *entries, size_t count);
#define DICTIONARY(m, ...)                    \
  attr_entries(m, (NamedAttr[]){__VA_ARGS__}, \
               sizeof((NamedAttr[]){__VA_ARGS__}) / sizeof(NamedAttr))

/* These take NULL as the empty dictionary. A NULL value removes the entry. */
const Attr *dictionary_get(const Attr *dictionary, const char *name);
const Attr *dictionary_with(Module *m, const Attr *dictionary, const char *name, const Attr *value);

static inline size_t attr_count(const Attr *attr) { return attr ? attr->count : 0; }
static inline const Attr *attr_item(const Attr *attr, size_t i) {
  return ((const Attr *const *)attr->data)[i];
}
static inline NamedAttr attr_entry(const Attr *attr, size_t i) {
  return ((const NamedAttr *)attr->data)[i];
}
static inline int64_t attr_integer_value(const Attr *attr) { return (int64_t)attr->bits; }
static inline double attr_float_value(const Attr *attr) {
  return float_decode(attr->type->format, attr->bits);
}
/* Of a dense array, a strided layout or a file location. */
static inline Ints attr_ints(const Attr *attr) { return (Ints){attr->data, attr->count}; }
/* Of a string, or the root of a symbol. */
static inline const char *attr_text(const Attr *attr) {
  return (attr->kind == ATTR_SYMBOL ? attr_item(attr, 0) : attr)->data;
}
static inline bool attr_is_location(const Attr *attr) { return attr->kind >= ATTR_LOC_UNKNOWN; }

/* A list of integers is dense elements, a dense array or an array. The first gives its length, or
 * -1 for any other attribute. The second gives its values, and none for NULL. */
int64_t attr_list_length(const Attr *attr);
Ints attr_list(Module *m, const Attr *attr);

/* `#dialect<name CASE>` */
typedef struct EnumInfo {
  const char *dialect, *name;
  const char *const *cases; /* Ends with NULL. */
} EnumInfo;

typedef enum FieldKind { FIELD_INTEGER, FIELD_BOOL, FIELD_LIST, FIELD_TYPE } FieldKind;

typedef struct FieldInfo {
  const char *name;
  FieldKind kind;
  bool optional; /* Zero, false or empty unless written, and then not printed. Never a type. */
} FieldInfo;

/* `#dialect.name<field = value, ...>` */
typedef struct RecordInfo {
  const char *dialect, *name;
  const FieldInfo *fields; /* Ends with a NULL name. */
} RecordInfo;

enum { MAX_FIELDS = 12 };

#define ENUM(id, ...) extern const EnumInfo id##_enum;
#define RECORD(id, ...) extern const RecordInfo id##_record;
#include "ir/attributes.def"

/* Both end with NULL. */
extern const EnumInfo *const all_enums[];
extern const RecordInfo *const all_records[];

/* NULL if the enumeration has no such case. */
const Attr *attr_enum(Module *m, const EnumInfo *info, const char *name);
static inline const char *attr_enum_name(const Attr *attr) {
  return ((const EnumInfo *)attr->info)->cases[attr->bits];
}

/* `values` is in the order of the fields. NULL ones become zero, false or empty. */
const Attr *attr_record(Module *m, const RecordInfo *info, const Attr *const *values);
const Attr *record_field(const Attr *record, const char *name);
