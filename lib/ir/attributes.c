#include "ir/ir.h"
#include "ir/scalar.h"

#include <stdlib.h>

_Static_assert(sizeof(Attr) == 2 * sizeof(int) + 6 * sizeof(void *), "padding would be interned");

#define ENUM(id, dialect, name, ...) \
  const EnumInfo id##_enum = {dialect, name, (const char *const[]){__VA_ARGS__, NULL}};
#define RECORD(id, dialect, name, ...) \
  const RecordInfo id##_record = {dialect, name, (const FieldInfo[]){__VA_ARGS__, {0}}};
#include "ir/attributes.def"

const EnumInfo *const all_enums[] = {
#define ENUM(id, ...) &id##_enum,
#define RECORD(...)
#include "ir/attributes.def"
    NULL};

const RecordInfo *const all_records[] = {
#define ENUM(...)
#define RECORD(id, ...) &id##_record,
#include "ir/attributes.def"
    NULL};

static bool holds_newest(const Module *m, const Attr *attr) {
  for (size_t i = 0; attr->kind == ATTR_DICTIONARY && i < attr->count; i++)
    if (attr_entry(attr, i).value == m->newest)
      return true;
  return attr->type && attr->type == m->newest;
}

const Attr *attr_get(Module *m, Attr attr, size_t data_bytes) {
  Record record = {&attr,
                   attr.data,
                   sizeof attr,
                   data_bytes,
                   offsetof(Attr, data),
                   .is_new = holds_newest(m, &attr)};
  attr.data = NULL;
  attr.text = attr.text ? module_name(m, attr.text) : NULL;
  return module_intern_record(m, &m->attributes, record);
}

const Attr *attr_with_items(Module *m, Attr attr, const Attr *const *items, size_t count) {
  attr.data = items;
  attr.count = count;
  return attr_get(m, attr, count * sizeof(Attr *));
}

const Attr *attr_unit(Module *m) { return attr_get(m, (Attr){ATTR_UNIT}, 0); }
const Attr *attr_bool(Module *m, bool value) { return attr_integer(m, type_integer(m, 1), value); }
const Attr *attr_i64(Module *m, int64_t value) {
  return attr_integer(m, type_integer(m, 64), value);
}

const Attr *attr_integer(Module *m, const Type *type, int64_t value) {
  uint64_t bits = (uint64_t)integer_wrap(type, (uint64_t)value);
  return attr_get(m, (Attr){ATTR_INTEGER, .type = type, .bits = bits}, 0);
}

const Attr *attr_float(Module *m, const Type *type, double value) {
  return attr_get(m, (Attr){ATTR_FLOAT, .type = type, .bits = float_encode(type->format, value)},
                  0);
}

const Attr *attr_string(Module *m, const char *string) {
  size_t length = strlen(string);
  return attr_get(m, (Attr){ATTR_STRING, .data = string, .count = length}, length);
}

const Attr *attr_type(Module *m, const Type *type) {
  return attr_get(m, (Attr){ATTR_TYPE, .type = type}, 0);
}

const Attr *attr_symbol(Module *m, const char *name) {
  const Attr *string = attr_string(m, name);
  return attr_with_items(m, (Attr){ATTR_SYMBOL}, &string, 1);
}

const Attr *attr_array(Module *m, const Attr *const *items, size_t count) {
  return attr_with_items(m, (Attr){ATTR_ARRAY}, items, count);
}

static const Attr *with_ints(Module *m, Attr attr, Ints values) {
  attr.data = values.at;
  attr.count = values.count;
  return attr_get(m, attr, values.count * sizeof *values.at);
}

const Attr *attr_dense_array(Module *m, int width, Ints values) {
  return with_ints(m, (Attr){ATTR_DENSE_ARRAY, .type = type_integer(m, width)}, values);
}

const Attr *attr_strided(Module *m, Ints strides, int64_t offset) {
  return with_ints(m, (Attr){ATTR_STRIDED, .bits = (uint64_t)offset}, strides);
}

const Attr *attr_dense(Module *m, const Type *type, const void *elements, size_t count) {
  size_t bytes = (size_t)element_bytes(type->element);
  if (ints_product(type->shape) == 0)
    count = 0;
  if (count > 1 && !memcmp(elements, (const char *)elements + bytes, (count - 1) * bytes))
    count = 1;
  return attr_get(m, (Attr){ATTR_DENSE, .type = type, .data = elements, .count = count},
                  count * bytes);
}

const Attr *attr_dense_ints(Module *m, Ints shape, int width, const int64_t *values) {
  const Type *element = type_integer(m, width);
  size_t count = (size_t)ints_product(shape), bytes = (size_t)element_bytes(element);
  char *elements = arena_alloc(&m->arena, count * bytes);
  for (size_t i = 0; i < count; i++)
    scalar_store(element, elements + i * bytes, (Scalar){.integer = values[i]});
  return attr_dense(m, type_tensor(m, shape, element), elements, count);
}

const Attr *attr_int_list(Module *m, Ints values) {
  return attr_dense_ints(m, INTS((int64_t)values.count), 64, values.at);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const NamedAttr *)a)->name, ((const NamedAttr *)b)->name);
}

const Attr *attr_entries(Module *m, NamedAttr *entries, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (entries[i].value)
      entries[kept++] = (NamedAttr){module_name(m, entries[i].name), entries[i].value};
  if (kept > 1)
    qsort(entries, kept, sizeof *entries, compare_names);
  return attr_get(m, (Attr){ATTR_DICTIONARY, .data = entries, .count = kept},
                  kept * sizeof *entries);
}

const Attr *dictionary_get(const Attr *dictionary, const char *name) {
  for (size_t low = 0, high = attr_count(dictionary); low < high;) {
    size_t middle = (low + high) / 2;
    NamedAttr entry = attr_entry(dictionary, middle);
    /* The first letter nearly always decides, and spares a call. */
    int order = (unsigned char)*name - (unsigned char)*entry.name;
    if (!order && !(order = strcmp(name, entry.name)))
      return entry.value;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return NULL;
}

const Attr *dictionary_with(Module *m, const Attr *dictionary, const char *name,
                            const Attr *value) {
  if (dictionary_get(dictionary, name) == value)
    return dictionary;
  size_t count = 0, room = attr_count(dictionary) + 1;
  NamedAttr *entries = NEW(&m->arena, NamedAttr, room);
  for (size_t i = 0; i < attr_count(dictionary); i++)
    if (!string_is(attr_entry(dictionary, i).name, name))
      entries[count++] = attr_entry(dictionary, i);
  entries[count++] = (NamedAttr){name, value};
  const Attr *changed = attr_entries(m, entries, count);
  arena_free(&m->arena, entries, room * sizeof *entries);
  return changed;
}

int64_t attr_list_length(const Attr *attr) {
  switch (attr->kind) {
  case ATTR_DENSE:
    return type_is_integral(attr->type->element) ? ints_product(attr->type->shape) : -1;
  case ATTR_DENSE_ARRAY: return type_is_integral(attr->type) ? (int64_t)attr->count : -1;
  case ATTR_ARRAY:
    for (size_t i = 0; i < attr->count; i++)
      if (attr_item(attr, i)->kind != ATTR_INTEGER)
        return -1;
    return (int64_t)attr->count;
  default: return -1;
  }
}

Ints attr_list(Module *m, const Attr *attr) {
  if (!attr)
    return (Ints){0};
  size_t count = (size_t)attr_list_length(attr);
  bool dense = attr->kind == ATTR_DENSE;
  if (attr->kind == ATTR_DENSE_ARRAY ||
      (dense && attr->count == count && attr->type->element->width == 64))
    return attr_ints(attr);
  int64_t *values = NEW(&m->arena, int64_t, count);
  for (size_t i = 0; i < count; i++)
    values[i] = dense ? dense_element(attr, i).integer : attr_integer_value(attr_item(attr, i));
  return (Ints){values, count};
}

const Attr *attr_enum(Module *m, const EnumInfo *info, const char *name) {
  for (size_t i = 0; info->cases[i]; i++)
    if (string_is(info->cases[i], name))
      return attr_get(m, (Attr){ATTR_ENUM, .info = info, .bits = i}, 0);
  return NULL;
}

const Attr *attr_record(Module *m, const RecordInfo *info, const Attr *const *values) {
  const Attr *items[MAX_FIELDS];
  size_t count = 0;
  for (; info->fields[count].name; count++) {
    FieldKind kind = info->fields[count].kind;
    items[count] = values[count]        ? values[count]
                   : kind == FIELD_LIST ? attr_dense_array(m, 64, (Ints){0})
                   : kind == FIELD_BOOL ? attr_bool(m, false)
                                        : attr_i64(m, 0);
  }
  return attr_with_items(m, (Attr){ATTR_RECORD, .info = info}, items, count);
}

const Attr *record_field(const Attr *record, const char *name) {
  const FieldInfo *fields = ((const RecordInfo *)record->info)->fields;
  size_t i = 0;
  while (!string_is(fields[i].name, name))
    i++;
  return attr_item(record, i);
}
