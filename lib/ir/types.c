#include "ir/ir.h"

_Static_assert(sizeof(Type) == 4 * sizeof(int) + 11 * sizeof(void *), "padding would be interned");

Ints ints_intern(Module *m, Ints ints) {
  return (Ints){ints.count ? module_intern(m, ints.at, ints.count * sizeof *ints.at) : NULL,
                ints.count};
}

bool ints_equal(Ints a, Ints b) {
  return a.count == b.count && (!a.count || !memcmp(a.at, b.at, a.count * sizeof *a.at));
}

int ints_find(Ints ints, int64_t value) {
  for (size_t i = 0; i < ints.count; i++)
    if (ints.at[i] == value)
      return (int)i;
  return -1;
}

bool ints_are_permutation(Ints ints) {
  for (size_t i = 0; i < ints.count; i++)
    if (ints.count > MAX_RANK || ints_find(ints, (int64_t)i) < 0)
      return false;
  return true;
}

int64_t ints_product(Ints ints) {
  if (ints_find(ints, 0) >= 0)
    return 0;
  int64_t product = 1;
  for (size_t i = 0; i < ints.count; i++) {
    if (ints.at[i] == DYNAMIC)
      return DYNAMIC;
    product = saturating_multiply(product, ints.at[i]);
  }
  return product;
}

static Types types_intern(Module *m, Types types) {
  return (Types){types.count ? module_intern(m, types.at, types.count * sizeof(Type *)) : NULL,
                 types.count};
}

const Type *type_get(Module *m, Type type) {
  Record record = {&type, type.shape.at, sizeof type, type.shape.count * sizeof(int64_t),
                   offsetof(Type, shape.at)};
  type.shape.at = NULL;
  type.inputs = types_intern(m, type.inputs);
  type.results = types_intern(m, type.results);
  type.text = type.text ? module_name(m, type.text) : NULL;
  return module_intern_record(m, &m->types, record);
}

static const Type *kept_in(Module *m, const Type **slot, TypeKind kind, int width,
                           const FloatFormat *format) {
  if (!*slot)
    *slot = type_get(m, (Type){kind, width, .format = format});
  return *slot;
}

const Type *type_index(Module *m) { return kept_in(m, &m->index, TYPE_INDEX, 64, NULL); }

const Type *type_integer(Module *m, int width) {
  return kept_in(m, width <= 64 ? &m->integers[width] : &(const Type *){NULL}, TYPE_INTEGER, width,
                 NULL);
}

const Type *type_float(Module *m, int format) {
  return kept_in(m, &m->floats[format], TYPE_FLOAT, 0, &float_formats[format]);
}

const Type *type_tensor(Module *m, Ints shape, const Type *element) {
  return type_get(m, (Type){TYPE_TENSOR, .shape = shape, .element = element});
}

const Type *type_memref(Module *m, Ints shape, const Type *element) {
  return type_get(m, (Type){TYPE_MEMREF, .shape = shape, .element = element});
}

const Type *type_function(Module *m, Types inputs, Types results) {
  return type_get(m, (Type){TYPE_FUNCTION, .inputs = inputs, .results = results});
}

const Type *type_with_element(Module *m, const Type *shaped, const Type *element) {
  Type changed = *shaped;
  changed.element = element;
  return type_get(m, changed);
}

bool type_is_static(const Type *type) {
  return !type->unranked && ints_find(type->shape, DYNAMIC) < 0;
}

bool shapes_compatible(const Type *a, const Type *b) {
  if (a->unranked || b->unranked)
    return true;
  if (a->shape.count != b->shape.count)
    return false;
  for (size_t i = 0; i < a->shape.count; i++)
    if (a->shape.at[i] != b->shape.at[i] && a->shape.at[i] != DYNAMIC && b->shape.at[i] != DYNAMIC)
      return false;
  return true;
}

int64_t element_bytes(const Type *type) {
  switch (type->kind) {
  case TYPE_INDEX:
  case TYPE_INTEGER: return type->width <= 64 ? ceil_divide(type->width, 8) : 0;
  case TYPE_FLOAT:
    return type->format->bits > 16 ? round_up(type->format->bits, 32) / 8 : type->format->bits / 8;
  case TYPE_COMPLEX: return 2 * element_bytes(type->element);
  default: return 0;
  }
}

void element_name(Text *text, const Type *element) {
  switch (element->kind) {
  case TYPE_INDEX: text_append(text, "index"); break;
  case TYPE_FLOAT: text_append(text, element->format->name); break;
  case TYPE_INTEGER:
    text_append(text, (const char *[]){"i", "si", "ui"}[element->signedness]);
    text_integer(text, element->width);
    break;
  case TYPE_COMPLEX:
    text_append(text, "complex<");
    element_name(text, element->element);
    text_char(text, '>');
    break;
  default: text_append(text, element->text ? element->text : "none");
  }
}

const char *shape_name(Arena *arena, Ints shape, const Type *element) {
  Text text = {.arena = arena};
  for (size_t i = 0; i < shape.count; i++) {
    if (shape.at[i] == DYNAMIC)
      text_char(&text, '?');
    else
      text_integer(&text, shape.at[i]);
    text_char(&text, 'x');
  }
  element_name(&text, element);
  return text_string(&text);
}
